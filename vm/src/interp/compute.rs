//! Handlers that work on registers alone: the ops of the op table, and moves.

use super::vector_unit::{VectorUnit, handler};
use super::{BLOCK, Handler, Source, bits, lanes, linear_block};
use crate::bytecode::Op;
use crate::bytecode::ops::{Lane, Semantics, Visitor};

/// The C library has one handler for all classes of operands, which finds them in the low bits of the result's offset.
const ANY_CLASSES: u8 = 0;
const CLASS_BITS: u32 = 0b111;

/// What the handler of [`for_op`] takes as its result.
pub(super) fn result_operand(offset: u32, varying: u8) -> u32 {
    if cfg!(fajin_small) { offset | u32::from(varying) } else { offset }
}

/// The handler for `op`. Bit `n` of `varying` says whether operand `n` is.
pub(super) fn for_op(unit: VectorUnit, op: Op, varying: u8) -> Handler {
    struct Pick(VectorUnit, u8);
    impl Visitor for Pick {
        type Output = Handler;
        fn visit<S: Semantics>(self) -> Handler {
            // The constant conditions keep handlers for operands that the op lacks from being compiled.
            macro_rules! by_classes {
                ($($varying:literal)*) => {$(
                    if const { $varying >> S::ARITY == 0 && !cfg!(fajin_small) } {
                        if self.1 == $varying {
                            return self.0.handler::<Vector<S, $varying>>();
                        }
                    }
                )*};
            }
            by_classes!(1 2 3 4 5 6 7);
            if cfg!(fajin_small) && self.1 != 0 {
                return self.0.handler::<Vector<S, ANY_CLASSES>>();
            }
            self.0.handler::<Scalar<S>>()
        }
    }
    op.visit(Pick(unit, varying))
}

handler! {
    /// Words: the result and three operands.
    Scalar [S: Semantics] [S] S, |machine, step, [dst, a, b, c]| {
        let file = machine.file();
        file.set_word(dst, S::apply(file.word(a), file.word(b), file.word(c)));
        step.add(1)
    }
}

handler! {
    /// The result's row, and for each operand a row if its bit of `VARYING` is set, or else a word.
    Vector [S: Semantics, const VARYING: u8] [S, VARYING] S, |machine, step, [dst, a, b, c]| {
        let (dst, varying) = if VARYING == ANY_CLASSES { (dst & !CLASS_BITS, dst as u8) } else { (dst, VARYING) };
        let file = machine.file();
        let (mut a_lanes, mut b_lanes, mut c_lanes) = ([file.word(a); BLOCK], [file.word(b); BLOCK], [file.word(c); BLOCK]);
        for block in machine.blocks() {
            if varying & 1 != 0 {
                a_lanes = file.block(a, block);
            }
            if varying & 2 != 0 {
                b_lanes = file.block(b, block);
            }
            if varying & 4 != 0 {
                c_lanes = file.block(c, block);
            }
            file.set_block(dst, block, lanes(|lane| S::apply(a_lanes[lane], b_lanes[lane], c_lanes[lane])));
            // Without this, LLVM may vectorise across blocks, with gathers, instead of within each.
            std::arch::asm!("", options(nomem, nostack, preserves_flags));
        }
        step.add(1)
    }
}

handler! {
    /// The rows of a `Where` op's result, mask and inline value.
    /// Does the common case, in which no lane needs mending, and skips the next step, which does the other.
    SkipMending [T: Lane] [T] T, |machine, step, [dst, mask, inline, _]| {
        let file = machine.file();
        if machine.blocks().any(|block| bits(file.block(mask, block)) != 0) {
            return step.add(1);
        }
        for block in machine.blocks() {
            file.set_block::<T>(dst, block, file.block(inline, block));
        }
        step.add(2)
    }
}

handler! {
    /// Words: destination and source.
    CopyWord, |machine, step, [dst, src, ..]| {
        machine.file().set_word::<u64>(dst, machine.file().word(src));
        step.add(1)
    }
}

handler! {
    /// The destination's row, the source, and whether that is a row.
    CopyRow [T: Lane] [T] T, |machine, step, [dst, offset, varying, _]| {
        let (file, source) = (machine.file(), Source { offset, varying: varying != 0 });
        for block in machine.blocks() {
            file.set_block::<T>(dst, block, file.source(source, block));
            // Keeps LLVM from calling `memmove`, which costs more than these few blocks do.
            std::arch::asm!("", options(nostack, preserves_flags));
        }
        step.add(1)
    }
}

handler! {
    /// The destination's row, a linear register's word, and its stride.
    Spread, |machine, step, [dst, base, stride, _]| {
        let (file, base) = (machine.file(), machine.file().word(base));
        for block in machine.blocks() {
            file.set_block(dst, block, linear_block(base, stride, block));
        }
        step.add(1)
    }
}
