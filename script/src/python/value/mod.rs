//! What an expression can evaluate to, in either scope.
//!
//! Values are shared through `Arc` and changed under a lock, so an engine is `Send`.
//! Invariant: no lock of a value is held while script code runs.

mod attributes;
mod builtin_type;
mod class;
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
use fajin_vm::{Scalar, ScalarType};
use num_bigint::BigInt;
use num_traits::ToPrimitive;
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
use crate::source::Name;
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

    /// That of a NumPy array.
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

    /// That of an array of another library.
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

    #[inline]
    pub fn as_int(&self) -> Result<i64> {
        match *self {
            Self::Int(int) => Ok(int),
            Self::Bool(flag) => Ok(flag.into()),
            Self::BigInt(_) => Err(error!(OverflowError, "this integer does not fit in 64 bits")),
            _ => self.int_in_disguise(),
        }
    }

    fn int_in_disguise(&self) -> Result<i64> {
        let cell = match self {
            Self::Typed(number) => Some(number.scalar()),
            _ => self.view().and_then(|view| view.get(&[]).ok()),
        };
        match cell.filter(|cell| !cell.ty().is_float()) {
            Some(cell) => Self::from(cell).as_int(),
            None => self.enum_int().ok_or_else(|| self.expected("an integer")),
        }
    }

    /// The integer that a member of an `IntEnum` stands for.
    pub(crate) fn enum_int(&self) -> Option<i64> {
        let Self::Instance(instance) = self else { return None };
        if let Self::Int(int) = instance.attributes.lock().get("_int_")? { Some(*int) } else { None }
    }

    pub fn as_big_int(&self) -> Result<BigInt> {
        match self {
            Self::BigInt(int) => Ok((**int).clone()),
            Self::Typed(number) if !self.is_float() => Ok(number.scalar().to_int().into()),
            _ => self.as_int().map(BigInt::from),
        }
    }

    /// A count or a size.
    pub fn as_size(&self) -> Result<usize> {
        let int = self.as_int()?;
        usize::try_from(int).map_err(|_| error!(ValueError, "expected a size, found the negative number {int}"))
    }

    #[inline]
    pub fn as_float(&self) -> Result<f64> {
        match self {
            Self::Float(float) => Ok(*float),
            Self::Int(_) | Self::Bool(_) => Ok(self.as_int()? as f64),
            Self::BigInt(int) => (int.to_f64().filter(|float| float.is_finite()))
                .ok_or_else(|| error!(OverflowError, "int too large to convert to float")),
            Self::Typed(number) => Ok(number.scalar().to_float()),
            _ if let Some(Ok(cell)) = self.view().map(|view| view.get(&[])) => Ok(cell.to_float()),
            _ => self.enum_int().map(|int| int as f64).ok_or_else(|| self.expected("a number")),
        }
    }

    pub fn as_str(&self) -> Result<&str> {
        match self {
            Self::Str(text) => Ok(text),
            _ => Err(self.expected("a string")),
        }
    }

    /// The name of a member, a field or an axis, which is copied into many other texts.
    pub fn as_name(&self) -> Result<Name> {
        limits::check_name(self.as_str()?).map(Name::from)
    }

    /// Converts a number as a kernel's cast would.
    #[inline]
    pub fn to_scalar(&self, ty: ScalarType) -> Result<Scalar> {
        Ok(match self {
            Self::Float(float) => Scalar::from_float(ty, *float),
            Self::Int(int) => Scalar::from_int(ty, (*int).into()),
            Self::Bool(flag) => Scalar::from_int(ty, (*flag).into()),
            Self::Typed(number) => number.scalar().cast(ty),
            Self::BigInt(int) if !ty.is_float() => {
                let exact = int.to_u64().ok_or_else(|| error!(OverflowError, "{int} does not fit in 64 bits"))?;
                Scalar::from_int(ty, exact.into())
            }
            _ => Scalar::from_float(ty, self.as_float()?),
        })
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

macro_rules! value_from {
    ($($from:ty => |$source:ident| $value:expr,)*) => {$(
        impl From<$from> for Value {
            #[inline]
            fn from($source: $from) -> Self {
                $value
            }
        }
    )*};
}

value_from! {
    () => |_nothing| Self::None,
    bool => |flag| Self::Bool(flag),
    i64 => |int| Self::Int(int),
    usize => |size| Self::from(size as i128),
    i128 => |int| i64::try_from(int).map_or_else(|_| Self::BigInt(Arc::new(int.into())), Self::Int),
    BigInt => |int| int.to_i64().map_or_else(|| Self::BigInt(Arc::new(int)), Self::Int),
    f64 => |float| Self::Float(float),
    &str => |text| Self::Str(text.into()),
    String => |text| Self::Str(text.into()),
    Name => |name| Self::Str((*name).into()),
    Dict => |dict| Self::Dict(Arc::new(Mutex::new(dict))),
    Set => |set| Self::Set(Arc::new(Mutex::new(set))),
    ScalarType => |ty| Self::Type(Type::Scalar(ty)),
    Scalar => |scalar| if scalar.ty().is_float() { scalar.to_float().into() } else { scalar.to_int().into() },
    Matrix => |matrix| Self::Matrix(Arc::new(matrix)),
    Staged => |staged| Self::Staged(staged),
    Place => |place| Self::Place(Arc::new(place)),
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
