//! fajin runs Taichi programs with no CPython and no LLVM.
//!
//! An [`Engine`] holds all the state of the programs that it runs, and reaches the outside world only through
//! its [`Host`].
//!
//! ```
//! use std::{io, sync::mpsc};
//!
//! struct Console(mpsc::Sender<String>);
//!
//! impl fajin::Host for Console {
//!     fn print(&mut self, text: &str) -> io::Result<()> {
//!         self.0.send(text.into()).map_err(io::Error::other)
//!     }
//!
//!     fn print_error(&mut self, text: &str) -> io::Result<()> {
//!         self.print(text)
//!     }
//! }
//!
//! let program = "
//! import taichi as ti
//! ti.init()
//!
//! @ti.kernel
//! def sum_of_squares(n: ti.i32) -> ti.i32:
//!     total = 0
//!     for i in range(n):
//!         total += i * i
//!     return total
//!
//! print(sum_of_squares(100))
//! ";
//! let (sender, printed) = mpsc::channel();
//! let mut engine = fajin::Engine::new(fajin::Options::default(), Console(sender));
//! engine.run_source("squares.py", program)?;
//! assert_eq!(printed.try_iter().collect::<String>(), "328350\n");
//! # Ok::<(), fajin::Error>(())
//! ```

#![forbid(unsafe_code)]
#![warn(missing_docs)]

mod diagnostic;
mod engine;
mod error;
mod host;
mod options;

pub use engine::Engine;
pub use error::Error;
pub use host::Host;
pub use options::{Isa, Options, Tier};

/// What the `fajin` command and the tests look at. None of it is stable.
#[doc(hidden)]
pub mod internals {
    pub use fajin_script::{Location, profile};
    pub use fajin_vm::{KernelStats, LoadedKernel, TaskStats, TaskTier, Tuning};
}
