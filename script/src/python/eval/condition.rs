//! Whether an expression is true, found without making its value where that can be avoided.

use super::Frame;
use crate::python::value::{Scratch, Value};
use crate::syntax::{Comparison, Connective, Expr, ExprKind, Relation};
use crate::{Interp, Result, limits};

impl Interp {
    #[inline(always)]
    pub(crate) fn test(&mut self, frame: &mut Frame, expr: &Expr) -> Result<bool> {
        match &expr.kind {
            ExprKind::Compare(first, chain)
                if let [(Relation::Compare(op), second)] = &chain[..]
                    && let Some(holds) = self.compare_small(frame, *op, first, second) =>
            {
                self.note_small(frame, expr);
                Ok(holds)
            }
            _ => self.test_in_general(frame, expr),
        }
    }

    #[inline(never)]
    fn compare_small(&self, frame: &Frame, op: Comparison, left: &Expr, right: &Expr) -> Option<bool> {
        Some(op.holds(self.eval_small(frame, left)?.order(self.eval_small(frame, right)?)))
    }

    #[inline(never)]
    fn chain_small(&self, frame: &Frame, first: &Expr, chain: &[(Relation, Expr)]) -> Option<bool> {
        let mut left = self.eval_small(frame, first)?;
        for (relation, next) in chain {
            let (Relation::Compare(op), right) = (relation, self.eval_small(frame, next)?) else { return None };
            if !op.holds(left.order(right)) {
                return Some(false);
            }
            left = right;
        }
        Some(true)
    }

    #[inline(never)]
    fn test_membership(&mut self, frame: &mut Frame, operands: [&Expr; 2]) -> Result<bool> {
        let (mut item, mut container) = (Scratch::default(), Scratch::default());
        self.eval_place_to(frame, operands[0], &mut item)?;
        self.eval_place_to(frame, operands[1], &mut container)?;
        self.contains(&container, &item)
    }

    #[inline(never)]
    fn test_in_general(&mut self, frame: &mut Frame, expr: &Expr) -> Result<bool> {
        match &expr.kind {
            ExprKind::Variable(_) if let Some(holds) = self.peek(frame, expr).and_then(Value::plain_truth) => {
                self.note_small(frame, expr);
                Ok(holds)
            }
            // The operand that decides is asked for its truth only once.
            ExprKind::Logical(connective, operands) if !self.is_staging() => {
                let decides = *connective == Connective::Or;
                for operand in operands {
                    if self.test_part(frame, operand)? == decides {
                        return Ok(decides);
                    }
                }
                Ok(!decides)
            }
            ExprKind::Compare(first, chain)
                if chain.len() > 1
                    && let Some(holds) = self.chain_small(frame, first, chain) =>
            {
                self.note_small(frame, expr);
                Ok(holds)
            }
            ExprKind::Compare(item, chain)
                if !self.is_staging()
                    && let [(Relation::In { negated }, container)] = &chain[..] =>
            {
                let found = self.test_membership(frame, [item, container]);
                frame.locate(expr.span, found).map(|found| found != *negated)
            }
            ExprKind::Not(operand) if !self.is_staging() => self.test_part(frame, operand).map(|holds| !holds),
            _ => {
                let mut value = Scratch::default();
                self.eval_to(frame, expr, &mut value)?;
                frame.locate(expr.span, self.truth(&value))
            }
        }
    }

    #[inline(always)]
    fn test_part(&mut self, frame: &mut Frame, part: &Expr) -> Result<bool> {
        if part.checks_stack { limits::with_stack(|| self.test(frame, part)) } else { self.test(frame, part) }
    }
}
