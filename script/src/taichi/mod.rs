//! The kernel language: its data, the staging of kernels, and their launches.

pub mod data;
mod garbage;
pub(crate) mod kernel;
mod math;
mod operators;
pub mod stage;
pub mod views;

use std::time::Duration;

use fajin_vm::storage::View;
use fajin_vm::{RandomStreams, ScalarType};

use self::data::Trees;
use self::garbage::Garbage;
use self::kernel::Kernels;
pub use self::kernel::{Access, KERNEL, RECORDING, kernel as define_kernel, profile};
use self::profile::Profile;
use self::stage::Stage;
use crate::python::value::Value;

/// What `ti.init` sets.
#[derive(Clone, Copy, PartialEq)]
pub struct Settings {
    pub is_initialised: bool,
    pub default_float: ScalarType,
    pub default_int: ScalarType,
    /// Checks assertions, and makes an index out of range an error.
    pub debug: bool,
    pub fast_math: bool,
    pub deterministic: bool,
    pub random_seed: i64,
}

impl Default for Settings {
    fn default() -> Self {
        let (default_float, default_int) = (ScalarType::F32, ScalarType::I32);
        Self {
            is_initialised: false,
            default_float,
            default_int,
            debug: false,
            fast_math: true,
            deterministic: false,
            random_seed: 0,
        }
    }
}

/// The state of the kernel language in an engine.
pub struct Taichi {
    pub settings: Settings,
    pub trees: Trees,
    pub random: RandomStreams,
    /// Whether the host fixed the number of threads, which `ti.init` then leaves alone.
    pub has_fixed_threads: bool,
    /// Whether the host asks for determinism, whatever `ti.init` says.
    pub is_always_deterministic: bool,
    /// Whether `ti.init` has said that a GPU `arch` runs on the CPU.
    pub has_noted_arch: bool,
    /// Present while launches are recorded.
    pub profile: Option<Box<Profile>>,
    pub(crate) staging_time: Duration,
    /// Present while a kernel is being staged.
    pub(crate) stage: Option<Box<Stage>>,
    pub(crate) kernels: Kernels,
    garbage: Garbage,
    /// Makes what `to_numpy` gives.
    make_array: fn(View) -> Value,
}

impl Taichi {
    pub(crate) fn new(make_array: fn(View) -> Value) -> Self {
        Self {
            settings: Settings::default(),
            trees: Trees::default(),
            random: RandomStreams::default(),
            has_fixed_threads: false,
            is_always_deterministic: false,
            has_noted_arch: false,
            profile: None,
            staging_time: Duration::ZERO,
            stage: None,
            kernels: Kernels::default(),
            garbage: Garbage::default(),
            make_array,
        }
    }
}
