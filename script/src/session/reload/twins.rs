//! Finds, for each value that the old version's module scope made, its *twin*: the one that the new version's made in
//! the same place.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashSet};

use super::picture::{Kind, Mark, Picture, Slot};

/// By the old mark. No two have the same twin.
pub type Twins = IndexMap<Mark, Mark, FxBuildHasher>;

/// The keys of a dict must have their twins before it is opened, so one with nodes for keys comes late.
const LATE: usize = usize::MAX / 2;

/// A value with several names may have several candidates, as when `front = a` has become `front = b`. The pairs with
/// the fewest names are the least in doubt, and so go first.
pub fn pair_up(old: &Picture, new: &Picture) -> Twins {
    let (mut twins, mut taken) = (Twins::default(), FxHashSet::default());
    let mut candidates = Vec::from_iter(old.0.keys().filter(|mark| mark.is_plain()).map(|&module| (module, module)));
    let mut queue = BinaryHeap::from_iter((0..candidates.len()).map(|number| Reverse((0, number))));
    while let Some(Reverse((doubt, number))) = queue.pop() {
        let (old_mark, new_mark) = candidates[number];
        let (Some(before), Some(after)) = (old.0.get(&old_mark), new.0.get(&new_mark)) else { continue };
        if doubt != LATE {
            if twins.contains_key(&old_mark) || !taken.insert(new_mark) {
                continue;
            }
            twins.insert(old_mark, new_mark);
        }
        if before.kind == Kind::Set || before.marks.iter().all(|mark| mark.is_plain()) {
            continue;
        }
        let slots = after.by_slot();
        let mut is_waiting = false;
        for (slot, part) in before.entries().filter(|(_, part)| !part.is_plain()) {
            let (slot, least_doubt) = match slot {
                Slot::Key(key) if !key.is_plain() => match twins.get(&key) {
                    Some(&twin) => (Slot::Key(twin), 0),
                    None => {
                        is_waiting = true;
                        continue;
                    }
                },
                Slot::Fixed(_) if before.kind == Kind::Dict => (slot, LATE - 1),
                _ => (slot, 0),
            };
            let Some(&other) = slots.get(&slot).filter(|other| !other.is_plain()) else { continue };
            let (a, b) = (&old.0[&part], &new.0[&other]);
            if (a.kind, a.label) == (b.kind, b.label) {
                let names = if a.kind == Kind::Definition { 0 } else { a.holders + b.holders };
                queue.push(Reverse((names.max(least_doubt), candidates.len())));
                candidates.push((part, other));
            }
        }
        if is_waiting && doubt != LATE {
            queue.push(Reverse((LATE, number)));
        }
    }
    twins
}
