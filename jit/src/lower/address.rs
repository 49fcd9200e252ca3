//! Turns an access's indices into addresses and range checks. Nothing else reads an `Axis`.
//!
//! Invariant: an address is used only where a check here has passed, or was made from indices that were clamped
//! into range, or is used under a mask of the lanes that are in range. For a write, an inactive link counts as
//! out of range; a read may follow it, to the tree's block of zeros.

use std::mem::offset_of;

use fajin_vm::ScalarType;
use fajin_vm::bytecode::{Access, Class, Inst, Op, Reg, Ty, VerifiedTask};
use fajin_vm::exec::Dimension;
use smallvec::SmallVec;

use super::Lowering;
use super::cells::raw;
use super::values::scalar_op;
use crate::mir::{Parts, VReg};
use crate::target::{Address, Question, Run, Select, Test};

/// Offsets up to this go into an address. Several of them still add up to an `i32`.
const NEAR: u64 = 1 << 26;

/// One instruction's use of an access, for one group of lanes.
#[derive(Clone, Copy)]
pub struct Site<'a> {
    pub number: u32,
    pub access: &'a Access,
    pub indices: &'a [Reg],
    pub mask: Option<Reg>,
    pub group: usize,
}

impl Site<'_> {
    fn link(self) -> Option<Reg> {
        self.indices.get(self.access.axes.len()).copied()
    }
}

/// A view's [`Dimension`], loaded when the task starts.
#[derive(Clone, Copy)]
pub struct Bounds {
    pub extent: VReg,
    limit: VReg,
    last: VReg,
    stride: VReg,
}

impl Bounds {
    pub fn load<S: Select + ?Sized>(isa: &mut S, table: VReg, number: usize) -> Self {
        let mut field = |cell, offset| isa.load(cell, Address::at(table, number * size_of::<Dimension>() + offset));
        Self {
            extent: field(ScalarType::U32, offset_of!(Dimension, extent)),
            limit: field(ScalarType::U32, offset_of!(Dimension, limit)),
            last: field(ScalarType::U32, offset_of!(Dimension, last)),
            stride: field(ScalarType::U64, offset_of!(Dimension, stride)),
        }
    }
}

/// An axis with its index. What is known when compiling is a constant register.
#[derive(Clone, Copy)]
struct Axis {
    index: Reg,
    limit: VReg,
    last: VReg,
    stride: VReg,
    is_uniform: bool,
    needs_check: bool,
}

/// How the lanes' elements lie in memory.
#[derive(Clone, Copy)]
pub enum Pattern {
    /// Every index is uniform.
    Single,
    Even(Progression),
    Diagonal(Diagonal),
    Scattered,
}

/// One index rises steadily from lane to lane, or is likely to, and the others are uniform.
#[derive(Clone, Copy)]
pub struct Progression {
    axis: Axis,
    rise: u32,
    /// The bytes from one lane's element to the next.
    pub step: usize,
    /// If not, the index is varying and must be tested.
    pub is_certain: bool,
}

/// Every index that is not uniform is linear, and there are several or it falls.
#[derive(Clone, Copy)]
pub struct Diagonal {
    /// The bytes between neighbouring lanes' elements.
    pub distance: usize,
    pub is_falling: bool,
}

/// Whether no two cells of elements that are `step` bytes apart are the same, so that they may be written in any order.
pub fn keeps_lanes_apart(access: &Access, step: usize, lanes: usize) -> bool {
    let step = step as u64;
    let meet = |distance: u64| distance.is_multiple_of(step) && distance / step < lanes as u64;
    let mut components = access.components.iter().enumerate();
    components.all(|(number, a)| access.components[..number].iter().all(|b| !meet(a.abs_diff(*b))))
}

/// One lane of a group.
#[derive(Clone, Copy)]
pub enum Lane {
    Fixed(usize),
    Counted(VReg),
}

impl Lane {
    /// Its place in a row of values of `size` bytes.
    pub fn in_row(self, row: Address, size: usize) -> Address {
        match self {
            Self::Fixed(lane) => row.plus(lane * size),
            Self::Counted(lane) => row.indexed(lane, size),
        }
    }
}

/// An address for each lane: `origin`, plus its link, plus each term's lane times its stride.
pub struct Scatter {
    origin: Address,
    /// The row in which varying links are stored.
    links: Option<Address>,
    /// The rows in which the terms are stored, with their strides.
    terms: SmallVec<[(Address, VReg); 1]>,
}

impl Scatter {
    /// How many rows the terms and the links take, from the first on.
    pub fn rows(&self) -> usize {
        self.terms.len() + usize::from(self.links.is_some())
    }

    pub fn is_one_row(&self) -> bool {
        self.terms.len() == 1 && self.links.is_none()
    }

    pub fn lane<S: Select + ?Sized>(&self, isa: &mut S, lane: Lane) -> Address {
        let block = self.links.map_or(self.origin, |row| {
            let link = isa.load(ScalarType::U64, lane.in_row(row, 8));
            Address { base: scalar_op(isa, Op::AddI64, &[link, self.origin.base]), ..self.origin }
        });
        self.terms.iter().fold(block, |address, &(row, stride)| {
            let term = isa.load(ScalarType::U32, lane.in_row(row, 4));
            advance(isa, address, term, stride)
        })
    }
}

/// The access and the indices of a load, a store or an atomic.
pub fn accessed<'a>(task: &'a VerifiedTask, inst: &'a Inst) -> Option<(&'a Access, &'a [Reg])> {
    match inst {
        Inst::Load { access, indices, .. }
        | Inst::Store { access, indices, .. }
        | Inst::Atomic { access, indices, .. } => Some((task.access(*access), indices)),
        _ => None,
    }
}

/// Adds `index * stride`, where `index` is 64 bits wide.
fn advance<S: Select + ?Sized>(isa: &mut S, address: Address, index: VReg, stride: VReg) -> Address {
    let Some(stride) = isa.code().word_of(stride) else {
        let bytes = scalar_op(isa, Op::MulI64, &[index, stride]);
        return without_index(isa, address).indexed(bytes, 1);
    };
    if let Some(word) = isa.code().word_of(index) {
        return displace(isa, address, word.wrapping_mul(stride));
    }
    // A large stride is most likely a row's, whose scale would have to be multiplied out again.
    let scale = if stride <= 72 { 1 << stride.trailing_zeros().min(3) } else { 1 };
    let factor = isa.code().int(stride / scale);
    let index = scalar_op(isa, Op::MulI64, &[index, factor]);
    without_index(isa, address).indexed(index, scale as usize)
}

fn without_index<S: Select + ?Sized>(isa: &mut S, address: Address) -> Address {
    if !address.index.exists() {
        return address;
    }
    let scale = isa.code().int(address.scale.into());
    let bytes = scalar_op(isa, Op::MulI64, &[address.index, scale]);
    Address { base: scalar_op(isa, Op::AddI64, &[address.base, bytes]), index: VReg::NONE, ..address }
}

pub fn displace<S: Select + ?Sized>(isa: &mut S, address: Address, bytes: u64) -> Address {
    if bytes <= NEAR && address.offset as u64 <= NEAR {
        return address.plus(bytes as usize);
    }
    let bytes = isa.code().int(bytes);
    Address { base: scalar_op(isa, Op::AddI64, &[address.base, bytes]), ..address }
}

impl<'a, S: Select + ?Sized> Lowering<'a, S> {
    pub(super) fn site(&self, number: u32, indices: &'a [Reg], mask: Option<Reg>) -> Site<'a> {
        Site { number, access: self.task.access(number), indices, mask, group: 0 }
    }

    /// Splits an element where its components are not neighbours. Gives each run with its offset.
    pub(super) fn runs(&self, access: &Access) -> SmallVec<[(Run, u64); 4]> {
        let (size, room) = (access.cell.size() as u64, self.task.room_of_element(access));
        let runs = access.components.chunk_by(|a, b| a + size == *b).map(|run| {
            let padded = run[0] + (run.len() as u64 + 1) * size <= room;
            (Run { cell: raw(access.cell), count: run.len(), padded }, run[0])
        });
        runs.collect()
    }

    fn axes(&mut self, site: Site<'_>) -> SmallVec<[Axis; 3]> {
        let axes = site.indices.iter().zip(&site.access.axes).enumerate().map(|(number, (&index, axis))| {
            let (is_uniform, stride) = (self.class(index).is_uniform(), self.int(axis.stride));
            let (limit, last, stride) = match self.bounds(site.access, number) {
                Some(Bounds { limit, last, stride: given, .. }) => {
                    (limit, last, if axis.stride == 0 { given } else { stride })
                }
                None => (self.int(axis.extent), self.int(axis.extent - 1), stride),
            };
            let needs_check =
                self.may_stray(site.access, number, index) && !self.unchecked.contains(&(self.position, number));
            Axis { index, limit, last, stride, is_uniform, needs_check }
        });
        axes.collect()
    }

    /// `None` unless the axis is a view's.
    fn bounds(&self, access: &Access, axis: usize) -> Option<Bounds> {
        self.task.dimension(access, axis).map(|number| self.dimensions[number])
    }

    fn may_stray(&self, access: &Access, axis: usize, index: Reg) -> bool {
        self.bounds(access, axis).is_some() || !self.analysis.is_below(index, access.axes[axis].extent)
    }

    /// What an index of the access at `position` must be below, unless it is sure to be.
    pub(super) fn limit_to_check(&mut self, position: u32, axis: usize) -> Option<VReg> {
        let (access, indices) = accessed(self.task, &self.task.insts()[position as usize])?;
        let limit = self.bounds(access, axis).map_or_else(|| self.int(access.axes[axis].extent), |bounds| bounds.limit);
        self.may_stray(access, axis, indices[axis]).then_some(limit)
    }

    /// The site's link, if its class is or is not uniform as asked.
    fn link(&self, site: Site<'_>, is_uniform: bool) -> Option<Reg> {
        site.link().filter(|&link| self.class(link).is_uniform() == is_uniform)
    }

    fn link_written_through(&self, site: Site<'_>, is_uniform: bool) -> Option<Reg> {
        self.link(site, is_uniform).filter(|_| !matches!(self.inst(), Inst::Load { .. }))
    }

    pub(super) fn pattern(&mut self, site: Site<'_>) -> Pattern {
        if self.link(site, false).is_some() {
            return Pattern::Scattered;
        }
        let mut moving = self.axes(site).into_iter().filter(|axis| !axis.is_uniform);
        let Some(axis) = moving.next() else { return Pattern::Single };
        let (rise, is_certain) = match (self.class(axis.index), moving.next()) {
            (Class::Linear { stride }, None) if stride > 0 => (stride as u32, true),
            (Class::Varying, None) if site.access.likely_contiguous => (1, false),
            _ => return self.diagonal(site).map_or(Pattern::Scattered, Pattern::Diagonal),
        };
        let step = self.code().word_of(axis.stride).unwrap_or(0).saturating_mul(rise.into());
        let fits_a_group = u64::from(rise) * (self.isa.lanes() as u64 - 1)
            < self.code().word_of(axis.limit).unwrap_or(i32::MAX as u64);
        let is_worthwhile = fits_a_group || (is_certain && self.isa.masks_are_cheap());
        if !is_worthwhile || !(1..=NEAR / self.isa.lanes() as u64).contains(&step) {
            return Pattern::Scattered;
        }
        Pattern::Even(Progression { axis, rise, step: step as usize, is_certain })
    }

    /// How far an index moves from the first lane of a group to the last, if it is linear.
    fn span(&self, axis: Axis) -> Option<i64> {
        Some(i64::from(self.class(axis.index).stride()?) * (self.isa.lanes() as i64 - 1))
    }

    fn diagonal(&mut self, site: Site<'_>) -> Option<Diagonal> {
        let mut bytes = 0;
        for axis in self.axes(site).into_iter().filter(|axis| !axis.is_uniform) {
            let limit = self.code().word_of(axis.limit).unwrap_or(i32::MAX as u64);
            let span = self.span(axis).filter(|span| span.unsigned_abs() < limit)?;
            bytes += i128::from(span) * i128::from(self.code().word_of(axis.stride)?);
        }
        let distance = bytes.unsigned_abs() as usize / (self.isa.lanes() - 1);
        (1..=NEAR.into()).contains(&bytes.unsigned_abs()).then_some(Diagonal { distance, is_falling: bytes < 0 })
    }

    /// The lowest of the lanes' addresses, and tests that hold if any lane is out of range.
    pub(super) fn diagonal_start(&mut self, site: Site<'_>, diagonal: Diagonal) -> (Address, SmallVec<[Test; 3]>) {
        let (mut address, mut strays) = (self.uniform_address(site, false), self.uniform_checks(site));
        for axis in self.axes(site).into_iter().filter(|axis| !axis.is_uniform) {
            let (span, first) = (self.span(axis).expect("it is linear"), self.scalar_in(axis.index, site.group));
            let last = self.op_with(Op::AddI32, first, span as u32);
            let starts = self.starts_that_fit(axis, span.unsigned_abs() as u32);
            strays.push(!Test::compare(Op::LtU32, if span < 0 { last } else { first }, starts));
            address = advance(self.isa, address, if diagonal.is_falling { last } else { first }, axis.stride);
        }
        (address, strays)
    }

    /// The count of the indices from which an axis still has the one that is `span` further.
    fn starts_that_fit(&mut self, axis: Axis, span: u32) -> VReg {
        let starts = self.op_with(Op::SubI32, axis.limit, span);
        self.op_with(Op::MaxI32, starts, 0u32)
    }

    /// Tests that hold if a uniform index is out of range.
    pub(super) fn uniform_checks(&mut self, site: Site<'_>) -> SmallVec<[Test; 3]> {
        let mut checks = SmallVec::new();
        for axis in self.axes(site).into_iter().filter(|axis| axis.is_uniform && axis.needs_check) {
            checks.push(!Test::compare(Op::LtU32, self.scalar(axis.index), axis.limit));
        }
        if let Some(link) = self.link_written_through(site, true) {
            checks.push(Test::compare(Op::EqI64, self.scalar(link), self.int(0u32)));
        }
        checks
    }

    /// `value` if every uniform index is in range, and otherwise zero.
    fn if_uniforms_fit(&mut self, site: Site<'_>, value: VReg) -> VReg {
        let zero = self.int(0u32);
        self.uniform_checks(site).into_iter().fold(value, |value, stray| self.isa.choose(stray, Ty::I32, zero, value))
    }

    /// The address that the uniform indices give, with the others at zero.
    pub(super) fn uniform_address(&mut self, site: Site<'_>, clamp: bool) -> Address {
        let mut address = Address::at(self.bases[site.access.slot as usize], 0);
        if let Some(link) = self.link(site, true).map(|link| self.scalar(link)) {
            address.base = self.op(Op::AddI64, &[address.base, link]);
        }
        for axis in self.axes(site).into_iter().filter(|axis| axis.is_uniform) {
            let mut value = self.scalar(axis.index);
            if clamp && axis.needs_check {
                value = self.op(Op::MinU32, &[value, axis.last]);
            }
            address = advance(self.isa, address, value, axis.stride);
        }
        address
    }

    /// Whether the usual path goes under the batch's mask, so that it serves the end of a row too.
    pub(super) fn masks_tail(&self, site: Site<'_>, progression: Progression) -> bool {
        let is_plain = progression.is_certain && progression.step == site.access.cell.size();
        let is_plain = is_plain && self.runs(site.access).iter().all(|(run, _)| run.count == 1);
        self.isa.masks_are_cheap() && is_plain && site.mask.is_some_and(|mask| self.is_batch_mask(mask))
    }

    /// The first lane's address, and a test that holds unless all lanes progress as expected and are in range.
    /// It is one comparison, with a limit that is zero if a uniform index is out of range.
    /// If [`Self::masks_tail`], it speaks only of the lanes in the mask.
    pub(super) fn progression_start(&mut self, site: Site<'_>, progression: Progression) -> (Address, Test) {
        let Progression { axis: axis @ Axis { index, .. }, rise, .. } = progression;
        let first = if progression.is_certain {
            self.scalar_in(index, site.group)
        } else {
            let lanes = self.vector(index, site.group);
            let first = self.isa.first_lane(lanes.low());
            // A vector's first lane is a scalar float, which spreads with no trip through an integer register.
            let (spread, steps) = (self.isa.spread(Ty::F32, lanes.low()), self.lane_steps(0, 1));
            let starts = self.vector_op(Op::SubI32, &[lanes, steps]);
            let (agree, all) = (self.vector_op(Op::EqI32, &[starts, spread]), self.vector_constant(Ty::Bool, u32::MAX));
            let beyond = self.int(u32::MAX);
            self.isa.choose(Test::that(Question::AnyLaneOutside(all.low(), agree.low())), Ty::I32, beyond, first)
        };
        if let Some(batch) = self.batch.filter(|_| self.masks_tail(site, progression)) {
            let reach = self.op_with(Op::MulI64, batch.last_lanes[site.group], rise);
            let (last, limit) = (self.op(Op::AddI64, &[first, reach]), self.if_uniforms_fit(site, axis.limit));
            let row = self.uniform_address(site, false);
            return (advance(self.isa, row, first, axis.stride), !Test::compare(Op::LtU64, last, limit));
        }
        let starts = self.starts_that_fit(axis, rise * (self.isa.lanes() as u32 - 1));
        let limit = self.if_uniforms_fit(site, starts);
        let row = self.uniform_address(site, false);
        (advance(self.isa, row, first, axis.stride), !Test::compare(Op::LtU32, first, limit))
    }

    fn only_moving_axis(&mut self, site: Site<'_>) -> Axis {
        self.axes(site).into_iter().find(|axis| !axis.is_uniform).expect("one index is not uniform")
    }

    /// For an access with one index that is not uniform: the address at which that is `first`, the stride if it is known,
    /// and a test that holds unless `count` elements from there are in range.
    pub(super) fn stretch_from(&mut self, site: Site<'_>, first: VReg, count: VReg) -> (Address, Option<u64>, Test) {
        let axis = self.only_moving_axis(site);
        let (end, limit) = (self.op(Op::AddI64, &[first, count]), self.if_uniforms_fit(site, axis.limit));
        let row = self.uniform_address(site, false);
        let start = advance(self.isa, row, first, axis.stride);
        (start, self.code().word_of(axis.stride), Test::compare(Op::LtU64, limit, end))
    }

    /// As [`Self::scatter`], for such an access, with other `indices` that lie in a stretch which is in range.
    pub(super) fn scatter_along(&mut self, site: Site<'_>, indices: Parts) -> Scatter {
        let (stride, origin, row) =
            (self.only_moving_axis(site).stride, self.uniform_address(site, false), self.row(0));
        self.isa.store_vector(Ty::I32, row, indices);
        Scatter { terms: [(row, stride)].into(), links: None, origin: without_index(self.isa, origin) }
    }

    /// The first lane's address when some lanes may be out of range, the first one too.
    pub(super) fn ragged_start(&mut self, site: Site<'_>, progression: Progression) -> Address {
        // A lane in range lies less than 2^31 above the first, so read as signed the first has not wrapped,
        // unless it is just below 2^31; and then every lane that follows is too large or negative.
        let first = self.scalar_in(progression.axis.index, site.group);
        let (first, row) = (self.op(Op::I32ToI64, &[first]), self.uniform_address(site, false));
        advance(self.isa, row, first, progression.axis.stride)
    }

    fn clamped(&mut self, site: Site<'_>, axis: Axis) -> Parts {
        let lanes = self.vector(axis.index, site.group);
        if !axis.needs_check {
            return lanes;
        }
        let last = self.isa.spread(Ty::I32, axis.last);
        self.vector_op(Op::MinU32, &[lanes, last])
    }

    /// The lanes whose indices are all in range, or `None` if that is known of every lane.
    pub(super) fn lanes_in_range(&mut self, site: Site<'_>) -> Option<Parts> {
        let all = self.int(u32::MAX);
        let uniforms_fit = self.if_uniforms_fit(site, all);
        let is_known = self.code().word_of(uniforms_fit) == Some(u32::MAX.into());
        let mut in_range = (!is_known).then(|| self.isa.spread(Ty::Bool, uniforms_fit));
        for axis in self.axes(site).into_iter().filter(|axis| !axis.is_uniform && axis.needs_check) {
            let lanes = self.vector(axis.index, site.group);
            // Clamping is needed anyway, but cannot tell index 0 from the others in a view with no cells.
            let (op, other) = match self.code().word_of(axis.limit) {
                Some(_) => (Op::EqI32, self.clamped(site, axis)),
                None => (Op::LtU32, self.isa.spread(Ty::I32, axis.limit)),
            };
            let fits = self.vector_op(op, &[lanes, other]);
            in_range = Some(in_range.map_or(fits, |others| self.vector_op(Op::AndBool, &[others, fits])));
        }
        if let Some(link) = self.link_written_through(site, false) {
            let operands = [self.vector(link, site.group), self.vector_constant(Ty::I64, 0u32)];
            let is_active = self.vector_op(Op::NeI64, &operands);
            in_range = Some(in_range.map_or(is_active, |others| self.vector_op(Op::AndBool, &[others, is_active])));
        }
        in_range
    }

    /// Every lane's address, with indices clamped into range. Overwrites the first rows.
    pub(super) fn scatter(&mut self, site: Site<'_>) -> Scatter {
        let moving: SmallVec<[_; 3]> = self.axes(site).into_iter().filter(|axis| !axis.is_uniform).collect();
        let mut terms: SmallVec<[(Parts, VReg); 3]> =
            moving.iter().map(|&axis| (self.clamped(site, axis), axis.stride)).collect();
        let known = moving.iter().map(|axis| self.code().word_of(axis.last).zip(self.code().word_of(axis.stride)));
        if let Some(known) = known.collect::<Option<SmallVec<[_; 3]>>>() {
            let unit = 1 << known.iter().map(|(_, stride)| stride.trailing_zeros()).fold(3, u32::min);
            // In all but enormous fields, one 32-bit term does for every axis.
            if known.iter().map(|(last, stride)| last * stride).sum::<u64>() / unit <= u32::MAX.into() {
                let mut sum = None;
                for ((mut term, _), (_, stride)) in terms.drain(..).zip(known) {
                    if stride != unit {
                        let factor = self.vector_constant(Ty::I32, (stride / unit) as u32);
                        term = self.vector_op(Op::MulI32, &[term, factor]);
                    }
                    sum = Some(sum.map_or(term, |sum| self.vector_op(Op::AddI32, &[sum, term])));
                }
                terms.extend(sum.map(|sum| (sum, self.int(unit))));
            }
        }
        let origin = self.uniform_address(site, true);
        let links = self.link(site, false).map(|link| {
            let (row, links) = (self.row(terms.len()), self.vector(link, site.group));
            self.isa.store_vector(Ty::I64, row, links);
            row
        });
        let terms = terms.into_iter().enumerate().map(|(number, (term, stride))| {
            let row = self.row(number);
            self.isa.store_vector(Ty::I32, row, term);
            (row, stride)
        });
        Scatter { terms: terms.collect(), links, origin: without_index(self.isa, origin) }
    }
}
