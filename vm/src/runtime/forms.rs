//! The other forms of a parallel task: which are worth compiling, and which one runs.

use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;

use super::contest::Contest;
use super::kernel::{LoadedTask, add_unlocked};
use crate::bytecode::{Class, Form, Inst, Reg, Verified, VerifiedTask};
use crate::interp::LaneCount;

/// With fewer of its lanes active than this, a loop is promoted in a form without outer lanes.
const IDLE: f64 = 0.125;
/// With more, and no scattered access, no other form can win.
const BUSY: f64 = 0.8;

/// A kernel's bytecode, and that of each other form once some loop has asked for it.
pub(super) struct Bytecodes {
    pub own: Verified,
    others: [OnceLock<Option<Verified>>; Form::ALL.len()],
}

impl Bytecodes {
    pub fn new(own: Verified) -> Self {
        Self { own, others: Default::default() }
    }

    /// `None` if it gave up.
    fn in_form(&self, form: Form, should_give_up: &dyn Fn() -> bool) -> Option<&Option<Verified>> {
        let known = &self.others[form as usize];
        if known.get().is_none() {
            let made = self.own.in_form(form, should_give_up);
            _ = known.set(made.map(Some).or_else(|| (!should_give_up()).then_some(None))?);
        }
        known.get()
    }
}

/// They are numbered as in [`Form::ALL`].
pub(super) struct OtherForms {
    bytecodes: Arc<Bytecodes>,
    /// Of the task in its kernel.
    number: usize,
    /// `None` for one that came out the same as another.
    tasks: [OnceLock<Option<Arc<LoadedTask>>>; Form::ALL.len()],
    /// Set from when they are found worth compiling, unless that is abandoned.
    pub are_requested: AtomicBool,
    /// Set once all that are worth it are compiled.
    pub are_ready: AtomicBool,
    pub chosen: AtomicUsize,
    pub contest: Mutex<Contest>,
}

impl OtherForms {
    pub fn of(bytecodes: &Arc<Bytecodes>, number: usize) -> Option<Box<Self>> {
        let forms = &bytecodes.own.tasks()[number].parallel()?.forms;
        let ((tasks, are_requested, are_ready), own) = (Default::default(), forms.own as usize);
        (!forms.all.is_empty()).then(|| {
            let (bytecodes, mut contest) = (Arc::clone(bytecodes), Contest::default());
            contest.winner = own;
            Box::new(Self {
                bytecodes,
                number,
                tasks,
                are_requested,
                are_ready,
                chosen: own.into(),
                contest: contest.into(),
            })
        })
    }

    pub fn loaded(&self) -> impl Iterator<Item = &Arc<LoadedTask>> {
        self.tasks.iter().filter_map(|task| task.get()?.as_ref())
    }

    pub fn choose(&self, form: Form) {
        self.contest.lock().winner = form as usize;
        self.chosen.store(form as usize, Relaxed);
    }

    /// Makes the bytecode of a form, if it has not been made. `None` if that was given up.
    pub fn load(&self, form: Form, should_give_up: &dyn Fn() -> bool) -> Option<&Option<Arc<LoadedTask>>> {
        let known = &self.tasks[form as usize];
        if known.get().is_none() {
            let task =
                self.bytecodes.in_form(form, should_give_up)?.as_ref().map(|kernel| &kernel.tasks()[self.number]);
            let own = &self.bytecodes.own.tasks()[self.number];
            // No inner loop may have turned out fit for lanes.
            let is_new = |task: &&Arc<VerifiedTask>| task.form() == form && form != own.form();
            _ = known.set(task.filter(is_new).map(|task| LoadedTask::new(task, None)));
        }
        known.get()
    }
}

/// What the interpreter has seen of a task's lanes.
#[derive(Default)]
pub(super) struct LaneProfile {
    active: AtomicU64,
    all: AtomicU64,
}

impl LaneProfile {
    pub fn add(&self, count: LaneCount) {
        add_unlocked(&self.active, count.active);
        add_unlocked(&self.all, count.all);
    }

    /// `None` if it has not seen them part ways.
    pub fn active_share(&self) -> Option<f64> {
        let [active, all] = [&self.active, &self.all].map(|count| count.load(Relaxed) as f64);
        (all > 0.0).then(|| (active / all).min(1.0))
    }
}

impl LoadedTask {
    pub fn own_form(&self) -> Form {
        self.bytecode.parallel().map_or(Form::Scalar, |parallel| parallel.forms.own)
    }

    /// Itself, unless the form with this number has been loaded.
    #[inline]
    pub fn in_form(self: &Arc<Self>, number: usize) -> &Arc<Self> {
        self.others.as_ref().and_then(|others| others.tasks[number].get()?.as_ref()).unwrap_or(self)
    }

    pub fn chosen(self: &Arc<Self>) -> &Arc<Self> {
        self.others.as_ref().map_or(self, |others| self.in_form(others.chosen.load(Relaxed)))
    }

    pub fn has_rivals_ready(&self) -> bool {
        self.others.as_ref().is_none_or(|others| others.are_ready.load(Relaxed))
    }

    pub fn take_profile_of(&self, other: &Self) {
        let [active, all] = [&other.lanes.active, &other.lanes.all].map(|count| count.load(Relaxed));
        self.lanes.add(LaneCount { active, all });
        self.iteration_nanoseconds.store(other.iteration_nanoseconds.load(Relaxed), Relaxed);
    }

    pub fn other_forms(&self) -> impl Iterator<Item = Form> {
        let all = self.bytecode.parallel().map_or(&[][..], |parallel| &parallel.forms.all);
        all.iter().copied().filter(|&form| form != self.own_form())
    }

    /// Those that the profile gives a chance against its own.
    pub fn rivals(&self) -> impl Iterator<Item = Form> {
        let is_scattered = |access: u32, indices: &[Reg]| {
            let access = self.bytecode.access(access);
            let strides = access.axes.iter().map(|axis| axis.stride).chain([0]);
            indices.iter().zip(strides).any(|(&index, bytes)| match self.bytecode.register(index).class {
                Class::Varying => !access.likely_contiguous,
                Class::Linear { stride } => !(1..=64).contains(&(bytes * u64::from(stride.unsigned_abs()))),
                _ => false,
            })
        };
        let is_slow = |inst: &Inst| match inst {
            Inst::Load { access, indices, .. } | Inst::Store { access, indices, .. } => is_scattered(*access, indices),
            _ => matches!(
                inst,
                Inst::Atomic { .. } | Inst::Call { .. } | Inst::Activate { .. } | Inst::Deactivate { .. }
            ),
        };
        let has_divergent_code = || self.bytecode.insts().iter().any(|inst| self.bytecode.narrows(inst));
        let is_busy = self.lanes.active_share().map_or_else(|| !has_divergent_code(), |share| share > BUSY);
        let is_unbeatable = self.own_form() == Form::Outer && is_busy && !self.bytecode.insts().iter().any(is_slow);
        self.other_forms().filter(move |_| !is_unbeatable)
    }

    /// The form to compile before its own, if the profile shows that its lanes mostly idle.
    pub fn better_form(&self) -> Option<Form> {
        let is_idle = self.own_form() == Form::Outer && self.lanes.active_share()? < IDLE;
        self.other_forms().find(|&form| is_idle && form == Form::Scalar)
    }
}
