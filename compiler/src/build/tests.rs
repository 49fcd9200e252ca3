//! What the public `Builder` cannot ask for.

use fajin_vm::ScalarType::I32;
use fajin_vm::bytecode::{Inst, Op};
use fajin_vm::{Arguments, Config, LoadedKernel, Observer, OutOfRange, Runtime, Tier, Tuning};

use crate::staged::Action;
use crate::{BinaryOp, Builder, Options, never_stop};

struct Silent;

impl Observer for Silent {
    fn print(&mut self, _: u32, _: &[u64]) {}

    fn out_of_range(&mut self, _: &OutOfRange) {}
}

#[test]
fn iterations_in_order_see_each_other() {
    let mut builder = Builder::new(Options::default());
    let [zero, factor, rows, columns] = [0, 31, 300, 70].map(|value| builder.int(I32, value));
    let hash = builder.local(zero);
    let each = builder.begin_for(&[(zero, rows), (zero, columns)], true);
    for &index in &each.indices {
        let old = builder.get(hash);
        let scaled = builder.binary(BinaryOp::Mul, old, factor);
        let new = builder.binary(BinaryOp::Add, scaled, index);
        builder.set(hash, new);
    }
    builder.end(each.whole);
    let hash = builder.get(hash);
    let mut program = std::sync::Arc::unwrap_or_clone(builder.finish(&[hash]).unwrap().program);
    for step in &mut program.steps {
        if let Action::Parallel(_, space) = &mut step.action {
            space.in_order = true;
        }
    }

    let indices = (0..300).flat_map(|row| (0..70).flat_map(move |column| [row, column]));
    let expected = indices.fold(0i32, |hash, index| hash.wrapping_mul(31).wrapping_add(index));
    for tier in [Tier::Interpreter, Tier::Auto] {
        let config = Config {
            tier,
            threads: 3,
            timed: false,
            tuning: Tuning { chunk: Some(5), instant_promotion: true, rotating_forms: Some(0), ..Tuning::default() },
        };
        let mut runtime = Runtime::new(config, fajin_jit::for_host());
        let kernel =
            LoadedKernel::new("hash", crate::compile(&program.clone().into(), never_stop).unwrap(), Default::default());
        runtime.launch(&kernel, Arguments::default(), &mut Silent).unwrap();
        assert_eq!(runtime.results().next().unwrap().to_int(), expected.into());
    }
}

#[test]
fn keeping_origins_changes_no_code() {
    let mut builder = Builder::new(Options::default());
    let [zero, rows] = [0, 300].map(|value| builder.int(I32, value));
    let factor = builder.parameter(I32);
    let each = builder.begin_for(&[(zero, rows)], true);
    let power = builder.local(factor);
    builder.set_site(1);
    let inner = builder.begin_for(&[(zero, each.indices[0])], false);
    builder.set_site(2);
    let old = builder.get(power);
    let new = builder.binary(BinaryOp::Mul, old, factor);
    builder.set(power, new);
    builder.end(inner.whole);
    builder.set_site(3);
    let power = builder.get(power);
    builder.print(&[power]);
    builder.end(each.whole);
    let program = builder.finish(&[]).unwrap().program;

    let translate = |traces| {
        crate::meter::run(never_stop, |meter| crate::translate(&program, Default::default(), traces, meter)).unwrap()
    };
    let ((plain, none), (traced, origins)) = (translate(false), translate(true));
    assert_eq!(plain, traced);
    assert!(none.is_empty());
    let kernel = crate::compile(&program, never_stop).unwrap();
    let (insts, origins) = (kernel.tasks()[0].insts(), &origins[0]);
    assert_eq!(insts.len(), origins.len());
    let origin_of = |wanted: fn(&Inst) -> bool| origins[insts.iter().rposition(wanted).unwrap()];
    assert_eq!(origin_of(|inst| matches!(inst, Inst::Get { .. })), None);
    assert_eq!(origin_of(|inst| matches!(inst, Inst::Compute { op: Op::LtI32, .. })), Some(1));
    assert_eq!(origin_of(|inst| matches!(inst, Inst::Compute { op: Op::MulI32, .. })), Some(2));
    assert_eq!(origin_of(|inst| matches!(inst, Inst::Print { .. })), Some(3));
}
