//! Finds the fastest form of a loop by timing them in turn, on the stretches of real launches.
//!
//! A form that is clearly behind drops out at once. After a round the winner runs alone, for many times what the round
//! has cost, and then there is another, since the data may have changed.

use std::time::Duration;

use smallvec::SmallVec;

/// How many times as slow as the best a form must be to drop out before a whole launch has been seen.
const CLEARLY_SLOWER: f64 = 1.4;
/// And it must have lost this part of a launch's time, since the first iterations may be unlike the rest.
const LOSS_THAT_TELLS: f64 = 0.03;
/// A loss of so many nanoseconds tells in a launch of any length.
const LONG_LOSS: f64 = 5e6;
/// A form takes over from the last winner only if it needs less than this part of its time.
const CLEARLY_FASTER: f64 = 0.95;
/// Of each form that is still in when a round ends, beside its worst.
const FEWEST_SAMPLES: u32 = 3;
/// Less than so many nanoseconds say more about the clock than about a form.
const LEAST_TIME: f64 = 20_000.0;
/// The rests after the first rounds, and then after any, as multiples of what the round has cost.
const RESTS: [f64; 3] = [10.0, 40.0, 150.0];
const SHORTEST_REST: f64 = 1e6;
/// During a rest, one stretch in so many is timed. It is prime, so that it is not the same one in each launch.
const SAMPLING: u32 = 13;

#[derive(Default)]
pub(super) struct Contest {
    pub winner: usize,
    /// Whether the rest before the rivals are compiled has begun.
    pub has_waited: bool,
    /// Empty during a rest.
    entrants: SmallVec<[Entrant; 4]>,
    turn: u32,
    rounds: usize,
    /// The nanoseconds that the losers of this round have wasted, or that are left of the rest.
    cost: f64,
    iterations: f64,
}

#[derive(Clone, Copy, Default)]
struct Entrant {
    form: usize,
    samples: u32,
    /// The sum of all but the worst, which may have had cold caches or lost its core.
    kept: Sample,
    worst: Sample,
}

#[derive(Clone, Copy, Default)]
struct Sample {
    nanoseconds: f64,
    iterations: f64,
}

impl Sample {
    fn rate(self) -> f64 {
        self.nanoseconds / self.iterations
    }
}

/// What to run the next stretch in.
#[derive(Clone, Copy)]
pub(super) struct Turn {
    pub form: usize,
    pub is_timed: bool,
}

impl Contest {
    pub fn is_due(&self) -> bool {
        self.entrants.is_empty() && self.cost <= 0.0
    }

    /// Has the winner run alone for so long.
    pub fn rest_for(&mut self, time: Duration) {
        self.cost = time.as_nanos() as f64;
    }

    pub fn start_round(&mut self, forms: impl Iterator<Item = usize>) {
        self.entrants = forms.map(|form| Entrant { form, ..Entrant::default() }).collect();
        (self.turn, self.cost, self.iterations) = (0, 0.0, 0.0);
        if self.entrants.len() < 2 {
            (self.entrants, self.cost) = (SmallVec::new(), f64::INFINITY);
        }
    }

    pub fn next_turn(&mut self) -> Turn {
        self.turn = self.turn.wrapping_add(1);
        let (turn, count) = (self.turn as usize, self.entrants.len());
        if count == 0 {
            return Turn {
                form: self.winner,
                is_timed: self.cost.is_finite() && (self.rounds == 0 || self.turn.is_multiple_of(SAMPLING)),
            };
        }
        // The order shifts, so that no form always gets the same stretch of a launch.
        Turn { form: self.entrants[(turn + turn / count) % count].form, is_timed: true }
    }

    /// For a timed turn. `share` is about how many iterations this thread runs in a launch.
    pub fn record(&mut self, form: usize, iterations: u64, time: Duration, share: u64) {
        let mut sample = Sample { nanoseconds: (time.as_nanos() as f64).max(1.0), iterations: iterations as f64 };
        let Some(entrant) = self.entrants.iter_mut().find(|entrant| entrant.form == form) else {
            self.cost -= sample.nanoseconds * f64::from(if self.rounds == 0 { 1 } else { SAMPLING });
            return;
        };
        self.iterations += sample.iterations;
        if entrant.samples == 0 || sample.rate() > entrant.worst.rate() {
            std::mem::swap(&mut sample, &mut entrant.worst);
        }
        entrant.samples += 1;
        entrant.kept.nanoseconds += sample.nanoseconds;
        entrant.kept.iterations += sample.iterations;
        if self.entrants.iter().all(|entrant| entrant.samples > 1) {
            self.judge(share as f64);
        }
    }

    fn judge(&mut self, share: f64) {
        let handicap = |entrant: &Entrant| if entrant.form == self.winner { CLEARLY_FASTER } else { 1.0 };
        let pace = |entrant: &Entrant| entrant.kept.rate() * handicap(entrant);
        let best = *self.entrants.iter().min_by(|a, b| pace(a).total_cmp(&pace(b))).expect("a round has entrants");
        let loss = |sample: Sample| (sample.nanoseconds - sample.iterations * best.kept.rate()).max(0.0);
        let is_measured = |entrant: &Entrant| entrant.samples > FEWEST_SAMPLES && entrant.kept.nanoseconds > LEAST_TIME;
        let is_over = self.iterations >= share && self.entrants.iter().all(is_measured);
        let telling = (LOSS_THAT_TELLS * share * best.kept.rate()).clamp(LEAST_TIME, LONG_LOSS);
        self.entrants.retain(|entrant| {
            // One sample may be of a stretch that is heavier than its neighbours.
            let margin = CLEARLY_SLOWER.powi(if entrant.samples > 2 { 1 } else { 3 });
            let is_behind = entrant.kept.rate() > margin * best.kept.rate() && loss(entrant.kept) > telling;
            let stays = entrant.form == best.form || !(is_over || is_behind);
            self.cost += if stays {
                0.0
            } else {
                loss(entrant.kept) * f64::from(entrant.samples) / f64::from(entrant.samples - 1)
            };
            stays
        });
        if self.entrants.len() == 1 {
            self.entrants.clear();
            self.cost = (self.cost * RESTS[self.rounds.min(RESTS.len() - 1)])
                .max(SHORTEST_REST * (1 + self.rounds.min(20)) as f64);
            (self.winner, self.rounds) = (best.form, self.rounds + 1);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const STRETCHES: u64 = 64;

    /// Gives the nanoseconds that the launches take, where `cost` has those of a form in a stretch.
    fn run(contest: &mut Contest, launches: u64, cost: impl Fn(usize, u64) -> u64) -> u64 {
        let stretch = |number| {
            if contest.is_due() {
                contest.start_round(0..3);
            }
            let Turn { form, is_timed } = contest.next_turn();
            let time = cost(form, number % STRETCHES);
            if is_timed {
                contest.record(form, 256, Duration::from_nanos(time), 256 * STRETCHES);
            }
            time
        };
        (0..launches * STRETCHES).map(stretch).sum()
    }

    #[test]
    fn the_fastest_form_wins_at_little_cost_and_loses_when_the_data_changes() {
        let mut contest = Contest::default();
        let total = run(&mut contest, 1000, |form, stretch| [30_000, 10_000, 200_000][form] + 100 * stretch);
        assert_eq!(contest.winner, 1);
        assert!(total < 1000 * STRETCHES * 13_150 * 103 / 100, "{total}");
        run(&mut contest, 100, |form, _| [30_000, 90_000, 20_000][form]);
        assert_eq!(contest.winner, 2);
    }

    #[test]
    fn light_first_stretches_do_not_decide() {
        let mut contest = Contest::default();
        run(
            &mut contest,
            2,
            |form, stretch| if stretch < 16 { [500, 2000, 2000][form] } else { [90_000, 70_000, 99_000][form] },
        );
        assert_eq!(contest.winner, 1);
    }
}
