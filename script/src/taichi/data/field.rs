//! Fields: an element type, and a place in a tree for each of its leaves.

use std::sync::{Arc, OnceLock};

use fajin_vm::storage::ScalarField;

use super::derivative::DenseLayout;
use super::element::Index;
use super::ndarray::{ArrayKind, Names, Ndarray, field_cells, has_slice, transfer};
use super::node::{Node, Role, origin, shape_tuple};
use super::notes::Notes;
use super::shape::wrong_index_count;
use super::sparse::List;
use super::{Component, Derivative, Element, QuantType, Shape, Stored, Type, spread_index};
use crate::python::eval::Values;
use crate::python::value::{Args, BuiltinType, Graph, Marker, Native, Object, Value};
use crate::source::{Location, Name};
use crate::{Interp, Result, bail, error, limits};

pub struct Field {
    pub ty: Type,
    pub(crate) name: Name,
    /// One for each leaf, shared with the fields of its members and entries.
    pub(crate) components: Box<[Arc<Component>]>,
    /// Filled at its first use.
    stored: OnceLock<Arc<Stored>>,
    /// For structs, a field of each member. They are made once, so that they have identities.
    pub(crate) members: Vec<(Name, Value)>,
    /// The names of its axes. A field with no `shape` has them only once it is placed.
    pub(super) names: Option<Names>,
    /// Its `grad` and its `dual`, each made at its first use.
    pub(super) derivatives: [OnceLock<Value>; 2],
    pub(super) notes: Notes,
}

impl Field {
    pub(super) fn new(ty: Type, name: Name, components: Box<[Arc<Component>]>, names: Option<Names>) -> Self {
        let mut members = Vec::new();
        if let Type::Struct(layout) = &ty {
            for (member, _) in &layout.members {
                let part = layout.member(member).filter(|(.., range)| !range.is_empty());
                let name = format!("{name}.{member}").into();
                let part =
                    part.map(|(_, ty, range)| Self::new(ty.clone(), name, components[range].into(), names.clone()));
                members.extend(part.map(|field| (member.clone(), Value::object(field))));
            }
        }
        let (stored, derivatives, notes) = Default::default();
        Self { ty, name, components, stored, members, names, derivatives, notes }
    }

    /// Makes a field from the options that every `field()` takes. With a shape, it is dense in a tree of its own.
    pub fn create(interp: &mut Interp, ty: Type, options: Args) -> Result<Value> {
        let names = ["shape", "order", "name", "offset", "needs_grad", "needs_dual", "layout", "names"];
        let ([], [shape, order, name, offset, needs_grad, needs_dual, layout, names]) = options.bind([], names)?;
        if interp.is_staging() {
            bail!(SyntaxError, "a field cannot be made inside a kernel");
        }
        if ty.leaves().is_empty() {
            bail!(TypeError, "a field cannot hold a struct with no members");
        }
        if !interp.taichi.settings.is_initialised {
            bail!(TaichiRuntimeError, "call `ti.init()` before making a field");
        }

        let (needs, is_real) =
            ([interp.truth_or(needs_grad, false)?, interp.truth_or(needs_dual, false)?], ty.is_real());
        if !is_real && needs.contains(&true) {
            bail!(
                TaichiRuntimeError,
                "{ty} is not supported for a field with `needs_grad` or `needs_dual`: only floats are"
            );
        }
        let name = match name.map(Value::as_str).transpose()? {
            Some(name) if !name.is_empty() => limits::check_name(name)?.into(),
            _ => interp.location().map_or_else(|| ty.to_string().into(), |call| name_in_source(&call)),
        };
        let components =
            ty.leaves().into_iter().map(|ty| Component::primal(ty, &name, is_real.then_some(needs))).collect();
        let field = Self::new(ty, name, components, names.map(Names::of).transpose()?);
        let Some(shape) = shape else {
            if offset.or(order).is_some() {
                bail!(TaichiSyntaxError, "a field with an `offset` or an `order` needs a `shape`");
            }
            return Ok(interp.taichi.trees.made.add_field(field));
        };
        let (axes, origin) = (memory_order(&integers(shape)?, order)?, origin(offset)?);
        field.names_for(axes.len())?;
        if offset.is_some() && origin.len() != axes.len() {
            bail!(TaichiSyntaxError, "the shape has {} axes, but the offset has {}", axes.len(), origin.len());
        }
        let is_split = layout.and_then(Value::downcast::<Marker>).is_some_and(|layout| layout.text == "Layout.SOA");
        let layout = DenseLayout { axes, origin, is_split };
        layout.place(interp, &field.components)?;
        for kind in Derivative::ALL.into_iter().filter(|&kind| needs[kind as usize]) {
            layout.place_derivatives(interp, &field.components, kind)?;
        }
        if is_real {
            interp.taichi.trees.shaped.add(layout, &field.components);
        }
        Ok(interp.taichi.trees.made.add_field(field))
    }

    pub(crate) fn has_note(&self, name: &str) -> bool {
        self.notes.get(name).is_some()
    }

    /// Another value for the same cells.
    pub(super) fn alias(&self) -> Value {
        Value::object(Self::new(self.ty.clone(), self.name.clone(), self.components.clone(), self.names.clone()))
    }

    /// Its `grad` or its `dual`, placed or not. Integers and derivatives have none.
    fn derivative(&self, kind: Derivative) -> Option<&Value> {
        let made = &self.derivatives[kind as usize];
        if made.get().is_none() && self.ty.is_real() {
            let components = self.components.iter().map(|own| own.derivative(kind).cloned()).collect::<Option<_>>()?;
            made.get_or_init(|| {
                Value::object(Self::new(self.ty.clone(), kind.name_for(&self.name), components, self.names.clone()))
            });
        }
        made.get()
    }

    pub(super) fn placed_derivative(&self, kind: Derivative) -> Option<Value> {
        self.components.iter().any(|own| own.has_placed(kind)).then(|| self.derivative(kind).cloned())?
    }

    pub(super) fn names(&self) -> Result<Names> {
        match self.stored.get() {
            Some(stored) => self.names_for(stored.leaves[0].shape().len()),
            None => self.names_for(self.node()?.shape().len()),
        }
    }

    fn names_for(&self, rank: usize) -> Result<Names> {
        self.names.clone().map_or(Ok(Names::unnamed(rank)), |names| names.for_rank(rank))
    }

    /// What it is as an array.
    pub(super) fn kind(&self) -> Result<ArrayKind> {
        ArrayKind::new(&self.ty, self.names()?)
    }

    /// Its `snode`: the node of its first leaf.
    pub(super) fn node(&self) -> Result<&Arc<Node>> {
        self.node_of(&self.components[0])
    }

    /// How it is laid out, in a few words.
    pub(crate) fn layout_text(&self) -> Result<String> {
        let first = self.node()?;
        let is_beside = |node: &Arc<Node>| Arc::ptr_eq(&node.layout, &first.layout) && node.id == first.id;
        let is_whole = self.components.iter().all(|component| component.node.get().is_some_and(is_beside));
        let packing = self.components[0].format().map(|format| format!(", as {format}")).unwrap_or_default();
        Ok(first.layout_text() + &packing + if is_whole { "" } else { ", components apart" })
    }

    fn node_of<'a>(&self, component: &'a Component) -> Result<&'a Arc<Node>> {
        component.node.get().ok_or_else(|| {
            if let Some(kind) = component.kind {
                return kind.not_placed(&self.name);
            }
            error!(TaichiRuntimeError, "the field `{}` has not been placed", self.name)
                .with_help("give it a `shape`, or place it in a node, as in `ti.root.dense(ti.i, 8).place(x)`")
        })
    }

    /// Its memory, which must be alive. This finalises what is pending in `ti.root`, if the field is there.
    pub fn stored(&self, interp: &mut Interp) -> Result<&Arc<Stored>> {
        let stored = self.stored_unchecked(interp)?;
        stored.check_alive().map(|()| stored)
    }

    #[inline]
    fn stored_unchecked(&self, interp: &mut Interp) -> Result<&Arc<Stored>> {
        if let Some(stored) = self.stored.get() {
            return Ok(stored);
        }
        self.locate(|node| node.cells(interp))
    }

    pub(crate) fn allocate_if_pending(&self, interp: &mut Interp) -> Result<()> {
        let mut nodes = self.components.iter().filter_map(|component| component.node.get());
        nodes.try_for_each(|node| node.layout.finalize_if_implicit(interp))
    }

    /// Whether a kernel could use it now.
    pub(crate) fn is_ready(&self) -> bool {
        let is_pending = |node: &Arc<Node>| node.layout.is_implicit && node.layout.allocated().is_err();
        let mut nodes = self.components.iter().map(|component| component.node.get());
        nodes.all(|node| node.is_some_and(|node| is_pending(node) || node.allocated_cells().is_ok()))
    }

    /// As [`Field::stored`], for a field whose tree has been finalised.
    pub(crate) fn allocated(&self) -> Result<&Arc<Stored>> {
        let stored = self.stored.get().map_or_else(|| self.locate(Node::allocated_cells), Ok)?;
        stored.check_alive().map(|()| stored)
    }

    fn locate(&self, mut cells: impl FnMut(&Node) -> Result<ScalarField>) -> Result<&Arc<Stored>> {
        let leaves = self.components.iter().map(|component| cells(self.node_of(component)?));
        let leaves = leaves.collect::<Result<Box<[_]>>>()?;
        if leaves.iter().any(|leaf| (leaf.shape(), leaf.origin()) != (leaves[0].shape(), leaves[0].origin())) {
            bail!(TaichiRuntimeError, "the parts of the field `{}` have different shapes or offsets", self.name);
        }
        Ok(self.stored.get_or_init(|| Arc::new(Stored::new(self.name.clone(), leaves))))
    }

    fn indices(&self, stored: &Stored, index: &Value) -> Result<Values> {
        let (indices, rank) = (spread_index(index)?, stored.leaves[0].shape().len());
        if indices.len() != rank {
            return Err(wrong_index_count("field", rank, indices.len()));
        }
        Ok(indices)
    }

    /// An element at module scope. Its reads and writes find out whether the field is alive.
    fn element(&self, interp: &mut Interp, index: &Value) -> Result<Element> {
        let stored = self.stored_unchecked(interp)?;
        let index = match *index {
            Value::Int(only) if stored.leaves[0].shape().len() == 1 => Index::from_slice(&[only]),
            _ => self.indices(stored, index)?.iter().map(Value::as_int).collect::<Result<_>>()?,
        };
        stored.clone().element(interp, index)
    }

    fn cell(&self, interp: &mut Interp, index: &Value) -> Result<Value> {
        let indices = self.indices(self.stored(interp)?, index)?;
        interp.cell(self, &indices).map(Value::from)
    }

    /// The list that a subscript names, if the field is in a dynamic node and one index is left out.
    fn list(&self, interp: &mut Interp, index: &Value) -> Result<Option<List>> {
        let node = self.node()?;
        let Role::List(_) = node.holder().role else { return Ok(None) };
        let (stored, indices) = (self.stored(interp)?.clone(), spread_index(index)?);
        let is_list = indices.len() + 1 == stored.leaves[0].shape().len();
        Ok(is_list.then(|| List { node: node.clone(), ty: self.ty.clone(), stored, indices }))
    }
}

/// The `x` of `x = ti.field(...)`, or else the text of the call.
pub(super) fn name_in_source(call: &Location) -> Name {
    let before = call.source.text[..call.span.start as usize].rsplit('\n').next().unwrap_or_default();
    let is_plain = |target: &&str| target.chars().all(|c| c.is_alphanumeric() || "_.[]".contains(c));
    let target = before.trim().strip_suffix('=').map(str::trim_end).filter(is_plain);
    let text = target.unwrap_or(call.text());
    Vec::from_iter(text[..text.floor_char_boundary(limits::NAME_BYTES)].split_whitespace()).join(" ").into()
}

/// A shape or an offset: one integer, or several.
pub(super) fn integers(value: &Value) -> Result<Index> {
    spread_index(value)?.iter().map(Value::as_int).collect()
}

/// Each axis with its extent, outermost in memory first. `order` spells that out, as in `"ji"`.
fn memory_order(shape: &[i64], order: Option<&Value>) -> Result<Vec<(usize, i64)>> {
    let Some(order) = order else { return Ok(shape.iter().copied().enumerate().collect()) };
    let axes = order.as_str()?.bytes().map(|letter| usize::from(letter.wrapping_sub(b'i')));
    let axes: Option<Vec<_>> = axes.map(|axis| Some((axis, *shape.get(axis)?))).collect();
    (axes.filter(|axes| {
        axes.len() == shape.len() && (0..shape.len()).all(|own| axes.iter().any(|(axis, _)| *axis == own))
    }))
    .ok_or_else(|| error!(TaichiSyntaxError, "`order` must name each of the {} axes once, from `i` on", shape.len()))
}

pub static FIELD: BuiltinType = BuiltinType::new("Field", "Elements at indices, in a dense or a sparse layout.")
    .with_protocols(BuiltinType::INDEXED)
    .with_methods(METHODS)
    .with_attributes("shape names snode parent grad dual");

pub static SCALAR_FIELD: BuiltinType = BuiltinType::new("ScalarField", "A field of scalars, which `ti.field` makes.")
    .with_protocols(BuiltinType::INDEXED)
    .deriving(&FIELD)
    .with_methods(METHODS)
    .with_attributes("shape dtype names snode parent grad dual T");

pub static MATRIX_FIELD: BuiltinType = BuiltinType::new(
    "MatrixField",
    "A field of vectors or matrices, which `ti.Vector.field` and `ti.Matrix.field` make.",
)
.with_protocols(BuiltinType::INDEXED)
.deriving(&FIELD)
.with_methods(METHODS)
.with_attributes("shape dtype names snode parent grad dual T n m ndim");

pub static STRUCT_FIELD: BuiltinType =
    BuiltinType::new("StructField", "A field of structs. Each member is a field too.")
        .with_protocols(BuiltinType::INDEXED)
        .deriving(&FIELD)
        .with_methods(METHODS)
        .with_attributes("shape names snode parent grad dual keys");

const METHODS: &[Native] = &[
    Native::new("__str__", |interp, args| {
        let (field, this) = (args.receiver::<Field>()?.0, &args.positional[0]);
        match field.is_ready() && !interp.is_staging() {
            true => interp.call_method(this, "to_numpy", &[]).and_then(|cells| interp.str(&cells)).map(Value::from),
            false => interp.repr(this).map(Value::from),
        }
    }),
    Native::new("fill", fill).with_doc("fill(val) -> None\nSets every element."),
    transfer::COPY_FROM,
    Native::new("get_scalar_field", scalar_field).with_doc(
        "get_scalar_field(*indices) -> ScalarField\nOne entry of every element, as a field that shares its memory.",
    ),
    Native::new("get_member_field", |interp, args| {
        let ([field, name], []) = args.bind(["self", "key"], [])?;
        interp.attribute(field, name.as_str()?)
    })
    .with_doc("get_member_field(key) -> Field\nOne member of every struct, as a field that shares its memory."),
    transfer::TO_NUMPY,
    transfer::FROM_NUMPY,
    Native::new("rename", |_, args| {
        let (field, names) = args.receiver::<Field>()?;
        let names = Some(field.names()?.renamed(names)?);
        Ok(Value::object(Field::new(field.ty.clone(), field.name.clone(), field.components.clone(), names)))
    })
    .with_doc("rename(*names, **changes)\nThe same memory, with other names for its axes."),
    Native::new("align_to", |interp, args| {
        let (field, names) = args.receiver::<Field>()?;
        Ndarray::viewing(interp, field)?.aligned(interp, names)
    })
    .with_doc("align_to(*names)\nA view with its axes in this order."),
];

impl Object for Field {
    fn builtin_type(&self) -> &'static BuiltinType {
        match self.ty {
            Type::Scalar(_) => &SCALAR_FIELD,
            Type::Matrix(..) => &MATRIX_FIELD,
            Type::Struct(_) => &STRUCT_FIELD,
        }
    }

    fn show_parts(&self, graph: &mut Graph) {
        graph.show([&self.ty]);
        self.notes.show(graph);
        graph
            .show(self.members.iter().map(|(_, field)| field).chain(self.derivatives.iter().filter_map(OnceLock::get)));
    }

    fn repr(&self, _: &mut Interp) -> Result<String> {
        Ok(match self.node() {
            Ok(node) => format!("<field of {} with shape {:?}>", self.ty, node.shape()),
            Err(_) => format!("<field of {}, not yet placed>", self.ty),
        })
    }

    fn own_names(&self) -> Vec<Name> {
        self.members.iter().map(|(name, _)| name.clone()).collect()
    }

    fn attribute(&self, interp: &mut Interp, name: &str) -> Result<Option<Value>> {
        Ok(match (name, &self.ty) {
            ("shape", _) => Some(shape_tuple(&self.node()?.shape())),
            _ if let Some((_, field)) = self.members.iter().find(|(member, _)| **member == *name) => {
                Some(field.clone())
            }
            _ if let Some(kind) = Derivative::named(name) => Some(self.derivative(kind).cloned().unwrap_or_default()),
            _ if let Some(note) = self.notes.get(name) => Some(note),
            ("_name", _) => Some(self.name.clone().into()),
            ("names", _) => Some(self.names()?.to_value()),
            ("T", Type::Scalar(_) | Type::Matrix(..)) => Some(Ndarray::viewing(interp, self)?.transposed(interp)?),
            ("snode", _) => Some(Value::Object(self.node()?.clone())),
            ("parent", _) => Some(interp.attribute(&Value::Object(self.node()?.clone()), name)?),
            ("dtype", Type::Scalar(scalar) | Type::Matrix(_, scalar)) => {
                Some(self.components[0].format().map_or((*scalar).into(), |format| Value::object(QuantType(format))))
            }
            (_, Type::Matrix(shape, _)) => shape.attribute(name),
            ("keys", Type::Struct(layout)) => Some(layout.keys()),
            ("append" | "length" | "deactivate", _) => self
                .list(interp, &Value::tuple([]))?
                .map(|list| interp.attribute(&Value::object(list), name))
                .transpose()?,
            _ => None,
        })
    }

    fn set_attribute(&self, interp: &mut Interp, name: &str, value: Value) -> Result<()> {
        self.notes.set(interp, self, name, value)
    }

    fn delete_attribute(&self, name: &str) -> bool {
        self.notes.delete(name)
    }

    fn item(&self, interp: &mut Interp, index: &Value) -> Result<Value> {
        match self.list(interp, index)? {
            Some(list) => Ok(Value::object(list)),
            None if interp.is_staging() => self.cell(interp, index),
            None if has_slice(index) => Ndarray::viewing(interp, self)?.item(interp, index),
            None => self.element(interp, index)?.read(&self.ty),
        }
    }

    fn set_item(&self, interp: &mut Interp, index: &Value, value: Value) -> Result<()> {
        if interp.is_staging() {
            return self.cell(interp, index).and_then(|cell| interp.store(&cell, value));
        }
        if has_slice(index) {
            return Ndarray::viewing(interp, self)?.set_item(interp, index, value);
        }
        match (self.element(interp, index)?, &self.ty) {
            (element, Type::Scalar(_)) if value.is_number() => element.set_leaf(0, &value),
            (element, ty) => element.set(&ty.flatten(interp, &value)?),
        }
    }

    fn iterate(&self, _: &mut Interp) -> Result<crate::python::value::Iter> {
        bail!(NotImplementedError, "only a `for` statement in a kernel can loop over a field")
    }
}

fn fill(interp: &mut Interp, args: Args) -> Result<Value> {
    let (field, rest) = args.receiver::<Field>()?;
    let ([value], []) = rest.bind(["val"], [])?;
    if interp.is_staging() {
        return interp.stage_fill(field, value).map(Value::from);
    }
    let leaves = &field.stored(interp)?.leaves;
    let values = leaves.iter().zip(field.ty.flatten(interp, value)?).map(|(leaf, value)| value.to_scalar(leaf.ty()));
    let values = values.collect::<Result<Vec<_>>>()?;
    field_cells::fill_field(interp, &args.positional[0], field, values)?;
    transfer::note_filled(interp, &args.positional[0], value).map(Value::from)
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
    Ok(Value::object(Field::new(
        Type::Scalar(scalar),
        field.name.clone(),
        field.components[position..=position].into(),
        field.names.clone(),
    )))
}
