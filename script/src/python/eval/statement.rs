//! Runs statements now, by Python's rules. Kernels have a walker of their own in `stage`.

use std::sync::Arc;

use parking_lot::Mutex;

use super::Frame;
use super::generator::Pause;
use crate::python::seam::{Changes, Watching};
use crate::python::value::{Cell, Class, Function, Iter, Scratch, Value};
use crate::syntax::{ClassDef, Code, Expr, ExprKind, FunctionDef, Import, Stmt, StmtKind, Variable, docstring};
use crate::{ErrorKind, Interp, Result, limits};

/// How a statement ended. What it gives is the frame's `outcome`. It is a word wide, so a result of it fits registers.
#[derive(Clone, Copy)]
#[repr(usize)]
pub enum Flow {
    Next,
    Break,
    Continue,
    Return,
    Yield,
}

impl Interp {
    pub(crate) fn run_block(&mut self, frame: &mut Frame, block: &[Stmt]) -> Result<Flow> {
        self.poll()?;
        if limits::is_stack_low() {
            return limits::with_stack(|| self.run_statements(frame, block));
        }
        self.run_statements(frame, block)
    }

    pub(super) fn run_statements(&mut self, frame: &mut Frame, block: &[Stmt]) -> Result<Flow> {
        let first = frame.resume_at().unwrap_or(0);
        for (stmt, position) in block[first..].iter().zip(first..) {
            let flow = match &stmt.kind {
                StmtKind::Expr(expr) => self.eval_to(frame, expr, &mut Scratch::default()).map(|()| Flow::Next),
                StmtKind::Assign { targets, value } => self.run_assignment(frame, targets, value).map(|()| Flow::Next),
                StmtKind::Augmented { target, op, value } => {
                    self.run_update(frame, target, *op, value).map(|()| Flow::Next)
                }
                StmtKind::If { test, then, otherwise } => self.run_branch(frame, test, [otherwise, then]),
                StmtKind::Return(value) => self.set_outcome(frame, value.as_ref()).map(|()| Flow::Return),
                other => self.run(frame, other),
            };
            self.finalise_dropped();
            if !matches!(flow, Ok(Flow::Next)) {
                let flow = frame.locate(stmt.span, flow);
                return frame.pausing(flow, || Pause::At(position));
            }
        }
        Ok(Flow::Next)
    }

    /// What a `return` or a `yield` gives.
    #[inline]
    pub(super) fn set_outcome(&mut self, frame: &mut Frame, expr: Option<&Expr>) -> Result<()> {
        let mut value = Scratch::default();
        expr.map_or(Ok(()), |expr| self.eval_to(frame, expr, &mut value))?;
        frame.outcome.release();
        frame.outcome.fill_from(&mut value);
        Ok(())
    }

    fn run_branch(&mut self, frame: &mut Frame, test: &Expr, arms: [&[Stmt]; 2]) -> Result<Flow> {
        let arm = frame.resume_at().map_or_else(|| self.test(frame, test).map(usize::from), Ok)?;
        let flow = match arms[arm] {
            [] => return Ok(Flow::Next),
            block if block.iter().any(|inner| matches!(inner.kind, StmtKind::If { .. })) => {
                self.run_block(frame, block)
            }
            block => self.run_statements(frame, block),
        };
        frame.pausing(flow, || Pause::At(arm))
    }

    /// The statements that [`Self::run_statements`] leaves, in a larger frame.
    #[inline(never)]
    fn run(&mut self, frame: &mut Frame, stmt: &StmtKind) -> Result<Flow> {
        match stmt {
            StmtKind::Expr(_)
            | StmtKind::Assign { .. }
            | StmtKind::Augmented { .. }
            | StmtKind::If { .. }
            | StmtKind::Return(_) => {
                unreachable!("it has been run")
            }
            StmtKind::Annotated { target, value: Some(value), .. } => {
                let value = self.eval(frame, value)?;
                self.assign(frame, target, value)?;
            }
            StmtKind::Annotated { value: None, .. } | StmtKind::Pass => {}
            StmtKind::Delete(targets) => targets.iter().try_for_each(|target| self.delete(frame, target))?,
            StmtKind::While { test, body, otherwise } => {
                return self.run_loop(frame, None, body, otherwise, |interp, frame, _| {
                    interp.poll().and_then(|()| interp.test(frame, test))
                });
            }
            StmtKind::For { target, iterable, body, otherwise } => {
                return self.run_loop(frame, Some(iterable), body, otherwise, |interp, frame, items| {
                    interp.assign_next(frame, target, items)
                });
            }
            StmtKind::Break => return Ok(Flow::Break),
            StmtKind::Continue => return Ok(Flow::Continue),
            StmtKind::Yield { target, value } => return self.run_yield(frame, target.as_ref(), value.as_ref()),
            StmtKind::YieldFrom(iterable) => return self.run_yield_from(frame, iterable),
            StmtKind::Raise { exception, cause } => {
                return Err(self.run_raise(frame, exception.as_ref(), cause.as_deref())?);
            }
            StmtKind::Assert { test, message } => {
                if !self.test(frame, test)? {
                    let message = message.as_ref().map(|message| self.eval(frame, message)).transpose()?;
                    return Err(self.raise_builtin(ErrorKind::AssertionError, message.as_slice()));
                }
            }
            StmtKind::Try(statement) => return self.run_try(frame, statement),
            StmtKind::With { manager, target, body } => return self.run_with(frame, manager, target.as_ref(), body),
            StmtKind::Def { target, decorators, function } => {
                self.define(frame, target, decorators, |interp, frame| interp.make_function(frame, function))?;
            }
            StmtKind::Class { target, decorators, class } => {
                self.define(frame, target, decorators, |interp, frame| interp.make_class(frame, target, class))?;
            }
            StmtKind::Import(imports) => imports.iter().try_for_each(|import| self.run_import(frame, import))?,
            StmtKind::ImportFrom { module, level, names } => {
                let module = self.import_relative(frame.module, *level, module)?;
                if names.is_empty() {
                    self.import_all(module, frame.module)?;
                }
                for (name, target) in names {
                    let value = self.import_name(module, name)?;
                    self.bind(frame, target, value);
                }
            }
        }
        Ok(Flow::Next)
    }

    /// `advance` prepares an iteration, or says that there is none.
    #[inline(never)]
    fn run_loop(
        &mut self,
        frame: &mut Frame,
        iterable: Option<&Expr>,
        body: &[Stmt],
        otherwise: &[Stmt],
        mut advance: impl FnMut(&mut Self, &mut Frame, &mut Iter) -> Result<bool>,
    ) -> Result<Flow> {
        let (mut items, mut is_in_body) = match frame.pauses.pop() {
            Some(Pause::Loop(items)) => (items, true),
            Some(_) => (Iter::empty(), false),
            None => {
                let mut items = iterable.map_or(Ok(Iter::empty()), |iterable| self.eval_iter(frame, iterable))?;
                let is_entered = advance(self, frame, &mut items)?;
                (items, is_entered)
            }
        };
        let has_stack = !limits::is_stack_low();
        while is_in_body {
            let flow = if self.is_watched() {
                self.run_watched_iteration(frame, body)
            } else if has_stack {
                self.run_statements(frame, body)
            } else {
                self.run_block(frame, body)
            };
            match flow? {
                Flow::Next | Flow::Continue => is_in_body = advance(self, frame, &mut items)?,
                Flow::Break => return Ok(Flow::Next),
                flow => return frame.pausing(Ok(flow), || Pause::Loop(items)),
            }
        }
        if otherwise.is_empty() {
            return Ok(Flow::Next);
        }
        let flow = self.run_block(frame, otherwise);
        frame.pausing(flow, || Pause::Otherwise)
    }

    fn run_import(&mut self, frame: &mut Frame, import: &Import) -> Result<()> {
        let module = self.import(&import.module)?;
        let bound = if import.binds_root { self.import(&import.target.name)? } else { module };
        self.bind(frame, &import.target, Value::Module(bound));
        Ok(())
    }

    fn define(
        &mut self,
        frame: &mut Frame,
        target: &Variable,
        decorators: &[Expr],
        make: impl FnOnce(&mut Self, &mut Frame) -> Result<Value>,
    ) -> Result<()> {
        let wrappers = decorators.iter().map(|decorator| self.eval(frame, decorator)).collect::<Result<Vec<_>>>()?;
        let mut value = make(self, frame)?;
        for (wrapper, decorator) in wrappers.iter().zip(decorators).rev() {
            value = frame.locate(decorator.span, self.call_with(wrapper, &[value]))?;
        }
        self.bind(frame, target, value);
        Ok(())
    }

    pub(super) fn make_function(&mut self, frame: &mut Frame, def: &FunctionDef) -> Result<Value> {
        let (mut defaults, mut annotations) = (Vec::new(), Vec::new());
        for parameter in &def.code.parameters {
            defaults.push(parameter.default.as_ref().map(|default| self.eval(frame, default)).transpose()?);
            annotations.push(parameter.annotation.as_ref().map(|annotation| self.eval(frame, annotation)));
        }
        Ok(Value::Function(Arc::new(Function {
            code: def.code.clone(),
            module: frame.module,
            cells: self.capture_cells(frame, &def.code),
            defaults,
            annotations,
            returns: def.returns.as_ref().map(|annotation| self.eval(frame, annotation)),
            attributes: Mutex::default(),
        })))
    }

    pub(super) fn capture_cells(&mut self, frame: &mut Frame, closure: &Code) -> Vec<Cell> {
        let cells = frame.capture(closure);
        self.note_new_cells(&cells);
        self.cycles().suspect_all(&cells);
        cells
    }

    fn make_class(&mut self, frame: &mut Frame, target: &Variable, def: &ClassDef) -> Result<Value> {
        let bases = def.bases.iter().map(|base| self.eval(frame, base)).collect::<Result<Vec<_>>>()?;
        let bases = self.base_classes(&bases)?;
        def.members.iter().map(|&(_, slot)| slot).chain([def.class_slot]).for_each(|slot| frame.forget(slot));
        self.run_block(frame, &def.body)?;
        let mut annotations = Vec::new();
        for stmt in &def.body {
            if let StmtKind::Annotated { target: Expr { kind: ExprKind::Variable(member), .. }, annotation, .. } =
                &stmt.kind
            {
                annotations.push((member.name.clone(), self.eval(frame, annotation)));
            }
        }
        let members = def.members.iter().filter_map(|(name, slot)| Some((name.clone(), frame.replace(*slot, None)?)));
        let mut class = Class::new(def.name.clone(), &bases, members.collect())?;
        class.home = [self.globals(frame.module).name.clone(), def.qualified_name.clone()];
        (class.annotations, class.docstring) = (annotations, docstring(&def.body));
        let class = match &frame.redefines.then(|| self.read(frame, target)) {
            Some(Ok(earlier @ Value::Class(same))) if same.is_shaped_like(&class) => {
                same.attributes.replace(class.attributes.all());
                earlier.clone()
            }
            _ => Value::Class(Arc::new(class)),
        };
        frame.replace(def.class_slot, Some(class.clone()));
        self.announce_subclass(class)
    }
}
