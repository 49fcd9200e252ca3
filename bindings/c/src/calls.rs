//! Finding and calling kernels.

use std::ffi::c_char;
use std::mem::MaybeUninit;

use bumpalo::Bump;
use fajin::{Argument, Engine, Kernel, Value};

use crate::engine::{FajinEngine, State};
use crate::error::{Failure, FajinStatus, Result, guard};
use crate::foreign::{cleared, non_null, slice, string};
use crate::value::FajinValue;

/// A kernel or a function of one engine's program, by name. It stays valid across `fajin_load`.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct FajinKernel {
    pub id: u64,
}

/// What each call uses again, so that a warm one allocates nothing.
#[derive(Default)]
pub(crate) struct CallMemory {
    /// Those of an earlier call dangle, and are dropped unread.
    arguments: Vec<Argument<'static>>,
    result_texts: Bump,
}

// SAFETY: only a buffer's address is not `Send`, and that is used only during the call that gave it, on its thread.
unsafe impl Send for CallMemory {}

/// # Safety
/// The arguments must keep the header's promise until this returns.
unsafe fn pass(
    engine: FajinEngine,
    kernel: FajinKernel,
    arguments: *const FajinValue,
    count: usize,
    work: impl FnOnce(&mut Engine, Kernel, &[Argument<'_>], &mut Bump) -> Result<()>,
) -> FajinStatus {
    guard(|| {
        engine.enter(|State { engine, kernels, fields, call_memory }| {
            let kernel = kernels.get(kernel.id)?;
            call_memory.arguments.clear();
            // SAFETY: the caller vouches for the array.
            for argument in unsafe { slice(arguments, count, "arguments") }? {
                // SAFETY: the caller vouches for each, and only `work` uses what is made of it.
                call_memory.arguments.push(unsafe { argument.to_argument(fields) }?);
            }
            work(engine, kernel, &call_memory.arguments, &mut call_memory.result_texts)
        })
    })
}

/// Where a call's results go.
pub(crate) struct Room<'a> {
    results: *mut FajinValue,
    capacity: usize,
    count: Option<&'a mut usize>,
}

impl<'a> Room<'a> {
    pub fn new(results: *mut FajinValue, capacity: usize, count: Option<&'a mut MaybeUninit<usize>>) -> Self {
        Self { results, capacity, count: count.map(|count| count.write(0)) }
    }

    pub fn check(&self) -> Result<()> {
        if self.capacity > 0 { non_null(self.results, "results") } else { Ok(()) }
    }

    /// # Safety
    /// It must have passed `check`, and `results` must have room for `capacity`.
    pub unsafe fn fill(self, values: &[Value], texts: &Bump) -> Result<()> {
        let Self { results, capacity, count } = self;
        if let Some(count) = count {
            *count = values.len();
        } else if !results.is_null() && values.len() != capacity {
            return Err(Failure::bad_argument(format!("expected {capacity} results, found {}", values.len())));
        }
        for (position, value) in values.iter().take(capacity).enumerate() {
            // SAFETY: the caller vouches for the room.
            unsafe { results.add(position).write(FajinValue::of(value, texts)) };
        }
        Ok(())
    }
}

/// Looks up a kernel or a plain function by a name such as "step", "cloth.step", "levels[0].step" or "loss.grad".
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fajin_find_kernel(
    engine: FajinEngine,
    name: *const c_char,
    kernel: Option<&mut MaybeUninit<FajinKernel>>,
) -> FajinStatus {
    guard(|| {
        let handle = cleared(kernel, "kernel")?;
        // SAFETY: the header's promise.
        let name = unsafe { string(name, "name") }?;
        handle.id = engine.enter(|state| Ok(state.kernels.add(state.engine.kernel(name)?)))?;
        Ok(())
    })
}

/// Runs a kernel or a function to its end.
///
/// Its results are the numbers of all the vectors, matrices, structs and tuples that it returns, in order. The first
/// `capacity` of them go to `results`, and their text lasts until the engine's next `fajin_call`. `result_count` gets
/// the count of all. If it is NULL and `results` is not, any count but `capacity` is an error, though the kernel ran.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fajin_call(
    engine: FajinEngine,
    kernel: FajinKernel,
    arguments: *const FajinValue,
    argument_count: usize,
    results: *mut FajinValue,
    capacity: usize,
    result_count: Option<&mut MaybeUninit<usize>>,
) -> FajinStatus {
    let room = Room::new(results, capacity, result_count);
    let call = |engine: &mut Engine, kernel, arguments: &[Argument<'_>], texts: &mut Bump| {
        room.check()?;
        let values = engine.call(kernel, arguments)?.values();
        texts.reset();
        // SAFETY: the header's promise. The arguments are no longer borrowed.
        unsafe { room.fill(values, texts) }
    };
    // SAFETY: the header's promise.
    unsafe { pass(engine, kernel, arguments, argument_count, call) }
}

/// Makes a kernel ready without running it, as a loading screen would: compiles it and starts the threads.
///
/// A call with the same kinds of numbers, buffers and fields then allocates nothing, unless it prints, meets an error,
/// activates sparse cells or grows a gradient's tape.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fajin_warm_up(
    engine: FajinEngine,
    kernel: FajinKernel,
    arguments: *const FajinValue,
    argument_count: usize,
) -> FajinStatus {
    let warm_up =
        |engine: &mut Engine, kernel, arguments: &[Argument<'_>], _: &mut Bump| Ok(engine.warm_up(kernel, arguments)?);
    // SAFETY: the header's promise.
    unsafe { pass(engine, kernel, arguments, argument_count, warm_up) }
}
