//! Carries a value out of a construct that has several ways to make it: `a if c else b`, `and`, `or`,
//! and a func with early returns.

use fajin_compiler::Label;
use fajin_vm::ScalarType;

use crate::python::eval::Frame;
use crate::python::value::Value;
use crate::syntax::Expr;
use crate::taichi::data::Type;
use crate::{Interp, Result, bail};

/// The result's type is the promotion of all the alternatives', and is known only after the last.
/// So each type gets a variable of its own, and the end of the construct selects among them.
pub struct Merge {
    label: Label,
    /// One list for a single value, or one for each item of a tuple.
    columns: Vec<Vec<Carrier>>,
    is_tuple: Option<bool>,
}

struct Carrier {
    ty: Type,
    variable: Value,
    /// A variable that says whether this one holds the result. The first carrier needs none.
    is_set: Option<Value>,
}

impl Merge {
    pub fn new(label: Label) -> Self {
        Self { label, columns: Vec::new(), is_tuple: None }
    }

    pub fn is_empty(&self) -> bool {
        self.is_tuple.is_none()
    }

    pub fn has_values(&self) -> bool {
        !self.columns.is_empty()
    }

    /// Makes `value` the result for the lanes that get here. None of them may get to another `add`.
    pub fn add(&mut self, interp: &mut Interp, value: Value) -> Result<()> {
        let tuple = value.as_sequence();
        let items = tuple.clone().unwrap_or_else(|| Some(value).filter(|value| !value.is_none()).into_iter().collect());
        if self.is_empty() {
            self.columns.resize_with(items.len(), Vec::new);
        }
        if *self.is_tuple.get_or_insert(tuple.is_some()) != tuple.is_some() || items.len() != self.columns.len() {
            bail!(TypeError, "the branches must all give the same number of values");
        }
        for (carriers, item) in self.columns.iter_mut().zip(&*items) {
            let Some(ty) = interp.variable_type(item)? else {
                bail!(TypeError, "a run-time condition cannot choose a `{}`", item.type_name());
            };
            let position = carriers.iter().position(|carrier| carrier.ty == ty).unwrap_or_else(|| {
                let is_set = carriers.first().map(|_| interp.declare_outside(self.label, Type::Scalar(ScalarType::U1)));
                carriers.push(Carrier { variable: interp.declare_outside(self.label, ty.clone()), ty, is_set });
                carriers.len() - 1
            });
            interp.store(&carriers[position].variable, item.clone())?;
            carriers[position].is_set.iter().try_for_each(|is_set| interp.store(is_set, true.into()))?;
        }
        Ok(())
    }

    /// Call it after the construct has ended.
    pub fn finish(self, interp: &mut Interp) -> Result<Value> {
        let mut items = Vec::new();
        for carriers in self.columns {
            let mut result = Value::None;
            for Carrier { variable, is_set, .. } in carriers {
                result = match (interp.load(variable)?, is_set) {
                    (value, Some(is_set)) => {
                        interp.load(is_set).and_then(|set| interp.select(&set, &value, &result))?
                    }
                    (value, None) => value,
                };
            }
            items.push(result);
        }
        Ok(if self.is_tuple == Some(true) { Value::tuple(items) } else { items.pop().unwrap_or_default() })
    }
}

impl Interp {
    /// The value of `arm(true)` where the condition holds, and of `arm(false)` elsewhere.
    /// A scalar condition skips the other arm; a matrix chooses for each entry, and needs both.
    pub(crate) fn stage_choice(
        &mut self,
        condition: &Value,
        arm: &mut dyn FnMut(&mut Self, bool) -> Result<Value>,
    ) -> Result<Value> {
        let mut arm = |interp: &mut Self, taken| arm(interp, taken).and_then(|value| interp.load(value));
        if let Value::Matrix(_) = condition {
            let (yes, no) = (arm(self, true)?, arm(self, false)?);
            return self.select(condition, &yes, &no);
        }
        let condition = self.stage_condition(condition)?;
        let branch = self.builder().begin_if(condition);
        let mut merge = Merge::new(branch);
        let outer = self.activation().open_choice;
        self.activation().open_choice = outer.or(Some(branch));
        let chosen = self.within(branch, |interp| {
            arm(interp, true).and_then(|yes| merge.add(interp, yes))?;
            interp.builder().begin_else();
            arm(interp, false).and_then(|no| merge.add(interp, no))
        });
        self.activation().open_choice = outer;
        chosen.and_then(|()| merge.finish(self))
    }

    /// `a if c else b` in a kernel, where `c` is a constant: the arm that is `taken`, which becomes a float if it is an
    /// integer and the `other` is a float, as it would at run time.
    pub(crate) fn promoted_arm(&mut self, frame: &mut Frame, taken: Value, other: &Expr) -> Result<Value> {
        let scalar_of = |interp: &Self, value: &Value| match value {
            Value::Place(place) => place.ty.leaves().first().copied().filter(|_| !matches!(place.ty, Type::Struct(_))),
            Value::Matrix(matrix) => interp.scalar_type(&matrix.entries()[0]).ok(),
            _ => interp.scalar_type(value).ok(),
        };
        if self.stage().static_depth > 0 || scalar_of(self, &taken).is_none_or(ScalarType::is_float) {
            return Ok(taken);
        }
        // The other arm need not be valid, so it is staged where it never runs, and calls none of the program's code.
        let never = self.builder().int(ScalarType::U1, 0);
        let branch = self.builder().begin_if(never);
        let was_probing = std::mem::replace(&mut self.stage().is_probing, true);
        let other = self.within(branch, |interp| interp.scoped(frame, |interp, frame| interp.eval_place(frame, other)));
        self.stage().is_probing = was_probing;
        match other.ok().and_then(|other| Some((scalar_of(self, &other)?, other.is_number()))) {
            Some((ty, true)) if ty.is_float() && taken.is_number() => taken.as_float().map(Value::Float),
            Some((ty, _)) if ty.is_float() => self.load(taken).and_then(|taken| self.cast(&taken, ty)),
            _ => Ok(taken),
        }
    }

    /// A plain function's variable cannot depend on a run-time condition, as it would in `a and (b := c)`.
    pub(crate) fn check_plain_walrus(&mut self, frame: &Frame) -> Result<()> {
        if self.is_staging() && !frame.code.source.is_library && self.activation().open_choice.is_some() {
            bail!(TypeError, "a plain function cannot use `:=` under a run-time condition");
        }
        Ok(())
    }

    /// Stages the inside of a construct and closes it. It does so after an error too, which a Python function
    /// that the kernel called may yet catch.
    pub(super) fn within<T>(&mut self, label: Label, inside: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let result = inside(self);
        self.builder().end(label);
        result
    }
}
