//! Taichi kernel files as Bevy assets that reload while the game runs.
//!
//! Add [`FajinPlugin`], spawn a [`Program`] with the handle of a [`KernelFile`], and call its kernels from any system.
//! Parallel loops run on Bevy's compute pool, and what a program prints goes to the log with the target `fajin`.
//!
//! ```
//! use bevy_app::prelude::*;
//! use bevy_asset::{AssetPlugin, DirectAssetAccessExt};
//! use bevy_fajin::{FajinPlugin, KernelFile, Program};
//!
//! let mut app = App::new();
//! app.add_plugins((TaskPoolPlugin::default(), AssetPlugin::default(), FajinPlugin));
//!
//! // A game would use `asset_server.load("double.py")`.
//! let file = app.world_mut().add_asset(KernelFile::new("double.py", "
//! import taichi as ti
//! @ti.kernel
//! def double(x: ti.i32) -> ti.i32:
//!     return 2 * x
//! "));
//! let entity = app.world_mut().spawn(Program::new(file)).id();
//! app.update();
//!
//! let mut program = app.world_mut().get_mut::<Program>(entity).unwrap();
//! let engine = program.engine_mut();
//! let double = engine.kernel("double")?;
//! assert_eq!(engine.call(double, (21,))?.get::<i32>()?, 42);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! | Feature | What it adds |
//! |---|---|
//! | `jit`, on by default | Native code. Without it, kernels run in the interpreter |

#![warn(missing_docs)]
#![forbid(unsafe_code)]

mod asset;
mod host;
mod jobs;
mod plugin;
mod program;

pub use asset::KernelFile;
pub use fajin;
pub use plugin::{FajinPlugin, LoadFailed, LoadPrograms, Loaded};
pub use program::Program;

const LOG_TARGET: &str = "fajin";
