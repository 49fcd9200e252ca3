//! Guesses what an iteration costs, and from that how finely a parallel loop is cut.

use crate::bytecode::{Form, Inst, VerifiedTask};

/// One thread runs so many iterations in one go, whatever they cost.
pub(super) const LEAST_CHUNK: u64 = 256;

/// What the bytecode says about the cost of an iteration.
#[derive(Clone, Copy)]
pub(super) struct Grain {
    instructions: usize,
    pub has_inner_loop: bool,
}

impl Grain {
    pub fn of(task: &VerifiedTask) -> Self {
        let lanes = task.insts().iter().position(|inst| matches!(inst, Inst::Lanes { .. }));
        let body = lanes.filter(|_| task.form() != Form::Inner).unwrap_or(0);
        Self {
            instructions: task.insts().len() - body,
            has_inner_loop: task.insts()[body..].iter().any(|inst| matches!(inst, Inst::Loop {} | Inst::Call { .. })),
        }
    }

    pub fn guessed_nanoseconds(self) -> f32 {
        if self.has_inner_loop { f32::INFINITY } else { 0.1 * self.instructions as f32 }
    }

    /// The interpreter's work, if each instruction runs once for each block of 16 lanes.
    pub fn guessed_work(self, count: u64) -> u64 {
        (count / 16).saturating_mul(self.instructions as u64)
    }

    pub fn stretch(self) -> u64 {
        ((1 << 19) / self.instructions.next_power_of_two() as u64).clamp(LEAST_CHUNK, 1 << 16)
    }

    /// Iterations in a chunk, when a few long ones should be spread over `sharers` threads.
    pub fn chunk(self, count: u64, sharers: u64, wanted: u64) -> u64 {
        let (least, at_most) = if self.has_inner_loop { (LEAST_CHUNK, count.div_ceil(sharers)) } else { (2048, count) };
        (count / wanted).max(least).next_multiple_of(128).min(at_most)
    }
}

/// Enough to balance the threads. A loop has at most twice as many.
pub(super) fn wanted_chunks(threads: usize) -> u64 {
    (8 * threads as u64).max(128)
}
