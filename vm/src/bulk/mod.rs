//! The parts of bulk work: copies, casts, arithmetic and reductions of whole arrays. `runtime::algorithms` shares it
//! among the threads.
//!
//! An array of any layout is cut into *strips*: stretches of its cells in some order of its axes. `cells` brings a strip
//! into a packed row, unless it is one already, and `rows` has one compiled loop over such rows for each function and
//! type. So nothing is compiled at run time, and no work needs memory beyond a few rows on the stack.

mod cells;
mod elementary;
mod function;
mod moves;
mod rows;

pub(crate) use cells::{Cells, Direction, Stream};
pub use cells::{Order, memory_order};
pub use function::Function;
pub(crate) use moves::move_span;
pub use rows::odd_single;
pub(crate) use rows::{Buffer, Row, pairwise_half, pairwise_sum};
