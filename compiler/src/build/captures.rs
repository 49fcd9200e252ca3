//! Cuts a loop that has several forms off from the code around it, so that all of them need the same words of the frame.
//!
//! Whatever the loop takes from outside is an operand of its construct, and reaches the body through a node that nothing
//! sees through. So nothing that is made inside floats out.

use fajin_vm::bytecode::{FIRST_ARGUMENT_WORD, Ty};
use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::Walk;
use crate::ir::{Id, Ids, Kind, RegionId};
use crate::staged::{Action, Label, Local, Value};

pub(super) struct Captures {
    region: RegionId,
    /// What stands inside for each value from outside, and for each that the launch gives.
    imports: FxHashMap<Id, Id>,
    given: FxHashMap<Kind, Id>,
    operands: Ids,
    /// With what they are outside.
    values: Vec<(Value, Id)>,
    locals: Vec<(Local, Option<Id>)>,
}

impl Walk<'_, '_> {
    /// For the loop `label`, whose region has just been entered and whose body is next.
    pub(super) fn capture(&mut self, label: Label) {
        let (facts, body) = (&self.survey.facts, self.position);
        let (mut values, mut locals) = <(IndexSet<_, FxBuildHasher>, IndexSet<_, FxBuildHasher>)>::default();
        for step in &self.program.steps[body - 1..self.survey.of_label(label).end] {
            _ = self.meter.tick(step.weight());
            step.action.each_operand(|operand| {
                values.extend(
                    [operand, facts.original(operand)].into_iter().filter(|&it| facts.position_of(it) < body - 1),
                );
            });
            locals.extend(if let Action::Get(local) = step.action { Some(local) } else { None });
        }
        let assigned = &self.survey.of_label(label).assigned;
        locals.retain(|local| self.program.is_outside(*local, label) && !assigned.contains(local));
        let values: Vec<_> = values.into_iter().map(|value| (value, self.value(value))).collect();
        let locals: Vec<_> = locals.into_iter().map(|local| (local, self.locals[local.0 as usize])).collect();
        let (region, (imports, given, operands)) = (self.graph.region, Default::default());
        self.captures =
            Some(Captures { region, imports, given, operands, values: values.clone(), locals: locals.clone() });
        for (value, id) in values {
            self.values[value.0 as usize] = self.import(id);
        }
        for (local, id) in locals {
            self.locals[local.0 as usize] = id.map(|id| self.import(id));
        }
    }

    /// What stands for a value from outside. Every form must ask for the same ones, in the same order.
    pub(super) fn import(&mut self, outer: Id) -> Id {
        let Some(captures) = self.captures.as_mut().filter(|_| self.graph.as_constant(outer).is_none()) else {
            return outer;
        };
        *captures.imports.entry(outer).or_insert_with(|| {
            let inner = self.graph.float(Kind::Import, self.graph[outer].ty, &[outer], captures.region);
            self.graph[inner].interval = self.graph[outer].interval;
            captures.operands.push(outer);
            inner
        })
    }

    /// An argument or an extent.
    pub(super) fn given(&mut self, kind: Kind, ty: Ty) -> Id {
        let number = match kind {
            Kind::Argument(word) => word.checked_sub(FIRST_ARGUMENT_WORD).map(|number| number as usize),
            Kind::Extent(dimension) => Some(self.program.parameters.len() + 2 * dimension as usize),
            _ => None,
        };
        if let Some(word) = number.and_then(|number| *self.givens.get(number)?) {
            return self.graph.constant(ty, word);
        }
        match &mut self.captures {
            Some(Captures { given, region, .. }) => {
                *given.entry(kind).or_insert_with(|| self.graph.float(kind, ty, &[], *region))
            }
            None => self.graph.numbered(kind, ty, &[]),
        }
    }

    /// Gives the operands that the loop needs for its imports.
    pub(super) fn release_captures(&mut self) -> Ids {
        let Some(Captures { operands, values, locals, .. }) = self.captures.take() else { return Ids::new() };
        values.into_iter().for_each(|(value, id)| self.values[value.0 as usize] = id);
        locals.into_iter().for_each(|(local, id)| self.locals[local.0 as usize] = id);
        operands
    }
}
