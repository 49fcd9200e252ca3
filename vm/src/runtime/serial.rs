//! Runs a serial task, which native code may take over at the back edge of any loop.

use std::sync::Arc;

use super::kernel::LoadedTask;
use super::{Address, Launch, Runtime};
use crate::exec::{Events, Exit, Fault, Observer};
use crate::interp::{Outcome, StepNumber};

impl Runtime {
    pub(super) fn run_serial(&mut self, task: &Arc<LoadedTask>, observer: &mut dyn Observer) -> Result<(), Fault> {
        let launch = Launch { frame: Address(self.frame.as_mut_ptr().cast()), bases: &self.bases, stop: &self.stop };
        let mut context =
            launch.context(&task.bytecode, Events { observer: Some(&mut *observer), ..Events::default() });
        let registers = &mut self.workspaces[0].get_mut().registers;
        let mut paused_at = None;
        let exit = loop {
            if let Some(native) = task.native() {
                // SAFETY: `bind` made the frame and the addresses for the kernel that this task is part of.
                break unsafe { native.run(&mut context) };
            }
            let start = paused_at.unwrap_or_else(|| {
                registers.prepare(task.program());
                StepNumber::default()
            });
            // SAFETY: as above, and the registers were prepared before the first stretch.
            let (outcome, work) =
                unsafe { task.program().run(&mut context, registers, start, self.promoter.serial_budget()) };
            self.promoter.count(task, work);
            match outcome {
                Outcome::Exited(exit) => break exit,
                Outcome::Paused { position, next } => {
                    (context.resume_registers, context.resume_loop) = (registers.words(), position);
                    paused_at = Some(next);
                }
            }
        };
        let Events { strays, fault, .. } = context.events;
        strays.iter().for_each(|stray| observer.out_of_range(stray));
        if exit == Exit::Finished { Ok(()) } else { Err(fault.unwrap_or(Fault::Interrupted)) }
    }
}
