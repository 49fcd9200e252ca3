//! Compares the running benchmark with another build of it, which may be any executable of Criterion's.
//!
//! Each time is that of a short run in a new process, and the two builds take turns.

use std::ffi::OsString;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use serde::Deserialize;

use super::role::SIDE;
use crate::error::error;
use crate::table::Table;
use crate::verdict::{Pair, in_turn, judge, sorted};
use crate::{Conclusion, Error, Precision, Result};

pub(super) struct Build {
    pub executable: PathBuf,
    pub saved_programs: Option<PathBuf>,
}

/// Criterion's `sample.json`.
#[derive(Deserialize)]
struct Samples {
    iters: Vec<f64>,
    /// In nanoseconds.
    times: Vec<f64>,
}

pub(super) fn this_executable() -> Result<PathBuf> {
    env::current_exe().map_err(|cause| error!("cannot find the benchmark's executable: {cause}"))
}

impl Build {
    pub fn at(executable: &Path) -> Self {
        Self { executable: executable.into(), saved_programs: None }
    }

    /// Gives what it printed, and the folder of its results.
    fn run(&self, arguments: impl IntoIterator<Item = OsString>) -> Result<(String, tempfile::TempDir)> {
        let home = tempfile::tempdir().map_err(Error::cannot("make a folder in", &env::temp_dir()))?;
        let mut command = Command::new(&self.executable);
        command.args(arguments).env("CRITERION_HOME", home.path()).env_remove("CARGO_CRITERION_PORT");
        command.env(SIDE, self.saved_programs.as_deref().unwrap_or(Path::new("")));
        let output = command.output().map_err(Error::cannot("run", &self.executable))?;
        if !output.status.success() {
            let (executable, errors) = (self.executable.display(), String::from_utf8_lossy(&output.stderr));
            return Err(error!("{executable} failed ({})\n{}", output.status, errors.trim_end()));
        }
        Ok((String::from_utf8_lossy(&output.stdout).into(), home))
    }

    fn names(&self, selection: impl IntoIterator<Item = OsString>) -> Result<Vec<String>> {
        let (listing, _) = self.run(["--list".into()].into_iter().chain(selection))?;
        Ok(listing.lines().filter_map(|line| line.strip_suffix(": benchmark")).map(String::from).collect())
    }

    /// Seconds for an iteration. Noise only ever adds time, so this is the lower quartile of the samples.
    fn measure(&self, name: &str, seconds: f64) -> Result<f64> {
        let timing = format!("--warm-up-time {} --measurement-time {seconds} --sample-size 10", seconds / 4.0);
        let rest = ["--bench", "--nresamples", "1001", "--noplot", "--exact", "--", name];
        let (_, home) = self.run(timing.split(' ').chain(rest).map(OsString::from))?;
        let samples = find_samples(home.path()).filter(|samples| !samples.times.is_empty());
        let Samples { iters, times } = samples.ok_or_else(|| error!("Criterion gave no samples for {name}"))?;
        let times = sorted(times.iter().zip(iters).map(|(time, count)| time / count * 1e-9));
        Ok(times[times.len() / 4])
    }
}

/// Criterion makes the folders' names from the benchmark's, in a way of its own.
fn find_samples(folder: &Path) -> Option<Samples> {
    match fs::read(folder.join("new/sample.json")) {
        Ok(json) => serde_json::from_slice(&json).ok(),
        Err(_) => folder.read_dir().ok()?.flatten().find_map(|entry| find_samples(&entry.path())),
    }
}

/// Takes the benchmarks that this process's arguments select.
pub(super) fn compare(old: &Build, precision: Precision, out: &mut dyn Write) -> Result<Conclusion> {
    let new = Build::at(&this_executable()?);
    let (names, known) = (new.names(env::args_os().skip(1))?, old.names(["--bench".into()])?);
    if !names.iter().any(|name| known.contains(name)) {
        return Err(error!("the filter selects no benchmark that both builds have"));
    }
    writeln!(out, "running this build in turn with {}", old.executable.display())?;
    let table = Table::start("benchmark", names.iter().map(String::as_str), out)?;
    let mut conclusion = Conclusion::Passed;
    for name in &names {
        let side = |build: &Build| build.measure(name, precision.seconds);
        let measure = |turn| in_turn(turn, || side(old), || side(&new)).map(|(old, new)| Pair { old, new });
        let judgement = known.contains(name).then(|| judge(precision, measure)).transpose()?;
        table.row(name, judgement.as_ref(), out)?;
        conclusion = judgement.map_or(conclusion, |judgement| conclusion.max(judgement.conclusion()));
    }
    Ok(conclusion)
}
