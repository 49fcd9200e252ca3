//! Evaluates expressions, for both scopes. What is staged is decided by the operands, not by the scope.

use std::sync::Arc;

use smallvec::SmallVec;

use super::Frame;
use crate::python::seam::{Changes, Staging};
use crate::python::value::{Bytes, Complex, Iter, Scratch, Slice, Small, Value, placed};
use crate::syntax::{Connective, Expr, ExprKind, Literal, Relation};
use crate::{Interp, Result, bail, limits};

/// Operands that are few enough to stay on the stack.
pub(crate) type Values = SmallVec<[Value; 6]>;

type Evaluator = fn(&mut Interp, &mut Frame, &Expr, &mut Value) -> Result<()>;

#[inline(always)]
fn evaluator_of(expr: &Expr) -> Evaluator {
    match expr.kind {
        ExprKind::Variable(_) => Interp::eval_variable,
        ExprKind::Attribute(..) => Interp::eval_attribute,
        ExprKind::Subscript(..) => Interp::eval_subscript,
        ExprKind::Call(_) if expr.is_arithmetic => Interp::eval_arithmetic,
        ExprKind::Call(_) => Interp::eval_call,
        ExprKind::Literal(_) => Interp::eval_literal,
        ExprKind::Conditional { .. } => Interp::eval_conditional,
        ExprKind::Unary(..) | ExprKind::Binary(..) => Interp::eval_arithmetic,
        ExprKind::Compare(..) => Interp::eval_comparison,
        ExprKind::Collection(..) => Interp::eval_collection,
        _ => Interp::eval_other,
    }
}

impl Interp {
    /// The value of an expression.
    pub(crate) fn eval(&mut self, frame: &mut Frame, expr: &Expr) -> Result<Value> {
        placed(|out| self.eval_to(frame, expr, out))
    }

    /// Like [`Self::eval`], but leaves a kernel's variables and cells unloaded.
    pub(crate) fn eval_place(&mut self, frame: &mut Frame, expr: &Expr) -> Result<Value> {
        placed(|out| self.eval_place_to(frame, expr, out))
    }

    #[inline(always)]
    pub(super) fn eval_to(&mut self, frame: &mut Frame, expr: &Expr, out: &mut Value) -> Result<()> {
        if self.is_staging() { self.eval_loading(frame, expr, out) } else { self.eval_place_to(frame, expr, out) }
    }

    #[inline(never)]
    fn eval_loading(&mut self, frame: &mut Frame, expr: &Expr, out: &mut Value) -> Result<()> {
        self.eval_place_to(frame, expr, out)?;
        if !out.owns_nothing() {
            let place = std::mem::take(out);
            frame.locate(
                expr.span,
                out.fill_unless_failed(self.load_in_kernel(place.enum_int().map_or(place, Value::Int))),
            )?;
        }
        Ok(())
    }

    /// Each common kind has a function of its own, which saves only the registers that it needs.
    #[inline(always)]
    pub(super) fn eval_place_to(&mut self, frame: &mut Frame, expr: &Expr, out: &mut Value) -> Result<()> {
        let done = if expr.checks_stack {
            self.eval_checking_stack(frame, expr, out)
        } else {
            evaluator_of(expr)(self, frame, expr, out)
        };
        frame.locate(expr.span, done)
    }

    #[inline(never)]
    fn eval_checking_stack(&mut self, frame: &mut Frame, expr: &Expr, out: &mut Value) -> Result<()> {
        limits::with_stack(|| evaluator_of(expr)(self, frame, expr, out))
    }

    fn eval_variable(&mut self, frame: &mut Frame, expr: &Expr, out: &mut Value) -> Result<()> {
        match self.peek(frame, expr) {
            Some(value) if !self.is_staging() => out.fill_with_copy(value),
            _ => return self.eval_distant_variable(frame, expr, out),
        }
        Ok(())
    }

    /// A builtin, or one that a closure shares.
    #[inline(never)]
    fn eval_distant_variable(&mut self, frame: &Frame, expr: &Expr, out: &mut Value) -> Result<()> {
        if self.is_staging() || self.with_variable(frame, expr, |value| out.fill_with_copy(value)).is_none() {
            return self.read_to(frame, expr, out);
        }
        Ok(())
    }

    fn eval_literal(&mut self, _: &mut Frame, expr: &Expr, out: &mut Value) -> Result<()> {
        match &expr.kind {
            ExprKind::Literal(Literal::Int(int)) => out.fill(Value::Int(*int)),
            ExprKind::Literal(Literal::Float(float)) => out.fill(Value::Float(*float)),
            ExprKind::Literal(Literal::Bool(flag)) => out.fill(Value::Bool(*flag)),
            ExprKind::Literal(literal) => out.fill(literal_value(literal)),
            _ => unreachable!(),
        }
        Ok(())
    }

    fn eval_conditional(&mut self, frame: &mut Frame, expr: &Expr, out: &mut Value) -> Result<()> {
        let ExprKind::Conditional { test, then, otherwise } = &expr.kind else { unreachable!() };
        if self.is_staging() {
            return out.fill_unless_failed(self.conditional_in_kernel(frame, test, [otherwise, then]));
        }
        let taken = if self.test(frame, test)? { then } else { otherwise };
        self.eval_place_to(frame, taken, out)
    }

    /// For an operator or a call that may have a short cut.
    fn eval_arithmetic(&mut self, frame: &mut Frame, expr: &Expr, out: &mut Value) -> Result<()> {
        match self.eval_small(frame, expr) {
            Some(number) => {
                number.put_in(out);
                self.note_small(frame, expr);
            }
            None if matches!(expr.kind, ExprKind::Binary(..)) => return self.eval_binary(frame, expr, out),
            None if matches!(expr.kind, ExprKind::Call(_)) => return self.eval_call(frame, expr, out),
            None => return self.eval_other(frame, expr, out),
        }
        Ok(())
    }

    #[inline(never)]
    fn read_to(&mut self, frame: &Frame, expr: &Expr, out: &mut Value) -> Result<()> {
        let ExprKind::Variable(variable) = &expr.kind else { unreachable!() };
        out.fill_unless_failed(self.read(frame, variable))
    }

    #[inline(never)]
    fn eval_attribute(&mut self, frame: &mut Frame, expr: &Expr, out: &mut Value) -> Result<()> {
        let ExprKind::Attribute(owner, name) = &expr.kind else { unreachable!() };
        let mut copy_from = |interp: &Self, owner: &Value| {
            !interp.is_staging()
                && interp.with_attribute(owner, expr, name, |value| out.fill_with_copy(value)).is_some()
        };
        if self.peek(frame, owner).is_some_and(|owner| copy_from(self, owner)) {
            return Ok(());
        }
        let mut value = Scratch::default();
        self.eval_place_to(frame, owner, &mut value)?;
        if copy_from(self, &value) {
            return Ok(());
        }
        self.mark(frame, expr.span);
        // Another Python hands over a member of an `IntEnum` or a `StrEnum` as the plain value.
        let is_member = frame.code.source.surroundings.is_some() && matches!(*value, Value::Int(_) | Value::Str(_));
        out.fill_unless_failed(if is_member && &**name == "value" {
            Ok(value.clone())
        } else {
            self.attribute(&value, name)
        })
    }

    #[inline(never)]
    fn eval_subscript(&mut self, frame: &mut Frame, expr: &Expr, out: &mut Value) -> Result<()> {
        let ExprKind::Subscript(owner, index) = &expr.kind else { unreachable!() };
        let parts = [&**owner, index];
        if !self.is_staging() && self.with_item(frame, parts, |item| out.fill_with_copy(item)).is_some() {
            return Ok(());
        }
        let (mut owner, mut index) = (Scratch::default(), Scratch::default());
        self.eval_place_to(frame, parts[0], &mut owner)?;
        self.eval_to(frame, parts[1], &mut index)?;
        if owner.with_part(&index, |item| out.fill_with_copy(item)).is_some() {
            return Ok(());
        }
        self.poll()?;
        self.mark(frame, expr.span);
        out.fill_unless_failed(self.item(&owner, &index))?;
        if self.is_staging() && matches!(*owner, Value::List(_)) && index.downcast::<Slice>().is_some() {
            self.note_if_new(out);
        }
        Ok(())
    }

    #[inline(never)]
    fn eval_binary(&mut self, frame: &mut Frame, expr: &Expr, out: &mut Value) -> Result<()> {
        let &ExprKind::Binary(op, ref left, ref right) = &expr.kind else { unreachable!() };
        let operands = [left, right];
        let (mut left, mut right) = (Scratch::default(), Scratch::default());
        self.eval_to(frame, operands[0], &mut left)?;
        self.eval_to(frame, operands[1], &mut right)?;
        if let Some(number) = Small::of(&left).zip(Small::of(&right)).and_then(|(a, b)| a.apply(op, b)) {
            number.put_in(out);
            return Ok(());
        }
        if matches!((&*left, &*right), (Value::Instance(_), Value::Instance(_))) && !self.is_staging() {
            return self.overloaded(op, &left, &right, out);
        }
        self.poll()?;
        self.mark(frame, expr.span);
        out.fill_unless_failed(self.binary(op, &left, &right)).map(|()| self.note_if_new(out))
    }

    #[inline(never)]
    fn eval_comparison(&mut self, frame: &mut Frame, expr: &Expr, out: &mut Value) -> Result<()> {
        let ExprKind::Compare(first, chain) = &expr.kind else { unreachable!() };
        let mut left = Scratch::default();
        self.eval_to(frame, first, &mut left)?;
        out.fill_unless_failed(self.eval_chain(frame, &left, chain))
    }

    #[inline(never)]
    fn eval_other(&mut self, frame: &mut Frame, expr: &Expr, out: &mut Value) -> Result<()> {
        out.fill_unless_failed(self.eval_kind(frame, expr))
    }

    fn eval_kind(&mut self, frame: &mut Frame, expr: &Expr) -> Result<Value> {
        self.poll()?;
        match &expr.kind {
            ExprKind::Literal(_)
            | ExprKind::Conditional { .. }
            | ExprKind::Variable(_)
            | ExprKind::Attribute(..)
            | ExprKind::Subscript(..)
            | ExprKind::Call(_)
            | ExprKind::Binary(..)
            | ExprKind::Collection(..)
            | ExprKind::Compare(..) => self.eval_place(frame, expr),
            ExprKind::Slice(parts) => {
                let [start, stop, step] = parts.each_ref().map(|part| self.eval_optional(frame, part.as_ref()));
                Ok(Value::object(Slice([start?, stop?, step?])))
            }
            ExprKind::Unary(op, operand) => {
                let operand = self.eval(frame, operand)?;
                self.unary(*op, &operand)
            }
            ExprKind::Not(operand) => {
                let operand = self.eval(frame, operand)?;
                self.not(&operand)
            }
            ExprKind::Logical(connective, operands) => self.eval_logical(frame, *connective, operands),
            ExprKind::Walrus(target, value) => {
                let value = self.eval(frame, value)?;
                if self.is_staging() {
                    self.walrus_in_kernel(frame, target, value)?
                } else {
                    self.assign(frame, target, value)?
                }
                self.eval(frame, target)
            }
            ExprKind::Starred(_) => bail!(SyntaxError, "a starred expression cannot be used here"),
            ExprKind::Dict(entries) => self.eval_dict(frame, entries).inspect(|dict| self.note_if_new(dict)),
            ExprKind::Comprehension(collection, comprehension) => {
                let items = self.eval_comprehension(frame, comprehension)?;
                self.make_collection(*collection, items)
            }
            ExprKind::Generator(code, comprehension) => {
                self.make_generator(frame, code, comprehension).inspect(|items| self.note_if_new(items))
            }
            ExprKind::Lambda(def) => self.make_function(frame, def),
            ExprKind::FString(parts) => self.eval_f_string(frame, parts),
        }
    }

    pub(crate) fn eval_optional(&mut self, frame: &mut Frame, expr: Option<&Expr>) -> Result<Value> {
        expr.map_or(Ok(Value::None), |expr| self.eval(frame, expr))
    }

    pub(super) fn eval_iter(&mut self, frame: &mut Frame, expr: &Expr) -> Result<Iter> {
        let mut value = Scratch::default();
        self.eval_to(frame, expr, &mut value)?;
        frame.locate(expr.span, self.consume(&value))
    }

    fn eval_logical(&mut self, frame: &mut Frame, connective: Connective, operands: &[Expr]) -> Result<Value> {
        let first = self.eval(frame, &operands[0])?;
        match &operands[1..] {
            [] => Ok(first),
            rest => self.connect(connective, first, |interp| interp.eval_logical(frame, connective, rest)),
        }
    }

    /// `a < b < c` is `a < b and b < c`, with `b` evaluated once.
    fn eval_chain(&mut self, frame: &mut Frame, left: &Value, chain: &[(Relation, Expr)]) -> Result<Value> {
        let mut right = Scratch::default();
        self.eval_to(frame, &chain[0].1, &mut right)?;
        if chain.len() == 1 {
            return self.relate(chain[0].0, left, &right);
        }
        let holds = self.relate(chain[0].0, left, &right)?;
        self.connect(Connective::And, holds, |interp| interp.eval_chain(frame, &right, &chain[1..]))
    }

    /// `and` and `or`, which evaluate their right operand only if the left does not decide.
    fn connect(
        &mut self,
        connective: Connective,
        left: Value,
        mut right: impl FnMut(&mut Self) -> Result<Value>,
    ) -> Result<Value> {
        let goes_on = connective == Connective::And;
        let mut arm = |interp: &mut Self, truth| {
            if truth == goes_on { limits::with_stack(|| right(interp)) } else { Ok(left.clone()) }
        };
        if self.is_staging() && (matches!(left, Value::Matrix(_)) || self.is_run_time(&left)) {
            self.connective_in_kernel(&left, &mut arm)
        } else {
            self.truth(&left).and_then(|truth| arm(self, truth))
        }
    }
}

#[inline(always)]
fn literal_value(literal: &Literal) -> Value {
    match literal {
        Literal::None => Value::None,
        Literal::Ellipsis => Value::ellipsis(),
        Literal::Bool(flag) => Value::Bool(*flag),
        Literal::Int(int) => Value::Int(*int),
        Literal::BigInt(int) => Value::BigInt(Arc::clone(int)),
        Literal::Float(float) => Value::Float(*float),
        Literal::Str(text) => Value::Str(text.clone()),
        Literal::Imaginary(imaginary) => Complex { real: 0.0, imaginary: *imaginary }.into(),
        Literal::Bytes(bytes) => Value::object(Bytes(bytes.clone())),
    }
}
