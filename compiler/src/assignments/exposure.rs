//! Finds the locals that some steps may read before they have assigned them.

use rustc_hash::FxHashSet;

use crate::facts::Facts;
use crate::meter::{Meter, Result};
use crate::staged::{Action, Local, Step};

#[derive(Default)]
struct Arm {
    /// The locals that it is the first to assign.
    assigned: Vec<Local>,
    /// For the second arm of an `if`, those of the first.
    other: FxHashSet<Local>,
}

pub(super) fn first_reads(steps: &[Step], facts: &Facts, meter: &Meter<'_>) -> Result<FxHashSet<Local>> {
    meter.spend(steps.len())?;
    let (mut exposed, mut assigned, mut arms) = (FxHashSet::default(), FxHashSet::default(), Vec::<Arm>::new());
    for step in steps {
        match step.action {
            Action::Get(_) if !facts.is_used(step.result) => {}
            Action::Get(local) | Action::Update(_, local, _) | Action::Push(local, _) | Action::Pop(local) => {
                exposed.extend((!assigned.contains(&local)).then_some(local))
            }
            Action::Set(local, _) if assigned.insert(local) => {
                arms.last_mut().into_iter().for_each(|arm| arm.assigned.push(local))
            }
            Action::Else | Action::End => {
                let Some(arm) = arms.pop() else { break };
                let (in_both, in_one): (Vec<_>, Vec<_>) =
                    arm.assigned.iter().partition(|&local| arm.other.contains(local));
                in_one.iter().for_each(|local| _ = assigned.remove(local));
                if step.action == Action::Else {
                    arms.push(Arm { other: in_one.into_iter().collect(), ..Arm::default() });
                } else if let Some(outer) = arms.last_mut() {
                    meter.spend(in_both.len())?;
                    outer.assigned.extend(in_both);
                }
            }
            ref action if action.label().is_some() => arms.push(Arm::default()),
            _ => {}
        }
    }
    Ok(exposed)
}
