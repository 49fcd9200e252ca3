//! Calls that any thread can make.

use std::cell::Cell;
use std::mem::MaybeUninit;
use std::sync::Arc;

use bumpalo::Bump;
use fajin::{Argument, BoundCall, Field};
use smallvec::SmallVec;

use crate::calls::{FajinKernel, Room};
use crate::engine::FajinEngine;
use crate::error::{FajinStatus, Result, guard};
use crate::foreign::{cleared, slice};
use crate::handles::{Names, Registry};
use crate::value::FajinValue;

/// A kernel with its code found, which any thread can call. It follows `fajin_load`, and lasts until `fajin_unbind`.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct FajinBoundCall {
    pub id: u64,
}

struct Bound {
    call: BoundCall,
    engine: u64,
    /// A copy of the engine's, which another thread may have.
    fields: Names<Field>,
}

static CALLS: Registry<Arc<Bound>> = Registry::new("bound call", "it has been unbound");

thread_local! {
    /// The engine whose bound call this thread is in, or zero.
    static CALLING: Cell<u64> = const { Cell::new(0) };
}

/// That engine would wait for this thread.
pub(crate) fn is_in_a_call_of(engine: FajinEngine) -> bool {
    CALLING.get() == engine.id
}

type Arguments<'a> = SmallVec<[Argument<'a>; 16]>;

/// # Safety
/// The values must keep the header's promise for `'a`.
#[inline]
unsafe fn read_into(
    arguments: &mut Arguments<'_>,
    values: *const FajinValue,
    count: usize,
    fields: &Names<Field>,
) -> Result<()> {
    // SAFETY: the caller vouches for the array.
    for value in unsafe { slice(values, count, "arguments") }? {
        // SAFETY: the caller vouches for each.
        arguments.push(unsafe { value.to_argument(fields) }?);
    }
    Ok(())
}

/// Warms a kernel up, and gives a call of it for arguments of the same kinds. Numbers and the lengths of buffers may
/// then be any, but fields and template arguments must be these, and buffers may overlap only if these do.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fajin_bind(
    engine: FajinEngine,
    kernel: FajinKernel,
    arguments: *const FajinValue,
    argument_count: usize,
    call: Option<&mut MaybeUninit<FajinBoundCall>>,
) -> FajinStatus {
    guard(|| {
        let handle = cleared(call, "call")?;
        let bound = engine.enter(|state| {
            let mut given = Arguments::new();
            // SAFETY: the header's promise, and the arguments are used up before this returns.
            unsafe { read_into(&mut given, arguments, argument_count, &state.fields) }?;
            let call = state.engine.bind(state.kernels.get(kernel.id)?, &given[..])?;
            Ok(Bound { call, engine: engine.id, fields: state.fields.clone() })
        })?;
        handle.id = CALLS.add(Arc::new(bound));
        Ok(())
    })
}

/// As `fajin_call`, from any thread. Calls that only read a tree run together, and beside those that write other trees.
/// One that conflicts with another waits for it, and the engine's own functions wait for all and are waited for.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fajin_call_bound(
    call: FajinBoundCall,
    arguments: *const FajinValue,
    argument_count: usize,
    results: *mut FajinValue,
    capacity: usize,
    result_count: Option<&mut MaybeUninit<usize>>,
) -> FajinStatus {
    let room = Room::new(results, capacity, result_count);
    guard(|| {
        let (bound, mut given) = (CALLS.read(call.id, Arc::clone)?, Arguments::new());
        room.check()?;
        // SAFETY: the header's promise, and the arguments are used up before this returns.
        unsafe { read_into(&mut given, arguments, argument_count, &bound.fields) }?;
        let outer = CALLING.replace(bound.engine);
        let outcome = bound.call.call(&given[..]);
        CALLING.set(outer);
        // SAFETY: the header's promise. A kernel gives only numbers, so nothing points into the arena.
        unsafe { room.fill(outcome?.values(), &Bump::new()) }
    })
}

/// Calls that are running end as they would have.
#[unsafe(no_mangle)]
pub extern "C" fn fajin_unbind(call: FajinBoundCall) -> FajinStatus {
    guard(|| CALLS.remove(call.id).map(drop))
}
