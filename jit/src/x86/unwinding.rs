//! Writes the tables by which Windows unwinds the code, in the format of Microsoft's "x64 exception handling".

use std::ops::Range;

use super::bytes::RBP;

/// What one instruction of a prologue does.
#[derive(Clone, Copy, PartialEq)]
pub enum Prologue {
    Push(u8),
    Allocate(u32),
    /// Copies `rsp` to `rbp`.
    SetFramePointer,
}

pub struct Routine {
    pub code: Range<usize>,
    /// Each with the offset in the routine at which it ends.
    pub prologue: Vec<(usize, Prologue)>,
}

/// Appends an `UNWIND_INFO` for each routine, and then their `RUNTIME_FUNCTION`s, whose place it gives.
pub fn append_tables(bytes: &mut Vec<u8>, routines: &[Routine]) -> Range<usize> {
    let align = |bytes: &mut Vec<u8>| bytes.resize(bytes.len().next_multiple_of(4), 0);
    let mut table = Vec::new();
    for routine in routines {
        align(bytes);
        table.extend([routine.code.start, routine.code.end, bytes.len()].map(|offset| offset as u32));
        bytes.extend(routine.unwind_info());
    }
    align(bytes);
    let start = bytes.len();
    bytes.extend(table.into_iter().flat_map(u32::to_le_bytes));
    start..bytes.len()
}

impl Routine {
    fn unwind_info(&self) -> Vec<u8> {
        const VERSION: u8 = 1;
        const PUSH_NONVOL: u8 = 0;
        const ALLOC_LARGE_UNSCALED: u8 = 1 | 1 << 4;
        const SET_FPREG: u8 = 3;
        let mut codes = Vec::new();
        for &(end, step) in self.prologue.iter().rev() {
            codes.push(end as u8);
            match step {
                Prologue::Push(register) => codes.push(PUSH_NONVOL | register << 4),
                Prologue::Allocate(bytes) => {
                    codes.extend([ALLOC_LARGE_UNSCALED].into_iter().chain(bytes.to_le_bytes()))
                }
                Prologue::SetFramePointer => codes.push(SET_FPREG),
            }
        }
        let has_frame_pointer = self.prologue.iter().any(|&(_, step)| step == Prologue::SetFramePointer);
        let prologue_bytes = self.prologue.last().map_or(0, |&(end, _)| end as u8);
        let header = [VERSION, prologue_bytes, (codes.len() / 2) as u8, if has_frame_pointer { RBP } else { 0 }];
        [&header, &codes[..]].concat()
    }
}
