//! Writes the instructions for values and effects.

use fajin_vm::bytecode::{Access, Class, Inst, Op, Reg, Regs, Ty};
use smallvec::SmallVec;

use super::Emitter;
use crate::ir::{ConstructId, Id, Kind};
use crate::staged::WHOLE_ELEMENT;

impl Emitter<'_> {
    pub(super) fn node(&mut self, id: Id) {
        let outer = std::mem::replace(&mut self.origin, self.graph.origin_of(id));
        let operands = self.graph[id].operands;
        match self.graph[id].kind {
            Kind::Compute(op) => self.compute(id, op, operands),
            Kind::Import => {
                let reg = self.reg(operands[0]);
                self.bind(id, reg);
            }
            Kind::Extent(dimension) => {
                let dst = self.define(id);
                self.push(Inst::Extent { dimension, dst });
            }
            Kind::Chunk => {
                let (begin, end) = (self.define(part(id, 0)), self.define(part(id, 1)));
                self.push(Inst::Chunk { begin, end });
            }
            Kind::Load(access) => self.load(id, access, operands),
            Kind::Store(access) => {
                let mask = self.mask().filter(|_| !self.lanes.is_uniform(id));
                let (access, indices, values) = self.element(self.graph.accesses[access as usize].clone(), operands);
                self.push(Inst::Store { access, indices, values, mask });
            }
            Kind::Atomic(op, access) => {
                let (access, indices, values) = self.element(self.graph.accesses[access as usize].clone(), operands);
                let parts = (0..values.len() - usize::from(op.is_guarded())).map(|number| part(id, number));
                let is_used = parts.clone().any(|part| self.placement.is_live(part));
                let olds = parts.filter(|_| is_used).map(|part| self.define_part(id, part)).collect();
                self.push(Inst::Atomic { op, access, olds, indices, values, mask: self.mask() });
            }
            Kind::Activate { slot, block, site } => {
                let mut digits: Regs = operands.iter().map(|&operand| self.reg(operand)).collect();
                let (link, dst) = (digits.pop().expect("the link is last"), self.define(id));
                let mask = self.mask().filter(|_| !self.lanes.is_uniform(id));
                self.push(Inst::Activate { slot, block, site, dst, digits, link, mask });
            }
            Kind::Deactivate { node, access } => {
                let mask = self.mask().filter(|_| !self.lanes.is_uniform(id));
                let (access, indices, _) = self.element(self.graph.accesses[access as usize].clone(), operands);
                self.push(Inst::Deactivate { node, access, indices, mask });
            }
            Kind::Reduce(reduction) => {
                let (value, turn) = (self.by_lane(operands[0]), operands.get(1).map(|&turn| self.reg(turn)));
                self.push(Inst::Reduce { reduction, value, turn, mask: self.mask() });
            }
            Kind::Fold(lanes, number) => {
                let ((op, ty), (total, mask)) =
                    (self.graph[lanes].reductions[number as usize], self.result_of(lanes, number));
                let value = self.by_lane(operands[0]);
                self.push(Inst::Fold { op, ty, total, value, mask });
            }
            Kind::Find(lanes) => {
                let ((found, active), holds) = (self.result_of(lanes, 0), self.reg(operands[0]));
                let mask = self.mask_op(Op::AndBool, active, holds);
                self.push(Inst::Find { found, mask });
            }
            Kind::Count | Kind::Rank => {
                let (mut mask, holds) = (self.mask().expect("it is in `Lanes`"), self.reg(operands[0]));
                if self.graph.as_constant(operands[0]).is_none_or(|word| word == 0) {
                    mask = self.mask_op(Op::AndBool, mask, holds);
                }
                let [ranks, count] = [Class::Varying, Class::Uniform].map(|class| self.new_reg(Ty::I32, class));
                self.bind(id, if self.graph[id].kind == Kind::Rank { ranks } else { count });
                self.push(Inst::Rank { ranks, count, mask });
            }
            Kind::Greatest => {
                let (value, dst, mask) =
                    (self.by_lane(operands[0]), self.define(id), self.mask().expect("it is in `Lanes`"));
                let is_uniform = self.lanes.is_uniform(operands[0]);
                self.push(if is_uniform {
                    Inst::Move { dst, src: value }
                } else {
                    Inst::Greatest { dst, value, mask }
                });
            }
            Kind::Keep { site } => {
                let (position, value) = (self.by_lane(operands[0]), self.by_lane(operands[1]));
                self.push(Inst::Keep { site, position, value, mask: self.mask() });
            }
            Kind::Recall => {
                let (position, dst) = (self.by_lane(operands[0]), self.define(id));
                self.push(Inst::Recall { dst, position, mask: self.mask() });
            }
            Kind::Call { function, site } => {
                let is_result = |&part: &Id| {
                    self.graph
                        .nodes
                        .get(part.index())
                        .is_some_and(|node| matches!(node.kind, Kind::Part(_)) && node.operands == [id])
                };
                let parts: Vec<_> = (0..).map(|number| part(id, number)).take_while(is_result).collect();
                let results = parts.into_iter().map(|part| self.define_part(id, part)).collect();
                let arguments = self.all_by_lane(operands);
                self.push(Inst::Call { function, site, results, arguments, mask: self.mask() });
            }
            Kind::Print { site } => {
                let (order, values) = (self.by_lane(operands[0]), self.all_by_lane(&operands[1..]));
                self.push(Inst::Print { site, values, order, mask: self.mask() });
            }
            Kind::Fail { cause, site } => {
                let (mut when, values) = (self.reg(operands[0]), self.all_by_lane(&operands[1..]));
                if let Some(mask) = self.mask().filter(|_| !self.lanes.is_uniform(id)) {
                    when = self.mask_op(Op::AndBool, mask, when);
                }
                self.push(Inst::Fail { cause, site, values, when });
            }
            Kind::Construct(construct) => fajin_vm::with_stack(|| self.construct(construct, operands)),
            Kind::Exit(target) => self.exit(id, target),
            Kind::Repeat(_) => self.hand_over(id),
            // These got their registers from the node that makes them.
            Kind::Part(_)
            | Kind::Carried(..)
            | Kind::Result(..)
            | Kind::Constant(_)
            | Kind::Argument(_)
            | Kind::Undefined => {}
        }
        if self.lanes.needs_spreading(id) {
            let (src, dst) = (self.reg(id), self.new_reg(Ty::I32, Class::Varying));
            self.push(Inst::Move { dst, src });
            self.spreads.insert(id, dst);
        }
        self.origin = outer;
    }

    /// A result of the open `Lanes`, and the active lanes.
    fn result_of(&mut self, lanes: ConstructId, number: u32) -> (Reg, Reg) {
        let result = self.graph[lanes].results[number as usize].expect("each result of `Lanes` has a node");
        (self.reg(result), self.mask().expect("it is in `Lanes`"))
    }

    fn compute(&mut self, id: Id, mut op: Op, operands: &[Id]) {
        let class = self.lanes.class(id);
        let mut args = match class {
            Class::Varying => self.all_by_lane(operands),
            _ => operands.iter().map(|&operand| self.reg(operand)).collect(),
        };
        let factor =
            operands.get(1).and_then(|&factor| self.graph.as_constant(factor)).filter(|word| word.is_power_of_two());
        if let (Op::MulI32 | Op::MulI64, Some(factor), true) =
            (op, factor, class == Class::Varying || self.lanes.is_uniform(operands[0]))
        {
            op = if op == Op::MulI32 { Op::ShlI32 } else { Op::ShlI64 };
            args[1] = self.constant(op.result(), factor.ilog2().into());
        }
        let dst = self.define(id);
        self.push(Inst::Compute { op, dst, args });
    }

    fn load(&mut self, id: Id, access: u32, indices: &[Id]) {
        let mut access = self.graph.accesses[access as usize].clone();
        let mask = self.mask().filter(|_| !self.lanes.is_uniform(id));
        let mut wanted: SmallVec<[usize; 4]> = (0..access.components.len()).collect();
        let is_used = |number: &usize| self.placement.is_live(part(id, *number));
        let is_gather = indices
            .iter()
            .any(|&index| self.lanes.class(index) == Class::Varying && !self.lanes.is_nearly_linear(index));
        let is_small = access.is_packed() && wanted.len() <= WHOLE_ELEMENT;
        if mask.is_none() || !is_small || (is_gather && wanted.iter().filter(|number| is_used(number)).count() == 1) {
            wanted.retain(|number| is_used(number));
            // A strict kernel's load may be there only to check its index.
            wanted.resize(wanted.len().max(1), 0);
        }
        access.components = wanted.iter().map(|&number| access.components[number]).collect();
        let (access, indices, _) = self.element(access, indices);
        let dsts = wanted.iter().map(|&number| self.define_part(id, part(id, number))).collect();
        self.push(Inst::Load { access, dsts, indices, mask });
    }

    /// Adds an access to the task, and splits `operands` into its indices and its values.
    fn element(&mut self, mut access: Access, operands: &[Id]) -> (u32, Regs, Regs) {
        let (indices, values) = operands.split_at(access.index_count());
        access.likely_contiguous |= indices.iter().any(|&index| self.lanes.is_nearly_linear(index));
        self.task.accesses.push(access);
        (
            self.task.accesses.len() as u32 - 1,
            indices.iter().map(|&index| self.reg(index)).collect(),
            self.all_by_lane(values),
        )
    }

    /// A part that nothing uses was never classified, so the class comes from the whole.
    fn define_part(&mut self, whole: Id, part: Id) -> Reg {
        let reg = self.new_reg(self.graph[part].ty, self.lanes.class(whole));
        self.bind(part, reg);
        reg
    }

    /// A uniform or varying register with the value.
    pub(super) fn by_lane(&mut self, id: Id) -> Reg {
        if let Class::Linear { .. } = self.lanes.class(id) { self.spreads[&id] } else { self.reg(id) }
    }

    fn all_by_lane(&mut self, ids: &[Id]) -> Regs {
        ids.iter().map(|&id| self.by_lane(id)).collect()
    }

    pub(super) fn mask_op(&mut self, op: Op, a: Reg, b: Reg) -> Reg {
        let dst = self.new_reg(Ty::Bool, Class::Varying);
        self.push(Inst::Compute { op, dst, args: Regs::from_slice(&[a, b]) });
        dst
    }
}

/// The parts of a node directly follow it.
fn part(whole: Id, number: usize) -> Id {
    Id(whole.0 + 1 + number as u32)
}
