//! Reverses branches and loops.

use fajin_vm::ScalarType;
use fajin_vm::bytecode::AtomicOp;

use super::{Reverse, Scope};
use crate::autodiff::flow::Construct;
use crate::autodiff::rules::Seed;
use crate::autodiff::sweep::Sweep;
use crate::error::Reason;
use crate::staged::{Action, BinaryOp, Builder, CompareOp, Local, Value};

/// The parallel loop that is being reversed.
pub(super) struct Parallel {
    /// The old values that tell its iterations apart.
    pub identity: Vec<Value>,
    shared: Vec<Option<Shared>>,
}

/// A value that the iterations share, and that has an adjoint.
#[derive(Clone, Copy)]
struct Shared {
    last: Value,
    seed: Seed,
    /// What no iteration has claimed of the adjoint, and so goes to the first value.
    unclaimed: Local,
}

impl Reverse<'_> {
    pub(super) fn construct(&mut self, construct: &Construct) {
        let seeds = self.take_all(&construct.results);
        self.of_results.insert(construct.label, seeds.clone());
        self.builder().set_site(construct.head.site);
        let arms = &construct.arms;
        match self.sweep.with_copies(&construct.head.action) {
            Action::If(_, condition) => {
                let label = self.builder().begin_if(condition);
                self.inside(1, |reverse| reverse.arm(&arms[0]));
                self.builder().begin_else();
                self.inside(1, |reverse| reverse.arm(&arms[1]));
                self.builder().end(label);
            }
            Action::Range(_, start, end) => self.serial_loop(construct, Some((start, end)), &seeds),
            Action::Loop(_) => self.serial_loop(construct, None, &[]),
            Action::Parallel(_, space) => self.parallel_loop(construct, space.identity, seeds),
            _ => fajin_vm::with_stack(|| self.arm(&arms[0])),
        }
    }

    pub(super) fn when(&mut self, condition: Value, then: impl FnOnce(&mut Self)) {
        let label = self.builder().begin_if(condition);
        self.inside(1, then);
        self.builder().end(label);
    }

    /// Records the arm that was just opened.
    fn inside(&mut self, branches: u32, record: impl FnOnce(&mut Self)) {
        let inner = Scope { start: self.builder().new_label(), branches: self.scope.branches + branches };
        let outer = std::mem::replace(&mut self.scope, inner);
        fajin_vm::with_stack(|| record(self));
        self.scope = outer;
    }

    /// `seeds` are the adjoints of the last carried values.
    fn serial_loop(&mut self, construct: &Construct, bounds: Option<(Value, Value)>, seeds: &[Option<Seed>]) {
        let (trace, carried) = (self.sweep.trace(construct), &construct.carried);
        let new_sum = |(number, &value): (usize, &Value)| {
            self.varies(value).then(|| {
                let seed = seeds.get(number).copied().flatten();
                let first = self.value_or_zero(seed, value);
                self.builder().local(first)
            })
        };
        let sums: Vec<_> = carried.iter().enumerate().map(new_sum).collect();
        let read_sums = |builder: &mut Builder| -> Vec<_> {
            sums.iter().map(|sum| sum.map(|sum| Seed::conditional(builder.get(sum)))).collect()
        };

        let builder = self.builder();
        let [zero, one] = [0, 1].map(|number| builder.int(ScalarType::I32, number));
        let (start, mut end) = bounds.unwrap_or((zero, zero));
        if let Some(iterations) = trace.iterations {
            let iterations = builder.get(iterations);
            end = builder.binary(BinaryOp::Add, start, iterations);
        }
        let (label, counter) = builder.begin_range(start, end);
        if bounds.is_some() {
            let (last, done) = (builder.binary(BinaryOp::Sub, end, one), builder.binary(BinaryOp::Sub, counter, start));
            let index = builder.binary(BinaryOp::Sub, last, done);
            self.sweep.define(construct.head.result, index);
        }
        self.inside(1, |reverse| {
            for (&old, &pushed) in carried.iter().zip(&trace.pushed).rev() {
                let builder = &mut *reverse.sweep.builder;
                let popped = builder.pop(reverse.tape, builder.type_of(old));
                reverse.sweep.notes.pops.insert(popped, pushed);
                reverse.sweep.define(old, popped);
                reverse.declare(old);
            }
            let next = read_sums(reverse.builder());
            let outer = std::mem::replace(&mut reverse.of_next_carried, next);
            reverse.frame(&construct.arms[0]);
            reverse.of_next_carried = outer;
            for (&old, sum) in carried.iter().zip(&sums).filter_map(|(old, sum)| Some((old, (*sum)?))) {
                let seed = reverse.take(old);
                let value = reverse.value_or_zero(seed, old);
                reverse.builder().set(sum, value);
            }
        });
        self.builder().end(label);
        let seeds = read_sums(self.builder());
        self.pass_all(&construct.initial, seeds);
    }

    fn parallel_loop(&mut self, construct: &Construct, identity: Vec<Value>, seeds: Vec<Option<Seed>>) {
        let share = |(&result, seed): (&Value, Option<Seed>)| {
            seed.map(|seed| Shared {
                last: self.sweep.copy_of(result),
                seed,
                unclaimed: self.builder().local(seed.value),
            })
        };
        let shared: Vec<_> = construct.results.iter().zip(seeds).map(share).collect();
        self.parallel = Some(Parallel { identity, shared: shared.clone() });
        let serial_tape = self.tape;
        let mut head = construct.head.clone();
        if let Action::Parallel(_, space) = &mut head.action {
            space.is_descending = true;
        }
        Sweep::parallel(self, &head, |reverse| {
            reverse.tape = reverse.builder().new_tape();
            reverse.inside(0, |reverse| reverse.frame(&construct.arms[0]));
        });
        (self.parallel, self.tape) = (None, serial_tape);
        for (&first, shared) in construct.initial.iter().zip(shared) {
            let seed = shared.map(|shared| Seed::conditional(self.builder().get(shared.unclaimed)));
            self.pass_all(&[first], [seed]);
        }
    }

    pub(super) fn share(&mut self, site: u32, op: Option<AtomicOp>, number: usize, value: Value) {
        let shared = self.parallel.as_ref().and_then(|parallel| parallel.shared[number]);
        let (Some(Shared { last, seed, unclaimed }), copy) = (shared, self.sweep.copy_of(value)) else { return };
        match op {
            Some(AtomicOp::Add) => self.pass(value, seed),
            Some(AtomicOp::Mul) if self.varies(value) => self.refuse(site, Reason::ParallelProduct),
            Some(AtomicOp::Mul) => _ = self.builder().update(AtomicOp::Mul, unclaimed, copy),
            // One of the iterations whose value was the one to last gets the adjoint.
            _ => {
                let has_lasted = self.builder().compare(CompareOp::Eq, copy, last);
                self.when(has_lasted, |reverse| {
                    let zero = reverse.value_or_zero(None, value);
                    let claimed = reverse.builder().update(AtomicOp::Mul, unclaimed, zero);
                    reverse.pass(value, Seed::conditional(claimed));
                });
            }
        }
    }

    pub(super) fn value_or_zero(&mut self, seed: Option<Seed>, old: Value) -> Value {
        let builder = self.builder();
        seed.map_or_else(|| builder.int(builder.type_of(old), 0), |seed| seed.value)
    }
}
