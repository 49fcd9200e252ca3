//! Refuses a change to a Python value under a run-time branch or loop that the value is older than.
//!
//! Staging goes through such a block once, however often it will run, so the change would happen exactly once.
//!
//! Values carry no age. One that is new is noted by its address, and any other counts as older than the kernel. A stale
//! entry does no harm: whatever gets that address later is younger still.

use std::sync::Arc;

use fajin_compiler::Label;
use rustc_hash::FxHashMap;

use crate::python::eval::{Frame, Nature};
use crate::python::seam::Changes;
use crate::python::value::{Cell, Value};
use crate::syntax::{Slot, Variable};
use crate::{Interp, Result, error};

/// The methods by which the containers and iterators of another Python change.
const CHANGING_METHODS: &str = "add append appendleft clear discard extend extendleft insert pop popitem popleft \
    remove reverse rotate setdefault sort update";

/// When each value was made, by its address.
pub(super) type Births = FxHashMap<usize, Label>;

impl Changes for Interp {
    #[inline]
    fn note_if_new(&mut self, value: &Value) {
        let references = match value {
            _ if !self.is_staging() => return,
            Value::List(shared) => Arc::strong_count(shared),
            Value::Dict(shared) => Arc::strong_count(shared),
            Value::Set(shared) => Arc::strong_count(shared),
            Value::Instance(shared) => Arc::strong_count(shared),
            Value::Object(shared) if !value.is_foreign() => Arc::strong_count(shared),
            _ => return,
        };
        self.note_birth(value.address().filter(|_| references == 1));
    }

    fn note_new_cells(&mut self, cells: &[Cell]) {
        for cell in cells.iter().filter(|cell| Arc::strong_count(cell) == 2) {
            self.note_birth(Some(Arc::as_ptr(cell).addr()));
        }
    }

    #[inline]
    fn check_change(&self, owner: &Value) -> Result<()> {
        if !self.is_staging() {
            return Ok(());
        }
        self.check_age(owner.address(), || format!("this `{}`", owner.type_name()))
    }

    fn check_foreign_method(&self, owner: &Value, name: &str, method: &Value) -> Result<()> {
        let is_changed = method.is_foreign()
            && method.type_name() == "builtin_function_or_method"
            && owner.type_name() != "module"
            && CHANGING_METHODS.split_whitespace().any(|known| known == name);
        if is_changed { self.check_change(owner) } else { Ok(()) }
    }

    #[inline]
    fn check_rebinding(&self, frame: &Frame, variable: &Variable) -> Result<()> {
        let address = match variable.slot {
            _ if !self.is_staging() => return Ok(()),
            Slot::Global(_) => None,
            Slot::Local(slot) if frame.code.captures.iter().any(|capture| capture.inner == slot) => {
                frame.cell(slot).map(|cell| Arc::as_ptr(cell).addr())
            }
            Slot::Local(_) | Slot::Member(_) => return Ok(()),
        };
        self.check_age(address, || format!("the Python variable `{}`", variable.name))
    }
}

impl Interp {
    fn note_birth(&mut self, address: Option<usize>) {
        if let Some((stage, address)) = self.taichi.stage.as_mut().zip(address) {
            stage.births.insert(address, stage.builder.moment());
        }
    }

    fn check_age(&self, address: Option<usize>, describe: impl FnOnce() -> String) -> Result<()> {
        let Some(stage) = &self.taichi.stage else { return Ok(()) };
        let birth = address.and_then(|address| stage.births.get(&address).copied());
        let is_exempt = || {
            self.python.here.as_ref().is_some_and(|(code, _)| {
matches!(self.nature_of(&code.source), Nature::SelfContained { but_for } if !but_for.contains(&code.name.as_deref().unwrap_or_default()))
            })
        };
        if stage.builder.runs_once_since(birth) || is_exempt() {
            return Ok(());
        }
        Err(error!(TaichiSyntaxError, "cannot change {} under a run-time loop or branch", describe()).with_help(
            "a Python value changes once, as the kernel is compiled: decide the loop or branch then with \
             `ti.static(...)`, or keep the data in a `ti.Vector` or a field",
        ))
    }
}
