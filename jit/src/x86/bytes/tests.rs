//! Checks every encoding against iced-x86, which needs no particular CPU.

use iced_x86::{Decoder, DecoderOptions, EncodingKind, Instruction, OpKind, Register};

use super::super::vex::{Accepts, Evex, MNEMONICS, Vex};
use super::*;

const IMMEDIATE: u8 = 0x1B;
/// Round the limits of a one-byte displacement in each unit.
const OFFSETS: [i32; 16] =
    [0, 1, 2, 4, 8, 16, 32, 64, -128, 127, 128, 127 * 16, 127 * 64, 128 * 64, -128 * 64, i32::MIN];

fn decode<const LANES: usize>(emit: impl FnOnce(&mut Bytes<LANES>)) -> Instruction {
    let mut bytes = Bytes(VecAssembler::new(0));
    emit(&mut bytes);
    let bytes = bytes.0.finalize().unwrap();
    let instruction = Decoder::new(64, &bytes, DecoderOptions::NONE).decode();
    assert!(instruction.is_invalid() || instruction.len() == bytes.len(), "{instruction}");
    instruction
}

/// The operands that are registers or memory, and the immediate.
fn operands(instruction: &Instruction) -> (Vec<Rm>, Option<u8>) {
    let number = |register: Register| register.full_register().number() as u8;
    let operands = (0..instruction.op_count()).filter_map(|operand| match instruction.op_kind(operand) {
        OpKind::Register => Some(Rm::Register(number(instruction.op_register(operand)))),
        OpKind::Memory if instruction.is_ip_rel_memory_operand() => {
            Some(Rm::Absolute(instruction.ip_rel_memory_address() as u32))
        }
        OpKind::Memory => Some(Rm::Memory {
            base: number(instruction.memory_base()),
            index: (instruction.memory_index() != Register::None).then(|| number(instruction.memory_index())),
            scale: instruction.memory_index_scale() as u8,
            offset: instruction.memory_displacement64() as i32,
        }),
        _ => None,
    });
    let immediate = instruction.op_kinds().any(|kind| kind == OpKind::Immediate8).then(|| instruction.immediate8());
    (operands.collect(), immediate)
}

fn addresses() -> impl Iterator<Item = Rm> {
    let bases = (0..16).flat_map(|base| OFFSETS.map(|offset| Rm::at(base, offset)));
    let indexed = (0..16).filter(|&index| index != RSP).map(|index| Rm::Memory {
        base: 15 - index,
        index: Some(index),
        scale: 1 << (index % 4),
        offset: i32::from(index % 3) * 100,
    });
    bases.chain(indexed).chain([Rm::Absolute(4096)])
}

/// The result and the operands, as a disassembler lists them.
fn in_order(form: Form, [x, y, z]: [Rm; 3], rm: Rm) -> Vec<Rm> {
    match form {
        Form::Unary | Form::Shift(_) => vec![x, rm],
        Form::Binary | Form::Commutative => vec![x, y, rm],
        Form::Reversed => vec![x, rm, y],
        Form::Blend => vec![x, y, rm, z],
        Form::Out => vec![rm, x],
        Form::MaskedOut => vec![rm, x, y],
    }
}

fn encode<const LANES: usize>(vex: Vex, listed: &[Rm], lanes: Lanes) -> Instruction {
    let given = [1, 2, 3].map(|operand| listed.get(operand).copied().unwrap_or(Rm::Register(0)));
    decode::<LANES>(|bytes| bytes.masked(vex.row(), listed[0], given, IMMEDIATE, lanes))
}

/// A row with low registers, which shows what kind of register each operand is.
fn sample<const LANES: usize>(vex: Vex) -> (Vec<Rm>, Instruction) {
    let rm = if vex.row().rm == Accepts::Memory { Rm::at(RAX, 0) } else { Rm::Register(4) };
    let listed = in_order(vex.row().form, [1, 2, 3].map(Rm::Register), rm);
    let instruction = encode::<LANES>(vex, &listed, Lanes::ALL);
    (listed, instruction)
}

/// Encodes a row with each register in each field and with each address, and checks what comes back.
fn check_row<const LANES: usize>(vex: Vex, mnemonics: [&str; 2], mut check: impl FnMut(&Instruction)) {
    let (row, (_, sample)) = (vex.row(), sample::<LANES>(vex));
    let registers = (0..32).map(Rm::Register).filter(|_| row.rm != Accepts::Memory);
    for (number, rm) in registers.chain(addresses().filter(|_| row.rm != Accepts::Register)).enumerate() {
        let mut listed = in_order(row.form, [3, 5, 7].map(|step| Rm::Register((number * step + 1) as u8)), rm);
        for (operand, listed) in (0..).zip(&mut listed) {
            let kind = sample.op_register(operand);
            if let Rm::Register(register) = listed {
                *register %= if kind.is_k() {
                    8
                } else if kind.is_gpr() {
                    16
                } else {
                    2 * LANES as u8
                };
            }
        }
        let instruction = encode::<LANES>(vex, &listed, Lanes::ALL);
        let mnemonic = mnemonics[usize::from(instruction.encoding() == EncodingKind::EVEX)];
        assert_eq!(format!("{:?}", instruction.mnemonic()).to_lowercase(), mnemonic, "{vex:?}");
        let immediate = row.has_immediate.then_some(IMMEDIATE);
        assert!(operands(&instruction) == (listed, immediate), "{vex:?} gave {instruction}");
        assert!(!instruction.has_op_mask() && !instruction.is_broadcast(), "{vex:?} gave {instruction}");
        check(&instruction);
    }
}

#[test]
fn every_vex_row_decodes_to_its_mnemonic_and_operands() {
    for &(vex, mnemonic, _) in MNEMONICS.iter().filter(|(vex, ..)| vex.row().vex.is_some()) {
        check_row::<8>(vex, [mnemonic; 2], |instruction| assert_eq!(instruction.encoding(), EncodingKind::VEX));
    }
}

fn evex_rows() -> impl Iterator<Item = (Vex, Evex, [&'static str; 2])> {
    MNEMONICS.iter().filter_map(|&(vex, plain, extended)| Some((vex, vex.row().evex?, [plain, extended])))
}

#[test]
fn every_evex_row_decodes_to_its_mnemonic_and_operands() {
    for (vex, evex, mnemonics) in evex_rows() {
        let mut has_used_evex = false;
        check_row::<16>(vex, mnemonics, |instruction| {
            has_used_evex |= instruction.encoding() == EncodingKind::EVEX;
            let memory = instruction.op_kinds().any(|kind| kind == OpKind::Memory).then(|| instruction.memory_size());
            assert!(memory.is_none_or(|memory| memory.size() == evex.bytes.into()), "{vex:?} gave {instruction}");
            let has_zmm = (0..instruction.op_count()).any(|operand| instruction.op_register(operand).is_zmm());
            let is_whole = has_zmm || memory.is_some_and(|memory| memory.size() == 64);
            assert_eq!(is_whole, vex.row().length == Length::LV, "{vex:?} gave {instruction}");
        });
        assert!(has_used_evex, "{vex:?}");
    }
}

#[test]
fn every_row_of_whole_vectors_takes_each_mask() {
    let takes_mask = |vex: Vex| vex.row().length != Length::L128 && !matches!(vex, Vex::Pmovm2d | Vex::Pmovd2m);
    for (vex, ..) in evex_rows().filter(|(vex, ..)| takes_mask(*vex)) {
        let (listed, plain) = sample::<16>(vex);
        let stored = (vex.is_store() && vex.row().rm != Accepts::Register).then(|| vec![Rm::at(RSP, 128), listed[1]]);
        for listed in stored.into_iter().chain([listed]) {
            let can_zero = matches!(listed[0], Rm::Register(_)) && !plain.op0_register().is_k();
            for (mask, zeroing) in (1..8).flat_map(|mask| [(mask, false), (mask, can_zero)]) {
                let instruction = encode::<16>(vex, &listed, Lanes { mask, zeroing });
                assert!(instruction.code() == plain.code() && operands(&instruction).0 == listed, "{vex:?}");
                assert_eq!((instruction.op_mask().number(), instruction.zeroing_masking()), (mask.into(), zeroing));
            }
        }
    }
}

#[test]
fn a_repeated_constant_is_read_from_eight_bytes_at_most() {
    for (vex, evex, _) in evex_rows().filter(|(vex, ..)| vex.memory_operands() != 0 && vex.can_broadcast(0)) {
        let [given, expected] =
            [Rm::Repeated(72), Rm::Absolute(72)].map(|rm| in_order(vex.row().form, [Rm::Register(1); 3], rm));
        let instruction = encode::<16>(vex, &given, Lanes::ALL);
        assert!(operands(&instruction).0 == expected, "{vex:?} gave {instruction}");
        assert_eq!(instruction.is_broadcast(), evex.broadcast.is_some(), "{vex:?}");
        assert_eq!(instruction.memory_size().size(), evex.broadcast.unwrap_or(evex.bytes).into(), "{vex:?}");
    }
}

#[test]
fn legacy_stores_reach_every_address_from_every_register() {
    for (number, to) in addresses().enumerate() {
        for (size, opcode) in [(1, 0x88), (2, 0x89), (4, 0x89), (8, 0x89)] {
            let from = number as u8 % 16;
            let instruction = decode::<8>(|bytes| bytes.legacy(size, &[opcode], from, to));
            assert!(operands(&instruction).0 == [to, Rm::Register(from)], "{instruction}");
            assert_eq!(instruction.op1_register().size(), usize::from(size));
        }
    }
}
