//! Decides which values stay in registers round a loop, and how far off a register's next use is.

use std::cmp::Reverse;

use smallvec::SmallVec;

use super::{Allocator, FEWEST_REGISTERS, bit, registers_in};
use crate::mir::{Bank, Kind, Label, Opcode, VReg};
use crate::target::{Encode, Register};

/// How many times an inner loop is taken to run.
const TRIPS: u32 = 8;
/// Marks the weight of a variable that the loop assigns, which puts it ahead of every invariant.
const ASSIGNED: u32 = 1 << 31;

pub struct OpenLoop {
    end: u32,
    /// The values that are in registers at its start.
    residents: SmallVec<[VReg; 32]>,
}

struct Demand {
    /// The values from before the loop that its hot code mentions.
    outsiders: Vec<VReg>,
    /// The most registers of each bank that its own values take at once.
    temporaries: [u32; Bank::ALL.len()],
    is_innermost: bool,
    /// Whether it calls a function, so that what it does not assign is best left at home.
    calls: bool,
}

impl<E: Encode> Allocator<'_, E> {
    pub(super) fn enter_loop(&mut self, label: Label) {
        let end = self.liveness.end_of(self.position);
        let mut residents = SmallVec::new();
        if self.reachable {
            self.release_dead();
            let demand = self.weigh_loop(end);
            for bank in Bank::ALL {
                self.seat_residents(bank, &demand);
            }
            demand.outsiders.iter().for_each(|vreg| self.weights[vreg.index()] = 0);
            residents.extend(registers_in(self.state.occupied).map(|register| self.state.content(register)));
            if demand.is_innermost && self.cold_until == 0 {
                self.out.align_loop();
            }
            self.settle_here(label);
        }
        self.loops.push(OpenLoop { end, residents });
    }

    fn weigh_loop(&mut self, end: u32) -> Demand {
        let start = self.position;
        let mut demand = Demand { outsiders: Vec::new(), temporaries: [0; _], is_innermost: true, calls: false };
        let (mut position, mut depth) = (start + 1, 0);
        while position < end {
            let inst = &self.function.insts[position as usize];
            match inst.kind {
                Kind::Cold(_) => position = self.liveness.end_of(position),
                Kind::Loop(_) => (depth, demand.is_innermost) = (depth + 1, false),
                Kind::EndLoop => depth -= 1,
                Kind::Effect(opcode) => demand.calls |= opcode.is_call(),
                _ => {}
            }
            for vreg in inst.operands.into_iter().chain([inst.result]) {
                if vreg.exists() && self.liveness.interval(vreg).start <= start {
                    let weight = &mut self.weights[vreg.index()];
                    if *weight == 0 {
                        demand.outsiders.push(vreg);
                    }
                    *weight = weight.saturating_add(TRIPS.pow(depth.min(3)));
                    *weight |= if vreg == inst.result { ASSIGNED } else { 0 };
                }
            }
            for (bank, most) in Bank::ALL.into_iter().zip(&mut demand.temporaries) {
                let own = self.liveness.pressure(position, bank) - self.liveness.pressure(start, bank);
                *most = own.max(*most as i32) as u32;
            }
            position += 1;
        }
        demand
    }

    /// Fills the registers that the loop's own values leave over with the outsiders that it mentions most.
    fn seat_residents(&mut self, bank: Bank, demand: &Demand) {
        let usable = self.usable[bank as usize];
        if usable == 0 {
            return;
        }
        let weight = |vreg: VReg| self.weights[vreg.index()];
        let mut ranked: Vec<VReg> = demand.outsiders.iter().copied().filter(|&vreg| self.bank(vreg) == bank).collect();
        let mentioned = ranked.len() as u32;
        let assigned = ranked.iter().filter(|&&vreg| weight(vreg) >= ASSIGNED).count() as u32;
        let held = registers_in(self.state.occupied & usable).map(|register| self.state.content(register));
        ranked.extend(held.filter(|&vreg| weight(vreg) == 0));
        fajin_vm::sorting::sort_by_cached_key(&mut ranked, |&vreg| {
            (Reverse(weight(vreg)), self.next_read(vreg).unwrap_or(u32::MAX))
        });

        let spare = usable.count_ones().saturating_sub(demand.temporaries[bank as usize]);
        // Those who stay at home need a register to pass through.
        let spare = if mentioned > spare { spare.saturating_sub(1) } else { spare };
        let spare = if demand.calls { 0 } else { spare };
        ranked.truncate(spare.max(assigned.min(usable.count_ones() + 1 - FEWEST_REGISTERS)) as usize);

        for register in registers_in(self.state.occupied & usable) {
            if !ranked.contains(&self.state.content(register)) {
                self.evict(register);
            }
        }
        for vreg in ranked {
            let register = self.register_of(vreg).unwrap_or_else(|| self.reload(vreg, 0));
            if self.weights[vreg.index()] >= ASSIGNED {
                self.state.dirty |= bit(register);
            }
        }
    }

    /// How many instructions will run before the register's value is wanted, roughly.
    pub(super) fn distance(&self, register: Register) -> u32 {
        let vreg = self.state.content(register);
        let next = self.next_read(vreg).unwrap_or(u32::MAX);
        match self.loops.last() {
            Some(open) if next > open.end && open.residents.contains(&vreg) => open.end - self.position,
            _ => next - self.position,
        }
    }
}
