//! Builds loops whose lanes take a band of rows at once.

use fajin_vm::bytecode::{Form, Op, Ty};

use super::inner::Counted;
use super::rows::Rows;
use super::{Flow, Walk};
use crate::ir::{Id, Kind, Shape};
use crate::staged::{Label, Local};

/// The rows of a serial sweep between two polls. That is the widest batch of native code.
const SERIAL_BAND: i32 = 32;

/// How the lanes of a sweep go through the loop `row`.
#[derive(Clone, Copy)]
pub(super) struct Lag {
    pub row: Label,
    /// The steps for which a lane waits, and the last one of its batch does.
    own: Id,
    last: Id,
}

impl Walk<'_, '_> {
    /// The iterations and the rows of the next run: a band, if the chunk has one from the start of `row`, or else the
    /// `room` that is left in that.
    pub(super) fn band(&mut self, rows: &Rows<'_>, row: Id, room: Id, left: Id) -> (Id, Id) {
        let (graph, end) = (&mut self.graph, rows.outer.last().expect("a band has rows").end);
        let (rows_left, [one, two, most]) =
            (graph.compute(Op::SubI32, &[end, row]), [1, 2, rows.form.band() as i32].map(|it| graph.int(it)));
        let (fewest, height) = if rows.form == Form::Skewed {
            let in_chunk = graph.compute(Op::DivU64, &[left, rows.length]);
            let in_chunk = graph.compute(Op::I64ToI32, &[in_chunk]);
            (
                two,
                [in_chunk, rows_left]
                    .into_iter()
                    .fold(most, |height, limit| graph.compute(Op::MinU32, &[height, limit])),
            )
        } else {
            (most, most)
        };
        let whole = graph.compute(Op::U32ToI64, &[height]);
        let whole = graph.compute(Op::MulI64, &[rows.length, whole]);
        let at_hand = graph.compute(Op::MinU32, &[rows_left, height]);
        let needs = [(Op::EqI64, [room, rows.length]), (Op::LeI64, [whole, left]), (Op::LeU32, [fewest, at_hand])];
        let fits = needs.into_iter().fold(graph.boolean(true), |all, (op, operands)| {
            let holds = graph.compute(op, &operands);
            graph.compute(Op::AndBool, &[all, holds])
        });
        (graph.select(fits, whole, room), graph.select(fits, height, one))
    }

    /// Goes down each column of the `height` rows from `top`. Calls `body` with the row, the column and the number in the run.
    pub(super) fn run_tiles(
        &mut self,
        rows: &Rows<'_>,
        [top, height, position, length]: [Id; 4],
        body: impl FnOnce(&mut Self, Id, &[Id], Id) -> Flow,
    ) {
        let (zero, left_edge) = (self.graph.int(0), self.offset_by(rows.lead.start, position));
        let (end, width) = (self.offset_by(zero, length), self.offset_by(zero, rows.length));
        let last_row = self.graph.with_int(Op::SubI32, height, 1);
        let shift = self.graph.compute(Op::CountOnesI32, &[last_row]);
        let construct = self.graph.open(Shape::Lanes, self.site);
        let (counter, graph) = (self.graph.carry(construct, Ty::I32), &mut self.graph);
        let (down, across) =
            (graph.compute(Op::AndI32, &[last_row, counter]), graph.compute(Op::ShrU32, &[counter, shift]));
        let (row, column) = (graph.compute(Op::AddI32, &[top, down]), graph.compute(Op::AddI32, &[left_edge, across]));
        let above = graph.compute(Op::MulI32, &[down, width]);
        let in_run = graph.compute(Op::AddI32, &[above, across]);
        for (index, axis) in [(row, rows.outer.last().expect("tiles have rows")), (column, &rows.lead)] {
            self.assume_between(index, axis.start, axis.end);
        }
        body(self, row, &[column], in_run);
        self.graph.close(construct, &[zero, end]);
    }

    /// As [`Self::run_tiles`], with a row in each lane. The lanes of a batch go step by step together, and batches in order.
    pub(super) fn run_skewed(
        &mut self,
        rows: &Rows<'_>,
        [top, height, position, length]: [Id; 4],
        body: impl FnOnce(&mut Self, Id, &[Id], Id) -> Flow,
    ) {
        let (zero, left_edge) = (self.graph.int(0), self.offset_by(rows.lead.start, position));
        let (length, whole_row) = (self.offset_by(zero, length), self.offset_by(zero, rows.length));
        let is_one_row = self.graph.with_int(Op::EqI32, height, 1);
        let (width, last_row) =
            (self.graph.select(is_one_row, length, whole_row), self.graph.with_int(Op::SubI32, height, 1));
        let last_lag = self.graph.with_int(Op::MulI32, last_row, rows.skew);
        let construct = self.graph.open(Shape::Lanes, self.site);
        let down = self.graph.carry(construct, Ty::I32);
        let (row, lag) =
            (self.graph.compute(Op::AddI32, &[top, down]), self.graph.with_int(Op::MulI32, down, rows.skew));
        let axis = rows.outer.last().expect("a band has rows");
        self.assume_between(row, axis.start, axis.end);
        let bounds = [rows.lead.start, rows.lead.end];
        self.staggered([left_edge, width], bounds, [lag, last_lag], &[], |walk, column, across| {
            let above = walk.graph.compute(Op::MulI32, &[down, width]);
            let in_run = walk.graph.compute(Op::AddI32, &[above, across]);
            body(walk, row, &[column], in_run)
        });
        self.graph.close(construct, &[zero, height]);
    }

    /// The outer loop of a serial sweep.
    pub(super) fn skewed_rows(&mut self, counted: Counted<'_>, row: Label, skew: i32) -> Flow {
        self.advance(counted.start, counted.end, counted.locals, |walk, first| {
            let (height, end) = walk.next_stretch(first, counted.end, walk.unless_eager(SERIAL_BAND, 19));
            let (zero, construct) = (walk.graph.int(0), walk.graph.open(Shape::Lanes, walk.site));
            let down = walk.graph.carry(construct, Ty::I32);
            // Lags count from the batch's first lane. The skew holds for a batch of any width, so that changes no result.
            let up = walk.graph.compute(Op::SubI32, &[zero, down]);
            let [bottom, minus_top] = [down, up].map(|lanes| walk.graph.pin(Kind::Greatest, Ty::I32, &[lanes]));
            let [own, last] = [down, bottom].map(|lane| {
                let in_batch = walk.graph.compute(Op::AddI32, &[lane, minus_top]);
                walk.graph.with_int(Op::MulI32, in_batch, skew)
            });
            let counter = walk.graph.compute(Op::AddI32, &[first, down]);
            walk.assume_between(counter, counted.start, counted.end);
            walk.lag = Some(Lag { row, own, last });
            walk.iterate(counted, counter);
            walk.lag = None;
            walk.graph.close_lanes(construct, [zero, height], &[]);
            walk.known.leave_regions(&walk.graph);
            Some(end)
        })
    }

    /// Its inner loop.
    pub(super) fn skewed_row(&mut self, counted: Counted<'_>, lag: Lag) -> Flow {
        let (Counted { start, end, locals, .. }, lags) = (counted, [lag.own, lag.last]);
        let width = self.graph.compute(Op::SubI32, &[end, start]);
        self.staggered([start, width], [start, end], lags, locals, |walk, column, _| walk.iterate(counted, column))
    }

    /// Takes the lanes through `width` columns, which lie between `start` and `end`, each `lag` steps late. Calls `body`
    /// with the column, and its distance from the left edge.
    fn staggered(
        &mut self,
        [left_edge, width]: [Id; 2],
        [start, end]: [Id; 2],
        [lag, last_lag]: [Id; 2],
        locals: &[Local],
        body: impl FnOnce(&mut Self, Id, Id) -> Flow,
    ) -> Flow {
        // The steps may number over 2³¹, so they count from the least integer.
        let (first, steps) = (self.graph.int(i32::MIN), self.graph.compute(Op::AddI32, &[width, last_lag]));
        let [own_first, last] = [lag, steps].map(|later| self.graph.compute(Op::AddI32, &[first, later]));
        self.count(first, last, locals, |walk, step| {
            let across = walk.graph.compute(Op::SubI32, &[step, own_first]);
            let is_in_row = walk.graph.compute(Op::LtU32, &[across, width]);
            let cell = |walk: &mut Self| {
                // It is in range only here, so it must be a node that nothing outside shares.
                let operands = [left_edge, across];
                let column = walk.graph.float(Kind::Compute(Op::AddI32), Ty::I32, &operands, walk.graph.region);
                walk.assume_between(column, start, end);
                body(walk, column, across)
            };
            walk.choose(is_in_row, locals, cell, |_| Flow::Continues)
        })
    }
}
