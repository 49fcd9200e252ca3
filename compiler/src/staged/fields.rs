//! Records accesses to fields, keeping the cells of an element together wherever their layout allows.

use std::sync::Arc;

use fajin_vm::ScalarType;
use fajin_vm::bytecode::AtomicOp;
use fajin_vm::storage::ScalarField;
use smallvec::SmallVec;

use super::{Action, Builder, Cells, CompareOp, Field, Value, Values};

/// The cells at one index of some fields: the components of a vector, a matrix or a struct, or some of them.
#[derive(Clone, Copy)]
pub struct Element<'a> {
    pub fields: &'a [ScalarField],
    /// One for each axis of the fields.
    pub indices: &'a [Value],
    /// Narrows the element to one cell, of the field with this position, as `x[i][k]` does for a run-time `k`.
    /// The fields must have one type. With no such field, a read gives zero and a write is dropped.
    pub choice: Option<Value>,
}

/// Which of an element's cells one step covers.
type Positions = SmallVec<[usize; 4]>;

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

    fn access(
        &mut self,
        element: Element<'_>,
        values: &[Value],
        action: &dyn Fn(Cells, Values) -> Action,
    ) -> Vec<Value> {
        assert!(element.fields.iter().all(|field| field.shape().len() == element.indices.len()));
        let groups = group_by_layout(element.fields);
        if let Some(choice) = element.choice
            && !(groups.len() == 1 && evenly_spaced(element.fields))
        {
            return vec![self.access_by_cases(element, choice, values, action)];
        }
        let indices: Values = element.indices.iter().map(|&index| self.index(index)).collect();
        let choice = element.choice.map(|choice| self.index(choice));
        let mut results = vec![Value(0); if choice.is_some() { 1 } else { element.fields.len() }];
        for mut group in groups {
            let ty = element.fields[group[0]].ty();
            let fields = group.iter().map(|&position| self.field_number(&element.fields[position])).collect();
            group.retain(|position| *position < results.len());
            let operands = group.iter().filter_map(|&position| values.get(position)).map(|&value| self.cast(value, ty));
            let step = action(Cells { fields, indices: indices.clone(), choice }, operands.collect());
            let first = self.record(step, group.iter().map(|_| ty));
            (first.0..).zip(group).for_each(|(result, position)| results[position] = Value(result));
        }
        results
    }

    /// Chooses among fields that no stride connects, with a branch for each.
    fn access_by_cases(
        &mut self,
        element: Element<'_>,
        choice: Value,
        values: &[Value],
        action: &dyn Fn(Cells, Values) -> Action,
    ) -> Value {
        let zero = self.int(element.fields[0].ty(), 0);
        let result = self.local(zero);
        for (position, fields) in (0..).zip(element.fields.chunks(1)) {
            let position = self.int(ScalarType::I32, position);
            let is_chosen = self.compare(CompareOp::Eq, choice, position);
            let branch = self.begin_if(is_chosen);
            let value = self.access(Element { fields, choice: None, ..element }, values, action)[0];
            self.set(result, value);
            self.end(branch);
        }
        self.get(result)
    }

    pub(super) fn field_number(&mut self, field: &ScalarField) -> u32 {
        let slot = self.trees.iter().position(|tree| Arc::ptr_eq(tree, field.tree())).unwrap_or_else(|| {
            self.trees.push(Arc::clone(field.tree()));
            self.program.trees.push(field.tree().slot().clone());
            self.trees.len() - 1
        }) as u32;
        let fields = &mut self.program.fields;
        fields.iter().position(|known| known.slot == slot && Arc::ptr_eq(&known.leaf, field.leaf())).unwrap_or_else(
            || {
                fields.push(Field { slot, leaf: Arc::clone(field.leaf()) });
                fields.len() - 1
            },
        ) as u32
    }
}

fn group_by_layout(fields: &[ScalarField]) -> SmallVec<[Positions; 1]> {
    let mut groups: SmallVec<[Positions; 1]> = SmallVec::new();
    for (position, field) in fields.iter().enumerate() {
        let alike = |other: &ScalarField| {
            let (a, b) = (field.leaf(), other.leaf());
            Arc::ptr_eq(field.tree(), other.tree())
                && a.ty == b.ty
                && a.digits == b.digits
                && a.origin == b.origin
                && a.gates == b.gates
        };
        match groups.iter_mut().find(|group| alike(&fields[group[0]])) {
            Some(group) => group.push(position),
            None => groups.push([position].into_iter().collect()),
        }
    }
    groups
}

fn evenly_spaced(fields: &[ScalarField]) -> bool {
    let mut gaps = fields.windows(2).map(|pair| pair[1].leaf().offset.checked_sub(pair[0].leaf().offset));
    gaps.next().flatten().is_some_and(|first| gaps.all(|gap| gap == Some(first)))
}
