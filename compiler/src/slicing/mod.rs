//! Makes a parallel loop over arrays of single bits take a whole word of cells in each iteration, by *bit slicing*.
//!
//! The loop may read bits at fixed distances along the words, work on small integers, branch on those, and store
//! bits. Any other loop stays as it is, and has one cell in each lane.

mod body;
mod planes;

use fajin_vm::ScalarType::{self, I32};
use fajin_vm::bytecode::AtomicOp;
use fajin_vm::storage::Leaf;

use self::body::Slicer;
use self::planes::Circuit;
use crate::dependence::{Dependence, FreeAtomics, Tie};
use crate::facts::Facts;
use crate::meter::{Meter, Result};
use crate::staged::{Action, BinaryOp, Label, Program, Space, Step, Value};

/// Each branch copies what the slicer knows, so its work grows faster than the loop.
const MOST_STEPS: usize = 20_000;

/// A parallel loop whose last range is a whole number of words long.
struct Head<'p> {
    position: usize,
    label: Label,
    space: &'p Space,
    word: ScalarType,
    /// The last, with its first value and the count of words.
    index: Value,
    start: i128,
    words: i128,
}

/// The axis along which each bit of a word is a cell.
fn axis_of_bits(leaf: &Leaf) -> Option<usize> {
    leaf.digits_in_word().iter().find(|digit| digit.extent == leaf.ty.bits()).map(|digit| digit.axis)
}

/// `None` if there is no such loop.
pub(crate) fn slice(program: &Program, meter: &Meter<'_>) -> Result<Option<Program>> {
    // With `debug=True`, a fault must be that of the first cell that has one.
    if program.options.strict || program.fields.iter().all(|field| axis_of_bits(&field.leaf).is_none()) {
        return Ok(None);
    }
    let (facts, mut sliced, mut copied) = (Facts::of(program, meter)?, program.without_steps(), 0);
    for position in 0..facts.first_function {
        let Some(head) = Head::at(program, &facts, position) else { continue };
        let (end, values) = (facts.end_of(head.label), sliced.types.len());
        meter.spend(end - position)?;
        let is_independent = |found: Dependence| found.tie == Tie::None && found.test.is_none();
        match head.rewritten(program, &facts, &mut sliced) {
            Some(steps) if is_independent(Dependence::of(program, &facts, position, FreeAtomics::All, meter)?) => {
                sliced.steps.extend(program.steps[copied..position].iter().cloned().chain(steps));
                copied = end;
            }
            _ => sliced.types.truncate(values),
        }
    }
    sliced.steps.extend_from_slice(&program.steps[copied..]);
    Ok((copied > 0).then_some(sliced))
}

impl<'p> Head<'p> {
    fn at(program: &'p Program, facts: &Facts, position: usize) -> Option<Self> {
        let step = &program.steps[position];
        let Action::Parallel(label, space) = &step.action else { return None };
        let body = Some(&program.steps[position..facts.end_of(*label)]).filter(|body| body.len() <= MOST_STEPS)?;
        let word = body.iter().find_map(|step| match &step.action {
            Action::Atomic(AtomicOp::SetBits, cells, _) => Some(program.fields[cells.fields[0] as usize].leaf.ty),
            _ => None,
        })?;
        let &(start, end) = space.bounds.last().filter(|_| !space.in_order)?;
        let (start, end) = (facts.constant(program, start)?.to_int(), facts.constant(program, end)?.to_int());
        let (index, words) = (program.results_of(step).last()?, (end - start) / i128::from(word.bits()));
        let is_whole = words > 0 && start + words * i128::from(word.bits()) == end;
        is_whole.then_some(Self { position, label: *label, space, word, index, start, words })
    }

    /// The loop's new steps, up to its `End`. Their new values are added to `sliced`.
    fn rewritten(&self, program: &Program, facts: &Facts, sliced: &mut Program) -> Option<Vec<Step>> {
        let (opening, mut space) = (&program.steps[self.position], self.space.clone());
        let mut circuit = Circuit { program: sliced, steps: Vec::new(), word: self.word, site: opening.site };
        space.bounds.pop();
        let has_counter = self.words > 1 || space.bounds.is_empty();
        space.bounds.extend(has_counter.then(|| (circuit.int(I32, 0), circuit.int(I32, self.words))));
        let head = circuit.steps.len();
        circuit.steps.push(opening.clone());
        let counter = if has_counter { self.index } else { circuit.int(I32, 0) };
        let travelled = circuit.with_int(BinaryOp::Mul, counter, self.word.bits().into());
        let first = circuit.with_int(BinaryOp::Add, travelled, self.start);

        let mut slicer = Slicer::new(program, facts, self, circuit, first);
        program.steps[self.position + 1..facts.end_of(self.label)].iter().try_for_each(|step| slicer.read(step))?;
        let (mut steps, identity) = slicer.finish()?;
        steps[head].action = Action::Parallel(self.label, Space { identity, ..space });
        Some(steps)
    }
}
