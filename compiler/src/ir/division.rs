//! Division of integers by positive constants, without a divide instruction (Granlund and Montgomery,
//! "Division by Invariant Integers using Multiplication", 1994).

use fajin_vm::bytecode::{Op, Ty};

use super::{Graph, Id, Interval, Sum};

impl Graph<'_> {
    /// `x // divisor` and `x % divisor` by the floor rule, for a signed `x`.
    pub fn floor_divide(&mut self, x: Id, divisor: i32) -> (Id, Id) {
        let (range, wide) = (self[x].interval, i64::from(divisor));
        let quotients = Interval::new(range.low.div_euclid(wide), range.high.div_euclid(wide));
        if quotients.low == quotients.high {
            let quotient = quotients.low as i32;
            return (self.int(quotient), self.with_int(Op::SubI32, x, quotient.wrapping_mul(divisor)));
        }
        if let Some(parts) = self.split_digits(x, divisor) {
            return parts;
        }
        let (quotient, remainder) = if divisor.count_ones() == 1 {
            (self.with_int(Op::ShrI32, x, divisor.ilog2() as i32), self.with_int(Op::AndI32, x, divisor - 1))
        } else {
            // Flipping the bits of a negative number before and after turns truncation into flooring.
            let sign = self.with_int(Op::ShrI32, x, 31);
            let magnitude = self.compute(Op::XorI32, &[x, sign]);
            let quotient = self.divide_31_bits(magnitude, divisor as u32);
            let quotient = self.compute(Op::XorI32, &[quotient, sign]);
            // An index that wraps at most once, as in a periodic stencil, needs only an unsigned minimum.
            let remainder = match (quotients.low, quotients.high) {
                (-1, 0) | (0, 1) => {
                    let wrapped = self.with_int(Op::AddI32, x, if quotients.low < 0 { divisor } else { -divisor });
                    self.compute(Op::MinU32, &[x, wrapped])
                }
                _ => self.remainder(x, quotient, divisor),
            };
            (quotient, remainder)
        };
        self.assume(quotient, quotients);
        self.assume(remainder, Interval::new(0, wide - 1));
        self.remainders.insert(remainder, (x, quotient, divisor));
        (quotient, remainder)
    }

    pub fn dividend_of_remainder(&self, id: Id) -> Option<Id> {
        self.remainders.get(&id).map(|&(dividend, ..)| dividend)
    }

    /// The quotient and remainder for an unsigned `x`.
    pub fn divide_unsigned(&mut self, x: Id, divisor: i32) -> (Id, Id) {
        if self[x].interval.low >= 0 {
            return self.floor_divide(x, divisor);
        }
        let shift = (divisor as u32).next_power_of_two().ilog2();
        if divisor.count_ones() == 1 {
            return (self.with_int(Op::ShrU32, x, shift as i32), self.with_int(Op::AndI32, x, divisor - 1));
        }
        // The multiplier has 33 bits; its top one is added by hand, halved so that it cannot overflow.
        let multiplier = ((1u64 << 32) * ((1 << shift) - divisor as u64) / divisor as u64 + 1) as i32;
        let high = self.with_int(Op::MulHighU32, x, multiplier);
        let rest = self.compute(Op::SubI32, &[x, high]);
        let half = self.with_int(Op::ShrU32, rest, 1);
        let sum = self.compute(Op::AddI32, &[high, half]);
        let quotient = self.with_int(Op::ShrU32, sum, shift as i32 - 1);
        let remainder = self.remainder(x, quotient, divisor);
        self.assume(remainder, Interval::new(0, i64::from(divisor) - 1));
        (quotient, remainder)
    }

    /// As [`Self::floor_divide`], for 64 bits.
    pub fn floor_divide_wide(&mut self, x: Id, divisor: u64, is_signed: bool) -> (Id, Id) {
        let shift = u128::from(divisor).next_power_of_two().ilog2() as i32;
        if divisor.is_power_of_two() {
            let low_bits = self.constant(Ty::I64, divisor - 1);
            let quotient = self.with_int(if is_signed { Op::ShrI64 } else { Op::ShrU64 }, x, shift);
            return (quotient, self.compute(Op::AndI64, &[x, low_bits]));
        }
        let quotient = if is_signed {
            let sign = self.with_int(Op::ShrI64, x, 63);
            let magnitude = self.compute(Op::XorI64, &[x, sign]);
            let high = self.high_product(magnitude, (1u128 << (63 + shift)).div_ceil(divisor.into()));
            let quotient = self.with_int(Op::ShrU64, high, shift - 1);
            self.compute(Op::XorI64, &[quotient, sign])
        } else {
            let high = self.high_product(x, (((1u128 << shift) - u128::from(divisor)) << 64) / u128::from(divisor) + 1);
            let rest = self.compute(Op::SubI64, &[x, high]);
            let half = self.with_int(Op::ShrU64, rest, 1);
            let sum = self.compute(Op::AddI64, &[high, half]);
            self.with_int(Op::ShrU64, sum, shift - 1)
        };
        let divisor = self.constant(Ty::I64, divisor);
        let whole = self.compute(Op::MulI64, &[quotient, divisor]);
        (quotient, self.compute(Op::SubI64, &[x, whole]))
    }

    /// The multiplier fits 64 bits.
    fn high_product(&mut self, x: Id, multiplier: u128) -> Id {
        let multiplier = self.constant(Ty::I64, multiplier as u64);
        self.compute(Op::MulHighU64, &[x, multiplier])
    }

    /// For an `x` below 2^31 and a divisor that is not a power of two.
    fn divide_31_bits(&mut self, x: Id, divisor: u32) -> Id {
        let shift = divisor.ilog2();
        let high = self.with_int(Op::MulHighU32, x, (1u64 << (32 + shift)).div_ceil(divisor.into()) as i32);
        self.with_int(Op::ShrU32, high, shift as i32)
    }

    fn remainder(&mut self, x: Id, quotient: Id, divisor: i32) -> Id {
        let whole = self.with_int(Op::MulI32, quotient, divisor);
        self.compute(Op::SubI32, &[x, whole])
    }

    /// Recognises `high * divisor + low` with `low` in `0..divisor`, as in a loop over a blocked field.
    fn split_digits(&mut self, x: Id, divisor: i32) -> Option<(Id, Id)> {
        let (high, low) = self.multiples_and_rest(x, divisor)?;
        low.interval(self).is_below(divisor).then(|| (high.build(self), low.build(self)))
    }

    /// `x` as `high * divisor + low`, where `high` has the terms that are multiples of the divisor.
    pub fn multiples_and_rest(&self, x: Id, divisor: i32) -> Option<(Sum, Sum)> {
        let mut whole = Sum::default();
        whole.add(self, x, 1, false);
        let (high, low) = whole.terms.iter().copied().partition(|(_, factor)| factor % divisor == 0);
        let mut high = Sum { constant: whole.constant.div_euclid(divisor), terms: high };
        high.terms.iter_mut().for_each(|(_, factor)| *factor /= divisor);
        let low = Sum { constant: whole.constant.rem_euclid(divisor), terms: low };
        whole.interval(self).is_within(Interval::ALL).then_some((high, low))
    }
}
