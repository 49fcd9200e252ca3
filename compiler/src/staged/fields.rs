//! Records accesses to fields and arrays, keeping the cells of an element together wherever their layout allows.

use std::sync::Arc;

use fajin_vm::ScalarType;
use fajin_vm::bytecode::{AtomicOp, Slot};
use fajin_vm::storage::ScalarField;
use smallvec::SmallVec;

use super::wide::{FROM_ZERO, axis_span};
use super::{Action, Array, Builder, Cells, CompareOp, Field, Value, Values};

/// The cells at one index: the components of a vector, a matrix or a struct, or some of them.
#[derive(Clone, Copy)]
pub struct Element<'a> {
    pub fields: Fields<'a>,
    /// One for each axis.
    pub indices: &'a [Value],
    /// Narrows the element to the one cell with this position, as `x[i][k]` does for a run-time `k`.
    /// The cells must have one type. With no such cell, a read gives zero and a write is dropped.
    pub choice: Option<Value>,
}

#[derive(Clone, Copy)]
pub enum Fields<'a> {
    Placed(&'a [ScalarField]),
    /// The components of the array's element with these positions, counted with its last axis fastest.
    OfArray(Array, &'a [usize]),
}

/// One cell of an element.
pub(super) struct Component {
    pub field: u32,
    /// Further indices, in an array whose elements are not packed.
    pub inner_indices: SmallVec<[usize; 2]>,
}

/// Which of an element's cells one step covers.
type Positions = SmallVec<[usize; 4]>;

type MakeAction<'a> = &'a dyn Fn(Cells, Values) -> Action;

impl Builder {
    /// A value for each cell.
    pub fn load(&mut self, element: Element<'_>) -> Vec<Value> {
        self.access(element, &[], &|cells, _| Action::Load(cells))
    }

    pub fn store(&mut self, element: Element<'_>, values: &[Value]) {
        self.access(element, values, &Action::Store);
    }

    /// Gives the old values. To subtract, add the negation.
    /// The compiler makes it a plain store or a reduction where it can.
    pub fn atomic(&mut self, op: AtomicOp, element: Element<'_>, values: &[Value]) -> Vec<Value> {
        self.access(element, values, &|cells, values| Action::Atomic(op, cells, values))
    }

    fn access(&mut self, element: Element<'_>, values: &[Value], action: MakeAction<'_>) -> Vec<Value> {
        let placed = |field| Component { field: self.field_number(field), inner_indices: SmallVec::new() };
        let components: SmallVec<[Component; 4]> = match element.fields {
            Fields::Placed(fields) => fields.iter().map(placed).collect(),
            Fields::OfArray(array, positions) => {
                positions.iter().map(|&position| self.array_component(array, position)).collect()
            }
        };
        let slot = self.field(&components[0]).slot;
        if let Slot::View(view) = &mut self.program.slots[slot as usize] {
            view.is_written |= !values.is_empty();
        }
        let indices = self.indices_into(components[0].field, element.indices);
        match element.choice.map(|choice| self.index(choice, &FROM_ZERO)) {
            Some(choice) if !self.are_evenly_spaced(&components) => {
                vec![self.access_by_cases(&components, &indices, choice, values, action)]
            }
            choice => self.access_groups(&components, &indices, choice, values, action),
        }
    }

    pub(super) fn indices_into(&mut self, field: u32, indices: &[Value]) -> Values {
        let narrow = |(axis, &index): (usize, _)| {
            let Field { slot, leaf } = &self.program.fields[field as usize];
            let valid = match self.program.slots[*slot as usize] {
                Slot::View(_) => FROM_ZERO,
                _ => axis_span(leaf.origin[axis], leaf.shape[axis]),
            };
            self.index(index, &valid)
        };
        indices.iter().enumerate().map(narrow).collect()
    }

    fn access_groups(
        &mut self,
        components: &[Component],
        indices: &[Value],
        choice: Option<Value>,
        values: &[Value],
        action: MakeAction<'_>,
    ) -> Vec<Value> {
        let mut results = vec![Value(0); if choice.is_some() { 1 } else { components.len() }];
        for mut group in self.group_by_layout(components) {
            let first = &components[group[0]];
            let (ty, rank) = (self.field(first).leaf.ty, self.field(first).leaf.shape.len());
            let inner = first.inner_indices.iter().map(|&index| self.int(ScalarType::I32, index as i128));
            let indices: Values = indices.iter().copied().chain(inner).collect();
            assert_eq!(indices.len(), rank);
            let fields = group.iter().map(|&position| components[position].field).collect();
            group.retain(|position| *position < results.len());
            let operands = group.iter().filter_map(|&position| values.get(position)).map(|&value| self.cast(value, ty));
            let step = action(Cells { fields, indices, choice }, operands.collect());
            let first = self.record(step, group.iter().map(|_| ty));
            (first.0..).zip(group).for_each(|(result, position)| results[position] = Value(result));
        }
        results
    }

    /// Chooses among cells that no stride connects, with a branch for each.
    fn access_by_cases(
        &mut self,
        components: &[Component],
        indices: &[Value],
        choice: Value,
        values: &[Value],
        action: MakeAction<'_>,
    ) -> Value {
        let zero = self.int(self.field(&components[0]).leaf.ty, 0);
        let result = self.local(zero);
        for (position, component) in (0..).zip(components.chunks(1)) {
            let position = self.int(ScalarType::I32, position);
            let is_chosen = self.compare(CompareOp::Eq, choice, position);
            let branch = self.begin_if(is_chosen);
            let value = self.access_groups(component, indices, None, values, action)[0];
            if !matches!(self.program.steps.last().map(|step| &step.action), Some(Action::Store(..))) {
                self.set(result, value);
            }
            self.end(branch);
        }
        self.get(result)
    }

    pub(super) fn field_number(&mut self, field: &ScalarField) -> u32 {
        let &mut (_, slot) = self.trees.entry(Arc::as_ptr(field.tree()).addr()).or_insert_with(|| {
            self.program.slots.push(field.tree().slot().clone());
            (Arc::clone(field.tree()), self.program.slots.len() as u32 - 1)
        });
        self.number_of(Field { slot, leaf: Arc::clone(field.leaf()) })
    }

    pub(super) fn number_of(&mut self, field: Field) -> u32 {
        *self.field_numbers.entry(field).or_insert_with_key(|field| {
            self.program.fields.push(field.clone());
            self.program.fields.len() as u32 - 1
        })
    }

    fn field(&self, component: &Component) -> &Field {
        &self.program.fields[component.field as usize]
    }

    fn group_by_layout(&self, components: &[Component]) -> SmallVec<[Positions; 1]> {
        let mut groups: SmallVec<[Positions; 1]> = SmallVec::new();
        for (position, component) in components.iter().enumerate() {
            let alike = |other: &Component| {
                component.inner_indices == other.inner_indices
                    && self.field(component).is_laid_out_like(self.field(other))
            };
            match groups.iter_mut().find(|group| alike(&components[group[0]])) {
                Some(group) => group.push(position),
                None => groups.push([position].into_iter().collect()),
            }
        }
        groups
    }

    fn are_evenly_spaced(&self, components: &[Component]) -> bool {
        let offset = |component| self.field(component).leaf.offset;
        let mut gaps = components.windows(2).map(|pair| offset(&pair[1]).checked_sub(offset(&pair[0])));
        let is_even = gaps.next().flatten().is_some_and(|first| gaps.all(|gap| gap == Some(first)));
        is_even && self.group_by_layout(components).len() == 1
    }
}
