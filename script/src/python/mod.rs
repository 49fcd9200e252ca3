//! Python: its values, their evaluation, its builtins and its text.
//!
//! It reaches the layers above it only through `seam`.

pub mod builtins;
pub(crate) mod eval;
pub(crate) mod host;
pub(crate) mod seam;
pub mod text;
pub mod value;

pub use self::eval::Python;
pub use self::seam::Changes;
