//! Finds the functions that a program names only in branches that its constants rule out, as in `if DIM == 3`.

use rustc_hash::FxHashSet;

use super::Overview;
use crate::Interp;
use crate::python::eval::{BUILTINS, ModuleId};
use crate::python::value::Value;
use crate::source::Name;
use crate::syntax::{Connective, Expr, ExprKind, Piece, Relation, Stmt, StmtKind};

/// How deep a condition may be.
const NESTING: u32 = 8;

pub fn names(interp: &Interp, overview: &Overview) -> FxHashSet<Name> {
    // Each has the function that it is in, and whether it is ruled out.
    let mut mentions = Vec::new();
    for module in interp.own_modules() {
        let constants = Constants { interp, overview, module };
        for code in &interp.globals(module).codes {
            let mut dead = FxHashSet::default();
            Piece::walk(&code.body, (None, false), &mut |piece, (function, mut is_dead)| {
                match piece {
                    Piece::Stmt(stmt) => {
                        is_dead |= dead.contains(&std::ptr::from_ref(stmt).addr());
                        if let StmtKind::If { test, then, otherwise } = &stmt.kind
                            && let Some(holds) = constants.truth(test, NESTING)
                        {
                            let branch: &[Stmt] = if holds { otherwise } else { then };
                            dead.extend(branch.iter().map(|stmt| std::ptr::from_ref(stmt).addr()));
                        }
                    }
                    Piece::Expr(expr) => {
                        // An expression may be at the start of its statement.
                        let key = |expr: &Expr| std::ptr::from_ref(expr).addr() + 1;
                        is_dead |= dead.contains(&key(expr));
                        match &expr.kind {
                            ExprKind::Conditional { test, then, otherwise } => dead.extend(
                                constants.truth(test, NESTING).map(|it| key(if it { otherwise } else { then })),
                            ),
                            ExprKind::Variable(variable) => mentions.push((&variable.name, function, is_dead)),
                            ExprKind::Attribute(_, name) => mentions.push((name, function, is_dead)),
                            _ => {}
                        }
                    }
                }
                Some((function.or(piece.code().and_then(|code| code.name.as_ref())), is_dead))
            });
        }
    }
    let mut dormant = FxHashSet::<Name>::default();
    loop {
        let is_live = |&&(_, function, is_dead): &&(_, Option<&Name>, bool)| {
            !is_dead && function.is_none_or(|function| !dormant.contains(function))
        };
        let live = FxHashSet::from_iter(mentions.iter().filter(is_live).map(|&(name, ..)| name));
        let count = dormant.len();
        dormant.extend(mentions.iter().filter(|(name, ..)| !live.contains(name)).map(|&(name, ..)| name.clone()));
        if dormant.len() == count {
            return dormant;
        }
    }
}

struct Constants<'a> {
    interp: &'a Interp,
    overview: &'a Overview,
    module: ModuleId,
}

impl Constants<'_> {
    /// None if only running the program would tell.
    fn truth(&self, test: &Expr, nesting: u32) -> Option<bool> {
        let inner = nesting.checked_sub(1)?;
        match &test.kind {
            ExprKind::Not(operand) => self.truth(operand, inner).map(|holds| !holds),
            ExprKind::Logical(connective, operands) => {
                let decisive = matches!(connective, Connective::Or);
                let truths = Vec::from_iter(operands.iter().map(|operand| self.truth(operand, inner)));
                if truths.contains(&Some(decisive)) {
                    Some(decisive)
                } else {
                    (!truths.contains(&None)).then_some(!decisive)
                }
            }
            ExprKind::Compare(left, rest) if let [(Relation::Compare(comparison), right)] = &rest[..] => {
                let order = match &(self.value(left)?, self.value(right)?) {
                    (Value::Str(left), Value::Str(right)) => (**left).cmp(&**right),
                    (Value::Int(left), Value::Int(right)) => left.cmp(right),
                    _ => return None,
                };
                Some(comparison.holds(Some(order)))
            }
            _ => match self.value(test)? {
                Value::Bool(flag) => Some(flag),
                Value::Int(int) => Some(int != 0),
                _ => None,
            },
        }
    }

    fn value(&self, expr: &Expr) -> Option<Value> {
        match &expr.kind {
            ExprKind::Literal(literal) => Value::of_simple_literal(literal),
            // A check gives `__name__` a value of its own.
            ExprKind::Variable(it) if matches!(it.slot, crate::syntax::Slot::Global(_)) && !it.name.ends_with("__") => {
                let is_settled = !self.overview.is_dynamic && !self.overview.set_later.contains(&it.name);
                [self.module, BUILTINS]
                    .iter()
                    .find_map(|&id| self.interp.globals(id).get(&it.name))
                    .filter(|_| is_settled)
            }
            _ => None,
        }
    }
}
