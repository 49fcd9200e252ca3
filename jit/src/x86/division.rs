//! Encodes `div`, `idiv` and `mul`, which overwrite `rdx`. A task that has one in a loop leaves that register free.
//! Any other saves it round each.

use dynasmrt::{DynasmApi, DynasmLabelApi, dynasm};

use super::bytes::{Bytes, RAX, RDX, RSP, Rm};
use super::opcode::Opcode;
use super::routines::FRAME_SCRATCH;
use crate::mir::{Function, Kind};

const SAVED_RDX: Rm = Rm::Memory { base: RSP, index: None, scale: 1, offset: FRAME_SCRATCH };

pub fn needs_free_rdx(function: &Function<Opcode>) -> bool {
    let (mut loops, mut cold_regions) = (0, 0);
    function.insts.iter().any(|inst| {
        match inst.kind {
            Kind::Loop(_) => loops += 1,
            Kind::EndLoop => loops -= 1,
            Kind::Cold(_) => cold_regions += 1,
            Kind::EndCold => cold_regions -= 1,
            _ => {}
        }
        loops > 0 && cold_regions == 0 && matches!(inst.kind, Kind::Value(Opcode::Divide { .. } | Opcode::MultiplyHigh))
    })
}

impl<const LANES: usize> Bytes<LANES> {
    /// `work` gets the operands where `rdx` is not one of them, and gives the register in which it leaves the result.
    pub fn using_rdx(
        &mut self,
        is_free: bool,
        result: u8,
        operands: [Rm; 2],
        work: impl FnOnce(&mut Self, [Rm; 2]) -> u8,
    ) {
        if !is_free {
            self.legacy(8, &[0x89], RDX, SAVED_RDX);
        }
        let from = work(self, operands.map(|operand| if operand == Rm::Register(RDX) { SAVED_RDX } else { operand }));
        self.move_int(8, result, Rm::Register(from));
        if !is_free && result != RDX {
            self.move_int(8, RDX, SAVED_RDX);
        }
    }

    pub fn multiply_high(&mut self, [a, b]: [Rm; 2]) -> u8 {
        self.move_int(8, RAX, a);
        self.legacy(8, &[0xF7], 4, b);
        RDX
    }

    pub fn divide(&mut self, signed: bool, size: u8, [dividend, divisor]: [Rm; 2]) -> u8 {
        self.move_int(size, RAX, divisor);
        if signed {
            // Dividing by 0 or -1 could trap, and multiplying gives the same.
            self.legacy(size, &[0x8D], RDX, Rm::at(RAX, 1));
            self.legacy(size, &[0x0F, 0xAF], RAX, dividend);
            dynasm!(self.0; .arch x64; cmp rdx, BYTE 1; jbe >done);
        } else {
            dynasm!(self.0; .arch x64; test rax, rax; jz >done);
        }
        self.move_int(size, RAX, dividend);
        match (signed, size) {
            (false, _) => dynasm!(self.0; .arch x64; xor edx, edx),
            (true, 4) => dynasm!(self.0; .arch x64; cdq),
            (true, _) => dynasm!(self.0; .arch x64; cqo),
        }
        self.legacy(size, &[0xF7], 6 + u8::from(signed), divisor);
        dynasm!(self.0; .arch x64; done:);
        RAX
    }
}
