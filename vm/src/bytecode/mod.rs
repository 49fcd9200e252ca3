//! The bytecode: the one form of a kernel that both tiers run.
//!
//! A [`Kernel`] is a list of [`Task`]s, one for each top-level loop and each stretch of code between them.
//! They run in order and talk through a *frame* of 64-bit words. A parallel task is called once for each
//! chunk of its iterations and walks that chunk itself, so the tiers know nothing of loop shapes.
//!
//! Inside a [`Inst::Lanes`] construct, code runs for a batch of iterations at once, one in each lane. The
//! bytecode names no lane count. Masks are ordinary boolean registers and all jumps are uniform: the
//! compiler has already turned divergent control flow into masks.

mod access;
mod disassemble;
mod form;
mod inst;
mod lifetimes;
mod operand;
pub(crate) mod ops;
mod slot;
mod verify;

pub use access::{Access, AtomicOp, Axis};
pub use form::{Form, Forms, Known, Reform, Variant};
pub use inst::{Cause, Depth, Inst, encode};
pub use lifetimes::Lifetime;
pub use operand::{Reg, Regs};
pub use ops::{Op, Ty};
pub use slot::{BlockType, Links, Slot, ViewType};
pub use verify::{Verified, VerifiedTask, VerifyError};

use crate::ScalarType;

/// The frame word that holds the launch's random key, an `i64`. The arguments follow it.
pub const RANDOM_KEY_WORD: u32 = 0;
pub const FIRST_ARGUMENT_WORD: u32 = 1;

/// A reduction keeps this many partial results for a chunk, whatever the lane count of the tier.
pub const PARTIALS: usize = 16;

/// Taichi's on a CPU. Programs rely on it without knowing: a loop that is no longer has one right answer, races or not.
pub const SHORTEST_STRETCH: u64 = 512;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Kernel {
    pub parameters: Vec<ScalarType>,
    /// Each result's type and frame word.
    pub results: Vec<(ScalarType, u32)>,
    pub frame_words: u32,
    pub slots: Vec<Slot>,
    pub tasks: Vec<Task>,
    pub functions: Vec<Function>,
    /// Whether an index out of range ends the launch, instead of being reported and ignored.
    pub strict: bool,
}

/// Scalar code that [`Inst::Call`] runs with a frame of its own, which starts as a kernel's does. It leaves its
/// results where its arguments were.
#[derive(Clone, Debug, PartialEq)]
pub struct Function {
    pub parameters: Vec<Ty>,
    pub results: Vec<Ty>,
    pub body: Task,
}

/// The unit of scheduling and of promotion.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Task {
    /// `None` for code that runs once, on the calling thread.
    pub parallel: Option<Parallel>,
    pub registers: Vec<Register>,
    pub accesses: Vec<Access>,
    /// Instructions, as [`encode`] writes them.
    pub code: Vec<u8>,
    /// Where the task starts in the source.
    pub site: u32,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Parallel {
    pub iterations: Count,
    pub reductions: Vec<Reduction>,
    pub order: Order,
    /// The loop is skipped unless the boolean in this frame word is set.
    pub condition: Option<u32>,
    pub forms: Forms,
}

impl Parallel {
    pub fn new(iterations: Count) -> Self {
        Self { iterations, reductions: Vec::new(), order: Order::Any, condition: None, forms: Forms::default() }
    }
}

/// How threads may share a loop's chunks. The site is that of the step for whose sake they are kept in order.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Order {
    #[default]
    Any,
    /// Each thread takes one stretch of at least [`SHORTEST_STRETCH`] iterations, in ascending order.
    Stretches { site: u32 },
    /// The launching thread takes them all, in ascending order.
    Whole { site: u32 },
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Count {
    Fixed(u64),
    /// The `i64` in this frame word; a negative one means none.
    Frame(u32),
    Listed(Listing),
}

/// Iterations for each block that is active when the loop starts. The loop runs once for each *page* of blocks,
/// which lies in scratch memory as their `i32` count, and then the `i32` digits that lead to each, in ascending order.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Listing {
    pub tree: u32,
    pub block: u32,
    pub iterations_per_block: u64,
    pub scratch: u32,
    pub offset: u64,
    pub blocks_per_page: u32,
    /// Whether the last page comes first.
    pub is_descending: bool,
}

impl Listing {
    pub const HEADER_BYTES: u64 = 4;
}

/// Values that [`Inst::Reduce`] gathers from every iteration. When the loop ends they are combined, partials
/// first and then chunks, each in ascending order, into the value that frame word `word` holds.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Reduction {
    pub op: AtomicOp,
    /// A type of 32 or 64 bits.
    pub ty: ScalarType,
    pub word: u32,
}

/// Registers are plentiful and mostly written once; each tier packs them by their [`Lifetime`].
/// A register exists from its first write to the end of the construct that holds that write.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Register {
    pub ty: Ty,
    pub class: Class,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Class {
    /// Uniform, never written, and holding this word from the start.
    Constant(u64),
    /// One scalar, the same in all lanes.
    Uniform,
    /// One `i32` scalar, `base`; lane `k` reads `base + k * stride`, wrapping.
    Linear { stride: i32 },
    /// One value for each lane.
    Varying,
}

impl Class {
    pub fn is_uniform(self) -> bool {
        matches!(self, Self::Constant(_) | Self::Uniform)
    }

    /// The step from one lane to the next, unless the class is varying.
    pub fn stride(self) -> Option<i32> {
        match self {
            Self::Constant(_) | Self::Uniform => Some(0),
            Self::Linear { stride } => Some(stride),
            Self::Varying => None,
        }
    }
}
