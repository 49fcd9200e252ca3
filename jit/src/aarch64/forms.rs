//! The table of instructions that compute a register from registers and an immediate.

use dynasmrt::DynasmApi;

use super::Output;
use crate::mir::Bank;

macro_rules! by_width {
    ($out:ident, $wide:ident, [$($only:tt)*]) => { a64!($out; $($only)*) };
    ($out:ident, $wide:ident, [$($narrow:tt)*] [$($broad:tt)*]) => {
        if $wide { a64!($out; $($broad)*) } else { a64!($out; $($narrow)*) }
    };
}

macro_rules! forms {
    (|$d:ident, $n:ident, $m:ident, $a:ident, $i:ident, $word:ident| $($bank:ident { $($form:ident $($code:tt),+;)* })*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Form { $($($form,)*)* }

        impl Form {
            /// Of the result.
            pub fn bank(self) -> Bank {
                match self { $($(Self::$form)|* => Bank::$bank,)* }
            }

            pub fn encode(self, out: &mut Output, wide: bool, [$d, $n, $m, $a]: [u8; 4], $word: u64) {
                let $i = $word as u32;
                match self { $($(Self::$form => by_width!(out, wide, $($code)+),)*)* }
            }
        }
    };
}

// `d` is the result, `n`, `m` and `a` are the operands, and `i` and `word` are the immediate.
// A row with two forms has one for 32-bit values and one for 64-bit values. In a conversion that is the source.
forms! {
    |d, n, m, a, i, word|
    Int {
        Add [add W(d), W(n), W(m)], [add X(d), X(n), X(m)];
        AddShifted [add W(d), W(n), W(m), lsl i], [add X(d), X(n), X(m), lsl i];
        AddImmediate [add WSP(d), WSP(n), i], [add XSP(d), XSP(n), i];
        Sub [sub W(d), W(n), W(m)], [sub X(d), X(n), X(m)];
        SubImmediate [sub WSP(d), WSP(n), i], [sub XSP(d), XSP(n), i];
        Mul [mul W(d), W(n), W(m)], [mul X(d), X(n), X(m)];
        MulLong [umull X(d), W(n), W(m)];
        MulHigh [umulh X(d), X(n), X(m)];
        Sdiv [sdiv W(d), W(n), W(m)], [sdiv X(d), X(n), X(m)];
        Udiv [udiv W(d), W(n), W(m)], [udiv X(d), X(n), X(m)];
        And [and W(d), W(n), W(m)], [and X(d), X(n), X(m)];
        AndImmediate [and WSP(d), W(n), i], [and XSP(d), X(n), word];
        Orr [orr W(d), W(n), W(m)], [orr X(d), X(n), X(m)];
        OrrImmediate [orr WSP(d), W(n), i], [orr XSP(d), X(n), word];
        Eor [eor W(d), W(n), W(m)], [eor X(d), X(n), X(m)];
        EorImmediate [eor WSP(d), W(n), i], [eor XSP(d), X(n), word];
        Bic [bic W(d), W(n), W(m)];
        Not [mvn W(d), W(n)];
        Lsl [lsl W(d), W(n), W(m)], [lsl X(d), X(n), X(m)];
        LslImmediate [lsl W(d), W(n), i], [lsl X(d), X(n), i];
        Lsr [lsr W(d), W(n), W(m)], [lsr X(d), X(n), X(m)];
        LsrImmediate [lsr W(d), W(n), i], [lsr X(d), X(n), i];
        Asr [asr W(d), W(n), W(m)], [asr X(d), X(n), X(m)];
        AsrImmediate [asr W(d), W(n), i], [asr X(d), X(n), i];
        Clz [clz W(d), W(n)];
        Rbit [rbit W(d), W(n)];
        SignExtend [sxtw X(d), W(n)];
        Truncate [mov W(d), W(n)];
        ToI32 [fcvtzs W(d), S(n)], [fcvtzs W(d), D(n)];
        ToU32 [fcvtzu W(d), D(n)];
        ToI64 [fcvtzs X(d), D(n)];
        ToU64 [fcvtzu X(d), D(n)];
        MoveOut [fmov W(d), S(n)], [fmov X(d), D(n)];
    }
    Vector {
        MoveIn [fmov S(d), W(n)], [fmov D(d), X(n)];
        Fadd [fadd S(d), S(n), S(m)], [fadd D(d), D(n), D(m)];
        Fsub [fsub S(d), S(n), S(m)], [fsub D(d), D(n), D(m)];
        Fmul [fmul S(d), S(n), S(m)], [fmul D(d), D(n), D(m)];
        Fdiv [fdiv S(d), S(n), S(m)], [fdiv D(d), D(n), D(m)];
        Fmadd [fmadd S(d), S(n), S(m), S(a)], [fmadd D(d), D(n), D(m), D(a)];
        Fmsub [fmsub S(d), S(n), S(m), S(a)], [fmsub D(d), D(n), D(m), D(a)];
        Fnmsub [fnmsub S(d), S(n), S(m), S(a)], [fnmsub D(d), D(n), D(m), D(a)];
        Fneg [fneg S(d), S(n)], [fneg D(d), D(n)];
        Fabs [fabs S(d), S(n)], [fabs D(d), D(n)];
        Fsqrt [fsqrt S(d), S(n)], [fsqrt D(d), D(n)];
        Floor [frintm S(d), S(n)], [frintm D(d), D(n)];
        Ceil [frintp S(d), S(n)], [frintp D(d), D(n)];
        Trunc [frintz S(d), S(n)], [frintz D(d), D(n)];
        SignedToF32 [scvtf S(d), W(n)], [scvtf S(d), X(n)];
        SignedToF64 [scvtf D(d), W(n)], [scvtf D(d), X(n)];
        UnsignedToF32 [ucvtf S(d), W(n)], [ucvtf S(d), X(n)];
        UnsignedToF64 [ucvtf D(d), W(n)], [ucvtf D(d), X(n)];
        ToOtherFloat [fcvt D(d), S(n)], [fcvt S(d), D(n)];
        ToHalf [fcvt H(d), S(n)];
        FromHalf [fcvt S(d), H(n)];

        DupInt [dup V(d).S4, W(n)], [dup V(d).D2, X(n)];
        DupFirst [dup V(d).S4, V(n).S[0]], [dup V(d).D2, V(n).D[0]];
        Zip1 [zip1 V(d).S4, V(n).S4, V(m).S4];
        Zip2 [zip2 V(d).S4, V(n).S4, V(m).S4];
        Uzp1 [uzp1 V(d).S4, V(n).S4, V(m).S4];
        Uzp2 [uzp2 V(d).S4, V(n).S4, V(m).S4];
        VAnd [and V(d).B16, V(n).B16, V(m).B16];
        VBic [bic V(d).B16, V(n).B16, V(m).B16];
        VOrr [orr V(d).B16, V(n).B16, V(m).B16];
        VEor [eor V(d).B16, V(n).B16, V(m).B16];
        VNot [mvn V(d).B16, V(n).B16];
        Bsl [bsl V(d).B16, V(n).B16, V(m).B16];

        VAdd [add V(d).S4, V(n).S4, V(m).S4], [add V(d).D2, V(n).D2, V(m).D2];
        VSub [sub V(d).S4, V(n).S4, V(m).S4], [sub V(d).D2, V(n).D2, V(m).D2];
        VNeg [neg V(d).S4, V(n).S4], [neg V(d).D2, V(n).D2];
        VAbs [abs V(d).S4, V(n).S4], [abs V(d).D2, V(n).D2];
        VMul [mul V(d).S4, V(n).S4, V(m).S4];
        Mla [mla V(d).S4, V(n).S4, V(m).S4];
        Umull [umull V(d).D2, V(n).S2, V(m).S2];
        Umull2 [umull2 V(d).D2, V(n).S4, V(m).S4];
        Umlal [umlal V(d).D2, V(n).S2, V(m).S2];
        Umlal2 [umlal2 V(d).D2, V(n).S4, V(m).S4];
        Smin [smin V(d).S4, V(n).S4, V(m).S4];
        Smax [smax V(d).S4, V(n).S4, V(m).S4];
        Umin [umin V(d).S4, V(n).S4, V(m).S4];
        Umax [umax V(d).S4, V(n).S4, V(m).S4];
        Shl [shl V(d).S4, V(n).S4, i], [shl V(d).D2, V(n).D2, i];
        Sshr [sshr V(d).S4, V(n).S4, i], [sshr V(d).D2, V(n).D2, i];
        Ushr [ushr V(d).S4, V(n).S4, i], [ushr V(d).D2, V(n).D2, i];
        Sshl [sshl V(d).S4, V(n).S4, V(m).S4], [sshl V(d).D2, V(n).D2, V(m).D2];
        Ushl [ushl V(d).S4, V(n).S4, V(m).S4], [ushl V(d).D2, V(n).D2, V(m).D2];
        VClz [clz V(d).S4, V(n).S4];
        Cnt [cnt V(d).B16, V(n).B16];
        AddBytePairs [uaddlp V(d).H8, V(n).B16];
        AddHalfPairs [uaddlp V(d).S4, V(n).H8];
        Addv [addv S(d), V(n).S4];
        Cmeq [cmeq V(d).S4, V(n).S4, V(m).S4], [cmeq V(d).D2, V(n).D2, V(m).D2];
        Cmgt [cmgt V(d).S4, V(n).S4, V(m).S4], [cmgt V(d).D2, V(n).D2, V(m).D2];
        Cmge [cmge V(d).S4, V(n).S4, V(m).S4], [cmge V(d).D2, V(n).D2, V(m).D2];
        Cmhi [cmhi V(d).S4, V(n).S4, V(m).S4], [cmhi V(d).D2, V(n).D2, V(m).D2];
        Cmhs [cmhs V(d).S4, V(n).S4, V(m).S4], [cmhs V(d).D2, V(n).D2, V(m).D2];
        Cmtst [cmtst V(d).S4, V(n).S4, V(m).S4], [cmtst V(d).D2, V(n).D2, V(m).D2];

        VFadd [fadd V(d).S4, V(n).S4, V(m).S4], [fadd V(d).D2, V(n).D2, V(m).D2];
        VFsub [fsub V(d).S4, V(n).S4, V(m).S4], [fsub V(d).D2, V(n).D2, V(m).D2];
        VFmul [fmul V(d).S4, V(n).S4, V(m).S4], [fmul V(d).D2, V(n).D2, V(m).D2];
        VFdiv [fdiv V(d).S4, V(n).S4, V(m).S4], [fdiv V(d).D2, V(n).D2, V(m).D2];
        Fmla [fmla V(d).S4, V(n).S4, V(m).S4], [fmla V(d).D2, V(n).D2, V(m).D2];
        Fmls [fmls V(d).S4, V(n).S4, V(m).S4], [fmls V(d).D2, V(n).D2, V(m).D2];
        VFneg [fneg V(d).S4, V(n).S4], [fneg V(d).D2, V(n).D2];
        VFabs [fabs V(d).S4, V(n).S4], [fabs V(d).D2, V(n).D2];
        VFsqrt [fsqrt V(d).S4, V(n).S4], [fsqrt V(d).D2, V(n).D2];
        VFloor [frintm V(d).S4, V(n).S4], [frintm V(d).D2, V(n).D2];
        VCeil [frintp V(d).S4, V(n).S4], [frintp V(d).D2, V(n).D2];
        VTrunc [frintz V(d).S4, V(n).S4], [frintz V(d).D2, V(n).D2];
        Fcmeq [fcmeq V(d).S4, V(n).S4, V(m).S4], [fcmeq V(d).D2, V(n).D2, V(m).D2];
        Fcmgt [fcmgt V(d).S4, V(n).S4, V(m).S4], [fcmgt V(d).D2, V(n).D2, V(m).D2];
        Fcmge [fcmge V(d).S4, V(n).S4, V(m).S4], [fcmge V(d).D2, V(n).D2, V(m).D2];

        Scvtf [scvtf V(d).S4, V(n).S4], [scvtf V(d).D2, V(n).D2];
        Ucvtf [ucvtf V(d).S4, V(n).S4], [ucvtf V(d).D2, V(n).D2];
        Fcvtzs [fcvtzs V(d).S4, V(n).S4], [fcvtzs V(d).D2, V(n).D2];
        Fcvtzu [fcvtzu V(d).S4, V(n).S4], [fcvtzu V(d).D2, V(n).D2];
        SignExtendBytes [sxtl V(d).H8, V(n).B8];
        SignExtendHalves [sxtl V(d).S4, V(n).H4];
        Sxtl [sxtl V(d).D2, V(n).S2];
        Sxtl2 [sxtl2 V(d).D2, V(n).S4];
        ZeroExtendBytes [uxtl V(d).H8, V(n).B8];
        ZeroExtendHalves [uxtl V(d).S4, V(n).H4];
        Uxtl [uxtl V(d).D2, V(n).S2];
        Uxtl2 [uxtl2 V(d).D2, V(n).S4];
        Shll [shll V(d).D2, V(n).S2, 32];
        Shll2 [shll2 V(d).D2, V(n).S4, 32];
        NarrowToBytes [xtn V(d).B8, V(n).H8];
        NarrowToHalves [xtn V(d).H4, V(n).S4];
        Sqxtn [sqxtn V(d).S2, V(n).D2];
        Sqxtn2 [sqxtn2 V(d).S4, V(n).D2];
        Uqxtn [uqxtn V(d).S2, V(n).D2];
        Uqxtn2 [uqxtn2 V(d).S4, V(n).D2];
        Fcvtl [fcvtl V(d).D2, V(n).S2];
        Fcvtl2 [fcvtl2 V(d).D2, V(n).S4];
        Fcvtn [fcvtn V(d).S2, V(n).D2];
        Fcvtn2 [fcvtn2 V(d).S4, V(n).D2];
        FromHalves [fcvtl V(d).S4, V(n).H4];
        // `fcvtn V(d).H4, V(n).S4`, which dynasm lacks.
        ToHalves [.u32 0x0E21_6800 | u32::from(n) << 5 | u32::from(d)];
    }
}

impl Form {
    /// Whether the instruction reads its result's register, which must first be given the third operand.
    pub fn accumulates(self) -> bool {
        use Form::*;
        matches!(self, Mla | Umlal | Umlal2 | Fmla | Fmls | Sqxtn2 | Uqxtn2 | Fcvtn2)
    }
}
