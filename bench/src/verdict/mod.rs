//! Decides from pairs of times whether something has become slower.
//!
//! A few pairs are enough to clear what has not changed. A suspect is judged on new pairs alone, by a sign test, which
//! holds for any distribution of noise.

use std::process::ExitCode;

use crate::Result;

pub(crate) const FIRST_PAIRS: usize = 5;
/// A suspect gets this many more at a time, until the verdict is clear.
const PAIRS_IN_A_BATCH: usize = 12;
const MOST_BATCHES: usize = 4;
/// For each look at the pairs: the chance that the true ratio is beyond one end of its interval.
const RISK: f64 = 0.001;

/// How closely a comparison looks.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Precision {
    /// The least change that counts, in percent.
    pub threshold: f64,
    /// For how long each side is timed in one round.
    pub seconds: f64,
}

impl Default for Precision {
    fn default() -> Self {
        Self { threshold: 5.0, seconds: 0.2 }
    }
}

impl Precision {
    /// Reads either setting from a user's text.
    pub fn parse(text: &str) -> Result<f64, &'static str> {
        text.parse().ok().filter(|&number| number > 0.0 && number <= 1e6).ok_or("expected a number above 0, up to 1e6")
    }
}

/// What a whole run found. As an [`ExitCode`], a slowdown is 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[must_use]
pub enum Conclusion {
    /// Nothing is surely slower, or nothing was compared.
    Passed,
    /// Something is slower, beyond the threshold and the noise.
    Slower,
}

impl From<Conclusion> for ExitCode {
    fn from(conclusion: Conclusion) -> Self {
        u8::from(conclusion == Conclusion::Slower).into()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Verdict {
    Slower,
    Faster,
    Same,
    /// Beyond the threshold, but within the noise.
    Unclear,
}

/// Seconds for a step of each side, taken so close together that they met the same noise.
#[derive(Clone, Copy)]
pub(crate) struct Pair {
    pub old: f64,
    pub new: f64,
}

/// The medians of the pairs that decided.
pub(crate) struct Judgement {
    pub times: Pair,
    pub ratio: f64,
    pub pairs: usize,
    pub verdict: Verdict,
}

impl Judgement {
    fn of(pairs: &[Pair], verdict: Verdict) -> Self {
        let side = |time: fn(&Pair) -> f64| median(&sorted(pairs.iter().map(time)));
        let times = Pair { old: side(|pair| pair.old), new: side(|pair| pair.new) };
        Self { times, ratio: median(&ratios(pairs)), pairs: pairs.len(), verdict }
    }

    pub fn conclusion(&self) -> Conclusion {
        if self.verdict == Verdict::Slower { Conclusion::Slower } else { Conclusion::Passed }
    }
}

/// Each side goes first in every other turn, so that a drift favours neither.
pub(crate) fn in_turn<T>(
    turn: usize,
    old: impl FnOnce() -> Result<T>,
    new: impl FnOnce() -> Result<T>,
) -> Result<(T, T)> {
    if turn.is_multiple_of(2) {
        Ok((old()?, new()?))
    } else {
        let new = new()?;
        Ok((old()?, new))
    }
}

/// `measure` is given the number of its turn.
pub(crate) fn judge(precision: Precision, mut measure: impl FnMut(usize) -> Result<Pair>) -> Result<Judgement> {
    let (limit, margin) = (1.0 + precision.threshold / 100.0, 1.0 + precision.threshold / 200.0);
    let is_within = |bound: f64, pairs: &[Pair]| (1.0 / bound..=bound).contains(&median(&ratios(pairs)));
    let mut pairs = (0..FIRST_PAIRS).map(&mut measure).collect::<Result<Vec<_>>>()?;
    if is_within(margin, &pairs) {
        return Ok(Judgement::of(&pairs, Verdict::Same));
    }
    pairs.clear();
    for _ in 0..MOST_BATCHES {
        for turn in 0..PAIRS_IN_A_BATCH {
            pairs.push(measure(turn)?);
        }
        let ratios = ratios(&pairs);
        let (ratio, (low, high)) = (median(&ratios), median_interval(&ratios));
        if ratio > limit && low > margin {
            return Ok(Judgement::of(&pairs, Verdict::Slower));
        }
        if ratio < 1.0 / limit && high < 1.0 / margin {
            return Ok(Judgement::of(&pairs, Verdict::Faster));
        }
        if is_within(margin, &pairs) {
            break;
        }
    }
    Ok(Judgement::of(&pairs, if is_within(limit, &pairs) { Verdict::Same } else { Verdict::Unclear }))
}

fn ratios(pairs: &[Pair]) -> Vec<f64> {
    sorted(pairs.iter().map(|pair| pair.new / pair.old))
}

pub(crate) fn sorted(values: impl IntoIterator<Item = f64>) -> Vec<f64> {
    let mut values = Vec::from_iter(values);
    values.sort_by(f64::total_cmp);
    values
}

pub(crate) fn median(sorted: &[f64]) -> f64 {
    sorted[(sorted.len() - 1) / 2].midpoint(sorted[sorted.len() / 2])
}

/// The sign test's bounds on the median.
fn median_interval(sorted: &[f64]) -> (f64, f64) {
    let count = sorted.len();
    // The chances that exactly, and at most, `outside` values are below the true median.
    let mut exactly = 0.5f64.powi(count as i32);
    let (mut at_most, mut outside) = (exactly, 0);
    while at_most <= RISK {
        outside += 1;
        exactly *= (count + 1 - outside) as f64 / outside as f64;
        at_most += exactly;
    }
    if outside == 0 { (0.0, f64::INFINITY) } else { (sorted[outside - 1], sorted[count - outside]) }
}

#[cfg(test)]
mod tests;
