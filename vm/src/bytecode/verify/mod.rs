//! The verifier. The tiers take only its [`Verified`] kernels, and rely on what it has proved:
//!
//! - every register, frame word, slot, access, reduction and jump target exists;
//! - types and classes agree with each instruction, and a register's first write dominates its every mention;
//! - an access whose indices are in range stays inside its slot, or its block, and is aligned;
//! - nothing writes a link, and a block is reached only through a link to a block of its type.
//!
//! It proves nothing about values. In particular, a boolean from `Declare`, `Get` or `Recall` may have any bits.

mod code;
mod tables;

use std::sync::Arc;

use code::Checker;
use tables::{check_access, check_header, reach};

use super::{
    Access, FIRST_ARGUMENT_WORD, Form, Forms, Inst, Kernel, Known, Parallel, Reform, Reg, Register, Slot, Task, Variant,
};

/// Far above what the compiler emits; they keep every offset that a tier computes within 32 bits.
const MAX_REGISTERS: usize = 1 << 20;
const MAX_FRAME_WORDS: u32 = 1 << 20;
const MAX_OPERANDS: usize = 1 << 12;
const MAX_SCRATCH_BYTES: u64 = 1 << 24;
const MAX_SLOT_BYTES: u64 = 1 << 47;

#[derive(Debug, thiserror::Error)]
#[error("invalid bytecode{place}: {problem}")]
pub struct VerifyError {
    place: String,
    problem: Problem,
}

type Problem = &'static str;

fn require(holds: bool, problem: Problem) -> Result<(), Problem> {
    holds.then_some(()).ok_or(problem)
}

/// A kernel that is safe to run.
#[derive(Clone, Debug)]
pub struct Verified {
    /// Without its tasks.
    kernel: Kernel,
    tasks: Vec<Arc<VerifiedTask>>,
    functions: Vec<Arc<VerifiedTask>>,
    reform: Option<Arc<dyn Reform>>,
    known: Known,
}

impl Verified {
    pub fn new(mut kernel: Kernel) -> Result<Self, VerifyError> {
        check_header(&kernel).map_err(|problem| VerifyError { place: String::new(), problem })?;
        let (tasks, slots) = (std::mem::take(&mut kernel.tasks), Arc::new(Slots::new(&kernel.slots)));
        let verify = |number: usize, task: Task, frame_words: u32, is_function: bool| {
            let mut checker = Checker::new(&kernel, &task, frame_words, slots.dimension_count, is_function);
            if let Err(problem) = checker.check_task() {
                let kind = if is_function { "function" } else { "task" };
                let place = format!(" in {kind} {number} at instruction {}", checker.insts.len());
                return Err(VerifyError { place, problem });
            }
            let Checker { insts, partners, .. } = checker;
            let (slots, strict) = (Arc::clone(&slots), kernel.strict);
            Ok(Arc::new(VerifiedTask {
                task,
                insts,
                partners,
                slots,
                strict,
                function: is_function.then_some(number as u32),
            }))
        };
        let tasks = tasks.into_iter().enumerate().map(|(number, task)| verify(number, task, kernel.frame_words, false));
        let functions = kernel.functions.iter().enumerate().map(|(number, function)| {
            let words = FIRST_ARGUMENT_WORD as usize + function.parameters.len().max(function.results.len());
            verify(number, function.body.clone(), words.min(MAX_OPERANDS) as u32, true)
        });
        let (tasks, functions) = (tasks.collect::<Result<_, _>>()?, functions.collect::<Result<_, _>>()?);
        Ok(Self { tasks, functions, kernel, reform: None, known: Known::default() })
    }

    /// Says where the other forms of its loops come from.
    pub fn reformed_by(self, reform: Arc<dyn Reform>) -> Self {
        Self { reform: Some(reform), ..self }
    }

    /// The same kernel, with each loop that has the form in it. Its tasks are safe to run in the place of this one's.
    pub fn in_form(&self, form: Form, should_give_up: &dyn Fn() -> bool) -> Option<Self> {
        let other = self.reform.as_ref()?.reform(Variant { form: Some(form), known: &self.known }, should_give_up)?;
        let can_stand_in = |(a, b): (&Arc<VerifiedTask>, &Arc<VerifiedTask>)| match (a.parallel(), b.parallel()) {
            (Some(own), Some(its)) if own.forms.own != its.forms.own => {
                *own == Parallel { forms: Forms { own: own.forms.own, ..its.forms.clone() }, ..its.clone() }
            }
            _ => a.task == b.task,
        };
        let is_alike = self.kernel == other.kernel
            && self.tasks.len() == other.tasks.len()
            && self.tasks.iter().zip(&other.tasks).all(can_stand_in);
        is_alike.then_some(other)
    }

    /// A kernel that may be launched in this one's place, wherever its arguments and extents are as `known` says.
    pub fn knowing(&self, known: &Known, should_give_up: &dyn Fn() -> bool) -> Option<Self> {
        let other = self.reform.as_ref()?.reform(Variant { form: None, known }, should_give_up)?;
        Some(Self { reform: self.reform.clone(), known: Arc::clone(known), ..other })
    }

    pub fn known(&self) -> &[Option<u64>] {
        &self.known
    }

    pub fn parameters(&self) -> &[crate::ScalarType] {
        &self.kernel.parameters
    }

    pub fn results(&self) -> &[(crate::ScalarType, u32)] {
        &self.kernel.results
    }

    pub fn frame_words(&self) -> usize {
        self.kernel.frame_words as usize
    }

    pub fn slots(&self) -> &[Slot] {
        &self.kernel.slots
    }

    pub fn tasks(&self) -> &[Arc<VerifiedTask>] {
        &self.tasks
    }

    pub fn functions(&self) -> &[Arc<VerifiedTask>] {
        &self.functions
    }
}

/// A kernel's slots, with the dimensions of its views numbered through them all.
#[derive(Debug)]
struct Slots {
    types: Vec<Slot>,
    first_dimensions: Vec<usize>,
    dimension_count: usize,
}

impl Slots {
    fn new(types: &[Slot]) -> Self {
        let mut slots = Self { types: types.to_vec(), first_dimensions: Vec::new(), dimension_count: 0 };
        for slot in types {
            slots.first_dimensions.push(slots.dimension_count);
            slots.dimension_count += slot.dimensions();
        }
        slots
    }
}

#[derive(Debug)]
pub struct VerifiedTask {
    task: Task,
    insts: Vec<Inst>,
    partners: Vec<u32>,
    slots: Arc<Slots>,
    strict: bool,
    function: Option<u32>,
}

impl VerifiedTask {
    pub fn insts(&self) -> &[Inst] {
        &self.insts
    }

    /// For an instruction that opens a construct, the position of its `End`. For an `End`, a `Leave` or a
    /// `Guard`, the position at which the construct that it ends or leaves was opened.
    pub fn partner(&self, position: u32) -> u32 {
        self.partners[position as usize]
    }

    pub fn registers(&self) -> &[Register] {
        &self.task.registers
    }

    pub fn register(&self, reg: Reg) -> Register {
        self.task.registers[reg.index()]
    }

    pub fn accesses(&self) -> &[Access] {
        &self.task.accesses
    }

    pub fn access(&self, access: u32) -> &Access {
        &self.task.accesses[access as usize]
    }

    pub fn slots(&self) -> &[Slot] {
        &self.slots.types
    }

    /// The slot that one of the task's accesses lies in.
    pub fn slot(&self, access: &Access) -> &Slot {
        &self.slots.types[access.slot as usize]
    }

    /// Of all the kernel's views.
    pub fn dimension_count(&self) -> usize {
        self.slots.dimension_count
    }

    /// The size of the slot or the block that one of the task's accesses lies in.
    pub fn room(&self, access: &Access) -> u64 {
        self.slot(access).bytes(access.block).unwrap_or(0)
    }

    /// The bytes that can be read from where the offsets of any of the access's elements count.
    pub fn room_of_element(&self, access: &Access) -> u64 {
        self.room(access) - reach(access, self.slot(access)) as u64
    }

    /// If an axis of one of the task's accesses is a view's, the number of its
    /// [`Dimension`](crate::exec::Dimension). That has its extent, and its stride unless the axis gives one.
    pub fn dimension(&self, access: &Access, axis: usize) -> Option<usize> {
        (axis < self.slot(access).dimensions()).then(|| self.slots.first_dimensions[access.slot as usize] + axis)
    }

    /// Whether one of the task's accesses loads links. A tier must then leave a link or zero in every lane.
    pub fn loads_links(&self, access: &Access) -> bool {
        matches!(check_access(access, self.slots()), Ok(Some(_)))
    }

    pub fn parallel(&self) -> Option<&Parallel> {
        self.task.parallel.as_ref()
    }

    /// Whether it is a guard that some lanes may pass and others not.
    pub fn narrows(&self, inst: &Inst) -> bool {
        matches!(inst, Inst::Guard { condition, .. } if !self.register(*condition).class.is_uniform())
    }

    /// That of a serial task says whether a loop in it has lanes.
    pub fn form(&self) -> Form {
        let has_lanes = || self.insts.iter().any(|inst| matches!(inst, Inst::Lanes { .. }));
        match self.parallel().map(|parallel| parallel.forms.own) {
            Some(form) if form.has_outer_lanes() => form,
            _ if has_lanes() => Form::Inner,
            _ => Form::Scalar,
        }
    }

    pub fn reductions(&self) -> &[super::Reduction] {
        self.parallel().map_or(&[], |parallel| &parallel.reductions)
    }

    /// Whether other threads may be running the same kernel's code, as `Context::concurrent` then tells.
    pub fn may_be_concurrent(&self) -> bool {
        self.function.is_some() || self.task.parallel.is_some()
    }

    /// The function that this is the body of.
    pub fn function(&self) -> Option<u32> {
        self.function
    }

    pub fn is_strict(&self) -> bool {
        self.strict
    }

    pub fn site(&self) -> u32 {
        self.task.site
    }

    pub fn code_bytes(&self) -> usize {
        self.task.code.len()
    }
}
