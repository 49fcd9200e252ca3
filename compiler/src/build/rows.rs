//! Builds the code that walks a chunk of a parallel loop, row by row, with a run of iterations in the lanes.
//!
//! A *row* is the *lead* axis together with the *tail*: the axes inside it, which are too short to fill the lanes
//! by themselves. With no tail the lead index is linear. The axes outside the lead are uniform.

use fajin_vm::bytecode::{Form, Listing, Op, Ty};

use super::{Flow, Walk};
use crate::ir::{Id, Ids, Kind, Shape};
use crate::staged::Local;

/// Rows of this length fill the lanes well enough by themselves.
const LONG_ROW: i64 = 32;
/// Once lanes span rows anyway, they may as well span enough of them for a whole batch.
const LONG_FUSED_ROW: i64 = 128;

#[derive(Clone, Copy)]
pub(super) struct Axis {
    pub start: Id,
    pub end: Id,
    /// An `i64` that is not negative.
    pub length: Id,
}

pub(super) struct Rows<'s> {
    pub outer: &'s [Axis],
    pub lead: Axis,
    tail: &'s [Axis],
    tail_length: i32,
    /// The `i64` count of iterations in a row.
    pub length: Id,
    pub form: Form,
    pub skew: i32,
    /// The locals that leave their bytes of scratch memory for the length of a run.
    pub carried: Vec<(Local, u64)>,
}

/// Where an iteration is, as `i32` values.
#[derive(Clone, Copy)]
pub(super) struct Numbers {
    pub in_run: Id,
    pub in_chunk: Id,
    /// The low bits.
    pub in_loop: Id,
}

impl Walk<'_, '_> {
    /// Turns an iteration into the one that is as far from the end as it is from the start, and gives that one's number.
    pub(super) fn mirror(
        &mut self,
        axes: &[Axis],
        indices: &mut Ids,
        listing: Option<Listing>,
        count: Id,
        number: Id,
    ) -> Id {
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

    pub(super) fn axis(&mut self, start: Id, end: Id) -> Axis {
        let last = self.graph.compute(Op::MaxI32, &[start, end]);
        let length = self.graph.compute(Op::SubI32, &[last, start]);
        Axis { start, end, length: self.graph.compute(Op::U32ToI64, &[length]) }
    }

    pub(super) fn product(&mut self, axes: &[Axis]) -> Id {
        let one = self.graph.constant(Ty::I64, 1);
        axes.iter().fold(one, |product, axis| self.graph.compute(Op::MulI64, &[product, axis.length]))
    }

    pub(super) fn rows<'s>(&mut self, axes: &'s [Axis], outermost_lead: usize, form: Form) -> Rows<'s> {
        let (mut lead, mut tail_length) = (axes.len() - 1, 1);
        while let Some(length) =
            self.graph.as_constant(axes[lead].length).filter(|&length| lead > outermost_lead && length > 0)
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
            form,
            skew: 0,
            carried: Vec::new(),
        }
    }

    /// Its first iteration and its size, as `i64`.
    pub(super) fn chunk(&mut self) -> (Id, Id) {
        let chunk = self.graph.effect(Kind::Chunk, &[]);
        let [begin, end] = [0, 1].map(|part| self.graph.numbered(Kind::Part(part), Ty::I64, &[chunk]));
        (begin, self.graph.compute(Op::SubI64, &[end, begin]))
    }

    /// How far along each axis an `i64` count of iterations leads.
    pub(super) fn digits_of_count(&mut self, axes: &[Axis], mut count: Id) -> Ids {
        let mut digits = Ids::new();
        for axis in axes[1..].iter().rev() {
            let digit;
            (count, digit) = self.divide_count(count, axis.length);
            digits.insert(0, digit);
        }
        digits.insert(0, count);
        digits
    }

    /// Calls `body` with the indices.
    pub(super) fn walk_chunk(&mut self, rows: &Rows<'_>, body: impl FnOnce(&mut Self, &[Id], Numbers) -> Flow) {
        let (begin, size) = self.chunk();
        let numbered = |walk: &mut Self, indices: &[Id], in_run: Id, in_chunk: Id| {
            let in_loop = walk.offset_by(in_chunk, begin);
            body(walk, indices, Numbers { in_run, in_chunk, in_loop })
        };
        if rows.outer.is_empty() {
            return self.run(rows, begin, size, |walk, indices, in_run| numbered(walk, indices, in_run, in_run));
        }

        // The loop carries the position in the row, the iterations left, and the outer indices.
        let (whole_rows, position) = self.divide_count(begin, rows.length);
        let mut first = Ids::from_slice(&[position, size]);
        for (axis, digit) in rows.outer.iter().zip(self.digits_of_count(rows.outer, whole_rows)) {
            first.push(self.offset_by(axis.start, digit));
        }
        let construct = self.graph.open(Shape::Loop, self.site);
        let carried: Ids = first.iter().map(|&value| self.graph.carry(construct, self.graph[value].ty)).collect();
        let (position, left, outer) = (carried[0], carried[1], &carried[2..]);
        outer.iter().zip(rows.outer).for_each(|(&index, axis)| self.assume_between(index, axis.start, axis.end));

        let (mut room, mut height) = (self.graph.compute(Op::SubI64, &[rows.length, position]), self.graph.int(1));
        let last_outer = outer.len() - 1;
        if rows.form.band() > 1 {
            (room, height) = self.band(rows, outer[last_outer], room, left);
        }
        let goes_on = self.graph.compute(Op::LtI64, &[room, left]);
        let length = self.graph.select(goes_on, room, left);
        let done = self.graph.compute(Op::SubI64, &[size, left]);
        let iteration = |walk: &mut Self, row: Id, inner: &[Id], in_run: Id| {
            let in_chunk = walk.offset_by(in_run, done);
            numbered(walk, &[&outer[..last_outer], &[row], inner].concat(), in_run, in_chunk)
        };
        if rows.form == Form::Skewed {
            self.run_skewed(rows, [outer[last_outer], height, position, length], iteration);
        } else if rows.form.band() > 1 {
            self.run_tiles(rows, [outer[last_outer], height, position, length], iteration);
        } else {
            self.run(rows, position, length, |walk, inner, in_run| iteration(walk, outer[last_outer], inner, in_run));
        }
        self.exit_unless(goes_on, construct, &[]);

        let mut next =
            Ids::from_slice(&[self.graph.constant(Ty::I64, 0), self.graph.compute(Op::SubI64, &[left, room])]);
        let mut carries = self.graph.boolean(true);
        for (number, (&index, axis)) in outer.iter().zip(rows.outer).enumerate().rev() {
            let step = if number == last_outer { height } else { self.graph.int(1) };
            let following = self.graph.compute(Op::AddI32, &[index, step]);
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
        if !rows.form.has_outer_lanes() {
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
