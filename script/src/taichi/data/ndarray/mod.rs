//! Ndarrays: a view of memory, the shape of its elements, and names for its axes.
//!
//! A slice or a transpose of an ndarray, or of a dense field, is another ndarray over the same memory.

mod annotation;
pub(crate) mod field_cells;
mod names;
pub(crate) mod transfer;

use std::fmt;
use std::sync::{Arc, OnceLock};

use fajin_vm::ScalarType;
use fajin_vm::storage::{Budget, StorageError, View};
use smallvec::SmallVec;

pub use self::annotation::{ArrayAnnotation, ElementPattern, is_array};
pub(crate) use self::names::{Names, Order};
pub use self::transfer::tensor;
use super::constructors::{of_dtype, of_matrices, of_vectors};
use super::{Derivative, Element, Field, Shape, Type, count_indices, spread_index};
use crate::python::value::{Args, BuiltinType, Iter, Marker, Native, Object, Slice, Value, wrap_index};
use crate::taichi::views::{from_cells, shape_text, subscript};
use crate::{Interp, Result, bail, error};

type Extents = SmallVec<[usize; 4]>;

/// All that is static about an array in a kernel.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct ArrayKind {
    pub scalar: ScalarType,
    /// None for scalars.
    pub element: Option<Shape>,
    pub names: Names,
}

impl ArrayKind {
    pub fn new(ty: &Type, names: Names) -> Result<Self> {
        element_shape(ty).map(|(element, scalar)| Self { scalar, element, names })
    }

    pub fn over(view: &View, element_rank: usize) -> Result<Self> {
        let rank = view.shape().len() - element_rank;
        Ok(Self {
            scalar: view.ty(),
            element: Shape::with_extents(&view.shape()[rank..])?,
            names: Names::unnamed(rank),
        })
    }

    /// Without the element's axes.
    pub fn rank(&self) -> usize {
        self.names.rank()
    }

    pub fn element_type(&self) -> Type {
        Type::shaped(self.element, self.scalar)
    }

    pub fn element_extents(&self) -> SmallVec<[usize; 2]> {
        self.element.map(Shape::extents).unwrap_or_default()
    }

    pub fn builtin_type(&self) -> &'static BuiltinType {
        match self.element {
            None => &SCALAR_NDARRAY,
            Some(Shape::Vector(_)) => &VECTOR_NDARRAY,
            Some(Shape::Matrix(..)) => &MATRIX_NDARRAY,
            Some(Shape::Tensor(_)) => &NDARRAY,
        }
    }

    pub fn attribute(&self, name: &str) -> Result<Option<Value>> {
        Ok(match name {
            "dtype" => Some(self.scalar.into()),
            "element_type" => Some(Value::Type(self.element_type())),
            "element_shape" => Some(Value::tuple(self.element_extents().into_iter().map(Value::from))),
            "names" => Some(self.names.to_value()),
            _ => self.element.and_then(|shape| shape.attribute(name)),
        })
    }

    pub fn check_index_count(&self, count: usize) -> Result<()> {
        if count != self.rank() {
            let error = error!(TaichiIndexError, "this array takes {}, not {count}", count_indices(self.rank()));
            return Err(if self.rank() == 0 { error.with_help("its one element is `[None]`") } else { error });
        }
        Ok(())
    }
}

impl fmt::Display for ArrayKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "a {}-D array of {}", self.rank(), self.element_type())?;
        if self.names == Names::unnamed(self.rank()) { Ok(()) } else { write!(f, " with the axes {}", self.names) }
    }
}

#[derive(Clone)]
pub struct Ndarray {
    /// Its last axes are the element's. A kernel that reaches the array as a global knows it by this address.
    pub(crate) view: Arc<View>,
    pub(crate) kind: ArrayKind,
    /// Its `grad` and its `dual`, of the same shape. A view of the array has the same view of them.
    pub(crate) derivatives: [Option<Arc<View>>; 2],
    /// The same as values. They are made once, so that they have identities.
    derivative_values: [OnceLock<Value>; 2],
}

impl Ndarray {
    /// Makes an array of zeros from the options that every `ndarray()` takes.
    pub fn create(interp: &mut Interp, ty: Type, options: Args) -> Result<Value> {
        let ([shape], [needs_grad, names, needs_dual]) =
            options.bind(["shape"], ["needs_grad", "names", "needs_dual"])?;
        if !interp.taichi.settings.is_initialised {
            bail!(TaichiRuntimeError, "call `ti.init()` before making an ndarray");
        }
        let shape = extents(shape)?;
        let names = names.map_or(Ok(Names::unnamed(shape.len())), |names| Names::of(names)?.for_rank(shape.len()))?;
        let mut array = Self::zeros(interp, ArrayKind::new(&ty, names)?, &shape)?;
        for (flag, derivative) in [needs_grad, needs_dual].into_iter().zip(&mut array.derivatives) {
            if !flag.map_or(Ok(false), |flag| interp.truth(flag))? {
                continue;
            } else if !array.kind.scalar.is_float() {
                bail!(
                    TaichiRuntimeError,
                    "{ty} is not supported for ndarray with `needs_grad` or `needs_dual`: only floats are"
                );
            }
            *derivative = Some(Self::zeros(interp, array.kind.clone(), &shape)?.view);
        }
        Ok(Value::object(array))
    }

    fn plain(view: Arc<View>, kind: ArrayKind) -> Self {
        Self { view, kind, derivatives: [None, None], derivative_values: Default::default() }
    }

    pub(crate) fn derivative(&self, kind: Derivative) -> Option<Self> {
        self.derivatives[kind as usize].clone().map(|view| Self::plain(view, self.kind.clone()))
    }

    pub(super) fn derivative_value(&self, kind: Derivative) -> Option<Value> {
        let derivative = self.derivative(kind)?;
        Some(self.derivative_values[kind as usize].get_or_init(|| Value::object(derivative)).clone())
    }

    fn zeros(interp: &mut Interp, kind: ArrayKind, shape: &[usize]) -> Result<Self> {
        interp.require_host("make an array")?;
        let shape = [shape, &kind.element_extents()].concat();
        new_array(interp, View::zeros, kind.scalar, &shape).map(|view| Self::plain(Arc::new(view), kind))
    }

    /// Takes the last `element_rank` axes of a view, which must have that many, as the element.
    pub(crate) fn over(view: View, element_rank: usize) -> Result<Self> {
        ArrayKind::over(&view, element_rank).map(|kind| Self::plain(Arc::new(view), kind))
    }

    /// The field's own memory, indexed from zero. None if strides cannot describe it.
    fn of_field(interp: &mut Interp, field: &Field) -> Result<Option<Self>> {
        let (stored, kind) = (field.stored(interp)?, field.kind()?);
        Ok(stored.view(&field.ty).map(|view| Self::plain(view.clone(), kind)))
    }

    /// An array with the field's memory and the field's indices.
    pub(super) fn viewing(interp: &mut Interp, field: &Field) -> Result<Self> {
        let has_offset = field.stored(interp)?.leaves[0].origin().iter().any(|&first| first != 0);
        let mut array = Self::of_field(interp, field)?.filter(|_| !has_offset).ok_or_else(|| {
            error!(
                TypeError,
                "the field `{}` is sparse, blocked, quantised or has an offset, so it is not an array", field.name
            )
            .with_help("copy it with `ti.tensor(...)`, or pass it to a kernel as a `ti.template()`")
        })?;
        for kind in Derivative::ALL {
            let Some(derivative) = field.placed_derivative(kind) else { continue };
            // This checks its shape.
            field.components[0].derivative_cells(interp, kind)?;
            let derivative = derivative.downcast().expect("the derivative of a field is a field");
            array.derivatives[kind as usize] = Some(Self::viewing(interp, derivative)?.view);
        }
        Ok(array)
    }

    fn shape(&self) -> &[usize] {
        &self.view.shape()[..self.kind.rank()]
    }

    fn with_view(&self, change: impl Fn(&View) -> View, names: Names) -> Self {
        let changed = |view: &Arc<View>| Arc::new(change(view));
        let derivatives = self.derivatives.each_ref().map(|view| view.as_ref().map(changed));
        Self { derivatives, ..Self::plain(changed(&self.view), ArrayKind { names, ..self.kind }) }
    }

    fn named(&self, names: Names) -> Self {
        self.with_view(View::clone, names)
    }

    fn permuted(&self, order: &[usize]) -> Self {
        let all: Order = order.iter().copied().chain(order.len()..self.view.shape().len()).collect();
        self.with_view(|view| view.permuted(&all), self.kind.names.picked(order.iter().copied().map(Some)))
    }

    pub(super) fn transposed(&self, interp: &Interp) -> Result<Value> {
        interp.require_host(MAKE_A_VIEW)?;
        Ok(Value::object(self.permuted(&Order::from_iter((0..self.kind.rank()).rev()))))
    }

    pub(super) fn aligned(&self, interp: &Interp, names: Args) -> Result<Value> {
        interp.require_host(MAKE_A_VIEW)?;
        Ok(Value::object(self.permuted(&self.kind.names.aligned(names)?)))
    }

    fn sliced(&self, index: &Value) -> Result<Self> {
        let (view, axes) = subscript(&self.view, self.kind.rank(), index)?;
        let rank = view.shape().len() - self.kind.element_extents().len();
        let kind = ArrayKind { names: self.kind.names.picked(axes.into_iter().take(rank)), ..self.kind };
        let mut sliced = Self::plain(Arc::new(view), kind);
        for (part, whole) in sliced.derivatives.iter_mut().zip(&self.derivatives) {
            if let Some(whole) = whole {
                *part = Some(Arc::new(subscript(whole, self.kind.rank(), index)?.0));
            }
        }
        Ok(sliced)
    }

    fn element(&self, index: &Value) -> Result<Element> {
        let indices = spread_index(index)?;
        self.kind.check_index_count(indices.len())?;
        let position = |(index, &extent)| wrap_index(index, extent, "array");
        Ok(Element::of_array(self.view.clone(), indices.iter().zip(self.shape()).map(position).collect::<Result<_>>()?))
    }

    /// Whether a subscript means several elements.
    fn is_sliced_by(&self, index: &Value) -> Result<bool> {
        Ok(has_slice(index) || (!index.is_none() && spread_index(index)?.len() < self.kind.rank()))
    }

    fn fill(&self, interp: &mut Interp, value: &Value) -> Result<()> {
        let leaves = self.kind.element_type().flatten(interp, value)?;
        let leaves = leaves.iter().map(|leaf| leaf.to_scalar(self.kind.scalar)).collect::<Result<Vec<_>>>()?;
        let element = from_cells(interp, self.kind.scalar, &self.kind.element_extents(), leaves)?;
        interp.copy_cells(&self.view, &element)
    }
}

type Allocate = fn(ScalarType, &[usize], &Arc<Budget>) -> Result<View, StorageError>;

fn new_array(interp: &mut Interp, allocate: Allocate, ty: ScalarType, shape: &[usize]) -> Result<View> {
    (interp.allocate(|interp| allocate(ty, shape, &interp.budget)))
        .map_err(|error| error!(TaichiRuntimeError, "cannot allocate an array of shape {}: {error}", shape_text(shape)))
}

const MAKE_A_VIEW: &str = "make a view of an array; pass the view as an argument";

/// Whether a subscript has a slice or `...` in it.
pub(crate) fn has_slice(index: &Value) -> bool {
    let is_slice = |part: &Value| part.downcast::<Slice>().is_some() || part.downcast::<Marker>().is_some();
    if let Value::Tuple(parts) = index { parts.iter().any(is_slice) } else { is_slice(index) }
}

fn element_shape(ty: &Type) -> Result<(Option<Shape>, ScalarType)> {
    match *ty {
        Type::Scalar(scalar) => Ok((None, scalar)),
        Type::Matrix(shape, scalar) => Ok((Some(shape), scalar)),
        Type::Struct(_) => bail!(TypeError, "an array holds scalars, vectors or matrices, not structs"),
    }
}

fn extents(shape: &Value) -> Result<Extents> {
    spread_index(shape)?.iter().map(Value::as_size).collect()
}

const fn described(name: &'static str, doc: &'static str) -> BuiltinType {
    BuiltinType::new(name, doc)
        .with_protocols(BuiltinType::INDEXED)
        .with_methods(METHODS)
        .with_attributes("shape dtype names element_type element_shape grad dual T")
}

pub static NDARRAY: BuiltinType = described("Ndarray", "A dense array that a kernel takes as an argument.");

pub static SCALAR_NDARRAY: BuiltinType = described("ScalarNdarray", "An ndarray of scalars.")
    .deriving(&NDARRAY)
    .made_by(|interp, args| of_dtype(interp, args, Ndarray::create));

pub static VECTOR_NDARRAY: BuiltinType = described("VectorNdarray", "An ndarray of vectors.")
    .deriving(&NDARRAY)
    .made_by(|interp, args| of_vectors(interp, args, Ndarray::create));

pub static MATRIX_NDARRAY: BuiltinType = described("MatrixNdarray", "An ndarray of matrices.")
    .deriving(&NDARRAY)
    .made_by(|interp, args| of_matrices(interp, args, Ndarray::create));

const METHODS: &[Native] = &[
    Native::new("fill", |interp, args| {
        let (array, rest) = args.receiver::<Ndarray>()?;
        let ([value], []) = rest.bind(["val"], [])?;
        if interp.is_staging() {
            return interp.capture(array).fill(interp, value).map(Value::from);
        }
        array.fill(interp, value)?;
        transfer::note_filled(interp, &args.positional[0], value).map(Value::from)
    }),
    Native::new("rename", |interp, args| {
        let (array, names) = args.receiver::<Ndarray>()?;
        interp.require_host(MAKE_A_VIEW)?;
        Ok(Value::object(array.named(array.kind.names.renamed(names)?)))
    }),
    Native::new("align_to", |interp, args| {
        args.receiver::<Ndarray>().and_then(|(array, names)| array.aligned(interp, names))
    }),
    Native::new("copy_from", transfer::copy_from),
    Native::new("from_numpy", transfer::from_numpy),
    Native::new("to_numpy", transfer::to_numpy),
];

impl Object for Ndarray {
    fn builtin_type(&self) -> &'static BuiltinType {
        self.kind.builtin_type()
    }

    fn repr(&self, _: &mut Interp) -> Result<String> {
        Ok(format!("<ndarray of {} with shape {}>", self.kind.element_type(), shape_text(self.shape())))
    }

    fn attribute(&self, interp: &mut Interp, name: &str) -> Result<Option<Value>> {
        match name {
            "shape" => Ok(Some(Value::tuple(self.shape().iter().map(|&extent| extent.into())))),
            "T" => self.transposed(interp).map(Some),
            _ if let Some(kind) = Derivative::named(name) => Ok(Some(self.derivative_value(kind).unwrap_or_default())),
            _ => self.kind.attribute(name),
        }
    }

    fn item(&self, interp: &mut Interp, index: &Value) -> Result<Value> {
        if interp.is_staging() {
            interp.capture(self).item(interp, index)
        } else if self.is_sliced_by(index)? {
            self.sliced(index).map(Value::object)
        } else {
            self.element(index)?.read(&self.kind.element_type())
        }
    }

    fn set_item(&self, interp: &mut Interp, index: &Value, value: Value) -> Result<()> {
        if interp.is_staging() {
            interp.capture(self).set_item(interp, index, value)
        } else if !self.is_sliced_by(index)? {
            self.element(index)?.set(&self.kind.element_type().flatten(interp, &value)?)
        } else if value.is_number() || matches!(value, Value::Matrix(_)) {
            interp.call_method(&Value::object(self.sliced(index)?), "fill", &[value]).map(drop)
        } else {
            transfer::copy(interp, &Value::object(self.sliced(index)?), &value)
        }
    }

    fn iterate(&self, _: &mut Interp) -> Result<Iter> {
        Err(error!(TypeError, "only a `for` statement in a kernel can loop over an ndarray")
            .with_help("loop over its `to_numpy()` instead"))
    }
}
