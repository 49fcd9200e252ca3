//! The table of VEX instructions. dynasm encodes several of these wrongly, so all go through `Bytes::vex`, and
//! every row is tested against an independent decoder.

/// Where an instruction's result and operands go, among the fields `reg`, `vvvv` and `rm`.
#[derive(Clone, Copy, PartialEq)]
pub enum Form {
    /// `reg = op(rm)`
    Unary,
    /// `reg = op(vvvv, rm)`
    Binary,
    /// As `Binary`, and the operands may change places.
    Commutative,
    /// `reg = op(rm, vvvv)`
    Reversed,
    /// `reg = op(vvvv, rm, third)`, with the third register in the immediate.
    Blend,
    /// `vvvv = op(rm)`, with this number in `reg`.
    Shift(u8),
    /// `rm = op(reg)`
    Out,
    /// `rm = op(vvvv, reg)`
    MaskedOut,
}

/// What `rm` may be.
#[derive(Clone, Copy, PartialEq)]
pub enum Accepts {
    Any,
    Register,
    Memory,
}

#[derive(Clone, Copy)]
pub struct Row {
    pub form: Form,
    pub rm: Accepts,
    /// The bits `W`, `L` and `pp`, where the last byte of the prefix has them.
    pub flags: u8,
    pub map: u8,
    pub opcode: u8,
    pub has_immediate: bool,
}

const L128: u8 = 0;
const L256: u8 = 4;
const NP: u8 = 0;
const P66: u8 = 1;
const PF3: u8 = 2;
const PF2: u8 = 3;
pub const M0F: u8 = 1;
const M0F38: u8 = 2;
const M0F3A: u8 = 3;
const W0: u8 = 0;
pub const W1: u8 = 0x80;

/// Each entry ends with its encoding, as the processor manuals write it.
macro_rules! table {
    ($($row:ident $mnemonic:literal $form:expr, $rm:ident, $l:ident $pp:ident $map:ident $w:ident $opcode:literal $($ib:ident)?;)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Vex { $($row),* }

        const ROWS: &[Row] = {
            use Form::*;
            &[$(Row {
                form: $form,
                rm: Accepts::$rm,
                flags: $w | $l | $pp,
                map: $map,
                opcode: $opcode,
                has_immediate: !stringify!($($ib)?).is_empty(),
            }),*]
        };

        #[cfg(test)]
        pub const MNEMONICS: &[(Vex, &str)] = &[$((Vex::$row, $mnemonic)),*];
    };
}

impl Vex {
    pub fn row(self) -> Row {
        ROWS[self as usize]
    }

    /// Whether `rm` is the result.
    pub fn is_store(self) -> bool {
        matches!(self.row().form, Form::Out | Form::MaskedOut)
    }

    /// A bit for each operand that can be in `rm`, if that can be memory.
    pub fn memory_operands(self) -> u8 {
        match self.row().form {
            _ if self.row().rm == Accepts::Register => 0,
            Form::Unary | Form::Reversed => 0b1,
            Form::Binary | Form::Blend => 0b10,
            Form::Commutative => 0b11,
            Form::Shift(_) | Form::Out | Form::MaskedOut => 0,
        }
    }
}

table! {
    // Moves.
    MovapsIn "vmovaps" Unary, Any, L256 NP M0F W0 0x28;
    MovapsOut "vmovaps" Out, Any, L256 NP M0F W0 0x29;
    MovupsIn "vmovups" Unary, Any, L256 NP M0F W0 0x10;
    MovupsOut "vmovups" Out, Any, L256 NP M0F W0 0x11;
    MovupsHalfIn "vmovups" Unary, Any, L128 NP M0F W0 0x10;
    MovupsHalfOut "vmovups" Out, Any, L128 NP M0F W0 0x11;
    MovssIn "vmovss" Unary, Memory, L128 PF3 M0F W0 0x10;
    MovssOut "vmovss" Out, Memory, L128 PF3 M0F W0 0x11;
    MovsdIn "vmovsd" Unary, Memory, L128 PF2 M0F W0 0x10;
    MovsdOut "vmovsd" Out, Memory, L128 PF2 M0F W0 0x11;
    MovhpsIn "vmovhps" Binary, Memory, L128 NP M0F W0 0x16;
    MovhpsOut "vmovhps" Out, Memory, L128 NP M0F W0 0x17;
    MovdIn "vmovd" Unary, Any, L128 P66 M0F W0 0x6E;
    MovdOut "vmovd" Out, Any, L128 P66 M0F W0 0x7E;
    MovqIn "vmovq" Unary, Any, L128 P66 M0F W1 0x6E;
    MovqOut "vmovq" Out, Any, L128 P66 M0F W1 0x7E;
    MaskmovIn "vpmaskmovd" Binary, Memory, L256 P66 M0F38 W0 0x8C;
    MaskmovOut "vpmaskmovd" MaskedOut, Memory, L256 P66 M0F38 W0 0x8E;
    Broadcastss "vbroadcastss" Unary, Any, L256 P66 M0F38 W0 0x18;
    Broadcastsd "vbroadcastsd" Unary, Any, L256 P66 M0F38 W0 0x19;
    Movmskps "vmovmskps" Unary, Register, L256 NP M0F W0 0x50;

    // Shuffles.
    Insert128 "vinsertf128" Binary, Any, L256 P66 M0F3A W0 0x18 ib;
    Extract128 "vextractf128" Out, Any, L256 P66 M0F3A W0 0x19 ib;
    Perm2x128 "vperm2f128" Binary, Any, L256 P66 M0F3A W0 0x06 ib;
    Permq "vpermq" Unary, Any, L256 P66 M0F3A W1 0x00 ib;
    Permd "vpermd" Binary, Any, L256 P66 M0F38 W0 0x36;
    Shufps "vshufps" Binary, Any, L256 NP M0F W0 0xC6 ib;
    Unpcklps "vunpcklps" Binary, Any, L256 NP M0F W0 0x14;
    Unpckhps "vunpckhps" Binary, Any, L256 NP M0F W0 0x15;
    Pshufb "vpshufb" Binary, Any, L256 P66 M0F38 W0 0x00;
    Pinsrd "vpinsrd" Binary, Any, L128 P66 M0F3A W0 0x22 ib;
    Pextrb "vpextrb" Out, Any, L128 P66 M0F3A W0 0x14 ib;
    Pextrw "vpextrw" Out, Any, L128 P66 M0F3A W0 0x15 ib;
    Pextrd "vpextrd" Out, Any, L128 P66 M0F3A W0 0x16 ib;
    Pblendd "vpblendd" Binary, Any, L256 P66 M0F3A W0 0x02 ib;
    Blendvps "vblendvps" Blend, Any, L256 P66 M0F3A W0 0x4A;
    Blendvpd "vblendvpd" Blend, Any, L256 P66 M0F3A W0 0x4B;

    // Integers.
    Pand "vpand" Commutative, Any, L256 P66 M0F W0 0xDB;
    Pandn "vpandn" Binary, Any, L256 P66 M0F W0 0xDF;
    Por "vpor" Commutative, Any, L256 P66 M0F W0 0xEB;
    Pxor "vpxor" Commutative, Any, L256 P66 M0F W0 0xEF;
    Paddb "vpaddb" Commutative, Any, L256 P66 M0F W0 0xFC;
    Paddd "vpaddd" Commutative, Any, L256 P66 M0F W0 0xFE;
    Paddq "vpaddq" Commutative, Any, L256 P66 M0F W0 0xD4;
    Psubd "vpsubd" Binary, Any, L256 P66 M0F W0 0xFA;
    Psubq "vpsubq" Binary, Any, L256 P66 M0F W0 0xFB;
    Psubusw "vpsubusw" Binary, Any, L256 P66 M0F W0 0xD9;
    Pmulld "vpmulld" Commutative, Any, L256 P66 M0F38 W0 0x40;
    Pmuludq "vpmuludq" Commutative, Any, L256 P66 M0F W0 0xF4;
    Pmaddubsw "vpmaddubsw" Binary, Any, L256 P66 M0F38 W0 0x04;
    Pmaddwd "vpmaddwd" Commutative, Any, L256 P66 M0F W0 0xF5;
    Pminsd "vpminsd" Commutative, Any, L256 P66 M0F38 W0 0x39;
    Pminud "vpminud" Commutative, Any, L256 P66 M0F38 W0 0x3B;
    Pmaxsd "vpmaxsd" Commutative, Any, L256 P66 M0F38 W0 0x3D;
    Pmaxud "vpmaxud" Commutative, Any, L256 P66 M0F38 W0 0x3F;
    Pcmpeqd "vpcmpeqd" Commutative, Any, L256 P66 M0F W0 0x76;
    Pcmpeqq "vpcmpeqq" Commutative, Any, L256 P66 M0F38 W0 0x29;
    Pcmpgtd "vpcmpgtd" Binary, Any, L256 P66 M0F W0 0x66;
    Pcmpgtq "vpcmpgtq" Binary, Any, L256 P66 M0F38 W0 0x37;
    Pabsd "vpabsd" Unary, Any, L256 P66 M0F38 W0 0x1E;
    Psllvd "vpsllvd" Binary, Any, L256 P66 M0F38 W0 0x47;
    Psllvq "vpsllvq" Binary, Any, L256 P66 M0F38 W1 0x47;
    Psrlvd "vpsrlvd" Binary, Any, L256 P66 M0F38 W0 0x45;
    Psrlvq "vpsrlvq" Binary, Any, L256 P66 M0F38 W1 0x45;
    Psravd "vpsravd" Binary, Any, L256 P66 M0F38 W0 0x46;
    Pslld "vpslld" Shift(6), Register, L256 P66 M0F W0 0x72 ib;
    Psrld "vpsrld" Shift(2), Register, L256 P66 M0F W0 0x72 ib;
    Psrad "vpsrad" Shift(4), Register, L256 P66 M0F W0 0x72 ib;
    Psllq "vpsllq" Shift(6), Register, L256 P66 M0F W0 0x73 ib;
    Psrlq "vpsrlq" Shift(2), Register, L256 P66 M0F W0 0x73 ib;
    Pmovsxbd "vpmovsxbd" Unary, Any, L256 P66 M0F38 W0 0x21;
    Pmovsxwd "vpmovsxwd" Unary, Any, L256 P66 M0F38 W0 0x23;
    Pmovsxdq "vpmovsxdq" Unary, Any, L256 P66 M0F38 W0 0x25;
    Pmovzxbd "vpmovzxbd" Unary, Any, L256 P66 M0F38 W0 0x31;
    Pmovzxwd "vpmovzxwd" Unary, Any, L256 P66 M0F38 W0 0x33;
    Pmovzxdq "vpmovzxdq" Unary, Any, L256 P66 M0F38 W0 0x35;
    Shlx32 "shlx" Reversed, Any, L128 P66 M0F38 W0 0xF7;
    Shlx64 "shlx" Reversed, Any, L128 P66 M0F38 W1 0xF7;
    Shrx32 "shrx" Reversed, Any, L128 PF2 M0F38 W0 0xF7;
    Shrx64 "shrx" Reversed, Any, L128 PF2 M0F38 W1 0xF7;
    Sarx32 "sarx" Reversed, Any, L128 PF3 M0F38 W0 0xF7;
    Sarx64 "sarx" Reversed, Any, L128 PF3 M0F38 W1 0xF7;

    // Floats.
    Addps "vaddps" Commutative, Any, L256 NP M0F W0 0x58;
    Addpd "vaddpd" Commutative, Any, L256 P66 M0F W0 0x58;
    Addss "vaddss" Commutative, Any, L128 PF3 M0F W0 0x58;
    Addsd "vaddsd" Commutative, Any, L128 PF2 M0F W0 0x58;
    Subps "vsubps" Binary, Any, L256 NP M0F W0 0x5C;
    Subpd "vsubpd" Binary, Any, L256 P66 M0F W0 0x5C;
    Subss "vsubss" Binary, Any, L128 PF3 M0F W0 0x5C;
    Subsd "vsubsd" Binary, Any, L128 PF2 M0F W0 0x5C;
    Mulps "vmulps" Commutative, Any, L256 NP M0F W0 0x59;
    Mulpd "vmulpd" Commutative, Any, L256 P66 M0F W0 0x59;
    Mulss "vmulss" Commutative, Any, L128 PF3 M0F W0 0x59;
    Mulsd "vmulsd" Commutative, Any, L128 PF2 M0F W0 0x59;
    Divps "vdivps" Binary, Any, L256 NP M0F W0 0x5E;
    Divpd "vdivpd" Binary, Any, L256 P66 M0F W0 0x5E;
    Divss "vdivss" Binary, Any, L128 PF3 M0F W0 0x5E;
    Divsd "vdivsd" Binary, Any, L128 PF2 M0F W0 0x5E;
    Minps "vminps" Binary, Any, L256 NP M0F W0 0x5D;
    Minpd "vminpd" Binary, Any, L256 P66 M0F W0 0x5D;
    Minss "vminss" Binary, Any, L128 PF3 M0F W0 0x5D;
    Minsd "vminsd" Binary, Any, L128 PF2 M0F W0 0x5D;
    Maxps "vmaxps" Binary, Any, L256 NP M0F W0 0x5F;
    Maxpd "vmaxpd" Binary, Any, L256 P66 M0F W0 0x5F;
    Maxss "vmaxss" Binary, Any, L128 PF3 M0F W0 0x5F;
    Maxsd "vmaxsd" Binary, Any, L128 PF2 M0F W0 0x5F;
    Sqrtps "vsqrtps" Unary, Any, L256 NP M0F W0 0x51;
    Sqrtpd "vsqrtpd" Unary, Any, L256 P66 M0F W0 0x51;
    Sqrtss "vsqrtss" Binary, Any, L128 PF3 M0F W0 0x51;
    Sqrtsd "vsqrtsd" Binary, Any, L128 PF2 M0F W0 0x51;
    Cmpps "vcmpps" Binary, Any, L256 NP M0F W0 0xC2 ib;
    Cmppd "vcmppd" Binary, Any, L256 P66 M0F W0 0xC2 ib;
    Cmpss "vcmpss" Binary, Any, L128 PF3 M0F W0 0xC2 ib;
    Cmpsd "vcmpsd" Binary, Any, L128 PF2 M0F W0 0xC2 ib;
    Roundps "vroundps" Unary, Any, L256 P66 M0F3A W0 0x08 ib;
    Roundpd "vroundpd" Unary, Any, L256 P66 M0F3A W0 0x09 ib;
    Roundss "vroundss" Binary, Any, L128 P66 M0F3A W0 0x0A ib;
    Roundsd "vroundsd" Binary, Any, L128 P66 M0F3A W0 0x0B ib;
    Testps "vtestps" Unary, Any, L256 P66 M0F38 W0 0x0E;
    Ucomiss "vucomiss" Unary, Any, L128 NP M0F W0 0x2E;
    Ucomisd "vucomisd" Unary, Any, L128 P66 M0F W0 0x2E;

    // The 213 and 231 forms of these have opcodes 0x10 and 0x20 higher.
    Fmaddps "vfmadd132ps" Binary, Any, L256 P66 M0F38 W0 0x98;
    Fmaddpd "vfmadd132pd" Binary, Any, L256 P66 M0F38 W1 0x98;
    Fmaddss "vfmadd132ss" Binary, Any, L128 P66 M0F38 W0 0x99;
    Fmaddsd "vfmadd132sd" Binary, Any, L128 P66 M0F38 W1 0x99;
    Fmsubps "vfmsub132ps" Binary, Any, L256 P66 M0F38 W0 0x9A;
    Fmsubpd "vfmsub132pd" Binary, Any, L256 P66 M0F38 W1 0x9A;
    Fmsubss "vfmsub132ss" Binary, Any, L128 P66 M0F38 W0 0x9B;
    Fmsubsd "vfmsub132sd" Binary, Any, L128 P66 M0F38 W1 0x9B;
    Fnmaddps "vfnmadd132ps" Binary, Any, L256 P66 M0F38 W0 0x9C;
    Fnmaddpd "vfnmadd132pd" Binary, Any, L256 P66 M0F38 W1 0x9C;
    Fnmaddss "vfnmadd132ss" Binary, Any, L128 P66 M0F38 W0 0x9D;
    Fnmaddsd "vfnmadd132sd" Binary, Any, L128 P66 M0F38 W1 0x9D;

    // Conversions.
    Cvtdq2ps "vcvtdq2ps" Unary, Any, L256 NP M0F W0 0x5B;
    Cvttps2dq "vcvttps2dq" Unary, Any, L256 PF3 M0F W0 0x5B;
    Cvtdq2pd "vcvtdq2pd" Unary, Any, L256 PF3 M0F W0 0xE6;
    Cvttpd2dq "vcvttpd2dq" Unary, Any, L256 P66 M0F W0 0xE6;
    Cvtps2pd "vcvtps2pd" Unary, Any, L256 NP M0F W0 0x5A;
    Cvtpd2ps "vcvtpd2ps" Unary, Any, L256 P66 M0F W0 0x5A;
    Cvtph2ps "vcvtph2ps" Unary, Any, L256 P66 M0F38 W0 0x13;
    Cvtps2ph "vcvtps2ph" Out, Any, L256 P66 M0F3A W0 0x1D ib;
    Cvtss2sd "vcvtss2sd" Binary, Any, L128 PF3 M0F W0 0x5A;
    Cvtsd2ss "vcvtsd2ss" Binary, Any, L128 PF2 M0F W0 0x5A;
    Cvtsi2ss32 "vcvtsi2ss" Binary, Any, L128 PF3 M0F W0 0x2A;
    Cvtsi2ss64 "vcvtsi2ss" Binary, Any, L128 PF3 M0F W1 0x2A;
    Cvtsi2sd32 "vcvtsi2sd" Binary, Any, L128 PF2 M0F W0 0x2A;
    Cvtsi2sd64 "vcvtsi2sd" Binary, Any, L128 PF2 M0F W1 0x2A;
    Cvttsd2si64 "vcvttsd2si" Unary, Any, L128 PF2 M0F W1 0x2C;
}
