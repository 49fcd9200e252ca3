//! Offers the target each value that is read once, to be made by the instruction that reads it.

use super::{Function, Kind, Opcode, VReg};

/// Fusion keeps the inner instruction's operands alive for longer, so it reaches no further back than this.
const REACH: usize = 48;

impl<O: Opcode> Function<O> {
    /// An instruction that has been absorbed is left without a result.
    pub(super) fn fuse(&mut self, reads: &[u32]) {
        let (mut written_at, mut loop_edge) = (vec![0; self.vregs.len()], 0);
        for position in 0..self.insts.len() {
            let outer = self.insts[position];
            if matches!(outer.kind, Kind::Loop(_) | Kind::EndLoop) {
                loop_edge = position;
            }
            if !outer.result.exists() {
                continue;
            }
            written_at[outer.result.index()] = position;
            let Kind::Value(opcode) = outer.kind else { continue };
            let fused = outer.operands.into_iter().enumerate().find_map(|(number, operand)| {
                let at = *written_at.get(operand.index())?;
                let inner = self.insts[at];
                let Kind::Value(inner_opcode) = inner.kind else { return None };
                let is_unchanged = |vreg: &VReg| !vreg.exists() || written_at[vreg.index()] < at;
                let is_near = at > loop_edge && position - at <= REACH;
                if reads[operand.index()] != 1 || !is_near || !inner.operands.iter().all(is_unchanged) {
                    return None;
                }
                Some((at, O::fuse((opcode, outer.operands), number, (inner_opcode, inner.operands))?))
            });
            if let Some((absorbed, (opcode, operands))) = fused {
                self.insts[absorbed].result = VReg::NONE;
                (self.insts[position].kind, self.insts[position].operands) = (Kind::Value(opcode), operands);
            }
        }
    }
}
