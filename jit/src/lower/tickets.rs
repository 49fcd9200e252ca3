//! Lowers `kept[atomic_add(count, 1)] = x`. The lanes take their *tickets* from the counter with one atomic, and since
//! those follow each other, they store with no branch on which lanes are active.

use fajin_vm::ScalarType;
use fajin_vm::bytecode::{AtomicOp, Class, Inst, Op, Reg, Ty};
use smallvec::{SmallVec, smallvec};

use super::Lowering;
use super::address::{Lane, Site, displace};
use super::cells::cell_of;
use crate::mir::{Parts, VReg};
use crate::target::{Element, Question, Run, Select, Test};

/// How many instructions before a store the atomic that gives its index is looked for.
const FARTHEST_TICKET: usize = 256;
/// Storing larger elements for every lane costs more than a loop over the active ones.
const MOST_COMPONENTS: usize = 4;

impl<S: Select + ?Sized> Lowering<'_, S> {
    /// Whether every lane adds the same integer to the same cell.
    pub(super) fn takes_tickets(&self, inst: &Inst) -> bool {
        let Inst::Atomic { op: AtomicOp::Add, access, indices, values, mask: Some(_), .. } = inst else { return false };
        matches!(self.task.access(*access).cell, ScalarType::I32 | ScalarType::U32)
            && values.len() == 1
            && indices.iter().chain(values).all(|&reg| self.class(reg).is_uniform())
    }

    pub(super) fn take_tickets(&mut self, site: Site<'_>, value: Reg, olds: &[Reg]) {
        let (mask, cell) = (site.mask.expect("tickets are for lanes"), site.access.cell);
        self.define_groups(site, olds, |this, site| {
            let (checks, element) = (this.uniform_checks(site), this.uniform_address(site, false));
            let stray = |this: &mut Self| this.write_lanes(site, &[value], !olds.is_empty(), Some(AtomicOp::Add));
            this.fork(&checks, stray, |this| {
                let (mask, step) = (this.vector(mask, site.group), this.scalar(value));
                let (count, ranks) = this.count_lanes(mask.low());
                let (total, at) =
                    (this.op(Op::MulI32, &[count, step]), displace(this.isa, element, site.access.components[0]));
                let is_concurrent = this.is_nonzero(this.is_concurrent);
                let locked = |this: &mut Self| {
                    smallvec![this.update_shared_cell(AtomicOp::Add, cell, at, [total, VReg::NONE]).into()]
                };
                let plain =
                    |this: &mut Self| smallvec![this.update_cell(AtomicOp::Add, cell, at, [total, VReg::NONE]).into()];
                let first = this.fork(&[is_concurrent], locked, plain)[0].low();
                let [first, steps] = [first, step].map(|scalar| this.isa.spread(Ty::I32, scalar));
                let is_one = this.code().word_of(step) == Some(1);
                let offsets = if is_one { ranks } else { this.vector_op(Op::MulI32, &[ranks, steps]) };
                smallvec![this.vector_op(Op::AddI32, &[first, offsets]); olds.len()]
            })
        });
    }

    /// How many lanes of a mask are set: in all, and before each lane.
    fn count_lanes(&mut self, mask: VReg) -> (VReg, Parts) {
        let (bits, lanes) = (self.isa.lane_bits(mask), self.isa.lanes());
        let operands = [self.isa.spread(Ty::I32, bits), self.code().lanes(lanes, |lane| (1 << lane) - 1).into()];
        let earlier = self.vector_op(Op::AndI32, &operands);
        (self.op(Op::CountOnesI32, &[bits]), self.vector_op(Op::CountOnesI32, &[earlier]))
    }

    /// The one index of a store that is not uniform, if it is likely to be a ticket, give or take a uniform number.
    pub(super) fn ticket_index(&self, indices: &[Reg], values: &[Reg], mask: Option<Reg>) -> Option<Reg> {
        let only_varying = |regs: &[Reg]| {
            let mut moving = regs.iter().copied().filter(|&reg| !self.class(reg).is_uniform());
            moving.next().filter(|&reg| self.class(reg) == Class::Varying && moving.next().is_none())
        };
        let index = only_varying(indices).filter(|&reg| self.ty(reg) == Ty::I32 && values.len() <= MOST_COMPONENTS)?;
        let mut source = index;
        for inst in self.task.insts()[..self.position as usize].iter().rev().take(FARTHEST_TICKET) {
            match inst {
                Inst::Compute { op: Op::AddI32, dst, args } if *dst == source => source = only_varying(args)?,
                Inst::Atomic { olds, values, .. } if olds[..] == [source] => {
                    let is_one = self.class(values[0]) == Class::Constant(1);
                    return (self.takes_tickets(inst) && is_one && inst.mask() == mask).then_some(index);
                }
                _ => {}
            }
        }
        None
    }

    /// It tests that the active lanes' indices do follow each other, and are in range.
    pub(super) fn store_at_tickets(&mut self, site: Site<'_>, index: Reg, values: &[Reg]) {
        self.define_groups(site, &[], |this, site| {
            let (mask, lanes) = (this.mask_of(site).low(), this.vector(index, site.group));
            let ((count, ranks), first) = (this.count_lanes(mask), this.isa.first_lane(lanes.low()));
            let firsts = this.isa.spread(Ty::I32, first);
            let expected = this.vector_op(Op::AddI32, &[firsts, ranks]);
            let follow = this.vector_op(Op::EqI32, &[lanes, expected]);
            let (start, stride, is_outside) = this.stretch_from(site, first, count);
            let tests = [Test::that(Question::AnyLaneOutside(mask, follow.low())), is_outside];
            let by_lane = |this: &mut Self| this.write_lanes(site, values, false, None);
            this.fork(&tests, by_lane, |this| {
                let values: Element = values.iter().map(|&value| this.vector(value, site.group)).collect();
                let run = Run { cell: site.access.cell, count: values.len(), padded: false };
                let is_plain = run.cell.size() == 4 && site.access.is_packed() && stride == Some(4 * run.count as u64);
                let packed =
                    values.iter().map(|value| is_plain.then(|| this.isa.compress(mask, value.low()))?.map(Parts::from));
                match packed.collect::<Option<Element>>() {
                    Some(packed) => {
                        let operands = [this.lane_steps(0, 1), this.isa.spread(Ty::I32, count)];
                        let first_lanes = this.vector_op(Op::LtI32, &operands);
                        let start = displace(this.isa, start, site.access.components[0]);
                        this.isa.store_packed(run, start, &packed, Some(first_lanes.low()));
                    }
                    None => this.store_every_lane(site, index, &values),
                }
                Element::new()
            })
        });
    }

    /// From the last lane down, each stores to the cell of the last active lane that is not after it, or else to that of
    /// the first. So an active lane is the last to store to its cell, but for the first, which stores once more.
    fn store_every_lane(&mut self, site: Site<'_>, index: Reg, values: &[Parts]) {
        let (mask, lanes, ty) = (self.mask_of(site), self.vector(index, site.group), Ty::of(site.access.cell));
        let bits = self.isa.lane_bits(mask.low());
        let is_empty = !self.is_nonzero(bits);
        self.unless(is_empty, |this| {
            let ((_, ranks), first) = (this.count_lanes(mask.low()), this.isa.first_lane(lanes.low()));
            let [one, zero] = [1u32, 0].map(|word| this.vector_constant(Ty::I32, word));
            let previous = this.vector_op(Op::SubI32, &[ranks, one]);
            let previous = this.vector_op(Op::MaxI32, &[previous, zero]);
            let (ranks, firsts) =
                (this.vector_op(Op::SelectI32, &[mask, ranks, previous]), this.isa.spread(Ty::I32, first));
            let indices = this.vector_op(Op::AddI32, &[firsts, ranks]);
            let scatter = this.scatter_along(site, indices);
            let rows: SmallVec<[_; 4]> = (0..values.len()).map(|number| this.row(scatter.rows() + number)).collect();
            rows.iter().zip(values).for_each(|(&row, &value)| this.isa.store_vector(ty, row, value));
            let first_active = Lane::Counted(this.isa.lowest_bit(bits));
            for lane in (1..this.isa.lanes()).rev().map(Lane::Fixed).chain([first_active]) {
                let element = scatter.lane(this.isa, lane);
                for (&offset, &row) in site.access.components.iter().zip(&rows) {
                    let (value, to) =
                        (this.isa.load(cell_of(ty), lane.in_row(row, ty.size())), displace(this.isa, element, offset));
                    this.write_cell(site.access.cell, to, value);
                }
            }
        });
    }
}
