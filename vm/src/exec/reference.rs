//! The reference semantics of the instructions that are neither control flow nor moves, one lane at a time.
//! Both tiers come here for whatever is too rare to deserve a fast path.

use std::panic::{AssertUnwindSafe, catch_unwind};

use smallvec::SmallVec;

use super::{Column, Context, Exit, Fault, Line, OutOfRange, WARNING_SITE};
use crate::Scalar;
use crate::bytecode::{Access, Axis, Class, Inst, Reg, Register};
use crate::cells::{read_cell, update_cell, write_cell};

/// The bytes for each register in the operand buffer of [`execute_by_reference`]: 16 lanes of 64 bits.
pub const OPERAND_ROW: usize = 128;

/// Runs the instruction at `position` for native code: a `Compute`, `Load`, `Store`, `Atomic`,
/// `Activate`, `Deactivate`, `Keep`, `Recall`, `Call`, `Print` or `Fail`, or a `Reduce` without a mask. On [`Exit::Stopped`] the
/// caller must return that at once.
///
/// `operands` has a row for each register that the instruction reads, in the order of [`Inst::each_read`], and
/// then one for each that it writes. A varying register's row holds `lanes` packed lanes, booleans as 32 bits.
/// Any other row, a constant's too, holds one scalar. Lanes that the mask leaves out get zero.
///
/// # Safety
/// `context` must be the one that the code was run with, and `operands` must have those rows, aligned to 8
/// bytes. `lanes` is at most 16, and is 1 for a scalar instruction. A masked `Keep` or `Recall` needs the tape's
/// `lanes` and `first_lane` to be those of the batch.
pub unsafe extern "C" fn execute_by_reference(
    context: &mut Context<'_>,
    position: u32,
    operands: *mut u8,
    lanes: u32,
) -> Exit {
    let mut row = 0;
    let rows = |_| {
        row += 1;
        operands.wrapping_add((row - 1) * OPERAND_ROW)
    };
    // SAFETY: the caller supplies a row of `lanes` lanes for each register, in the order in which they are asked for.
    let execute = |context: &mut Context<'_>| unsafe { context.execute(position, 0..lanes as usize, rows) };
    // Only Windows knows how to unwind native frames, so a panic that reached one would abort the process.
    catch_unwind(AssertUnwindSafe(|| context.in_activation(execute))).unwrap_or_else(|panic| {
        context.events.panic = Some(panic);
        Exit::Stopped
    })
}

impl Context<'_> {
    /// Runs an instruction for `lanes`, asking `locate` for the address of each register's lane 0, reads first.
    ///
    /// # Safety
    /// Each address must be that of an aligned scalar, or of a row with these lanes if the register is varying.
    #[inline(never)]
    pub(crate) unsafe fn execute(
        &mut self,
        position: u32,
        lanes: std::ops::Range<usize>,
        mut locate: impl FnMut(Reg) -> *mut u8,
    ) -> Exit {
        let task = self.task;
        let inst = &task.insts()[position as usize];
        if let Inst::Activate { .. } | Inst::Deactivate { .. } = inst {
            // SAFETY: the caller meets the same requirements.
            return unsafe { self.restructure(inst, lanes, locate) };
        }
        let mut rows: SmallVec<[Row; 16]> = SmallVec::new();
        let mut add_row = |reg| rows.push(Row { register: task.register(reg), address: locate(reg) });
        inst.each_read(&mut add_row);
        let mut outputs: SmallVec<[u64; 16]> = SmallVec::new();
        inst.each_write(|reg| {
            add_row(reg);
            outputs.push(0);
        });
        let (reads, writes) = rows.split_at(rows.len() - outputs.len());
        // The mask is the last register that an instruction reads.
        let (mask, reads) = match inst.mask().and(reads.split_last()) {
            Some((mask, others)) => (Some(mask), others),
            None => (None, reads),
        };
        let mut inputs: SmallVec<[u64; 16]> = SmallVec::from_elem(0, reads.len().max(3));
        for lane in lanes {
            // SAFETY: the caller vouches for every row.
            unsafe {
                if mask.is_some_and(|mask| mask.read(lane) as i32 >= 0) {
                    writes.iter().for_each(|row| row.write(lane, 0));
                    continue;
                }
                reads.iter().zip(&mut inputs).for_each(|(row, input)| *input = row.read(lane));
                if self.execute_lane(inst, lane, &inputs, &mut outputs) == Exit::Stopped {
                    return Exit::Stopped;
                }
                writes.iter().zip(&outputs).for_each(|(row, &output)| row.write(lane, output));
            }
        }
        Exit::Finished
    }

    fn execute_lane(&mut self, inst: &Inst, lane: usize, inputs: &[u64], outputs: &mut [u64]) -> Exit {
        match inst {
            Inst::Compute { op, .. } => outputs[0] = op.evaluate([inputs[0], inputs[1], inputs[2]]),
            Inst::Load { access, .. } | Inst::Store { access, .. } | Inst::Atomic { access, .. } => {
                return self.access_element(inst, self.task.access(*access), inputs, outputs);
            }
            Inst::Reduce { reduction, turn, .. } => {
                // SAFETY: the context has an accumulator for each reduction, and the verifier checked the number.
                let accumulator = unsafe { &mut *self.accumulators.add(*reduction as usize) };
                let turn = turn.map(|_| inputs[1] as usize);
                accumulator.combine(&self.task.reductions()[*reduction as usize], turn, inputs[0]);
            }
            Inst::Keep { site, value, .. } => {
                let (position, column) = (inputs[0] as i32, self.tape_column(inst, lane));
                if !self.tape.holds(position, column.lanes)
                    && let Err(error) = self.tape.grow(position, column.lanes, self.budget)
                {
                    return self.fail(Fault::Tape { site: *site, error });
                }
                self.tape.write(position, column, self.task.register(*value).ty.size(), inputs[1]);
            }
            Inst::Recall { dst, .. } => {
                let size = self.task.register(*dst).ty.size();
                outputs[0] = self.tape.read(inputs[0] as i32, self.tape_column(inst, lane), size);
            }
            Inst::Print { site, .. } if self.events.warned_sites.contains(site) => {}
            Inst::Print { site, values, .. } => {
                self.events.warned_sites.extend(Some(*site).filter(|site| site & WARNING_SITE != 0));
                let site = site & !WARNING_SITE;
                let (words, order) = (&inputs[..values.len()], (self.chunk_begin, inputs[values.len()] as i32));
                match &mut self.events.observer {
                    Some(observer) => observer.print(site, words),
                    None => self.events.lines.push(Line { order, site, words: words.into() }),
                }
                if self.events.observer.as_ref().is_some_and(|observer| observer.has_failed()) {
                    return self.fail(Fault::Interrupted);
                }
            }
            Inst::Call { function, site, arguments, .. } => {
                return self.call(*function, *site, &inputs[..arguments.len()], outputs);
            }
            Inst::Fail { cause, site, values, .. } => {
                return self.fail(Fault::Failed { cause: *cause, site: *site, words: inputs[..values.len()].to_vec() });
            }
            _ => unreachable!("`{}` has no reference semantics for one lane", inst.name()),
        }
        Exit::Finished
    }

    fn tape_column(&self, inst: &Inst, lane: usize) -> Column {
        let in_batch = Column { lane: self.tape.first_lane as usize + lane, lanes: self.tape.lanes as usize };
        inst.mask().map_or(Column::SCALAR, |_| in_batch)
    }

    fn access_element(&mut self, inst: &Inst, access: &Access, inputs: &[u64], outputs: &mut [u64]) -> Exit {
        let (indices, values) = inputs.split_at(access.index_count());
        let link = access.block.map(|_| indices[access.axes.len()]);
        let indices = indices.iter().map(|&index| index as u32);
        let Some(offset) = self.locate(access, indices.clone()) else {
            outputs.fill(0);
            return self.stray(access, indices);
        };
        if link == Some(0) {
            outputs.fill(0);
            return Exit::Finished;
        }
        let offset = offset.wrapping_add(link.unwrap_or(0));
        for (number, component) in access.components.iter().enumerate() {
            let value = || Scalar::from_word(access.cell, values[number]);
            // SAFETY: the indices are in range and any link is active, so by the verifier's proof the cell is aligned
            // and inside its slot or its block.
            unsafe {
                let cell =
                    (*self.bases.add(access.slot as usize)).wrapping_add(offset.wrapping_add(*component) as usize);
                match inst {
                    Inst::Load { .. } => outputs[number] = read_cell(cell, access.cell).word(),
                    Inst::Atomic { op, .. } => {
                        let guard = Scalar::from_word(access.cell, values[number + usize::from(op.is_guarded())]);
                        let old = update_cell(cell, *op, [value(), guard], self.concurrent);
                        outputs.get_mut(number).into_iter().for_each(|output| *output = old.word());
                    }
                    _ => write_cell(cell, value()),
                }
            }
        }
        Exit::Finished
    }

    /// Records that an access was out of range.
    #[cold]
    pub(crate) fn stray(&mut self, access: &Access, indices: impl Iterator<Item = u32>) -> Exit {
        if self.task.is_strict() {
            return self.fail(Fault::OutOfRange(self.describe(access, indices)));
        }
        if self.events.strays.iter().all(|stray| stray.site != access.site) {
            let report = self.describe(access, indices);
            self.events.strays.push(report);
        }
        Exit::Finished
    }

    fn describe(&self, access: &Access, indices: impl Iterator<Item = u32>) -> OutOfRange {
        let axes = access.axes.iter().enumerate().map(|(number, &axis)| {
            self.dimension(access, number).map_or(axis, |given| Axis { extent: given.extent, ..axis })
        });
        OutOfRange { site: access.site, indices: indices.map(|index| index as i32).zip(axes).collect() }
    }
}

pub(super) struct Row {
    pub register: Register,
    pub address: *mut u8,
}

impl Row {
    fn lane_address(&self, lane: usize) -> *mut u8 {
        let step = if self.register.class == Class::Varying { self.register.ty.size() } else { 0 };
        self.address.wrapping_add(lane * step)
    }

    /// # Safety
    /// The address must be that of an aligned scalar, or of a row with this lane if the register is varying.
    pub unsafe fn read(&self, lane: usize) -> u64 {
        let address = self.lane_address(lane);
        let step = self.register.class.stride().unwrap_or(0).wrapping_mul(lane as i32);
        // SAFETY: the caller vouches that the row has this lane.
        unsafe {
            match self.register.ty.size() {
                4 => u64::from(address.cast::<u32>().read().wrapping_add_signed(step)),
                _ => address.cast::<u64>().read(),
            }
        }
    }

    /// # Safety
    /// As for [`Self::read`].
    pub unsafe fn write(&self, lane: usize, word: u64) {
        let address = self.lane_address(lane);
        // SAFETY: the caller vouches that the row has this lane.
        unsafe {
            match self.register.ty.size() {
                4 => address.cast::<u32>().write(word as u32),
                _ => address.cast::<u64>().write(word),
            }
        }
    }
}
