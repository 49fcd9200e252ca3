//! A node of an allocated tree, as the host and the compiler name it.

use std::sync::Arc;

use super::{GateKind, NodeId, NodeKind, ScalarField, StorageError, Tree};

#[derive(Clone)]
pub struct Node {
    tree: Arc<Tree>,
    id: NodeId,
}

impl Node {
    pub(super) fn new(tree: Arc<Tree>, id: NodeId) -> Self {
        Self { tree, id }
    }

    pub fn id(&self) -> NodeId {
        self.id
    }

    /// Its cells, as a field that has their shape and their gates but no values to read or write.
    pub fn cells(&self) -> ScalarField {
        ScalarField::new(Arc::clone(&self.tree), Arc::clone(&self.tree.layout.nodes[self.id.index()].path), None)
    }

    /// For a dynamic node, its lists: a pointer node with one cell for each, indexed without the dynamic axis.
    pub fn lists(&self) -> Option<Self> {
        let nodes = &self.tree.layout.nodes;
        let head = nodes[nodes[self.id.index()].parent?.index()].parent?;
        let node = &nodes[head.index()];
        let has_length =
            node.path.gates.iter().rev().take(node.own_gates).any(|gate| matches!(gate.kind, GateKind::Length { .. }));
        has_length.then(|| self.tree.node(head))
    }

    pub fn is_dense(&self) -> bool {
        self.tree.layout.nodes[self.id.index()].kind == NodeKind::Dense && self.lists().is_none()
    }

    pub fn activate(&self, index: &[i64]) -> Result<(), StorageError> {
        let cells = self.cells();
        self.tree.with_arena(|arena| arena.edit().open(cells.leaf(), &cells.position(index)?).map(drop))
    }

    pub fn is_active(&self, index: &[i64]) -> Result<bool, StorageError> {
        let cells = self.cells();
        self.tree.with_arena(|arena| Ok(arena.is_open(cells.leaf(), &cells.position(index)?)))
    }

    /// Does nothing on a dense node. To empty a list, deactivate its cell of [`Node::lists`].
    pub fn deactivate(&self, index: &[i64]) -> Result<(), StorageError> {
        self.tree.with_arena(|arena| {
            self.cells().position(index)?;
            arena.edit().deactivate(self.id, &index.iter().map(|&index| index as u32).collect::<Vec<_>>());
            arena.recycle();
            Ok(())
        })
    }

    /// Deactivates every cell of this node and of the nodes below it.
    pub fn deactivate_all(&self) -> Result<(), StorageError> {
        self.tree.with_arena(|arena| {
            arena.edit().deactivate_all(self.lists().map_or(self.id, |lists| lists.id));
            arena.recycle();
            Ok(())
        })
    }

    /// For a node that [`Node::lists`] gave, the length of one list.
    pub fn length(&self, index: &[i64]) -> Result<u32, StorageError> {
        let cells = self.cells();
        self.tree.with_arena(|arena| Ok(arena.length(cells.leaf(), &cells.position(index)?)))
    }
}
