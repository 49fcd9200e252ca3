//! Saves what a tree holds, and puts it back.
//!
//! | Form | Holds | Goes back into |
//! |---|---|---|
//! | [`Image`] | A whole tree, block by block, as it lies in memory | A tree of the same [`Blueprint`] |
//! | [`Contents`] | One scalar of a field, by its indices | Any layout |

mod boxes;
mod checksum;
mod contents;
mod image;
mod loading;
mod pace;

use std::sync::Arc;

pub use self::checksum::checksum_seed;
pub use self::contents::{Contents, Level, Steps};
pub use self::image::Image;
pub use self::loading::Misfit;
pub use self::pace::Pace;
use super::layout::{Layout, SLACK_BYTES};
use super::{Arena, Budget, Digit, Leaf, NodeId, Packing, ScalarField, StorageError, Tree, View};
use crate::bytecode::Slot;

/// A tree without its memory.
#[derive(Clone)]
pub struct Blueprint {
    layout: Arc<Layout>,
    root_bytes: usize,
}

impl Blueprint {
    /// A new tree of zeros.
    pub fn allocate(&self, budget: &Arc<Budget>) -> Result<Arc<Tree>, StorageError> {
        let arena = match self.layout.slot {
            Slot::Tree { bytes: 0 } => {
                Arena::plain((self.root_bytes as u128).saturating_sub(SLACK_BYTES), true, budget)
            }
            _ => Arena::new(Arc::clone(&self.layout), budget),
        };
        arena.map(Tree::over)
    }
}

impl PartialEq for Blueprint {
    fn eq(&self, other: &Self) -> bool {
        let is_alike = |own: &Layout, other: &Layout| {
            (&own.slot, &own.blocks, &own.leaves) == (&other.slot, &other.blocks, &other.leaves)
                && own.packings == other.packings
                && own.nodes.iter().map(|node| &node.path).eq(other.nodes.iter().map(|node| &node.path))
        };
        self.root_bytes == other.root_bytes
            && (Arc::ptr_eq(&self.layout, &other.layout) || is_alike(&self.layout, &other.layout))
    }
}

impl Tree {
    pub fn blueprint(&self) -> Blueprint {
        Blueprint { layout: Arc::clone(&self.layout), root_bytes: self.bytes }
    }

    /// Whether it is the memory of an array, and not of fields or of the host.
    pub fn is_an_array(&self) -> bool {
        self.layout.slot == (Slot::Tree { bytes: 0 }) && self.bytes > 0
    }
}

/// Where one scalar of a field or an array lies in any tree of a blueprint. It keeps no tree alive.
#[derive(Clone)]
pub struct Placement {
    blueprint: Blueprint,
    leaf: Arc<Leaf>,
    packing: Option<Arc<Packing>>,
}

impl Placement {
    pub fn of_field(field: &ScalarField) -> Self {
        assert!(field.has_values());
        Self { blueprint: field.tree().blueprint(), leaf: Arc::clone(field.leaf()), packing: field.packing.clone() }
    }

    /// The view must be of an array's own tree, with no axis reversed.
    pub fn of_view(view: &View) -> Self {
        assert!(view.tree().is_an_array() && view.strides().iter().all(|&stride| stride >= 0));
        let shape = Vec::from_iter(view.shape().iter().map(|&extent| extent as u32));
        let digit = |axis: usize| Digit { axis, extent: shape[axis], weight: 1, stride: view.strides()[axis] as u64 };
        let leaf = Leaf {
            ty: view.ty(),
            offset: view.offset() as u64,
            digits: (0..shape.len()).map(digit).collect(),
            gates: Vec::new(),
            origin: vec![0; shape.len()],
            shape,
            node: NodeId::ROOT,
            word_digits: 0,
        };
        Self { blueprint: view.tree().blueprint(), leaf: Arc::new(leaf), packing: None }
    }

    /// The tree must have its blueprint.
    pub fn within(&self, tree: &Arc<Tree>) -> ScalarField {
        assert!(self.blueprint == tree.blueprint());
        ScalarField::new(Arc::clone(tree), Arc::clone(&self.leaf), self.packing.clone())
    }

    /// Tells it from the other scalars of its tree.
    pub fn key(&self) -> (NodeId, u64, usize) {
        (self.leaf.node, self.leaf.offset, self.packing.as_ref().map_or(0, |packing| packing.member))
    }

    /// Whether the two are the same cells of trees that have one blueprint.
    pub fn is_the_same_as(&self, other: &Self) -> bool {
        self.leaf == other.leaf && self.packing == other.packing
    }
}
