//! Records array parameters, whose memory and shape arrive at launch.

use std::sync::Arc;

use fajin_vm::ScalarType;
use fajin_vm::bytecode::{Slot, ViewType};
use fajin_vm::storage::{Digit, Leaf, NodeId, View};
use smallvec::SmallVec;

use super::fields::Component;
use super::{Action, Builder, Field, ForLoop, Value};

/// All that a kernel's code depends on of an array argument. Views with equal types share it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct ArrayType {
    pub ty: ScalarType,
    /// Without the element's axes.
    pub rank: usize,
    pub element: SmallVec<[usize; 2]>,
    /// For an array of structs: the type of each component, and its byte in the element.
    members: Option<Arc<[(ScalarType, usize)]>>,
    layout: ViewType,
}

impl ArrayType {
    /// The view's last `element_rank` axes are its element's, and must not be empty.
    pub fn of(view: &View, element_rank: usize) -> Self {
        let rank = view.shape().len() - element_rank;
        let layout = ViewType::of(view, element_rank);
        Self { ty: view.ty(), rank, element: view.shape()[rank..].into(), members: None, layout }
    }

    /// The view's last axis is packed, and covers one struct in cells as wide as its widest member. The members must
    /// be aligned, and must not overlap.
    pub fn of_structs(view: &View, members: &Arc<[(ScalarType, usize)]>) -> Self {
        Self { members: Some(Arc::clone(members)), ..Self::of(view, 1) }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Array(usize);

impl Array {
    /// Among the views of a launch.
    pub fn number(self) -> usize {
        self.0
    }
}

#[derive(Clone)]
pub(super) struct ArrayParameter {
    ty: ArrayType,
    slot: u32,
    first_dimension: u32,
}

impl Builder {
    /// The kernel's next view.
    pub fn array_parameter(&mut self, ty: &ArrayType) -> Array {
        let slots = &mut self.program.slots;
        let first_dimension = slots.iter().map(Slot::dimensions).sum::<usize>() as u32;
        self.arrays.push(ArrayParameter { ty: ty.clone(), slot: slots.len() as u32, first_dimension });
        slots.push(Slot::View(ty.layout.clone()));
        Array(self.arrays.len() - 1)
    }

    /// An `i32`.
    pub fn extent(&mut self, array: Array, axis: usize) -> Value {
        let ArrayParameter { ty, first_dimension, .. } = &self.arrays[array.0];
        assert!(axis < ty.rank);
        self.record_value(Action::Extent(first_dimension + axis as u32), ScalarType::I32)
    }

    /// Opens a loop over every index of an array. A parallel one has the axis that is contiguous innermost.
    pub fn begin_array_for(&mut self, array: Array, parallel: bool) -> ForLoop {
        let ArrayType { rank, layout, .. } = &self.arrays[array.0].ty;
        let mut order: Vec<_> = (0..*rank).collect();
        fajin_vm::sorting::sort_by_key(&mut order, |&axis| parallel && layout.strides[axis] != 0);
        let zero = self.int(ScalarType::I32, 0);
        let bounds: Vec<_> = order.iter().map(|&axis| (zero, self.extent(array, axis))).collect();
        let mut opened = self.begin_for(&bounds, parallel);
        for (axis, index) in order.into_iter().zip(opened.indices.clone()) {
            opened.indices[axis] = index;
        }
        opened
    }

    pub(super) fn slot_of(&self, array: Array) -> u32 {
        self.arrays[array.0].slot
    }

    pub(super) fn rank_of(&self, array: Array) -> usize {
        self.arrays[array.0].ty.rank
    }

    /// The inverse of [`Self::array_component`].
    pub(super) fn array_position(&self, array: Array, field: u32, inner_indices: &[Value]) -> usize {
        let ArrayType { ty, element, members, .. } = &self.arrays[array.0].ty;
        let offset = self.program.fields[field as usize].leaf.offset as usize;
        if let Some(members) = members {
            return members.iter().position(|&(_, own)| own == offset).expect("the field is a member");
        }
        let inner = inner_indices.iter().map(|&index| self.as_constant(index).expect("it is static").to_int() as usize);
        let unpacked = inner.zip(element).fold(0, |position, (index, extent)| position * extent + index);
        unpacked + offset / ty.size()
    }

    /// `position` counts the element's components with its last axis fastest.
    pub(super) fn array_component(&mut self, array: Array, position: usize) -> Component {
        let ArrayParameter { ty: ArrayType { ty, rank, element, members, layout }, slot, .. } = &self.arrays[array.0];
        let (ty, offset) = members.as_ref().map_or((*ty, position * ty.size()), |members| members[position]);
        assert!(offset < element.iter().product::<usize>() * layout.cell_bytes as usize);
        let is_packed = layout.strides.len() == *rank;
        let index = |axis: usize| position / element[axis + 1..].iter().product::<usize>() % element[axis];
        let inner_indices = (0..if is_packed { 0 } else { element.len() }).map(index).collect();
        let digits: Vec<_> = layout
            .axes()
            .enumerate()
            .map(|(axis, given)| Digit { axis, extent: given.extent, weight: 1, stride: given.stride })
            .collect();
        let leaf = Leaf {
            ty,
            offset: if is_packed { offset as u64 } else { 0 },
            shape: digits.iter().map(|digit| digit.extent).collect(),
            origin: vec![0; digits.len()],
            digits,
            gates: Vec::new(),
            node: NodeId::ROOT,
            word_digits: 0,
        };
        Component { field: self.number_of(Field { slot: *slot, leaf: Arc::new(leaf) }), inner_indices }
    }
}
