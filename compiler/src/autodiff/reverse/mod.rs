//! Reverse mode. Each frame is swept forwards, and then its nodes are taken from last to first, each passing the
//! adjoints of its results on to its operands.
//!
//! This records far more than is needed, and `prune` keeps what reaches a gradient.
//!
//! Invariant: no cell that the backward pass reads has changed since the kernel read it. Straight code is therefore
//! computed again where it is needed, and only what loops carry goes on the tape.

mod cells;
mod control;

use fajin_vm::bytecode::AtomicOp;
use rustc_hash::FxHashMap;

use super::Activity;
use super::flow::{Arm, Flow, Node};
use super::prune::Notes;
use super::rules::{self, Seed};
use super::sweep::Sweep;
use crate::error::{Reason, Refusal};
use crate::meter::{Meter, Result};
use crate::staged::{Action, Builder, Label, Local, Step, Value};

pub(super) fn record(builder: &mut Builder, flow: &Flow, meter: &Meter<'_>) -> Result<Notes> {
    let mut reverse = Reverse {
        scope: Scope { start: builder.next_label, branches: 0 },
        tape: builder.new_tape(),
        sweep: Sweep::new(builder, meter),
        activity: &flow.activity,
        adjoints: FxHashMap::default(),
        of_results: FxHashMap::default(),
        of_next_carried: Vec::new(),
        parallel: None,
        refusal: None,
    };
    reverse.frame(&flow.root);
    meter.status()?;
    reverse.refusal.map_or(Ok(reverse.sweep.notes), |refusal| Err(refusal.into()))
}

struct Reverse<'a> {
    sweep: Sweep<'a>,
    activity: &'a Activity,
    scope: Scope,
    /// Holds the length of the tape.
    tape: Local,
    /// Of the old floats that vary, from their replay until they are reversed.
    adjoints: FxHashMap<Value, Adjoint>,
    of_results: FxHashMap<Label, Vec<Option<Seed>>>,
    /// For the innermost loop.
    of_next_carried: Vec<Option<Seed>>,
    parallel: Option<control::Parallel>,
    refusal: Option<Refusal>,
}

/// An arm or a loop body of the new code.
#[derive(Clone, Copy, PartialEq)]
struct Scope {
    /// The first label inside it.
    start: Label,
    /// How many constructs around it might not run.
    branches: u32,
}

/// The sum of what has been passed to a value so far.
struct Adjoint {
    home: Scope,
    from_home: Option<Seed>,
    /// With whether all of it is conditional.
    from_inside: Option<(Local, bool)>,
}

impl<'a> AsMut<Sweep<'a>> for Reverse<'a> {
    fn as_mut(&mut self) -> &mut Sweep<'a> {
        &mut self.sweep
    }
}

impl Reverse<'_> {
    fn builder(&mut self) -> &mut Builder {
        self.sweep.builder
    }

    fn frame(&mut self, body: &Arm) {
        self.nodes(body, &body.nodes, false);
    }

    /// One of a branch or a block.
    fn arm(&mut self, arm: &Arm) {
        self.nodes(arm, &arm.nodes, !arm.is_a_frame());
    }

    /// Reverses the last `nodes` of an arm. What follows a construct that may escape is reversed only if it ran.
    fn nodes(&mut self, arm: &Arm, nodes: &[Node], are_traced: bool) {
        let escaping = (1..).zip(nodes).find_map(|(end, node)| Some((end, node.escaping()?)));
        let (certain, rest) = nodes.split_at(escaping.map_or(nodes.len(), |(end, _)| end));
        if !are_traced && !self.sweep.must_stop(0) {
            self.sweep.frame(certain, self.tape);
        }
        if self.sweep.must_stop(1) {
            return;
        }
        for node in certain {
            self.replay(node);
            if self.sweep.must_stop(node.weight()) {
                return;
            }
        }
        if let Some((_, construct)) = escaping {
            let passed = self.sweep.trace(construct).passed.expect("it may escape");
            let passed = self.builder().get(passed);
            self.when(passed, |reverse| reverse.nodes(arm, rest, are_traced));
        } else {
            let seeds = arm.exit.map_or(&self.of_next_carried, |target| &self.of_results[&target]).clone();
            self.pass_all(&arm.values, seeds);
        }
        for node in certain.iter().rev() {
            if self.sweep.must_stop(node.weight()) {
                return;
            }
            match *node {
                Node::Step(_, ref step) => self.step(step),
                Node::Share { site, op, number, value } => self.share(site, op, number, value),
                Node::Glimpse { site, value } => self.refuse_if_reached(&[value], site, Reason::SharedVariable),
                Node::Construct(ref construct) => self.construct(construct),
            }
        }
    }

    fn replay(&mut self, node: &Node) {
        self.sweep.replay(node);
        match node {
            Node::Step(_, step) => self.sweep.builder.program.results_of(step).for_each(|value| self.declare(value)),
            Node::Glimpse { value, .. } => self.declare(*value),
            Node::Construct(construct) => construct.results.iter().for_each(|&value| self.declare(value)),
            Node::Share { .. } => {}
        }
    }

    fn step(&mut self, step: &Step) {
        self.builder().set_site(step.site);
        let results: Vec<_> = self.builder().program.results_of(step).collect();
        match &step.action {
            Action::Load(_) | Action::Store(..) | Action::Atomic(..) | Action::Sparse(..) => {
                self.access(step, &results)
            }
            Action::Call(..) if self.activity.functions_write_derivatives => {
                self.refuse(step.site, Reason::RecursiveCall)
            }
            Action::Call(..) => self.refuse_if_reached(&results, step.site, Reason::RecursiveCall),
            Action::BitCast(bits) if !self.varies(*bits) => {
                self.refuse_if_reached(&results, step.site, Reason::BitCast)
            }
            action => {
                let Some(seed) = results.first().and_then(|&result| self.take(result)) else { return };
                let (copy, result) = (self.sweep.with_copies(action), self.sweep.copy_of(step.result));
                for (number, operand) in action.operands().into_iter().enumerate() {
                    let seed = self.varies(operand).then(|| rules::chain(self.builder(), &copy, result, number, seed));
                    self.pass_all(&[operand], [seed.flatten()]);
                }
            }
        }
    }

    fn varies(&self, old: Value) -> bool {
        self.activity.varies(old) && self.sweep.builder.type_of(old).is_float()
    }

    fn declare(&mut self, old: Value) {
        if self.varies(old) {
            self.adjoints.insert(old, Adjoint { home: self.scope, from_home: None, from_inside: None });
        }
    }

    fn pass_all(&mut self, olds: &[Value], seeds: impl IntoIterator<Item = Option<Seed>>) {
        olds.iter()
            .zip(seeds)
            .filter_map(|(&old, seed)| Some((old, seed?)))
            .for_each(|(old, seed)| self.pass(old, seed));
    }

    fn pass(&mut self, old: Value, seed: Seed) {
        let (Some(adjoint), builder) = (self.adjoints.get_mut(&old), &mut *self.sweep.builder) else { return };
        let ty = builder.type_of(old);
        let seed = Seed { value: builder.cast(seed.value, ty), ..seed };
        if adjoint.home == self.scope {
            adjoint.from_home = Some(seed.added_to(adjoint.from_home, builder));
        } else {
            let (sum, is_conditional) =
                adjoint.from_inside.get_or_insert_with(|| (builder.local_outside(adjoint.home.start, ty), true));
            *is_conditional &= seed.is_conditional || self.scope.branches > adjoint.home.branches;
            builder.update(AtomicOp::Add, *sum, seed.value);
        }
    }

    /// The whole adjoint of a value, all of whose uses have been reversed.
    fn take(&mut self, old: Value) -> Option<Seed> {
        let Adjoint { from_home, from_inside, .. } = self.adjoints.remove(&old)?;
        let Some((sum, is_conditional)) = from_inside else { return from_home };
        Some(Seed { value: self.builder().get(sum), is_conditional }.added_to(from_home, self.builder()))
    }

    fn take_all(&mut self, olds: &[Value]) -> Vec<Option<Seed>> {
        olds.iter().map(|&old| self.take(old)).collect()
    }

    fn refuse_if_reached(&mut self, olds: &[Value], site: u32, reason: Reason) {
        if self.take_all(olds).iter().any(Option::is_some) {
            self.refuse(site, reason);
        }
    }

    fn refuse(&mut self, site: u32, reason: Reason) {
        self.refusal = Some(Refusal { site, reason });
    }
}
