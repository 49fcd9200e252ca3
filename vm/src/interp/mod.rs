//! Tier 0: the batch interpreter.
//!
//! A task is translated once into [`Step`]s, each a handler with the offsets of its operands in a register file.
//! A handler does one instruction for a whole batch, as a loop over blocks of [`BLOCK`] lanes that LLVM
//! vectorises. A guard narrows the batch to the blocks in which some lane is still active.
//!
//! The file starts with a word for every register, by number, which is also how native code takes over.
//! Then come words for the interpreter's own state, and a row of lanes for each varying register.

mod cell;
mod compute;
mod control;
mod memory;
mod partials;
mod quad;
mod tape;
mod translate;
mod vector_unit;

pub(crate) use translate::Program;

use crate::bytecode::ops::{Lane, Mask};
use crate::exec::{Context, Exit};

/// Lanes in the unit that handlers work on: one AVX-512 vector of `f32`.
const BLOCK: usize = crate::bytecode::PARTIALS;

type Block<T> = [T; BLOCK];

/// Returns the next step, or null after setting the machine's outcome.
///
/// # Safety
/// `step` must belong to the machine's program, whose translation put only offsets of the machine's file in it.
type Handler = unsafe fn(&mut Machine<'_, '_>, *const Step) -> *const Step;

struct Step {
    handler: Handler,
    operands: [u32; 4],
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Outcome {
    Exited(Exit),
    /// A serial task has done a stretch of work, and waits at the back edge of the `Loop` at `position`.
    Paused {
        position: u32,
        next: StepNumber,
    },
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct StepNumber(u32);

#[derive(Clone, Copy)]
#[repr(align(64))]
struct CacheLine(#[expect(dead_code, reason = "it is read through raw pointers")] [u8; 64]);

/// One thread's register file.
#[derive(Default)]
pub(crate) struct Registers {
    file: Vec<CacheLine>,
    pub lanes: LaneCount,
}

/// The lanes at the guards of divergent code, in the blocks that had an active one.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct LaneCount {
    pub active: u64,
    pub all: u64,
}

impl Registers {
    /// Makes the file ready for `program`.
    pub fn prepare(&mut self, program: &Program) {
        let lines = program.file_bytes.div_ceil(size_of::<CacheLine>());
        if self.file.len() < lines {
            self.file.resize(lines, CacheLine([0; 64]));
        }
        for &(reg, word) in &program.constants {
            // SAFETY: the file now has the program's size, and so starts with a word for each of its registers.
            unsafe { self.file.as_mut_ptr().cast::<u64>().add(reg.index()).write(word) };
        }
    }

    pub fn words(&self) -> *const u64 {
        self.file.as_ptr().cast()
    }
}

impl Program {
    /// Runs from step `start`, and pauses a serial task after about `budget` work. Also gives the work done,
    /// counted in steps times blocks. The lanes that guards have met are added to those of `registers`.
    ///
    /// # Safety
    /// `context` must be for this program's task, `registers` prepared for it, and `start` the default or what
    /// the last pause gave.
    pub unsafe fn run(
        &self,
        context: &mut Context<'_>,
        registers: &mut Registers,
        start: StepNumber,
        budget: u64,
    ) -> (Outcome, u64) {
        let mut machine = Machine {
            file: registers.file.as_mut_ptr().cast(),
            lanes: registers.lanes,
            blocks: (0, 1),
            work: self.steps.len() as u64,
            budget,
            program: self,
            context,
            outcome: Outcome::Exited(Exit::Finished),
        };
        let mut step = machine.step(start.0);
        while !step.is_null() {
            // SAFETY: handlers return only steps of the program, whose last step returns null.
            step = unsafe { ((*step).handler)(&mut machine, step) };
        }
        registers.lanes = machine.lanes;
        (machine.outcome, machine.work)
    }
}

struct Machine<'m, 'c> {
    file: *mut u8,
    /// The first block that matters, and the one after the last.
    blocks: (u32, u32),
    work: u64,
    lanes: LaneCount,
    budget: u64,
    program: &'m Program,
    context: &'m mut Context<'c>,
    outcome: Outcome,
}

impl Machine<'_, '_> {
    #[inline(always)]
    fn step(&self, number: u32) -> *const Step {
        self.program.steps.as_ptr().wrapping_add(number as usize)
    }

    #[inline(always)]
    fn blocks(&self) -> std::ops::Range<usize> {
        self.blocks.0 as usize..self.blocks.1 as usize
    }

    fn halt(&mut self, outcome: Outcome) -> *const Step {
        self.outcome = outcome;
        std::ptr::null()
    }

    #[inline(always)]
    fn continue_unless_stopped(&mut self, exit: Exit, step: *const Step) -> *const Step {
        if exit == Exit::Stopped { self.halt(Outcome::Exited(exit)) } else { step.wrapping_add(1) }
    }

    #[inline(always)]
    fn file(&self) -> File {
        File(self.file)
    }
}

/// The register file's address, copied out of the machine so that LLVM keeps it in a register across stores.
///
/// # Safety
/// The offset passed to each method must be that of a word, or of a row of `T` that has the block.
#[derive(Clone, Copy)]
struct File(*mut u8);

impl File {
    #[inline(always)]
    unsafe fn word<T: Lane>(self, offset: u32) -> T {
        // SAFETY: see the type.
        T::from_word(unsafe { self.0.add(offset as usize).cast::<u64>().read() })
    }

    #[inline(always)]
    unsafe fn set_word<T: Lane>(self, offset: u32, value: T) {
        // SAFETY: see the type.
        unsafe { self.0.add(offset as usize).cast::<u64>().write(value.word()) }
    }

    #[inline(always)]
    unsafe fn block<T: Lane>(self, offset: u32, block: usize) -> Block<T> {
        // SAFETY: see the type.
        unsafe { self.0.add(offset as usize).cast::<Block<T>>().add(block).read() }
    }

    #[inline(always)]
    unsafe fn set_block<T: Lane>(self, offset: u32, block: usize, lanes: Block<T>) {
        // SAFETY: see the type.
        unsafe { self.0.add(offset as usize).cast::<Block<T>>().add(block).write(lanes) }
    }

    #[inline(always)]
    fn block_address<T: Lane>(self, offset: u32, block: usize) -> *mut T {
        self.0.wrapping_add(offset as usize).cast::<T>().wrapping_add(block * BLOCK)
    }

    #[inline(always)]
    unsafe fn lane<T: Lane>(self, source: Source, lane: usize) -> T {
        // SAFETY: see the type. Every target is little-endian, so a word starts with its 32-bit value.
        unsafe { self.0.add(source.offset as usize).cast::<T>().add(lane * usize::from(source.varying)).read() }
    }

    #[inline(always)]
    unsafe fn source<T: Lane>(self, source: Source, block: usize) -> Block<T> {
        // SAFETY: see the type.
        unsafe { if source.varying { self.block(source.offset, block) } else { [self.word(source.offset); BLOCK] } }
    }
}

/// A register that is read lane by lane, and may be uniform.
#[derive(Clone, Copy)]
struct Source {
    offset: u32,
    varying: bool,
}

/// Like `std::array::from_fn`, which LLVM does not always inline into a function with other target features.
#[inline(always)]
fn lanes<T: Lane>(mut lane: impl FnMut(usize) -> T) -> Block<T> {
    let mut block = [T::default(); BLOCK];
    for (number, value) in block.iter_mut().enumerate() {
        *value = lane(number);
    }
    block
}

/// The lanes of a linear register in one block.
#[inline(always)]
fn linear_block(base: u32, stride: u32, block: usize) -> Block<u32> {
    let first = base.wrapping_add(stride.wrapping_mul((block * BLOCK) as u32));
    lanes(|lane| first.wrapping_add(stride.wrapping_mul(lane as u32)))
}

/// Bit `k` is lane `k`.
#[inline(always)]
fn bits(mask: Block<Mask>) -> u32 {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: SSE2 is part of x86-64, and a block of masks is four of its vectors.
    unsafe {
        use std::arch::x86_64::{__m128i, _mm_movemask_epi8, _mm_packs_epi16, _mm_packs_epi32};
        let [a, b, c, d] = std::mem::transmute::<Block<Mask>, [__m128i; 4]>(mask);
        _mm_movemask_epi8(_mm_packs_epi16(_mm_packs_epi32(a, b), _mm_packs_epi32(c, d))) as u32
    }
    #[cfg(not(target_arch = "x86_64"))]
    (0..BLOCK).fold(0, |bits, lane| bits | (mask[lane].0 >> 31) as u32 & 1 << lane)
}

const ALL_LANES: u32 = (1 << BLOCK) - 1;

#[inline(always)]
fn each_lane(mut bits: u32, mut visit: impl FnMut(usize)) {
    while bits != 0 {
        visit(bits.trailing_zeros() as usize % BLOCK);
        bits &= bits - 1;
    }
}
