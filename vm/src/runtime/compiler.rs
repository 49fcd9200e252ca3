//! Has tasks compiled, at once or in the background, and decides when a compilation is abandoned.
//!
//! No compilation waits for another. If two of one task meet, the first to end wins and the other gives up. One that
//! is abandoned leaves no trace, so its task can be compiled later.

use std::cell::Cell;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicBool, AtomicU8, AtomicU64, Ordering};
use std::sync::{Arc, OnceLock, Weak};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use crossbeam::channel::{self, Sender};
use parking_lot::Mutex;

use super::kernel::{Compiled, LoadedTask};
use super::native::Native;
use super::{JobSystem, Stop, StopReason};
use crate::DefaultFloatMode;
use crate::exec::{Jit, NoCode};
use crate::storage::{Budget, Meter};

/// What a compilation may use even under a smaller cap, which is meant for fields.
const LEAST_MEMORY: u64 = 16 << 20;

pub(super) struct Compiler {
    shared: Arc<Shared>,
    thread: OnceLock<Result<CompilerThread, String>>,
    /// The tasks that were sent to the thread, and may still have no code. That thread never takes the lock, so the
    /// child of a `fork` finds it free.
    sent: Mutex<Vec<Weak<LoadedTask>>>,
    /// If the host has one, it stands in for the thread.
    pub jobs: Option<Arc<dyn JobSystem>>,
}

/// What a compilation needs. A job of the host's may keep it after the runtime has gone.
struct Shared {
    jit: Result<Arc<dyn Jit>, String>,
    stop: Arc<AtomicU8>,
    is_closing: AtomicBool,
    /// For one compilation, or zero. It is apart from the program's, whose errors must not depend on when the JIT runs.
    most_memory: AtomicU64,
}

struct CompilerThread {
    requests: Sender<Weak<LoadedTask>>,
    thread: JoinHandle<()>,
}

#[derive(Clone, Copy)]
enum Urgency {
    /// A launch or a warm-up waits for the code.
    Awaited,
    Background,
}

impl Compiler {
    pub fn new(jit: Result<Arc<dyn Jit>, String>, stop: &Stop) -> Self {
        let shared = Shared { jit, stop: Arc::clone(&stop.flag), is_closing: false.into(), most_memory: 0.into() };
        Self { shared: Arc::new(shared), thread: OnceLock::new(), sent: Mutex::default(), jobs: None }
    }

    pub fn instruction_set(&self) -> Result<&'static str, &str> {
        self.shared.jit.as_ref().map(|jit| jit.instruction_set()).map_err(String::as_str)
    }

    pub fn set_memory_cap(&self, cap: Option<u64>) {
        self.shared.most_memory.store(cap.map_or(0, |cap| cap.max(LEAST_MEMORY)), Ordering::Relaxed);
    }

    /// What the thread had not finished is asked for again when it next runs.
    pub fn forget_thread(&mut self) {
        std::mem::forget(self.thread.take());
        self.sent.get_mut().drain(..).filter_map(|task| task.upgrade()).for_each(|task| end_request(&task));
    }

    /// `None` if the compilation was abandoned.
    #[inline]
    pub fn compile_now<'a>(&self, task: &'a Arc<LoadedTask>) -> Option<&'a Compiled> {
        if task.compiled.get().is_none() {
            self.shared.compile(task, Urgency::Awaited);
        }
        task.compiled.get()
    }

    pub fn compile_later(&self, task: &Arc<LoadedTask>) {
        let request = Arc::downgrade(task);
        if let Some(jobs) = &self.jobs {
            let shared = Arc::clone(&self.shared);
            // If the host panics, its hook has reported that, and the task stays in the interpreter.
            _ = catch_unwind(AssertUnwindSafe(|| jobs.spawn(Box::new(move || shared.serve(&request)))));
            return;
        }
        match self.thread.get_or_init(|| self.start_thread()) {
            Ok(thread) => {
                let mut sent = self.sent.lock();
                sent.retain(|task| task.upgrade().is_some_and(|task| task.compiled.get().is_none()));
                sent.push(Weak::clone(&request));
                _ = thread.requests.send(request);
            }
            Err(reason) => refuse(task, reason),
        }
    }

    fn start_thread(&self) -> Result<CompilerThread, String> {
        self.instruction_set()?;
        let (shared, (requests, queue)) = (Arc::clone(&self.shared), channel::unbounded());
        let serve = move || queue.iter().for_each(|request| shared.serve(&request));
        let thread = std::thread::Builder::new().name("fajin-jit".into()).spawn(serve);
        Ok(CompilerThread { requests, thread: thread.map_err(|error| format!("cannot start a thread: {error}"))? })
    }
}

impl Drop for Compiler {
    fn drop(&mut self) {
        self.shared.is_closing.store(true, Ordering::Relaxed);
        if let Some(Ok(CompilerThread { requests, thread })) = self.thread.take() {
            drop(requests);
            _ = thread.join();
        }
    }
}

impl Shared {
    fn should_give_up(&self, task: &Arc<LoadedTask>, urgency: Urgency) -> bool {
        let is_unwanted = match urgency {
            Urgency::Awaited => StopReason::of(&self.stop).is_some(),
            // It goes on after a deadline, or a host that sets one for each frame might never get its code.
            // The count is 1 when the task's kernel has been dropped.
            Urgency::Background => self.is_closing.load(Ordering::Relaxed) || Arc::strong_count(task) == 1,
        };
        is_unwanted || task.compiled.get().is_some()
    }

    fn compile(&self, task: &Arc<LoadedTask>, urgency: Urgency) {
        // The JIT folds constants, perhaps on a thread of the host's.
        let _mode = DefaultFloatMode::enter();
        let most_memory = self.most_memory.load(Ordering::Relaxed);
        let budget = Budget::new(Some(most_memory).filter(|&bytes| bytes > 0));
        let (started, _meter, is_too_large) = (Instant::now(), Meter::start(&budget), Cell::new(false));
        let should_give_up = || {
            is_too_large.set(is_too_large.get() || !budget.has_room_for(0));
            is_too_large.get() || self.should_give_up(task, urgency)
        };
        let code = match &self.jit {
            Ok(_) if should_give_up() => Err(NoCode::Abandoned),
            Ok(jit) => jit.compile(&task.bytecode, &should_give_up),
            Err(reason) => Err(NoCode::Refused(reason.clone())),
        };
        match code {
            Ok(code) => _ = task.compiled.set(Compiled { code: Ok(Native::new(code)), time: started.elapsed() }),
            Err(NoCode::Refused(reason)) => refuse(task, &reason),
            Err(NoCode::Abandoned) if is_too_large.get() => {
                refuse(task, &format!("compiling it would pass the memory cap of {most_memory} bytes"));
            }
            Err(NoCode::Abandoned) => {}
        }
        end_request(task);
    }

    /// A panic of the JIT costs one task its code, and not the thread, which may be the host's.
    fn serve(&self, request: &Weak<LoadedTask>) {
        if let Some(task) = request.upgrade()
            && catch_unwind(AssertUnwindSafe(|| self.compile(&task, Urgency::Background))).is_err()
        {
            refuse(&task, "the compiler panicked");
        }
    }
}

fn end_request(task: &LoadedTask) {
    task.is_requested.store(task.compiled.get().is_some(), Ordering::Relaxed);
}

fn refuse(task: &LoadedTask, reason: &str) {
    _ = task.compiled.set(Compiled { code: Err(reason.to_owned()), time: Duration::ZERO });
}
