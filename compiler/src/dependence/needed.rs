//! Finds the values of a loop that can have an effect. Copying a whole struct reads members that nothing needs.

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::body::Body;
use crate::meter::{Meter, Result};
use crate::staged::{Action, BinaryOp, Local, Value};

/// A local is needed as a whole, wherever it is assigned.
pub(super) fn values(body: &Body<'_>, meter: &Meter<'_>) -> Result<FxHashSet<Value>> {
    let (program, mut pending) = (body.program, Vec::new());
    let mut assigned: FxHashMap<Local, SmallVec<[Value; 2]>> = FxHashMap::default();
    for step in &program.steps[body.positions.clone()] {
        meter.tick(step.weight())?;
        match step.action {
            Action::Set(local, value) | Action::Update(_, local, value) if !body.is_outside(local) => {
                assigned.entry(local).or_default().push(value)
            }
            // A zero ends the launch.
            Action::Binary(BinaryOp::Div | BinaryOp::FloorDiv | BinaryOp::Rem | BinaryOp::Mod, _, divisor)
                if !program.types[divisor.0 as usize].is_float() =>
            {
                pending.push(divisor)
            }
            Action::Push(top, _) | Action::Pop(top) => {
                pending.extend(assigned.remove(&top).into_iter().flatten().chain(step.action.operands()))
            }
            ref action if action.is_arithmetic() => {}
            ref action => action.each_operand(|operand| pending.push(operand)),
        }
    }
    let mut needed = FxHashSet::default();
    while let Some(value) = pending.pop() {
        meter.tick(1)?;
        let position = body.facts.position_of(value);
        if needed.insert(value) && body.positions.contains(&position) {
            let action = &program.steps[position].action;
            action.each_operand(|operand| pending.push(operand));
            if let Action::Get(local) | Action::Update(_, local, _) = action {
                pending.extend(assigned.remove(local).into_iter().flatten());
            }
        }
    }
    Ok(needed)
}
