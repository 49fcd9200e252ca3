//! Sorts a loop's accesses by what they touch. Two accesses can affect each other only in a place that both touch.

use fajin_vm::bytecode::{AtomicOp, Slot};
use fajin_vm::storage::{GateKind, Leaf};
use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashSet};
use smallvec::SmallVec;

use super::affine::Affine;
use super::body::{Access, Body};
use super::forms::Forms;
use crate::meter::{Meter, Result};
use crate::staged::{Action, Cells, Program, SparseOp, Value};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Place<'p> {
    /// The values of a field.
    Field(u32),
    /// Those of all the arrays that are laid out so, of which any two may be the same.
    Arrays(&'p Leaf),
    /// Which cells of a sparse node are active, or the lengths of its lists: a gate's tree, block and offset.
    Gate(u32, u32, u64),
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Use {
    /// With the value, if it is a field's.
    Read(Option<Value>),
    Store(Value),
    /// With the operand and the old value. An append has no operand, and adds one.
    Atomic(AtomicOp, Option<Value>, Value),
    /// Goes through a gate to a cell, which reads zero whether that is shut or newly opened.
    Pass,
    Open,
    Shut,
}

impl Use {
    pub fn writes(self) -> bool {
        !matches!(self, Self::Read(_) | Self::Pass)
    }
}

#[derive(Clone, Copy)]
pub(super) struct Touch<'p> {
    pub access: &'p Access<'p>,
    pub how: Use,
    /// For a gate, how many digits of the index tell its entries apart.
    digits: Option<usize>,
}

impl<'p> Touch<'p> {
    pub fn cells(&self) -> &'p Cells {
        self.access.step.action.cells().expect("an access has cells")
    }

    /// Its index in its place.
    pub fn index(&self, forms: &mut Forms<'_>) -> Option<Vec<Affine>> {
        let cells = (!self.access.is_in_call).then(|| self.cells())?;
        let given = forms.of_all(&cells.indices);
        let Some(count) = self.digits else { return Some(given) };
        let leaf = &forms.body.program.fields[cells.fields[0] as usize].leaf;
        // Each axis has the weight of its last digit, and the axes have one order whichever leaf they are seen from.
        let weights: IndexMap<_, _, FxBuildHasher> =
            leaf.digits[..count].iter().map(|digit| (digit.axis, digit.weight)).collect();
        let coarse = |(axis, weight): (usize, u32)| {
            forms.symbols.quotient(given[axis].offset(-i64::from(leaf.origin[axis])), weight.into())
        };
        Some(weights.into_iter().map(coarse).collect())
    }
}

pub(super) type Places<'p> = IndexMap<Place<'p>, SmallVec<[Touch<'p>; 2]>, FxBuildHasher>;

pub(super) fn is_array(program: &Program, field: u32) -> bool {
    matches!(program.slots[program.fields[field as usize].slot as usize], Slot::View(_))
}

/// The fields whose values the loop may change.
pub(super) fn changing(body: &Body<'_>, meter: &Meter<'_>) -> Result<FxHashSet<u32>> {
    let mut changing = FxHashSet::default();
    for access in &body.accesses {
        let written = body.program.fields_written_by(&access.step.action);
        meter.spend(written.len())?;
        changing.extend(written);
    }
    if body.program.options.aliasing.is_possible() && !changing.is_empty() {
        meter.spend(body.program.fields.len())?;
        changing.extend(0..body.program.fields.len() as u32);
    }
    Ok(changing)
}

pub(super) fn of_values<'p>(body: &'p Body<'p>, changing: &FxHashSet<u32>) -> Places<'p> {
    let (program, mut places) = (body.program, Places::default());
    for access in &body.accesses {
        let Some(cells) = access.step.action.cells() else { continue };
        for (number, &field) in cells.fields.iter().enumerate().filter(|(_, field)| changing.contains(field)) {
            let number = if cells.choice.is_some() { 0 } else { number };
            let result = Value(access.step.result.0 + number as u32);
            let how = match &access.step.action {
                Action::Load(_) => Use::Read(Some(result)),
                Action::Store(_, values) | Action::Atomic(AtomicOp::SetBits, _, values) => Use::Store(values[number]),
                Action::Atomic(op, _, values) => Use::Atomic(*op, Some(values[number]), result),
                _ => continue,
            };
            let may_be_another = program.options.aliasing.is_possible() && is_array(program, field);
            let leaf = &*program.fields[field as usize].leaf;
            let place = if may_be_another { Place::Arrays(leaf) } else { Place::Field(field) };
            places.entry(place).or_default().push(Touch { access, how, digits: None });
        }
    }
    places
}

/// Only an operation on a node can tell in which order cells were activated.
pub(super) fn add_gates<'p>(forms: &mut Forms<'p>, places: &mut Places<'p>) {
    let (body, op_of) = (forms.body, |access: &Access<'_>| match access.step.action {
        Action::Sparse(op, _) => Some(op),
        _ => None,
    });
    if body.accesses.iter().all(|access| op_of(access).is_none()) {
        return;
    }
    let deactivates = body.accesses.iter().any(|access| op_of(access) == Some(SparseOp::Deactivate));
    for access in &body.accesses {
        let cells = access.step.action.cells().expect("an access has cells");
        let field = &body.program.fields[cells.fields[0] as usize];
        let (gates, mut block) = (&field.leaf.gates, 0);
        let is_open = !gates.is_empty() && !deactivates && !access.is_in_call && is_visited(forms, cells);
        let list = gates.iter().rposition(|gate| matches!(gate.kind, GateKind::Length { .. }));
        for (number, gate) in gates.iter().enumerate() {
            let (is_last, is_list) = (number + 1 == gates.len(), Some(number) == list);
            let how = match op_of(access) {
                Some(SparseOp::Deactivate) if is_last => Use::Shut,
                Some(SparseOp::IsActive) if is_last || matches!(gate.kind, GateKind::Length { .. }) => Use::Read(None),
                Some(SparseOp::Length) if is_list => Use::Read(None),
                Some(SparseOp::Append) if is_list => Use::Atomic(AtomicOp::Add, None, access.step.result),
                Some(SparseOp::Deactivate | SparseOp::IsActive | SparseOp::Length) => Use::Pass,
                _ if is_open || matches!(access.step.action, Action::Load(_)) => Use::Pass,
                _ => Use::Open,
            };
            if how != Use::Pass || deactivates {
                let touch = Touch { access, how, digits: Some(gate.digits) };
                places.entry(Place::Gate(field.slot, block, gate.offset)).or_default().push(touch);
            }
            if let GateKind::Link { block: next } = gate.kind {
                block = next;
            }
        }
    }
}

/// Whether they are the very cells that a loop over a sparse field is visiting, which are active already.
fn is_visited(forms: &mut Forms<'_>, cells: &Cells) -> bool {
    let program = forms.body.program;
    let Action::Parallel(_, space) = &program.steps[forms.body.head].action else { return false };
    space.field.is_some_and(|visited| program.have_same_cells(visited, cells.fields[0]))
        && forms.of_all(&cells.indices) == forms.of_all(&space.identity)
}
