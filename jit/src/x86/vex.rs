//! The table of VEX and EVEX instructions. dynasm lacks EVEX and encodes several of the others wrongly, so all go
//! through `Bytes::vex`, and every row is tested against an independent decoder.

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

#[derive(Clone, Copy, PartialEq)]
pub enum Length {
    L128,
    L256,
    /// The target's vector: 256 bits with VEX, and 512 with EVEX.
    LV,
}

#[derive(Clone, Copy)]
pub struct Row {
    pub form: Form,
    pub rm: Accepts,
    pub length: Length,
    pub pp: u8,
    pub map: u8,
    pub opcode: u8,
    pub has_immediate: bool,
    /// The bit `W`, if there is a VEX encoding.
    pub vex: Option<bool>,
    pub evex: Option<Evex>,
}

#[derive(Clone, Copy)]
pub struct Evex {
    pub w: bool,
    /// The size of a memory operand, which is also the unit of a one-byte displacement.
    pub bytes: u8,
    /// The size of the element that it can read into every lane instead.
    pub broadcast: Option<u8>,
}

const NP: u8 = 0;
const P66: u8 = 1;
const PF3: u8 = 2;
const PF2: u8 = 3;
pub const M0F: u8 = 1;
const M0F38: u8 = 2;
const M0F3A: u8 = 3;
const W0: Option<bool> = Some(false);
const W1: Option<bool> = Some(true);
const NO: Option<bool> = None;

/// An entry has the VEX encoding as the processor manuals write it, with `NO` for `W` if only EVEX exists.
/// For EVEX there follow its own `W`, the bytes of memory, after `/` those of a broadcast, and any other mnemonic.
macro_rules! table {
    ($(
        $row:ident $mnemonic:literal $form:expr, $rm:ident, $l:ident $pp:ident $map:ident $w:ident $opcode:literal
        $($ib:ident)? $(, $evex_w:ident $bytes:literal $(/ $broadcast:literal)? $(as $renamed:literal)?)?;
    )*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Vex { $($row),* }

        const ROWS: &[Row] = {
            use Form::*;
            &[$(Row {
                form: $form,
                rm: Accepts::$rm,
                length: Length::$l,
                pp: $pp,
                map: $map,
                opcode: $opcode,
                has_immediate: !stringify!($($ib)?).is_empty(),
                vex: $w,
                evex: [
                    $(Some(Evex { w: $evex_w.unwrap(), bytes: $bytes, broadcast: [$(Some($broadcast),)? None][0] }),)?
                    None,
                ][0],
            }),*]
        };

        /// With VEX and with EVEX.
        #[cfg(test)]
        pub const MNEMONICS: &[(Vex, &str, &str)] = &[$((Vex::$row, $mnemonic, [$($($renamed,)?)? $mnemonic][0])),*];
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

    /// Whether, with EVEX, eight bytes of memory do for an operand that repeats `word`.
    pub fn can_broadcast(self, word: u64) -> bool {
        self.row().evex.is_some_and(|evex| match evex.broadcast {
            Some(4) => word >> 32 == word & 0xFFFF_FFFF,
            Some(_) => true,
            None => evex.bytes <= 8,
        })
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
    MovapsIn "vmovaps" Unary, Any, LV NP M0F W0 0x28, W0 64;
    MovapsOut "vmovaps" Out, Any, LV NP M0F W0 0x29, W0 64;
    MovupsIn "vmovups" Unary, Any, LV NP M0F W0 0x10, W0 64;
    MovupsOut "vmovups" Out, Any, LV NP M0F W0 0x11, W0 64;
    MovupsHalfIn "vmovups" Unary, Any, L128 NP M0F W0 0x10, W0 16;
    MovupsHalfOut "vmovups" Out, Any, L128 NP M0F W0 0x11, W0 16;
    MovssIn "vmovss" Unary, Memory, L128 PF3 M0F W0 0x10, W0 4;
    MovssOut "vmovss" Out, Memory, L128 PF3 M0F W0 0x11, W0 4;
    MovsdIn "vmovsd" Unary, Memory, L128 PF2 M0F W0 0x10, W1 8;
    MovsdOut "vmovsd" Out, Memory, L128 PF2 M0F W0 0x11, W1 8;
    MovhpsIn "vmovhps" Binary, Memory, L128 NP M0F W0 0x16, W0 8;
    MovhpsOut "vmovhps" Out, Memory, L128 NP M0F W0 0x17, W0 8;
    MovdIn "vmovd" Unary, Any, L128 P66 M0F W0 0x6E, W0 4;
    MovdOut "vmovd" Out, Any, L128 P66 M0F W0 0x7E, W0 4;
    MovqIn "vmovq" Unary, Any, L128 P66 M0F W1 0x6E, W1 8;
    MovqOut "vmovq" Out, Any, L128 P66 M0F W1 0x7E, W1 8;
    MaskmovIn "vpmaskmovd" Binary, Memory, L256 P66 M0F38 W0 0x8C;
    MaskmovOut "vpmaskmovd" MaskedOut, Memory, L256 P66 M0F38 W0 0x8E;
    Broadcastss "vbroadcastss" Unary, Any, LV P66 M0F38 W0 0x18, W0 4;
    Broadcastsd "vbroadcastsd" Unary, Any, LV P66 M0F38 W0 0x19, W1 8;
    Movmskps "vmovmskps" Unary, Register, L256 NP M0F W0 0x50;

    // Shuffles.
    Insert128 "vinsertf128" Binary, Any, LV P66 M0F3A W0 0x18 ib, W0 16 as "vinsertf32x4";
    Extract128 "vextractf128" Out, Any, LV P66 M0F3A W0 0x19 ib, W0 16 as "vextractf32x4";
    Perm2x128 "vperm2f128" Binary, Any, L256 P66 M0F3A W0 0x06 ib;
    Permq "vpermq" Unary, Any, L256 P66 M0F3A W1 0x00 ib;
    Permd "vpermd" Binary, Any, LV P66 M0F38 W0 0x36, W0 64 / 4;
    Shufps "vshufps" Binary, Any, LV NP M0F W0 0xC6 ib, W0 64 / 4;
    Unpcklps "vunpcklps" Binary, Any, LV NP M0F W0 0x14, W0 64 / 4;
    Unpckhps "vunpckhps" Binary, Any, LV NP M0F W0 0x15, W0 64 / 4;
    Pshufb "vpshufb" Binary, Any, LV P66 M0F38 W0 0x00, W0 64;
    Pinsrd "vpinsrd" Binary, Any, L128 P66 M0F3A W0 0x22 ib, W0 4;
    Pextrb "vpextrb" Out, Any, L128 P66 M0F3A W0 0x14 ib, W0 1;
    Pextrw "vpextrw" Out, Any, L128 P66 M0F3A W0 0x15 ib, W0 2;
    Pextrd "vpextrd" Out, Any, L128 P66 M0F3A W0 0x16 ib, W0 4;
    Pblendd "vpblendd" Binary, Any, L256 P66 M0F3A W0 0x02 ib;
    Blendvps "vblendvps" Blend, Any, L256 P66 M0F3A W0 0x4A;
    Blendvpd "vblendvpd" Blend, Any, L256 P66 M0F3A W0 0x4B;

    // Integers.
    Pand "vpand" Commutative, Any, LV P66 M0F W0 0xDB, W1 64 / 8 as "vpandq";
    Pandn "vpandn" Binary, Any, LV P66 M0F W0 0xDF, W1 64 / 8 as "vpandnq";
    Por "vpor" Commutative, Any, LV P66 M0F W0 0xEB, W1 64 / 8 as "vporq";
    Pxor "vpxor" Commutative, Any, LV P66 M0F W0 0xEF, W1 64 / 8 as "vpxorq";
    Paddb "vpaddb" Commutative, Any, LV P66 M0F W0 0xFC, W0 64;
    Paddd "vpaddd" Commutative, Any, LV P66 M0F W0 0xFE, W0 64 / 4;
    Paddq "vpaddq" Commutative, Any, LV P66 M0F W0 0xD4, W1 64 / 8;
    Psubd "vpsubd" Binary, Any, LV P66 M0F W0 0xFA, W0 64 / 4;
    Psubq "vpsubq" Binary, Any, LV P66 M0F W0 0xFB, W1 64 / 8;
    Psubusw "vpsubusw" Binary, Any, L256 P66 M0F W0 0xD9;
    Pmulld "vpmulld" Commutative, Any, LV P66 M0F38 W0 0x40, W0 64 / 4;
    Pmuludq "vpmuludq" Commutative, Any, LV P66 M0F W0 0xF4, W1 64 / 8;
    Pmaddubsw "vpmaddubsw" Binary, Any, LV P66 M0F38 W0 0x04, W0 64;
    Pmaddwd "vpmaddwd" Commutative, Any, LV P66 M0F W0 0xF5, W0 64;
    Pminsd "vpminsd" Commutative, Any, LV P66 M0F38 W0 0x39, W0 64 / 4;
    Pminud "vpminud" Commutative, Any, LV P66 M0F38 W0 0x3B, W0 64 / 4;
    Pmaxsd "vpmaxsd" Commutative, Any, LV P66 M0F38 W0 0x3D, W0 64 / 4;
    Pmaxud "vpmaxud" Commutative, Any, LV P66 M0F38 W0 0x3F, W0 64 / 4;
    Pcmpeqd "vpcmpeqd" Commutative, Any, L256 P66 M0F W0 0x76;
    Pcmpeqq "vpcmpeqq" Commutative, Any, L256 P66 M0F38 W0 0x29;
    Pcmpgtd "vpcmpgtd" Binary, Any, L256 P66 M0F W0 0x66;
    Pcmpgtq "vpcmpgtq" Binary, Any, L256 P66 M0F38 W0 0x37;
    Pabsd "vpabsd" Unary, Any, LV P66 M0F38 W0 0x1E, W0 64 / 4;
    Psllvd "vpsllvd" Binary, Any, LV P66 M0F38 W0 0x47, W0 64 / 4;
    Psllvq "vpsllvq" Binary, Any, LV P66 M0F38 W1 0x47, W1 64 / 8;
    Psrlvd "vpsrlvd" Binary, Any, LV P66 M0F38 W0 0x45, W0 64 / 4;
    Psrlvq "vpsrlvq" Binary, Any, LV P66 M0F38 W1 0x45, W1 64 / 8;
    Psravd "vpsravd" Binary, Any, LV P66 M0F38 W0 0x46, W0 64 / 4;
    Pslld "vpslld" Shift(6), Register, LV P66 M0F W0 0x72 ib, W0 64 / 4;
    Psrld "vpsrld" Shift(2), Register, LV P66 M0F W0 0x72 ib, W0 64 / 4;
    Psrad "vpsrad" Shift(4), Register, LV P66 M0F W0 0x72 ib, W0 64 / 4;
    Psllq "vpsllq" Shift(6), Register, LV P66 M0F W0 0x73 ib, W1 64 / 8;
    Psrlq "vpsrlq" Shift(2), Register, LV P66 M0F W0 0x73 ib, W1 64 / 8;
    Pmovsxbd "vpmovsxbd" Unary, Any, LV P66 M0F38 W0 0x21, W0 16;
    Pmovsxwd "vpmovsxwd" Unary, Any, LV P66 M0F38 W0 0x23, W0 32;
    Pmovsxdq "vpmovsxdq" Unary, Any, LV P66 M0F38 W0 0x25, W0 32;
    Pmovzxbd "vpmovzxbd" Unary, Any, LV P66 M0F38 W0 0x31, W0 16;
    Pmovzxwd "vpmovzxwd" Unary, Any, LV P66 M0F38 W0 0x33, W0 32;
    Pmovzxdq "vpmovzxdq" Unary, Any, LV P66 M0F38 W0 0x35, W0 32;
    Shlx32 "shlx" Reversed, Any, L128 P66 M0F38 W0 0xF7;
    Shlx64 "shlx" Reversed, Any, L128 P66 M0F38 W1 0xF7;
    Shrx32 "shrx" Reversed, Any, L128 PF2 M0F38 W0 0xF7;
    Shrx64 "shrx" Reversed, Any, L128 PF2 M0F38 W1 0xF7;
    Sarx32 "sarx" Reversed, Any, L128 PF3 M0F38 W0 0xF7;
    Sarx64 "sarx" Reversed, Any, L128 PF3 M0F38 W1 0xF7;

    // Floats.
    Addps "vaddps" Commutative, Any, LV NP M0F W0 0x58, W0 64 / 4;
    Addpd "vaddpd" Commutative, Any, LV P66 M0F W0 0x58, W1 64 / 8;
    AddpsHalf "vaddps" Commutative, Any, L128 NP M0F W0 0x58, W0 16;
    Addss "vaddss" Commutative, Any, L128 PF3 M0F W0 0x58, W0 4;
    Addsd "vaddsd" Commutative, Any, L128 PF2 M0F W0 0x58, W1 8;
    Subps "vsubps" Binary, Any, LV NP M0F W0 0x5C, W0 64 / 4;
    Subpd "vsubpd" Binary, Any, LV P66 M0F W0 0x5C, W1 64 / 8;
    Subss "vsubss" Binary, Any, L128 PF3 M0F W0 0x5C, W0 4;
    Subsd "vsubsd" Binary, Any, L128 PF2 M0F W0 0x5C, W1 8;
    Mulps "vmulps" Commutative, Any, LV NP M0F W0 0x59, W0 64 / 4;
    Mulpd "vmulpd" Commutative, Any, LV P66 M0F W0 0x59, W1 64 / 8;
    Mulss "vmulss" Commutative, Any, L128 PF3 M0F W0 0x59, W0 4;
    Mulsd "vmulsd" Commutative, Any, L128 PF2 M0F W0 0x59, W1 8;
    Divps "vdivps" Binary, Any, LV NP M0F W0 0x5E, W0 64 / 4;
    Divpd "vdivpd" Binary, Any, LV P66 M0F W0 0x5E, W1 64 / 8;
    Divss "vdivss" Binary, Any, L128 PF3 M0F W0 0x5E, W0 4;
    Divsd "vdivsd" Binary, Any, L128 PF2 M0F W0 0x5E, W1 8;
    Minps "vminps" Binary, Any, LV NP M0F W0 0x5D, W0 64 / 4;
    Minpd "vminpd" Binary, Any, LV P66 M0F W0 0x5D, W1 64 / 8;
    Minss "vminss" Binary, Any, L128 PF3 M0F W0 0x5D, W0 4;
    Minsd "vminsd" Binary, Any, L128 PF2 M0F W0 0x5D, W1 8;
    Maxps "vmaxps" Binary, Any, LV NP M0F W0 0x5F, W0 64 / 4;
    Maxpd "vmaxpd" Binary, Any, LV P66 M0F W0 0x5F, W1 64 / 8;
    Maxss "vmaxss" Binary, Any, L128 PF3 M0F W0 0x5F, W0 4;
    Maxsd "vmaxsd" Binary, Any, L128 PF2 M0F W0 0x5F, W1 8;
    Sqrtps "vsqrtps" Unary, Any, LV NP M0F W0 0x51, W0 64 / 4;
    Sqrtpd "vsqrtpd" Unary, Any, LV P66 M0F W0 0x51, W1 64 / 8;
    Sqrtss "vsqrtss" Binary, Any, L128 PF3 M0F W0 0x51, W0 4;
    Sqrtsd "vsqrtsd" Binary, Any, L128 PF2 M0F W0 0x51, W1 8;
    Cmpps "vcmpps" Binary, Any, L256 NP M0F W0 0xC2 ib;
    Cmppd "vcmppd" Binary, Any, L256 P66 M0F W0 0xC2 ib;
    Cmpss "vcmpss" Binary, Any, L128 PF3 M0F W0 0xC2 ib;
    Cmpsd "vcmpsd" Binary, Any, L128 PF2 M0F W0 0xC2 ib;
    Roundps "vroundps" Unary, Any, LV P66 M0F3A W0 0x08 ib, W0 64 / 4 as "vrndscaleps";
    Roundpd "vroundpd" Unary, Any, LV P66 M0F3A W0 0x09 ib, W1 64 / 8 as "vrndscalepd";
    Roundss "vroundss" Binary, Any, L128 P66 M0F3A W0 0x0A ib, W0 4 as "vrndscaless";
    Roundsd "vroundsd" Binary, Any, L128 P66 M0F3A W0 0x0B ib, W1 8 as "vrndscalesd";
    Testps "vtestps" Unary, Any, L256 P66 M0F38 W0 0x0E;
    Ucomiss "vucomiss" Unary, Any, L128 NP M0F W0 0x2E, W0 4;
    Ucomisd "vucomisd" Unary, Any, L128 P66 M0F W0 0x2E, W1 8;

    // The 213 and 231 forms of these have opcodes 0x10 and 0x20 higher.
    Fmaddps "vfmadd132ps" Binary, Any, LV P66 M0F38 W0 0x98, W0 64 / 4;
    Fmaddpd "vfmadd132pd" Binary, Any, LV P66 M0F38 W1 0x98, W1 64 / 8;
    Fmaddss "vfmadd132ss" Binary, Any, L128 P66 M0F38 W0 0x99, W0 4;
    Fmaddsd "vfmadd132sd" Binary, Any, L128 P66 M0F38 W1 0x99, W1 8;
    Fmsubps "vfmsub132ps" Binary, Any, LV P66 M0F38 W0 0x9A, W0 64 / 4;
    Fmsubpd "vfmsub132pd" Binary, Any, LV P66 M0F38 W1 0x9A, W1 64 / 8;
    Fmsubss "vfmsub132ss" Binary, Any, L128 P66 M0F38 W0 0x9B, W0 4;
    Fmsubsd "vfmsub132sd" Binary, Any, L128 P66 M0F38 W1 0x9B, W1 8;
    Fnmaddps "vfnmadd132ps" Binary, Any, LV P66 M0F38 W0 0x9C, W0 64 / 4;
    Fnmaddpd "vfnmadd132pd" Binary, Any, LV P66 M0F38 W1 0x9C, W1 64 / 8;
    Fnmaddss "vfnmadd132ss" Binary, Any, L128 P66 M0F38 W0 0x9D, W0 4;
    Fnmaddsd "vfnmadd132sd" Binary, Any, L128 P66 M0F38 W1 0x9D, W1 8;

    // Conversions.
    Cvtdq2ps "vcvtdq2ps" Unary, Any, LV NP M0F W0 0x5B, W0 64 / 4;
    Cvttps2dq "vcvttps2dq" Unary, Any, LV PF3 M0F W0 0x5B, W0 64 / 4;
    Cvtdq2pd "vcvtdq2pd" Unary, Any, LV PF3 M0F W0 0xE6, W0 32 / 4;
    Cvttpd2dq "vcvttpd2dq" Unary, Any, LV P66 M0F W0 0xE6, W1 64 / 8;
    Cvtps2pd "vcvtps2pd" Unary, Any, LV NP M0F W0 0x5A, W0 32 / 4;
    Cvtpd2ps "vcvtpd2ps" Unary, Any, LV P66 M0F W0 0x5A, W1 64 / 8;
    Cvtph2ps "vcvtph2ps" Unary, Any, LV P66 M0F38 W0 0x13, W0 32;
    Cvtps2ph "vcvtps2ph" Out, Any, LV P66 M0F3A W0 0x1D ib, W0 32;
    Cvtss2sd "vcvtss2sd" Binary, Any, L128 PF3 M0F W0 0x5A, W0 4;
    Cvtsd2ss "vcvtsd2ss" Binary, Any, L128 PF2 M0F W0 0x5A, W1 8;
    Cvtsi2ss32 "vcvtsi2ss" Binary, Any, L128 PF3 M0F W0 0x2A, W0 4;
    Cvtsi2ss64 "vcvtsi2ss" Binary, Any, L128 PF3 M0F W1 0x2A, W1 8;
    Cvtsi2sd32 "vcvtsi2sd" Binary, Any, L128 PF2 M0F W0 0x2A, W0 4;
    Cvtsi2sd64 "vcvtsi2sd" Binary, Any, L128 PF2 M0F W1 0x2A, W1 8;
    Cvttss2si32 "vcvttss2si" Unary, Any, L128 PF3 M0F W0 0x2C, W0 4;
    Cvttsd2si32 "vcvttsd2si" Unary, Any, L128 PF2 M0F W0 0x2C, W0 8;
    Cvttsd2si64 "vcvttsd2si" Unary, Any, L128 PF2 M0F W1 0x2C, W1 8;

    // Mask registers.
    KmovIn "kmovw" Unary, Any, L128 NP M0F W0 0x90;
    KmovOut "kmovw" Out, Memory, L128 NP M0F W0 0x91;
    KmovFromInt "kmovw" Unary, Register, L128 NP M0F W0 0x92;
    KmovToInt "kmovw" Unary, Register, L128 NP M0F W0 0x93;
    Kand "kandw" Binary, Register, L256 NP M0F W0 0x41;
    Kandn "kandnw" Binary, Register, L256 NP M0F W0 0x42;
    Kor "korw" Binary, Register, L256 NP M0F W0 0x45;
    Kxnor "kxnorw" Binary, Register, L256 NP M0F W0 0x46;
    Kxor "kxorw" Binary, Register, L256 NP M0F W0 0x47;
    Knot "knotw" Unary, Register, L128 NP M0F W0 0x44;
    Kunpack "kunpckbw" Binary, Register, L256 P66 M0F W0 0x4B;
    Kshiftr "kshiftrw" Unary, Register, L128 P66 M0F3A W1 0x30 ib;
    Kortest "kortestw" Unary, Register, L128 NP M0F W0 0x98;
    Ktest "ktestw" Unary, Register, L128 NP M0F W0 0x99;

    // Between vectors and mask registers.
    Pmovm2d "vpmovm2d" Unary, Register, LV PF3 M0F38 NO 0x38, W0 64;
    Pmovd2m "vpmovd2m" Unary, Register, LV PF3 M0F38 NO 0x39, W0 64;
    Blendmps "vblendmps" Binary, Any, LV P66 M0F38 NO 0x65, W0 64 / 4;
    Blendmpd "vblendmpd" Binary, Any, LV P66 M0F38 NO 0x65, W1 64 / 8;
    Pcmpd "vpcmpd" Binary, Any, LV P66 M0F3A NO 0x1F ib, W0 64 / 4;
    Pcmpq "vpcmpq" Binary, Any, LV P66 M0F3A NO 0x1F ib, W1 64 / 8;
    Pcmpud "vpcmpud" Binary, Any, LV P66 M0F3A NO 0x1E ib, W0 64 / 4;
    Pcmpuq "vpcmpuq" Binary, Any, LV P66 M0F3A NO 0x1E ib, W1 64 / 8;
    CmppsToMask "vcmpps" Binary, Any, LV NP M0F NO 0xC2 ib, W0 64 / 4;
    CmppdToMask "vcmppd" Binary, Any, LV P66 M0F NO 0xC2 ib, W1 64 / 8;
    CmpssToMask "vcmpss" Binary, Any, L128 PF3 M0F NO 0xC2 ib, W0 4;
    CmpsdToMask "vcmpsd" Binary, Any, L128 PF2 M0F NO 0xC2 ib, W1 8;

    // The rest of AVX-512.
    MovapdIn "vmovapd" Unary, Any, LV P66 M0F NO 0x28, W1 64;
    Movups256Out "vmovups" Out, Any, L256 NP M0F NO 0x11, W0 32;
    MovupdIn "vmovupd" Unary, Any, LV P66 M0F NO 0x10, W1 64;
    MovupdOut "vmovupd" Out, Any, LV P66 M0F NO 0x11, W1 64;
    Pcompressd "vpcompressd" Out, Register, LV P66 M0F38 NO 0x8B, W0 4;
    Pmovdb "vpmovdb" Out, Any, LV PF3 M0F38 NO 0x31, W0 16;
    Pmovdw "vpmovdw" Out, Any, LV PF3 M0F38 NO 0x33, W0 32;
    BroadcastInt32 "vpbroadcastd" Unary, Register, LV P66 M0F38 NO 0x7C, W0 4;
    BroadcastInt64 "vpbroadcastq" Unary, Register, LV P66 M0F38 NO 0x7C, W1 8;
    Insert256 "vinsertf32x8" Binary, Any, LV P66 M0F3A NO 0x1A ib, W0 32;
    Extract256 "vextractf32x8" Out, Any, LV P66 M0F3A NO 0x1B ib, W0 32;
    Permt2d "vpermt2d" Binary, Any, LV P66 M0F38 NO 0x7E, W0 64 / 4;
    Pmullq "vpmullq" Commutative, Any, LV P66 M0F38 NO 0x40, W1 64 / 8;
    Psravq "vpsravq" Binary, Any, LV P66 M0F38 NO 0x46, W1 64 / 8;
    Psraq "vpsraq" Shift(4), Register, LV P66 M0F NO 0x72 ib, W1 64 / 8;
    Plzcntd "vplzcntd" Unary, Any, LV P66 M0F38 NO 0x44, W0 64 / 4;
    Fmadd231ps "vfmadd231ps" Commutative, Any, LV P66 M0F38 NO 0xB8, W0 64 / 4;
    Fmadd231pd "vfmadd231pd" Commutative, Any, LV P66 M0F38 NO 0xB8, W1 64 / 8;
    Fnmadd231ps "vfnmadd231ps" Commutative, Any, LV P66 M0F38 NO 0xBC, W0 64 / 4;
    Fnmadd231pd "vfnmadd231pd" Commutative, Any, LV P66 M0F38 NO 0xBC, W1 64 / 8;
    Cvtudq2ps "vcvtudq2ps" Unary, Any, LV PF2 M0F NO 0x7A, W0 64 / 4;
    Cvtudq2pd "vcvtudq2pd" Unary, Any, LV PF3 M0F NO 0x7A, W0 32 / 4;
    Cvtqq2ps "vcvtqq2ps" Unary, Any, LV NP M0F NO 0x5B, W1 64 / 8;
    Cvtuqq2ps "vcvtuqq2ps" Unary, Any, LV PF2 M0F NO 0x7A, W1 64 / 8;
    Cvtqq2pd "vcvtqq2pd" Unary, Any, LV PF3 M0F NO 0xE6, W1 64 / 8;
    Cvtuqq2pd "vcvtuqq2pd" Unary, Any, LV PF3 M0F NO 0x7A, W1 64 / 8;
    Cvttpd2udq "vcvttpd2udq" Unary, Any, LV NP M0F NO 0x78, W1 64 / 8;
    Cvttpd2qq "vcvttpd2qq" Unary, Any, LV P66 M0F NO 0x7A, W1 64 / 8;
    Cvttpd2uqq "vcvttpd2uqq" Unary, Any, LV P66 M0F NO 0x78, W1 64 / 8;
}
