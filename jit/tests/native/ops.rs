//! Every op, on edge values, with operands of every class, against its reference semantics.

use fajin_vm::bytecode::{Class, Inst, Op, Reg, Ty};
use fajin_vm::{Scalar, Tier, Tuning};

use crate::harness::{OPTIONS, Program, canonical, cell_of, edge_words, on_each_isa};

/// Every pair of edge values, with the third operand going round its own.
fn cases(op: Op) -> Vec<[u64; 3]> {
    let [a, b, c] = [0, 1, 2].map(|number| op.operands().get(number).map_or(vec![0], |&ty| edge_words(ty)));
    let pairs = a.iter().flat_map(|&a| b.iter().map(move |&b| (a, b)));
    let mut cases: Vec<_> = pairs.enumerate().map(|(number, (a, b))| [a, b, c[number * 5 / 3 % c.len()]]).collect();
    // Rare lanes must also be absent from a whole batch.
    cases.extend([cases[0]; 35]);
    cases
}

/// Applies `op` to each case, and again with each operand in turn replaced by each edge value.
fn check(op: Op, in_lanes: bool) {
    let (cases, mut program) = (cases(op), Program::default());
    let count = cases.len() as u32;
    let (index, mask) = match in_lanes {
        true => Some(program.open_lanes(count)).map(|(index, mask)| (index, Some(mask))).unwrap(),
        false => (program.open_counted_loop(count as i32), None),
    };
    let loaded = op.operands().iter().enumerate().map(|(number, &ty)| {
        let array = program.array(cell_of(ty), cases.iter().map(|case| case[number]));
        program.load(array, &[index], mask)[0]
    });
    let loaded: Vec<Reg> = loaded.collect();
    let mut variants = vec![None];
    for (number, &ty) in op.operands().iter().enumerate().filter(|_| loaded.len() > 1) {
        variants.extend(edge_words(ty).into_iter().step_by(loaded.len() - 1).map(|word| Some((number, word))));
    }
    for (serial, &variant) in variants.iter().enumerate() {
        let mut args = loaded.clone();
        if let Some((number, word)) = variant {
            args[number] = program.constant(op.operands()[number], word);
        }
        let mut result = program.op(op, &args);
        if op.result() == Ty::Bool && !in_lanes && serial % 2 == 1 {
            result = through_branch(&mut program, result);
        }
        program.output(result, index, count, mask);
    }
    if in_lanes {
        program.emit(Inst::End {})
    } else {
        program.close_counted_loop(index)
    }

    for options in on_each_isa([OPTIONS[0], OPTIONS[3]]) {
        let outcome = program.run(Tier::Jit, 1, Tuning::default(), options);
        for (variant, results) in variants.iter().zip(&outcome.regions[loaded.len()..]) {
            for (mut case, found) in cases.iter().copied().zip(results) {
                variant.iter().for_each(|&(number, word)| case[number] = word);
                let expected = canonical(Scalar::from_word(cell_of(op.result()), op.evaluate(case)));
                assert_eq!(*found, expected, "{} of {case:x?}, constant {variant:x?}, {options:?}", op.name());
            }
        }
    }
}

/// The same boolean, by way of a jump on its negation.
fn through_branch(program: &mut Program, condition: Reg) -> Reg {
    let [no, yes] = [0, u32::MAX].map(|word| program.constant(Ty::Bool, word.into()));
    let (dst, condition) = (program.copy(yes, Class::Uniform), program.op(Op::NotBool, &[condition]));
    program.emit(Inst::Block {});
    program.emit(Inst::Guard { depth: 0, condition });
    program.emit(Inst::Move { dst, src: no });
    program.emit(Inst::End {});
    dst
}

/// Patterns on each side of what fits in an immediate: runs of bits, single bytes and short floats.
#[test]
fn constants_of_every_shape_keep_their_bits() {
    let runs = [1, 7, 8, 9, 12, 13, 16, 33]
        .into_iter()
        .flat_map(|bits| [0, 4, 8, 12, 16, 24, 31, 48].map(|place| ((1u64 << bits) - 1).rotate_left(place)));
    let floats = [0.0625, 0.125, 1.0625, 1.03125, -31.0, 32.0]
        .map(|float: f64| [float.to_bits(), float.to_bits() + 1, (float as f32).to_bits().into()]);
    let words = runs.chain(floats.into_iter().flatten()).chain([0x5555_5555_5555_5555, 0xFF00_00FF_00FF_FF00]);
    let words = Vec::from_iter(words.flat_map(|word| [word, !word]));
    for op in [Op::XorI32, Op::XorI64, Op::AddI32, Op::SubI64, Op::MulI32, Op::LtU32, Op::LeI64] {
        let (ty, mut program) = (op.operands()[0], Program::default());
        let fit = |word| Scalar::from_word(cell_of(ty), word).word();
        let (array, zero) = (program.array(cell_of(ty), [fit(-256i64 as u64)]), program.int(0));
        let (index, mask) = program.open_lanes(1);
        for (index, mask) in [(zero, None), (index, Some(mask))] {
            let value = program.load(array, &[index], mask)[0];
            for &word in &words {
                let constant = program.constant(ty, fit(word));
                let result = program.op(op, &[value, constant]);
                program.output(result, index, 1, mask);
            }
        }
        program.emit(Inst::End {});
        program.check(op.name());
    }
}

#[test]
fn scalar_ops_match_the_reference() {
    Op::ALL.iter().for_each(|&op| check(op, false));
}

#[test]
fn vector_ops_match_the_reference() {
    Op::ALL.iter().for_each(|&op| check(op, true));
}
