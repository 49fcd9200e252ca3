//! Loads a version of a program beside the one that is running, and replaces that only if all goes well.
//!
//! The new version runs its module scope on memory of its own. Each field that has kept its name and its layout then
//! gets the old one's data. Where that is all of a tree, the two trees exchange their memory and nothing is copied.

use std::mem::swap;
use std::sync::Arc;

use fajin_vm::storage::{ScalarField, Tree, View};
use fajin_vm::{Config, Runtime};
use indexmap::IndexMap;
use rustc_hash::FxHashSet;

use super::data::Cells;
use super::rehearsal::rehearse;
use super::{Data, Path};
use crate::python::value::Value;
use crate::taichi::data::Field;
use crate::{Host, Interp, Result, error};

impl Interp {
    /// `run` is given the new version, which has no modules yet. `held` names what the host has looked up.
    pub fn reload(&mut self, held: &[Path], run: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        let idle = Runtime::new(
            Config { tier: Default::default(), threads: 1, timed: false, tuning: Default::default() },
            Err(String::new()),
        );
        let mut next = Self::new(Box::new(Absent), idle, self.session.standard);
        next.python.libraries.clone_from(&self.python.libraries);
        next.budget = self.budget.clone();
        (next.taichi.has_fixed_threads, next.taichi.is_always_deterministic) =
            (self.taichi.has_fixed_threads, self.taichi.is_always_deterministic);
        (next.taichi.has_noted_arch, next.taichi.settings.is_initialised) = (self.taichi.has_noted_arch, true);
        let threads = self.runtime.config().threads;

        let handover = Handover::new(self, &mut next);
        let outcome = run(handover.new).and_then(|()| {
            handover.new.session.names_at_load =
                Some(handover.new.named_objects().into_iter().map(|(name, _)| name).collect());
            rehearse(handover.old, handover.new, held)?;
            carry_data(handover.old, handover.new)
        });
        drop(handover);

        if self.session.main.is_some() {
            next.taichi.random.restore(&self.taichi.random.state());
        }
        if outcome.is_ok() {
            exchange_machinery(self, &mut next);
            swap(self, &mut next);
        } else {
            self.runtime.set_threads(threads);
        }
        outcome
    }
}

/// While it lives, the new version has the engine's machinery, and the whole memory cap.
struct Handover<'a> {
    old: &'a mut Interp,
    new: &'a mut Interp,
}

impl<'a> Handover<'a> {
    fn new(old: &'a mut Interp, new: &'a mut Interp) -> Self {
        old.budget.allow(old.budget.used());
        exchange_machinery(old, new);
        Self { old, new }
    }
}

impl Drop for Handover<'_> {
    fn drop(&mut self) {
        exchange_machinery(self.old, self.new);
        self.old.budget.allow(0);
    }
}

/// With the code cache goes the machine code of each kernel that has not changed.
fn exchange_machinery(one: &mut Interp, other: &mut Interp) {
    swap(&mut one.host, &mut other.host);
    swap(&mut one.runtime, &mut other.runtime);
    swap(&mut one.taichi.kernels.code, &mut other.taichi.kernels.code);
    swap(&mut one.taichi.profile, &mut other.taichi.profile);
}

/// The new one, then the old.
enum Pair {
    Leaves(ScalarField, ScalarField),
    Views(Box<View>, Box<View>),
}

impl Pair {
    fn trees(&self) -> [&Arc<Tree>; 2] {
        match self {
            Self::Leaves(new, old) => [new.tree(), old.tree()],
            Self::Views(new, old) => [new.tree(), old.tree()],
        }
    }

    fn is_in_the_same_place(&self) -> bool {
        match self {
            Self::Leaves(new, old) => new.leaf() == old.leaf() && new.packing() == old.packing(),
            Self::Views(new, old) => new.is_laid_out_like(old),
        }
    }
}

fn pairs(new: &Data, old: &Data) -> Vec<Pair> {
    match (&new.cells, &old.cells) {
        _ if new.ty.to_string() != old.ty.to_string() => Vec::new(),
        (Cells::Field(new), Cells::Field(old)) => {
            let both = new.leaves.iter().zip(&old.leaves);
            let is_alike = both.clone().all(|(new, old)| new.is_laid_out_like(old));
            both.filter(|_| is_alike).map(|(new, old)| Pair::Leaves(new.clone(), old.clone())).collect()
        }
        (Cells::Array(new, _), Cells::Array(old, _)) if new.shape() == old.shape() && !new.is_read_only() => {
            vec![Pair::Views(new.clone().into(), old.clone().into())]
        }
        _ => Vec::new(),
    }
}

fn carry_data(old: &Interp, new: &mut Interp) -> Result<()> {
    // NumPy arrays are as often constants as state, and an edit to a constant must take effect.
    let is_state = |data: &Data| data.value.view().is_none();
    let (mut by_tree, mut carried) = (IndexMap::<_, Vec<Pair>>::new(), FxHashSet::default());
    for (name, from) in old.allocated_data().iter().filter(|(_, data)| is_state(data)) {
        let path = Path::parse(name)?;
        if let Some(field) = new.find(&path).ok().as_ref().and_then(Value::downcast::<Field>) {
            field.allocate_if_pending(new)?;
        }
        let Some(to) = new.data(&path).ok().filter(is_state) else { continue };
        for pair in pairs(&to, from) {
            // A scalar can have several names, as a member of a struct has.
            let identity =
                |leaf: &ScalarField| (Arc::as_ptr(leaf.leaf()), leaf.packing().map(|packing| packing.member));
            if !matches!(&pair, Pair::Leaves(leaf, _) if !carried.insert(identity(leaf))) {
                by_tree.entry(Arc::as_ptr(pair.trees()[0])).or_default().push(pair);
            }
        }
    }
    let mut given_away = FxHashSet::default();
    let (whole, partial): (Vec<_>, Vec<_>) =
        by_tree.into_values().partition(|pairs| is_whole(pairs) && given_away.insert(Arc::as_ptr(pairs[0].trees()[1])));
    let failed = |error| error!(TaichiRuntimeError, "cannot keep the data of the fields: {error}");
    for pair in partial.iter().flatten() {
        if let Pair::Leaves(leaf, _) = pair {
            leaf.deactivate_all().map_err(failed)?;
        }
    }
    for pair in partial.iter().flatten() {
        match pair {
            Pair::Leaves(to, from) => to.copy_active_from(from).map_err(failed)?,
            Pair::Views(to, from) => new.copy_cells(to, from)?,
        }
    }
    // Last, as this is what changes the old version, and it cannot fail.
    whole.iter().map(|pairs| pairs[0].trees()).for_each(|[to, from]| to.swap_memory(from));
    Ok(())
}

/// Whether the pairs make up all of two trees of one layout.
fn is_whole(pairs: &[Pair]) -> bool {
    let [new, old] = pairs[0].trees();
    let leaves = pairs.iter().filter(|pair| matches!(pair, Pair::Leaves(..))).count();
    new.has_the_layout_of(old)
        && pairs.iter().all(|pair| Arc::ptr_eq(pair.trees()[1], old) && pair.is_in_the_same_place())
        && leaves == new.leaf_count()
}

/// The host of a version that does not have the machinery, and so runs nothing.
struct Absent;

impl Host for Absent {}
