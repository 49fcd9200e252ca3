//! Random rules on boards of single bits, against the same rules worked out cell by cell.

use fajin_compiler::{BinaryOp, Builder, CompareOp, Options, Value};
use fajin_vm::ScalarType::I32;
use fajin_vm::bytecode::Inst;
use fajin_vm::storage::{Format, NodeId, NodeKind, ScalarField, TreePlan};
use fajin_vm::{Runtime, Scalar};
use fastrand::Rng;

use crate::packed::{cell, launch};

const SHAPE: [i64; 2] = [4, 256];

enum Rule {
    Constant(i64),
    /// A cell at a distance, along rows that may wrap.
    Cell([i64; 2], bool),
    Binary(BinaryOp, Box<[Rule; 2]>),
    Compare(CompareOp, Box<[Rule; 2]>),
    Select(Box<[Rule; 3]>),
}

impl Rule {
    fn random(rng: &mut Rng, depth: u32) -> Self {
        use {BinaryOp::*, CompareOp::*};
        let part = |rng: &mut Rng| Self::random(rng, depth - 1);
        match if depth == 0 { rng.u8(..4) } else { rng.u8(3..12) } {
            0 => Self::Constant(rng.i64(-1..4)),
            1..4 => Self::Cell([rng.i64(-1..=1), rng.choice([0, 1, -1, 2, -17, 32, 70]).unwrap()], rng.bool()),
            4..9 => Self::Binary(
                rng.choice([Add, Add, Add, Sub, Mul, And, Or, Xor]).unwrap(),
                [part(rng), part(rng)].into(),
            ),
            9 | 10 => Self::Compare(rng.choice([Eq, Ne, Lt, Le, Gt, Ge]).unwrap(), [part(rng), part(rng)].into()),
            _ => Self::Select([part(rng), part(rng), part(rng)].into()),
        }
    }

    fn evaluate(&self, board: &ScalarField, at: [i64; 2]) -> i64 {
        let of = |rule: &Self| rule.evaluate(board, at);
        match self {
            Self::Constant(int) => *int,
            Self::Cell([down, right], wraps) => {
                let column = if *wraps { (at[1] + right).rem_euclid(SHAPE[1]) } else { at[1] + right };
                board.get(&[at[0] + down, column]).map_or(0, |bit| bit.to_int() as i64)
            }
            Self::Binary(op, parts) => match (op, of(&parts[0]), of(&parts[1])) {
                (BinaryOp::Add, a, b) => a + b,
                (BinaryOp::Sub, a, b) => a - b,
                (BinaryOp::Mul, a, b) => a * b,
                (BinaryOp::And, a, b) => a & b,
                (BinaryOp::Or, a, b) => a | b,
                (_, a, b) => a ^ b,
            },
            Self::Compare(op, parts) => {
                let (a, b) = (of(&parts[0]), of(&parts[1]));
                [a == b, a != b, a < b, a <= b, a > b, a >= b][*op as usize].into()
            }
            Self::Select(parts) => of(&parts[if of(&parts[0]) != 0 { 1 } else { 2 }]),
        }
    }

    fn stage(&self, builder: &mut Builder, board: &ScalarField, at: &[Value]) -> Value {
        let mut staged = |parts: &[Self]| Vec::from_iter(parts.iter().map(|part| part.stage(builder, board, at)));
        let value = match self {
            Self::Constant(int) => builder.int(I32, (*int).into()),
            Self::Cell(distance, wraps) => {
                let [down, right, width] = [distance[0], distance[1], SHAPE[1]].map(|int| builder.int(I32, int.into()));
                let (row, column) =
                    (builder.binary(BinaryOp::Add, at[0], down), builder.binary(BinaryOp::Add, at[1], right));
                let column = if *wraps { builder.binary(BinaryOp::Mod, column, width) } else { column };
                builder.load(cell(board, &[row, column]))[0]
            }
            Self::Binary(op, parts) => {
                let parts = staged(&parts[..]);
                builder.binary(*op, parts[0], parts[1])
            }
            Self::Compare(op, parts) => {
                let parts = staged(&parts[..]);
                builder.compare(*op, parts[0], parts[1])
            }
            Self::Select(parts) => {
                let parts = staged(&parts[..]);
                let (chosen, branch) = (builder.local(parts[2]), builder.begin_if(parts[0]));
                builder.set(chosen, parts[1]);
                builder.end(branch);
                builder.get(chosen)
            }
        };
        builder.cast(value, I32)
    }
}

fn board(rng: &mut Rng, bits: i64, origin: i32) -> ScalarField {
    let (mut plan, kind) = (TreePlan::default(), rng.choice([NodeKind::Dense, NodeKind::Pointer]).unwrap());
    let blocks = plan.add(NodeId::ROOT, kind, &[(0, 2), (1, 2)]).unwrap();
    let words = plan.dense(blocks, &[(0, SHAPE[0] / 2), (1, SHAPE[1] / 2 / bits)]).unwrap();
    let array = plan.quant_array(words, &[(1, bits)], bits).unwrap();
    let leaf = plan.place_in_array(array, Format::int(1, false, I32).unwrap(), &[0, origin]).unwrap();
    let board = plan.allocate().unwrap().field(leaf);
    indices(&board).for_each(|at| board.set(&at, Scalar::from_int(I32, rng.bool().into())).unwrap());
    board
}

fn indices(board: &ScalarField) -> impl Iterator<Item = [i64; 2]> + use<> {
    let origin = i64::from(board.origin()[1]);
    (0..SHAPE[0]).flat_map(move |row| (0..SHAPE[1]).map(move |column| [row, origin + column]))
}

/// Gives whether the loop took whole words.
fn check(seed: u64, runtime: &mut Runtime) -> bool {
    let rng = &mut Rng::with_seed(seed);
    let bits = rng.choice([32, 32, 64, 16, 8]).unwrap();
    let [source, target] =
        [0; 2].map(|_| rng.choice([0, 0, 0, -64, 5]).unwrap()).map(|origin| board(rng, bits, origin));
    let (rule, only_if) = (Rule::random(rng, 3), (rng.u8(..4) == 0).then(|| Rule::random(rng, 1)));
    let new = |at| match &only_if {
        Some(condition) if condition.evaluate(&source, at) == 0 => target.get(&at).unwrap().to_int() as i64,
        _ => rule.evaluate(&source, at) & 1,
    };
    let expected = Vec::from_iter(indices(&target).map(new));

    let (mut builder, origin) = (Builder::new(Options::default()), i64::from(target.origin()[1]));
    let [top, bottom, left, right] = [0, SHAPE[0], origin, origin + SHAPE[1]].map(|int| builder.int(I32, int.into()));
    let each = match rng.bool() {
        true => builder.begin_field_for(&target, true),
        false => builder.begin_for(&[(top, bottom), (left, right)], true),
    };
    let value = rule.stage(&mut builder, &source, &each.indices);
    if let Some(condition) = only_if.map(|condition| condition.stage(&mut builder, &source, &each.indices)) {
        builder.begin_if(condition);
    }
    builder.store(cell(&target, &each.indices), &[value]);
    builder.end(each.whole);
    let code = launch(runtime, builder);
    let found = Vec::from_iter(indices(&target).map(|at| target.get(&at).unwrap().to_int() as i64));
    assert_eq!(found, expected, "seed {seed}");
    !code.tasks().iter().flat_map(|task| task.insts()).any(|inst| matches!(inst, Inst::Atomic { .. }))
}

#[test]
fn rules_on_bits_match_those_on_cells() {
    let (mut sliced, mut all) = (0, 0);
    crate::for_seeds(200, |seed, runtime| {
        sliced += u32::from(check(seed, runtime));
        all += 1;
    });
    assert!(sliced > all / 3 && sliced < all, "{sliced} of {all} loops took whole words");
}
