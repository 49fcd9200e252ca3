//! What holds all through a staged program: where each value is made, which are used, and which are copies of others.

use fajin_vm::Scalar;
use fajin_vm::bytecode::Slot;

use crate::meter::{Meter, Result};
use crate::staged::{Action, Cells, Label, Local, Program, Space, Step, Value, Values};

#[derive(Default)]
pub(crate) struct Facts {
    used: Vec<bool>,
    original: Vec<Value>,
    /// By value.
    positions: Vec<u32>,
    /// By local, the value that it always holds.
    only_value: Vec<Option<Value>>,
    /// By label.
    ends: Vec<u32>,
    /// The position after the kernel's own steps.
    pub first_function: usize,
}

impl Facts {
    pub fn of(program: &Program, meter: &Meter<'_>) -> Result<Self> {
        let mut used = vec![false; program.types.len()];
        let returned = program.functions.iter().flat_map(|function| &function.returned);
        program.results.iter().chain(returned).for_each(|value| used[value.0 as usize] = true);
        let mut assignments = vec![0u32; program.locals.len()];
        for step in &program.steps {
            meter.tick(step.weight())?;
            step.action.each_operand(|value| used[value.0 as usize] = true);
            if let Some(local) = step.action.assigned_local() {
                assignments[local.0 as usize] += 1;
            } else if let Action::SetAt(indexed, _) = &step.action {
                indexed.locals.iter().for_each(|local| assignments[local.0 as usize] += 2);
            }
        }
        let mut original: Vec<_> = (0..used.len() as u32).map(Value).collect();
        let mut only_value = vec![None; program.locals.len()];
        let mut open: Vec<Label> = Vec::new();
        let (mut positions, mut ends, mut first_function) = (vec![0; used.len()], Vec::new(), program.steps.len());
        for (position, step) in (0..).zip(&program.steps) {
            meter.tick(1)?;
            open.extend(step.action.label());
            program.results_of(step).for_each(|value| positions[value.0 as usize] = position);
            match step.action {
                // Under a construct that the local is outside of, the one assignment might not happen.
                Action::Set(local, value) if assignments[local.0 as usize] == 1 => {
                    let is_certain = open.last().is_none_or(|&label| !program.is_outside(local, label));
                    only_value[local.0 as usize] = is_certain.then(|| original[value.0 as usize]);
                }
                Action::Get(local) => {
                    original[step.result.0 as usize] = only_value[local.0 as usize].unwrap_or(step.result)
                }
                Action::End if let Some(Label(label)) = open.pop() => {
                    ends.resize(ends.len().max(label as usize + 1), 0);
                    ends[label as usize] = position;
                }
                Action::Function(_) => first_function = first_function.min(position as usize),
                _ => {}
            }
        }
        Ok(Self { used, original, positions, only_value, ends, first_function })
    }

    /// The value that this one is a copy of, through locals that are assigned only once.
    pub fn original(&self, value: Value) -> Value {
        self.original[value.0 as usize]
    }

    /// Whether reading the local only ever copies one value.
    pub fn is_copy(&self, local: Local) -> bool {
        self.only_value.get(local.0 as usize).is_some_and(Option::is_some)
    }

    /// Of the step that makes it.
    pub fn position_of(&self, value: Value) -> usize {
        self.positions[value.0 as usize] as usize
    }

    /// The position of a construct's `End`.
    pub fn end_of(&self, label: Label) -> usize {
        self.ends[label.0 as usize] as usize
    }

    pub fn constant(&self, program: &Program, value: Value) -> Option<Scalar> {
        let (value, step) = (self.original(value), &program.steps[self.position_of(self.original(value))]);
        if let (Action::Constant(scalar), true) = (&step.action, step.result == value) { Some(*scalar) } else { None }
    }

    /// The most that a parallel loop has, if its bounds are constants.
    pub fn iterations(&self, program: &Program, space: &Space) -> Option<u64> {
        let listed = &space.field.map_or(&[][..], |field| &program.fields[field as usize].leaf.digits);
        let blocks =
            listed[..program.index_count(space) - space.bounds.len()].iter().map(|digit| Some(digit.extent.into()));
        let lengths = space.bounds.iter().map(|&(start, end)| {
            Some((self.constant(program, end)?.to_int() - self.constant(program, start)?.to_int()).max(0) as u64)
        });
        blocks.chain(lengths).try_fold(1, |count: u64, length| Some(count.saturating_mul(length?)))
    }

    /// The constants that index the cells, if those are in range in a dense field. They can then be read anywhere.
    pub fn fixed_index(&self, program: &Program, cells: &Cells) -> Option<Values> {
        let field = &program.fields[cells.fields[0] as usize];
        let is_array = matches!(program.slots[field.slot as usize], Slot::View(_));
        let in_range = |(axis, &index): (usize, &Value)| {
            let from_origin = self.constant(program, index)?.to_int() - i128::from(field.leaf.origin[axis]);
            (0..field.leaf.shape[axis].into()).contains(&from_origin).then(|| self.original(index))
        };
        let is_plain = !is_array && field.leaf.gates.is_empty() && cells.choice.is_none();
        is_plain.then(|| cells.indices.iter().enumerate().map(in_range).collect()).flatten()
    }

    pub fn is_used(&self, value: Value) -> bool {
        self.used[value.0 as usize]
    }

    /// Whether anything uses a value that the step makes.
    pub fn uses_results(&self, program: &Program, step: &Step) -> bool {
        program.results_of(step).any(|result| self.is_used(result))
    }
}
