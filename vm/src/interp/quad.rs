//! Moves elements of two to four 32-bit cells between memory and rows, four lanes at a time, by transposing.
//! LLVM would move each cell by itself.

use super::{BLOCK, Block};

/// Reads each lane's element, and writes a block to each of `rows`.
///
/// # Safety
/// Each lane's address must have `N` cells, and each row room for a block.
#[inline(always)]
pub(super) unsafe fn gather<const N: usize>(element: impl Fn(usize) -> *const u32, rows: [*mut u32; N]) {
    for first in (0..BLOCK).step_by(4) {
        // SAFETY: the caller vouches for the elements and the rows.
        unsafe {
            let read = |lane| unit::read::<N>(element(first + lane));
            let columns = unit::transpose([read(0), read(1), read(2), read(3)]);
            (0..N).for_each(|component| unit::write::<4>(rows[component].add(first), columns[component]));
        }
    }
}

/// Writes a block of neighbouring elements.
///
/// # Safety
/// `elements` must have room for them.
#[inline(always)]
pub(super) unsafe fn interleave<const N: usize>(elements: *mut u32, components: [Block<u32>; N]) {
    for first in (0..BLOCK).step_by(4) {
        // SAFETY: a block has four lanes from `first` on, and the caller vouches for the elements.
        unsafe {
            let read = |component: usize| unit::read::<4>(components[component.min(N - 1)].as_ptr().add(first));
            let lanes = unit::transpose([read(0), read(1), read(2), read(3)]);
            for (lane, quad) in (first..).zip(lanes) {
                // The next element overwrites the cells that are too many.
                let write = if N * lane + 4 <= N * BLOCK { unit::write::<4> } else { unit::write::<N> };
                write(elements.add(N * lane), quad);
            }
        }
    }
}

#[cfg(target_arch = "x86_64")]
mod unit {
    use std::arch::x86_64::*;

    /// # Safety
    /// `from` must have `N` cells.
    #[inline(always)]
    pub unsafe fn read<const N: usize>(from: *const u32) -> __m128i {
        // SAFETY: SSE2 is part of x86-64, and each arm reads `N` cells.
        unsafe {
            match N {
                2 => _mm_loadl_epi64(from.cast()),
                3 => _mm_unpacklo_epi64(_mm_loadl_epi64(from.cast()), _mm_loadu_si32(from.add(2).cast())),
                _ => _mm_loadu_si128(from.cast()),
            }
        }
    }

    /// # Safety
    /// `to` must have `N` cells.
    #[inline(always)]
    pub unsafe fn write<const N: usize>(to: *mut u32, quad: __m128i) {
        // SAFETY: a vector is four cells, and the caller vouches for the first `N`.
        unsafe { to.copy_from_nonoverlapping((&raw const quad).cast(), N) }
    }

    #[inline(always)]
    pub fn transpose([a, b, c, d]: [__m128i; 4]) -> [__m128i; 4] {
        // SAFETY: SSE2 is part of x86-64.
        unsafe {
            let (early, late) = (
                [_mm_unpacklo_epi32(a, b), _mm_unpacklo_epi32(c, d)],
                [_mm_unpackhi_epi32(a, b), _mm_unpackhi_epi32(c, d)],
            );
            [
                _mm_unpacklo_epi64(early[0], early[1]),
                _mm_unpackhi_epi64(early[0], early[1]),
                _mm_unpacklo_epi64(late[0], late[1]),
                _mm_unpackhi_epi64(late[0], late[1]),
            ]
        }
    }
}

#[cfg(not(target_arch = "x86_64"))]
mod unit {
    /// # Safety
    /// `from` must have `N` cells.
    #[inline(always)]
    pub unsafe fn read<const N: usize>(from: *const u32) -> [u32; 4] {
        let mut quad = [0; 4];
        // SAFETY: the caller vouches for the cells, of which there are at most four.
        unsafe { from.copy_to_nonoverlapping(quad.as_mut_ptr(), N) };
        quad
    }

    /// # Safety
    /// `to` must have `N` cells.
    #[inline(always)]
    pub unsafe fn write<const N: usize>(to: *mut u32, quad: [u32; 4]) {
        // SAFETY: the caller vouches for the cells, of which there are at most four.
        unsafe { to.copy_from_nonoverlapping(quad.as_ptr(), N) }
    }

    #[inline(always)]
    pub fn transpose(rows: [[u32; 4]; 4]) -> [[u32; 4]; 4] {
        [0, 1, 2, 3].map(|column| rows.map(|row| row[column]))
    }
}
