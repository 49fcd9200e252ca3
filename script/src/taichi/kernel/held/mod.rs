//! The ndarrays that a kernel reaches other than as arguments, such as `self.pair.old` or `buffers[0]`.
//!
//! Staging notes how it came by each object. The reads that led to an array become a short program, which each call
//! runs again to find the arrays that are held now. An instance fits the call if those have the types and shapes that
//! it was staged for, and if the reads that gave one object still do.
//!
//! Invariant: an instance keeps none of those objects alive, apart from its own tables of constants.

mod reads;

use std::any::Any;
use std::hash::{BuildHasher, Hash, Hasher};
use std::sync::{Arc, Weak};

use fajin_compiler::ArrayType;
use fajin_vm::storage::View;
use parking_lot::Mutex;
use rustc_hash::FxBuildHasher;

pub use self::reads::Reads;
use super::compiled::is_stop;
use super::template::TemplateKey;
use crate::python::eval::Values;
use crate::python::value::{Args, Surroundings, Value};
use crate::source::Name;
use crate::taichi::data::{ArrayKind, Ndarray};
use crate::{Interp, Result, limits};

/// A way to come by an object, from the operands of a read.
#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Access {
    Attribute(Name),
    /// These three are for an object of another Python, which cannot be seen through. A call's last operands have
    /// these keywords.
    Item,
    Call(Vec<Name>),
    AllItems,
}

#[derive(Clone, PartialEq, Eq, Hash)]
enum Operation {
    Access(Access),
    Argument(usize),
    /// Its operand, an array that belongs to the instance.
    Own,
    Cell(ByAddress<Mutex<Option<Value>>>),
    /// A name around a function of another Python.
    Surrounding(ByAddress<dyn Any + Send + Sync>, Name),
    /// Of a tuple, a list or a dict. The kernel may have counted from its end, or gone through all of it.
    Part {
        position: usize,
        length: usize,
    },
    Receiver,
}

struct ByAddress<T: ?Sized>(Weak<T>);

impl<T: ?Sized> Clone for ByAddress<T> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<T: ?Sized> PartialEq for ByAddress<T> {
    fn eq(&self, other: &Self) -> bool {
        self.0.ptr_eq(&other.0)
    }
}

impl<T: ?Sized> Eq for ByAddress<T> {}

impl<T: ?Sized> Hash for ByAddress<T> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.0.as_ptr().addr().hash(state);
    }
}

/// Objects are numbered in the order in which they are first found.
#[derive(Clone)]
enum Operand {
    Plain(Value),
    Object(usize),
}

struct Read {
    operation: Operation,
    operands: Vec<Operand>,
    /// For a part of a dict.
    key: Option<TemplateKey>,
    /// The object that it gives, which an earlier read may have found too.
    result: usize,
}

/// All that staging can learn of an array.
#[derive(Hash)]
struct Pattern {
    ty: ArrayType,
    kind: ArrayKind,
    shape: Box<[usize]>,
    has_derivatives: [bool; 2],
}

impl Pattern {
    fn of(Ndarray { view, kind, derivatives, .. }: &Ndarray) -> Self {
        let has_derivatives = derivatives.each_ref().map(Option::is_some);
        Self { ty: kind.type_of(view), kind: kind.clone(), shape: view.shape().into(), has_derivatives }
    }

    fn fits(&self, Ndarray { view, kind, derivatives, .. }: &Ndarray) -> bool {
        self.kind == *kind
            && *self.shape == *view.shape()
            && self.has_derivatives == derivatives.each_ref().map(Option::is_some)
            && self.ty == kind.type_of(view)
    }
}

/// Tells objects apart. Staging knows an array by its view.
fn identity(value: &Value) -> Option<usize> {
    value.downcast::<Ndarray>().map(|array| Arc::as_ptr(&array.view).addr()).or_else(|| value.address())
}

/// Another Python's container is a new copy at each read, so it is known by the objects in it.
fn leads_to_the_same(a: &Value, b: &Value, depth: u32) -> bool {
    let parts = |value: &Value| match value {
        Value::Dict(dict) => Some(dict.lock().values().cloned().collect()),
        _ => value.as_sequence(),
    };
    identity(a) == identity(b)
        || depth > 0
            && parts(a).zip(parts(b)).is_some_and(|(a, b)| {
                a.len() == b.len() && a.iter().zip(&*b).all(|(a, b)| leads_to_the_same(a, b, depth - 1))
            })
}

#[derive(Default)]
pub struct Held {
    reads: Vec<Read>,
    /// The objects that are arrays.
    patterns: Vec<(usize, Pattern)>,
    /// The object that is each of the launch's views, after those of the arguments.
    views: Vec<usize>,
    /// Whether some array came by a way that cannot be taken again. Each call is then staged afresh.
    is_lost: bool,
}

impl Held {
    pub fn can_be_found_again(&self) -> bool {
        !self.is_lost
    }

    pub fn most_objects(&self) -> usize {
        self.reads.len()
    }

    /// Tells apart the instances that one kernel has for the same arguments.
    pub fn fingerprint(&self) -> u64 {
        let reads = Vec::from_iter(self.reads.iter().map(|read| read.result));
        FxBuildHasher.hash_one((reads, &self.patterns))
    }

    /// Gives `add` the views of the arrays that are held now, unless the instance does not fit them.
    /// `objects` is room to work in.
    #[inline]
    pub fn find(
        &self,
        interp: &mut Interp,
        arguments: &[Value],
        objects: &mut Vec<Value>,
        mut add: impl FnMut(&View),
    ) -> Result<bool> {
        if self.reads.is_empty() {
            return Ok(!self.is_lost);
        }
        let fits = self.read_all(interp, arguments, objects);
        if let Ok(true) = fits {
            self.views.iter().filter_map(|&object| objects[object].downcast()).for_each(|a: &Ndarray| add(&a.view));
        }
        objects.clear();
        fits
    }

    fn read_all(&self, interp: &mut Interp, arguments: &[Value], objects: &mut Vec<Value>) -> Result<bool> {
        for read in &self.reads {
            // Staging again will meet the error too, and say where it is.
            let found =
                read.repeat(interp, arguments, objects).or_else(|e| if is_stop(&e) { Err(e) } else { Ok(None) });
            match (found?, objects.get(read.result)) {
                (Some(found), None) => objects.push(found),
                (Some(found), Some(known)) if leads_to_the_same(&found, known, limits::KEY_NESTING) => {}
                // The variable was the kernel's own.
                (None, Some(_)) if matches!(&read.operation, Operation::Cell(cell) if cell.0.strong_count() == 0) => {}
                _ => return Ok(false),
            }
        }
        Ok(self.patterns.iter().all(|(object, pattern)| objects[*object].downcast().is_some_and(|a| pattern.fits(a))))
    }
}

impl Read {
    fn repeat(&self, interp: &mut Interp, arguments: &[Value], objects: &[Value]) -> Result<Option<Value>> {
        let operand = |position: usize| match &self.operands[position] {
            Operand::Plain(value) => value,
            Operand::Object(number) => &objects[*number],
        };
        Ok(match &self.operation {
            Operation::Argument(position) => Some(arguments[*position].clone()),
            Operation::Own => Some(operand(0).clone()),
            Operation::Cell(cell) => cell.0.upgrade().and_then(|cell| cell.lock().clone()),
            Operation::Surrounding(names, name) => Surroundings::look_up(&names.0, interp, name).unwrap_or(Ok(None))?,
            Operation::Access(Access::Attribute(name)) => interp.optional_attribute(operand(0), name)?,
            Operation::Access(Access::Item) => Some(interp.item(operand(0), operand(1))?),
            Operation::Access(Access::AllItems) => Some(Value::tuple(interp.collect(operand(0))?)),
            Operation::Access(Access::Call(names)) => {
                let given: Values = (1..self.operands.len()).map(|position| operand(position).clone()).collect();
                let (positional, named) = given.split_at(given.len() - names.len());
                let keywords = Vec::from_iter(names.iter().cloned().zip(named.iter().cloned()));
                Some(interp.call(operand(0), Args { keywords: &keywords, ..Args::new(positional) })?)
            }
            &Operation::Part { position, length } => {
                let pick = |items: &[Value]| (items.len() == length).then(|| items[position].clone());
                match (operand(0), &self.key) {
                    (Value::Tuple(items), None) => pick(items),
                    (Value::List(items), None) => pick(&items.lock()),
                    (Value::Dict(dict), Some(wanted)) => {
                        let dict = dict.lock();
                        let entry = dict.get_index(position).filter(|_| dict.len() == length);
                        entry.filter(|(key, _)| wanted.matches(key.value())).map(|(_, item)| item.clone())
                    }
                    _ => None,
                }
            }
            Operation::Receiver => match operand(0) {
                Value::Method(method) => Some(method.receiver.clone()),
                _ => None,
            },
        })
    }
}
