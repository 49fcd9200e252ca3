//! What the evaluator's expressions and builtins do while a kernel is being staged.

use super::{RunTimeRange, is_static};
use crate::python::eval::{Frame, Values, is_iterator};
use crate::python::seam::{Changes, Staging};
use crate::python::text::Text;
use crate::python::value::{Args, Native, Value};
use crate::source::{Name, Span};
use crate::syntax::{Call, Comparison, Expr, ExprKind};
use crate::{Interp, Result};

impl Staging for Interp {
    #[inline]
    fn load_in_kernel(&mut self, value: Value) -> Result<Value> {
        self.load(value)
    }

    fn call_in_kernel(
        &mut self,
        frame: &mut Frame,
        call: &Call,
        span: Span,
        callee: &Value,
        positional: &mut Values,
    ) -> Result<Value> {
        self.poll()?;
        let is_static = is_static(callee);
        self.stage().static_depth += u32::from(is_static);
        let keywords = self.eval_arguments(frame, call, positional);
        self.stage().static_depth -= u32::from(is_static);
        self.mark(frame, span);
        self.stage_call(frame, callee, Args { callee: "", positional, keywords: &keywords? })
    }

    fn native_in_kernel(&mut self, native: &Native, args: Args) -> Result<Value> {
        args.positional.first().filter(|first| is_iterator(first)).map_or(Ok(()), |first| self.check_change(first))?;
        if native.takes_places { (native.run)(self, args) } else { self.with_loaded(args, native.run) }
    }

    fn body_in_kernel<T>(&mut self, body: impl FnOnce(&mut Self) -> T) -> T {
        self.inlining(body)
    }

    fn conditional_in_kernel(&mut self, frame: &mut Frame, test: &Expr, arms: [&Expr; 2]) -> Result<Value> {
        let (test, is_static) =
            if frame.is_kernel { self.eval_noting_static(frame, test)? } else { (self.eval(frame, test)?, true) };
        let test = self.load(test)?;
        let mut arm = |interp: &mut Self, taken| interp.eval_place(frame, arms[usize::from(taken)]);
        if self.is_run_time(&test) {
            return self.stage_choice(&test, &mut arm);
        }
        let holds = self.truth(&test)?;
        let taken = arm(self, holds)?;
        if is_static { Ok(taken) } else { self.promoted_arm(frame, taken, arms[usize::from(!holds)]) }
    }

    fn connective_in_kernel(
        &mut self,
        left: &Value,
        arm: &mut dyn FnMut(&mut Self, bool) -> Result<Value>,
    ) -> Result<Value> {
        let chosen = self.stage_choice(left, arm)?;
        // Matrices give truth values, where scalars give an operand.
        if let Value::Matrix(_) = left { self.compare(Comparison::Ne, &chosen, &Value::Int(0)) } else { Ok(chosen) }
    }

    fn membership_in_kernel(&mut self, item: &Value, container: &Value) -> Result<Value> {
        self.stage_membership(item, container)
    }

    fn item_in_kernel(&mut self, items: &[Value], index: &Value) -> Result<Value> {
        self.stage_item(items, index)
    }

    fn walrus_in_kernel(&mut self, frame: &mut Frame, target: &Expr, value: Value) -> Result<()> {
        if frame.is_kernel {
            return self.stage_assign(frame, target, value);
        }
        self.check_plain_walrus(frame).and_then(|()| self.assign(frame, target, value))
    }

    fn print_in_kernel(&mut self, text: Text) -> Result<()> {
        self.stage_print(text)
    }

    fn range_in_kernel(bounds: [&Value; 3]) -> Value {
        let [start, stop, step] = bounds.map(Value::clone);
        Value::object(RunTimeRange { start, stop, step })
    }

    fn names_in_kernel(&mut self) -> Vec<Name> {
        self.activation().hidden.iter().map(|(name, ..)| name.clone()).collect()
    }

    fn is_kernel_code(&self) -> bool {
        self.is_in_kernel_code()
    }
}

impl Interp {
    /// Also says whether the expression is a call of `ti.static`, whose result is then left unloaded.
    pub(super) fn eval_noting_static(&mut self, frame: &mut Frame, expr: &Expr) -> Result<(Value, bool)> {
        let ExprKind::Call(call) = &expr.kind else { return Ok((self.eval(frame, expr)?, false)) };
        let result = self.callee_and_receiver(frame, &call.callee).and_then(|(callee, mut positional)| {
            let value = self.call_in_kernel(frame, call, expr.span, &callee, &mut positional)?;
            if is_static(&callee) { Ok((value, true)) } else { Ok((self.load(value)?, false)) }
        });
        frame.locate(expr.span, result)
    }
}
