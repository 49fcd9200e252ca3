//! Turns a branch on a boolean into branches on the comparisons that make it, so that `a < b and c < d` is two
//! comparisons and two jumps.

use fajin_vm::exec::NoCode;

use super::simplify::Recent;
use super::{Function, Inst, Kind, Label, Logic, Opcode, VReg};
use crate::patience::Patience;

impl<O: Opcode> Inst<O> {
    /// Jumps if whether `value` is other than zero is `answer`.
    pub(super) fn test(value: VReg, answer: bool, target: Label) -> Self {
        Self::control(
            Kind::Branch(jumping_if(answer, O::IF_NONZERO), target),
            [value, VReg::NONE, VReg::NONE, VReg::NONE],
        )
    }

    /// The arguments of [`Self::test`], if it is one.
    pub(super) fn as_test(&self) -> Option<(VReg, bool, Label)> {
        let Kind::Branch(opcode, target) = self.kind else { return None };
        let answer = [true, false].into_iter().find(|&answer| opcode == jumping_if(answer, O::IF_NONZERO))?;
        Some((self.operands[0], answer, target))
    }
}

fn jumping_if<O: Opcode>(answer: bool, branch: O) -> O {
    if answer { branch } else { branch.opposite() }
}

struct Expansion<'a, O> {
    insts: &'a [Inst<O>],
    recent: &'a Recent,
    reads: &'a [u32],
    labels: &'a mut u32,
    branches: Vec<Inst<O>>,
}

impl<O: Opcode> Function<O> {
    /// Says whether it changed anything.
    pub(super) fn branch_on_comparisons(&mut self, reads: &[u32], patience: &Patience<'_>) -> Result<bool, NoCode> {
        let (mut recent, mut added, mut has_changed) = (Recent::new(self), Vec::new(), false);
        for position in 0..self.insts.len() {
            patience.step()?;
            recent.reach(position, &self.insts[position]);
            let Some((value, answer, target)) = self.insts[position].as_test() else { continue };
            let (insts, labels) = (&self.insts, &mut self.labels);
            let mut expansion = Expansion { insts, recent: &recent, reads, labels, branches: Vec::new() };
            if expansion.logic(value).is_some() {
                expansion.branch(value, answer, target);
                let branches = expansion.branches;
                (self.insts[position], has_changed) = (branches[0], true);
                added.extend(branches[1..].iter().map(|&inst| (position, inst)));
            }
        }
        self.insert(added);
        Ok(has_changed)
    }
}

impl<O: Opcode> Expansion<'_, O> {
    /// How a boolean is made, and from what, unless it is best tested as it is.
    fn logic(&self, value: VReg) -> Option<(Logic<O>, [VReg; 4])> {
        let (at, opcode) = self.recent.maker(self.insts, value)?;
        let (logic, inst) = (opcode.logic()?, self.insts[at]);
        // The same instructions serve integers, whose bits may differ from each other.
        let pays = matches!(logic, Logic::Comparison(_))
            || (self.reads[value.index()] == 1 && inst.reads().all(|operand| self.logic(operand).is_some()));
        pays.then_some((logic, inst.operands))
    }

    fn branch(&mut self, value: VReg, answer: bool, target: Label) {
        let (logic, operands @ [a, b, ..]) = self.logic(value).expect("it has been looked at");
        match (logic, answer) {
            (Logic::Comparison(branch), _) => {
                self.branches.push(Inst::control(Kind::Branch(jumping_if(answer, branch), target), operands));
            }
            (Logic::Not, _) => self.branch(a, !answer, target),
            (Logic::And, false) | (Logic::Or, true) => {
                [a, b].into_iter().for_each(|part| self.branch(part, answer, target))
            }
            (Logic::And | Logic::Or, _) => {
                let decided = Label(std::mem::replace(self.labels, *self.labels + 1));
                self.branch(a, !answer, decided);
                self.branch(b, answer, target);
                self.branches.push(Inst::bare(Kind::Bind(decided)));
            }
        }
    }
}
