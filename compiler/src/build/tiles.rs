//! Addresses a blocked field along one flat axis. Where a batch stays within a tile, its cells then follow each other,
//! even if other fields lie between the tiles.

use fajin_vm::bytecode::{Axis, Op};
use smallvec::{SmallVec, smallvec};

use super::Walk;
use crate::ir::{Id, Ids, Interval, Kind, Shape, Sum};

/// The cells of a tile that one vector may cover, as a power of two.
const VECTOR_BITS: u64 = 4;
/// If batches may start anywhere, a tile must be this long for most of them to lie within one.
const UNALIGNED_TILE_BITS: u64 = 6;

/// A position along a flat axis, as `start + moving`.
pub(super) struct Flat {
    /// The same in all lanes.
    pub start: Id,
    /// It rises by one from lane to lane, and jumps at the end of a tile if it `has_gaps`.
    pub moving: Id,
    pub has_gaps: bool,
}

/// One axis that reaches all that these do, with the least of their strides.
pub(super) fn flat_axis(axes: &[Axis]) -> Option<Axis> {
    let stride = axes.iter().map(|axis| axis.stride).min().filter(|&stride| stride > 0)?;
    let last: u64 = axes.iter().map(|axis| u64::from(axis.extent - 1) * (axis.stride / stride)).sum();
    let is_even = axes.iter().all(|axis| axis.stride.is_multiple_of(stride));
    i32::try_from(last + 1).ok().filter(|_| is_even).map(|extent| Axis { extent: extent as u32, stride })
}

impl Walk<'_, '_> {
    pub(super) fn is_same_in_all_lanes(&self, id: Id) -> bool {
        !self.graph[self.graph[id].home].in_lanes
    }

    /// `None` unless neighbouring lanes mostly have neighbouring positions along `flat`.
    pub(super) fn flat_position(&mut self, axes: &[Axis], indices: &[Id], flat: Axis) -> Option<Flat> {
        let mut position = Sum::default();
        for (axis, &index) in axes.iter().zip(indices) {
            position.add(&self.graph, index, (axis.stride / flat.stride) as i32, true);
        }
        let (shared, own): (SmallVec<_>, SmallVec<[(Id, i32); 4]>) =
            position.terms.iter().copied().partition(|&(term, _)| self.is_same_in_all_lanes(term));
        let counts_lanes =
            |id: Id| matches!(self.graph[id].kind, Kind::Carried(lanes, _) if self.graph[lanes].shape == Shape::Lanes);
        let &(counter, _) = own.iter().find(|&&(term, factor)| factor == 1 && counts_lanes(term))?;
        let is_aligned = self.graph[counter].interval.low % (1 << VECTOR_BITS) == 0;
        let least_bits = if is_aligned { VECTOR_BITS } else { UNALIGNED_TILE_BITS };
        let is_tile = |term: Id| self.shift_from(counter, term).is_some_and(|bits| bits >= least_bits);
        own.iter().all(|&(term, _)| term == counter || is_tile(term)).then(|| Flat {
            has_gaps: own.len() > 1,
            start: Sum { terms: shared, ..position }.build(&mut self.graph),
            moving: Sum { terms: own.clone(), constant: 0 }.build(&mut self.graph),
        })
    }

    /// By how many bits `source` has been shifted right to give `id`.
    fn shift_from(&self, source: Id, mut id: Id) -> Option<u64> {
        let mut bits = 0;
        while id != source {
            let (Kind::Compute(Op::ShrI32), &[shifted, count]) = (self.graph[id].kind, self.graph[id].operands) else {
                return None;
            };
            (id, bits) = (shifted, bits + self.graph.as_constant(count)?);
        }
        Some(bits)
    }

    /// Replaces the digits of an access that would be scattered by one index that is likely to be contiguous, if it can.
    pub(super) fn flatten(&mut self, axes: &mut SmallVec<[Axis; 3]>, indices: &mut Ids) -> Option<()> {
        let is_scattered = indices.iter().filter(|&&index| !self.is_same_in_all_lanes(index)).count() > 1;
        let flat = flat_axis(axes).filter(|_| is_scattered && self.are_in_range(axes, indices))?;
        let Flat { start, moving, .. } = self.flat_position(axes, indices, flat)?;
        let position = self.graph.compute(Op::AddI32, &[moving, start]);
        self.graph.assume(position, Interval::new(0, i64::from(flat.extent) - 1));
        (*axes, *indices) = (smallvec![flat], smallvec![position]);
        Some(())
    }
}
