//! Decides when a task and its other forms are compiled: before it runs, once it is hot, or never.

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use super::compiler::Compiler;
use super::contest::Contest;
use super::forms::OtherForms;
use super::kernel::{LoadedTask, add_unlocked};
use super::{Config, Tier, Tuning};
use crate::bytecode::Form;
use crate::exec::Fault;

/// A unit of work takes about a nanosecond, so a task is compiled once interpreting it has cost about as much as
/// compiling will: a fixed part for mapping the code and waking the thread, and a part for each instruction.
const HOT_WORK: u64 = 60_000;
const HOT_WORK_PER_INSTRUCTION: u64 = 600;
/// How much work a serial task does between looks for its native code.
const SERIAL_STRETCH: u64 = 10_000;
/// Where there is no JIT, a launch stops to make the other forms of a loop that has run for so long.
const INTERPRETED_REST: Duration = Duration::from_millis(20);

#[derive(Clone)]
pub(super) struct Promoter {
    pub tier: Tier,
    instant: bool,
    pub rotating_forms: Option<u64>,
    pub compiler: Arc<Compiler>,
}

impl Promoter {
    pub fn new(config: &Config, compiler: Compiler) -> Self {
        let Tuning { instant_promotion: instant, rotating_forms, .. } = config.tuning;
        Self { tier: config.tier, instant, rotating_forms, compiler: Arc::new(compiler) }
    }

    /// Compiles the task now if the tier demands native code.
    pub fn before_task(&self, task: &Arc<LoadedTask>) -> Result<(), Fault> {
        if self.tier != Tier::Jit {
            return Ok(());
        }
        let compiled = self.compiler.compile_now(task).ok_or(Fault::Interrupted)?;
        compiled.code.as_ref().map(drop).map_err(|reason| Fault::NoNativeCode(reason.clone()))
    }

    /// Compiles the task now if the tier may ever want native code.
    pub fn warm_up(&self, task: &Arc<LoadedTask>) -> Result<(), Fault> {
        if self.tier == Tier::Auto {
            self.compiler.compile_now(task).ok_or(Fault::Interrupted)?;
        }
        if !task.has_rivals_ready() {
            self.compiler.make_rivals_now(task, !self.only_interprets()).ok_or(Fault::Interrupted)?;
        }
        self.before_task(task)
    }

    pub fn before_rotation(&self, task: &Arc<LoadedTask>) -> Result<(), Fault> {
        let Some(others) = self.rotating_forms.and(task.others.as_ref()) else { return Ok(()) };
        task.other_forms().for_each(|form| _ = others.load(form, &|| false));
        others.loaded().try_for_each(|form| self.before_task(form))
    }

    pub fn only_interprets(&self) -> bool {
        self.tier == Tier::Interpreter || self.compiler.instruction_set().is_err()
    }

    /// Starts a round once the rivals of a task that has run on its best tier for long enough are made.
    pub fn hold_contest(&self, task: &Arc<LoadedTask>, others: &OtherForms, contest: &mut Contest) {
        let is_native = task.chosen().native().is_some();
        if others.are_ready.load(Ordering::Relaxed) {
            let is_ready = |&form: &usize| {
                task.in_form(form).own_form() as usize == form && task.in_form(form).native().is_some() == is_native
            };
            return contest.start_round((0..Form::ALL.len()).filter(is_ready));
        }
        if !std::mem::replace(&mut contest.has_waited, true) {
            // A rival takes about as long to compile as the task did, and should have as much to win.
            contest.rest_for(task.chosen().compiled.get().map_or(INTERPRETED_REST, |compiled| compiled.time));
        } else if !is_native {
            self.compiler.make_rivals_now(task, false);
        } else if !others.are_requested.swap(true, Ordering::Relaxed) {
            self.compiler.compile_rivals_later(task);
        }
    }

    /// The work after which the interpreter pauses a serial task.
    pub fn serial_budget(&self) -> u64 {
        if self.instant { 0 } else { SERIAL_STRETCH }
    }

    /// Counts work that the interpreter did, and asks for native code when there has been enough.
    pub fn count(&self, task: &Arc<LoadedTask>, work: u64) {
        self.after_stretch(task, add_unlocked(&task.work, work));
    }

    /// `work` is what the task has done, and has still to do in the running launch.
    pub fn after_stretch(&self, task: &Arc<LoadedTask>, work: u64) {
        if self.tier == Tier::Auto && self.instant {
            self.compiler.compile_now(task);
        }
        self.foresee(task, work);
    }

    /// Asks for native code if so much work makes the task hot. It never waits for the code.
    pub fn foresee(&self, task: &Arc<LoadedTask>, work: u64) {
        if self.tier == Tier::Auto && !self.instant && claim_if_hot(task, work) {
            self.compiler.compile_later(task);
        }
    }
}

/// True for one caller at most, who must then see to the task's compilation.
fn claim_if_hot(task: &LoadedTask, work: u64) -> bool {
    work > HOT_WORK + HOT_WORK_PER_INSTRUCTION * task.bytecode.insts().len() as u64
        && !task.is_requested.load(Ordering::Relaxed)
        && !task.is_requested.swap(true, Ordering::Relaxed)
}
