//! What each name on the way to a field led to at a save, so that a restore can undo a swap of two buffers.

use std::sync::{Arc, Weak};

use rustc_hash::FxHashMap;

use super::catalog::scalars_in;
use super::lineage::Serial;
use super::naming::Search;
use crate::Interp;
use crate::python::value::{Instance, Value};
use crate::session::Path;
use crate::session::path::Step;
use crate::taichi::data::is_data;

/// Stands for a value in every version: the oldest scalar that it leads to, and in how many steps.
pub(super) type Target = (Serial, u32);

#[derive(Default)]
pub(super) struct Links {
    targets: FxHashMap<String, Target>,
    /// A target cannot tell apart two objects that share a field.
    objects: FxHashMap<String, Weak<Instance>>,
}

/// A second name of a field or a container, and the name of the first scalar that it leads to.
pub type SavedLink = (String, String);

/// The target of each value, under its address.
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

    /// The links for a file, sorted by name. `scalars` has the names of the scalars that the snapshot holds.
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

    pub fn target(&self, name: &str) -> Option<Target> {
        self.targets.get(name).copied()
    }

    pub fn object(&self, name: &str) -> Option<Value> {
        self.objects.get(name)?.upgrade().map(Value::Instance)
    }
}
