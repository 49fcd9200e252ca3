//! Launches of hand-built bytecode.

use std::sync::Arc;
use std::time::{Duration, Instant};

use crossbeam::channel::{self, Receiver, Sender};
use fajin_vm::bytecode::*;
use fajin_vm::exec::{Jit, NativeTask, NoCode};
use fajin_vm::storage::{Budget, MeteredAllocator, StorageError, Tree, View};
use fajin_vm::{Arguments, Config, Fault, LoadedKernel, Observer, OutOfRange, Runtime, ScalarType, TaskTier, Tier};
use smallvec::smallvec;

struct Unheard;

impl Observer for Unheard {
    fn print(&mut self, _: u32, _: &[u64]) {}

    fn out_of_range(&mut self, _: &OutOfRange) {}
}

fn task(insts: &[Inst]) -> Task {
    Task { code: encode(insts), ..Task::default() }
}

fn load(kernel: Kernel) -> LoadedKernel {
    LoadedKernel::new("test", Verified::new(Kernel { frame_words: 1, ..kernel }).unwrap(), Duration::ZERO)
}

fn without_jit() -> Runtime {
    Runtime::new(Config::default(), Err(String::new()))
}

#[test]
fn the_stack_of_a_recursion_counts_against_the_cap() {
    let call = task(&[Inst::Call { function: 0, site: 0, results: Regs::new(), arguments: Regs::new(), mask: None }]);
    let functions = vec![Function { parameters: vec![], results: vec![], body: call.clone() }];
    let kernel = load(Kernel { tasks: vec![call], functions, ..Kernel::default() });
    let fault_under = |cap| {
        let (mut runtime, budget) = (without_jit(), Budget::new(Some(cap)));
        runtime.set_budget(budget.clone());
        let fault = runtime.launch(&kernel, Arguments::default(), &mut Unheard).unwrap_err();
        assert_eq!(budget.used(), 0);
        fault
    };
    std::thread::scope(|scope| {
        let recurse = || {
            assert!(matches!(fault_under(1 << 20), Fault::Storage { error: StorageError::OverBudget { .. }, .. }));
            assert_eq!(fault_under(1 << 30), Fault::TooDeep { site: 0 });
        };
        std::thread::Builder::new().stack_size(256 << 10).spawn_scoped(scope, recurse).unwrap();
    });
}

/// Stores 7 to `column[0, lane - 3]`, which is in range in one lane only.
#[test]
fn the_stride_of_an_axis_with_one_index_does_not_count() {
    let whole = View::zeros(ScalarType::I32, &[80], &Budget::new(None)).unwrap();
    let column = whole.sliced(0, 0, 2, 40).with_axis(1);
    let ty = ViewType { is_written: true, ..ViewType::of(&column, 0) };
    let (axes, components) = (ty.axes().collect(), smallvec![0]);
    let access =
        Access { slot: 0, block: None, cell: ScalarType::I32, axes, components, likely_contiguous: false, site: 0 };
    let constants = [-3, 13, 0, 7].map(|value: i32| (Ty::I32, Class::Constant((value as u32).into())));
    let varying = [Ty::Bool, Ty::I32, Ty::Bool].map(|ty| (ty, Class::Varying));
    let registers = constants.into_iter().chain([(Ty::I32, Class::Linear { stride: 1 })]).chain(varying);
    let registers = registers.map(|(ty, class)| Register { ty, class }).collect();
    let [start, end, zero, seven, index, mask, spread, is_first] = [0, 1, 2, 3, 4, 5, 6, 7].map(Reg);
    let store = task(&[
        Inst::Lanes { index, mask, start, end },
        Inst::Move { dst: spread, src: index },
        Inst::Compute { op: Op::EqI32, dst: is_first, args: smallvec![spread, zero] },
        Inst::Store { access: 0, indices: smallvec![zero, index], values: smallvec![seven], mask: Some(is_first) },
        Inst::End {},
    ]);
    let parallel = Some(Parallel::new(Count::Fixed(1)));
    let tasks = vec![Task { parallel, registers, accesses: vec![access], ..store }];
    let kernel = load(Kernel { slots: vec![Slot::View(ty)], tasks, ..Kernel::default() });
    without_jit().launch(&kernel, Arguments { views: &[column], ..Arguments::default() }, &mut Unheard).unwrap();
    assert_eq!([0, 1, 2, 3].map(|cell| whole.get(&[cell]).unwrap().to_int()), [7, 0, 0, 0]);
}

#[test]
fn a_foreign_tree_has_no_bytes_of_its_own() {
    let tree = Tree::foreign();
    assert_eq!(tree.slot(), &Slot::Tree { bytes: 0 });
}

/// Says when it starts a compilation, and never finishes one.
struct EndlessJit(Sender<()>);

impl Jit for EndlessJit {
    fn instruction_set(&self) -> &'static str {
        "none"
    }

    fn compile(&self, _: &VerifiedTask, should_give_up: &dyn Fn() -> bool) -> Result<Box<dyn NativeTask>, NoCode> {
        _ = self.0.send(());
        while !should_give_up() {
            std::thread::sleep(Duration::from_millis(1));
        }
        Err(NoCode::Abandoned)
    }
}

fn with_endless_jit(tier: Tier) -> (Runtime, Receiver<()>) {
    let (sender, starts) = channel::unbounded();
    (Runtime::new(Config { tier, ..Config::default() }, Ok(Arc::new(EndlessJit(sender)))), starts)
}

fn endless_loop() -> LoadedKernel {
    load(Kernel { tasks: vec![task(&[Inst::Loop {}, Inst::End {}])], ..Kernel::default() })
}

/// Interrupts `work` once a compilation has started.
fn interrupt_compiling(
    runtime: &mut Runtime,
    starts: &Receiver<()>,
    work: impl FnOnce(&mut Runtime) -> Result<(), Fault>,
) {
    let interrupter = runtime.stop.interrupter();
    std::thread::scope(|scope| {
        scope.spawn(|| starts.recv().map(|()| interrupter.interrupt()));
        assert_eq!(work(runtime), Err(Fault::Interrupted));
    });
    runtime.stop.clear_interrupt();
}

#[test]
fn a_compilation_that_is_waited_for_can_be_stopped_and_tried_again() {
    let (kernel, (mut runtime, starts)) = (endless_loop(), with_endless_jit(Tier::Jit));
    let launch = |runtime: &mut Runtime| runtime.launch(&kernel, Arguments::default(), &mut Unheard);
    interrupt_compiling(&mut runtime, &starts, launch);
    runtime.set_tier(Tier::Auto);
    interrupt_compiling(&mut runtime, &starts, |runtime| runtime.warm_up(&kernel, Arguments::default()));
    runtime.set_tier(Tier::Jit);
    runtime.stop.set_deadline(Some(Instant::now() + Duration::from_millis(5))).unwrap();
    assert_eq!(launch(&mut runtime), Err(Fault::Interrupted));
    assert_eq!(kernel.stats().tasks[0].tier, TaskTier::Interpreted);
}

#[test]
fn dropping_a_runtime_abandons_its_compilation_and_another_may_try_again() {
    let kernel = endless_loop();
    for _ in 0..2 {
        let (mut runtime, starts) = with_endless_jit(Tier::Auto);
        interrupt_compiling(&mut runtime, &starts, |runtime| {
            runtime.launch(&kernel, Arguments::default(), &mut Unheard)
        });
    }
}

#[test]
fn the_child_of_a_fork_asks_again_for_what_was_being_compiled() {
    let (kernel, (mut runtime, starts)) = (endless_loop(), with_endless_jit(Tier::Auto));
    for _ in 0..2 {
        interrupt_compiling(&mut runtime, &starts, |runtime| {
            runtime.launch(&kernel, Arguments::default(), &mut Unheard)
        });
        runtime.forget_threads();
    }
}

#[test]
fn dropping_a_kernel_frees_the_compiler_for_the_next() {
    let (mut runtime, starts) = with_endless_jit(Tier::Auto);
    for kernel in [endless_loop(), endless_loop()] {
        interrupt_compiling(&mut runtime, &starts, |runtime| {
            runtime.launch(&kernel, Arguments::default(), &mut Unheard)
        });
    }
}

#[global_allocator]
static ALLOCATOR: MeteredAllocator = MeteredAllocator::new(std::alloc::System);

/// Takes a mebibyte at a time, up to 64.
struct GreedyJit;

impl Jit for GreedyJit {
    fn instruction_set(&self) -> &'static str {
        "greedy"
    }

    fn compile(&self, _: &VerifiedTask, should_give_up: &dyn Fn() -> bool) -> Result<Box<dyn NativeTask>, NoCode> {
        let taken = Vec::from_iter((0..64).take_while(|_| !should_give_up()).map(|_| vec![0_u8; 1 << 20]));
        Err(if std::hint::black_box(taken).len() < 64 { NoCode::Abandoned } else { NoCode::Refused("fed".into()) })
    }
}

#[test]
fn a_compilation_may_take_as_much_as_the_cap_apart_from_the_program() {
    let reason_under = |cap| {
        let mut runtime = Runtime::new(Config { tier: Tier::Jit, ..Config::default() }, Ok(Arc::new(GreedyJit)));
        runtime.set_budget(Budget::new(cap));
        match runtime.launch(&endless_loop(), Arguments::default(), &mut Unheard) {
            Err(Fault::NoNativeCode(reason)) => reason,
            other => panic!("{other:?}"),
        }
    };
    assert_eq!([reason_under(None), reason_under(Some(65 << 20))], ["fed"; 2]);
    assert_eq!(reason_under(Some(32 << 20)), "compiling it would pass the memory cap of 33554432 bytes");
    assert_eq!(reason_under(Some(1000)), "compiling it would pass the memory cap of 16777216 bytes");
}
