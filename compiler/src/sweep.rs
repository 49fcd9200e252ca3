//! Recognises the sweeps that are skewed where they stand, as the inner lanes of whatever is around them.

use crate::facts::Facts;
use crate::meter::{Meter, Result};
use crate::staged::{Action, Program, Step};

/// In a sweep with fewer rows or columns, lanes mostly wait to start or have finished.
pub(crate) const SMALLEST_SKEWED: i32 = 24;

/// The position of the loop that walks a row, if the loop at `head` has all its accesses in one such, and is fit to skew.
/// That leaves their lengths and their dependence to be judged.
pub(crate) fn row_loop(program: &Program, facts: &Facts, head: usize, meter: &Meter<'_>) -> Result<Option<usize>> {
    let end = facts.end_of(program.steps[head].action.label().expect("a loop opens here"));
    meter.spend(end - head)?;
    let is_plain = |step: &Step| step.action.cells().is_none() && step.action.label().is_none();
    let Some(inner) = (head + 1..end).find(|&position| !is_plain(&program.steps[position])) else { return Ok(None) };
    let Action::Range(row, ..) = program.steps[inner].action else { return Ok(None) };
    let needs_order = |step: &Step| step.action.needs_order_in(row) || matches!(step.action, Action::Sparse(..));
    // A chain of integers is so quick that scalar code wins.
    let stores_floats = |step: &Step| match &step.action {
        Action::Store(_, values) => program.types[values[0].0 as usize].is_float(),
        _ => false,
    };
    let body = &program.steps[head + 1..end];
    let is_fit = program.steps[facts.end_of(row) + 1..end].iter().all(is_plain)
        && (body.iter().any(stores_floats) || program.options.is_eager)
        && !body.iter().any(needs_order);
    Ok(is_fit.then_some(inner))
}
