//! Writes the copies by which an edge hands values over: an exit, a repeat, or the entry of a loop.

use fajin_vm::bytecode::{Class, Inst, Reg, Regs};
use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use super::Emitter;
use super::placement::receiver;
use crate::ir::{Id, Kind};

#[derive(Clone, Copy)]
pub(super) struct Move {
    pub receiver: Id,
    pub dst: Reg,
    pub value: Id,
    /// Whether the register may hold something for lanes that do not take the edge.
    spares_others: bool,
}

pub(super) type Moves = SmallVec<[Move; 4]>;

impl Emitter<'_> {
    /// Gives a result or a carried value its register, and says whether that is a new one.
    pub(super) fn define_receiver(&mut self, id: Id) -> bool {
        let leader = self.webs.get(&id).map(|web| web.leader);
        if let Some(&reg) = leader.and_then(|leader| self.web_registers.get(&leader)) {
            self.bind(id, reg);
            return false;
        }
        let reg = self.define(id);
        self.web_registers.extend(leader.map(|leader| (leader, reg)));
        true
    }

    /// Defines `receivers`, and hands them the values of their first edge. A new register gets its value in all lanes.
    pub(super) fn give_first_values(
        &mut self,
        edge: Id,
        receivers: &[Id],
        takers: impl FnOnce(&mut Self) -> Option<Reg>,
    ) {
        let placement = self.placement;
        let live = receivers.iter().copied().filter(|&id| placement.is_live(id));
        let new: FxHashSet<_> = live.filter(|&id| self.define_receiver(id)).collect();
        let mut moves = self.moves(edge);
        moves.iter_mut().for_each(|copy| copy.spares_others &= !new.contains(&copy.receiver));
        let takers = moves.iter().any(|copy| copy.spares_others).then(|| takers(self)).flatten();
        self.copy_all(moves, takers);
    }

    /// For an edge that all active lanes take.
    pub(super) fn hand_over(&mut self, edge: Id) {
        let moves = self.moves(edge);
        self.copy_all(moves, self.mask());
    }

    pub(super) fn moves(&mut self, edge: Id) -> Moves {
        let mut moves = Moves::new();
        for (number, &value) in self.graph[edge].operands.iter().enumerate() {
            if let Some(receiver) = receiver(self.graph, edge, number).filter(|&id| self.placement.is_live(id))
                && self.graph[value].kind != Kind::Undefined
                && self.reg(receiver) != self.reg(value)
            {
                moves.push(self.copy_to(receiver, value));
            }
        }
        moves
    }

    pub(super) fn copy_to(&mut self, receiver: Id, value: Id) -> Move {
        let spares_others = match (self.graph[receiver].kind, self.webs.get(&receiver)) {
            (Kind::Result(construct, _), _) if self.lanes.is_divergent(construct) => true,
            (_, Some(web)) => self.mask_in(self.graph[web.root].construct) != self.mask(),
            _ => false,
        };
        Move { receiver, dst: self.reg(receiver), value, spares_others }
    }

    /// Makes the moves all at once. `takers` are the lanes that take the edge.
    pub(super) fn copy_all(&mut self, moves: Moves, takers: Option<Reg>) {
        let (mut sources, mut overwritten) = (Regs::new(), FxHashSet::default());
        for copy in &moves {
            let mut src = self.reg(copy.value);
            let register = self.task.registers[src.index()];
            let must_spread = copy.spares_others && matches!(register.class, Class::Linear { .. });
            if must_spread || overwritten.contains(&src) {
                let dst = self.new_reg(register.ty, if must_spread { Class::Varying } else { register.class });
                self.push(Inst::Move { dst, src });
                src = dst;
            }
            sources.push(src);
            overwritten.insert(copy.dst);
        }
        for (Move { dst, spares_others, .. }, src) in moves.into_iter().zip(sources) {
            let mask = takers.filter(|_| spares_others);
            self.push(mask.map_or(Inst::Move { dst, src }, |mask| Inst::Merge { dst, src, mask }));
        }
    }
}
