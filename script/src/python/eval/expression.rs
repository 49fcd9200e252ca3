//! Evaluates expressions, for both scopes. What is staged is decided by the operands, not by the scope.

use std::sync::Arc;

use smallvec::SmallVec;

use super::Frame;
use super::small::Small;
use crate::python::seam::{Changes, Staging};
use crate::python::text::Text;
use crate::python::value::{Bytes, Complex, Dict, Iter, Set, Slice, Value};
use crate::source::Span;
use crate::syntax::{Collection, Connective, Expr, ExprKind, FStringPart, Literal, Operator, Relation};
use crate::{Interp, Result, bail, limits};

/// Operands that are few enough to stay on the stack.
pub(crate) type Values = SmallVec<[Value; 6]>;

impl Interp {
    /// The value of an expression.
    #[inline]
    pub(crate) fn eval(&mut self, frame: &mut Frame, expr: &Expr) -> Result<Value> {
        if self.is_staging() {
            return self.eval_loading(frame, expr);
        }
        self.eval_place(frame, expr)
    }

    #[inline(never)]
    fn eval_loading(&mut self, frame: &mut Frame, expr: &Expr) -> Result<Value> {
        let place = self.eval_place(frame, expr)?;
        frame.locate(expr.span, self.load_in_kernel(place.enum_int().map_or(place, Value::Int)))
    }

    /// Like [`Self::eval`], but leaves a kernel's variables and cells unloaded.
    #[inline]
    pub(crate) fn eval_place(&mut self, frame: &mut Frame, expr: &Expr) -> Result<Value> {
        match self.eval_small(frame, expr, 0) {
            Some(number) => Ok(number.into()),
            None => self.eval_in_general(frame, expr),
        }
    }

    /// The commonest kinds have functions of their own, and so avoid the large frame of the others.
    #[inline(never)]
    fn eval_in_general(&mut self, frame: &mut Frame, expr: &Expr) -> Result<Value> {
        let value = match &expr.kind {
            ExprKind::Variable(variable) => self.read(frame, variable),
            _ if expr.checks_stack && limits::is_stack_low() => self.eval_on_new_stack(frame, expr),
            ExprKind::Attribute(owner, name) => self.eval_attribute(frame, owner, name, expr.span),
            ExprKind::Subscript(owner, index) => self.eval_subscript(frame, owner, index, expr.span),
            ExprKind::Call(call) => self.eval_call(frame, call, expr.span),
            ExprKind::Binary(op, left, right) => self.eval_binary(frame, *op, [left, right], expr.span),
            ExprKind::Compare(first, chain) => {
                self.eval(frame, first).and_then(|first| self.eval_chain(frame, &first, chain))
            }
            _ => self.eval_kind(frame, expr),
        };
        frame.locate(expr.span, value)
    }

    #[cold]
    fn eval_on_new_stack(&mut self, frame: &mut Frame, expr: &Expr) -> Result<Value> {
        limits::with_stack(|| self.eval_in_general(frame, expr))
    }

    #[inline(never)]
    fn eval_attribute(&mut self, frame: &mut Frame, owner: &Expr, name: &str, span: Span) -> Result<Value> {
        let direct = self.peek(frame, owner).filter(|_| !self.is_staging());
        if let Some(value) = direct.and_then(|owner| self.with_attribute(owner, name, Value::clone)) {
            return Ok(value);
        }
        let owner = self.eval_place(frame, owner)?;
        self.mark(frame, span);
        // Another Python hands over a member of an `IntEnum` or a `StrEnum` as the plain value.
        let is_member = frame.code.source.surroundings.is_some() && matches!(owner, Value::Int(_) | Value::Str(_));
        if is_member && name == "value" { Ok(owner) } else { self.attribute(&owner, name) }
    }

    #[inline(never)]
    fn eval_subscript(&mut self, frame: &mut Frame, owner: &Expr, index: &Expr, span: Span) -> Result<Value> {
        if !self.is_staging()
            && let Some(item) = self.with_item(frame, [owner, index], 1, Value::clone)
        {
            return Ok(item);
        }
        let (owner, index) = (self.eval_place(frame, owner)?, self.eval(frame, index)?);
        self.poll()?;
        self.mark(frame, span);
        let item = self.item(&owner, &index)?;
        if self.is_staging() && matches!(owner, Value::List(_)) && index.downcast::<Slice>().is_some() {
            self.note_if_new(&item);
        }
        Ok(item)
    }

    #[inline(never)]
    fn eval_binary(&mut self, frame: &mut Frame, op: Operator, [left, right]: [&Expr; 2], span: Span) -> Result<Value> {
        let (left, right) = (self.eval(frame, left)?, self.eval(frame, right)?);
        if let Some(number) = Small::of(&left).zip(Small::of(&right)).and_then(|(a, b)| a.apply(op, b)) {
            return Ok(number.into());
        }
        self.poll()?;
        if self.is_staging() || !matches!((&left, &right), (Value::Instance(_), Value::Instance(_))) {
            self.mark(frame, span);
        }
        self.binary(op, &left, &right).inspect(|result| self.note_if_new(result))
    }

    #[inline(never)]
    fn eval_kind(&mut self, frame: &mut Frame, expr: &Expr) -> Result<Value> {
        self.poll()?;
        match &expr.kind {
            ExprKind::Literal(literal) => Ok(literal_value(literal)),
            ExprKind::Variable(_)
            | ExprKind::Attribute(..)
            | ExprKind::Subscript(..)
            | ExprKind::Call(_)
            | ExprKind::Binary(..)
            | ExprKind::Compare(..) => self.eval_in_general(frame, expr),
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
            ExprKind::Conditional { test, then, otherwise } if self.is_staging() => {
                self.conditional_in_kernel(frame, test, [otherwise, then])
            }
            ExprKind::Conditional { test, then, otherwise } => {
                let taken = if self.test(frame, test)? { then } else { otherwise };
                self.eval_place(frame, taken)
            }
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
            ExprKind::Collection(collection, items) => {
                let mut values = Values::new();
                self.eval_all(frame, items, &mut values)?;
                let made = self.make_collection(*collection, values)?;
                // CPython copies such a set from a constant, which may change its order.
                let is_constant = |item: &Expr| matches!(item.kind, ExprKind::Literal(_) | ExprKind::Unary(..));
                if let (Value::Set(set), true) = (&made, items.len() > 2 && items.iter().all(is_constant)) {
                    let set = &mut *set.lock();
                    *set = set.copy();
                }
                Ok(made)
            }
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

    pub(crate) fn test(&mut self, frame: &mut Frame, expr: &Expr) -> Result<bool> {
        match &expr.kind {
            ExprKind::Compare(first, chain)
                if let [(Relation::Compare(op), second)] = &chain[..]
                    && let Some(a) = self.eval_small(frame, first, 1)
                    && let Some(b) = self.eval_small(frame, second, 1) =>
            {
                return Ok(op.holds(a.order(b)));
            }
            // The operand that decides is asked for its truth only once.
            ExprKind::Logical(connective, operands) if !self.is_staging() => {
                let decides = *connective == Connective::Or;
                for operand in operands {
                    if limits::with_stack(|| self.test(frame, operand))? == decides {
                        return Ok(decides);
                    }
                }
                return Ok(!decides);
            }
            _ => {}
        }
        let value = self.eval(frame, expr)?;
        frame.locate(expr.span, self.truth(&value))
    }

    pub(super) fn eval_iter(&mut self, frame: &mut Frame, expr: &Expr) -> Result<Iter> {
        let value = self.eval(frame, expr)?;
        frame.locate(expr.span, self.iterate(&value))
    }

    /// Appends the items of a display or an argument list, spreading the starred ones.
    #[inline]
    pub(super) fn eval_all(&mut self, frame: &mut Frame, exprs: &[Expr], values: &mut Values) -> Result<()> {
        for expr in exprs {
            match &expr.kind {
                ExprKind::Starred(items) => {
                    values.extend(self.eval_iter(frame, items)?.collect(self)?);
                    limits::check_length(values.len())?;
                }
                _ => values.push(self.eval_place(frame, expr)?),
            }
        }
        Ok(())
    }

    pub(crate) fn make_collection(
        &mut self,
        kind: Collection,
        items: impl IntoIterator<Item = Value>,
    ) -> Result<Value> {
        let items = items.into_iter();
        let collection = match kind {
            Collection::Tuple => Value::tuple(items),
            Collection::List => Value::list(items),
            Collection::Set => items.map(|item| self.key(&item)).collect::<Result<Set>>()?.into(),
            Collection::Dict => {
                let entry = |pair| match <[Value; 2]>::try_from(self.collect(&pair)?) {
                    Ok([key, value]) => Ok((self.key(&key)?, value)),
                    Err(items) => bail!(ValueError, "a dict's entry has a key and a value, not {} items", items.len()),
                };
                items.map(entry).collect::<Result<Dict>>()?.into()
            }
        };
        self.note_if_new(&collection);
        Ok(collection)
    }

    fn eval_dict(&mut self, frame: &mut Frame, entries: &[(Option<Expr>, Expr)]) -> Result<Value> {
        let mut dict = Dict::default();
        for (key, value) in entries {
            match key {
                Some(key) => {
                    drop(dict.insert(self.eval(frame, key).and_then(|key| self.key(&key))?, self.eval(frame, value)?))
                }
                None => dict.extend(self.eval_mapping(frame, value)?),
            }
        }
        Ok(dict.into())
    }

    /// The operand of `**`.
    pub(super) fn eval_mapping(&mut self, frame: &mut Frame, expr: &Expr) -> Result<Dict> {
        let value = self.eval(frame, expr)?;
        frame.locate(expr.span, self.mapping(&value)?.ok_or_else(|| value.expected("a dict")))
    }

    /// The entries of a dict, or of any value that has `keys`.
    pub(crate) fn mapping(&mut self, value: &Value) -> Result<Option<Dict>> {
        self.poll()?;
        if let Value::Dict(dict) = value {
            return Ok(Some(dict.lock().clone()));
        }
        let Some(keys) = self.optional_attribute(value, "keys")? else { return Ok(None) };
        let keys = self.call_with(&keys, &[])?;
        self.collect(&keys)?
            .iter()
            .map(|key| Ok((self.key(key)?, self.item(value, key)?)))
            .collect::<Result<_>>()
            .map(Some)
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
        let right = self.eval(frame, &chain[0].1)?;
        let holds = self.relate(chain[0].0, left, &right)?;
        match &chain[1..] {
            [] => Ok(holds),
            rest => self.connect(Connective::And, holds, |interp| interp.eval_chain(frame, &right, rest)),
        }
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

    fn eval_f_string(&mut self, frame: &mut Frame, parts: &[FStringPart]) -> Result<Value> {
        let mut text = Text::default();
        for part in parts {
            match part {
                FStringPart::Text(literal) => text.push_str(literal),
                FStringPart::Field { value: expr, conversion, spec } => {
                    let value = self.eval(frame, expr)?;
                    let spec = if spec.is_empty() {
                        "".into()
                    } else {
                        limits::with_stack(|| self.eval_f_string(frame, spec))?
                    };
                    frame.locate(expr.span, text.push_field(self, value, *conversion, spec.as_str()?))?;
                }
            }
        }
        Ok(text.into_value())
    }
}

#[inline]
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
