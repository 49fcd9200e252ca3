//! The nodes of a layout as values: `ti.root`, `ti.FieldsBuilder`, what their methods make, and the axes.

use std::any::Any;
use std::sync::Arc;

use fajin_vm::storage::{LeafId, MAX_AXES, NodeId, NodeKind, PackingError, ScalarField, StorageError};

use super::derivative::place_lazily;
use super::field::integers;
use super::quantised::{self, BitpackedFields, Packed};
use super::tree::{Draft, Layout, Placed, Request, TreeHandle};
use super::{Component, Derivative, Field, sparse, storage_error};
use crate::python::value::{Args, BuiltinType, Native, Object, Value};
use crate::source::Name;
use crate::{Error, Interp, Result, bail, error, limits};

/// The least chunk of a dynamic node that names none.
const DEFAULT_CHUNK: i64 = 32;

pub static FIELDS_BUILDER: BuiltinType =
    BuiltinType::new("FieldsBuilder", "The root of a layout that can be finalized and destroyed.")
        .made_by(|interp, args| args.exactly().and_then(|[]| Node::root(interp, false)).map(|root| Value::Object(root)))
        .with_methods(METHODS)
        .with_attributes("shape finalized");

pub static SNODE: BuiltinType = BuiltinType::new("SNode", "A level of a layout: dense, pointer, bitmasked or dynamic.")
    .with_methods(METHODS.split_at(1).1)
    .with_attributes("shape");

/// A list of the axes with these numbers.
pub fn axes(numbers: impl IntoIterator<Item = usize>) -> Result<Value> {
    let axis = |number| {
        if number < MAX_AXES { Ok(Value::object(Axis(number))) } else { Err(StorageError::TooManyAxes.into()) }
    };
    numbers.into_iter().map(axis).collect::<Result<Vec<_>>>().map(Value::list)
}

/// `ti.ij` is a list of two of these.
struct Axis(usize);

impl Object for Axis {
    fn builtin_type(&self) -> &'static BuiltinType {
        static TYPE: BuiltinType = BuiltinType::new("Axis", "One axis of a layout, such as `ti.i`.");
        &TYPE
    }

    fn attribute(&self, _: &mut Interp, name: &str) -> Result<Option<Value>> {
        Ok((name == "value").then(|| self.0.into()))
    }

    fn carried(&self, this: &Value) -> Option<Value> {
        Some(this.clone())
    }
}

/// A root node is its tree's `FieldsBuilder`.
pub struct Node {
    pub(super) layout: Arc<Layout>,
    pub(super) id: NodeId,
    pub(super) role: Role,
    pub(super) parent: Option<Arc<Node>>,
    depth: u32,
}

#[derive(Clone, Copy)]
pub(super) enum Role {
    Cells,
    /// A dynamic node, and which of its indices runs along the list.
    List(usize),
    /// `field.snode`: one scalar in the cells of its parent, whose `id` it shares.
    Leaf(LeafId),
}

impl Node {
    pub(super) fn root(interp: &Interp, is_implicit: bool) -> Result<Arc<Self>> {
        let layout = Layout::new(interp, is_implicit)?;
        Ok(Arc::new(Self { layout, id: NodeId::ROOT, role: Role::Cells, parent: None, depth: 0 }))
    }

    /// The node that a value stands for. A field stands for its `snode`.
    pub(super) fn of(interp: &mut Interp, value: &Value) -> Result<Arc<Self>> {
        match value {
            _ if let Some(field) = value.downcast::<Field>() => field.node().cloned(),
            _ if value.downcast::<Root>().is_some() => {
                let root = interp.taichi.trees.pending.take().map_or_else(|| Self::root(interp, true), Ok)?;
                Ok(interp.taichi.trees.pending.insert(root).clone())
            }
            Value::Object(object) if let Ok(node) = (object.clone() as Arc<dyn Any + Send + Sync>).downcast() => {
                Ok(node)
            }
            _ => Err(value.expected("a node of a layout")),
        }
    }

    /// The node in the same place of a layout that is alike.
    pub(super) fn in_layout(&self, layout: &Arc<Layout>) -> Arc<Self> {
        let parent = self.parent.as_ref().map(|parent| parent.in_layout(layout));
        Arc::new(Self { layout: layout.clone(), parent, ..*self })
    }

    fn child(self: &Arc<Self>, id: NodeId, role: Role) -> Arc<Self> {
        Arc::new(Self { layout: self.layout.clone(), id, role, parent: Some(self.clone()), depth: self.depth + 1 })
    }

    pub(super) fn add(self: &Arc<Self>, interp: &Interp, kind: NodeKind, axes: &[(usize, i64)]) -> Result<Arc<Self>> {
        self.check_can_hold()?;
        let mut draft = self.layout.edit(interp)?;
        let id = draft.plan.add(self.id, kind, axes)?;
        draft.edges.push((self.id, id));
        draft.requests.push(Request { kind, axes: axes.into(), bits: None });
        let role = match kind {
            NodeKind::Dynamic { .. } => Role::List(draft.plan.axes(id).partition_point(|&axis| axis < axes[0].0)),
            _ => Role::Cells,
        };
        Ok(self.child(id, role))
    }

    pub(super) fn add_quant_array(
        self: &Arc<Self>,
        interp: &Interp,
        axes: &[(usize, i64)],
        bits: i64,
    ) -> Result<Arc<Self>> {
        self.check_can_hold()?;
        let mut draft = self.layout.edit(interp)?;
        let id = draft.plan.quant_array(self.id, axes, bits)?;
        draft.edges.push((self.id, id));
        draft.requests.push(Request { kind: NodeKind::Dense, axes: axes.into(), bits: Some(bits) });
        Ok(self.child(id, Role::Cells))
    }

    /// Puts some of a field's scalars in each cell. `origin` is their first index, or empty for zeros.
    pub(super) fn place(
        self: &Arc<Self>,
        interp: &Interp,
        field: &Name,
        components: &[Arc<Component>],
        origin: &[i32],
    ) -> Result<()> {
        self.check_can_hold()?;
        let mut draft = self.layout.edit(interp)?;
        let is_array = draft.plan.is_quant_array(self.id);
        for component in components {
            match (component.is_placed(), component.format(), is_array) {
                (true, ..) => return Err(already_placed(field)),
                (_, Some(_), false) => return Err(quantised::not_packed(field)),
                (_, None, true) => return Err(quantised::not_quantised(field)),
                (_, _, true) if components.len() > 1 => return Err(PackingError::ArrayContents.into()),
                _ => {}
            }
        }
        for component in components {
            let leaf = match component.format() {
                Some(format) => draft.plan.place_in_array(self.id, format, origin)?,
                None => draft.plan.place(self.id, component.ty, origin)?,
            };
            self.note_placed(&mut draft, leaf, field, component, origin);
        }
        Ok(())
    }

    /// Puts a word in each cell.
    pub(super) fn place_packed(
        self: &Arc<Self>,
        interp: &Interp,
        Packed { word, members }: Packed,
        origin: &[i32],
    ) -> Result<()> {
        self.check_can_hold()?;
        let mut draft = self.layout.edit(interp)?;
        for (position, (field, component)) in members.iter().enumerate() {
            if component.is_placed() || members[..position].iter().any(|(_, earlier)| Arc::ptr_eq(earlier, component)) {
                return Err(already_placed(field));
            }
        }
        let (leaves, word) = (draft.plan.place_word(self.id, word.clone(), origin)?, Arc::new(word));
        for (position, (leaf, (field, component))) in leaves.into_iter().zip(&members).enumerate() {
            self.note_placed(&mut draft, leaf, field, component, origin).packed = Some((word.clone(), position));
        }
        Ok(())
    }

    fn note_placed<'d>(
        self: &Arc<Self>,
        draft: &'d mut Draft,
        id: LeafId,
        field: &Name,
        component: &Arc<Component>,
        origin: &[i32],
    ) -> &'d mut Placed {
        component.node.get_or_init(|| self.child(self.id, Role::Leaf(id)));
        draft.fields.insert(field.clone());
        let (kind, origin, component) = (component.kind, origin.into(), Arc::downgrade(component));
        draft.leaves.push_mut(Placed { node: self.id, id, component, kind, origin, packed: None })
    }

    fn check_can_hold(&self) -> Result<()> {
        if let Role::Leaf(_) = self.role {
            return Err(error!(TaichiRuntimeError, "a field's own node cannot hold anything")
                .with_help("the node that holds the field is its `parent()`"));
        } else if self.depth >= limits::LAYOUT_NESTING {
            bail!(TaichiRuntimeError, "the nodes of a layout nest at most {} deep", limits::LAYOUT_NESTING);
        }
        Ok(())
    }

    /// The node itself, or for a field's own node, the one that holds the field.
    pub(super) fn holder(&self) -> &Self {
        self.parent.as_deref().filter(|_| matches!(self.role, Role::Leaf(_))).unwrap_or(self)
    }

    pub(super) fn shape(&self) -> Vec<u32> {
        self.layout.draft().plan.shape(self.id)
    }

    /// The nodes from the root to here, such as `pointer(ij, 4x4).dense(ij, 8x8)`.
    pub(super) fn layout_text(&self) -> String {
        let plan = &self.layout.draft().plan;
        let level = |node: &Self| {
            let (kind, axes) = plan.level(node.id);
            let letters = String::from_iter(axes.iter().map(|&(axis, _)| char::from(b'i' + axis as u8)));
            let extents = Vec::from_iter(axes.iter().map(|(_, extent)| extent.to_string())).join("x");
            match (node.role, kind) {
                (Role::List(along), _) => format!("dynamic({letters}, {})", plan.shape(node.id)[along]),
                (_, NodeKind::Pointer) => format!("pointer({letters}, {extents})"),
                (_, NodeKind::Bitmasked) => format!("bitmasked({letters}, {extents})"),
                _ if plan.is_quant_array(node.id) => format!("quant_array({letters}, {extents})"),
                _ if axes.is_empty() => "dense()".into(),
                _ => format!("dense({letters}, {extents})"),
            }
        };
        let nodes = std::iter::successors(Some(self.holder()), |node| node.parent.as_deref());
        let mut levels = Vec::from_iter(nodes.filter(|node| node.parent.is_some()).map(level));
        levels.reverse();
        if levels.is_empty() { "root".into() } else { levels.join(".") }
    }

    /// What a loop over it visits. Only a field's own node has the field's offset; the others count from zero.
    pub(crate) fn cells(&self, interp: &mut Interp) -> Result<ScalarField> {
        self.layout.finalize_if_implicit(interp)?;
        self.allocated_cells()
    }

    pub(super) fn allocated_cells(&self) -> Result<ScalarField> {
        let tree = self.layout.allocated()?;
        if tree.is_destroyed() {
            return Err(storage_error(&self.layout.name(), StorageError::Destroyed));
        }
        Ok(if let Role::Leaf(leaf) = self.role { tree.field(leaf) } else { tree.node(self.id).cells() })
    }
}

impl Object for Node {
    fn builtin_type(&self) -> &'static BuiltinType {
        if self.parent.is_none() { &FIELDS_BUILDER } else { &SNODE }
    }

    fn repr(&self, _: &mut Interp) -> Result<String> {
        Ok(format!("<{} with shape {:?}>", self.type_name(), self.shape()))
    }

    fn attribute(&self, _: &mut Interp, name: &str) -> Result<Option<Value>> {
        Ok(match (name, self.role) {
            ("shape", _) => Some(shape_tuple(&self.shape())),
            ("finalized", _) if self.parent.is_none() => Some(self.layout.allocated().is_ok().into()),
            ("ptr" | "_name", Role::Leaf(leaf)) => {
                let component =
                    self.layout.draft().leaves.iter().find(|own| own.id == leaf).map(|own| own.component.clone());
                component
                    .and_then(|component| component.upgrade())
                    .map(|own| if name == "ptr" { Value::Object(own) } else { own.name.clone().into() })
            }
            _ => None,
        })
    }
}

/// `ti.root`, which stands for the root of a new tree each time that the last one has been used.
pub(super) struct Root;

impl Object for Root {
    fn builtin_type(&self) -> &'static BuiltinType {
        &SNODE
    }

    fn repr(&self, _: &mut Interp) -> Result<String> {
        Ok("ti.root".into())
    }

    fn attribute(&self, _: &mut Interp, name: &str) -> Result<Option<Value>> {
        Ok((name == "shape").then(|| shape_tuple(&[])))
    }
}

pub(super) fn shape_tuple(shape: &[u32]) -> Value {
    Value::tuple(shape.iter().map(|&extent| Value::Int(extent.into())))
}

/// Only a `FieldsBuilder` has the first.
const METHODS: &[Native] = &[
    Native::new("finalize", |interp, args| {
        let (root, rest) = args.receiver::<Node>()?;
        rest.bind([], ["raise_warning"])?;
        drop(root.layout.edit(interp)?);
        Ok(Value::object(TreeHandle(root.layout.finalize(interp)?)))
    })
    .with_doc("finalize(raise_warning=True)\nGives the tree its memory. The result's `destroy()` frees that."),
    Native::new("dense", |interp, args| grid(interp, args, NodeKind::Dense))
        .with_doc("dense(axes, dimensions) -> SNode\nAdds a node whose cells are all there."),
    Native::new("pointer", |interp, args| grid(interp, args, NodeKind::Pointer))
        .with_doc("pointer(axes, dimensions) -> SNode\nAdds a node whose cells take memory once they are active."),
    Native::new("bitmasked", |interp, args| grid(interp, args, NodeKind::Bitmasked))
        .with_doc("bitmasked(axes, dimensions) -> SNode\nAdds a node with a flag for each cell."),
    Native::new("dynamic", |interp, args| {
        let ([parent, axis, capacity], [chunk]) = args.bind(["self", "axis", "dimension"], ["chunk_size"])?;
        let chunk = chunk.map_or(Ok(DEFAULT_CHUNK), Value::as_int)?;
        let chunk =
            u32::try_from(chunk).ok().filter(|&chunk| chunk > 0).ok_or(StorageError::BadExtent(chunk.into()))?;
        add(interp, parent, NodeKind::Dynamic { chunk }, axis, capacity)
    })
    .with_doc("dynamic(axis, dimension, chunk_size=None) -> SNode\nAdds a list of at most `dimension` cells."),
    Native::new("place", place)
        .with_doc("place(*fields, offset=None) -> SNode\nPuts an element of each field in each of its cells."),
    Native::new("parent", parent).with_doc("parent(n=1) -> SNode\nThe node `n` levels above."),
    Native::new("deactivate_all", sparse::deactivate_all)
        .with_doc("deactivate_all() -> None\nDeactivates every cell under it."),
    Native::new("lazy_grad", |interp, args| place_lazily(interp, args, Derivative::Grad))
        .with_doc("lazy_grad() -> None\nPlaces each missing `grad` under it beside its field."),
    Native::new("lazy_dual", |interp, args| place_lazily(interp, args, Derivative::Dual))
        .with_doc("lazy_dual() -> None\nPlaces each missing `dual` under it beside its field."),
    Native::new("quant_array", |interp, args| {
        let ([parent, axes, extents, bits], []) =
            args.bind(["self", axes_name(args), "dimensions", "max_num_bits"], [])?;
        let axes = sized_axes(axes, extents)?;
        Ok(Value::Object(Node::of(interp, parent)?.add_quant_array(interp, &axes, bits.as_int()?)?))
    })
    .with_doc("quant_array(axes, dimensions, max_num_bits) -> SNode\nAdds a node whose cells share one word."),
];

/// A builder and a node name their axes differently in Taichi.
fn axes_name(args: Args) -> &'static str {
    if args.keyword("indices").is_some() { "indices" } else { "axes" }
}

fn grid(interp: &mut Interp, args: Args, kind: NodeKind) -> Result<Value> {
    let ([parent, axes, extents], []) = args.bind(["self", axes_name(args), "dimensions"], [])?;
    add(interp, parent, kind, axes, extents)
}

fn add(interp: &mut Interp, parent: &Value, kind: NodeKind, axes: &Value, extents: &Value) -> Result<Value> {
    let axes = sized_axes(axes, extents)?;
    Ok(Value::Object(Node::of(interp, parent)?.add(interp, kind, &axes)?))
}

fn sized_axes(axes: &Value, extents: &Value) -> Result<Vec<(usize, i64)>> {
    let numbers =
        axes.as_sequence().and_then(|axes| axes.iter().map(|axis| Some(axis.downcast::<Axis>()?.0)).collect());
    let numbers: Vec<_> = numbers.ok_or_else(|| axes.expected("axes such as `ti.ij`"))?;
    let extents = integers(extents)?;
    if extents.len() != 1 && extents.len() != numbers.len() {
        bail!(TaichiRuntimeError, "the node has {} axes, but {} sizes", numbers.len(), extents.len());
    }
    let mut axes = Vec::from_iter(numbers.into_iter().zip(extents.iter().copied().cycle()));
    fajin_vm::sorting::sort(&mut axes);
    Ok(axes)
}

fn place(interp: &mut Interp, args: Args) -> Result<Value> {
    let (this, rest) = args.first()?;
    let (node, [offset]) = (Node::of(interp, this)?, rest.options(["offset"])?);
    let origin = origin(offset)?;
    for group in rest.positional {
        for value in group.as_sequence().as_deref().unwrap_or(std::slice::from_ref(group)) {
            if let Some(BitpackedFields(packed)) = value.downcast() {
                node.place_packed(interp, packed.lock().clone(), &origin)?;
                continue;
            }
            let field = value.downcast::<Field>().ok_or_else(|| value.expected("a field"))?;
            node.place(interp, &field.name, &field.components, &origin)?;
        }
    }
    Ok(this.clone())
}

fn already_placed(field: &str) -> Error {
    error!(TaichiRuntimeError, "the field `{field}` has already been placed")
}

/// The first index that an `offset` gives, or nothing.
pub(super) fn origin(offset: Option<&Value>) -> Result<Vec<i32>> {
    let origin = offset.map(integers).transpose()?.into_iter().flatten().map(i32::try_from);
    origin.collect::<Result<_, _>>().map_err(|_| error!(ValueError, "the offset is too large"))
}

/// The root of every tree is given as `ti.root`, and above that there is `None`.
fn parent(interp: &mut Interp, args: Args) -> Result<Value> {
    let ([this], [steps]) = args.bind(["self"], ["n"])?;
    let mut ancestors = std::iter::successors(Some(Node::of(interp, this)?), |node| node.parent.clone());
    Ok(match ancestors.nth(steps.map_or(Ok(1), Value::as_size)?) {
        Some(node) if node.parent.is_none() => interp.taichi.trees.root.clone(),
        Some(node) => Value::Object(node),
        None => Value::None,
    })
}
