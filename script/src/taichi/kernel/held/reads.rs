//! Notes how staging comes by each object, and keeps the reads that lead to arrays.

use std::sync::Arc;

use fajin_vm::storage::View;
use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::{Access, ByAddress, Held, Operand, Operation, Pattern, Read, identity};
use crate::python::eval::Frame;
use crate::python::seam::{Changes, Reading};
use crate::python::value::{Key, Value, check_key};
use crate::source::Name;
use crate::syntax::{Slot, Variable};
use crate::taichi::data::{Derivative, Ndarray, Type};
use crate::taichi::kernel::premises::Premises;
use crate::taichi::kernel::template::TemplateKey;
use crate::{Interp, Result};

/// The reads of the kernel that is being staged.
#[derive(Default)]
pub struct Reads {
    /// The result, by the operation, its operands and the result's identity.
    noted: IndexMap<(Operation, Vec<Key>, Option<usize>), Value, FxBuildHasher>,
    /// The arrays that were asked for their shape or the like.
    inspected: FxHashSet<usize>,
}

fn may_lead_to_an_array(value: &Value) -> bool {
    match value {
        Value::Object(_) => value.is_foreign() || value.downcast::<Ndarray>().is_some(),
        Value::Instance(_) | Value::Class(_) | Value::Function(_) | Value::Method(_) => true,
        _ => is_container(value),
    }
}

fn is_container(value: &Value) -> bool {
    matches!(value, Value::Tuple(_) | Value::List(_) | Value::Dict(_))
}

/// Whether it is the same at every call, and keeps nothing alive.
fn is_plain(value: &Value) -> bool {
    match value {
        Value::Tuple(items) => items.iter().all(|item| item.address().is_none() && is_plain(item)),
        Value::Staged(_) | Value::Type(Type::Struct(_)) => false,
        _ => value.address().is_none(),
    }
}

impl Reads {
    fn note(&mut self, operation: Operation, operands: &[Value], result: &Value) {
        // Another Python's container is a new copy at each read.
        let seen = identity(result).filter(|_| !is_container(result));
        let operands = operands.iter().map(|operand| Key::plain(operand.clone())).collect();
        self.noted.entry((operation, operands, seen)).or_insert_with(|| result.clone());
    }

    /// `templates` are by position, and `views` are the arrays that the kernel reads or writes, other than its arguments.
    pub fn finish<'a>(
        self,
        interp: &Interp,
        templates: impl Iterator<Item = (usize, &'a Value)>,
        tables: impl Iterator<Item = &'a Value>,
        views: &[Arc<View>],
    ) -> Result<Held> {
        if views.is_empty() && self.inspected.is_empty() {
            return Ok(Held::default());
        }
        let mut found = Found::default();
        for (position, argument) in templates {
            found.add(Operation::Argument(position), Vec::new(), None, argument);
        }
        for table in tables {
            found.add(Operation::Own, vec![Operand::Plain(table.clone())], None, table);
        }
        for ((operation, operands, _), result) in &self.noted {
            found.open_new_objects(interp)?;
            if let Some(operands) = operands.iter().map(|operand| found.operand(operand.value())).collect() {
                found.add(operation.clone(), operands, None, result);
            }
        }
        found.open_new_objects(interp)?;
        let views = views.iter().map(|view| Arc::as_ptr(view).addr());
        Ok(found
            .leading_to(&Vec::from_iter(views), &self.inspected)
            .unwrap_or(Held { is_lost: true, ..Held::default() }))
    }
}

/// The reads that can be repeated, because they start from an argument or a variable.
#[derive(Default)]
struct Found {
    reads: Vec<Read>,
    objects: IndexMap<usize, Value, FxBuildHasher>,
    /// How many of the objects have had their parts added.
    opened: usize,
}

impl Found {
    fn operand(&self, value: &Value) -> Option<Operand> {
        match identity(value).and_then(|identity| self.objects.get_index_of(&identity)) {
            Some(number) => Some(Operand::Object(number)),
            None => is_plain(value).then(|| Operand::Plain(value.clone())),
        }
    }

    fn add(&mut self, operation: Operation, operands: Vec<Operand>, key: Option<&Value>, result: &Value) {
        let Some(identity) = identity(result).filter(|_| may_lead_to_an_array(result)) else { return };
        let (result, _) = self.objects.insert_full(identity, result.clone());
        self.reads.push(Read { operation, operands, key: key.map(TemplateKey::of), result });
    }

    /// There are many ways to take a container apart, so each of its parts counts as read.
    fn open_new_objects(&mut self, interp: &Interp) -> Result<()> {
        while let Some((_, object)) = self.objects.get_index(self.opened) {
            interp.poll()?;
            let (object, owner) = (object.clone(), vec![Operand::Object(self.opened)]);
            self.opened += 1;
            let attribute = |name: &str| Operation::Access(Access::Attribute(name.into()));
            let mut add_if_new = |operation, part: &Value| {
                if self.operand(part).is_none() {
                    self.add(operation, owner.clone(), None, part);
                }
            };
            match &object {
                Value::Method(method) => add_if_new(Operation::Receiver, &method.receiver),
                Value::Instance(instance) => add_if_new(attribute("__class__"), &Value::Class(instance.class.clone())),
                Value::Dict(dict) => {
                    let dict = dict.lock();
                    for (position, (key, item)) in dict.iter().enumerate() {
                        self.add(
                            Operation::Part { position, length: dict.len() },
                            owner.clone(),
                            Some(key.value()),
                            item,
                        );
                    }
                }
                _ if let Some(items) = object.as_sequence() => {
                    for (position, item) in items.iter().enumerate() {
                        self.add(Operation::Part { position, length: items.len() }, owner.clone(), None, item);
                    }
                }
                _ if object.downcast::<Ndarray>().is_some() => {
                    for kind in Derivative::ALL {
                        kind.of(&object).inspect(|part| self.add(attribute(kind.name()), owner.clone(), None, part));
                    }
                }
                _ => {}
            }
        }
        Ok(())
    }

    /// Takes the identities of arrays. None if no read leads to one of the `views`.
    fn leading_to(self, views: &[usize], inspected: &FxHashSet<usize>) -> Option<Held> {
        let number_of = |identity| self.objects.get_index_of(identity);
        let views = views.iter().map(number_of).collect::<Option<Vec<_>>>()?;
        let arrays: FxHashSet<_> = inspected.iter().filter_map(number_of).chain(views.iter().copied()).collect();
        let mut sources = vec![Vec::new(); self.objects.len()];
        self.reads.iter().for_each(|read| sources[read.result].extend(&read.operands));
        let (mut needed, mut pending) = (FxHashSet::default(), Vec::from_iter(arrays.iter().copied()));
        while let Some(object) = pending.pop() {
            if needed.insert(object) {
                let objects = sources[object].iter();
                pending.extend(
                    objects.filter_map(|operand| if let Operand::Object(n) = operand { Some(n) } else { None }),
                );
            }
        }
        let kept = (0..self.objects.len()).filter(|object| needed.contains(object));
        let renumbered = FxHashMap::from_iter(kept.zip(0..));
        let pattern = |object: &usize| Some((renumbered[object], Pattern::of(self.objects[*object].downcast()?)));
        let patterns = arrays.iter().map(pattern).collect::<Option<_>>()?;
        let views = views.iter().map(|view| renumbered[view]).collect();
        let mut reads = self.reads;
        reads.retain(|read| needed.contains(&read.result));
        for read in &mut reads {
            read.result = renumbered[&read.result];
            for operand in &mut read.operands {
                if let Operand::Object(number) = operand {
                    *number = renumbered[number];
                }
            }
        }
        Some(Held { reads, patterns, views, is_lost: false })
    }
}

impl Reading for Interp {
    #[inline(never)]
    fn note_attribute(&mut self, owner: &Value, name: &str, result: Option<&Value>) {
        self.with_premises(|premises, interp| premises.note_attribute(interp, owner, name));
        let Some(result) = result else { return };
        if owner.downcast::<Ndarray>().is_some() {
            self.taichi.kernels.reads.inspected.extend(identity(owner));
        } else if may_lead_to_an_array(result) {
            self.note_access(Access::Attribute(name.into()), std::slice::from_ref(owner), result);
        }
    }

    #[inline(never)]
    fn note_variable(&mut self, frame: &Frame, Variable { name, slot }: &Variable, value: &Value) {
        match *slot {
            Slot::Global(_) => self.note_global(frame, name, Some(value)),
            Slot::Local(slot) | Slot::Member(slot) => {
                frame
                    .cell(slot)
                    .inspect(|cell| self.with_premises(|premises, interp| premises.note_cell(interp, cell)));
                if let Some((cell, reads)) = frame.cell(slot).zip(self.reads_for(value)) {
                    reads.note(Operation::Cell(ByAddress(Arc::downgrade(cell))), &[], value);
                }
            }
        }
    }

    fn note_global(&mut self, frame: &Frame, name: &Name, value: Option<&Value>) {
        self.with_premises(|premises, interp| match frame.code.source.surroundings {
            Some(_) => premises.give_up(),
            None => premises.note_global(interp, frame.module, name),
        });
        let Some((value, reads)) = value.and_then(|value| Some((value, self.reads_for(value)?))) else { return };
        match &frame.code.source.surroundings {
            Some(names) => reads.note(Operation::Surrounding(ByAddress(names.clone()), name.clone()), &[], value),
            None => {
                reads.note(Operation::Access(Access::Attribute(name.clone())), &[Value::Module(frame.module)], value)
            }
        }
    }
}

impl Interp {
    fn with_premises(&mut self, note: impl FnOnce(&mut Premises, &Interp)) {
        let mut premises = std::mem::take(&mut self.taichi.kernels.premises);
        note(&mut premises, self);
        self.taichi.kernels.premises = premises;
    }

    /// None unless a kernel is being staged, and `result` is worth a note.
    fn reads_for(&mut self, result: &Value) -> Option<&mut Reads> {
        (self.is_staging() && may_lead_to_an_array(result)).then_some(&mut self.taichi.kernels.reads)
    }

    /// Whatever gives a kernel a part of an object says so here, so that each call can find the arrays in it.
    /// The first operand is that object.
    pub fn note_access(&mut self, access: Access, operands: &[Value], result: &Value) {
        // A value counts as new only while nothing else refers to it, so this must come before `reads` does.
        self.note_if_new(result);
        if let Some(reads) = self.reads_for(result)
            && operands.iter().all(|operand| check_key(operand).is_ok())
        {
            reads.note(Operation::Access(access), operands, result);
        }
    }
}
