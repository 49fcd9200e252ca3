//! Lowers calls. The usual one is direct, with the callee's words in the caller's stack frame, and a small function has
//! its calls of itself inlined. A call goes by reference if the callee has no code yet, or if it may not be made.

use std::mem::{offset_of, replace, take};

use fajin_vm::ScalarType;
use fajin_vm::bytecode::{FIRST_ARGUMENT_WORD, Inst, Op, RANDOM_KEY_WORD, Reg, Ty, VerifiedTask};
use fajin_vm::exec::{Activation, Callee, Context, DIRECT_CALLEES, MAX_CALL_DEPTH, OPERAND_ROW};
use smallvec::SmallVec;

use super::Lowering;
use super::cells::cell_of;
use super::values::Value;
use crate::mir::VReg;
use crate::target::{Address, Call, Element, FRAME_DEPTH, Question, Select, Test};

/// Inlining may add so many instructions to a function.
const MOST_INLINED_INSTRUCTIONS: usize = 200;
const MOST_INLINED_LEVELS: u8 = 3;

/// Stands for the words of a call whose body is being lowered in place.
#[derive(Default)]
pub struct Inlined {
    /// How many such calls are open.
    level: u8,
    words: SmallVec<[VReg; 8]>,
}

/// How deep a function's calls of itself are inlined.
fn inlined_levels(task: &VerifiedTask) -> u8 {
    let calls_itself = |inst: &&Inst| matches!(inst, Inst::Call { function, .. } if task.function() == Some(*function));
    let sites = task.insts().iter().filter(calls_itself).count();
    let copies =
        |levels: u8| (1..=levels).map(|level| sites.saturating_pow(level.into())).fold(0, usize::saturating_add);
    let fits = |&levels: &u8| copies(levels).saturating_mul(task.insts().len()) <= MOST_INLINED_INSTRUCTIONS;
    (1..=MOST_INLINED_LEVELS).rev().find(fits).unwrap_or(0)
}

/// Whether a function only gets its arguments and then only sets each result, outside all constructs and with the types
/// of a call. Its words can then be registers.
fn has_plain_words(task: &VerifiedTask, arguments: &[Reg], results: &[Reg]) -> bool {
    let agrees = |regs: &[Reg], word: u32, reg: Reg| {
        regs.get((word - FIRST_ARGUMENT_WORD) as usize)
            .is_some_and(|&other| task.register(other).ty == task.register(reg).ty)
    };
    let (mut depth, mut set) = (0, 0);
    let are_plain = task.insts().iter().all(|inst| {
        depth += i32::from(inst.opens_construct()) - i32::from(matches!(inst, Inst::End {}));
        match *inst {
            Inst::Get { word, dst } => word == RANDOM_KEY_WORD || (set == 0 && agrees(arguments, word, dst)),
            Inst::Set { word, src } => {
                set += 1;
                depth == 0 && word == FIRST_ARGUMENT_WORD + set - 1 && agrees(results, word, src)
            }
            _ => true,
        }
    });
    are_plain && set as usize == results.len()
}

impl<S: Select + ?Sized> Lowering<'_, S> {
    pub(super) fn get(&mut self, word: u32, dst: Reg) {
        // A direct call does not copy the key, which is the same in every frame.
        if word == RANDOM_KEY_WORD {
            let words = self.context_pointer(offset_of!(Context, frame));
            return self.load_register(dst, word_at(Address::at(words, 0), word));
        }
        match self.inlined.level {
            0 => self.load_register(dst, self.frame_word(word)),
            _ => self.define(dst, Value::Scalar(self.inlined.words[(word - FIRST_ARGUMENT_WORD) as usize])),
        }
    }

    pub(super) fn set(&mut self, word: u32, src: Reg) {
        let value = self.scalar(src);
        if self.inlined.level == 0 {
            return self.isa.store(cell_of(self.ty(src)), self.frame_word(word), value);
        }
        let value = self.code().copy(value);
        self.inlined.words.truncate((word - FIRST_ARGUMENT_WORD) as usize);
        self.inlined.words.push(value);
    }

    fn frame_word(&self, word: u32) -> Address {
        word_at(Address::at(self.frame, 0), word)
    }

    /// Tells the VM which call the next use of its reference semantics is for.
    pub(super) fn name_activation(&mut self) {
        let Some(function) = self.task.function() else { return };
        let (activation, depth) = (self.context_field(offset_of!(Context, activation)), self.own_depth());
        let (function, depth) = (self.int(function), self.op_with(Op::AddI32, depth, self.inlined.level));
        for (field, value) in [(offset_of!(Activation, function), function), (offset_of!(Activation, depth), depth)] {
            self.isa.store(ScalarType::U32, activation.plus(field), value);
        }
    }

    fn own_depth(&mut self) -> VReg {
        self.isa.load(ScalarType::U32, Address::frame(FRAME_DEPTH))
    }

    pub(super) fn call_function(&mut self, function: u32, results: &[Reg], arguments: &[Reg], mask: Option<Reg>) {
        let Some(mask) = mask else {
            let values = self.call_once(function, results, arguments);
            return results.iter().zip(values).for_each(|(&dst, value)| self.define(dst, Value::Scalar(value.low())));
        };
        let groups = self.groups();
        let call = |group| {
            self.directly(function, Some(group), |this| this.call_by_lane(function, results, arguments, mask, group))
        };
        let groups: Vec<Element> = groups.map(call).collect();
        for (number, &dst) in results.iter().enumerate() {
            let value = self.each_group(|_, group| groups[group][number]);
            self.define(dst, value);
        }
    }

    fn call_once(&mut self, function: u32, results: &[Reg], arguments: &[Reg]) -> Element {
        let values: SmallVec<[VReg; 8]> = arguments.iter().map(|&argument| self.scalar(argument)).collect();
        let is_inlined = self.task.function() == Some(function)
            && self.batch.is_none()
            && self.task.insts().len() <= MOST_INLINED_INSTRUCTIONS
            && self.inlined.level < inlined_levels(self.task)
            && has_plain_words(self.task, arguments, results);
        if !is_inlined {
            return self.directly(function, None, |this| this.call_with(function, 0, results, arguments, &values));
        }
        let is_too_deep = self.is_too_deep();
        self.fork(is_too_deep.as_slice(), |this| this.by_reference(None), |this| this.inline(values, results.len()))
    }

    /// Lowers the function's own body once more, with registers of its own.
    fn inline(&mut self, words: SmallVec<[VReg; 8]>, results: usize) -> Element {
        let callee = Inlined { level: self.inlined.level + 1, words };
        let unborn = vec![Value::Unborn; self.values.len()];
        let (caller, values) = (replace(&mut self.inlined, callee), replace(&mut self.values, unborn));
        let (position, resumptions) = (self.position, take(&mut self.resumptions));
        self.comparisons.clear();
        self.lower_all(0..self.task.insts().len() as u32);
        self.comparisons.clear();
        (self.values, self.resumptions) = (values, resumptions);
        self.go_to(position);
        replace(&mut self.inlined, caller).words[..results].iter().map(|&word| word.into()).collect()
    }

    /// `None` for a task, which no call leads to.
    fn is_too_deep(&mut self) -> Option<Test> {
        self.task.function()?;
        let (depth, most) = (self.own_depth(), self.int(MAX_CALL_DEPTH - u32::from(self.inlined.level)));
        Some(Test::compare(Op::LeU32, most, depth))
    }

    /// Runs `direct` if the function may be called directly, and otherwise the whole instruction by reference.
    fn directly(&mut self, function: u32, group: Option<usize>, direct: impl FnOnce(&mut Self) -> Element) -> Element {
        if function as usize >= DIRECT_CALLEES {
            return self.by_reference(group);
        }
        let context = self.context_field(0);
        let limit = self.isa.load(ScalarType::U64, context.plus(callee_at(function) + offset_of!(Callee, stack_limit)));
        let stop_flag = self.isa.load(ScalarType::U64, context.plus(offset_of!(Context, stop)));
        let lacks_stack = Test::compare(Op::LeU64, self.isa.stack_pointer(), limit);
        // Recursion needs no loop to run for ever.
        let tests = [lacks_stack, Test::that(Question::ByteIsSet(stop_flag, 0))].into_iter().chain(self.is_too_deep());
        self.fork(&SmallVec::<[Test; 3]>::from_iter(tests), |this| this.by_reference(group), direct)
    }

    /// The callee's words lie in the rows from `first_row` on.
    fn call_with(
        &mut self,
        function: u32,
        first_row: usize,
        results: &[Reg],
        arguments: &[Reg],
        values: &[VReg],
    ) -> Element {
        let last_word = FIRST_ARGUMENT_WORD as usize + arguments.len().max(results.len()) - 1;
        let [words, _] = [0, 8 * last_word / OPERAND_ROW].map(|row| self.row(first_row + row));
        for ((word, &argument), &value) in (FIRST_ARGUMENT_WORD..).zip(arguments).zip(values) {
            self.isa.store(cell_of(self.ty(argument)), word_at(words, word), value);
        }
        let entry = (callee_at(function) + offset_of!(Callee, entry)) as u32;
        self.isa.call(Call { entry, words: words.offset, deeper: self.inlined.level + 1 });
        let results = (FIRST_ARGUMENT_WORD..).zip(results);
        results.map(|(word, &result)| self.isa.load(cell_of(self.ty(result)), word_at(words, word)).into()).collect()
    }

    /// The arguments and the results pass through a row each.
    fn call_by_lane(&mut self, function: u32, results: &[Reg], arguments: &[Reg], mask: Reg, group: usize) -> Element {
        let rows: Vec<(Address, Ty)> =
            arguments.iter().chain(results).enumerate().map(|(row, &reg)| (self.row(row), self.ty(reg))).collect();
        let (argument_rows, result_rows) = rows.split_at(arguments.len());
        for (number, &(row, ty)) in rows.iter().enumerate() {
            let vector = match arguments.get(number) {
                Some(&argument) => self.vector(argument, group),
                None => self.vector_constant(ty, 0u32),
            };
            self.isa.store_vector(ty, row, vector);
        }
        let mask = self.vector(mask, group);
        let bits = self.isa.lane_bits(mask.low());
        self.each_lane(bits, |this, lane| {
            let load = |&(row, ty): &(Address, Ty)| this.isa.load(cell_of(ty), row.indexed(lane, ty.size()));
            let values: Vec<VReg> = argument_rows.iter().map(load).collect();
            let returned = this.call_with(function, rows.len(), results, arguments, &values);
            for (&(row, ty), value) in result_rows.iter().zip(returned) {
                this.isa.store(cell_of(ty), row.indexed(lane, ty.size()), value.low());
            }
        });
        result_rows.iter().map(|&(row, ty)| self.isa.load_vector(ty, row)).collect()
    }
}

fn word_at(words: Address, word: u32) -> Address {
    words.plus(word as usize * 8)
}

/// Its offset in the context.
fn callee_at(function: u32) -> usize {
    offset_of!(Context, callees) + function as usize * size_of::<Callee>()
}
