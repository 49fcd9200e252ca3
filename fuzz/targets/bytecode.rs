//! Any bytes as a task's code. What the verifier accepts runs on the interpreter and on each instruction set.

#![no_main]

use std::time::{Duration, Instant};

use arbitrary::Arbitrary;
use fajin_jit::Isa;
use fajin_vm::bytecode::{Access, Axis, Class, Count, Kernel, Parallel, Register, Task, Ty, Verified};
use fajin_vm::storage::{Budget, NodeId, TreePlan};
use fajin_vm::{Arguments, Config, LoadedKernel, Observer, OutOfRange, Runtime, ScalarType, Tier};

#[derive(Arbitrary, Debug)]
struct Input<'a> {
    iterations: Option<u8>,
    is_strict: bool,
    constants: [i8; 2],
    stride: i8,
    /// The cell's type, the extent, the stride and the offset.
    accesses: [[u8; 4]; 2],
    code: &'a [u8],
}

impl Input<'_> {
    /// Registers of every type and class, so that the search is for code alone.
    fn task(&self) -> Task {
        let register = |ty, class| Register { ty, class };
        let mut registers =
            Vec::from(self.constants.map(|word| register(Ty::I32, Class::Constant((word as u32).into()))));
        registers.extend([1, self.stride.into()].map(|stride| register(Ty::I32, Class::Linear { stride })));
        for ty in [Ty::Bool, Ty::I32, Ty::I64, Ty::F32, Ty::F64] {
            registers.extend(
                [Class::Constant(0), Class::Uniform, Class::Varying, Class::Varying].map(|class| register(ty, class)),
            );
        }
        let accesses = self.accesses.map(|[cell, extent, stride, offset]| Access {
            slot: 0,
            block: None,
            cell: ScalarType::ALL[usize::from(cell) % ScalarType::ALL.len()],
            axes: [Axis { extent: extent.into(), stride: stride.into() }].into_iter().collect(),
            components: [offset.into()].into_iter().collect(),
            likely_contiguous: cell >= 128,
            site: 0,
        });
        let parallel = self.iterations.map(|count| Parallel {
            iterations: Count::Fixed(count.into()),
            reductions: Vec::new(),
            in_order: false,
        });
        Task { parallel, registers, accesses: accesses.into(), code: self.code.into(), site: 0 }
    }
}

struct Unheard;

impl Observer for Unheard {
    fn print(&mut self, _: u32, _: &[u64]) {}

    fn out_of_range(&mut self, _: &OutOfRange) {}
}

libfuzzer_sys::fuzz_target!(|input: Input| {
    let mut plan = TreePlan::default();
    let cells = plan.dense(NodeId::ROOT, &[(0, 1024)]).unwrap();
    plan.place(cells, ScalarType::U32, &[]).unwrap();
    let trees = [plan.allocate().unwrap()];
    let kernel = Kernel {
        frame_words: 4,
        slots: vec![trees[0].slot().clone()],
        tasks: vec![input.task()],
        strict: input.is_strict,
        ..Kernel::default()
    };
    let Ok(verified) = Verified::new(kernel.clone()) else { return };
    _ = verified.to_string();

    let native = [Isa::Avx2, Isa::Avx512, Isa::Neon].into_iter().filter_map(|isa| isa.jit(Default::default()).ok());
    for (tier, jit) in
        [(Tier::Interpreter, Err(String::new()))].into_iter().chain(native.map(|jit| (Tier::Jit, Ok(jit))))
    {
        let mut runtime = Runtime::new(Config { tier, threads: 1, timed: false, tuning: Default::default() }, jit);
        runtime.set_budget(Budget::new(Some(16 << 20)));
        runtime.stop.set_deadline(Some(Instant::now() + Duration::from_millis(5))).unwrap();
        let loaded = LoadedKernel::new("fuzzed", Verified::new(kernel.clone()).unwrap(), Duration::ZERO);
        _ = runtime.launch(&loaded, Arguments { scalars: &[], trees: &trees, views: &[] }, &mut Unheard);
    }
});
