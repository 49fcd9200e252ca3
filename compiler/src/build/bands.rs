//! Builds the runs of a parallel loop that take a band of rows at once.

use fajin_vm::bytecode::{Form, Op, Ty};

use super::rows::Rows;
use super::{Flow, Walk};
use crate::ir::{Id, Kind, Shape};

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
        let (steps, construct) =
            (self.graph.compute(Op::AddI32, &[width, last_lag]), self.graph.open(Shape::Lanes, self.site));
        let down = self.graph.carry(construct, Ty::I32);
        let (row, lag) =
            (self.graph.compute(Op::AddI32, &[top, down]), self.graph.with_int(Op::MulI32, down, rows.skew));
        let axis = rows.outer.last().expect("a band has rows");
        self.assume_between(row, axis.start, axis.end);
        self.count(zero, steps, &[], |walk, step| {
            let across = walk.graph.compute(Op::SubI32, &[step, lag]);
            let is_in_row = walk.graph.compute(Op::LtU32, &[across, width]);
            let cell = |walk: &mut Self| {
                // It is in range only here, so it must be a node that nothing outside shares.
                let column =
                    walk.graph.float(Kind::Compute(Op::AddI32), Ty::I32, &[left_edge, across], walk.graph.region);
                walk.assume_between(column, rows.lead.start, rows.lead.end);
                let above = walk.graph.compute(Op::MulI32, &[down, width]);
                let in_run = walk.graph.compute(Op::AddI32, &[above, across]);
                body(walk, row, &[column], in_run)
            };
            walk.choose(is_in_row, &[], cell, |_| Flow::Continues)
        });
        self.graph.close(construct, &[zero, height]);
    }
}
