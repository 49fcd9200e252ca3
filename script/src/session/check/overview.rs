//! What the text of a whole program says of its names, whichever parts of it have run.

use std::hash::{DefaultHasher, Hash, Hasher};

use rustc_hash::FxHashSet;

use crate::Interp;
use crate::source::Name;
use crate::syntax::{Code, Expr, ExprKind, Piece, Slot, Stmt, StmtKind, Variable};

/// The builtins with which a program can assign names that its text does not show.
const DYNAMIC: [&str; 3] = ["globals", "exec", "setattr"];

/// It goes by names alone, whatever module or object they belong to.
#[derive(Default)]
pub struct Overview {
    /// The globals that any statement assigns.
    pub(super) bound: FxHashSet<Name>,
    /// The globals and attributes that may be assigned after the load, or after their object is made.
    pub(super) set_later: FxHashSet<Name>,
    pub(super) is_dynamic: bool,
    dormant: FxHashSet<Name>,
    /// A hash of all the text but the bodies of kernels and funcs.
    pub outside_kernels: u64,
}

#[derive(Clone, Copy, Default)]
struct Scope {
    depth: u32,
    is_constructor: bool,
    is_kernel_code: bool,
}

/// Whether it is a `def` with a decorator that has this word.
pub(super) fn is_decorated(piece: Piece, code: &Code, word: &str) -> bool {
    let Piece::Stmt(Stmt { kind: StmtKind::Def { decorators, .. }, .. }) = piece else { return false };
    decorators.iter().any(|decorator| code.source.text[decorator.span.range()].ends_with(word))
}

impl Overview {
    pub fn of(interp: &Interp) -> Self {
        let (mut overview, mut hasher) = (Self::default(), DefaultHasher::new());
        for code in interp.own_modules().into_iter().flat_map(|module| &interp.globals(module).codes) {
            Piece::walk(&code.body, Scope::default(), &mut |piece, mut scope| {
                match piece {
                    Piece::Stmt(stmt) if !scope.is_kernel_code => {
                        (scope.depth, code.source.text.get(stmt.span.range()).filter(|_| piece.code().is_none()))
                            .hash(&mut hasher);
                        overview.note_statement(&stmt.kind, scope);
                    }
                    Piece::Expr(Expr { kind: ExprKind::Walrus(target, _), .. }) => overview.note_target(target, scope),
                    Piece::Expr(Expr { kind: ExprKind::Variable(variable), .. }) => {
                        overview.is_dynamic |= DYNAMIC.contains(&&*variable.name)
                    }
                    _ => {}
                }
                if let Some(function) = piece.code() {
                    scope.is_constructor = function.is_constructor();
                    scope.is_kernel_code |= is_decorated(piece, code, "kernel") || is_decorated(piece, code, "func");
                }
                Some(Scope { depth: scope.depth + 1, ..scope })
            });
        }
        Self { outside_kernels: hasher.finish(), dormant: super::dormant::names(interp, &overview), ..overview }
    }

    /// Whether the program calls it only under conditions that its constants make false.
    pub fn is_dormant(&self, function: &Code) -> bool {
        function.name.as_ref().is_some_and(|name| self.dormant.contains(name))
    }

    fn note_statement(&mut self, kind: &StmtKind, scope: Scope) {
        use StmtKind::*;
        match kind {
            Assign { targets, .. } => targets.iter().for_each(|target| self.note_target(target, scope)),
            Annotated { target, .. } | Augmented { target, .. } | For { target, .. } => self.note_target(target, scope),
            With { target, .. } | Yield { target, .. } => target.iter().for_each(|it| self.note_target(it, scope)),
            Def { target, .. } | Class { target, .. } => self.note_variable(target, scope),
            Import(imports) => imports.iter().for_each(|import| self.note_variable(&import.target, scope)),
            ImportFrom { names, .. } => names.iter().for_each(|(_, target)| self.note_variable(target, scope)),
            Try(attempt) => {
                attempt.handlers.iter().flat_map(|it| &it.target).for_each(|it| self.note_variable(it, scope))
            }
            _ => {}
        }
    }

    fn note_target(&mut self, target: &Expr, scope: Scope) {
        let mut pending = vec![target];
        while let Some(target) = pending.pop() {
            match &target.kind {
                ExprKind::Variable(variable) => self.note_variable(variable, scope),
                ExprKind::Attribute(_, name) if !scope.is_constructor => _ = self.set_later.insert(name.clone()),
                ExprKind::Collection(_, parts) => pending.extend(parts),
                ExprKind::Starred(inner) => pending.push(inner),
                _ => {}
            }
        }
    }

    fn note_variable(&mut self, Variable { name, slot }: &Variable, scope: Scope) {
        if let Slot::Global(_) = slot {
            self.bound.insert(name.clone());
            self.set_later.extend((scope.depth > 0).then(|| name.clone()));
        }
    }
}
