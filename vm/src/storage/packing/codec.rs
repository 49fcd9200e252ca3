//! Turns numbers into the bits of a word and back. The host and kernels both run these formulas, so they agree.

use super::{Format, Kind, Member, Word};
use crate::Scalar;
use crate::ScalarType::{self, F32, I32, I64, U32, U64};
use crate::bytecode::AtomicOp::{self, Add, And, Max, Min, Mul, Or};

/// Of an `f32`.
const FRACTION_BITS: u32 = 23;
const MAGNITUDE: i128 = 0x7fff_ffff;

/// Arithmetic on typed scalars, done now or recorded for later.
pub trait Calculator {
    type Value: Copy;

    fn constant(&mut self, scalar: Scalar) -> Self::Value;
    fn type_of(&self, value: Self::Value) -> ScalarType;
    fn cast(&mut self, value: Self::Value, ty: ScalarType) -> Self::Value;
    fn bit_cast(&mut self, value: Self::Value, ty: ScalarType) -> Self::Value;
    /// Of two values of one type, by an op that reduces. A product is rounded on its own.
    fn combine(&mut self, op: AtomicOp, a: Self::Value, b: Self::Value) -> Self::Value;
    /// The amount is less than the width of the value's type.
    fn shift_left(&mut self, value: Self::Value, amount: Self::Value) -> Self::Value;
    /// As [`Self::shift_left`]. It is arithmetic on a signed type.
    fn shift_right(&mut self, value: Self::Value, amount: Self::Value) -> Self::Value;
    /// Halves go away from zero.
    fn round(&mut self, value: Self::Value) -> Self::Value;
    /// The integer `value`, or zero if the integer `a` is less than `b`.
    fn zero_if_less(&mut self, a: Self::Value, b: Self::Value, value: Self::Value) -> Self::Value;
}

/// The host's calculator.
pub(super) struct Numbers;

impl Calculator for Numbers {
    type Value = Scalar;

    fn constant(&mut self, scalar: Scalar) -> Scalar {
        scalar
    }

    fn type_of(&self, value: Scalar) -> ScalarType {
        value.ty()
    }

    fn cast(&mut self, value: Scalar, ty: ScalarType) -> Scalar {
        value.cast(ty)
    }

    fn bit_cast(&mut self, value: Scalar, ty: ScalarType) -> Scalar {
        let is_nan = value.ty().is_float() && value.to_float().is_nan();
        Scalar::from_memory(ty, if is_nan { f32::NAN.to_bits().into() } else { value.memory_bits() })
    }

    fn combine(&mut self, op: AtomicOp, a: Scalar, b: Scalar) -> Scalar {
        op.apply(a, b)
    }

    fn shift_left(&mut self, value: Scalar, amount: Scalar) -> Scalar {
        Scalar::from_int(value.ty(), value.to_int() << amount.to_int())
    }

    fn shift_right(&mut self, value: Scalar, amount: Scalar) -> Scalar {
        Scalar::from_int(value.ty(), value.to_int() >> amount.to_int())
    }

    fn round(&mut self, value: Scalar) -> Scalar {
        Scalar::from_float(value.ty(), value.to_float().round())
    }

    fn zero_if_less(&mut self, a: Scalar, b: Scalar, value: Scalar) -> Scalar {
        if a.to_int() < b.to_int() { Scalar::from_int(value.ty(), 0) } else { value }
    }
}

/// New bits for a part of a word.
pub struct Encoded<V> {
    /// Of the word's working type, and zero outside the mask.
    pub bits: V,
    pub mask: u64,
}

fn ones(count: u32) -> i128 {
    (1 << count) - 1
}

impl Word {
    /// `word` has the working type.
    pub fn decode<C: Calculator>(&self, calculator: &mut C, word: C::Value, member: usize) -> C::Value {
        let (Member { format, offset, shared }, mut codec) = (self.members[member], Codec(calculator));
        if let Some(shared) = shared {
            let exponent = codec.extract(word, shared, format.exponent_bits(), false);
            let digits = codec.extract(word, offset, format.digits, false);
            return codec.sharing_float(format, exponent, digits);
        }
        let bits = codec.extract(word, offset, format.bits(), format.is_signed && format.is_linear());
        match format.kind {
            Kind::Int => codec.0.cast(bits, format.compute),
            Kind::Fixed { scale } => {
                // Converting a signed integer is quicker.
                let digits = if format.digits < 32 { codec.0.cast(bits, I32) } else { bits };
                let number = codec.0.cast(digits, format.compute);
                codec.scaled(number, scale)
            }
            Kind::Float { .. } => codec.float(format, bits),
        }
    }

    /// Each member is given once, with a value of its compute type, and none has [companions](Self::companions) left out.
    pub fn encode<C: Calculator>(&self, calculator: &mut C, given: &[(usize, C::Value)]) -> Encoded<C::Value> {
        let (mut codec, mut parts) = (Codec(calculator), Vec::new());
        for (position, &(member, value)) in given.iter().enumerate() {
            let Member { format, offset, shared } = self.members[member];
            let Some(shared) = shared else {
                parts.push((codec.bits_of(format, value), offset, format.bits()));
                continue;
            };
            let is_sharing = |(other, _): &&(usize, _)| self.members[*other].shared == Some(shared);
            if given[..position].iter().any(|other| is_sharing(&other)) {
                continue;
            }
            let group =
                Vec::from_iter(given.iter().filter(is_sharing).map(|&(other, value)| (self.members[other], value)));
            let (exponent, digits) = codec.bits_of_sharing(&group);
            parts.push((exponent, shared, format.exponent_bits()));
            parts.extend(digits.into_iter().zip(group).map(|(bits, (own, _))| (bits, own.offset, own.format.digits)));
        }
        let mask = parts.iter().fold(0, |mask, &(_, offset, count)| mask | (ones(count) as u64) << offset);
        let mut place = |(bits, offset, _)| {
            let widened = codec.0.cast(bits, self.working_type());
            codec.left(widened, offset)
        };
        let placed = Vec::from_iter(parts.into_iter().map(&mut place));
        let bits = placed.into_iter().reduce(|all, part| codec.0.combine(Or, all, part)).expect("a member is given");
        Encoded { bits, mask }
    }
}

impl Format {
    /// Of a float, without its sign.
    fn fraction_bits(self) -> u32 {
        self.digits - u32::from(self.is_signed)
    }

    /// How much less its exponents are than those of an `f32`.
    fn exponent_offset(self) -> i128 {
        128 - (1 << (self.exponent_bits() - 1))
    }
}

struct Codec<'a, C>(&'a mut C);

impl<C: Calculator> Codec<'_, C> {
    fn int_like(&mut self, like: C::Value, int: i128) -> C::Value {
        self.0.constant(Scalar::from_int(self.0.type_of(like), int))
    }

    fn with(&mut self, op: AtomicOp, value: C::Value, int: i128) -> C::Value {
        let constant = self.int_like(value, int);
        self.0.combine(op, value, constant)
    }

    fn scaled(&mut self, value: C::Value, factor: f64) -> C::Value {
        let factor = self.0.constant(Scalar::from_float(self.0.type_of(value), factor));
        self.0.combine(Mul, value, factor)
    }

    fn left(&mut self, value: C::Value, by: u32) -> C::Value {
        let amount = (by != 0).then(|| self.int_like(value, by.into()));
        amount.map_or(value, |amount| self.0.shift_left(value, amount))
    }

    fn right(&mut self, value: C::Value, by: u32) -> C::Value {
        let amount = (by != 0).then(|| self.int_like(value, by.into()));
        amount.map_or(value, |amount| self.0.shift_right(value, amount))
    }

    fn zero_below(&mut self, tested: C::Value, least: i128, value: C::Value) -> C::Value {
        let least = self.int_like(tested, least);
        self.0.zero_if_less(tested, least, value)
    }

    /// As an integer of 32 bits, if those hold it.
    fn extract(&mut self, word: C::Value, offset: u32, count: u32, is_signed: bool) -> C::Value {
        let (ty, lowered) =
            (if count > 32 { [U64, I64] } else { [U32, I32] }[usize::from(is_signed)], self.right(word, offset));
        let bits = self.0.cast(lowered, ty);
        if !is_signed {
            return self.with(And, bits, ones(count));
        }
        let at_top = self.left(bits, ty.bits() - count);
        self.right(at_top, ty.bits() - count)
    }

    /// Unsigned, and zero above the format's bits.
    fn bits_of(&mut self, format: Format, value: C::Value) -> C::Value {
        let whole = match format.kind {
            Kind::Int => value,
            Kind::Fixed { scale } => {
                let scaled = self.scaled(value, scale.recip());
                let rounded = self.0.round(scaled);
                self.0.cast(rounded, if format.digits + u32::from(!format.is_signed) > 32 { I64 } else { I32 })
            }
            Kind::Float { .. } => return self.bits_of_float(format, value),
        };
        let bits = self.0.cast(whole, if format.digits > 32 { U64 } else { U32 });
        self.with(And, bits, ones(format.digits))
    }

    fn bits_of_float(&mut self, format: Format, value: C::Value) -> C::Value {
        let (fraction, bits) = (format.fraction_bits(), self.0.bit_cast(value, U32));
        let magnitude = self.with(And, bits, MAGNITUDE);
        // A carry out of the digits raises the exponent, as it should.
        let rounded = self.with(Add, magnitude, 1 << (FRACTION_BITS - fraction) >> 1);
        let kept = self.right(rounded, FRACTION_BITS - fraction);
        let lowered = self.with(Add, kept, -format.exponent_offset() << fraction);
        let width = fraction + format.exponent_bits();
        let limited = self.with(Min, lowered, ones(width));
        let signed = self.with_sign_of(format, bits, limited, width);
        self.zero_below(kept, (format.exponent_offset() + 1) << fraction, signed)
    }

    fn float(&mut self, format: Format, bits: C::Value) -> C::Value {
        let (fraction, width) = (format.fraction_bits(), format.bits() - u32::from(format.is_signed));
        let magnitude = self.with(And, bits, ones(width));
        let widened = self.left(magnitude, FRACTION_BITS - fraction);
        let raised = self.with(Add, widened, format.exponent_offset() << FRACTION_BITS);
        let unsigned = self.zero_below(magnitude, 1, raised);
        self.signed_float(format, unsigned, bits, width)
    }

    /// Puts the sign of an `f32`'s bits just above a magnitude of this width.
    fn with_sign_of(&mut self, format: Format, bits: C::Value, magnitude: C::Value, width: u32) -> C::Value {
        if !format.is_signed {
            return magnitude;
        }
        let sign = self.right(bits, 31);
        let sign = self.left(sign, width);
        self.0.combine(Or, magnitude, sign)
    }

    /// The `f32` with these unsigned bits, and with any sign that `bits` has above this width.
    fn signed_float(&mut self, format: Format, mut unsigned: C::Value, bits: C::Value, width: u32) -> C::Value {
        if format.is_signed {
            let sign = self.right(bits, width);
            let sign = self.left(sign, 31);
            unsigned = self.0.combine(Or, unsigned, sign);
        }
        self.0.bit_cast(unsigned, F32)
    }

    /// The exponent is that of the largest, whose leading one is among its digits.
    fn bits_of_sharing(&mut self, group: &[(Member, C::Value)]) -> (C::Value, Vec<C::Value>) {
        let first = group[0].0.format;
        let (offset, largest_finite) = (first.exponent_offset(), i128::from(f32::MAX.to_bits()));
        let largest = (((offset + (1 << first.exponent_bits())) << FRACTION_BITS) - 1).min(largest_finite);
        let mut split = |&(_, value): &(Member, C::Value)| {
            let bits = self.0.bit_cast(value, U32);
            let magnitude = self.with(And, bits, MAGNITUDE);
            let magnitude = self.with(Min, magnitude, largest);
            [bits, magnitude, self.right(magnitude, FRACTION_BITS)]
        };
        let floats = Vec::from_iter(group.iter().map(&mut split));
        let greatest = floats[1..].iter().fold(floats[0][2], |greatest, float| self.0.combine(Max, greatest, float[2]));
        let mut digits_of = |((member, _), [bits, magnitude, exponent]): (&(Member, _), [C::Value; 3])| {
            let (fraction, negated) = (member.format.fraction_bits(), self.with(Mul, exponent, -1));
            let distance = self.0.combine(Add, greatest, negated);
            let distance = self.with(Min, distance, 31);
            let digits = self.with(And, magnitude, ones(FRACTION_BITS));
            let digits = self.with(Or, digits, 1 << FRACTION_BITS);
            let digits = self.zero_below(exponent, 1, digits);
            let aligned = self.0.shift_right(digits, distance);
            let rounded = self.with(Add, aligned, 1 << (FRACTION_BITS - fraction));
            let kept = self.right(rounded, FRACTION_BITS + 1 - fraction);
            let limited = self.with(Min, kept, ones(fraction));
            let signed = self.with_sign_of(member.format, bits, limited, fraction);
            self.zero_below(greatest, offset + 1, signed)
        };
        let digits = group.iter().zip(floats).map(&mut digits_of).collect();
        let lowered = self.with(Add, greatest, -offset);
        (self.zero_below(greatest, offset + 1, lowered), digits)
    }

    fn sharing_float(&mut self, format: Format, exponent: C::Value, bits: C::Value) -> C::Value {
        let fraction = format.fraction_bits();
        let raised = self.with(Add, exponent, format.exponent_offset());
        let raised = self.left(raised, FRACTION_BITS);
        let power = self.signed_float(format, raised, bits, fraction);
        let digits = self.with(And, bits, ones(fraction));
        let digits = self.0.cast(digits, I32);
        let whole = self.0.cast(digits, F32);
        let below_two = self.scaled(whole, 2.0 / f64::from(1u32 << fraction));
        self.0.combine(Mul, below_two, power)
    }
}
