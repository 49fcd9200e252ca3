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
use super::specialising::{Specialiser, Version};
use super::{JobSystem, Stop, StopReason};
use crate::DefaultFloatMode;
use crate::bytecode::{Form, Known};
use crate::exec::{Jit, NoCode};
use crate::storage::{Budget, Meter};

/// What a compilation may use even under a smaller cap, which is meant for fields.
const LEAST_MEMORY: u64 = 16 << 20;

pub(super) struct Compiler {
    shared: Arc<Shared>,
    thread: OnceLock<Result<CompilerThread, String>>,
    /// What was sent to the thread, and may still be open. That thread never takes the lock, so the
    /// child of a `fork` finds it free.
    sent: Mutex<Vec<Request>>,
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
    requests: Sender<Request>,
    thread: JoinHandle<()>,
}

#[derive(Clone)]
enum Request {
    Task(Weak<LoadedTask>),
    Rivals(Weak<LoadedTask>),
    Version(Weak<Specialiser>, Known),
}

impl Request {
    fn is_open(&self) -> bool {
        match self {
            Self::Task(task) => task.upgrade().is_some_and(|task| task.compiled.get().is_none()),
            Self::Rivals(task) => task.upgrade().is_some_and(|task| !task.has_rivals_ready()),
            Self::Version(specialiser, _) => specialiser.upgrade().is_some_and(|it| it.version().is_none()),
        }
    }

    /// Lets it be made again.
    fn withdraw(&self) {
        match self {
            Self::Task(task) => task.upgrade().iter().for_each(|task| end_request(task)),
            Self::Rivals(task) => task
                .upgrade()
                .iter()
                .flat_map(|task| &task.others)
                .for_each(|others| others.are_requested.store(false, Ordering::Relaxed)),
            Self::Version(specialiser, _) => {
                specialiser.upgrade().iter().for_each(|it| it.is_requested.store(false, Ordering::Relaxed))
            }
        }
    }

    fn refuse(&self, reason: &str) {
        match self {
            Self::Task(task) | Self::Rivals(task) => task.upgrade().iter().for_each(|task| refuse(task, reason)),
            Self::Version(specialiser, _) => specialiser.upgrade().iter().for_each(|it| it.give_up()),
        }
    }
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
        self.sent.get_mut().drain(..).filter(Request::is_open).for_each(|request| request.withdraw());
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
        self.request(Request::Task(Arc::downgrade(task)));
    }

    /// `None` if that was abandoned.
    pub fn make_rivals_now(&self, task: &Arc<LoadedTask>, are_native: bool) -> Option<()> {
        if are_native {
            return self.shared.compile_rivals(task, Urgency::Awaited);
        }
        let is_unwanted = || self.shared.should_give_up(task, Urgency::Awaited);
        // The interpreter is built for batches.
        task.rivals()
            .filter(|&form| form != Form::Scalar)
            .try_for_each(|form| self.shared.load_form(task, form, &is_unwanted).map(drop))?;
        task.others.as_ref().map(|others| others.are_ready.store(true, Ordering::Relaxed))
    }

    pub fn compile_rivals_later(&self, task: &Arc<LoadedTask>) {
        self.request(Request::Rivals(Arc::downgrade(task)));
    }

    pub fn specialise_later(&self, specialiser: &Arc<Specialiser>, known: Known) {
        self.request(Request::Version(Arc::downgrade(specialiser), known));
    }

    fn request(&self, request: Request) {
        if let Some(jobs) = &self.jobs {
            let shared = Arc::clone(&self.shared);
            // If the host panics, its hook has reported that, and the task stays in the interpreter.
            _ = catch_unwind(AssertUnwindSafe(|| jobs.spawn(Box::new(move || shared.serve(&request)))));
            return;
        }
        match self.thread.get_or_init(|| self.start_thread()) {
            Ok(thread) => {
                let mut sent = self.sent.lock();
                sent.retain(Request::is_open);
                sent.push(request.clone());
                _ = thread.requests.send(request);
            }
            Err(reason) => request.refuse(reason),
        }
    }

    fn start_thread(&self) -> Result<CompilerThread, String> {
        self.instruction_set()?;
        let (shared, (requests, queue)) = (Arc::clone(&self.shared), channel::unbounded());
        let serve = move || {
            let mut waiting = Vec::new();
            while !waiting.is_empty() || queue.recv().map(|request| waiting.push(request)).is_ok() {
                waiting.extend(queue.try_iter());
                // A task that is still interpreted has more to gain than one that waits for its rivals.
                let next = waiting.iter().position(|request| matches!(request, Request::Task(_)));
                shared.serve(&waiting.remove(next.unwrap_or(0)));
            }
        };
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
        match urgency {
            Urgency::Awaited => StopReason::of(&self.stop).is_some(),
            // It goes on after a deadline, or a host that sets one for each frame might never get its code.
            // The count is 1 when the task's kernel has been dropped.
            Urgency::Background => self.is_closing.load(Ordering::Relaxed) || Arc::strong_count(task) == 1,
        }
    }

    fn compile(&self, task: &Arc<LoadedTask>, urgency: Urgency) {
        self.compile_until(task, &|| self.should_give_up(task, urgency));
    }

    /// `None` if it was abandoned.
    fn compile_form<'a>(
        &self,
        task: &'a Arc<LoadedTask>,
        form: Form,
        is_unwanted: &dyn Fn() -> bool,
    ) -> Option<&'a Arc<LoadedTask>> {
        let other = self.load_form(task, form, is_unwanted)?;
        if other.compiled.get().is_none() {
            self.compile_until(other, is_unwanted);
        }
        (!is_unwanted()).then_some(other)
    }

    /// The task itself stands for a form that cannot be made.
    fn load_form<'a>(
        &self,
        task: &'a Arc<LoadedTask>,
        form: Form,
        is_unwanted: &dyn Fn() -> bool,
    ) -> Option<&'a Arc<LoadedTask>> {
        let (_mode, budget) = (DefaultFloatMode::enter(), self.budget());
        let _meter = Meter::start(&budget);
        task.others.as_ref()?.load(form, &|| is_unwanted() || !budget.has_room_for(0));
        (!is_unwanted()).then(|| task.in_form(form as usize))
    }

    fn compile_rivals(&self, task: &Arc<LoadedTask>, urgency: Urgency) -> Option<()> {
        let others = task.others.as_ref()?;
        self.compile(task, urgency);
        let outcome = task
            .rivals()
            .try_for_each(|form| self.compile_form(task, form, &|| self.should_give_up(task, urgency)).map(drop));
        others.are_ready.store(outcome.is_some(), Ordering::Relaxed);
        others.are_requested.store(outcome.is_some(), Ordering::Relaxed);
        outcome
    }

    fn promote(&self, task: &Arc<LoadedTask>) {
        if let Some(form) = task.better_form() {
            self.switch_to(form, task, &|| self.should_give_up(task, Urgency::Background));
        }
        self.compile(task, Urgency::Background);
    }

    /// What had native code has it in the version, in the same form.
    fn specialise(&self, specialiser: &Arc<Specialiser>, known: &Known) -> Option<Version> {
        let (_mode, budget) = (DefaultFloatMode::enter(), self.budget());
        let is_unwanted = || self.is_closing.load(Ordering::Relaxed) || Arc::strong_count(specialiser) == 1;
        let meter = Meter::start(&budget);
        let version = specialiser.make(known, &|| is_unwanted() || !budget.has_room_for(0))?;
        drop(meter);
        for (task, &origin) in version.kernel.all_tasks().zip(&version.origins) {
            let general = &specialiser.general[origin];
            task.take_profile_of(general);
            if general.chosen().native().is_some() {
                self.compile_until(task, &is_unwanted);
                task.native()?;
                self.switch_to(general.chosen().own_form(), task, &is_unwanted);
            }
        }
        Some(version)
    }

    fn switch_to(&self, form: Form, task: &Arc<LoadedTask>, is_unwanted: &dyn Fn() -> bool) {
        if let Some(others) = task.others.as_ref().filter(|_| task.other_forms().any(|other| other == form))
            && self
                .compile_form(task, form, is_unwanted)
                .is_some_and(|other| other.own_form() == form && other.native().is_some())
        {
            others.choose(form);
        }
    }

    fn budget(&self) -> Arc<Budget> {
        Budget::new(Some(self.most_memory.load(Ordering::Relaxed)).filter(|&bytes| bytes > 0))
    }

    fn compile_until(&self, task: &Arc<LoadedTask>, is_unwanted: &dyn Fn() -> bool) {
        // The JIT folds constants, perhaps on a thread of the host's.
        let _mode = DefaultFloatMode::enter();
        let (most_memory, budget) = (self.most_memory.load(Ordering::Relaxed), self.budget());
        let (started, _meter, is_too_large) = (Instant::now(), Meter::start(&budget), Cell::new(false));
        let should_give_up = || {
            is_too_large.set(is_too_large.get() || !budget.has_room_for(0));
            is_too_large.get() || is_unwanted() || task.compiled.get().is_some()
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
    fn serve(&self, request: &Request) {
        let compile = || match request {
            Request::Task(task) => task.upgrade().iter().for_each(|task| self.promote(task)),
            Request::Rivals(task) => _ = task.upgrade().map(|task| self.compile_rivals(&task, Urgency::Background)),
            Request::Version(specialiser, known) => {
                specialiser.upgrade().iter().for_each(|it| it.publish(self.specialise(it, known)))
            }
        };
        if catch_unwind(AssertUnwindSafe(compile)).is_err() {
            request.refuse("the compiler panicked");
        }
    }
}

fn end_request(task: &LoadedTask) {
    task.is_requested.store(task.compiled.get().is_some(), Ordering::Relaxed);
}

fn refuse(task: &LoadedTask, reason: &str) {
    _ = task.compiled.set(Compiled { code: Err(reason.to_owned()), time: Duration::ZERO });
}
