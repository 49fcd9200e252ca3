//! Records loops over ranges. A loop's own steps count in `i32`, and a wide index is worked out from those counters.

use fajin_vm::ScalarType::{self, I32, I64, U32, U64};
use fajin_vm::bytecode::Cause;

use super::wide::{fits, span_of_type};
use super::{BinaryOp, Builder, CompareOp, ForLoop, Space, UnaryOp, Value};

const MOST_COUNTED: i128 = i32::MAX as i128;
/// A counter that starts below this has nearly as far to go as one that starts at zero.
const LOW_START: i128 = 1 << 16;
/// Of the rows that a constant range is cut into when one counter cannot cover it.
const ROW_LENGTH: i128 = 1 << 30;

/// How the counters of a loop cover one range.
struct Axis {
    ty: ScalarType,
    /// What is added to the counter, unless that is the index itself.
    start: Option<Value>,
    counter: (Value, Value),
    /// The count of iterations, if a second counter outside the first numbers rows of them.
    in_rows: Option<i128>,
    /// Whether the counter stops before the range does.
    is_too_long: Option<Value>,
}

impl Builder {
    /// Opens a loop over the product of half-open ranges, the last fastest. An index has 64 bits if a bound has, and
    /// is otherwise an `i32`.
    ///
    /// A range that the counters cannot cover fails as an assertion at the current site: one with a bound that its
    /// index cannot hold, or a wide one of about 2³¹ iterations or more that is not constant. A serial loop fails
    /// for its length only if it gets that far.
    pub fn begin_for(&mut self, bounds: &[(Value, Value)], parallel: bool) -> ForLoop {
        let axes: Vec<_> = bounds.iter().map(|&(start, end)| self.axis(start, end)).collect();
        let mut counters = Vec::new();
        for axis in &axes {
            let rows = axis.in_rows.map(|count| ((count - 1) / ROW_LENGTH + 1).min(MOST_COUNTED));
            counters.extend(rows.map(|rows| ((self.int(I32, 0), self.int(I32, rows)), None)));
            counters.push((axis.counter, axis.is_too_long));
        }
        let (bounds, overruns): (Vec<_>, Vec<_>) = counters.into_iter().unzip();
        let opened = self.begin_space(Space { bounds, ..Space::default() }, &overruns, parallel);

        let (mut counters, mut indices, mut identity) = (opened.indices.iter().copied(), Vec::new(), Vec::new());
        for Axis { ty, start, in_rows, .. } in axes {
            let mut next = || counters.next().expect("each axis has its counters");
            let counter = next();
            let mut index = self.cast(counter, ty);
            if let Some(count) = in_rows {
                let (in_row, length, count) = (next(), self.int(ty, ROW_LENGTH), self.int(U64, count));
                let row_start = self.binary(BinaryOp::Mul, index, length);
                index = self.binary(BinaryOp::Add, row_start, in_row);
                let is_past = self.compare(CompareOp::Ge, index, count);
                self.exit_if(is_past, opened.iteration);
                identity.push(in_row);
            }
            index = start.map_or(index, |start| self.binary(BinaryOp::Add, start, index));
            let narrowed = (start.is_some() && in_rows.is_none()).then(|| self.expected_index(index));
            identity.push(narrowed.flatten().unwrap_or(counter));
            indices.push(index);
        }
        ForLoop { indices, ..self.identify_by(ForLoop { indices: identity, ..opened }) }
    }

    /// Opens a loop over `range(start, end, step)`, as [`Self::begin_for`] does. A step of zero is a fault.
    pub fn begin_stepped_for(&mut self, start: Value, end: Value, step: Value, parallel: bool) -> ForLoop {
        let ty = self.index_type(start, end);
        let [start, end] = [start, end].map(|bound| self.checked_bound(bound, ty));
        let step = self.checked_bound(step, if self.type_of(step).bits() == 64 { I64 } else { I32 });
        let [from, to, by] = [start, end, step].map(|bound| self.span_of(bound, false));
        let is_narrow = [&from, &to, &by].iter().all(|span| fits(span, I32));
        let (own, unsigned) = match ty {
            _ if is_narrow => (I32, U32),
            U64 => (U64, U64),
            _ => (I64, U64),
        };
        let [start, end] = [start, end].map(|bound| self.cast(bound, own));
        let step = self.cast(step, if is_narrow { I32 } else { I64 });

        let count = match [start, end, step].map(|bound| self.as_constant(bound).map(|known| known.to_int())) {
            [Some(start), Some(end), Some(step)] if step != 0 => {
                let count = (((end - start) * step.signum()).max(0) + step.abs() - 1) / step.abs();
                self.int(if count > MOST_COUNTED { U64 } else { I32 }, count)
            }
            _ => self.count_steps(start, end, step, unsigned),
        };
        let zero = self.int(I32, 0);
        let mut opened = self.begin_for(&[(zero, count)], parallel);
        let number = self.cast(opened.indices[0], own);
        let travelled = self.binary(BinaryOp::Mul, number, step);
        let index = self.binary(BinaryOp::Add, start, travelled);
        if is_narrow {
            self.assume_within(index, *from.start().min(to.start())..=*from.end().max(to.end()));
            opened = self.identify_by(ForLoop { indices: vec![index], ..opened });
        }
        ForLoop { indices: vec![self.cast(index, ty)], ..opened }
    }

    /// Of the type `unsigned`, because the distance may not fit the type of the bounds.
    fn count_steps(&mut self, start: Value, end: Value, step: Value, unsigned: ScalarType) -> Value {
        let (zero, one) = (self.int(I32, 0), self.int(unsigned, 1));
        let is_zero = self.compare(CompareOp::Eq, step, zero);
        self.fail_if(is_zero, Cause::ZeroStep, &[]);
        let descends = self.compare(CompareOp::Lt, step, zero);
        let (low, high) = (self.select(descends, end, start), self.select(descends, start, end));
        let distance = self.binary(BinaryOp::Sub, high, low);
        let (last, magnitude) = (self.binary(BinaryOp::Sub, distance, one), self.unary(UnaryOp::Abs, step));
        let further_steps = self.binary(BinaryOp::Div, last, magnitude);
        let (runs, count) = (self.compare(CompareOp::Lt, low, high), self.binary(BinaryOp::Add, further_steps, one));
        self.select(runs, count, zero)
    }

    fn index_type(&self, start: Value, end: Value) -> ScalarType {
        let is_huge = |bound| self.as_constant(bound).is_some_and(|known| known.to_int() > i64::MAX.into());
        match [start, end].map(|bound| self.type_of(bound)) {
            [U64, U64] => U64,
            [U64, _] if is_huge(start) => U64,
            [_, U64] if is_huge(end) => U64,
            [I64 | U64, _] | [_, I64 | U64] => I64,
            _ => I32,
        }
    }

    /// A float is truncated, and an integer must fit.
    fn checked_bound(&mut self, bound: Value, ty: ScalarType) -> Value {
        let own = self.type_of(bound);
        if !own.is_float() && !fits(&self.span_of(bound, false), ty) {
            let (least, most) = span_of_type(ty).into_inner();
            let (op, limit) = if own.is_signed() { (CompareOp::Lt, least) } else { (CompareOp::Gt, most) };
            let limit = self.int(own, limit);
            let is_beyond = self.compare(op, bound, limit);
            self.fail_if(is_beyond, Cause::Assertion, &[]);
        }
        self.cast(bound, ty)
    }

    fn axis(&mut self, start: Value, end: Value) -> Axis {
        let ty = self.index_type(start, end);
        let [start, end] = [start, end].map(|bound| self.checked_bound(bound, ty));
        let plain = Axis { ty, start: None, counter: (start, end), in_rows: None, is_too_long: None };
        if ty == I32 {
            return plain;
        }
        let [from, to] = [start, end].map(|bound| self.span_of(bound, false));
        let (zero, most) = (self.int(I32, 0), self.int(ty, MOST_COUNTED));
        match [start, end].map(|bound| self.as_constant(bound).map(|known| known.to_int())) {
            _ if fits(&from, I32) && fits(&to, I32) => Axis { counter: (self.bound(start), self.bound(end)), ..plain },
            [Some(first), Some(end)] => {
                let in_rows = Some(end - first).filter(|&count| count > MOST_COUNTED);
                let length = self.int(I32, if in_rows.is_some() { ROW_LENGTH } else { (end - first).max(0) });
                Axis { start: Some(start), counter: (zero, length), in_rows, ..plain }
            }
            _ if fits(&from, I32) && *from.end() < LOW_START => {
                let counter = (self.bound(start), self.bound(end));
                Axis { counter, is_too_long: Some(self.compare(CompareOp::Gt, end, most)), ..plain }
            }
            _ => {
                let end = self.binary(BinaryOp::Max, end, start);
                let distance = self.binary(BinaryOp::Sub, end, start);
                let count = self.cast(distance, U64);
                let is_too_long = Some(self.compare(CompareOp::Gt, count, most));
                Axis { start: Some(start), counter: (zero, self.bound(count)), is_too_long, ..plain }
            }
        }
    }
}
