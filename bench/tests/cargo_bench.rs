//! What a user's `cargo bench` does. This executable is the tests, and given `--bench`, the benchmark that they run.
//!
//! A slower version does a thousand times the work, and only ten times counts, so no result depends on the machine.

use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};
use std::{env, fs};

use fajin::Tier;
use fajin_bench::Workload;
use fajin_bench::criterion::Criterion;
use libtest_mimic::{Arguments, Trial};

const PROGRAM: &str = "from amount import WORK\ndef setup(): pass\ndef step():\n    for _ in range(WORK): pass\n";

fn benchmark(criterion: &mut Criterion) {
    let workload = Workload::file("count.py").tiers([Tier::Interpreter]);
    if Path::new("old").exists() { workload.against("old/count.py") } else { workload }.bench(criterion);
    Workload::file("absent.py").entry("one").bench(criterion);
    Workload::file("absent.py").entry("other(1)").bench(criterion);
}

struct Package(PathBuf);

impl Package {
    fn new(name: &str) -> Self {
        let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("cargo_bench").join(name);
        _ = fs::remove_dir_all(&folder);
        Self(folder).with_program("", 1)
    }

    fn with_program(self, inner: &str, work: u32) -> Self {
        let folder = self.0.join(inner);
        fs::create_dir_all(&folder).unwrap();
        fs::write(folder.join("count.py"), PROGRAM).unwrap();
        fs::write(folder.join("amount.py"), format!("WORK = {}", 10 * work)).unwrap();
        self
    }

    /// Checks the status, and that the output has some text.
    #[track_caller]
    fn expect(&self, arguments: &str, status: i32, text: &str) {
        let quick = "--bench --warm-up-time 0.001 --measurement-time 0.001 --sample-size 10 --nresamples 1001";
        let mut command = Command::new(env::current_exe().unwrap());
        command.args(quick.split(' ').chain(arguments.split(' '))).current_dir(&self.0);
        command.env("CRITERION_HOME", self.0.join("results"));
        let output = command.env("FAJIN_BENCH_THRESHOLD", "900").env("FAJIN_BENCH_SECONDS", "0.001").output().unwrap();
        let printed = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
        assert!(output.status.code() == Some(status) && printed.contains(text), "{}\n{printed}", output.status);
    }
}

fn a_saved_build_runs_its_own_modules() {
    let package = Package::new("saved");
    package.expect("count --baseline fix/loop", 2, "there is no baseline `fix/loop`");
    package.expect("count --baseline-lenient fix/loop", 0, "time:");
    package.expect("count --save-baseline=fix/loop", 0, "time:");
    package.expect("count -b fix/loop", 0, "same");
    let package = package.with_program("", 1000);
    // A run that fails keeps the baseline as it was.
    package.expect("--save-baseline fix/loop", 2, "cannot read absent.py");
    package.expect("count --baseline fix/loop", 1, "SLOWER");
    fs::remove_dir_all(package.0).unwrap();
}

fn an_older_file_fails_the_run() {
    let package = Package::new("file").with_program("old", 1).with_program("", 1000);
    package.expect("count", 1, "SLOWER");
    package.expect("--list", 0, "absent/other/interp: benchmark");
    package.expect("count --test", 0, "Success");
}

fn main() -> ExitCode {
    if env::args().any(|argument| argument == "--bench") {
        return fajin_bench::run(Criterion::default(), benchmark);
    }
    let tests: [(&str, fn()); 2] = [
        ("a_saved_build_runs_its_own_modules", a_saved_build_runs_its_own_modules),
        ("an_older_file_fails_the_run", an_older_file_fails_the_run),
    ];
    let trial = |(name, test): (&str, fn())| {
        Trial::test(name, move || {
            test();
            Ok(())
        })
    };
    libtest_mimic::run(&Arguments::from_args(), tests.map(trial).into()).exit_code()
}
