//! Times fajin programs on each tier, and tells a slowdown from noise. `fajin bench` is built on it.
//!
//! A [`Workload`] says what to time. In a benchmark with `harness = false`, this is all that `cargo bench` needs:
//!
//! ```no_run
//! use fajin_bench::{Workload, criterion::Criterion};
//!
//! fn main() -> std::process::ExitCode {
//!     fajin_bench::run(Criterion::default(), |criterion| Workload::file("src/fluid.py").bench(criterion))
//! }
//! ```
//!
//! Times from different moments cannot be compared, since a machine's speed drifts by more than the changes that
//! matter. So a baseline keeps what ran, and a comparison runs it again, in turn with the new version.

#![forbid(unsafe_code)]
#![warn(missing_docs)]

mod baseline;
#[cfg(feature = "criterion")]
mod cargo;
mod clock;
mod error;
mod files;
mod report;
mod rounds;
mod sandbox;
mod table;
mod verdict;
mod workload;

#[cfg(feature = "criterion")]
pub use {cargo::run, criterion};

pub use error::{Error, Result, or_exit};
pub use report::Request;
pub use verdict::{Conclusion, Precision};
pub use workload::{Running, Workload};
