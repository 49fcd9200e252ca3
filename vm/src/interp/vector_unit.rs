//! Compiles each handler once for each kind of vector unit, and picks the CPU's at run time.

use super::{Handler, Machine, Step};

/// A handler's body. `run` must be `#[inline(always)]`, so that it takes on its caller's target features.
pub(super) trait Body {
    /// # Safety
    /// As for [`Handler`].
    unsafe fn run(machine: &mut Machine<'_, '_>, step: *const Step) -> *const Step;
}

#[derive(Clone, Copy)]
pub(super) enum VectorUnit {
    /// What every CPU of the architecture has: SSE2 or NEON.
    Baseline,
    #[cfg(target_arch = "x86_64")]
    Avx2,
    #[cfg(target_arch = "x86_64")]
    Avx512,
}

macro_rules! x86_unit {
    ($handler:ident, $detect:ident, $($feature:tt),*) => {
        #[cfg(target_arch = "x86_64")]
        $(#[target_feature(enable = $feature)])*
        unsafe fn $handler<B: Body>(machine: &mut Machine<'_, '_>, step: *const Step) -> *const Step {
            // SAFETY: the caller meets the same requirements.
            unsafe { B::run(machine, step) }
        }

        #[cfg(target_arch = "x86_64")]
        fn $detect() -> bool {
            $(is_x86_feature_detected!($feature))&&*
        }
    };
}

x86_unit!(with_avx2, has_avx2, "avx2", "fma", "bmi1", "bmi2", "lzcnt", "popcnt", "f16c");
x86_unit!(
    with_avx512,
    has_avx512,
    "avx512f",
    "avx512vl",
    "avx512dq",
    "avx512bw",
    "avx512cd",
    "bmi1",
    "bmi2",
    "lzcnt",
    "popcnt"
);

impl VectorUnit {
    pub fn detect() -> Self {
        #[cfg(target_arch = "x86_64")]
        if has_avx512() && has_avx2() {
            return Self::Avx512;
        } else if has_avx2() {
            return Self::Avx2;
        }
        Self::Baseline
    }

    pub fn handler<B: Body>(self) -> Handler {
        // The C library has room for one copy of each handler. A CPU with a wider unit has the JIT.
        if cfg!(fajin_small) {
            return B::run;
        }
        match self {
            Self::Baseline => B::run,
            #[cfg(target_arch = "x86_64")]
            Self::Avx2 => with_avx2::<B>,
            #[cfg(target_arch = "x86_64")]
            Self::Avx512 => with_avx512::<B>,
        }
    }
}

/// Declares a type whose [`Body`] is the given block, with the step's operands bound to a pattern.
/// The block's value is the next step.
macro_rules! handler {
    ($(#[$doc:meta])* $name:ident $([$($generics:tt)*] [$($arguments:tt)*] $holds:ty)?, |$machine:ident, $step:ident, $operands:pat_param| $body:block) => {
        $(#[$doc])*
        pub(super) struct $name $(<$($generics)*>(std::marker::PhantomData<$holds>))?;

        impl $(<$($generics)*>)? super::vector_unit::Body for $name $(<$($arguments)*>)? {
            #[inline(always)]
            unsafe fn run($machine: &mut super::Machine<'_, '_>, $step: *const super::Step) -> *const super::Step {
                // SAFETY: translation pairs this handler only with operands of the kinds that its documentation
                // lists, laid out in the machine's file, and with a context for the same verified task.
                unsafe {
                    let $operands = (*$step).operands;
                    $body
                }
            }
        }
    };
}

pub(super) use handler;
