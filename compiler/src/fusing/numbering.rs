//! Gives two values one number if they are equal in the iterations that have the same counters, whichever loops those
//! belong to.

use fajin_vm::ScalarType;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::facts::Facts;
use crate::meter::{Meter, Result};
use crate::staged::{Action, BinaryOp, Program, Value};

/// Indices and bounds are short expressions.
const DEEPEST: u32 = 16;

/// The first value that was found to be so.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Number(Value);

#[derive(PartialEq, Eq, Hash)]
enum Making {
    Counter(u32),
    /// An action on the values that numbers stand for, and which of its results this is.
    Action(Action, u32, ScalarType),
}

pub(super) struct Numbering<'p> {
    pub program: &'p Program,
    pub facts: &'p Facts,
    written_fields: FxHashSet<u32>,
    by_value: FxHashMap<Value, Number>,
    by_making: FxHashMap<Making, Number>,
}

impl<'p> Numbering<'p> {
    pub fn new(program: &'p Program, facts: &'p Facts, meter: &Meter<'_>) -> Result<Self> {
        let mut written_fields = FxHashSet::default();
        for step in &program.steps {
            let written = program.fields_written_by(&step.action);
            meter.tick(1 + written.len())?;
            written_fields.extend(written);
        }
        Ok(Self { program, facts, written_fields, by_value: FxHashMap::default(), by_making: FxHashMap::default() })
    }

    pub fn of(&mut self, value: Value) -> Number {
        self.within(value, DEEPEST)
    }

    fn within(&mut self, value: Value, depth: u32) -> Number {
        let value = self.facts.original(value);
        if let Some(&number) = self.by_value.get(&value) {
            return number;
        }
        let number = depth.checked_sub(1).and_then(|depth| self.find(value, depth)).unwrap_or(Number(value));
        self.by_value.insert(value, number);
        number
    }

    fn find(&mut self, value: Value, depth: u32) -> Option<Number> {
        let (program, ty) = (self.program, self.program.types[value.0 as usize]);
        let step = &program.steps[self.facts.position_of(value)];
        let part = program.results_of(step).position(|result| result == value)? as u32;
        let is = |operand, number| {
            !ty.is_float() && self.facts.constant(program, operand).is_some_and(|known| known.to_int() == number)
        };
        let is_pure = match step.action {
            Action::Parallel(..) => return Some(*self.by_making.entry(Making::Counter(part)).or_insert(Number(value))),
            // A loop over a field makes each index as `origin + counter * weight`.
            Action::Binary(BinaryOp::Add, zero, same) if is(zero, 0) => return Some(self.within(same, depth)),
            Action::Binary(BinaryOp::Add, same, zero) if is(zero, 0) => return Some(self.within(same, depth)),
            Action::Binary(BinaryOp::Mul, same, one) if is(one, 1) => return Some(self.within(same, depth)),
            Action::Load(ref cells) => cells.fields.iter().all(|field| !self.written_fields.contains(field)),
            ref action => action.is_arithmetic(),
        };
        let mut action = is_pure.then(|| step.action.clone())?;
        action.replace_operands(|operand| self.within(operand, depth).0);
        Some(*self.by_making.entry(Making::Action(action, part, ty)).or_insert(Number(value)))
    }
}
