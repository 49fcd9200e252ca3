//! Workloads in `cargo bench`. Criterion times and reports them; the verdict that sets the exit status is ours.
//!
//! A slowdown may lie in the kernels, in the Rust around them or in fajin, so here a baseline is a whole build: the
//! benchmark's executable, and the programs that it read.

mod builds;
mod role;
mod saved;

use std::collections::BTreeSet;
use std::io;
use std::process::ExitCode;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering};

use criterion::Criterion;
use parking_lot::Mutex;

use self::builds::Build;
use self::role::{Role, Task};
use crate::error::error;
use crate::workload::name_of;
use crate::{Conclusion, Request, Result, Workload, or_exit};

/// Benchmarks are given only a `Criterion`, which has no room for these.
static ROLE: OnceLock<Role> = OnceLock::new();
static NAMES: Mutex<BTreeSet<String>> = Mutex::new(BTreeSet::new());
static IS_A_FILE_SLOWER: AtomicBool = AtomicBool::new(false);

/// The `main` of a benchmark, in place of `criterion_main!`. It takes Criterion's own arguments.
///
/// With `--save-baseline NAME` it also keeps this build. With `--baseline NAME` it ends by running that build in turn
/// with this one, for each benchmark that `benchmarks` adds, be it a [`Workload`] or not. The status is 1 if one is
/// slower, and 2 for an error.
pub fn run(criterion: Criterion, benchmarks: impl FnOnce(&mut Criterion)) -> ExitCode {
    let mut criterion = criterion.configure_from_args();
    let role = ROLE.get_or_init(|| or_exit(Role::of_this_process()));
    let run_criterion = || {
        benchmarks(&mut criterion);
        criterion.final_summary();
        if IS_A_FILE_SLOWER.load(Ordering::Relaxed) { Conclusion::Slower } else { Conclusion::Passed }
    };
    perform(role, run_criterion).map_or_else(|error| error.report().into(), ExitCode::from)
}

fn perform(role: &Role, run_criterion: impl FnOnce() -> Conclusion) -> Result<Conclusion> {
    match &role.task {
        Task::Nothing | Task::Time | Task::Replay(_) => Ok(run_criterion()),
        Task::Save(saved) => {
            let draft = saved.start_draft()?;
            let conclusion = run_criterion();
            saved.replace_with(&draft).map(|()| conclusion)
        }
        Task::CompareWithSaved(saved) => {
            let old = saved.open()?;
            let conclusion = run_criterion();
            Ok(conclusion.max(builds::compare(&old, role.precision, &mut io::stdout())?))
        }
        Task::CompareWithBuild(executable) => {
            builds::compare(&Build::at(executable), role.precision, &mut io::stdout())
        }
    }
}

impl Workload {
    /// Adds a benchmark for each tier, as `NAME/TIER`, or as `NAME` if [`Self::tiers`] chose just one.
    ///
    /// Nothing is loaded unless Criterion's filter selects it. If the program fails, the process ends with status 2.
    /// Baselines that fail a run, and [`Self::against`], need [`run`] as the benchmark's `main`.
    pub fn bench(&self, criterion: &mut Criterion) {
        or_exit(self.try_bench(criterion, ROLE.get().unwrap_or(&Role::default())));
    }

    fn try_bench(&self, criterion: &mut Criterion, role: &Role) -> Result<()> {
        if !NAMES.lock().insert(self.name()) {
            return Err(error!("two workloads are called `{}`: give one another name with `named`", self.name()));
        }
        if let Task::Replay(saved) = &role.task {
            saved.version_of(self)?.inspect(|old| _ = old.add_to(criterion));
            return Ok(());
        }
        let selected = self.add_to(criterion);
        if selected.is_empty() {
            return Ok(());
        }
        if let Task::Save(saved) = &role.task {
            saved.add_to_draft(self)?;
        }
        if self.old_file.is_some() && !matches!(role.task, Task::Nothing) {
            let request = Request { precision: role.precision, ..Request::default() };
            let conclusion = self.clone().tiers(selected).report(&request, &mut io::stdout())?;
            IS_A_FILE_SLOWER.fetch_or(conclusion == Conclusion::Slower, Ordering::Relaxed);
        }
        Ok(())
    }

    /// Gives the tiers that Criterion ran.
    fn add_to(&self, criterion: &mut Criterion) -> Vec<fajin::Tier> {
        let (clock, mut selected) = (self.clock(), self.chosen_tiers());
        selected.retain(|&tier| {
            let name = if self.tiers.len() == 1 { self.name() } else { format!("{}/{}", self.name(), name_of(tier)) };
            let start = || self.start(tier).and_then(|running| running.check_guess().map(|()| running));
            let mut running = None;
            criterion.bench_function(&name, |bencher| {
                let running = running.get_or_insert_with(|| or_exit(start()));
                bencher.iter_custom(|steps| or_exit(clock.time(|| running.run(steps))));
            });
            running.is_some()
        });
        selected
    }
}
