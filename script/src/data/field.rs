//! Fields: an element type, and one scalar field of the VM for each of its leaves.

use std::ops::Range;
use std::sync::Arc;

use fajin_vm::storage::{NodeId, ScalarField, StorageError, TreePlan};
use fajin_vm::{Scalar, ScalarType};
use smallvec::SmallVec;

use super::{Matrix, Shape, Struct, Type, count_indices, spread_index};
use crate::eval::Values;
use crate::source::Name;
use crate::value::{Args, Marker, Native, Object, Value};
use crate::{Error, ErrorKind, Interp, Result, bail, builtins, error};

pub struct Field {
    pub ty: Type,
    pub leaves: Arc<[ScalarField]>,
    /// For structs, a field of each member. They are made once, so that they have identities.
    members: Vec<(Name, Value)>,
}

impl Field {
    fn new(ty: Type, leaves: Arc<[ScalarField]>) -> Self {
        let mut members = Vec::new();
        if let Type::Struct(layout) = &ty {
            for (name, _) in &layout.members {
                let part = layout.member(name).filter(|(.., range)| !range.is_empty());
                let part = part.map(|(_, ty, range)| Self::new(ty.clone(), leaves[range].into()));
                members.extend(part.map(|field| (name.clone(), Value::object(field))));
            }
        }
        Self { ty, leaves, members }
    }

    /// Makes a dense field in a tree of its own, from the options that every `field()` takes.
    pub fn create(interp: &mut Interp, ty: Type, options: Args) -> Result<Value> {
        let names = ["shape", "order", "name", "offset", "needs_grad", "needs_dual", "layout"];
        let ([], [shape, order, _name, offset, needs_grad, needs_dual, layout]) = options.bind([], names)?;
        if interp.is_staging() {
            bail!(SyntaxError, "a field cannot be made inside a kernel");
        }
        if ty.leaves().is_empty() {
            bail!(TypeError, "a field cannot hold a struct with no members");
        }
        if !interp.settings.is_initialised {
            bail!(TaichiRuntimeError, "call `ti.init()` before making a field");
        }
        for flag in needs_grad.into_iter().chain(needs_dual) {
            if interp.truth(flag)? {
                bail!(NotImplementedError, "fajin does not support gradients");
            }
        }
        if offset.is_some() && shape.is_none() {
            bail!(TaichiSyntaxError, "a field with an `offset` needs a `shape`");
        }
        let shape =
            shape.ok_or_else(|| error!(NotImplementedError, "fajin does not support fields without `shape`"))?;
        let axes = memory_order(&integers(shape)?, order)?;
        let origin = offset.map_or(Ok(Index::new()), integers)?.into_iter().map(i32::try_from);
        let origin: Vec<_> =
            origin.collect::<Result<_, _>>().map_err(|_| error!(ValueError, "the offset is too large"))?;
        if offset.is_some() && origin.len() != axes.len() {
            bail!(TaichiSyntaxError, "the shape has {} axes, but the offset has {}", axes.len(), origin.len());
        }
        let is_split = layout.and_then(Value::downcast::<Marker>).is_some_and(|layout| layout.text == "Layout.SOA");
        let leaves = allocate(&ty.leaves(), &axes, &origin, is_split)?;
        Ok(Value::object(Self::new(ty, leaves)))
    }

    pub fn shape(&self) -> &[u32] {
        self.leaves[0].shape()
    }

    fn indices(&self, index: &Value) -> Result<Values> {
        let (indices, rank) = (spread_index(index), self.shape().len());
        if indices.len() != rank {
            let error = error!(TaichiIndexError, "this field takes {}, not {}", count_indices(rank), indices.len());
            return Err(if rank == 0 { error.with_help("its one element is `[None]`") } else { error });
        }
        Ok(indices)
    }

    /// An element at module scope. One that is out of range is reported, reads zero and ignores writes.
    fn element(&self, interp: &mut Interp, index: &Value) -> Result<Element> {
        let index = match *index {
            Value::Int(only) if self.shape().len() == 1 => Index::from_slice(&[only]),
            _ => self.indices(index)?.iter().map(Value::as_int).collect::<Result<_>>()?,
        };
        let (first, shape) = (self.leaves[0].origin(), self.shape());
        let is_inside = |axis: usize| (0..shape[axis].into()).contains(&index[axis].saturating_sub(first[axis].into()));
        if !(0..index.len()).all(is_inside) {
            interp.stray_on_host(&self.leaves[0], &index)?;
        }
        Ok(Element { fields: self.leaves.clone(), range: 0..self.leaves.len(), index })
    }
}

type Index = SmallVec<[i64; 4]>;

/// A shape or an offset: one integer, or several.
fn integers(value: &Value) -> Result<Index> {
    spread_index(value).iter().map(Value::as_int).collect()
}

/// Each axis with its extent, outermost in memory first. `order` spells that out, as in `"ji"`.
fn memory_order(shape: &[i64], order: Option<&Value>) -> Result<Vec<(usize, i64)>> {
    let Some(order) = order else { return Ok(shape.iter().copied().enumerate().collect()) };
    let axes = order.as_str()?.bytes().map(|letter| usize::from(letter.wrapping_sub(b'i')));
    let axes: Option<Vec<_>> = axes.map(|axis| Some((axis, *shape.get(axis)?))).collect();
    (axes.filter(|axes| axes.len() == shape.len()))
        .ok_or_else(|| error!(ValueError, "`order` must name each of the {} axes once, from `i` on", shape.len()))
}

/// Places the leaves side by side in each cell, or if `is_split`, each in an array of its own.
fn allocate(
    leaves: &[ScalarType],
    axes: &[(usize, i64)],
    origin: &[i32],
    is_split: bool,
) -> Result<Arc<[ScalarField]>> {
    let (mut plan, mut placed) = (TreePlan::default(), Vec::new());
    for group in leaves.chunks(if is_split { 1 } else { leaves.len() }) {
        let node = plan.dense(NodeId::ROOT, axes)?;
        for &scalar in group {
            placed.push(plan.place(node, scalar, origin)?);
        }
    }
    let tree = plan.allocate()?;
    Ok(placed.into_iter().map(|leaf| tree.field(leaf)).collect())
}

impl From<StorageError> for Error {
    fn from(error: StorageError) -> Self {
        Self::new(ErrorKind::TaichiRuntimeError, error.to_string())
    }
}

impl Object for Field {
    fn type_name(&self) -> &str {
        match self.ty {
            Type::Scalar(_) => "ScalarField",
            Type::Matrix(..) => "MatrixField",
            Type::Struct(_) => "StructField",
        }
    }

    fn repr(&self, _: &mut Interp) -> Result<String> {
        Ok(format!("<field of {} with shape {:?}>", self.ty, self.shape()))
    }

    fn methods(&self) -> &'static [Native] {
        const METHODS: &[Native] = &[
            Native::new("fill", fill),
            Native::new("copy_from", copy_from),
            Native::new("get_scalar_field", scalar_field),
            Native::new("get_member_field", |interp, args| {
                let ([field, name], []) = args.bind(["self", "key"], [])?;
                interp.attribute(field, name.as_str()?)
            }),
            Native::new("to_numpy", builtins::unsupported),
            Native::new("from_numpy", builtins::unsupported),
        ];
        METHODS
    }

    fn attribute(&self, _: &mut Interp, name: &str) -> Result<Option<Value>> {
        Ok(match (name, &self.ty) {
            ("shape", _) => Some(Value::tuple(self.shape().iter().map(|&extent| Value::Int(extent.into())))),
            ("dtype", Type::Scalar(scalar) | Type::Matrix(_, scalar)) => Some((*scalar).into()),
            (_, Type::Matrix(shape, _)) => shape.attribute(name),
            ("keys", Type::Struct(layout)) if layout.member(name).is_none() => Some(layout.keys()),
            _ => self.members.iter().find(|(member, _)| **member == *name).map(|(_, field)| field.clone()),
        })
    }

    fn item(&self, interp: &mut Interp, index: &Value) -> Result<Value> {
        if interp.is_staging() {
            return interp.cell(self, &self.indices(index)?).map(Value::from);
        }
        Ok(self.element(interp, index)?.into_value(&self.ty))
    }

    fn set_item(&self, interp: &mut Interp, index: &Value, value: Value) -> Result<()> {
        if interp.is_staging() {
            return self.item(interp, index).and_then(|cell| interp.store(&cell, value));
        }
        match (self.element(interp, index)?, &self.ty) {
            (element, Type::Scalar(_)) if value.is_number() => element.set_leaf(0, &value),
            (element, ty) => element.set(&ty.flatten(interp, &value)?),
        }
    }

    fn iterate(&self, _: &mut Interp) -> Result<crate::value::Iter> {
        bail!(TypeError, "only a `for` statement in a kernel can loop over a field")
    }
}

fn fill(interp: &mut Interp, args: Args) -> Result<Value> {
    let (field, args) = args.receiver::<Field>()?;
    let ([value], []) = args.bind(["val"], [])?;
    if interp.is_staging() {
        return interp.stage_fill(field, value).map(Value::from);
    }
    for (leaf, value) in field.leaves.iter().zip(field.ty.flatten(interp, value)?) {
        leaf.fill(value.to_scalar(leaf.ty())?)?;
    }
    Ok(Value::None)
}

/// One entry of every element of a matrix field, as a field that shares its memory.
fn scalar_field(_: &mut Interp, args: Args) -> Result<Value> {
    let (field, args) = args.receiver::<Field>()?;
    let Type::Matrix(shape, scalar) = field.ty else {
        bail!(TypeError, "this is a field of {}, not of matrices", field.ty)
    };
    let indices = match (shape, args.variadic()?) {
        (Shape::Vector(_), [row, Value::Int(0)]) => std::slice::from_ref(row),
        (_, indices) => indices,
    };
    let position = shape.part(&Value::tuple(indices.to_vec()))?.positions[0];
    Ok(Value::object(Field::new(Type::Scalar(scalar), field.leaves[position..=position].into())))
}

fn copy_from(interp: &mut Interp, args: Args) -> Result<Value> {
    let (target, rest) = args.receiver::<Field>()?;
    let ([other], []) = rest.bind(["other"], [])?;
    let source = other.downcast::<Field>().ok_or_else(|| other.expected("a field"))?;
    if source.shape() != target.shape() {
        bail!(ValueError, "cannot copy a field of shape {:?} into one of {:?}", source.shape(), target.shape());
    }
    let kernel =
        interp.import(super::FIELD_KERNELS.name).and_then(|id| interp.attribute(&Value::Module(id), "copy_from"))?;
    let shift = source.leaves[0].origin().iter().zip(target.leaves[0].origin());
    let shift = Value::tuple(shift.map(|(&from, &to)| Value::Int(i64::from(from) - i64::from(to))));
    interp.call_with(&kernel, &[args.positional[0].clone(), other.clone(), shift])
}

/// One element of a field, or a member of one, as module scope sees it.
pub struct Element {
    fields: Arc<[ScalarField]>,
    range: Range<usize>,
    index: Index,
}

impl Element {
    pub(super) fn part(&self, leaves: Range<usize>) -> Self {
        let range = self.range.start + leaves.start..self.range.start + leaves.end;
        Self { fields: self.fields.clone(), range, index: self.index.clone() }
    }

    /// A scalar is read now. Anything larger becomes a view.
    pub(super) fn into_value(self, ty: &Type) -> Value {
        match ty {
            Type::Scalar(_) => self.get(&self.fields[self.range.start]),
            Type::Matrix(shape, _) => Matrix::viewing(*shape, self).into(),
            Type::Struct(layout) => Struct::viewing(layout, self),
        }
    }

    fn get(&self, field: &ScalarField) -> Value {
        field.get(&self.index).unwrap_or(Scalar::from_int(field.ty(), 0)).into()
    }

    pub(super) fn leaves(&self) -> Values {
        self.fields[self.range.clone()].iter().map(|field| self.get(field)).collect()
    }

    pub(super) fn set(&self, leaves: &[Value]) -> Result<()> {
        leaves.iter().enumerate().try_for_each(|(leaf, value)| self.set_leaf(leaf, value))
    }

    pub(super) fn set_leaf(&self, leaf: usize, value: &Value) -> Result<()> {
        let field = &self.fields[self.range.start + leaf];
        if matches!(value, Value::Float(_)) && !field.ty().is_float() {
            bail!(TypeError, "cannot store a float in a field of {}", field.ty());
        }
        match field.set(&self.index, value.to_scalar(field.ty())?) {
            Err(StorageError::OutOfRange) => Ok(()),
            outcome => Ok(outcome?),
        }
    }
}
