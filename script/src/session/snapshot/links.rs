//! What each name on the way to a field led to at a save, so that a restore can undo a swap of two buffers.

use std::sync::{Arc, Weak};

use rustc_hash::FxHashMap;

use super::catalog::{Catalog, scalars_in};
use super::lineage::Serial;
use super::naming::Search;
use crate::Interp;
use crate::python::value::{Instance, Value};
use crate::session::Path;
use crate::session::path::Step;
use crate::taichi::data::is_data;

/// Stands for a value in every version: the oldest scalar that it leads to, and in how many steps.
type Target = (Serial, u32);

#[derive(Default)]
pub(super) struct Links {
    targets: FxHashMap<String, Target>,
    /// A target cannot tell apart two objects that share a field.
    objects: FxHashMap<String, Weak<Instance>>,
}

/// A second name of a field or a container, and the name of the first scalar that it leads to.
pub type SavedLink = (String, String);

/// Where a restore learns what a name should lead to, from that and what it leads to now.
type Wishes<'a> = &'a dyn Fn(&Interp, &str, Target) -> Option<Target>;

/// A step from a container, and the value that it had before it was changed.
pub(super) struct Change(Value, Step, Value);

/// By the addresses of the values.
fn targets(interp: &mut Interp, found: &[(Path, Value)]) -> FxHashMap<usize, Target> {
    let mut targets = FxHashMap::<usize, Target>::default();
    for (_, value) in found {
        let Some(address) = value.address().filter(|address| !targets.contains_key(address)) else { continue };
        let target = if is_data(value) {
            let lineage = &mut interp.session.snapshots.lineage;
            scalars_in(value).iter().map(|(_, tree, placement)| (lineage.serial(tree, placement), 0)).min()
        } else {
            let inner = |step: &Step| targets.get(&interp.step(value, step)?.address()?).copied();
            interp.steps_and_keys_from(value).iter().filter_map(inner).min().map(|(serial, steps)| (serial, steps + 1))
        };
        targets.extend(target.map(|target| (address, target)));
    }
    targets
}

impl Links {
    pub fn of(interp: &mut Interp) -> Self {
        let found = Search::run(interp, &mut |_, _, _, _| {}).found;
        Self::among(interp, &found)
    }

    pub fn among(interp: &mut Interp, found: &[(Path, Value)]) -> Self {
        let targets = targets(interp, found);
        let link = |(path, value): &(Path, Value)| Some((path.as_str().into(), *targets.get(&value.address()?)?));
        let object = |(path, value): &(Path, Value)| match value {
            Value::Instance(instance) => Some((path.as_str().into(), Arc::downgrade(instance))),
            _ => None,
        };
        Self { targets: found.iter().filter_map(link).collect(), objects: found.iter().filter_map(object).collect() }
    }

    pub fn differences<'a>(&'a self, other: &'a Self) -> impl Iterator<Item = &'a str> {
        self.targets.iter().filter(|&(name, target)| other.targets.get(name) != Some(target)).map(|(name, _)| &**name)
    }

    /// In the order of their names. `scalars` has the names of those that a snapshot holds.
    pub fn by_name(&self, scalars: &FxHashMap<Serial, &str>) -> Vec<SavedLink> {
        let link = |(name, (serial, _)): (&String, &Target)| {
            let scalar = *scalars.get(serial)?;
            let is_its_own =
                scalar.strip_prefix(name).is_some_and(|it| it.is_empty() || it.starts_with(['.', '[', '@']));
            (!is_its_own).then(|| (name.clone(), scalar.into()))
        };
        let mut links = Vec::from_iter(self.targets.iter().filter_map(link));
        fajin_vm::sorting::sort(&mut links);
        links
    }

    /// `version` is the one that these are from, and `is_saved` says which scalars the snapshot has.
    pub fn put_back(&self, interp: &mut Interp, version: u64, is_saved: &dyn Fn(Serial) -> bool) -> Vec<Change> {
        relink(interp, Some(self), &|interp, name, own| {
            let is_edited = interp.session.snapshots.lineage.is_edited_since(version, name);
            self.targets.get(name).copied().filter(|wanted| is_saved(wanted.0) && is_saved(own.0) && !is_edited)
        })
    }
}

/// For a snapshot of another run, whose text may have been another. So it only undoes exchanges.
pub(super) fn put_back_by_name(interp: &mut Interp, catalog: &Catalog, links: &[SavedLink]) -> Vec<Change> {
    let serials = FxHashMap::from_iter(catalog.parts.iter().map(|part| (&*part.name, part.serial)));
    let links = FxHashMap::from_iter(links.iter().map(|(name, scalar)| (&**name, &**scalar)));
    relink(interp, None, &|_, name, (_, steps)| Some((*serials.get(links.get(name)?)?, steps)))
}

/// Without the `saved` links of this run, it only undoes exchanges.
fn relink(interp: &mut Interp, saved: Option<&Links>, wishes: Wishes) -> Vec<Change> {
    if interp.session.snapshots.foreign_names.is_some() {
        return Vec::new();
    }
    let found = Search::run(interp, &mut |_, _, _, _| {}).found;
    let (targets, mut values) = (targets(interp, &found), FxHashMap::<Target, Option<&Value>>::default());
    for (_, value) in &found {
        let Some(&target) = value.address().and_then(|address| targets.get(&address)) else { continue };
        // Two containers may have the same oldest scalar.
        values.entry(target).or_insert(Some(value)).take_if(|known| !known.is(value));
    }
    let object_at = |name: &str| Some(Value::Instance(saved?.objects.get(name)?.upgrade()?));
    let wanted_values = |interp: &Interp, name: &str, owner: &Value, steps: &[Step]| {
        let mut moved = Vec::new();
        for step in steps {
            let Some(value) = interp.step(owner, step) else { continue };
            let Some(&own) = value.address().and_then(|address| targets.get(&address)) else { continue };
            if let Some(wanted) = wishes(interp, &step.after(name), own).filter(|wanted| *wanted != own) {
                moved.push((step, value, own, wanted));
            }
        }
        // A list may have lost or gained items, and a global may be the variable of a loop that is running.
        let is_free = match owner {
            Value::Module(_) => saved.is_some() && interp.is_idle(),
            _ => object_at(name).is_some_and(|saved| saved.is(owner)),
        };
        let sources = exchanges(&Vec::from_iter(moved.iter().map(|&(_, _, own, wanted)| (own, wanted))));
        let found = moved.iter().zip(sources).filter_map(|((step, _, _, wanted), source)| {
            let elsewhere = || {
                let is_the_one =
                    |it: &&Value| is_data(it) || object_at(&step.after(name)).is_some_and(|own| own.is(it));
                values.get(wanted).copied().flatten().filter(|_| is_free).filter(is_the_one)
            };
            Some(((*step).clone(), source.map(|source| &moved[source].1).or_else(elsewhere)?.clone()))
        });
        Vec::from_iter(found)
    };
    let mut changes = Vec::new();
    Search::run(interp, &mut |interp, path, owner, steps| {
        let mut set = |interp: &mut Interp, step: &Step, value| {
            changes.extend(interp.step(owner, step).map(|earlier| Change(owner.clone(), step.clone(), earlier)));
            interp.set_step(owner, step, value);
        };
        for (step, value) in wanted_values(interp, path.as_str(), owner, steps) {
            set(interp, &step, value);
        }
        // A tuple cannot change, so its owner gets another.
        for step in steps {
            let Some(tuple @ Value::Tuple(_)) = interp.step(owner, step) else { continue };
            let moves = wanted_values(interp, &step.after(path.as_str()), &tuple, &interp.steps_from(&tuple));
            let Some(mut items) = tuple.with_items(<[Value]>::to_vec).filter(|_| !moves.is_empty()) else { continue };
            for (step, value) in moves {
                if let Step::Index(index) = step {
                    items[index] = value;
                }
            }
            set(interp, step, Value::tuple(items));
        }
    });
    changes
}

/// Each place has what it holds and what it should. Gives the place that holds that, if they are in a ring.
fn exchanges(places: &[(Target, Target)]) -> Vec<Option<usize>> {
    let (mut holders, mut sources) = (FxHashMap::<Target, Vec<usize>>::default(), vec![None; places.len()]);
    places.iter().enumerate().rev().for_each(|(number, (own, _))| holders.entry(*own).or_default().push(number));
    for (own, _) in places {
        let Some(first) = holders.get_mut(own).and_then(Vec::pop) else { continue };
        let (mut ring, mut wanted) = (vec![first], places[first].1);
        while let Some(next) = holders.get_mut(&wanted).filter(|_| wanted != *own).and_then(Vec::pop) {
            ring.push(next);
            wanted = places[next].1;
        }
        if wanted == *own {
            (0..ring.len()).for_each(|at| sources[ring[at]] = Some(ring[(at + 1) % ring.len()]));
        }
    }
    sources
}

pub(super) fn undo(interp: &mut Interp, changes: Vec<Change>) {
    changes.into_iter().rev().for_each(|Change(owner, step, value)| interp.set_step(&owner, &step, value));
}
