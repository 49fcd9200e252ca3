//! Reductions and running results along axes. Floats are added in NumPy's order, with any count of threads.

use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use super::{Outcome, PART};
use crate::ScalarType;
use crate::bulk::{Buffer, Cells, Direction, Function, Order, Row, Stream, memory_order, pairwise_half, pairwise_sum};
use crate::runtime::Runtime;
use crate::storage::{StorageError, View};

/// Fewer cells than this do not fill the vectors.
const FEW: usize = 8;
/// Only a broadcast view is longer. Its pieces would be too many to list, or too long to interrupt.
const LONGEST_LANE: usize = 1 << 40;

/// Combines the cells of one *lane*: those that make one result.
struct Folder {
    row: Row,
    lane: Stream,
    is_float_sum: bool,
}

impl Folder {
    /// Cuts the stretch in two until it is at most `longest`, and combines what `part` gives for each piece.
    fn by_halves(&self, stretch: Range<usize>, longest: usize, part: &mut dyn FnMut(Range<usize>) -> u64) -> u64 {
        if stretch.len() <= longest {
            return part(stretch);
        }
        let middle = stretch.start + pairwise_half(stretch.len());
        let [front, back] =
            [stretch.start..middle, middle..stretch.end].map(|half| self.by_halves(half, longest, part));
        self.row.apply([front, back, 0]).memory_bits()
    }

    /// The shifted stretch must be valid and not empty.
    unsafe fn fold(&self, shift: isize, stretch: Range<usize>) -> u64 {
        let (mut buffers, size) = ([Buffer::new(), Buffer::new()], self.row.operand.size());
        let [room, results] = buffers.each_mut().map(Buffer::row);
        // SAFETY: as above, and each strip fits a buffer.
        unsafe {
            if self.is_float_sum {
                let longest = self.lane.in_place(0, 0).map_or(Buffer::BYTES / size, |_| usize::MAX);
                return self.by_halves(stretch, longest, &mut |strip| {
                    let cells = self.lane.read(shift, strip.clone(), room);
                    match size {
                        4 => {
                            pairwise_sum(std::slice::from_raw_parts(cells.cast::<f32>(), strip.len())).to_bits().into()
                        }
                        _ => pairwise_sum(std::slice::from_raw_parts(cells.cast::<f64>(), strip.len())).to_bits(),
                    }
                });
            }
            let mut strips = Buffer::strips(stretch, size);
            let first = strips.next().expect("the stretch is not empty");
            let mut length = first.len();
            self.lane.read_into(shift, first, results);
            for strip in strips {
                self.row.run(results, [results, self.lane.read(shift, strip.clone(), room), results], strip.len());
            }
            while length > 1 {
                let (kept, pairs) = (length.div_ceil(2), length / 2);
                self.row.run(results, [results, results.add(kept * size), results], pairs);
                length = kept;
            }
            let mut word = 0u64;
            results.copy_to(std::ptr::from_mut(&mut word).cast(), size);
            word
        }
    }
}

impl Runtime {
    /// Combines, as `ty`, the cells along the last axes of `source`, of which there must be some. The others are the
    /// target's. The function must take that type and give it.
    pub fn reduce(&mut self, function: Function, ty: ScalarType, target: &View, source: &View) -> Outcome {
        let (row, shape, kept) = (combining_row(function, ty), source.shape(), target.shape().len());
        assert!(shape.starts_with(target.shape()) && !shape[kept..].contains(&0));
        let source = &*self.apart(source, target)?;
        let order = memory_order(shape.len(), [source].into_iter());
        let [outer, inner] = [true, false]
            .map(|is_kept| Order::from_iter(order.iter().copied().filter(|&axis| (axis < kept) == is_kept)));
        let to =
            Stream::new(Cells::of(target, target.shape(), &outer, Direction::Write)?, row.result, Direction::Write);
        let starts = Cells::of(source, shape, &outer, Direction::Read)?;
        let lane = Cells::of(source, shape, &inner, Direction::Read)?;
        let (lanes, length) = (target.len(), lane.count());
        if length > LONGEST_LANE {
            return Err(StorageError::OutOfMemory(length as u128 * source.ty().size() as u128).into());
        }

        use Function::{Add, And, Maximum, Minimum, Multiply, Or, Xor};
        let is_float_sum = matches!(function, Add) && ty.is_float();
        let runs_along_lanes = order.iter().rfind(|&&axis| shape[axis] > 1).is_some_and(|&axis| axis >= kept);
        let folds = match function {
            Add if is_float_sum => runs_along_lanes && length >= FEW,
            Multiply if ty.is_float() => false,
            Add | Multiply | And | Or | Xor | Minimum | Maximum => lanes < FEW || runs_along_lanes && length >= 4 * FEW,
            _ => false,
        };
        if folds {
            let folder = Folder { row, lane: Stream::new(lane, row.operand, Direction::Read), is_float_sum };
            return self.fold_lanes(&folder, &starts, &to, lanes);
        }
        let (slices, stop) = (Stream::new(starts, row.operand, Direction::Read), self.stop.interrupter());
        let size = row.operand.size();
        self.share_items(
            lanes.div_ceil(Buffer::BYTES / size),
            length.saturating_mul(lanes.min(Buffer::BYTES / size)),
            &|strips| {
                let mut buffers = [Buffer::new(), Buffer::new()];
                let ([room, results], width) = (buffers.each_mut().map(Buffer::row), Buffer::BYTES / size);
                for strip in Buffer::strips(strips.start * width..lanes.min(strips.end * width), size) {
                    // SAFETY: each shift leads to a slice of the source that has the target's shape, and a strip fits.
                    unsafe {
                        slices.read_into(0, strip.clone(), results);
                        for step in (1..length).take_while(|_| !stop.is_set()) {
                            let next = slices.read(lane.distance(step), strip.clone(), room);
                            row.run(results, [results, next, results], strip.len());
                        }
                        to.write(0, strip, results);
                    }
                }
            },
        )?;
        self.check_stop()
    }

    fn fold_lanes(&mut self, folder: &Folder, starts: &Cells, to: &Stream, lanes: usize) -> Outcome {
        let length = folder.lane.cells.count();
        // SAFETY: a word starts with a cell, and `lane` is one of the target's.
        let set = |lane: usize, mut word: u64| unsafe { to.write(0, lane..lane + 1, (&raw mut word).cast()) };
        if length <= PART {
            return self.share_items(lanes, length, &|some| {
                // SAFETY: each start leads to a lane of the source.
                some.for_each(|lane| set(lane, unsafe { folder.fold(starts.distance(lane), 0..length) }))
            });
        }
        let (longest, mut pieces) = (PART.max(length >> 16), Vec::new());
        folder.by_halves(0..length, longest, &mut |piece| {
            pieces.push((piece, AtomicU64::new(0)));
            0
        });
        for lane in 0..lanes {
            self.share_items(pieces.len(), longest, &|some| {
                for (piece, result) in &pieces[some] {
                    // SAFETY: as above.
                    result.store(unsafe { folder.fold(starts.distance(lane), piece.clone()) }, Relaxed);
                }
            })?;
            let mut results = pieces.iter().map(|(_, result)| result.load(Relaxed));
            set(lane, folder.by_halves(0..length, longest, &mut |_| results.next().unwrap_or_default()));
        }
        Ok(())
    }

    /// Sets each cell of the target to the cells of `source` up to that one along the last axis, combined as `ty`.
    pub fn accumulate(&mut self, function: Function, ty: ScalarType, target: &View, source: &View) -> Outcome {
        let (row, last) = (combining_row(function, ty), target.shape().len() - 1);
        assert_eq!(target.shape(), source.shape());
        let (source, length, size) = (&*self.apart(source, target)?, target.shape()[last], row.operand.size());
        let split = |view, direction| {
            let lane = Stream::new(Cells::along(view, last..last + 1, direction)?, row.operand, direction);
            Cells::along(view, 0..last, direction).map(|starts| (starts, lane))
        };
        let ((to_starts, to), (from_starts, from)) =
            (split(target, Direction::Write)?, split(source, Direction::Read)?);
        let stop = self.stop.interrupter();
        self.share_items(if length == 0 { 0 } else { to_starts.count() }, length, &|lanes| {
            let (mut buffer, mut carried) = (Buffer::new(), 0u64);
            let (cells, carried) = (buffer.row(), (&raw mut carried).cast::<u8>());
            for lane in lanes {
                for strip in Buffer::strips(0..length, size).take_while(|_| !stop.is_set()) {
                    // SAFETY: each start leads to a lane of its array, and a strip fits the buffer.
                    unsafe {
                        from.read_into(from_starts.distance(lane), strip.clone(), cells);
                        row.run(cells, [carried, cells, cells], usize::from(strip.start > 0));
                        row.run_in_order(cells.add(size), [cells, cells.add(size), cells], strip.len() - 1);
                        carried.copy_from(cells.add((strip.len() - 1) * size), size);
                        to.write(to_starts.distance(lane), strip, cells);
                    }
                }
            }
        })?;
        self.check_stop()
    }
}

fn combining_row(function: Function, ty: ScalarType) -> Row {
    let row = function.row(ty).filter(|row| row.operand == row.result && function.arity() == 2);
    row.expect("the function combines two cells of the type into one")
}
