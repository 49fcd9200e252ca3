//! Brings the memory of one version of a program to the next.
//!
//! A field or an ndarray that both versions made is *paired*: its strands are copied, or, where they make up two trees
//! of one layout, those exchange their memory. A tree that only the old version has is *adopted* as it is.
//!
//! Invariant: nothing before [`Carrier::commit`] changes the old version's data, and that cannot fail.

mod moving;
mod strand;

use std::sync::{Arc, Weak};

use fajin_vm::storage::Tree;
use indexmap::IndexMap;
use rustc_hash::{FxHashMap, FxHashSet};

pub(crate) use self::strand::widens;
use self::strand::{Cells, Identity, Strand, strands};
use super::tree::Layout;
use super::{Component, Field, Ndarray, address_of};
use crate::python::value::{Object, Value};
use crate::{Interp, Result};

/// What becomes of a field or an ndarray of the old version.
pub enum Fate {
    /// It has no memory, or is a view of another's.
    Nothing,
    Kept,
    /// With the first index and the extent of each old axis, and of each new one.
    Resized(Vec<(i64, usize)>, Vec<(i64, usize)>),
    /// Its type or its layout is another.
    Converted,
    /// The members that cannot be kept, such as `.mass` or an empty name for all of it, each with the reason.
    Lost(Vec<(String, String)>),
}

struct Pair {
    new: Cells,
    old: Cells,
    /// How many strands make up the new tree. None if either is a view.
    tree_has: Option<usize>,
}

#[derive(Default)]
pub struct Carrier {
    /// By the old strand.
    pairs: IndexMap<Identity, Pair>,
    taken: FxHashSet<Identity>,
    misfits: FxHashMap<Identity, String>,
    /// These are by the addresses of the old ones.
    components: FxHashMap<usize, Arc<Component>>,
    layouts: FxHashMap<usize, Arc<Layout>>,
    fields: FxHashMap<usize, Weak<dyn Object>>,
    successors: FxHashMap<usize, Arc<Tree>>,
    /// The trees that were paired through more than a view.
    owned: FxHashSet<usize>,
    adopted: FxHashSet<usize>,
    /// Old components that have a place, and new ones that have none.
    unplaced: Vec<[Arc<Component>; 2]>,
    /// The new tree, then the old.
    exchanges: Vec<[Arc<Tree>; 2]>,
}

pub fn is_data(value: &Value) -> bool {
    value.downcast::<Field>().is_some() || value.downcast::<Ndarray>().is_some()
}

fn is_destroyed(value: &Value) -> bool {
    let is_gone = |component: &Arc<Component>| {
        component.node.get().is_some_and(|node| node.layout.allocated().is_ok_and(|tree| tree.is_destroyed()))
    };
    value.downcast::<Field>().is_some_and(|field| field.components.iter().all(is_gone))
        || value.downcast::<Ndarray>().is_some_and(|array| array.view.tree().is_destroyed())
}

fn finalize_trees_of(interp: &mut Interp, value: &Value) -> Result<()> {
    for node in strands(value).iter().filter_map(|strand| strand.component.as_ref()?.node.get()) {
        node.layout.allocated().is_err().then(|| node.layout.finalize(interp)).transpose()?;
    }
    Ok(())
}

impl Carrier {
    /// Takes the old value and the new of each field, ndarray and NumPy array that both versions made.
    pub fn new(interp: &mut Interp, twins: &[[Value; 2]]) -> Result<Self> {
        let mut carrier = Self::default();
        let is_view = |value: &Value| value.downcast::<Ndarray>().is_some_and(|array| array.is_view);
        for views in [false, true] {
            for [old, new] in twins.iter().filter(|[old, _]| is_view(old) == views) {
                carrier.pair(interp, old, new)?;
            }
        }
        // The program placed these while it ran.
        for [old, new] in std::mem::take(&mut carrier.unplaced) {
            if (old.ty, old.format()) == (new.ty, new.format()) && carrier.adopt_component(&old) {
                old.node.get().into_iter().for_each(|node| _ = new.node.set(node.clone()));
            }
        }
        for [old, new] in twins.iter().filter_map(|[old, new]| Some([old.view()?, new.view()?])) {
            if old.is_laid_out_like(new) && old.in_tree(new.tree()).is_some() {
                carrier.successors.entry(address_of(old.tree())).or_insert_with(|| new.tree().clone());
            }
        }
        Ok(carrier)
    }

    fn pair(&mut self, interp: &mut Interp, old: &Value, new: &Value) -> Result<()> {
        let old_strands = strands(old);
        if old_strands.iter().any(|strand| strand.cells.is_some()) {
            finalize_trees_of(interp, new)?;
        }
        let mut new_strands = FxHashMap::from_iter(strands(new).into_iter().map(|it| (it.label.clone(), it)));
        for old in old_strands {
            let new = new_strands.remove(&old.label);
            let components = old.component.clone().zip(new.as_ref().and_then(|new| new.component.clone()));
            if let Some((old, new)) = &components {
                self.components.entry(address_of(old)).or_insert_with(|| new.clone());
            }
            let Some(cells) = old.cells.as_ref().filter(|_| !self.is_kept(&old)) else { continue };
            let misfit = match new {
                None => "the new version's elements do not have it".into(),
                Some(Strand { cells: None, .. }) => {
                    self.unplaced.extend(components.map(<[_; 2]>::from));
                    "the new version does not place it, or gives it another type".into()
                }
                Some(Strand { cells: Some(new), tree_has, .. }) => match cells.misfit_in(&new) {
                    Some(misfit) => misfit,
                    None if !self.taken.insert(new.identity()) => "its name is now that of other data".into(),
                    None => {
                        if let Some((old, new)) = components.as_ref().and_then(|(a, b)| a.node.get().zip(b.node.get()))
                        {
                            self.layouts.entry(address_of(&old.layout)).or_insert_with(|| new.layout.clone());
                        }
                        self.successors.entry(address_of(cells.tree())).or_insert_with(|| new.tree().clone());
                        self.owned.extend(old.tree_has.map(|_| address_of(cells.tree())));
                        let pair = Pair { new, old: cells.clone(), tree_has: old.tree_has.and(tree_has) };
                        self.pairs.insert(cells.identity(), pair);
                        continue;
                    }
                },
            };
            self.misfits.entry(cells.identity()).or_insert(misfit);
        }
        Ok(())
    }

    fn is_kept(&self, strand: &Strand) -> bool {
        strand.cells.as_ref().is_none_or(|cells| {
            let tree = address_of(cells.tree());
            self.pairs.contains_key(&cells.identity())
                || self.adopted.contains(&tree)
                || strand.tree_has.is_none() && self.owned.contains(&tree)
        })
    }

    /// False if another tree takes its place.
    fn adopt(&mut self, tree: &Arc<Tree>) -> bool {
        let is_free = !self.successors.contains_key(&address_of(tree));
        self.adopted.extend(is_free.then_some(address_of(tree)));
        is_free
    }

    fn adopt_component(&mut self, component: &Component) -> bool {
        component.node.get().and_then(|node| node.layout.allocated().ok()).is_none_or(|tree| self.adopt(tree))
    }

    /// A strand may have several names, so `told` has those whose loss has been told.
    pub fn fate(&self, old: &Value, told: &mut FxHashSet<Identity>) -> Fate {
        let (mut fate, mut lost) = (Fate::Nothing, Vec::<(String, String)>::new());
        let mut has_kept_any = false;
        for strand in strands(old) {
            let Some(cells) = &strand.cells else { continue };
            let identity = cells.identity();
            if !self.is_kept(&strand) {
                let reason = self.misfits.get(&identity).map_or("the new version does not have it", String::as_str);
                if told.insert(identity) && lost.last().is_none_or(|(member, _)| *member != strand.label.member) {
                    lost.push((strand.label.member, reason.into()));
                }
                continue;
            }
            has_kept_any = true;
            let is_alike = |Pair { new, old, .. }: &Pair| match (new, old) {
                (Cells::Leaf(new), Cells::Leaf(old)) => {
                    new.is_laid_out_like(old)
                        && new.packing().map(|it| it.format()) == old.packing().map(|it| it.format())
                }
                _ => new.ty() == old.ty(),
            };
            fate = match (self.pairs.get(&identity), fate) {
                (Some(Pair { new, old, .. }), _) if new.axes() != old.axes() => Fate::Resized(old.axes(), new.axes()),
                (Some(pair), Fate::Nothing | Fate::Kept) if !is_alike(pair) => Fate::Converted,
                (pair, Fate::Nothing) if pair.is_some() || strand.tree_has.is_some() => Fate::Kept,
                (_, fate) => fate,
            };
        }
        match lost.first() {
            None => fate,
            Some((_, reason)) if !has_kept_any => Fate::Lost(vec![(String::new(), reason.clone())]),
            Some(_) => Fate::Lost(lost),
        }
    }

    /// Writes only to the new version.
    pub fn copy(&mut self, interp: &mut Interp) -> Result<()> {
        let mut by_tree = IndexMap::<_, Vec<&Pair>>::new();
        self.pairs.values().for_each(|pair| by_tree.entry(address_of(pair.new.tree())).or_default().push(pair));
        for pairs in by_tree.values() {
            let [new, old] = [pairs[0].new.tree(), pairs[0].old.tree()];
            let is_in_place = |pair: &&Pair| {
                Arc::ptr_eq(pair.old.tree(), old)
                    && pair.tree_has == Some(pairs.len())
                    && pair.new.is_in_the_place_of(&pair.old)
            };
            if new.has_the_layout_of(old) && pairs.iter().all(is_in_place) && self.adopted.insert(address_of(old)) {
                self.exchanges.push([new.clone(), old.clone()]);
                continue;
            }
            pairs.iter().filter_map(|pair| pair.new.sparse()).try_for_each(|leaf| leaf.deactivate_all())?;
            pairs.iter().try_for_each(|pair| pair.new.copy_overlap(interp, &pair.old))?;
        }
        self.exchanges.iter().for_each(|[_, old]| _ = self.adopted.remove(&address_of(old)));
        Ok(())
    }

    /// Of these twins, the new trees whose every strand has been destroyed in the old version.
    pub fn destroyed_again(interp: &mut Interp, twins: &[[Value; 2]]) -> Result<Vec<Arc<Tree>>> {
        let mut doomed = IndexMap::<usize, (Arc<Tree>, usize, FxHashSet<Identity>)>::new();
        for [_, new] in twins.iter().filter(|[old, _]| is_destroyed(old)) {
            finalize_trees_of(interp, new)?;
            for strand in strands(new) {
                let Some((cells, count)) = strand.cells.zip(strand.tree_has) else { continue };
                let tree = || (cells.tree().clone(), count, FxHashSet::default());
                doomed.entry(address_of(cells.tree())).or_insert_with(tree).2.insert(cells.identity());
            }
        }
        Ok(doomed.into_values().filter(|(_, count, strands)| strands.len() == *count).map(|(tree, ..)| tree).collect())
    }

    pub fn commit(self, old: &mut Interp, new: &mut Interp) {
        self.exchanges.iter().for_each(|[new, old]| new.swap_memory(old));
        let (old, new) = (&mut old.taichi.trees, &mut new.taichi.trees);
        let is_adopted = &|tree: *const Tree| self.adopted.contains(&tree.addr());
        old.hand_over(new, is_adopted);
        old.made.hand_over(&mut new.made, &|field| self.fields.get(&field).cloned(), is_adopted);
    }
}
