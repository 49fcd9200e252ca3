//! Machine code for reading, with what each stretch of it is for.

/// What some machine instructions were made for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    /// Makes the stack frame, and loads what the whole task needs from its context.
    Setup,
    /// The bytecode's instruction at this position. Shared code belongs to the first that needed it, and a spill or
    /// a reload to the one that caused it.
    Bytecode(u32),
    Exit,
    /// Moves values to the registers in which a branch's target expects them.
    Detours,
    /// What the target adds to every task, such as the routine that calls the VM.
    Routines,
    /// Where the VM's call of the task arrives. It saves registers, and calls offset 0.
    Entry,
}

/// Offsets count from the first instruction.
#[derive(Default)]
pub struct Layout {
    /// Where each stretch starts, in ascending order. Some are empty.
    pub stretches: Vec<(usize, Origin)>,
    /// Where the main code ends, and the rare paths start.
    pub out_of_line: usize,
}

pub struct Listing {
    /// Without the constants, which lie just before them.
    pub instructions: Vec<u8>,
    pub layout: Layout,
}

impl Layout {
    pub fn origin_at(&self, offset: usize) -> Origin {
        let started = self.stretches.partition_point(|&(start, _)| start <= offset);
        self.stretches[..started].last().map_or(Origin::Setup, |&(_, origin)| origin)
    }
}
