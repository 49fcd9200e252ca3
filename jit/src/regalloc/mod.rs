//! Gives virtual registers machine registers, and has the target encode each instruction as soon as it has them.
//!
//! One pass walks the hot code in order. When a bank is full it evicts the value that is read furthest ahead
//! (Belady's rule), and at a loop's start it picks the values that stay in registers round the loop, much as in
//! Braun and Hack, "Register Spilling and Live-Range Splitting for SSA-Form Programs" (2009). Cold regions come
//! last and must restore whatever they disturb, so they cost the hot code nothing.
//!
//! Invariant: a live value is in one register, or at its home (a stack slot, or the constants), or both. It is
//! *dirty* while its home is out of date.

mod edges;
mod liveness;
mod loops;
mod slots;

use std::collections::VecDeque;

use fajin_vm::exec::NoCode;

use crate::mir::{Bank, Function, Inst, Kind, Label, Opcode, VReg};
use crate::patience::Patience;
use crate::target::{Encode, MachineCode, Place, Register};
use crate::{Layout, Origin};
use edges::{Detour, Junction};
use liveness::Liveness;
use loops::OpenLoop;
use slots::Slots;

/// Four operands and a result.
const FEWEST_REGISTERS: u32 = 5;
/// The entry code touches each page of the frame, on every run.
const MAX_FRAME_BYTES: u32 = 512 << 10;
/// A value that could be read from memory gets a free register instead if it is read again this soon.
const SOON: u32 = 24;

/// To fill in a layout it needs the function's origins.
pub fn assemble<E: Encode>(
    function: Function<E::Opcode>,
    scarce_registers: bool,
    layout: Option<&mut Layout>,
    patience: &Patience<'_>,
) -> Result<MachineCode, NoCode> {
    let out = E::new(&function);
    let usable = Bank::ALL.map(|bank| {
        let all = registers_in(out.registers(bank));
        all.take(if scarce_registers { FEWEST_REGISTERS as usize } else { usize::MAX }).map(bit).sum()
    });
    let mut allocator = Allocator {
        out,
        liveness: Liveness::new(&function, patience)?,
        slots: Slots::new(function.vregs.len(), function.frame_bytes),
        usable,
        state: State::EMPTY,
        reachable: true,
        position: 0,
        cold_until: 0,
        last_register: vec![NO_REGISTER; function.vregs.len()],
        weights: vec![0; function.vregs.len()],
        junctions: (0..function.labels).map(|_| Junction::default()).collect(),
        labels: function.labels,
        loops: Vec::new(),
        cold_regions: VecDeque::new(),
        detours: Vec::new(),
        stretches: Vec::new(),
        function: &function,
        patience,
    };
    allocator.walk(0, function.insts.len() as u32)?;
    let out_of_line = allocator.out.offset();
    while let Some((start, entry)) = allocator.cold_regions.pop_front() {
        (allocator.position, allocator.cold_until) = (start, allocator.liveness.end_of(start));
        allocator.reachable = false;
        allocator.bind(entry);
        allocator.walk(start + 1, allocator.cold_until)?;
    }
    let detours = allocator.out.offset();
    allocator.emit_detours()?;
    if allocator.slots.frame_bytes() > MAX_FRAME_BYTES {
        return Err(NoCode::Refused("it has too many values alive at once to fit on a thread's stack".into()));
    }
    let routines = allocator.out.offset();
    let code = allocator.out.finish(allocator.slots.frame_bytes()).map_err(NoCode::Refused)?;
    if let Some(layout) = layout {
        let entry = code.entry - code.instructions.start;
        allocator.stretches.extend([(detours, Origin::Detours), (routines, Origin::Routines), (entry, Origin::Entry)]);
        *layout = Layout { stretches: allocator.stretches, out_of_line };
    }
    Ok(code)
}

const NO_REGISTER: Register = Register::MAX;

fn bit(register: Register) -> u64 {
    1 << register
}

fn registers_in(mut set: u64) -> impl Iterator<Item = Register> {
    std::iter::from_fn(move || {
        let register = (set != 0).then_some(set.trailing_zeros() as Register);
        set &= set.wrapping_sub(1);
        register
    })
}

/// What the machine registers hold at one point.
#[derive(Clone)]
struct State {
    contents: [VReg; 64],
    occupied: u64,
    dirty: u64,
}

impl State {
    const EMPTY: Self = Self { contents: [VReg::NONE; 64], occupied: 0, dirty: 0 };

    fn content(&self, register: Register) -> VReg {
        self.contents[usize::from(register)]
    }

    fn is_dirty(&self, register: Register) -> bool {
        self.dirty & bit(register) != 0
    }

    /// Looks at `likely` first.
    fn find(&self, vreg: VReg, likely: Register) -> Option<Register> {
        std::iter::once(likely).chain(registers_in(self.occupied)).find(|&register| self.content(register) == vreg)
    }

    fn release(&mut self, register: Register) {
        self.contents[usize::from(register)] = VReg::NONE;
        self.occupied &= !bit(register);
        self.dirty &= !bit(register);
    }
}

struct Allocator<'a, E: Encode> {
    function: &'a Function<E::Opcode>,
    patience: &'a Patience<'a>,
    out: E,
    liveness: Liveness,
    slots: Slots,
    usable: [u64; Bank::ALL.len()],
    state: State,
    reachable: bool,
    position: u32,
    /// The end of the cold region that is being walked, or zero.
    cold_until: u32,
    /// Where each value is, if `state` agrees, and otherwise where it would best go back to.
    last_register: Vec<Register>,
    /// All zero, except while a loop is being weighed.
    weights: Vec<u32>,
    junctions: Vec<Junction>,
    labels: u32,
    loops: Vec<OpenLoop>,
    cold_regions: VecDeque<(u32, Label)>,
    detours: Vec<Detour>,
    stretches: Vec<(usize, Origin)>,
}

impl<E: Encode> Allocator<'_, E> {
    fn walk(&mut self, start: u32, end: u32) -> Result<(), NoCode> {
        self.position = start;
        while self.position < end {
            self.patience.step()?;
            let inst = &self.function.insts[self.position as usize];
            if let Some(&origin) = self.function.origins.get(self.position as usize) {
                self.stretches.push((self.out.offset(), origin));
            }
            match inst.kind {
                Kind::Bind(label) => self.bind(label),
                Kind::Loop(label) => {
                    // Entering a loop reads all its body.
                    self.patience.check()?;
                    self.enter_loop(label);
                }
                Kind::EndLoop => {
                    self.loops.pop();
                    self.release_dead();
                }
                Kind::Cold(entry) => {
                    self.cold_regions.push_back((self.position, entry));
                    self.position = self.liveness.end_of(self.position);
                    self.release_dead();
                }
                _ if !self.reachable => {}
                Kind::Value(opcode) | Kind::Effect(opcode) => self.instruction(opcode, inst),
                Kind::Copy => self.copy(inst.result, inst.operands[0]),
                Kind::Branch(opcode, target) => {
                    let (places, _) = self.place_operands(opcode, inst);
                    self.branch(opcode, places, target);
                    self.release_operands(inst);
                }
                Kind::Jump(target) => self.jump(target),
                Kind::Declare | Kind::EndCold => {}
            }
            self.position += 1;
        }
        Ok(())
    }

    fn instruction(&mut self, opcode: E::Opcode, inst: &Inst<E::Opcode>) {
        let (places, pinned) = self.place_operands(opcode, inst);
        let freed = self.release_operands(inst);
        if opcode.is_call() {
            registers_in(self.state.occupied).for_each(|register| self.evict(register));
        }
        if !inst.result.exists() {
            return self.out.instruction(opcode, NO_REGISTER, places);
        }
        let register_at =
            |number: usize| if let Place::Register(register) = places[number] { bit(register) } else { 0 };
        let barred = opcode.overwritten_operand().map_or(0, |number| pinned & !register_at(number));
        let register = self.choose_register(inst.result, freed, pinned, barred);
        self.out.instruction(opcode, register, places);
        self.define(inst.result, register);
    }

    fn copy(&mut self, variable: VReg, value: VReg) {
        let source = self.register_of(value);
        let from = source.map_or_else(|| self.home(value), Place::Register);
        self.register_of(variable).into_iter().for_each(|register| self.state.release(register));
        let pinned = source.map_or(0, bit);
        let freed = source.filter(|_| self.liveness.dies_at(value, self.position));
        freed.into_iter().for_each(|register| self.state.release(register));
        let register = self.choose_register(variable, freed.map_or(0, bit), pinned, 0);
        if source != Some(register) {
            self.out.fill(register, from);
        }
        self.define(variable, register);
    }

    /// Also gives the set of registers that the operands are in.
    fn place_operands(&mut self, opcode: E::Opcode, inst: &Inst<E::Opcode>) -> ([Place; 4], u64) {
        let operands = inst.operands.into_iter().enumerate().filter(|(_, vreg)| vreg.exists());
        let mut pinned = operands.clone().filter_map(|(_, vreg)| self.register_of(vreg)).map(bit).fold(0, |a, b| a | b);
        let mut memory_operands = opcode.memory_operands();
        let mut places = [Place::Absent; 4];
        for (number, vreg) in operands.rev() {
            places[number] = if let Some(register) = self.register_of(vreg) {
                Place::Register(register)
            } else if memory_operands & 1 << number != 0 && self.is_best_left_in_memory(vreg) {
                memory_operands = 0;
                self.home(vreg)
            } else {
                let register = self.reload(vreg, pinned);
                pinned |= bit(register);
                Place::Register(register)
            };
        }
        (places, pinned)
    }

    fn is_best_left_in_memory(&self, vreg: VReg) -> bool {
        let info = self.function.vregs[vreg.index()];
        let is_wanted_soon = || self.next_read(vreg).is_some_and(|next| next - self.position <= SOON);
        // An integer constant is made by an instruction and has no place in memory.
        let is_in_memory = info.constant.is_none() || info.bank == Bank::Vector;
        is_in_memory && !(self.free(info.bank).count_ones() > 2 && is_wanted_soon())
    }

    /// Frees the registers of operands that are not read again, and gives them.
    fn release_operands(&mut self, inst: &Inst<E::Opcode>) -> u64 {
        let before = self.state.occupied;
        for vreg in inst.operands.into_iter().filter(|vreg| vreg.exists()) {
            if let Some(register) = self.register_of(vreg)
                && self.liveness.dies_at(vreg, self.position)
            {
                self.state.release(register);
            }
        }
        before & !self.state.occupied
    }

    fn release_dead(&mut self) {
        for register in registers_in(self.state.occupied) {
            if !self.liveness.is_alive_at(self.state.content(register), self.position) {
                self.state.release(register);
            }
        }
    }

    fn register_of(&self, vreg: VReg) -> Option<Register> {
        let register = self.last_register[vreg.index()];
        (register != NO_REGISTER && self.state.content(register) == vreg).then_some(register)
    }

    fn bank(&self, vreg: VReg) -> Bank {
        self.function.vregs[vreg.index()].bank
    }

    fn free(&self, bank: Bank) -> u64 {
        self.usable[bank as usize] & !self.state.occupied
    }

    fn next_read(&self, vreg: VReg) -> Option<u32> {
        self.liveness.next_read(vreg, self.position, self.cold_until)
    }

    /// A free register for `vreg`: the one that it or its destination had, else one of `preferred`, else any.
    /// If there is none, one outside `pinned` is emptied. It is never one of `barred`, which are all pinned.
    fn choose_register(&mut self, vreg: VReg, preferred: u64, pinned: u64, barred: u64) -> Register {
        let bank = self.bank(vreg);
        let free = self.free(bank) & !barred;
        if free == 0 {
            let candidates = registers_in(self.usable[bank as usize] & !pinned);
            let victim = candidates.max_by_key(|&register| (self.distance(register), !self.state.is_dirty(register)));
            let victim = victim.expect("a bank has more registers than an instruction has operands");
            self.evict(victim);
            return victim;
        }
        let hints = [vreg, self.liveness.destination(vreg)].into_iter().filter(|vreg| vreg.exists());
        let mut hints = hints.map(|vreg| self.last_register[vreg.index()]);
        let hint = hints.find(|&register| register != NO_REGISTER && free & bit(register) != 0);
        hint.unwrap_or_else(|| {
            (if free & preferred != 0 { free & preferred } else { free }).trailing_zeros() as Register
        })
    }

    fn home(&mut self, vreg: VReg) -> Place {
        let constant = self.function.vregs[vreg.index()].constant;
        constant.map_or_else(|| Place::Slot(self.slot(vreg)), Place::Constant)
    }

    fn slot(&mut self, vreg: VReg) -> u32 {
        let bank = self.bank(vreg);
        self.slots.of(vreg, bank, E::slot_bytes(bank), self.liveness.interval(vreg))
    }

    fn occupy(&mut self, vreg: VReg, register: Register) {
        self.state.contents[usize::from(register)] = vreg;
        self.state.occupied |= bit(register);
        self.last_register[vreg.index()] = register;
    }

    fn define(&mut self, vreg: VReg, register: Register) {
        if self.liveness.is_alive_at(vreg, self.position) {
            self.occupy(vreg, register);
            self.state.dirty |= bit(register);
        }
    }

    fn reload(&mut self, vreg: VReg, pinned: u64) -> Register {
        let register = self.choose_register(vreg, 0, pinned, 0);
        let home = self.home(vreg);
        self.out.fill(register, home);
        self.occupy(vreg, register);
        register
    }

    fn clean(&mut self, register: Register) {
        if self.state.is_dirty(register) {
            let slot = self.slot(self.state.content(register));
            self.out.spill(register, slot);
            self.state.dirty &= !bit(register);
        }
    }

    fn evict(&mut self, register: Register) {
        self.clean(register);
        self.state.release(register);
    }
}
