//! Improves a finished function. It drops the values that nothing reads, and offers the target each that is read once,
//! to be made by its reader.

use fajin_vm::exec::NoCode;

use super::{Function, Inst, Kind, Opcode, VReg};
use crate::patience::Patience;

/// Doing an instruction's work later keeps its operands alive for longer, so it moves no further than this.
const REACH: usize = 48;
/// Each round of threading undoes one level of `a and (b and c)`.
const MOST_NESTED_CONDITIONS: usize = 4;

/// Follows a walk through the instructions, to say which of those before could as well be done at its place.
pub(super) struct Recent {
    written_at: Vec<usize>,
    loop_edge: usize,
    position: usize,
}

impl Recent {
    pub fn new<O>(function: &Function<O>) -> Self {
        Self { written_at: vec![0; function.vregs.len()], loop_edge: 0, position: 0 }
    }

    pub fn reach<O>(&mut self, position: usize, inst: &Inst<O>) {
        self.position = position;
        if matches!(inst.kind, Kind::Loop(_) | Kind::EndLoop) {
            self.loop_edge = position;
        }
        if inst.result.exists() {
            self.written_at[inst.result.index()] = position;
        }
    }

    /// The position and opcode of the value that a register holds, if its operands still hold what they did.
    pub fn maker<O: Copy>(&self, insts: &[Inst<O>], vreg: VReg) -> Option<(usize, O)> {
        let at = *self.written_at.get(vreg.index())?;
        let Kind::Value(opcode) = insts[at].kind else { return None };
        let is_near = at > self.loop_edge && self.position - at <= REACH;
        (is_near && insts[at].reads().all(|operand| self.written_at[operand.index()] < at)).then_some((at, opcode))
    }
}

impl<O: Opcode> Function<O> {
    pub fn simplify(&mut self, patience: &Patience<'_>) -> Result<(), NoCode> {
        let mut reads = self.drop_unread(patience)?;
        for _ in 0..MOST_NESTED_CONDITIONS {
            if !self.thread_jumps(patience)? {
                break;
            }
            reads = self.drop_unread(patience)?;
        }
        if self.branch_on_comparisons(&reads, patience)? {
            reads = self.drop_unread(patience)?;
        }
        self.fuse(&reads, patience)?;
        self.shorten_jumps(patience)
    }

    /// Gives how often each register is still read.
    fn drop_unread(&mut self, patience: &Patience<'_>) -> Result<Vec<u32>, NoCode> {
        let mut reads = vec![0u32; self.vregs.len()];
        for inst in &self.insts {
            patience.step()?;
            inst.reads().for_each(|vreg| reads[vreg.index()] += 1);
        }
        let mut is_kept = vec![true; self.insts.len()];
        for (inst, is_kept) in self.insts.iter().zip(&mut is_kept).rev() {
            patience.step()?;
            if matches!(inst.kind, Kind::Value(_) | Kind::Copy | Kind::Declare) && reads[inst.result.index()] == 0 {
                inst.reads().for_each(|vreg| reads[vreg.index()] -= 1);
                *is_kept = false;
            }
        }
        self.retain(&is_kept);
        Ok(reads)
    }

    fn fuse(&mut self, reads: &[u32], patience: &Patience<'_>) -> Result<(), NoCode> {
        let (mut recent, mut is_kept) = (Recent::new(self), vec![true; self.insts.len()]);
        for position in 0..self.insts.len() {
            patience.step()?;
            let outer = self.insts[position];
            recent.reach(position, &outer);
            let Kind::Value(opcode) = outer.kind else { continue };
            let fused = outer.operands.into_iter().enumerate().find_map(|(number, operand)| {
                reads.get(operand.index()).filter(|&&count| count == 1)?;
                let (at, inner) = recent.maker(&self.insts, operand)?;
                Some((at, O::fuse((opcode, outer.operands), number, (inner, self.insts[at].operands))?))
            });
            if let Some((absorbed, (opcode, operands))) = fused {
                is_kept[absorbed] = false;
                (self.insts[position].kind, self.insts[position].operands) = (Kind::Value(opcode), operands);
            }
        }
        self.retain(&is_kept);
        Ok(())
    }
}
