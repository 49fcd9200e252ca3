//! Handlers for control flow, the frame, and whatever is left to the reference semantics.
//! A jump's target is always the first operand.

use super::vector_unit::handler;
use super::{BLOCK, Machine, Outcome, StepNumber, bits, lanes};
use crate::bytecode::ops::Mask;
use crate::exec::Exit;

handler! {
    /// The target.
    Jump, |machine, step, [target, ..]| { machine.step(target) }
}

handler! {
    /// The target, and the condition's word.
    JumpUnless, |machine, step, [target, condition, ..]| {
        if machine.file().word::<Mask>(condition).is_set() { step.add(1) } else { machine.step(target) }
    }
}

handler! {
    /// The target, and the condition's row.
    Narrow, |machine, step, [target, condition, ..]| {
        let file = machine.file();
        let (mut first, mut end, mut active, mut busy) = (u32::MAX, 0, 0, 0);
        for block in machine.blocks() {
            let lanes = bits(file.block(condition, block)).count_ones();
            (active, busy) = (active + lanes, busy + u32::from(lanes > 0));
            (first, end) = if lanes > 0 { (first.min(block as u32), block as u32 + 1) } else { (first, end) };
        }
        if active == 0 {
            return machine.step(target);
        }
        machine.blocks = (first, end);
        machine.lanes.active += u64::from(active);
        machine.lanes.all += u64::from(busy) * BLOCK as u64;
        step.add(1)
    }
}

handler! {
    /// A word of state.
    SaveBlocks, |machine, step, [state, ..]| {
        machine.file().set_word(state, u64::from(machine.blocks.0) << 32 | u64::from(machine.blocks.1));
        step.add(1)
    }
}

handler! {
    /// The word that `SaveBlocks` wrote.
    RestoreBlocks, |machine, step, [state, ..]| {
        let saved = machine.file().word::<u64>(state);
        machine.blocks = ((saved >> 32) as u32, saved as u32);
        step.add(1)
    }
}

handler! {
    /// The target, the count of steps in the loop, the position of its `Loop`, and whether that is in a `Lanes`.
    Repeat, |machine, step, [target, steps, position, in_lanes]| {
        machine.work += u64::from(steps) * machine.blocks().len() as u64;
        if machine.context.must_stop() {
            machine.halt(Outcome::Exited(Exit::Stopped))
        } else if machine.work > machine.budget && in_lanes == 0 {
            machine.halt(Outcome::Paused { position, next: StepNumber(target) })
        } else {
            machine.step(target)
        }
    }
}

handler! {
    /// The step after the construct, the words of the index and of a copy of the end, and the mask's row.
    FirstBatch, |machine, step, [target, index, end, mask]| {
        if machine.begin_batch(index, end, mask) { step.add(1) } else { machine.step(target) }
    }
}

handler! {
    /// The first step of the body, and then the same as `FirstBatch`.
    NextBatch, |machine, step, [target, index, end, mask]| {
        let (file, body) = (machine.file(), machine.step(target));
        let done = machine.batch_lanes(index, end);
        machine.work += step.offset_from_unsigned(body) as u64 * done.div_ceil(BLOCK) as u64;
        file.set_word(index, file.word::<i32>(index) + done as i32);
        if machine.context.must_stop() {
            return machine.halt(Outcome::Exited(Exit::Stopped));
        }
        if machine.begin_batch(index, end, mask) { body } else { step.add(1) }
    }
}

handler! {
    /// The step after the `Lanes`, the words of its index and of the result, and the mask's row.
    Find, |machine, step, [target, index, found, mask]| {
        let file = machine.file();
        for block in machine.blocks() {
            let lane = bits(file.block(mask, block)).trailing_zeros() as usize;
            if lane < BLOCK {
                file.set_word(found, file.word::<i32>(index).wrapping_add((block * BLOCK + lane) as i32));
                machine.blocks = (0, 1);
                return machine.step(target);
            }
        }
        step.add(1)
    }
}

impl Machine<'_, '_> {
    /// # Safety
    /// `index` and `end` must be words of the file.
    #[inline(always)]
    unsafe fn batch_lanes(&self, index: u32, end: u32) -> usize {
        // SAFETY: the caller vouches for the words.
        let (index, end) = unsafe { (self.file().word::<i32>(index), self.file().word::<i32>(end)) };
        (i64::from(end) - i64::from(index)).clamp(0, self.program.batch as i64) as usize
    }

    /// Returns false if no iteration is left.
    ///
    /// # Safety
    /// `index` and `end` must be words of the file, and `mask` a row.
    #[inline(always)]
    unsafe fn begin_batch(&mut self, index: u32, end: u32, mask: u32) -> bool {
        // SAFETY: the caller vouches for the operands, and a batch is no longer than a row.
        unsafe {
            let (file, count) = (self.file(), self.batch_lanes(index, end));
            self.blocks = (0, count.div_ceil(BLOCK).max(1) as u32);
            let tape = &mut *self.context.tape;
            (tape.lanes, tape.first_lane) = (self.blocks.1.next_power_of_two() * BLOCK as u32, 0);
            for block in self.blocks() {
                let left = count as i32 - (block * BLOCK) as i32;
                file.set_block(mask, block, lanes(|lane| Mask::of((lane as i32) < left)));
                std::arch::asm!("", options(nomem, nostack, preserves_flags));
            }
            count > 0
        }
    }
}

handler! {
    /// The destination's word, and the frame word.
    Get, |machine, step, [dst, word, ..]| {
        machine.file().set_word(dst, machine.context.frame.add(word as usize).read());
        step.add(1)
    }
}

handler! {
    /// The destination's word, and the dimension's number.
    Extent, |machine, step, [dst, dimension, ..]| {
        machine.file().set_word(dst, (*machine.context.dimensions.add(dimension as usize)).extent);
        step.add(1)
    }
}

handler! {
    /// The source's word, and the frame word.
    Set, |machine, step, [src, word, ..]| {
        machine.context.frame.add(word as usize).write(machine.file().word(src));
        step.add(1)
    }
}

handler! {
    /// Two words.
    Chunk, |machine, step, [begin, end, ..]| {
        machine.file().set_word(begin, machine.context.chunk_begin);
        machine.file().set_word(end, machine.context.chunk_end);
        step.add(1)
    }
}

handler! {
    /// The instruction's position, and whether it runs lane by lane.
    ByReference, |machine, step, [position, has_lanes, ..]| {
        let (file, offsets, blocks) = (machine.file, &machine.program.offsets, machine.blocks());
        let lanes = if has_lanes != 0 { blocks.start * BLOCK..blocks.end * BLOCK } else { 0..1 };
        let exit = machine.context.execute(position, lanes, |reg| file.add(offsets[reg.index()] as usize));
        machine.continue_unless_stopped(exit, step)
    }
}

handler! {
    /// A condition, and whether it is a row. Skips the next step unless the condition holds in some lane.
    SkipUnlessAny, |machine, step, [condition, varying, ..]| {
        let file = machine.file();
        let holds = match varying {
            0 => file.word::<Mask>(condition).is_set(),
            _ => machine.blocks().any(|block| bits(file.block(condition, block)) != 0),
        };
        step.add(if holds { 1 } else { 2 })
    }
}

handler! {
    /// No operands.
    Finish, |machine, step, _| { machine.halt(Outcome::Exited(Exit::Finished)) }
}
