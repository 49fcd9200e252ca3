//! Ndarrays: a view of memory, the shape of its elements, and names for its axes.
//!
//! A slice or a transpose of an ndarray, or of a dense field, is another ndarray over the same memory.

mod annotation;
pub(crate) mod field_cells;
mod kind;
mod members;
mod names;
mod pattern;
mod record;
pub(crate) mod transfer;

use std::sync::{Arc, OnceLock};

use fajin_vm::storage::{Budget, StorageError, View};
use fajin_vm::{Scalar, ScalarType};
use smallvec::SmallVec;

pub use self::annotation::{ArrayAnnotation, is_array};
pub(crate) use self::kind::ArrayKind;
pub(crate) use self::members::members_of;
pub(crate) use self::names::{Names, Order};
pub use self::pattern::ElementPattern;
pub use self::record::Record;
pub(crate) use self::record::RecordAt;
pub use self::transfer::tensor;
use super::constructors::{of_dtype, of_matrices, of_vectors};
use super::notes::Notes;
use super::{Derivative, Element, Field, Shape, Struct, Type, spread_index};
use crate::python::value::{Args, BuiltinType, Graph, Iter, Marker, Memory, Native, Object, Slice, Value, wrap_index};
use crate::source::Name;
use crate::taichi::views::{from_cells, shape_text, subscript};
use crate::{Interp, Result, bail, error};

type Extents = SmallVec<[usize; 4]>;

#[derive(Clone)]
pub struct Ndarray {
    /// Its last axes are the element's. A kernel that reaches the array as a global knows it by this address.
    pub(crate) view: Arc<View>,
    pub(crate) kind: ArrayKind,
    /// Its `grad` and its `dual`, of the same shape. A view of the array has the same view of them.
    pub(crate) derivatives: [Option<Arc<View>>; 2],
    /// The same as values. They are made once, so that they have identities.
    pub(super) derivative_values: [OnceLock<Value>; 2],
    /// Whether it is a slice, a transpose or the like of another, rather than an array as it was made.
    pub(super) is_view: bool,
    pub(super) notes: Notes,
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
            if !interp.truth_or(flag, false)? {
                continue;
            } else if !ty.is_real() {
                bail!(
                    TaichiRuntimeError,
                    "{ty} is not supported for ndarray with `needs_grad` or `needs_dual`: only floats are"
                );
            }
            *derivative = Some(Self::zeros(interp, array.kind.clone(), &shape)?.view);
        }
        Ok(Value::object(array))
    }

    pub(super) fn plain(view: Arc<View>, kind: ArrayKind) -> Self {
        let (derivatives, derivative_values, notes) = Default::default();
        Self { view, kind, derivatives, derivative_values, is_view: false, notes }
    }

    pub(crate) fn has_note(&self, name: &str) -> bool {
        self.notes.get(name).is_some()
    }

    pub(crate) fn derivative(&self, kind: Derivative) -> Option<Self> {
        self.derivatives[kind as usize]
            .clone()
            .map(|view| Self { is_view: self.is_view, ..Self::plain(view, self.kind.clone()) })
    }

    pub(super) fn derivative_value(&self, kind: Derivative) -> Option<Value> {
        let derivative = self.derivative(kind)?;
        Some(self.derivative_values[kind as usize].get_or_init(|| Value::object(derivative)).clone())
    }

    /// One that is a part of the program's state.
    pub(super) fn zeros(interp: &mut Interp, kind: ArrayKind, shape: &[usize]) -> Result<Self> {
        let (array, call) = (Self::unlisted(interp, kind, shape)?, interp.location());
        interp.taichi.trees.made.add_array(&array, call);
        Ok(array)
    }

    fn unlisted(interp: &mut Interp, kind: ArrayKind, shape: &[usize]) -> Result<Self> {
        interp.require_host("make an array")?;
        let words = kind.record.as_ref().map(|record| record.words);
        let shape = [shape, &kind.element_extents(), words.as_slice()].concat();
        new_array(interp, View::zeros, kind.scalar, &shape).map(|view| Self::plain(Arc::new(view), kind))
    }

    /// An array of one axis, from the leaves of one element after another.
    pub(crate) fn of_leaves(interp: &mut Interp, ty: &Type, leaves: &[Scalar]) -> Result<Self> {
        let width = ty.leaves().len();
        let array = Self::unlisted(interp, ArrayKind::new(ty, Names::unnamed(1))?, &[leaves.len() / width])?;
        let views = array.struct_leaf_views().unwrap_or_else(|| vec![View::clone(&array.view)]);
        for (first, view) in views.iter().enumerate() {
            let own =
                from_cells(interp, view.ty(), view.shape(), leaves[first..].iter().copied().step_by(views.len()))?;
            interp.copy_cells(view, &own)?;
        }
        Ok(array)
    }

    /// Takes the last `element_rank` axes of a view, which must have that many, as the element.
    pub(crate) fn over(view: View, element_rank: usize) -> Result<Self> {
        ArrayKind::over(&view, element_rank).map(|kind| Self::plain(Arc::new(view), kind))
    }

    /// An array of scalars over another library's, with its gradient.
    pub(crate) fn over_memory(Memory { view, grad }: &Memory) -> Result<Self> {
        Ok(Self { derivatives: [grad.clone().map(Arc::new), None], is_view: true, ..Self::over(view.clone(), 0)? })
    }

    /// The field's own memory, indexed from zero. None if strides cannot describe it.
    fn of_field(interp: &mut Interp, field: &Field) -> Result<Option<Self>> {
        let (stored, kind) = (field.stored(interp)?, field.kind()?);
        Ok(stored.view(&field.ty).map(|view| Self::plain(view.clone(), kind)))
    }

    /// An array with the field's memory and the field's indices.
    pub(super) fn viewing(interp: &mut Interp, field: &Field) -> Result<Self> {
        if let Type::Struct(_) = field.ty {
            return Err(error!(TypeError, "the field `{}` holds structs, so it is not an array", field.name)
                .with_help("take one of its members, copy it with `ti.tensor(...)`, or pass it as a `ti.template()`"));
        }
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

    pub(super) fn shape(&self) -> &[usize] {
        &self.view.shape()[..self.kind.rank()]
    }

    fn with_view(&self, change: impl Fn(&View) -> View, kind: ArrayKind) -> Self {
        let changed = |view: &Arc<View>| Arc::new(change(view));
        let derivatives = self.derivatives.each_ref().map(|view| view.as_ref().map(changed));
        Self { derivatives, is_view: true, ..Self::plain(changed(&self.view), kind) }
    }

    fn named(&self, names: Names) -> Self {
        self.with_view(View::clone, self.kind.named(names))
    }

    fn permuted(&self, order: &[usize]) -> Self {
        let all: Order = order.iter().copied().chain(order.len()..self.view.shape().len()).collect();
        let names = self.kind.names.picked(order.iter().copied().map(Some));
        self.with_view(|view| view.permuted(&all), self.kind.named(names))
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
        let rank = view.shape().len() - (self.view.shape().len() - self.kind.rank());
        let kind = self.kind.named(self.kind.names.picked(axes.into_iter().take(rank)));
        let mut sliced = Self { is_view: true, ..Self::plain(Arc::new(view), kind) };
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
        let positions: Extents = indices.iter().zip(self.shape()).map(position).collect::<Result<_>>()?;
        let Some(record) = self.kind.record.clone() else { return Ok(Element::of_array(self.view.clone(), positions)) };
        let view = positions.into_iter().fold(View::clone(&self.view), |view, position| view.picked(0, position));
        Ok(Element::of_record(RecordAt { view, record }))
    }

    /// Whether a subscript means several elements.
    fn is_sliced_by(&self, index: &Value) -> Result<bool> {
        let is_member = self.kind.record.is_some() && matches!(index, Value::Str(_));
        Ok(is_member || has_slice(index) || (!index.is_none() && spread_index(index)?.len() < self.kind.rank()))
    }

    fn fill(&self, interp: &mut Interp, value: &Value) -> Result<()> {
        let leaves = self.kind.element_type().flatten(interp, value)?;
        let cast = |(leaf, scalar): (&Value, _)| leaf.to_scalar(scalar);
        let leaves = leaves.iter().zip(self.kind.element_type().leaves()).map(cast).collect::<Result<Vec<_>>>()?;
        if let Some(views) = self.struct_leaf_views() {
            return views.iter().zip(leaves).try_for_each(|(view, leaf)| {
                from_cells(interp, view.ty(), &[], [leaf]).and_then(|cell| interp.copy_cells(view, &cell))
            });
        }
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
        Type::Struct(_) => bail!(TypeError, "expected a scalar, vector or matrix type, found `{ty}`"),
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

pub static STRUCT_NDARRAY: BuiltinType =
    described("StructNdarray", "An ndarray of structs. Each member is an ndarray too.")
        .deriving(&NDARRAY)
        .with_attributes("shape dtype names element_type element_shape grad dual T keys");

const METHODS: &[Native] = &[
    Native::new("fill", |interp, args| {
        let (array, rest) = args.receiver::<Ndarray>()?;
        let ([value], []) = rest.bind(["val"], [])?;
        if interp.is_staging() {
            return interp.capture(array).fill(interp, value).map(Value::from);
        }
        array.fill(interp, value)?;
        transfer::note_filled(interp, &args.positional[0], value).map(Value::from)
    })
    .with_doc("fill(val) -> None\nSets every element."),
    Native::new("rename", |interp, args| {
        let (array, names) = args.receiver::<Ndarray>()?;
        interp.require_host(MAKE_A_VIEW)?;
        Ok(Value::object(array.named(array.kind.names.renamed(names)?)))
    })
    .with_doc("rename(*names, **changes)\nThe same memory, with other names for its axes."),
    Native::new("align_to", |interp, args| {
        args.receiver::<Ndarray>().and_then(|(array, names)| array.aligned(interp, names))
    })
    .with_doc("align_to(*names)\nA view with its axes in this order."),
    transfer::COPY_FROM,
    transfer::FROM_NUMPY,
    transfer::TO_NUMPY,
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
            _ if self.kind.record.as_ref().is_some_and(|record| record.layout.member(name).is_some()) => {
                self.item(interp, &name.into()).map(Some)
            }
            "T" => self.transposed(interp).map(Some),
            _ if let Some(kind) = Derivative::named(name) => Ok(Some(self.derivative_value(kind).unwrap_or_default())),
            _ => Ok(self.kind.attribute(name)?.or_else(|| self.notes.get(name))),
        }
    }

    fn set_attribute(&self, interp: &mut Interp, name: &str, value: Value) -> Result<()> {
        self.notes.set(interp, self, name, value)
    }

    fn delete_attribute(&self, name: &str) -> bool {
        self.notes.delete(name)
    }

    fn show_parts(&self, graph: &mut Graph) {
        self.notes.show(graph);
        graph.show(self.derivative_values.iter().filter_map(OnceLock::get));
    }

    fn own_names(&self) -> Vec<Name> {
        self.kind.record.iter().flat_map(|record| &record.layout.members).map(|(name, _)| name.clone()).collect()
    }

    fn item(&self, interp: &mut Interp, index: &Value) -> Result<Value> {
        if interp.is_staging() {
            interp.capture(self).item(interp, index)
        } else if let (Value::Str(name), Some(_)) = (index, &self.kind.record) {
            self.member(name).map(Value::object).ok_or_else(|| interp.key_error(index))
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
        } else if value.is_number() || matches!(value, Value::Matrix(_)) || value.downcast::<Struct>().is_some() {
            self.item(interp, index).and_then(|part| interp.call_method(&part, "fill", &[value])).map(drop)
        } else {
            self.item(interp, index).and_then(|part| transfer::copy(interp, &part, &value))
        }
    }

    fn iterate(&self, _: &mut Interp) -> Result<Iter> {
        Err(error!(TypeError, "only a `for` statement in a kernel can loop over an ndarray")
            .with_help("loop over its `to_numpy()` instead"))
    }
}
