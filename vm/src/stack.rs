//! Keeps deep recursions from overflowing the host's stack.

use crate::storage::Debit;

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
    stacker::grow(SEGMENT, level)
}
