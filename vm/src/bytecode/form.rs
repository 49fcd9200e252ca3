//! The ways in which a parallel loop can be given to the lanes.
//!
//! A kernel's bytecode has one form of each loop, and names the others. They have the same frame and schedule and give
//! the same bits, so any chunk may run in any of them.

use std::fmt::Debug;
use std::sync::Arc;

use smallvec::SmallVec;

use super::{Count, Verified};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Form {
    /// Neighbouring iterations are in the lanes.
    #[default]
    Outer,
    /// The same, but from several rows, where the chunk has them whole.
    Tiles,
    /// In tiles, and in a walk with a stack only the lanes that are at one entry run together.
    Agreeing,
    /// Each lane has a row, and is some cells behind the one before. That keeps the order of a sweep in place.
    Skewed,
    /// A lane that has finished an iteration takes the next, while the others go on with theirs.
    Refill,
    /// Iterations run one at a time, and loops inside them have the lanes.
    Inner,
    Scalar,
}

impl Form {
    pub const ALL: [Self; 7] =
        [Self::Outer, Self::Tiles, Self::Agreeing, Self::Skewed, Self::Refill, Self::Inner, Self::Scalar];

    pub fn name(self) -> &'static str {
        ["outer lanes", "tiles", "agreeing", "skewed", "refilled", "inner lanes", "no lanes"][self as usize]
    }

    /// How many rows a batch spans.
    pub fn band(self) -> u32 {
        match self {
            Self::Tiles | Self::Agreeing => 4,
            Self::Skewed => 16,
            _ => 1,
        }
    }

    /// Whether the iterations of the parallel loop itself are in the lanes.
    pub fn has_outer_lanes(self) -> bool {
        !matches!(self, Self::Inner | Self::Scalar)
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Forms {
    pub own: Form,
    /// All that the loop has, if it has more than one.
    pub all: SmallVec<[Form; 4]>,
    /// The iterations in a row, if one of them has bands.
    pub row: Option<Count>,
}

/// For each argument of a kernel, and then the extent and the stride of each dimension of its views, the word that it is taken to be, if any.
pub type Known = Arc<[Option<u64>]>;

/// One of the ways to compile a kernel, which all give the same bits.
#[derive(Clone, Copy, Default)]
pub struct Variant<'a> {
    /// Each loop that has this form takes it.
    pub form: Option<Form>,
    /// As in [`Known`], or empty.
    pub known: &'a [Option<u64>],
}

/// Compiles a kernel again. It may be called on any thread.
pub trait Reform: Debug + Send + Sync {
    /// `None` if it gave up, or if the variant is too large.
    fn reform(&self, variant: Variant<'_>, should_give_up: &dyn Fn() -> bool) -> Option<Verified>;
}
