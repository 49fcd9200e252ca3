//! Keeps deep recursions from overflowing the host's stack.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use crate::DefaultFloatMode;
use crate::storage::{Debit, Payer};

/// More than any one level of a recursion needs.
const RED_ZONE: usize = 128 << 10;
pub(crate) const SEGMENT: usize = 4 << 20;

#[inline]
pub(crate) fn has_stack(bytes: usize) -> bool {
    stacker::remaining_stack().is_some_and(|left| left >= bytes)
}

/// The lowest address of the stack that this thread is on, give or take a frame.
pub(crate) fn bottom() -> Option<usize> {
    let here = 0u8;
    std::hint::black_box(&raw const here).addr().checked_sub(stacker::remaining_stack()?)
}

/// Runs one level of a recursion that a program can make deep, on a new stack segment if the thread's is nearly used up.
#[inline]
pub fn with_stack<T>(level: impl FnOnce() -> T) -> T {
    if has_stack(RED_ZONE) {
        return level();
    }
    let _counted = Debit::new(SEGMENT);
    on_new_segment(SEGMENT, level)
}

/// For work that needs so much stack at once.
pub fn with_stack_of<T>(bytes: usize, work: impl FnOnce() -> T) -> T {
    if bytes == 0 || has_stack(bytes) { work() } else { on_new_segment(bytes, work) }
}

static SEGMENTS_ARE_THREADS: AtomicBool = AtomicBool::new(false);

/// From now on, work in this process that outgrows its thread's stack goes on in a new thread, while that one waits.
///
/// Otherwise the thread moves to a stack of fajin's own, which crashes a garbage collector that scans stacks, such as
/// Mono's or Boehm's.
pub fn never_switch_stacks() {
    SEGMENTS_ARE_THREADS.store(true, Relaxed);
}

/// For a library that switches stacks by itself when it has used up one, and may need so many bytes.
pub fn with_stack_for_library<T>(bytes: usize, work: impl FnOnce() -> T) -> T {
    const MOST: usize = 1 << 30;
    with_stack_of(if SEGMENTS_ARE_THREADS.load(Relaxed) { (RED_ZONE + bytes).min(MOST) } else { 0 }, work)
}

/// It panics if the system refuses the memory or the thread.
#[inline]
pub(crate) fn on_new_segment<T>(bytes: usize, work: impl FnOnce() -> T) -> T {
    let (mut work, mut outcome) = (Some(work), None);
    run_on_new_segment(bytes, &mut || outcome = work.take().map(|work| work()));
    outcome.expect("the work has run")
}

#[cold]
fn run_on_new_segment(bytes: usize, work: &mut dyn FnMut()) {
    struct Continuation<'a>(&'a mut dyn FnMut(), Payer);
    // SAFETY: the two threads never run together, and only the meter and the float mode are bound to a thread. An
    // engine can move between threads, and so can all that the work reaches.
    unsafe impl Send for Continuation<'_> {}

    if !SEGMENTS_ARE_THREADS.load(Relaxed) {
        return stacker::grow(bytes, work);
    }
    let continuation = Continuation(work, Payer::of_this_thread());
    let go_on = move || {
        let whole = continuation;
        let (_mode, _meter) = (DefaultFloatMode::enter(), whole.1.meter());
        whole.0()
    };
    let outcome = std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().name("fajin-stack".into()).stack_size(bytes + RED_ZONE);
        thread.spawn_scoped(scope, go_on).expect("the system refuses a thread").join()
    });
    outcome.unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}
