//! Finds where a kernel plainly overwrites a cell that its backward pass reads again: with the very same indices.
//! Other overwrites show only at run time, to a tape with `validation`.

use fajin_vm::bytecode::AtomicOp;
use rustc_hash::FxHashMap;

use super::flow::{Arm, Flow, Node};
use super::prune::Needs;
use crate::meter::{Meter, Result};
use crate::staged::{Action, Builder, Cells, Step, Value, Values};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Overwrite {
    pub read_site: u32,
    pub write_site: u32,
    /// Whether it happens whenever the read does, and the value is a factor of a gradient.
    pub is_certain: bool,
}

pub(super) fn find(builder: &Builder, flow: &Flow, needs: &Needs, meter: &Meter<'_>) -> Result<Vec<Overwrite>> {
    let (numbering, originals, reads, writes, found) = Default::default();
    let mut search = Search { builder, needs, meter, numbering, originals, reads, writes, found, clock: 0 };
    search.arm(&flow.root, None)?;
    search.found.dedup();
    Ok(search.found)
}

/// The backward pass reads such a cell, to see which value lasted.
pub(super) fn differentiated_extremum(builder: &Builder, action: &Action) -> Option<AtomicOp> {
    let Action::Atomic(op @ (AtomicOp::Min | AtomicOp::Max), cells, _) = action else { return None };
    cells.fields.iter().any(|&field| builder.has_derivative(field)).then_some(*op)
}

/// A field, and its indices and choice as original values.
type Cell = (u32, Values);

struct Read {
    site: u32,
    is_factor: bool,
    /// When its arm began.
    arm: u32,
    /// The op of the extremum that this is. More of the same do no harm.
    extremum: Option<AtomicOp>,
}

struct Search<'a> {
    builder: &'a Builder,
    needs: &'a Needs,
    meter: &'a Meter<'a>,
    numbering: FxHashMap<Action, Value>,
    /// The first value that was computed in the same way, and the time from which it could have been.
    originals: FxHashMap<Value, (Value, u32)>,
    /// Those that have certainly happened by now.
    reads: FxHashMap<Cell, Read>,
    /// The site and the time of the latest.
    writes: FxHashMap<Cell, (u32, u32)>,
    found: Vec<Overwrite>,
    clock: u32,
}

impl Search<'_> {
    /// `loop_start` is when the innermost serial loop began.
    fn arm(&mut self, arm: &Arm, loop_start: Option<u32>) -> Result {
        self.clock += 1;
        let (start, mut read_here) = (self.clock, Vec::new());
        for node in &arm.nodes {
            self.meter.tick(node.weight())?;
            self.clock += 1;
            match node {
                Node::Step(position, step) => {
                    self.number(step);
                    self.write(step, start, &mut read_here);
                    self.read(*position, step, start, loop_start, &mut read_here);
                }
                Node::Construct(construct) => {
                    let is_loop = matches!(construct.head.action, Action::Loop(_) | Action::Range(..));
                    let loop_start = if is_loop { Some(self.clock) } else { loop_start };
                    self.note_new(
                        self.builder.program.results_of(&construct.head).chain(construct.carried.iter().copied()),
                    );
                    construct.arms.iter().try_for_each(|arm| fajin_vm::with_stack(|| self.arm(arm, loop_start)))?;
                    self.note_new(construct.results.iter().copied());
                }
                Node::Glimpse { value, .. } => self.note_new([*value]),
                Node::Share { .. } => {}
            }
        }
        read_here.iter().for_each(|cell| _ = self.reads.remove(cell));
        Ok(())
    }

    fn note_new(&mut self, values: impl IntoIterator<Item = Value>) {
        self.originals.extend(values.into_iter().map(|value| (value, (value, self.clock))));
    }

    fn original(&self, value: Value) -> (Value, u32) {
        self.originals.get(&value).copied().unwrap_or((value, 0))
    }

    fn number(&mut self, step: &Step) {
        let is_pure =
            matches!(step.action, Action::Constant(_) | Action::Extent(_) | Action::Unary(..) | Action::Binary(..));
        if !is_pure {
            return self.note_new(self.builder.program.results_of(step));
        }
        let (mut action, mut time) = (step.action.clone(), 0);
        action.replace_operands(|operand| {
            time = time.max(self.original(operand).1);
            self.original(operand).0
        });
        self.originals.insert(step.result, (*self.numbering.entry(action).or_insert(step.result), time));
    }

    fn cell(&self, cells: &Cells, component: usize) -> Cell {
        let indices = cells.indices.iter().chain(&cells.choice);
        (cells.fields[component], indices.map(|&index| self.original(index).0).collect())
    }

    fn write(&mut self, step: &Step, arm: u32, read_here: &mut Vec<Cell>) {
        let (Action::Store(cells, values) | Action::Atomic(_, cells, values)) = &step.action else { return };
        for component in 0..values.len().min(cells.fields.len()) {
            let cell = self.cell(cells, component);
            let extremum = differentiated_extremum(self.builder, &step.action);
            let harmed = self.reads.get(&cell).filter(|read| extremum.is_none() || read.extremum != extremum);
            self.found.extend(harmed.map(|read| Overwrite {
                read_site: read.site,
                write_site: step.site,
                is_certain: read.is_factor && read.arm == arm,
            }));
            if extremum.is_some() && !self.reads.contains_key(&cell) {
                self.reads.insert(cell.clone(), Read { site: step.site, is_factor: false, arm, extremum });
                read_here.push(cell.clone());
            }
            self.writes.insert(cell, (step.site, self.clock));
        }
    }

    fn read(&mut self, position: usize, step: &Step, arm: u32, loop_start: Option<u32>, read_here: &mut Vec<Cell>) {
        let (Action::Load(cells), Some(needs)) = (&step.action, self.needs.get(&position)) else { return };
        for need in needs {
            let cell = self.cell(cells, need.component);
            // The next iteration repeats an earlier write of this one, to the same cell.
            if let Some((&(write_site, written), loop_start)) = self.writes.get(&cell).zip(loop_start)
                && written > loop_start
                && cell.1.iter().all(|&index| self.original(index).1 < loop_start)
            {
                self.found.push(Overwrite { read_site: step.site, write_site, is_certain: false });
            }
            let known = self.reads.entry(cell.clone()).or_insert_with(|| {
                read_here.push(cell);
                Read { site: step.site, is_factor: false, arm, extremum: None }
            });
            if known.extremum.is_some() || (need.is_factor && !known.is_factor) {
                *known = Read { site: step.site, is_factor: need.is_factor, arm: known.arm, extremum: None };
            }
        }
    }
}
