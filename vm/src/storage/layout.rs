//! Lays a plan out in blocks. A cell holds its node's children in the order in which they were added, each aligned
//! to its widest scalar. Gates are kept apart from cells, so that the verifier can prove that no store reaches a link.

use std::sync::{Arc, LazyLock};

use super::directory::Directory;
use super::plan::Child;
use super::{Digit, Gate, GateKind, Leaf, Meter, NodeId, NodeKind, Packing, StorageError, TreePlan};
use crate::ScalarType;
use crate::bytecode::Slot;
pub use crate::bytecode::{BlockType, Links};

/// Room after the root's last cell, so that native code can load an element of three floats as one vector of four.
pub(super) const SLACK_BYTES: u128 = 16;
/// More than any system can give, and little enough that sums of sizes never overflow.
pub(super) const TOO_LARGE: u128 = 1 << 46;

pub(super) struct Layout {
    pub slot: Slot,
    pub blocks: Arc<[BlockType]>,
    /// By block type.
    pub owners: Vec<Owner>,
    pub nodes: Vec<NodeLayout>,
    /// The members of a word have the same.
    pub leaves: Vec<Arc<Leaf>>,
    pub packings: Vec<Option<Arc<Packing>>>,
}

/// What the arena knows of a type of block, and kernels do not.
#[derive(Clone)]
pub(super) struct Owner {
    /// The root, or the pointer node whose cells the blocks are.
    pub node: NodeId,
    /// With the directories of the block's links, which follow the bytes that kernels can reach.
    pub whole_bytes: u64,
    /// The byte, in a block above, at which the links to these blocks start, and their count.
    pub links: (usize, usize),
    /// The same for the words of those links' directory.
    pub directory: (usize, usize),
}

pub(super) struct NodeLayout {
    pub kind: NodeKind,
    pub parent: Option<NodeId>,
    pub children: Vec<NodeId>,
    pub path: Arc<Leaf>,
    pub cell_bytes: usize,
    /// How many of the path's last gates are this node's own.
    pub own_gates: usize,
}

#[derive(Clone, Copy, Default)]
struct Measure {
    /// The type of the block that holds the node's cells, and how many of them one such block has.
    block: usize,
    cells_in_block: u128,
    /// How many entries each of its gates has, in its parent's block.
    gate_entries: u128,
    cell_bytes: u128,
    alignment: u128,
    link_offset: u64,
    /// Of its flags or its lengths.
    mark_offset: u64,
}

impl Layout {
    /// That of a tree whose memory only views reach: an array's, or the host's. No kernel may address it as a tree, so
    /// it has no bytes, not even slack.
    pub fn opaque() -> Arc<Self> {
        static OPAQUE: LazyLock<Arc<Layout>> = LazyLock::new(|| {
            let _belongs_to_no_engine = Meter::pause();
            let empty = Layout::of(&TreePlan::default()).expect("an empty tree is small");
            let owners = vec![Owner { whole_bytes: 0, ..empty.owners[0] }];
            Arc::new(Layout { slot: Slot::Tree { bytes: 0 }, blocks: [BlockType::default()].into(), owners, ..empty })
        });
        Arc::clone(&OPAQUE)
    }

    pub fn of(plan: &TreePlan) -> Result<Self, StorageError> {
        let mut measures = measure(plan);
        let (blocks, cells_from) = lay_out_blocks(plan, &mut measures)?;
        let owners = lay_out_directories(plan, &measures, &blocks);
        let mut layout =
            Builder { plan, measures, cells_from, blocks, nodes: Vec::new(), leaves: vec![None; plan.packings.len()] };
        let mut starts = vec![0; plan.nodes.len()];
        (0..plan.nodes.len() as u32).for_each(|id| layout.add_node(NodeId(id), &mut starts));

        let blocks: Arc<[BlockType]> = layout.blocks.into();
        let is_dense = plan.nodes.iter().all(|node| node.kind == NodeKind::Dense);
        let slot = if is_dense { Slot::Tree { bytes: blocks[0].bytes } } else { Slot::Sparse(Arc::clone(&blocks)) };
        let mut leaves = Vec::new();
        for leaf in layout.leaves {
            leaves.extend(leaf.or_else(|| leaves.last().cloned()));
        }
        Ok(Self { slot, blocks, owners, nodes: layout.nodes, leaves, packings: plan.packings.clone() })
    }
}

/// A child comes after its parent, so blocks are numbered going forwards and cells measured going backwards.
fn measure(plan: &TreePlan) -> Vec<Measure> {
    let mut measures = vec![Measure { cells_in_block: 1, ..Measure::default() }; plan.nodes.len()];
    let mut blocks = 1..;
    for (id, node) in plan.nodes.iter().enumerate() {
        let Some(parent) = node.parent.map(|parent| measures[parent.index()]) else { continue };
        let gate_entries = parent.cells_in_block * node.cell_count();
        let own_block = (node.kind == NodeKind::Pointer).then(|| blocks.next()).flatten();
        let (block, cells_in_block) = own_block.map_or((parent.block, gate_entries), |block| (block, 1));
        measures[id] = Measure { block, cells_in_block, gate_entries, ..Measure::default() };
    }
    for id in (0..plan.nodes.len()).rev() {
        (measures[id].cell_bytes, measures[id].alignment) = lay_out_cell(plan, id, &measures, |_, _| {});
    }
    measures
}

/// Gives the size and alignment of one cell of a node, and tells `placed` where in it each child starts.
fn lay_out_cell(plan: &TreePlan, id: usize, measures: &[Measure], mut placed: impl FnMut(&Child, u64)) -> (u128, u128) {
    let (mut bytes, mut alignment) = (0u128, 1);
    for child in &plan.nodes[id].children {
        let (child_bytes, child_alignment) = match child {
            Child::Leaf { .. } if plan.nodes[id].word.is_some() => (0, 1),
            Child::Node(child) if let Some(word) = &plan.nodes[child.index()].word => {
                (word.ty().size() as u128, word.ty().size() as u128)
            }
            Child::Leaf { ty, .. } => (ty.size() as u128, ty.size() as u128),
            Child::Node(child) if plan.nodes[child.index()].kind == NodeKind::Pointer => (0, 1),
            Child::Node(child) => {
                let Measure { cell_bytes, alignment, .. } = measures[child.index()];
                (cell_bytes.saturating_mul(plan.nodes[child.index()].cell_count()).min(1 << 100), alignment)
            }
        };
        let offset = bytes.next_multiple_of(child_alignment);
        placed(child, offset as u64);
        (bytes, alignment) = (offset + child_bytes, alignment.max(child_alignment));
    }
    (bytes.next_multiple_of(alignment), alignment)
}

/// By block type.
fn block_owners(plan: &TreePlan) -> impl Iterator<Item = usize> {
    (0..plan.nodes.len()).filter(|&id| id == 0 || plan.nodes[id].kind == NodeKind::Pointer)
}

/// Places each gate, and also gives the byte at which the cells of each block type start.
fn lay_out_blocks(plan: &TreePlan, measures: &mut [Measure]) -> Result<(Vec<BlockType>, Vec<u64>), StorageError> {
    let owners = Vec::from_iter(block_owners(plan));
    let mut gated = vec![Vec::new(); owners.len()];
    for (id, node) in plan.nodes.iter().enumerate().filter(|(_, node)| node.kind != NodeKind::Dense) {
        gated[node.parent.map_or(0, |parent| measures[parent.index()].block)].push(id);
    }
    let (mut blocks, mut cells_from) = (vec![BlockType::default(); owners.len()], vec![0; owners.len()]);
    // The root comes last, because it starts after a zero block as large as any other.
    let mut largest = 0u128;
    for (number, block) in blocks.iter_mut().enumerate().rev() {
        let mut end = if number == 0 { largest.next_multiple_of(64) } else { 0 };
        let mut take = |bytes: u128| {
            let start = end;
            end = end.saturating_add(bytes).min(1 << 126).next_multiple_of(8);
            start as u64..end as u64
        };
        for &id in gated[number].iter().filter(|&&id| plan.nodes[id].kind == NodeKind::Pointer) {
            let bytes = take(8 * measures[id].gate_entries);
            measures[id].link_offset = bytes.start;
            block.links.push(Links { bytes, block: measures[id].block as u32 });
        }
        block.writable_from = take(0).start;
        for &id in &gated[number] {
            let node = &plan.nodes[id];
            let size = if node.list_axis.is_some() { 4 } else { u128::from(node.kind == NodeKind::Bitmasked) };
            measures[id].mark_offset = take(size * measures[id].gate_entries).start;
        }
        cells_from[number] =
            take(measures[owners[number]].cell_bytes + if number == 0 { SLACK_BYTES } else { 0 }).start;
        if end >= TOO_LARGE {
            return Err(StorageError::OutOfMemory(end));
        }
        block.bytes = end.max(8) as u64;
        largest = largest.max(block.bytes.into());
    }
    Ok((blocks, cells_from))
}

fn lay_out_directories(plan: &TreePlan, measures: &[Measure], blocks: &[BlockType]) -> Vec<Owner> {
    let mut owners: Vec<Owner> = Vec::new();
    for (id, block) in block_owners(plan).zip(blocks) {
        let links = (measures[id].link_offset as usize, measures[id].gate_entries as usize);
        let (mut start, words) = (0, Directory::words_for(links.1));
        if let Some(parent) = plan.nodes[id].parent {
            let above = &mut owners[measures[parent.index()].block];
            start = above.whole_bytes as usize;
            above.whole_bytes += 8 * words as u64;
        }
        owners.push(Owner { node: NodeId(id as u32), whole_bytes: block.bytes, links, directory: (start, words) });
    }
    owners
}

struct Builder<'a> {
    plan: &'a TreePlan,
    measures: Vec<Measure>,
    cells_from: Vec<u64>,
    blocks: Vec<BlockType>,
    nodes: Vec<NodeLayout>,
    leaves: Vec<Option<Arc<Leaf>>>,
}

impl Builder<'_> {
    /// `starts` has the byte at which each node's array starts in its block, once its parent has been added.
    fn add_node(&mut self, id: NodeId, starts: &mut [u64]) {
        let (node, measure) = (&self.plan.nodes[id.index()], self.measures[id.index()]);
        let owns_block = node.parent.is_none() || node.kind == NodeKind::Pointer;
        let start = if owns_block { self.cells_from[measure.block] } else { starts[id.index()] };
        let path = self.path(id, start);
        if owns_block {
            self.blocks[measure.block].extents = path.digits.iter().map(|digit| digit.extent).collect();
        }
        let mut children = Vec::new();
        lay_out_cell(self.plan, id.index(), &self.measures, |child, offset| match child {
            Child::Node(child) => {
                starts[child.index()] = start + offset;
                children.push(*child);
            }
            Child::Leaf { id, ty, origin } => {
                self.leaves[id.0] =
                    Some(Arc::new(Leaf { ty: *ty, offset: start + offset, origin: origin.clone(), ..path.clone() }));
            }
        });
        let own_gates = usize::from(node.kind != NodeKind::Dense) + usize::from(node.list_axis.is_some());
        let cell_bytes = measure.cell_bytes as usize;
        self.nodes.push(NodeLayout {
            kind: node.kind,
            parent: node.parent,
            children,
            path: Arc::new(path),
            cell_bytes,
            own_gates,
        });
    }

    fn path(&self, id: NodeId, offset: u64) -> Leaf {
        let (totals, shape) = (self.plan.nodes[id.index()].totals, self.plan.shape(id));
        let index_of =
            |axis: usize| (totals[axis] != 0).then(|| totals[..axis].iter().filter(|&&total| total != 0).count());
        let mut from_root: Vec<_> = std::iter::successors(Some(id), |id| self.plan.nodes[id.index()].parent).collect();
        from_root.reverse();
        let (mut digits, mut gates) = (Vec::new(), Vec::new());
        for step in from_root {
            let (node, measure) = (&self.plan.nodes[step.index()], self.measures[step.index()]);
            let mut stride = if node.kind == NodeKind::Pointer { 0 } else { measure.cell_bytes * node.cell_count() };
            for &(axis, extent) in &node.axes {
                stride /= u128::from(extent);
                digits.extend(index_of(axis).map(|index| Digit {
                    axis: index,
                    extent,
                    weight: totals[axis] / node.totals[axis],
                    stride: stride as u64,
                }));
            }
            let mut gate = |kind, offset| gates.push(Gate { kind, offset, digits: digits.len() });
            if let Some(axis) = node.list_axis {
                // The head is followed by its table and then its chunk.
                let capacity = self.plan.nodes[step.index() + 2].capacities[axis];
                gate(GateKind::Length { axis: index_of(axis), capacity }, measure.mark_offset);
            }
            match node.kind {
                NodeKind::Pointer => gate(GateKind::Link { block: measure.block as u32 }, measure.link_offset),
                NodeKind::Bitmasked => gate(GateKind::Flag, measure.mark_offset),
                _ => {}
            }
        }
        let word_digits = if self.plan.is_quant_array(id) { self.plan.nodes[id.index()].axes.len() } else { 0 };
        Leaf { ty: ScalarType::U1, offset, digits, gates, origin: vec![0; shape.len()], shape, node: id, word_digits }
    }
}
