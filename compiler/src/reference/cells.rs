//! Reaches the cells of fields and views through the host's accessors, which share no code with a kernel's.

use std::ops::Range;
use std::sync::Arc;

use fajin_vm::bytecode::Slot;
use fajin_vm::storage::{Node, NodeId, ScalarField, View};
use fajin_vm::{Scalar, ScalarType};
use smallvec::SmallVec;

use super::{Launch, Scalars, Stop, index_scalar};
use crate::staged::{Field, Program, SparseOp};

pub(super) type Index = SmallVec<[i64; 4]>;

/// Gives a cell's new value from its position among those accessed, and its old value.
pub(super) type Change<'a> = &'a dyn Fn(usize, Scalar) -> Scalar;

pub(super) struct Memory<'a> {
    program: &'a Program,
    views: &'a [View],
    /// For each of the program's fields.
    places: Vec<Place<'a>>,
}

enum Place<'a> {
    /// Or the cells of a node.
    Field(ScalarField),
    /// With the indices of one component of a packed element.
    View(&'a View, Vec<usize>),
}

/// Every index within the bounds, the last axis fastest.
pub(super) fn product(bounds: &[Range<i64>]) -> impl Iterator<Item = Index> {
    let length = |axis: &Range<i64>| (axis.end - axis.start).max(0);
    (0..bounds.iter().map(length).product()).map(move |mut rest: i64| {
        let mut index: Index = bounds.iter().map(|axis| axis.start).collect();
        for (index, axis) in index.iter_mut().zip(bounds).rev() {
            (*index, rest) = (*index + rest % length(axis), rest / length(axis));
        }
        index
    })
}

impl Place<'_> {
    /// `None` if the index is out of range.
    fn get(&self, index: &[i64]) -> Option<Scalar> {
        match self {
            Self::Field(field) => field.get(index).ok(),
            Self::View(view, inner) => view.get(&whole_index(index, inner)).ok(),
        }
    }

    fn set(&self, index: &[i64], value: Scalar) {
        let outcome = match self {
            Self::Field(field) => field.set(index, value),
            Self::View(view, inner) => view.set(&whole_index(index, inner), value),
        };
        outcome.expect("the cell has just been read");
    }
}

fn whole_index(outer: &[i64], inner: &[usize]) -> SmallVec<[usize; 6]> {
    outer.iter().map(|&index| index as usize).chain(inner.iter().copied()).collect()
}

impl<'a> Memory<'a> {
    pub fn new(program: &'a Program, launch: &Launch<'a>) -> Self {
        let (trees, views) = (launch.arguments.trees, launch.arguments.views);
        let place = |Field { slot, leaf }: &Field| {
            let (before, slot) = (&program.slots[..*slot as usize], &program.slots[*slot as usize]);
            let views_before = before.iter().filter(|slot| matches!(slot, Slot::View(_))).count();
            if let Slot::View(_) = slot {
                let view = &views[views_before];
                let element: Vec<_> = view.shape()[slot.dimensions()..].iter().map(|&end| 0..end as i64).collect();
                let inner = product(&element).nth(leaf.offset as usize / leaf.ty.size()).expect("it is a component");
                return Place::View(view, inner.iter().map(|&index| index as usize).collect());
            }
            let tree = &trees[before.len() - views_before];
            let field = launch.fields.iter().find(|field| Arc::ptr_eq(field.tree(), tree) && field.leaf() == leaf);
            Place::Field(field.map(ScalarField::words).unwrap_or_else(|| tree.node(leaf.node).cells()))
        };
        Self { program, views, places: program.fields.iter().map(place).collect() }
    }

    pub fn extent(&self, dimension: u32) -> i64 {
        let slots = self.program.slots.iter().filter(|slot| matches!(slot, Slot::View(_)));
        let mut extents = slots.zip(self.views).flat_map(|(slot, view)| &view.shape()[..slot.dimensions()]);
        *extents.nth(dimension as usize).expect("a view has this dimension") as i64
    }

    /// What an index out of range gives.
    fn stray<T>(&self, lenient: T) -> Result<T, Stop> {
        if self.program.options.strict { Err(Stop::Fault) } else { Ok(lenient) }
    }

    /// Gives the old values.
    pub fn access(
        &self,
        fields: &[u32],
        index: &[i64],
        choice: Option<i64>,
        change: Option<Change<'_>>,
    ) -> Result<Scalars, Stop> {
        let zero = Scalar::from_int(self.program.fields[fields[0] as usize].leaf.ty, 0);
        let chosen = match choice.map(|choice| fields.get(choice as usize)) {
            None => fields,
            Some(Some(field)) => std::slice::from_ref(field),
            Some(None) => {
                // The write is dropped, but it activates its element first.
                self.access(&fields[..1], index, None, change.and(Some(&|_, old| old)))?;
                return self.stray([zero].into_iter().collect());
            }
        };
        let one = |(position, &field): (usize, &u32)| {
            let place = &self.places[field as usize];
            let Some(old) = place.get(index) else { return self.stray(zero) };
            change.inspect(|change| place.set(index, change(position, old)));
            Ok(old)
        };
        chosen.iter().enumerate().map(one).collect()
    }

    fn field(&self, field: u32) -> &ScalarField {
        let Place::Field(field) = &self.places[field as usize] else { unreachable!("a view is not sparse") };
        field
    }

    pub fn sparse(&self, op: SparseOp, field: u32, index: &[i64]) -> Result<Option<Scalar>, Stop> {
        let field = self.field(field);
        let index: Index = index.iter().zip(field.origin()).map(|(index, &origin)| index - i64::from(origin)).collect();
        let (node, boolean) = (field.node(), |value: bool| Scalar::from_int(ScalarType::U1, value.into()));
        let length = |length: u32| Some(index_scalar(length.into()));
        let (outcome, lenient) = match op {
            SparseOp::IsActive => (node.is_active(&index).map(|active| Some(boolean(active))), Some(boolean(false))),
            SparseOp::Activate => (node.activate(&index).map(|()| None), None),
            SparseOp::Deactivate => (node.deactivate(&index).map(|()| None), None),
            SparseOp::Length => (node.length(&index).map(length), length(0)),
            SparseOp::Append => (node.length(&index).inspect(|&old| grow(&node, &index, old)).map(length), length(0)),
        };
        outcome.or_else(|_| self.stray(lenient))
    }

    /// The digits that lead to each active block of a field, in order. `None` if its cells are in the root.
    pub fn active_blocks(&self, field: u32) -> Option<Vec<Vec<i64>>> {
        let field = self.field(field);
        let last_block @ (1.., _) = field.leaf().last_block() else { return None };
        let mut nodes = (0..).map(|id| field.tree().node(NodeId(id)));
        let pointer = nodes.find(|node| node.cells().leaf().last_block() == last_block)?;
        let leaf = Arc::clone(pointer.cells().leaf());
        let is_active = |digits: &Index| {
            let mut index = vec![0; leaf.shape.len()];
            leaf.digits
                .iter()
                .zip(digits)
                .for_each(|(digit, value)| index[digit.axis] += i64::from(digit.weight) * value);
            pointer.is_active(&index) == Ok(true)
        };
        let bounds: Vec<_> = leaf.digits.iter().map(|digit| 0..digit.extent.into()).collect();
        Some(product(&bounds).filter(is_active).map(Index::into_vec).collect())
    }
}

/// Activates the cell after the last of a list that runs along its field's last axis, unless the list is full.
fn grow(lists: &Node, index: &[i64], length: u32) {
    // The lists are followed by their tables of chunks, and then by the chunks.
    let cells = lists.cells().tree().node(NodeId(lists.id().0 + 2));
    let _ = cells.activate(&[index, &[length.into()]].concat());
}
