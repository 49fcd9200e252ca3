//! Decides when a task is hot, and has it compiled on a thread of its own.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::Ordering;
use std::sync::{Arc, OnceLock, Weak};
use std::thread::JoinHandle;
use std::time::Instant;

use crossbeam::channel::{self, Receiver, Sender};

use super::kernel::{Compiled, LoadedTask, add_unlocked};
use super::{Config, JobSystem, Tier};
use crate::exec::{Fault, Jit};

/// A unit of work takes about a nanosecond, so a task is compiled once interpreting it has cost about as much as
/// compiling will: a fixed part for mapping the code and waking the thread, and a part for each instruction.
const HOT_WORK: u64 = 60_000;
const HOT_WORK_PER_INSTRUCTION: u64 = 600;
/// How much work a serial task does between looks for its native code.
const SERIAL_STRETCH: u64 = 10_000;

pub(super) struct Promoter {
    pub tier: Tier,
    instant: bool,
    jit: Result<Arc<dyn Jit>, String>,
    compiler: OnceLock<Result<CompilerThread, String>>,
    /// If the host has one, it stands in for the compiler's thread.
    pub jobs: Option<Arc<dyn JobSystem>>,
}

struct CompilerThread {
    requests: Sender<Weak<LoadedTask>>,
    backlog: Receiver<Weak<LoadedTask>>,
    thread: JoinHandle<()>,
}

impl Promoter {
    pub fn new(config: &Config, jit: Result<Arc<dyn Jit>, String>) -> Self {
        Self { tier: config.tier, instant: config.tuning.instant_promotion, jit, compiler: OnceLock::new(), jobs: None }
    }

    pub fn forget_thread(&mut self) {
        std::mem::forget(self.compiler.take());
    }

    pub fn instruction_set(&self) -> Result<&'static str, &str> {
        self.jit.as_ref().map(|jit| jit.instruction_set()).map_err(String::as_str)
    }

    /// Compiles the task now if the tier demands native code.
    pub fn before_task(&self, task: &LoadedTask) -> Result<(), Fault> {
        match self.tier {
            Tier::Jit => {
                compile(&self.jit, task).code.as_ref().map(drop).map_err(|reason| Fault::NoNativeCode(reason.clone()))
            }
            _ => Ok(()),
        }
    }

    pub fn compile_now(&self, task: &LoadedTask) -> Result<(), Fault> {
        if self.tier == Tier::Auto {
            task.requested.store(true, Ordering::Relaxed);
            compile(&self.jit, task);
        }
        self.before_task(task)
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
            compile(&self.jit, task);
        }
        self.foresee(task, work);
    }

    /// Asks for native code if so much work makes the task hot. It never waits for the code.
    pub fn foresee(&self, task: &Arc<LoadedTask>, work: u64) {
        if self.tier == Tier::Auto && !self.instant && claim_if_hot(task, work) {
            self.request(task);
        }
    }

    fn request(&self, task: &Arc<LoadedTask>) {
        let request = Arc::downgrade(task);
        if let Some(jobs) = &self.jobs {
            let jit = self.jit.clone();
            let job = Box::new(move || request.upgrade().into_iter().for_each(|task| _ = compile(&jit, &task)));
            // Native code may be among the callers, and cannot be unwound. The task then stays in the interpreter.
            _ = catch_unwind(AssertUnwindSafe(|| jobs.spawn(job)));
            return;
        }
        match self.compiler.get_or_init(|| self.start_compiler()) {
            Ok(compiler) => compiler.requests.send(request).expect("`backlog` keeps the channel open"),
            Err(reason) => _ = compile(&Err(reason.clone()), task),
        }
    }

    fn start_compiler(&self) -> Result<CompilerThread, String> {
        let jit = Ok(self.jit.clone()?);
        let (requests, backlog) = channel::unbounded::<Weak<LoadedTask>>();
        let queue = backlog.clone();
        let serve = move || queue.iter().filter_map(|task| task.upgrade()).for_each(|task| _ = compile(&jit, &task));
        let thread = std::thread::Builder::new().name("fajin-jit".into()).spawn(serve);
        Ok(CompilerThread {
            requests,
            backlog,
            thread: thread.map_err(|error| format!("cannot start a thread: {error}"))?,
        })
    }
}

impl Drop for Promoter {
    fn drop(&mut self) {
        if let Some(Ok(CompilerThread { requests, backlog, thread })) = self.compiler.take() {
            drop(requests);
            backlog.try_iter().for_each(drop);
            // A panic of the thread has already been reported, and left its task in the interpreter.
            let _ = thread.join();
        }
    }
}

/// True for one caller at most, who must then see to the task's compilation.
fn claim_if_hot(task: &LoadedTask, work: u64) -> bool {
    work > HOT_WORK + HOT_WORK_PER_INSTRUCTION * task.bytecode.insts().len() as u64
        && !task.requested.load(Ordering::Relaxed)
        && !task.requested.swap(true, Ordering::Relaxed)
}

fn compile<'a>(jit: &Result<Arc<dyn Jit>, String>, task: &'a LoadedTask) -> &'a Compiled {
    task.compiled.get_or_init(|| {
        let started = Instant::now();
        let code = jit.as_ref().map_err(String::clone).and_then(|jit| jit.compile(&task.bytecode));
        Compiled { code, time: started.elapsed() }
    })
}
