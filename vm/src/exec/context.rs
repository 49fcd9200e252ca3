//! The state that a running task sees. Native code reads the public fields at their `repr(C)` offsets.

use std::sync::Arc;
use std::sync::atomic::{AtomicU8, Ordering};

use super::{Activation, Callee, DIRECT_CALLEES, Events, Fault, Functions, Tape};
use crate::Scalar;
use crate::bytecode::{Access, PARTIALS, Reduction, VerifiedTask};
use crate::storage::{Arena, Budget};

#[repr(C)]
pub struct Context<'a> {
    /// The launch's frame. The upper half of a 32-bit value's word is unspecified.
    pub frame: *mut u64,
    /// The address of each slot.
    pub bases: *const *mut u8,
    /// Those of all the views, in order.
    pub dimensions: *const Dimension,
    pub chunk_begin: i64,
    pub chunk_end: i64,
    /// One for each of the task's reductions. Code combines into what they already hold.
    pub accumulators: *mut Accumulator,
    /// Not zero when the launch must stop. Every `Loop` polls it.
    pub stop: &'a AtomicU8,
    /// Null, unless the interpreter hands a serial task over at the back edge of a loop. Then this has a word for
    /// each register, by number, and the code goes on from the start of the `Loop` at position `resume_loop`.
    pub resume_registers: *const u64,
    pub resume_loop: u32,
    /// Whether other threads' atomics may meet this one's. If not, they need no lock.
    pub concurrent: bool,
    pub tape: &'a mut Tape,
    /// How many calls lead to the context's task.
    pub call_depth: u32,
    pub activation: Activation,
    /// By function.
    pub callees: [Callee; DIRECT_CALLEES],
    /// What the tape's growth counts against.
    pub(crate) budget: &'a Arc<Budget>,
    pub(crate) task: &'a VerifiedTask,
    /// By slot.
    pub(crate) arenas: &'a [Option<Arc<Arena>>],
    /// By slot.
    pub(crate) spans: &'a [Span],
    pub(crate) in_parallel_loop: bool,
    pub(crate) functions: &'a dyn Functions,
    pub(crate) events: Events<'a>,
}

/// One axis of a view.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Dimension {
    pub extent: u32,
    /// Indices below this are in range. It is zero on every axis of a view with no cells.
    pub limit: u32,
    /// An index to clamp to, which can be read even in a view with no cells.
    pub last: u32,
    /// In bytes. It is the one that was compiled in, if there is one.
    pub stride: i64,
}

/// The memory that can be read around a view's address.
#[derive(Clone, Copy, Default)]
pub(crate) struct Span {
    pub bytes_before: u64,
    pub bytes: u64,
}

impl Context<'_> {
    pub(crate) fn dimension(&self, access: &Access, axis: usize) -> Option<Dimension> {
        // SAFETY: the launch has an entry for each dimension of each slot.
        self.task.dimension(access, axis).map(|number| unsafe { self.dimensions.add(number).read() })
    }

    /// The byte offset to add to each component's, wrapping, unless an index is out of range.
    #[inline]
    pub(crate) fn locate(&self, access: &Access, indices: impl Iterator<Item = u32>) -> Option<u64> {
        access.axes.iter().zip(indices).enumerate().try_fold(0u64, |offset, (number, (axis, index))| {
            let (limit, stride) = self
                .dimension(access, number)
                .map_or((axis.extent, axis.stride), |given| (given.limit, given.stride as u64));
            (index < limit).then(|| offset.wrapping_add(u64::from(index).wrapping_mul(stride)))
        })
    }

    pub(crate) fn must_stop(&self) -> bool {
        self.stop.load(Ordering::Relaxed) != 0
    }

    #[cold]
    pub(super) fn fail(&mut self, fault: Fault) -> Exit {
        self.events.fault = Some(fault);
        Exit::Stopped
    }
}

/// How a task, or one instruction, ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u32)]
pub enum Exit {
    Finished = 0,
    /// The stop flag was set, or an instruction recorded a fault.
    Stopped = 1,
}

/// The partials of one reduction, packed at the size of its type from the first byte on.
#[derive(Clone, Copy)]
#[repr(C, align(64))]
pub struct Accumulator([u8; 8 * PARTIALS]);

impl Accumulator {
    pub(crate) fn new(reduction: &Reduction) -> Self {
        let identity = reduction.op.identity(reduction.ty).word();
        let pair = if reduction.ty.size() == 4 { identity << 32 | identity } else { identity };
        let mut accumulator = Self([0; _]);
        accumulator.0.as_chunks_mut().0.fill(pair.to_le_bytes());
        accumulator
    }

    fn partial(&self, reduction: &Reduction, number: usize) -> Scalar {
        let size = reduction.ty.size();
        let mut bytes = [0; 8];
        bytes[..size].copy_from_slice(&self.0[number * size..][..size]);
        Scalar::from_word(reduction.ty, u64::from_le_bytes(bytes))
    }

    pub(crate) fn combine(&mut self, reduction: &Reduction, turn: Option<usize>, word: u64) {
        let partial = turn.unwrap_or(0) % PARTIALS;
        let (old, value) = (self.partial(reduction, partial), Scalar::from_word(reduction.ty, word));
        let new = if turn.is_some() { reduction.op.apply(value, old) } else { reduction.op.apply(old, value) };
        let size = reduction.ty.size();
        self.0[partial * size..][..size].copy_from_slice(&new.word().to_le_bytes()[..size]);
    }

    pub(crate) fn total(&self, reduction: &Reduction) -> Scalar {
        let partials = (1..PARTIALS).map(|number| self.partial(reduction, number));
        partials.fold(self.partial(reduction, 0), |total, partial| reduction.op.apply(total, partial))
    }
}
