//! The expressions that write out a value from its parts: tuples, lists, sets, dicts and f-strings.

use super::{Frame, Values};
use crate::python::seam::Changes;
use crate::python::text::Text;
use crate::python::value::{Dict, FEW, Few, Set, Value};
use crate::syntax::{Collection, Expr, ExprKind, FStringPart};
use crate::{Interp, Result, bail, limits};

impl Interp {
    #[inline(never)]
    pub(super) fn eval_collection(&mut self, frame: &mut Frame, expr: &Expr, out: &mut Value) -> Result<()> {
        let &ExprKind::Collection(kind, ref items) = &expr.kind else { unreachable!() };
        self.poll()?;
        let is_sequence = matches!(kind, Collection::Tuple | Collection::List);
        if is_sequence && items.len() <= FEW && !items.iter().any(Expr::is_starred) {
            let mut values = <Few>::new(items.len());
            self.eval_each(frame, items, values.from(0))?;
            let values = values.from(0).iter_mut().map(std::mem::take);
            if kind == Collection::Tuple {
                out.fill(Value::tuple(values))
            } else {
                out.fill(Value::list(values))
            }
            self.note_if_new(out);
            return Ok(());
        }
        let mut values = Values::new();
        self.eval_all(frame, items, &mut values)?;
        out.fill_unless_failed(self.make_collection(kind, values))?;
        // CPython copies such a set from a constant, which may change its order.
        let is_constant = |item: &Expr| matches!(item.kind, ExprKind::Literal(_) | ExprKind::Unary(..));
        if let Value::Set(set) = out
            && items.len() > 2
            && items.iter().all(is_constant)
        {
            let set = &mut *set.lock();
            *set = set.copy();
        }
        Ok(())
    }

    /// For expressions with no star.
    #[inline(always)]
    pub(super) fn eval_each(&mut self, frame: &mut Frame, exprs: &[Expr], places: &mut [Value]) -> Result<()> {
        for (expr, out) in exprs.iter().zip(places) {
            self.eval_place_to(frame, expr, out)?;
        }
        Ok(())
    }

    /// Appends the items of a display or an argument list, spreading the starred ones.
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

    #[inline]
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

    pub(super) fn eval_dict(&mut self, frame: &mut Frame, entries: &[(Option<Expr>, Expr)]) -> Result<Value> {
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

    pub(super) fn eval_f_string(&mut self, frame: &mut Frame, parts: &[FStringPart]) -> Result<Value> {
        let mut text = Text { tail: String::with_capacity(32), ..Text::default() };
        for part in parts {
            match part {
                FStringPart::Text(literal) => text.push_str(literal),
                FStringPart::Field { value: expr, conversion, spec } => {
                    let value = self.eval(frame, expr)?;
                    let made;
                    let spec = match &spec[..] {
                        [] => "",
                        [FStringPart::Text(spec)] => spec,
                        _ => {
                            made = limits::with_stack(|| self.eval_f_string(frame, spec))?;
                            made.as_str()?
                        }
                    };
                    frame.locate(expr.span, text.push_field(self, value, *conversion, spec))?;
                }
            }
        }
        Ok(text.into_value())
    }
}
