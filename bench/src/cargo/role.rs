//! What a benchmark's process has been asked to do, by Criterion's arguments and by the environment.

use std::env;
use std::path::PathBuf;

use super::saved::SavedBuild;
use crate::error::error;
use crate::{Precision, Result};

/// Set for each side of a comparison of builds: to the folder of its saved programs, or to nothing for those on disk.
pub(super) const SIDE: &str = "FAJIN_BENCH_SIDE";

#[derive(Default)]
pub(super) struct Role {
    pub task: Task,
    pub precision: Precision,
}

#[derive(Default)]
pub(super) enum Task {
    /// Nothing but what Criterion does, as when it only lists or tests.
    #[default]
    Nothing,
    /// Criterion times, and a workload that names an older file is compared with it.
    Time,
    Save(SavedBuild),
    CompareWithSaved(SavedBuild),
    CompareWithBuild(PathBuf),
    /// This is the saved executable, and it runs the saved programs.
    Replay(SavedBuild),
}

impl Role {
    pub fn of_this_process() -> Result<Self> {
        let mut precision = Precision::default();
        let settings =
            [("FAJIN_BENCH_THRESHOLD", &mut precision.threshold), ("FAJIN_BENCH_SECONDS", &mut precision.seconds)];
        for (variable, setting) in settings {
            if let Ok(text) = env::var(variable) {
                *setting = Precision::parse(&text).map_err(|reason| error!("{variable} is `{text}`: {reason}"))?;
            }
        }
        let arguments = env::args_os().skip(1).map(|argument| argument.to_string_lossy().into_owned());
        Ok(Self { task: task(&Vec::from_iter(arguments.take_while(|argument| argument != "--")))?, precision })
    }
}

/// Criterion has checked the arguments, but does not tell what it found.
fn task(arguments: &[String]) -> Result<Task> {
    let has = |flag: &str| arguments.iter().any(|argument| argument.split('=').next() == Some(flag));
    let named =
        |flags: &[&str]| flags.iter().find_map(|flag| value_of(flag, arguments)).map(SavedBuild::named).transpose();
    if let Some(folder) = env::var_os(SIDE) {
        return Ok(if folder.is_empty() { Task::Nothing } else { Task::Replay(SavedBuild::at(folder.into())) });
    }
    if !has("--bench") || ["--list", "--test", "--profile-time", "--load-baseline"].into_iter().any(has) {
        return Ok(Task::Nothing);
    }
    if let Some(executable) = env::var_os("FAJIN_BENCH_AGAINST") {
        return Ok(Task::CompareWithBuild(executable.into()));
    }
    let lenient = named(&["--baseline-lenient"])?.filter(SavedBuild::exists);
    let comparison = named(&["--baseline", "-b"])?.or(lenient).map(Task::CompareWithSaved);
    Ok(comparison.or(named(&["--save-baseline", "-s"])?.map(Task::Save)).unwrap_or(Task::Time))
}

fn value_of<'a>(flag: &str, arguments: &'a [String]) -> Option<&'a str> {
    arguments.iter().enumerate().find_map(|(index, argument)| match argument.strip_prefix(flag)? {
        "" => arguments.get(index + 1).map(String::as_str),
        rest => rest.strip_prefix('=').or(Some(rest).filter(|_| !flag.starts_with("--"))),
    })
}
