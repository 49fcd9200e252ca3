//! The unknowns of which indices are made, each with what is known of it. Equal ones have one number.

use fajin_vm::{Scalar, ScalarType};
use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;
use smallvec::SmallVec;

use super::affine::{Affine, Condition, Sign};
use crate::ir::Interval;
use crate::staged::{BinaryOp, Cells, Local, Value};

/// A range beyond this says no more than a type does.
const NARROW: Interval = Interval::new(-(1 << 30), 1 << 30);
/// An index is taken not to overflow where that would need a run-time number of thousands to meet such a factor.
const LARGEST_SAFE_FACTOR: i64 = 1 << 20;
const MOST_TERMS: usize = 12;
const DEEPEST_EARLY: u8 = 6;

#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) enum Symbol {
    /// A value from before the loop.
    Outer(Value),
    /// What a local that the loop does not change holds.
    Entry(Local),
    Extent(u32),
    /// A float, or an integer that is too large for a form.
    Literal(Scalar),
    /// A cell that the loop does not write, at a constant index that is in range.
    Setting(Cells),
    /// Any other cell of a field that the loop does not write.
    Cell(u32, Vec<Affine>),
    /// The index of the loop or of one inside it, with its start and its end.
    Counter(Value, [Affine; 2]),
    /// Of a product, the first factor is uniform.
    Operation(BinaryOp, ScalarType, [Affine; 2]),
    /// The first if the condition holds, or else the second.
    Either(Condition, [Affine; 2]),
    /// A value of which it is known only that every iteration computes the same.
    Steady(Value),
    /// A value of which nothing is known.
    Made(Value),
    /// The same, for what a local holds after a loop or a block.
    Mixed(u32),
}

#[derive(Clone, Copy)]
struct Traits {
    range: Interval,
    is_uniform: bool,
    /// How many operations deep it is, if it can be worked out before the loop.
    early_depth: Option<u8>,
}

#[derive(Default)]
pub(crate) struct Symbols(IndexMap<Symbol, Traits, FxBuildHasher>);

impl std::ops::Index<u32> for Symbols {
    type Output = Symbol;

    fn index(&self, unknown: u32) -> &Symbol {
        self.0.get_index(unknown as usize).expect("it was given its number here").0
    }
}

pub(super) fn range_of_type(ty: ScalarType) -> Interval {
    let (low, high) = if ty.is_float() { ScalarType::I64 } else { ty }.int_range();
    Interval::new(low as i64, high.min(i64::MAX.into()) as i64)
}

impl Symbols {
    fn traits(&self, unknown: u32) -> Traits {
        self.0[unknown as usize]
    }

    pub(super) fn add(&mut self, symbol: Symbol, range: Interval) -> Affine {
        let (operands, is_uniform, is_early): (SmallVec<[&Affine; 3]>, _, _) = match &symbol {
            Symbol::Counter(..) | Symbol::Made(_) | Symbol::Mixed(_) => (SmallVec::new(), false, false),
            Symbol::Cell(_, index) => (index.iter().collect(), true, false),
            Symbol::Literal(_) | Symbol::Steady(_) => (SmallVec::new(), true, false),
            Symbol::Operation(.., operands) => (operands.iter().collect(), true, true),
            Symbol::Either(condition, choices) => (choices.iter().chain([&condition.form]).collect(), true, true),
            Symbol::Outer(_) | Symbol::Entry(_) | Symbol::Extent(_) | Symbol::Setting(_) => {
                (SmallVec::new(), true, true)
            }
        };
        let used = || operands.iter().flat_map(|operand| operand.unknowns()).map(|unknown| self.traits(unknown));
        let depth = used().try_fold(0, |depth: u8, used| Some(depth.max(used.early_depth? + 1)));
        let traits = Traits {
            range,
            is_uniform: is_uniform && used().all(|used| used.is_uniform),
            early_depth: depth.filter(|&depth| is_early && depth <= DEEPEST_EARLY),
        };
        drop(operands);
        let entry = self.0.entry(symbol);
        let unknown = entry.index() as u32;
        entry.or_insert(traits);
        Affine::of(unknown)
    }

    /// Whether it is the same in every iteration.
    pub(super) fn is_uniform(&self, form: &Affine) -> bool {
        form.unknowns().all(|unknown| self.traits(unknown).is_uniform)
    }

    pub(super) fn range(&self, form: &Affine) -> Interval {
        let term = |&(unknown, coefficient): &(u32, i64)| self.traits(unknown).range.times(coefficient);
        form.terms.iter().map(term).fold(Interval::new(form.constant, form.constant), Interval::plus)
    }

    /// The ends of an unknown's range that tell more than its type.
    pub(super) fn limits(&self, unknown: u32) -> [Option<i64>; 2] {
        let range = self.traits(unknown).range;
        [(range.low >= NARROW.low).then_some(range.low), (range.high <= NARROW.high).then_some(range.high)]
    }

    /// Whether a machine's arithmetic in `ty` gives the form's exact value.
    pub(super) fn fits(&self, form: &Affine, ty: ScalarType) -> bool {
        let mut bounded = form.clone();
        if ty.is_signed() && ty.bits() >= 32 {
            let is_open = |range: Interval| !range.is_within(NARROW) && range.is_within(range_of_type(ty));
            bounded.terms.retain(|term| !is_open(self.traits(term.0).range) || term.1.abs() > LARGEST_SAFE_FACTOR);
        }
        let range = self.range(&bounded);
        // A range that has saturated may be too short.
        let is_exact = range.high < i64::MAX || bounded.terms.len() + usize::from(bounded.constant != 0) == 1;
        form.is_modest() && form.terms.len() <= MOST_TERMS && is_exact && range.is_within(range_of_type(ty))
    }

    /// A form that can be worked out before the loop, and that the given one never exceeds.
    pub(super) fn early_maximum(&self, form: &Affine) -> Option<Affine> {
        let Some(&(unknown, factor)) = form.terms.iter().rfind(|term| self.traits(term.0).early_depth.is_none()) else {
            return Some(form.clone());
        };
        let extreme = match &self[unknown] {
            Symbol::Counter(_, [_, end]) if factor > 0 => end.offset(-1),
            Symbol::Counter(_, [start, _]) => start.clone(),
            _ => self.limits(unknown)[usize::from(factor > 0)]?.into(),
        };
        self.early_maximum(&Some(form.with(unknown, &extreme)).filter(Affine::is_modest)?)
    }

    /// The same condition, as a constant or an inequality where the range of its form allows.
    pub(super) fn sharpened(&self, condition: Condition) -> Condition {
        let (Interval { low, high }, zero) = (self.range(&condition.form), Affine::from(0));
        match condition.sign {
            _ if low > 0 || high < 0 => Condition { form: low.signum().into(), ..condition },
            Sign::NotNegative if low == 0 => Condition { form: zero, ..condition },
            Sign::NotZero if low == 0 => Condition::less(&zero, &condition.form),
            Sign::NotZero if high == 0 => Condition::less(&condition.form, &zero),
            _ => condition,
        }
    }

    pub(super) fn either(&mut self, condition: Condition, mut yes: Affine, mut no: Affine) -> Affine {
        let condition = self.sharpened(condition);
        // `a and b` is `b if a else a`, in which the last `a` is known.
        if let &[(flag, _)] = &condition.form.terms[..]
            && self.traits(flag).range == Interval::new(0, 1)
        {
            let holds = |bit: i64| Condition { form: condition.form.with(flag, &bit.into()), ..condition }.truth();
            if holds(0) != holds(1) {
                let bit = i64::from(holds(1) == Some(true));
                (yes, no) = (yes.with(flag, &bit.into()), no.with(flag, &(1 - bit).into()));
            }
        }
        match condition.truth() {
            Some(false) => no,
            None if yes != no => {
                let range = self.range(&yes).union(self.range(&no));
                self.add(Symbol::Either(condition, [yes, no]), range)
            }
            _ => yes,
        }
    }

    pub(super) fn least(&mut self, a: Affine, b: Affine) -> Affine {
        let high = self.range(&a).high.min(self.range(&b).high);
        let least = self.either(Condition::at_most(&a, &b), a, b);
        if let (&[(unknown, 1)], 0) = (&least.terms[..], least.constant)
            && let Symbol::Either(..) = self[unknown]
        {
            let range = &mut self.0[unknown as usize].range;
            range.high = range.high.min(high);
        }
        least
    }

    pub(super) fn greatest(&mut self, a: Affine, b: Affine) -> Affine {
        self.least(a.times(-1), b.times(-1)).times(-1)
    }

    /// `None` unless a factor is uniform.
    pub(super) fn product(&mut self, ty: ScalarType, a: Affine, b: Affine) -> Option<Affine> {
        let [uniform, other] = if b.terms.is_empty() || !self.is_uniform(&a) { [b, a] } else { [a, b] };
        if let Some(factor) = uniform.as_constant() {
            return Affine::is_modest_factor(factor).then(|| other.times(factor));
        }
        let (moving, shift) = (other.offset(-other.constant), other.constant);
        // So that `2 * q * h` is a multiple of `q * h`.
        let unscaled = |form: &Affine| match (&form.terms[..], form.constant) {
            (&[(unknown, factor @ 2..=64)], 0) => (Affine::of(unknown), factor),
            _ => (form.clone(), 1),
        };
        let [(width, times), (row, more)] = [&uniform, &moving].map(unscaled);
        (ty.is_signed() && ty.bits() >= 32 && self.is_uniform(&uniform) && Affine::is_modest_factor(shift))
            .then(|| self.operation(BinaryOp::Mul, ty, width, row).times(times * more).plus(shift, &uniform))
    }

    /// Rounds down. The divisor is positive.
    pub(super) fn quotient(&mut self, dividend: Affine, divisor: i64) -> Affine {
        match dividend.as_constant() {
            Some(known) => known.div_euclid(divisor).into(),
            None if divisor == 1 => dividend,
            None => {
                let whole = self.range(&dividend);
                let mut range = Interval::new(whole.low.div_euclid(divisor), whole.high.div_euclid(divisor));
                // A quotient of any number is still any number, and may be multiplied again.
                if !whole.is_within(NARROW) {
                    range = range.union(Interval::new(0, i32::MAX.into()));
                }
                self.add(Symbol::Operation(BinaryOp::FloorDiv, ScalarType::I64, [dividend, divisor.into()]), range)
            }
        }
    }

    /// The divisor is positive.
    pub(super) fn remainder(&mut self, dividend: Affine, divisor: i64) -> Affine {
        if let Some(known) = dividend.as_constant() {
            return known.rem_euclid(divisor).into();
        }
        let symbol = Symbol::Operation(BinaryOp::Mod, ScalarType::I64, [dividend, divisor.into()]);
        self.add(symbol, Interval::new(0, divisor - 1))
    }

    pub(super) fn operation(&mut self, op: BinaryOp, ty: ScalarType, a: Affine, b: Affine) -> Affine {
        self.add(Symbol::Operation(op, ty, [a, b]), range_of_type(ty))
    }
}
