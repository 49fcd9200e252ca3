//! Decides how wide a batch is: which vectors it takes, and whether two of them.
//!
//! A CPU overlaps short batches by itself. It cannot overlap the rounds of an inner loop, or see past a long chain
//! of instructions that wait for each other; then a second, independent vector fills the idle time, even if some
//! values must be spilled. Elsewhere it only costs registers, code, and empty lanes at the end of each row.

use fajin_vm::bytecode::{Class, Count, Form, Inst, Op, PARTIALS, Reg, Ty, VerifiedTask};

/// A chain of fewer cycles than this overlaps with the next batch's.
const LONG_CHAIN: u32 = 100;
/// An inner loop with more instructions than this keeps sixteen lanes busy. If its lanes leave at different times,
/// thirty-two would only idle more.
const BUSY_LOOP: u32 = 48;
/// So does one of this length that gathers, whatever the width: it has too many values for a second vector.
const LONG_GATHERING_LOOP: u32 = 300;
/// Lanes that are refilled idle no more in a wider batch, but so many instructions have too many values for it.
const LONGEST_REFILLED: usize = 400;
const INSTRUCTIONS_PER_CYCLE: u32 = 3;
/// A clamped or wrapped index gathers at the ends of each row. In a row up to this long, gathering twice as many
/// lanes there costs more than wider vectors save.
const CLAMPED_ROW: u32 = 128;
/// Narrower vectors are always paired. They come with 32 registers, and often on cores that run in order.
const FEWEST_LANES: usize = 8;

/// Whether the task is likely to fill more than eight lanes.
pub fn gains_from_sixteen_lanes(task: &VerifiedTask) -> bool {
    let is_short = task
        .parallel()
        .is_some_and(|parallel| matches!(parallel.iterations, Count::Fixed(..=8)) && task.form() != Form::Inner);
    let has_lanes = task.insts().iter().any(|inst| matches!(inst, Inst::Lanes { .. }));
    let is_clamped = task.insts().iter().any(|inst| {
        matches!(inst, Inst::Load { access, indices, .. } if task.access(*access).likely_contiguous
            && indices.iter().any(|&index| task.register(index).class == Class::Varying))
    });
    has_lanes && !is_short && longest_row(task).is_none_or(|extent| extent > if is_clamped { CLAMPED_ROW } else { 8 })
}

/// The greatest extent along which a linear index walks, if all are known. A loop seldom runs past it.
fn longest_row(task: &VerifiedTask) -> Option<u32> {
    let mut longest = None;
    for inst in task.insts() {
        if let Inst::Load { access, indices, .. }
        | Inst::Store { access, indices, .. }
        | Inst::Atomic { access, indices, .. } = inst
        {
            let access = task.access(*access);
            for (number, (&index, axis)) in indices.iter().zip(&access.axes).enumerate() {
                if matches!(task.register(index).class, Class::Linear { .. }) {
                    longest = longest.max(Some(task.dimension(access, number).is_none().then_some(axis.extent)?));
                }
            }
        }
    }
    longest
}

/// Of the `Lanes` at `start`, with vectors of so many lanes.
pub fn gains_from_pairing(task: &VerifiedTask, start: u32, lanes: usize) -> bool {
    if lanes < FEWEST_LANES {
        return true;
    }
    let body = &task.insts()[start as usize + 1..task.partner(start) as usize];
    if task.form() == Form::Skewed {
        return lanes < Form::Skewed.band() as usize;
    }
    // A float's partials would otherwise have to take turns.
    if lanes < PARTIALS && body.iter().any(|inst| matches!(inst, Inst::Fold { ty, .. } if ty.is_float())) {
        return true;
    }
    let is_varying = |reg: Reg| task.register(reg).class == Class::Varying;
    let mut ready_at = vec![0; task.registers().len()];
    let (mut chain, mut work, mut values, mut wide_values) = (0, 0, 0, 0);
    let (mut divergent_end, mut work_in_divergent_loops, mut gathers_in_one) = (0, 0, false);
    for (position, inst) in (start + 1..).zip(body) {
        let (latency, instructions) = match inst {
            Inst::Compute { op, dst, .. } if is_varying(*dst) => (latency(*op), 1),
            Inst::Merge { .. } => (1, 1),
            Inst::Load { indices, dsts, .. } if indices.iter().copied().any(is_varying) => {
                gathers_in_one |= position < divergent_end;
                (25, 16 + 3 * dsts.len())
            }
            Inst::Store { indices, values, .. } | Inst::Atomic { indices, values, .. }
                if indices.iter().copied().any(is_varying) =>
            {
                (0, 32 * values.len())
            }
            Inst::Load { dsts: element, .. } | Inst::Store { values: element, .. } => (0, 4 * element.len()),
            _ => (0, 0),
        };
        let mut ready = latency;
        inst.each_read(|reg| ready = ready.max(ready_at[reg.index()] + latency));
        inst.each_write(|reg| {
            ready_at[reg.index()] = ready;
            values += u32::from(is_varying(reg));
            wide_values += u32::from(is_varying(reg) && task.register(reg).ty.size() == 8);
        });
        (chain, work) = (chain.max(ready), work + instructions as u32);
        if let Inst::Loop {} = inst
            && position > divergent_end
            && is_divergent(task, position)
        {
            divergent_end = task.partner(position);
        }
        work_in_divergent_loops += if position < divergent_end { instructions as u32 } else { 0 };
    }
    // 64-bit lanes take two registers already.
    let is_narrow = 2 * wide_values < values;
    let has_loop = body.iter().any(|inst| matches!(inst, Inst::Loop {}));
    let is_busy = match task.form() {
        Form::Refill | Form::Agreeing => body.len() > LONGEST_REFILLED,
        _ if lanes >= 16 => work_in_divergent_loops > BUSY_LOOP,
        _ => gathers_in_one && work_in_divergent_loops > LONG_GATHERING_LOOP,
    };
    is_narrow && !is_busy && (has_loop || chain >= LONG_CHAIN.max(work / INSTRUCTIONS_PER_CYCLE))
}

/// Whether the `Loop` at `start` runs until its last lane leaves.
fn is_divergent(task: &VerifiedTask, start: u32) -> bool {
    let mut depth = 0;
    task.insts()[start as usize + 1..task.partner(start) as usize].iter().any(|inst| {
        match inst {
            Inst::Block {} | Inst::Loop {} => depth += 1,
            Inst::End {} => depth -= 1,
            _ => {}
        }
        matches!(*inst, Inst::Guard { depth: left, condition } if left >= depth && task.register(condition).class == Class::Varying)
    })
}

/// In cycles, roughly.
fn latency(op: Op) -> u32 {
    match op {
        Op::DivF32 | Op::DivF64 | Op::SqrtF32 | Op::SqrtF64 => 13,
        Op::DivI32 | Op::DivU32 | Op::FloorDivI32 => 25,
        Op::MulI32 | Op::MulHighU32 | Op::F32ToI32 => 5,
        _ if op == Op::select(op.result()) => 1,
        _ if matches!(op.result(), Ty::F32 | Ty::F64) => 3,
        _ => 1,
    }
}
