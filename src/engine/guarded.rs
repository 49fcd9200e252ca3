//! The evaluator, kept where nothing can run it beside a bound call.

use std::ops::Deref;
use std::sync::Arc;

use fajin_script::{ErrorKind, Interp};
use fajin_vm::DefaultFloatMode;
use fajin_vm::storage::{Meter, Tree};

use crate::bound::{Binder, Held};
use crate::{Error, Result};

pub(super) struct Guarded {
    /// Present while a call is bound. It comes first, so that those have ended before the program's fields do.
    pub binder: Option<Binder>,
    /// Use it directly only for what reads no cell and changes no name.
    pub unguarded: Interp,
}

impl Deref for Guarded {
    type Target = Interp;

    fn deref(&self) -> &Interp {
        &self.unguarded
    }
}

impl Guarded {
    /// For work that cannot fail or be stopped.
    pub fn change<T>(&mut self, work: impl FnOnce(&mut Interp) -> T) -> T {
        self.alone(|interp| (work(interp), true))
    }

    /// `work` also says whether it may have changed what names mean.
    #[inline]
    fn alone<T>(&mut self, work: impl FnOnce(&mut Interp) -> (T, bool)) -> T {
        let (_mode, _meter) = (DefaultFloatMode::enter(), Meter::start(&self.budget));
        match &mut self.binder {
            Some(binder) if binder.has_calls() => binder.alone(&mut self.unguarded, work),
            binder => {
                *binder = None;
                work(&mut self.unguarded).0
            }
        }
    }

    /// As [`enter`], for work that knows whether it may have changed what names mean. A mere launch does not.
    #[inline]
    pub fn enter_and_tell<T>(
        &mut self,
        work: impl FnOnce(&mut Interp, &mut bool) -> fajin_script::Result<T>,
    ) -> Result<T> {
        self.alone(|interp| {
            let mut may_have_changed = false;
            let outcome = interp.poll_stop().and_then(|()| work(interp, &mut may_have_changed));
            if outcome.as_ref().is_err_and(|error| error.kind() == ErrorKind::KeyboardInterrupt) {
                interp.runtime.stop.clear_interrupt();
            }
            (outcome.map_err(Error), may_have_changed)
        })
    }

    /// As [`enter`], for work on cells alone, after which no bound call need look its kernel up again.
    pub fn enter_for_cells<T>(&mut self, work: impl FnOnce(&mut Interp) -> fajin_script::Result<T>) -> Result<T> {
        self.enter_and_tell(|interp, _| work(interp))
    }

    /// Whether a bound call uses the tree, and if so whether one writes it.
    pub fn bound_use_of(&self, tree: &Arc<Tree>) -> Option<bool> {
        self.binder.as_ref()?.use_of(tree)
    }

    /// Keeps bound calls waiting, if one of them writes one of the trees.
    pub fn hold_for_reading<'t>(&self, mut trees: impl Iterator<Item = &'t Arc<Tree>>) -> Option<Held<'_>> {
        self.binder.as_ref().filter(|binder| trees.any(|tree| binder.use_of(tree) == Some(true)))?.hold()
    }
}

/// Every way into the program goes through here.
#[inline]
pub(super) fn enter<T>(interp: &mut Guarded, work: impl FnOnce(&mut Interp) -> fajin_script::Result<T>) -> Result<T> {
    interp.enter_and_tell(|interp, may_have_changed| {
        *may_have_changed = true;
        work(interp)
    })
}
