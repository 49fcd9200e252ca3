//! Points the program's names at what they led to at a save.

use rustc_hash::FxHashMap;

use super::catalog::Catalog;
use super::lineage::Serial;
use super::links::{Links, SavedLink, Target};
use super::naming::Search;
use crate::Interp;
use crate::python::value::Value;
use crate::session::Path;
use crate::session::path::Step;
use crate::taichi::data::is_data;

/// Given a name and what it leads to now, says what it should lead to. None leaves it as it is.
type Wishes<'a> = &'a dyn Fn(&Interp, &str, Target) -> Option<Target>;

/// A step from a container, and the value that it had before it was changed.
pub(super) struct Change(Value, Step, Value);

/// `saved` is the catalog of a snapshot of this run, and `is_saved` says which scalars that has.
pub(super) fn put_back(
    interp: &mut Interp,
    now: &Catalog,
    saved: &Catalog,
    is_saved: &dyn Fn(Serial) -> bool,
) -> Vec<Change> {
    relink(interp, now, Some(&saved.links), &|interp, name, own| {
        let is_edited = interp.session.snapshots.lineage.is_edited_since(saved.version, name);
        saved.links.target(name).filter(|wanted| is_saved(wanted.0) && is_saved(own.0) && !is_edited)
    })
}

/// For a snapshot of another run. The program may have been edited since, so this only undoes swaps such as `a, b = b,
/// a`.
pub(super) fn put_back_by_name(interp: &mut Interp, now: &Catalog, links: &[SavedLink]) -> Vec<Change> {
    let serials = FxHashMap::from_iter(now.parts.iter().map(|part| (&*part.name, part.serial)));
    let links = FxHashMap::from_iter(links.iter().map(|(name, scalar)| (&**name, &**scalar)));
    relink(interp, now, None, &|_, name, (_, steps)| Some((*serials.get(links.get(name)?)?, steps)))
}

fn relink(interp: &mut Interp, now: &Catalog, saved: Option<&Links>, wishes: Wishes) -> Vec<Change> {
    if interp.session.snapshots.foreign_names.is_some() {
        return Vec::new();
    }
    let mut relinking =
        Relinking { saved, wishes, targets: Default::default(), values: Default::default(), changes: Vec::new() };
    for path in now.names() {
        let Some((target, value)) = now.links.target(path.as_str()).zip(interp.find(path).ok()) else { continue };
        relinking.targets.extend(value.address().map(|address| (address, target)));
        relinking.values.entry(target).or_insert_with(|| Some(value.clone())).take_if(|known| !known.is(&value));
    }
    Search::run(interp, &mut |interp, path, owner, steps| relinking.visit(interp, path, owner, steps));
    relinking.changes
}

struct Relinking<'a> {
    /// Without the links of this run, it only undoes exchanges.
    saved: Option<&'a Links>,
    wishes: Wishes<'a>,
    /// The target of each value, under its address.
    targets: FxHashMap<usize, Target>,
    /// The value of each target. None where two containers have the same oldest scalar.
    values: FxHashMap<Target, Option<Value>>,
    changes: Vec<Change>,
}

impl Relinking<'_> {
    fn visit(&mut self, interp: &mut Interp, path: &Path, owner: &Value, steps: &[Step]) {
        for (step, value) in self.wanted_values(interp, path.as_str(), owner, steps) {
            self.set(interp, owner, &step, value);
        }
        // A tuple cannot change, so its owner gets another.
        for step in steps {
            let Some(tuple @ Value::Tuple(_)) = interp.step(owner, step) else { continue };
            let moves = self.wanted_values(interp, &step.after(path.as_str()), &tuple, &interp.steps_from(&tuple));
            let Some(mut items) = tuple.with_items(<[Value]>::to_vec).filter(|_| !moves.is_empty()) else { continue };
            for (step, value) in moves {
                if let Step::Index(index) = step {
                    items[index] = value;
                }
            }
            self.set(interp, owner, step, Value::tuple(items));
        }
    }

    fn set(&mut self, interp: &mut Interp, owner: &Value, step: &Step, value: Value) {
        self.changes.extend(interp.step(owner, step).map(|earlier| Change(owner.clone(), step.clone(), earlier)));
        interp.set_step(owner, step, value);
    }

    /// Whether it is the very object that had this name at the save.
    fn was_named(&self, name: &str, value: &Value) -> bool {
        self.saved.and_then(|saved| saved.object(name)).is_some_and(|saved| saved.is(value))
    }

    /// The steps from a container that should lead elsewhere, each with its new value.
    fn wanted_values(&self, interp: &Interp, name: &str, owner: &Value, steps: &[Step]) -> Vec<(Step, Value)> {
        let mut moved = Vec::new();
        for step in steps {
            let Some(value) = interp.step(owner, step) else { continue };
            let Some(&own) = value.address().and_then(|address| self.targets.get(&address)) else { continue };
            if let Some(wanted) = (self.wishes)(interp, &step.after(name), own).filter(|wanted| *wanted != own) {
                moved.push((step, value, own, wanted));
            }
        }
        // A list may have lost or gained items, and a global may be the variable of a loop that is running.
        let is_free = match owner {
            Value::Module(_) => self.saved.is_some() && interp.is_idle(),
            _ => self.was_named(name, owner),
        };
        let sources = exchanges(&Vec::from_iter(moved.iter().map(|&(_, _, own, wanted)| (own, wanted))));
        let found = moved.iter().zip(sources).filter_map(|((step, _, _, wanted), source)| {
            let elsewhere = || {
                let value = self.values.get(wanted)?.as_ref().filter(|_| is_free)?;
                (is_data(value) || self.was_named(&step.after(name), value)).then_some(value)
            };
            Some(((*step).clone(), source.map(|source| &moved[source].1).or_else(elsewhere)?.clone()))
        });
        found.collect()
    }
}

/// Each place is what it holds and what it should hold. Gives each the place to take that from, if they form a ring, as
/// the two of a swap do.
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
