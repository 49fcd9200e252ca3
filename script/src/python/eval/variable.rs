//! Reads, writes and deletes variables and other targets.

use super::{BUILTINS, Frame};
use crate::python::seam::{Changes, Reading};
use crate::python::value::{Surroundings, Value};
use crate::source::Name;
use crate::syntax::{Expr, ExprKind, Slot, Variable};
use crate::{Error, Interp, Result, bail, error};

/// The left side of an assignment, with its operands evaluated.
pub(crate) enum Target<'t> {
    Variable(&'t Variable),
    Attribute(Value, &'t Name),
    Item(Value, Value),
}

impl Interp {
    #[inline]
    pub(crate) fn read(&mut self, frame: &Frame, variable: &Variable) -> Result<Value> {
        let value = match variable.slot {
            Slot::Local(slot) | Slot::Member(slot) => frame.get(slot),
            Slot::Global(slot) => self.global(frame.module, slot).cloned(),
        };
        let Some(value) = value else { return self.read_unassigned(frame, variable) };
        if self.is_staging() {
            self.note_variable(frame, variable, &value);
        }
        Ok(value)
    }

    #[inline(never)]
    fn read_unassigned(&mut self, frame: &Frame, Variable { name, slot }: &Variable) -> Result<Value> {
        let global = match slot {
            Slot::Local(_) if !frame.is_kernel => bail!(UnboundLocalError, "`{name}` is read before it is assigned"),
            _ if let Some(found) =
                frame.code.source.surroundings.as_ref().and_then(|of| Surroundings::look_up(of, self, name)) =>
            {
                found?
            }
            Slot::Global(_) if self.is_staging() && self.globals(BUILTINS).peek(name).is_some() => None,
            Slot::Global(_) if let Some(builtin) = self.globals(BUILTINS).peek(name) => return Ok(builtin.clone()),
            // A kernel's variable hides a global only from its assignment to the end of its block.
            _ => self.define_waiting(frame.module, name).map(|()| self.module(frame.module).get(name))?,
        };
        if self.is_staging() {
            self.note_global(frame, name, global.as_ref());
        }
        match (global.or_else(|| self.module(BUILTINS).get(name)), slot) {
            (Some(value), _) => Ok(value),
            (None, Slot::Local(_)) => Err(undefined(name, *slot)),
            (None, _) => Err(undefined(name, *slot).suggesting(name, self.variable_names(frame))),
        }
    }

    #[inline]
    pub(crate) fn bind(&mut self, frame: &mut Frame, variable: &Variable, value: Value) {
        self.rebind(frame, variable, Some(value));
    }

    #[inline]
    pub(super) fn rebind(&mut self, frame: &mut Frame, variable: &Variable, value: Option<Value>) -> Option<Value> {
        match variable.slot {
            Slot::Local(slot) | Slot::Member(slot) => frame.replace(slot, value),
            Slot::Global(slot) => std::mem::replace(&mut self.module(frame.module).globals[slot as usize], value),
        }
    }

    pub(crate) fn target<'t>(&mut self, frame: &mut Frame, target: &'t Expr) -> Result<Target<'t>> {
        let evaluated = match &target.kind {
            ExprKind::Variable(variable) => {
                self.check_rebinding(frame, variable).map(|()| Target::Variable(variable))?
            }
            ExprKind::Attribute(owner, name) => Target::Attribute(self.eval_place(frame, owner)?, name),
            ExprKind::Subscript(owner, index) => Target::Item(self.eval_place(frame, owner)?, self.eval(frame, index)?),
            _ => bail!(SyntaxError, "this expression cannot be assigned to"),
        };
        self.mark(frame, target.span);
        Ok(evaluated)
    }

    pub(crate) fn read_target(&mut self, frame: &Frame, target: &Target) -> Result<Value> {
        match target {
            Target::Variable(variable) => self.read(frame, variable),
            Target::Attribute(owner, name) => self.attribute(owner, name),
            Target::Item(owner, index) => self.item(owner, index),
        }
    }

    pub(super) fn write_target(&mut self, frame: &mut Frame, target: &Target, value: Value) -> Result<()> {
        match target {
            Target::Variable(variable) => self.bind(frame, variable, value),
            Target::Attribute(owner, name) => self.assign_attribute(owner, name, value)?,
            Target::Item(owner, index) => self.set_item(owner, index, value)?,
        }
        Ok(())
    }

    pub(super) fn delete(&mut self, frame: &mut Frame, target: &Expr) -> Result<()> {
        if let ExprKind::Collection(_, targets) = &target.kind {
            return targets.iter().try_for_each(|target| self.deeper(|interp| interp.delete(frame, target)));
        }
        match self.target(frame, target)? {
            Target::Variable(variable) => {
                self.rebind(frame, variable, None).map(drop).ok_or_else(|| undefined(&variable.name, Slot::Global(0)))
            }
            Target::Attribute(owner, name) => self.delete_attribute(&owner, name),
            Target::Item(owner, index) => self.delete_item(&owner, &index),
        }
    }
}

fn undefined(name: &str, slot: Slot) -> Error {
    let error = error!(NameError, "name '{name}' is not defined");
    match slot {
        Slot::Local(_) => error.with_help("in a kernel, a variable ends with the block in which it is first assigned"),
        Slot::Member(_) | Slot::Global(_) => error,
    }
}
