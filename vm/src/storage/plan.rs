//! Describes a tree. A node is an array of cells, and a cell holds the node's children.

use std::sync::Arc;

use super::layout::Layout;
use super::{Arena, Budget, Format, Packing, PackingError, StorageError, Tree, Word};
use crate::ScalarType;

/// The axes `i` to `t` are numbered from 0.
pub const MAX_AXES: usize = 12;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct NodeId(pub u32);

impl NodeId {
    pub const ROOT: Self = Self(0);

    pub(super) fn index(self) -> usize {
        self.0 as usize
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct LeafId(pub(super) usize);

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum NodeKind {
    #[default]
    Dense,
    Pointer,
    Bitmasked,
    /// A list along one axis, allocated at least `chunk` cells at a time.
    Dynamic {
        chunk: u32,
    },
}

#[derive(Clone)]
pub(super) enum Child {
    Node(NodeId),
    Leaf { id: LeafId, ty: ScalarType, origin: Vec<i32> },
}

/// A dynamic node is three of these: a pointer with no axes and a length, its *head*; a pointer to each chunk; and
/// the dense chunk.
#[derive(Clone, Default)]
pub(super) struct PlannedNode {
    pub kind: NodeKind,
    pub parent: Option<NodeId>,
    /// Axis and extent, outermost in memory first.
    pub axes: Vec<(usize, u32)>,
    /// The product of the extents from the root to here; 0 for an axis that none of those nodes has.
    pub totals: [u32; MAX_AXES],
    /// The capacity of the list along each axis that has one, else 0.
    pub capacities: [u32; MAX_AXES],
    /// For the head of a list, its axis.
    pub list_axis: Option<usize>,
    /// For an array whose cells are all in one word, that word with no member.
    pub word: Option<Word>,
    pub children: Vec<Child>,
}

impl PlannedNode {
    pub fn cell_count(&self) -> u128 {
        self.axes.iter().map(|&(_, extent)| u128::from(extent)).product()
    }
}

#[derive(Clone)]
pub struct TreePlan {
    pub(super) nodes: Vec<PlannedNode>,
    /// By leaf. The members of a word follow each other, and only the first is a child of its node.
    pub(super) packings: Vec<Option<Arc<Packing>>>,
    budget: Arc<Budget>,
}

/// With no memory cap.
impl Default for TreePlan {
    fn default() -> Self {
        Self::new(Arc::default())
    }
}

impl TreePlan {
    pub fn new(budget: Arc<Budget>) -> Self {
        Self { nodes: vec![PlannedNode::default()], packings: Vec::new(), budget }
    }

    /// Adds a node with these axes and extents, outermost in memory first. After an error the plan is as it was.
    pub fn add(&mut self, parent: NodeId, kind: NodeKind, axes: &[(usize, i64)]) -> Result<NodeId, StorageError> {
        let node = self.check(parent, kind, axes)?;
        let NodeKind::Dynamic { chunk } = kind else { return Ok(self.push(node)) };
        let (&[(axis, capacity)], true) =
            (&node.axes[..], self.nodes[parent.index()].totals[node.axes.first().map_or(0, |first| first.0)] == 0)
        else {
            return Err(StorageError::SharedDynamicAxis);
        };
        // A list that is touched gets a link for each chunk that it could have, so chunks grow to balance that.
        let chunk = chunk.max(capacity.isqrt()).min(capacity);
        let chunks = capacity.div_ceil(chunk);
        self.check(parent, kind, &[(axis, i64::from(chunks) * i64::from(chunk))])?;
        let mut head = self.check(parent, NodeKind::Pointer, &[])?;
        head.list_axis = Some(axis);
        let head = self.push(head);
        let table = self.add(head, NodeKind::Pointer, &[(axis, chunks.into())])?;
        let cells = self.add(table, NodeKind::Dense, &[(axis, chunk.into())])?;
        self.nodes[cells.index()].capacities[axis] = capacity;
        Ok(cells)
    }

    pub fn dense(&mut self, parent: NodeId, axes: &[(usize, i64)]) -> Result<NodeId, StorageError> {
        self.add(parent, NodeKind::Dense, axes)
    }

    /// Adds a dense node whose cells share a word of this many bits.
    pub fn quant_array(&mut self, parent: NodeId, axes: &[(usize, i64)], bits: i64) -> Result<NodeId, StorageError> {
        let (node, word) = (self.check(parent, NodeKind::Dense, axes)?, Word::new(bits)?);
        word.check_fits(node.cell_count())?;
        Ok(self.push(PlannedNode { word: Some(word), ..node }))
    }

    pub fn is_quant_array(&self, node: NodeId) -> bool {
        self.nodes[node.index()].word.is_some()
    }

    fn check_is_not_quant_array(&self, node: NodeId) -> Result<(), PackingError> {
        if self.is_quant_array(node) { Err(PackingError::ArrayContents) } else { Ok(()) }
    }

    fn check(&self, parent: NodeId, kind: NodeKind, axes: &[(usize, i64)]) -> Result<PlannedNode, StorageError> {
        self.check_is_not_quant_array(parent)?;
        let PlannedNode { totals, capacities, .. } = self.nodes[parent.index()];
        let mut node = PlannedNode { kind, parent: Some(parent), totals, capacities, ..PlannedNode::default() };
        for &(axis, extent) in axes {
            let total = node.totals.get_mut(axis).ok_or(StorageError::TooManyAxes)?;
            let product = i128::from(extent) * i128::from((*total).max(1));
            if !(1..=i128::from(i32::MAX)).contains(&product) {
                return Err(StorageError::BadExtent(if extent < 1 { extent.into() } else { product }));
            } else if node.axes.iter().any(|&(earlier, _)| earlier == axis) {
                return Err(StorageError::RepeatedAxis);
            } else if capacities[axis] != 0 {
                return Err(StorageError::SharedDynamicAxis);
            }
            *total = product as u32;
            node.axes.push((axis, extent as u32));
        }
        let cells = node.totals.iter().try_fold(1u128, |cells, &total| cells.checked_mul(total.max(1).into()));
        cells.filter(|cells| cells >> 120 == 0).map(|_| node).ok_or(StorageError::TooManyCells)
    }

    fn push(&mut self, node: PlannedNode) -> NodeId {
        let id = NodeId(self.nodes.len() as u32);
        node.parent.inspect(|parent| self.nodes[parent.index()].children.push(Child::Node(id)));
        self.nodes.push(node);
        id
    }

    /// Puts a scalar in each cell of `node`. `origin` is the field's first index, or empty for zeros.
    pub fn place(&mut self, node: NodeId, ty: ScalarType, origin: &[i32]) -> Result<LeafId, StorageError> {
        self.check_is_not_quant_array(node)?;
        let id = self.add_leaf(node, ty, origin)?;
        self.packings.push(None);
        Ok(id)
    }

    /// As [`Self::place`], for a word. Gives a leaf for each of its members.
    pub fn place_word(&mut self, node: NodeId, word: Word, origin: &[i32]) -> Result<Vec<LeafId>, StorageError> {
        self.check_is_not_quant_array(node)?;
        self.add_members(node, word, origin)
    }

    /// As [`Self::place`], for the one field of a node that [`Self::quant_array`] made.
    pub fn place_in_array(&mut self, node: NodeId, format: Format, origin: &[i32]) -> Result<LeafId, StorageError> {
        let array = &self.nodes[node.index()];
        let mut word = array.word.clone().filter(|_| array.children.is_empty()).ok_or(PackingError::ArrayContents)?;
        word.check_fits(array.cell_count() * u128::from(format.bits()))?;
        word.add(&[format], false)?;
        Ok(self.add_members(node, word, origin)?[0])
    }

    fn add_members(&mut self, node: NodeId, word: Word, origin: &[i32]) -> Result<Vec<LeafId>, StorageError> {
        if word.member_count() == 0 {
            return Ok(Vec::new());
        }
        let (first, word) = (self.add_leaf(node, word.ty(), origin)?, Arc::new(word));
        let packing = |member| Some(Arc::new(Packing { word: Arc::clone(&word), member }));
        self.packings.extend((0..word.member_count()).map(packing));
        Ok((first.0..self.packings.len()).map(LeafId).collect())
    }

    fn add_leaf(&mut self, node: NodeId, ty: ScalarType, origin: &[i32]) -> Result<LeafId, StorageError> {
        let axes = self.shape(node).len();
        if !origin.is_empty() && origin.len() != axes {
            return Err(StorageError::OffsetCount { given: origin.len(), axes });
        }
        let origin = if origin.is_empty() { vec![0; axes] } else { origin.to_vec() };
        let id = LeafId(self.packings.len());
        self.nodes[node.index()].children.push(Child::Leaf { id, ty, origin });
        Ok(id)
    }

    /// The shape of the fields that are placed in `node`.
    pub fn shape(&self, node: NodeId) -> Vec<u32> {
        let PlannedNode { totals, capacities, .. } = self.nodes[node.index()];
        let extents =
            totals.into_iter().zip(capacities).map(|(total, capacity)| if capacity == 0 { total } else { capacity });
        extents.filter(|&extent| extent != 0).collect()
    }

    /// Which of the axes `i` to `t` each index of `node` runs along.
    pub fn axes(&self, node: NodeId) -> Vec<usize> {
        (0..MAX_AXES).filter(|&axis| self.nodes[node.index()].totals[axis] != 0).collect()
    }

    /// The kind of a node, with its own axes and extents. That of a dynamic node is the dense chunk of its lists.
    pub fn level(&self, node: NodeId) -> (NodeKind, &[(usize, u32)]) {
        let node = &self.nodes[node.index()];
        (node.kind, &node.axes)
    }

    pub fn allocate(&self) -> Result<Arc<Tree>, StorageError> {
        Arena::new(Arc::new(Layout::of(self)?), &self.budget).map(Tree::over)
    }
}
