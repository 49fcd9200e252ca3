//! Quantised cells under several threads, against a model that keeps a plain number for each.

use fajin_compiler::{BinaryOp, Builder, Element, Fields, Options, Value, compile, never_stop};
use fajin_vm::ScalarType::{F32, I32};
use fajin_vm::bytecode::AtomicOp;
use fajin_vm::storage::{Format, NodeId, NodeKind, ScalarField, TreePlan, Word};
use fajin_vm::{Arguments, LoadedKernel, Runtime, Scalar};
use fastrand::Rng;

use crate::Printed;

const CELLS: i64 = 192;

#[derive(Clone, Copy, Debug)]
enum Model {
    Int { bits: i32, is_signed: bool },
    Fixed { bits: i32, is_signed: bool, scale: f64 },
    Float { exponent: i32, fraction: i32, is_signed: bool },
}

impl Model {
    fn random(rng: &mut Rng) -> Self {
        let (bits, is_signed) = (rng.i32(1..=14), rng.bool());
        match rng.u8(..3) {
            0 => Self::Int { bits, is_signed },
            1 => Self::Fixed { bits, is_signed, scale: 2f64.powi(rng.i32(-4..2)) },
            _ => Self::Float { exponent: rng.i32(2..=8), fraction: bits.min(7), is_signed },
        }
    }

    fn format(self) -> Format {
        match self {
            Self::Int { bits, is_signed } => Format::int(bits.into(), is_signed, I32),
            Self::Fixed { bits, is_signed, scale } => Format::fixed(bits.into(), is_signed, scale, F32),
            Self::Float { exponent, fraction, is_signed } => {
                Format::float(exponent.into(), i64::from(fraction) + i64::from(is_signed), is_signed, F32)
            }
        }
        .unwrap()
    }

    /// What a cell holds once it is given this number.
    fn held(self, number: f64) -> f64 {
        let wrapped = |whole: f64, bits, is_signed| {
            let (count, least) = (2f64.powi(bits), if is_signed { -(2f64.powi(bits - 1)) } else { 0.0 });
            (whole - least).rem_euclid(count) + least
        };
        match self {
            Self::Int { bits, is_signed } => wrapped(number.trunc(), bits, is_signed),
            Self::Fixed { bits, is_signed, scale } => wrapped((number / scale).round(), bits, is_signed) * scale,
            Self::Float { .. } if number == 0.0 => 0.0,
            Self::Float { exponent, fraction, is_signed } => {
                let (step, half) = (2f64.powi(number.abs().log2().floor() as i32 - fraction), 1 << (exponent - 1));
                let size = ((number.abs() / step).round() * step).min(2f64.powi(half) * (2.0 - 2f64.powi(-fraction)));
                if size < 2f64.powi(2 - half) { 0.0 } else { size.copysign(if is_signed { number } else { 1.0 }) }
            }
        }
    }
}

/// Members of one word, or one array in words, under a dense or a sparse node.
fn fields(rng: &mut Rng) -> Vec<(ScalarField, Model)> {
    let (mut plan, bits) = (TreePlan::default(), rng.choice([16, 32, 64]).unwrap());
    let kind = rng.choice([NodeKind::Dense, NodeKind::Pointer, NodeKind::Bitmasked]).unwrap();
    let (blocks, first) = (plan.add(NodeId::ROOT, kind, &[(0, 4)]).unwrap(), Model::random(rng));
    let (leaves, models) = if rng.bool() {
        let count =
            [16, 12, 8, 6, 4, 3, 2, 1].into_iter().find(|count| count * i64::from(first.format().bits()) <= bits);
        let words = plan.dense(blocks, &[(0, CELLS / 4 / count.unwrap())]).unwrap();
        let array = plan.quant_array(words, &[(0, count.unwrap())], bits).unwrap();
        (vec![plan.place_in_array(array, first.format(), &[]).unwrap()], vec![first])
    } else {
        let (mut word, node) = (Word::new(bits).unwrap(), plan.dense(blocks, &[(0, CELLS / 4)]).unwrap());
        let candidates = [first].into_iter().chain((0..5).map(|_| Model::random(rng)));
        let models = candidates.filter(|model| word.add(&[model.format()], false).is_ok()).collect();
        (plan.place_word(node, word, &[]).unwrap(), models)
    };
    let tree = plan.allocate().unwrap();
    leaves.into_iter().map(|leaf| tree.field(leaf)).zip(models).collect()
}

pub fn launch(runtime: &mut Runtime, builder: Builder) -> fajin_vm::bytecode::Verified {
    let staged = builder.finish(&[]).unwrap();
    let code = || compile(&staged.program, never_stop).unwrap();
    let (kernel, arguments) = (LoadedKernel::new("packed", code(), Default::default()), Arguments::default());
    runtime.launch(&kernel, Arguments { trees: &staged.trees, ..arguments }, &mut Printed::default()).unwrap();
    code()
}

pub fn cell<'a>(field: &'a ScalarField, indices: &'a [Value]) -> Element<'a> {
    Element { fields: Fields::Placed(std::slice::from_ref(field)), indices, choice: None }
}

/// Iteration `n` writes field `n % fields` at `n * stride % CELLS`, so those that run together meet in words.
fn check(seed: u64, runtime: &mut Runtime) {
    let rng = &mut Rng::with_seed(seed);
    let fields = fields(rng);
    let mut expected = Vec::new();
    for (field, model) in &fields {
        let numbers = Vec::from_iter((0..CELLS).map(|_| f64::from((rng.f32() - 0.5) * 2f32.powi(rng.i32(-8..12)))));
        (0..).zip(&numbers).for_each(|(at, &number)| field.set(&[at], Scalar::from_float(F32, number)).unwrap());
        expected.push(Vec::from_iter(numbers.into_iter().map(|number| model.held(number))));
    }
    // A cell is stored to once, or gets the same amount many times, so the order cannot show.
    let op = rng.choice([None, Some(AtomicOp::Add), Some(AtomicOp::Add), Some(AtomicOp::Exchange)]).unwrap();
    let (rounds, stride) = (if op == Some(AtomicOp::Add) { 9 } else { 1 }, rng.choice([1, 1, 5, 67]).unwrap());
    let (amount, mut builder) = (rng.i8(-9..9), Builder::new(Options { is_eager: true, ..Options::default() }));
    let constant = |builder: &mut Builder, op, value, int: i64| {
        let int = builder.int(I32, int.into());
        builder.binary(op, value, int)
    };
    let bounds = [0, CELLS * rounds].map(|bound| builder.int(I32, bound.into()));
    let each = builder.begin_for(&[(bounds[0], bounds[1])], true);
    for (number, (field, _)) in (0..).zip(&fields).filter(|_| rng.u8(..4) > 0) {
        let scattered = constant(&mut builder, BinaryOp::Mul, each.indices[0], stride);
        let moved = constant(&mut builder, BinaryOp::Add, scattered, number * (seed as i64 % 2));
        let index = [constant(&mut builder, BinaryOp::Mod, moved, CELLS)];
        let value = [constant(&mut builder, BinaryOp::Add, index[0], amount.into())];
        match op {
            Some(op) => drop(builder.atomic(op, cell(field, &index), &value)),
            None => builder.store(cell(field, &index), &value),
        }
        let model = fields[number as usize].1;
        for (at, held) in (0..).zip(&mut expected[number as usize]) {
            let value = f64::from(at + i32::from(amount));
            let added = |old: f64| match model {
                Model::Float { .. } => model.held(f64::from(old as f32 + value as f32)),
                _ => model.held(old + model.held(value)),
            };
            *held = if rounds > 1 { (0..rounds).fold(*held, |old, _| added(old)) } else { model.held(value) };
        }
    }
    builder.end(each.whole);
    launch(runtime, builder);
    for ((field, model), expected) in fields.iter().zip(expected) {
        let found = Vec::from_iter((0..CELLS).map(|at| field.get(&[at]).unwrap().to_float()));
        assert_eq!(found, expected, "seed {seed}: {op:?} of {model:?}");
    }
}

#[test]
fn packed_cells_match_a_plain_model() {
    crate::for_seeds(240, check);
}
