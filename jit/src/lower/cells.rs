//! Reads, writes and updates one cell, and converts between a register's form of a value and memory's.

use fajin_vm::ScalarType;
use fajin_vm::bytecode::{AtomicOp, Op, Ty};

use super::Lowering;
use crate::mir::{Parts, VReg};
use crate::target::{Address, Select, Test};

/// The cell that holds a whole register.
pub fn cell_of(ty: Ty) -> ScalarType {
    match ty {
        Ty::Bool | Ty::I32 => ScalarType::U32,
        Ty::I64 => ScalarType::U64,
        Ty::F32 => ScalarType::F32,
        Ty::F64 => ScalarType::F64,
    }
}

/// The cell as a target sees it.
pub fn raw(cell: ScalarType) -> ScalarType {
    match cell {
        ScalarType::U1 => ScalarType::U8,
        ScalarType::F16 => ScalarType::U16,
        _ => cell,
    }
}

/// How to combine a value with what a cell held, in that order.
#[derive(Clone, Copy)]
pub enum Combination {
    Apply(Op),
    /// Takes the value if it is less, or if it is greater, by this comparison.
    Pick {
        less: Op,
        greater: bool,
    },
    /// Applies a float's `min` or `max`, unless the cell is not `equal` to itself.
    SkipNan {
        op: Op,
        equal: Op,
    },
}

/// For an op that reduces.
pub fn combining_op(op: AtomicOp, cell: ScalarType) -> Combination {
    use Op::*;
    let ops = match (Ty::of(cell), cell.is_signed()) {
        (Ty::Bool, _) => [XorBool, AndBool, AndBool, OrBool, AndBool, OrBool, XorBool].as_slice(),
        (Ty::I32, true) => &[AddI32, MulI32, MinI32, MaxI32, AndI32, OrI32, XorI32],
        (Ty::I32, false) => &[AddI32, MulI32, MinU32, MaxU32, AndI32, OrI32, XorI32],
        (Ty::I64, true) => &[AddI64, MulI64, LtI64, LtI64, AndI64, OrI64, XorI64],
        (Ty::I64, false) => &[AddI64, MulI64, LtU64, LtU64, AndI64, OrI64, XorI64],
        (Ty::F32, _) => &[AddF32, MulF32, MinF32, MaxF32],
        (Ty::F64, _) => &[AddF64, MulF64, MinF64, MaxF64],
    };
    match ops[op as usize] {
        less @ (LtI64 | LtU64) => Combination::Pick { less, greater: op == AtomicOp::Max },
        op @ (MinF32 | MaxF32) => Combination::SkipNan { op, equal: EqF32 },
        op @ (MinF64 | MaxF64) => Combination::SkipNan { op, equal: EqF64 },
        op => Combination::Apply(op),
    }
}

impl<S: Select + ?Sized> Lowering<'_, S> {
    fn decode(&mut self, cell: ScalarType, bits: VReg) -> VReg {
        match cell {
            ScalarType::U1 => self.op_with(Op::NeI32, bits, 0u32),
            ScalarType::F16 => self.op(Op::F16FromBits, &[bits]),
            _ => bits,
        }
    }

    fn encode(&mut self, cell: ScalarType, value: VReg) -> VReg {
        match cell {
            ScalarType::U1 => self.op_with(Op::AndI32, value, 1u32),
            ScalarType::F16 => self.op(Op::F16ToBits, &[value]),
            _ => value,
        }
    }

    pub(super) fn decode_vector(&mut self, cell: ScalarType, bits: Parts) -> Parts {
        match cell {
            ScalarType::U1 => {
                let zero = self.vector_constant(Ty::I32, 0u32);
                self.vector_op(Op::LtI32, &[zero, bits])
            }
            ScalarType::F16 => self.vector_op(Op::F16FromBits, &[bits]),
            _ => bits,
        }
    }

    pub(super) fn encode_vector(&mut self, cell: ScalarType, value: Parts) -> Parts {
        match cell {
            ScalarType::U1 => {
                let [one, zero] = [1u32, 0].map(|word| self.vector_constant(Ty::I32, word));
                self.vector_op(Op::SelectI32, &[value, one, zero])
            }
            ScalarType::F16 => self.vector_op(Op::F16ToBits, &[value]),
            _ => value,
        }
    }

    pub(super) fn read_cell(&mut self, cell: ScalarType, from: Address) -> VReg {
        let bits = self.isa.load(raw(cell), from);
        self.decode(cell, bits)
    }

    pub(super) fn write_cell(&mut self, cell: ScalarType, to: Address, value: VReg) {
        let bits = self.encode(cell, value);
        self.isa.store(raw(cell), to, bits);
    }

    pub(super) fn combine(&mut self, how: Combination, value: VReg, old: VReg) -> VReg {
        match how {
            Combination::Apply(op) => self.op(op, &[value, old]),
            Combination::Pick { less, greater } => {
                let (a, b) = if greater { (old, value) } else { (value, old) };
                self.isa.choose(Test::compare(less, a, b), Ty::I64, value, old)
            }
            Combination::SkipNan { op, equal } => {
                let extreme = self.op(op, &[value, old]);
                self.isa.choose(Test::compare(equal, old, old), op.result(), extreme, value)
            }
        }
    }

    pub(super) fn combine_vectors(&mut self, how: Combination, value: Parts, old: Parts) -> Parts {
        match how {
            Combination::Apply(op) => self.vector_op(op, &[value, old]),
            Combination::Pick { less, greater } => {
                let wins = self.vector_op(less, &if greater { [old, value] } else { [value, old] });
                self.vector_op(Op::SelectI64, &[wins, value, old])
            }
            Combination::SkipNan { op, equal } => {
                let (is_number, extreme) = (self.vector_op(equal, &[old, old]), self.vector_op(op, &[value, old]));
                self.vector_op(Op::select(op.result()), &[is_number, extreme, value])
            }
        }
    }

    /// [`AtomicOp::update`]
    fn updated(&mut self, op: AtomicOp, cell: ScalarType, old: VReg, [value, guard]: [VReg; 2]) -> VReg {
        let mut bitwise = |op, a, b| self.combine(combining_op(op, cell), a, b);
        match op {
            AtomicOp::Exchange => value,
            AtomicOp::CompareExchange => {
                let (equal, operands) = match Ty::of(cell) {
                    Ty::F32 => (Op::EqF32, [old, guard]),
                    Ty::F64 => (Op::EqF64, [old, guard]),
                    Ty::I64 => (Op::EqI64, [old, guard]),
                    Ty::I32 => (Op::EqI32, [old, guard]),
                    Ty::Bool => (Op::EqI32, [old, guard].map(|flag| self.encode(cell, flag))),
                };
                self.isa.choose(Test::compare(equal, operands[0], operands[1]), Ty::of(cell), value, old)
            }
            AtomicOp::SetBits | AtomicOp::AddBits => {
                let new = if op == AtomicOp::AddBits { bitwise(AtomicOp::Add, value, old) } else { value };
                let differing = bitwise(AtomicOp::Xor, new, old);
                let flipped = bitwise(AtomicOp::And, differing, guard);
                bitwise(AtomicOp::Xor, flipped, old)
            }
            _ => bitwise(op, value, old),
        }
    }

    /// Updates a cell that no other thread touches, and gives what it held. The operands are the value and any guard.
    pub(super) fn update_cell(&mut self, op: AtomicOp, cell: ScalarType, at: Address, operands: [VReg; 2]) -> VReg {
        let old = self.read_cell(cell, at);
        let new = self.updated(op, cell, old, operands);
        self.write_cell(cell, at, new);
        old
    }

    /// Updates a cell indivisibly, and gives what it held.
    pub(super) fn update_shared_cell(
        &mut self,
        op: AtomicOp,
        cell: ScalarType,
        at: Address,
        operands: [VReg; 2],
    ) -> VReg {
        if op == AtomicOp::Add && !cell.is_float() && cell.size() >= 4 {
            return self.isa.fetch_add(cell, at, operands[0]);
        }
        let unsigned =
            [ScalarType::U8, ScalarType::U16, ScalarType::U32, ScalarType::U64][cell.size().ilog2() as usize];
        let first = self.isa.load(unsigned, at);
        let expected = self.code().copy(first);
        let retry = self.code().open_loop();
        self.code().may_change(expected);
        let before = self.code().copy(expected);
        let old = self.value_of_bits(cell, before);
        let new = self.updated(op, cell, old, operands);
        let new = match cell {
            ScalarType::F32 => self.op(Op::F32ToBits, &[new]),
            ScalarType::F64 => self.op(Op::F64ToBits, &[new]),
            _ => self.encode(cell, new),
        };
        let found = self.isa.compare_and_swap(unsigned, at, before, new);
        self.code().assign(expected, found);
        self.isa.branch(Test::compare(Op::NeI64, expected, before), retry);
        self.code().close_loop();
        self.value_of_bits(cell, expected)
    }

    /// The value of a cell that was read as an unsigned integer.
    fn value_of_bits(&mut self, cell: ScalarType, bits: VReg) -> VReg {
        match cell {
            ScalarType::F32 => self.op(Op::F32FromBits, &[bits]),
            ScalarType::F64 => self.op(Op::F64FromBits, &[bits]),
            ScalarType::I8 | ScalarType::I16 => {
                let at_top = self.op_with(Op::ShlI32, bits, 32 - cell.bits());
                self.op_with(Op::ShrI32, at_top, 32 - cell.bits())
            }
            _ => self.decode(cell, bits),
        }
    }
}
