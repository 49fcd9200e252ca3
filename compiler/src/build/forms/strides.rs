//! Guesses how each value of a loop would step from lane to lane, were the lanes given to that loop.

use rustc_hash::FxHashMap;

use crate::facts::Facts;
use crate::staged::{Action, BinaryOp, Cells, Label, Local, Program, Step, Value};

/// Of an axis whose stride arrives at launch, which is never the contiguous one.
const UNKNOWN_STRIDE: i64 = 1 << 12;

/// `None` where lanes have nothing to do with each other.
pub(super) type Stride = Option<i64>;

pub(super) struct Strides<'p> {
    program: &'p Program,
    facts: &'p Facts,
    label: Label,
    /// Whatever is missing is the same in all lanes.
    values: FxHashMap<Value, Stride>,
    locals: FxHashMap<Local, Stride>,
}

impl<'p> Strides<'p> {
    pub fn new(program: &'p Program, facts: &'p Facts, label: Label, counter: Value) -> Self {
        Self { program, facts, label, values: FxHashMap::from_iter([(counter, Some(1))]), locals: FxHashMap::default() }
    }

    pub fn of(&self, value: Value) -> Stride {
        self.values.get(&value).copied().unwrap_or(Some(0))
    }

    pub fn is_uniform(&self, action: &Action) -> bool {
        action.operands().into_iter().all(|operand| self.of(operand) == Some(0))
    }

    /// In bytes.
    pub fn of_cells(&self, cells: &Cells) -> Stride {
        let leaf = &self.program.fields[cells.fields[0] as usize].leaf;
        let of_axis = |(axis, &index): (usize, &Value)| {
            let innermost = leaf.digits.iter().rfind(|digit| digit.axis == axis).map_or(0, |digit| digit.stride as i64);
            Some(self.of(index)?.saturating_mul(if innermost == 0 { UNKNOWN_STRIDE } else { innermost }))
        };
        let of_choice = cells.choice.map_or(Some(0), |choice| self.of(choice).filter(|&stride| stride == 0));
        cells.indices.iter().enumerate().map(of_axis).fold(of_choice, |sum, bytes| Some(sum?.saturating_add(bytes?)))
    }

    /// For each step in turn. `has_parted` says whether only some lanes may get to it.
    pub fn note(&mut self, step: &Step, has_parted: bool) {
        let factor = |value| self.facts.constant(self.program, value).map(|constant| constant.to_int() as i64);
        let is_integer = || !self.program.types[step.result.0 as usize].is_float();
        let stride = match step.action {
            Action::Set(local, value) | Action::Update(_, local, value) => {
                let is_plain =
                    self.facts.is_copy(local) || (!has_parted && !self.program.is_outside(local, self.label));
                let stride = self.of(value).filter(|_| is_plain);
                let agreed = self.locals.entry(local).or_insert(stride);
                *agreed = if stride == Some(0) { *agreed } else { agreed.and(stride) };
                return;
            }
            Action::Get(local) => self.locals.get(&local).copied().unwrap_or(Some(0)),
            Action::Random(_) | Action::Atomic(..) | Action::Call(..) | Action::Pop(_) => None,
            Action::Range(_, start, _) => self.of(start),
            ref action if self.is_uniform(action) => return,
            Action::Cast(a) if is_integer() => self.of(a),
            Action::Binary(op, a, b) if is_integer() => self.of(a).zip(self.of(b)).and_then(|(x, y)| match op {
                BinaryOp::Add => x.checked_add(y),
                BinaryOp::Sub => x.checked_sub(y),
                BinaryOp::Mul if y == 0 => x.checked_mul(factor(b).unwrap_or(UNKNOWN_STRIDE)),
                BinaryOp::Mul if x == 0 => y.checked_mul(factor(a).unwrap_or(UNKNOWN_STRIDE)),
                // A wrapped or clamped index mostly steps as it did.
                BinaryOp::Mod | BinaryOp::Rem | BinaryOp::And | BinaryOp::Min | BinaryOp::Max if y == 0 => Some(x),
                BinaryOp::Min | BinaryOp::Max if x == 0 => Some(y),
                _ => None,
            }),
            _ => None,
        };
        self.values.extend(self.program.results_of(step).map(|value| (value, stride)));
    }
}
