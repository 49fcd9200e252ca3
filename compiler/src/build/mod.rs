//! Builds the IR of a staged program in one walk. Locals become SSA values on the way: each construct gives back
//! the locals that it assigns, and each loop carries them round.

mod accumulation;
mod calls;
mod control;
mod memory;
mod neighbours;
mod numeric;
mod parallel;
mod sharing;
mod sparse;
mod stores;
mod survey;
mod tape;
#[cfg(test)]
mod tests;

use bumpalo::Bump;
use fajin_vm::bytecode::{FIRST_ARGUMENT_WORD, Slot, Ty};
use fajin_vm::{Scalar, ScalarType};
use memory::KnownCells;
use parallel::Iteration;
use rustc_hash::{FxHashMap, FxHashSet};
pub(crate) use sharing::Facts;
use survey::Survey;

use crate::ir::{ConstructId, Function, Graph, Id, Ids, Kind, Module};
use crate::staged::{Action, Label, Local, Program, Step, Value};

pub(crate) fn build<'a>(
    program: &Program,
    unrolled: FxHashSet<Label>,
    keeps_origins: bool,
    arena: &'a Bump,
) -> Module<'a> {
    let survey = Survey { unrolled, ..Survey::of(program) };
    let walk = || Walk::new(program, &survey, Graph::new(arena, program.steps.len(), keeps_origins));
    let mut main = walk();
    main.region();
    let mut slots = program.slots.clone();
    slots.extend((main.scratch_bytes > 0).then_some(Slot::Scratch { bytes: main.scratch_bytes }));
    let functions = program.functions.iter().map(|signature| walk().function(signature));
    Module { main: main.finish(program.parameters.clone(), &program.results), functions: functions.collect(), slots }
}

struct Walk<'p, 'a> {
    program: &'p Program,
    survey: &'p Survey,
    graph: Graph<'a>,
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
    fn new(program: &'p Program, survey: &'p Survey, mut graph: Graph<'a>) -> Self {
        let zero = graph.int(0);
        let mut walk = Walk {
            program,
            survey,
            graph,
            position: 0,
            site: 0,
            values: vec![zero; program.types.len()],
            locals: vec![None; survey.locals.len()],
            constructs: vec![ConstructId::default(); survey.constructs.len()],
            known: KnownCells::new(program.fields.len(), program.options.aliased),
            held: Vec::new(),
            accumulating: FxHashMap::default(),
            iteration: None,
            identity: Identity { order: zero, iteration: zero, stream: zero },
            in_function: false,
            scratch_bytes: 0,
        };
        // A constant may be used outside its construct, even one that is never reached.
        for step in &program.steps {
            if let Action::Constant(scalar) = step.action {
                walk.values[step.result.0 as usize] = walk.constant(scalar);
            }
        }
        walk
    }

    fn finish(mut self, parameters: Vec<ScalarType>, results: &[Value]) -> Function<'a> {
        let results = results.iter().map(|&value| (self.type_of(value), self.result(value))).collect();
        Function { graph: self.graph, parameters, results, strict: self.program.options.strict }
    }

    /// As [`Self::steps`], for steps that end a region of the graph.
    fn region(&mut self) -> Flow {
        let flow = self.steps();
        self.release_stores();
        flow
    }

    /// Builds steps up to the `Else` or `End` of the current construct, and goes past that.
    fn steps(&mut self) -> Flow {
        // What a construct adds after its body, such as a loop's test, comes from the construct's own line.
        let (outer, mut flow) = (self.graph.origin, Flow::Continues);
        while let Some(step) = self.program.steps.get(self.position) {
            self.position += 1;
            (self.site, self.graph.origin) = (step.site, Some(step.site));
            if matches!(step.action, Action::Else | Action::End) {
                break;
            }
            flow = if step.action.label().is_some() { crate::with_stack(|| self.step(step)) } else { self.step(step) };
            if flow == Flow::Left {
                self.skip_region();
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
                let argument = self.graph.numbered(Kind::Argument(FIRST_ARGUMENT_WORD + number), Ty::of(ty), &[]);
                self.assume_type(argument, ty)
            }
            Action::Extent(dimension) => self.graph.numbered(Kind::Extent(dimension), Ty::I32, &[]),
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
        if self.graph.as_constant(operands[0]) != Some(0) {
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

    fn type_of_local(&self, local: Local) -> ScalarType {
        self.survey.locals[local.0 as usize].ty
    }

    /// The SSA value of a local that is not in memory.
    fn current(&mut self, local: Local) -> Id {
        self.locals[local.0 as usize].unwrap_or_else(|| self.graph.constant(Ty::of(self.type_of_local(local)), 0))
    }

    fn current_all(&mut self, locals: &[Local]) -> Ids {
        locals.iter().map(|&local| self.current(local)).collect()
    }

    fn bind_all(&mut self, locals: &[Local], ids: &[Id]) {
        locals.iter().zip(ids).for_each(|(local, &id)| self.locals[local.0 as usize] = Some(id));
    }
}
