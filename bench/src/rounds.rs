//! Times a workload in rounds, alone or beside another.
//!
//! Each round has new engines, since where an engine's memory lies, and which forms its loops settle on, can move its
//! time by several percent for as long as it lives. Two sides take the same steps from the same start, so it does not
//! matter if some steps cost more than others. They alternate in short slices, so they meet the same noise.

use fajin::Tier;

use crate::clock::Clock;
use crate::verdict::{FIRST_PAIRS, Judgement, Pair, in_turn, judge, sorted};
use crate::{Precision, Result, Running, Workload};

/// Long enough to refill the caches that the other side has emptied, and short beside a machine's moods.
const SECONDS_IN_A_SLICE: f64 = 0.005;
/// The warm-up, as a share of a round's time. It lets promotion end, and choose each loop's form.
const SHARE_OF_WARM_UP: f64 = 0.25;

/// A first look at a workload. Its times are in seconds.
pub(crate) struct Survey {
    /// With compilation.
    pub first_step: f64,
    /// After the first step.
    pub checksum: Option<String>,
    /// Only good enough to plan rounds with.
    step: f64,
}

impl Survey {
    pub fn of(workload: &Workload, tier: Tier, precision: Precision) -> Result<Self> {
        let (clock, mut running) = (workload.clock(), workload.load(tier)?);
        let first_step = time(&clock, &mut running, 1)?;
        running.check_guess()?;
        let checksum = running.checksum()?;
        let (mut steps, mut total) = (0, 0.0);
        while total < precision.seconds * SHARE_OF_WARM_UP {
            total += time(&clock, &mut running, steps + 1)?;
            steps = 2 * steps + 1;
        }
        Ok(Self { first_step, checksum, step: total / steps as f64 })
    }
}

fn time(clock: &Clock, running: &mut Running, steps: u64) -> Result<f64> {
    clock.time(|| running.run(steps)).map(|time| time.as_secs_f64())
}

/// The counts of steps in a round.
struct Plan {
    warm_up: u64,
    slices: usize,
    steps_in_a_slice: u64,
}

impl Plan {
    fn new(step: f64, precision: Precision) -> Self {
        let steps_in_a_slice = (SECONDS_IN_A_SLICE.min(precision.seconds) / step).ceil();
        Self {
            warm_up: (precision.seconds * SHARE_OF_WARM_UP / step) as u64,
            slices: (precision.seconds / (steps_in_a_slice * step)).ceil() as usize,
            steps_in_a_slice: steps_in_a_slice as u64,
        }
    }

    fn warmed_up(&self, workload: &Workload, tier: Tier) -> Result<Running> {
        let mut running = workload.load(tier)?;
        // Each whole run compiles anew, so there is nothing to warm.
        running.run(if workload.is_whole() { 0 } else { 1 + self.warm_up })?;
        Ok(running)
    }

    fn steps(&self) -> u64 {
        self.slices as u64 * self.steps_in_a_slice
    }
}

/// Seconds for a step in each round, sorted.
pub(crate) fn alone(workload: &Workload, survey: &Survey, tier: Tier, precision: Precision) -> Result<Vec<f64>> {
    let (clock, plan) = (workload.clock(), Plan::new(survey.step, precision));
    let round = |_| Ok(time(&clock, &mut plan.warmed_up(workload, tier)?, plan.steps())? / plan.steps() as f64);
    (0..FIRST_PAIRS).map(round).collect::<Result<Vec<_>>>().map(sorted)
}

/// The old side comes first.
pub(crate) fn side_by_side(
    [old, new]: [&Workload; 2],
    surveys: [&Survey; 2],
    tier: Tier,
    precision: Precision,
) -> Result<Judgement> {
    let (clock, plan) = (new.clock(), Plan::new(surveys[0].step.max(surveys[1].step), precision));
    judge(precision, |round| {
        let (mut old, mut new) = in_turn(round, || plan.warmed_up(old, tier), || plan.warmed_up(new, tier))?;
        let slice = |running: &mut Running| time(&clock, running, plan.steps_in_a_slice);
        // Totals, since a median of slices would miss what a program does only in every tenth step.
        let (mut old_total, mut new_total) = (0.0, 0.0);
        for turn in round..round + plan.slices {
            let (old_time, new_time) = in_turn(turn, || slice(&mut old), || slice(&mut new))?;
            (old_total, new_total) = (old_total + old_time, new_total + new_time);
        }
        Ok(Pair { old: old_total / plan.steps() as f64, new: new_total / plan.steps() as f64 })
    })
}
