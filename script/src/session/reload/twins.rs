//! Finds, for each value that the old version's module scope made, its *twin*: the one that the new version's made in
//! the same place.
//!
//! A value may be in several places, which an edit can give to different values, as when `front = a` has become
//! `front = b`. So the places are taken in the order of their [`Claim`]s. A value that stays in doubt gets no twin.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::claims::{Claim, Claims};
use super::picture::{Kind, Mark, Node, Picture, Slot, hash_of};

/// The new mark of each old value that has a twin. No two have the same twin.
pub type Twins = IndexMap<Mark, Mark, FxBuildHasher>;

/// How far into an item of a list its likeness looks.
const LIKENESS_DEPTH: u32 = 3;

pub struct Side<'a> {
    picture: &'a Picture,
    claims: Claims,
    /// The values that have a name of their own.
    named: FxHashSet<Mark>,
}

impl<'a> Side<'a> {
    pub fn new(picture: &'a Picture, claims: Claims) -> Self {
        let mut named = FxHashSet::default();
        for (&owner, node) in picture.0.iter().filter(|(_, it)| matches!(it.kind, Kind::Definition | Kind::Instance)) {
            let own = node.entries().filter(|(slot, _)| claims.of(owner, node.kind, slot) == Claim::OwnName);
            named.extend(own.map(|(_, part)| part).filter(|part| !part.is_plain()));
        }
        Self { picture, claims, named }
    }

    /// The label of an object's class, or of any other value itself. Items of lists are twins only if theirs agree.
    fn sort(&self, mark: Mark) -> u64 {
        let Some(node) = self.picture.0.get(&mark) else { return 0 };
        let class = node.marks.last().filter(|_| node.kind == Kind::Instance).and_then(|it| self.picture.0.get(it));
        class.unwrap_or(node).label
    }

    /// A hash of what it was made with, which tells an item from the others of its list.
    fn likeness(&self, mark: Mark, depth: u32) -> u64 {
        let Some(node) = self.picture.0.get(&mark).filter(|_| !mark.is_plain()) else { return hash_of(mark) };
        let parts = if depth == 0 || node.kind == Kind::Definition { &[][..] } else { &node.marks };
        let start = hash_of((node.label, node.digest, node.declaration));
        parts.iter().fold(start, |all, &part| hash_of((all, self.likeness(part, depth - 1))))
    }
}

#[derive(Clone, Copy)]
enum Task {
    Pair,
    /// The items of a list, or the keys of a dict, wait until those that have names are paired.
    Items,
    /// The values of a dict wait for its keys.
    Values,
}

struct Pairing<'a> {
    old: Side<'a>,
    new: Side<'a>,
    twins: Twins,
    taken: FxHashSet<Mark>,
    tasks: Vec<(Task, Mark, Mark)>,
    /// Each task's claim, its values' count of holders and its number. Among equal claims, the fewest holders go first.
    queue: BinaryHeap<Reverse<(Claim, usize, usize)>>,
}

/// `redrawn` has the new values whose text has not changed, so that their items are where they were.
pub fn pair_up(old: Side, new: Side, redrawn: &FxHashSet<Mark>) -> Twins {
    let (before, after) = (old.picture, new.picture);
    let (twins, taken, tasks, queue) = Default::default();
    let mut pairing = Pairing { old, new, twins, taken, tasks, queue };
    for &module in before.0.keys().filter(|mark| mark.is_plain() && after.0.contains_key(*mark)) {
        pairing.plan(Claim::OwnName, 0, (Task::Pair, module, module));
    }
    while let Some(Reverse((.., number))) = pairing.queue.pop() {
        let (task, mark, twin) = pairing.tasks[number];
        let nodes = [&before.0[&mark], &after.0[&twin]];
        if let Task::Pair = task {
            if pairing.twins.contains_key(&mark) || !pairing.taken.insert(twin) {
                continue;
            }
            pairing.twins.insert(mark, twin);
        }
        match (nodes[0].kind, task) {
            (Kind::Set, _) => {}
            _ if nodes[0].marks.iter().all(|mark| mark.is_plain()) => {}
            (Kind::List | Kind::Whole, Task::Pair) if nodes[0].has_indices() => {
                pairing.plan(Claim::Position, usize::MAX, (Task::Items, mark, twin))
            }
            (Kind::Dict, Task::Items) => {
                let keys = |node: &Node| {
                    Vec::from_iter(
                        node.entries().filter(|(slot, _)| matches!(slot, Slot::Fixed(_))).map(|(_, key)| key),
                    )
                };
                pairing.open_items([&keys(nodes[0]), &keys(nodes[1])], redrawn.contains(&twin));
                pairing.plan(Claim::Alias, usize::MAX, (Task::Values, mark, twin));
            }
            (_, Task::Items) => pairing.open_items(nodes.map(|node| &node.marks[..]), redrawn.contains(&twin)),
            _ => {
                if pairing.open_slots([mark, twin], nodes) && matches!(task, Task::Pair) {
                    pairing.plan(Claim::Position, usize::MAX, (Task::Items, mark, twin));
                }
            }
        }
    }
    pairing.twins
}

impl Pairing<'_> {
    fn plan(&mut self, claim: Claim, holders: usize, task: (Task, Mark, Mark)) {
        self.queue.push(Reverse((claim, holders, self.tasks.len())));
        self.tasks.push(task);
    }

    fn propose(&mut self, [old_claim, new_claim]: [Claim; 2], part: Mark, other: Mark) {
        if part.is_plain() || other.is_plain() {
            return;
        }
        let (a, b) = (&self.old.picture.0[&part], &self.new.picture.0[&other]);
        let has_other_names = old_claim.min(new_claim) != Claim::OwnName
            && self.old.named.contains(&part)
            && self.new.named.contains(&other)
            && old_claim.max(new_claim) >= Claim::Position;
        if (a.kind, a.label) != (b.kind, b.label) {
            return;
        }
        if a.kind == Kind::Definition {
            self.plan(Claim::OwnName, 0, (Task::Pair, part, other));
        } else if !has_other_names {
            self.plan(old_claim.max(new_claim), a.holders + b.holders, (Task::Pair, part, other));
        }
    }

    /// Proposes the values in like slots as twins. Gives whether a key of a dict is still waiting for its own.
    fn open_slots(&mut self, [mark, twin]: [Mark; 2], [before, after]: [&Node; 2]) -> bool {
        let (slots, mut is_waiting) = (after.by_slot(), false);
        for (slot, part) in before.entries().filter(|(_, part)| !part.is_plain()) {
            let slot = match slot {
                Slot::Fixed(_) if before.kind == Kind::Dict => {
                    is_waiting |= !self.twins.contains_key(&part);
                    continue;
                }
                Slot::Key(key) if let Some(&twin) = self.twins.get(&key) => Slot::Key(twin),
                _ => slot,
            };
            let claims = [self.old.claims.of(mark, before.kind, &slot), self.new.claims.of(twin, after.kind, &slot)];
            slots.get(&slot).into_iter().for_each(|&other| self.propose(claims, part, other));
        }
        is_waiting
    }

    fn open_items(&mut self, [before, after]: [&[Mark]; 2], is_in_place: bool) {
        let known =
            |twin: Option<&Mark>, side: &Side, item| twin.map_or_else(|| side.likeness(item, LIKENESS_DEPTH), hash_of);
        let old = Vec::from_iter(before.iter().map(|item| known(self.twins.get(item), &self.old, *item)));
        let new = Vec::from_iter(after.iter().map(|item| known(self.taken.get(item), &self.new, *item)));
        let positions = if is_in_place { Vec::from_iter((0..old.len()).zip(0..new.len())) } else { align(&old, &new) };
        for (from, to) in positions {
            let (part, other) = (before[from], after[to]);
            if self.old.sort(part) == self.new.sort(other) {
                self.propose([Claim::Position; 2], part, other);
            }
        }
    }
}

/// Pairs the old and the new positions of the items of a list, from their likenesses.
///
/// `[a, b, c]` to `[a, x, c]` is an edit in place, and to `[c, a]` a removal and a move. `[a, b, c]` to `[x, a]` may be
/// either, so it keeps only equal items that have not moved: here, none.
fn align(old: &[u64], new: &[u64]) -> Vec<(usize, usize)> {
    let in_place = (0..old.len()).zip(0..new.len());
    let edited = Vec::from_iter(old.iter().zip(new).filter(|(old, new)| old != new));
    let gone = FxHashSet::from_iter(edited.iter().map(|(old, _)| old));
    if edited.is_empty() || old.len() == new.len() && !edited.iter().any(|(_, new)| gone.contains(new)) {
        return in_place.collect();
    }
    let mut places = FxHashMap::<u64, [Vec<usize>; 2]>::default();
    for (side, items) in [old, new].into_iter().enumerate() {
        items.iter().enumerate().for_each(|(position, &item)| places.entry(item).or_default()[side].push(position));
    }
    let mut pairs = Vec::new();
    for (position, item) in old.iter().enumerate() {
        let [from, to] = &places[item];
        if from.len() == to.len() && from[0] == position {
            pairs.extend(from.iter().copied().zip(to.iter().copied()));
        }
    }
    if pairs.len() < old.len().min(new.len()) {
        pairs.retain(|(from, to)| from == to);
    }
    pairs
}
