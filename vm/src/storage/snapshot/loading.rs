//! Writes [`Contents`] into a field of any layout, shape and type.

use smallvec::SmallVec;

use super::boxes::{cell_count, each_index};
use super::contents::{Contents, Level, scalar_from};
use crate::cells::{read_cell, write_cell};
use crate::storage::{Arena, Pace, ScalarField, StorageError};
use crate::{Scalar, ScalarType};

/// A value that a field cannot take, with its index.
pub enum Misfit {
    Outside(Vec<i64>),
    Changed { index: Vec<i64>, saved: Scalar, stored: Scalar },
}

type Index = SmallVec<[i64; 6]>;
type Filter<'a> = Option<&'a dyn Fn(&[i64]) -> bool>;

impl Contents {
    /// The first index of a box. An `i32` has wrapped if the field reaches beyond those.
    fn corner(&self, level: &Level, number: usize) -> Index {
        let origin = level.origins[number * self.shape.len()..].iter().zip(&self.origin);
        origin.map(|(&own, &first)| i64::from(first) + i64::from(own.wrapping_sub(first) as u32)).collect()
    }

    /// Whether the field had this index, active or not.
    pub fn covers(&self, index: &[i64]) -> bool {
        let mut axes = index.iter().zip(&self.origin).zip(&self.shape);
        axes.all(|((&index, &first), &extent)| (0..extent.into()).contains(&(index - i64::from(first))))
    }
}

impl ScalarField {
    pub fn is_active(&self, index: &[i64]) -> bool {
        let position = self.position(index);
        self.tree().pin().zip(position.ok()).is_some_and(|(arena, position)| arena.is_open(self.leaf(), &position))
    }

    /// Sets and activates the cells that were active, or those of them that `filter` accepts. Of dense contents, zeros
    /// activate nothing. The field must hold zeros there, and have as many axes.
    ///
    /// It gives the first value that did not fit, but writes the others all the same.
    pub fn load(
        &self,
        contents: &Contents,
        filter: Filter<'_>,
        pace: &Pace<'_>,
    ) -> Result<Option<Misfit>, StorageError> {
        assert_eq!(contents.shape.len(), self.shape().len());
        let arena = self.tree().pin().ok_or(StorageError::Destroyed)?;
        if filter.is_none() {
            self.activate_outer(&arena, contents)?;
        }
        let (last, outer, size) = (contents.levels.last(), self.outer_digits(), contents.ty.size());
        let (shape, boxes) = last.map_or((&contents.shape, 1), |level| (&level.shape, level.count));
        let takes_boxes = filter.is_none()
            && self.has_whole_cells()
            && (self.ty(), self.is_sparse()) == (contents.ty, last.is_some())
            && *self.leaf().box_shape(outer) == **shape;
        let (cells, mut misfit) = (cell_count(shape), None);
        for number in 0..if cells == 0 { 0 } else { boxes } {
            let whole = || contents.origin.iter().map(|&first| first.into()).collect();
            let corner = last.map_or_else(whole, |level| contents.corner(level, number));
            let is_aligned = |position: &[u32]| takes_boxes && position[outer..].iter().all(|&digit| digit == 0);
            if let Some(position) = self.position(&corner).ok().filter(|position| is_aligned(position)) {
                self.write_box(&arena, &position, &contents.values[number * cells * size..], size)?;
                pace.pass(cells)?;
                continue;
            }
            let mut next = number * cells;
            each_index(&corner, shape, &mut |index| {
                if filter.is_none_or(|accepts| accepts(index)) {
                    let found = self.load_cell(&arena, contents, next, index)?;
                    misfit = misfit.take().or(found);
                }
                next += 1;
                pace.pass(1)
            })?;
        }
        Ok(misfit)
    }

    /// A cell of an outer node may be active with nothing active below it. That means something only to a like node.
    fn activate_outer(&self, arena: &Arena, contents: &Contents) -> Result<(), StorageError> {
        let paths = self.levels();
        let outer = paths.len().min(contents.levels.len()).saturating_sub(1);
        for (path, level) in paths.iter().zip(&*contents.levels).take(outer) {
            let digits = path.digits.len();
            for number in 0..if *self.leaf().box_shape(digits) == *level.shape { level.count } else { 0 } {
                let Ok(position) = self.position(&contents.corner(level, number)) else { continue };
                if position[digits..].iter().all(|&digit| digit == 0) {
                    arena.edit().open(path, &position[..digits])?;
                }
            }
        }
        Ok(())
    }

    fn load_cell(
        &self,
        arena: &Arena,
        contents: &Contents,
        number: usize,
        index: &[i64],
    ) -> Result<Option<Misfit>, StorageError> {
        let saved = scalar_from(contents.ty, &contents.values[number * contents.ty.size()..]);
        let steps = contents
            .steps
            .as_ref()
            .map(|steps| (steps.scale, scalar_from(ScalarType::I64, &steps.counts[number * 8..]).word() as i64));
        let is_zero = saved.word() == 0 && steps.is_none_or(|(_, count)| count == 0);
        let Ok(position) = self.position(index) else { return Ok((!is_zero).then(|| Misfit::Outside(index.into()))) };
        if is_zero && contents.levels.is_empty() {
            return Ok(None);
        }
        if let Some((packing, (scale, count))) = self.packing().zip(steps)
            && packing.format().scale() == Some(scale)
        {
            let (leaf, cell) = (self.leaf(), arena.edit().open(self.leaf(), &position)?);
            // SAFETY: `open` gives an aligned, active cell of the arena, which is held.
            let word = unsafe { read_cell(cell, leaf.ty) }.word();
            if let Some(word) = packing.with_steps(word, leaf.place_in_word(&position), count) {
                // SAFETY: as above.
                unsafe { write_cell(cell, Scalar::from_memory(leaf.ty, word)) };
                return Ok(None);
            }
        }
        self.write(arena, &position, saved, &[])?;
        let stored = self.read(arena, &position);
        Ok((!self.is_near(stored, saved)).then(|| Misfit::Changed { index: index.into(), saved, stored }))
    }

    /// An integer must be exact. Any other type may round, but not overflow or lose its sign.
    fn is_near(&self, stored: Scalar, saved: Scalar) -> bool {
        let (found, wanted) = (stored.to_float(), saved.to_float());
        match self.packing().map(|packing| packing.format().scale()) {
            _ if !stored.ty().is_float() => stored.to_int() == saved.to_int() && found == wanted,
            _ if found == wanted || found.is_nan() && wanted.is_nan() => true,
            Some(Some(scale)) => (found - wanted).abs() <= scale + wanted.abs() * f64::from(f32::EPSILON),
            // A quantised float gives zero for what is too small, and its largest for what is too large.
            Some(None) => found == 0.0 && wanted.is_finite() || (0.5..=2.0).contains(&(found / wanted)),
            None => found.is_finite(),
        }
    }
}
