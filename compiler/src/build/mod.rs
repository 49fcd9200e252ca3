//! Builds the IR of a staged program in one walk. Locals become SSA values on the way: each construct gives back
//! the locals that it assigns, and each loop carries them round.
//!
//! Once the meter halts, every region is left at once, as if by an exit, and the graph is thrown away.

mod accumulation;
mod agreeing;
mod bands;
mod calls;
mod captures;
mod control;
mod forms;
mod inner;
mod known;
mod launch_test;
mod locals;
mod memory;
mod neighbours;
mod numeric;
mod parallel;
mod random;
mod refill;
mod rows;
mod search;
mod sharing;
mod sparse;
mod stores;
mod survey;
#[cfg(test)]
mod tests;
mod tiles;
mod views;

use bumpalo::Bump;
use fajin_vm::bytecode::{FIRST_ARGUMENT_WORD, Slot, Ty, Variant};
use fajin_vm::{Scalar, ScalarType};
use forms::{Plan, Stacks, Ways};
use known::KnownCells;
use parallel::Iteration;
use rustc_hash::{FxHashMap, FxHashSet};
use survey::Survey;

use crate::ir::{ConstructId, Function, Graph, Id, Ids, Kind, Module};
use crate::limits;
use crate::meter::{Meter, Result};
use crate::staged::{Action, Label, Local, Program, Step, Value};

/// A larger graph grows as it is built, so that the meter sees it grow.
const MOST_RESERVED_NODES: usize = 1 << 13;

pub(crate) fn build<'a>(
    program: &Program,
    unrolled: FxHashSet<Label>,
    variant: Variant<'_>,
    keeps_origins: bool,
    arena: &'a Bump,
    meter: &Meter<'_>,
) -> Result<Module<'a>> {
    let mut survey = Survey { unrolled, ..Survey::of(program, meter)? };
    let plan = Plan::of(program, &survey, variant.form, meter)?;
    let graph = |reserved| Graph::new(arena, reserved, keeps_origins);
    let build_functions = |survey: &Survey| -> Result<Vec<_>> {
        let functions = program.functions.iter().map(|signature| {
            // Each walk has tables for the whole program.
            meter.spend(program.steps.len())?;
            Walk::new(program, survey, &plan, graph(0), meter)?.function(signature)
        });
        functions.collect()
    };
    let mut functions = build_functions(&survey)?;
    if functions.iter().any(calls::needs_identity) {
        survey.functions_need_identity = true;
        functions = build_functions(&survey)?;
    }
    // About half of the steps only read or write a local, and make no node.
    let mut main =
        Walk::new(program, &survey, &plan, graph((program.steps.len() / 2).min(MOST_RESERVED_NODES)), meter)?;
    main.givens = variant.known;
    main.region();
    meter.require(limits::SCRATCH_BYTES.check(main.scratch_bytes as usize))?;
    let mut slots = program.slots.clone();
    slots.extend((main.scratch_bytes > 0).then_some(Slot::Scratch { bytes: main.scratch_bytes }));
    let main = main.finish(program.parameters.clone(), &program.results)?;
    let mut module = Module { main, functions, slots };
    views::specialise(&mut module, variant.known.get(program.parameters.len()..).unwrap_or_default().as_chunks().0);
    Ok(module)
}

struct Walk<'p, 'a> {
    program: &'p Program,
    survey: &'p Survey,
    plan: &'p Plan,
    /// As in [`fajin_vm::bytecode::Known`], or empty.
    givens: &'p [Option<u64>],
    /// Of the loops in the code that is being built.
    ways: &'p Ways,
    stacks: Option<&'p Stacks>,
    graph: Graph<'a>,
    meter: &'p Meter<'p>,
    /// How many of the graph's nodes the meter knows of.
    counted_nodes: usize,
    /// The next step.
    position: usize,
    site: u32,
    values: Vec<Id>,
    /// `None` for a local that is still zero.
    locals: Vec<Option<Id>>,
    /// By label.
    constructs: Vec<ConstructId>,
    known: KnownCells,
    held: Vec<stores::HeldStore>,
    /// The stand-ins of the atomics that the open loops keep in registers, by position.
    accumulating: FxHashMap<usize, &'p [Local]>,
    /// Present inside a parallel loop.
    iteration: Option<Iteration<'p>>,
    captures: Option<captures::Captures>,
    probe: Option<search::Probe>,
    round: Option<refill::Round<'p>>,
    lag: Option<bands::Lag>,
    /// Of the open loop with inner lanes.
    single_terms: FxHashMap<Local, inner::SingleTerm>,
    /// The types of the locals after the survey's.
    added_locals: Vec<ScalarType>,
    identity: Identity,
    /// A function may be called from a parallel loop, so its atomics stay atomic.
    in_function: bool,
    scratch_bytes: u64,
}

/// Which iteration is running, as `i32` values; zeros in serial code.
#[derive(Clone, Copy)]
struct Identity {
    /// Its number in the chunk.
    order: Id,
    /// The low bits of its number in the loop.
    iteration: Id,
    /// Tells the loop from the kernel's others.
    stream: Id,
}

/// Whether control reaches the end of what was just built.
#[derive(Clone, Copy, PartialEq)]
enum Flow {
    Continues,
    Left,
}

impl<'p, 'a> Walk<'p, 'a> {
    fn new(
        program: &'p Program,
        survey: &'p Survey,
        plan: &'p Plan,
        mut graph: Graph<'a>,
        meter: &'p Meter<'p>,
    ) -> Result<Self> {
        let zero = graph.int(0);
        let mut walk = Walk {
            program,
            survey,
            plan,
            givens: &[],
            ways: &plan.serial,
            stacks: None,
            graph,
            meter,
            counted_nodes: 0,
            position: 0,
            site: 0,
            values: vec![zero; program.types.len()],
            locals: vec![None; survey.locals.len()],
            constructs: vec![ConstructId::default(); survey.constructs.len()],
            known: KnownCells::new(program.fields.len(), program.options.aliasing.is_possible()),
            held: Vec::new(),
            accumulating: FxHashMap::default(),
            iteration: None,
            captures: None,
            probe: None,
            round: None,
            lag: None,
            single_terms: FxHashMap::default(),
            added_locals: Vec::new(),
            identity: Identity { order: zero, iteration: zero, stream: zero },
            in_function: false,
            scratch_bytes: 0,
        };
        // A constant may be used outside its construct, even one that is never reached.
        for step in &program.steps {
            meter.tick(1)?;
            if let Action::Constant(scalar) = step.action {
                walk.values[step.result.0 as usize] = walk.constant(scalar);
            }
        }
        Ok(walk)
    }

    fn finish(mut self, parameters: Vec<ScalarType>, results: &[Value]) -> Result<Function<'a>> {
        self.count_nodes()?;
        let results = results.iter().map(|&value| (self.type_of(value), self.result(value))).collect();
        Ok(Function { graph: self.graph, parameters, results, strict: self.program.options.strict })
    }

    fn count_nodes(&mut self) -> Result {
        let counted = std::mem::replace(&mut self.counted_nodes, self.graph.nodes.len());
        self.meter.add_nodes(self.counted_nodes - counted)
    }

    /// Tells the meter of the nodes that are new, and of the step that is next.
    fn keep_pace(&mut self, step: &Step) -> Result {
        self.count_nodes()?;
        let hands_over_to = if let Action::Exit(target) = step.action { Some(target) } else { step.action.label() };
        if let Some(label) = hands_over_to {
            self.meter.spend_on(&self.survey.of_label(label).assigned)?;
        }
        self.meter.tick(step.weight())
    }

    /// For the fields that a whole loop or a call may write.
    fn forget_all_of(&mut self, fields: &[u32]) {
        _ = self.meter.spend(fields.len());
        self.known.forget(fields);
    }

    /// As [`Self::steps`], for steps that end a region of the graph.
    fn region(&mut self) -> Flow {
        let rounds = self.round.as_ref().map(|round| round.rounds);
        let resumable = rounds.and_then(|rounds| Some((rounds, rounds.regions.get(&self.position)?)));
        let flow = match resumable {
            Some((rounds, region)) => self.resumable_steps(rounds, region),
            None => self.steps(),
        };
        self.release_stores();
        flow
    }

    /// Builds steps up to the `Else` or `End` of the current construct, and goes past that.
    fn steps(&mut self) -> Flow {
        self.steps_before(usize::MAX)
    }

    /// As [`Self::steps`], but stops at the position `end`.
    fn steps_before(&mut self, end: usize) -> Flow {
        // What a construct adds after its body, such as a loop's test, comes from the construct's own line.
        let (outer, mut flow) = (self.graph.origin, Flow::Continues);
        while let Some(step) = self.program.steps.get(self.position).filter(|_| self.position < end) {
            if self.keep_pace(step).is_err() {
                return Flow::Left;
            }
            self.position += 1;
            (self.site, self.graph.origin) = (step.site, Some(step.site));
            if matches!(step.action, Action::Else | Action::End) {
                break;
            }
            flow =
                if step.action.label().is_some() { fajin_vm::with_stack(|| self.step(step)) } else { self.step(step) };
            if flow == Flow::Left {
                self.skip_region();
                break;
            } else if let Some(&around) = self.stacks.and_then(|stacks| stacks.tops.get(&(self.position - 1))) {
                flow = fajin_vm::with_stack(|| self.for_each_top(step.result, around));
                break;
            }
        }
        self.graph.origin = outer;
        flow
    }

    fn skip_region(&mut self) {
        while let Some(step) = self.program.steps.get(self.position) {
            self.position = step.action.label().map_or(self.position, |label| self.survey.of_label(label).end) + 1;
            if matches!(step.action, Action::Else | Action::End) {
                break;
            }
        }
    }

    fn step(&mut self, step: &'p Step) -> Flow {
        if self.probe.is_some_and(|probe| self.probe_step(probe, &step.action) == Flow::Left) {
            return Flow::Left;
        }
        if matches!(
            step.action,
            Action::Block(_) | Action::Loop(_) | Action::Parallel(..) | Action::Call(..) | Action::Exit(_)
        ) {
            self.release_stores();
        }
        match &step.action {
            Action::Block(label) => return self.block(*label),
            Action::If(label, condition) => return self.branch(*label, self.value(*condition)),
            Action::Loop(label) => return self.endless_loop(*label),
            Action::Range(label, start, end) => {
                return self.range_loop(*label, step.result, self.value(*start), self.value(*end));
            }
            Action::Exit(label) => return self.exit(*label),
            Action::Parallel(label, bounds) => self.parallel_loop(*label, step.result, bounds),

            Action::Set(local, value) => self.assign(*local, self.value(*value)),
            Action::Push(top, value) => self.push(*top, self.value(*value)),
            Action::Store(cells, values) => self.store(cells, &self.all(values)),
            Action::Load(cells) => {
                let loaded = self.load(cells);
                self.define(step.result, &loaded);
            }
            Action::Atomic(op, cells, values) => {
                let olds = self.atomic(*op, cells, &self.all(values));
                self.define(step.result, &olds);
            }
            Action::Sparse(op, cells) => self.sparse(*op, cells, step.result),
            Action::Print(values) => {
                let operands = self.first_and_all(self.identity.order, values);
                self.graph.effect(Kind::Print { site: self.site }, &operands);
            }
            Action::Fail { cause, when, values } => self.fail(*cause, &self.first_and_all(self.value(*when), values)),
            Action::Call(function, arguments) => self.call(*function, arguments, step.result),
            Action::Constant(_) | Action::StopGradient(_) | Action::Function(_) | Action::Else | Action::End => {}
            action => self.values[step.result.0 as usize] = self.expression(action, self.type_of(step.result)),
        }
        Flow::Continues
    }

    fn expression(&mut self, action: &Action, ty: ScalarType) -> Id {
        match *action {
            Action::Parameter(number) => {
                let argument = self.given(Kind::Argument(FIRST_ARGUMENT_WORD + number), Ty::of(ty));
                self.assume_type(argument, ty)
            }
            Action::Extent(dimension) => self.given(Kind::Extent(dimension), Ty::I32),
            Action::Unary(op, a) => self.unary(op, ty, self.value(a)),
            Action::Binary(op, a, b) => self.binary(op, ty, self.value(a), self.value(b)),
            Action::Fused(fusion, operands) => self.fused(fusion, ty, &self.all(&operands)),
            Action::Compare(op, a, b) => self.compare(op, self.type_of(a), self.value(a), self.value(b)),
            Action::Select([condition, yes, no]) => {
                self.graph.select(self.value(condition), self.value(yes), self.value(no))
            }
            Action::Cast(a) => self.cast(self.value(a), self.type_of(a), ty),
            Action::BitCast(a) => self.bit_cast(self.value(a), self.type_of(a), ty),
            Action::Random(draw) => self.random(self.value(draw)),
            Action::Get(local) => self.read(local),
            Action::Pop(top) => self.pop(top, ty),
            Action::Update(op, local, value) => self.update(op, local, self.value(value)),
            _ => unreachable!("{action:?} is a statement"),
        }
    }

    fn fail(&mut self, cause: fajin_vm::bytecode::Cause, operands: &[Id]) {
        if let Some(probe) = self.probe {
            self.find_if(probe, operands[0]);
        } else if self.graph.as_constant(operands[0]) != Some(0) {
            self.graph.effect(Kind::Fail { cause, site: self.site }, operands);
        }
    }

    fn constant(&mut self, scalar: Scalar) -> Id {
        self.graph.constant(Ty::of(scalar.ty()), scalar.word())
    }

    fn type_of(&self, value: Value) -> ScalarType {
        self.program.types[value.0 as usize]
    }

    fn value(&self, value: Value) -> Id {
        self.values[value.0 as usize]
    }

    /// A result that comes after an endless loop was never built, and any value of its type will do.
    fn result(&mut self, value: Value) -> Id {
        let ty = Ty::of(self.type_of(value));
        Some(self.value(value)).filter(|&id| self.graph[id].ty == ty).unwrap_or_else(|| self.graph.constant(ty, 0))
    }

    fn all(&self, values: &[Value]) -> Ids {
        values.iter().map(|&value| self.value(value)).collect()
    }

    fn first_and_all(&self, first: Id, values: &[Value]) -> Ids {
        std::iter::once(first).chain(self.all(values)).collect()
    }

    fn define(&mut self, first: Value, ids: &[Id]) {
        self.values[first.0 as usize..][..ids.len()].copy_from_slice(ids);
    }
}
