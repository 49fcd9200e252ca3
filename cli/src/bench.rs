//! `fajin bench`.

use std::io;
use std::path::PathBuf;
use std::process::ExitCode;

use clap::Args;
use fajin_bench::{Precision, Request, Workload};
use fajin_gui::Display;

use crate::settings::Settings;

#[derive(Args)]
#[command(
    mut_arg("tier", |tier| tier.help("Time only this tier [default: each in turn]")),
    mut_arg("threads", |threads| threads.help("Threads for parallel loops [default: 1]")),
    after_help = "If the file defines setup() and step(), step() is timed, and otherwise a whole run.\n\
                  The exit status is 1 for a slowdown and 2 for an error."
)]
pub struct Bench {
    /// Time a kernel or a function by its name, or a call such as 'blur(image, 3)'
    #[arg(long, value_name = "CODE")]
    entry: Option<String>,
    /// A function's name or Python, to run before the entry [default: the file's setup(), if it has one]
    #[arg(long, value_name = "CODE")]
    setup: Option<String>,
    /// Time whole runs, even if the file defines setup() and step()
    #[arg(long, conflicts_with_all = ["entry", "setup"])]
    whole: bool,
    /// Save the program and its times as a baseline, unless it is slower than what it is compared with
    #[arg(long, value_name = "NAME")]
    save_baseline: Option<String>,
    /// Compare with a saved baseline
    #[arg(long, value_name = "NAME")]
    baseline: Option<String>,
    /// Compare with an older version in another file
    #[arg(long, value_name = "OLD_FILE", conflicts_with = "baseline")]
    against: Option<PathBuf>,
    /// Where baselines are kept
    #[arg(long, value_name = "FOLDER", default_value_os_t = Request::default().folder)]
    baselines: PathBuf,
    /// The least change that counts
    #[arg(long, value_name = "PERCENT", value_parser = Precision::parse, default_value_t = Precision::default().threshold)]
    threshold: f64,
    /// For how long each side is timed in one round
    #[arg(long, value_parser = Precision::parse, default_value_t = Precision::default().seconds)]
    seconds: f64,
    /// End a program that draws when it has shown so many frames. No window opens
    #[arg(long, value_name = "N", default_value_t = 10, value_parser = clap::value_parser!(u64).range(1..))]
    frames: u64,
    #[command(flatten)]
    settings: Settings,
    /// The program's source
    file: PathBuf,
    /// Passed to the program in `sys.argv`
    #[arg(last = true)]
    args: Vec<String>,
}

pub fn run(bench: Bench) -> ExitCode {
    let mut request = Request::default();
    (request.precision.threshold, request.precision.seconds) = (bench.threshold, bench.seconds);
    let workload = workload(&bench);
    (request.baseline, request.save, request.folder) = (bench.baseline, bench.save_baseline, bench.baselines);
    workload.report(&request, &mut io::stdout()).map_or_else(|error| error.report().into(), ExitCode::from)
}

fn workload(bench: &Bench) -> Workload {
    let (mut options, frames) = (bench.settings.options(), bench.frames);
    options.arguments.clone_from(&bench.args);
    let mut workload =
        Workload::file(&bench.file).options(options).tiers(bench.settings.tier()).prepare(move |engine| {
            engine.with_interp(|interp| {
                fajin_gui::install(interp, &Display::new(Some(frames), None));
                Ok(())
            })
        });
    if let Some(entry) = &bench.entry {
        workload = workload.entry(entry);
    }
    if let Some(setup) = &bench.setup {
        workload = workload.setup(setup);
    }
    if let Some(old_file) = &bench.against {
        workload = workload.against(old_file);
    }
    if bench.whole { workload.whole() } else { workload }
}
