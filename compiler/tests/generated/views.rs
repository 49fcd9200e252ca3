//! Kernels on random views, overlapping ones too, against plain index arithmetic.

use std::sync::Arc;

use fajin_compiler::{Aliasing, ArrayType, BinaryOp, Builder, Element, Fields, Options, compile, never_stop};
use fajin_vm::ScalarType::{self, I32};
use fajin_vm::bytecode::AtomicOp;
use fajin_vm::storage::View;
use fajin_vm::{Arguments, Fault, LoadedKernel, Runtime, Scalar};
use fastrand::Rng;

use crate::Printed;

/// A view of rows, columns and components, and the same as numbers of cells in its base.
#[derive(Clone)]
struct Window {
    view: View,
    first: i64,
    steps: [i64; 3],
}

impl Window {
    /// Cuts `shape` out of a base that is long enough along every axis, whichever way it is turned.
    fn random(rng: &mut Rng, base: &View, shape: [usize; 3]) -> Self {
        let order = rng.choice([[0, 1, 2], [0, 1, 2], [1, 0, 2]]).unwrap();
        let base_steps = [base.shape()[1] * base.shape()[2], base.shape()[2], 1];
        let mut window =
            Self { view: base.permuted(&order), first: 0, steps: order.map(|axis| base_steps[axis] as i64) };
        for (axis, count) in shape.into_iter().enumerate() {
            let room = window.view.shape()[axis] as i64;
            let step =
                rng.choice([1, 1, 1, -1, 2, -2]).filter(|step: &i64| step.abs() * count as i64 <= room).unwrap_or(1);
            let reach = step * (count as i64 - 1).max(0);
            let start = rng.i64((-reach).max(0)..room - reach.max(0));
            window.view = window.view.sliced(axis, start as usize, step, count);
            window.first += start * window.steps[axis];
            window.steps[axis] *= step;
        }
        window
    }

    fn cell(&self, index: [i64; 3]) -> Option<usize> {
        let is_inside = (0..3).all(|axis| (0..self.view.shape()[axis] as i64).contains(&index[axis]));
        is_inside.then(|| (self.first + (0..3).map(|axis| index[axis] * self.steps[axis]).sum::<i64>()) as usize)
    }
}

fn numbers(view: &View) -> Vec<i32> {
    let mut numbers = Vec::new();
    view.read(|value| numbers.push(value.to_int() as i32)).unwrap();
    numbers
}

/// ```python
/// for i, j in target:
///     before = source[i + shift, j + shift]
///     target[i, j] += 1
///     target[i, j] += before + source[i + shift, j + shift]
/// return source.shape[1]
/// ```
fn run(runtime: &mut Runtime, views: &[View; 2], shift: i64, parallel: bool) -> Result<i128, Fault> {
    let aliasing = match views {
        [a, b] if a.is(b) => Aliasing::Exact,
        [a, b] if a.overlaps(b) => Aliasing::Partial,
        _ => Aliasing::None,
    };
    let mut builder = Builder::new(Options { aliasing, ..Options::default() });
    let [source, target] = views.each_ref().map(|view| builder.array_parameter(&ArrayType::of(view, 1)));
    let components: Vec<_> = (0..views[0].shape()[2]).collect();
    let each = builder.begin_array_for(target, parallel);
    let (shift, one) = (builder.int(I32, shift.into()), builder.int(I32, 1));
    let shifted: Vec<_> = each.indices.iter().map(|&index| builder.binary(BinaryOp::Add, index, shift)).collect();
    let at = |array, indices| Element { fields: Fields::OfArray(array, &components), indices, choice: None };
    let before = builder.load(at(source, &shifted));
    builder.atomic(AtomicOp::Add, at(target, &each.indices), &vec![one; components.len()]);
    let after = builder.load(at(source, &shifted));
    let sums: Vec<_> = before.into_iter().zip(after).map(|(a, b)| builder.binary(BinaryOp::Add, a, b)).collect();
    builder.atomic(AtomicOp::Add, at(target, &each.indices), &sums);
    builder.end(each.whole);
    let columns = builder.extent(source, 1);

    let staged = builder.finish(&[columns]).unwrap();
    assert_eq!(staged.written_arrays, [false, true]);
    let kernel = LoadedKernel::new("views", compile(&staged.program, never_stop).unwrap(), Default::default());
    runtime.launch(&kernel, Arguments { views, ..Arguments::default() }, &mut Printed::default())?;
    Ok(runtime.results().next().unwrap().to_int())
}

fn check(seed: u64, runtime: &mut Runtime) {
    let rng = &mut Rng::with_seed(seed);
    let ty = rng.choice([I32, I32, ScalarType::I64, ScalarType::I16, ScalarType::F64]).unwrap();
    let (components, side) = (rng.usize(1..=5), rng.choice([6, 40]).unwrap());
    let base_shape = [side, side, components + rng.choice([0, 0, 0, 5]).unwrap()];
    let bases = [0; 2].map(|_| View::zeros(ty, &base_shape, &Arc::default()).unwrap());
    bases.iter().for_each(|base| base.write(|| Scalar::from_int(ty, rng.i8(-9..9).into())).unwrap());
    let mut shape = || [rng.usize(..=side), rng.usize(..=side), components];
    let (source_shape, target_shape) = (shape(), shape());
    let target = Window::random(rng, &bases[0], target_shape);

    // Where other iterations write what this one reads, only a serial loop has one right answer.
    let (source_base, mut source, shift, parallel) = match rng.u8(..4) {
        0 => (0, target.clone(), 0, true),
        1 => (0, Window::random(rng, &bases[0], source_shape), rng.i64(-1..=1), false),
        _ => (1, Window::random(rng, &bases[1], source_shape), rng.i64(-1..=1), rng.u8(..5) > 0),
    };
    if source_base == 1 && source_shape[0] > 0 && rng.u8(..4) == 0 {
        source.view = source.view.sliced(0, 0, 1, 1).broadcast_to(&source_shape).unwrap();
        source.steps[0] = 0;
    }
    let mut expected = bases.each_ref().map(numbers);
    for n in 0..(target_shape[0] * target_shape[1]) as i64 {
        let (i, j) = (n / target_shape[1] as i64, n % target_shape[1] as i64);
        let read = |cells: &[Vec<i32>; 2]| -> Vec<i32> {
            (0..components as i64)
                .map(|k| source.cell([i + shift, j + shift, k]).map_or(0, |cell| cells[source_base][cell]))
                .collect()
        };
        let cells: Vec<_> = (0..components as i64).map(|k| target.cell([i, j, k]).unwrap()).collect();
        let before = read(&expected);
        cells.iter().for_each(|&cell| expected[0][cell] += 1);
        for ((cell, before), after) in cells.into_iter().zip(before).zip(read(&expected)) {
            // Sums feed on each other where the views overlap; a narrow or a float type would part from `i32` there.
            if before.abs().max(after.abs()) > 5000 {
                return;
            }
            expected[0][cell] += before + after;
        }
    }
    let views = [source.view.clone(), target.view.clone()];
    assert_eq!(run(runtime, &views, shift, parallel), Ok(source.view.shape()[1] as i128), "seed {seed}");
    assert!(bases.each_ref().map(numbers) == expected, "seed {seed}");
    assert_eq!(run(runtime, &[source.view, target.view.read_only()], shift, parallel), Err(Fault::Mismatch));
}

#[test]
fn kernels_on_random_views_agree_with_index_arithmetic() {
    crate::for_seeds(600, check);
}
