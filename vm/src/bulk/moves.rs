//! Moves cells between two places in which they are evenly spaced.

use std::ptr;

/// The rows and columns of some cells, with their strides in bytes.
#[derive(Clone, Copy)]
pub(super) struct Grid {
    pub first: *mut u8,
    pub row: isize,
    pub column: isize,
}

/// A row of fewer cells does not repay a loop of its own.
const SHORT_ROW: usize = 8;

/// # Safety
/// Both must have that many cells of `size` bytes.
pub(super) unsafe fn move_grid(to: Grid, from: Grid, [rows, columns]: [usize; 2], size: usize) {
    let at = |grid: Grid, row: usize, column: usize| {
        grid.first.wrapping_offset(row as isize * grid.row + column as isize * grid.column)
    };
    let down = |column, width| {
        // SAFETY: the caller vouches for the cells, which `width` covers only where they are packed.
        unsafe { move_spans((at(to, 0, column), to.row), (at(from, 0, column), from.row), rows, width) }
    };
    if columns == 1 || [to.column, from.column] == [size as isize; 2] {
        return down(0, columns * size);
    } else if columns < SHORT_ROW && rows > columns {
        return (0..columns).for_each(|column| down(column, size));
    }
    for row in 0..rows {
        // SAFETY: the caller vouches for the cells.
        unsafe { move_spans((at(to, row, 0), to.column), (at(from, row, 0), from.column), columns, size) }
    }
}

/// Evaluates `$body` with `$N` as the widest move that `$width` bytes allow, or else `$wide`.
macro_rules! by_width {
    ($width:expr, |$N:ident| $body:expr, $wide:expr) => {
        by_width!($width, $N, $body, $wide; 1 => 1, 2..=3 => 2, 4..=7 => 4, 8..=15 => 8, 16..=31 => 16, 32..=64 => 32)
    };
    ($width:expr, $N:ident, $body:expr, $wide:expr; $($widths:pat_param => $bytes:literal),*) => {
        match $width {
            $($widths => { const $N: usize = $bytes; $body })*
            _ => $wide,
        }
    };
}

/// The first and the last `N` bytes make up any width from `N` to twice that.
#[inline(always)]
unsafe fn move_ends<const N: usize>(to: *mut u8, from: *const u8, width: usize) {
    // SAFETY: the caller vouches for `width` bytes of each.
    unsafe {
        let ends = [0, width - N].map(|at| from.add(at).cast::<[u8; N]>().read());
        to.cast::<[u8; N]>().write(ends[0]);
        to.add(width - N).cast::<[u8; N]>().write(ends[1]);
    }
}

/// # Safety
/// Both must have `width` bytes.
#[inline(always)]
pub(crate) unsafe fn move_span(to: *mut u8, from: *const u8, width: usize) {
    // SAFETY: as above.
    unsafe { by_width!(width, |N| move_ends::<N>(to, from, width), ptr::copy(from, to, width)) }
}

/// Each side is an address and a step.
unsafe fn move_spans((to, to_step): (*mut u8, isize), (from, from_step): (*mut u8, isize), count: usize, width: usize) {
    let spans = (0..count as isize).map(|at| (to.wrapping_offset(at * to_step), from.wrapping_offset(at * from_step)));
    // SAFETY: the caller vouches for each span.
    unsafe {
        if from_step == 0 && to_step == width as isize && count * width >= 4 * PATTERN_BYTES {
            return repeat(to, from, count * width, width);
        }
        by_width!(
            width,
            |N| match width {
                N => spans.for_each(|(to, from)| to.cast::<[u8; N]>().write(from.cast::<[u8; N]>().read())),
                _ => spans.for_each(|(to, from)| move_ends::<N>(to, from, width)),
            },
            spans.for_each(|(to, from)| ptr::copy(from, to, width))
        )
    }
}

const PATTERN_BYTES: usize = 64;
/// What is copied over and over stays in the nearest cache.
const LONGEST_REPEAT: usize = 8 << 10;

/// Fills `total` bytes with a pattern, by copying what has been filled so far.
unsafe fn repeat(to: *mut u8, pattern: *const u8, total: usize, width: usize) {
    // SAFETY: the caller vouches for both, and `total` is a multiple of `width`.
    unsafe {
        if width <= PATTERN_BYTES && (1..width).all(|at| *pattern.add(at) == *pattern) {
            return to.write_bytes(*pattern, total);
        }
        ptr::copy(pattern, to, width);
        let (mut done, mut step) = (width, width);
        while done < total {
            ptr::copy_nonoverlapping(to, to.add(done), step.min(total - done));
            done += step;
            step = if step < LONGEST_REPEAT { done } else { step };
        }
    }
}
