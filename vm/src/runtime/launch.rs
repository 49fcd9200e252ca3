//! A launch as its threads see it. It makes their contexts, and runs scalar code for them on either tier.

use std::sync::Arc;
use std::sync::atomic::AtomicU8;

use super::bindings::{Address, Bindings};
use super::kernel::{LoadedKernel, LoadedTask};
use super::promotion::Promoter;
use super::stop::Stop;
use crate::bytecode::VerifiedTask;
use crate::exec::{Activation, Callee, Context, Events, Exit, Functions, STACK_RESERVE, Tape};
use crate::interp::{Outcome, Registers, StepNumber};
use crate::storage::Budget;

/// What every thread of one launch shares.
#[derive(Clone, Copy)]
pub(super) struct Launch<'a> {
    frame: Address,
    pub bound: &'a Bindings,
    pub stop: &'a AtomicU8,
    pub kernel: &'a LoadedKernel,
    pub promoter: &'a Promoter,
    budget: &'a Arc<Budget>,
}

impl<'l> Launch<'l> {
    pub fn new(
        kernel: &'l LoadedKernel,
        bound: &'l mut Bindings,
        stop: &'l Stop,
        promoter: &'l Promoter,
        budget: &'l Arc<Budget>,
    ) -> Self {
        Self { frame: Address(bound.frame.as_mut_ptr().cast()), bound, stop: &stop.flag, kernel, promoter, budget }
    }

    pub fn context<'a>(&'a self, task: &'a VerifiedTask, tape: &'a mut Tape, events: Events<'a>) -> Context<'a> {
        Context {
            frame: self.frame.0.cast(),
            bases: self.bound.bases.as_ptr().cast(),
            dimensions: self.bound.dimensions.as_ptr(),
            chunk_begin: 0,
            chunk_end: 0,
            accumulators: std::ptr::null_mut(),
            stop: self.stop,
            resume_registers: std::ptr::null(),
            resume_loop: 0,
            concurrent: false,
            tape,
            budget: self.budget,
            task,
            arenas: &self.bound.arenas,
            spans: &self.bound.spans,
            in_parallel_loop: task.parallel().is_some(),
            functions: self,
            call_depth: 0,
            activation: Activation::default(),
            callees: Callee::NONE_DIRECT,
            events,
        }
    }

    /// Runs a serial task or a function. Native code may take it over at the back edge of any loop.
    ///
    /// # Safety
    /// `context` must be for `task`.
    pub unsafe fn run_scalar(
        &self,
        task: &Arc<LoadedTask>,
        context: &mut Context<'_>,
        registers: &mut Registers,
    ) -> Exit {
        let mut paused = None;
        context.resume_registers = std::ptr::null();
        loop {
            if let Some(native) = task.native() {
                paused.inspect(|&(position, _)| context.resume_at(position, registers.words()));
                // SAFETY: the caller vouches for the context.
                return unsafe { native.run(context) };
            }
            let start = paused.map(|(_, next)| next).unwrap_or_else(|| {
                registers.prepare(task.program());
                StepNumber::default()
            });
            // SAFETY: as above, and the registers were prepared before the first stretch.
            let (outcome, work) =
                unsafe { task.program().run(context, registers, start, self.promoter.serial_budget()) };
            self.promoter.count(task, work);
            match outcome {
                Outcome::Exited(exit) => return exit,
                Outcome::Paused { position, next } => paused = Some((position, next)),
            }
        }
    }
}

impl Functions for Launch<'_> {
    fn body(&self, function: u32) -> &VerifiedTask {
        &self.kernel.functions[function as usize].bytecode
    }

    unsafe fn run(&self, function: u32, context: &mut Context<'_>) -> Exit {
        let task = &self.kernel.functions[function as usize];
        context.with_stack(STACK_RESERVE, |context| {
            task.native().inspect(|native| native.allow_direct_calls(function, context));
            // SAFETY: the caller vouches for the context.
            unsafe { self.run_scalar(task, context, &mut Registers::default()) }
        })
    }
}
