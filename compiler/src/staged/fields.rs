//! Records accesses to fields and arrays, keeping the cells of an element together wherever their layout allows.

use std::sync::Arc;

use fajin_vm::ScalarType;
use fajin_vm::bytecode::{AtomicOp, Slot};
use fajin_vm::storage::ScalarField;
use smallvec::{SmallVec, smallvec};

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

/// What an access does, with a value for each cell that it reaches.
#[derive(Clone, Copy)]
pub(super) enum Operation<'a> {
    Load,
    Store(&'a [Value]),
    /// With the guards, if the op has them.
    Atomic(AtomicOp, &'a [Value], Option<&'a [Value]>),
}

impl<'a> Operation<'a> {
    /// Its part for one cell.
    pub fn only(self, at: usize) -> Self {
        match self {
            Self::Load => self,
            Self::Store(values) => Self::Store(&values[at..=at]),
            Self::Atomic(op, values, guards) => Self::Atomic(op, &values[at..=at], guards.map(|all| &all[at..=at])),
        }
    }
}

impl Builder {
    /// A value for each cell.
    pub fn load(&mut self, element: Element<'_>) -> Vec<Value> {
        self.access(element, Operation::Load)
    }

    pub fn store(&mut self, element: Element<'_>, values: &[Value]) {
        self.access(element, Operation::Store(values));
    }

    /// For an op with no guard. Gives the old values. To subtract, add the negation.
    /// The compiler makes it a plain store or a reduction where it can.
    pub fn atomic(&mut self, op: AtomicOp, element: Element<'_>, values: &[Value]) -> Vec<Value> {
        assert!(!op.is_guarded());
        self.access(element, Operation::Atomic(op, values, None))
    }

    /// Writes each cell that holds what is expected of it, and gives the old values.
    pub fn compare_exchange(&mut self, element: Element<'_>, expected: &[Value], values: &[Value]) -> Vec<Value> {
        self.access(element, Operation::Atomic(AtomicOp::CompareExchange, values, Some(expected)))
    }

    pub(super) fn access(&mut self, element: Element<'_>, operation: Operation<'_>) -> Vec<Value> {
        if let Fields::Placed(fields) = element.fields
            && fields.iter().any(|field| field.packing().is_some())
        {
            let Some(choice) = element.choice.map(|choice| self.index(choice, &FROM_ZERO)) else {
                return self.access_packed(fields, element.indices, operation);
            };
            let case =
                |builder: &mut Self, at: usize| builder.access_packed(&fields[at..=at], element.indices, operation)[0];
            return vec![self.access_by_cases(fields.len(), fields[0].ty(), choice, operation, &case)];
        }
        let placed = |field| Component { field: self.field_number(field), inner_indices: SmallVec::new() };
        let components: SmallVec<[Component; 4]> = match element.fields {
            Fields::Placed(fields) => fields.iter().map(placed).collect(),
            Fields::OfArray(array, positions) => {
                positions.iter().map(|&position| self.array_component(array, position)).collect()
            }
        };
        let indices = self.indices_into(components[0].field, element.indices);
        match element.choice.map(|choice| self.index(choice, &FROM_ZERO)) {
            Some(choice) if !self.are_evenly_spaced(&components) => {
                let case = |builder: &mut Self, at: usize| {
                    builder.access_groups(&components[at..=at], &indices, None, operation)[0]
                };
                vec![self.access_by_cases(
                    components.len(),
                    self.field(&components[0]).leaf.ty,
                    choice,
                    operation,
                    &case,
                )]
            }
            choice => self.access_groups(&components, &indices, choice, operation),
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
        operation: Operation<'_>,
    ) -> Vec<Value> {
        let mut results = vec![Value(0); if choice.is_some() { 1 } else { components.len() }];
        let groups = match operation {
            Operation::Atomic(.., Some(_)) if choice.is_none() => {
                (0..components.len()).map(|at| smallvec![at]).collect()
            }
            _ => self.group_by_layout(components),
        };
        for mut group in groups {
            let first = &components[group[0]];
            let (ty, rank) = (self.field(first).leaf.ty, self.field(first).leaf.shape.len());
            let inner = first.inner_indices.iter().map(|&index| self.int(ScalarType::I32, index as i128));
            let indices: Values = indices.iter().copied().chain(inner).collect();
            assert_eq!(indices.len(), rank);
            let fields = group.iter().map(|&position| components[position].field).collect();
            group.retain(|position| *position < results.len());
            let mut typed =
                |values: &[Value]| -> Values { group.iter().map(|&at| self.cast(values[at], ty)).collect() };
            let cells = Cells { fields, indices, choice };
            let step = match operation {
                Operation::Load => Action::Load(cells),
                Operation::Store(values) => Action::Store(cells, typed(values)),
                Operation::Atomic(op, values, guards) => {
                    Action::Atomic(op, cells, [values].into_iter().chain(guards).flat_map(typed).collect())
                }
            };
            let first = self.record(step, group.iter().map(|_| ty));
            (first.0..).zip(group).for_each(|(result, position)| results[position] = Value(result));
        }
        results
    }

    /// Chooses among cells that no stride connects, with a branch for each.
    fn access_by_cases(
        &mut self,
        count: usize,
        ty: ScalarType,
        choice: Value,
        operation: Operation<'_>,
        case: &dyn Fn(&mut Self, usize) -> Value,
    ) -> Value {
        let zero = self.int(ty, 0);
        let result = self.local(zero);
        for position in 0..count {
            let number = self.int(ScalarType::I32, position as i128);
            let is_chosen = self.compare(CompareOp::Eq, choice, number);
            let branch = self.begin_if(is_chosen);
            let value = case(self, position);
            if !matches!(operation, Operation::Store(_)) {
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
