//! Finds the loops that walk with a stack, as a ray does through a tree of boxes.

use rustc_hash::{FxHashMap, FxHashSet};

use super::costs::{Costs, Ragged};
use crate::staged::{Action, Label, Local, Step, Value};
use fajin_vm::ScalarType;

/// How far behind an index its stack's height may lie.
const DEEPEST: u32 = 10;

#[derive(Default)]
pub(in crate::build) struct Stacks {
    /// By loop, the variable that has the height of its stack.
    pub heights: FxHashMap<Label, Local>,
    /// By the position of each step that takes an entry off, the construct that it is in.
    pub tops: FxHashMap<usize, Label>,
}

impl Stacks {
    pub(super) fn find(costs: &Costs<'_>, ragged: &[Ragged]) -> Self {
        let (mut stacks, program) = (Self::default(), costs.program);
        for &Ragged { head, .. } in ragged {
            let Action::Loop(label) = program.steps[head].action else { continue };
            let body = &program.steps[head + 1..costs.facts.end_of(label)];
            _ = costs.meter.spend(body.len());
            let assigned: FxHashSet<_> = body.iter().filter_map(|step| step.action.assigned_local()).collect();
            let stored: FxHashSet<_> = body.iter().flat_map(|step| program.fields_written_by(&step.action)).collect();
            let is_height = |local: Local| {
                assigned.contains(&local)
                    && program.is_outside(local, label)
                    && program.locals[local.0 as usize].ty == ScalarType::I32
            };
            let mut open = vec![&program.steps[head].action];
            for (position, pair) in (head + 2..).zip(body.windows(2)) {
                open.extend(pair[0].action.label().map(|_| &pair[0].action));
                open.pop_if(|_| pair[0].action == Action::End);
                let indices = match (&pair[0].action, &pair[1].action) {
                    (&Action::Set(top, index), &Action::Pop(popped)) if top == popped => vec![index],
                    (_, Action::Load(cells)) if cells.fields.len() == 1 && stored.contains(&cells.fields[0]) => {
                        cells.indices.to_vec()
                    }
                    _ => continue,
                };
                let is_direct = !open[1..].iter().any(|action| matches!(action, Action::Loop(_) | Action::Range(..)));
                if let Some(height) = indices.into_iter().find_map(|index| source(costs, index, &is_height, DEEPEST))
                    && let Step { result, .. } = pair[1]
                    && is_direct
                    && program.types[result.0 as usize] == ScalarType::I32
                {
                    stacks.heights.insert(label, height);
                    stacks.tops.extend(open.last().and_then(|action| action.label()).map(|around| (position, around)));
                    break;
                }
            }
        }
        stacks
    }
}

/// The variable that a value is made from, by arithmetic.
fn source(costs: &Costs<'_>, value: Value, is_wanted: &dyn Fn(Local) -> bool, depth: u32) -> Option<Local> {
    match &costs.program.steps[costs.facts.position_of(costs.facts.original(value))].action {
        &Action::Get(local) => is_wanted(local).then_some(local),
        action if action.is_arithmetic() && depth > 0 => {
            action.operands().into_iter().find_map(|operand| source(costs, operand, is_wanted, depth - 1))
        }
        _ => None,
    }
}
