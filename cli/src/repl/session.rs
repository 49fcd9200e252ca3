//! The engine behind the prompt, and how inputs run in it.

use std::io::{self, Write};
use std::path::{self, Path, PathBuf};

use fajin::{Console, Engine, Options};
use fajin_process::Process;
use fajin_script::Interp;
use fajin_script::session::prompt::{Statement, Transcript, Value};

use super::failure::{Failure, Outcome};
use super::{commands, echo, input};
use crate::ctrl_c::{self, CtrlC};

const PRELUDE: &str = "import taichi as ti\nti.init()\n";

pub struct Session {
    pub engine: Engine,
    pub transcript: Transcript,
    /// Those that `import` looks in because of the REPL, the first first.
    pub folders: Vec<PathBuf>,
    pub has_failed: bool,
    /// Set once the REPL should end.
    pub exit_status: Option<u8>,
    pub ctrl_c: CtrlC,
    options: Options,
    inputs: usize,
}

fn new_engine(options: &Options, ctrl_c: &CtrlC) -> Outcome<Engine> {
    let host = Process::<Console>::default();
    let mut engine = Engine::new(options.clone(), host.clone());
    engine.with_interp(|interp| {
        fajin_gui::install(interp, &Default::default());
        Ok(())
    })?;
    engine.run_source("<repl>", PRELUDE)?;
    ctrl_c.aim_at(&engine, &host);
    Ok(engine)
}

impl Session {
    pub fn new(options: Options, ctrl_c: CtrlC) -> Outcome<Self> {
        let (engine, mut transcript) = (new_engine(&options, &ctrl_c)?, Transcript::default());
        transcript.add_text(PRELUDE);
        let folders = Vec::from_iter(std::env::current_dir());
        Ok(Self { engine, transcript, folders, has_failed: false, exit_status: None, ctrl_c, options, inputs: 0 })
    }

    /// Starts again with a new engine.
    pub fn reset(&mut self) -> Outcome {
        *self = Self { has_failed: self.has_failed, ..Self::new(self.options.clone(), self.ctrl_c.clone())? };
        Ok(())
    }

    pub fn forget_interrupt(&mut self) {
        ctrl_c::forget(&mut self.engine);
    }

    /// Runs code and commands, as far as they work, and reports what does not.
    pub fn submit(&mut self, text: &str) -> io::Result<()> {
        self.attempt(|session| {
            input::pieces(text).into_iter().try_for_each(|piece| match input::as_command(piece) {
                Some(command) => commands::run(session, command),
                None => session.run_code(&input::without_margin(piece)),
            })
        })
    }

    pub fn attempt(&mut self, work: impl FnOnce(&mut Self) -> Outcome) -> io::Result<()> {
        self.forget_interrupt();
        match work(self) {
            Ok(()) => {}
            Err(Failure::Program(exit)) if exit.class() == "SystemExit" => {
                self.exit_status = Some(exit.exit_status().map_or(1, |status| status as u8));
                if exit.exit_status().is_none() {
                    writeln!(io::stderr(), "{}", exit.message())?;
                }
            }
            Err(failure) => {
                self.has_failed = true;
                failure.report()?;
            }
        }
        io::stdout().flush()
    }

    /// What messages call the next piece of code.
    pub fn name_input(&mut self) -> String {
        self.inputs += 1;
        format!("<input {}>", self.inputs)
    }

    /// Shows the value of each statement that is an expression.
    pub fn run_code(&mut self, code: &str) -> Outcome {
        let (name, transcript) = (self.name_input(), &mut self.transcript);
        Ok(self.engine.with_interp(|interp| {
            for statement in interp.parse_input(&name, code)? {
                let value = run_at_prompt(interp, transcript, &statement)?;
                if !value.is_none() {
                    transcript.keep_value(interp, value.clone())?;
                    let text = echo::describe(interp, &value)?;
                    interp.print(&(text + "\n"))?;
                }
            }
            Ok(())
        })?)
    }

    /// The value of a command's argument.
    pub fn evaluate(&mut self, expression: &str) -> Outcome<Value> {
        let (name, transcript) = (self.name_input(), &mut self.transcript);
        Ok(self.engine.with_interp(|interp| {
            let statement = interp.parse_expression(&name, expression)?;
            // A saved file must make the same changes.
            let may_change = expression.contains('(') || statement.may_bind();
            if may_change { run_at_prompt(interp, transcript, &statement) } else { interp.run_statement(&statement) }
        })?)
    }

    pub fn read(&mut self, path: &Path) -> Outcome<String> {
        Ok(self.engine.with_interp(|interp| interp.read_source(path))?)
    }

    /// Runs it as `fajin run` would, but among the prompt's globals. Its `exit()` ends only the file.
    pub fn run_file(&mut self, path: &Path, text: &str) -> Outcome {
        let folder = path::absolute(path).ok().and_then(|path| Some(path.parent()?.to_owned()));
        if let Some(folder) = folder.filter(|folder| self.folders.first() != Some(folder)) {
            self.engine.with_interp(|interp| interp.prefer_imports_from(&folder))?;
            self.folders.retain(|earlier| *earlier != folder);
            self.folders.insert(0, folder);
        }
        let outcome = self.engine.with_interp(|interp| {
            let outcome = run_statements(interp, &mut self.transcript, &path.to_string_lossy(), text);
            interp.forget_instances();
            outcome
        });
        match outcome {
            Err(exit) if exit.exit_status() == Some(0) => Ok(()),
            Err(exit) if exit.class() == "SystemExit" => {
                Err(Failure::Refused(format!("{} ended with exit({})", path.display(), exit.message())))
            }
            outcome => Ok(outcome?),
        }
    }
}

fn run_statements(
    interp: &mut Interp,
    transcript: &mut Transcript,
    path: &str,
    text: &str,
) -> fajin_script::Result<()> {
    let statements = interp.parse_input(path, text)?;
    interp.set_global("__file__", path.into())?;
    if statements.iter().any(|statement| statement.mentions("__file__")) {
        transcript.add_text(&format!("__file__ = {}\n", interp.repr(&path.into())?));
    }
    // The file may rebind what the prompt's kernels have read, and then call them.
    interp.forget_instances();
    statements.iter().try_for_each(|statement| transcript.run(interp, statement).map(drop))
}

fn run_at_prompt(
    interp: &mut Interp,
    transcript: &mut Transcript,
    statement: &Statement,
) -> fajin_script::Result<Value> {
    let value = transcript.run(interp, statement);
    // Even one that fails may have rebound something.
    if statement.may_bind() {
        interp.forget_instances();
    }
    value
}
