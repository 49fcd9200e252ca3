//! Makes expressions of a given type.

use fajin_compiler::{BinaryOp, CompareOp, UnaryOp};
use fajin_vm::Scalar;
use fajin_vm::ScalarType::{self, *};

use super::{Flavour, Generator, Term, Variable, literal};

const COMPARISONS: &[(CompareOp, &str)] = {
    use CompareOp::*;
    &[(Lt, "<"), (Le, "<="), (Gt, ">"), (Ge, ">="), (Eq, "=="), (Ne, "!=")]
};

const INTEGER_UNARY: &[UnaryOp] = {
    use UnaryOp::*;
    &[Neg, Abs, BitNot, CountOnes, LeadingZeros]
};
const FLOAT_UNARY: &[UnaryOp] = {
    use UnaryOp::*;
    &[Neg, Abs, Floor, Ceil, Round, Sqrt, Rsqrt]
};
const MATHS: &[UnaryOp] = {
    use UnaryOp::*;
    &[Sin, Cos, Tan, Asin, Acos, Tanh, Exp, Log]
};
const INTEGER_BINARY: &[BinaryOp] = {
    use BinaryOp::*;
    &[Add, Add, Sub, Sub, Mul, Mul, Min, Max, And, Or, Xor, Shl, Shr, LogicalShr, Div, Rem, FloorDiv, Mod, Pow]
};
const FLOAT_BINARY: &[BinaryOp] = {
    use BinaryOp::*;
    &[Add, Add, Add, Add, Sub, Sub, Sub, Mul, Mul, Mul, Div, Div, Min, Min, Max, Max, Rem, FloorDiv, Mod, Pow, Atan2]
};

impl Generator<'_> {
    pub(super) fn expression(&mut self, ty: ScalarType, depth: usize) -> Term {
        self.span(|this| {
            let term = if depth == 0 { this.leaf(ty) } else { this.compound(ty, depth - 1) };
            this.cast(term, ty)
        })
    }

    fn compound(&mut self, ty: ScalarType, depth: usize) -> Term {
        match self.choices.below(20) {
            0..3 => self.leaf(ty),
            3..6 => self.load(ty, depth).unwrap_or_else(|| self.leaf(ty)),
            6..14 if ty == U1 => {
                let (of, (op, _)) = (self.any_type(), self.choices.pick(COMPARISONS));
                let [a, b] = [depth + 1, depth].map(|depth| self.expression(of, depth.min(1)));
                self.compare(op, &a, &b)
            }
            6 | 7 => {
                let from = self.any_type();
                self.expression(from, depth)
            }
            8 => {
                let alike = ScalarType::ALL.into_iter().filter(|other| other.bits() == ty.bits());
                let from = self.choices.pick_any(alike).unwrap_or(ty);
                let bits = self.expression(from, depth);
                self.bit_cast(&bits, ty)
            }
            9 | 10 => {
                let [condition, yes, no] = [U1, ty, ty].map(|ty| self.expression(ty, depth));
                self.select(&condition, &yes, &no)
            }
            11 if ty.is_float() => {
                let [a, b, c] = [ty; 3].map(|ty| self.expression(ty, depth));
                let (product, op) =
                    (self.binary(BinaryOp::Mul, &a, &b), self.choices.pick(&[BinaryOp::Add, BinaryOp::Sub]));
                if self.choices.one_in(2) { self.binary(op, &product, &c) } else { self.binary(op, &c, &product) }
            }
            12..15 => self.any_unary(ty, depth),
            _ => self.any_binary(ty, depth),
        }
    }

    fn leaf(&mut self, ty: ScalarType) -> Term {
        let found = match self.choices.below(24) {
            0..3 => None,
            3..7 => self.choices.pick_any(&self.scope.indices).cloned(),
            7..9 => self.choices.pick_any(&self.scope.parameters).cloned(),
            9 => Some(Term { value: self.builder.random(ty), text: format!("ti.random(ti.{ty})") }),
            10..13 => self.load(ty, 0),
            turn => {
                let readable = || self.scope.variables.iter().filter(|variable| variable.role.reads());
                let alike = self.choices.pick_any(readable().filter(|variable| variable.ty == ty && turn < 21));
                alike.or_else(|| self.choices.pick_any(readable())).cloned().map(|variable| self.read(&variable))
            }
        };
        found.unwrap_or_else(|| self.any_constant(ty))
    }

    fn any_constant(&mut self, ty: ScalarType) -> Term {
        let scalar = match self.choices.below(5) {
            0..3 => Scalar::from_int(ty, self.choices.pick(&[1, 0, 2, 3, -1, 4, 7, 8, -2, 10, 31, 32, 33, 64, 255])),
            3 => Flavour::Ordinary.draw(ty, &mut self.choices.rng()),
            _ => Flavour::Edge.draw(ty, &mut self.choices.rng()),
        };
        self.constant(scalar)
    }

    fn any_unary(&mut self, ty: ScalarType, depth: usize) -> Term {
        let ops = if ty.is_float() { self.choices.pick(&[FLOAT_UNARY, FLOAT_UNARY, MATHS]) } else { INTEGER_UNARY };
        let (op, mut a) = (self.choices.pick(ops), self.expression(ty, depth));
        // A NaN hides whatever was computed before it.
        if matches!(op, UnaryOp::Sqrt | UnaryOp::Rsqrt | UnaryOp::Log) && self.choices.below(4) > 0 {
            a = self.unary(UnaryOp::Abs, &a);
        }
        self.unary(op, &a)
    }

    fn any_binary(&mut self, ty: ScalarType, depth: usize) -> Term {
        use BinaryOp::*;
        let op = self.choices.pick(if ty.is_float() { FLOAT_BINARY } else { INTEGER_BINARY });
        let a = self.expression(ty, depth);
        let mut b = if self.choices.one_in(4) { self.any_constant(ty) } else { self.expression(ty, depth) };
        let is_safe = self.builder.as_constant(b.value).is_some_and(|divisor| divisor.to_int() != 0);
        if !ty.is_float() && matches!(op, Div | Rem | FloorDiv | Mod) && !is_safe && !self.choices.one_in(30) {
            b = self.replace_zero(&b, 1);
        }
        self.binary(op, &a, &b)
    }

    pub(super) fn replace_zero(&mut self, a: &Term, replacement: i128) -> Term {
        let ty = self.builder.type_of(a.value);
        let [zero, replacement] = [0, replacement].map(|value| self.constant(Scalar::from_int(ty, value)));
        let is_zero = self.compare(CompareOp::Eq, a, &zero);
        self.select(&is_zero, &replacement, a)
    }

    /// An `i32` from 0 up to `limit`.
    pub(super) fn number_below(&mut self, limit: i32, depth: usize) -> Term {
        let any = self.expression(I32, depth);
        self.with_int(BinaryOp::Mod, &any, limit.max(1))
    }

    pub(super) fn constant(&mut self, scalar: Scalar) -> Term {
        Term { value: self.builder.constant(scalar), text: literal(scalar) }
    }

    pub(super) fn int(&mut self, value: i32) -> Term {
        self.constant(Scalar::from_int(I32, value.into()))
    }

    pub(super) fn read(&mut self, variable: &Variable) -> Term {
        Term { value: self.builder.get(variable.local), text: variable.name.clone() }
    }

    pub(super) fn cast(&mut self, a: Term, ty: ScalarType) -> Term {
        if self.builder.type_of(a.value) == ty {
            return a;
        }
        Term { value: self.builder.cast(a.value, ty), text: format!("ti.{ty}({})", a.text) }
    }

    pub(super) fn bit_cast(&mut self, a: &Term, ty: ScalarType) -> Term {
        Term { value: self.builder.bit_cast(a.value, ty), text: format!("ti.bit_cast({}, ti.{ty})", a.text) }
    }

    pub(super) fn unary(&mut self, op: UnaryOp, a: &Term) -> Term {
        let name = match op {
            UnaryOp::Neg => "-".into(),
            UnaryOp::BitNot => "~".into(),
            UnaryOp::CountOnes => "ti.math.popcnt".into(),
            UnaryOp::LeadingZeros => "ti.math.clz".into(),
            _ => format!("ti.{op:?}").to_lowercase(),
        };
        Term { value: self.builder.unary(op, a.value), text: format!("{name}({})", a.text) }
    }

    pub(super) fn binary(&mut self, op: BinaryOp, a: &Term, b: &Term) -> Term {
        use BinaryOp::*;
        let infix = |sign: &str| format!("({} {sign} {})", a.text, b.text);
        let call = |name: &str| format!("ti.{name}({}, {})", a.text, b.text);
        let text = match op {
            Add => infix("+"),
            Sub => infix("-"),
            Mul => infix("*"),
            FloorDiv => infix("//"),
            Mod => infix("%"),
            Pow => infix("**"),
            And => infix("&"),
            Or => infix("|"),
            Xor => infix("^"),
            Shl => infix("<<"),
            Shr => infix(">>"),
            Div => call("raw_div"),
            Rem => call("raw_mod"),
            LogicalShr => call("bit_shr"),
            Min | Max | Atan2 | DifferentiatedAs => call(&format!("{op:?}").to_lowercase()),
        };
        Term { value: self.builder.binary(op, a.value, b.value), text }
    }

    /// Leaves out what changes nothing, since the compiler recognises a loop's index only as it is.
    pub(super) fn with_int(&mut self, op: BinaryOp, a: &Term, b: i32) -> Term {
        if matches!((op, b), (BinaryOp::Add, 0) | (BinaryOp::Mul, 1)) {
            return a.clone();
        }
        let b = self.int(b);
        self.binary(op, a, &b)
    }

    pub(super) fn compare(&mut self, op: CompareOp, a: &Term, b: &Term) -> Term {
        let (_, sign) = COMPARISONS.iter().find(|(listed, _)| *listed == op).expect("all are listed");
        Term { value: self.builder.compare(op, a.value, b.value), text: format!("({} {sign} {})", a.text, b.text) }
    }

    pub(super) fn select(&mut self, condition: &Term, yes: &Term, no: &Term) -> Term {
        let text = format!("ti.select({}, {}, {})", condition.text, yes.text, no.text);
        Term { value: self.builder.select(condition.value, yes.value, no.value), text }
    }
}
