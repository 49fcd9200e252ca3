//! Handlers that gather a value from each lane: into the partials of a reduction, or into a count.

use super::cell::Number;
use super::vector_unit::handler;
use super::{BLOCK, Block, Machine, Source, bits, each_lane, lanes};
use crate::bytecode::AtomicOp;
use crate::bytecode::ops::Mask;

/// One operand for the op and for whether the value is a row.
pub(super) fn how(op: AtomicOp, is_varying: bool) -> u32 {
    (op as u32) << 1 | u32::from(is_varying)
}

handler! {
    /// The reduction's number, the value, its [`how`], and the mask's row.
    Reduce [T: Number] [T] T, |machine, step, [reduction, value, how, mask]| {
        machine.gather::<T>(machine.context.accumulators.add(reduction as usize).cast(), value, how, mask);
        step.add(1)
    }
}

handler! {
    /// A block of partials, and the two halves of the op's identity.
    StartFold [T: Number] [T] T, |machine, step, [partials, low, high, _]| {
        machine.file().set_block(partials, 0, [T::from_word(u64::from(high) << 32 | u64::from(low)); BLOCK]);
        step.add(1)
    }
}

handler! {
    /// A block of partials, and then the same as `Reduce`.
    Fold [T: Number] [T] T, |machine, step, [partials, value, how, mask]| {
        machine.gather::<T>(machine.file().block_address::<T>(partials, 0).cast(), value, how, mask);
        step.add(1)
    }
}

handler! {
    /// A block of partials, the total's word, and the op.
    EndFold [T: Number] [T] T, |machine, step, [partials, total, op, _]| {
        let (file, op) = (machine.file(), AtomicOp::ALL[op as usize]);
        let mut partials = file.block::<T>(partials, 0);
        for half in [8, 4, 2, 1] {
            (0..half).for_each(|lane| partials[lane] = partials[lane].combine(op, partials[lane + half]));
        }
        file.set_word(total, file.word::<T>(total).combine(op, partials[0]));
        step.add(1)
    }
}

handler! {
    /// The row of the ranks, the count's word, and the mask's row.
    Rank, |machine, step, [ranks, count, mask, _]| {
        let (file, mut before) = (machine.file(), 0);
        for block in machine.blocks() {
            let set = bits(file.block(mask, block));
            file.set_block(ranks, block, lanes(|lane| before + (set & ((1 << lane) - 1)).count_ones()));
            before += set.count_ones();
        }
        file.set_word(count, before);
        step.add(1)
    }
}

handler! {
    /// The result's word, and the rows of the value and the mask.
    Greatest, |machine, step, [dst, value, mask, _]| {
        let (file, mut greatest) = (machine.file(), i32::MIN);
        for block in machine.blocks() {
            let values = file.block::<i32>(value, block);
            each_lane(bits(file.block(mask, block)), |lane| greatest = greatest.max(values[lane]));
        }
        file.set_word(dst, greatest);
        step.add(1)
    }
}

impl Machine<'_, '_> {
    /// # Safety
    /// `accumulator` must be valid, `mask` a row, and `offset` what `how` says.
    #[inline(always)]
    unsafe fn gather<T: Number>(&mut self, accumulator: *mut Block<T>, offset: u32, how: u32, mask: u32) {
        let (file, blocks, source) = (self.file(), self.blocks(), Source { offset, varying: how & 1 != 0 });
        // SAFETY: the caller vouches for the operands.
        unsafe {
            let mut partials = accumulator.read();
            macro_rules! gather {
                ($op:expr) => {
                    for block in blocks {
                        let (values, mask) = (file.source::<T>(source, block), file.block::<Mask>(mask, block));
                        partials =
                            lanes(|lane| mask[lane].pick(values[lane].combine($op, partials[lane]), partials[lane]));
                        std::arch::asm!("", options(nomem, nostack, preserves_flags));
                    }
                };
            }
            match AtomicOp::ALL[how as usize >> 1] {
                AtomicOp::Add => gather!(AtomicOp::Add),
                AtomicOp::Min => gather!(AtomicOp::Min),
                AtomicOp::Max => gather!(AtomicOp::Max),
                rare => {
                    for block in blocks {
                        let values = file.source::<T>(source, block);
                        let combine = |lane: usize| partials[lane] = values[lane].combine(rare, partials[lane]);
                        each_lane(bits(file.block(mask, block)), combine);
                    }
                }
            }
            accumulator.write(partials);
        }
    }
}
