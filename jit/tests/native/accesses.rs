//! Loads, stores and atomics of every cell type, layout and kind of index, against the interpreter.

use fajin_vm::bytecode::{AtomicOp, Class, Inst, Op, Reg, Regs, Ty};
use fajin_vm::{Fault, Scalar, ScalarType, Tier, Tuning};
use fastrand::Rng;

use crate::harness::{Program, Region, cell_of, on_each_isa, seeds};

fn cell_words(rng: &mut Rng, cell: ScalarType, count: u32) -> Vec<u64> {
    let value = |_| match cell {
        ScalarType::U1 => Scalar::from_int(cell, rng.i128(0..2)),
        _ if cell.is_float() => Scalar::from_float(cell, rng.f64() * 8.0 - 4.0),
        _ => Scalar::from_int(cell, rng.i128(..)),
    };
    (0..count).map(value).map(Scalar::word).collect()
}

/// An access to a new region, with its components packed, spaced out or each in an array of its own.
fn random_access(rng: &mut Rng, program: &mut Program, cell: ScalarType) -> u32 {
    let large = rng.u32(6..19);
    let count = rng.choice([1, 1, 1, 1, 2, 2, 3, 3, 4, 5, 7, 9, large]).unwrap();
    let extents = [rng.u32(1..5), rng.u32(1..5), rng.u32(1..70)];
    let extents = &extents[if rng.u8(..30) == 0 { 3 } else { rng.usize(..3) }..];
    let elements: u32 = extents.iter().product();
    let (mut stride, spacing) =
        rng.choice([(count, 1), (count, 1), (count + 1, 1), (2 * count, 2), (1, elements)]).unwrap();
    let words = cell_words(rng, cell, elements * stride.max(count));
    let mut axes = Vec::new();
    for &extent in extents.iter().rev() {
        axes.insert(0, (extent, stride));
        stride *= extent;
    }
    let (region, components) = (program.region(cell, words), Vec::from_iter((0..count).map(|number| number * spacing)));
    let access = program.access(region, &axes, &components);
    program.task.accesses[access as usize].likely_contiguous = rng.bool();
    access
}

/// An index that is mostly below `extent`. It is uniform unless `moves`.
fn random_index(rng: &mut Rng, program: &mut Program, extent: i32, moves: Option<(Reg, Reg, u32)>) -> Reg {
    let near = |rng: &mut Rng| match rng.u8(..24) {
        0 => rng.choice([-1, extent, i32::MIN, i32::MAX, 1 << 30]).unwrap(),
        _ => rng.i32(0..extent),
    };
    let Some((index, mask, count)) = moves else {
        let (value, zero) = (near(rng), program.int(0));
        let array = program.array(ScalarType::I32, [u64::from(value as u32)]);
        return if rng.bool() { program.int(value) } else { program.load(array, &[zero], None)[0] };
    };
    let (factor, offset) =
        (rng.choice([1, 1, 1, 1, 2, -1]).unwrap(), rng.choice([0, 0, -2, 3, -9, i32::MAX - 4]).unwrap());
    let linear = program.linear(index, factor, offset);
    let mut varying = match rng.u8(..4) {
        0 | 1 => return linear,
        2 => program.copy(linear, Class::Varying),
        _ => {
            let array = program.array(ScalarType::I32, (0..count).map(|_| u64::from(near(rng) as u32)));
            program.load(array, &[index], Some(mask))[0]
        }
    };
    if rng.u8(..3) == 0 {
        varying = program.op_with(Op::MaxI32, varying, -rng.i32(0..2));
        varying = program.op_with(Op::MinI32, varying, extent - rng.i32(0..2));
    }
    varying
}

/// One instruction under a random mask, with all that it reads and gives made visible.
fn random_case(seed: u64) -> Program {
    let (rng, mut program) = (&mut Rng::with_seed(seed), Program::default());
    let any = rng.choice(ScalarType::ALL).unwrap();
    let cell = rng.choice([ScalarType::F32, ScalarType::U8, any, any]).unwrap();
    let (access, count) = (random_access(rng, &mut program, cell), rng.u32(1..70));
    let lanes = (rng.u8(..6) > 0).then(|| program.open_lanes(count));
    let (index, all) = lanes.map_or_else(|| (program.int(0), None), |(index, mask)| (index, Some(mask)));
    let mut mask = all;
    if let Some(all) = all.filter(|_| rng.bool()) {
        let odds = rng.choice([2, 20]).unwrap();
        let chosen = program.array(ScalarType::U1, (0..count).map(|_| u64::from(rng.u8(..odds) > 0)));
        let chosen = program.load(chosen, &[index], Some(all))[0];
        mask = Some(program.op(Op::AndBool, &[all, chosen]));
    }
    let layout = program.task.accesses[access as usize].clone();
    let indices = layout.axes.iter().enumerate().map(|(number, axis)| {
        let moves = rng.u8(..8) < if number + 1 == layout.axes.len() { 7 } else { 2 };
        let moves = lanes.filter(|_| moves).map(|(index, all)| (index, all, count));
        random_index(rng, &mut program, axis.extent as i32, moves)
    });
    let indices: Regs = indices.collect();
    let mut operand = || {
        let words = cell_words(rng, cell, count);
        let (constant, array) = (program.constant(Ty::of(cell), words[0]), program.array(cell_of(Ty::of(cell)), words));
        if rng.u8(..5) == 0 { constant } else { program.load(array, &[index], all)[0] }
    };
    let (mut values, guard): (Regs, _) = (layout.components.iter().map(|_| operand()).collect(), operand());
    let mut results = Regs::new();
    match rng.u8(..5) {
        0 | 1 => results = program.load(access, &indices, mask),
        2 | 3 => program.store(access, &indices, &values, mask),
        _ => {
            let suits = |op: &AtomicOp| op.accepts(cell) && (values.len() == 1 || !op.is_guarded());
            let op = rng.choice(Vec::from_iter(AtomicOp::ALL.into_iter().filter(suits))).unwrap();
            values.extend(op.is_guarded().then_some(guard));
            results = if rng.bool() { program.element(access, mask) } else { results };
            program.emit(Inst::Atomic { op, access, olds: results.clone(), indices, values, mask });
        }
    }
    results.iter().for_each(|&result| program.output(result, index, count, mask));
    lanes.iter().for_each(|_| program.emit(Inst::End {}));
    program.strict = rng.u8(..10) == 0;
    program
}

#[test]
fn random_accesses_match_the_interpreter() {
    let outcomes = Vec::from_iter((0..seeds(2500)).map(|seed| random_case(seed).check(&format!("seed {seed}"))));
    let strays = outcomes.iter().filter(|outcome| !outcome.stray_sites.is_empty()).count();
    assert!((15..85).contains(&(100 * strays / outcomes.len())), "{strays} cases went out of range");
    assert!(outcomes.iter().any(|outcome| matches!(outcome.fault, Some(Fault::OutOfRange(_)))));
}

#[test]
fn updates_of_overlapping_elements_all_count() {
    let mut program = Program::default();
    let region = program.region(ScalarType::I32, [0; 33]);
    let (access, (index, mask)) = (program.access(region, &[(32, 1)], &[0, 1]), program.open_lanes(32));
    let (indices, values) = (Regs::from_elem(index, 1), Regs::from_elem(program.int(1), 2));
    program.emit(Inst::Atomic { op: AtomicOp::Add, access, olds: Regs::new(), indices, values, mask: Some(mask) });
    program.emit(Inst::End {});
    assert!(program.check("overlap").regions[0][1..32].iter().all(|cell| cell.to_int() == 2));
}

#[test]
fn addresses_reach_past_four_gigabytes() {
    const ROW: u32 = 1 << 31;
    let mut program = Program::default();
    program.spare_bytes = 2 * u64::from(ROW) + (1 << 28);
    let far = Region { cell: ScalarType::U8, start: 1 << 27, cells: 0 };
    let access = program.access(far, &[(3, ROW), (40, 1)], &[0]);
    let (index, mask) = program.open_lanes(40);
    let (mask, column) = (Some(mask), program.copy(index, Class::Varying));
    let (row, last_row) = (program.op_with(Op::AndI32, column, 2), program.int(2));
    program.store(access, &[row, column], &[column], mask);
    for indices in [[row, column], [last_row, index]] {
        let value = program.load(access, &indices, mask)[0];
        program.output(value, index, 40, mask);
    }
    program.emit(Inst::End {});
    let regions = program.check("far apart").regions;
    assert!(regions[0].iter().map(|value| value.to_int()).eq(0..40));
    assert!(regions[1].iter().map(|value| value.to_int()).eq((0..40).map(|column| column * (column >> 1 & 1))));
}

#[test]
fn atomics_from_several_threads_lose_nothing() {
    const COUNT: u32 = 20_000;
    for cell in ScalarType::ALL {
        for op in AtomicOp::REDUCING.into_iter().filter(|op| op.accepts(cell)) {
            let (rng, mut program) = (&mut Rng::with_seed(7), Program::default());
            // Sums and products of these are exact, so their order does not matter.
            let exact =
                |number| Scalar::from_int(cell, if number % 31 == 0 { -1 } else { (op != AtomicOp::Add).into() });
            let any = cell_words(rng, cell, COUNT).into_iter().map(|word| word | u64::from(op == AtomicOp::Mul));
            let words: Vec<u64> =
                if cell.is_float() { (0..COUNT).map(|n| exact(n).word()).collect() } else { any.collect() };
            let access = program.array(cell, [Scalar::from_int(cell, 1).word(); 4]);
            let values = program.array(cell, words);
            let (index, mask) = program.open_lanes(COUNT);
            let (values, number) = (program.load(values, &[index], Some(mask)), program.copy(index, Class::Varying));
            let indices = [program.op_with(Op::AndI32, number, 3)].as_slice().into();
            program.emit(Inst::Atomic { op, access, olds: Regs::new(), indices, values, mask: Some(mask) });
            program.emit(Inst::End {});
            program.check_as(
                &format!("{op:?} of {cell}"),
                Tier::Jit,
                3,
                Tuning { chunk: Some(500), ..Tuning::default() },
            );
        }
    }
}

#[test]
fn a_shared_counter_hands_out_each_number_once() {
    const COUNT: u32 = 5000;
    for cell in [ScalarType::I16, ScalarType::I32, ScalarType::F64] {
        let mut program = Program::default();
        let counter = program.region(cell, [0]);
        let (access, (index, mask)) = (program.access(counter, &[], &[0]), program.open_lanes(COUNT));
        let olds = program.element(access, Some(mask));
        let values = [program.constant(Ty::of(cell), Scalar::from_int(cell, -1).word())].as_slice().into();
        let (op, mask) = (AtomicOp::Add, Some(mask));
        program.emit(Inst::Atomic { op, access, olds: olds.clone(), indices: Regs::new(), values, mask });
        program.output(olds[0], index, COUNT, mask);
        program.emit(Inst::End {});
        for way in on_each_isa([Default::default()]) {
            let outcome = program.run(Tier::Jit, 3, Tuning { chunk: Some(100), ..Tuning::default() }, way);
            let mut numbers = Vec::from_iter(outcome.regions[1].iter().map(|old| -old.to_int()));
            numbers.sort_unstable();
            assert!(numbers.into_iter().eq(0..COUNT.into()), "{cell}");
        }
    }
}
