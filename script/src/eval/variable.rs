//! Reads, assigns and deletes variables and other targets.

use std::sync::Weak;

use super::{BUILTINS, Frame};
use crate::source::Name;
use crate::syntax::{Expr, ExprKind, Slot, Variable};
use crate::value::Value;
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
            _ if let Some(surroundings) = frame.code.source.surroundings.as_ref().and_then(Weak::upgrade) => {
                surroundings.attribute(self, name)?
            }
            Slot::Global(_) => None,
            // A kernel's variable hides a global only from its assignment to the end of its block.
            Slot::Local(_) | Slot::Member(_) => self.module(frame.module).get(name),
        };
        global.iter().for_each(|value| self.note_global(frame, name, value));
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
    fn rebind(&mut self, frame: &mut Frame, variable: &Variable, value: Option<Value>) -> Option<Value> {
        match variable.slot {
            Slot::Local(slot) | Slot::Member(slot) => frame.replace(slot, value),
            Slot::Global(slot) => std::mem::replace(&mut self.module(frame.module).globals[slot as usize], value),
        }
    }

    #[inline]
    pub(crate) fn assign(&mut self, frame: &mut Frame, target: &Expr, value: Value) -> Result<()> {
        if let ExprKind::Variable(variable) = &target.kind {
            self.check_rebinding(frame, variable)?;
            self.bind(frame, variable, value);
            return Ok(());
        }
        self.destructure(frame, target, value, &mut |interp, frame, target, value| {
            let target = interp.target(frame, target)?;
            interp.write_target(frame, target, value)
        })
    }

    /// Unpacks `value` over a pattern, and gives each single target its part.
    pub(crate) fn destructure(
        &mut self,
        frame: &mut Frame,
        pattern: &Expr,
        value: Value,
        single: &mut dyn FnMut(&mut Self, &mut Frame, &Expr, Value) -> Result<()>,
    ) -> Result<()> {
        let done = match &pattern.kind {
            ExprKind::Collection(_, targets) => self.unpack(targets, &value).and_then(|parts| {
                let mut assign = |(target, part)| self.deeper(|interp| interp.destructure(frame, target, part, single));
                targets.iter().zip(parts).try_for_each(&mut assign)
            }),
            ExprKind::Starred(target) => self.destructure(frame, target, value, single),
            _ => single(self, frame, pattern, value),
        };
        frame.locate(pattern.span, done)
    }

    /// One value for each target. A starred target gets a list.
    fn unpack(&mut self, targets: &[Expr], value: &Value) -> Result<Vec<Value>> {
        let mut items = self.collect(value)?;
        let (wanted, found) = (targets.len(), items.len());
        match targets.iter().position(|target| matches!(target.kind, ExprKind::Starred(_))) {
            Some(star) if found + 1 >= wanted => {
                let rest = Value::list(items.drain(star..star + found + 1 - wanted));
                self.note_if_new(&rest);
                items.insert(star, rest);
            }
            Some(_) => bail!(ValueError, "not enough values to unpack (expected at least {}, got {found})", wanted - 1),
            None if found < wanted => bail!(ValueError, "not enough values to unpack (expected {wanted}, got {found})"),
            None if found > wanted => bail!(ValueError, "too many values to unpack (expected {wanted})"),
            None => {}
        }
        Ok(items)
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

    pub(super) fn write_target(&mut self, frame: &mut Frame, target: Target, value: Value) -> Result<()> {
        match target {
            Target::Variable(variable) => self.bind(frame, variable, value),
            Target::Attribute(owner, name) => self.set_attribute(&owner, name, value)?,
            Target::Item(owner, index) => self.set_item(&owner, &index, value)?,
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
