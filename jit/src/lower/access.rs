//! Lowers loads, stores and atomics, choosing a way for each pattern of addresses.
//!
//! | Pattern | Usual path | Otherwise, out of line |
//! |---|---|---|
//! | single | scalar, or one load for all lanes | zero, and a report |
//! | even | whole vectors and shuffles, or lanes at fixed distances | masked vectors, or as scattered |
//! | diagonal | lanes at fixed distances | as scattered |
//! | scattered | each lane in turn | a loop over the mask for writes; a report |
//!
//! A load may ignore its mask while every lane is in range. A store never touches a lane that is masked off.

use fajin_vm::ScalarType;
use fajin_vm::bytecode::{AtomicOp, Op, Reg, Ty};
use smallvec::{SmallVec, smallvec};

use super::Lowering;
use super::address::{Lane, Pattern, Progression, Scatter, Site, displace, keeps_lanes_apart};
use super::cells::{cell_of, combining_op, raw};
use super::values::{MAX_GROUPS, Value, scalar_constant};
use crate::mir::{Parts, VReg};
use crate::target::{Address, Element, Question, Run, Select, Test};

/// Larger elements are scattered in a loop even when the mask is full.
const MOST_UNROLLED_COMPONENTS: usize = 4;

/// What a store or an atomic does to each cell.
#[derive(Clone, Copy)]
enum Write {
    Replace,
    Update { op: AtomicOp, is_shared: bool },
}

fn is_contiguous(run: Run, progression: Progression) -> bool {
    run.count * run.cell.size() == progression.step
}

impl<S: Select + ?Sized> Lowering<'_, S> {
    pub(super) fn load(&mut self, site: Site<'_>, dsts: &[Reg]) {
        let pattern = self.pattern(site);
        if let Pattern::Single = pattern {
            return self.load_single(site, dsts);
        }
        self.define_groups(site, dsts, |this, site| {
            let bits = match pattern {
                Pattern::Even(progression) => this.load_even(site, progression),
                Pattern::Diagonal(diagonal) => this.load_diagonal(site, diagonal),
                Pattern::Single | Pattern::Scattered => this.gather(site),
            };
            this.decode_element(site, bits)
        });
    }

    fn decode_element(&mut self, site: Site<'_>, bits: Element) -> Element {
        bits.into_iter().map(|bits| self.decode_vector(site.access.cell, bits)).collect()
    }

    pub(super) fn define_groups(
        &mut self,
        site: Site<'_>,
        dsts: &[Reg],
        mut make: impl FnMut(&mut Self, Site<'_>) -> Element,
    ) {
        let elements: SmallVec<[Element; MAX_GROUPS]> =
            self.groups().map(|group| make(self, Site { group, ..site })).collect();
        for (component, &dst) in dsts.iter().enumerate() {
            let value = self.each_group(|_, group| elements[group][component]);
            self.define(dst, value);
        }
    }

    fn load_single(&mut self, site: Site<'_>, dsts: &[Reg]) {
        let (cell, ty) = (site.access.cell, Ty::of(site.access.cell));
        let is_spread = |&dst: &Reg| site.mask.is_some() || (self.batch.is_some() && self.analysis.is_only_spread(dst));
        let spread: SmallVec<[bool; 4]> = dsts.iter().map(is_spread).collect();
        let (checks, element) = (self.uniform_checks(site), self.uniform_address(site, false));
        let stray = |this: &mut Self| {
            match site.mask {
                None => this.report(site, None),
                Some(_) => this.groups().for_each(|group| {
                    let none = this.vector_constant(Ty::Bool, 0u32);
                    this.report_lanes(Site { group, ..site }, none);
                }),
            }
            let zero = scalar_constant(this.isa, ty, 0);
            spread.iter().map(|&spread| if spread { this.isa.spread(ty, zero) } else { zero.into() }).collect()
        };
        let values = self.fork(&checks, stray, |this| {
            let values = site.access.components.iter().zip(&spread).map(|(&offset, &spread)| {
                let address = displace(this.isa, element, offset);
                if !spread {
                    return this.read_cell(cell, address).into();
                }
                let bits = this.isa.load_spread(raw(cell), address);
                this.decode_vector(cell, bits)
            });
            values.collect()
        });
        for ((&dst, value), spread) in dsts.iter().zip(values).zip(spread) {
            let value = if spread { self.each_group(|_, _| value) } else { Value::Scalar(value.low()) };
            self.define(dst, value);
        }
    }

    fn load_even(&mut self, site: Site<'_>, progression: Progression) -> Element {
        let (start, is_irregular) = self.progression_start(site, progression);
        let irregular = |this: &mut Self| {
            if !this.can_mask(site, progression) {
                return this.gather(site);
            }
            let (mask, start) = (this.check_lanes(site), this.ragged_start(site, progression));
            this.load_runs(site, progression, start, Some(mask))
        };
        let mask = self.masks_tail(site, progression).then(|| self.mask_of(site).low());
        self.fork(&[is_irregular], irregular, |this| this.load_runs(site, progression, start, mask))
    }

    /// With a mask, only if [`Self::packs_under_mask`].
    fn load_runs(&mut self, site: Site<'_>, progression: Progression, start: Address, mask: Option<VReg>) -> Element {
        if let Some(window) = self.window(site, progression, mask.is_some()) {
            return self.load_window(site, window, start, mask);
        }
        self.load_each_run(site, start, |isa, run, start| {
            if is_contiguous(run, progression) && isa.can_pack(run, mask.is_some()) {
                isa.load_packed(run, start, mask)
            } else {
                isa.load_lanes(run, &mut |_, lane| start.plus(lane * progression.step))
            }
        })
    }

    /// `load` gets each run, and its address in the element at `element`.
    pub(super) fn load_each_run(
        &mut self,
        site: Site<'_>,
        element: Address,
        mut load: impl FnMut(&mut S, Run, Address) -> Element,
    ) -> Element {
        let runs = self.runs(site.access).into_iter().flat_map(|(run, offset)| {
            let start = displace(self.isa, element, offset);
            load(self.isa, run, start)
        });
        runs.collect()
    }

    /// With a mask, only if [`Self::packs_under_mask`].
    fn store_runs(
        &mut self,
        site: Site<'_>,
        progression: Progression,
        start: Address,
        values: &[Parts],
        mask: Option<VReg>,
    ) {
        if let Some(window) = self.window(site, progression, mask.is_some()) {
            return self.store_window(site, window, start, values, mask);
        }
        self.store_each_run(site, start, values, |this, run, start, bits| {
            if let Some(mask) = mask.filter(|_| run.cell.size() == 4 && this.masks_tail(site, progression)) {
                this.store_tail(site, run, start, bits[0], mask);
            } else if is_contiguous(run, progression) && this.isa.can_pack(run, mask.is_some()) {
                this.isa.store_packed(run, start, bits, mask);
            } else {
                this.isa.store_lanes(run, &mut |_, lane| start.plus(lane * progression.step), bits);
            }
        });
    }

    /// As [`Self::load_each_run`]. `store` also gets the bits of the run's share of the `values`.
    pub(super) fn store_each_run(
        &mut self,
        site: Site<'_>,
        element: Address,
        values: &[Parts],
        mut store: impl FnMut(&mut Self, Run, Address, &[Parts]),
    ) {
        let mut values = values.iter();
        for (run, offset) in self.runs(site.access) {
            let bits = values.by_ref().take(run.count).map(|&value| self.encode_vector(site.access.cell, value));
            let (bits, start): (Element, _) = (bits.collect(), displace(self.isa, element, offset));
            store(self, run, start, &bits);
        }
    }

    /// A load waits for an earlier store that overlaps it, if only in masked lanes. So the end of a row is stored
    /// as half a vector if that does, which reaches less far into the next row.
    fn store_tail(&mut self, site: Site<'_>, run: Run, to: Address, value: Parts, mask: VReg) {
        let last_lane = self.batch.expect("an access that has lanes is in a batch").last_lanes[site.group];
        let is_short = Test::compare(Op::LtU32, last_lane, self.int(self.isa.lanes() as u32 / 2));
        let half = |this: &mut Self| {
            this.isa.store_first_half(run.cell, to, value, mask);
            Element::new()
        };
        self.fork(&[is_short], half, |this| {
            this.isa.store_packed(run, to, &[value], Some(mask));
            Element::new()
        });
    }

    fn packs_under_mask(&self, site: Site<'_>, progression: Progression) -> bool {
        let packs = |&(run, _): &(Run, u64)| is_contiguous(run, progression) && self.isa.can_pack(run, true);
        self.runs(site.access).iter().all(packs) || self.window(site, progression, true).is_some()
    }

    /// Whether an access with lanes out of range can still take whole vectors.
    fn can_mask(&self, site: Site<'_>, progression: Progression) -> bool {
        progression.is_certain && self.packs_under_mask(site, progression)
    }

    pub(super) fn gather(&mut self, site: Site<'_>) -> Element {
        let (in_range, scatter) = (self.lanes_in_range(site), self.scatter(site));
        let mut addresses: SmallVec<[Option<Address>; 16]> = smallvec![None; self.isa.lanes()];
        let mut element = Element::new();
        for (run, offset) in self.runs(site.access) {
            element.extend(self.isa.load_lanes(run, &mut |isa, lane| {
                let address = *addresses[lane].get_or_insert_with(|| scatter.lane(isa, Lane::Fixed(lane)));
                displace(isa, address, offset)
            }));
        }
        let Some(in_range) = in_range else { return element };
        let (has_strays, ty) = (self.has_strays(site, in_range), Ty::of(raw(site.access.cell)));
        let zero_strays = |this: &mut Self| {
            this.report_strays(site, in_range);
            let zero = this.vector_constant(ty, 0u32);
            element.iter().map(|&value| this.vector_op(Op::select(ty), &[in_range, value, zero])).collect()
        };
        self.fork(&[has_strays], zero_strays, |_| element.clone())
    }

    pub(super) fn mask_of(&mut self, site: Site<'_>) -> Parts {
        self.vector(site.mask.expect("an access that has lanes has a mask"), site.group)
    }

    fn has_strays(&mut self, site: Site<'_>, in_range: Parts) -> Test {
        Test::that(Question::AnyLaneOutside(self.mask_of(site).low(), in_range.low()))
    }

    fn report_strays(&mut self, site: Site<'_>, in_range: Parts) {
        let mask = self.mask_of(site);
        let strays = self.vector_op(Op::AndNotBool, &[mask, in_range]);
        self.report(site, Some(strays));
    }

    fn report_lanes(&mut self, site: Site<'_>, in_range: Parts) {
        let has_strays = self.has_strays(site, in_range);
        self.rarely(has_strays, |this| this.report_strays(site, in_range));
    }

    /// Reports the lanes of the mask that are out of range, and gives the others.
    fn check_lanes(&mut self, site: Site<'_>) -> VReg {
        let mask = self.mask_of(site);
        let Some(in_range) = self.lanes_in_range(site) else { return mask.low() };
        self.report_lanes(site, in_range);
        self.vector_op(Op::AndBool, &[mask, in_range]).low()
    }

    /// A store, or with `atomic` an update, whose old values go to `olds` if there are any.
    pub(super) fn store(&mut self, site: Site<'_>, atomic: Option<AtomicOp>, values: &[Reg], olds: &[Reg]) {
        let Some(mask) = site.mask else { return self.write_single(site, values, olds, atomic) };
        let has_vector_form = olds.is_empty() && atomic.is_none_or(AtomicOp::reduces);
        let lanes = self.isa.lanes();
        let are_apart = |step| keeps_lanes_apart(site.access, step, lanes);
        self.define_groups(site, olds, |this, site| match this.pattern(site) {
            Pattern::Even(progression) if has_vector_form && are_apart(progression.step) => {
                this.write_even(site, mask, progression, values, atomic)
            }
            Pattern::Diagonal(diagonal) if atomic.is_none() && are_apart(diagonal.distance) => {
                this.store_diagonal(site, mask, diagonal, values)
            }
            _ => this.write_lanes(site, values, !olds.is_empty(), atomic),
        });
    }

    fn write_even(
        &mut self,
        site: Site<'_>,
        mask: Reg,
        progression: Progression,
        regs: &[Reg],
        atomic: Option<AtomicOp>,
    ) -> Element {
        let values: Element = regs.iter().map(|&value| self.vector(value, site.group)).collect();
        let (start, is_irregular) = self.progression_start(site, progression);
        // Stretching a mask over components pays only if it is often partial, which the batch's own is not.
        let masks_tail = self.masks_tail(site, progression);
        let is_divergent =
            self.isa.masks_are_cheap() && !self.is_batch_mask(mask) && self.packs_under_mask(site, progression);
        let is_masked = masks_tail || is_divergent;
        let is_concurrent = atomic.map(|_| self.is_nonzero(self.is_concurrent));
        let mut tests: SmallVec<[Test; 3]> = smallvec![is_irregular];
        tests.extend((!is_masked).then(|| self.is_partial(mask, site.group)));
        tests.extend(is_concurrent);
        let write = |this: &mut Self, start, read_mask, write_mask| {
            let mut values = values.clone();
            if let Some(op) = atomic {
                let bits = this.load_runs(site, progression, start, read_mask);
                for (value, old) in values.iter_mut().zip(this.decode_element(site, bits)) {
                    *value = this.combine_vectors(combining_op(op, site.access.cell), *value, old);
                }
            }
            this.store_runs(site, progression, start, &values, write_mask);
            Element::new()
        };
        let irregular = |this: &mut Self| {
            let by_lane = |this: &mut Self| this.write_lanes(site, regs, false, atomic);
            if !this.can_mask(site, progression) || (atomic.is_some() && !this.isa.masks_are_cheap()) {
                return by_lane(this);
            }
            this.fork(is_concurrent.as_slice(), by_lane, |this| {
                let (mask, start) = (this.check_lanes(site), this.ragged_start(site, progression));
                write(this, start, Some(mask), Some(mask))
            })
        };
        let mask = is_masked.then(|| self.mask_of(site).low());
        self.fork(&tests, irregular, |this| write(this, start, mask.filter(|_| masks_tail), mask))
    }

    /// Emits `body` for a store, or for an atomic both with locks and without.
    fn with_each_write(&mut self, atomic: Option<AtomicOp>, body: impl Fn(&mut Self, Write) -> Element) -> Element {
        let Some(op) = atomic else { return body(self, Write::Replace) };
        let is_concurrent = self.task.may_be_concurrent().then(|| self.is_nonzero(self.is_concurrent));
        let locked = |this: &mut Self| body(this, Write::Update { op, is_shared: true });
        self.fork(is_concurrent.as_slice(), locked, |this| body(this, Write::Update { op, is_shared: false }))
    }

    /// Gives what the cell held, if the write is an update.
    fn write(&mut self, site: Site<'_>, write: Write, at: Address, operands: [VReg; 2]) -> VReg {
        let cell = site.access.cell;
        match write {
            Write::Update { op, is_shared: true } => self.update_shared_cell(op, cell, at, operands),
            Write::Update { op, is_shared: false } => self.update_cell(op, cell, at, operands),
            Write::Replace => {
                self.write_cell(cell, at, operands[0]);
                VReg::NONE
            }
        }
    }

    fn write_single(&mut self, site: Site<'_>, values: &[Reg], olds: &[Reg], atomic: Option<AtomicOp>) {
        let (checks, element) = (self.uniform_checks(site), self.uniform_address(site, false));
        let stray = |this: &mut Self| {
            this.report(site, None);
            smallvec![scalar_constant(this.isa, Ty::of(site.access.cell), 0).into(); olds.len()]
        };
        let write_element = |this: &mut Self, write| {
            let guard = values.get(site.access.components.len()).map_or(VReg::NONE, |&guard| this.scalar(guard));
            let held = site.access.components.iter().zip(values).map(|(&offset, &value)| {
                let (address, value) = (displace(this.isa, element, offset), this.scalar(value));
                this.write(site, write, address, [value, guard]).into()
            });
            let mut held: Element = held.collect();
            held.truncate(olds.len());
            held
        };
        let held = self.fork(&checks, stray, |this| this.with_each_write(atomic, write_element));
        olds.iter().zip(held).for_each(|(&old, held)| self.define(old, Value::Scalar(held.low())));
    }

    /// Writes one lane at a time. Each value passes through a row, which takes the old value back if it is wanted.
    pub(super) fn write_lanes(
        &mut self,
        site: Site<'_>,
        values: &[Reg],
        wants_olds: bool,
        atomic: Option<AtomicOp>,
    ) -> Element {
        let (ty, components) = (Ty::of(site.access.cell), site.access.components.len());
        let active = self.check_lanes(site);
        let (bits, scatter) = (self.isa.lane_bits(active), self.scatter(site));
        let rows: SmallVec<[Address; 4]> = (0..values.len()).map(|number| self.row(scatter.rows() + number)).collect();
        let is_scalar = |this: &Self, value: Reg| this.class(value).is_uniform();
        let fill_rows = |this: &mut Self| {
            for (&value, &row) in values.iter().zip(&rows) {
                if !is_scalar(this, value) {
                    let vector = this.vector(value, site.group);
                    this.isa.store_vector(ty, row, vector);
                }
            }
        };
        let write_lane = |this: &mut Self, write: Write, lane: Lane| {
            let element = scatter.lane(this.isa, lane);
            let in_row = |number: usize| lane.in_row(rows[number], ty.size());
            let operand = |this: &mut Self, number: usize| match values.get(number) {
                Some(&value) if is_scalar(this, value) => this.scalar(value),
                Some(_) => this.isa.load(cell_of(ty), in_row(number)),
                None => VReg::NONE,
            };
            let guard = operand(this, components);
            for (number, &offset) in site.access.components.iter().enumerate() {
                let (value, address) = (operand(this, number), displace(this.isa, element, offset));
                let held = this.write(site, write, address, [value, guard]);
                if wants_olds {
                    this.isa.store(cell_of(ty), in_row(number), held);
                }
            }
        };
        let in_loop = |this: &mut Self| {
            fill_rows(this);
            this.with_each_write(atomic, |this, write| {
                this.each_lane(bits, |this, lane| write_lane(this, write, Lane::Counted(lane)));
                Element::new()
            })
        };
        // Storing more for every lane costs more than a mispredicted loop over the active ones.
        let is_one_word = values.len() == 1 && matches!(ty, Ty::I32 | Ty::F32);
        let is_divergent = site.mask.is_some_and(|mask| !self.is_batch_mask(mask));
        if values.len() > MOST_UNROLLED_COMPONENTS || self.code().is_cold() {
            in_loop(self);
        } else if is_divergent && atomic.is_none() && is_one_word && scatter.is_one_row() {
            let is_empty = !self.is_nonzero(bits);
            self.unless(is_empty, |this| {
                fill_rows(this);
                let (zeros, top) = (this.op(Op::LeadingZerosI32, &[bits]), this.int(31u32));
                let (last, indices) = (Lane::Counted(this.op(Op::SubI32, &[top, zeros])), this.row(0));
                this.repeat_in_idle_lanes(Ty::I32, indices, active, last);
                if !is_scalar(this, values[0]) {
                    this.repeat_in_idle_lanes(ty, rows[0], active, last);
                }
                (0..this.isa.lanes()).for_each(|lane| write_lane(this, Write::Replace, Lane::Fixed(lane)));
            });
        } else {
            let is_partial = Test::compare(Op::NeI32, bits, self.int((1u32 << self.isa.lanes()) - 1));
            let is_concurrent = atomic.map(|_| self.is_nonzero(self.is_concurrent));
            let tests: SmallVec<[Test; 2]> = is_concurrent.into_iter().chain([is_partial]).collect();
            let write = atomic.map_or(Write::Replace, |op| Write::Update { op, is_shared: false });
            self.fork(&tests, in_loop, |this| {
                let is_float_vector =
                    site.access.cell == ScalarType::F32 && values.len() > 1 && site.access.is_packed();
                if is_float_vector && atomic == Some(AtomicOp::Add) && !wants_olds {
                    this.add_elements(site, &scatter, values, rows[0]);
                } else {
                    fill_rows(this);
                    (0..this.isa.lanes()).for_each(|lane| write_lane(this, write, Lane::Fixed(lane)));
                }
                Element::new()
            });
        }
        let olds = rows.into_iter().take(if wants_olds { components } else { 0 }).map(|row| {
            let (held, zero) = (self.isa.load_vector(ty, row), self.vector_constant(ty, 0u32));
            self.vector_op(Op::select(ty), &[active.into(), held, zero])
        });
        olds.collect()
    }

    /// A lane that is masked off can then store what the last active one does, so no branch hangs on which those are.
    fn repeat_in_idle_lanes(&mut self, ty: Ty, row: Address, active: VReg, last: Lane) {
        let (own, repeated) =
            (self.isa.load_vector(ty, row), self.isa.load_spread(cell_of(ty), last.in_row(row, ty.size())));
        let lanes = self.vector_op(Op::select(ty), &[active.into(), own, repeated]);
        self.isa.store_vector(ty, row, lanes);
    }

    /// Adds each lane's vector of floats in one or two pieces. They pass through `rows` as they would lie in a field.
    fn add_elements(&mut self, site: Site<'_>, scatter: &Scatter, values: &[Reg], rows: Address) {
        let vectors: Element = values.iter().map(|&value| self.vector(value, site.group)).collect();
        self.isa.store_packed(Run { cell: ScalarType::F32, count: values.len(), padded: false }, rows, &vectors, None);
        let pieces: &[_] = if values.len() == 3 { &[(0, 2), (2, 1)] } else { &[(0, values.len())] };
        for lane in 0..self.isa.lanes() {
            let element = scatter.lane(self.isa, Lane::Fixed(lane));
            for &(first, count) in pieces {
                let to = displace(self.isa, element, site.access.components[first]);
                self.isa.add_floats(count, to, rows.plus(4 * (lane * values.len() + first)));
            }
        }
    }
}
