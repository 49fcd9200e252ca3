//! Builds a parallel loop: the code that walks a chunk, row by row, with a run of iterations in the lanes.
//!
//! A *row* is the *lead* axis together with the *tail*: the axes inside it, which are too short to fill the lanes
//! by themselves. With no tail the lead index is linear. The axes outside the lead are uniform.

use fajin_vm::Scalar;
use fajin_vm::bytecode::{AtomicOp, Listing, Op, RANDOM_KEY_WORD, Ty};
use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::sharing::{Demotion, Pace, Sharing};
use super::sparse::Finding;
use super::{Flow, Identity, Walk};
use crate::ir::{ConstructId, Id, Ids, Kind, RegionId, Shape};
use crate::staged::{Action, Label, Local, Space, Value};

/// Rows of this length fill the lanes well enough by themselves.
const LONG_ROW: i64 = 32;
/// Once lanes span rows anyway, they may as well span enough of them for a whole batch.
const LONG_FUSED_ROW: i64 = 128;
/// Blocks of fewer cells are better spread across the lanes.
const FEWEST_CELLS_FOR_ROW: u64 = 8;
/// So few iterations run faster as scalar code.
const TOO_FEW_FOR_LANES: u64 = 2;

/// The byte in scratch memory of each local that iterations share.
type SharedCells = IndexMap<Local, u64, FxBuildHasher>;

/// The iteration of a parallel loop that is being built.
pub(super) struct Iteration<'p> {
    pub label: Label,
    pub sharing: &'p Sharing,
    /// The region that runs once for each chunk.
    pub chunk_region: RegionId,
    pub cells: SharedCells,
    /// For a loop over a sparse field that deactivates nothing, that field and the indices at which it is active.
    pub active_cell: Option<(u32, &'p [Value])>,
    /// The random key, if it changes from one page of blocks to the next. Nothing made from it may leave the loop.
    pub page_key: Option<Id>,
    pub links: FxHashMap<Finding, Id>,
}

#[derive(Clone, Copy)]
struct Axis {
    start: Id,
    end: Id,
    /// An `i64` that is not negative.
    length: Id,
}

struct Rows<'s> {
    outer: &'s [Axis],
    lead: Axis,
    tail: &'s [Axis],
    tail_length: i32,
    /// The `i64` count of iterations in a row.
    length: Id,
    one_lane: bool,
    /// The locals that leave their bytes of scratch memory for the length of a run.
    carried: Vec<(Local, u64)>,
}

impl<'p> Walk<'p, '_> {
    pub(super) fn parallel_loop(&mut self, label: Label, first_index: Value, space: &'p Space) {
        let (sharing, head) = (&self.survey.sharing[&label], self.position - 1);
        let Some((fallback, test)) = &sharing.fallback else {
            return self.version(label, first_index, space, sharing.pace, None);
        };
        let passes = self.passes(test);
        let fails = self.graph.compute(Op::NotBool, &[passes]);
        for (pace, condition) in [(sharing.pace, passes), (*fallback, fails)] {
            (self.position, self.site) = (head + 1, self.program.steps[head].site);
            self.graph.origin = Some(self.site);
            match self.graph.as_constant(condition) {
                Some(0) => self.skip_region(),
                known => {
                    let own = self.own_locals(label, head + 1);
                    own.iter().for_each(|local| self.locals[local.0 as usize] = None);
                    self.version(label, first_index, space, pace, known.is_none().then_some(condition));
                }
            }
        }
    }

    /// Builds the loop as a task, which with a `condition` runs only if that holds.
    fn version(&mut self, label: Label, first_index: Value, space: &'p Space, pace: Pace, condition: Option<Id>) {
        let sharing = &self.survey.sharing[&label];
        let mut axes: Vec<_> =
            space.bounds.iter().map(|&(start, end)| self.axis(self.value(start), self.value(end))).collect();
        let count = self.product(&axes);
        let is_descending = space.is_descending && pace.one_at_a_time;
        let listing = space.field.and_then(|field| self.listing(field, self.graph.as_constant(count)?, is_descending));
        if listing.is_some() {
            let (start, end) = (self.graph.int(0), self.graph.int(i32::MAX));
            axes.insert(0, self.axis(start, end));
        }
        let reductions: Vec<_> = sharing.locals.iter().filter_map(|&(local, op)| Some((local, op?))).collect();
        let (mut operands, cells) = self.share_locals(count, sharing);
        operands.extend(condition);
        self.known.forget_all();

        let construct = self.graph.open(Shape::Parallel, self.site);
        self.graph[construct].reductions =
            reductions.iter().map(|&(local, op)| (op, self.type_of_local(local))).collect();
        self.graph[construct].listing = listing;
        self.graph[construct].order = pace.order;
        let chunk_region = self.graph.region;
        let one_lane = pace.one_at_a_time
            || sharing.may_wait
            || self.graph.as_constant(count).is_some_and(|count| count <= TOO_FEW_FOR_LANES && listing.is_none());
        // Lanes that stay in one block share its link.
        let outermost_lead =
            usize::from(listing.is_some_and(|listing| listing.iterations_per_block >= FEWEST_CELLS_FOR_ROW));
        let (mut rows, serial) = (self.rows(&axes, outermost_lead, one_lane), self.identity);
        let none = SharedCells::default();
        let (carried, shared) = if sharing.is_serial { (&cells, &none) } else { (&none, &cells) };
        rows.carried = carried.iter().map(|(&local, &byte)| (local, byte)).collect();
        self.walk_chunk(&rows, |walk, indices, in_chunk, in_loop| {
            let (mut indices, mut in_loop) = (Ids::from_slice(indices), in_loop);
            if is_descending {
                in_loop = walk.mirror(&axes, &mut indices, listing, count, in_loop);
            }
            if let Some(listing) = listing {
                indices = walk.listed_digits(listing, &indices, chunk_region);
            }
            let active_cell = space.field.filter(|_| !sharing.may_deactivate).map(|field| (field, &space.identity[..]));
            walk.iteration = Some(Iteration {
                label,
                sharing,
                chunk_region,
                cells: shared.clone(),
                active_cell,
                page_key: listing
                    .map(|_| walk.graph.float(Kind::Argument(RANDOM_KEY_WORD), Ty::I64, &[], chunk_region)),
                links: FxHashMap::default(),
            });
            walk.identity =
                Identity { order: in_chunk, iteration: in_loop, stream: walk.graph.int(space.stream as i32) };
            walk.define(first_index, &indices);
            walk.body(&reductions)
        });
        (self.iteration, self.identity) = (None, serial);
        self.graph.close(construct, &operands);
        self.known.forget_all();
        self.collect_locals(construct, &reductions, &cells);
        self.apply_reduced_atomics(sharing);
    }

    /// Turns an iteration into the one that is as far from the end as it is from the start, and gives that one's number.
    fn mirror(&mut self, axes: &[Axis], indices: &mut Ids, listing: Option<Listing>, count: Id, number: Id) -> Id {
        let (zero, mut count) = (self.graph.int(0), self.graph.compute(Op::I64ToI32, &[count]));
        let mut ends: Ids = axes.iter().map(|axis| axis.end).collect();
        if let Some(listing) = listing {
            ends[0] = self.blocks_in_page(listing);
            count = self.graph.compute(Op::MulI32, &[ends[0], count]);
        }
        let mut mirrored = |start, end, index| {
            let (last, done) =
                (self.graph.with_int(Op::SubI32, end, 1), self.graph.compute(Op::SubI32, &[index, start]));
            self.graph.compute(Op::SubI32, &[last, done])
        };
        for ((index, axis), end) in indices.iter_mut().zip(axes).zip(ends) {
            *index = mirrored(axis.start, end, *index);
        }
        mirrored(zero, count, number)
    }

    /// Each reduction sums up in a local of the iteration first, so that the order of its additions does not depend
    /// on how many lanes there are.
    fn body(&mut self, reductions: &[(Local, AtomicOp)]) -> Flow {
        for &(local, op) in reductions {
            self.locals[local.0 as usize] = Some(self.constant(op.identity(self.type_of_local(local))));
        }
        let flow = self.region();
        for (number, &(local, _)) in (0..).zip(reductions).filter(|_| flow == Flow::Continues) {
            let value = self.current(local);
            self.graph.effect(Kind::Reduce(number), &[value]);
        }
        flow
    }

    /// Gives the operands of the loop, and puts the shared locals that are not reductions in scratch memory.
    fn share_locals(&mut self, count: Id, sharing: &Sharing) -> (Ids, SharedCells) {
        let (mut operands, mut cells) = (Ids::from_slice(&[count]), SharedCells::default());
        for &(local, op) in &sharing.locals {
            let value = self.current(local);
            match op {
                Some(op) if local.0 as usize >= self.program.locals.len() => {
                    operands.push(self.constant(op.identity(self.type_of_local(local))));
                }
                Some(_) => operands.push(value),
                None => {
                    cells.insert(local, self.scratch_bytes);
                    self.store_scratch(local, self.scratch_bytes, value);
                    self.scratch_bytes += 8;
                }
            }
        }
        (operands, cells)
    }

    fn collect_locals(&mut self, construct: ConstructId, reductions: &[(Local, AtomicOp)], cells: &SharedCells) {
        for (number, &(local, _)) in (0..).zip(reductions) {
            let total = self.graph.pin(Kind::Result(construct, number), Ty::of(self.type_of_local(local)), &[]);
            self.graph[construct].results.push(Some(total));
            self.locals[local.0 as usize] = Some(total);
        }
        for (&local, &byte) in cells {
            self.locals[local.0 as usize] = Some(self.load_scratch(local, byte));
        }
    }

    fn apply_reduced_atomics(&mut self, sharing: &'p Sharing) {
        for position in &sharing.reduced_atomics {
            let step = &self.program.steps[*position];
            if self.keep_pace(step).is_err() {
                return;
            }
            let (Action::Atomic(op, cells, _), Demotion::Reduced { stand_ins, reached }) =
                (&step.action, &sharing.atomics[position])
            else {
                unreachable!("only atomics are reduced")
            };
            (self.site, self.graph.origin) = (step.site, Some(step.site));
            let (totals, ty) = (self.current_all(stand_ins), self.type_of(step.result));
            // An update that no iteration reached must not report its index as out of range.
            let reached = match reached.map(|local| self.current(local)) {
                Some(flag) => self.graph.with_int(Op::NeI32, flag, 0),
                None => self.any_differs(&totals, op.identity(ty)),
            };
            let update = |walk: &mut Self| {
                walk.update_cells(*op, cells, &totals);
                walk.release_stores();
                Flow::Continues
            };
            self.choose(reached, &[], update, |_| Flow::Continues);
        }
    }

    /// Compares bits, because adding `0.0` changes a cell that holds `-0.0`.
    fn any_differs(&mut self, totals: &[Id], identity: Scalar) -> Id {
        let (ty, identity) = (identity.ty(), self.constant(identity));
        let (to_bits, differs) = if ty.bits() == 64 { (Op::F64ToBits, Op::NeI64) } else { (Op::F32ToBits, Op::NeI32) };
        totals.iter().fold(self.graph.boolean(false), |any, &total| {
            let pair = [total, identity].map(|id| if ty.is_float() { self.graph.compute(to_bits, &[id]) } else { id });
            let this = self.graph.compute(differs, &pair);
            self.graph.compute(Op::OrBool, &[any, this])
        })
    }

    fn axis(&mut self, start: Id, end: Id) -> Axis {
        let last = self.graph.compute(Op::MaxI32, &[start, end]);
        let length = self.graph.compute(Op::SubI32, &[last, start]);
        Axis { start, end, length: self.graph.compute(Op::U32ToI64, &[length]) }
    }

    fn product(&mut self, axes: &[Axis]) -> Id {
        let one = self.graph.constant(Ty::I64, 1);
        axes.iter().fold(one, |product, axis| self.graph.compute(Op::MulI64, &[product, axis.length]))
    }

    fn rows<'s>(&mut self, axes: &'s [Axis], outermost_lead: usize, one_lane: bool) -> Rows<'s> {
        let (mut lead, mut tail_length) = (axes.len() - 1, 1);
        while let Some(length) =
            self.graph.as_constant(axes[lead].length).filter(|&length| lead > outermost_lead && length > 0 && !one_lane)
        {
            let row = tail_length * length as i64;
            let is_long = if tail_length == 1 { row >= LONG_ROW || row % 16 == 0 } else { row >= LONG_FUSED_ROW };
            if is_long {
                break;
            }
            (lead, tail_length) = (lead - 1, row);
        }
        let length = self.product(&axes[lead..]);
        Rows {
            outer: &axes[..lead],
            lead: axes[lead],
            tail: &axes[lead + 1..],
            tail_length: tail_length as i32,
            length,
            one_lane,
            carried: Vec::new(),
        }
    }

    /// Calls `body` with the indices, and the iteration's numbers in the chunk and in the loop.
    fn walk_chunk(&mut self, rows: &Rows<'_>, body: impl FnOnce(&mut Self, &[Id], Id, Id) -> Flow) {
        let graph = &mut self.graph;
        let chunk = graph.effect(Kind::Chunk, &[]);
        let [begin, end] = [0, 1].map(|part| graph.numbered(Kind::Part(part), Ty::I64, &[chunk]));
        let size = graph.compute(Op::SubI64, &[end, begin]);
        let first_number = graph.compute(Op::I64ToI32, &[begin]);
        let numbered = |walk: &mut Self, indices: &[Id], in_chunk: Id| {
            let in_loop = walk.graph.compute(Op::AddI32, &[first_number, in_chunk]);
            body(walk, indices, in_chunk, in_loop)
        };
        if rows.outer.is_empty() {
            return self.run(rows, begin, size, numbered);
        }

        // The loop carries the position in the row, the iterations left, and the outer indices.
        let (mut rest, position) = self.divide_count(begin, rows.length);
        let mut first = Ids::from_slice(&[position, size]);
        for (number, axis) in rows.outer.iter().enumerate().rev() {
            let digit;
            (rest, digit) = if number == 0 { (rest, rest) } else { self.divide_count(rest, axis.length) };
            first.insert(2, self.offset_by(axis.start, digit));
        }
        let construct = self.graph.open(Shape::Loop, self.site);
        let carried: Ids = first.iter().map(|&value| self.graph.carry(construct, self.graph[value].ty)).collect();
        let (position, left, outer) = (carried[0], carried[1], &carried[2..]);
        outer.iter().zip(rows.outer).for_each(|(&index, axis)| self.assume_between(index, axis.start, axis.end));

        let room = self.graph.compute(Op::SubI64, &[rows.length, position]);
        let goes_on = self.graph.compute(Op::LtI64, &[room, left]);
        let length = self.graph.select(goes_on, room, left);
        let done = self.graph.compute(Op::SubI64, &[size, left]);
        self.run(rows, position, length, |walk, inner, in_run| {
            let in_chunk = walk.offset_by(in_run, done);
            numbered(walk, &[outer, inner].concat(), in_chunk)
        });
        self.exit_unless(goes_on, construct, &[]);

        let mut next =
            Ids::from_slice(&[self.graph.constant(Ty::I64, 0), self.graph.compute(Op::SubI64, &[left, room])]);
        let mut carries = self.graph.boolean(true);
        for (number, (&index, axis)) in outer.iter().zip(rows.outer).enumerate().rev() {
            let following = self.graph.with_int(Op::AddI32, index, 1);
            let advanced = self.graph.select(carries, following, index);
            carries = if number == 0 {
                self.graph.boolean(false)
            } else {
                self.graph.compute(Op::EqI32, &[advanced, axis.end])
            };
            next.insert(2, self.graph.select(carries, axis.start, advanced));
        }
        self.graph.repeat(construct, &next);
        self.graph.close(construct, &first);
    }

    /// Builds `length` iterations from `position` in a row, both `i64`. Calls `body` with the row's indices and the
    /// iteration's number in the run.
    fn run(&mut self, rows: &Rows<'_>, position: Id, length: Id, body: impl FnOnce(&mut Self, &[Id], Id) -> Flow) {
        // The lanes count along the lead axis, or the whole row, or from the lead index at which the run starts.
        let row_length = self.graph.as_constant(rows.length).and_then(|length| i32::try_from(length).ok());
        let (lead_start, start, bounds) = if rows.tail.is_empty() {
            (self.graph.int(0), self.offset_by(rows.lead.start, position), (rows.lead.start, rows.lead.end))
        } else if let Some(row_length) = row_length {
            (
                rows.lead.start,
                self.graph.compute(Op::I64ToI32, &[position]),
                (self.graph.int(0), self.graph.int(row_length)),
            )
        } else {
            let tail_length = self.graph.constant(Ty::I64, rows.tail_length as u64);
            let (passed, start) = self.divide_count(position, tail_length);
            let start = self.graph.compute(Op::I64ToI32, &[start]);
            (self.offset_by(rows.lead.start, passed), start, (self.graph.int(0), self.graph.int(i32::MAX)))
        };
        let end = self.offset_by(start, length);
        let iteration = |walk: &mut Self, counter: Id| {
            walk.assume_between(counter, bounds.0, bounds.1);
            let (mut rest, mut indices) = (counter, Ids::new());
            for axis in rows.tail.iter().rev() {
                let digit;
                (rest, digit) = walk
                    .graph
                    .floor_divide(rest, walk.graph.as_constant(axis.length).expect("the tail is static") as i32);
                indices.insert(0, walk.graph.compute(Op::AddI32, &[axis.start, digit]));
            }
            indices.insert(0, walk.graph.compute(Op::AddI32, &[lead_start, rest]));
            let in_run = walk.graph.compute(Op::SubI32, &[counter, start]);
            body(walk, &indices, in_run)
        };
        if rows.one_lane {
            let (locals, bytes): (Vec<_>, Vec<_>) = rows.carried.iter().copied().unzip();
            let first: Ids = rows.carried.iter().map(|&(local, byte)| self.load_scratch(local, byte)).collect();
            self.bind_all(&locals, &first);
            if self.count(start, end, &locals, iteration) == Flow::Continues {
                for ((local, byte), last) in locals.iter().zip(bytes).zip(self.current_all(&locals)) {
                    self.store_scratch(*local, byte, last);
                }
            }
        } else {
            let construct = self.graph.open(Shape::Lanes, self.site);
            let counter = self.graph.carry(construct, Ty::I32);
            iteration(self, counter);
            self.graph.close(construct, &[start, end]);
        }
    }

    /// The quotient and remainder of two `i64` counts.
    fn divide_count(&mut self, count: Id, divisor: Id) -> (Id, Id) {
        let quotient = self.graph.compute(Op::DivU64, &[count, divisor]);
        let whole = self.graph.compute(Op::MulI64, &[quotient, divisor]);
        (quotient, self.graph.compute(Op::SubI64, &[count, whole]))
    }

    /// An `i32` plus an `i64` count.
    pub(super) fn offset_by(&mut self, start: Id, count: Id) -> Id {
        let count = self.graph.compute(Op::I64ToI32, &[count]);
        self.graph.compute(Op::AddI32, &[start, count])
    }
}
