//! Keeps deep recursions from overflowing the host's stack.

use crate::storage::Debit;

/// More than any one level of a recursion needs.
const RED_ZONE: usize = 128 << 10;
pub(crate) const SEGMENT: usize = 4 << 20;

#[inline]
pub(crate) fn has_stack(bytes: usize) -> bool {
    stacker::remaining_stack().is_some_and(|left| left >= bytes)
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
