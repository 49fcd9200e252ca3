//! Stages the statements of kernels and funcs.
//!
//! A [`Flow`] other than `Next` is a jump that is certain now, and it stops the staging of what it skips.
//! A jump under a run-time condition is recorded instead, and staging goes on.

use fajin_vm::bytecode::AtomicOp;

use super::Detail;
use crate::python::eval::Frame;
use crate::python::text::Text;
use crate::python::value::Value;
use crate::source::Span;
use crate::syntax::{Expr, ExprKind, Operator, Slot, Stmt, StmtKind, Variable};
use crate::{Interp, Result, bail, limits};

/// How a statement ended.
pub(super) enum Flow {
    Next,
    Break,
    Continue,
    Return(Value),
}

impl Interp {
    pub(super) fn stage_block(&mut self, frame: &mut Frame, block: &[Stmt]) -> Result<Flow> {
        self.poll()?;
        self.scoped(frame, |interp, frame| {
            for stmt in block {
                let flow = limits::with_stack(|| interp.stage_statement(frame, stmt));
                match frame.locate(stmt.span, flow)? {
                    Flow::Next => {}
                    flow => return Ok(flow),
                }
            }
            Ok(Flow::Next)
        })
    }

    /// Stages code whose variables end with it.
    pub(super) fn scoped<T>(&mut self, frame: &mut Frame, inside: impl FnOnce(&mut Self, &mut Frame) -> T) -> T {
        let outer = self.activation().hidden.len();
        let result = inside(self, frame);
        for (_, slot, hidden) in self.activation().hidden.drain(outer..).rev() {
            frame.forget(slot);
            frame.replace(slot, hidden);
        }
        result
    }

    /// Stages code that runs some unknown number of times, perhaps none.
    pub(super) fn stage_at_run_time(&mut self, frame: &mut Frame, block: &[Stmt]) -> Result<()> {
        self.activation().run_time_depth += 1;
        let flow = self.stage_block(frame, block);
        self.activation().run_time_depth -= 1;
        flow.map(drop)
    }

    fn stage_statement(&mut self, frame: &mut Frame, stmt: &Stmt) -> Result<Flow> {
        self.count_statement()?;
        self.mark(frame, stmt.span);
        self.site(Detail::None);
        match &stmt.kind {
            StmtKind::Pass => {}
            StmtKind::Expr(expr) => drop(self.eval_place(frame, expr)?),
            StmtKind::Assign { targets, value } => match self.eval_noting_static(frame, value)? {
                (value, true) => {
                    targets.iter().try_for_each(|target| self.bind_static(frame, target, value.clone()))?
                }
                (value, false) => {
                    targets.iter().try_for_each(|target| self.stage_assign(frame, target, value.clone()))?
                }
            },
            StmtKind::Annotated { target, annotation, value } => {
                self.stage_annotated(frame, target, annotation, value.as_ref())?;
            }
            StmtKind::Augmented { target, op, value } => self.stage_augmented(frame, target, *op, value, stmt.span)?,
            StmtKind::If { test, then, otherwise } => return self.stage_if(frame, test, then, otherwise),
            StmtKind::While { otherwise, .. } | StmtKind::For { otherwise, .. } if !otherwise.is_empty() => {
                bail!(SyntaxError, "a loop in a kernel cannot have an `else`")
            }
            StmtKind::While { test, body, .. } => self.stage_while(frame, test, body)?,
            StmtKind::For { target, iterable, body, .. } => return self.stage_for(frame, target, iterable, body),
            StmtKind::Break => return self.stage_jump(Flow::Break),
            StmtKind::Continue => return self.stage_jump(Flow::Continue),
            StmtKind::Return(value) => {
                return self.eval_optional(frame, value.as_ref()).and_then(|v| self.stage_return(v));
            }
            StmtKind::Assert { test, message } => self.stage_assertion(frame, test, message.as_ref())?,
            StmtKind::Delete(_) => return python_only("`del`"),
            StmtKind::Raise { .. } => return python_only("`raise`"),
            StmtKind::Yield { .. } | StmtKind::YieldFrom(_) => return python_only("`yield`"),
            StmtKind::Try(_) => return python_only("`try`"),
            StmtKind::With { .. } => return python_only("`with`"),
            StmtKind::Def { .. } | StmtKind::Class { .. } => return python_only("a definition"),
            StmtKind::Import(_) | StmtKind::ImportFrom { .. } => return python_only("`import`"),
        }
        Ok(Flow::Next)
    }

    fn count_statement(&mut self) -> Result<()> {
        self.stage().statements += 1;
        if self.stage().statements > limits::STAGED_STATEMENTS {
            bail!(SyntaxError, "the kernel has more than {} statements once unrolled", limits::STAGED_STATEMENTS);
        }
        self.check_growth()
    }

    /// Gives a name a meaning until the end of the block.
    pub(super) fn introduce(&mut self, frame: &mut Frame, variable: &Variable, value: Value) -> Result<()> {
        let slot = local_slot(variable)?;
        self.activation().hidden.push((variable.name.clone(), slot, frame.get(slot)));
        frame.forget(slot);
        frame.replace(slot, Some(value));
        Ok(())
    }

    pub(super) fn bind_static(&mut self, frame: &mut Frame, pattern: &Expr, value: Value) -> Result<()> {
        self.destructure(frame, pattern, value, &mut |interp, frame, target, value| {
            interp.introduce(frame, plain_name(target)?, value)
        })
    }

    /// The first assignment to a name declares a variable. Later ones cast to its type.
    pub(crate) fn stage_assign(&mut self, frame: &mut Frame, pattern: &Expr, value: Value) -> Result<()> {
        self.destructure(frame, pattern, value, &mut |interp, frame, target, value| match &target.kind {
            ExprKind::Variable(variable) if interp.is_declared_by(frame, variable, &value)? => {
                let place = match (interp.activation().open_choice, interp.variable_type(&value)?) {
                    // `a and (b := c)` declares `b` for the rest of the block, where it is zero if `a` fails.
                    (Some(choice), Some(ty)) => {
                        let place = interp.declare_outside(choice, ty);
                        interp.store(&place, value).map(|()| place)?
                    }
                    _ => interp.declare(&value)?,
                };
                interp.introduce(frame, variable, place)
            }
            _ => {
                let place = interp.eval_place(frame, target)?;
                interp.mark(frame, target.span);
                interp.store(&place, value)
            }
        })
    }

    /// Whether an assignment makes a new variable. `_` takes values of any type, and so is new for each.
    fn is_declared_by(&self, frame: &Frame, variable: &Variable, value: &Value) -> Result<bool> {
        Ok(match &frame.get(local_slot(variable)?) {
            None => true,
            Some(_) if &*variable.name != "_" => false,
            Some(Value::Place(place)) => self.variable_type(value)?.is_none_or(|ty| ty != place.ty),
            Some(_) => true,
        })
    }

    fn stage_annotated(
        &mut self,
        frame: &mut Frame,
        target: &Expr,
        annotation: &Expr,
        value: Option<&Expr>,
    ) -> Result<()> {
        let ty = self.eval(frame, annotation).and_then(|ty| frame.locate(annotation.span, self.to_type(&ty)))?;
        let value = value.map_or(Ok(Value::Int(0)), |value| self.eval(frame, value))?;
        let variable = plain_name(target)?;
        match &frame.get(local_slot(variable)?) {
            None => self.declare_as(ty, &value).and_then(|place| self.introduce(frame, variable, place)),
            Some(Value::Place(place)) if place.ty != ty => {
                bail!(TypeError, "`{}` is already a {}", variable.name, place.ty)
            }
            Some(existing) => self.store(existing, value),
        }
    }

    fn stage_augmented(
        &mut self,
        frame: &mut Frame,
        target: &Expr,
        op: Operator,
        value: &Expr,
        span: Span,
    ) -> Result<()> {
        let (place, operand) = (self.eval_place(frame, target)?, self.eval(frame, value)?);
        self.mark(frame, span);
        // A library's object may stage the update itself, as an entry of a matrix builder does.
        if matches!(place, Value::Instance(_))
            && self.call_special(&place, "_stage_update", &[op.symbol().into(), operand.clone()])?.is_some()
        {
            return Ok(());
        }
        let atomic = match op {
            Operator::Add | Operator::Sub => AtomicOp::Add,
            Operator::And => AtomicOp::And,
            Operator::Or => AtomicOp::Or,
            Operator::Xor => AtomicOp::Xor,
            _ => {
                let new = self.load(place.clone()).and_then(|old| self.binary(op, &old, &operand))?;
                return self.store(&place, new);
            }
        };
        self.atomic(atomic, op == Operator::Sub, &place, &operand).map(drop)
    }

    fn stage_if(&mut self, frame: &mut Frame, test: &Expr, then: &[Stmt], otherwise: &[Stmt]) -> Result<Flow> {
        let (condition, is_static) = self.eval_noting_static(frame, test)?;
        if is_static {
            let taken = if frame.locate(test.span, self.truth(&condition))? { then } else { otherwise };
            return self.stage_block(frame, taken);
        }
        let condition = frame.locate(test.span, self.stage_condition(&condition))?;
        let branch = self.builder().begin_if(condition);
        self.within(branch, |interp| {
            interp.stage_at_run_time(frame, then)?;
            if !otherwise.is_empty() {
                interp.builder().begin_else();
                interp.stage_at_run_time(frame, otherwise)?;
            }
            Ok(Flow::Next)
        })
    }

    /// Does nothing unless `debug` is on.
    fn stage_assertion(&mut self, frame: &mut Frame, test: &Expr, message: Option<&Expr>) -> Result<()> {
        // As in Taichi, its effects happen even when it is not checked.
        let condition = self.eval(frame, test)?;
        if !self.taichi.settings.debug {
            return Ok(());
        }
        let mut text = Text::default();
        match message {
            Some(message) => self.eval(frame, message).and_then(|message| text.push_field(self, message, None, ""))?,
            None => text.push_str(frame.code.locate(test.span).text()),
        }
        self.mark(frame, test.span);
        self.stage_assert(&condition, text)
    }
}

fn python_only(what: &str) -> Result<Flow> {
    bail!(SyntaxError, "{what} is not part of the kernel language")
}

pub(super) fn plain_name(target: &Expr) -> Result<&Variable> {
    let ExprKind::Variable(variable) = &target.kind else { bail!(SyntaxError, "expected a plain name here") };
    Ok(variable)
}

pub(super) fn is_live(frame: &Frame, variable: &Variable) -> Result<bool> {
    Ok(frame.get(local_slot(variable)?).is_some())
}

fn local_slot(variable: &Variable) -> Result<u32> {
    let Slot::Local(slot) = variable.slot else {
        bail!(SyntaxError, "a kernel cannot assign the global variable `{}`", variable.name)
    };
    Ok(slot)
}
