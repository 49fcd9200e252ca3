//! The variant of a primal kernel with which a host finds overwritten values: it prints each cell that it writes,
//! and each cell that its gradient will read.

use std::sync::Arc;

use fajin_vm::ScalarType;
use fajin_vm::bytecode::{AtomicOp, Slot};
use fajin_vm::storage::{Leaf, Tree};

use super::overwrites::differentiated_extremum;
use super::prune::Needs;
use super::record_reverse;
use crate::error::{Error, Refusal};
use crate::indexed;
use crate::meter::{self, Meter};
use crate::staged::{Action, Builder, Cells, Field, SparseOp, Staged, Step, Value, Values};

/// An access that is printed as its `i32` indices, then its choice if it has one, and then the values that it read.
pub struct Probe {
    /// Of the access.
    pub site: u32,
    pub is_write: bool,
    /// For a differentiated minimum or maximum, whose gradient reads what is left after all that have this op.
    pub extremum: Option<AtomicOp>,
    pub rank: usize,
    /// Whether only one of `cells` is meant.
    pub has_choice: bool,
    pub cells: Vec<Watched>,
}

pub enum Watched {
    Field(Arc<Tree>, Arc<Leaf>),
    /// `position` picks a component of the element, unless the indices do. It counts cells of type `ty`.
    Array {
        view: usize,
        ty: ScalarType,
        position: usize,
    },
    /// Whether a cell of the leaf's node is active.
    Activity(Arc<Tree>, Arc<Leaf>),
    Length(Arc<Tree>, Arc<Leaf>),
}

impl Builder {
    /// Ends the kernel as [`Builder::finish`] does. The print of probe `n` has the site `first_site + n`.
    /// `poll` is as for [`crate::compile`].
    pub fn watch<E>(
        self,
        results: &[Value],
        first_site: u32,
        poll: impl Fn() -> Result<(), E>,
    ) -> Result<(Staged, Vec<Probe>), Error<E>> {
        meter::run(poll, |meter| self.finish_with_probes(results, first_site, meter))
    }

    fn finish_with_probes(
        mut self,
        results: &[Value],
        first_site: u32,
        meter: &Meter<'_>,
    ) -> meter::Result<(Staged, Vec<Probe>)> {
        indexed::by_selects(&mut self, meter)?;
        let ((_, needs), mut probes) = (record_reverse(&mut self.clone(), meter)?, Vec::new());
        self.program.steps = self.with_probes(&self.program.steps, &needs, first_site, &mut probes, meter)?;
        self.function_steps =
            self.with_probes(&self.function_steps, &Needs::default(), first_site, &mut probes, meter)?;
        Ok((self.finish(results).map_err(Refusal::from)?, probes))
    }

    fn with_probes(
        &self,
        steps: &[Step],
        needs: &Needs,
        first_site: u32,
        probes: &mut Vec<Probe>,
        meter: &Meter<'_>,
    ) -> meter::Result<Vec<Step>> {
        let mut watched = Vec::new();
        for (position, step) in steps.iter().enumerate() {
            meter.tick(step.weight())?;
            watched.push(step.clone());
            let Some(cells @ Cells { fields, indices, choice }) = step.action.cells() else { continue };
            let made = if choice.is_some() { 1 } else { fields.len() as u32 };
            let is_write = matches!(step.action, Action::Store(..) | Action::Atomic(..));
            let is_read =
                matches!(step.action, Action::Load(_) | Action::Sparse(SparseOp::IsActive | SparseOp::Length, _));
            if is_write || (is_read && needs.contains_key(&position)) {
                meter.spend(self.program.slots.len().saturating_mul(fields.len()))?;
                let read = (step.result.0..).take(if is_write { 0 } else { made as usize }).map(Value);
                let printed: Values = indices.iter().copied().chain(*choice).chain(read).collect();
                let site = first_site + probes.len() as u32;
                watched.push(Step { action: Action::Print(printed), result: Value(step.result.0 + made), site });
                let cells = cells.fields.iter().map(|&field| self.watched(field, &step.action)).collect();
                probes.push(Probe {
                    site: step.site,
                    is_write,
                    extremum: differentiated_extremum(self, &step.action),
                    rank: indices.len(),
                    has_choice: choice.is_some(),
                    cells,
                });
            }
        }
        Ok(watched)
    }

    fn watched(&self, field: u32, action: &Action) -> Watched {
        let Field { slot, leaf } = self.program.fields[field as usize].clone();
        let Some((tree, _)) = self.trees.values().find(|&&(_, own)| own == slot).cloned() else {
            let view = self.program.slots[..slot as usize].iter().filter(|slot| matches!(slot, Slot::View(_))).count();
            return Watched::Array { view, ty: leaf.ty, position: leaf.offset as usize / leaf.ty.size() };
        };
        match action {
            Action::Sparse(SparseOp::IsActive, _) => Watched::Activity(tree, leaf),
            Action::Sparse(..) => Watched::Length(tree, leaf),
            _ => Watched::Field(tree, leaf),
        }
    }
}
