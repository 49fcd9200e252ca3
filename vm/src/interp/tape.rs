//! Handlers for the tape. `T` is an unsigned integer as wide as the value.

use super::vector_unit::handler;
use super::{BLOCK, Block, Machine, Source, bits, each_lane, lanes};
use crate::bytecode::ops::{Lane, Mask};
use crate::exec::Column;

/// Bits of an operand that says which others are rows.
pub(super) const POSITION_VARIES: u32 = 1;
pub(super) const VALUE_VARIES: u32 = 2;

impl Machine<'_, '_> {
    #[inline(always)]
    fn column(&self, block: usize, lane: usize) -> Column {
        Column { lane: block * BLOCK + lane, lanes: self.context.tape.lanes as usize }
    }

    /// Where a block's halves lie, for each half that `T` has, with the shift that makes that half.
    #[inline(always)]
    fn halves<T>(&self, position: i32, block: usize) -> impl Iterator<Item = (*mut Block<u32>, u32)> + use<T> {
        let halves = self.context.tape.halves(position, self.column(block, 0));
        halves.into_iter().map(|half| half.cast()).zip([0, 32]).take(size_of::<T>() / size_of::<u32>())
    }
}

handler! {
    /// The words of the position and the value. It skips the next step, which grows the tape.
    KeepWord [T: Lane] [T] T, |machine, step, [position, value, ..]| {
        let (position, word) = (machine.file().word(position), machine.file().word(value));
        if !machine.context.tape.holds(position, 1) {
            return step.add(1);
        }
        machine.context.tape.write(position, Column::SCALAR, size_of::<T>(), word);
        step.add(2)
    }
}

handler! {
    /// The words of the position and the destination.
    RecallWord [T: Lane] [T] T, |machine, step, [position, dst, ..]| {
        let file = machine.file();
        file.set_word(dst, machine.context.tape.read(file.word(position), Column::SCALAR, size_of::<T>()));
        step.add(1)
    }
}

handler! {
    /// The position, the value, the mask's row, and which vary. It skips the next step, which grows the tape and
    /// writes every lane again.
    Keep [T: Lane] [T] T, |machine, step, [position, value, mask, varying]| {
        let (file, width) = (machine.file(), machine.context.tape.lanes as usize);
        let value = Source { offset: value, varying: varying & VALUE_VARIES != 0 };
        for block in machine.blocks() {
            let (active, values) = (file.block::<Mask>(mask, block), file.source::<T>(value, block));
            if varying & POSITION_VARIES != 0 {
                let (positions, mut fits) = (file.block::<i32>(position, block), true);
                each_lane(bits(active), |lane| fits &= machine.context.tape.holds(positions[lane], width));
                if !fits {
                    return step.add(1);
                }
                each_lane(bits(active), |lane| {
                    let column = machine.column(block, lane);
                    machine.context.tape.write(positions[lane], column, size_of::<T>(), values[lane].word());
                });
            } else if machine.context.tape.holds(file.word(position), width) {
                for (half, shift) in machine.halves::<T>(file.word(position), block) {
                    let old = half.read();
                    half.write(lanes(|lane| active[lane].pick((values[lane].word() >> shift) as u32, old[lane])));
                }
            } else {
                return step.add(1);
            }
        }
        step.add(2)
    }
}

handler! {
    /// The position, the rows of the destination and the mask, and whether the position varies.
    Recall [T: Lane] [T] T, |machine, step, [position, dst, mask, varying]| {
        let file = machine.file();
        for block in machine.blocks() {
            let (active, mut words) = (file.block::<Mask>(mask, block), [0; BLOCK]);
            if varying & POSITION_VARIES != 0 {
                let positions = file.block::<i32>(position, block);
                each_lane(bits(active), |lane| {
                    words[lane] = machine.context.tape.read(positions[lane], machine.column(block, lane), size_of::<T>());
                });
            } else {
                for (half, shift) in machine.halves::<T>(file.word(position), block) {
                    let half = half.read();
                    words = lanes(|lane| words[lane] | u64::from(active[lane].pick(half[lane], 0)) << shift);
                }
            }
            file.set_block(dst, block, lanes(|lane| T::from_word(words[lane])));
        }
        step.add(1)
    }
}
