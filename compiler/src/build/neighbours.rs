//! Reads the neighbours of a cell in a field of blocks, dense or sparse, without gathers.
//!
//! Along each axis, the cell at a fixed distance from a lane's own lies in one of two blocks. For the lanes that make
//! the same choice on every axis, it lies at one distance in memory too. So there is a contiguous load for each choice.
//!
//! In a dense field all lanes make all those loads, and select. In a sparse one that would reach outside the blocks, so
//! each load is made only by the lanes that want it.

use fajin_vm::bytecode::{Axis, Op, Ty};
use fajin_vm::storage::Leaf;
use smallvec::smallvec;

use super::Walk;
use super::memory::{Address, axes_in_block};
use super::sparse::Target;
use super::tiles::{Flat, flat_axis};
use crate::ir::{Id, Ids, Shape};
use crate::staged::Cells;

/// With more, the loads for every choice cost more than a gather.
const MOST_CROSSED_AXES: usize = 2;

/// An index that may leave its block, as `block * extent + cell`.
struct Crossing {
    axis: usize,
    /// The number of the digit that `cell` is.
    digit: usize,
    block: Id,
    /// From zero up to twice the extent.
    cell: Id,
    extent: i32,
}

/// Where the cells are for one choice of blocks.
struct Choice {
    /// Whether a lane makes it.
    is_made: Id,
    /// Whether the field has that cell, for a lane that does.
    is_in_range: Id,
    digits: Ids,
    /// Along the flat axis of a block, or of the root.
    position: Id,
    has_gaps: bool,
    /// Whether that is in range for every iteration of the row.
    is_readable: Id,
}

impl<'p> Walk<'p, '_> {
    /// `None`, with no effect built, unless the cells are such neighbours.
    pub(super) fn load_from_nearby_blocks(&mut self, cells: &Cells) -> Option<Ids> {
        let leaf = self.leaf_of(cells);
        if leaf.digits.len() <= leaf.shape.len() || cells.choice.is_some() || !self.graph[self.graph.region].in_lanes {
            return None;
        }
        let (mut index, words) = (self.counted_from_origin(leaf, cells), leaf.shares_words().then(|| leaf.of_words()));
        for digit in leaf.digits_in_word() {
            index[digit.axis] = self.graph.floor_divide(index[digit.axis], digit.extent as i32).0;
        }
        let leaf = words.as_ref().unwrap_or(leaf);
        let element = flat_axis(&axes_in_block(leaf))?;
        let crossings: Vec<_> = (0..index.len()).filter_map(|axis| self.crossing(leaf, axis, index[axis])).collect();
        if !(1..=MOST_CROSSED_AXES).contains(&crossings.len()) {
            return None;
        }
        let choices = (0..1 << crossings.len()).map(|far| self.choice(leaf, &index, &crossings, far, element));
        let choices: Vec<_> = choices.collect::<Option<_>>()?;
        let is_readable = self.all_hold(choices.iter().map(|choice| choice.is_readable));
        let are_in_range = self.all_hold(choices.iter().map(|choice| choice.is_in_range));
        if leaf.last_block().0 == 0 && self.graph.as_constant(is_readable) != Some(0) {
            let is_inside = self.graph.compute(Op::AndBool, &[is_readable, are_in_range]);
            let gather = |walk: &mut Self| {
                let address = walk.address(cells, false);
                walk.load_here(&address)
            };
            return Some(self.either(is_inside, |walk| walk.load_and_select(cells, &choices, element), gather));
        }

        let is_at_edge = self.graph.compute(Op::NotBool, &[are_in_range]);
        self.when(is_at_edge, |walk| _ = walk.target(cells, false));
        let zeros = smallvec![self.graph.constant(Ty::of(leaf.ty), 0); cells.fields.len()];
        Some(choices.iter().fold(zeros, |others, choice| {
            let is_wanted = self.graph.compute(Op::AndBool, &[choice.is_made, choice.is_in_range]);
            let address = self.address_of_choice(cells, choice, element);
            self.either(is_wanted, |walk| walk.load_here(&address), |_| others)
        }))
    }

    fn leaf_of(&self, cells: &Cells) -> &'p Leaf {
        &self.program.fields[cells.fields[0] as usize].leaf
    }

    fn all_hold(&mut self, conditions: impl IntoIterator<Item = Id>) -> Id {
        let always = self.graph.boolean(true);
        conditions.into_iter().fold(always, |all, condition| self.graph.compute(Op::AndBool, &[all, condition]))
    }

    /// An `if` whose arms give values.
    fn either(
        &mut self,
        condition: Id,
        then: impl FnOnce(&mut Self) -> Ids,
        otherwise: impl FnOnce(&mut Self) -> Ids,
    ) -> Ids {
        match self.graph.as_constant(condition) {
            Some(0) => return otherwise(self),
            Some(_) => return then(self),
            None => {}
        }
        let (outer, branch) = (self.graph.region, self.graph.open(Shape::If, self.site));
        let values = then(self);
        self.graph.exit(branch, &values);
        self.graph.enter_next_region(branch, outer);
        let values = otherwise(self);
        self.graph.exit(branch, &values);
        self.graph.close(branch, &[condition]).expect("both arms exit")
    }

    fn load_here(&mut self, address: &Address) -> Ids {
        let load = self.load_at(address, None);
        self.parts(load, address.access)
    }

    fn load_and_select(&mut self, cells: &Cells, choices: &[Choice], element: Axis) -> Ids {
        let mut values = Ids::new();
        for choice in choices {
            let address = self.address_of_choice(cells, choice, element);
            let own = self.load_here(&address);
            values = match values.is_empty() {
                true => own,
                false => {
                    own.iter().zip(values).map(|(&own, other)| self.graph.select(choice.is_made, own, other)).collect()
                }
            };
        }
        values
    }

    fn crossing(&mut self, leaf: &Leaf, axis: usize, index: Id) -> Option<Crossing> {
        let digit = leaf.digits.iter().rposition(|digit| digit.axis == axis)?;
        let extent = leaf.digits[digit].extent as i32;
        let has_blocks = leaf.digits[..digit].iter().any(|outer| outer.axis == axis);
        if !has_blocks || !leaf.shape[axis].is_multiple_of(extent as u32) || self.is_same_in_all_lanes(index) {
            return None;
        }
        let (block, cell) = self.graph.multiples_and_rest(index, extent)?;
        let range = cell.interval(&self.graph);
        let may_cross = !range.is_below(extent) && range.is_below(2 * i64::from(extent));
        may_cross.then(|| Crossing {
            axis,
            digit,
            block: block.build(&mut self.graph),
            cell: cell.build(&mut self.graph),
            extent,
        })
    }

    /// `far` has a bit for each crossing, which is set to choose the second block. `None` unless the lanes share a link,
    /// and their cells are evenly spaced.
    fn choice(&mut self, leaf: &Leaf, index: &[Id], crossings: &[Crossing], far: u32, element: Axis) -> Option<Choice> {
        let (mut conditions, mut corner, mut cells) = (Ids::new(), Ids::from_slice(index), Ids::new());
        for (number, &Crossing { axis, block, cell, extent, .. }) in crossings.iter().enumerate() {
            let (is_far, stays) = (far >> number & 1 == 1, self.graph.with_int(Op::LtI32, cell, extent));
            conditions.push(if is_far { self.graph.compute(Op::NotBool, &[stays]) } else { stays });
            let block = self.graph.with_int(Op::AddI32, block, is_far.into());
            corner[axis] = self.graph.with_int(Op::MulI32, block, extent);
            cells.push(self.graph.with_int(Op::SubI32, cell, if is_far { extent } else { 0 }));
        }
        let (mut digits, first) = (self.digits(leaf, &corner), leaf.last_block().1);
        crossings.iter().zip(cells).for_each(|(crossing, cell)| digits[crossing.digit] = cell);
        if !digits[..first].iter().all(|&digit| self.is_same_in_all_lanes(digit)) {
            return None;
        }
        let Flat { start, moving, has_gaps } = self.flat_position(&axes_in_block(leaf), &digits[first..], element)?;
        let counted = self.graph[moving].interval;
        let starts = i32::try_from((i64::from(element.extent) - (counted.high - counted.low)).max(0)).ok()?;
        let least = self.graph.with_int(Op::AddI32, start, counted.low as i32);
        let fits =
            corner.iter().zip(&leaf.shape).map(|(&at, &extent)| self.graph.with_int(Op::LtU32, at, extent as i32));
        let fits: Ids = fits.collect();
        Some(Choice {
            is_made: self.all_hold(conditions),
            is_in_range: self.all_hold(fits),
            digits,
            position: self.graph.compute(Op::AddI32, &[moving, start]),
            has_gaps,
            is_readable: self.graph.with_int(Op::LtU32, least, starts),
        })
    }

    /// The digits are brought into range, since the links are loaded whether or not any lane wants them.
    fn address_of_choice(&mut self, cells: &Cells, choice: &Choice, element: Axis) -> Address {
        let (fields, leaf, mut digits) = (&self.program.fields, self.leaf_of(cells), choice.digits.clone());
        for (value, digit) in digits.iter_mut().zip(&leaf.digits[..leaf.last_block().1]) {
            let above_zero = self.graph.with_int(Op::MaxI32, *value, 0);
            *value = self.graph.with_int(Op::MinI32, above_zero, digit.extent as i32 - 1);
        }
        let (slot, index) = (fields[cells.fields[0] as usize].slot, self.counted_from_origin(leaf, cells));
        let target = Target { slot, leaf, index, digits, is_in_range: choice.is_in_range };
        let home = self.way(&target, self.where_unchanging(&cells.fields)).end;
        let offsets = cells.fields.iter().map(|&field| fields[field as usize].leaf.offset).collect();
        let address = self.address_in(home, leaf.ty, smallvec![element], smallvec![choice.position], offsets);
        self.graph.accesses[address.access as usize].likely_contiguous = choice.has_gaps;
        address
    }
}
