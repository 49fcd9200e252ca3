//! From the IR to bytecode. The root region is cut into tasks here; `body` writes the code of each.
//!
//! A value that one task makes and a later one uses passes through a word of the frame.

mod body;
mod coalesce;
mod control;
mod edges;
mod lanes;
mod placement;
mod webs;

use fajin_vm::bytecode::{
    self, Access, Class, Count, FIRST_ARGUMENT_WORD, Forms, Inst, Kernel, Parallel, Reduction, Reg, Register, Task, Ty,
    encode,
};
use lanes::Lanes;
use placement::Placement;
use rustc_hash::FxHashMap;

use crate::ir::{ConstructId, Function, Graph, Id, Kind, Module, ROOT, Shape};
use crate::limits;
use crate::meter::{Meter, Result};

/// For each instruction of a task, the site of the step that it was made for, if there is one.
pub type Origins = Vec<Option<u32>>;

/// Also gives the origins of each task and then each function, if the module's graphs keep them.
pub(crate) fn emit(module: &Module<'_>, meter: &Meter<'_>) -> Result<(Kernel, Vec<Origins>)> {
    let (main, mut origins) = (&module.main, Vec::new());
    let mut kernel = Kernel {
        parameters: main.parameters.clone(),
        slots: module.slots.clone(),
        strict: main.strict,
        ..Kernel::default()
    };
    kernel.tasks = tasks(main, &mut origins, meter, |emitter| {
        for &id in emitter.placement.nodes_of(ROOT) {
            emitter.top_level(id);
            meter.tick(1)?;
        }
        kernel.results = main.results.iter().map(|&(ty, id)| (ty, emitter.word_of(id))).collect();
        kernel.frame_words = emitter.frame_words;
        meter.require(limits::FRAME_WORDS.check(kernel.frame_words as usize))
    })?;
    let functions = module.functions.iter().map(|function| emit_function(function, &mut origins, meter));
    kernel.functions = functions.collect::<Result<_>>()?;
    let copies = (kernel.tasks.len() + kernel.functions.len()).saturating_mul(kernel.slots.len());
    meter.require(limits::SLOT_COPIES.check(copies))?;
    Ok((kernel, origins))
}

fn emit_function(function: &Function<'_>, origins: &mut Vec<Origins>, meter: &Meter<'_>) -> Result<bytecode::Function> {
    let count = origins.len() + usize::from(function.graph.keeps_origins());
    let mut body = tasks(function, origins, meter, |emitter| {
        emitter.region(ROOT);
        meter.status()?;
        for (word, &(_, id)) in (FIRST_ARGUMENT_WORD..).zip(&function.results) {
            let src = emitter.reg(id);
            emitter.origin = function.graph.origin_of(id);
            emitter.push(Inst::Set { word, src });
        }
        Ok(())
    })?;
    // A function with no instructions has no task, but it has a place in the list.
    origins.resize(count, Origins::new());
    Ok(bytecode::Function {
        parameters: function.parameters.iter().map(|&ty| Ty::of(ty)).collect(),
        results: function.results.iter().map(|&(ty, _)| Ty::of(ty)).collect(),
        body: body.pop().unwrap_or_default(),
    })
}

/// The tasks that `write` emits for a function.
fn tasks(
    function: &Function<'_>,
    origins: &mut Vec<Origins>,
    meter: &Meter<'_>,
    write: impl FnOnce(&mut Emitter<'_>) -> Result,
) -> Result<Vec<Task>> {
    let graph = &function.graph;
    let placement = Placement::of(function, meter)?;
    let lanes = Lanes::of(graph, &placement, meter)?;
    let mut emitter = Emitter {
        graph,
        lanes: &lanes,
        webs: webs::find(graph, &placement, &lanes, meter)?,
        meter,
        web_registers: FxHashMap::default(),
        placement: &placement,
        finished: Vec::new(),
        task: Draft::default(),
        homes: vec![None; graph.nodes.len()],
        spreads: FxHashMap::default(),
        words: FxHashMap::default(),
        frame_words: FIRST_ARGUMENT_WORD + function.parameters.len() as u32,
        scopes: Vec::new(),
        depth: 0,
        origin: None,
    };
    write(&mut emitter)?;
    emitter.next_task();
    emitter
        .finished
        .into_iter()
        .filter(|draft| !draft.insts.is_empty())
        .map(|draft| draft.finish(origins, meter))
        .collect()
}

/// A task that later ones may still ask to write values to the frame.
#[derive(Default)]
struct Draft {
    parallel: Option<Parallel>,
    /// The site of its top-level loop.
    loop_site: Option<u32>,
    registers: Vec<Register>,
    accesses: Vec<Access>,
    constants: FxHashMap<(Ty, u64), Reg>,
    /// The values that it reads from the frame when it starts.
    imports: FxHashMap<Id, Reg>,
    prologue: Vec<Inst>,
    insts: Vec<Inst>,
    /// Of `insts`. Empty unless the graph keeps origins.
    origins: Origins,
}

impl Draft {
    fn push(&mut self, inst: Inst, origin: Option<u32>, graph: &Graph<'_>) {
        self.insts.push(inst);
        if graph.keeps_origins() {
            self.origins.push(origin);
        }
    }

    fn finish(mut self, all_origins: &mut Vec<Origins>, meter: &Meter<'_>) -> Result<Task> {
        if !self.origins.is_empty() {
            self.origins.splice(..0, self.prologue.iter().map(|_| None));
        }
        self.insts.splice(..0, self.prologue);
        let (insts, registers) = coalesce::coalesce(self.insts, self.registers, &mut self.origins, meter)?;
        meter.require(limits::REGISTERS.check(registers.len()))?;
        all_origins.extend(Some(self.origins).filter(|origins| !origins.is_empty()));
        Ok(Task {
            parallel: self.parallel,
            registers,
            accesses: self.accesses,
            code: encode(&insts),
            site: self.loop_site.unwrap_or(0),
        })
    }
}

struct Emitter<'e> {
    graph: &'e Graph<'e>,
    /// Once it halts, no more nodes are written, so some values never get a register.
    meter: &'e Meter<'e>,
    placement: &'e Placement,
    lanes: &'e Lanes,
    webs: FxHashMap<Id, webs::Web>,
    /// By leader.
    web_registers: FxHashMap<Id, Reg>,
    finished: Vec<Draft>,
    task: Draft,
    /// The task and register of each value that has been emitted.
    homes: Vec<Option<(usize, Reg)>>,
    /// The varying copies of linear values.
    spreads: FxHashMap<Id, Reg>,
    /// The values that are in the frame.
    words: FxHashMap<Id, u32>,
    frame_words: u32,
    scopes: Vec<control::Scope>,
    /// How many constructs are open in the bytecode.
    depth: u32,
    /// Of the node that is being written.
    origin: Option<u32>,
}

impl Emitter<'_> {
    fn top_level(&mut self, id: Id) {
        self.origin = self.graph.origin_of(id);
        if let Kind::Construct(construct) = self.graph[id].kind {
            if self.graph[construct].shape == Shape::Parallel {
                return self.parallel_task(construct, self.graph[id].operands);
            }
            // Each loop gets a task of its own, so that it is promoted for its own work.
            if let Some(site) = self.first_loop_site(construct) {
                if self.task.loop_site.is_some() {
                    self.next_task();
                }
                self.task.loop_site = Some(site);
            }
        }
        self.node(id);
    }

    fn first_loop_site(&self, outer: ConstructId) -> Option<u32> {
        let from_here = self.graph.constructs[outer.index()..].iter();
        let mut inside = from_here.take_while(|inner| inner.node <= self.graph[outer].node);
        inside.find(|inner| matches!(inner.shape, Shape::Loop | Shape::Lanes)).map(|inner| inner.site)
    }

    fn parallel_task(&mut self, id: ConstructId, operands: &[Id]) {
        let construct = &self.graph[id];
        let (iterations, schedule) = (self.count(operands[0]), &construct.schedule);
        let reductions = construct.reductions.iter().zip(&operands[1..]).zip(construct.results.iter().flatten());
        let reductions = reductions.map(|((&(op, ty), &first), &total)| {
            let (word, src) = (self.new_word(total), self.reg(first));
            self.push(Inst::Set { word, src });
            Reduction { op, ty, word }
        });
        let parallel = Parallel {
            iterations: schedule.listing.map_or(iterations, Count::Listed),
            reductions: reductions.collect(),
            order: schedule.order,
            condition: schedule.condition.map(|condition| self.word_of(condition)),
            forms: Forms {
                own: schedule.form,
                all: schedule.all_forms.clone(),
                row: schedule.row.map(|row| self.count(row)),
            },
        };
        // Every form has the same words, whichever of them it reads.
        for &operand in &operands[1 + construct.reductions.len()..] {
            self.count(operand);
        }
        self.next_task();
        (self.task.parallel, self.task.loop_site) = (Some(parallel), Some(construct.site));
        self.region(construct.regions[0]);
        self.next_task();
    }

    fn count(&mut self, id: Id) -> Count {
        self.graph.as_constant(id).map_or_else(|| Count::Frame(self.word_of(id)), Count::Fixed)
    }

    fn next_task(&mut self) {
        self.finished.push(std::mem::take(&mut self.task));
    }

    fn new_word(&mut self, id: Id) -> u32 {
        self.words.insert(id, self.frame_words);
        self.frame_words += 1;
        self.frame_words - 1
    }

    /// The frame word of a value of the root region. The task that made the value is told to write it.
    fn word_of(&mut self, id: Id) -> u32 {
        match (self.graph[id].kind, self.words.get(&id)) {
            (Kind::Argument(word), _) | (_, Some(&word)) => word,
            _ => {
                let (task, src) = self.homes[id.index()].unwrap_or_else(|| (self.finished.len(), self.reg(id)));
                let word = self.new_word(id);
                let maker = self.finished.get_mut(task).unwrap_or(&mut self.task);
                maker.push(Inst::Set { word, src }, self.graph.origin_of(id), self.graph);
                word
            }
        }
    }

    /// The register that holds a value in the current task.
    fn reg(&mut self, id: Id) -> Reg {
        let node = &self.graph[id];
        match (node.kind, self.homes[id.index()], self.task.imports.get(&id)) {
            (Kind::Constant(word), ..) => self.constant(node.ty, word),
            (Kind::Undefined, ..) => self.constant(node.ty, 0),
            (_, Some((task, reg)), _) if task == self.finished.len() => reg,
            (.., Some(&reg)) => reg,
            _ => {
                let (word, dst) = (self.word_of(id), self.new_reg(node.ty, Class::Uniform));
                self.task.prologue.push(Inst::Get { word, dst });
                self.task.imports.insert(id, dst);
                dst
            }
        }
    }

    fn constant(&mut self, ty: Ty, word: u64) -> Reg {
        let next = Reg(self.task.registers.len() as u32);
        let reg = *self.task.constants.entry((ty, word)).or_insert(next);
        if reg == next { self.new_reg(ty, Class::Constant(word)) } else { reg }
    }

    fn new_reg(&mut self, ty: Ty, class: Class) -> Reg {
        self.task.registers.push(Register { ty, class });
        Reg(self.task.registers.len() as u32 - 1)
    }

    /// A new register for a value.
    fn define(&mut self, id: Id) -> Reg {
        let reg = self.new_reg(self.graph[id].ty, self.lanes.class(id));
        self.bind(id, reg);
        reg
    }

    fn bind(&mut self, id: Id, reg: Reg) {
        self.homes[id.index()] = Some((self.finished.len(), reg));
    }

    fn push(&mut self, inst: Inst) {
        _ = self.meter.add_instruction();
        self.depth = self.depth + u32::from(inst.opens_construct()) - u32::from(matches!(inst, Inst::End {}));
        self.task.push(inst, self.origin, self.graph);
    }
}
