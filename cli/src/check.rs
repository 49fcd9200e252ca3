//! `fajin check`

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::{Duration, Instant};

use clap::Args;
use fajin::{Console, Engine, Finding, Host, Value};
use fajin_gui::Display;
use fajin_process::Process;
use serde_json::json;

use crate::settings::Settings;

#[derive(Args)]
pub struct Check {
    #[command(flatten)]
    settings: Settings,
    /// Print one JSON array, with the file, line, column, severity and message of each error and warning
    #[arg(long)]
    json: bool,
    /// A constant that the application gives the file: a number, True, False, or else a text
    #[arg(long = "define", value_name = "NAME=VALUE", value_parser = definition)]
    definitions: Vec<(String, Value)>,
    /// Give up on a file after so many seconds
    #[arg(long, value_name = "SECONDS", default_value_t = 60, value_parser = clap::value_parser!(u32).range(1..))]
    timeout: u32,
    /// Programs, or files of kernels
    #[arg(required = true)]
    files: Vec<PathBuf>,
}

fn definition(text: &str) -> Result<(String, Value), &'static str> {
    let (name, value) = text.split_once('=').filter(|(name, _)| !name.is_empty()).ok_or("expected NAME=VALUE")?;
    let number = value.parse::<i64>().map(Value::from).or_else(|_| value.parse::<f64>().map(Value::from));
    let flag = ["False", "True"].contains(&value).then(|| (value == "True").into());
    Ok((name.into(), number.ok().or(flag).unwrap_or_else(|| value.into())))
}

pub fn run(check: &Check) -> io::Result<ExitCode> {
    let (mut out, mut objects, mut counts) = (io::stdout(), Vec::new(), [0, 0]);
    for file in &check.files {
        let reports = match findings(check, file) {
            Ok(findings) => Vec::from_iter(findings.iter().map(|it| (it.is_error, it.to_string(), to_json(file, it)))),
            Err(error) => vec![(true, error.to_string(), failure_to_json(file, &error))],
        };
        for (is_error, text, object) in reports {
            counts[usize::from(!is_error)] += 1;
            if check.json { objects.push(object) } else { writeln!(out, "{text}\n")? }
        }
    }
    if check.json {
        writeln!(out, "{:#}", serde_json::Value::from(objects))?;
    } else {
        let counted = |count: usize, what: &str| format!("{count} {what}{}", if count == 1 { "" } else { "s" });
        writeln!(out, "{}, {}", counted(counts[0], "error"), counted(counts[1], "warning"))?;
    }
    Ok(if counts[0] == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn findings(check: &Check, file: &Path) -> fajin::Result<Vec<Finding>> {
    let mut engine = Engine::new(check.settings.options(), Reader(Process::default()));
    check.definitions.iter().for_each(|(name, value)| engine.define_constant(name, value.clone()));
    let source = engine.with_interp(|interp| {
        // With a limit on its frames, it opens no window.
        fajin_gui::install(interp, &Display::new(Some(1), None));
        interp.read_source(file)
    })?;
    engine.set_deadline(Some(Instant::now() + Duration::from_secs(check.timeout.into())))?;
    engine.check(file, &source)
}

fn to_json(file: &Path, finding: &Finding) -> serde_json::Value {
    let [start, end] = [finding.start, finding.end].map(|position| position.max((1, 1)));
    json!({
        "file": if finding.file.is_empty() { file.display().to_string() } else { finding.file.clone() },
        "line": start.0, "column": start.1, "end_line": end.0, "end_column": end.1,
        "severity": if finding.is_error { "error" } else { "warning" },
        "class": finding.class, "message": finding.message, "help": finding.help,
    })
}

/// For a file that could not be read, or a check that was cut short.
fn failure_to_json(file: &Path, error: &fajin::Error) -> serde_json::Value {
    let file = file.display().to_string();
    let (file, line) = error.position().unwrap_or((&file, 1));
    json!({
        "file": file, "line": line, "column": 1, "end_line": line, "end_column": 1,
        "severity": "error", "class": error.class(), "message": error.message(), "help": null,
    })
}

/// A host through which a program can read, and can neither print nor change a file.
struct Reader(Process<Console>);

fn blocked() -> io::Result<()> {
    Err(io::Error::new(io::ErrorKind::PermissionDenied, "`fajin check` changes no file, so it has blocked this"))
}

impl Host for Reader {
    fn print(&mut self, _: &str) -> io::Result<()> {
        Ok(())
    }

    fn print_error(&mut self, _: &str) -> io::Result<()> {
        Ok(())
    }

    fn read_file(&mut self, path: &Path) -> io::Result<Vec<u8>> {
        self.0.read_file(path)
    }

    fn write_file(&mut self, _: &Path, _: &[u8], _: bool) -> io::Result<()> {
        blocked()
    }

    fn create_dir(&mut self, _: &Path) -> io::Result<()> {
        blocked()
    }

    fn remove_file(&mut self, _: &Path) -> io::Result<()> {
        blocked()
    }

    fn remove_dir(&mut self, _: &Path) -> io::Result<()> {
        blocked()
    }

    fn rename(&mut self, _: &Path, _: &Path) -> io::Result<()> {
        blocked()
    }

    fn read_dir(&mut self, path: &Path) -> io::Result<Vec<String>> {
        self.0.read_dir(path)
    }

    fn metadata(&mut self, path: &Path) -> io::Result<std::fs::Metadata> {
        self.0.metadata(path)
    }

    fn read_link(&mut self, path: &Path) -> io::Result<PathBuf> {
        self.0.read_link(path)
    }

    fn current_dir(&mut self) -> io::Result<PathBuf> {
        self.0.current_dir()
    }

    fn environment_variable(&mut self, name: &str) -> Option<String> {
        self.0.environment_variable(name)
    }
}
