//! Moves whole blocks of elements between memory and registers.

use std::ops::Range;

use super::Plan;
use super::route::Targets;
use crate::interp::cell::Cell;
use crate::interp::{ALL_LANES, BLOCK, Block, File, Source, bits, each_lane, lanes, quad};

/// # Safety
/// The elements of `blocks`, counted from `origin`, must lie in a slot, and the plan must have `N` results.
#[inline(always)]
pub(super) unsafe fn load_blocks<C: Cell, const N: usize>(
    file: File,
    plan: &Plan,
    origin: *mut u8,
    blocks: Range<usize>,
) {
    let rows: [u32; N] = std::array::from_fn(|component| plan.results[component]);
    for block in blocks {
        // SAFETY: the caller vouches for the elements.
        unsafe {
            let elements = block_at::<C, N>(origin, block).read();
            for (component, &row) in rows.iter().enumerate() {
                file.set_block(row, block, lanes(|lane| elements[lane][component].widen()));
            }
            // Without this, LLVM may vectorise across blocks instead of within each.
            std::arch::asm!("", options(nostack, preserves_flags));
        }
    }
}

/// # Safety
/// The active lanes' elements, counted from `origin`, must lie in a slot, and the plan must have `N` values.
#[inline(always)]
pub(super) unsafe fn store_blocks<C: Cell, const N: usize>(
    file: File,
    plan: &Plan,
    origin: *mut u8,
    blocks: Range<usize>,
) {
    let (sources, mask): ([Source; N], _) = (std::array::from_fn(|component| plan.values[component]), plan.mask);
    for block in blocks {
        // SAFETY: the caller vouches for the elements.
        unsafe {
            let (target, active) = (block_at::<C, N>(origin, block), bits(file.block(mask, block)));
            if active == ALL_LANES && C::IS_WORD && N > 1 {
                let mut components = [[0; BLOCK]; N];
                // A closure would not be inlined, and so would lack the vector unit's instructions.
                for component in 0..N {
                    components[component] = file.source(sources[component], block);
                }
                quad::interleave(target.cast(), components);
            } else if active == ALL_LANES {
                let mut elements = [[C::default(); N]; BLOCK];
                for (component, &source) in sources.iter().enumerate() {
                    let values = file.source(source, block);
                    (0..BLOCK).for_each(|lane| elements[lane][component] = C::narrow(values[lane]));
                }
                target.write(elements);
            } else {
                each_lane(active, |lane| {
                    let element = sources.map(|source| C::narrow(file.lane(source, block * BLOCK + lane)));
                    target.cast::<[C; N]>().wrapping_add(lane).write(element);
                });
            }
        }
    }
}

/// Gathers 32-bit components up to four at a time, and gives how many it has done.
///
/// # Safety
/// `targets` must be those of the plan and the block, which has no varying link.
#[inline(always)]
pub(super) unsafe fn gather_packed(file: File, plan: &Plan, base: *mut u8, targets: &Targets, block: usize) -> usize {
    let (mut rows, mut first) = (&plan.results[..], base.wrapping_add(plan.access.components[0] as usize));
    while rows.len() > 1 {
        let element = |lane: usize| first.wrapping_add(targets.offsets[lane] as usize).cast_const().cast();
        let row = |number: usize| file.block_address(rows[number], block);
        // SAFETY: each offset is that of an element in range, or zero, and the block is one of the batch.
        unsafe {
            match rows.len() {
                2 => quad::gather(element, [row(0), row(1)]),
                3 => quad::gather(element, [row(0), row(1), row(2)]),
                _ => quad::gather(element, [row(0), row(1), row(2), row(3)]),
            }
        }
        (rows, first) = (&rows[rows.len().min(4)..], first.wrapping_add(16));
    }
    let done = plan.results.len() - rows.len();
    for &row in plan.results[..done].iter().filter(|_| !targets.is_whole) {
        // SAFETY: the block is one of the batch.
        unsafe {
            let cells = file.block::<u32>(row, block);
            file.set_block(row, block, lanes(|lane| cells[lane] & targets.reached[lane].0 as u32));
        }
    }
    done
}

/// Also asks for the memory a batch or two further on. Each op sweeps a batch and then pauses, which hides the
/// stream from the hardware's prefetcher.
#[inline(always)]
fn block_at<C, const N: usize>(origin: *mut u8, block: usize) -> *mut Block<[C; N]> {
    let elements = origin.cast::<Block<[C; N]>>().wrapping_add(block);
    #[cfg(target_arch = "x86_64")]
    for line in (0..size_of::<Block<[C; N]>>()).step_by(64) {
        use std::arch::x86_64::{_MM_HINT_T1, _mm_prefetch};
        const BLOCKS_AHEAD: usize = 32;
        // SAFETY: SSE is part of x86-64, and a prefetch never faults.
        unsafe { _mm_prefetch::<_MM_HINT_T1>(elements.wrapping_add(BLOCKS_AHEAD).cast::<i8>().wrapping_add(line)) };
    }
    elements
}

/// The address that block 0 would have if `block` is at `start`.
#[inline(always)]
pub(super) fn origin(plan: &Plan, base: *mut u8, start: usize, block: usize) -> *mut u8 {
    base.wrapping_add(start).wrapping_sub(block * BLOCK * plan.element_bytes.unwrap_or(0) as usize)
}
