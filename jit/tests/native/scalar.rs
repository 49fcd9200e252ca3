//! Scalar loops whose checks are made once for many iterations, and divisions on each side of each quick path.

use fajin_vm::bytecode::{Class, Inst, Op, Reg, Ty};
use fajin_vm::{Scalar, ScalarType, Tier, Tuning};
use fastrand::Rng;

use crate::harness::{OPTIONS, Program, cell_of, on_each_isa, seeds};

/// A value that the JIT cannot know.
fn unknown(program: &mut Program, value: i32) -> Reg {
    let (cell, zero) = (program.array(ScalarType::I32, [u64::from(value as u32)]), program.int(0));
    program.load(cell, &[zero], None)[0]
}

/// Indices that rise, fall or stay, and stray at either end, in a loop whose counter may wrap round.
fn straying_loop(rng: &mut Rng, extent: i32) -> Program {
    let mut program = Program::default();
    let (step, count) = (*rng.choice(&[1, 1, -1]).unwrap(), rng.i32(1..extent + 6));
    let first = rng.choice([0, 5, i32::MAX - count, i32::MAX - 2, i32::MIN + 2]).unwrap();
    let (start, end) = (unknown(&mut program, first), first.wrapping_add(step * count));
    let accesses = Vec::from_iter((0..rng.usize(1..4)).map(|_| {
        let (at_first, sign) = (rng.choice([0, extent - 1, extent / 2]).unwrap() + rng.i32(-2..3), rng.i32(-1..2));
        let offset = unknown(&mut program, at_first.wrapping_sub(first.wrapping_mul(sign)));
        (program.array(ScalarType::I32, (0..extent as u64).map(|cell| cell * 7 + 1)), sign, offset)
    }));
    let (counter, sum, end) =
        (program.copy(start, Class::Uniform), program.copy(start, Class::Uniform), unknown(&mut program, end));
    program.emit(Inst::Loop {});
    for (array, sign, offset) in accesses {
        let index = match sign {
            0 => offset,
            _ => program.op(if sign > 0 { Op::AddI32 } else { Op::SubI32 }, &[offset, counter]),
        };
        for _ in 0..rng.usize(1..4) {
            let index = program.op_with(Op::AddI32, index, rng.i32(-2..3));
            let cell = program.load(array, &[index], None)[0];
            program.emit(Inst::Compute { op: Op::AddI32, dst: sum, args: [sum, cell].as_slice().into() });
            if rng.bool() {
                program.store(array, &[index], &[sum], None);
            }
        }
    }
    let next = program.op_with(Op::AddI32, counter, step);
    let condition = program.op(if step > 0 && rng.u8(..4) > 0 { Op::LtI32 } else { Op::NeI32 }, &[next, end]);
    program.emit(Inst::Move { dst: counter, src: next });
    program.emit(Inst::Guard { depth: 0, condition });
    program.emit(Inst::End {});
    for src in [sum, counter] {
        let word = program.result(ScalarType::I32);
        program.emit(Inst::Set { word, src });
    }
    program
}

#[test]
fn indices_that_follow_a_counter_stray_as_in_the_interpreter() {
    let mut straying = 0;
    for seed in 0..seeds(300) {
        let program = straying_loop(&mut Rng::with_seed(seed), if seed % 100 == 0 { 40_000 } else { 12 });
        straying += u64::from(!program.check(&format!("seed {seed}")).stray_sites.is_empty());
        program.check_as(
            &format!("seed {seed}"),
            Tier::Auto,
            1,
            Tuning { instant_promotion: true, ..Tuning::default() },
        );
    }
    assert!((seeds(100)..seeds(300)).contains(&straying), "{straying}");
}

/// A vector takes one path for all its lanes, so each run of 64 cases has one size of dividend and one of divisor.
#[test]
fn lanes_divide_exactly_at_every_size() {
    let mut rng = Rng::with_seed(1);
    for op in [Op::DivI32, Op::DivU32, Op::FloorDivI32, Op::DivI64, Op::DivU64, Op::FloorDivI64] {
        let (cell, is_signed) = (cell_of(op.result()), !matches!(op, Op::DivU32 | Op::DivU64));
        let sizes: &[u32] =
            if op.result() == Ty::I32 { &[2, 12, 23, 24, 25, 32] } else { &[2, 26, 51, 52, 54, 63, 64] };
        let mut cases = Vec::new();
        for (a_bits, b_bits) in sizes.iter().flat_map(|&a| sizes.iter().flat_map(move |&b| [(a, b); 64])) {
            let [a, b] = [a_bits, b_bits].map(|bits| rng.i128(0..1 << bits));
            // A quotient is likeliest to round wrongly just below a whole number.
            let a = if rng.bool() && b > 0 && a >= b { a - a % b - rng.i128(0..2) } else { a };
            cases.push([a, b].map(|int| Scalar::from_int(cell, if is_signed && rng.bool() { -int } else { int })));
        }
        let (mut program, count) = (Program::default(), cases.len() as u32);
        let (index, mask) = program.open_lanes(count);
        let operands = [0, 1].map(|number| {
            let array = program.array(cell, cases.iter().map(|case| case[number].word()));
            program.load(array, &[index], Some(mask))[0]
        });
        let quotient = program.op(op, &operands);
        program.output(quotient, index, count, Some(mask));
        program.emit(Inst::End {});
        let exact = |case: &[Scalar; 2]| {
            let [a, b] = case.map(|int| if is_signed { int.to_int() } else { int.word().into() });
            let overshoots =
                matches!(op, Op::FloorDivI32 | Op::FloorDivI64) && b != 0 && a % b != 0 && (a < 0) != (b < 0);
            Scalar::from_int(cell, a.checked_div(b).unwrap_or(0) - i128::from(overshoots))
        };
        for way in on_each_isa([OPTIONS[0], OPTIONS[3]]) {
            for tier in [Tier::Interpreter, Tier::Jit] {
                let found = &program.run(tier, 1, Tuning::default(), way).regions[2];
                cases
                    .iter()
                    .zip(found)
                    .for_each(|(case, found)| assert_eq!(*found, exact(case), "{op:?} {case:?} {way:?}"));
            }
        }
    }
}
