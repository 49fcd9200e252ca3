//! Index arrays and masks.

use parking_lot::Mutex;

use super::{AlgorithmError, Outcome};
use crate::ScalarType::{I64, U1};
use crate::bulk::{Buffer, Cells, Direction, Function, Stream, move_span};
use crate::runtime::Runtime;
use crate::storage::View;

impl Runtime {
    /// Copies the blocks of `source` that the index arrays pick along its first axes. They have one shape, and a
    /// negative index counts from the end. `rows` has a packed row of the source's type for each block.
    pub fn gather(&mut self, rows: &View, source: &View, indices: &[View]) -> Outcome {
        self.pick(rows, source, indices, Some(Direction::Read))
    }

    /// The reverse, in which the last of equal indices wins. A bad index changes nothing.
    pub fn scatter(&mut self, target: &View, indices: &[View], rows: &View) -> Outcome {
        let mut own = |view: &View| match view.may_share_cells(target) {
            true => self.packed_copy(view, view.ty()),
            false => Ok(view.clone()),
        };
        let (rows, indices) = (own(rows)?, indices.iter().map(own).collect::<Result<Vec<_>, _>>()?);
        self.pick(&rows, target, &indices, None)?;
        self.pick(&rows, target, &indices, Some(Direction::Write))
    }

    /// `direction` says what happens to `whole`. With none, the indices are only checked.
    fn pick(&mut self, rows: &View, whole: &View, indices: &[View], direction: Option<Direction>) -> Outcome {
        let is_write = direction == Some(Direction::Write);
        let block = Cells::along(whole, indices.len()..whole.shape().len(), direction.unwrap_or(Direction::Read))?;
        let starts = Cells::along(
            rows,
            0..1,
            if direction == Some(Direction::Read) { Direction::Write } else { Direction::Read },
        )?;
        let (count, length) = (indices[0].len(), block.count());
        assert!(rows.shape() == [count, length] && rows.is_packed_from(1) && rows.ty() == whole.ty());
        assert!(indices.iter().all(|along| along.shape() == indices[0].shape()));
        let stream = |along: &View| Cells::along(along, 0..along.shape().len(), Direction::Read);
        let streams = indices.iter().map(|along| Ok(Stream::new(stream(along)?, I64, Direction::Read)));
        let streams = streams.collect::<Result<Vec<_>, AlgorithmError>>()?;
        let (width, is_packed, failure) =
            (length.saturating_mul(whole.ty().size()), block.is_packed(), Mutex::new(None));
        let work = |some: std::ops::Range<usize>| {
            let (mut buffer, mut shifts) = (Buffer::new(), [0isize; Buffer::BYTES / 8]);
            for strip in Buffer::strips(some, 8) {
                let shifts = &mut shifts[..strip.len()];
                shifts.fill(0);
                for (axis, stream) in streams.iter().enumerate() {
                    let (extent, stride) = (whole.shape()[axis], whole.strides()[axis]);
                    // SAFETY: the strip is within the index array, and fits the buffer.
                    let row = unsafe { stream.read(0, strip.clone(), buffer.row()) }.cast::<i64>();
                    for (at, shift) in shifts.iter_mut().enumerate() {
                        // SAFETY: as above.
                        let index = unsafe { row.add(at).read() };
                        let position = index + (index >> 63 & extent as i64);
                        if position as u64 >= extent as u64 {
                            return *failure.lock() = Some(AlgorithmError::BadIndex { index, axis, extent });
                        }
                        *shift += (position * stride) as isize;
                    }
                }
                let Some(direction) = direction.filter(|_| length > 0) else { continue };
                let (first, step) = (block.address(0, 0), rows.strides()[0] as isize);
                let mut row = starts.address(0, strip.start);
                for &shift in &*shifts {
                    // SAFETY: the shift leads to a block within the shape, and the row has as many cells.
                    unsafe {
                        match (is_packed, is_write) {
                            (true, false) => move_span(row, first.wrapping_offset(shift), width),
                            (true, true) => move_span(first.wrapping_offset(shift), row, width),
                            _ => block.transfer(shift, 0..length, row, direction),
                        }
                    }
                    row = row.wrapping_offset(step);
                }
            }
        };
        let threads = if is_write { 1 } else { self.threads_for(count.saturating_mul(length.max(1))) };
        self.share_items_among(threads, count, length, &work)?;
        failure.into_inner().map_or(Ok(()), Err)
    }

    /// A new array of where the cells that are not zero come, with the last index fastest.
    pub fn positions_of_nonzero(&mut self, mask: &View) -> Result<View, AlgorithmError> {
        let mask = &if mask.ty() == U1 { mask.clone() } else { self.packed_copy(mask, U1)? };
        let total = View::zeros(I64, &[], &self.budget)?;
        if !mask.is_empty() {
            self.reduce(Function::Add, I64, &total, mask)?;
        }
        let positions = View::zeros(I64, &[total.get(&[])?.word() as usize], &self.budget)?;
        let (mut flags, mut found, mut written) = ([0; Buffer::BYTES / 8], [0i64; Buffer::BYTES / 8], 0);
        for strip in Buffer::strips(0..mask.len(), 8) {
            let (flags, mut count) = (&mut flags[..strip.len()], 0);
            mask.read_bytes(strip.start, flags)?;
            for (position, &flag) in strip.zip(&*flags) {
                found[count % (Buffer::BYTES / 8)] = position as i64;
                count += usize::from(flag != 0);
            }
            // Another thread of the host's may have changed the mask since it was counted.
            let count = count.min(positions.len() - written);
            positions.write_bytes(written, bytemuck::cast_slice(&found[..count]))?;
            written += count;
            self.check_stop()?;
        }
        Ok(positions)
    }

    /// A new array of where the first true cell is in each lane along the last axis, or zero if it has none.
    pub fn first_true(&mut self, flags: &View) -> Result<View, AlgorithmError> {
        let (&length, shape) = flags.shape().split_last().expect("there is an axis");
        assert!(flags.ty() == U1 && flags.is_packed_from(shape.len()));
        let result = View::unset(I64, shape, &self.budget)?;
        let starts = Cells::along(flags, 0..shape.len(), Direction::Read)?;
        let to = Cells::along(&result, 0..shape.len(), Direction::Write)?;
        self.share_items(result.len(), length, &|lanes| {
            for lane in lanes {
                // SAFETY: each start leads to a packed lane, and the result has a cell for each.
                unsafe {
                    let cells = std::slice::from_raw_parts(starts.address(0, lane), length);
                    let skipped = cells.as_chunks::<32>().0.iter().take_while(|&&chunk| chunk == [0; 32]).count() * 32;
                    let found = cells[skipped..].iter().position(|&flag| flag != 0).map_or(0, |at| skipped + at);
                    to.address(0, lane).cast::<i64>().write(found as i64);
                }
            }
        })?;
        Ok(result)
    }
}
