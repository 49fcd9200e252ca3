//! Makes a failing kernel small, by dropping and lowering its choices for as long as it still fails.

use std::time::{Duration, Instant};

use crate::choices::Choices;

const PATIENCE: Duration = Duration::from_secs(30);

/// `fails` uses up the choices that it is given.
pub fn shrink(mut best: Choices, mut fails: impl FnMut(&mut Choices) -> bool) -> Choices {
    let started = Instant::now();
    let mut attempt = |best: &mut Choices, span: std::ops::Range<usize>, replacement: &[u32]| {
        let mut trial = Choices::given([&best.made[..span.start], replacement, &best.made[span.end..]].concat());
        let is_better = started.elapsed() < PATIENCE
            && fails(&mut trial)
            && (trial.made.len(), &trial.made) < (best.made.len(), &best.made);
        if is_better {
            *best = trial;
        }
        is_better
    };
    loop {
        let (before, mut number) = (best.made.clone(), 0);
        while let Some(span) = best.spans.get(number).cloned() {
            let parts = best.spans[number + 1..].iter().take_while(|part| part.start < span.end).take(6);
            let simpler = [vec![], vec![0], vec![0; 2], vec![0; 3]].into_iter();
            let replacements: Vec<_> = simpler.chain(parts.map(|part| best.made[part.clone()].to_vec())).collect();
            number +=
                usize::from(!replacements.iter().any(|replacement| attempt(&mut best, span.clone(), replacement)));
        }
        let mut position = 0;
        while let Some(&choice) = best.made.get(position) {
            let mut lower = [0, choice / 2].into_iter().filter(|&lower| lower < choice);
            position += usize::from(!lower.any(|lower| attempt(&mut best, position..position + 1, &[lower])));
        }
        if best.made == before {
            return best;
        }
    }
}
