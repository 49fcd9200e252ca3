//! Lays out a task's vector constants. With AVX-512, one that repeats a word takes eight bytes, and is broadcast by
//! the instruction that reads it.

use dynasmrt::x64::X64Relocation;
use dynasmrt::{DynasmApi, VecAssembler};

use super::bytes::Rm;
use super::opcode::Opcode;
use super::vex::Vex;
use crate::mir::{Constant, Function, Kind, Opcode as _};

/// Where a constant comes from.
#[derive(Clone, Copy)]
pub enum Source {
    Int(u64),
    /// This row makes it from any register.
    Idiom(Vex, Rm),
    Vector(Rm),
}

pub fn lay_out<const LANES: usize>(function: &Function<Opcode>, out: &mut VecAssembler<X64Relocation>) -> Vec<Source> {
    let is_whole = if LANES == 16 { read_whole(function) } else { vec![true; function.constants.len()] };
    let mut sources = vec![Source::Int(0); function.constants.len()];
    // The short ones go first, so that only one stretch of padding is needed.
    for whole in [false, true] {
        out.align(if whole { 4 * LANES } else { 8 }, 0);
        for (number, constant) in function.constants.iter().enumerate().filter(|&(n, _)| is_whole[n] == whole) {
            let offset = out.offset().0 as u32;
            let at = if whole { Rm::Absolute(offset) } else { Rm::Repeated(offset) };
            sources[number] = match *constant {
                Constant::Int(word) => Source::Int(word),
                Constant::Repeated(word) => {
                    (0..if whole { LANES / 2 } else { 1 }).for_each(|_| out.push_u64(word));
                    match word {
                        0 => Source::Idiom(Vex::Pxor, at),
                        u64::MAX if LANES == 8 => Source::Idiom(Vex::Pcmpeqd, at),
                        _ => Source::Vector(at),
                    }
                }
                Constant::Lanes(ref lanes) => {
                    lanes.iter().for_each(|&lane| out.push_u32(lane));
                    Source::Vector(at)
                }
            };
        }
    }
    sources
}

/// For each constant, whether some instruction needs all of it in memory.
fn read_whole(function: &Function<Opcode>) -> Vec<bool> {
    let mut is_whole = Vec::from_iter(function.constants.iter().map(|constant| matches!(constant, Constant::Lanes(_))));
    for inst in &function.insts {
        let Kind::Value(opcode) = inst.kind else { continue };
        let Some(row) = opcode.vector_row() else { continue };
        for (operand, vreg) in inst.operands.into_iter().enumerate().filter(|(_, vreg)| vreg.exists()) {
            if let Some(number) = function.vregs[vreg.index()].constant
                && let Constant::Repeated(word) = function.constants[number as usize]
                && opcode.memory_operands() & 1 << operand != 0
            {
                is_whole[number as usize] |= !row.can_broadcast(word);
            }
        }
    }
    is_whole
}
