//! Verdicts on a simulated machine. Nothing is timed.

use std::cell::RefCell;

use super::*;

/// It has jitter, runs that something interrupts, and spells in which everything takes 40% longer.
struct Machine {
    random: fastrand::Rng,
    jitter: f64,
    is_busy: bool,
}

impl Machine {
    fn run(&mut self, time: f64) -> f64 {
        self.is_busy ^= self.random.f64() < 0.05;
        let interruption = if self.random.f64() < 0.1 { 1.2 + 1.8 * self.random.f64() } else { 1.0 };
        let normal = (0..12).map(|_| self.random.f64()).sum::<f64>() - 6.0;
        time * (self.jitter * normal).exp() * interruption * if self.is_busy { 1.4 } else { 1.0 }
    }
}

/// `run` is told whether it is the new side's turn.
fn verdict(run: impl FnMut(bool) -> f64) -> Verdict {
    let run = RefCell::new(run);
    let side = |is_new| Ok(run.borrow_mut()(is_new));
    let measure = |turn| in_turn(turn, || side(false), || side(true)).map(|(old, new)| Pair { old, new });
    judge(Precision::default(), measure).unwrap().verdict
}

fn in_a_thousand(expected: Verdict, ratio: f64, jitter: f64) -> usize {
    let machines = (0..1000).map(|seed| Machine { random: fastrand::Rng::with_seed(seed), jitter, is_busy: false });
    let verdicts = machines.map(|mut machine| verdict(|is_new| machine.run(if is_new { ratio } else { 1.0 })));
    verdicts.filter(|&verdict| verdict == expected).count()
}

#[test]
fn unchanged_code_passes() {
    assert_eq!(in_a_thousand(Verdict::Slower, 1.0, 0.03), 0);
    assert!(in_a_thousand(Verdict::Slower, 1.0, 0.15) <= 3);
}

#[test]
fn fifteen_percent_is_caught() {
    assert!(in_a_thousand(Verdict::Slower, 1.15, 0.03) > 970);
    assert!(in_a_thousand(Verdict::Faster, 1.0 / 1.15, 0.03) > 970);
}

#[test]
fn a_change_below_the_threshold_passes() {
    assert_eq!(in_a_thousand(Verdict::Slower, 1.04, 0.001), 0);
}

#[test]
fn a_change_within_the_noise_is_unclear() {
    let mut times = [0.9, 1.2, 1.5].into_iter().cycle();
    assert_eq!(verdict(|is_new| if is_new { times.next().unwrap() } else { 1.0 }), Verdict::Unclear);
}

#[test]
fn a_suspect_is_judged_on_new_pairs_alone() {
    let mut times = [2.0; FIRST_PAIRS].into_iter();
    assert_eq!(verdict(|is_new| if is_new { times.next().unwrap_or(1.0) } else { 1.0 }), Verdict::Same);
}

#[test]
fn a_steady_drift_favours_neither_side() {
    let mut times = (0..).map(|run| 1.1f64.powi(run));
    assert_eq!(verdict(|_| times.next().unwrap()), Verdict::Same);
}

#[test]
fn the_interval_is_the_sign_tests() {
    let interval = |count| median_interval(&sorted((1..=count).map(f64::from)));
    assert_eq!([interval(12), interval(24), interval(3)], [(1.0, 12.0), (5.0, 20.0), (0.0, f64::INFINITY)]);
}
