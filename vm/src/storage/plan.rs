//! Describes a tree and lays it out. A node is an array of cells, and a cell holds the node's children in the
//! order in which they were added, each aligned to its widest scalar.

use std::sync::Arc;

use super::{Digit, Leaf, Memory, StorageError, Tree};
use crate::ScalarType;

/// The axes `i` to `t` are numbered from 0.
pub const MAX_AXES: usize = 12;

/// Room after the last cell, so that native code can load an element of three floats as one vector of four.
const SLACK_BYTES: u128 = 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct NodeId(usize);

impl NodeId {
    pub const ROOT: Self = Self(0);
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct LeafId(pub(super) usize);

#[derive(Clone)]
enum Child {
    Node(NodeId),
    Leaf { id: LeafId, ty: ScalarType, origin: Vec<i32> },
}

#[derive(Clone, Default)]
struct Node {
    /// Axis and extent, outermost in memory first.
    axes: Vec<(usize, u32)>,
    /// The product of the extents from the root to here; 0 for an axis that none of those nodes has.
    totals: [u32; MAX_AXES],
    children: Vec<Child>,
}

#[derive(Clone)]
pub struct TreePlan {
    nodes: Vec<Node>,
    leaves: usize,
}

impl Default for TreePlan {
    fn default() -> Self {
        Self { nodes: vec![Node::default()], leaves: 0 }
    }
}

#[derive(Clone, Copy)]
struct Extent {
    bytes: u128,
    alignment: u128,
}

impl TreePlan {
    /// Adds a dense array with these axes and extents, outermost in memory first.
    pub fn dense(&mut self, parent: NodeId, axes: &[(usize, i64)]) -> Result<NodeId, StorageError> {
        let mut node = Node { totals: self.nodes[parent.0].totals, ..Node::default() };
        for &(axis, extent) in axes {
            let total = node.totals.get_mut(axis).ok_or(StorageError::TooManyAxes)?;
            let product = i128::from(extent) * i128::from((*total).max(1));
            if !(1..=i128::from(i32::MAX)).contains(&product) {
                return Err(StorageError::BadExtent(if extent < 1 { extent.into() } else { product }));
            }
            if node.axes.iter().any(|&(earlier, _)| earlier == axis) {
                return Err(StorageError::RepeatedAxis);
            }
            *total = product as u32;
            node.axes.push((axis, extent as u32));
        }
        let id = NodeId(self.nodes.len());
        self.nodes.push(node);
        self.nodes[parent.0].children.push(Child::Node(id));
        Ok(id)
    }

    /// Puts a scalar in each cell of `node`. `origin` is the field's first index, or empty for zeros.
    pub fn place(&mut self, node: NodeId, ty: ScalarType, origin: &[i32]) -> Result<LeafId, StorageError> {
        let axes = self.shape(node).len();
        if !origin.is_empty() && origin.len() != axes {
            return Err(StorageError::OffsetCount { given: origin.len(), axes });
        }
        let origin = if origin.is_empty() { vec![0; axes] } else { origin.to_vec() };
        let id = LeafId(self.leaves);
        self.leaves += 1;
        self.nodes[node.0].children.push(Child::Leaf { id, ty, origin });
        Ok(id)
    }

    /// The shape of the fields that are placed in `node`.
    pub fn shape(&self, node: NodeId) -> Vec<u32> {
        self.nodes[node.0].totals.into_iter().filter(|&total| total != 0).collect()
    }

    pub fn allocate(&self) -> Result<Arc<Tree>, StorageError> {
        // A child comes after its parent, so going backwards measures children first.
        let mut cells = vec![Extent { bytes: 0, alignment: 1 }; self.nodes.len()];
        for id in (0..self.nodes.len()).rev() {
            cells[id] = self.lay_out_cell(NodeId(id), &cells, |_, _| {});
        }
        let bytes = cells[0].bytes + SLACK_BYTES;
        let memory = usize::try_from(bytes).ok().and_then(Memory::zeroed).ok_or(StorageError::OutOfMemory(bytes))?;

        let mut leaves = vec![None; self.leaves];
        let mut pending = vec![(NodeId::ROOT, 0, Vec::new())];
        while let Some((id, start, mut path)) = pending.pop() {
            let node = &self.nodes[id.0];
            let mut stride = self.array_bytes(id, &cells);
            for &(axis, extent) in &node.axes {
                stride /= u128::from(extent);
                path.push((axis, extent, stride as u64, node.totals[axis]));
            }
            self.lay_out_cell(id, &cells, |child, offset| match child {
                Child::Node(child) => pending.push((*child, start + offset as u64, path.clone())),
                Child::Leaf { id: leaf, ty, origin } => {
                    let digits = path.iter().map(|&(axis, extent, stride, total)| Digit {
                        axis: node.totals[..axis].iter().filter(|&&total| total != 0).count(),
                        extent,
                        weight: node.totals[axis] / total,
                        stride,
                    });
                    let (digits, shape, origin) = (digits.collect(), self.shape(id), origin.clone());
                    leaves[leaf.0] =
                        Some(Arc::new(Leaf { ty: *ty, offset: start + offset as u64, digits, shape, origin }));
                }
            });
        }
        Ok(Arc::new(Tree { memory, leaves: leaves.into_iter().flatten().collect() }))
    }

    fn array_bytes(&self, node: NodeId, cells: &[Extent]) -> u128 {
        let extents = self.nodes[node.0].axes.iter().map(|&(_, extent)| u128::from(extent));
        // Far more than can be allocated, and small enough for sums not to overflow.
        extents.fold(cells[node.0].bytes, |bytes, extent| (bytes * extent).min(1 << 90))
    }

    /// Measures one cell of `node`, and tells `placed` where in it each child starts.
    fn lay_out_cell(&self, node: NodeId, cells: &[Extent], mut placed: impl FnMut(&Child, u128)) -> Extent {
        let mut cell = Extent { bytes: 0, alignment: 1 };
        for child in &self.nodes[node.0].children {
            let part = match child {
                Child::Node(id) => Extent { bytes: self.array_bytes(*id, cells), alignment: cells[id.0].alignment },
                Child::Leaf { ty, .. } => Extent { bytes: ty.size() as u128, alignment: ty.size() as u128 },
            };
            let offset = cell.bytes.next_multiple_of(part.alignment);
            placed(child, offset);
            cell = Extent { bytes: offset + part.bytes, alignment: cell.alignment.max(part.alignment) };
        }
        Extent { bytes: cell.bytes.next_multiple_of(cell.alignment), ..cell }
    }
}
