//! Records a kernel step by step. This file has values, locals and output; its siblings have the rest.
//!
//! Operands are cast to the type that their use needs: a condition to `u1`, an index to `i32`, a stored value to
//! its cell's type. Refusing what the language refuses, such as a float index, is up to the front end.

use std::sync::Arc;

use fajin_vm::bytecode::{AtomicOp, Cause, Slot};
use fajin_vm::storage::Tree;
use fajin_vm::{Scalar, ScalarType};
use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::arrays::ArrayParameter;
use super::control::Open;
use super::derivatives::Derivatives;
use super::fusion::Making;
use super::packed::Joinable;
use super::wide::{Narrowing, Origin};
use super::{Action, Field, Label, Local, LocalInfo, Options, Program, Staged, Step, Value};
use crate::limits::{self, Limit};

/// A value was used after the branch or loop that made it had ended, for example through a Python list.
#[derive(Clone, Copy, Debug, thiserror::Error)]
#[error("a value is used outside the branch or loop that computes it")]
pub struct EscapedValue {
    pub site: u32,
}

/// What is known of a value while recording.
#[derive(Clone, Copy)]
pub(super) struct ValueInfo {
    pub scope: usize,
    pub constant: Option<Scalar>,
    pub making: Making,
    pub origin: Origin,
}

#[derive(Clone)]
pub struct Builder {
    pub(crate) program: Program,
    /// With their slots, by address.
    pub(crate) trees: IndexMap<usize, (Arc<Tree>, u32), FxBuildHasher>,
    pub(super) field_numbers: FxHashMap<Field, u32>,
    pub(super) arrays: Vec<ArrayParameter>,
    pub(super) values: Vec<ValueInfo>,
    /// By local, what it has been assigned so far.
    pub(super) assigned: Vec<Making>,
    /// Whether each scope is still open. Scope 0 is the kernel's.
    pub(super) scopes: Vec<bool>,
    /// For each of the earlier locals, whether its construct has ended.
    pub(super) has_ended: Vec<bool>,
    /// The numbers of the others among those, in order.
    pub(super) living: Vec<usize>,
    pub(super) open: Vec<Open>,
    pub(crate) next_label: Label,
    /// Counts the random draws of the kernel's serial code, or of the current parallel iteration.
    pub(super) draws: Local,
    pub(crate) function_steps: Vec<Step>,
    pub(super) derivatives: Derivatives,
    pub(super) narrowing: Narrowing,
    /// Oldest first.
    pub(super) joinable: Vec<Joinable>,
    pub(super) site: u32,
    escaped: Option<EscapedValue>,
}

/// A builder that shares its steps with the program, since few kernels are ever differentiated.
pub struct Finished {
    rest: Builder,
    program: Arc<Program>,
    /// The position of the kernel's `End`.
    end: usize,
}

impl Finished {
    pub fn results(&self) -> &[Value] {
        &self.program.results
    }

    /// A copy of the builder as it was just before it finished.
    pub fn reopen(&self) -> Builder {
        let (steps, function_steps) =
            (self.program.steps[..self.end].into(), self.program.steps[self.end + 1..].into());
        let program = Program { steps, results: Vec::new(), ..self.program.without_steps() };
        Builder { program, function_steps, ..self.rest.clone() }
    }
}

impl Builder {
    pub fn new(options: Options) -> Self {
        let draws = LocalInfo { ty: ScalarType::U32, before: Label(0) };
        Self {
            program: Program { options, locals: vec![draws], ..Program::default() },
            trees: IndexMap::default(),
            field_numbers: FxHashMap::default(),
            arrays: Vec::new(),
            values: Vec::new(),
            assigned: Vec::new(),
            scopes: vec![true],
            has_ended: Vec::new(),
            living: Vec::new(),
            open: Vec::new(),
            next_label: Label(0),
            draws: Local(0),
            function_steps: Vec::new(),
            derivatives: Derivatives::default(),
            narrowing: Narrowing::default(),
            joinable: Vec::new(),
            site: 0,
            escaped: None,
        }
    }

    /// Ends the kernel, whose constructs must all have ended, with these results.
    pub fn finish(mut self, results: &[Value]) -> Result<Staged, EscapedValue> {
        self.take_program(results)
    }

    /// As [`Self::finish`], for a kernel that may be differentiated later.
    pub fn finish_and_keep(mut self, results: &[Value]) -> Result<(Staged, Finished), EscapedValue> {
        let (end, staged) = (self.position(), self.take_program(results)?);
        let program = Arc::clone(&staged.program);
        Ok((staged, Finished { rest: self, program, end }))
    }

    fn take_program(&mut self, results: &[Value]) -> Result<Staged, EscapedValue> {
        self.check_results(results)?;
        self.program.results = results.to_vec();
        self.record(Action::End, []);
        self.program.steps.append(&mut self.function_steps);
        self.take_shortcuts();
        // Only now, since a gradient does not write what its kernel does.
        let (written, mut written_arrays) = (self.program.written_slots(), Vec::new());
        for (slot, is_written) in self.program.slots.iter_mut().zip(written) {
            if let Slot::View(view) = slot {
                view.is_written = is_written;
                written_arrays.push(is_written);
            }
        }
        let trees = self.trees.values().map(|(tree, _)| Arc::clone(tree)).collect();
        Ok(Staged { program: Arc::new(std::mem::take(&mut self.program)), trees, written_arrays })
    }

    pub(crate) fn check_results(&mut self, results: &[Value]) -> Result<(), EscapedValue> {
        assert!(self.open.is_empty(), "a construct was left open");
        self.check_scopes(&Action::Print(results.into()));
        self.escaped.map_or(Ok(()), Err)
    }

    /// Sets the place in the source of the steps that follow. Faults, reports and printed messages carry it back.
    /// Number sites from 0 in each kernel, so that equal kernels share their code.
    pub fn set_site(&mut self, site: u32) {
        self.site = site;
    }

    /// Recording never fails, so whoever records must ask this now and then.
    #[inline]
    pub fn check_size(&self) -> Result<(), &'static Limit> {
        limits::STEPS.check((self.position() + self.function_steps.len()).max(self.program.types.len()))
    }

    /// Of the next step.
    pub(crate) fn position(&self) -> usize {
        self.program.steps.len()
    }

    pub fn type_of(&self, value: Value) -> ScalarType {
        self.program.types[value.0 as usize]
    }

    pub fn as_constant(&self, value: Value) -> Option<Scalar> {
        self.values[value.0 as usize].constant
    }

    pub fn constant(&mut self, scalar: Scalar) -> Value {
        let value = self.record_value(Action::Constant(scalar), scalar.ty());
        self.values[value.0 as usize].constant = Some(scalar);
        value
    }

    pub fn int(&mut self, ty: ScalarType, value: i128) -> Value {
        self.constant(Scalar::from_int(ty, value))
    }

    /// The kernel's next scalar argument.
    pub fn parameter(&mut self, ty: ScalarType) -> Value {
        self.program.parameters.push(ty);
        self.record_value(Action::Parameter(self.program.parameters.len() as u32 - 1), ty)
    }

    /// A new local that has the type and the value of `initial`.
    pub fn local(&mut self, initial: Value) -> Local {
        let local = self.local_outside(self.next_label, self.type_of(initial));
        self.set(local, initial);
        self.note_first_value(local, initial);
        local
    }

    /// A new local that starts as zero just before the construct `label`. It carries a value out of the
    /// construct when the value's type was not known before, as for an early `return` or `a if c else b`.
    pub fn local_outside(&mut self, label: Label, ty: ScalarType) -> Local {
        self.program.locals.push(LocalInfo { ty, before: label });
        Local(self.program.locals.len() as u32 - 1)
    }

    pub fn type_of_local(&self, local: Local) -> ScalarType {
        self.program.locals[local.0 as usize].ty
    }

    pub fn get(&mut self, local: Local) -> Value {
        self.record_value(Action::Get(local), self.type_of_local(local))
    }

    pub fn set(&mut self, local: Local, value: Value) {
        let value = self.cast(value, self.type_of_local(local));
        self.record(Action::Set(local, value), []);
    }

    /// An atomic that reduces, on a local, which gives the old value. To subtract, add the negation.
    /// The compiler makes it a plain operation or a reduction where it can.
    pub fn update(&mut self, op: AtomicOp, local: Local, value: Value) -> Value {
        let ty = self.type_of_local(local);
        let value = self.cast(value, ty);
        // Outside a parallel loop's reach it is ordinary arithmetic, whose multiply and add can be fused.
        if op == AtomicOp::Add && !self.is_shared(local) {
            let old = self.get(local);
            let new = self.binary(super::BinaryOp::Add, old, value);
            self.set(local, new);
            return old;
        }
        self.record_value(Action::Update(op, local, value), ty)
    }

    /// Hands `values` to [`fajin_vm::Observer::print`] with the current site, which tells the host how to format them.
    pub fn print(&mut self, values: &[Value]) {
        self.record(Action::Print(values.into()), []);
    }

    /// Ends the launch if `when` holds, with a [`fajin_vm::Fault::Failed`] that has `values` and the current site.
    pub fn fail_if(&mut self, when: Value, cause: Cause, values: &[Value]) {
        let when = self.cast(when, ScalarType::U1);
        self.record(Action::Fail { cause, when, values: values.into() }, []);
    }

    pub(crate) fn record_value(&mut self, action: Action, ty: ScalarType) -> Value {
        self.record(action, [ty])
    }

    /// Appends a step that makes values of these types, and returns the first.
    pub(crate) fn record(&mut self, action: Action, types: impl IntoIterator<Item = ScalarType>) -> Value {
        self.check_scopes(&action);
        if !self.joinable.is_empty() {
            self.settle_stores(&action);
        }
        let (origin, making, result) = (self.note_step(&action), self.note_making(&action), self.new_values(types));
        self.values.get_mut(result.0 as usize).into_iter().for_each(|info| info.origin = origin);
        self.values[result.0 as usize..].iter_mut().for_each(|info| info.making = making);
        self.program.steps.push(Step { action, result, site: self.site });
        result
    }

    /// Numbers values of these types, and returns the first.
    pub(crate) fn new_values(&mut self, types: impl IntoIterator<Item = ScalarType>) -> Value {
        let first = Value(self.program.types.len() as u32);
        self.program.types.extend(types);
        let info = ValueInfo { scope: self.scope(), constant: None, making: Making::default(), origin: Origin::Other };
        self.values.resize(self.program.types.len(), info);
        first
    }

    pub(super) fn is_in_scope(&self, value: Value) -> bool {
        let info = &self.values[value.0 as usize];
        self.scopes[info.scope] || info.constant.is_some()
    }

    pub(super) fn check_scopes(&mut self, action: &Action) {
        action.each_operand(|value| {
            if !self.is_in_scope(value) {
                self.escaped.get_or_insert(EscapedValue { site: self.site });
            }
        });
    }
}
