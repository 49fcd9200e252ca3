//! A picture of all that a program's globals lead to, which keeps none of it alive.
//!
//! Each value that has an identity is a *node*, with a *mark* for what is in each of its *slots*. Two pictures of one
//! program show what it has changed in between, and those of two versions what was edited.

use std::any::Any;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash};
use std::sync::Arc;

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

use crate::Interp;
use crate::python::value::{Bytes, Complex, Range, Value};
use crate::source::Name;
use crate::taichi::data::Type;

/// A tuple of at most so many plain values, itself and those in it too, is plain.
const PLAIN_TUPLE: usize = 64;

/// How deep lists of plain values may nest and still be compared with those of another version.
const PLAIN_NESTING: u32 = 2;

/// The address of a node, which is even, or the hash of a plain value, which is made odd.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Mark(u64);

pub fn hash_of(value: impl Hash) -> u64 {
    BuildHasherDefault::<DefaultHasher>::new().hash_one(value)
}

impl Mark {
    pub fn at(address: usize) -> Self {
        Self(address as u64)
    }

    pub fn of(interp: &Interp, value: &Value) -> Self {
        match (plain_hash(interp, value, &mut { PLAIN_TUPLE }), value) {
            (Some(hash), _) => Self(hash | 1),
            (_, Value::Type(Type::Struct(layout))) => Self::at(Arc::as_ptr(layout).addr()),
            _ => Self::at(value.address().unwrap_or_default()),
        }
    }

    pub fn is_plain(self) -> bool {
        self.0 & 1 == 1
    }
}

fn plain_hash(interp: &Interp, value: &Value, room: &mut usize) -> Option<u64> {
    *room = room.checked_sub(1)?;
    let hash = match value {
        Value::None => 0,
        Value::Bool(flag) => (*flag).into(),
        Value::Int(int) => *int as u64,
        Value::Float(float) => float.to_bits(),
        Value::Typed(number) => hash_of((number.scalar().ty(), number.scalar().word())),
        Value::BigInt(int) => hash_of(int),
        Value::Str(text) => hash_of(&**text),
        Value::Native(_) | Value::Builtin(_) => value.address()? as u64,
        Value::Module(id) => hash_of(&interp.globals(*id).name),
        Value::Type(ty @ (Type::Scalar(_) | Type::Matrix(..))) => hash_of(ty.to_string()),
        Value::Tuple(items) => {
            items.iter().try_fold(0, |all, it| Some(hash_of((all, plain_hash(interp, it, room)?))))?
        }
        _ if let Some(Bytes(bytes)) = value.downcast() => hash_of(bytes),
        _ if let Some(Complex { real, imaginary }) = value.downcast() => hash_of([real.to_bits(), imaginary.to_bits()]),
        _ if let Some(Range { start, stop, step }) = value.downcast() => hash_of([start, stop, step]),
        _ => return None,
    };
    Some(hash_of((std::mem::discriminant(value), hash)))
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Slot {
    /// A global or an attribute.
    Name(Name),
    /// A variable of a closure.
    Cell(Name),
    /// The value of a key.
    Key(Mark),
    Index(usize),
    /// A part that the program cannot replace: a class, a default, or a key that is a node.
    Fixed(usize),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    /// A module, a class or a function, which is known by its name.
    Definition,
    Instance,
    Dict,
    List,
    Set,
    /// A field or an ndarray.
    Data,
    NumPy,
    /// Any other, which is carried as a whole if anything in it has changed.
    Whole,
}

pub struct Node {
    pub kind: Kind,
    /// What its twin in another version must have too.
    pub label: u64,
    /// A hash of the state that is not in its slots, such as how far a generator has run.
    pub digest: u64,
    /// For a field or an ndarray, a hash of its type and of the text that made it.
    pub declaration: u64,
    /// The slot of each mark. Empty if the slots are just the indices, as in a list.
    pub slots: Vec<Slot>,
    pub marks: Vec<Mark>,
    /// How many slots hold it.
    pub holders: usize,
    /// A weak reference, which keeps its address from being used again.
    pub _guard: Box<dyn Any + Send + Sync>,
}

impl Node {
    pub fn entries(&self) -> impl Iterator<Item = (Slot, Mark)> {
        let slot = |position| self.slots.get(position).cloned().unwrap_or(Slot::Index(position));
        self.marks.iter().enumerate().map(move |(position, &mark)| (slot(position), mark))
    }

    pub fn has_indices(&self) -> bool {
        self.slots.is_empty()
    }

    /// Whether a node of another version has other slots, or other plain values in them.
    pub fn differs_plainly_from(&self, other: &Self) -> bool {
        (self.marks.len(), &self.slots) != (other.marks.len(), &other.slots)
            || self
                .marks
                .iter()
                .zip(&other.marks)
                .any(|(own, other)| own != other && (own.is_plain() || other.is_plain()))
    }

    pub fn by_slot(&self) -> IndexMap<Slot, Mark, FxBuildHasher> {
        self.entries().collect()
    }

    /// Whether it still holds the same values. A change inside one of those does not count.
    pub fn is_like(&self, other: &Self) -> bool {
        (self.digest, &self.marks, &self.slots) == (other.digest, &other.marks, &other.slots)
    }
}

#[derive(Default)]
pub struct Picture(pub IndexMap<Mark, Node, FxBuildHasher>);

impl Picture {
    /// A hash that can be compared with another version's. None unless it is plain, or a container of what is.
    pub fn content(&self, mark: Mark) -> Option<u64> {
        self.content_within(mark, PLAIN_NESTING)
    }

    fn content_within(&self, mark: Mark, nesting: u32) -> Option<u64> {
        if mark.is_plain() {
            return Some(mark.0);
        }
        let node = self.0.get(&mark).filter(|it| !matches!(it.kind, Kind::Definition | Kind::Instance | Kind::Data))?;
        let (inner, start) = (nesting.checked_sub(1)?, hash_of((node.label, node.digest, &node.slots)));
        node.marks.iter().try_fold(start, |all, &part| Some(hash_of((all, self.content_within(part, inner)?))))
    }
}
