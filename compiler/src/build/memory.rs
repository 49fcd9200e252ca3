//! Builds accesses to fields, reusing what is known of a cell instead of loading it again.

use fajin_vm::ScalarType;
use fajin_vm::bytecode::{Access, AtomicOp, Axis, Op, Ty};
use fajin_vm::storage::Leaf;
use smallvec::{SmallVec, smallvec};

use super::Walk;
use super::sharing::Demotion;
use crate::ir::{Id, Ids, Interval, Kind, RegionId, Sum};
use crate::staged::{BinaryOp, Cells, CompareOp, UnaryOp};

#[derive(Clone)]
pub(super) struct Address {
    pub access: u32,
    /// With the link, if there is one.
    pub indices: Ids,
    pub is_in_range: bool,
}

/// Where an array lies: in a slot's own memory, or in the block of this type that a link leads to.
#[derive(Clone, Copy)]
pub(super) struct Home {
    pub slot: u32,
    pub block: Option<(u32, Id)>,
}

/// One for each digit after the last link.
pub(super) fn axes_in_block(leaf: &Leaf) -> SmallVec<[Axis; 3]> {
    leaf.digits[leaf.last_block().1..].iter().map(|digit| Axis { extent: digit.extent, stride: digit.stride }).collect()
}

impl Walk<'_, '_> {
    pub(super) fn load(&mut self, cells: &Cells) -> Ids {
        if let Some(chosen) = self.chosen(cells) {
            return self.load(&chosen);
        }
        let given = self.all(&cells.indices);
        if let Some(values) = self.known.look_up(&cells.fields, &given).filter(|_| cells.choice.is_none()) {
            return values;
        }
        let Some(wider) = self.widened(cells) else { return self.load_afresh(cells, &given) };
        let values = self.load_afresh(&wider, &given);
        let position = |field| wider.fields.iter().position(|other| other == field).expect("it has them all");
        cells.fields.iter().map(|field| values[position(field)]).collect()
    }

    /// The one cell that is meant, if the choice has turned out to be a constant.
    pub(super) fn chosen(&self, cells: &Cells) -> Option<Cells> {
        let field = *cells.fields.get(self.graph.as_constant(self.value(cells.choice?))? as usize)?;
        Some(Cells { fields: smallvec![field], indices: cells.indices.clone(), choice: None })
    }

    /// The whole of a small element whose components the kernel reads one by one, as in `x[i][k]` or `x[i].member`.
    fn widened(&self, cells: &Cells) -> Option<Cells> {
        let fields = self.survey.read_together.get(&cells.fields[0]).filter(|_| cells.choice.is_none())?;
        let is_wider = fields.len() > cells.fields.len() && cells.fields.iter().all(|field| fields.contains(field));
        let floats_as_well = self.where_unchanging(fields) == self.where_unchanging(&cells.fields);
        (is_wider && floats_as_well).then(|| Cells { fields: fields.clone(), ..cells.clone() })
    }

    fn load_afresh(&mut self, cells: &Cells, given: &[Id]) -> Ids {
        self.release_stores_to(&cells.fields);
        if let Some(value) = self.load_with_channels(cells, given) {
            return smallvec![value];
        }
        if let Some(values) = self.load_from_nearby_blocks(cells) {
            self.known.remember(self.graph[self.graph.region].depth, &cells.fields, given, &values);
            return values;
        }
        let address = self.address(cells, false);
        let load = self.load_at(&address, self.where_unchanging(&cells.fields));
        let values = self.parts(load, address.access);
        if cells.choice.is_none() {
            self.known.remember(self.graph[self.graph[load].home].depth, &cells.fields, given, &values);
        }
        values
    }

    /// Reads all along a short innermost axis whose index is a constant, as the last is in `image[i, j, 0]`.
    fn load_with_channels(&mut self, cells: &Cells, given: &[Id]) -> Option<Id> {
        let (&[field], None) = (&cells.fields[..], cells.choice) else { return None };
        let (axis, count) = self.program.channels(field)?;
        let leaf = &self.program.fields[field as usize].leaf;
        let wanted = self.graph.as_constant(given[axis]).filter(|&wanted| wanted < count.into())?;
        let mut index = self.counted_from_origin(leaf, cells);
        let mut indices = self.digits(leaf, &index);
        let mut axes: SmallVec<[Axis; 3]> =
            leaf.digits.iter().map(|digit| Axis { extent: digit.extent, stride: digit.stride }).collect();
        let (_, size) = (indices.pop(), axes.pop()?.stride);
        self.merge_axes(&mut axes, &mut indices);
        let components = (0..count.into()).map(|channel: u64| leaf.offset + channel * size).collect();
        let home = Home { slot: self.program.fields[field as usize].slot, block: None };
        let address = self.address_in(home, leaf.ty, axes, indices, components);
        // A report of an index out of range must have all the indices.
        let load = address.is_in_range.then(|| self.load_at(&address, self.where_unchanging(&[field])))?;
        let values = self.parts(load, address.access);
        index.copy_from_slice(given);
        for (channel, &value) in (0..).zip(&values) {
            index[axis] = self.graph.int(channel);
            self.known.remember(self.graph[self.graph[load].home].depth, &[field], &index, &[value]);
        }
        Some(values[wanted as usize])
    }

    /// A load that cannot fail, from a field that is unchanging in some region, is as good as pure there.
    pub(super) fn load_at(&mut self, address: &Address, unchanging_in: Option<RegionId>) -> Id {
        match unchanging_in.filter(|_| address.is_in_range) {
            Some(region) => self.graph.float(Kind::Load(address.access), Ty::Bool, &address.indices, region),
            None => self.graph.effect(Kind::Load(address.access), &address.indices),
        }
    }

    /// For the step that was just begun.
    pub(super) fn atomic(&mut self, op: AtomicOp, cells: &Cells, values: &[Id]) -> Ids {
        let demotion = match &self.iteration {
            // Even in serial code, the lanes of an inner loop may meet in such a word.
            _ if self.program.fields[cells.fields[0] as usize].leaf.shares_words() => None,
            Some(iteration) => iteration.sharing.atomics.get(&(self.position - 1)),
            None => (!self.in_function).then_some(&Demotion::Private),
        };
        match demotion {
            Some(Demotion::Private) if let Some(stand_ins) = self.accumulating.get(&(self.position - 1)) => {
                stand_ins.iter().zip(values).map(|(&local, &value)| self.update(op, local, value)).collect()
            }
            Some(Demotion::Private) => self.update_cells(op, cells, values),
            Some(Demotion::Reduced { stand_ins, reached }) => {
                if let Some(reached) = reached {
                    self.locals[reached.0 as usize] = Some(self.graph.int(1));
                }
                stand_ins.iter().zip(values).map(|(&local, &value)| self.update(op, local, value)).collect()
            }
            None => {
                self.release_stores();
                let address = self.address(cells, true);
                self.locked(op, address.access, &[&address.indices, values].concat(), &cells.fields)
            }
        }
    }

    /// An atomic that nothing can collide with.
    pub(super) fn update_cells(&mut self, op: AtomicOp, cells: &Cells, values: &[Id]) -> Ids {
        let ty = self.program.fields[cells.fields[0] as usize].leaf.ty;
        let olds = self.load(cells);
        let guard = values[values.len() - 1];
        let news: Ids =
            olds.iter().zip(values).map(|(&old, &value)| self.updated(op, ty, old, [value, guard])).collect();
        self.store(cells, &news);
        olds
    }

    pub(super) fn locked(&mut self, op: AtomicOp, access: u32, operands: &[Id], fields: &[u32]) -> Ids {
        let atomic = self.graph.effect(Kind::Atomic(op, access), operands);
        self.known.forget(fields);
        // It may be a lock, behind which other iterations change other fields.
        if let Some(iteration) = self.iteration.as_ref().filter(|iteration| iteration.sharing.may_wait) {
            self.forget_all_of(&self.survey.of_label(iteration.label).written_fields);
        }
        self.parts(atomic, access)
    }

    /// [`AtomicOp::update`] as ops.
    fn updated(&mut self, op: AtomicOp, ty: ScalarType, old: Id, [value, guard]: [Id; 2]) -> Id {
        match op {
            AtomicOp::Exchange => value,
            AtomicOp::CompareExchange => {
                let is_equal = self.compare(CompareOp::Eq, ty, old, guard);
                self.graph.compute(Op::select(Ty::of(ty)), &[is_equal, value, old])
            }
            AtomicOp::SetBits | AtomicOp::AddBits => {
                let new = if op == AtomicOp::AddBits { self.binary(BinaryOp::Add, ty, old, value) } else { value };
                let others = self.unary(UnaryOp::BitNot, ty, guard);
                let [kept, new] = [[old, others], [new, guard]].map(|[a, b]| self.binary(BinaryOp::And, ty, a, b));
                self.binary(BinaryOp::Or, ty, kept, new)
            }
            _ => self.combine(op, ty, old, value),
        }
    }

    /// [`AtomicOp::apply`] as ops.
    pub(super) fn combine(&mut self, op: AtomicOp, ty: ScalarType, old: Id, value: Id) -> Id {
        self.binary(op.into(), ty, value, old)
    }

    pub(super) fn parts(&mut self, whole: Id, access: u32) -> Ids {
        let access = &self.graph.accesses[access as usize];
        let (ty, count) = (access.cell, access.components.len() as u32);
        let part = |number| {
            let part = self.graph.float(Kind::Part(number), Ty::of(ty), &[whole], crate::ir::ROOT);
            self.assume_type(part, ty)
        };
        (0..count).map(part).collect()
    }

    /// The region of the enclosing parallel loop, if that loop writes none of the fields.
    pub(super) fn where_unchanging(&self, fields: &[u32]) -> Option<RegionId> {
        let iteration = self.iteration.as_ref()?;
        let written = &self.survey.of_label(iteration.label).written_fields;
        let is_written = |field| {
            written.binary_search(field).is_ok() || (self.program.options.aliasing.is_possible() && !written.is_empty())
        };
        (!fields.iter().any(is_written)).then_some(iteration.chunk_region)
    }

    /// For a write to a sparse field, this also activates the cell.
    pub(super) fn address(&mut self, cells: &Cells, writes: bool) -> Address {
        let fields = &self.program.fields;
        let (slot, leaf) = (fields[cells.fields[0] as usize].slot, &fields[cells.fields[0] as usize].leaf);
        let mut components: SmallVec<_> =
            cells.fields.iter().map(|&field| fields[field as usize].leaf.offset).collect();
        let (home, digits, is_in_range) = if leaf.gates.is_empty() {
            let index = self.counted_from_origin(leaf, cells);
            (Home { slot, block: None }, self.digits(leaf, &index), self.program.slots[slot as usize].dimensions() == 0)
        } else {
            self.block_of(cells, writes)
        };
        let (mut axes, mut indices) = (axes_in_block(leaf), Ids::from_slice(&digits[leaf.last_block().1..]));
        let first_in_word = axes.len() - leaf.word_digits;
        let in_word = SmallVec::<[_; 2]>::from_iter(axes.drain(first_in_word..).zip(indices.drain(first_in_word..)));
        let is_in_word = in_word.iter().all(|&(axis, index)| self.graph[index].interval.is_below(axis.extent));
        self.merge_axes(&mut axes, &mut indices);
        let is_blocked = is_in_word && leaf.digits.len() - leaf.word_digits > leaf.shape.len();
        let is_tiled = is_blocked && self.flatten(&mut axes, &mut indices).is_some();
        // Which cell of a word is meant matters only to a report.
        if !is_in_word || !self.are_in_range(&axes, &indices) {
            in_word.into_iter().for_each(|(axis, index)| {
                axes.push(axis);
                indices.push(index);
            });
        }
        if let Some(choice) = cells.choice {
            axes.push(Axis { extent: components.len() as u32, stride: components[1] - components[0] });
            indices.push(self.value(choice));
            components.truncate(1);
        }
        let address = self.address_in(home, leaf.ty, axes, indices, components);
        self.graph.accesses[address.access as usize].likely_contiguous = is_tiled;
        Address { is_in_range: is_in_range && address.is_in_range, ..address }
    }

    pub(super) fn counted_from_origin(&mut self, leaf: &Leaf, cells: &Cells) -> Ids {
        cells
            .indices
            .iter()
            .zip(&leaf.origin)
            .map(|(&index, &origin)| self.graph.with_int(Op::SubI32, self.value(index), origin))
            .collect()
    }

    /// Peels digits off each index from the inside out. The outermost keeps whatever is out of range.
    pub(super) fn digits(&mut self, leaf: &Leaf, index: &[Id]) -> Ids {
        let (mut rests, mut digits): (Ids, Ids) = (index.into(), smallvec![Id::default(); leaf.digits.len()]);
        for (number, digit) in leaf.digits.iter().enumerate().rev() {
            let rest = &mut rests[digit.axis];
            let is_outermost = leaf.digits[..number].iter().all(|outer| outer.axis != digit.axis);
            (*rest, digits[number]) =
                if is_outermost { (*rest, *rest) } else { self.graph.floor_divide(*rest, digit.extent as i32) };
        }
        digits
    }

    pub(super) fn are_in_range(&self, axes: &[Axis], indices: &[Id]) -> bool {
        axes.iter().zip(indices).all(|(axis, &index)| self.graph[index].interval.is_below(axis.extent))
    }

    pub(super) fn address_in(
        &mut self,
        home: Home,
        cell: ScalarType,
        axes: SmallVec<[Axis; 3]>,
        mut indices: Ids,
        components: SmallVec<[u64; 4]>,
    ) -> Address {
        let is_in_range = self.are_in_range(&axes, &indices);
        let (block, link) = home.block.unzip();
        indices.extend(link);
        self.graph.accesses.push(Access {
            slot: home.slot,
            block,
            cell,
            axes,
            components,
            likely_contiguous: false,
            site: self.site,
        });
        Address { access: self.graph.accesses.len() as u32 - 1, indices, is_in_range }
    }

    /// Where lanes span short rows, the innermost indices are the digits of one linear counter. Addressing by that
    /// counter keeps the access contiguous.
    pub(super) fn merge_axes(&mut self, axes: &mut SmallVec<[Axis; 3]>, indices: &mut Ids) {
        let Some((&innermost, &index)) = axes.last().zip(indices.last()).filter(|_| axes.len() > 1) else { return };
        let (mut sum, mut extent) = (Sum::default(), innermost.extent);
        sum.add(&self.graph, index, 1, true);
        let (mut best, mut range) = (None, self.graph[index].interval);
        for outer in (0..axes.len() - 1).rev() {
            let adjoins =
                axes[outer].stride == innermost.stride * u64::from(extent) && axes[outer].extent > 1 && extent > 1;
            let merged_range = self.graph[indices[outer]].interval.times(extent.into()).plus(range);
            let merged_extent = i32::try_from(u64::from(extent) * u64::from(axes[outer].extent));
            let (true, Ok(merged_extent)) =
                (adjoins && range.is_below(extent) && merged_range.is_within(Interval::ALL), merged_extent)
            else {
                break;
            };
            sum.add(&self.graph, indices[outer], extent as i32, true);
            (extent, range) = (merged_extent as u32, merged_range);
            if matches!(sum.terms[..], [(_, 1)]) {
                best = Some((outer, sum.clone(), extent));
            }
        }
        if let Some((outer, sum, extent)) = best {
            axes.truncate(outer);
            axes.push(Axis { extent, stride: innermost.stride });
            indices.truncate(outer);
            indices.push(sum.build(&mut self.graph));
        }
    }

    /// The memory that the kernel has for itself, in the slot after the program's own.
    pub(super) fn scratch(&self) -> Home {
        Home { slot: self.program.slots.len() as u32, block: None }
    }
}
