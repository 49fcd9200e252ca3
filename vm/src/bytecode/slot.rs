//! The memory that a kernel declares. Accesses are verified against these types, and each launch checks its trees
//! and views against them.

use std::sync::Arc;

use smallvec::SmallVec;

use super::Axis;

/// Memory whose address arrives at launch, aligned to 8 bytes at least.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Slot {
    /// The next of the launch's trees, which must be dense and have at least this size.
    Tree { bytes: u64 },
    /// The next of the launch's trees, which must have exactly these types of block.
    Sparse(Arc<[BlockType]>),
    /// The next of the launch's views. Its address is that of the element whose indices are all zero.
    View(ViewType),
    /// Zeroed memory that lasts for the launch: locals that a parallel loop shares, and lists of blocks.
    Scratch { bytes: u64 },
}

impl Slot {
    pub(crate) fn can_serve_as(&self, declared: &Self) -> bool {
        match (self, declared) {
            (Self::Tree { bytes }, Self::Tree { bytes: needed }) => bytes >= needed,
            _ => self == declared,
        }
    }

    /// How many of an access's first axes have their extents given at launch.
    pub fn dimensions(&self) -> usize {
        if let Self::View(view) = self { view.strides.len() } else { 0 }
    }

    /// What a launch sets aside for it: a scratch slot's memory, or an element for a view with no cells to point at.
    pub(crate) fn scratch_words(&self) -> usize {
        match self {
            Self::Scratch { bytes } | Self::View(ViewType { element_bytes: bytes, .. }) => bytes.div_ceil(8) as usize,
            Self::Tree { .. } | Self::Sparse(_) => 0,
        }
    }

    /// The size of the slot's own memory, of one of its blocks, or of a view's element. `None` if it has no such block.
    pub fn bytes(&self, block: Option<u32>) -> Option<u64> {
        match (self, block) {
            (Self::Tree { bytes } | Self::Scratch { bytes }, None) => Some(*bytes),
            (Self::View(view), None) => Some(view.element_bytes),
            (Self::Sparse(blocks), None) => blocks.first().map(|root| root.bytes),
            (Self::Sparse(blocks), Some(block @ 1..)) => blocks.get(block as usize).map(|block| block.bytes),
            _ => None,
        }
    }
}

/// What all blocks of one pointer node have in common. Type 0 is the root, whose offsets count from the arena's base.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct BlockType {
    pub links: Vec<Links>,
    /// Where the links end. Anything may be written from here on.
    pub writable_from: u64,
    pub bytes: u64,
    /// The extents of the digits that lead to such a block.
    pub extents: Vec<u32>,
}

/// An array of links to blocks of type `block`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Links {
    pub bytes: std::ops::Range<u64>,
    pub block: u32,
}

/// What compiled code assumes of a view. Extents are never part of it, so a new size needs no new code.
///
/// A view's leading axes are its *dimensions*, whose extents arrive at launch. Any others are packed, and make up
/// its element.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct ViewType {
    /// The alignment of its elements. An access may be narrower, as to a member of a struct.
    pub cell_bytes: u64,
    pub element_bytes: u64,
    /// For each dimension, its stride in bytes, or 0 if that too arrives at launch.
    pub strides: SmallVec<[u64; 6]>,
    /// Whether it may span 4 GiB or more.
    pub is_huge: bool,
    pub is_written: bool,
}

impl ViewType {
    /// How an access gives its first axes.
    pub fn axes(&self) -> impl Iterator<Item = Axis> {
        self.strides.iter().map(|&stride| Axis { extent: i32::MAX as u32, stride })
    }
}
