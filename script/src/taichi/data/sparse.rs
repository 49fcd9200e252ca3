//! What a program does to the cells of sparse nodes and to lists, in a kernel or at module scope.

use std::sync::Arc;

use fajin_compiler::{self as ir, SparseOp};
use fajin_vm::storage::{self, NodeId, ScalarField, StorageError};

use super::node::{Node, Role, Root};
use super::{Matrix, Shape, Stored, Struct, Type, count_indices, spread_index, storage_error};
use crate::python::eval::Values;
use crate::python::value::{Args, BuiltinType, Dict, Graph, Key, Native, Object, Value};
use crate::syntax::Operator;
use crate::taichi::stage::Detail;
use crate::{Interp, Result, bail, error};

/// One cell of a node, or one list of a dynamic node.
struct Target<'a> {
    node: &'a Node,
    /// For a list, the node of [`storage::Node::lists`].
    stored: storage::Node,
    /// Counted from zero.
    indices: Values,
}

impl<'a> Target<'a> {
    /// As in Taichi, the indices that `op` has no use for are ignored.
    fn new(interp: &mut Interp, node: &'a Node, op: SparseOp, mut indices: Values) -> Result<Self> {
        let cells = node.cells(interp)?;
        let (mut stored, mut origin) = (cells.node(), cells.origin().to_vec());
        match (op, node.holder().role, stored.lists()) {
            (SparseOp::Activate | SparseOp::IsActive, ..) => {}
            (_, Role::List(axis), Some(lists)) => {
                if indices.len() >= origin.len() {
                    indices.remove(axis);
                }
                origin.remove(axis);
                stored = lists;
            }
            (SparseOp::Deactivate, ..) => {}
            _ => bail!(TaichiTypeError, "only a dynamic node has lists"),
        }
        if indices.len() < origin.len() {
            bail!(TaichiIndexError, "this node takes {}, not {}", count_indices(origin.len()), indices.len());
        }
        let indices = indices.iter().zip(origin).map(|(index, first)| shifted(interp, index, -i64::from(first)));
        Ok(Self { node, stored, indices: indices.collect::<Result<_>>()? })
    }

    fn apply(&self, interp: &mut Interp, op: SparseOp) -> Result<Value> {
        if !interp.is_staging() {
            return self.apply_now(interp, op);
        }
        let (cells, indices) = (self.stored.cells(), staged_indices(interp, &self.indices)?);
        interp.site(Detail::Access(cells.clone(), self.node.layout.name()));
        let result = interp.builder().sparse(op, &cells, &indices);
        Ok(result.map_or(Value::None, |result| interp.emit(|_| result)))
    }

    /// An `Append` only finds the end of the list, which the write that follows moves.
    fn apply_now(&self, interp: &mut Interp, op: SparseOp) -> Result<Value> {
        let index = self.indices.iter().map(Value::as_int).collect::<Result<Vec<_>>>()?;
        if op == SparseOp::Deactivate {
            interp.check_deactivation(Some(self.stored.cells().tree()))?;
        }
        let (outcome, if_stray) = match op {
            SparseOp::IsActive => (self.stored.is_active(&index).map(Value::from), Value::Bool(false)),
            SparseOp::Activate => (self.stored.activate(&index).map(Value::from), Value::None),
            SparseOp::Deactivate => (self.stored.deactivate(&index).map(Value::from), Value::None),
            SparseOp::Length | SparseOp::Append => {
                (self.stored.length(&index).map(|length| Value::Int(length.into())), Value::Int(0))
            }
        };
        match outcome {
            Err(StorageError::OutOfRange) => interp.stray_on_host(&self.stored.cells(), &index).map(|()| if_stray),
            outcome => outcome.map_err(|error| storage_error(&self.node.layout.name(), error)),
        }
    }

    /// Gives the position of the new cell, in which each field gets its value.
    fn append(&self, interp: &mut Interp, fields: &[ScalarField], values: &[Value]) -> Result<Value> {
        let position = self.apply(interp, SparseOp::Append)?;
        let mut indices = self.indices.clone();
        if let Role::List(axis) = self.node.holder().role {
            indices.insert(axis, position.clone());
        }
        if interp.is_staging() {
            let placed = self.node.layout.draft().leaves.clone();
            let in_list = placed.iter().filter(|leaf| leaf.node == self.node.id);
            interp.note_use(&Vec::from_iter(in_list.filter_map(|leaf| leaf.component.upgrade())));
        }
        let mut rest = values;
        for group in fields.chunk_by(|one, next| one.origin() == next.origin()) {
            let own = indices.iter().zip(group[0].origin()).map(|(index, &first)| shifted(interp, index, first.into()));
            let own = own.collect::<Result<Values>>()?;
            let values = rest.split_off(..group.len()).expect("there is a value for each field");
            let stored = Arc::new(Stored::new(self.node.layout.name(), group.into()));
            if interp.is_staging() {
                let indices = staged_indices(interp, &own)?;
                let values = values.iter().map(|value| interp.stage_scalar(value)).collect::<Result<Vec<_>>>()?;
                interp.site(Detail::Access(group[0].clone(), stored.name.clone()));
                interp
                    .builder()
                    .store(ir::Element { fields: ir::Fields::Placed(group), indices: &indices, choice: None }, &values);
            } else {
                stored.element(interp, own.iter().map(Value::as_int).collect::<Result<_>>()?)?.set(values)?;
            }
        }
        Ok(position)
    }
}

fn shifted(interp: &mut Interp, index: &Value, by: i64) -> Result<Value> {
    if by == 0 { Ok(index.clone()) } else { interp.binary(Operator::Add, index, &Value::Int(by)) }
}

fn staged_indices(interp: &mut Interp, indices: &[Value]) -> Result<Vec<ir::Value>> {
    indices.iter().map(|index| interp.stage_integer(index, "an index")).collect()
}

pub fn on_node(interp: &mut Interp, args: Args, op: SparseOp) -> Result<Value> {
    let ([node, index], []) = args.bind(["node", "indices"], [])?;
    let node = Node::of(interp, node)?;
    Target::new(interp, &node, op, spread_index(index)?)?.apply(interp, op)
}

/// The value has a scalar for each one that is placed in the node.
pub fn append_to_node(interp: &mut Interp, args: Args) -> Result<Value> {
    let ([node, index, value], []) = args.bind(["node", "indices", "val"], [])?;
    let node = Node::of(interp, node)?;
    let target = Target::new(interp, &node, SparseOp::Append, spread_index(index)?)?;
    let values = match (value.downcast::<Struct>(), Matrix::parts_of(value)?) {
        (Some(record), _) => Type::Struct(record.layout.clone()).flatten(interp, value)?,
        (_, Some((_, entries))) => entries,
        _ => Values::from_elem(value.clone(), 1),
    };
    node.layout.finalize_if_implicit(interp)?;
    let (tree, placed) = (node.layout.allocated()?, node.layout.draft().leaves.clone());
    let fields = Vec::from_iter(
        placed.iter().filter(|leaf| leaf.node == node.id && leaf.kind.is_none()).map(|leaf| tree.field(leaf.id)),
    );
    if fields.len() != values.len() {
        bail!(TaichiTypeError, "a cell of this list holds {} scalars, not {}", fields.len(), values.len());
    }
    target.append(interp, &fields, &values)
}

/// `x[i]`, for a field in a dynamic node: all the indices but the one along the list.
pub(super) struct List {
    pub node: Arc<Node>,
    pub ty: Type,
    pub stored: Arc<Stored>,
    pub indices: Values,
}

impl List {
    fn apply(interp: &mut Interp, args: Args, op: SparseOp) -> Result<Value> {
        let (list, rest) = args.receiver::<Self>()?;
        let [] = rest.exactly()?;
        Target::new(interp, &list.node, op, list.indices.clone())?.apply(interp, op)
    }
}

impl Object for List {
    fn builtin_type(&self) -> &'static BuiltinType {
        static TYPE: BuiltinType =
            BuiltinType::new("list of a dynamic field", "One list of a dynamic node.").with_methods(METHODS);
        &TYPE
    }

    fn show_parts(&self, graph: &mut Graph) {
        graph.show([&self.ty]);
    }
}

const METHODS: &[Native] = &[
    Native::new("length", |interp, args| List::apply(interp, args, SparseOp::Length)),
    Native::new("deactivate", |interp, args| List::apply(interp, args, SparseOp::Deactivate)),
    Native::new("append", |interp, args| {
        let (list, rest) = args.receiver::<List>()?;
        let values = list.ty.flatten(interp, &rest.exactly::<1>()?[0])?;
        let target = Target::new(interp, &list.node, SparseOp::Append, list.indices.clone())?;
        target.append(interp, &list.stored.leaves, &values)
    }),
];

pub(super) fn deactivate_all(interp: &mut Interp, args: Args) -> Result<Value> {
    let [this] = args.exactly()?;
    if this.downcast::<Root>().is_some() {
        return deactivate_every_tree(interp);
    }
    let node = Node::of(interp, this)?;
    let cells = node.cells(interp)?;
    if !interp.is_staging() {
        interp.check_deactivation(Some(cells.tree()))?;
        return Ok(cells.node().deactivate_all()?.into());
    }
    // A cell takes all that is below it along, so a loop over each outermost sparse node is enough.
    let (edges, mut waiting): (_, Vec<NodeId>) = (node.layout.draft().edges.clone(), vec![node.id]);
    while let Some(id) = waiting.pop() {
        let stored = cells.tree().node(id);
        if stored.is_dense() {
            waiting.extend(edges.iter().filter(|(parent, _)| *parent == id).map(|&(_, child)| child));
            continue;
        }
        let cells = stored.lists().unwrap_or(stored).cells();
        interp.site(Detail::Access(cells.clone(), node.layout.name()));
        let builder = interp.builder();
        let each = builder.begin_field_for(&cells, builder.can_run_in_parallel());
        builder.sparse(SparseOp::Deactivate, &cells, &each.indices);
        builder.end(each.whole);
    }
    Ok(Value::None)
}

pub fn deactivate_every_tree(interp: &mut Interp) -> Result<Value> {
    interp.require_host("deactivate every tree")?;
    interp.check_deactivation(None)?;
    interp.taichi.trees.deactivate_all();
    Ok(Value::None)
}

/// Scales an index by the ratio of two shapes. As in Taichi, offsets play no part.
pub fn rescale_index(interp: &mut Interp, args: Args) -> Result<Value> {
    let ([from, to, index], []) = args.bind(["a", "b", "I"], [])?;
    let (from, to) = (Node::of(interp, from)?.shape(), Node::of(interp, to)?.shape());
    let mut indices = spread_index(index)?;
    for ((index, from), to) in indices.iter_mut().zip(from).zip(to) {
        let (op, ratio) = if from > to { (Operator::FloorDiv, from / to) } else { (Operator::Mul, to / from) };
        *index = interp.binary(op, index, &Value::Int(ratio.into()))?;
    }
    let shape =
        Shape::new(indices.len(), None).map_err(|_| error!(TaichiIndexError, "there is no index to rescale"))?;
    Matrix::new(interp, shape, indices).map(Value::from)
}

pub fn memory_usage(interp: &mut Interp, args: Args) -> Result<Value> {
    let [] = args.exactly()?;
    interp.require_host("measure memory")?;
    interp.drop_unreachable_instances();
    Ok(Value::list(interp.taichi.trees.usage().map(|(fields, usage)| {
        let entries = [
            ("fields", Value::list(fields.iter().cloned().map(Value::from))),
            ("live_bytes", i128::from(usage.live_bytes).into()),
            ("reserved_bytes", i128::from(usage.reserved_bytes).into()),
        ];
        Dict::from_iter(entries.map(|(key, value)| (Key::from(key), value))).into()
    })))
}
