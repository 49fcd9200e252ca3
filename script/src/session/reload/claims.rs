//! How much each name says of which value it holds, as far as a program's text shows. It goes by names alone.

use rustc_hash::FxHashMap;

use super::picture::{Kind, Mark, Slot};
use crate::Interp;
use crate::source::Name;
use crate::syntax::{self, Expr, ExprKind, Piece, Stmt, StmtKind};

/// The surest comes first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Claim {
    /// The value is made under this name, once.
    OwnName,
    /// A key, or a name of which the text says little.
    Label,
    Position,
    /// The name is given values that have been made elsewhere, or one after another.
    Alias,
}

#[derive(Default)]
pub struct Claims {
    globals: FxHashMap<Name, Claim>,
    attributes: FxHashMap<Name, Claim>,
}

impl Claims {
    pub fn read(interp: &Interp) -> Self {
        let mut claims = Self::default();
        for module in interp.own_modules() {
            let mut own = Self { attributes: claims.attributes, ..Self::default() };
            for code in &interp.globals(module).codes {
                // What is passed down is the claim of a name that is given a new value there.
                Piece::walk(&code.body, Claim::OwnName, &mut |piece, claim| {
                    let Piece::Stmt(Stmt { kind, .. }) = piece else { return None };
                    match kind {
                        StmtKind::Assign { targets, value } => targets.iter().for_each(|it| own.note(it, value, claim)),
                        StmtKind::Annotated { target, value: Some(value), .. } => own.note(target, value, claim),
                        StmtKind::For { target, .. } => {
                            own.note(target, target, Claim::Alias);
                            return Some(Claim::Alias);
                        }
                        StmtKind::While { .. } => return Some(Claim::Alias),
                        StmtKind::Def { function, .. } => {
                            return Some(if function.code.is_constructor() { Claim::OwnName } else { Claim::Label });
                        }
                        _ => {}
                    }
                    Some(claim)
                });
            }
            claims.attributes = own.attributes;
            for (name, claim) in own.globals {
                claims.globals.entry(name).and_modify(|known| *known = claim.min(*known)).or_insert(claim);
            }
        }
        claims
    }

    fn note(&mut self, target: &Expr, value: &Expr, made: Claim) {
        let mut pending = vec![(target, value, false)];
        while let Some((target, value, is_unpacked)) = pending.pop() {
            let claim = if is_unpacked || !is_borrowed(value) { made } else { Claim::Alias };
            let (names, name, is_global) = match (&target.kind, &value.kind) {
                (_, ExprKind::Literal(_)) => continue,
                (ExprKind::Collection(_, targets), ExprKind::Collection(_, values))
                    if targets.len() == values.len() =>
                {
                    pending.extend(targets.iter().zip(values).map(|(target, value)| (target, value, false)));
                    continue;
                }
                (ExprKind::Collection(_, targets), _) => {
                    pending.extend(targets.iter().map(|target| (target, value, true)));
                    continue;
                }
                (ExprKind::Variable(variable), _) => match variable.slot {
                    syntax::Slot::Global(_) => (&mut self.globals, &variable.name, true),
                    syntax::Slot::Member(_) => (&mut self.attributes, &variable.name, false),
                    syntax::Slot::Local(_) => continue,
                },
                (ExprKind::Attribute(_, name), _) => (&mut self.attributes, name, false),
                _ => continue,
            };
            let with = |known: Claim| match (known, claim) {
                (Claim::OwnName, Claim::OwnName) if is_global => Claim::Alias,
                _ => known.min(claim),
            };
            names.entry(name.clone()).and_modify(|known| *known = with(*known)).or_insert(claim);
        }
    }

    pub fn of(&self, owner: Mark, kind: Kind, slot: &Slot) -> Claim {
        match slot {
            Slot::Name(name) => {
                let names = if owner.is_plain() { &self.globals } else { &self.attributes };
                // Such as a member of an enum.
                let unseen = if kind == Kind::Definition { Claim::OwnName } else { Claim::Label };
                names.get(name).copied().unwrap_or(unseen)
            }
            Slot::Index(_) => Claim::Position,
            _ => Claim::Label,
        }
    }
}

/// Whether it gives a value that has been made elsewhere.
pub fn is_borrowed(value: &Expr) -> bool {
    match &value.kind {
        ExprKind::Conditional { then, .. } => is_borrowed(then),
        kind => matches!(kind, ExprKind::Variable(_) | ExprKind::Attribute(..) | ExprKind::Subscript(..)),
    }
}
