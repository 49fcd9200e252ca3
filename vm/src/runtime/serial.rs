//! Runs scalar code: a serial task or a function. Native code may take it over at the back edge of any loop.

use std::sync::Arc;

use super::kernel::LoadedTask;
use super::{Address, Launch, LoadedKernel, Runtime};
use crate::exec::{Context, Events, Exit, Fault, Functions, Observer};
use crate::interp::{Outcome, Registers, StepNumber};

/// Stack that a call may need: some for the VM, and for each register more than native code can spill.
const STACK_FOR_CALL: usize = 96 << 10;
const STACK_FOR_REGISTER: usize = 160;
const STACK_SEGMENT: usize = 4 << 20;

impl Runtime {
    pub(super) fn run_serial(
        &mut self,
        kernel: &LoadedKernel,
        task: &Arc<LoadedTask>,
        observer: &mut dyn Observer,
    ) -> Result<(), Fault> {
        let frame = Address(self.bound.frame.as_mut_ptr().cast());
        let launch = Launch {
            frame,
            bound: &self.bound,
            stop: &self.stop.flag,
            kernel,
            promoter: &self.promoter,
            budget: &self.budget,
        };
        let events = Events { observer: Some(&mut *observer), ..Events::default() };
        let mut context = launch.context(&task.bytecode, &mut self.tape, events);
        // SAFETY: `bind` made the frame and the addresses for the kernel that this task is part of.
        let exit = unsafe { launch.run_scalar(task, &mut context, &mut self.workspaces[0].get_mut().registers) };
        let Events { strays, fault, .. } = context.events;
        strays.iter().for_each(|stray| observer.out_of_range(stray));
        if exit == Exit::Finished { Ok(()) } else { Err(fault.unwrap_or(Fault::Interrupted)) }
    }
}

impl Launch<'_> {
    /// # Safety
    /// `context` must be for `task`.
    #[inline(never)]
    unsafe fn run_with_stack(&self, needed: usize, task: &Arc<LoadedTask>, context: &mut Context<'_>) -> Exit {
        // SAFETY: the caller vouches for the context.
        let run = || unsafe { self.run_scalar(task, context, &mut Registers::default()) };
        stacker::maybe_grow(needed, STACK_SEGMENT + needed, run)
    }

    /// # Safety
    /// `context` must be for `task`.
    unsafe fn run_scalar(&self, task: &Arc<LoadedTask>, context: &mut Context<'_>, registers: &mut Registers) -> Exit {
        let mut paused_at = None;
        context.resume_registers = std::ptr::null();
        loop {
            if let Some(native) = task.native() {
                // SAFETY: the caller vouches for the context.
                return unsafe { native.run(context) };
            }
            let start = paused_at.unwrap_or_else(|| {
                registers.prepare(task.program());
                StepNumber::default()
            });
            // SAFETY: as above, and the registers were prepared before the first stretch.
            let (outcome, work) =
                unsafe { task.program().run(context, registers, start, self.promoter.serial_budget()) };
            self.promoter.count(task, work);
            match outcome {
                Outcome::Exited(exit) => return exit,
                Outcome::Paused { position, next } => {
                    (context.resume_registers, context.resume_loop) = (registers.words(), position);
                    paused_at = Some(next);
                }
            }
        }
    }
}

impl Functions for Launch<'_> {
    unsafe fn run<'a>(&'a self, function: u32, context: &mut Context<'a>) -> Exit {
        let task = &self.kernel.functions[function as usize];
        context.task = &task.bytecode;
        let needed = STACK_FOR_CALL + STACK_FOR_REGISTER * task.bytecode.registers().len();
        // SAFETY: the caller vouches for the frame, and the context now has the task.
        unsafe {
            match task.native() {
                Some(native) if stacker::remaining_stack().is_some_and(|left| left >= needed) => {
                    context.resume_registers = std::ptr::null();
                    native.run(context)
                }
                _ => self.run_with_stack(needed, task, context),
            }
        }
    }
}
