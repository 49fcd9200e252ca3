//! Bulk work on random views and layouts, against the same work done one cell at a time.

use std::sync::Arc;

use fajin_vm::bulk::Function;
use fajin_vm::storage::{Budget, NodeId, NodeKind, ScalarField, TreePlan, View};
use fajin_vm::{AlgorithmError, Config, Operand, Runtime, Scalar, ScalarType};
use fastrand::Rng;

fn runtime(threads: usize) -> Runtime {
    Runtime::new(Config { threads, ..Config::default() }, Err(String::new()))
}

fn any_type(rng: &mut Rng) -> ScalarType {
    rng.choice(ScalarType::ALL).unwrap()
}

fn any_cell(rng: &mut Rng) -> Scalar {
    match rng.u8(..8) {
        0 => Scalar::from_int(ScalarType::I64, rng.i64(..).into()),
        1 => Scalar::from_float(ScalarType::F64, rng.choice([0.0, 3e9, -3e9, 1e30, f64::INFINITY]).unwrap()),
        _ => Scalar::from_float(ScalarType::F64, (rng.f32() * 600.0 - 300.0).into()),
    }
}

fn filled(rng: &mut Rng, ty: ScalarType, shape: &[usize]) -> View {
    let view = View::zeros(ty, shape, &Arc::default()).unwrap();
    view.write(|| any_cell(rng)).unwrap();
    view
}

/// A view of this shape with its axes in any order and with any steps, and the array that it is a part of.
fn any_view(rng: &mut Rng, ty: ScalarType, shape: &[usize]) -> (View, View) {
    let mut order = Vec::from_iter(0..shape.len());
    if rng.bool() {
        rng.shuffle(&mut order);
    }
    let steps = Vec::from_iter(shape.iter().map(|_| rng.choice([1i64, 1, 1, 1, -1, 2]).unwrap()));
    let room = |axis: usize| shape[axis] * steps[axis].unsigned_abs() as usize + usize::from(steps[axis] < 0);
    let base = filled(rng, ty, &Vec::from_iter(order.iter().map(|&axis| room(axis))));
    let back = Vec::from_iter((0..shape.len()).map(|axis| order.iter().position(|&own| own == axis).unwrap()));
    let view = (0..shape.len()).fold(base.permuted(&back), |view, axis| {
        view.sliced(axis, if steps[axis] < 0 { shape[axis] } else { 0 }, steps[axis], shape[axis])
    });
    (view, base)
}

/// One in twenty is large enough for threads and tiles.
fn any_shape(rng: &mut Rng) -> Vec<usize> {
    match rng.u8(..20) {
        0 => rng.choice([vec![301, 470], vec![3, 70, 670], vec![45_000, 3]]).unwrap(),
        _ => (0..rng.usize(..4)).map(|_| rng.choice([0, 1, 2, 3, 3, 7, 9, 33]).unwrap()).collect(),
    }
}

fn cells(view: &View) -> Vec<Scalar> {
    let mut cells = Vec::new();
    view.read(|cell| cells.push(cell)).unwrap();
    cells
}

#[test]
fn a_copy_casts_each_cell_and_touches_no_other() {
    let runtime = &mut runtime(3);
    for seed in 0..400 {
        let rng = &mut Rng::with_seed(seed);
        let (shape, types) = (any_shape(rng), [any_type(rng), any_type(rng)]);
        let source_shape = Vec::from_iter(shape.iter().map(|&extent| if rng.u8(..6) == 0 { 1 } else { extent }));
        let (source, _) = any_view(rng, types[usize::from(seed % 2 == 0)], &source_shape);
        let [(target, base), (twin, expected)] =
            [(); 2].map(|()| any_view(&mut Rng::with_seed(seed), types[0], &shape));
        let mut values = cells(&source.broadcast_to(&shape).unwrap()).into_iter();
        twin.write(|| values.next().unwrap()).unwrap();
        runtime.copy(&target, &source).unwrap();
        assert!(cells(&base) == cells(&expected), "seed {seed}");
    }
}

#[test]
fn a_function_reads_operands_that_overlap_its_target_before_it_writes() {
    let runtime = &mut runtime(2);
    for seed in 0..200 {
        let rng = &mut Rng::with_seed(seed);
        let (ty, base_shape) = (any_type(rng), [rng.usize(2..90), rng.usize(2..40)]);
        let base = filled(rng, ty, &base_shape);
        let shape = base_shape.map(|extent| rng.usize(1..=extent / 2));
        let [target, a, b] = [(); 3].map(|()| {
            (0..2).fold(base.clone(), |view, axis| {
                let step = rng.usize(1..=2);
                view.sliced(axis, rng.usize(..base_shape[axis] - (shape[axis] - 1) * step), step as i64, shape[axis])
            })
        });
        let greater = |(a, b)| Function::Maximum.apply(ty, &[a, b]).unwrap();
        let expected = Vec::from_iter(cells(&a).into_iter().zip(cells(&b)).map(greater));
        runtime.map(Function::Maximum, ty, &target, &[Operand::Array(&a), Operand::Array(&b)]).unwrap();
        assert!(cells(&target) == expected, "seed {seed}");
    }
}

#[test]
fn a_reduction_takes_each_cell_of_its_lane_once() {
    let runtime = &mut runtime(3);
    for seed in 0..300 {
        let rng = &mut Rng::with_seed(seed);
        let shape = Vec::from_iter(any_shape(rng).into_iter().map(|extent| extent.max(1)));
        let (kept, ty) = (rng.usize(..=shape.len()), any_type(rng));
        let (source, _) = any_view(rng, ty, &shape);
        let (target, _) = any_view(rng, ScalarType::I64, &shape[..kept]);
        runtime.reduce(Function::Add, ScalarType::I64, &target, &source).unwrap();
        let sum = |lane: &[Scalar]| lane.iter().map(|cell| cell.cast(ScalarType::I64).to_int()).sum();
        let all = cells(&source);
        let sums = all.chunks(all.len() / target.len()).map(|lane| Scalar::from_int(ScalarType::I64, sum(lane)));
        assert!(cells(&target) == Vec::from_iter(sums), "seed {seed}");
    }
}

#[test]
fn a_long_sum_of_floats_is_accurate_and_has_the_same_bits_on_any_count_of_threads() {
    let (mut rng, line) = (Rng::with_seed(1), View::zeros(ScalarType::F32, &[700_001], &Arc::default()).unwrap());
    line.write(|| Scalar::from_float(ScalarType::F64, rng.f64())).unwrap();
    let [one, five] = [1, 5].map(|threads| {
        let total = View::zeros(ScalarType::F32, &[], &Arc::default()).unwrap();
        runtime(threads).reduce(Function::Add, ScalarType::F32, &total, &line).unwrap();
        total.get(&[]).unwrap()
    });
    let exact: f64 = cells(&line).iter().map(|cell| cell.to_float()).sum();
    assert!(one == five && (one.to_float() / exact - 1.0).abs() < 2e-7, "{one:?}, {five:?}, {exact}");
}

#[test]
fn the_functions_of_singles_are_wrong_only_in_the_last_bit() {
    type Exact = fn(f64, f64) -> f64;
    let functions: [(Function, Exact); 5] = [
        (Function::Sin, |x, _| libm::sin(x)),
        (Function::Cos, |x, _| libm::cos(x)),
        (Function::Exp, |x, _| libm::exp(x)),
        (Function::Log, |x, _| libm::log(x)),
        (Function::Power, libm::pow),
    ];
    let (rng, runtime) = (&mut Rng::with_seed(2), &mut runtime(1));
    let special = [0.0, -0.0, 1.0, -1.0, f32::INFINITY, f32::NEG_INFINITY, f32::NAN, f32::MIN_POSITIVE, 1e-42];
    // The first third of each is usual, so that whole strips take the vectors.
    let [x, y, results] = [(); 3].map(|()| {
        let (view, mut positions) = (View::zeros(ScalarType::F32, &[30_000], &Arc::default()).unwrap(), 0..);
        let mut single = || match positions.next().unwrap() / 5000 {
            0 => rng.f32() * 30.0 + 1e-3,
            1 => rng.u32(1..600_000) as f32 * std::f32::consts::FRAC_PI_2,
            2 => rng.choice(special).unwrap(),
            3 => rng.f32() * 220.0 - 110.0,
            _ => f32::from_bits(rng.u32(..)),
        };
        view.write(|| Scalar::from_float(ScalarType::F32, single().into())).unwrap();
        view
    });
    for (function, exact) in functions {
        runtime
            .map(function, ScalarType::F32, &results, &[Operand::Array(&x), Operand::Array(&y)][..function.arity()])
            .unwrap();
        for ((x, y), found) in cells(&x).into_iter().zip(cells(&y)).zip(cells(&results)) {
            let (wanted, found) = (exact(x.to_float(), y.to_float()) as f32, found.to_float() as f32);
            let is_close = wanted.to_bits().abs_diff(found.to_bits()) <= 1 || wanted.is_nan() && found.is_nan();
            assert!(is_close, "{function:?} of {x:?} and {y:?} is {found}, not {wanted}");
        }
    }
}

/// The components of a field, in one node or in several, and with other fields between them.
fn any_field(rng: &mut Rng, ty: ScalarType, components: usize) -> (Vec<ScalarField>, ScalarField) {
    let (mut plan, levels) = (TreePlan::default(), rng.usize(1..=3));
    let kinds = [NodeKind::Dense, NodeKind::Dense, NodeKind::Pointer, NodeKind::Bitmasked];
    let mut nest = Vec::from_iter((0..levels).map(|_| {
        let axes = rng.choice([&[0, 1][..], &[1, 0], &[0], &[1]]).unwrap();
        (rng.choice(kinds).unwrap(), Vec::from_iter(axes.iter().map(|&axis| (axis, rng.i64(1..=4)))))
    }));
    if rng.u8(..3) == 0 {
        nest.insert(rng.usize(..=levels), (NodeKind::Dynamic { chunk: rng.u32(1..5) }, vec![(2, rng.i64(1..12))]));
    }
    let mut node = || nest.iter().fold(NodeId::ROOT, |parent, (kind, axes)| plan.add(parent, *kind, axes).unwrap());
    let nodes = if rng.u8(..4) == 0 { (0..components).map(|_| node()).collect() } else { vec![node(); components] };
    let (mut leaves, mut other) = (Vec::new(), plan.place(nodes[0], ScalarType::U8, &[]).unwrap());
    for node in nodes {
        leaves.push(plan.place(node, ty, &[]).unwrap());
        if rng.u8(..4) == 0 {
            other = plan.place(node, ScalarType::U8, &[]).unwrap();
        }
    }
    let tree = plan.allocate().unwrap();
    (leaves.into_iter().map(|leaf| tree.field(leaf)).collect(), tree.field(other))
}

fn active_cells(field: &ScalarField) -> Vec<(Vec<usize>, Scalar)> {
    let mut found = Vec::new();
    field.read_active(|index, cell| found.push((index.to_vec(), cell))).unwrap();
    found
}

#[test]
fn a_field_of_any_layout_gives_its_cells_and_takes_only_the_active_ones() {
    let runtime = &mut runtime(2);
    for seed in 0..500 {
        let rng = &mut Rng::with_seed(seed);
        let (element, ty) = (rng.choice([&[][..], &[1], &[3], &[2, 2]]).unwrap(), any_type(rng));
        let count = element.iter().product();
        let (components, neighbour) = any_field(rng, ty, count);
        let extents = Vec::from_iter(neighbour.shape().iter().map(|&extent| extent as usize));
        for field in components.iter().chain([&neighbour]).flat_map(|field| [field; 5]) {
            field.set(&Vec::from_iter(extents.iter().map(|&extent| rng.i64(0..extent as i64))), any_cell(rng)).unwrap();
        }
        let (shape, array_type) = ([&extents[..], element].concat(), any_type(rng));
        let at = |index: &[usize], number: usize| match element {
            [] => index.to_vec(),
            [_] => [index, &[number]].concat(),
            _ => [index, &[number / 2, number % 2]].concat(),
        };
        let [read, expected] = [(); 2].map(|()| View::zeros(array_type, &shape, &Arc::default()).unwrap());
        let (before, beside) = (Vec::from_iter(components.iter().map(active_cells)), active_cells(&neighbour));
        for (number, found) in before.iter().enumerate() {
            found.iter().for_each(|(index, cell)| expected.set(&at(index, number), *cell).unwrap());
        }
        runtime.copy_from_field(&read, &components, element).unwrap();
        assert!(cells(&read) == cells(&expected), "seed {seed}");

        let (source, _) = any_view(rng, array_type, &shape);
        runtime.copy_to_field(&components, element, &source).unwrap();
        for (number, found) in before.into_iter().enumerate() {
            let wanted = Vec::from_iter(
                found.into_iter().map(|(index, _)| (index.clone(), source.get(&at(&index, number)).unwrap().cast(ty))),
            );
            wanted.iter().for_each(|(index, cell)| expected.set(&at(index, number), *cell).unwrap());
            assert!(active_cells(&components[number]) == wanted, "seed {seed}");
        }
        runtime.copy_from_field(&read, &components, element).unwrap();
        assert!(cells(&read) == cells(&expected) && active_cells(&neighbour) == beside, "seed {seed}");
    }
}

#[test]
fn a_bad_index_changes_nothing() {
    let rng = &mut Rng::with_seed(3);
    let (target, rows) = (filled(rng, ScalarType::F32, &[9]), filled(rng, ScalarType::F32, &[2000, 1]));
    let (indices, before) = (View::zeros(ScalarType::I16, &[2000], &Arc::default()).unwrap(), cells(&target));
    indices.set(&[1999], Scalar::from_int(ScalarType::I16, -10)).unwrap();
    let outcome = runtime(1).scatter(&target, &[indices], &rows);
    assert_eq!((outcome, cells(&target)), (Err(AlgorithmError::BadIndex { index: -10, axis: 0, extent: 9 }), before));
}

#[test]
fn an_interrupt_stops_a_large_copy() {
    let (mut runtime, target) = (runtime(2), View::zeros(ScalarType::U8, &[1 << 20], &Arc::default()).unwrap());
    runtime.stop.interrupter().interrupt();
    let one = filled(&mut Rng::with_seed(0), ScalarType::U8, &[]);
    assert_eq!(runtime.copy(&target, &one), Err(AlgorithmError::Interrupted));
}

#[test]
fn memory_that_is_used_again_is_zeroed_and_counts_once() {
    let budget = Budget::new(None);
    for length in [100_000, 99_000, 100_500] {
        let view = View::zeros(ScalarType::I32, &[length], &budget).unwrap();
        assert!(cells(&view).iter().all(|cell| cell.word() == 0) && budget.used() == 4 * length as u64 + 16);
        view.write(|| Scalar::from_int(ScalarType::I32, 7)).unwrap();
    }
    assert_eq!(budget.used(), 0);
}
