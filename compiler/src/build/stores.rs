//! Holds stores back through straight code. Those to the components of one element then become one store, and one that
//! is overwritten is never made.
//!
//! Invariant: nothing is held when a construct opens or a region ends, or when anything could read the cell.

use fajin_vm::bytecode::Access;
use smallvec::SmallVec;

use super::Walk;
use super::memory::Address;
use crate::ir::{Id, Ids, Kind};
use crate::staged::Cells;

/// More than this many would keep too many values alive.
const MOST_HELD: usize = 32;

pub(super) struct HeldStore {
    field: u32,
    indices: Ids,
    value: Id,
    /// Of the first store to the cell.
    address: Address,
}

impl Walk<'_, '_> {
    pub(super) fn store(&mut self, cells: &Cells, values: &[Id]) {
        if let Some(chosen) = self.chosen(cells) {
            return self.store(&chosen, values);
        }
        let (options, given) = (self.program.options, self.all(&cells.indices));
        let is_dense = self.program.fields[cells.fields[0] as usize].leaf.gates.is_empty();
        // Another thread may be waiting to see these stores, in their order.
        let may_wait = self.iteration.as_ref().is_some_and(|iteration| iteration.sharing.may_wait);
        let may_hold =
            is_dense && !may_wait && cells.choice.is_none() && !options.aliasing.is_possible() && !options.strict;
        let writes_elsewhere = |held: &HeldStore| cells.fields.contains(&held.field) && held.indices != given;
        if !may_hold || self.held.len() >= MOST_HELD || self.held.iter().any(writes_elsewhere) {
            self.release_stores();
        }
        let address = self.address(cells, true);
        if may_hold {
            for (&field, &value) in cells.fields.iter().zip(values) {
                match self.held.iter_mut().find(|held| held.field == field) {
                    Some(held) => held.value = value,
                    None => {
                        self.held.push(HeldStore { field, indices: given.clone(), value, address: address.clone() })
                    }
                }
            }
        } else {
            self.graph.effect(Kind::Store(address.access), &[&address.indices, values].concat());
        }
        self.known.forget(&cells.fields);
        // A write out of range is dropped, so the cell would still read zero.
        if address.is_in_range && cells.choice.is_none() {
            self.known.remember(self.graph[self.graph.region].depth, &cells.fields, &given, values);
        }
    }

    pub(super) fn release_stores_to(&mut self, fields: &[u32]) {
        if self.held.iter().any(|held| fields.contains(&held.field)) {
            self.release_stores();
        }
    }

    pub(super) fn release_stores(&mut self) {
        let fields = &self.program.fields;
        while let Some(first) = self.held.first() {
            let (like, indices, address) =
                (&fields[first.field as usize], first.indices.clone(), first.address.clone());
            let belongs =
                |held: &mut HeldStore| held.indices == indices && fields[held.field as usize].is_laid_out_like(like);
            let offset = |held: &HeldStore| fields[held.field as usize].leaf.offset;
            let mut element: SmallVec<[_; 4]> = self.held.extract_if(.., belongs).collect();
            fajin_vm::sorting::sort_by_key(&mut element, offset);
            let components = element.iter().map(offset).collect();
            self.graph.accesses.push(Access { components, ..self.graph.accesses[address.access as usize].clone() });
            let operands: Ids = address.indices.into_iter().chain(element.iter().map(|held| held.value)).collect();
            self.graph.effect(Kind::Store(self.graph.accesses.len() as u32 - 1), &operands);
        }
    }
}
