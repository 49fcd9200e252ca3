//! Copies between an array and a field of any layout, one block of the field at a time.

use std::ops::Range;
use std::sync::Arc;

use super::{Outcome, PART, stretches};
use crate::Scalar;
use crate::ScalarType::{U1, U8, U16, U32, U64};
use crate::bulk::{Buffer, Cells, Direction, Function, Stream};
use crate::runtime::Runtime;
use crate::storage::{ActiveCells, Digit, ScalarField, StorageError, View};

/// Blocks are collected until they have about so many cells, and then shared among the threads.
const BATCH_CELLS: usize = 1 << 21;
const BATCH_BLOCKS: usize = 1 << 12;

/// Some cells of a block, in the order of its digits.
struct Piece {
    /// From the tree's base to the block, and from the array's first cell to the block's.
    shifts: [isize; 2],
    stretch: Range<usize>,
}

impl Runtime {
    /// Sets the active cells of a field's components from an array, which broadcasts to the field's shape and then
    /// to an element. The element may have any shape with a cell for each component.
    pub fn copy_to_field(&mut self, components: &[ScalarField], element: &[usize], source: &View) -> Outcome {
        let shape = whole_shape(components, element);
        let is_shared = |field: &ScalarField| {
            View::of_fields(std::slice::from_ref(field)).is_some_and(|own| own.may_share_cells(source))
        };
        let copy;
        let source = if components.iter().any(|field| source.lies_in(field.tree()) && is_shared(field)) {
            copy = self.packed_copy(source, source.ty())?;
            &copy
        } else {
            source
        };
        let source = source.broadcast_to(&shape).expect("the source broadcasts to the field");
        self.transfer_field(components, &source, Direction::Write)
    }

    /// The reverse, for a target of the whole shape. It leaves alone the cells of inactive blocks.
    pub fn copy_from_field(&mut self, target: &View, components: &[ScalarField], element: &[usize]) -> Outcome {
        assert_eq!(target.shape(), whole_shape(components, element));
        self.transfer_field(components, target, Direction::Read)
    }

    /// Sets the active cells of each field to its value. The fields may be of any types and trees.
    pub fn fill_fields(&mut self, fields: &[ScalarField], values: &[Scalar]) -> Outcome {
        assert_eq!(fields.len(), values.len());
        let mut values = values.iter().copied();
        for group in fields.chunk_by(|one, next| one.ty() == next.ty() && one.is_in_the_node_of(next)) {
            let element = View::unset(group[0].ty(), &[group.len()], &Arc::default())?;
            element.write(|| values.next().expect("there is a value for each field"))?;
            self.copy_to_field(group, &[group.len()], &element)?;
        }
        Ok(())
    }

    /// Components that are evenly spaced in one node go together. Any others go one by one.
    fn transfer_field(&mut self, components: &[ScalarField], array: &View, direction: Direction) -> Outcome {
        let rank = components[0].shape().len();
        if let Some(spacing) = ScalarField::spacing(components) {
            return self.transfer_blocks(&components[0], spacing, array, direction);
        }
        let mut parts = components.chunks(components.len() / array.shape()[rank]).enumerate();
        parts.try_for_each(|(index, part)| self.transfer_field(part, &array.picked(rank, index), direction))
    }

    /// `direction` says what happens to the field, whose other components follow `first` at a spacing.
    fn transfer_blocks(&mut self, first: &ScalarField, spacing: i64, array: &View, direction: Direction) -> Outcome {
        let (leaf, arena) = (&**first.leaf(), first.tree().pin().ok_or(StorageError::Destroyed)?);
        let (outer, inner) = leaf.digits.split_at(leaf.last_block().1);
        let (rank, is_write) = (leaf.shape.len(), direction == Direction::Write);
        let element = array.shape()[rank..].iter().copied().zip(array.strides()[rank..].iter().copied());
        let components = array.shape()[rank..].iter().product();
        let in_array = |digit: &Digit| i64::from(digit.weight).wrapping_mul(array.strides()[digit.axis]);

        let axes = inner.iter().map(|digit| (digit.extent as usize, digit.stride as i64));
        let own = Cells::new(Arc::clone(&arena), leaf.offset as i64, leaf.ty, axes.chain([(components, spacing)]));
        let axes = inner.iter().map(|digit| (digit.extent as usize, in_array(digit))).chain(element);
        let other = Cells::new(array.arena_for(!is_write)?, array.offset(), array.ty(), axes);
        let ([to, from], ty) = if is_write { ([own, other], leaf.ty) } else { ([other, own], array.ty()) };
        let (to, from) = (Stream::new(to, ty, Direction::Write), Stream::new(from, ty, Direction::Read));

        let active = ActiveCells::of(&arena, leaf);
        // A cell whose flag is clear holds zeros, so a read need not ask.
        let flags = active.flags(components).filter(|_| is_write).map(|(offset, axes)| {
            Stream::new(Cells::new(Arc::clone(&arena), offset, U1, axes.into_iter()), U1, Direction::Read)
        });
        let copy_piece = |&Piece { shifts: [block, corner], ref stretch }: &Piece| {
            let shifts = if is_write { [block, corner] } else { [corner, block] };
            let stretch = stretch.start * components..stretch.end * components;
            // SAFETY: the cells are in an active block, and within the shape that the field and the array share.
            unsafe {
                match &flags {
                    Some(flags) => copy_where(flags, [&to, &from], shifts, stretch),
                    None => to.copy(&from, ty, shifts, stretch),
                }
            }
        };
        let (mut pieces, mut cells) = (Vec::new(), 0);
        active.each_block(|digits, block, count| {
            let corner = outer.iter().zip(digits).map(|(digit, &at)| i64::from(at) * in_array(digit)).sum::<i64>();
            for stretch in stretches(count, PART.div_ceil(components)) {
                cells += stretch.len() * components;
                pieces.push(Piece { shifts: [block, corner as isize], stretch });
                if cells >= BATCH_CELLS || pieces.len() == BATCH_BLOCKS {
                    self.copy_pieces(&mut pieces, std::mem::take(&mut cells), &copy_piece)?;
                }
            }
            Outcome::Ok(())
        })?;
        self.copy_pieces(&mut pieces, cells, &copy_piece)
    }

    fn copy_pieces(&mut self, pieces: &mut Vec<Piece>, cells: usize, copy: &(dyn Fn(&Piece) + Sync)) -> Outcome {
        let each = cells / pieces.len().max(1);
        self.share_items(pieces.len(), each, &|some| pieces[some].iter().for_each(copy))?;
        pieces.clear();
        Ok(())
    }
}

/// Writes zeros where a flag is clear, and nothing in a strip whose flags all are: its pages may be untouched.
unsafe fn copy_where(flags: &Stream, [to, from]: [&Stream; 2], [block, corner]: [isize; 2], stretch: Range<usize>) {
    static ZEROS: [u64; Buffer::BYTES / 8] = [0; _];
    let bits = [U8, U16, U32, U64][to.cells.ty.size().ilog2() as usize];
    let (select, mut buffers) =
        (Function::Select.row(bits).expect("it takes any type"), [Buffer::new(), Buffer::new()]);
    let ([flag_room, room], zeros) = (buffers.each_mut().map(Buffer::row), ZEROS.as_ptr().cast_mut().cast());
    for strip in Buffer::strips(stretch, to.cells.ty.size()) {
        // SAFETY: the caller vouches for the stretch in all three, and a strip fits a buffer.
        unsafe {
            let set = flags.read(block, strip.clone(), flag_room);
            if std::slice::from_raw_parts(set, strip.len()) != std::slice::from_raw_parts(zeros, strip.len()) {
                select.run(room, [set, from.read(corner, strip.clone(), room), zeros], strip.len());
                to.write(block, strip, room);
            }
        }
    }
}

fn whole_shape(components: &[ScalarField], element: &[usize]) -> Vec<usize> {
    let shape = components[0].shape();
    assert!(components.iter().all(|component| component.has_whole_cells() && component.shape() == shape));
    assert_eq!(components.len(), element.iter().product());
    shape.iter().map(|&extent| extent as usize).chain(element.iter().copied()).collect()
}
