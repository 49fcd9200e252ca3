//! Launches kernels: runs their tasks in order, each on the best tier that is ready and on as many threads as pay.
//!
//! | Modules | Their job |
//! |---|---|
//! | `kernel`, `bindings`, `launch` | A kernel's state, what one launch gives it, and what that launch's threads share |
//! | `promotion`, `compiler`, `native` | When a task is compiled, where, and how its code is entered |
//! | `forms`, `contest`, `specialising` | Which form of a parallel loop runs, and which version of a kernel |
//! | `parallel`, `grain`, `share`, `scatter` | Cutting a loop into chunks, running them, and combining their results |
//! | `workers`, `pool`, `contention` | The threads, and whether they would hinder each other |
//! | `algorithms` | Bulk work, sorts and prefix sums, on those threads |
//! | `sibling` | Launching one kernel again and again, beside other threads that do |
//! | `random` | The streams of `ti.random` |
//! | `stop` | Interrupts and deadlines |

mod algorithms;
mod bindings;
mod compiler;
mod contention;
mod contest;
mod forms;
mod grain;
mod kernel;
mod launch;
mod native;
mod parallel;
mod pool;
mod promotion;
mod random;
mod scatter;
mod share;
mod sibling;
mod specialising;
mod stop;
mod workers;

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

pub use algorithms::{AlgorithmError, Operand};
use bindings::Bindings;
pub use bindings::{Arguments, Lent};
use compiler::Compiler;
use kernel::LoadedTask;
pub use kernel::{KernelStats, LoadedKernel, TaskStats, TaskTier};
use launch::Launch;
use parking_lot::Mutex;
use promotion::Promoter;
pub use random::{RandomState, RandomStream, RandomStreams};
use share::Workspace;
pub use sibling::Sibling;
use specialising::Specialiser;
use stop::FAULTED;
pub use stop::{Interrupter, Stop, StopReason};
pub use workers::JobSystem;
use workers::Workers;

use crate::exec::{Events, Exit, Fault, Jit, Observer, Tape};
use crate::storage::{Budget, Memory};
use crate::{DefaultFloatMode, Scalar};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Tier {
    /// Interprets, and promotes what gets hot.
    #[default]
    Auto,
    Interpreter,
    /// Compiles each task before it runs, and never falls back.
    Jit,
}

#[derive(Clone, Debug)]
pub struct Config {
    pub tier: Tier,
    /// Including the launching thread.
    pub threads: usize,
    /// Whether launches are timed for [`KernelStats`].
    pub timed: bool,
    pub tuning: Tuning,
}

impl Default for Config {
    fn default() -> Self {
        let threads = std::thread::available_parallelism().map_or(1, usize::from);
        Self { tier: Tier::Auto, threads, timed: false, tuning: Tuning::default() }
    }
}

/// Overrides of the runtime's heuristics, with which tests make small programs cross every boundary.
#[derive(Clone, Copy, Debug, Default)]
pub struct Tuning {
    /// Iterations in a chunk. Every parallel loop is then shared among the threads, however small.
    pub chunk: Option<u64>,
    /// Promotes a task at its first chunk boundary or back edge, and waits for the code.
    pub instant_promotion: bool,
    /// Has each chunk of a loop run in another of its forms, on any tier. The number picks the first.
    pub rotating_forms: Option<u64>,
    /// Compiles in all integer arguments and extents at a kernel's first launch, on any tier.
    pub instant_specialisation: bool,
}

/// One task of a launch that was timed.
#[derive(Clone, Copy, Debug)]
pub struct TaskRun {
    pub time: Duration,
    /// Whether it had native code when it ended.
    pub is_native: bool,
    /// Whether threads shared its memory, so that each of its atomics was locked.
    pub is_concurrent: bool,
}

pub struct Runtime {
    pub stop: Stop,
    config: Config,
    promoter: Promoter,
    workers: Workers,
    /// One for each thread; the launching thread's is the first.
    workspaces: Vec<Mutex<Workspace>>,
    random_state: u64,
    budget: Arc<Budget>,
    // Kept between launches so that a warm one allocates nothing.
    bound: Bindings,
    results: Vec<Scalar>,
    listed: Vec<u32>,
    /// That of the serial tasks.
    tape: Tape,
    totals: Vec<AtomicU64>,
    sorting_memory: Option<Memory>,
    task_runs: Vec<Option<TaskRun>>,
    /// For the task that is running: see [`TaskRun::is_concurrent`].
    is_concurrent: bool,
    is_sibling: bool,
}

impl Runtime {
    /// `jit` is the code generator for this CPU, or the reason why there is none. No thread starts until it is needed.
    pub fn new(config: Config, jit: Result<Arc<dyn Jit>, String>) -> Self {
        let stop = Stop::default();
        let promoter = Promoter::new(&config, Compiler::new(jit, &stop));
        Self::with(stop, promoter, Workers::own(config.threads.max(1)), config)
    }

    fn with(stop: Stop, promoter: Promoter, workers: Workers, mut config: Config) -> Self {
        config.threads = config.threads.max(1);
        Self {
            promoter,
            workers,
            workspaces: (0..config.threads).map(|_| Mutex::default()).collect(),
            stop,
            random_state: 0,
            budget: Arc::default(),
            bound: Bindings::default(),
            results: Vec::new(),
            listed: Vec::new(),
            tape: Tape::default(),
            totals: Vec::new(),
            sorting_memory: None,
            task_runs: Vec::new(),
            is_concurrent: false,
            is_sibling: false,
            config,
        }
    }

    pub fn config(&self) -> &Config {
        &self.config
    }

    pub fn set_threads(&mut self, threads: usize) {
        self.config.threads = threads.max(1);
        if self.workspaces.len() != self.config.threads {
            if let Workers::Own(_) = self.workers {
                self.workers = Workers::own(self.config.threads);
            }
            self.workspaces.resize_with(self.config.threads, Mutex::default);
        }
    }

    /// From now on it shares loops and compiles through `jobs`, and starts no thread for either.
    pub fn use_jobs(&mut self, jobs: Arc<dyn JobSystem>) {
        Arc::get_mut(&mut self.promoter.compiler).expect("it has no sibling yet").jobs = Some(Arc::clone(&jobs));
        self.workers = Workers::Hosted(jobs);
    }

    /// A task that already has native code goes on using it, on any tier.
    pub fn set_tier(&mut self, tier: Tier) {
        (self.config.tier, self.promoter.tier) = (tier, tier);
    }

    pub fn set_timed(&mut self, timed: bool) {
        self.config.timed = timed;
    }

    /// Takes the tasks of the latest launch, as far as it came, with `None` for one that it skipped. There are none
    /// unless the runtime is timed.
    pub fn take_task_runs(&mut self) -> impl Iterator<Item = Option<TaskRun>> {
        self.task_runs.drain(..)
    }

    /// Sets the cap that tapes, stacks and native compilations grow under. At first there is none.
    pub fn set_budget(&mut self, budget: Arc<Budget>) {
        self.promoter.compiler.set_memory_cap(budget.cap());
        self.budget = budget;
    }

    /// Launches that start from one position draw the same random numbers. Each launch moves it on.
    pub fn set_random_position(&mut self, position: u64) {
        self.random_state = position;
    }

    /// The JIT's instruction set, or why there is no JIT.
    pub fn instruction_set(&self) -> Result<&'static str, &str> {
        self.promoter.compiler.instruction_set()
    }

    /// Does all that would slow a first launch of `kernel` with such arguments, or make it allocate. So that no later
    /// launch does either, the kernel is then never specialised.
    pub fn warm_up(&mut self, kernel: &LoadedKernel, arguments: Arguments<'_>) -> Result<(), Fault> {
        kernel.specialiser.iter().for_each(|specialiser| specialiser.give_up());
        for task in kernel.all_tasks() {
            self.promoter.warm_up(task)?;
            if let (Workers::Own(pool), Some(_)) = (&self.workers, task.bytecode.parallel()) {
                pool.lock().start(self.config.threads);
            }
        }
        self.reserve(kernel, arguments)
    }

    /// Takes room for all that a launch works in.
    fn reserve(&mut self, kernel: &LoadedKernel, arguments: Arguments<'_>) -> Result<(), Fault> {
        self.results.reserve(kernel.bytecode().results().len());
        let outcome = self.bound.bind(kernel, arguments, 0);
        for task in kernel.all_tasks().filter(|_| outcome.is_ok()) {
            self.workspaces.iter_mut().for_each(|workspace| workspace.get_mut().reserve(task));
            self.reserve_shared(task);
        }
        self.bound.release();
        outcome
    }

    /// For the child of a `fork`, which has none of the parent's threads. New ones start when they are needed.
    pub fn forget_threads(&mut self) {
        if let Workers::Own(_) = self.workers {
            std::mem::forget(std::mem::replace(&mut self.workers, Workers::own(self.config.threads)));
        }
        Arc::get_mut(&mut self.promoter.compiler).expect("a host that forks makes no siblings").forget_thread();
    }

    /// Runs `kernel` to its end. [`Runtime::results`] then has what it returned.
    pub fn launch(
        &mut self,
        kernel: &LoadedKernel,
        arguments: Arguments<'_>,
        observer: &mut dyn Observer,
    ) -> Result<(), Fault> {
        let _mode = DefaultFloatMode::enter();
        let started = self.config.timed.then(|| {
            self.task_runs.clear();
            Instant::now()
        });
        self.random_state = self.random_state.wrapping_add(random::STEP);
        let outcome = match &kernel.specialiser {
            None => self.run(kernel, arguments, observer),
            Some(specialiser) => self.run_best_version(kernel, specialiser, arguments, observer),
        };
        self.release_tapes(kernel);
        self.bound.release();
        if outcome.is_err() {
            self.stop.flag.fetch_and(!FAULTED, Ordering::Relaxed);
        }
        kernel.count_launch(started.map(|started| started.elapsed()));
        outcome
    }

    #[inline]
    fn release_tapes(&mut self, kernel: &LoadedKernel) {
        if kernel.uses_tape {
            self.tape.release();
            self.workspaces.iter_mut().for_each(|workspace| workspace.get_mut().tape.release());
        }
    }

    fn run_best_version(
        &mut self,
        kernel: &LoadedKernel,
        specialiser: &Arc<Specialiser>,
        arguments: Arguments<'_>,
        observer: &mut dyn Observer,
    ) -> Result<(), Fault> {
        if self.config.tuning.instant_specialisation
            && specialiser.version_for(arguments).is_none()
            && specialiser.wants_version()
        {
            specialiser.publish(specialiser.make(&specialiser.givens(arguments).collect(), &|| false));
        }
        let Some(version) = specialiser.version_for(arguments) else {
            let sample = specialiser.watch(arguments).map(|launches| (Instant::now(), launches));
            self.run(kernel, arguments, observer)?;
            if let Some(known) =
                sample.and_then(|(started, launches)| specialiser.note_time(started.elapsed() * launches))
            {
                self.promoter.compiler.specialise_later(specialiser, known);
            }
            return Ok(());
        };
        let outcome = self.run(&version.kernel, arguments, observer);
        // The tasks that it lacks count as skipped.
        for number in (0..kernel.tasks.len()).filter(|number| self.config.timed && !version.origins.contains(number)) {
            self.task_runs.insert(number.min(self.task_runs.len()), None);
        }
        outcome
    }

    fn run(
        &mut self,
        kernel: &LoadedKernel,
        arguments: Arguments<'_>,
        observer: &mut dyn Observer,
    ) -> Result<(), Fault> {
        self.bound.bind(kernel, arguments, random::mix(self.random_state))?;
        self.run_bound(kernel, observer)
    }

    #[inline]
    fn run_bound(&mut self, kernel: &LoadedKernel, observer: &mut dyn Observer) -> Result<(), Fault> {
        self.run_tasks(kernel, observer)?;
        let results = kernel.bytecode().results().iter();
        self.results.clear();
        self.results.extend(results.map(|&(ty, word)| Scalar::from_word(ty, self.bound.frame[word as usize])));
        Ok(())
    }

    fn run_tasks(&mut self, kernel: &LoadedKernel, observer: &mut dyn Observer) -> Result<(), Fault> {
        kernel.functions.iter().try_for_each(|function| self.promoter.before_task(function))?;
        kernel.tasks.iter().try_for_each(|task| {
            let condition = task.bytecode.parallel().and_then(|parallel| parallel.condition);
            if condition.is_some_and(|word| self.bound.frame[word as usize] as u32 == 0) {
                self.task_runs.extend(self.config.timed.then_some(None));
                return Ok(());
            }
            self.promoter.before_task(task)?;
            self.promoter.before_rotation(task)?;
            let started = self.config.timed.then(|| {
                self.is_concurrent = false;
                Instant::now()
            });
            let outcome = if task.bytecode.parallel().is_some() {
                self.run_parallel(kernel, task, observer)
            } else {
                self.run_serial(kernel, task, observer)
            };
            if let Some(time) = started.map(|started| started.elapsed()) {
                let (is_native, is_concurrent) = (task.chosen().native().is_some(), self.is_concurrent);
                self.task_runs.push(Some(TaskRun { time, is_native, is_concurrent }));
            }
            outcome
        })
    }

    fn run_serial(
        &mut self,
        kernel: &LoadedKernel,
        task: &Arc<LoadedTask>,
        observer: &mut dyn Observer,
    ) -> Result<(), Fault> {
        let launch = Launch::new(kernel, &mut self.bound, &self.stop, &self.promoter, &self.budget);
        let events = Events { observer: Some(&mut *observer), ..Events::default() };
        let mut context = launch.context(&task.bytecode, &mut self.tape, events);
        // SAFETY: `bind` made the frame and the addresses for the kernel that this task is part of.
        let exit = unsafe { launch.run_scalar(task, &mut context, &mut self.workspaces[0].get_mut().registers) };
        let Events { strays, fault, .. } = context.events;
        strays.iter().for_each(|stray| observer.out_of_range(stray));
        if exit == Exit::Finished { Ok(()) } else { Err(fault.unwrap_or(Fault::Interrupted)) }
    }

    /// What the last kernel to be launched returned, if it did not fault.
    #[inline]
    pub fn results(&self) -> impl Iterator<Item = Scalar> {
        self.results.iter().copied()
    }
}
