//! Picks the loops of a nest that get the lanes, from the inside out: each takes them if it then costs less than it does
//! around the best that its own loops can do.

use std::ops::Range;

use super::costs::{Costs, LANES};
use super::ways::{Judge, Way};
use crate::meter::Result;
use crate::staged::{Action, Label};

/// Setting up the lanes, and combining what they have gathered.
const COST_OF_START: f32 = 16.0;
/// Lanes must promise to take less than this part of the time.
const WORTHWHILE: f32 = 0.8;
/// The part that skewed lanes take. They fetch their cells one by one, but no longer wait for each other.
const SKEWED: f32 = 0.7;
/// A loop with so many levels of loops inside it, or so many steps, has its lanes further in.
const MOST_LEVELS: u32 = 2;
const MOST_STEPS: usize = 20_000;

#[derive(Default)]
pub(super) struct Nest {
    /// Of running it once.
    pub cost: f32,
    pub ways: Vec<(Label, Way)>,
    pub has_loop: bool,
}

#[derive(Default)]
struct Open {
    head: usize,
    cost: f32,
    /// What it would cost with no lanes anywhere.
    scalar_cost: f32,
    older_ways: usize,
    levels: u32,
}

impl Nest {
    /// For the steps at `positions`. It passes over parallel loops.
    pub fn plan(costs: &Costs<'_>, judge: &Judge<'_>, positions: Range<usize>) -> Result<Self> {
        let (mut nest, mut open, mut position) = (Self::default(), vec![Open::default()], positions.start);
        while position < positions.end {
            let step = &costs.program.steps[position];
            costs.meter.tick(1)?;
            match step.action {
                Action::Parallel(label, _) => position = costs.facts.end_of(label),
                Action::End if open.len() > 1 => {
                    let closed = open.pop().expect("it has more than one");
                    let head = &costs.program.steps[closed.head].action;
                    let (repeats, outer) = (costs.repeats(head), open.last_mut().expect("the first stays"));
                    let with_lanes = nest.give_lanes(costs, judge, &closed, position)?;
                    outer.cost += with_lanes.unwrap_or(repeats * closed.cost);
                    outer.scalar_cost += repeats * closed.scalar_cost;
                    outer.levels = outer.levels.max(closed.levels + u32::from(costs.is_loop(head)));
                }
                ref action => {
                    let opened = Open { head: position, older_ways: nest.ways.len(), ..Open::default() };
                    open.extend(action.label().map(|_| opened));
                    let (innermost, cost) = (open.last_mut().expect("the first stays"), costs.scalar(step));
                    (innermost.cost, innermost.scalar_cost) = (innermost.cost + cost, innermost.scalar_cost + cost);
                }
            }
            position += 1;
        }
        (nest.cost, nest.has_loop) = (open[0].cost, open[0].levels > 0);
        Ok(nest)
    }

    /// Gives the loop's cost, if it takes them.
    fn give_lanes(&mut self, costs: &Costs<'_>, judge: &Judge<'_>, closed: &Open, end: usize) -> Result<Option<f32>> {
        let step = &costs.program.steps[closed.head];
        let Action::Range(label, ..) = step.action else { return Ok(None) };
        if !costs.is_loop(&step.action) || closed.levels > MOST_LEVELS || end - closed.head > MOST_STEPS {
            return Ok(None);
        }
        let trips = costs.repeats(&step.action);
        // A search saves nothing of what it finds, so it must not take the lanes from a loop inside.
        for is_search in [false, true].into_iter().filter(|&is_search| !is_search || closed.levels == 0) {
            let batches = (trips / LANES).ceil() * (1.0 + costs.batch(closed.head, step.result, is_search)?.cost);
            let cost = COST_OF_START + batches + if is_search { costs.found * trips * closed.scalar_cost } else { 0.0 };
            if (cost < WORTHWHILE * trips * closed.cost || costs.program.options.is_eager)
                && let Some(way) =
                    if is_search { judge.search(closed.head)? } else { judge.whole(closed.head, trips)? }
            {
                self.ways.truncate(closed.older_ways);
                self.ways.push((label, way));
                return Ok(Some(cost));
            }
        }
        if closed.levels > 0
            && self.ways.len() == closed.older_ways
            && let Some(way) = judge.skewed(closed.head)?
        {
            self.ways.push((label, way));
            return Ok(Some(SKEWED * trips * closed.cost));
        }
        Ok(None)
    }
}
