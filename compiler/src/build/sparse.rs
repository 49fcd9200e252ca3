//! Builds the way to a sparse cell out of ordinary loads and stores: a load for each link, a store for each flag.
//! Only allocating a block and deactivating call the runtime.

use fajin_vm::ScalarType;
use fajin_vm::bytecode::{AtomicOp, Axis, Listing, Op, Slot, Ty};
use fajin_vm::storage::{Gate, GateKind, Leaf};
use smallvec::{SmallVec, smallvec};

use super::memory::{Address, Home};
use super::{Flow, Walk};
use crate::ir::{Id, Ids, Interval, Kind, RegionId};
use crate::staged::{Cells, SparseOp, Value};

/// A page is long enough to be worth sharing among threads, and short enough to stay in the cache.
const BLOCKS_PER_PAGE: u32 = 4096;

/// One cell of a sparse field or node.
pub(super) struct Target<'p> {
    pub slot: u32,
    pub leaf: &'p Leaf,
    /// Counted from the origin.
    pub index: Ids,
    pub digits: Ids,
    pub is_in_range: Id,
}

/// What an iteration has found out about a tree, and need not find out again.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum Finding {
    /// A link that floats, by where it is loaded from.
    Link { slot: u32, block: Option<u32>, offset: u64, indices: Ids },
    /// The link to a block that it has activated.
    Activated { slot: u32, block: u32, digits: Ids },
    /// The position of a cell that it has appended, by the type of the list's first block and the list's index.
    Appended { slot: u32, block: u32, list: Ids },
}

/// The address of each gate's entry, and where the cell lies.
pub(super) struct Way {
    entries: Vec<Address>,
    pub end: Home,
}

impl<'p> Walk<'p, '_> {
    /// The block and the digits of a cell, and whether its index is known to be in range.
    pub(super) fn block_of(&mut self, cells: &Cells, writes: bool) -> (Home, Ids, bool) {
        let target = self.target(cells, writes);
        let is_in_range = self.graph.as_constant(target.is_in_range).is_some_and(|word| word != 0);
        let active_since = self.where_known_active(cells);
        let home = if writes && active_since.is_none() {
            self.activate(&target, &target.leaf.gates)
        } else {
            // A link that another iteration activates leads to zeros of this field, as an inactive one does.
            self.way(&target, active_since.or(self.where_unchanging(&cells.fields)).filter(|_| is_in_range)).end
        };
        (home, target.digits, is_in_range)
    }

    pub(super) fn sparse(&mut self, op: SparseOp, cells: &Cells, result: Value) {
        let target = self.target(cells, matches!(op, SparseOp::Activate | SparseOp::Append));
        let gates = &target.leaf.gates;
        let list = gates.iter().rposition(|gate| matches!(gate.kind, GateKind::Length { .. }));
        let value = match (op, list) {
            (SparseOp::Activate, _) => {
                self.activate(&target, gates);
                return;
            }
            (SparseOp::Deactivate, _) => {
                let check = self.whole_index(&target);
                self.graph.effect(Kind::Deactivate { node: target.leaf.node.0, access: check.access }, &check.indices);
                return self.known.forget_all();
            }
            (SparseOp::IsActive, _) => self.is_active(&target),
            (SparseOp::Length, Some(list)) => {
                let way = self.way(&target, None);
                self.read_gate(&gates[list], &way.entries[list])
            }
            (SparseOp::Append, Some(list)) => {
                // The store that follows activates the list's own blocks.
                let home = self.activate(&target, &gates[..list]);
                let (length, one) = (self.entry(&target, list, home), self.graph.int(1));
                let position = self.update_gate(AtomicOp::Add, &length, one);
                self.note(appended(&target, list), position);
                position
            }
            (SparseOp::Length | SparseOp::Append, None) => unreachable!("only a dynamic node has lists"),
        };
        self.define(result, &[value]);
    }

    /// Only a loop that deactivates nothing keeps findings.
    fn note(&mut self, finding: Finding, value: Id) {
        let iteration = self.iteration.as_mut().filter(|iteration| !iteration.sharing.may_deactivate);
        iteration.into_iter().for_each(|iteration| _ = iteration.links.insert(finding.clone(), value));
    }

    /// What was noted in a region that is still open.
    fn recall(&self, finding: &Finding) -> Option<Id> {
        let value = *self.iteration.as_ref()?.links.get(finding)?;
        let (home, regions) = (self.graph[value].home, &self.graph);
        let mut open = std::iter::successors(Some(regions.region), |&region| Some(regions[region].parent));
        let depth = (regions[regions.region].depth).checked_sub(regions[home].depth)?;
        (open.nth(depth as usize) == Some(home)).then_some(value)
    }

    /// The region of the enclosing loop, if this is the very cell that it is visiting.
    fn where_known_active(&self, cells: &Cells) -> Option<RegionId> {
        let iteration = self.iteration.as_ref()?;
        let (visited, indices) = iteration.active_cell?;
        let is_same_node = self.program.have_same_cells(visited, cells.fields[0]);
        (is_same_node && self.all(indices) == self.all(&cells.indices)).then_some(iteration.chunk_region)
    }

    /// Also reports an index that is out of range. The accesses on the way see only some of its digits each.
    pub(super) fn target(&mut self, cells: &Cells, activates: bool) -> Target<'p> {
        let field = &self.program.fields[cells.fields[0] as usize];
        let (index, leaf) = (self.counted_from_origin(&field.leaf, cells), &*field.leaf);
        let mut is_in_range = self.graph.boolean(true);
        for (&index, &extent) in index.iter().zip(&leaf.shape) {
            let fits = self.graph.with_int(Op::LtU32, index, extent as i32);
            is_in_range = self.graph.compute(Op::AndBool, &[is_in_range, fits]);
        }
        let mut target = Target { slot: field.slot, leaf, digits: self.digits(leaf, &index), index, is_in_range };
        let strays = self.graph.compute(Op::NotBool, &[is_in_range]);
        self.when(strays, |walk| {
            let (check, zero) = (walk.whole_index(&target), walk.graph.int(0));
            walk.graph.effect(Kind::Store(check.access), &[&check.indices[..], &[zero]].concat());
        });
        // The first gate stops a stray write only if it sees the top digit of each axis, and no axis is padded.
        let first_digits = &leaf.digits[..leaf.gates.first().map_or(0, |gate| gate.digits)];
        let sees_all = (0..leaf.shape.len()).all(|axis| first_digits.iter().any(|digit| digit.axis == axis));
        if activates && !sees_all {
            let outside = self.graph.int(-1);
            let spoilt: Ids =
                target.index.iter().map(|&index| self.graph.select(is_in_range, index, outside)).collect();
            target.digits = self.digits(leaf, &spoilt);
        }
        target
    }

    /// An access that checks the program's index, and is never made when that is in range.
    fn whole_index(&mut self, target: &Target<'_>) -> Address {
        let first_writable = match &self.program.slots[target.slot as usize] {
            Slot::Sparse(blocks) => blocks[0].writable_from,
            _ => 0,
        };
        let axes = target.leaf.shape.iter().map(|&extent| Axis { extent, stride: 0 }).collect();
        self.address_in(
            Home { slot: target.slot, block: None },
            ScalarType::U8,
            axes,
            target.index.clone(),
            smallvec![first_writable],
        )
    }

    pub(super) fn when(&mut self, condition: Id, then: impl FnOnce(&mut Self)) {
        let then = |walk: &mut Self| {
            then(walk);
            Flow::Continues
        };
        if self.graph.as_constant(condition) != Some(0) {
            self.choose(condition, &[], then, |_| Flow::Continues);
        }
    }

    /// With `stable_in`, the links are loaded as pure values that may float out to that region.
    pub(super) fn way(&mut self, target: &Target<'_>, stable_in: Option<RegionId>) -> Way {
        self.way_through(target, &target.leaf.gates, stable_in)
    }

    /// The `gates` are the first of the target's.
    fn way_through(&mut self, target: &Target<'_>, gates: &[Gate], stable_in: Option<RegionId>) -> Way {
        let mut way = Way { entries: Vec::new(), end: Home { slot: target.slot, block: None } };
        for (number, gate) in gates.iter().enumerate() {
            let entry = self.entry(target, number, way.end);
            if let GateKind::Link { block } = gate.kind {
                let link = match stable_in {
                    Some(region) => self.floating_link(way.end, gate, &entry, region),
                    None => self.read_gate(gate, &entry),
                };
                way.end.block = Some((block, link));
            }
            way.entries.push(entry);
        }
        way
    }

    /// The target's entry in the gate with this number, which lies in `home`.
    fn entry(&mut self, target: &Target<'_>, number: usize, home: Home) -> Address {
        let (gates, gate) = (&target.leaf.gates, &target.leaf.gates[number]);
        let first = last_link(&gates[..number]).map_or(0, |(link, _)| gates[link].digits);
        let mut stride = gate.kind.cell().size() as u64;
        let mut axes: SmallVec<[Axis; 3]> = SmallVec::new();
        for digit in target.leaf.digits[first..gate.digits].iter().rev() {
            axes.insert(0, Axis { extent: digit.extent, stride });
            stride *= u64::from(digit.extent);
        }
        let mut indices = Ids::from_slice(&target.digits[first..gate.digits]);
        self.merge_axes(&mut axes, &mut indices);
        self.address_in(home, gate.kind.cell(), axes, indices, smallvec![gate.offset])
    }

    fn floating_link(&mut self, home: Home, gate: &Gate, entry: &Address, region: RegionId) -> Id {
        let (block, indices) = (home.block.map(|(block, _)| block), entry.indices.clone());
        let key = Finding::Link { slot: home.slot, block, offset: gate.offset, indices };
        if let Some(&link) = self.iteration.as_ref().and_then(|iteration| iteration.links.get(&key)) {
            return link;
        }
        let load = self.graph.float(Kind::Load(entry.access), Ty::Bool, &entry.indices, region);
        let link = self.parts(load, entry.access)[0];
        self.iteration.iter_mut().for_each(|iteration| _ = iteration.links.insert(key.clone(), link));
        link
    }

    fn read_gate(&mut self, gate: &Gate, entry: &Address) -> Id {
        let load = self.graph.effect(Kind::Load(entry.access), &entry.indices);
        let value = self.parts(load, entry.access)[0];
        match gate.kind {
            GateKind::Length { capacity, .. } => self.graph.with_int(Op::MinU32, value, capacity as i32),
            _ => value,
        }
    }

    fn update_gate(&mut self, op: AtomicOp, entry: &Address, value: Id) -> Id {
        self.locked(op, entry.access, &[&entry.indices[..], &[value]].concat(), &[])[0]
    }

    /// Opens `gates`, which are the first of the target's, and gives the block that they lead to.
    fn activate(&mut self, target: &Target<'_>, gates: &[Gate]) -> Home {
        let (home, last_link) = (self.activate_block(target, gates), last_link(gates));
        for (number, gate) in gates.iter().enumerate() {
            match gate.kind {
                // A block exists only while the flags above it are set.
                GateKind::Flag if last_link.is_none_or(|(link, _)| link < number) => {
                    let (entry, set) = (self.entry(target, number, home), self.graph.boolean(true));
                    self.graph.effect(Kind::Store(entry.access), &[&entry.indices[..], &[set]].concat());
                }
                GateKind::Length { axis: Some(axis), .. }
                    if self.recall(&appended(target, number)) != Some(target.index[axis]) =>
                {
                    let home = self.activate_block(target, &gates[..number]);
                    let entry = self.entry(target, number, home);
                    let (length, needed) =
                        (self.read_gate(gate, &entry), self.graph.with_int(Op::AddI32, target.index[axis], 1));
                    let is_short = self.graph.compute(Op::LtI32, &[length, needed]);
                    let must_grow = self.graph.compute(Op::AndBool, &[is_short, target.is_in_range]);
                    self.when(must_grow, |walk| _ = walk.update_gate(AtomicOp::Max, &entry, needed));
                }
                _ => {}
            }
        }
        home
    }

    /// As [`Self::activate`], but it sets no flag in that block and makes no list longer than the block needs.
    fn activate_block(&mut self, target: &Target<'_>, gates: &[Gate]) -> Home {
        let slot = target.slot;
        let Some((number, block)) = last_link(gates) else { return Home { slot, block: None } };
        let (gates, digits) = (&gates[..=number], &target.digits[..gates[number].digits]);
        let finding = Finding::Activated { slot, block, digits: digits.into() };
        if let Some(link) = self.recall(&finding) {
            return Home { slot, block: Some((block, link)) };
        }
        let activated = |walk: &mut Self| {
            let (_, link) = walk.way_through(target, gates, None).end.block.expect("the last gate is a link");
            walk.graph.pin(Kind::Activate { slot, block, site: walk.site }, Ty::I64, &[digits, &[link]].concat())
        };
        if digits.is_empty() {
            // No digit can tell the instruction of an index out of range.
            self.when(target.is_in_range, |walk| _ = activated(walk));
            return self.way_through(target, gates, None).end;
        }
        let link = activated(self);
        self.note(finding, link);
        Home { slot, block: Some((block, link)) }
    }

    /// Deactivating a cell closes all the gates below it, so the last link or flag speaks for those above.
    fn is_active(&mut self, target: &Target<'_>) -> Id {
        let (way, gates) = (self.way(target, None), &target.leaf.gates);
        let mut is_active = target.is_in_range;
        for (number, (gate, entry)) in gates.iter().zip(&way.entries).enumerate() {
            let is_open = match (gate.kind, way.end.block) {
                (GateKind::Length { axis: Some(axis), .. }, _) => {
                    let length = self.read_gate(gate, entry);
                    self.graph.compute(Op::LtI32, &[target.index[axis], length])
                }
                _ if number + 1 < gates.len() => continue,
                (GateKind::Link { .. }, Some((_, link))) => self.graph.with_int(Op::NeI64, link, 0),
                _ => self.read_gate(gate, entry),
            };
            is_active = self.graph.compute(Op::AndBool, &[is_active, is_open]);
        }
        is_active
    }

    /// For a loop over a field's active blocks. `None` if all its cells are in the root.
    pub(super) fn listing(&mut self, field: u32, iterations_per_block: u64, is_descending: bool) -> Option<Listing> {
        let field = &self.program.fields[field as usize];
        let (block @ 1.., width) = field.leaf.last_block() else { return None };
        let blocks =
            field.leaf.digits[..width].iter().fold(1, |blocks: u32, digit| blocks.saturating_mul(digit.extent));
        let (offset, blocks_per_page) = (self.scratch_bytes, blocks.min(BLOCKS_PER_PAGE));
        self.scratch_bytes +=
            (Listing::HEADER_BYTES + 4 * width as u64 * u64::from(blocks_per_page)).next_multiple_of(8);
        Some(Listing {
            tree: field.slot,
            block,
            iterations_per_block,
            scratch: self.scratch().slot,
            offset,
            blocks_per_page,
            is_descending,
        })
    }

    pub(super) fn blocks_in_page(&mut self, listing: Listing) -> Id {
        let header =
            self.address_in(self.scratch(), ScalarType::I32, smallvec![], smallvec![], smallvec![listing.offset]);
        let load = self.graph.effect(Kind::Load(header.access), &[]);
        self.parts(load, header.access)[0]
    }

    /// Replaces the first of a loop's indices, a block's number in the page, by the digits that lead to that block.
    pub(super) fn listed_digits(&mut self, listing: Listing, indices: &[Id], region: RegionId) -> Ids {
        let Slot::Sparse(blocks) = &self.program.slots[listing.tree as usize] else { unreachable!("it has links") };
        let (extents, mut digits) = (&blocks[listing.block as usize].extents, Ids::new());
        if !extents.is_empty() {
            let axes = smallvec![Axis { extent: listing.blocks_per_page, stride: 4 * extents.len() as u64 }];
            let components =
                (0..extents.len() as u64).map(|digit| listing.offset + Listing::HEADER_BYTES + 4 * digit).collect();
            let entry = self.address_in(self.scratch(), ScalarType::I32, axes, smallvec![indices[0]], components);
            let load = self.graph.float(Kind::Load(entry.access), Ty::Bool, &entry.indices, region);
            digits = self.parts(load, entry.access);
        }
        digits
            .iter()
            .zip(extents)
            .for_each(|(&digit, &extent)| self.graph.assume(digit, Interval::new(0, i64::from(extent) - 1)));
        digits.extend_from_slice(&indices[1..]);
        digits
    }
}

/// The number of the last of the gates that has links, and the type of block that they lead to.
fn last_link(gates: &[Gate]) -> Option<(usize, u32)> {
    let link = |(number, gate): (_, &Gate)| {
        if let GateKind::Link { block } = gate.kind { Some((number, block)) } else { None }
    };
    gates.iter().enumerate().rev().find_map(link)
}

/// For the list whose length is in the target's gate with this number.
fn appended(target: &Target<'_>, length: usize) -> Finding {
    let (gates, mut list) = (&target.leaf.gates, target.index.clone());
    if let GateKind::Length { axis: Some(axis), .. } = gates[length].kind {
        list.remove(axis);
    }
    let (_, block) = last_link(&gates[..length + 2]).expect("a list's link follows its length");
    Finding::Appended { slot: target.slot, block, list }
}
