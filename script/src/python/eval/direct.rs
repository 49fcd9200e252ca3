//! Reads attributes and items straight from a variable's value, where no code of the program's can run. That saves a
//! reference to the owner. Nothing here has an effect, so the general path can start afresh.

use super::Frame;
use super::small::Small;
use crate::Interp;
use crate::python::value::Value;
use crate::syntax::{Expr, ExprKind, Slot};

impl Interp {
    /// The value of a variable that no closure shares.
    #[inline(always)]
    pub(super) fn peek<'a>(&'a self, frame: &'a Frame, expr: &Expr) -> Option<&'a Value> {
        let ExprKind::Variable(variable) = &expr.kind else { return None };
        match variable.slot {
            Slot::Local(slot) | Slot::Member(slot) => frame.unshared(slot),
            Slot::Global(slot) => self.global(frame.module, slot),
        }
    }

    #[inline(always)]
    pub(super) fn with_attribute<T>(&self, owner: &Value, name: &str, read: impl FnOnce(&Value) -> T) -> Option<T> {
        match owner {
            Value::Instance(instance) if !instance.class.may_intercept(name) => {
                instance.attributes.lock().get(name).map(read)
            }
            Value::Module(id) => self.globals(*id).peek(name).map(read),
            _ => None,
        }
    }

    #[inline(always)]
    pub(super) fn with_item<T>(
        &self,
        frame: &Frame,
        [owner, index]: [&Expr; 2],
        depth: u32,
        read: impl FnOnce(&Value) -> T,
    ) -> Option<T> {
        let owner = self.peek(frame, owner).filter(|owner| matches!(owner, Value::Tuple(_) | Value::List(_)))?;
        let Small::Int(index) = self.eval_small(frame, index, depth)? else { return None };
        let at =
            |items: &[Value]| items.get(if index < 0 { index + items.len() as i64 } else { index } as usize).map(read);
        match owner {
            Value::Tuple(items) => at(items),
            Value::List(items) => at(&items.lock()),
            _ => None,
        }
    }
}
