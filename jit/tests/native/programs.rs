//! Random programs with nested control flow, many live values and reductions, against the interpreter.

use std::time::Duration;

use fajin_jit::Isa;
use fajin_vm::bytecode::{AtomicOp, Cause, Class, Inst, Op, Reduction, Reg, Regs, Ty};
use fajin_vm::{Fault, ScalarType, Tier, Tuning};
use fastrand::Rng;

use crate::harness::{OPTIONS, Program, cell_of, edge_words, on_each_isa, seeds};

const TYPES: [Ty; 5] = [Ty::Bool, Ty::I32, Ty::I64, Ty::F32, Ty::F64];
const ITERATIONS: u32 = 83;

/// Writes programs whose results do not depend on the width of a batch.
struct Generator {
    rng: Rng,
    program: Program,
    /// The registers that may be read here.
    values: Vec<Reg>,
    variables: Vec<Reg>,
    /// The iteration, and the lanes that are running, if the task is parallel.
    index: Reg,
    mask: Option<Reg>,
}

impl Generator {
    fn program(seed: u64, is_parallel: bool) -> Program {
        let mut program = Program::default();
        let (index, mask) = if is_parallel { program.open_lanes(ITERATIONS) } else { (program.int(1), Reg(0)) };
        let mask = is_parallel.then_some(mask);
        let mut generator = Self { rng: Rng::with_seed(seed), program, values: vec![], variables: vec![], index, mask };
        (0..6).for_each(|_| generator.load());
        if is_parallel {
            let shifted = generator.program.linear(index, 1, -3);
            generator.values.push(generator.program.copy(shifted, Class::Varying));
        }
        generator.statements(40, 3);
        for reg in generator.values.clone() {
            generator.program.output(reg, index, ITERATIONS, mask);
        }
        if is_parallel {
            generator.program.emit(Inst::End {});
        }
        generator.program
    }

    fn pick(&mut self, ty: Ty) -> Reg {
        let known = Vec::from_iter(self.values.iter().copied().filter(|&reg| self.program.ty(reg) == ty));
        let known = self.rng.choice(known).filter(|_| self.rng.u8(..8) > 0);
        known.unwrap_or_else(|| self.program.constant(ty, self.rng.choice(edge_words(ty)).unwrap()))
    }

    fn pick_any(&mut self) -> Reg {
        let ty = self.rng.choice(TYPES).unwrap();
        self.pick(ty)
    }

    fn statements(&mut self, count: usize, depth: u32) {
        for _ in 0..count {
            match self.rng.u8(..20) {
                0 | 1 => self.load(),
                2 | 3 => {
                    let (src, class) = (self.pick_any(), self.mask.map_or(Class::Uniform, |_| Class::Varying));
                    let copy = self.program.register(self.program.ty(src), class);
                    if self.rng.bool() {
                        self.program.emit(Inst::Declare { dst: copy });
                    }
                    self.program.emit(Inst::Move { dst: copy, src });
                    self.values.push(copy);
                    self.variables.push(copy);
                }
                4..=6 => self.assign(),
                7 => self.effect(),
                8 | 9 if depth > 0 => self.construct(depth - 1),
                _ => self.compute(),
            }
        }
    }

    fn compute(&mut self) {
        let op = *self.rng.choice(Op::ALL).unwrap();
        // These would show which NaN an op gave.
        if !matches!(op, Op::F16ToBits | Op::F32ToBits | Op::F64ToBits) {
            let args = Vec::from_iter(op.operands().iter().map(|&ty| self.pick(ty)));
            self.values.push(self.program.op(op, &args));
        }
    }

    fn load(&mut self) {
        let (ty, count) = (self.rng.choice(TYPES).unwrap(), self.rng.u32(1..4));
        let words = Vec::from_iter((0..ITERATIONS * count).map(|_| self.rng.choice(edge_words(ty)).unwrap()));
        let region = self.program.region(cell_of(ty), words);
        let access = self.program.access(region, &[(ITERATIONS, count)], &Vec::from_iter(0..count));
        let any = self.pick(Ty::I32);
        let index = if self.rng.bool() { self.index } else { self.program.op_with(Op::AndI32, any, 63) };
        let mask = self.mask.filter(|_| !self.program.class(index).is_uniform());
        self.values.extend(self.program.load(access, &[index], mask));
    }

    fn assign(&mut self) {
        let Some(&dst) = self.rng.choice(&self.variables) else { return };
        let src = self.pick(self.program.ty(dst));
        self.program.emit(self.mask.map_or(Inst::Move { dst, src }, |mask| Inst::Merge { dst, src, mask }));
    }

    fn effect(&mut self) {
        let value = self.pick_any();
        let ty = cell_of(self.program.ty(value));
        if self.mask.is_none() || ty == ScalarType::U1 || self.rng.bool() {
            return self.program.output(value, self.index, ITERATIONS, self.mask);
        }
        // The order in which lanes repeat a reduction depends on the batch, so floats only take the extremes.
        let op = if ty.is_float() { AtomicOp::Max } else { self.rng.choice(AtomicOp::REDUCING).unwrap() };
        let magnitude = [Op::AbsF32, Op::AbsF64].into_iter().find(|op| cell_of(op.result()) == ty);
        let value = magnitude.map_or(value, |magnitude| self.program.op(magnitude, &[value]));
        reduce(&mut self.program, op, ty, value, self.mask);
    }

    fn construct(&mut self, depth: u32) {
        let (values, variables, outer_mask) = (self.values.len(), self.variables.len(), self.mask);
        self.mask = outer_mask.map(|mask| self.program.copy(mask, Class::Varying));
        let counter = self.rng.bool().then(|| self.program.open_counted_loop(self.rng.i32(1..5)));
        match counter {
            Some(counter) => self.values.push(counter),
            None => self.program.emit(Inst::Block {}),
        }
        for _ in 0..self.rng.u8(1..3) {
            let count = self.rng.usize(..7);
            self.statements(count, depth);
            let [a, b] = [(); 2].map(|()| self.pick(Ty::I32));
            let mut condition = if self.rng.bool() { self.pick(Ty::Bool) } else { self.program.op(Op::NeI32, &[a, b]) };
            if let Some(mask) = self.mask.filter(|_| !self.program.class(condition).is_uniform()) {
                let args = [mask, condition].as_slice().into();
                self.program.emit(Inst::Compute { op: Op::AndBool, dst: mask, args });
                condition = mask;
            }
            if self.rng.u8(..4) == 0 && self.program.class(condition).is_uniform() {
                self.program.emit(Inst::Block {});
                self.program.emit(Inst::Guard { depth: 0, condition });
                self.assign();
                self.program.emit(Inst::Leave { depth: 1 });
                self.program.emit(Inst::End {});
            } else {
                self.program.emit(Inst::Guard { depth: 0, condition });
            }
        }
        self.statements(4, depth);
        self.assign();
        match counter {
            Some(counter) => self.program.close_counted_loop(counter),
            None => self.program.emit(Inst::End {}),
        }
        self.values.truncate(values);
        self.variables.truncate(variables);
        self.mask = outer_mask;
    }
}

fn reduce(program: &mut Program, op: AtomicOp, ty: ScalarType, value: Reg, mask: Option<Reg>) {
    let word = program.result(ty);
    let reductions = &mut program.task.parallel.as_mut().unwrap().reductions;
    reductions.push(Reduction { op, ty, word });
    let reduction = reductions.len() as u32 - 1;
    program.emit(Inst::Reduce { reduction, value, turn: None, mask });
}

#[test]
fn parallel_programs_match_the_interpreter() {
    (0..seeds(100)).for_each(|seed| drop(Generator::program(seed, true).check(&format!("seed {seed}"))));
}

#[test]
fn serial_programs_match_the_interpreter() {
    (0..seeds(200)).for_each(|seed| drop(Generator::program(seed, false).check(&format!("seed {seed}"))));
}

#[test]
fn serial_programs_resume_at_a_back_edge() {
    let tuning = Tuning { instant_promotion: true, ..Tuning::default() };
    (0..seeds(300)).for_each(|seed| {
        drop(Generator::program(seed, false).check_as(&format!("seed {seed}"), Tier::Auto, 1, tuning))
    });
}

#[test]
fn float_reductions_add_in_the_same_order() {
    for (ty, chunk) in [(ScalarType::F32, 37), (ScalarType::F64, 40), (ScalarType::F32, 1000)] {
        let (mut rng, mut program) = (Rng::with_seed(chunk), Program::default());
        let values = program.array(ty, (0..500).map(|_| fajin_vm::Scalar::from_float(ty, rng.f64() - 0.4).word()));
        let (index, mask) = program.open_lanes(500);
        let value = program.load(values, &[index], Some(mask))[0];
        reduce(&mut program, AtomicOp::Add, ty, value, Some(mask));
        program.emit(Inst::End {});
        let third = program.constant(Ty::of(ty), fajin_vm::Scalar::from_float(ty, 0.3).word());
        program.emit(Inst::Reduce { reduction: 0, value: third, turn: None, mask: None });
        let outcome = program.check_as(ty.name(), Tier::Jit, 1, Tuning { chunk: Some(chunk), ..Tuning::default() });
        assert!(outcome.results[0].to_float() > 20.0);
    }
}

#[test]
fn messages_and_failures_carry_their_lanes_values() {
    for failing in [21, 99] {
        let mut program = Program::default();
        let (index, mask) = program.open_lanes(30);
        let number = program.copy(index, Class::Varying);
        let values: Regs = [number, program.op(Op::I32ToF64, &[number]), program.int(-4)].as_slice().into();
        program.emit(Inst::Print { site: 5, values: values.clone(), order: number, mask: Some(mask) });
        let passes = program.op_with(Op::LtI32, number, failing);
        let when = program.op(Op::AndNotBool, &[mask, passes]);
        program.emit(Inst::Fail { cause: Cause::Assertion, site: 6, values, when });
        program.emit(Inst::End {});
        let outcome = program.check("print and fail");
        let words = vec![21, 21f64.to_bits(), u64::from(-4i32 as u32)];
        match outcome.fault {
            Some(fault) => {
                assert_eq!((failing, fault), (21, Fault::Failed { cause: Cause::Assertion, site: 6, words }))
            }
            None => assert_eq!((failing, &outcome.printed[21]), (99, &(5, words))),
        }
    }
}

/// Sums `count` terms that are all alive at once.
pub fn crowded(count: i32) -> Program {
    let mut program = Program::default();
    let (index, mask) = program.open_lanes(20);
    let number = program.copy(index, Class::Varying);
    let terms = Vec::from_iter((0..count).map(|term| program.op_with(Op::XorI32, number, term)));
    let sum = terms.into_iter().fold(number, |sum, term| program.op(Op::AddI32, &[sum, term]));
    program.output(sum, index, 20, Some(mask));
    program.emit(Inst::End {});
    program
}

#[test]
fn a_frame_of_many_pages_holds_its_values() {
    assert_eq!(crowded(1500).check("large frame").regions[0][0].to_int(), 1499 * 1500 / 2);
}

#[test]
fn a_frame_that_could_overflow_the_stack_is_refused() {
    for way in on_each_isa([OPTIONS[1]]) {
        let outcome = crowded(17_000).run(Tier::Jit, 1, Tuning::default(), way);
        assert!(matches!(outcome.fault, Some(Fault::NoNativeCode(reason)) if reason.contains("too many values")));
    }
}

/// The loop's exit, its back edge and the way to its constants are each longer than AArch64's short branches.
#[test]
fn branches_and_constants_reach_across_a_megabyte() {
    let mut program = Program::default();
    let (index, mask) = program.open_lanes(11);
    let number = program.copy(index, Class::Varying);
    let (divisor, sum) = (program.op_with(Op::AddI32, number, 2), program.copy(number, Class::Varying));
    program.repeat(3, |program, _| {
        let src = (0..13_000).fold(sum, |value, round| {
            let quotient = program.op(Op::DivI32, &[value, divisor]);
            let value = program.op(Op::AddI32, &[value, quotient]);
            if round % 40 == 0 { program.op_with(Op::XorI32, value, 0x1234_5678 + round) } else { value }
        });
        program.emit(Inst::Move { dst: sum, src });
    });
    program.output(sum, index, 11, Some(mask));
    program.emit(Inst::End {});
    assert!(Isa::Neon.listing(&program.verified().tasks()[0]).unwrap().instructions.len() > 1_100_000);
    let expected = program.run(Tier::Interpreter, 1, Tuning::default(), (Isa::Neon, OPTIONS[1]));
    for way in on_each_isa([OPTIONS[1]]) {
        assert_eq!(program.run(Tier::Jit, 1, Tuning::default(), way), expected, "{way:?}");
    }
}

#[test]
fn an_endless_loop_can_be_interrupted() {
    let mut program = Program::default();
    program.emit(Inst::Loop {});
    program.emit(Inst::End {});
    let config = fajin_vm::Config { tier: Tier::Jit, ..Default::default() };
    let mut runtime = fajin_vm::Runtime::new(config, fajin_jit::for_host());
    let kernel = fajin_vm::LoadedKernel::new("endless", program.verified(), Duration::ZERO);
    let (tree, interrupter) = (fajin_vm::storage::TreePlan::default().allocate().unwrap(), runtime.stop.interrupter());
    std::thread::spawn(move || {
        std::thread::sleep(Duration::from_millis(20));
        interrupter.interrupt();
    });
    assert_eq!(
        runtime.launch(
            &kernel,
            fajin_vm::Arguments { trees: &[tree], ..Default::default() },
            &mut crate::harness::Outcome::default()
        ),
        Err(Fault::Interrupted)
    );
}
