//! Records accesses to quantised fields as accesses to their words, and arithmetic on those.
//!
//! A write to a part of a word is an atomic, so it never disturbs the rest. Where the word is one iteration's own, `build`
//! makes that a load and a store, as it does with any atomic. Stores to one word that follow each other are joined, which
//! also lets floats that share an exponent be set one by one without being rounded to their neighbours' old size.

use std::ops::Range;

use fajin_vm::bytecode::AtomicOp;
use fajin_vm::storage::{Calculator, Encoded, ScalarField, Word};
use fajin_vm::{Scalar, ScalarType};
use smallvec::smallvec;

use super::fields::Operation;
use super::{Action, BinaryOp, Builder, Cells, CompareOp, Element, Fields, UnaryOp, Value, Values};

/// Older stores than so many are not joined.
const MOST_JOINABLE: usize = 16;

/// Members of a word, each with a value.
type Given = Vec<(usize, Value)>;

/// A store that nothing has seen yet, so that a later one to its word can do its work.
#[derive(Clone)]
pub(super) struct Joinable {
    cells: Cells,
    given: Given,
    steps: Range<usize>,
}

/// One word of a field.
struct Target<'a> {
    word: &'a Word,
    cells: Cells,
    /// In an array, the lowest bit of the cell that is meant.
    shift: Option<Value>,
}

impl Builder {
    /// Some of the fields are packed, and there is no choice among them.
    pub(super) fn access_packed(
        &mut self,
        fields: &[ScalarField],
        indices: &[Value],
        operation: Operation<'_>,
    ) -> Vec<Value> {
        let mut results = vec![Value(0); fields.len()];
        for (first, field) in fields.iter().enumerate() {
            let Some(packing) = field.packing() else {
                let element = Element { fields: Fields::Placed(&fields[first..=first]), indices, choice: None };
                results[first] = self.access(element, operation.only(first))[0];
                continue;
            };
            let positions = Vec::from_iter((0..fields.len()).filter(|&at| fields[at].shares_words_with(field)));
            if positions[0] != first {
                continue;
            }
            let members = Vec::from_iter(positions.iter().filter_map(|&at| Some(fields[at].packing()?.member)));
            let typed = |builder: &mut Self, values: &[Value]| -> Given {
                let cast = |(&member, &at): (_, &usize)| (member, builder.cast(values[at], fields[at].ty()));
                members.iter().zip(&positions).map(cast).collect()
            };
            let target = self.target(field, &packing.word, indices);
            let old = match operation {
                Operation::Load => self.record_value(Action::Load(target.cells.clone()), target.word.ty()),
                Operation::Store(values) => {
                    let given = typed(self, values);
                    self.store_members(&target, given);
                    continue;
                }
                Operation::Atomic(op, values, guards) => {
                    let (given, guards) = (typed(self, values), typed(self, guards.unwrap_or(values)));
                    self.update_members(&target, op, &given, &guards)
                }
            };
            let old = self.lowered(&target, old);
            positions.iter().zip(members).for_each(|(&at, member)| results[at] = target.word.decode(self, old, member));
        }
        results
    }

    fn target<'a>(&mut self, field: &ScalarField, word: &'a Word, indices: &[Value]) -> Target<'a> {
        let (number, leaf) = (self.field_number(field), field.leaf());
        let (indices, mut place) = (self.indices_into(number, indices), None);
        for digit in leaf.digits_in_word() {
            let [origin, extent] =
                [leaf.origin[digit.axis].into(), digit.extent.into()].map(|int| self.int(ScalarType::I32, int));
            let index = self.binary(BinaryOp::Sub, indices[digit.axis], origin);
            let inner = self.binary(BinaryOp::Mod, index, extent);
            let outer = place.map(|outer| self.binary(BinaryOp::Mul, outer, extent));
            place = Some(outer.map_or(inner, |outer| self.binary(BinaryOp::Add, outer, inner)));
        }
        let shift = place.map(|place| {
            let width = self.int(ScalarType::I32, word.format(0).bits().into());
            self.binary(BinaryOp::Mul, place, width)
        });
        Target { word, cells: Cells { fields: smallvec![number], indices, choice: None }, shift }
    }

    /// A word as the codec takes it, with the cell that is meant in its lowest bits.
    fn lowered(&mut self, target: &Target<'_>, word: Value) -> Value {
        let word = self.cast(word, target.word.working_type());
        target.shift.map_or(word, |shift| self.binary(BinaryOp::Shr, word, shift))
    }

    /// The bits and their mask, where they belong in the word.
    fn encoded(&mut self, target: &Target<'_>, given: &[(usize, Value)]) -> [Value; 2] {
        let Encoded { bits, mask } = target.word.encode(self, given);
        [bits, self.int(target.word.working_type(), mask.into())].map(|part| {
            let raised = target.shift.map_or(part, |shift| self.binary(BinaryOp::Shl, part, shift));
            self.cast(raised, target.word.ty())
        })
    }

    fn on_word(&mut self, target: &Target<'_>, op: AtomicOp, operands: &[Value]) -> Value {
        self.record_value(Action::Atomic(op, target.cells.clone(), operands.into()), target.word.ty())
    }

    fn store_members(&mut self, target: &Target<'_>, mut given: Given) {
        let mut joinable = std::mem::take(&mut self.joinable);
        if let Some(position) = joinable.iter().position(|earlier| earlier.cells.fields == target.cells.fields) {
            let earlier = joinable.remove(position);
            if earlier.cells.indices.iter().zip(&target.cells.indices).all(|(&a, &b)| self.are_equal(a, b)) {
                let count = self.program.steps.drain(earlier.steps).count();
                for later in &mut joinable[position..] {
                    later.steps = later.steps.start - count..later.steps.end - count;
                }
                given.splice(..0, earlier.given);
            }
        }
        // Of two values for one member, the later stands.
        given.reverse();
        fajin_vm::sorting::sort_by_key(&mut given, |&(member, _)| member);
        given.dedup_by_key(|&mut (member, _)| member);

        let (start, members) = (self.position(), Vec::from_iter(given.iter().map(|&(member, _)| member)));
        if target.word.companions(&members).next().is_some() {
            self.retry_until_unchanged(target, &members, |_, at, _| given[at].1);
        } else {
            let operands = self.encoded(target, &given);
            if target.shift.is_none() && given.len() == target.word.member_count() {
                self.record(Action::Store(target.cells.clone(), smallvec![operands[0]]), []);
            } else {
                self.on_word(target, AtomicOp::SetBits, &operands);
            }
        }
        joinable.drain(..(joinable.len() + 1).saturating_sub(MOST_JOINABLE));
        joinable.push(Joinable { cells: target.cells.clone(), given, steps: start..self.position() });
        self.joinable = joinable;
    }

    /// Takes note of a step that is about to be recorded. A store cannot move past one that could miss it.
    pub(super) fn settle_stores(&mut self, action: &Action) {
        match action {
            Action::Load(cells) | Action::Store(cells, _) => {
                self.joinable.retain(|store| !cells.fields.contains(&store.cells.fields[0]))
            }
            Action::Get(_) | Action::Set(..) | Action::GetAt(_) | Action::SetAt(..) | Action::Random(_) => {}
            _ if action.is_arithmetic() => {}
            _ => self.joinable.clear(),
        }
    }

    /// Gives a word in which the members have their old values.
    fn update_members(&mut self, target: &Target<'_>, op: AtomicOp, given: &Given, guards: &Given) -> Value {
        let members = Vec::from_iter(given.iter().map(|&(member, _)| member));
        let all_are = |test: fn(_) -> bool| members.iter().all(|&member| test(target.word.format(member)));
        match op {
            AtomicOp::Add if all_are(fajin_vm::storage::Format::is_linear) => {
                // Each has its own carry to drop. What one finds in the others' bits is not used.
                let mut add = |member: &(usize, Value)| {
                    let [bits, mask] = self.encoded(target, std::slice::from_ref(member));
                    let old = self.on_word(target, AtomicOp::AddBits, &[bits, mask]);
                    self.binary(BinaryOp::And, old, mask)
                };
                let olds: Values = given.iter().map(&mut add).collect();
                olds[1..].iter().fold(olds[0], |all, &old| self.binary(BinaryOp::Or, all, old))
            }
            AtomicOp::And | AtomicOp::Or | AtomicOp::Xor => {
                let [mut bits, mask] = self.encoded(target, given);
                if op == AtomicOp::And {
                    let others = self.unary(UnaryOp::BitNot, mask);
                    bits = self.binary(BinaryOp::Or, bits, others);
                }
                self.on_word(target, op, &[bits])
            }
            _ => self.retry_until_unchanged(target, &members, |builder, at, old| {
                builder.updated(op, old, given[at].1, guards[at].1)
            }),
        }
    }

    /// Gives each member what `change` makes of its position and its old value, and starts again if another thread
    /// has written the word meanwhile. Returns the old word.
    fn retry_until_unchanged(
        &mut self,
        target: &Target<'_>,
        members: &[usize],
        change: impl Fn(&mut Self, usize, Value) -> Value,
    ) -> Value {
        let (word, ty) = (target.word, target.word.ty());
        let first = self.record_value(Action::Load(target.cells.clone()), ty);
        let (expected, repeat) = (self.local(first), self.begin_loop());
        let old = self.get(expected);
        let (lowered, mut given) = (self.lowered(target, old), Given::new());
        for (at, member) in members.iter().copied().chain(word.companions(members)).enumerate() {
            let value = word.decode(self, lowered, member);
            given.push((member, if at < members.len() { change(self, at, value) } else { value }));
        }
        let [bits, mask] = self.encoded(target, &given);
        let others = self.unary(UnaryOp::BitNot, mask);
        let kept = self.binary(BinaryOp::And, old, others);
        let new = self.binary(BinaryOp::Or, kept, bits);
        let found = self.on_word(target, AtomicOp::CompareExchange, &[new, old]);
        let is_written = self.compare(CompareOp::Eq, found, old);
        self.exit_if(is_written, repeat);
        self.set(expected, found);
        self.end(repeat);
        self.get(expected)
    }
}

impl Calculator for Builder {
    type Value = Value;

    fn constant(&mut self, scalar: Scalar) -> Value {
        self.constant(scalar)
    }

    fn type_of(&self, value: Value) -> ScalarType {
        self.type_of(value)
    }

    fn cast(&mut self, value: Value, ty: ScalarType) -> Value {
        self.cast(value, ty)
    }

    fn bit_cast(&mut self, value: Value, ty: ScalarType) -> Value {
        self.bit_cast(value, ty)
    }

    fn combine(&mut self, op: AtomicOp, a: Value, b: Value) -> Value {
        let result = self.binary(op.into(), a, b);
        self.forbid_fusing(result)
    }

    fn shift_left(&mut self, value: Value, amount: Value) -> Value {
        self.binary(BinaryOp::Shl, value, amount)
    }

    fn shift_right(&mut self, value: Value, amount: Value) -> Value {
        self.binary(BinaryOp::Shr, value, amount)
    }

    fn round(&mut self, value: Value) -> Value {
        self.unary(UnaryOp::Round, value)
    }

    fn zero_if_less(&mut self, a: Value, b: Value, value: Value) -> Value {
        let (is_less, zero) = (self.compare(CompareOp::Lt, a, b), self.int(self.type_of(value), 0));
        self.select(is_less, zero, value)
    }
}
