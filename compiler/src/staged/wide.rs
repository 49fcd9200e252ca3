//! Narrows the integers that an `i32` cannot hold, since the steps of accesses and loops take only that.
//!
//! A wide index *saturates*, so one that is far out of range never wraps onto a cell. That needs 64-bit arithmetic in
//! each lane, and hides that neighbouring lanes have neighbouring cells. So the index is also read as a sum of narrow
//! values, such as a loop's counter, and that sum is made again in `i32` wherever no wrapping can bring it into range.
//!
//! The sum looks through locals, which a later step may yet assign. So an access is recorded with the saturated index,
//! and gets the [`Shortcut`] only when the kernel is finished.

use std::ops::RangeInclusive;

use fajin_vm::ScalarType::{self, I32, I64, U32, U64};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::{Action, BinaryOp, Builder, Local, Value};

/// Both ends are included.
pub(super) type Span = RangeInclusive<i128>;

/// Every index that an array or a vector can have.
pub(super) const FROM_ZERO: Span = 0..=i32::MAX as i128 - 1;

const WRAP: i128 = 1 << 32;
/// Of those that one sum is read from. The rest are taken as they are.
const MOST_VALUES: u32 = 64;

/// What a value was made from, as far as a sum needs to know.
#[derive(Clone, Copy)]
pub(super) enum Origin {
    Other,
    Get(Local),
    Cast(Value),
    Binary(BinaryOp, Value, Value),
    /// An `i32` between these two.
    Within(i32, i32),
}

#[derive(Clone, Default)]
pub(super) struct Narrowing {
    /// The value of each local that has been assigned only where it was made.
    only_values: FxHashMap<Local, Value>,
    /// By the saturated index that each replaces.
    shortcuts: FxHashMap<Value, Shortcut>,
    /// So that equal indices are one value, by the sum and the bounds on its wide part.
    made: FxHashMap<(Terms, i64, Span), Value>,
}

#[derive(Clone)]
struct Shortcut {
    index: Value,
    /// It holds if none of these is assigned again.
    locals: SmallVec<[Local; 4]>,
}

/// Values, each with its factor.
type Terms = SmallVec<[(Value, i64); 2]>;

/// Equals a value, modulo 2⁶⁴.
#[derive(Default)]
struct Sum {
    terms: Terms,
    constant: i64,
    /// Those that it looks through.
    locals: SmallVec<[Local; 4]>,
}

pub(super) fn span_of_type(ty: ScalarType) -> Span {
    let (count, is_signed) = (1i128 << if ty == ScalarType::U1 { 1 } else { ty.bits() }, ty.is_signed());
    if is_signed { -count / 2..=count / 2 - 1 } else { 0..=count - 1 }
}

pub(super) fn axis_span(origin: i32, extent: u32) -> Span {
    origin.into()..=i128::from(origin) + i128::from(extent) - 1
}

pub(super) fn fits(span: &Span, ty: ScalarType) -> bool {
    [span.start(), span.end()].iter().all(|end| span_of_type(ty).contains(end))
}

fn is_wide(ty: ScalarType) -> bool {
    matches!(ty, U32 | I64 | U64)
}

impl Builder {
    /// An `i32` that is `value` if that is among the `valid` indices, and otherwise is not among them either.
    pub(super) fn index(&mut self, value: Value, valid: &Span) -> Value {
        let ty = self.type_of(value);
        if !is_wide(ty) || ty == U32 && *valid.start() >= 0 {
            return self.cast(value, I32);
        }
        let saturated = self.saturated(value, &limits(&(0..=0), valid));
        let sum = self.sum_of(value, true);
        // A sum cannot tell a negative number from a huge unsigned one.
        if let Some(index) = (ty == I64 || *valid.start() >= 0).then(|| self.narrow_sum(&sum, valid)).flatten() {
            self.narrowing.shortcuts.insert(saturated, Shortcut { index, locals: sum.locals });
        }
        saturated
    }

    /// An `i32` that is `value`, or else the nearest to it.
    pub(super) fn bound(&mut self, value: Value) -> Value {
        let (saturated, sum) = (self.saturated(value, &span_of_type(I32)), self.sum_of(value, true));
        if self.seems_to_fit(value, I32) {
            let index = self.add_up(&sum.terms, sum.constant, I32);
            self.narrowing.shortcuts.insert(saturated, Shortcut { index, locals: sum.locals });
        }
        saturated
    }

    /// What [`Self::index`] is expected to give for `value` in the end.
    pub(super) fn expected_index(&mut self, value: Value) -> Option<Value> {
        self.narrow_sum(&self.sum_of(value, true), &FROM_ZERO)
    }

    /// Whether an integer is known to be one that `ty` can hold, unless a local that it comes from is assigned later.
    pub fn seems_to_fit(&self, value: Value, ty: ScalarType) -> bool {
        fits(&self.span_of(value, true), ty)
    }

    pub(super) fn span_of(&self, value: Value, through_locals: bool) -> Span {
        let (sum, ty) = (self.sum_of(value, through_locals), self.type_of(value));
        match (self.as_constant(value), self.span_of_terms(&sum.terms, sum.constant)) {
            (Some(constant), _) => constant.to_int()..=constant.to_int(),
            (None, span) if fits(&span, ty) => span,
            (None, _) => span_of_type(ty),
        }
    }

    /// Says that an `i32` lies in `span` wherever it is used.
    pub(super) fn assume_within(&mut self, value: Value, span: Span) {
        if !span.is_empty() && fits(&span, I32) {
            self.values[value.0 as usize].origin = Origin::Within(*span.start() as i32, *span.end() as i32);
        }
    }

    /// Takes note of a step that is about to be recorded, and gives the origin of its value.
    pub(super) fn note_step(&mut self, action: &Action) -> Origin {
        match *action {
            Action::Get(local) => return Origin::Get(local),
            Action::Cast(value) => return Origin::Cast(value),
            Action::Binary(op, a, b) => return Origin::Binary(op, a, b),
            Action::Extent(_) => return Origin::Within(0, i32::MAX),
            Action::SetAt(ref indexed, _) => {
                indexed.locals.iter().for_each(|local| _ = self.narrowing.only_values.remove(local))
            }
            _ => _ = action.assigned_local().map(|local| self.narrowing.only_values.remove(&local)),
        }
        Origin::Other
    }

    /// Whether two integers are certainly equal, because they were made in the same way.
    pub(super) fn are_equal(&self, a: Value, b: Value) -> bool {
        let (mut pairs, mut work) = (vec![(a, b)], 0..MOST_VALUES);
        while let Some((a, b)) = pairs.pop() {
            let [one, other] = [a, b].map(|value| &self.values[value.0 as usize]);
            match (one.origin, other.origin) {
                _ if a == b || (one.constant.is_some() && one.constant == other.constant) => {}
                _ if work.next().is_none() || self.type_of(a) != self.type_of(b) || one.scope != other.scope => {
                    return false;
                }
                // Whatever a later step of a loop assigns to the local, both reads see it.
                (Origin::Get(x), Origin::Get(y)) if x == y && self.narrowing.only_values.contains_key(&x) => {}
                (Origin::Cast(x), Origin::Cast(y)) => pairs.push((x, y)),
                (Origin::Binary(op, x, y), Origin::Binary(same, z, w)) if op == same => pairs.extend([(x, z), (y, w)]),
                _ => return false,
            }
        }
        true
    }

    pub(super) fn note_first_value(&mut self, local: Local, value: Value) {
        if !self.type_of(value).is_float() {
            self.narrowing.only_values.insert(local, value);
        }
    }

    /// Puts the shortcuts that still hold in the place of their saturated indices.
    pub(super) fn take_shortcuts(&mut self) {
        let Narrowing { only_values, mut shortcuts, .. } = std::mem::take(&mut self.narrowing);
        shortcuts.retain(|_, shortcut| shortcut.locals.iter().all(|local| only_values.contains_key(local)));
        if !shortcuts.is_empty() {
            for step in &mut self.program.steps {
                step.action.replace_operands(|value| shortcuts.get(&value).map_or(value, |shortcut| shortcut.index));
            }
        }
    }

    /// Brings `value` within `limits`, and keeps the low 32 bits.
    fn saturated(&mut self, mut value: Value, limits: &Span) -> Value {
        let (ty, possible) = (self.type_of(value), span_of_type(self.type_of(value)));
        if let Some(constant) = self.as_constant(value) {
            return self.int(I32, constant.to_int().clamp(*limits.start(), *limits.end()));
        }
        for (op, limit) in [(BinaryOp::Max, limits.start()), (BinaryOp::Min, limits.end())] {
            if possible.contains(limit) {
                let limit = self.int(ty, *limit);
                value = self.binary(op, value, limit);
            }
        }
        self.cast(value, I32)
    }

    /// The narrow terms in `i32`, plus the others saturated. `None` if that could wrap onto a valid index.
    fn narrow_sum(&mut self, sum: &Sum, valid: &Span) -> Option<Value> {
        let (narrow, wide): (Terms, Terms) =
            sum.terms.iter().copied().partition(|&(term, _)| self.type_of(term).bits() <= 32);
        let offsets = self.span_of_terms(&narrow, if wide.is_empty() { sum.constant } else { 0 });
        let bases = if wide.is_empty() { 0..=0 } else { limits(&offsets, valid) };
        let cannot_wrap = bases.end().saturating_add(*offsets.end()) < valid.start() + WRAP
            && bases.start().saturating_add(*offsets.start()) > valid.end() - WRAP;
        if narrow.is_empty() && !wide.is_empty() || !cannot_wrap {
            return None;
        }
        let key = (sum.terms.clone(), sum.constant, bases.clone());
        if let Some(&index) = self.narrowing.made.get(&key).filter(|&&index| self.is_in_scope(index)) {
            return Some(index);
        }
        let index = if wide.is_empty() {
            self.add_up(&narrow, sum.constant, I32)
        } else {
            let (base, offset) = (self.add_up(&wide, sum.constant, I64), self.add_up(&narrow, 0, I32));
            let base = self.saturated(base, &bases);
            self.binary(BinaryOp::Add, base, offset)
        };
        self.narrowing.made.insert(key, index);
        Some(index)
    }

    fn add_up(&mut self, terms: &[(Value, i64)], constant: i64, ty: ScalarType) -> Value {
        let mut parts = SmallVec::<[Value; 4]>::new();
        for &(term, factor) in terms {
            let (term, factor) = (self.cast(term, ty), (factor != 1).then(|| self.int(ty, factor.into())));
            parts.push(factor.map_or(term, |factor| self.binary(BinaryOp::Mul, term, factor)));
        }
        parts.extend((constant != 0 || terms.is_empty()).then(|| self.int(ty, constant.into())));
        parts.into_iter().reduce(|total, part| self.binary(BinaryOp::Add, total, part)).expect("there is a part")
    }

    fn span_of_terms(&self, terms: &[(Value, i64)], constant: i64) -> Span {
        let (mut low, mut high) = (i128::from(constant), i128::from(constant));
        for &(term, factor) in terms {
            let (least, most) = match self.values[term.0 as usize].origin {
                Origin::Within(least, most) => (least.into(), most.into()),
                _ => span_of_type(self.type_of(term)).into_inner(),
            };
            let [a, b] = [least, most].map(|end| end.saturating_mul(factor.into()));
            (low, high) = (low.saturating_add(a.min(b)), high.saturating_add(a.max(b)));
        }
        low..=high
    }

    fn sum_of(&self, value: Value, through_locals: bool) -> Sum {
        let (mut sum, mut waiting) = (Sum::default(), Terms::from_slice(&[(value, 1)]));
        let mut seen = 0;
        while let Some((value, factor)) = waiting.pop() {
            seen += 1;
            let (ty, whole) = (self.type_of(value), |value| self.as_constant(value).map(|known| known.to_int() as i64));
            // Narrower arithmetic wraps sooner than the sum does.
            let is_exact = ty.bits() == 64;
            match self.values[value.0 as usize].origin {
                _ if let Some(constant) = whole(value) => {
                    sum.constant = sum.constant.wrapping_add(constant.wrapping_mul(factor))
                }
                _ if seen > MOST_VALUES => sum.terms.push((value, factor)),
                Origin::Get(local)
                    if through_locals
                        && let Some(&only) = self.narrowing.only_values.get(&local)
                        && self.is_in_scope(only) =>
                {
                    sum.locals.push(local);
                    waiting.push((only, factor));
                }
                Origin::Cast(from) if is_exact && !self.type_of(from).is_float() => waiting.push((from, factor)),
                Origin::Binary(BinaryOp::Add, a, b) if is_exact => waiting.extend([(b, factor), (a, factor)]),
                Origin::Binary(BinaryOp::Sub, a, b) if is_exact => {
                    waiting.extend([(b, factor.wrapping_neg()), (a, factor)])
                }
                Origin::Binary(BinaryOp::Mul, a, b)
                    if is_exact && let Some((by, other)) = whole(b).zip(Some(a)).or(whole(a).zip(Some(b))) =>
                {
                    waiting.push((other, factor.wrapping_mul(by)))
                }
                _ => sum.terms.push((value, factor)),
            }
        }
        sum
    }
}

/// Where to saturate a number so that, with any of the `offsets` added, one beyond the limits is not `valid`.
fn limits(offsets: &Span, valid: &Span) -> Span {
    let low = (valid.start() - 1).saturating_sub(*offsets.end());
    let high = (valid.end() + 1).saturating_sub(*offsets.start());
    low.min(i32::MIN.into())..=high.max(i32::MAX.into())
}
