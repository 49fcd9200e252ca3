//! For each register, the stretch of instructions over which it needs storage.

use super::{Inst, Reg, VerifiedTask};

/// Positions of instructions, both included.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Lifetime {
    /// The first write, which dominates every other mention.
    pub first: u32,
    /// The last mention, or the `End` of a loop that carries the register round.
    pub last: u32,
    pub writes: u32,
}

impl VerifiedTask {
    /// `None` for constants and for registers that nothing mentions.
    pub fn lifetimes(&self) -> Vec<Option<Lifetime>> {
        Lifetime::of(self.insts(), self.registers().len())
    }
}

impl Lifetime {
    /// As [`VerifiedTask::lifetimes`], for well-formed code that is still being worked on.
    pub fn of(insts: &[Inst], registers: usize) -> Vec<Option<Self>> {
        let mut lifetimes: Vec<Option<Self>> = vec![None; registers];
        // For each open construct that repeats, its start and the registers that it carries round.
        let mut loops: Vec<(u32, Vec<Reg>)> = Vec::new();
        let mut repeats = Vec::new();
        for (position, inst) in (0u32..).zip(insts) {
            inst.each_write(|reg| {
                lifetimes[reg.index()].get_or_insert(Self { first: position, last: position, writes: 0 }).writes += 1;
            });
            let mut mention = |reg: Reg| {
                let Some(lifetime) = &mut lifetimes[reg.index()] else { return };
                lifetime.last = position;
                if let Some((_, carried)) = loops.iter_mut().find(|(start, _)| *start > lifetime.first) {
                    carried.push(reg);
                }
            };
            inst.each_read(&mut mention);
            inst.each_write(&mut mention);
            match inst {
                Inst::Block {} => repeats.push(false),
                Inst::Loop {} | Inst::Lanes { .. } => {
                    repeats.push(true);
                    loops.push((position, Vec::new()));
                }
                Inst::End {} if repeats.pop() == Some(true) => {
                    for reg in loops.pop().into_iter().flat_map(|(_, carried)| carried) {
                        lifetimes[reg.index()].iter_mut().for_each(|lifetime| lifetime.last = position);
                    }
                }
                _ => {}
            }
        }
        lifetimes
    }
}
