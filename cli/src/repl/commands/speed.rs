//! `:tier`, `:time` and `:profile`.

use std::io::{self, Write};
use std::time::{Duration, Instant};

use fajin_script::Interp;
use fajin_script::session::prompt::Statement;
use fajin_vm::Tier;

use crate::repl::failure::{Failure, Outcome};
use crate::repl::session::Session;
use crate::repl::table;

const TIERS: [(&str, Tier); 3] = [("auto", Tier::Auto), ("interp", Tier::Interpreter), ("jit", Tier::Jit)];

/// Steady runs go on for so long on each tier, or until there have been so many.
const TIME_PER_TIER: Duration = Duration::from_millis(200);
const MOST_RUNS: usize = 1000;

pub fn tier(session: &mut Session, argument: &str) -> Outcome {
    if !argument.is_empty() {
        let unknown = || Failure::Refused(format!("there is no tier `{argument}`; choose `auto`, `interp` or `jit`"));
        let (_, tier) = TIERS.into_iter().find(|(name, _)| *name == argument).ok_or_else(unknown)?;
        session.engine.with_interp(|interp| interp.switch_tier(tier))?;
    }
    let current = session.engine.with_interp(|interp| Ok(interp.tier()))?;
    let mut named = TIERS.iter().filter(|(_, tier)| *tier == current);
    Ok(named.try_for_each(|(name, _)| writeln!(io::stdout(), "tier: {name}"))?)
}

pub fn time(session: &mut Session, code: &str) -> Outcome {
    let no_jit = session.engine.instruction_set().err().map(String::from);
    let mut rows = vec![["tier", "first call", "steady", "runs"].map(String::from)];
    let (input, transcript) = (session.name_input(), &mut session.transcript);
    session.engine.with_interp(|interp| {
        let statements = interp.parse_input(&input, code)?;
        let mut runs = 0;
        let outcome = TIERS.into_iter().filter(|(_, tier)| *tier != Tier::Jit || no_jit.is_none()).try_for_each(
            |(name, tier)| {
                let mut times = Vec::new();
                let outcome = interp.afresh_on(tier, |interp| measure(interp, &statements, &mut times));
                runs += times.len();
                outcome.map(|()| rows.push(row(name, times)))
            },
        );
        transcript.repeat(&statements, runs);
        outcome
    })?;
    table::print(&rows)?;
    Ok(no_jit.iter().try_for_each(|reason| writeln!(io::stdout(), "no native code: {reason}"))?)
}

/// Adds the time of each run that works. There are at least two, if none fails.
fn measure(interp: &mut Interp, statements: &[Statement], times: &mut Vec<Duration>) -> fajin_script::Result<()> {
    let mut steady = Duration::ZERO;
    while steady < TIME_PER_TIER && times.len() < MOST_RUNS {
        let started = Instant::now();
        statements.iter().try_for_each(|statement| interp.run_statement(statement).map(drop))?;
        let time = started.elapsed();
        steady += if times.is_empty() { Duration::ZERO } else { time };
        times.push(time);
    }
    Ok(())
}

/// The steady time is the median of the later half, by when `auto` has promoted what it will.
fn row(tier: &str, mut times: Vec<Duration>) -> [String; 4] {
    let (first, runs) = (times[0], times.len());
    let later = &mut times[runs / 2..];
    later.sort();
    [tier.into(), format!("{first:.2?}"), format!("{:.2?}", later[later.len() / 2]), runs.to_string()]
}

pub fn profile(session: &mut Session, code: &str) -> Outcome {
    let earlier = session.engine.with_interp(|interp| Ok(interp.start_own_profile()))?;
    let started = Instant::now();
    let outcome = session.run_code(code);
    let elapsed = started.elapsed();
    session.forget_interrupt();
    let recorded = session.engine.with_interp(|interp| Ok(interp.end_own_profile(earlier)))?;
    // What ran before an error or a Ctrl-C is worth seeing too.
    match recorded.filter(|profile| profile.kernels().next().is_some()) {
        Some(profile) => crate::profile::report(&profile, elapsed, &mut io::stdout())?,
        None if outcome.is_ok() => writeln!(io::stdout(), "no kernel ran")?,
        None => {}
    }
    outcome
}
