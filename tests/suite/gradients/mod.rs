//! Seeded random programs in `f64`, whose derivative along a random direction must come out the same in reverse mode,
//! in forward mode and by central differences.

mod expressions;
mod program;
mod statements;

use fajin::{Options, Tier};

use crate::harness::{on_each_isa, options, run, stressed};

const PROGRAMS: u64 = 80;
/// The distance between the points at which a program samples its loss.
const STEP: f64 = 1e-6;
/// Both are relative to the size of the sums that are compared.
const BETWEEN_MODES: f64 = 1e-10;
const FROM_DIFFERENCES: f64 = 1e-6;

#[derive(Debug)]
struct Measured {
    reverse: f64,
    /// The sum of the magnitudes of the terms of `reverse`.
    size: f64,
    forward: f64,
    /// The loss as each mode left it.
    losses: [f64; 2],
    /// The loss at -2, -1, 0, 1 and 2 steps along the direction.
    samples: [f64; 5],
}

#[derive(PartialEq)]
enum Verdict {
    Agrees,
    /// A kink or a jump lies among the samples, so only the two modes were compared.
    Rough,
    /// The loss does not depend on the input.
    Flat,
}

impl Measured {
    fn parse(output: &str) -> Option<Self> {
        let numbers: Vec<f64> = output.split_whitespace().map(|word| word.parse().ok()).collect::<Option<_>>()?;
        let (&[reverse, size, taped, forward, dual], samples) = numbers.split_first_chunk()?;
        Some(Self { reverse, size, forward, losses: [taped, dual], samples: samples.try_into().ok()? })
    }

    fn judge(&self) -> Result<Verdict, &'static str> {
        let [far_left, left, middle, right, far_right] = self.samples;
        let scale = 1.0 + self.size + middle.abs();
        let is_near = |a: f64, b: f64, tolerance: f64| (a - b).abs() <= tolerance * scale;
        if !scale.is_finite() || !is_near(self.reverse, self.forward, BETWEEN_MODES) {
            return Err("the two modes differ");
        }
        // Judged from the samples alone, so that a wrong gradient cannot excuse itself.
        let third_differences =
            [right - 3.0 * (middle - left) - far_left, far_right - 3.0 * (right - middle) - left].map(f64::abs);
        if third_differences.iter().any(|difference| difference / STEP > 0.1 * FROM_DIFFERENCES * (1.0 + middle.abs()))
        {
            return Ok(Verdict::Rough);
        }
        if !self.losses.iter().all(|&loss| is_near(loss, middle, BETWEEN_MODES)) {
            return Err("a mode changes the loss");
        }
        if !is_near(self.reverse, (right - left) / (2.0 * STEP), FROM_DIFFERENCES) {
            return Err("both modes differ from central differences");
        }
        Ok(if self.size == 0.0 { Verdict::Flat } else { Verdict::Agrees })
    }
}

fn check(seed: u64, options: &Options) -> Verdict {
    let source = program::generate(seed, STEP);
    let run = run(options.clone(), &source);
    let problem = match (run.result, Measured::parse(&run.output)) {
        (Err(error), _) => error.to_string(),
        (_, Some(measured)) if run.warnings.is_empty() => match measured.judge() {
            Ok(verdict) => return verdict,
            Err(problem) => format!("{problem}: {measured:?}"),
        },
        _ => format!("it printed\n{}{}", run.output, run.warnings),
    };
    panic!("{source}\nseed {seed}, {:?}, {:?}, on {:?} threads: {problem}", options.tier, options.isa, options.threads)
}

#[test]
fn reverse_mode_forward_mode_and_differences_agree() {
    let mut configurations = vec![options(Tier::Interpreter, 1), stressed(Tier::Interpreter), stressed(Tier::Auto)];
    configurations.extend([options(Tier::Jit, 1), stressed(Tier::Jit)].into_iter().flat_map(on_each_isa));
    let factor: u64 = std::env::var("FAJIN_SEED_FACTOR").map_or(1, |factor| factor.parse().unwrap());
    let turns = (0..PROGRAMS * factor).zip(configurations.iter().cycle());
    let verdicts: Vec<_> = turns.map(|(seed, options)| check(seed, options)).collect();
    let [rough, flat] = [Verdict::Rough, Verdict::Flat].map(|kind| verdicts.iter().filter(|&v| *v == kind).count());
    let summary = format!("of {} programs, {rough} were rough and {flat} flat", verdicts.len());
    println!("{summary}");
    assert!(10 * (rough + flat) <= verdicts.len(), "{summary}");
}
