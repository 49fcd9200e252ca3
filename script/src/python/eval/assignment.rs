//! Assignments: plain, augmented and unpacking, and those of a `for`.

use super::Frame;
use super::direct::store_part;
use super::variable::Target;
use crate::python::seam::Changes;
use crate::python::value::{FEW, Few, Iter, Scratch, Small, Value};
use crate::source::name_hash;
use crate::syntax::{Collection, Expr, ExprKind, Operator, Slot, Variable};
use crate::{Interp, Result, bail, limits};

impl Interp {
    #[inline(always)]
    pub(super) fn run_assignment(&mut self, frame: &mut Frame, targets: &[Expr], value: &Expr) -> Result<()> {
        match (targets, &value.kind) {
            ([target], kind) if !matches!(kind, ExprKind::Collection(..) | ExprKind::Binary(Operator::Add, ..)) => {
                let mut new = Scratch::default();
                self.eval_to(frame, value, &mut new)?;
                self.assign_from(frame, target, &mut new)
            }
            _ => self.run_assignment_in_general(frame, targets, value),
        }
    }

    #[inline(never)]
    fn run_assignment_in_general(&mut self, frame: &mut Frame, targets: &[Expr], value: &Expr) -> Result<()> {
        let (last, others) = targets.split_last().expect("an assignment has a target");
        match (&last.kind, &value.kind) {
            _ if self.is_staging() || !others.is_empty() => {}
            // `a, b = b, a` needs no tuple.
            (ExprKind::Collection(_, targets), ExprKind::Collection(Collection::Tuple, items))
                if targets.len() == items.len()
                    && items.len() <= FEW
                    && !targets.iter().chain(items).any(Expr::is_starred) =>
            {
                let mut values = <Few>::new(items.len());
                self.eval_each(frame, items, values.from(0))?;
                let mut pairs = targets.iter().zip(values.from(0));
                return pairs.try_for_each(|(target, value)| self.assign_from(frame, target, value));
            }
            (ExprKind::Variable(variable), ExprKind::Binary(Operator::Add, left, right))
                if matches!(&left.kind, ExprKind::Variable(same) if same.slot == variable.slot)
                    && matches!(self.peek(frame, left), Some(Value::Str(_))) =>
            {
                return self.run_update(frame, last, Operator::Add, right);
            }
            _ => {}
        }
        let mut new = Scratch::default();
        self.eval_to(frame, value, &mut new)?;
        others.iter().try_for_each(|target| self.assign(frame, target, new.clone()))?;
        self.assign_from(frame, last, &mut new)
    }

    /// False at the end of the items.
    #[inline(always)]
    pub(super) fn assign_next(&mut self, frame: &mut Frame, target: &Expr, items: &mut Iter) -> Result<bool> {
        if let (ExprKind::Collection(_, targets), Some(width)) = (&target.kind, items.width())
            && targets.len() == width
            && width <= FEW
            && !targets.iter().any(Expr::is_starred)
        {
            return self.assign_next_row(frame, targets, items);
        }
        let mut item = Scratch::default();
        if items.next_to(self, &mut item)? {
            self.assign_from(frame, target, &mut item).map(|()| true)
        } else {
            Ok(false)
        }
    }

    /// `for a, b in zip(...)` needs no tuple.
    #[inline(never)]
    fn assign_next_row(&mut self, frame: &mut Frame, targets: &[Expr], items: &mut Iter) -> Result<bool> {
        let mut row = <Few>::new(targets.len());
        if !items.next_row_to(self, row.from(0))? {
            return Ok(false);
        }
        for (target, value) in targets.iter().zip(row.from(0)) {
            self.assign_from(frame, target, value)?;
        }
        Ok(true)
    }

    /// What it leaves in `value` is for the caller to drop.
    #[inline(always)]
    fn assign_from(&mut self, frame: &mut Frame, target: &Expr, value: &mut Value) -> Result<()> {
        let place = match &target.kind {
            _ if self.is_staging() => None,
            ExprKind::Variable(Variable { slot: Slot::Local(slot), .. }) => frame.unshared_mut(*slot),
            ExprKind::Variable(Variable { slot: Slot::Global(slot), .. }) => {
                Some(&mut self.module(frame.module).globals[*slot as usize])
            }
            _ => None,
        };
        let Some(place) = place else { return self.assign_elsewhere(frame, target, value) };
        let place = place.get_or_insert_default();
        place.release();
        place.fill_from(value);
        Ok(())
    }

    #[inline(never)]
    fn assign_elsewhere(&mut self, frame: &mut Frame, target: &Expr, value: &mut Value) -> Result<()> {
        if !self.is_staging() && self.store_directly(frame, target, value).is_some() {
            return Ok(());
        }
        match &target.kind {
            ExprKind::Collection(_, targets)
                if let Value::Tuple(items) = &*value
                    && targets.len() == items.len()
                    && targets.iter().all(|it| matches!(it.kind, ExprKind::Variable(_))) =>
            {
                targets.iter().zip(&**items).try_for_each(|(target, item)| {
                    let mut copy = Scratch::default();
                    copy.fill_with_copy(item);
                    self.assign_from(frame, target, &mut copy)
                })
            }
            _ if self.is_staging() => self.assign(frame, target, std::mem::take(value)),
            ExprKind::Subscript(owner, index) => {
                let stored = self.assign_item(frame, target, [owner, index], value);
                frame.locate(target.span, stored)
            }
            _ => self.assign(frame, target, std::mem::take(value)),
        }
    }

    #[inline(never)]
    fn assign_item(&mut self, frame: &mut Frame, target: &Expr, parts: [&Expr; 2], value: &mut Value) -> Result<()> {
        let (mut owner, mut index) = (Scratch::default(), Scratch::default());
        self.eval_place_to(frame, parts[0], &mut owner)?;
        self.eval_place_to(frame, parts[1], &mut index)?;
        if store_part(&owner, &index, value).is_some() {
            return Ok(());
        }
        self.mark(frame, target.span);
        self.set_item(&owner, &index, std::mem::take(value))
    }

    /// `target op= value`
    pub(super) fn run_update(&mut self, frame: &mut Frame, target: &Expr, op: Operator, value: &Expr) -> Result<()> {
        let Some(old) = self.eval_small(frame, target).filter(|_| !self.is_staging()) else {
            return self.update_in_general(frame, target, op, value);
        };
        // Only then can the operand not change which place the target is.
        if !matches!(target.kind, ExprKind::Variable(_)) && self.eval_small(frame, value).is_none() {
            return self.update_in_general(frame, target, op, value);
        }
        let (mut operand, mut new) = (Scratch::default(), Scratch::default());
        self.eval_to(frame, value, &mut operand)?;
        match Small::of(&operand).and_then(|operand| old.apply(op, operand)) {
            Some(number) => number.put_in(&mut new),
            None => {
                self.mark(frame, target.span);
                new.fill_unless_failed(self.binary(op, &old.into(), &operand))?;
            }
        }
        self.assign_from(frame, target, &mut new)
    }

    #[inline(never)]
    fn update_in_general(&mut self, frame: &mut Frame, target: &Expr, op: Operator, value: &Expr) -> Result<()> {
        let target = self.target(frame, target)?;
        let mut new = self.read_target(frame, &target)?;
        let operand = self.eval(frame, value)?;
        self.poll()?;
        match (&mut new, op, &operand) {
            (Value::Str(text), Operator::Add, Value::Str(more)) if Self::is_plain(&target) => {
                self.reserve::<u8>(text.len() + more.len())?;
                // The text grows where it is if the target was its only other owner.
                self.write_target(frame, &target, Value::None)?;
                text.append(more);
            }
            _ => new = self.binary_in_place(op, new, &operand)?,
        }
        self.write_target(frame, &target, new)
    }

    /// Whether no code of the program's sees a write to it.
    fn is_plain(target: &Target) -> bool {
        match target {
            Target::Variable(_) | Target::Item(Value::List(_), _) => true,
            Target::Item(Value::Dict(_), key) => key.address().is_none(),
            Target::Attribute(Value::Instance(instance), name) => !instance.class.may_guard_writes(name_hash(name)),
            _ => false,
        }
    }

    #[inline]
    pub(crate) fn assign(&mut self, frame: &mut Frame, target: &Expr, value: Value) -> Result<()> {
        let ExprKind::Variable(variable) = &target.kind else { return self.assign_in_general(frame, target, value) };
        self.check_rebinding(frame, variable)?;
        self.bind(frame, variable, value);
        Ok(())
    }

    fn assign_in_general(&mut self, frame: &mut Frame, target: &Expr, value: Value) -> Result<()> {
        let assigned = match &target.kind {
            ExprKind::Collection(..) | ExprKind::Starred(_) => {
                self.destructure(frame, target, value, &mut Self::assign)
            }
            ExprKind::Attribute(owner, name) => self.eval_place(frame, owner).and_then(|owner| {
                if self.is_staging() || !matches!(owner, Value::Instance(_)) {
                    self.mark(frame, target.span);
                }
                self.assign_attribute(&owner, name, value)
            }),
            _ => self.target(frame, target).and_then(|target| self.write_target(frame, &target, value)),
        };
        frame.locate(target.span, assigned)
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
        let (star, mut source, mut items) =
            (targets.iter().position(Expr::is_starred), self.iterate(value)?, Vec::new());
        while (star.is_some() || items.len() <= targets.len())
            && let Some(item) = source.next(self)?
        {
            limits::check_length(items.len())?;
            items.push(item);
        }
        let (wanted, found) = (targets.len(), items.len());
        match star {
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
}
