//! Folds a selection into the arithmetic before it, and logic on masks into the comparison before it.

use crate::mir::{Operation, VReg};
use crate::x86::opcode::{Masking, Opcode};
use crate::x86::vex::Vex::{self, *};

/// The bit that makes a predicate its exact opposite, for a NaN too.
const OPPOSITE: u8 = 4;

pub fn fuse(outer: Operation<Opcode>, number: usize, inner: Operation<Opcode>) -> Option<Operation<Opcode>> {
    let ((opcode, operands), (inner, [a, b, c, _])) = (outer, inner);
    let under =
        |row, immediate, masking, mask, kept| Some((Opcode::Masked(row, immediate, masking), [a, b, mask, kept]));
    match (opcode, inner) {
        (Opcode::Vex(logic, _), Opcode::Vex(row @ (Pcmpd | Pcmpud | CmppsToMask), predicate)) => {
            match (logic, number) {
                (Knot, _) => Some((Opcode::Vex(row, predicate ^ OPPOSITE), [a, b, VReg::NONE, VReg::NONE])),
                (Kand, _) => under(row, predicate, Masking::Own, operands[1 - number], VReg::NONE),
                (Kandn, 0) => under(row, predicate ^ OPPOSITE, Masking::Own, operands[1], VReg::NONE),
                _ => None,
            }
        }
        (Opcode::Masked(select, ..), Opcode::Vex(row, immediate)) => match (select, number, lane_bytes(row)?) {
            (Blendmps, 1, 4) | (Blendmpd, 1, 8) => under(row, immediate, Masking::Merge, operands[2], operands[0]),
            (MovapsIn, 0, 4) | (MovapdIn, 0, 8) => under(row, immediate, Masking::Zero, operands[2], VReg::NONE),
            _ => None,
        },
        // The lanes that are kept must be the addend's.
        (Opcode::Masked(select, ..), Opcode::Fma(row)) if number == 1 && operands[0] == c => {
            let row = match (select, row) {
                (Blendmps, Fmaddps) => Fmadd231ps,
                (Blendmpd, Fmaddpd) => Fmadd231pd,
                (Blendmps, Fnmaddps) => Fnmadd231ps,
                (Blendmpd, Fnmaddpd) => Fnmadd231pd,
                _ => return None,
            };
            under(row, 0, Masking::Merge, operands[2], c)
        }
        _ => None,
    }
}

/// What one bit of a mask covers, for the rows that are quick enough to wait for their mask.
fn lane_bytes(row: Vex) -> Option<usize> {
    match row {
        Addps | Subps | Mulps | Minps | Maxps | Cvtdq2ps | Paddd | Psubd | Pmulld | Pabsd => Some(4),
        Pminsd | Pmaxsd | Pminud | Pmaxud | Pslld | Psrld | Psrad | Psllvd | Psrlvd | Psravd => Some(4),
        Addpd | Subpd | Mulpd | Minpd | Maxpd | Paddq | Psubq | Pand | Por | Pxor => Some(8),
        _ => None,
    }
}
