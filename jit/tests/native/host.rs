//! What the JIT and its code must not do to their host, whatever the bytecode.

use std::cell::Cell;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::Duration;

use fajin_jit::{Isa, Options};
use fajin_vm::bytecode::{Class, Inst, Op, Regs, Ty};
use fajin_vm::exec::NoCode;
use fajin_vm::{Arguments, Config, Fault, LoadedKernel, Observer, OutOfRange, Runtime, ScalarType, Tier, Tuning};

use crate::harness::{OPTIONS, Program, isas, on_each_isa};
use crate::programs::crowded;

pub fn launch(program: &Program, isa: Isa, observer: &mut dyn Observer) -> Result<(), Fault> {
    let mut runtime = Runtime::new(Config { tier: Tier::Jit, ..Config::default() }, isa.jit(Options::default()));
    let kernel = LoadedKernel::new("test", program.verified(), Duration::ZERO);
    runtime.launch(&kernel, Arguments { trees: &[program.memory().tree().clone()], ..Arguments::default() }, observer)
}

#[test]
fn a_frame_may_be_larger_than_its_threads_stack() {
    for way @ (isa, _) in on_each_isa([OPTIONS[1]]) {
        let lanes =
            [(Isa::Neon, 8), (Isa::Avx2, 16), (Isa::Avx512, 32)].into_iter().find(|row| row.0 == isa).unwrap().1;
        let terms = (448 << 10) / (4 * lanes);
        let run = move || crowded(terms).run(Tier::Jit, 1, Tuning::default(), way);
        let outcome = std::thread::Builder::new().stack_size(256 << 10).spawn(run).unwrap().join().unwrap();
        assert_eq!(outcome.regions[0][0].to_int(), i128::from((terms - 1) * terms / 2));
    }
}

#[test]
fn a_panic_below_native_code_reaches_the_caller() {
    struct Panicking;
    impl Observer for Panicking {
        fn print(&mut self, _: u32, _: &[u64]) {
            panic!("the observer's own");
        }

        fn out_of_range(&mut self, _: &OutOfRange) {}
    }
    let mut program = Program::default();
    let order = program.int(0);
    program.emit(Inst::Print { site: 0, values: Regs::new(), order, mask: None });
    for &isa in isas() {
        let panic = catch_unwind(AssertUnwindSafe(|| launch(&program, isa, &mut Panicking))).unwrap_err();
        assert_eq!(panic.downcast_ref(), Some(&"the observer's own"));
    }
}

#[test]
fn an_index_that_an_unspecified_boolean_selects_is_checked() {
    let mut program = Program::default();
    // The first word of the frame is the random key, which has bits both set and clear.
    let noise = program.register(Ty::Bool, Class::Uniform);
    program.emit(Inst::Get { word: 0, dst: noise });
    let (_, mask) = program.open_lanes(32);
    let (noise, [then, otherwise]) = (program.copy(noise, Class::Varying), [-1, 0].map(|value| program.int(value)));
    let selected = program.op(Op::SelectI32, &[noise, then, otherwise]);
    let (index, pair) = (program.op_with(Op::AddI32, selected, 1), program.array(ScalarType::I32, [0, 0]));
    program.store(pair, &[index], &[then], Some(mask));
    program.emit(Inst::End {});
    for way in on_each_isa(OPTIONS) {
        assert_eq!(program.run(Tier::Jit, 1, Tuning::default(), way).fault, None);
    }
}

#[test]
fn a_compilation_ends_as_soon_as_it_is_told_to_in_any_pass() {
    let kernel = crowded(1000).verified();
    let task = &kernel.tasks()[0];
    for &isa in isas() {
        let jit = isa.jit(Options::default()).unwrap();
        let giving_up_at = |last: usize| {
            let questions = Cell::new(0);
            let should_give_up = || questions.replace(questions.get() + 1) == last;
            (jit.compile(task, &should_give_up).map(|native| native.code().to_vec()), questions.get())
        };
        // The lowering asks once for each instruction, and the seven passes after it ask now and then.
        let ((code, questions), lowered) = (giving_up_at(usize::MAX), task.insts().len());
        assert!(code.is_ok() && questions >= lowered + 7);
        for last in [0, lowered / 2].into_iter().chain(lowered..questions) {
            assert_eq!(giving_up_at(last), (Err(NoCode::Abandoned), last + 1));
        }
        assert_eq!(giving_up_at(usize::MAX).0, code);
    }
}
