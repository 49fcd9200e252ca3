//! The cells of an array as one sequence, of which any stretch can be read or written.

use std::ops::Range;
use std::sync::Arc;

use smallvec::SmallVec;

use super::moves::{Grid, move_grid};
use super::{Buffer, Row};
use crate::ScalarType;
use crate::storage::{Arena, StorageError, View};

/// Axes, the slowest first.
pub type Order = SmallVec<[usize; 6]>;

/// The order in which arrays that broadcast to `rank` axes lie in memory. Where they disagree or do not mind, the last
/// axis is the fastest.
pub fn memory_order<'a>(rank: usize, views: impl Iterator<Item = &'a View> + Clone) -> Order {
    let is_faster = |axis: usize, other: usize| {
        let strides = views.clone().map(|view| [axis, other].map(|axis| view.broadcast_stride(axis, rank).abs()));
        strides.filter(|strides| !strides.contains(&0)).map(|[own, other]| own < other).reduce(|a, b| a && b)
    };
    let mut order = Order::from_iter(0..rank);
    for at in (0..rank.saturating_sub(1)).rev() {
        let verdicts = (at + 1..rank).filter_map(|later| Some((later, is_faster(order[at], order[later])?)));
        if let Some((last, _)) = verdicts.take_while(|&(_, is_faster)| is_faster).last() {
            order[at..=last].rotate_left(1);
        }
    }
    order
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Direction {
    Read,
    Write,
}

/// Methods take a `shift`: bytes that are added to each address, with which one of these serves for many blocks.
pub(crate) struct Cells {
    _arena: Arc<Arena>,
    first: *mut u8,
    pub ty: ScalarType,
    /// Extents and strides, the fastest first. Axes that run on from each other are one.
    axes: SmallVec<[(usize, isize); 4]>,
}

// SAFETY: it holds the arena that `first` points into, whose cells any thread may use.
unsafe impl Sync for Cells {}

impl Cells {
    /// `axes` has extents and strides, the slowest first.
    pub fn new(
        arena: Arc<Arena>,
        offset: i64,
        ty: ScalarType,
        axes: impl DoubleEndedIterator<Item = (usize, i64)>,
    ) -> Self {
        let mut merged = SmallVec::<[(usize, isize); 4]>::new();
        for (extent, stride) in axes.rev().filter(|&(extent, _)| extent != 1) {
            match merged.last_mut() {
                Some((inner, step)) if (*inner as isize).checked_mul(*step) == Some(stride as isize) => {
                    *inner = inner.saturating_mul(extent)
                }
                _ => merged.push((extent, stride as isize)),
            }
        }
        Self { first: arena.at(offset as isize), _arena: arena, ty, axes: merged }
    }

    /// Those along some axes of `shape`, to which the view must broadcast.
    pub fn of(view: &View, shape: &[usize], order: &[usize], direction: Direction) -> Result<Self, StorageError> {
        assert!(view.broadcasts_to(shape));
        let axes = order.iter().map(|&axis| (shape[axis], view.broadcast_stride(axis, shape.len())));
        Ok(Self::new(view.arena_for(direction == Direction::Write)?, view.offset(), view.ty(), axes))
    }

    /// Those along a stretch of its axes.
    pub fn along(view: &View, axes: Range<usize>, direction: Direction) -> Result<Self, StorageError> {
        Self::of(view, view.shape(), &Order::from_iter(axes), direction)
    }

    pub fn count(&self) -> usize {
        self.axes.iter().fold(1, |count, &(extent, _)| count.saturating_mul(extent))
    }

    pub fn is_packed(&self) -> bool {
        matches!(self.axes[..], [] | [_]) && self.axes.iter().all(|&(_, stride)| stride == self.ty.size() as isize)
    }

    /// The bytes from the first cell to another.
    #[inline]
    pub fn distance(&self, mut position: usize) -> isize {
        let Some((&(_, slowest), faster)) = self.axes.split_last() else { return 0 };
        let mut distance = 0;
        for &(extent, stride) in if position > 0 { faster } else { &[] } {
            (distance, position) = (distance + (position % extent) as isize * stride, position / extent);
        }
        distance + position as isize * slowest
    }

    #[inline]
    pub fn address(&self, shift: isize, position: usize) -> *mut u8 {
        self.first.wrapping_offset(shift + self.distance(position))
    }

    /// Moves a stretch to or from packed memory.
    ///
    /// # Safety
    /// The shifted stretch must be valid, and `packed` must have as many cells.
    pub unsafe fn transfer(&self, shift: isize, stretch: Range<usize>, packed: *mut u8, direction: Direction) {
        let (start, size) = (stretch.start, self.ty.size());
        self.each_grid(stretch, |position, extents| {
            let first = packed.wrapping_add((position - start) * size);
            let other = Grid { first, row: (extents[1] * size) as isize, column: size as isize };
            let own = self.grid(shift, position);
            let (to, from) = if direction == Direction::Write { (own, other) } else { (other, own) };
            // SAFETY: these rows are part of the stretch.
            unsafe { move_grid(to, from, extents, size) };
        })
    }

    #[inline(always)]
    fn axis(&self, number: usize) -> (usize, isize) {
        self.axes.get(number).copied().unwrap_or((1, 0))
    }

    #[inline(always)]
    fn grid(&self, shift: isize, position: usize) -> Grid {
        Grid { first: self.address(shift, position), row: self.axis(1).1, column: self.axis(0).1 }
    }

    /// Cuts a stretch into grids along the two fastest axes. Each is a position, and counts of rows and columns.
    #[inline(always)]
    fn each_grid(&self, Range { start: mut position, end }: Range<usize>, mut visit: impl FnMut(usize, [usize; 2])) {
        let (width, height) = (self.axis(0).0, self.axis(1).0);
        while position < end {
            let extents = match (end - position, position % width) {
                (left, 0) if left >= width => [(left / width).min(height - position / width % height), width],
                (left, along) => [1, left.min(width - along)],
            };
            visit(position, extents);
            position += extents[0] * extents[1];
        }
    }

    fn has_the_extents_of(&self, other: &Self) -> bool {
        self.axes.iter().map(|axis| axis.0).eq(other.axes.iter().map(|axis| axis.0))
    }
}

/// Cells that are read or written as another type.
pub(crate) struct Stream {
    pub cells: Cells,
    cast: Option<Row>,
    is_packed: bool,
}

impl Stream {
    pub fn new(cells: Cells, ty: ScalarType, direction: Direction) -> Self {
        let [from, to] = if direction == Direction::Read { [cells.ty, ty] } else { [ty, cells.ty] };
        Self { cast: (from != to).then(|| Row::cast(from, to)), is_packed: cells.is_packed(), cells }
    }

    /// Where a packed row of its type lies, if the cells are one.
    #[inline]
    pub fn in_place(&self, shift: isize, position: usize) -> Option<*mut u8> {
        (self.is_packed && self.cast.is_none()).then(|| self.cells.address(shift, position))
    }

    /// Gives a strip as a row, which is `row` unless the cells are one.
    ///
    /// # Safety
    /// As for [`Self::read_into`].
    #[inline]
    pub unsafe fn read(&self, shift: isize, strip: Range<usize>, row: *mut u8) -> *mut u8 {
        self.in_place(shift, strip.start).unwrap_or_else(|| {
            // SAFETY: as above.
            unsafe { self.read_into(shift, strip, row) };
            row
        })
    }

    /// # Safety
    /// The shifted stretch must be valid, and `row` must have room for it.
    pub unsafe fn read_into(&self, shift: isize, stretch: Range<usize>, row: *mut u8) {
        // SAFETY: as above.
        unsafe { self.convert(shift, stretch, row, Direction::Read) }
    }

    /// # Safety
    /// As for [`Self::read_into`].
    pub unsafe fn write(&self, shift: isize, stretch: Range<usize>, row: *mut u8) {
        // SAFETY: as above.
        unsafe { self.convert(shift, stretch, row, Direction::Write) }
    }

    unsafe fn convert(&self, shift: isize, stretch: Range<usize>, row: *mut u8, direction: Direction) {
        // SAFETY: the caller vouches for the cells and the row, and a strip fits a buffer.
        unsafe {
            let Some(cast) = self.cast else { return self.cells.transfer(shift, stretch, row, direction) };
            let (mut buffer, is_read) = (Buffer::new(), direction == Direction::Read);
            let (row_size, own) = (if is_read { cast.result } else { cast.operand }.size(), buffer.row());
            let cast = |own, row, length| {
                cast.run(if is_read { row } else { own }, [if is_read { own } else { row }; 3], length)
            };
            if self.is_packed {
                return cast(self.cells.address(shift, stretch.start), row, stretch.len());
            }
            for strip in Buffer::strips(stretch.clone(), self.cells.ty.size()) {
                let (row, length) = (row.add((strip.start - stretch.start) * row_size), strip.len());
                if is_read {
                    self.cells.transfer(shift, strip, own, direction);
                    cast(own, row, length);
                } else {
                    cast(own, row, length);
                    self.cells.transfer(shift, strip, own, direction);
                }
            }
        }
    }

    /// Copies a stretch from `source`, which reads as the type that this writes. `shifts` has this one's first.
    ///
    /// # Safety
    /// The shifted stretch must be valid in both.
    pub unsafe fn copy(&self, source: &Self, ty: ScalarType, shifts: [isize; 2], stretch: Range<usize>) {
        // SAFETY: as above, and a strip fits a buffer.
        unsafe {
            if let Some(row) = self.in_place(shifts[0], stretch.start) {
                return source.read_into(shifts[1], stretch, row);
            } else if let Some(row) = source.in_place(shifts[1], stretch.start) {
                return self.write(shifts[0], stretch, row);
            } else if let (to, from) = (&self.cells, &source.cells)
                && to.ty == from.ty
                && to.has_the_extents_of(from)
            {
                let size = to.ty.size();
                return to.each_grid(stretch, |at, extents| {
                    move_grid(to.grid(shifts[0], at), from.grid(shifts[1], at), extents, size)
                });
            }
            let mut buffer = Buffer::new();
            for strip in Buffer::strips(stretch, ty.size()) {
                source.read_into(shifts[1], strip.clone(), buffer.row());
                self.write(shifts[0], strip, buffer.row());
            }
        }
    }
}

impl View {
    /// Copies the cells from `first` on, with the last index fastest, as they lie in memory.
    pub fn read_bytes(&self, first: usize, bytes: &mut [u8]) -> Result<(), StorageError> {
        self.transfer_bytes(first, bytes.as_mut_ptr(), bytes.len(), Direction::Read)
    }

    pub fn write_bytes(&self, first: usize, bytes: &[u8]) -> Result<(), StorageError> {
        self.transfer_bytes(first, bytes.as_ptr().cast_mut(), bytes.len(), Direction::Write)
    }

    fn transfer_bytes(&self, first: usize, bytes: *mut u8, length: usize, way: Direction) -> Result<(), StorageError> {
        let count = length / self.ty().size();
        assert!(count * self.ty().size() == length && first <= self.len() && count <= self.len() - first);
        let cells = Cells::along(self, 0..self.shape().len(), way)?;
        // SAFETY: the stretch is within the view, and the bytes are a slice of its size that only a read writes to.
        unsafe { cells.transfer(0, first..first + count, bytes, way) };
        Ok(())
    }
}
