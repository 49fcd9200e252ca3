//! Snapshots of the machine code for typical loops.

use std::fmt::Write;

use fajin_jit::{Isa, Options, Origin};
use fajin_vm::ScalarType;
use fajin_vm::bytecode::{AtomicOp, Class, Inst, Op, Regs, Ty};
use iced_x86::{Decoder, DecoderOptions, Formatter, IntelFormatter, Mnemonic};
use yaxpeax_arch::{Decoder as _, U8Reader};
use yaxpeax_arm::armv8::a64::InstDecoder;

use crate::harness::{Program, isas};

/// The path that runs when nothing rare happens: the code up to the first `ret`.
fn hot_path(isa: Isa, program: &Program) -> String {
    let code = isa.listing(&program.verified().tasks()[0]).unwrap().instructions;
    let mut formatter = IntelFormatter::new();
    let options = formatter.options_mut();
    options.set_space_after_operand_separator(true);
    options.set_rip_relative_addresses(true);
    options.set_branch_leading_zeros(false);
    options.set_show_branch_size(false);
    let mut listing = String::new();
    for instruction in Decoder::new(64, &code, DecoderOptions::NONE) {
        write!(listing, "{:3X}  ", instruction.ip()).unwrap();
        formatter.format(&instruction, &mut listing);
        listing.push('\n');
        if instruction.mnemonic() == Mnemonic::Ret {
            break;
        }
    }
    listing
}

/// As [`hot_path`]: the code up to the first jump to the exit.
fn neon_hot_path(program: &Program) -> String {
    let code = Isa::Neon.listing(&program.verified().tasks()[0]).unwrap().instructions;
    let mut listing = String::new();
    for (number, word) in code.chunks(4).enumerate() {
        let instruction = InstDecoder::default().decode(&mut U8Reader::new(word)).unwrap().to_string();
        let is_exit = instruction.starts_with("b ") && listing.ends_with("mov w0, #0x0\n");
        writeln!(listing, "{:3X}  {instruction}", 4 * number).unwrap();
        if is_exit {
            break;
        }
    }
    listing
}

#[test]
fn stencil() {
    let mut program = Program::default();
    let [source, target] = [(); 2].map(|()| program.array(ScalarType::F32, [0; 100]));
    let (index, mask) = program.open_lanes(100);
    let neighbours = [-1, 1].map(|offset| {
        let index = program.linear(index, 1, offset);
        program.load(source, &[index], Some(mask))[0]
    });
    let operands = [program.op(Op::AddF32, &neighbours), program.constant(Ty::F32, 0.5f32.to_bits().into())];
    let mean = program.op(Op::MulF32, &operands);
    program.store(target, &[index], &[mean], Some(mask));
    program.emit(Inst::End {});
    insta::assert_snapshot!("stencil_neon", neon_hot_path(&program));
    insta::assert_snapshot!(hot_path(Isa::Avx2, &program));
    insta::assert_snapshot!("stencil_avx512", hot_path(Isa::Avx512, &program));
}

#[test]
fn rotating_vectors() {
    let mut program = Program::default();
    let region = program.region(ScalarType::F32, [0; 300]);
    let (vectors, (index, mask)) = (program.access(region, &[(100, 3)], &[0, 1, 2]), program.open_lanes(100));
    let mut vector = program.load(vectors, &[index], Some(mask));
    vector.rotate_left(1);
    program.store(vectors, &[index], &vector, Some(mask));
    program.emit(Inst::End {});
    insta::assert_snapshot!("rotating_vectors_neon", neon_hot_path(&program));
    insta::assert_snapshot!(hot_path(Isa::Avx2, &program));
    insta::assert_snapshot!("rotating_vectors_avx512", hot_path(Isa::Avx512, &program));
}

#[test]
fn histogram() {
    let mut program = Program::default();
    let [samples, bins] = [100, 16].map(|count| program.array(ScalarType::I32, vec![0; count]));
    let (index, mask) = program.open_lanes(100);
    let sample = program.load(samples, &[index], Some(mask))[0];
    let [indices, values] =
        [program.op_with(Op::AndI32, sample, 15), program.int(1)].map(|reg| Regs::from_elem(reg, 1));
    program.emit(Inst::Atomic {
        op: AtomicOp::Add,
        access: bins,
        olds: Regs::new(),
        indices,
        values,
        mask: Some(mask),
    });
    program.emit(Inst::End {});
    insta::assert_snapshot!("histogram_neon", neon_hot_path(&program));
    insta::assert_snapshot!(hot_path(Isa::Avx2, &program));
    insta::assert_snapshot!("histogram_avx512", hot_path(Isa::Avx512, &program));
}

#[test]
fn serial_sum() {
    let mut program = Program::default();
    let (bytes, zero) = (program.array(ScalarType::U8, [0; 100]), program.int(0));
    let sum = program.copy(zero, Class::Uniform);
    program.repeat(100, |program, index| {
        let byte = program.load(bytes, &[index], None)[0];
        program.emit(Inst::Compute { op: Op::AddI32, dst: sum, args: [sum, byte].as_slice().into() });
    });
    let word = program.result(ScalarType::I32);
    program.emit(Inst::Set { word, src: sum });
    insta::assert_snapshot!("serial_sum_neon", neon_hot_path(&program));
    insta::assert_snapshot!(hot_path(Isa::Avx2, &program));
    assert_eq!(hot_path(Isa::Avx512, &program), hot_path(Isa::Avx2, &program));
}

#[test]
fn divergent_update() {
    let mut program = Program::default();
    let [heights, bounces] = [ScalarType::F32, ScalarType::U8].map(|cell| program.array(cell, [0; 100]));
    let (index, all) = program.open_lanes(100);
    let [floor, lift] = [0.25f32, 2.0].map(|value| program.constant(Ty::F32, value.to_bits().into()));
    let (height, one) = (program.load(heights, &[index], Some(all))[0], program.int(1));
    let is_below = program.op(Op::LtF32, &[height, floor]);
    let (mask, lifted) = (program.op(Op::AndBool, &[all, is_below]), program.op(Op::AddF32, &[height, lift]));
    let height = program.op(Op::SelectF32, &[mask, lifted, height]);
    program.store(bounces, &[index], &[one], Some(mask));
    program.store(heights, &[index], &[height], Some(all));
    program.emit(Inst::End {});
    insta::assert_snapshot!(hot_path(Isa::Avx2, &program));
    insta::assert_snapshot!("divergent_update_avx512", hot_path(Isa::Avx512, &program));
}

/// Squares each cell in place. Also gives the position of the multiplication.
fn squares() -> (Program, u32) {
    let mut program = Program::default();
    let cells = program.array(ScalarType::F32, [0; 100]);
    let (index, mask) = program.open_lanes(100);
    let cell = program.load(cells, &[index], Some(mask))[0];
    let square = program.op(Op::MulF32, &[cell, cell]);
    program.store(cells, &[index], &[square], Some(mask));
    program.emit(Inst::End {});
    let is_product = |inst: &Inst| matches!(inst, Inst::Compute { op: Op::MulF32, .. });
    let position = program.verified().tasks()[0].insts().iter().position(is_product).unwrap();
    (program, position as u32)
}

#[test]
fn machine_ir() {
    let kernel = squares().0.verified();
    for isa in [Isa::Avx512, Isa::Neon] {
        insta::assert_snapshot!(format!("machine_ir_{}", isa.name()), isa.machine_ir(&kernel.tasks()[0]).unwrap());
    }
}

#[test]
fn a_listing_has_the_bytes_that_run() {
    let kernel = squares().0.verified();
    for isa in isas() {
        let running = isa.jit(Options::default()).unwrap().compile(&kernel.tasks()[0], &|| false).unwrap();
        assert_eq!(isa.listing(&kernel.tasks()[0]).unwrap().instructions, running.code());
    }
}

#[test]
fn a_listing_traces_instructions_to_the_bytecode() {
    let (program, position) = squares();
    for isa in Isa::ALL {
        let listing = isa.listing(&program.verified().tasks()[0]).unwrap();
        let (code, layout) = (&listing.instructions, &listing.layout);
        let decoded: Vec<_> = if isa == Isa::Neon {
            let decode = |word| InstDecoder::default().decode(&mut U8Reader::new(word)).unwrap().to_string();
            (0..).step_by(4).zip(code.chunks(4).map(|word| decode(word).starts_with("fmul"))).collect()
        } else {
            let instructions = Decoder::new(64, code, DecoderOptions::NONE).into_iter();
            instructions.map(|one| (one.ip() as usize, one.mnemonic() == Mnemonic::Vmulps)).collect()
        };
        assert!(decoded.iter().any(|&(offset, is_product)| is_product && offset < layout.out_of_line), "{isa:?}");
        for (offset, is_product) in decoded {
            assert_eq!(layout.origin_at(offset) == Origin::Bytecode(position), is_product, "{isa:?} at {offset}");
        }
        assert_eq!(layout.origin_at(layout.out_of_line - 1), Origin::Exit);
        assert_eq!(layout.origin_at(code.len() - 1), Origin::Entry);
    }
}
