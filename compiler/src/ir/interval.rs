//! What an `i32` can be. Intervals make arithmetic cheaper and let loads float; safety never rests on them,
//! since every access checks its own indices.

use fajin_vm::bytecode::Op;

use super::{Graph, Id, Kind};

/// Both ends are included.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Interval {
    pub low: i64,
    pub high: i64,
}

impl Interval {
    pub const ALL: Self = Self::new(i32::MIN as i64, i32::MAX as i64);

    pub const fn new(low: i64, high: i64) -> Self {
        Self { low, high }
    }

    pub fn is_within(self, other: Self) -> bool {
        other.low <= self.low && self.high <= other.high
    }

    /// Whether it lies in `0..extent`.
    pub fn is_below(self, extent: impl Into<i64>) -> bool {
        self.is_within(Self::new(0, extent.into() - 1))
    }

    pub fn union(self, other: Self) -> Self {
        Self::new(self.low.min(other.low), self.high.max(other.high))
    }

    /// Exact sums and products, which may leave the range of an `i32`.
    pub fn plus(self, other: Self) -> Self {
        Self::new(self.low.saturating_add(other.low), self.high.saturating_add(other.high))
    }

    pub fn times(self, factor: i64) -> Self {
        let (a, b) = (self.low.saturating_mul(factor), self.high.saturating_mul(factor));
        Self::new(a.min(b), a.max(b))
    }
}

impl Graph<'_> {
    /// Records that `id` lies in `known` in every active lane.
    pub fn assume(&mut self, id: Id, known: Interval) {
        let old = self[id].interval;
        let both = Interval::new(old.low.max(known.low), old.high.min(known.high));
        // An empty interval belongs to code that never runs, and would only confuse the rules.
        if both.low <= both.high {
            self[id].interval = both;
        }
    }

    pub(super) fn infer_interval(&self, kind: Kind, operands: &[Id]) -> Interval {
        let of = |operand: usize| operands.get(operand).map_or(Interval::ALL, |&id| self[id].interval);
        let (a, b) = (of(0), of(1));
        let shift = (b.low == b.high).then_some(b.low & 31);
        let exact = match kind {
            Kind::Constant(word) => Interval::new((word as i32).into(), (word as i32).into()),
            Kind::Extent(_) => Interval::new(0, i32::MAX.into()),
            Kind::Compute(op) => match (op, shift) {
                (Op::AddI32, _) => a.plus(b),
                (Op::SubI32, _) => a.plus(b.times(-1)),
                (Op::MulI32, _) => a.times(b.low).union(a.times(b.high)),
                (Op::MinI32, _) => Interval::new(a.low.min(b.low), a.high.min(b.high)),
                (Op::MaxI32, _) => Interval::new(a.low.max(b.low), a.high.max(b.high)),
                (Op::AbsI32, _) => Interval::new(0, a.high.max(-a.low)),
                (Op::SelectI32, _) => b.union(of(2)),
                (Op::AndI32, _) if b.low >= 0 => Interval::new(0, b.high),
                (Op::AndI32 | Op::DivU32, _) if a.low >= 0 => Interval::new(0, a.high),
                (Op::ShrI32, Some(count)) => Interval::new(a.low >> count, a.high >> count),
                (Op::ShrU32, Some(count)) if a.low >= 0 => Interval::new(a.low >> count, a.high >> count),
                (Op::ShrU32, Some(count)) => Interval::new(0, i64::from(u32::MAX) >> count),
                (Op::CountOnesI32 | Op::LeadingZerosI32, _) => Interval::new(0, 32),
                _ => Interval::ALL,
            },
            _ => Interval::ALL,
        };
        if exact.is_within(Interval::ALL) { exact } else { Interval::ALL }
    }
}
