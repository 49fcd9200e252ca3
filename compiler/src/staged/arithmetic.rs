//! Records arithmetic.

use fajin_vm::bytecode::AtomicOp;
use fajin_vm::{Scalar, ScalarType};

use super::{Action, BinaryOp, Builder, CompareOp, UnaryOp, Value};

/// Up to this constant exponent, multiplying is more accurate than `pow` has to be.
const LARGEST_MULTIPLIED_POWER: f64 = 4.0;

impl Builder {
    pub fn cast(&mut self, value: Value, ty: ScalarType) -> Value {
        match self.as_constant(value) {
            _ if self.type_of(value) == ty => value,
            Some(constant) => self.constant(constant.cast(ty)),
            None => self.record_value(Action::Cast(value), ty),
        }
    }

    /// `ty` must have the width of the value's type. A NaN gives the canonical one's bits.
    pub fn bit_cast(&mut self, value: Value, ty: ScalarType) -> Value {
        assert_eq!(self.type_of(value).bits(), ty.bits());
        self.record_value(Action::BitCast(value), ty)
    }

    /// The op must be one that the value's type has.
    pub fn unary(&mut self, op: UnaryOp, value: Value) -> Value {
        let negated_factors = self.factors_of(value).filter(|_| op == UnaryOp::Neg);
        if let Some([a, b]) = negated_factors {
            // The same bits as negating the product, and it can still be fused.
            let a = self.record_value(Action::Unary(op, a), self.type_of(a));
            return self.binary(BinaryOp::Mul, a, b);
        }
        self.record_value(Action::Unary(op, value), self.type_of(value))
    }

    /// The op must be one that the promoted type has.
    pub fn binary(&mut self, op: BinaryOp, a: Value, b: Value) -> Value {
        let is_shift = matches!(op, BinaryOp::Shl | BinaryOp::Shr | BinaryOp::LogicalShr);
        let ty = if is_shift { self.type_of(a) } else { self.type_of(a).promote(self.type_of(b)) };
        if op == BinaryOp::Pow {
            // A constant integer exponent keeps the type of the base.
            let keeps_base = self.as_constant(b).is_some() && !self.type_of(b).is_float();
            let base = if keeps_base { a } else { self.cast(a, ty) };
            return self.power(base, b);
        }
        let (a, b) = (self.cast(a, ty), self.cast(b, ty));
        self.record_value(self.fused(op, a, b).unwrap_or(Action::Binary(op, a, b)), ty)
    }

    /// Compares in the promoted type, and gives a `u1`.
    pub fn compare(&mut self, op: CompareOp, a: Value, b: Value) -> Value {
        let (a, b) = self.promote(a, b);
        self.record_value(Action::Compare(op, a, b), ScalarType::U1)
    }

    /// Has the promoted type of the two choices.
    pub fn select(&mut self, condition: Value, yes: Value, no: Value) -> Value {
        let condition = self.cast(condition, ScalarType::U1);
        let (yes, no) = self.promote(yes, no);
        self.record_value(Action::Select([condition, yes, no]), self.type_of(yes))
    }

    /// What an atomic makes of an old value. The three have one type, and only a compare-and-swap uses `expected`.
    pub fn updated(&mut self, op: AtomicOp, old: Value, value: Value, expected: Value) -> Value {
        match op {
            AtomicOp::Exchange => value,
            AtomicOp::CompareExchange => {
                let is_expected = self.compare(CompareOp::Eq, old, expected);
                self.select(is_expected, value, old)
            }
            AtomicOp::Add => self.binary(BinaryOp::Add, old, value),
            _ => self.binary(op.into(), value, old),
        }
    }

    /// A float in `[0, 1)`, or an integer with random bits.
    pub fn random(&mut self, ty: ScalarType) -> Value {
        let mut bits = self.draw();
        if ty.bits() == 64 {
            let (high, low, half) = (self.cast(bits, ScalarType::U64), self.draw(), self.int(ScalarType::U64, 32));
            let high = self.binary(BinaryOp::Shl, high, half);
            bits = self.binary(BinaryOp::Or, high, low);
        }
        let kept = match ty {
            ScalarType::F16 => 11,
            ScalarType::F32 => f32::MANTISSA_DIGITS,
            ScalarType::F64 => f64::MANTISSA_DIGITS,
            _ => ty.bits(),
        };
        let dropped = self.int(ScalarType::U32, (self.type_of(bits).bits() - kept).into());
        let bits = self.binary(BinaryOp::Shr, bits, dropped);
        let number = self.cast(bits, ty);
        if !ty.is_float() {
            return number;
        }
        let scale = self.constant(Scalar::from_float(ty, 1.0 / (1u64 << kept) as f64));
        self.binary(BinaryOp::Mul, number, scale)
    }

    fn draw(&mut self) -> Value {
        let (count, one) = (self.get(self.draws), self.int(ScalarType::U32, 1));
        let next = self.binary(BinaryOp::Add, count, one);
        self.set(self.draws, next);
        self.record_value(Action::Random(count), ScalarType::U32)
    }

    fn promote(&mut self, a: Value, b: Value) -> (Value, Value) {
        let ty = self.type_of(a).promote(self.type_of(b));
        (self.cast(a, ty), self.cast(b, ty))
    }

    fn power(&mut self, base: Value, exponent: Value) -> Value {
        let ty = self.type_of(base);
        let known = self.as_constant(exponent);
        let is_small_whole = |power: f64| power.fract() == 0.0 && power.abs() <= LARGEST_MULTIPLIED_POWER;
        match known {
            Some(power) if ty.is_float() && power.to_float() == 0.5 && self.program.options.fast_math => {
                self.unary(UnaryOp::Sqrt, base)
            }
            Some(power) if !power.ty().is_float() || is_small_whole(power.to_float()) => {
                let magnitude = self.constant_power(base, power.to_int().unsigned_abs());
                if power.to_int() < 0 { self.reciprocal_power(base, magnitude) } else { magnitude }
            }
            _ if ty.is_float() => {
                let exponent = self.cast(exponent, ty);
                self.record_value(Action::Binary(BinaryOp::Pow, base, exponent), ty)
            }
            _ => self.integer_power(base, exponent),
        }
    }

    fn constant_power(&mut self, base: Value, exponent: u128) -> Value {
        match exponent {
            0 => self.int(self.type_of(base), 1),
            1 => base,
            _ => {
                let half = self.constant_power(base, exponent / 2);
                let even = self.binary(BinaryOp::Mul, half, half);
                if exponent % 2 == 1 { self.binary(BinaryOp::Mul, even, base) } else { even }
            }
        }
    }

    /// `1 / power`, where `power` is a power of `base`. On integers it truncates, and a zero base gives zero.
    fn reciprocal_power(&mut self, base: Value, power: Value) -> Value {
        let ty = self.type_of(base);
        let (zero, one) = (self.int(ty, 0), self.int(ty, 1));
        if ty.is_float() {
            return self.binary(BinaryOp::Div, one, power);
        }
        let magnitude = self.unary(UnaryOp::Abs, base);
        let is_unit = self.compare(CompareOp::Eq, magnitude, one);
        self.select(is_unit, power, zero)
    }

    /// Square and multiply.
    fn integer_power(&mut self, base: Value, exponent: Value) -> Value {
        let one = self.int(self.type_of(base), 1);
        let (zero, bit) = (self.int(self.type_of(exponent), 0), self.int(self.type_of(exponent), 1));
        let magnitude = self.unary(UnaryOp::Abs, exponent);
        let [product, square, bits] = [one, base, magnitude].map(|initial| self.local(initial));

        let repeat = self.begin_loop();
        let [so_far, factor, left] = [product, square, bits].map(|local| self.get(local));
        let done = self.compare(CompareOp::Eq, left, zero);
        self.exit_if(done, repeat);
        let (odd, more) = (self.binary(BinaryOp::And, left, bit), self.binary(BinaryOp::Mul, so_far, factor));
        let next_product = self.select(odd, more, so_far);
        let next_square = self.binary(BinaryOp::Mul, factor, factor);
        let next_bits = self.binary(BinaryOp::LogicalShr, left, bit);
        for (local, next) in [(product, next_product), (square, next_square), (bits, next_bits)] {
            self.set(local, next);
        }
        self.end(repeat);

        let power = self.get(product);
        let (is_negative, reciprocal) =
            (self.compare(CompareOp::Lt, exponent, zero), self.reciprocal_power(base, power));
        self.select(is_negative, reciprocal, power)
    }
}
