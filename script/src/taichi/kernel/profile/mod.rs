//! Where the time of kernels goes: the data behind `--profile`, `--perf-map` and `ti.profiler`.

mod costs;

use std::sync::Arc;
use std::time::Duration;

use fajin_vm::bytecode::{Form, Inst, VerifiedTask};
use fajin_vm::{LoadedKernel, Runtime};
use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

pub use self::costs::{Cost, Finding};
use crate::taichi::stage::Sites;
use crate::{Interp, Location};

/// The sums for an engine's whole life.
#[derive(Clone, Copy, Debug, Default)]
pub struct FrontEndTimes {
    pub parsing: Duration,
    pub staging: Duration,
}

#[derive(Default)]
pub struct Profile {
    /// By the address of the code, which the entry keeps alive.
    kernels: IndexMap<usize, KernelProfile, FxBuildHasher>,
    /// Every run of a task, while `ti.init(kernel_profiler=True)` holds.
    pub trace: Option<Vec<Record>>,
    /// If only the trace needs the profile: whether the runtime was timed before.
    timed_without_trace: Option<bool>,
}

#[derive(Clone, Copy)]
pub struct Record {
    /// A position in [`Profile::kernels`].
    pub kernel: u32,
    pub task: u32,
    pub time: Duration,
}

pub struct KernelProfile {
    pub code: Arc<LoadedKernel>,
    pub launches: u64,
    /// In the order of the bytecode's.
    pub tasks: Vec<TaskProfile>,
}

pub struct TaskProfile {
    pub kind: TaskKind,
    /// Of its loop, if it has one in the program's own code.
    pub location: Option<Location>,
    pub time: Duration,
    pub launches: u64,
    /// The launches that ended in native code.
    pub native_launches: u64,
    /// That of the latest launch.
    pub form: Form,
    has_locked: bool,
    findings: Vec<Finding>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum TaskKind {
    ParallelLoop,
    SerialLoop,
    /// What lies between loops.
    SerialCode,
}

impl Interp {
    /// Starts to time each task of each launch, if that has not begun.
    pub fn start_profile(&mut self) -> &mut Profile {
        self.runtime.set_timed(true);
        let profile = self.taichi.profile.get_or_insert_default();
        profile.timed_without_trace = None;
        profile
    }

    pub fn start_trace(&mut self) {
        let timed_without_trace = Some(self.runtime.config().timed);
        let profile =
            self.taichi.profile.get_or_insert_with(|| Box::new(Profile { timed_without_trace, ..Profile::default() }));
        profile.trace = Some(Vec::new());
        self.runtime.set_timed(true);
    }

    /// Ends the profile too, unless the host has asked for one.
    pub fn end_trace(&mut self) {
        let Some(profile) = &mut self.taichi.profile else { return };
        profile.trace = None;
        if let Some(timed) = profile.timed_without_trace {
            self.runtime.set_timed(timed);
            self.taichi.profile = None;
        }
    }
}

impl Profile {
    /// In the order of their first launches.
    pub fn kernels(&self) -> impl Iterator<Item = &KernelProfile> {
        self.kernels.values()
    }

    /// Adds the launch that has just ended.
    #[cold]
    pub(super) fn record(&mut self, code: &Arc<LoadedKernel>, sites: &Sites, runtime: &mut Runtime) {
        let entry = self.kernels.entry(Arc::as_ptr(code).addr());
        let position = entry.index() as u32;
        let kernel = entry.or_insert_with(|| KernelProfile {
            code: Arc::clone(code),
            launches: 0,
            tasks: code.bytecode().tasks().iter().map(|task| TaskProfile::new(task, sites)).collect(),
        });
        kernel.launches += 1;
        for ((number, task), run) in (0..).zip(&mut kernel.tasks).zip(runtime.take_task_runs()) {
            let Some(run) = run else { continue };
            let running = code.running_task(number as usize);
            if task.form != running.form() {
                (task.form, task.findings) = (running.form(), costs::find(running, task.kind, sites));
            }
            task.time += run.time;
            task.launches += 1;
            task.native_launches += u64::from(run.is_native);
            task.has_locked |= run.is_concurrent;
            if let Some(trace) = &mut self.trace {
                trace.push(Record { kernel: position, task: number, time: run.time });
            }
        }
    }
}

impl KernelProfile {
    pub fn time(&self) -> Duration {
        self.tasks.iter().map(|task| task.time).sum()
    }
}

impl TaskProfile {
    fn new(task: &VerifiedTask, sites: &Sites) -> Self {
        let kind = match task.parallel() {
            Some(_) => TaskKind::ParallelLoop,
            None if task.insts().iter().any(|inst| matches!(inst, Inst::Loop {} | Inst::Lanes { .. })) => {
                TaskKind::SerialLoop
            }
            None => TaskKind::SerialCode,
        };
        Self {
            kind,
            location: sites.own_location(task.site()).filter(|_| kind != TaskKind::SerialCode),
            time: Duration::ZERO,
            launches: 0,
            native_launches: 0,
            form: task.form(),
            has_locked: false,
            findings: costs::find(task, kind, sites),
        }
    }

    /// Such as `parallel loop at fluid.py:12`.
    pub fn title(&self) -> String {
        let kind = match self.kind {
            TaskKind::ParallelLoop => "parallel loop",
            TaskKind::SerialLoop => "serial loop",
            TaskKind::SerialCode => "serial code",
        };
        self.location.as_ref().map_or(kind.into(), |location| format!("{kind} at {}", location.path_and_line()))
    }

    /// What has slowed it, in the order of the source.
    pub fn findings(&self) -> impl Iterator<Item = &Finding> {
        self.findings.iter().filter(|finding| finding.cost != Cost::LockedAtomic || self.has_locked)
    }
}
