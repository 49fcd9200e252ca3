//! Differentiation, as a pass from staged steps to staged steps. A derivative is thus an ordinary kernel.
//!
//! The new steps are recorded with the builder that recorded the old ones, and numbering carries on, so constants,
//! fields and functions stay as they are.

mod activity;
mod flow;
mod forward;
mod overwrites;
mod prune;
mod reverse;
mod rules;
mod sweep;
mod watch;

use activity::Activity;
use flow::Flow;
pub use overwrites::Overwrite;
pub use watch::{Probe, Watched};

use crate::staged::{Action, Builder, EscapedValue, Staged, Value};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Mode {
    /// Adds to the gradients of what the kernel reads, from those of what it writes. It changes nothing else, and has
    /// no results.
    Reverse,
    /// Does all that the kernel does, and writes the duals of what it writes.
    Forward,
}

pub struct Derivative {
    pub staged: Staged,
    pub overwrites: Vec<Overwrite>,
}

#[derive(Clone, Copy, Debug, thiserror::Error)]
#[error("{reason}")]
pub struct Refusal {
    pub site: u32,
    pub reason: Reason,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Reason {
    #[error("a value is used outside the branch or loop that computes it")]
    EscapedValue,
    #[error("cannot differentiate a float that is made from the bits of a differentiated float")]
    BitCast,
    #[error("cannot differentiate a recursive function")]
    RecursiveCall,
    #[error(
        "the backward pass needs the result of a recursive function that has side effects, and cannot call it again"
    )]
    CallWithEffects,
    #[error("the backward pass needs the value that this update overwrites; write the result to another cell")]
    OldValue,
    #[error("the backward pass needs the position that `append` gave, and cannot find it again")]
    Append,
    #[error("cannot differentiate a deactivation in reverse mode; do it outside the tape, or under `ti.ad.no_grad`")]
    Deactivate,
    #[error(
        "cannot differentiate through a variable that is read while other iterations of a parallel loop change it; \
         declare it inside the loop, or serialize the loop"
    )]
    SharedVariable,
    #[error("cannot differentiate a product over the iterations of a parallel loop; serialize the loop")]
    ParallelProduct,
}

impl From<EscapedValue> for Refusal {
    fn from(escaped: EscapedValue) -> Self {
        Self { site: escaped.site, reason: Reason::EscapedValue }
    }
}

impl Builder {
    /// Ends the kernel as [`Builder::finish`] does, but gives its derivative.
    pub fn differentiate(mut self, mode: Mode, results: &[Value]) -> Result<Derivative, Refusal> {
        self.check_results(results)?;
        self.index_by_selects();
        let (results, overwrites) = match mode {
            Mode::Forward => {
                forward::record(&mut self)?;
                (results, Vec::new())
            }
            Mode::Reverse => {
                let (flow, needs) = record_reverse(&mut self)?;
                (&[][..], overwrites::find(&self, &flow, &needs))
            }
        };
        Ok(Derivative { staged: self.finish(results)?, overwrites })
    }
}

/// The positions of the steps that read something which the backward pass reads again, in ascending order.
fn needed_loads(builder: &Builder) -> Result<Vec<usize>, Refusal> {
    let (_, needs) = record_reverse(&mut builder.clone())?;
    let mut positions: Vec<_> = needs.into_keys().collect();
    positions.sort_unstable();
    Ok(positions)
}

fn record_reverse(builder: &mut Builder) -> Result<(Flow, prune::Needs), Refusal> {
    let activity = Activity::of(builder);
    let steps = builder.restart();
    steps.iter().filter(|step| matches!(step.action, Action::Constant(_))).for_each(|step| builder.repeat(step));
    let flow = Flow::of(builder, steps, activity);
    let notes = reverse::record(builder, &flow)?;
    let needs = prune::prune(builder, &notes)?;
    Ok((flow, needs))
}
