//! Turns a verified task into steps: lays out the register file, picks each handler, and resolves jumps.

use std::collections::BTreeMap;

use smallvec::SmallVec;

use super::cell::{Cell, with_cell, with_number};
use super::memory::Plan;
use super::vector_unit::{Body, VectorUnit};
use super::{BLOCK, Handler, Source, Step, compute, control, memory, partials, tape};
use crate::bytecode::{Access, Class, Inst, Op, Reduction, Reg, Slot, VerifiedTask};

/// The rows should fit in the L1 cache, beside the data that streams through it.
const ROW_BUDGET_BYTES: usize = 28 << 10;
const BATCH_LANES: std::ops::RangeInclusive<usize> = 64..=512;
/// A divergent loop runs until its last lane leaves, so long batches waste more than they save in dispatch.
const DIVERGENT_BATCH_LANES: usize = 256;

pub(crate) struct Program {
    pub(super) steps: Vec<Step>,
    pub(super) plans: Vec<Plan>,
    pub(super) constants: Vec<(Reg, u64)>,
    /// Each register's word or row.
    pub(super) offsets: Vec<u32>,
    pub(super) file_bytes: usize,
    /// Lanes in a batch, a multiple of [`BLOCK`].
    pub(super) batch: usize,
}

impl Program {
    pub fn new(task: &VerifiedTask) -> Self {
        let narrowing: Vec<u32> =
            (0..).zip(task.insts()).filter(|(_, inst)| task.narrows(inst)).map(|(at, _)| at).collect();
        let has_divergent_loop = narrowing.iter().any(|&at| task.insts()[task.partner(at) as usize] == Inst::Loop {});
        let most_lanes = if task.insts().iter().any(|inst| inst.uses_tape() || matches!(inst, Inst::Find { .. })) {
            // Each lane has a tape, which may be long; and a search wastes the lanes after the one that it finds.
            *BATCH_LANES.start()
        } else if has_divergent_loop {
            DIVERGENT_BATCH_LANES
        } else {
            *BATCH_LANES.end()
        };

        let (rows, lane_bytes) = pack_rows(task);
        let batch = (ROW_BUDGET_BYTES / lane_bytes.max(1) / BLOCK * BLOCK).clamp(*BATCH_LANES.start(), most_lanes);
        // A construct's word of state is numbered by its depth, after the words of the registers.
        let words = task.registers().len() + task.insts().iter().filter(|inst| inst.opens_construct()).count();
        let first_row = (8 * words.max(1)).next_multiple_of(64);
        let offset =
            |(number, row): (usize, &Option<usize>)| row.map_or(8 * number, |row| first_row + row * batch) as u32;
        let constants = (0..).zip(task.registers()).filter_map(|(number, register)| match register.class {
            Class::Constant(word) => Some((Reg(number), word)),
            _ => None,
        });
        let spare_row = first_row + lane_bytes * batch;
        let program = Self {
            steps: Vec::with_capacity(task.insts().len() + 1),
            plans: Vec::new(),
            constants: constants.collect(),
            offsets: rows.iter().enumerate().map(offset).collect(),
            file_bytes: spare_row + size_of::<u32>() * batch,
            batch,
        };
        let mut translator = Translator {
            task,
            unit: VectorUnit::detect(),
            program,
            narrowing,
            spare_row: spare_row as u32,
            open: Vec::new(),
            folds: BTreeMap::new(),
        };
        (0..).zip(task.insts()).for_each(|(position, inst)| translator.translate(position, inst));
        translator.push::<control::Finish>(&[]);
        translator.program
    }
}

/// Gives each varying register a row, as an offset for a batch of one lane, and returns the size of all rows.
fn pack_rows(task: &VerifiedTask) -> (Vec<Option<usize>>, usize) {
    let lifetimes = task.lifetimes();
    let mut dying = vec![SmallVec::<[Reg; 4]>::new(); task.insts().len()];
    let mut rows = vec![None; lifetimes.len()];
    // By lane size. The row that was freed last is the likeliest to be in the cache.
    let mut free: [Vec<usize>; 2] = Default::default();
    let mut lane_bytes = 0;
    let size = |reg: Reg| task.register(reg).ty.size();
    for (position, inst) in task.insts().iter().enumerate() {
        let release = |regs: &mut SmallVec<[Reg; 4]>, free: &mut [Vec<usize>; 2], rows: &[Option<usize>]| {
            regs.drain(..).for_each(|reg| free[size(reg) / 8].extend(rows[reg.index()]));
        };
        // These read each block before they write it, so the result may take an operand's row.
        if matches!(inst, Inst::Compute { .. } | Inst::Move { .. }) {
            release(&mut dying[position], &mut free, &rows);
        }
        inst.each_write(|reg| {
            if let (Class::Varying, None, Some(lifetime)) =
                (task.register(reg).class, rows[reg.index()], lifetimes[reg.index()])
            {
                rows[reg.index()] = free[size(reg) / 8].pop().or_else(|| {
                    lane_bytes += size(reg);
                    Some(lane_bytes - size(reg))
                });
                dying[lifetime.last as usize].push(reg);
            }
        });
        release(&mut dying[position], &mut free, &rows);
    }
    (rows, lane_bytes)
}

/// None for the rarer ones in the C library, which leaves them to the general handlers.
fn walking<C: Cell>(unit: VectorUnit, is_load: bool, components: usize) -> Option<Handler> {
    fn of_size<C: Cell, const N: usize>(unit: VectorUnit, is_load: bool) -> Option<Handler> {
        if const { cfg!(fajin_small) && !C::IS_WORD && (N > 1 || size_of::<C>() < 4) } {
            None
        } else if is_load {
            Some(unit.handler::<memory::WalkingLoad<C, N>>())
        } else {
            Some(unit.handler::<memory::WalkingStore<C, N>>())
        }
    }
    [of_size::<C, 1>, of_size::<C, 2>, of_size::<C, 3>, of_size::<C, { memory::MOST_INTERLEAVED }>][components - 1](
        unit, is_load,
    )
}

struct Construct {
    position: u32,
    first_step: u32,
    /// The steps that jump out of it.
    leavers: Vec<usize>,
    /// Those that end a `Lanes` with all its batches.
    finders: Vec<usize>,
    state: u32,
    narrows: bool,
}

struct Translator<'a> {
    task: &'a VerifiedTask,
    unit: VectorUnit,
    program: Program,
    /// The positions of the guards with a varying condition.
    narrowing: Vec<u32>,
    /// Takes the cells that a load reads only because they lie between those that it wants.
    spare_row: u32,
    open: Vec<Construct>,
    /// By position, the partials of each `Fold` in the open `Lanes`.
    folds: BTreeMap<u32, u32>,
}

/// Pushes a handler that is generic in the width of a register's lanes.
macro_rules! push_sized {
    ($translator:expr, $module:ident::$handler:ident, $reg:expr, $operands:expr) => {
        match $translator.task.register($reg).ty.size() {
            4 => $translator.push::<$module::$handler<u32>>($operands),
            _ => $translator.push::<$module::$handler<u64>>($operands),
        }
    };
}

impl Translator<'_> {
    fn push<B: Body>(&mut self, operands: &[u32]) {
        self.push_handler(self.unit.handler::<B>(), operands);
    }

    /// Spare operands are 0, which is a word that can be read.
    fn push_handler(&mut self, handler: Handler, given: &[u32]) {
        let mut operands = [0; 4];
        operands[..given.len()].copy_from_slice(given);
        self.program.steps.push(Step { handler, operands });
    }

    fn next_step(&self) -> u32 {
        self.program.steps.len() as u32
    }

    fn at(&self, reg: Reg) -> u32 {
        self.program.offsets[reg.index()]
    }

    fn is_varying(&self, reg: Reg) -> bool {
        self.task.register(reg).class == Class::Varying
    }

    fn translate(&mut self, position: u32, inst: &Inst) {
        match *inst {
            Inst::Compute { op, dst, ref args } => self.compute(op, dst, args),
            Inst::Merge { dst, src, mask } => {
                self.compute(Op::select(self.task.register(dst).ty), dst, &[mask, src, dst])
            }
            Inst::Move { dst, src } => self.copy(dst, src),
            Inst::Declare { .. } => {}
            Inst::Get { word, dst } => self.push::<control::Get>(&[self.at(dst), word]),
            Inst::Extent { dimension, dst } => self.push::<control::Extent>(&[self.at(dst), dimension]),
            Inst::Set { word, src } => self.push::<control::Set>(&[self.at(src), word]),
            Inst::Chunk { begin, end } => self.push::<control::Chunk>(&[self.at(begin), self.at(end)]),
            Inst::Load { access, ref indices, .. }
            | Inst::Store { access, ref indices, .. }
            | Inst::Atomic { access, ref indices, .. } => self.access(position, inst, access, indices),
            Inst::Reduce { reduction, value, mask: Some(mask), .. } => {
                let Reduction { op, ty, .. } = self.task.reductions()[reduction as usize];
                let operands = [reduction, self.at(value), partials::how(op, self.is_varying(value)), self.at(mask)];
                with_number!(ty, |T| self.push::<partials::Reduce<T>>(&operands));
            }
            Inst::Fold { op, ty, value, mask, .. } => {
                let how = partials::how(op, self.is_varying(value));
                let operands = [self.folds[&position], self.at(value), how, self.at(mask)];
                with_number!(ty, |T| self.push::<partials::Fold<T>>(&operands));
            }
            Inst::Rank { ranks, count, mask } => {
                self.push::<partials::Rank>(&[ranks, count, mask].map(|reg| self.at(reg)))
            }
            Inst::Greatest { dst, value, mask } => {
                self.push::<partials::Greatest>(&[dst, value, mask].map(|reg| self.at(reg)))
            }
            Inst::Find { found, mask } => {
                let lanes = self.open.last_mut().expect("constructs were verified");
                lanes.finders.push(self.program.steps.len());
                let Inst::Lanes { index, .. } = self.task.insts()[lanes.position as usize] else { unreachable!() };
                self.push::<control::Find>(&[0, self.at(index), self.at(found), self.at(mask)]);
            }
            Inst::Activate { dst, link, mask, .. } => {
                match mask {
                    None => self.push::<memory::PassLink>(&[self.at(dst), self.at(link)]),
                    Some(mask) => {
                        let operands = [self.at(dst), self.at(link), self.is_varying(link).into(), self.at(mask)];
                        self.push::<memory::PassLinks>(&operands)
                    }
                }
                self.by_reference(position, inst);
            }
            Inst::Deactivate { .. } | Inst::Reduce { .. } | Inst::Call { .. } | Inst::Print { .. } => {
                self.by_reference(position, inst)
            }
            Inst::Keep { position: at, value, mask, .. } => {
                let operands = self.tape_operands(at, value, mask);
                match mask {
                    Some(_) => push_sized!(self, tape::Keep, value, &operands),
                    None => push_sized!(self, tape::KeepWord, value, &operands),
                }
                self.by_reference(position, inst);
            }
            Inst::Recall { dst, position: at, mask } => {
                let operands = self.tape_operands(at, dst, mask);
                match mask {
                    Some(_) => push_sized!(self, tape::Recall, dst, &operands),
                    None => push_sized!(self, tape::RecallWord, dst, &operands),
                }
            }
            Inst::Fail { when, .. } => {
                self.push::<control::SkipUnlessAny>(&[self.at(when), self.is_varying(when).into()]);
                self.by_reference(position, inst);
            }
            Inst::Block {} | Inst::Loop {} | Inst::Lanes { .. } => self.open(position, inst),
            Inst::End {} => self.close(),
            Inst::Leave { depth } | Inst::Guard { depth, .. } => {
                let target = self.open.len() - 1 - depth as usize;
                self.open[target].leavers.push(self.program.steps.len());
                match *inst {
                    Inst::Guard { condition, .. } if self.is_varying(condition) => {
                        self.push::<control::Narrow>(&[0, self.at(condition)])
                    }
                    Inst::Guard { condition, .. } => self.push::<control::JumpUnless>(&[0, self.at(condition)]),
                    _ => self.push::<control::Jump>(&[]),
                }
            }
        }
    }

    fn compute(&mut self, op: Op, dst: Reg, args: &[Reg]) {
        let (mut operands, mut varying) = ([self.at(dst), 0, 0, 0], 0);
        for (number, &arg) in args.iter().enumerate() {
            operands[number + 1] = self.at(arg);
            varying |= u8::from(self.is_varying(arg)) << number;
        }
        if op.mends_rare_lanes() && varying == 0b111 {
            push_sized!(self, compute::SkipMending, dst, &[operands[0], operands[1], operands[3]]);
        }
        operands[0] = compute::result_operand(operands[0], varying);
        self.push_handler(compute::for_op(self.unit, op, varying), &operands);
    }

    fn copy(&mut self, dst: Reg, src: Reg) {
        let (to, from) = (self.at(dst), self.at(src));
        match self.task.register(src).class {
            _ if to == from => {}
            _ if !self.is_varying(dst) => self.push::<compute::CopyWord>(&[to, from]),
            Class::Linear { stride } => self.push::<compute::Spread>(&[to, from, stride as u32]),
            _ => push_sized!(self, compute::CopyRow, dst, &[to, from, self.is_varying(src).into()]),
        }
    }

    fn tape_operands(&self, position: Reg, value: Reg, mask: Option<Reg>) -> [u32; 4] {
        let flag = |reg, flag| if self.is_varying(reg) { flag } else { 0 };
        let varying = flag(position, tape::POSITION_VARIES) | flag(value, tape::VALUE_VARIES);
        [self.at(position), self.at(value), mask.map_or(0, |mask| self.at(mask)), varying]
    }

    fn by_reference(&mut self, position: u32, inst: &Inst) {
        self.push::<control::ByReference>(&[position, inst.mask().is_some_and(|mask| self.is_varying(mask)).into()]);
    }

    fn access(&mut self, position: u32, inst: &Inst, access: u32, indices: &[Reg]) {
        let access = self.task.access(access);
        let is_huge = match self.task.slot(access) {
            Slot::View(view) => view.is_huge,
            _ => self.task.room(access) > u32::MAX.into(),
        };
        let (indices, link) = indices.split_at(access.axes.len());
        let link = link.first().map(|&reg| Source { offset: self.at(reg), varying: self.is_varying(reg) });
        let indices: SmallVec<_> =
            indices.iter().map(|&index| (self.at(index), self.task.register(index).class)).collect();
        let mut results = SmallVec::new();
        inst.each_write(|reg| results.push(self.at(reg)));
        let whole =
            matches!(inst, Inst::Load { mask: Some(_), .. }).then(|| self.with_gaps_filled(access, &indices)).flatten();
        if let Some(whole) = &whole {
            let row_of = |cell| access.components.iter().position(|wanted| wanted == cell).map(|at| results[at]);
            results = whole.components.iter().map(|cell| row_of(cell).unwrap_or(self.spare_row)).collect();
        }
        let mut plan = Plan::new(self.task, whole.as_ref().unwrap_or(access), indices, link);
        plan.results = results;
        plan.mask = inst.mask().map_or(0, |mask| self.at(mask));
        if let Inst::Store { values, .. } | Inst::Atomic { values, .. } = inst {
            plan.values =
                values.iter().map(|&reg| Source { offset: self.at(reg), varying: self.is_varying(reg) }).collect();
        }
        let unit = self.unit;
        let handler = match (inst, inst.mask()) {
            (Inst::Atomic { .. }, None) => None,
            (_, None) => Some(with_cell!(access.cell, |C| unit.handler::<memory::Single<C>>())),
            _ if is_huge => None,
            (Inst::Atomic { op, .. }, _) => {
                plan.op = *op;
                with_number!(access.cell, |T| unit.handler::<memory::Atomic<T>>())
            }
            (Inst::Load { .. }, _) => Some(with_cell!(access.cell, |C| unit.handler::<memory::Load<C>>())),
            _ => Some(with_cell!(access.cell, |C| unit.handler::<memory::Store<C>>())),
        };
        if let Some(handler) = handler {
            let number = self.program.plans.len() as u32;
            if let (Inst::Load { .. } | Inst::Store { .. }, Some(components)) = (inst, plan.walking_components()) {
                let is_load = matches!(inst, Inst::Load { .. });
                if let Some(walking) = with_cell!(access.cell, |C| walking::<C>(unit, is_load, components)) {
                    self.push_handler(walking, &[number]);
                }
            }
            if matches!(inst, Inst::Atomic { .. }) && plan.counts_tickets() {
                self.push::<memory::Tickets>(&[number]);
            }
            self.push_handler(handler, &[number]);
            self.program.plans.push(plan);
        }
        if handler.is_none() || inst.mask().is_none() {
            self.by_reference(position, inst);
        }
    }

    /// For a load of some cells of small, neighbouring elements: one of all their cells, which can move whole vectors.
    fn with_gaps_filled(&self, access: &Access, indices: &[(u32, Class)]) -> Option<Access> {
        let ((axis, (_, class)), size) = (access.axes.last().zip(indices.last())?, access.cell.size() as u64);
        let may_walk = class.stride() == Some(1) || (*class == Class::Varying && access.likely_contiguous);
        let cells = axis.stride / size;
        let has_gaps = (access.components.len() as u64 + 1..=memory::MOST_INTERLEAVED as u64).contains(&cells);
        let is_fixed = self.task.dimension(access, 0).is_none() && !self.task.loads_links(access);
        if !(may_walk && has_gaps && is_fixed && size == 4 && axis.stride.is_multiple_of(size)) {
            return None;
        }
        let first = access.components[0].min(self.task.room_of_element(access).checked_sub(axis.stride)? / size * size);
        let components: SmallVec<_> = (0..cells).map(|cell| first + cell * size).collect();
        let has_each_once = access.components.is_sorted_by(|a, b| a < b)
            && access.components.iter().all(|cell| components.contains(cell));
        has_each_once.then(|| Access { components, ..access.clone() })
    }

    fn open(&mut self, position: u32, inst: &Inst) {
        let state = 8 * (self.task.registers().len() + self.open.len()) as u32;
        let next_narrowing = self.narrowing.get(self.narrowing.partition_point(|&at| at < position));
        let narrows = self.is_in_lanes() && next_narrowing.is_some_and(|&at| at < self.task.partner(position));
        if narrows {
            self.push::<control::SaveBlocks>(&[state]);
        }
        if let Inst::Lanes { index, mask, start, end } = *inst {
            self.start_folds(position);
            self.push::<compute::CopyWord>(&[self.at(index), self.at(start)]);
            self.push::<compute::CopyWord>(&[state, self.at(end)]);
            self.push::<control::FirstBatch>(&[0, self.at(index), state, self.at(mask)]);
        }
        let (leavers, finders) = Default::default();
        self.open.push(Construct { position, first_step: self.next_step(), leavers, finders, state, narrows });
    }

    fn is_in_lanes(&self) -> bool {
        self.open.iter().any(|outer| matches!(self.task.insts()[outer.position as usize], Inst::Lanes { .. }))
    }

    fn start_folds(&mut self, lanes: u32) {
        for position in lanes..self.task.partner(lanes) {
            let Inst::Fold { op, ty, .. } = self.task.insts()[position as usize] else { continue };
            let (partials, identity) = (self.program.file_bytes as u32, op.identity(ty).word());
            self.program.file_bytes += BLOCK * ty.size();
            self.folds.insert(position, partials);
            let operands = [partials, identity as u32, (identity >> 32) as u32];
            with_number!(ty, |T| self.push::<partials::StartFold<T>>(&operands));
        }
    }

    fn end_folds(&mut self) {
        for (position, partials) in std::mem::take(&mut self.folds) {
            let Inst::Fold { op, ty, total, .. } = self.task.insts()[position as usize] else { continue };
            with_number!(ty, |T| self.push::<partials::EndFold<T>>(&[partials, self.at(total), op as u32]));
        }
    }

    fn close(&mut self) {
        let Construct { position, first_step, leavers, finders, state, narrows } =
            self.open.pop().expect("constructs were verified");
        let mut landing = self.next_step();
        match self.task.insts()[position as usize] {
            Inst::Loop {} => {
                self.push::<control::Repeat>(&[
                    first_step,
                    landing + 1 - first_step,
                    position,
                    self.is_in_lanes().into(),
                ]);
                landing += 1;
            }
            Inst::Lanes { index, mask, .. } => {
                self.push::<control::NextBatch>(&[first_step, self.at(index), state, self.at(mask)]);
                self.end_folds();
                let after = self.next_step();
                for step in finders.into_iter().chain([first_step as usize - 1]) {
                    self.program.steps[step].operands[0] = after;
                }
            }
            _ => {}
        }
        if narrows {
            self.push::<control::RestoreBlocks>(&[state]);
        }
        leavers.into_iter().for_each(|leaver| self.program.steps[leaver].operands[0] = landing);
    }
}
