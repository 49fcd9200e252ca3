//! What is pushed on the tape comes back: for every type, in lanes that part ways, and from one serial task to another.

use fajin_compiler::{BinaryOp, Builder, CompareOp, Local, Options, Value, compile, never_stop};
use fajin_vm::ScalarType::{self, *};
use fajin_vm::bytecode::AtomicOp;
use fajin_vm::storage::{Budget, StorageError};
use fajin_vm::{Arguments, Config, Fault, LoadedKernel, Runtime, Tier, Tuning};
use fastrand::Rng;

use crate::Printed;

const TYPES: [ScalarType; 12] = [U1, I8, U8, I16, U16, I32, U32, I64, U64, F16, F32, F64];

/// Round `k` of iteration `i` keeps a value of the first type if `(i * skew + k) % 3` is zero, and else of the second.
struct Rounds {
    types: [ScalarType; 2],
    skew: i128,
}

struct Stager {
    builder: Builder,
    /// Counts the values that came back unchanged.
    matches: Local,
}

impl Stager {
    fn new() -> Self {
        let mut builder = Builder::new(Options::default());
        let zero = builder.int(I32, 0);
        Self { matches: builder.local(zero), builder }
    }

    fn with(&mut self, op: BinaryOp, a: Value, b: i128) -> Value {
        let b = self.builder.int(self.builder.type_of(a), b);
        self.builder.binary(op, a, b)
    }

    fn local(&mut self, initial: i128) -> Local {
        let initial = self.builder.int(I32, initial);
        self.builder.local(initial)
    }

    fn count(&mut self, end: Value, parallel: bool, body: impl FnOnce(&mut Self, Value)) {
        let zero = self.builder.int(I32, 0);
        let each = self.builder.begin_for(&[(zero, end)], parallel);
        body(self, each.indices[0]);
        self.builder.end(each.whole);
    }

    /// A value that depends on `i` and `k` in all its bits.
    fn sample(&mut self, ty: ScalarType, i: Value, k: Value) -> Value {
        let row = self.with(BinaryOp::Mul, i, 100_003);
        let number = self.builder.binary(BinaryOp::Add, row, k);
        let number = self.builder.cast(number, I64);
        let bits = self.with(BinaryOp::Mul, number, 0x1E37_79B9_7F4A_7C15);
        let bits = match ty {
            U1 => self.with(BinaryOp::And, bits, 4),
            F16 => self.with(BinaryOp::And, bits, 2047),
            _ => bits,
        };
        self.builder.cast(bits, ty)
    }

    fn round(&mut self, rounds: &Rounds, i: Value, k: Value, mut body: impl FnMut(&mut Self, Value)) {
        let skewed = self.with(BinaryOp::Mul, i, rounds.skew);
        let sum = self.builder.binary(BinaryOp::Add, skewed, k);
        let (rest, zero) = (self.with(BinaryOp::Mod, sum, 3), self.builder.int(I32, 0));
        let is_first = self.builder.compare(CompareOp::Eq, rest, zero);
        let branch = self.builder.begin_if(is_first);
        let first = self.sample(rounds.types[0], i, k);
        body(self, first);
        self.builder.begin_else();
        let second = self.sample(rounds.types[1], i, k);
        body(self, second);
        self.builder.end(branch);
    }

    fn push_all(&mut self, rounds: &Rounds, top: Local, i: Value, trips: Value) {
        self.count(trips, false, |this, k| this.round(rounds, i, k, |this, value| this.builder.push(top, value)));
    }

    fn pop_all(&mut self, rounds: &Rounds, top: Local, i: Value, trips: Value) {
        let last = self.with(BinaryOp::Sub, trips, 1);
        self.count(trips, false, |this, done| {
            let k = this.builder.binary(BinaryOp::Sub, last, done);
            this.round(rounds, i, k, |this, expected| {
                let found = this.builder.pop(top, this.builder.type_of(expected));
                let agrees = this.builder.compare(CompareOp::Eq, found, expected);
                this.builder.update(AtomicOp::Add, this.matches, agrees);
            });
        });
    }

    /// Iteration `i` has `least + i % spread` rounds, and its tape starts at `i * stagger`.
    fn parallel_loop(&mut self, rounds: &Rounds, iterations: i128, [least, spread, stagger]: [i128; 3]) -> i128 {
        let end = self.builder.int(I32, iterations);
        self.count(end, true, |this, i| {
            let start = this.with(BinaryOp::Mul, i, stagger);
            let (top, extra) = (this.builder.local(start), this.with(BinaryOp::Mod, i, spread));
            let trips = this.with(BinaryOp::Add, extra, least);
            this.push_all(rounds, top, i, trips);
            this.pop_all(rounds, top, i, trips);
        });
        (0..iterations).map(|i| least + i % spread).sum()
    }

    fn finish(mut self) -> LoadedKernel {
        let matches = self.builder.get(self.matches);
        let staged = self.builder.finish(&[matches]).unwrap();
        LoadedKernel::new("tape", compile(&staged.program, never_stop).unwrap(), Default::default())
    }
}

fn launch(runtime: &mut Runtime, kernel: &LoadedKernel) -> Result<i128, Fault> {
    runtime.launch(kernel, Arguments::default(), &mut Printed::default())?;
    Ok(runtime.results().next().unwrap().to_int())
}

/// Serial code pushes, a parallel loop pushes and pops, and serial code pops.
fn generate(seed: u64) -> (LoadedKernel, i128) {
    let rng = &mut Rng::with_seed(seed);
    let rounds = Rounds { types: [0; 2].map(|_| rng.choice(TYPES).unwrap()), skew: rng.i128(0..2) };
    let (mut stager, serial_trips) = (Stager::new(), rng.choice([0, 5, 3000]).unwrap());
    let (top, i, trips) = (stager.local(0), stager.builder.int(I32, 7), stager.builder.int(I32, serial_trips));
    stager.push_all(&rounds, top, i, trips);
    let shape = [[0, 2, 9, 150], [1, 1, 7, 70], [0, 0, 0, 1]].map(|choices| rng.choice(choices).unwrap());
    let in_parallel = stager.parallel_loop(&rounds, rng.choice([2, 5, 40, 203]).unwrap(), shape);
    stager.pop_all(&rounds, top, i, trips);
    (stager.finish(), serial_trips + in_parallel)
}

fn check(seed: u64, runtime: &mut Runtime) {
    let (kernel, expected) = generate(seed);
    assert_eq!(launch(runtime, &kernel), Ok(expected), "seed {seed}\n{}", kernel.bytecode());
}

#[test]
fn values_come_back() {
    crate::for_seeds(600, check);
}

#[test]
fn values_come_back_while_the_tape_grows() {
    crate::for_seeds(120, |seed, runtime| {
        let isa = fajin_jit::Isa::ALL.into_iter().find(|isa| Ok(isa.name()) == runtime.instruction_set());
        let jit = isa.map_or_else(fajin_jit::for_host, |isa| isa.jit(Default::default()));
        check(seed, &mut Runtime::new(runtime.config().clone(), jit));
    });
}

#[test]
fn values_come_back_across_promotion() {
    let tuning = Tuning { chunk: Some(37), instant_promotion: true, rotating_forms: Some(0), ..Tuning::default() };
    let config = Config { tier: Tier::Auto, threads: 2, timed: false, tuning };
    (0..40).for_each(|seed| check(seed, &mut Runtime::new(config.clone(), fajin_jit::for_host())));
}

#[test]
fn the_tape_stops_at_the_memory_cap_and_gives_its_bytes_back() {
    const CAP: u64 = 1 << 20;
    for (mut runtime, iterations, spread) in [(1, 1), (20, 1), (20, 3)]
        .into_iter()
        .flat_map(|(n, spread)| crate::runtimes().into_iter().map(move |r| (r, n, spread)))
    {
        let budget = Budget::new(Some(CAP));
        runtime.set_budget(budget.clone());
        let mut run = |least| {
            let mut stager = Stager::new();
            stager.builder.set_site(9);
            let rounds = Rounds { types: [F32, F64], skew: spread - 1 };
            let expected = stager.parallel_loop(&rounds, iterations, [least, spread, 0]);
            launch(&mut runtime, &stager.finish()).map(|matches| assert_eq!(matches, expected))
        };
        let fault = run(1 << 20);
        assert!(
            matches!(fault, Err(Fault::Tape { site: 9, error: StorageError::OverBudget { limit: CAP, .. } })),
            "{fault:?}"
        );
        assert_eq!((budget.used(), run(100)), (0, Ok(())));
    }
}

#[test]
fn a_position_off_the_tape_ends_a_push_and_not_a_pop() {
    for mut runtime in crate::runtimes() {
        for (parallel, stride) in [(false, 0), (true, 0), (true, -1_000_003)] {
            let mut run = |start, pushes| {
                let mut stager = Stager::new();
                let end = stager.builder.int(I32, 20);
                stager.count(end, parallel, |this, i| {
                    let offset = this.with(BinaryOp::Mul, i, stride);
                    let position = this.with(BinaryOp::Add, offset, start);
                    let top = this.builder.local(position);
                    if pushes {
                        this.builder.push(top, i);
                    }
                    let found = this.builder.pop(top, I64);
                    this.builder.print(&[found]);
                });
                launch(&mut runtime, &stager.finish())
            };
            assert_eq!(run(-1, true), Err(Fault::Tape { site: 0, error: StorageError::OutOfRange }));
            assert_eq!([0, i32::MAX.into()].map(|start| run(start, false)), [Ok(0), Ok(0)]);
        }
    }
}
