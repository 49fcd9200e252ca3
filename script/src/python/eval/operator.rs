//! Sends each operator to Python's arithmetic, the stager, the entries of a matrix or a special method.

use std::slice;
use std::sync::Arc;

use super::number;
use crate::python::builtins::set;
use crate::python::seam::{Changes, KernelValues, Staging};
use crate::python::text;
use crate::python::value::{Class, Object, Range, Set, Value, placed};
use crate::syntax::{Comparison, Operator, Relation, UnaryOperator};
use crate::{Interp, Result, bail, error, limits};

impl Interp {
    #[inline]
    pub fn binary(&mut self, op: Operator, left: &Value, right: &Value) -> Result<Value> {
        number::binary(op, left, right).unwrap_or_else(|| self.binary_in_general(op, left, right))
    }

    fn binary_in_general(&mut self, op: Operator, left: &Value, right: &Value) -> Result<Value> {
        use Value::{Bool, Int, List, Matrix, Staged, Str, Tuple};
        Ok(match (op, left, right) {
            (Operator::Mod, Str(template), _) => text::percent_format(self, template, right)?,
            (_, Value::Set(_) | Value::Object(_), _)
                if op.combines_sets()
                    && let Some(members) = set::with_both(left, right, |a, b| a.combined(op, b)) =>
            {
                set::like(left, members)
            }
            (_, Value::Typed(_), Matrix(_) | Staged(_))
            | (_, Matrix(_) | Staged(_), Value::Typed(_))
            | (Operator::Mul, Value::Typed(_), Str(_) | Tuple(_) | List(_))
            | (Operator::Mul, Str(_) | Tuple(_) | List(_), Value::Typed(_)) => {
                self.binary(op, &left.untyped(), &right.untyped())?
            }
            (_, Value::Instance(_) | Value::Object(_) | Value::Typed(_), _)
            | (_, _, Value::Instance(_) | Value::Object(_) | Value::Typed(_)) => {
                placed(|out| self.overloaded(op, left, right, out))?
            }
            (Operator::MatMul, Matrix(_), Matrix(_)) => self.kernel_binary(op, left, right)?,
            (Operator::MatMul, ..) => return Err(unsupported(op.symbol(), left, right)),
            (_, Matrix(_) | Staged(_), _) | (_, _, Matrix(_) | Staged(_)) => self.kernel_binary(op, left, right)?,
            (Operator::Add, Str(a), Str(b)) => {
                self.reserve::<u8>(a.len() + b.len())?;
                [&**a, &**b].concat().into()
            }
            (Operator::Add, Tuple(_), Tuple(_)) | (Operator::Add, List(_), List(_)) => {
                let (mut items, more) = (self.collect(left)?, self.collect(right)?);
                limits::check_length(items.len() + more.len())?;
                items.extend(more);
                like(left, items)
            }
            (Operator::Mul, sequence @ (Str(_) | Tuple(_) | List(_)), count @ (Int(_) | Bool(_)))
            | (Operator::Mul, count @ (Int(_) | Bool(_)), sequence @ (Str(_) | Tuple(_) | List(_))) => {
                self.repeat(sequence, count.as_int()?.max(0) as usize)?
            }
            (Operator::Or, Value::Dict(a), Value::Dict(b)) => {
                let mut merged = a.lock().clone();
                merged.extend(b.lock().clone());
                merged.into()
            }
            _ => return Err(unsupported(op.symbol(), left, right)),
        })
    }

    fn repeat(&mut self, sequence: &Value, count: usize) -> Result<Value> {
        if let Value::Str(text) = sequence {
            self.reserve::<u8>(text.len().saturating_mul(count))?;
            return Ok(text.repeat(count).into());
        }
        let items = self.collect(sequence)?;
        let length = self.reserve::<Value>(items.len().saturating_mul(count))?;
        let mut repeated = Vec::from_iter((0..length).map(|_| Value::None));
        for part in repeated.chunks_exact_mut(items.len().max(1)) {
            part.iter_mut().zip(&items).for_each(|(place, item)| place.fill_with_copy(item));
        }
        Ok(like(sequence, repeated))
    }

    pub(super) fn overloaded(&mut self, op: Operator, left: &Value, right: &Value, out: &mut Value) -> Result<()> {
        let mut order = [(left, right, false), (right, left, true)];
        if let Some([base, derived]) = base_and_derived(left, right)
            && let Some(own) = derived.lookup(op.methods()[1])
            && base.lookup(op.methods()[1]).is_none_or(|inherited| !inherited.is(&own))
        {
            order.reverse();
        }
        for (owner, other, reflected) in order {
            let is_answered = match owner {
                Value::Object(object) => object.operate(self, op, other, reflected)?.map(|it| out.fill(it)).is_some(),
                Value::Typed(number) => number.operate(self, op, other, reflected)?.map(|it| out.fill(it)).is_some(),
                _ => self.call_special_to(owner, op.methods()[usize::from(reflected)], slice::from_ref(other), out)?,
            };
            if is_answered && !out.is_not_implemented() {
                return Ok(());
            }
            out.release();
        }
        Err(unsupported(op.symbol(), left, right))
    }

    /// None if the method is missing or returns `NotImplemented`.
    fn try_special(&mut self, owner: &Value, method: &str, operand: &Value) -> Result<Option<Value>> {
        let result = self.call_special(owner, method, slice::from_ref(operand))?;
        Ok(result.filter(|result| !result.is_not_implemented()))
    }

    /// `left op= right` at module scope, where some containers change in place.
    #[inline]
    pub(super) fn binary_in_place(&mut self, op: Operator, left: Value, right: &Value) -> Result<Value> {
        if matches!(left, Value::List(_) | Value::Set(_) | Value::Dict(_)) {
            self.check_change(&left)?;
        }
        match (&left, op) {
            (Value::List(_), Operator::Add) => self.extend_list(&left, right)?,
            (Value::Set(_), _) if op.combines_sets() && set::is_set(right) => set::update(self, &left, op, right)?,
            (Value::Dict(_), Operator::Or) => drop(self.call_method(&left, "update", slice::from_ref(right))?),
            (Value::List(items), Operator::Mul) => {
                let repeated = self.binary(op, &left, right).and_then(|new| self.collect(&new))?;
                *items.lock() = repeated;
            }
            (Value::Instance(_), _) if let Some(new) = self.try_special(&left, op.methods()[2], right)? => {
                return Ok(new);
            }
            (Value::Object(object), _) if object.update(self, op, right)? => {}
            (Value::Place(_), _) => return self.load_in_kernel(left).and_then(|left| self.binary(op, &left, right)),
            _ => return self.binary(op, &left, right),
        }
        Ok(left)
    }

    pub fn unary(&mut self, op: UnaryOperator, operand: &Value) -> Result<Value> {
        let (symbol, method) = op.names();
        match operand {
            Value::Matrix(_) | Value::Staged(_) => self.kernel_unary(op, operand),
            _ if let Some(result) = number::unary(op, operand) => result,
            _ => (self.call_special(operand, method, &[])?)
                .ok_or_else(|| error!(TypeError, "bad operand type for unary {symbol}: '{}'", operand.type_name())),
        }
    }

    pub fn abs(&mut self, value: &Value) -> Result<Value> {
        match value {
            Value::Matrix(_) | Value::Staged(_) => self.kernel_abs(value),
            Value::Float(float) => Ok(float.abs().into()),
            Value::Int(int) if let Some(magnitude) = int.checked_abs() => Ok(magnitude.into()),
            _ if value.is_untyped_number() => {
                let is_negative = Comparison::Lt.holds(number::order(value, &Value::Int(0)));
                self.unary(if is_negative { UnaryOperator::Minus } else { UnaryOperator::Plus }, value)
            }
            _ => self.call_special(value, "__abs__", &[])?.ok_or_else(|| value.expected("a number")),
        }
    }

    /// Of a number, or of an object with `__float__`.
    pub fn real_number(&mut self, value: &Value) -> Result<f64> {
        self.call_special(value, "__float__", &[])?.as_ref().unwrap_or(value).as_float()
    }

    /// Whether any of the scalars is not zero, for `Or`, or all of them, for `And`.
    pub(crate) fn combine_truths(&mut self, op: Operator, scalars: &[Value]) -> Result<Value> {
        scalars.iter().try_fold(Value::Bool(op == Operator::And), |so_far, scalar| {
            let truth = self.compare(Comparison::Ne, scalar, &Value::Bool(false))?;
            self.binary(op, &so_far, &truth)
        })
    }

    pub(crate) fn not(&mut self, operand: &Value) -> Result<Value> {
        match operand {
            Value::Matrix(_) | Value::Staged(_) => self.kernel_not(operand),
            _ => Ok(Value::Bool(!self.truth(operand)?)),
        }
    }

    #[inline]
    pub fn truth(&mut self, value: &Value) -> Result<bool> {
        value.plain_truth().map_or_else(|| self.truth_of_object(value), Ok)
    }

    /// The truth of an argument that may be left out.
    #[inline]
    pub fn truth_or(&mut self, given: Option<&Value>, default: bool) -> Result<bool> {
        given.map_or(Ok(default), |value| self.truth(value))
    }

    #[inline(never)]
    fn truth_of_object(&mut self, value: &Value) -> Result<bool> {
        if let Value::Staged(_) | Value::Place(_) = value {
            return Err(value.expected("a condition"));
        }
        match self.call_special(value, "__bool__", &[])? {
            Some(Value::Bool(flag)) => Ok(flag),
            Some(other) => bail!(TypeError, "__bool__ should return bool, returned {}", other.type_name()),
            None => Ok(self.length(value)? != Some(0)),
        }
    }

    #[inline]
    pub(super) fn relate(&mut self, relation: Relation, left: &Value, right: &Value) -> Result<Value> {
        match relation {
            Relation::Compare(comparison) => self.compare(comparison, left, right),
            Relation::Is { negated } => Ok(Value::Bool(left.is(right) != negated)),
            Relation::In { negated } if self.is_run_time(left) || self.is_run_time(right) => {
                let found = self.membership_in_kernel(left, right)?;
                if negated { self.not(&found) } else { Ok(found) }
            }
            Relation::In { negated } => Ok(Value::Bool(self.contains(right, left)? != negated)),
        }
    }

    #[inline]
    pub fn compare(&mut self, op: Comparison, left: &Value, right: &Value) -> Result<Value> {
        if left.is_untyped_number() && right.is_untyped_number() {
            return Ok(op.holds(number::order(left, right)).into());
        }
        self.compare_in_general(op, left, right)
    }

    fn compare_in_general(&mut self, op: Comparison, left: &Value, right: &Value) -> Result<Value> {
        use Value::{Dict, List, Matrix, Staged, Str, Tuple};
        self.poll()?;
        let is_equality = matches!(op, Comparison::Eq | Comparison::Ne);
        let has_none = left.is_none() || right.is_none();
        let equal = match (left, right) {
            (Str(a), Str(b)) => return Ok(op.holds(Some(str::cmp(a, b))).into()),
            (Matrix(_) | Staged(_), _) | (_, Matrix(_) | Staged(_)) if !has_none => {
                return self.kernel_compare(op, &left.untyped(), &right.untyped());
            }
            (Tuple(_), Tuple(_)) | (List(_), List(_)) => return self.deeper(|i| i.compare_sequences(op, left, right)),
            (Value::Method(a), Value::Method(b)) if is_equality => {
                a.function.is(&b.function) && a.receiver.is(&b.receiver)
            }
            _ if let Some(order) = set::with_both(left, right, Set::order) => return Ok(op.holds(order).into()),
            _ if base_and_derived(left, right).is_some()
                && let Some(answer) = self.try_special(right, op.mirrored().method(), left)? =>
            {
                return Ok(answer);
            }
            _ if let Some(answer) = self.try_special(left, op.method(), right)? => return Ok(answer),
            _ if let Some(answer) = self.try_special(right, op.mirrored().method(), left)? => return Ok(answer),
            _ if !is_equality => return Err(unsupported(op.symbol(), left, right)),
            _ if let Some(answer) = self.try_special(left, "__eq__", right)? => self.truth(&answer)?,
            _ if let Some(answer) = self.try_special(right, "__eq__", left)? => self.truth(&answer)?,
            (Dict(a), Dict(b)) => {
                let a = a.lock().clone();
                let b = b.lock().clone();
                self.deeper(|interp| interp.dicts_equal(&a, &b))?
            }
            _ if let (Some(a), Some(b)) = (left.downcast::<Range>(), right.downcast::<Range>()) => {
                a.count() == b.count() && a.values().take(2).eq(b.values().take(2))
            }
            _ => left.is(right),
        };
        Ok(Value::Bool(equal == (op == Comparison::Eq)))
    }

    /// Equality as containers test it: a value equals itself.
    pub fn equals(&mut self, left: &Value, right: &Value) -> Result<bool> {
        self.poll()?;
        Ok(left.is(right) || self.holds(Comparison::Eq, left, right)?)
    }

    pub fn holds(&mut self, op: Comparison, left: &Value, right: &Value) -> Result<bool> {
        let answer = self.poll().and_then(|()| self.compare(op, left, right))?;
        self.truth(&answer)
    }

    fn compare_sequences(&mut self, op: Comparison, left: &Value, right: &Value) -> Result<Value> {
        let [left, right] = [left, right].map(|sequence| sequence.as_sequence().unwrap_or_default());
        for (a, b) in left.iter().zip(right.iter()) {
            if !self.equals(a, b)? {
                let is_equality = matches!(op, Comparison::Eq | Comparison::Ne);
                return if is_equality { Ok(op.holds(None).into()) } else { self.compare(op, a, b) };
            }
        }
        Ok(op.holds(Some(left.len().cmp(&right.len()))).into())
    }

    fn dicts_equal(&mut self, a: &crate::python::value::Dict, b: &crate::python::value::Dict) -> Result<bool> {
        for (key, value) in a.iter() {
            if !b.get(key).map_or(Ok(false), |other| self.equals(value, other))? {
                return Ok(false);
            }
        }
        Ok(a.len() == b.len())
    }
}

/// A tuple or a list, whichever `model` is.
fn like(model: &Value, items: Vec<Value>) -> Value {
    if matches!(model, Value::Tuple(_)) { Value::tuple(items) } else { Value::list(items) }
}

/// The classes of two instances, if the second derives from the first. Its methods then have the first say.
fn base_and_derived<'v>(left: &'v Value, right: &'v Value) -> Option<[&'v Class; 2]> {
    let (Value::Instance(left), Value::Instance(right)) = (left, right) else { return None };
    right.class.ancestors.iter().any(|it| Arc::ptr_eq(it, &left.class)).then(|| [&*left.class, &right.class])
}

fn unsupported(symbol: &str, left: &Value, right: &Value) -> crate::Error {
    error!(TypeError, "unsupported operand types for {symbol}: '{}' and '{}'", left.type_name(), right.type_name())
}
