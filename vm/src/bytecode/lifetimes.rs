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
        let mut lifetimes: Vec<Option<Lifetime>> = vec![None; self.registers().len()];
        let mut open_loops: Vec<u32> = Vec::new();
        for (position, inst) in (0u32..).zip(self.insts()) {
            let extend = |lifetime: &mut Lifetime| {
                let carrier = open_loops.iter().find(|&&start| start > lifetime.first);
                lifetime.last = lifetime.last.max(carrier.map_or(position, |&start| self.partner(start)));
            };
            inst.each_read(|reg: Reg| lifetimes[reg.index()].iter_mut().for_each(extend));
            inst.each_write(|reg| {
                let lifetime = lifetimes[reg.index()].get_or_insert(Lifetime { first: position, last: 0, writes: 0 });
                lifetime.writes += 1;
                extend(lifetime);
            });
            match inst {
                Inst::Loop {} | Inst::Lanes { .. } => open_loops.push(position),
                Inst::End {} if open_loops.last() == Some(&self.partner(position)) => drop(open_loops.pop()),
                _ => {}
            }
        }
        lifetimes
    }
}
