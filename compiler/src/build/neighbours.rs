//! Reads the neighbours of a sparse cell without gathers.
//!
//! While the lanes are in one block, the cells at a fixed distance lie in one of two blocks along each axis. Each of
//! those blocks has a uniform link, and in each the lanes' cells follow one another. So the load is made in all of
//! them, and each lane selects its own.

use fajin_vm::bytecode::{Axis, Op, Ty};
use smallvec::{SmallVec, smallvec};

use super::Walk;
use super::sparse::Target;
use crate::ir::{Id, Ids, Sum};
use crate::staged::{Cells, Field};

/// With more, the loads in every block cost more than a gather.
const MOST_CROSSED_AXES: usize = 2;

/// An index along one axis, as `block * extent + cell`.
struct Split {
    /// Uniform.
    block: Sum,
    /// From zero up to twice the extent.
    cell: Sum,
    extent: i32,
    /// How many cells of the block one step along the axis passes.
    weight: i32,
    may_cross: bool,
}

impl Walk<'_, '_> {
    /// `None`, with nothing built, unless the cells are such neighbours.
    pub(super) fn load_from_nearby_blocks(&mut self, cells: &Cells) -> Option<Ids> {
        let leaf = &self.program.fields[cells.fields[0] as usize].leaf;
        let (1.., first) = leaf.last_block() else { return None };
        let inner = &leaf.digits[first..];
        let is_one_array = inner.windows(2).all(|pair| pair[0].stride == pair[1].stride * u64::from(pair[1].extent));
        let count = inner.iter().try_fold(1i32, |count, digit| count.checked_mul(digit.extent.try_into().ok()?))?;
        let is_plain = is_one_array && count.count_ones() == 1 && inner.len() == leaf.shape.len();
        if !is_plain || cells.choice.is_some() || !self.graph[self.graph.region].in_lanes {
            return None;
        }
        let (index, stride) = (self.counted_from_origin(leaf, cells), inner.last()?.stride);
        let split = |(axis, &index): (usize, &Id)| {
            let digit = inner.iter().find(|digit| digit.axis == axis)?;
            let (block, cell) = self.graph.multiples_and_rest(index, digit.extent as i32)?;
            let is_uniform = block.terms.iter().all(|&(term, _)| !self.graph[self.graph[term].home].in_lanes);
            let (range, extent) = (cell.interval(&self.graph), digit.extent as i32);
            let split = Split {
                block,
                cell,
                extent,
                weight: (digit.stride / stride) as i32,
                may_cross: !range.is_below(extent),
            };
            let is_padded = !leaf.shape[axis].is_multiple_of(digit.extent);
            (is_uniform && !is_padded && range.is_below(2 * i64::from(extent))).then_some(split)
        };
        let mut splits: Vec<_> = index.iter().enumerate().map(split).collect::<Option<_>>()?;
        let crossed = splits.iter().filter(|split| split.may_cross).count();
        let (position, element) = (self.position_in_block(&splits), Axis { extent: count as u32, stride });
        if !(1..=MOST_CROSSED_AXES).contains(&crossed) || !matches!(position.terms[..], [(_, 1)]) {
            return None;
        }
        let (values, all_blocks_exist) = self.load_across(cells, &mut splits, element);
        let is_at_edge = self.graph.compute(Op::NotBool, &[all_blocks_exist]);
        self.when(is_at_edge, |walk| _ = walk.target(cells, false));
        Some(values)
    }

    fn position_in_block(&mut self, splits: &[Split]) -> Sum {
        let mut position = Sum::default();
        for Split { cell, weight, .. } in splits {
            cell.terms
                .iter()
                .for_each(|&(term, factor)| position.add(&self.graph, term, factor.wrapping_mul(*weight), true));
            position.constant = position.constant.wrapping_add(cell.constant.wrapping_mul(*weight));
        }
        position
    }

    /// Also gives whether all the blocks are within the field's shape.
    fn load_across(&mut self, cells: &Cells, splits: &mut [Split], element: Axis) -> (Ids, Id) {
        let Some(axis) = splits.iter().position(|split| split.may_cross) else {
            return self.load_in_block(cells, splits, element);
        };
        let (cell, extent) = (splits[axis].cell.build(&mut self.graph), splits[axis].extent);
        let stays = self.graph.with_int(Op::LtI32, cell, extent);
        splits[axis].may_cross = false;
        let (near, near_exists) = self.load_across(cells, splits, element);
        splits[axis].advance(1);
        let (far, far_exists) = self.load_across(cells, splits, element);
        splits[axis].advance(-1);
        splits[axis].may_cross = true;
        let values = near.iter().zip(far).map(|(&near, far)| self.graph.select(stays, near, far)).collect();
        (values, self.graph.compute(Op::AndBool, &[near_exists, far_exists]))
    }

    /// The block and the cells are brought into range, for the sake of the lanes that will not use them.
    fn load_in_block(&mut self, cells: &Cells, splits: &[Split], element: Axis) -> (Ids, Id) {
        let Field { slot, leaf } = &self.program.fields[cells.fields[0] as usize];
        let mut is_in_range = self.graph.boolean(true);
        let corner = |(split, &length): (&Split, &u32)| {
            let (block, blocks) = (split.block.build(&mut self.graph), length as i32 / split.extent);
            let fits = self.graph.with_int(Op::LtU32, block, blocks);
            is_in_range = self.graph.compute(Op::AndBool, &[is_in_range, fits]);
            let block = self.graph.with_int(Op::MaxI32, block, 0);
            let block = self.graph.with_int(Op::MinI32, block, blocks - 1);
            self.graph.with_int(Op::MulI32, block, split.extent)
        };
        let index: Ids = splits.iter().zip(&leaf.shape).map(corner).collect();
        let (digits, stable_in) = (self.digits(leaf, &index), self.where_unchanging(&cells.fields));
        let home = self.way(&Target { slot: *slot, leaf, index, digits, is_in_range }, stable_in).end;

        let position = self.position_in_block(splits).build(&mut self.graph);
        let position = self.graph.with_int(Op::AndI32, position, element.extent as i32 - 1);
        let offsets: SmallVec<_> =
            cells.fields.iter().map(|&field| self.program.fields[field as usize].leaf.offset).collect();
        let address = self.address_in(home, leaf.ty, smallvec![element], smallvec![position], offsets);
        let load = self.load_at(&address, stable_in);
        let (values, zero) = (self.parts(load, address.access), self.graph.constant(Ty::of(leaf.ty), 0));
        (values.iter().map(|&value| self.graph.select(is_in_range, value, zero)).collect(), is_in_range)
    }
}

impl Split {
    /// Counts the same index from a later block.
    fn advance(&mut self, blocks: i32) {
        self.block.constant = self.block.constant.wrapping_add(blocks);
        self.cell.constant -= blocks * self.extent;
    }
}
