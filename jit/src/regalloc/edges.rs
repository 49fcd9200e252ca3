//! Makes the paths that meet at a label agree on what the registers hold.
//!
//! The first path to fall or jump into a label settles its state. Conditional branches wait for that, and one
//! that then disagrees goes through a *detour*, out of line, that moves its values into place.

use fajin_vm::exec::NoCode;

use super::{Allocator, State, bit, registers_in};
use crate::mir::Label;
use crate::target::{Encode, Place};

#[derive(Default)]
pub struct Junction {
    settled: Option<Box<State>>,
    is_bound: bool,
    waiting: Vec<Detour>,
}

pub struct Detour {
    /// What the branch jumps to.
    entry: Label,
    state: State,
    target: Label,
}

impl<E: Encode> Allocator<'_, E> {
    fn junction(&mut self, label: Label) -> &mut Junction {
        &mut self.junctions[label.0 as usize]
    }

    fn new_label(&mut self) -> Label {
        self.labels += 1;
        Label(self.labels - 1)
    }

    fn adopt(&mut self, state: &State) {
        self.state.clone_from(state);
        for register in registers_in(state.occupied) {
            self.last_register[state.content(register).index()] = register;
        }
    }

    pub(super) fn bind(&mut self, label: Label) {
        if self.reachable {
            self.arrive(label);
        }
        let waiting = std::mem::take(&mut self.junction(label).waiting);
        let settled = self.junction(label).settled.take();
        // Only cold code, which comes later, leads to a label that has no state yet.
        self.adopt(settled.as_deref().or(waiting.first().map(|detour| &detour.state)).unwrap_or(&State::EMPTY));
        self.release_dead();
        for detour in &waiting {
            for register in registers_in(self.state.occupied) {
                // Forgetting a clean value, or that one is clean, costs nothing here and may save a detour.
                match detour.state.find(self.state.content(register), register) {
                    Some(there) if detour.state.is_dirty(there) => self.state.dirty |= bit(register),
                    None if !self.state.is_dirty(register) => self.state.release(register),
                    _ => {}
                }
            }
        }
        self.settle_here(label);
        for detour in waiting {
            if self.agrees(&detour.state, label) { self.out.bind(detour.entry) } else { self.detours.push(detour) }
        }
        self.reachable = true;
    }

    /// Binds `label` with the present state.
    pub(super) fn settle_here(&mut self, label: Label) {
        *self.junction(label) =
            Junction { settled: Some(Box::new(self.state.clone())), is_bound: true, waiting: vec![] };
        self.out.bind(label);
    }

    pub(super) fn jump(&mut self, target: Label) {
        self.arrive(target);
        self.out.jump(target);
        self.reachable = false;
    }

    pub(super) fn branch(&mut self, opcode: E::Opcode, operands: [Place; 4], target: Label) {
        let is_bound = self.junction(target).is_bound;
        if is_bound && self.agrees(&self.state, target) {
            return self.out.branch(opcode, operands, true, target);
        }
        let (entry, state) = (self.new_label(), self.state.clone());
        if self.liveness.position_of(target) < self.position {
            // A loop's back edge is taken more often than not, so its moves stay in line.
            self.out.branch(opcode, operands, false, entry);
            self.arrive(target);
            self.out.jump(target);
            self.out.bind(entry);
            return self.adopt(&state);
        }
        self.out.branch(opcode, operands, true, entry);
        let list = if is_bound { &mut self.detours } else { &mut self.junction(target).waiting };
        list.push(Detour { entry, state, target });
    }

    pub(super) fn emit_detours(&mut self) -> Result<(), NoCode> {
        for detour in std::mem::take(&mut self.detours) {
            self.patience.step()?;
            self.out.bind(detour.entry);
            self.adopt(&detour.state);
            self.arrive(detour.target);
            self.out.jump(detour.target);
        }
        Ok(())
    }

    /// Whether a path in `state` can enter a settled label with no code.
    fn agrees(&self, state: &State, label: Label) -> bool {
        let Some(goal) = self.junctions[label.0 as usize].settled.as_deref() else { return false };
        let position = self.liveness.position_of(label);
        let mut unsaved = registers_in(state.dirty & !goal.dirty);
        registers_in(goal.occupied).all(|register| state.content(register) == goal.content(register))
            && unsaved.all(|register| !self.liveness.is_alive_at(state.content(register), position))
            && registers_in(state.dirty & goal.dirty).all(|register| state.content(register) == goal.content(register))
    }

    /// Settles the label's state, or emits what brings the registers into it.
    fn arrive(&mut self, label: Label) {
        let position = self.liveness.position_of(label);
        for register in registers_in(self.state.occupied) {
            if !self.liveness.is_alive_at(self.state.content(register), position) {
                self.state.release(register);
            }
        }
        let goal = match self.junction(label).settled.take() {
            None => Box::new(self.state.clone()),
            Some(mut goal) => {
                let may_dirty = !self.junction(label).is_bound;
                self.save_for(&mut goal, may_dirty);
                self.shuffle_into(&goal);
                goal
            }
        };
        self.junction(label).settled = Some(goal);
    }

    /// Stores what `goal` expects to find at home, and frees the registers whose values it does not hold.
    fn save_for(&mut self, goal: &mut State, may_dirty: bool) {
        for register in registers_in(self.state.occupied) {
            match goal.find(self.state.content(register), register) {
                None => self.evict(register),
                Some(there) if goal.is_dirty(there) || !self.state.is_dirty(register) => {}
                Some(there) if may_dirty => goal.dirty |= bit(there),
                Some(_) => self.clean(register),
            }
        }
    }

    fn shuffle_into(&mut self, goal: &State) {
        let misplaced = registers_in(goal.occupied).filter(|&to| self.state.content(to) != goal.content(to));
        let mut misplaced: u64 = misplaced.map(bit).sum();
        while misplaced != 0 {
            let Some(to) = registers_in(misplaced & !self.state.occupied).next() else {
                // What is left are cycles. One value of one goes round by its home.
                self.evict(misplaced.trailing_zeros() as u8);
                continue;
            };
            let vreg = goal.content(to);
            let source = self.register_of(vreg);
            let from = source.map_or_else(|| self.home(vreg), Place::Register);
            self.out.fill(to, from);
            source.into_iter().for_each(|register| self.state.release(register));
            self.occupy(vreg, to);
            misplaced &= !bit(to);
        }
    }
}
