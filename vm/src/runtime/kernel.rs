//! A verified kernel with all that the runtime learns and builds for it.

use std::sync::atomic::{AtomicBool, AtomicU32, AtomicU64, Ordering};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use super::contention::Contention;
use super::forms::{Bytecodes, LaneProfile, OtherForms};
use super::grain::Grain;
use super::native::Native;
use super::scatter::Scatter;
use super::specialising::Specialiser;
use crate::bytecode::{Inst, Slot, Verified, VerifiedTask};
use crate::interp::Program;

pub struct LoadedKernel {
    name: String,
    bytecodes: Arc<Bytecodes>,
    pub(super) tasks: Vec<Arc<LoadedTask>>,
    pub(super) functions: Vec<Arc<LoadedTask>>,
    pub(super) specialiser: Option<Arc<Specialiser>>,
    pub(super) deactivates: bool,
    pub(super) uses_tape: bool,
    pub(super) scratch_words: usize,
    compile_time: Duration,
    launches: AtomicU64,
    nanoseconds: AtomicU64,
}

pub(super) struct LoadedTask {
    pub bytecode: Arc<VerifiedTask>,
    program: OnceLock<Program>,
    /// Interpreted steps times blocks of lanes.
    pub work: AtomicU64,
    /// Set from when the task is found hot, unless its compilation is abandoned.
    pub is_requested: AtomicBool,
    pub compiled: OnceLock<Compiled>,
    pub grain: Grain,
    pub scatter: Option<Scatter>,
    pub contention: Option<Contention>,
    /// The bits of an `f32`: what one iteration took in the last launch that was timed.
    pub iteration_nanoseconds: AtomicU32,
    pub lanes: LaneProfile,
    pub others: Option<Box<OtherForms>>,
}

pub(super) struct Compiled {
    pub code: Result<Native, String>,
    pub time: Duration,
}

impl LoadedTask {
    pub fn new(task: &Arc<VerifiedTask>, others: Option<Box<OtherForms>>) -> Arc<Self> {
        let grain = Grain::of(task);
        Arc::new(Self {
            bytecode: Arc::clone(task),
            program: OnceLock::new(),
            work: AtomicU64::new(0),
            is_requested: AtomicBool::new(false),
            compiled: OnceLock::new(),
            iteration_nanoseconds: grain.guessed_nanoseconds().to_bits().into(),
            grain,
            scatter: Scatter::of(task),
            contention: Contention::of(task),
            lanes: LaneProfile::default(),
            others,
        })
    }

    pub fn program(&self) -> &Program {
        self.program.get_or_init(|| Program::new(&self.bytecode))
    }

    pub fn native(&self) -> Option<&Native> {
        self.compiled.get()?.code.as_ref().ok()
    }
}

#[derive(Clone, Debug)]
pub struct KernelStats {
    pub launches: u64,
    /// Zero unless the runtime is timed.
    pub run_time: Duration,
    /// From the staged kernel to verified bytecode.
    pub compile_time: Duration,
    /// Its tasks, then its functions.
    pub tasks: Vec<TaskStats>,
}

#[derive(Clone, Debug)]
pub struct TaskStats {
    pub site: u32,
    pub parallel: bool,
    pub bytecode_bytes: usize,
    pub interpreted_work: u64,
    pub tier: TaskTier,
    /// The part of its lanes that were active where they parted ways, in its first form and in the interpreter.
    pub active_lanes: Option<f64>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum TaskTier {
    Interpreted,
    /// It got hot, and this is why it stayed in the interpreter.
    Refused(String),
    Native {
        code_bytes: usize,
        compile_time: Duration,
    },
}

impl LoadedKernel {
    pub fn new(name: &str, bytecode: Verified, compile_time: Duration) -> Self {
        let bytecodes = Arc::new(Bytecodes::new(bytecode));
        let (bytecode, load) =
            (&bytecodes.own, |(number, task)| LoadedTask::new(task, OtherForms::of(&bytecodes, number)));
        let mut insts = bytecode.tasks().iter().chain(bytecode.functions()).flat_map(|task| task.insts());
        let tasks: Vec<_> = bytecode.tasks().iter().enumerate().map(load).collect();
        let functions: Vec<_> = bytecode.functions().iter().map(|function| LoadedTask::new(function, None)).collect();
        Self {
            name: name.to_owned(),
            specialiser: Specialiser::of(&bytecodes, tasks.iter().chain(&functions), compile_time),
            tasks,
            functions,
            uses_tape: insts.clone().any(Inst::uses_tape),
            deactivates: insts.any(|inst| matches!(inst, Inst::Deactivate { .. })),
            scratch_words: bytecode.slots().iter().map(Slot::scratch_words).sum(),
            bytecodes: Arc::clone(&bytecodes),
            compile_time,
            launches: AtomicU64::new(0),
            nanoseconds: AtomicU64::new(0),
        }
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    /// Its `Display` is the disassembly.
    #[inline]
    pub fn bytecode(&self) -> &Verified {
        &self.bytecodes.own
    }

    /// The form of the task with this number that now runs.
    pub fn running_task(&self, number: usize) -> &VerifiedTask {
        &self.running(number).bytecode
    }

    /// Its tasks, and then its functions.
    pub(super) fn all_tasks(&self) -> impl Iterator<Item = &Arc<LoadedTask>> {
        self.tasks.iter().chain(&self.functions)
    }

    fn running(&self, number: usize) -> &LoadedTask {
        let version = self.specialiser.as_ref().and_then(|specialiser| specialiser.version());
        let stand_in =
            version.and_then(|version| Some((&version.kernel, version.origins.binary_search(&number).ok()?)));
        let (kernel, number) = stand_in.unwrap_or((self, number));
        kernel.all_tasks().nth(number).expect("it has such a task").chosen()
    }

    /// Whether it now runs with some arguments or extents compiled in.
    pub fn is_specialised(&self) -> bool {
        self.specialiser.as_ref().is_some_and(|specialiser| specialiser.version().is_some())
    }

    /// The machine code of each task and then each function, where it has some.
    pub fn machine_code(&self) -> impl Iterator<Item = Option<&[u8]>> {
        (0..self.all_tasks().count()).map(|number| self.running(number).native().map(Native::code))
    }

    pub fn stats(&self) -> KernelStats {
        let tasks = self.all_tasks().enumerate().map(|(number, task)| TaskStats {
            site: task.bytecode.site(),
            parallel: task.bytecode.parallel().is_some(),
            bytecode_bytes: task.bytecode.code_bytes(),
            interpreted_work: task.work.load(Ordering::Relaxed),
            active_lanes: task.lanes.active_share(),
            tier: match self.running(number).compiled.get() {
                None => TaskTier::Interpreted,
                Some(Compiled { code: Err(reason), .. }) => TaskTier::Refused(reason.clone()),
                Some(Compiled { code: Ok(native), time }) => {
                    TaskTier::Native { code_bytes: native.code().len(), compile_time: *time }
                }
            },
        });
        KernelStats {
            launches: self.launches.load(Ordering::Relaxed),
            run_time: Duration::from_nanos(self.nanoseconds.load(Ordering::Relaxed)),
            compile_time: self.compile_time,
            tasks: tasks.collect(),
        }
    }

    pub(super) fn count_launch(&self, time: Option<Duration>) {
        add_unlocked(&self.launches, 1);
        add_unlocked(&self.nanoseconds, time.map_or(0, |time| time.as_nanos() as u64));
    }
}

/// For counters in which a lost update does no harm, and a locked add would be a good part of a launch's cost.
pub(super) fn add_unlocked(counter: &AtomicU64, amount: u64) -> u64 {
    let sum = counter.load(Ordering::Relaxed) + amount;
    counter.store(sum, Ordering::Relaxed);
    sum
}
