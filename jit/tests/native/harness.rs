//! Builds a kernel of one task over one tree, and runs it on each tier.

use std::collections::BTreeSet;
use std::sync::LazyLock;
use std::time::Duration;

use fajin_jit::{Isa, Options};
use fajin_vm::bytecode::*;
use fajin_vm::storage::{NodeId, ScalarField, TreePlan};
use fajin_vm::{Config, Fault, LoadedKernel, Observer, OutOfRange, Runtime, Scalar, ScalarType, Tier, Tuning};

/// Every way to compile.
pub const OPTIONS: [Options; 4] = [
    Options { scarce_registers: false, paired_vectors: Some(false) },
    Options { scarce_registers: false, paired_vectors: Some(true) },
    Options { scarce_registers: true, paired_vectors: Some(false) },
    Options { scarce_registers: true, paired_vectors: Some(true) },
];

/// The instruction sets that this CPU has, with a note about each that is skipped.
pub fn isas() -> &'static [Isa] {
    static HERE: LazyLock<Vec<Isa>> = LazyLock::new(|| {
        let is_here =
            |isa: &Isa| isa.check_host().inspect_err(|why| eprintln!("skipped {}: {why}", isa.name())).is_ok();
        Isa::ALL.into_iter().filter(is_here).collect()
    });
    &HERE
}

/// Each of the options on each instruction set.
pub fn on_each_isa(options: impl IntoIterator<Item = Options>) -> impl Iterator<Item = (Isa, Options)> {
    options.into_iter().flat_map(|options| isas().iter().map(move |&isa| (isa, options)))
}

/// How many random cases to try. `FAJIN_SEED_FACTOR=100` searches a hundred times as long.
pub fn seeds(usual: u64) -> u64 {
    usual * std::env::var("FAJIN_SEED_FACTOR").map_or(1, |factor| factor.parse().unwrap())
}

pub fn cell_of(ty: Ty) -> ScalarType {
    [ScalarType::U1, ScalarType::I32, ScalarType::I64, ScalarType::F32, ScalarType::F64][ty as usize]
}

/// Words at which instructions tend to differ from their meaning.
pub fn edge_words(ty: Ty) -> Vec<u64> {
    let ints =
        [0, 1, 2, 3, 9, 31, 32, 64, 65, 200, 0x3C00, 0x7C01, 0xFFFF, 0x1FF_FFFF, 0x7FFF_FFFF, -1, -7, -(1 << 31)];
    let wide = [1 << 31, (1 << 32) + 5, (1 << 53) + 1, i64::MAX, i64::MIN, i64::MIN + (1 << 39) + 1, i64::MIN + 1025];
    let two = |power| 2f64.powi(power);
    let floats = [0.0, -0.0, 1.0, -1.5, 0.1, 2.5, -0.75, 65520.0, 1e-7, 1e-40, 5e-324, 3e9, -3e9, 1e19, 1e30, 1e300];
    let limits = [two(31), two(31) - 0.5, -two(31), two(32), two(63), -two(63), two(64)];
    let floats = floats.into_iter().chain(limits).chain([f64::INFINITY, f64::NEG_INFINITY, f64::NAN]);
    match ty {
        Ty::Bool => vec![0, u32::MAX.into()],
        Ty::I32 => ints.map(|int: i64| u64::from(int as u32)).into(),
        Ty::I64 => ints.into_iter().chain(wide).map(|int| int as u64).collect(),
        Ty::F32 | Ty::F64 => floats.map(|float| Scalar::from_float(cell_of(ty), float).word()).collect(),
    }
}

/// Makes every NaN the same.
pub fn canonical(value: Scalar) -> Scalar {
    if value.ty().is_float() && value.to_float().is_nan() { Scalar::from_float(value.ty(), f64::NAN) } else { value }
}

/// Cells that follow each other in the tree.
#[derive(Clone, Copy)]
pub struct Region {
    pub cell: ScalarType,
    pub start: u64,
    pub cells: u32,
}

#[derive(Default)]
pub struct Program {
    pub task: Task,
    pub functions: Vec<Function>,
    pub strict: bool,
    /// Zeroed bytes after the regions.
    pub spare_bytes: u64,
    insts: Vec<Inst>,
    memory: Vec<u8>,
    regions: Vec<Region>,
    results: Vec<(ScalarType, u32)>,
}

#[derive(Debug, Default, PartialEq)]
pub struct Outcome {
    pub fault: Option<Fault>,
    pub results: Vec<Scalar>,
    pub printed: Vec<(u32, Vec<u64>)>,
    pub stray_sites: BTreeSet<u32>,
    /// The cells of each region, unless there was a fault.
    pub regions: Vec<Vec<Scalar>>,
}

impl Observer for Outcome {
    fn print(&mut self, site: u32, words: &[u64]) {
        self.printed.push((site, words.to_vec()));
    }

    fn out_of_range(&mut self, report: &OutOfRange) {
        assert!(report.indices.iter().any(|&(index, axis)| index as u32 >= axis.extent), "{report:?}");
        self.stray_sites.insert(report.site);
    }
}

impl Program {
    pub fn emit(&mut self, inst: Inst) {
        self.insts.push(inst);
    }

    pub fn register(&mut self, ty: Ty, class: Class) -> Reg {
        self.task.registers.push(Register { ty, class });
        Reg(self.task.registers.len() as u32 - 1)
    }

    pub fn ty(&self, reg: Reg) -> Ty {
        self.task.registers[reg.index()].ty
    }

    pub fn class(&self, reg: Reg) -> Class {
        self.task.registers[reg.index()].class
    }

    pub fn constant(&mut self, ty: Ty, word: u64) -> Reg {
        self.register(ty, Class::Constant(word))
    }

    pub fn int(&mut self, value: i32) -> Reg {
        self.constant(Ty::I32, u64::from(value as u32))
    }

    pub fn op(&mut self, op: Op, args: &[Reg]) -> Reg {
        let is_varying = args.iter().any(|&arg| self.class(arg) == Class::Varying);
        let dst = self.register(op.result(), if is_varying { Class::Varying } else { Class::Uniform });
        self.emit(Inst::Compute { op, dst, args: args.into() });
        dst
    }

    pub fn op_with(&mut self, op: Op, a: Reg, b: i32) -> Reg {
        let b = self.int(b);
        self.op(op, &[a, b])
    }

    /// `index * factor + offset`, for a linear index of stride 1.
    pub fn linear(&mut self, index: Reg, factor: i32, offset: i32) -> Reg {
        [(Op::MulI32, factor), (Op::AddI32, offset)].into_iter().skip(usize::from(factor == 1)).fold(
            index,
            |a, (op, b)| {
                let (dst, b) = (self.register(Ty::I32, Class::Linear { stride: factor }), self.int(b));
                self.emit(Inst::Compute { op, dst, args: [a, b].as_slice().into() });
                dst
            },
        )
    }

    pub fn copy(&mut self, src: Reg, class: Class) -> Reg {
        let dst = self.register(self.ty(src), class);
        self.emit(Inst::Move { dst, src });
        dst
    }

    pub fn region(&mut self, cell: ScalarType, words: impl IntoIterator<Item = u64>) -> Region {
        let start = self.memory.len();
        for word in words {
            self.memory.extend(&Scalar::from_word(cell, word).memory_bits().to_le_bytes()[..cell.size()]);
        }
        let region = Region { cell, start: start as u64, cells: ((self.memory.len() - start) / cell.size()) as u32 };
        self.memory.resize(self.memory.len().next_multiple_of(8), 0);
        self.regions.push(region);
        region
    }

    /// Axes are an extent and a stride. Strides and components count cells.
    pub fn access(&mut self, region: Region, axes: &[(u32, u32)], components: &[u32]) -> u32 {
        let (number, size) = (self.task.accesses.len() as u32, region.cell.size() as u64);
        self.task.accesses.push(Access {
            block: None,
            slot: 0,
            cell: region.cell,
            axes: axes.iter().map(|&(extent, stride)| Axis { extent, stride: u64::from(stride) * size }).collect(),
            components: components.iter().map(|&component| region.start + u64::from(component) * size).collect(),
            likely_contiguous: false,
            site: number,
        });
        number
    }

    /// A new region, as an array of scalars.
    pub fn array(&mut self, cell: ScalarType, words: impl IntoIterator<Item = u64>) -> u32 {
        let region = self.region(cell, words);
        self.access(region, &[(region.cells, 1)], &[0])
    }

    /// Registers for the element of an access.
    pub fn element(&mut self, access: u32, mask: Option<Reg>) -> Regs {
        let Access { cell, components, .. } = self.task.accesses[access as usize].clone();
        components
            .iter()
            .map(|_| self.register(Ty::of(cell), mask.map_or(Class::Uniform, |_| Class::Varying)))
            .collect()
    }

    pub fn load(&mut self, access: u32, indices: &[Reg], mask: Option<Reg>) -> Regs {
        let dsts = self.element(access, mask);
        self.emit(Inst::Load { access, dsts: dsts.clone(), indices: indices.into(), mask });
        dsts
    }

    pub fn store(&mut self, access: u32, indices: &[Reg], values: &[Reg], mask: Option<Reg>) {
        self.emit(Inst::Store { access, indices: indices.into(), values: values.into(), mask });
    }

    /// Makes a value visible, in an array of its own.
    pub fn output(&mut self, value: Reg, index: Reg, count: u32, mask: Option<Reg>) {
        let array = self.array(cell_of(self.ty(value)), vec![0; count as usize]);
        self.store(array, &[index], &[value], mask);
    }

    /// Gives the frame word of a new result.
    pub fn result(&mut self, ty: ScalarType) -> u32 {
        self.results.push((ty, FIRST_ARGUMENT_WORD + self.results.len() as u32));
        self.results[self.results.len() - 1].1
    }

    /// Makes the task parallel and opens `Lanes` over its chunk. Gives the index and the mask.
    pub fn open_lanes(&mut self, iterations: u32) -> (Reg, Reg) {
        self.task.parallel = Some(Parallel::new(Count::Fixed(iterations.into())));
        let [begin, end] = [(); 2].map(|()| self.register(Ty::I64, Class::Uniform));
        self.emit(Inst::Chunk { begin, end });
        let [start, end] = [begin, end].map(|bound| self.op(Op::I64ToI32, &[bound]));
        let (index, mask) =
            (self.register(Ty::I32, Class::Linear { stride: 1 }), self.register(Ty::Bool, Class::Varying));
        self.emit(Inst::Lanes { index, mask, start, end });
        (index, mask)
    }

    /// A `Loop` whose counter goes from zero up to `count`.
    pub fn repeat(&mut self, count: i32, body: impl FnOnce(&mut Self, Reg)) {
        let counter = self.open_counted_loop(count);
        body(self, counter);
        self.close_counted_loop(counter);
    }

    pub fn open_counted_loop(&mut self, count: i32) -> Reg {
        let zero = self.int(0);
        let counter = self.copy(zero, Class::Uniform);
        self.emit(Inst::Loop {});
        let condition = self.op_with(Op::LtI32, counter, count);
        self.emit(Inst::Guard { depth: 0, condition });
        counter
    }

    pub fn close_counted_loop(&mut self, counter: Reg) {
        let src = self.op_with(Op::AddI32, counter, 1);
        self.emit(Inst::Move { dst: counter, src });
        self.emit(Inst::End {});
    }

    pub fn into_function(self, parameters: Vec<Ty>, results: Vec<Ty>) -> Function {
        Function { parameters, results, body: Task { code: encode(&self.insts), ..self.task } }
    }

    fn bytes(&self) -> u64 {
        self.memory.len() as u64 + self.spare_bytes
    }

    pub fn verified(&self) -> Verified {
        let kernel = Kernel {
            functions: self.functions.clone(),
            parameters: Vec::new(),
            results: self.results.clone(),
            frame_words: FIRST_ARGUMENT_WORD + self.results.len() as u32,
            slots: vec![Slot::Tree { bytes: self.bytes() }],
            tasks: vec![Task { code: encode(&self.insts), ..self.task.clone() }],
            strict: self.strict,
        };
        Verified::new(kernel).unwrap()
    }

    /// A tree with the regions' first contents, as a field of words.
    pub fn memory(&self) -> ScalarField {
        let mut plan = TreePlan::default();
        let node = plan.dense(NodeId::ROOT, &[(0, (self.bytes() / 8).max(1) as i64)]).unwrap();
        let leaf = plan.place(node, ScalarType::U64, &[]).unwrap();
        let words = plan.allocate().unwrap().field(leaf);
        for (index, bytes) in (0..).zip(self.memory.as_chunks().0) {
            words.set(&[index], Scalar::from_word(ScalarType::U64, u64::from_le_bytes(*bytes))).unwrap();
        }
        words
    }

    pub fn run(&self, tier: Tier, threads: usize, tuning: Tuning, (isa, options): (Isa, Options)) -> Outcome {
        let words = self.memory();
        let tree = words.tree().clone();
        let mut runtime = Runtime::new(Config { tier, threads, tuning, timed: false }, isa.jit(options));
        let (kernel, mut outcome) = (LoadedKernel::new("test", self.verified(), Duration::ZERO), Outcome::default());
        outcome.fault =
            runtime.launch(&kernel, fajin_vm::Arguments { trees: &[tree], ..Default::default() }, &mut outcome).err();
        if outcome.fault.is_some() {
            return Outcome { fault: outcome.fault, ..Outcome::default() };
        }
        outcome.results = runtime.results().map(canonical).collect();
        for region in &self.regions {
            let bytes = (0..u64::from(region.cells)).map(|cell| region.start + cell * region.cell.size() as u64);
            let bits = bytes.map(|byte| words.get(&[byte as i64 / 8]).unwrap().word() >> (byte % 8 * 8));
            outcome.regions.push(bits.map(|bits| canonical(Scalar::from_memory(region.cell, bits))).collect());
        }
        outcome
    }

    /// Checks native code against the interpreter, and gives what they did.
    pub fn check_as(&self, name: &str, tier: Tier, threads: usize, tuning: Tuning) -> Outcome {
        let expected = self.run(Tier::Interpreter, 1, tuning, (Isa::Avx2, Options::default()));
        let distinct = OPTIONS.into_iter().filter(|o| self.task.parallel.is_some() || o.paired_vectors == Some(false));
        for options in on_each_isa(distinct) {
            let found = self.run(tier, threads, tuning, options);
            let context = || format!("{name}, {options:?}\n{}", self.verified());
            for (region, (found, expected)) in found.regions.iter().zip(&expected.regions).enumerate() {
                assert_eq!(found, expected, "region {region} of {}", context());
            }
            assert_eq!(found, expected, "{}", context());
        }
        expected
    }

    pub fn check(&self, name: &str) -> Outcome {
        self.check_as(name, Tier::Jit, 1, Tuning::default())
    }
}
