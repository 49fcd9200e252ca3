//! Reads the body of a loop over cells, and records that of the loop over words.
//!
//! It knows an access to a bit by the steps that `staged/packed.rs` records for it: a load, a shift to the right and a
//! mask; or a shift to the left and a `SetBits`.

use fajin_vm::ScalarType;
use fajin_vm::bytecode::AtomicOp;
use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap};
use smallvec::smallvec;

use super::planes::{Circuit, Number, Plane, SET};
use super::{Head, axis_of_bits};
use crate::facts::Facts;
use crate::staged::{Action, BinaryOp, Cells, CompareOp, Local, Program, Step, UnaryOp, Value};

/// What a value is for the cells of one word.
#[derive(Clone, PartialEq)]
enum Sliced {
    Constant(Value, i128),
    /// The same for all, with its remainder by the width of a word if that is known.
    Same(Value, Option<i128>),
    /// The value for the first cell, with its remainder. It rises by one from cell to cell, and starts again at any `wrap`.
    Rising {
        first: Value,
        remainder: i128,
        wrap: Option<i128>,
    },
    Number(Number),
    /// A word that was loaded, perhaps shifted so that the cell's bit is the lowest.
    Loaded(Plane),
    /// A bit that was shifted to the cell's place.
    Raised(Plane),
    Unknown,
}

#[derive(Clone, Default)]
struct State {
    locals: FxHashMap<Local, Sliced>,
    /// By field, what is to be stored at the end.
    stores: FxHashMap<u32, Plane>,
}

/// Both arms of a branch run, and each cell then takes the outcome of its own.
struct Branch {
    condition: Plane,
    before: State,
    first_arm: Option<State>,
}

pub(super) struct Slicer<'p> {
    old: &'p Program,
    facts: &'p Facts,
    head: &'p Head<'p>,
    circuit: Circuit<'p>,
    values: FxHashMap<Value, Sliced>,
    /// The one word of each field that is written, and the site of that.
    written: IndexMap<u32, (Cells, u32), FxBuildHasher>,
    state: State,
    branches: Vec<Branch>,
}

impl<'p> Slicer<'p> {
    /// `first` is the last index of the loop, for the first cell of a word.
    pub fn new(old: &'p Program, facts: &'p Facts, head: &'p Head<'p>, circuit: Circuit<'p>, first: Value) -> Self {
        let values = FxHashMap::from_iter([(head.index, Sliced::Rising { first, remainder: head.start, wrap: None })]);
        Self {
            old,
            facts,
            head,
            circuit,
            values,
            written: IndexMap::default(),
            state: State::default(),
            branches: Vec::new(),
        }
    }

    /// Gives the steps, and what tells their iterations apart.
    pub fn finish(mut self) -> Option<(Vec<Step>, Vec<Value>)> {
        for (field, (cells, site)) in std::mem::take(&mut self.written) {
            self.circuit.site = site;
            let word = self.circuit.word_of(self.state.stores[&field]);
            self.circuit.record(Action::Store(cells, smallvec![word]), self.circuit.word);
        }
        let identity = self.head.space.identity.iter().map(|&index| self.first_of(index)).collect::<Option<_>>()?;
        Some((self.circuit.steps, identity))
    }

    fn width(&self) -> i128 {
        self.circuit.word.bits().into()
    }

    fn sliced(&self, value: Value) -> Sliced {
        self.values.get(&value).cloned().unwrap_or_else(|| match self.facts.constant(self.old, value) {
            Some(constant) if !constant.ty().is_float() => Sliced::Constant(value, constant.to_int()),
            _ => Sliced::Same(value, None),
        })
    }

    /// The value that the first cell of a word has.
    fn first_of(&self, value: Value) -> Option<Value> {
        match self.sliced(value) {
            Sliced::Constant(first, _) | Sliced::Same(first, _) | Sliced::Rising { first, .. } => Some(first),
            _ => None,
        }
    }

    /// `None` if the loop cannot be sliced.
    pub fn read(&mut self, step: &Step) -> Option<()> {
        self.circuit.site = step.site;
        let is_inside = |local| !self.old.is_outside(local, self.head.label);
        let result = match step.action {
            Action::Get(local) if is_inside(local) => self.held(local),
            Action::Set(local, value) if is_inside(local) => {
                self.state.locals.insert(local, self.sliced(value));
                return Some(());
            }
            Action::Update(op, local, value) if is_inside(local) => {
                let old = self.held(local);
                let new = self.binary(op.into(), &self.sliced(value), &old).filter(|new| self.fits(new, step.result));
                self.state.locals.insert(local, new.map_or(Sliced::Unknown, Sliced::Number));
                old
            }
            Action::Load(ref cells) if self.old.fields[cells.fields[0] as usize].leaf.shares_words() => {
                Sliced::Loaded(self.load(cells)?)
            }
            Action::Atomic(AtomicOp::SetBits, ref cells, ref operands) => {
                let (Sliced::Raised(plane), (cells, 0, _)) = (self.sliced(operands[0]), self.words(cells)?) else {
                    return None;
                };
                self.state.stores.insert(cells.fields[0], plane);
                let (first, _) = self.written.entry(cells.fields[0]).or_insert((cells.clone(), step.site));
                (*first == cells).then_some(Sliced::Unknown)?
            }
            Action::If(_, condition) => {
                let Sliced::Number(condition) = self.sliced(condition) else { return None };
                self.branches.push(Branch {
                    condition: condition.plane(0),
                    before: self.state.clone(),
                    first_arm: None,
                });
                return Some(());
            }
            Action::Else => {
                let branch = self.branches.last_mut()?;
                branch.first_arm = Some(std::mem::replace(&mut self.state, branch.before.clone()));
                return Some(());
            }
            Action::End => return self.branches.pop().and_then(|branch| self.merge(branch)),
            Action::Get(_) => self.repeated(step)?,
            ref action if action.is_arithmetic() && !self.may_fail(step) => {
                self.repeated(step).or_else(|| self.computed(action, step.result)).unwrap_or(Sliced::Unknown)
            }
            _ => return None,
        };
        self.values.insert(step.result, result);
        Some(())
    }

    fn may_fail(&self, step: &Step) -> bool {
        use BinaryOp::*;
        let Action::Binary(Div | Rem | FloorDiv | Mod, _, divisor) = step.action else { return false };
        !matches!(self.sliced(divisor), Sliced::Constant(_, 1..))
    }

    fn held(&mut self, local: Local) -> Sliced {
        let ty = self.old.locals[local.0 as usize].ty;
        self.state.locals.get(&local).cloned().unwrap_or_else(|| match ty.is_float() {
            true => Sliced::Unknown,
            false => Sliced::Constant(self.circuit.int(ty, 0), 0),
        })
    }

    /// Records a step for the first cell, if its value is the same for the others, or rises.
    fn repeated(&mut self, step: &Step) -> Option<Sliced> {
        use {BinaryOp::*, Sliced::*};
        let operands = Vec::from_iter(step.action.operands().iter().map(|&operand| self.sliced(operand)));
        let (ty, width) = (self.old.types[step.result.0 as usize], self.width());
        let remainder = |operand: &Sliced| match *operand {
            Constant(_, int) | Same(_, Some(int)) | Rising { remainder: int, wrap: None, .. } => {
                Some(int.rem_euclid(width))
            }
            _ => None,
        };
        let remainder = match (&step.action, &Vec::from_iter(operands.iter().map(remainder))[..]) {
            _ if ty != ScalarType::I32 => None,
            (Action::Binary(Add, ..), &[Some(a), Some(b)]) => Some(a + b),
            (Action::Binary(Sub, ..), &[Some(a), Some(b)]) => Some(a - b),
            (Action::Binary(Mul, ..), &[Some(a), Some(b)]) => Some(a * b),
            (Action::Binary(Mul, ..), [Some(0), _] | [_, Some(0)]) => Some(0),
            (Action::Unary(UnaryOp::Neg, _), &[Some(a)]) => Some(-a),
            _ => None,
        };
        let (is_same, first) = (|operand: &Sliced| matches!(operand, Constant(..) | Same(..)), step.result);
        let result = match (&step.action, &operands[..]) {
            (Action::Constant(scalar), _) if !ty.is_float() => Constant(first, scalar.to_int()),
            (Action::Cast(_), &[Constant(_, int)])
                if (ty.int_range().0..=ty.int_range().1).contains(&int) && !ty.is_float() =>
            {
                Constant(first, int)
            }
            (_, operands) if operands.iter().all(is_same) => Same(first, remainder),
            (Action::Binary(Add, ..), [other, Rising { .. }])
            | (Action::Binary(Add | Sub, ..), [Rising { .. }, other])
            | (Action::Binary(Mul, ..), [Rising { .. }, other @ Constant(_, 1)])
                if is_same(other) =>
            {
                Rising { first, remainder: remainder?, wrap: None }
            }
            (Action::Binary(Mod, ..), &[Rising { remainder, wrap: None, .. }, Constant(_, wrap)])
                if wrap % width == 0 =>
            {
                Rising { first, remainder, wrap: Some(wrap) }
            }
            _ => return None,
        };
        let mut step = step.clone();
        step.action.replace_operands(|operand| self.first_of(operand).expect("each operand is the same or rises"));
        self.circuit.steps.push(step);
        Some(result)
    }

    fn number(&mut self, sliced: &Sliced) -> Option<Number> {
        match *sliced {
            Sliced::Number(ref number) => Some(number.clone()),
            Sliced::Constant(_, int) => Number::constant(int),
            Sliced::Same(flag, _) if self.circuit.program.types[flag.0 as usize] == ScalarType::U1 => {
                let [set, clear] = [SET, Plane::Constant(false)].map(|plane| self.circuit.word_of(plane));
                let word = self.circuit.record(Action::Select([flag, set, clear]), self.circuit.word);
                Some(Number::bit(Plane::Word(word)))
            }
            _ => None,
        }
    }

    fn binary(&mut self, op: BinaryOp, a: &Sliced, b: &Sliced) -> Option<Number> {
        let (a, b) = (self.number(a)?, self.number(b)?);
        self.circuit.binary(op, &a, &b)
    }

    fn fits(&self, number: &Number, result: Value) -> bool {
        let ty = self.old.types[result.0 as usize];
        !ty.is_float() && ty.int_range().0 <= *number.range.start() && *number.range.end() <= ty.int_range().1
    }

    fn computed(&mut self, action: &Action, result: Value) -> Option<Sliced> {
        use Sliced::{Constant, Loaded, Raised, Unknown};
        let operands = Vec::from_iter(action.operands().iter().map(|&operand| self.sliced(operand)));
        let is_flag = self.old.types[result.0 as usize] == ScalarType::U1;
        let number = match (action, &operands[..]) {
            (Action::Cast(_) | Action::Binary(BinaryOp::Shr, ..), [word @ Loaded(_), ..])
            | (Action::Cast(_), [word @ Raised(_)]) => return Some(word.clone()),
            (Action::Binary(BinaryOp::And, ..), [Loaded(plane), Constant(_, 1)]) => Number::bit(*plane),
            (Action::Binary(BinaryOp::Shl, ..), [bit, Unknown]) => return Some(Raised(self.stored_bit(bit)?)),
            (Action::Binary(op, ..), [a, b]) => self.binary(*op, a, b)?,
            (Action::Compare(op, ..), [a, b]) => {
                let (a, b) = (self.number(a)?, self.number(b)?);
                Number::bit(self.circuit.compare(*op, &a, &b)?)
            }
            (Action::Cast(_) | Action::Unary(UnaryOp::BitNot, _), [Sliced::Number(number)]) if is_flag => {
                let op = if let Action::Cast(_) = action { CompareOp::Ne } else { CompareOp::Eq };
                Number::bit(self.circuit.compare(op, number, &Number::constant(0)?)?)
            }
            (Action::Cast(_), [Sliced::Number(number)]) => number.clone(),
            (Action::Select(_), [condition, yes, no]) => {
                let (condition, yes, no) = (self.number(condition)?, self.number(yes)?, self.number(no)?);
                self.circuit.select(condition.plane(0), &yes, &no)?
            }
            _ => return None,
        };
        self.fits(&number, result).then_some(Sliced::Number(number))
    }

    /// Of a value that has been masked to one bit.
    fn stored_bit(&mut self, bit: &Sliced) -> Option<Plane> {
        let Sliced::Same(bit, _) = *bit else { return Some(self.number(bit)?.plane(0)) };
        let word = self.circuit.word;
        let is_word = self.circuit.program.types[bit.0 as usize] == word;
        let bit = if is_word { bit } else { self.circuit.record(Action::Cast(bit), word) };
        Some(Plane::Word(self.circuit.record(Action::Unary(UnaryOp::Neg, bit), word)))
    }

    /// The cell that the first of a word's iterations reaches, its place in its own word, and where the index wraps.
    fn words(&self, cells: &Cells) -> Option<(Cells, i128, Option<i128>)> {
        let leaf = &self.old.fields[cells.fields[0] as usize].leaf;
        let along = axis_of_bits(leaf).filter(|_| leaf.ty == self.circuit.word)?;
        let Sliced::Rising { remainder, wrap, .. } = self.sliced(cells.indices[along]) else { return None };
        let first = |(axis, &index): (usize, &Value)| match self.sliced(index) {
            Sliced::Rising { .. } if axis != along => None,
            _ => self.first_of(index),
        };
        let indices = cells.indices.iter().enumerate().map(first).collect::<Option<_>>()?;
        let origin = i128::from(leaf.origin[along]);
        let wraps_between_words = wrap.is_none() || origin % self.width() == 0;
        wraps_between_words
            .then(|| (Cells { indices, ..cells.clone() }, (remainder - origin).rem_euclid(self.width()), wrap))
    }

    fn load(&mut self, cells: &Cells) -> Option<Plane> {
        // Another cell may be out of range, and be read only under the condition.
        let indices = cells.indices.iter().map(|&index| self.facts.original(index));
        if !self.branches.is_empty() && !indices.eq(self.head.space.identity.iter().copied()) {
            return None;
        }
        let ((cells, place, wrap), width) = (self.words(cells)?, self.width());
        if let Some(&stored) = self.state.stores.get(&cells.fields[0]) {
            return (self.written[&cells.fields[0]].0 == cells).then_some(stored);
        }
        let (along, circuit) = (axis_of_bits(&self.old.fields[cells.fields[0] as usize].leaf)?, &mut self.circuit);
        let mut word_at = |distance: i128| {
            let mut cells = cells.clone();
            let index = circuit.with_int(BinaryOp::Add, cells.indices[along], distance);
            cells.indices[along] = wrap.map_or(index, |wrap| circuit.with_int(BinaryOp::Mod, index, wrap));
            circuit.record(Action::Load(cells), circuit.word)
        };
        // The nearer neighbours of a word all name its first cell, so that it is loaded once.
        let low = word_at(if 2 * place > width { 0 } else { -place });
        if place == 0 {
            return Some(Plane::Word(low));
        }
        let high = word_at(width - place);
        let (low, high) =
            (circuit.with_int(BinaryOp::Shr, low, place), circuit.with_int(BinaryOp::Shl, high, width - place));
        Some(circuit.gate(BinaryOp::Or, Plane::Word(low), Plane::Word(high)))
    }

    fn merge(&mut self, Branch { condition, before, first_arm }: Branch) -> Option<()> {
        let last_arm = std::mem::take(&mut self.state);
        let [yes, no] = first_arm.map_or([last_arm.clone(), before], |first_arm| [first_arm, last_arm]);
        let mut locals = Vec::from_iter(yes.locals.keys().chain(no.locals.keys()).copied());
        fajin_vm::sorting::sort_by_key(&mut locals, |local| local.0);
        locals.dedup();
        for local in locals {
            let merged = match [&yes, &no].map(|arm| arm.locals.get(&local)) {
                [Some(one), Some(other)] if one == other => Some(one.clone()),
                both => {
                    let [yes, no] = both.map(|held| held.map_or(Number::constant(0), |held| self.number(held)));
                    yes.zip(no).and_then(|(yes, no)| self.circuit.select(condition, &yes, &no)).map(Sliced::Number)
                }
            };
            self.state.locals.insert(local, merged.unwrap_or(Sliced::Unknown));
        }
        let is_stored = |(field, _): &(&u32, _)| yes.stores.contains_key(field) || no.stores.contains_key(field);
        for (&field, (cells, _)) in self.written.iter().filter(is_stored) {
            // Writing a sparse cell back would activate it.
            let is_dense = self.old.fields[field as usize].leaf.gates.is_empty();
            let mut old =
                || is_dense.then(|| Plane::Word(self.circuit.record(Action::Load(cells.clone()), self.circuit.word)));
            let [yes, no] = [&yes, &no].map(|arm| arm.stores.get(&field).copied().or_else(&mut old));
            self.state.stores.insert(field, self.circuit.choose(condition, yes?, no?));
        }
        Some(())
    }
}
