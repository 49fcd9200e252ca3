//! Writes the table by which Windows unwinds the code, as the packed data of Microsoft's "ARM64 exception handling".

use std::ops::Range;

use super::routines::{CALLEE_SAVED_BYTES, RECORD_BYTES};

const INSTRUCTION: usize = 4;
/// The most that one entry covers.
const LONGEST: usize = 0x7FF * INSTRUCTION;

// The fields of an entry's second word.
const WHOLE_FUNCTION: u32 = 1;
/// It has no prologue and no epilogue.
const FRAGMENT: u32 = 2;
const SAVES_ALL_REGISTERS: u32 = 7 << 13 | 10 << 16;
const HAS_RECORD: u32 = 3 << 21;

const fn frame_size(bytes: u32) -> u32 {
    (bytes / 16) << 23
}

/// Appends the `RUNTIME_FUNCTION`s, and gives their place. Each of `routines` pushes a frame record and points `x29` at
/// it with its first two instructions, and returns only with its last.
pub fn append_table(bytes: &mut Vec<u8>, routines: &[Range<usize>], entry: Range<usize>) -> Range<usize> {
    let table = bytes.len();
    let mut add = |code: Range<usize>, fields: u32| {
        let length = (code.len() / INSTRUCTION) as u32;
        bytes.extend([code.start as u32, fields | length << 2].into_iter().flat_map(u32::to_le_bytes));
    };
    // Code that has no entry is taken to have no frame, which is true of the first and the last instruction.
    for routine in routines {
        let (chained, end) = (routine.start + 2 * INSTRUCTION, routine.end - INSTRUCTION);
        add(chained - INSTRUCTION..chained, FRAGMENT | frame_size(RECORD_BYTES));
        for start in (chained..end).step_by(LONGEST) {
            add(start..end.min(start + LONGEST), FRAGMENT | HAS_RECORD | frame_size(RECORD_BYTES));
        }
    }
    add(entry, WHOLE_FUNCTION | SAVES_ALL_REGISTERS | HAS_RECORD | frame_size(CALLEE_SAVED_BYTES + RECORD_BYTES));
    table..bytes.len()
}
