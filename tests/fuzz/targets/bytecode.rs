//! Any bytes as a task's code. What the verifier accepts runs on the interpreter and on each instruction set.
//!
//! It has a dense tree, a sparse one and a view. A sanitiser cannot see native code, so the view lies against a page that
//! cannot be touched, and the bytes between its cells are checked.

#![no_main]

mod fence;

use std::time::{Duration, Instant};

use arbitrary::Arbitrary;
use fajin_jit::Isa;
use fajin_vm::bytecode::*;
use fajin_vm::storage::{Budget, NodeId, NodeKind, TreePlan};
use fajin_vm::{Arguments, Config, LoadedKernel, Observer, OutOfRange, Runtime, ScalarType, Tier, Tuning};

use self::fence::{Fenced, Shape};

const DENSE: u32 = 0;
const SPARSE: u32 = 1;
const VIEW: u32 = 2;

#[derive(Arbitrary, Debug)]
struct Input<'a> {
    iterations: Option<u8>,
    is_strict: bool,
    /// Whether the code starts with every register declared, and in a parallel task inside `lanes`.
    is_prepared: bool,
    constants: [i8; 2],
    stride: i8,
    view: Shape,
    /// The cell's type, the extent, the stride and the offset: in the dense tree, the sparse root and a sparse block.
    accesses: [Option<[u8; 4]>; 3],
    code: &'a [u8],
}

fn access(slot: u32, block: Option<u32>, cell: ScalarType, axes: impl IntoIterator<Item = Axis>, at: u64) -> Access {
    let (axes, components) = (axes.into_iter().collect(), [at].into_iter().collect());
    Access { slot, block, cell, axes, components, likely_contiguous: false, site: 0 }
}

impl Input<'_> {
    /// Of every type and class, so that the search is for code alone.
    fn registers(&self) -> Vec<Register> {
        let register = |ty, class| Register { ty, class };
        let mut registers =
            Vec::from(self.constants.map(|word| register(Ty::I32, Class::Constant((word as u32).into()))));
        registers.push(register(Ty::I32, Class::Linear { stride: 1 }));
        registers.push(register(Ty::Bool, Class::Varying));
        registers.push(register(Ty::I32, Class::Linear { stride: self.stride.into() }));
        for ty in [Ty::Bool, Ty::I32, Ty::I64, Ty::F32, Ty::F64] {
            let classes = [Class::Constant(0), Class::Uniform, Class::Varying, Class::Varying];
            registers.extend(classes.map(|class| register(ty, class)));
        }
        // Never declared, so that they can hold links.
        registers.extend([Class::Uniform, Class::Varying].map(|class| register(Ty::I64, class)));
        registers
    }

    fn code(&self, registers: &[Register]) -> Vec<u8> {
        if !self.is_prepared {
            return self.code.into();
        }
        let declare = |class| {
            let numbers = (5..registers.len() - 2).filter(move |&number| registers[number].class == class);
            numbers.map(|number| Inst::Declare { dst: Reg(number as u32) })
        };
        let (mut before, mut after) = (Vec::from_iter(declare(Class::Uniform)), Vec::new());
        if self.iterations.is_some() {
            before.push(Inst::Lanes { start: Reg(0), end: Reg(1), index: Reg(2), mask: Reg(3) });
            before.extend(declare(Class::Varying));
            after.push(Inst::End {});
        }
        [&encode(&before), self.code, &encode(&after)].concat()
    }

    fn accesses(&self, sparse: &Slot, view: &ViewType) -> Vec<Access> {
        let Slot::Sparse(blocks) = sparse else { unreachable!("it has a pointer node") };
        let (links, axis) = (&blocks[0].links[0], |extent, stride| [Axis { extent, stride }]);
        let sound = [
            access(DENSE, None, ScalarType::I32, axis(1024, 4), 0),
            access(SPARSE, None, ScalarType::U64, axis(4, 8), links.bytes.start),
            access(SPARSE, Some(links.block), ScalarType::I32, axis(32, 4), 0),
        ];
        let places = [(DENSE, None), (SPARSE, None), (SPARSE, Some(links.block))];
        let chosen = sound.into_iter().zip(places).zip(self.accesses).map(|((sound, (slot, block)), fuzzed)| {
            let Some([cell, extent, stride, offset]) = fuzzed else { return sound };
            let ty = ScalarType::ALL[usize::from(cell) % ScalarType::ALL.len()];
            let access = access(slot, block, ty, axis(extent.into(), stride.into()), offset.into());
            Access { likely_contiguous: cell >= 128, ..access }
        });
        chosen.chain([access(VIEW, None, self.view.ty(), view.axes(), 0)]).collect()
    }

    fn kernel(&self, [dense, sparse]: [Slot; 2], view: ViewType) -> Kernel {
        let parallel = self.iterations.map(|count| Parallel::new(Count::Fixed(count.into())));
        let (registers, accesses) = (self.registers(), self.accesses(&sparse, &view));
        let tasks = vec![Task { parallel, code: self.code(&registers), registers, accesses, site: 0 }];
        let slots = vec![dense, sparse, Slot::View(view)];
        Kernel { frame_words: 4, slots, tasks, strict: self.is_strict, ..Kernel::default() }
    }
}

struct Unheard;

impl Observer for Unheard {
    fn print(&mut self, _: u32, _: &[u64]) {}

    fn out_of_range(&mut self, _: &OutOfRange) {}
}

libfuzzer_sys::fuzz_target!(|input: Input| {
    let trees = [&[(NodeKind::Dense, 1024)][..], &[(NodeKind::Pointer, 4), (NodeKind::Dense, 32)]].map(|nodes| {
        let mut plan = TreePlan::default();
        let leaf = nodes.iter().fold(NodeId::ROOT, |above, &(kind, size)| plan.add(above, kind, &[(0, size)]).unwrap());
        plan.place(leaf, ScalarType::I32, &[]).unwrap();
        plan.allocate().unwrap()
    });
    let fenced = Fenced::new(input.view);
    let view = ViewType { is_written: true, ..ViewType::of(&fenced.view, 0) };
    let kernel = input.kernel(trees.each_ref().map(|tree| tree.slot().clone()), view);
    let Ok(verified) = Verified::new(kernel.clone()) else { return };
    _ = verified.to_string();

    let jits = || [Isa::Avx2, Isa::Avx512, Isa::Neon].into_iter().filter_map(|isa| isa.jit(Default::default()).ok());
    let native = jits().map(|jit| (Tier::Jit, Ok(jit))).chain(jits().map(|jit| (Tier::Auto, Ok(jit))));
    for (tier, jit) in [(Tier::Interpreter, Err(String::new()))].into_iter().chain(native) {
        let tuning = Tuning { chunk: None, instant_promotion: true, rotating_forms: Some(0), ..Tuning::default() };
        let mut runtime = Runtime::new(Config { tier, threads: 1, timed: false, tuning }, jit);
        runtime.set_budget(Budget::new(Some(16 << 20)));
        runtime.stop.set_deadline(Some(Instant::now() + Duration::from_millis(20))).unwrap();
        let loaded = LoadedKernel::new("fuzzed", Verified::new(kernel.clone()).unwrap(), Duration::ZERO);
        let arguments = Arguments { scalars: &[], trees: &trees, views: std::slice::from_ref(&fenced.view) };
        _ = runtime.launch(&loaded, arguments, &mut Unheard);
    }
    fenced.check();
});
