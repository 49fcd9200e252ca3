//! Brings what a program has changed while it ran into a new version.
//!
//! It is a three-way merge of pictures: the old version as its module scope left it (the *base*), the old version now,
//! and the new one. A place that has changed since the base gets the translation of its value, unless that is plain and
//! the text has been edited there too. A value that was drawn by chance, by text that has not changed, is kept.
//!
//! Invariant: it writes only to the new version, which comes to share no container with the old.

use rustc_hash::FxHashSet;

use super::census::{Census, Entry, each_entry};
use super::picture::{Kind, Mark, Node, Picture, Slot};
use super::report::{Change, Outcome, Subject};
use super::translation::Translator;
use crate::python::value::{Set, Value};
use crate::source::Name;
use crate::taichi::data::{Carrier, Fate};
use crate::taichi::kernel::is_stop;
use crate::{Interp, Result};

const REMOVED: &str = "the program has changed it, and the new version does not have it";
const REFILLED: &str = "it has its old data, and not what the edited text writes to it";
const MOVED: &str = "the program has changed its items, and the new version has moved them";

pub struct Merge<'a> {
    pub old: &'a Interp,
    pub base: &'a Picture,
    pub now: &'a Census,
    pub next: &'a Census,
    /// The globals that the same text has given values by chance, and the new version's nodes under them.
    pub is_redrawn: &'a dyn Fn(&Name) -> bool,
    pub redrawn: &'a FxHashSet<Mark>,
    /// The new version's nodes under the globals into which its module scope writes in another way.
    pub refilled: &'a FxHashSet<Mark>,
    pub translator: Translator<'a>,
    pub changes: Vec<Change>,
}

impl Merge<'_> {
    pub fn run(&mut self, new: &mut Interp) -> Result<()> {
        for (mark, twin) in self.translator.twins.clone() {
            let (Some(now), Some(target)) = (self.now.picture.0.get(&mark), self.next.value(twin)) else { continue };
            let nodes = [&self.base.0[&mark], now, &self.next.picture.0[&twin]];
            new.poll()?;
            let is_redrawn = self.redrawn.contains(&twin);
            let has_changed =
                !nodes[0].is_like(now) || now.kind == Kind::Set || now.marks.iter().any(|it| self.is_replaced(*it));
            if !has_changed && !is_redrawn && !mark.is_plain() || self.is_replaced(mark) {
                continue;
            }
            match now.kind {
                Kind::Definition | Kind::Instance | Kind::Dict => self.merge_slots(new, [mark, twin], nodes, target)?,
                Kind::List if nodes[0].marks.len() != now.marks.len() => {
                    self.merge_items(new, [mark, twin], nodes, target)?
                }
                Kind::List if !self.has_moved_items(nodes[0], nodes[2]) => {
                    self.merge_slots(new, [mark, twin], nodes, target)?
                }
                Kind::List if self.does_edit_win([mark, mark, twin]) => self.note_edit(self.now.name(mark)),
                Kind::List => self.lose(self.now.name(mark), MOVED),
                Kind::Set => self.merge_items(new, [mark, twin], nodes, target)?,
                Kind::NumPy => match (self.now.value(mark).and_then(Value::view), target.view()) {
                    (Some(_), Some(to)) if to.is_read_only() && is_redrawn => {}
                    (Some(from), Some(to)) if is_redrawn || nodes[0].digest == nodes[2].digest => {
                        new.copy_cells(to, from)?
                    }
                    _ => self.note_edit(self.now.name(mark)),
                },
                Kind::Data | Kind::Whole => {}
            }
        }
        self.account_for_the_rest();
        Ok(())
    }

    fn is_replaced(&self, mark: Mark) -> bool {
        self.translator.replaced.contains(&mark)
    }

    /// Whether an index of the old list may not mean the same in the new.
    fn has_moved_items(&self, base: &Node, next: &Node) -> bool {
        let (is_resized, items) = (base.marks.len() != next.marks.len(), FxHashSet::from_iter(&next.marks));
        base.marks.iter().zip(&next.marks).any(|(old, new)| match self.translator.twins.get(old) {
            Some(twin) => twin != new && items.contains(twin),
            None => is_resized && old != new,
        })
    }

    /// Whether the text now gives another value to a place in which the program has left a plain one.
    fn does_edit_win(&self, [base, now, next]: [Mark; 3]) -> bool {
        !self.redrawn.contains(&next)
            && self.base.content(base) != self.next.picture.content(next)
            && self.now.picture.content(now).is_some()
    }

    fn note_edit(&mut self, name: String) {
        let detail = "the text gives it another value, in place of the one that the program had given it";
        self.changes.push(Change::new(Subject::Variable, name, Outcome::Changed, detail));
    }

    fn lose(&mut self, name: String, reason: &str) {
        self.changes.push(Change::new(Subject::Variable, name, Outcome::Discarded, reason));
    }

    /// None if it is lost.
    fn carry(&mut self, new: &mut Interp, value: &Value, name: &dyn Fn() -> String) -> Result<Option<Value>> {
        match self.translator.attempt(new, value) {
            Ok(value) => Ok(Some(value)),
            Err(error) if is_stop(&error) => Err(error),
            Err(error) => {
                self.lose(name(), error.message());
                Ok(None)
            }
        }
    }

    fn entries(&self, mark: Mark) -> Vec<Entry> {
        let mut entries = Vec::new();
        self.now.value(mark).into_iter().for_each(|it| each_entry(self.old, it, &mut |entry| entries.push(entry)));
        entries
    }

    fn merge_slots(
        &mut self,
        new: &mut Interp,
        [mark, twin]: [Mark; 2],
        [base, now, next]: [&Node; 3],
        target: &Value,
    ) -> Result<()> {
        let census = self.now;
        let (before, present, edited) = (base.by_slot(), now.by_slot(), next.by_slot());
        let twins = self.translator.twins;
        let in_next = |slot: &Slot| match slot {
            Slot::Key(key) if !key.is_plain() => Slot::Key(twins.get(key).copied().unwrap_or(*key)),
            slot => slot.clone(),
        };
        let deleted = FxHashSet::from_iter(before.keys().filter(|it| !present.contains_key(*it)).map(in_next));
        let mut doomed = Vec::new();
        each_entry(new, target, &mut |entry| doomed.extend(deleted.contains(&entry.slot).then_some(entry)));
        doomed.iter().try_for_each(|entry| write(new, target, entry, None))?;

        // A dict that the program has added to or reordered keeps its order.
        let is_reordered = now.kind == Kind::Dict && !before.keys().eq(present.keys());
        for (mut entry, &value) in self.entries(mark).into_iter().zip(&now.marks) {
            let (was, will_be) = (before.get(&entry.slot).copied(), edited.get(&in_next(&entry.slot)).copied());
            let is_redrawn = match &entry.slot {
                Slot::Name(global) if mark.is_plain() => (self.is_redrawn)(global),
                _ => self.redrawn.contains(&twin),
            };
            let has_come_out_otherwise = will_be.is_some_and(|it| it != value && (it.is_plain() || value.is_plain()));
            let is_changed = was != Some(value) || self.is_replaced(value) || is_redrawn && has_come_out_otherwise;
            if matches!(entry.slot, Slot::Fixed(_)) || !is_changed && (!is_reordered || will_be.is_none()) {
                continue;
            }
            let name = || census.name_in(mark, &entry);
            let carried = match (was, will_be) {
                _ if !is_changed => None,
                (Some(_), None) => {
                    self.lose(name(), REMOVED);
                    continue;
                }
                (Some(was), Some(will_be)) if !is_redrawn && self.does_edit_win([was, value, will_be]) => {
                    self.note_edit(name());
                    None
                }
                _ => self.carry(new, &entry.value, &name)?,
            };
            let Some(key) = self.carry(new, &entry.key, &name)? else { continue };
            entry.key = key;
            let own = if let (true, Value::Dict(dict)) = (is_reordered, target) {
                let key = new.key(&entry.key)?;
                dict.lock().remove(&key).map(|(_, own)| own)
            } else {
                None
            };
            if let Some(value) = carried.or(own) {
                write(new, target, &entry, Some(value))?;
            }
        }
        Ok(())
    }

    /// For a set, and a list whose length has changed.
    fn merge_items(&mut self, new: &mut Interp, marks: [Mark; 2], nodes: [&Node; 3], target: &Value) -> Result<()> {
        let ([mark, twin], [base, now, _]) = (marks, nodes);
        let census = self.now;
        let name = || census.name(mark);
        // The members of a set have no places, and so twins only by their other names.
        let is_as_it_was = |part: &Mark| {
            part.is_plain()
                || !self.is_replaced(*part) && (now.kind == Kind::List || self.translator.twins.contains_key(part))
        };
        let has_only_grown = now.marks.starts_with(&base.marks) && base.marks.iter().all(is_as_it_was);
        if !has_only_grown && self.does_edit_win([mark, mark, twin]) {
            self.note_edit(name());
            return Ok(());
        }
        let kept = if has_only_grown { base.marks.len() } else { 0 };
        let mut items = Vec::new();
        for entry in &self.entries(mark)[kept..] {
            items.extend(self.carry(new, &entry.value, &|| census.name_in(mark, entry))?);
        }
        new.cycles().suspect(target);
        match target {
            Value::List(list) if has_only_grown => list.lock().extend(items),
            Value::List(list) => *list.lock() = items,
            Value::Set(set) => {
                let mut members = if has_only_grown { set.lock().clone() } else { Set::default() };
                items.iter().try_for_each(|item| new.key(item).map(|key| _ = members.insert(key)))?;
                *set.lock() = members;
            }
            _ => {}
        }
        Ok(())
    }

    /// Tells what becomes of each field, and of each container that has changed and has no place to go.
    fn account_for_the_rest(&mut self) {
        let mut told = FxHashSet::default();
        for ((&mark, node), value) in self.now.picture.0.iter().zip(&self.now.values) {
            let twin = self.translator.twins.get(&mark).and_then(|&twin| self.next.value(twin));
            let counterpart = twin.cloned().or_else(|| self.translator.counterpart(mark));
            if node.kind != Kind::Data {
                let is_changed = self.base.0.get(&mark).is_some_and(|base| !base.is_like(node));
                if is_changed && counterpart.is_none() {
                    self.lose(self.now.name(mark), REMOVED);
                }
                continue;
            }
            let is_refilled = self.translator.twins.get(&mark).is_some_and(|twin| self.refilled.contains(twin));
            let mut tell = |member: &str, outcome, detail: &str| {
                let name = self.now.name(mark) + member;
                self.changes.push(Change::new(Subject::Field, name, outcome, detail));
            };
            let types = [Some(value), counterpart.as_ref()].map(|it| it.and_then(Carrier::type_in));
            let fate = self.translator.carrier.fate(value, &mut told);
            match (fate, types) {
                (Fate::Nothing, [_, None]) => tell("", Outcome::Removed, ""),
                (Fate::Nothing, _) => {}
                (Fate::Lost(parts), _) => parts.iter().for_each(|(member, why)| tell(member, Outcome::Discarded, why)),
                // Its memory has another name too.
                (_, [_, None]) if self.base.0.contains_key(&mark) => tell("", Outcome::Removed, ""),
                (_, [_, None]) => tell("", Outcome::Discarded, "what holds it cannot be kept"),
                (Fate::Resized(from, to), _) => tell("", Outcome::Resized, &resizing(&from, &to)),
                (_, [Some(from), Some(to)]) if from != to => {
                    tell("", Outcome::Changed, &format!("from {from} to {to}"))
                }
                (Fate::Converted, _) => {
                    tell("", Outcome::Changed, "it has another layout, or its numbers have other bits")
                }
                (Fate::Kept, _) if is_refilled => tell("", Outcome::Kept, REFILLED),
                (Fate::Kept, _) => tell("", Outcome::Kept, ""),
            }
        }
        let paired = FxHashSet::from_iter(self.translator.twins.values());
        for (mark, _) in self.next.picture.0.iter().filter(|(it, node)| node.kind == Kind::Data && !paired.contains(it))
        {
            self.changes.push(Change::new(Subject::Field, self.next.name(*mark), Outcome::Added, ""));
        }
    }
}

/// Each axis has its first index and its extent.
fn resizing(from: &[(i64, usize)], to: &[(i64, usize)]) -> String {
    let has_offsets = from.iter().chain(to).any(|&(first, _)| first != 0);
    let [old, new] = [from, to].map(|axes| {
        let (offset, shape): (Vec<_>, Vec<_>) = axes.iter().copied().unzip();
        if has_offsets { format!("{shape:?} at the offset {offset:?}") } else { format!("{shape:?}") }
    });
    let is_cut = from.iter().zip(to).any(|(old, new)| new.0 > old.0 || new.0 + (new.1 as i64) < old.0 + old.1 as i64);
    format!("from {old} to {new}{}", if is_cut { ", without the cells that are now outside it" } else { "" })
}

/// Sets or empties a slot of the new version. The entry's key is the new version's too.
pub fn write(interp: &mut Interp, owner: &Value, Entry { slot, key, .. }: &Entry, value: Option<Value>) -> Result<()> {
    value.iter().for_each(|value| interp.cycles().link(owner, value));
    match (owner, slot, value) {
        (Value::Module(id), Slot::Name(name), value) => interp.module(*id).restore(name.clone(), value),
        (Value::Class(class), Slot::Name(name), Some(value)) => drop(class.attributes.insert(name, value)),
        (Value::Class(class), Slot::Name(name), None) => drop(class.attributes.remove(name)),
        (_, Slot::Name(name), value) => {
            let own = if let Value::Instance(instance) = owner { Some(&instance.attributes) } else { None };
            let Some(attributes) = own.or(owner.function().map(|function| &function.attributes)) else {
                return Ok(());
            };
            match value {
                Some(value) => drop(attributes.lock().insert(name, value)),
                None => drop(attributes.lock().remove(name)),
            }
        }
        (_, Slot::Cell(name), value) if let Some(cell) = owner.function().and_then(|it| it.cell(name)) => {
            *cell.lock() = value
        }
        (Value::Dict(dict), Slot::Key(_), value) => match (interp.key(key)?, value) {
            (key, Some(value)) => drop(dict.lock().insert(key, value)),
            (key, None) => drop(dict.lock().remove(&key)),
        },
        (Value::List(items), Slot::Index(index), Some(value)) => match &mut *items.lock() {
            items if *index < items.len() => items[*index] = value,
            items => items.push(value),
        },
        _ => {}
    }
    Ok(())
}
