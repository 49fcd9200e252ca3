//! Vectors whose size a program decides. Each is refused before it passes the cap, or what the system has.

use fajin_script::{Error, Interp, Result, error};
use fajin_vm::storage::prefer_huge_pages;

/// Makes room for so many more items, as `Vec::reserve` does.
pub fn reserve<T>(interp: &Interp, items: &mut Vec<T>, more: usize) -> Result<()> {
    if more <= items.capacity() - items.len() {
        return Ok(());
    }
    let more = more.max(items.len());
    let bytes = more.saturating_mul(size_of::<T>());
    interp.poll_stop().and_then(|()| interp.reserve_bytes(bytes))?;
    items.try_reserve_exact(more).map_err(|_| refused(bytes))
}

pub fn with_room<T>(interp: &Interp, length: usize) -> Result<Vec<T>> {
    let mut items = Vec::new();
    reserve(interp, &mut items, length).map(|()| items)
}

/// It polls as it goes, since touching gigabytes takes seconds.
pub fn filled<T: Clone>(interp: &Interp, length: usize, item: T) -> Result<Vec<T>> {
    const BETWEEN_POLLS: usize = 1 << 20;
    let mut items = with_room(interp, length)?;
    prefer_huge_pages(items.spare_capacity_mut());
    while items.len() < length {
        items.resize(length.min(items.len() + BETWEEN_POLLS), item.clone());
        interp.poll_stop()?;
    }
    Ok(items)
}

pub fn collected<T>(interp: &Interp, source: impl ExactSizeIterator<Item = T>) -> Result<Vec<T>> {
    let mut items = with_room(interp, source.len())?;
    items.extend(source);
    Ok(items)
}

pub fn refused(bytes: usize) -> Error {
    error!(MemoryError, "the system refused {bytes} bytes for a sparse matrix")
}
