//! Copies and functions of each cell.

use std::borrow::Cow;

use smallvec::SmallVec;

use super::{AlgorithmError, Outcome, PART};
use crate::bulk::{Buffer, Cells, Direction, Function, Order, Stream, memory_order};
use crate::runtime::Runtime;
use crate::storage::View;
use crate::{Scalar, ScalarType};

const TILE: usize = 32;

#[derive(Clone, Copy)]
pub enum Operand<'a> {
    /// It must broadcast to the target's shape.
    Array(&'a View),
    Cell(Scalar),
}

enum Source {
    Stream(Stream),
    /// A cell's bits, and its size.
    Constant(u64, usize),
}

impl Runtime {
    /// Copies and casts from an array that broadcasts to the target's shape, and may overlap it.
    pub fn copy(&mut self, target: &View, source: &View) -> Outcome {
        let (shape, source) = (target.shape(), &*self.apart(source, target)?);
        let order = memory_order(shape.len(), [target].into_iter());
        if source.shape() != shape || target.len() < PART {
            return self.copy_in_order(target, source, &order);
        }
        let theirs = memory_order(shape.len(), [source].into_iter());
        let fastest = |order: &Order| order.iter().copied().rfind(|&axis| shape[axis] > 1).unwrap_or(0);
        let (own, other) = (fastest(&order), fastest(&theirs));
        if own == other || shape[own] < 2 * TILE {
            return self.copy_in_order(target, source, &order);
        } else if shape[other] < TILE {
            return self.copy_in_order(target, source, &theirs);
        }
        // A transpose goes in bands, so that each side uses all of a cache line before it has gone.
        let (whole, rank) = (shape[own] / TILE * TILE, shape.len());
        let moved =
            Order::from_iter(order.iter().copied().filter(|axis| ![own, other].contains(axis)).chain([other, own]));
        let [to, from] = [target, source]
            .map(|view| view.sliced(own, 0, 1, whole).permuted(&moved).split_last(&[whole / TILE, TILE]));
        self.copy_in_order(&to, &from, &Order::from_iter((0..rank - 2).chain([rank - 1, rank - 2, rank])))?;
        let [to, from] = [target, source].map(|view| view.sliced(own, whole, 1, shape[own] - whole));
        self.copy_in_order(&to, &from, &order)
    }

    fn copy_in_order(&mut self, target: &View, source: &View, order: &[usize]) -> Outcome {
        let (shape, ty) = (target.shape(), target.ty());
        let to = Stream::new(Cells::of(target, shape, order, Direction::Write)?, ty, Direction::Write);
        let from = Stream::new(Cells::of(source, shape, order, Direction::Read)?, ty, Direction::Read);
        // SAFETY: both have the target's count of cells.
        self.share_cells(target.len(), &|stretch| unsafe { to.copy(&from, ty, [0; 2], stretch) })
    }

    /// A new array with the last index fastest.
    pub fn packed_copy(&mut self, source: &View, ty: ScalarType) -> Result<View, AlgorithmError> {
        let copy = View::unset(ty, source.shape(), &self.budget)?;
        self.copy(&copy, source).map(|()| copy)
    }

    /// `source`, or a copy if writing to a cell of `target` could change another cell of it.
    pub(super) fn apart<'a>(&mut self, source: &'a View, target: &View) -> Result<Cow<'a, View>, AlgorithmError> {
        if source.may_share_cells(target) && !source.is(target) {
            return self.packed_copy(source, source.ty()).map(Cow::Owned);
        }
        Ok(Cow::Borrowed(source))
    }

    /// Sets each cell to a function of the operands' cells, which are cast to `ty`. The function must take that type.
    pub fn map(&mut self, function: Function, ty: ScalarType, target: &View, operands: &[Operand]) -> Outcome {
        assert_eq!(operands.len(), function.arity());
        let (row, shape) = (function.row(ty).expect("the function takes the type"), target.shape());
        let order = memory_order(shape.len(), [target].into_iter());
        let to = Stream::new(Cells::of(target, shape, &order, Direction::Write)?, row.result, Direction::Write);
        let mut sources = SmallVec::<[Source; 3]>::new();
        for (number, operand) in operands.iter().enumerate() {
            let own = function.operand_type(row.operand, number);
            sources.push(match *operand {
                Operand::Cell(cell) => Source::Constant(function.operand_word(&row, ty, number, cell), own.size()),
                Operand::Array(view) => {
                    let cells = Cells::of(&*self.apart(view, target)?, shape, &order, Direction::Read)?;
                    Source::Stream(Stream::new(cells, own, Direction::Read))
                }
            });
        }
        self.share_cells(target.len(), &|stretch| {
            let (mut buffers, size) = ([(); 4].map(|()| Buffer::new()), row.operand.size());
            let [result, rooms @ ..] = buffers.each_mut().map(Buffer::row);
            // SAFETY: each stream has the target's count of cells, and no row's type is wider than the operands'.
            unsafe {
                for (source, room) in sources.iter().zip(rooms) {
                    if let &Source::Constant(word, own) = source {
                        fill_row(room, word, own, stretch.len().min(Buffer::BYTES / size));
                    }
                }
                for strip in Buffer::strips(stretch, size) {
                    let mut from = rooms;
                    for (source, row) in sources.iter().zip(&mut from) {
                        if let Source::Stream(stream) = source {
                            *row = stream.read(0, strip.clone(), *row);
                        }
                    }
                    let (first, in_place) = (from[0], to.in_place(0, strip.start));
                    from[sources.len()..].fill(first);
                    row.run(in_place.unwrap_or(result), from, strip.len());
                    if in_place.is_none() {
                        to.write(0, strip, result);
                    }
                }
            }
        })
    }
}

/// `row` must be a [`Buffer`] that has room for `count` cells of `size` bytes.
unsafe fn fill_row(row: *mut u8, bits: u64, size: usize, count: usize) {
    let cell = u64::MAX >> (64 - 8 * size);
    let word = (bits & cell) * (u64::MAX / cell);
    // SAFETY: a buffer is aligned, and is whole words.
    (0..(count * size).div_ceil(8)).for_each(|at| unsafe { row.cast::<u64>().add(at).write(word) });
}
