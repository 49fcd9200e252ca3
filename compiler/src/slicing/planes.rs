//! Arithmetic on one small integer for each bit of a word. Such a number is a list of *planes*: the first is a word with
//! the lowest bit of each integer, and so on. Adding two is then an adder's circuit, made of bitwise ops.

use std::ops::RangeInclusive;

use fajin_vm::{Scalar, ScalarType};

use crate::staged::{Action, BinaryOp, CompareOp, Program, Step, UnaryOp, Value};

/// Wider numbers are cheaper one cell at a time.
const MOST_PLANES: u32 = 12;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Plane {
    Constant(bool),
    Word(Value),
}

const CLEAR: Plane = Plane::Constant(false);
pub(super) const SET: Plane = Plane::Constant(true);

#[derive(Clone, PartialEq)]
pub(super) struct Number {
    /// In two's complement, so the last stands for all higher ones too.
    planes: Vec<Plane>,
    pub range: RangeInclusive<i128>,
}

impl Number {
    pub fn bit(plane: Plane) -> Self {
        Self { planes: vec![plane, CLEAR], range: 0..=1 }
    }

    pub fn constant(int: i128) -> Option<Self> {
        Self::from_fn(int..=int, |place| Plane::Constant(int >> place & 1 == 1))
    }

    /// Asks for the planes in order, and only for those that the range needs.
    fn from_fn(range: RangeInclusive<i128>, plane: impl FnMut(usize) -> Plane) -> Option<Self> {
        let digits = |int: i128| i128::BITS - int.max(!int).leading_zeros();
        let (digits, is_signed) = (digits(*range.start()).max(digits(*range.end())), *range.start() < 0);
        let planes = (0..digits as usize + usize::from(is_signed)).map(plane).chain((!is_signed).then_some(CLEAR));
        (digits < MOST_PLANES).then(|| Self { planes: planes.collect(), range })
    }

    pub fn plane(&self, place: usize) -> Plane {
        self.planes[place.min(self.planes.len() - 1)]
    }

    fn ends(&self) -> [i128; 2] {
        [*self.range.start(), *self.range.end()]
    }
}

/// Records steps on words.
pub(super) struct Circuit<'p> {
    pub program: &'p mut Program,
    pub steps: Vec<Step>,
    pub word: ScalarType,
    pub site: u32,
}

impl Circuit<'_> {
    pub fn record(&mut self, action: Action, ty: ScalarType) -> Value {
        self.program.append(&mut self.steps, action, ty, self.site)
    }

    pub fn int(&mut self, ty: ScalarType, int: i128) -> Value {
        self.record(Action::Constant(Scalar::from_int(ty, int)), ty)
    }

    pub fn with_int(&mut self, op: BinaryOp, value: Value, int: i128) -> Value {
        let ty = self.program.types[value.0 as usize];
        let constant = self.int(ty, int);
        self.record(Action::Binary(op, value, constant), ty)
    }

    pub fn word_of(&mut self, plane: Plane) -> Value {
        match plane {
            Plane::Constant(is_set) => self.int(self.word, -i128::from(is_set)),
            Plane::Word(word) => word,
        }
    }

    pub fn not(&mut self, plane: Plane) -> Plane {
        match plane {
            Plane::Constant(is_set) => Plane::Constant(!is_set),
            Plane::Word(word) => Plane::Word(self.record(Action::Unary(UnaryOp::BitNot, word), self.word)),
        }
    }

    /// `And`, `Or` or `Xor`.
    pub fn gate(&mut self, op: BinaryOp, a: Plane, b: Plane) -> Plane {
        match (a, b) {
            (Plane::Word(a), Plane::Word(b)) => Plane::Word(self.record(Action::Binary(op, a, b), self.word)),
            (Plane::Constant(is_set), other) | (other, Plane::Constant(is_set)) => match (op, is_set) {
                (BinaryOp::And, false) | (BinaryOp::Or, true) => Plane::Constant(is_set),
                (BinaryOp::Xor, true) => self.not(other),
                _ => other,
            },
        }
    }

    pub fn choose(&mut self, condition: Plane, yes: Plane, no: Plane) -> Plane {
        if yes == no {
            return yes;
        }
        let differing = self.gate(BinaryOp::Xor, yes, no);
        let flipped = self.gate(BinaryOp::And, differing, condition);
        self.gate(BinaryOp::Xor, no, flipped)
    }

    pub fn select(&mut self, condition: Plane, yes: &Number, no: &Number) -> Option<Number> {
        let ([yes_low, yes_high], [no_low, no_high]) = (yes.ends(), no.ends());
        let plane = |place| self.choose(condition, yes.plane(place), no.plane(place));
        Number::from_fn(yes_low.min(no_low)..=yes_high.max(no_high), plane)
    }

    /// The exact result, which its type may not hold.
    pub fn binary(&mut self, op: BinaryOp, a: &Number, b: &Number) -> Option<Number> {
        let ([a_low, a_high], [b_low, b_high]) = (a.ends(), b.ends());
        match op {
            BinaryOp::Add => self.add(a, b, false, a_low + b_low..=a_high + b_high),
            BinaryOp::Sub => self.add(a, b, true, a_low - b_high..=a_high - b_low),
            BinaryOp::Mul if b_low >= 0 && b_high <= 1 => self.select(b.plane(0), a, &Number::constant(0)?),
            BinaryOp::Mul if a_low >= 0 && a_high <= 1 => self.binary(op, b, a),
            BinaryOp::And | BinaryOp::Or | BinaryOp::Xor if a_low >= 0 && b_low >= 0 => {
                let filled = |int: i128| (int as u128 + 1).next_power_of_two() as i128 - 1;
                let most = if op == BinaryOp::And { a_high.min(b_high) } else { filled(a_high.max(b_high)) };
                Number::from_fn(0..=most, |place| self.gate(op, a.plane(place), b.plane(place)))
            }
            _ => None,
        }
    }

    fn add(&mut self, a: &Number, b: &Number, subtracts: bool, range: RangeInclusive<i128>) -> Option<Number> {
        let mut carry = Plane::Constant(subtracts);
        Number::from_fn(range, |place| {
            let (a, b) = (a.plane(place), self.gate(BinaryOp::Xor, b.plane(place), Plane::Constant(subtracts)));
            let (one, both) = (self.gate(BinaryOp::Xor, a, b), self.gate(BinaryOp::And, a, b));
            let (sum, passed) = (self.gate(BinaryOp::Xor, one, carry), self.gate(BinaryOp::And, one, carry));
            carry = self.gate(BinaryOp::Or, both, passed);
            sum
        })
    }

    pub fn compare(&mut self, op: CompareOp, a: &Number, b: &Number) -> Option<Plane> {
        let opposite = match op {
            CompareOp::Ne => {
                let places = 0..a.planes.len().max(b.planes.len());
                return Some(places.fold(CLEAR, |so_far, place| {
                    let differs = self.gate(BinaryOp::Xor, a.plane(place), b.plane(place));
                    self.gate(BinaryOp::Or, so_far, differs)
                }));
            }
            CompareOp::Lt => return Some(self.binary(BinaryOp::Sub, a, b)?.plane(usize::MAX)),
            CompareOp::Gt => return self.compare(CompareOp::Lt, b, a),
            CompareOp::Eq => CompareOp::Ne,
            CompareOp::Le => CompareOp::Gt,
            CompareOp::Ge => CompareOp::Lt,
        };
        self.compare(opposite, a, b).map(|fails| self.not(fails))
    }
}
