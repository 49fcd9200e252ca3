//! Turns bytecode into machine IR, for any target.
//!
//! A batch of `Lanes` is one or two *groups*, each as wide as the target's vectors, and a varying instruction is
//! lowered once for each group. There is one copy of the body. It is straight code for the usual case, in which
//! every index is in range and a store's mask is full; all else branches to a cold region and comes back.

mod access;
mod activation;
mod address;
mod analysis;
mod calls;
mod cells;
mod compute;
mod control;
mod diagonal;
mod division;
mod expansion;
mod greatest;
mod induction;
mod pairing;
mod partials;
mod reference;
mod tape;
mod tickets;
mod unchecked;
mod values;
mod window;

use std::mem::offset_of;
use std::ops::Range;

use fajin_vm::ScalarType;
use fajin_vm::bytecode::{Inst, Reg, VerifiedTask};
use fajin_vm::exec::{Context, Exit, NoCode, OPERAND_ROW};

use crate::Origin;
use crate::mir::{Builder, Function, Label, VReg};
use crate::patience::Patience;
use crate::target::{Address, FRAME_CONTEXT, FRAME_HEADER, FRAME_WORDS, Select};
use analysis::Analysis;
use compute::Comparison;
use control::{Batch, Construct};
pub use pairing::gains_from_sixteen_lanes;
use values::Value;

pub fn lower<S: Select + ?Sized>(
    isa: &mut S,
    task: &VerifiedTask,
    paired_vectors: Option<bool>,
    keeps_origins: bool,
    patience: &Patience<'_>,
) -> Result<Function<S::Opcode>, NoCode> {
    let mut lowering = Lowering::new(isa, task, paired_vectors, keeps_origins);
    lowering.dispatch_resumption();
    let mut position = 0;
    while position < task.insts().len() as u32 {
        patience.check()?;
        position = lowering.lower_at(position);
    }
    Ok(lowering.finish())
}

const FIRST_FLAG: u32 = FRAME_HEADER + 4;

/// The stack frame:
///
/// | Bytes | Content |
/// |---|---|
/// | `FRAME_HEADER` | the body's arguments, and what the target keeps |
/// | four | the greatest height of a stack that was last found |
/// | one for each access | whether it has been reported as out of range in this run |
/// | `OPERAND_ROW` each | rows: scratch space for the lanes of one instruction |
/// | | spill slots |
struct Lowering<'a, S: Select + ?Sized> {
    task: &'a VerifiedTask,
    analysis: Analysis,
    paired_vectors: Option<bool>,
    isa: &'a mut S,
    position: u32,
    values: Vec<Value>,
    /// By virtual register: whether it stands for a bytecode register that is written again.
    is_variable: Vec<bool>,
    comparisons: Vec<(Reg, Comparison)>,
    constructs: Vec<Construct>,
    batch: Option<Batch>,
    folds: Vec<partials::Fold>,
    /// The entries for resuming at each `Loop` still to come, the last loop's first.
    resumptions: Vec<Label>,
    inlined: calls::Inlined,
    /// The position and axis of each index that is known to be in range in the loop that is being lowered.
    unchecked: Vec<(u32, usize)>,
    bases: Vec<VReg>,
    dimensions: Vec<address::Bounds>,
    frame: VReg,
    accumulators: VReg,
    stop_flag: VReg,
    tape: VReg,
    is_concurrent: VReg,
    stopped: Label,
    first_row: u32,
    rows: usize,
}

impl<'a, S: Select + ?Sized> Lowering<'a, S> {
    fn new(isa: &'a mut S, task: &'a VerifiedTask, paired_vectors: Option<bool>, keeps_origins: bool) -> Self {
        if keeps_origins {
            isa.code().keep_origins();
        }
        let context = isa.load(ScalarType::U64, Address::frame(FRAME_CONTEXT));
        let table = isa.load(ScalarType::U64, Address::at(context, offset_of!(Context, bases)));
        let bases = (0..task.slots().len()).map(|slot| isa.load(ScalarType::U64, Address::at(table, slot * 8)));
        let bases = bases.collect();
        let table = isa.load(ScalarType::U64, Address::at(context, offset_of!(Context, dimensions)));
        let dimensions = (0..task.dimension_count()).map(|number| address::Bounds::load(isa, table, number)).collect();
        let flags_end = FIRST_FLAG + task.accesses().len() as u32;
        for offset in (FRAME_HEADER..flags_end).step_by(8) {
            let zero = isa.code().int(0);
            isa.store(ScalarType::U64, Address::frame(offset as i32), zero);
        }
        Self {
            task,
            analysis: Analysis::new(task),
            paired_vectors,
            position: 0,
            values: vec![Value::Unborn; task.registers().len()],
            is_variable: Vec::new(),
            comparisons: Vec::new(),
            constructs: Vec::new(),
            batch: None,
            folds: Vec::new(),
            resumptions: Vec::new(),
            inlined: calls::Inlined::default(),
            unchecked: Vec::new(),
            bases,
            dimensions,
            frame: isa.load(ScalarType::U64, Address::frame(FRAME_WORDS)),
            accumulators: isa.load(ScalarType::U64, Address::at(context, offset_of!(Context, accumulators))),
            stop_flag: isa.load(ScalarType::U64, Address::at(context, offset_of!(Context, stop))),
            tape: isa.load(ScalarType::U64, Address::at(context, offset_of!(Context, tape))),
            is_concurrent: isa.load(ScalarType::U8, Address::at(context, offset_of!(Context, concurrent))),
            stopped: isa.code().label(),
            first_row: flags_end.next_multiple_of(64),
            rows: 0,
            isa,
        }
    }

    fn finish(mut self) -> Function<S::Opcode> {
        self.code().credit(Origin::Exit);
        self.isa.exit(Exit::Finished);
        self.isa.code().bind(self.stopped);
        self.isa.exit(Exit::Stopped);
        let frame_bytes = self.first_row + (self.rows * OPERAND_ROW) as u32;
        std::mem::take(self.code()).finish(frame_bytes)
    }

    fn go_to(&mut self, position: u32) {
        self.position = position;
        self.code().credit(Origin::Bytecode(position));
    }

    fn lower_all(&mut self, mut positions: Range<u32>) {
        while !positions.is_empty() {
            positions.start = self.lower_at(positions.start);
        }
    }

    /// Gives the position of the next instruction to lower.
    fn lower_at(&mut self, position: u32) -> u32 {
        self.go_to(position);
        match *self.inst() {
            Inst::Compute { op, dst, ref args } => self.compute(op, dst, args),
            Inst::Move { dst, src } => self.move_value(dst, src),
            Inst::Declare { dst } => self.declare(dst),
            Inst::Merge { dst, src, mask } => self.merge(dst, src, mask),
            Inst::Get { word, dst } => self.get(word, dst),
            Inst::Extent { dimension, dst } => {
                self.define(dst, Value::Scalar(self.dimensions[dimension as usize].extent))
            }
            Inst::Set { word, src } => self.set(word, src),
            Inst::Chunk { begin, end } => {
                for (reg, field) in [(begin, offset_of!(Context, chunk_begin)), (end, offset_of!(Context, chunk_end))] {
                    let address = self.context_field(field);
                    self.load_register(reg, address);
                }
            }
            Inst::Load { access, ref dsts, ref indices, mask } => self.load(self.site(access, indices, mask), dsts),
            Inst::Store { access, ref indices, ref values, mask }
                if let Some(index) = self.ticket_index(indices, values, mask) =>
            {
                self.store_at_tickets(self.site(access, indices, mask), index, values);
            }
            Inst::Atomic { access, ref olds, ref indices, ref values, mask, .. } if self.takes_tickets(self.inst()) => {
                self.take_tickets(self.site(access, indices, mask), values[0], olds);
            }
            Inst::Store { access, ref indices, ref values, mask } => {
                self.store(self.site(access, indices, mask), None, values, &[]);
            }
            Inst::Atomic { op, access, ref olds, ref indices, ref values, mask } => {
                self.store(self.site(access, indices, mask), Some(op), values, olds);
            }
            Inst::Reduce { reduction, value, turn, mask } => self.reduce(reduction, value, turn, mask),
            Inst::Fold { value, mask, .. } => self.fold(value, mask),
            Inst::Rank { ranks, count, mask } => self.rank(ranks, count, mask),
            Inst::Greatest { dst, value, mask } => self.greatest(dst, value, mask),
            Inst::Find { found, mask } => self.find(found, mask, self.after_lanes()),
            Inst::Keep { position, value, mask, .. } => self.keep(position, value, mask),
            Inst::Recall { dst, position, mask } => self.recall(dst, position, mask),
            Inst::Activate { dst, link, mask, .. } => self.activate(dst, link, mask),
            Inst::Print { mask, .. } | Inst::Deactivate { mask, .. } => self.effect_by_reference(mask),
            Inst::Call { function, ref results, ref arguments, mask, .. } => {
                self.call_function(function, results, arguments, mask)
            }
            Inst::Fail { when, .. } => self.fail(when),
            // A message is mostly a warning, and always far slower than a jump.
            Inst::Block {} if let &[Inst::Guard { depth: 0, condition }, Inst::Print { .. }] = self.body(position) => {
                let is_printed = self.is_true(condition);
                self.rarely(is_printed, |this| _ = this.lower_at(position + 2));
                return position + 4;
            }
            Inst::Block {} => self.open_block(),
            Inst::Loop {} => {
                self.open_loop();
                if self.lower_in_stretches() {
                    return self.task.partner(position);
                }
            }
            Inst::Lanes { index, mask, start, end } => self.open_lanes(index, mask, start, end),
            Inst::End {} => self.close_construct(),
            Inst::Leave { depth } => self.leave(depth),
            Inst::Guard { depth, condition } => self.guard(depth, condition),
        }
        position + 1
    }

    fn code(&mut self) -> &mut Builder<S::Opcode> {
        self.isa.code()
    }

    fn context_field(&mut self, offset: usize) -> Address {
        Address::at(self.isa.load(ScalarType::U64, Address::frame(FRAME_CONTEXT)), offset)
    }

    /// What a pointer in the context points to.
    fn context_pointer(&mut self, offset: usize) -> VReg {
        let field = self.context_field(offset);
        self.isa.load(ScalarType::U64, field)
    }

    fn load_register(&mut self, dst: Reg, from: Address) {
        let value = self.isa.load(cells::cell_of(self.ty(dst)), from);
        self.define(dst, Value::Scalar(value));
    }

    /// Scratch space that the next instruction, or the next report, may overwrite.
    fn row(&mut self, number: usize) -> Address {
        self.rows = self.rows.max(number + 1);
        Address::frame(self.first_row as i32).plus(number * OPERAND_ROW)
    }
}
