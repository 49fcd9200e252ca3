//! Checks what a kernel declares: its frame, its slots, and that each access stays where it belongs.

use super::{MAX_FRAME_WORDS, MAX_SCRATCH_BYTES, MAX_SLOT_BYTES, Problem, require};
use crate::bytecode::{Access, FIRST_ARGUMENT_WORD, Kernel, Listing, Slot};

pub(super) fn check_header(kernel: &Kernel) -> Result<(), Problem> {
    let arguments_end = FIRST_ARGUMENT_WORD as usize + kernel.parameters.len();
    require(kernel.frame_words <= MAX_FRAME_WORDS, "the frame is too large")?;
    require(arguments_end <= kernel.frame_words as usize, "the arguments do not fit in the frame")?;
    require(kernel.results.iter().all(|&(_, word)| word < kernel.frame_words), "a result lies outside the frame")?;
    require(kernel.functions.iter().all(|function| function.body.parallel.is_none()), "a function is parallel")?;
    let fits = |slot: &Slot| match *slot {
        Slot::Tree { bytes } => bytes <= MAX_SLOT_BYTES,
        Slot::Sparse(ref blocks) => blocks.iter().all(|block| block.bytes <= MAX_SLOT_BYTES),
        Slot::View(ref view) => view.element_bytes <= MAX_SCRATCH_BYTES,
        Slot::Scratch { bytes } => bytes <= MAX_SCRATCH_BYTES,
    };
    require(kernel.slots.iter().all(fits), "a slot is too large")
}

/// Gives the type of block that the access loads a link to, if it does.
pub(super) fn check_access(access: &Access, slots: &[Slot]) -> Result<Option<u32>, Problem> {
    let slot = slots.get(access.slot as usize).ok_or("no such slot")?;
    let room = slot.bytes(access.block).ok_or("no such block")?;
    let size = access.cell.size() as u64;
    let last_component = *access.components.iter().max().ok_or("an access has no component")?;
    let extents_fit = access.axes.iter().all(|axis| (1..=i32::MAX as u32).contains(&axis.extent));
    require(extents_fit, "an axis is empty or too long")?;
    require(access.axes.iter().all(|axis| axis.stride <= MAX_SLOT_BYTES), "a stride is too large")?;
    let mut distances = access.axes.iter().map(|axis| &axis.stride).chain(&access.components);
    require(distances.all(|distance| distance % size == 0), "an access is not aligned")?;
    if let Slot::View(view) = slot {
        let starts_right = view.axes().eq(access.axes.iter().copied().take(view.strides.len()));
        require(starts_right && size <= view.cell_bytes, "an access does not match its view")?;
    }
    let end = reach(access, slot) + u128::from(last_component) + u128::from(size);
    require(end <= u128::from(room), "an access reaches outside its slot")?;

    let Slot::Sparse(blocks) = slot else { return Ok(None) };
    let block = &blocks[access.block.unwrap_or(0) as usize];
    if access.components.iter().all(|&component| component >= block.writable_from) {
        return Ok(None);
    }
    let is_link = access.cell == crate::ScalarType::U64 && access.components.len() == 1;
    let links = block
        .links
        .iter()
        .find(|links| is_link && links.bytes.start <= last_component && end as u64 <= links.bytes.end);
    links.map(|links| Some(links.block)).ok_or("an access reaches links that it does not match")
}

/// The bytes from the first element to the last, along the axes whose extents are compiled in.
pub(super) fn reach(access: &Access, slot: &Slot) -> u128 {
    access.axes[slot.dimensions()..].iter().map(|axis| u128::from(axis.extent - 1) * u128::from(axis.stride)).sum()
}

pub(super) fn check_listing(listing: Listing, slots: &[Slot]) -> Result<(), Problem> {
    let (Some(Slot::Sparse(blocks)), Some(&Slot::Scratch { bytes })) =
        (slots.get(listing.tree as usize), slots.get(listing.scratch as usize))
    else {
        return Err("no such slot");
    };
    let width = blocks.get(listing.block as usize).ok_or("no such block")?.extents.len() as u128;
    let end = u128::from(listing.offset)
        + u128::from(Listing::HEADER_BYTES)
        + 4 * width * u128::from(listing.blocks_per_page);
    require(
        listing.blocks_per_page > 0 && listing.offset.is_multiple_of(4) && end <= bytes.into(),
        "a page of blocks does not fit",
    )
}
