//! Direct calls, inlined ones and those that the VM makes must be alike in all but speed.

use fajin_vm::bytecode::{Class, FIRST_ARGUMENT_WORD, Function, Inst, Op, Reg, Regs, Ty};
use fajin_vm::exec::{DIRECT_CALLEES, MAX_CALL_DEPTH};
use fajin_vm::{Fault, ScalarType, Tier, Tuning};

use crate::harness::{Outcome, Program};

fn call(program: &mut Program, function: u32, argument: Reg, mask: Option<Reg>) -> Reg {
    let result = program.register(Ty::I32, mask.map_or(Class::Uniform, |_| Class::Varying));
    let [results, arguments] = [result, argument].map(|reg| Regs::from_elem(reg, 1));
    program.emit(Inst::Call { function, site: function, results, arguments, mask });
    result
}

/// Gives the sum of the numbers up to its argument by way of `next`, and prints at the bottom. The first of `values`
/// multiples of the argument is what it adds, and all are alive across the call.
fn sum_by_way_of(next: u32, number: u32, values: i32) -> Function {
    let mut body = Program::default();
    let (argument, zero) = (body.register(Ty::I32, Class::Uniform), body.int(0));
    body.emit(Inst::Get { word: FIRST_ARGUMENT_WORD, dst: argument });
    let (sum, goes_on) = (body.copy(zero, Class::Uniform), body.op_with(Op::NeI32, argument, 0));
    body.emit(Inst::Block {});
    body.emit(Inst::Block {});
    body.emit(Inst::Guard { depth: 0, condition: goes_on });
    let multiples = Vec::from_iter((1..=values).map(|factor| body.op_with(Op::MulI32, argument, factor)));
    let less = body.op_with(Op::SubI32, argument, 1);
    let rest = call(&mut body, next, less, None);
    let nothing = multiples[1..].iter().fold(zero, |all, &multiple| body.op(Op::AndI32, &[all, multiple]));
    let src = [multiples[0], nothing].into_iter().fold(rest, |total, term| body.op(Op::AddI32, &[total, term]));
    body.emit(Inst::Move { dst: sum, src });
    body.emit(Inst::Leave { depth: 1 });
    body.emit(Inst::End {});
    body.repeat(2, |body, _| body.emit(Inst::Print { site: number, values: Regs::new(), order: zero, mask: None }));
    body.emit(Inst::End {});
    body.emit(Inst::Set { word: FIRST_ARGUMENT_WORD, src: sum });
    body.into_function(vec![Ty::I32], vec![Ty::I32])
}

/// Each of the functions calls the next, and the last the first.
fn ring(functions: u32, values: i32) -> Program {
    let mut program = Program::default();
    program.functions.extend((0..functions).map(|number| sum_by_way_of((number + 1) % functions, number, values)));
    program
}

/// On a thread whose stack is soon used up.
fn check(program: Program) -> Outcome {
    let run = move || {
        program.check_as("promoted", Tier::Auto, 1, Tuning { instant_promotion: true, ..Tuning::default() });
        program.check("native")
    };
    std::thread::Builder::new().stack_size(256 << 10).spawn(run).unwrap().join().unwrap()
}

fn sum_up_to(last: u32, mut program: Program) -> Outcome {
    let (last, word) = (program.int(last as i32), program.result(ScalarType::I32));
    program.repeat(2, |program, _| {
        let src = call(program, 0, last, None);
        program.emit(Inst::Set { word, src });
    });
    check(program)
}

#[test]
fn the_depth_limit_is_exact_however_a_call_is_made() {
    for functions in [1, 3, DIRECT_CALLEES as u32 + 1] {
        let last = MAX_CALL_DEPTH - 1;
        let outcome = sum_up_to(last, ring(functions, 1));
        assert_eq!(outcome.results[0].to_int(), i128::from(last * (last + 1) / 2));
        assert_eq!(outcome.printed, vec![(last % functions, vec![]); 4]);
        let site = MAX_CALL_DEPTH % functions;
        assert_eq!(sum_up_to(last + 1, ring(functions, 1)).fault, Some(Fault::TooDeep { site }));
    }
}

#[test]
fn a_frame_of_several_pages_is_called_like_any_other() {
    assert_eq!(sum_up_to(100, ring(2, 1200)).results[0].to_int(), 5050);
}

#[test]
fn each_lane_of_the_mask_makes_its_own_call() {
    let mut program = ring(2, 20);
    let (index, all) = program.open_lanes(50);
    let number = program.copy(index, Class::Varying);
    let low_bits = program.op_with(Op::AndI32, number, 3);
    let is_chosen = program.op_with(Op::NeI32, low_bits, 1);
    let mask = Some(program.op(Op::AndBool, &[all, is_chosen]));
    let sum = call(&mut program, 0, number, mask);
    let difference = program.op(Op::SubI32, &[sum, number]);
    program.output(difference, index, 50, mask);
    program.emit(Inst::End {});
    let found = Vec::from_iter(check(program).regions[0].iter().map(|cell| cell.to_int()));
    assert_eq!(
        found,
        Vec::from_iter((0..50).map(|number| if number % 4 == 1 { 0 } else { number * (number - 1) / 2 }))
    );
}

#[cfg(windows)]
#[test]
fn windows_walks_the_stack_through_native_frames() {
    use fajin_vm::{Observer, OutOfRange};
    use windows_sys::Win32::System::Diagnostics::Debug::RtlCaptureStackBackTrace;

    fn outer_frames() -> Vec<usize> {
        let mut frames = [0usize; 400];
        // SAFETY: the array has room for so many addresses.
        let count = unsafe { RtlCaptureStackBackTrace(0, 400, frames.as_mut_ptr().cast(), std::ptr::null_mut()) };
        frames[..count.into()].iter().rev().take(5).copied().collect()
    }
    struct Walker(Vec<Vec<usize>>);
    impl Observer for Walker {
        fn print(&mut self, _: u32, _: &[u64]) {
            self.0.push(outer_frames());
        }

        fn out_of_range(&mut self, _: &OutOfRange) {}
    }
    for values in [1, 1200] {
        let (mut program, mut walker) = (ring(2, values), Walker(Vec::new()));
        let last = program.int(9);
        call(&mut program, 0, last, None);
        crate::host::launch(&program, crate::harness::isas()[0], &mut walker).unwrap();
        assert_eq!(walker.0, vec![outer_frames(); 2]);
    }
}
