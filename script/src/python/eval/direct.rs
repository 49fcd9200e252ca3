//! Finds variables, attributes, items and methods where they lie, in the cases where none of the program's code can run.
//! Each gives up with no effect, so the general path can start afresh.

use std::sync::atomic::Ordering::Relaxed;

use super::{BUILTINS, Frame, ModuleId};
use crate::python::value::{Dict, Instance, Key, Scratch, Value, position, quick_hash};
use crate::source::name_hash;
use crate::syntax::{Expr, ExprKind, Slot, Variable};
use crate::{Interp, Name};

/// The low bits of an expression's hint are where its name was last found, counted from one. The bits above are a key
/// that says in which module or type.
const POSITION_BITS: u32 = 16;

#[inline(always)]
fn hinted(expr: &Expr, key: usize, find: impl FnOnce() -> Option<usize>) -> Option<usize> {
    match expr.hint.load(Relaxed) ^ (key as u64) << POSITION_BITS {
        position @ 1..0x10000 => Some(position as usize - 1),
        _ => remember(expr, key, find),
    }
}

#[cold]
#[inline(never)]
fn remember(expr: &Expr, key: usize, find: impl FnOnce() -> Option<usize>) -> Option<usize> {
    let position = find()?;
    if position + 1 < 1 << POSITION_BITS && (key as u64).leading_zeros() >= POSITION_BITS {
        expr.hint.store((key as u64) << POSITION_BITS | (position as u64 + 1), Relaxed);
    }
    Some(position)
}

/// What [`Interp::find_callee`] has found.
#[derive(PartialEq)]
#[repr(usize)]
pub(super) enum Callee {
    Function,
    /// It takes the owner as its first argument.
    Method,
}

impl Interp {
    /// The value of a variable that no closure shares.
    #[inline(always)]
    pub(super) fn peek<'a>(&'a self, frame: &'a Frame, expr: &Expr) -> Option<&'a Value> {
        let ExprKind::Variable(variable) = &expr.kind else { return None };
        match variable.slot {
            Slot::Local(slot) | Slot::Member(slot) => frame.unshared(slot),
            Slot::Global(slot) => self.global(frame.module, slot),
        }
    }

    /// Unlike [`Self::peek`], it also finds builtins and what closures share.
    #[inline(always)]
    pub(super) fn with_variable<T>(&self, frame: &Frame, expr: &Expr, read: impl FnOnce(&Value) -> T) -> Option<T> {
        let ExprKind::Variable(Variable { name, slot }) = &expr.kind else { return None };
        match *slot {
            Slot::Local(slot) | Slot::Member(slot) => frame.with_slot(slot, read),
            Slot::Global(slot) => match self.global(frame.module, slot) {
                None if frame.code.source.surroundings.is_none() => self.in_module(BUILTINS, expr, name),
                found => found,
            }
            .map(read),
        }
    }

    /// A module's names keep their slots for ever.
    #[inline(always)]
    fn in_module(&self, id: ModuleId, expr: &Expr, name: &str) -> Option<&Value> {
        self.global(id, hinted(expr, id.0 as usize, || self.globals(id).globals.get_index_of(name))? as u32)
    }

    /// `expr` is the whole attribute.
    #[inline(always)]
    pub(super) fn with_attribute<T>(
        &self,
        owner: &Value,
        expr: &Expr,
        name: &str,
        read: impl FnOnce(&Value) -> T,
    ) -> Option<T> {
        match owner {
            Value::Instance(instance) if !instance.class.may_guard_reads(expr.name_hash) => {
                instance.attributes.lock().get(name).map(read)
            }
            Value::Module(id) => self.in_module(*id, expr, name).map(read),
            _ => None,
        }
    }

    #[inline(always)]
    pub(super) fn with_item<T>(
        &self,
        frame: &Frame,
        [owner, index]: [&Expr; 2],
        read: impl FnOnce(&Value) -> T,
    ) -> Option<T> {
        let mut number = Scratch::default();
        let index = self.simple_index(frame, index, &mut number)?;
        self.with_variable(frame, owner, |owner| owner.with_part(index, read))?
    }

    #[inline(always)]
    fn simple_index<'a>(&'a self, frame: &'a Frame, index: &'a Expr, number: &'a mut Value) -> Option<&'a Value> {
        self.peek(frame, index)
            .or_else(|| self.eval_small(frame, index).map(|small| small.put_in(number)).map(|()| &*number))
    }

    #[inline(always)]
    pub(super) fn find_callee(&self, owner: &Value, expr: &Expr, name: &str, out: &mut Value) -> Option<Callee> {
        match owner {
            Value::Module(id) => {
                self.in_module(*id, expr, name).map(|callee| out.fill_with_copy(callee)).map(|()| Callee::Function)
            }
            Value::Instance(instance) => find_method(instance, name, expr.name_hash, out),
            _ => {
                let ty = owner.builtin_type();
                let (key, methods) = (std::ptr::from_ref(ty).addr(), ty.methods);
                out.fill(Value::Native(
                    methods.get(hinted(expr, key, || methods.iter().position(|it| it.name == name))?)?,
                ));
                Some(Callee::Method)
            }
        }
    }

    /// Leaves the old value in `value`, as do the functions below.
    #[inline(always)]
    pub(super) fn store_directly(&self, frame: &Frame, target: &Expr, value: &mut Value) -> Option<()> {
        match &target.kind {
            ExprKind::Attribute(owner, name) => {
                store_attribute(self.peek(frame, owner)?, name, target.name_hash, value)
            }
            ExprKind::Subscript(owner, index) => {
                store_part(self.peek(frame, owner)?, self.simple_index(frame, index, &mut Scratch::default())?, value)
            }
            _ => None,
        }
    }
}

#[inline(never)]
fn find_method(instance: &Instance, name: &str, hash: u16, out: &mut Value) -> Option<Callee> {
    if instance.class.may_have(name_hash("__getattribute__")) || instance.attributes.lock().get(name).is_some() {
        return None;
    }
    out.fill(Value::Function(instance.class.plain_method(name, hash)?));
    Some(Callee::Method)
}

#[inline(always)]
fn store_attribute(owner: &Value, name: &Name, hash: u16, value: &mut Value) -> Option<()> {
    let Value::Instance(instance) = owner else { return None };
    if !is_in_no_cycle(value) || instance.class.may_guard_writes(hash) || name.starts_with("__") {
        return None;
    }
    exchange(instance.attributes.lock().place_for(name), value);
    Some(())
}

#[inline(always)]
pub(super) fn store_part(owner: &Value, index: &Value, value: &mut Value) -> Option<()> {
    match (owner, index) {
        _ if !is_in_no_cycle(value) => None,
        (Value::List(items), &Value::Int(index)) => {
            let items = &mut *items.lock();
            let position = position(index, items);
            items.get_mut(position).map(|item| exchange(item, value))
        }
        (Value::Dict(dict), _) => store_entry(&mut dict.lock(), index, value),
        _ => None,
    }
}

fn store_entry(dict: &mut Dict, key: &Value, value: &mut Value) -> Option<()> {
    let hash = quick_hash(key)?;
    match dict.find(hash, key) {
        Some(place) => exchange(place, value),
        None => _ = dict.insert(Key::new(key.clone(), None, hash), std::mem::take(value)),
    }
    Some(())
}

#[inline(always)]
fn is_in_no_cycle(value: &Value) -> bool {
    value.owns_nothing() || matches!(value, Value::Str(_))
}

/// Nothing is dropped under a lock.
#[inline(always)]
fn exchange(place: &mut Value, value: &mut Value) {
    if place.owns_nothing() { place.fill_from(value) } else { std::mem::swap(place, value) }
}
