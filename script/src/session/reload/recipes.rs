//! The text that gives each global its first value: the statements of the module scope that may write to it, with the
//! functions that they call, and so on for the globals that those read. It goes by names alone.

use rustc_hash::{FxHashMap, FxHashSet};

use super::claims::is_borrowed;
use super::picture::{Mark, hash_of};
use crate::Interp;
use crate::python::eval::BUILTINS;
use crate::source::Name;
use crate::syntax::{Expr, ExprKind, Piece, Slot, Stmt, StmtKind};

/// Text that has one of these names may give another value in each run.
const CHANCE: [&str; 6] = ["random", "time", "datetime", "uuid", "secrets", "urandom"];

/// Text that calls one of these may give another value only because a file has been edited.
const FILES: [&str; 7] = ["open", "load", "loadtxt", "fromfile", "read_text", "read_bytes", "imread"];

/// A statement of the module scope, or a function.
#[derive(Default)]
struct Passage {
    digest: u64,
    reads: FxHashSet<Name>,
    writes: FxHashSet<Name>,
    /// The globals whose cells it sets.
    fills: FxHashSet<Name>,
}

#[derive(Clone, Copy, PartialEq)]
pub struct Recipe {
    digest: u64,
    /// Whether it draws random numbers or reads the clock, and reads no file.
    pub is_by_chance: bool,
}

/// Each statement has the functions that it may call taken in.
#[derive(Default)]
pub struct Recipes {
    statements: Vec<Passage>,
    writers: FxHashMap<Name, Vec<usize>>,
    /// For each global, a digest of the statements that set its cells themselves.
    fillings: FxHashMap<Name, u64>,
}

impl Recipes {
    pub fn read(interp: &Interp) -> Self {
        let (mut passages, mut statements) = (Vec::<Passage>::new(), Vec::new());
        let mut functions = FxHashMap::<Name, Vec<usize>>::default();
        for code in interp.own_modules().into_iter().flat_map(|module| &interp.globals(module).codes) {
            Piece::walk(&code.body, (None, None, 0), &mut |piece, (mut number, mut class, depth)| {
                let kind = if let Piece::Stmt(stmt) = piece { Some(&stmt.kind) } else { None };
                if let Some(StmtKind::Def { target, .. }) = kind.filter(|_| number.is_none() || class.is_some()) {
                    // The special methods are called without being named.
                    let caller = class.take().filter(|_| target.name.ends_with("__")).unwrap_or(&target.name);
                    functions.entry(caller.clone()).or_default().push(passages.len());
                    number = None;
                } else if number.is_none() {
                    statements.push(passages.len());
                }
                let number = number.unwrap_or(passages.len());
                passages.resize_with(passages.len().max(number + 1), Passage::default);
                let passage = &mut passages[number];
                if let Piece::Stmt(Stmt { span, .. }) = piece {
                    passage.digest = hash_of((passage.digest, depth, code.source.text.get(span.range())));
                }
                if let Some(StmtKind::Class { target, .. }) = kind {
                    class = Some(&target.name);
                }
                passage.note(interp, piece);
                Some((Some(number), class, depth + 1))
            });
        }
        let mut recipes = Self::default();
        for number in statements {
            for name in &passages[number].fills {
                let filling = recipes.fillings.entry(name.clone()).or_default();
                *filling = hash_of((*filling, passages[number].digest));
            }
            let mut whole = Passage::default();
            for passage in reached(&passages, &functions, &[number]) {
                whole.digest = whole.digest.wrapping_add(passage.digest);
                whole.reads.extend(passage.reads.iter().cloned());
                whole.writes.extend(passage.writes.iter().cloned());
            }
            for name in &whole.writes {
                recipes.writers.entry(name.clone()).or_default().push(recipes.statements.len());
            }
            recipes.statements.push(whole);
        }
        recipes
    }

    fn of(&self, global: &str) -> Option<Recipe> {
        let passages = reached(&self.statements, &self.writers, self.writers.get(global)?);
        let reads = |names: &[&str]| passages.iter().any(|it| names.iter().any(|name| it.reads.contains(*name)));
        let digest = passages.iter().fold(0u64, |sum, passage| sum.wrapping_add(passage.digest));
        Some(Recipe { digest, is_by_chance: reads(&CHANCE) && !reads(&FILES) })
    }

    /// Whether it sets the cells of a global with other text than an earlier version did.
    pub fn refills(&self, earlier: &Self, global: &str) -> bool {
        self.fillings.get(global).is_some_and(|own| earlier.fillings.get(global) != Some(own))
    }

    /// The recipes that another version has too.
    pub fn shared_with(&self, other: &Self) -> FxHashMap<Name, Recipe> {
        let shared = |name: &Name| Some((name.clone(), self.of(name).filter(|&it| other.of(name) == Some(it))?));
        self.writers.keys().filter_map(shared).collect()
    }
}

/// Those at `first`, and those that `givers` has for the names that they read.
fn reached<'a>(passages: &'a [Passage], givers: &FxHashMap<Name, Vec<usize>>, first: &[usize]) -> Vec<&'a Passage> {
    let (mut pending, mut seen, mut names) = (first.to_vec(), FxHashSet::default(), FxHashSet::default());
    while let Some(number) = pending.pop() {
        if seen.insert(number) {
            let unseen = passages[number].reads.iter().filter(|name| names.insert(*name));
            pending.extend(unseen.filter_map(|name| givers.get(name)).flatten());
        }
    }
    seen.into_iter().map(|number| &passages[number]).collect()
}

impl Passage {
    fn note(&mut self, interp: &Interp, piece: Piece) {
        use StmtKind::*;
        match piece {
            Piece::Expr(expr) => match &expr.kind {
                ExprKind::Variable(variable) if !matches!(variable.slot, Slot::Local(_)) => {
                    // The host may have given a constant another value.
                    let given = interp.globals(BUILTINS).peek(&variable.name).filter(|it| it.as_object().is_none());
                    let mark = given.map(|value| Mark::of(interp, value)).filter(|mark| mark.is_plain());
                    self.digest = hash_of((self.digest, mark));
                    self.reads.insert(variable.name.clone());
                }
                ExprKind::Attribute(owner, name) => {
                    if matches!(&**name, "fill" | "from_numpy") {
                        self.fill(owner);
                    }
                    self.reads.insert(name.clone());
                }
                _ => {}
            },
            Piece::Stmt(stmt) => match &stmt.kind {
                Assign { targets, value } => {
                    for target in targets {
                        if let ExprKind::Subscript(owner, _) = &target.kind {
                            self.fill(owner);
                        }
                    }
                    // What is given a second name may be written to through that.
                    let is_alias = is_borrowed(value) && matches!(targets[0].kind, ExprKind::Variable(_));
                    targets.iter().chain(is_alias.then_some(value)).for_each(|target| self.write(target))
                }
                For { target, iterable, .. } => {
                    let is_range =
                        |callee: &self::Expr| matches!(&callee.kind, ExprKind::Variable(it) if &*it.name == "range");
                    let sources = match &iterable.kind {
                        ExprKind::Call(call) if !is_range(&call.callee) => &call.positional[..],
                        _ => &[],
                    };
                    sources.iter().chain([target, iterable]).for_each(|target| self.write(target))
                }
                Annotated { target, .. } | Augmented { target, .. } => self.write(target),
                With { target: Some(target), .. } => self.write(target),
                Expr(self::Expr { kind: ExprKind::Call(call), .. }) => {
                    let arguments = call
                        .positional
                        .iter()
                        .filter(|it| matches!(it.kind, ExprKind::Variable(_) | ExprKind::Attribute(..)));
                    let receiver =
                        if let ExprKind::Attribute(owner, _) = &call.callee.kind { Some(&**owner) } else { None };
                    arguments.chain(receiver).for_each(|target| self.write(target));
                }
                Class { target, .. } => _ = self.writes.insert(target.name.clone()),
                Import(imports) => imports.iter().for_each(|it| self.import(&it.module, &it.target.name)),
                ImportFrom { module, names, .. } => {
                    names.iter().for_each(|(name, target)| self.import(&format!("{module}.{name}"), &target.name))
                }
                _ => {}
            },
        }
    }

    fn fill(&mut self, owner: &Expr) {
        if let ExprKind::Variable(variable) = &owner.kind {
            self.fills.insert(variable.name.clone());
        }
    }

    fn import(&mut self, path: &str, target: &Name) {
        self.reads.extend(path.split('.').map(Name::from));
        self.writes.insert(target.clone());
    }

    fn write(&mut self, target: &Expr) {
        let mut pending = vec![target];
        while let Some(target) = pending.pop() {
            match &target.kind {
                ExprKind::Variable(variable) if matches!(variable.slot, Slot::Global(_)) => {
                    self.writes.insert(variable.name.clone());
                }
                ExprKind::Attribute(owner, _) | ExprKind::Subscript(owner, _) | ExprKind::Starred(owner) => {
                    pending.push(owner)
                }
                ExprKind::Call(call) if let ExprKind::Attribute(owner, _) = &call.callee.kind => pending.push(owner),
                ExprKind::Collection(_, parts) => pending.extend(parts),
                _ => {}
            }
        }
    }
}
