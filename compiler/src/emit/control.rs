//! Writes control flow. Where all lanes agree it becomes jumps, and where they do not, masks.
//!
//! Each divergent construct has a mask of the lanes that are still in it. An exit that only some lanes take
//! merges its values into the target's results and clears those lanes from every mask up to the target's.
//!
//! Invariant: no effect runs under an empty mask. Code that lanes may have left is behind a guard.

use fajin_vm::bytecode::{Class, Inst, Op, Reg, Regs, Ty};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::Emitter;
use crate::ir::{ConstructId, Id, Ids, Kind, RegionId, Shape};

pub(super) struct Scope {
    construct: ConstructId,
    /// The active lanes; `None` outside `Lanes`. A scope that is not divergent shares the mask around it.
    mask: Option<Reg>,
    /// The depth of the bytecode inside the construct.
    depth: u32,
}

impl Emitter<'_> {
    pub(super) fn mask(&self) -> Option<Reg> {
        self.scopes.last()?.mask
    }

    pub(super) fn region(&mut self, region: RegionId) {
        let mut nodes = self.placement.nodes_of(region);
        while let Some((&id, rest)) = nodes.split_first() {
            // Finding the lifetimes of registers looks at each loop around each instruction.
            if self.meter.spend(1 + self.graph[region].loop_depth as usize).is_err() || self.loop_end(nodes) {
                return;
            }
            self.node(id);
            if let (Kind::Construct(construct), Some(condition)) = (self.graph[id].kind, self.mask())
                && self.lanes.loses_lanes(construct)
            {
                self.push(Inst::Guard { depth: 0, condition });
            }
            nodes = rest;
        }
    }

    fn region_in(&mut self, construct: ConstructId, mask: Option<Reg>, depth: u32, region: RegionId) {
        self.scopes.push(Scope { construct, mask, depth });
        self.region(region);
        self.scopes.pop();
    }

    pub(super) fn construct(&mut self, id: ConstructId, operands: &[Id]) {
        let construct = &self.graph[id];
        let mut mask = self.mask();
        match construct.shape {
            Shape::If => return self.branch(id, operands[0]),
            Shape::Parallel => unreachable!("a parallel loop is a task of its own"),
            Shape::Lanes => {
                let (start, end) = (self.reg(operands[0]), self.reg(operands[1]));
                for (&result, &first) in construct.results.iter().flatten().zip(&operands[2..]) {
                    let (src, dst) = (self.reg(first), self.define(result));
                    self.push(Inst::Move { dst, src });
                }
                let (index, active) =
                    (self.new_reg(Ty::I32, Class::Linear { stride: 1 }), self.new_reg(Ty::Bool, Class::Varying));
                self.bind(construct.carried[0], index);
                self.push(Inst::Lanes { index, mask: active, start, end });
                mask = Some(active);
            }
            Shape::Block | Shape::Loop => {
                let entry = construct.node.expect("it is closed");
                self.give_first_values(entry, &construct.carried, |emitter| emitter.mask());
                self.declare_results(id);
                if let Some(src) = mask.filter(|_| self.lanes.is_divergent(id)) {
                    let dst = self.new_reg(Ty::Bool, Class::Varying);
                    self.push(Inst::Move { dst, src });
                    mask = Some(dst);
                }
                self.push(if construct.shape == Shape::Loop { Inst::Loop {} } else { Inst::Block {} });
            }
        }
        self.region_in(id, mask, self.depth, construct.regions[0]);
        self.push(Inst::End {});
    }

    fn live_results(&self, id: ConstructId) -> SmallVec<[(usize, Id); 4]> {
        let results =
            self.graph[id].results.iter().enumerate().filter_map(|(number, result)| Some((number, (*result)?)));
        results.filter(|&(_, result)| self.placement.is_live(result)).collect()
    }

    fn declare_results(&mut self, id: ConstructId) {
        for (number, result) in self.live_results(id) {
            // When all lanes leave a loop together, a result can take the register of the value that it carried.
            let carried = self.graph[id].carried.get(number).filter(|&&carried| {
                self.placement.is_live(carried)
                    && self.lanes.class(carried) == self.lanes.class(result)
                    && !self.lanes.is_divergent(id)
                    && [carried, result].iter().all(|value| !self.webs.contains_key(value))
            });
            if let Some(&carried) = carried {
                let reg = self.reg(carried);
                self.bind(result, reg);
            } else if self.define_receiver(result) {
                let dst = self.reg(result);
                self.push(Inst::Declare { dst });
            }
        }
    }

    /// The exit and its target, if that is all that a region has.
    fn lone_exit(&self, region: RegionId) -> Option<(Id, ConstructId)> {
        let &[id] = self.placement.nodes_of(region) else { return None };
        if let Kind::Exit(target) = self.graph[id].kind { Some((id, target)) } else { None }
    }

    fn is_empty_arm(&self, branch: ConstructId, arm: usize) -> bool {
        self.lone_exit(self.graph[branch].regions[arm]).is_some_and(|(_, target)| target == branch)
    }

    /// For an `if` that does nothing but exit a construct around it: the arm that does so, the exit and its target.
    fn conditional_exit(&self, branch: ConstructId) -> Option<(usize, Id, ConstructId)> {
        let arm = (0..2).find(|&arm| self.is_empty_arm(branch, 1 - arm) && self.live_results(branch).is_empty())?;
        let (exit, target) = self.lone_exit(self.graph[branch].regions[arm])?;
        (target != branch).then_some((arm, exit, target))
    }

    fn branch(&mut self, id: ConstructId, condition: Id) {
        if self.is_empty_arm(id, 0) && self.is_empty_arm(id, 1) && self.live_results(id).is_empty() {
            return;
        }
        let (waits, condition) = (self.lanes.waits_for_gather(condition), self.reg(condition));
        match (self.mask().filter(|_| self.lanes.is_divergent(id)), self.conditional_exit(id)) {
            (Some(mask), Some((arm, exit, target))) => {
                let (leaving, staying) =
                    if arm == 0 { (Op::AndBool, Op::AndNotBool) } else { (Op::AndNotBool, Op::AndBool) };
                let (moves, leaves_more) = (self.moves(exit), self.scope_of(target).mask != Some(mask));
                // Lanes that stay may get a result too, and overwrite it when they leave, unless its register is shared.
                let must_tell_apart = leaves_more || moves.iter().any(|copy| self.webs.contains_key(&copy.receiver));
                let leavers = if must_tell_apart || waits { self.mask_op(leaving, mask, condition) } else { mask };
                // If the CPU guesses that no lane leaves, the next trip need not wait for the condition.
                if waits {
                    self.push(Inst::Block {});
                    self.push(Inst::Guard { depth: 0, condition: leavers });
                }
                self.copy_all(moves, Some(leavers));
                if leaves_more {
                    self.clear_outer_masks(target, leavers);
                }
                self.push(Inst::Compute { op: staying, dst: mask, args: Regs::from_slice(&[mask, condition]) });
                if waits {
                    self.push(Inst::End {});
                }
            }
            (Some(mask), None) => self.masked_branch(id, mask, condition, waits),
            (None, Some((arm, exit, target))) if !self.lanes.loses_lanes(id) && self.moves(exit).is_empty() => {
                let condition = if arm == 0 { self.negate(condition) } else { condition };
                self.push(Inst::Guard { depth: self.depth_to(target), condition });
            }
            (None, _) => self.uniform_branch(id, condition),
        }
    }

    fn negate(&mut self, condition: Reg) -> Reg {
        let dst = self.new_reg(Ty::Bool, Class::Uniform);
        self.push(Inst::Compute { op: Op::NotBool, dst, args: Regs::from_slice(&[condition]) });
        dst
    }

    fn masked_branch(&mut self, id: ConstructId, mask: Reg, condition: Reg, waits: bool) {
        let regions = &self.graph[id].regions;
        // An arm that only gives values gives them to all lanes first, and the other arm then overwrites its own.
        let empty_arm = (0..2).find(|&arm| self.is_empty_arm(id, arm));
        match empty_arm.and_then(|arm| self.lone_exit(regions[arm])) {
            Some((exit, _)) => {
                let op = if empty_arm == Some(0) { Op::AndBool } else { Op::AndNotBool };
                let results: Ids = self.graph[id].results.iter().flatten().copied().collect();
                self.give_first_values(exit, &results, |emitter| Some(emitter.mask_op(op, mask, condition)));
            }
            None => self.declare_results(id),
        }
        let mut others = None;
        for (arm, op) in
            [Op::AndBool, Op::AndNotBool].into_iter().enumerate().filter(|&(arm, _)| Some(arm) != empty_arm)
        {
            let taken = others.take().unwrap_or_else(|| self.mask_op(op, mask, condition));
            // Behind the first arm's guard, the second's mask need not wait for the condition if the CPU guesses right.
            if arm == 0 && empty_arm.is_none() && waits {
                let dst = *others.insert(self.new_reg(Ty::Bool, Class::Varying));
                self.push(Inst::Move { dst, src: mask });
            }
            self.push(Inst::Block {});
            self.push(Inst::Guard { depth: 0, condition: taken });
            if let Some(dst) = others {
                self.push(Inst::Compute { op: Op::AndNotBool, dst, args: Regs::from_slice(&[dst, condition]) });
            }
            self.region_in(id, Some(taken), self.depth, regions[arm]);
            self.push(Inst::End {});
        }
    }

    fn uniform_branch(&mut self, id: ConstructId, mut condition: Reg) {
        self.declare_results(id);
        let mut arms = self.graph[id].regions.clone();
        if let Some(empty) = (0..2).find(|&arm| self.is_empty_arm(id, arm) && self.live_results(id).is_empty()) {
            arms.remove(empty);
            condition = if empty == 0 { self.negate(condition) } else { condition };
        }
        let whole = self.depth + 1;
        arms.iter().for_each(|_| self.push(Inst::Block {}));
        self.push(Inst::Guard { depth: 0, condition });
        for arm in arms {
            // A guard in the first of two arms must not land in the second.
            let needs_own_block = self.depth > whole && self.lanes.loses_lanes(id);
            if needs_own_block {
                self.push(Inst::Block {});
            }
            self.region_in(id, self.mask(), whole, arm);
            if needs_own_block {
                self.push(Inst::End {});
                self.push(Inst::Leave { depth: 1 });
            }
            self.push(Inst::End {});
        }
    }

    pub(super) fn exit(&mut self, exit: Id, target: ConstructId) {
        let mask = self.mask();
        self.hand_over(exit);
        let Some(leavers) = mask.filter(|_| self.lanes.is_partial(self.graph, exit, target)) else {
            let falls_out = self.depth_to(target) == 0 && self.graph[target].shape != Shape::Loop;
            if !falls_out {
                self.push(Inst::Leave { depth: self.depth_to(target) });
            }
            return;
        };
        self.clear_outer_masks(target, leavers);
        // The mask lives on if it is shared with the code that follows.
        let innermost = self.graph[self.graph[exit].home].construct;
        if !self.lanes.is_divergent(innermost) {
            let src = self.constant(Ty::Bool, 0);
            self.push(Inst::Move { dst: leavers, src });
        }
        if self.graph[innermost].shape == Shape::Loop {
            self.push(Inst::Leave { depth: 0 });
        }
    }

    /// Clears `leavers` from each mask out to the target's, except the current one.
    fn clear_outer_masks(&mut self, target: ConstructId, leavers: Reg) {
        let from_target = self.scopes_from(target).iter();
        let mut masks: Regs =
            from_target.filter_map(|scope| scope.mask).filter(|&mask| Some(mask) != self.mask()).collect();
        masks.dedup();
        for mask in masks {
            self.push(Inst::Compute { op: Op::AndNotBool, dst: mask, args: Regs::from_slice(&[mask, leavers]) });
        }
    }

    /// Writes `nodes` if they are a counted loop's test and its repeat. With the carried values updated first, the
    /// results are in place already, and the test is a single guard.
    fn loop_end(&mut self, nodes: &[Id]) -> bool {
        let &[test, repeat] = nodes else { return false };
        let (Kind::Construct(branch), Kind::Repeat(repeated)) = (self.graph[test].kind, self.graph[repeat].kind) else {
            return false;
        };
        let is_test = self.graph[branch].shape == Shape::If;
        let Some((1, exit, target)) = is_test.then(|| self.conditional_exit(branch)).flatten() else { return false };
        let (mut condition, is_divergent) = (self.reg(self.graph[test].operands[0]), self.lanes.is_divergent(branch));
        let mut moves = self.moves(repeat);
        if target != repeated || moves.iter().any(|copy| copy.dst == condition) {
            return false;
        }
        let updates: FxHashMap<_, _> = moves.iter().map(|copy| (copy.dst.index(), copy.value)).collect();
        for (number, result) in self.live_results(target) {
            let (dst, value) = (self.reg(result), self.graph[exit].operands[number]);
            match updates.get(&dst.index()) {
                Some(&update) if update == value => {}
                None if self.reg(value) == dst => {}
                // Lanes that stay overwrite it later.
                None if is_divergent && !self.webs.contains_key(&result) => moves.push(self.copy_to(result, value)),
                _ => return false,
            }
        }
        self.copy_all(moves, self.mask());
        if let Some(mask) = self.mask().filter(|_| is_divergent) {
            self.push(Inst::Compute { op: Op::AndBool, dst: mask, args: Regs::from_slice(&[mask, condition]) });
            condition = mask;
        }
        self.push(Inst::Guard { depth: 0, condition });
        true
    }

    /// The construct's scope and those inside it. There are none unless it is open.
    fn scopes_from(&self, construct: ConstructId) -> &[Scope] {
        let position = self.scopes.iter().rposition(|scope| scope.construct == construct);
        _ = self.meter.spend(self.scopes.len() - position.unwrap_or(0));
        position.map_or(&[], |position| &self.scopes[position..])
    }

    pub(super) fn mask_in(&self, construct: ConstructId) -> Option<Reg> {
        self.scopes_from(construct).first()?.mask
    }

    fn scope_of(&self, construct: ConstructId) -> &Scope {
        self.scopes_from(construct).first().expect("an exit is inside its target")
    }

    fn depth_to(&self, construct: ConstructId) -> u32 {
        self.depth - self.scope_of(construct).depth
    }
}
