//! Removes the moves that leaving SSA made, where two registers can be one, and numbers what is left densely.

use fajin_vm::bytecode::{Inst, Lifetime, Reg, Register};

pub(super) fn coalesce(mut insts: Vec<Inst>, registers: &[Register]) -> (Vec<Inst>, Vec<Register>) {
    continue_in_source(&mut insts, registers);
    compute_in_destination(&mut insts, registers);
    insts.retain(|inst| !matches!(inst, Inst::Move { dst, src } if dst == src));

    let (mut numbers, mut kept) = (vec![None; registers.len()], Vec::new());
    for inst in &mut insts {
        inst.rename_registers(|reg| {
            *numbers[reg.index()].get_or_insert_with(|| {
                kept.push(registers[reg.index()]);
                Reg(kept.len() as u32 - 1)
            })
        });
    }
    (insts, kept)
}

fn identity(registers: &[Register]) -> Vec<Reg> {
    (0..registers.len() as u32).map(Reg).collect()
}

/// A register that is born as a copy of one that dies there takes its place.
fn continue_in_source(insts: &mut [Inst], registers: &[Register]) {
    let lifetimes = Lifetime::of(insts, registers.len());
    let mut names = identity(registers);
    let mut read_only = [None; 2];
    for (position, inst) in (0..).zip(insts) {
        match *inst {
            Inst::Lanes { index, mask, .. } => read_only = [Some(index), Some(mask)],
            Inst::Move { dst, src }
                if registers[dst.index()] == registers[src.index()]
                    && lifetimes[dst.index()].is_some_and(|born| born.first == position)
                    && lifetimes[src.index()].is_some_and(|dying| dying.last == position)
                    && !read_only.contains(&Some(src)) =>
            {
                names[dst.index()] = names[src.index()];
            }
            _ => {}
        }
        inst.rename_registers(|reg| names[reg.index()]);
    }
}

/// A value that is computed and then moved is computed in place, if the destination is not needed in between.
fn compute_in_destination(insts: &mut [Inst], registers: &[Register]) {
    let lifetimes = Lifetime::of(insts, registers.len());
    let mut names = identity(registers);
    let mut last_mention = vec![0; registers.len()];
    let mut straight_from = 0;
    for (position, inst) in (0..).zip(&*insts) {
        match *inst {
            Inst::Move { dst, src } if registers[dst.index()] == registers[src.index()] => {
                if let Some(Lifetime { first, last, writes: 1 }) = lifetimes[src.index()]
                    && last == position
                    && first >= straight_from.max(last_mention[dst.index()])
                    && matches!(insts[first as usize], Inst::Compute { .. })
                {
                    names[src.index()] = dst;
                }
            }
            Inst::Block {}
            | Inst::Loop {}
            | Inst::Lanes { .. }
            | Inst::End {}
            | Inst::Leave { .. }
            | Inst::Guard { .. } => {
                straight_from = position;
            }
            _ => {}
        }
        inst.each_read(|reg| last_mention[reg.index()] = position);
        inst.each_write(|reg| last_mention[reg.index()] = position);
    }
    insts.iter_mut().for_each(|inst| inst.rename_registers(|reg| names[reg.index()]));
}
