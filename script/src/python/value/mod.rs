//! What an expression can evaluate to, in either scope.
//!
//! Values are shared through `Arc` and changed under a lock, so an engine is `Send`.
//! Invariant: no lock of a value is held while script code runs.

mod attributes;
mod builtin_type;
mod class;
mod convert;
mod cycles;
mod dict;
mod dropped;
mod function;
mod graph;
mod iter;
mod key;
mod native;
mod object;
mod placing;
mod range;
mod set;
mod small;
mod typed;
mod unsupported;

use std::any::Any;
use std::sync::Arc;

use fajin_vm::storage::View;
use num_bigint::BigInt;
use parking_lot::Mutex;

pub use self::attributes::{Attributes, Members};
pub use self::builtin_type::BuiltinType;
pub(crate) use self::class::{CLASS_METHOD, PROPERTY, STATIC_METHOD};
pub use self::class::{Class, Descriptor, Instance};
pub(crate) use self::cycles::Cycles;
pub use self::dict::Dict;
pub(crate) use self::dropped::Dropped;
pub(crate) use self::function::Member;
pub use self::function::{Annotation, BoundMethod, Cell, Function};
pub(crate) use self::graph::Shared;
pub use self::graph::{Graph, Holder, foreign_objects_under};
pub(crate) use self::iter::Steps;
pub use self::iter::{Iter, SharedIter};
pub use self::key::Key;
pub(crate) use self::key::{check_key, plain_hash, quick_hash, tuple_hash};
pub use self::native::{Args, Native, Run};
pub(crate) use self::object::cannot_set;
pub use self::object::{Marker, Memory, Object, Surroundings};
pub(crate) use self::placing::{FEW, Few, Scratch, placed};
pub(crate) use self::range::{RANGE, SLICE, position};
pub use self::range::{Range, Slice, wrap_index};
pub use self::set::Set;
pub use self::small::Small;
pub use self::typed::{NumberKind, TypedNumber};
pub use self::unsupported::Feature;
pub(crate) use self::unsupported::Unsupported;
use crate::error::Payload;
use crate::python::builtins;
pub use crate::python::builtins::{Bytes, Complex, FrozenSet};
use crate::python::eval::ModuleId;
use crate::python::seam::{Matrix, Place, Staged, Type};
pub use crate::string::Str;
use crate::{Error, Result, error, limits};

#[derive(Clone, Default)]
pub enum Value {
    #[default]
    None,
    Bool(bool),
    Int(i64),
    Float(f64),
    Typed(TypedNumber),
    Native(&'static Native),
    /// A built-in type, such as `int` or `ti.Vector`.
    Builtin(&'static BuiltinType),
    Module(ModuleId),
    /// Only for what does not fit an `i64`.
    BigInt(Arc<BigInt>),
    Str(Str),
    Tuple(Arc<[Value]>),
    List(Arc<Mutex<Vec<Value>>>),
    Dict(Arc<Mutex<Dict>>),
    Set(Arc<Mutex<Set>>),
    Function(Arc<Function>),
    Method(Arc<BoundMethod>),
    Class(Arc<Class>),
    Instance(Arc<Instance>),
    /// `ti.f32`, a vector type and so on.
    Type(Type),
    Matrix(Arc<Matrix>),
    /// A scalar that is known only when the kernel runs.
    Staged(Staged),
    /// A kernel's variable or a field's cell, not yet loaded.
    Place(Arc<Place>),
    Object(Arc<dyn Object>),
}

impl Value {
    pub fn tuple(items: impl IntoIterator<Item = Value>) -> Self {
        Self::Tuple(items.into_iter().collect())
    }

    #[inline]
    pub fn list(items: impl IntoIterator<Item = Value>) -> Self {
        Self::List(Arc::new(Mutex::new(items.into_iter().collect())))
    }

    pub fn object(object: impl Object) -> Self {
        Self::Object(Arc::new(object))
    }

    pub fn not_implemented() -> Self {
        Self::object(Marker { of: &builtins::NOT_IMPLEMENTED, text: "NotImplemented" })
    }

    pub fn ellipsis() -> Self {
        Self::object(Marker { of: &builtins::ELLIPSIS, text: "Ellipsis" })
    }

    pub fn is_not_implemented(&self) -> bool {
        matches!(self, Self::Object(object) if *object.builtin_type() == builtins::NOT_IMPLEMENTED)
    }

    pub fn is_ellipsis(&self) -> bool {
        *self.builtin_type() == builtins::ELLIPSIS
    }

    /// Whether it is an object of another Python.
    pub fn is_foreign(&self) -> bool {
        matches!(self, Self::Object(object) if object.identity().is_some())
    }

    /// The cells of an array of the engine's own NumPy.
    #[inline]
    pub fn view(&self) -> Option<&View> {
        if let Self::Object(object) = self { object.view() } else { None }
    }

    /// The kernel language's values have variants of their own only so that they are quick to tell.
    #[inline]
    pub fn as_object(&self) -> Option<&dyn Object> {
        Some(match self {
            Self::Object(object) => &**object,
            Self::Typed(number) => number,
            Self::Type(ty) => ty,
            Self::Matrix(matrix) => &**matrix,
            Self::Staged(staged) => staged,
            Self::Place(place) => &**place,
            _ => return None,
        })
    }

    #[inline]
    pub fn downcast<T: Object>(&self) -> Option<&T> {
        let Self::Object(object) = self else { return None };
        (&**object as &dyn Any).downcast_ref()
    }

    /// A plain function, or the one that a kernel or a func decorates.
    pub(crate) fn function(&self) -> Option<&Function> {
        if let Self::Function(function) = self { Some(function) } else { self.as_object()?.function() }
    }

    /// The memory of an array of another library, such as a tensor.
    #[inline]
    pub fn memory(&self) -> Option<Result<&Memory>> {
        if let Self::Object(object) = self { object.memory() } else { None }
    }

    /// `object` for an instance of a class.
    #[inline]
    pub fn builtin_type(&self) -> &'static BuiltinType {
        match self {
            Self::None => &builtins::NONE,
            Self::Bool(_) => &builtins::BOOL,
            Self::Int(_) | Self::BigInt(_) => &builtins::INT,
            Self::Float(_) => &builtins::FLOAT,
            Self::Str(_) => &builtins::STR,
            Self::Tuple(_) => &builtins::TUPLE,
            Self::List(_) => &builtins::LIST,
            Self::Dict(_) => &builtins::DICT,
            Self::Set(_) => &builtins::SET,
            Self::Function(_) => &builtins::FUNCTION,
            Self::Native(_) => &builtins::BUILTIN_FUNCTION,
            Self::Method(_) => &builtins::METHOD,
            Self::Builtin(_) | Self::Class(_) => &builtins::TYPE,
            Self::Module(_) => &builtins::MODULE,
            _ => self.as_object().map_or(&builtins::OBJECT, Object::builtin_type),
        }
    }

    /// The memory of NumPy's array, or of another library's.
    pub fn cells(&self) -> Option<&View> {
        self.view().or_else(|| Some(&self.memory()?.ok()?.view))
    }

    /// Whether it stands for a name of Taichi's that fajin lacks.
    pub fn is_unsupported(&self) -> bool {
        self.downcast::<Unsupported>().is_some()
    }

    pub fn type_name(&self) -> &str {
        match self {
            Self::Instance(instance) => &instance.class.name,
            _ => self.as_object().map_or(self.builtin_type().name, Object::type_name),
        }
    }

    /// The error for a value that is not what an operation takes.
    #[cold]
    pub fn expected(&self, what: &str) -> Error {
        match self {
            Self::Staged(_) | Self::Place(_) => {
                error!(TypeError, "expected {what} that is known when the kernel is compiled, found a run-time value")
            }
            _ if let Some(missing) = self.downcast::<Unsupported>() => missing.refusal(),
            _ => error!(TypeError, "expected {what}, found `{}`", self.type_name()),
        }
    }

    #[inline]
    pub fn is_none(&self) -> bool {
        matches!(self, Self::None)
    }

    /// None if the program's code may have a say.
    #[inline(always)]
    pub(crate) fn plain_truth(&self) -> Option<bool> {
        match self {
            Self::Bool(flag) => Some(*flag),
            Self::None => Some(false),
            Self::Int(int) => Some(*int != 0),
            Self::Float(float) => Some(*float != 0.0),
            Self::Typed(number) => Some(number.scalar().to_float() != 0.0),
            Self::List(items) => Some(!items.lock().is_empty()),
            Self::Object(object) => object.truth(),
            _ => None,
        }
    }

    /// True for real numbers that are known, and false for staged ones.
    #[inline]
    pub fn is_number(&self) -> bool {
        self.is_untyped_number() || matches!(self, Self::Typed(_))
    }

    #[inline]
    pub fn is_untyped_number(&self) -> bool {
        matches!(self, Self::Bool(_) | Self::Int(_) | Self::BigInt(_) | Self::Float(_))
    }

    /// The items of a tuple or a list.
    pub fn as_sequence(&self) -> Option<Arc<[Value]>> {
        match self {
            Self::Tuple(items) => Some(items.clone()),
            Self::List(items) => Some(items.lock().as_slice().into()),
            _ => None,
        }
    }

    /// None unless it is a tuple or a list. `read` must run none of the program's code.
    #[inline(always)]
    pub(crate) fn with_items<T>(&self, read: impl FnOnce(&[Value]) -> T) -> Option<T> {
        match self {
            Self::Tuple(items) => Some(read(items)),
            Self::List(items) => Some(read(&items.lock())),
            _ => None,
        }
    }

    /// The item of a tuple, a list or a dict. None also if finding it is not simple.
    #[inline(always)]
    pub(crate) fn with_part<T>(&self, index: &Self, read: impl FnOnce(&Self) -> T) -> Option<T> {
        match (self, index) {
            (Self::Dict(dict), _) => dict.lock().find(quick_hash(index)?, index).map(|value| read(value)),
            (_, &Self::Int(index)) => self.with_items(|items| items.get(position(index, items)).map(read))?,
            _ => None,
        }
    }

    /// Where a value that has an identity lives.
    #[inline]
    pub fn address(&self) -> Option<usize> {
        Some(match self {
            Self::Tuple(shared) => Arc::as_ptr(shared).addr(),
            Self::List(shared) => Arc::as_ptr(shared).addr(),
            Self::Dict(shared) => Arc::as_ptr(shared).addr(),
            Self::Set(shared) => Arc::as_ptr(shared).addr(),
            Self::Function(shared) => Arc::as_ptr(shared).addr(),
            Self::Native(native) => std::ptr::from_ref(*native).addr(),
            Self::Builtin(ty) => std::ptr::from_ref(*ty).addr(),
            Self::Method(shared) => Arc::as_ptr(shared).addr(),
            Self::Class(shared) => Arc::as_ptr(shared).addr(),
            Self::Instance(shared) => Arc::as_ptr(shared).addr(),
            Self::Matrix(shared) => Arc::as_ptr(shared).addr(),
            Self::Place(shared) => Arc::as_ptr(shared).addr(),
            Self::Object(shared) => shared.identity().map_or(Arc::as_ptr(shared).addr(), |own| Arc::as_ptr(own).addr()),
            _ => return None,
        })
    }

    /// Python's `is`. Numbers, strings and types of equal value are one object.
    pub fn is(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::None, Self::None) => true,
            (Self::Bool(a), Self::Bool(b)) => a == b,
            (Self::Int(a), Self::Int(b)) => a == b,
            (Self::BigInt(a), Self::BigInt(b)) => a == b,
            (Self::Float(a), Self::Float(b)) => a.to_bits() == b.to_bits(),
            (Self::Typed(a), Self::Typed(b)) => a.scalar() == b.scalar(),
            (Self::Str(a), Self::Str(b)) => **a == **b,
            (Self::Module(a), Self::Module(b)) => a == b,
            (Self::Type(a), Self::Type(b)) => a == b,
            _ if let (Some(a), Some(b)) = (self.downcast::<Marker>(), other.downcast()) => a == b,
            _ => self.address().is_some_and(|address| other.address() == Some(address)),
        }
    }
}

/// A program can link containers to any depth, so where the stack is low, the last owner of one empties it on a new one.
/// Functions, methods, classes and instances see to that themselves.
impl Drop for Value {
    #[inline]
    fn drop(&mut self) {
        let owners = match self {
            Self::Tuple(shared) => Arc::strong_count(shared),
            Self::List(shared) => Arc::strong_count(shared),
            Self::Dict(shared) => Arc::strong_count(shared),
            Self::Set(shared) => Arc::strong_count(shared),
            Self::Object(shared) => Arc::strong_count(shared),
            _ => return,
        };
        if owners == 1 && limits::is_stack_low() {
            self.empty_if_last();
        }
    }
}

impl Value {
    #[cold]
    fn empty_if_last(&mut self) {
        limits::with_stack(|| match self {
            Self::Tuple(items) => Arc::get_mut(items).into_iter().for_each(|items| items.fill(Self::None)),
            Self::List(items) => items.lock().clear(),
            Self::Dict(dict) => dict.lock().clear(),
            Self::Set(set) => *set.lock() = Set::default(),
            Self::Object(object) => *object = Arc::new(Marker { of: &builtins::OBJECT, text: "" }),
            _ => {}
        })
    }
}

impl Payload for Value {
    fn class_name(&self) -> &str {
        self.type_name()
    }

    fn duplicate(&self) -> Box<dyn Payload> {
        Box::new(self.clone())
    }
}

impl Error {
    /// The exception object, if a program raised or caught one.
    pub fn object(&self) -> Option<&Value> {
        (self.payload()? as &dyn Any).downcast_ref()
    }
}
