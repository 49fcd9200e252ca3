//! Applies edits of a program's files while it runs.
//!
//! The files are looked at between the iterations of the program's own loops. Most faults in an edit show only when
//! the new code is called, so an error that escapes an iteration of the outermost loop takes the latest edit back.

mod edit;

use std::sync::Arc;
use std::time::{Duration, Instant};

use self::edit::Undo;
use crate::python::eval::{Flow, Frame, ModuleId};
use crate::python::seam::Watching;
use crate::syntax::{Stmt, TopLevel};
use crate::{Error, ErrorKind, Interp, Result, Warning};

const INTERVAL: Duration = Duration::from_millis(100);

#[derive(Default)]
pub struct Watch {
    files: Vec<File>,
    looked: Option<Instant>,
    /// How many of the program's own loops are running.
    loops: u32,
    /// With the number of the file, oldest first.
    edits: Vec<(usize, Undo, Version)>,
}

struct File {
    module: ModuleId,
    path: String,
    /// As it was last read, whether or not that could be applied.
    text: String,
    version: Version,
}

#[derive(Clone)]
struct Version {
    statements: Arc<[TopLevel]>,
    /// The statement that is running. All before it have run.
    running: usize,
}

impl Watching for Interp {
    fn note_imported(&mut self, module: ModuleId) {
        self.add_to_baseline(module);
    }

    fn run_watched(&mut self, module: ModuleId, path: &str, text: String) -> Result<()> {
        if self.session.survey.is_some() {
            return self.survey_file(module, path, text);
        }
        let (number, version) = (self.watched().files.len(), Version { statements: Arc::new([]), running: 0 });
        self.watched().files.push(File { module, path: path.into(), text: text.clone(), version });
        let statements = self.parse_file(module, path, text)?;
        self.watched().files[number].version.statements = statements.into();
        loop {
            let Version { statements, running } = self.watched().files[number].version.clone();
            let Some(statement) = statements.get(running) else { return Ok(()) };
            self.run_top_level(module, statement)?;
            self.watched().files[number].version.running += 1;
            // An edit cannot be taken back once the program has moved on from it.
            self.watched().edits.retain(|(file, ..)| *file != number);
        }
    }

    fn run_watched_iteration(&mut self, frame: &mut Frame, body: &[Stmt]) -> Result<Flow> {
        if self.session.survey.is_some() {
            return self.survey_iteration(frame, body);
        }
        if frame.code.source.is_library || self.is_staging() || self.taichi.kernels.is_recording() {
            return self.run_block(frame, body);
        }
        if self.watched().looked.is_none_or(|looked| looked.elapsed() >= INTERVAL) {
            self.setting_aside(|interp, watch| {
                (0..watch.files.len()).try_for_each(|file| interp.apply_any_edit(watch, file))
            })?;
            self.watched().looked = Some(Instant::now());
        }
        self.watched().loops += 1;
        let flow = self.run_block(frame, body);
        self.watched().loops -= 1;
        match flow {
            Err(error) if self.watched().loops == 0 && error.kind().is_a(ErrorKind::Exception) => {
                let Some((file, undo, version)) = self.watched().edits.pop() else { return Err(error) };
                self.watched().files[file].version = version;
                undo.apply(self);
                self.report_refusal(&error);
                Ok(Flow::Next)
            }
            flow => flow,
        }
    }
}

impl Interp {
    /// Watches each file that runs from now on.
    pub fn watch(&mut self) {
        self.session.watch = Some(Box::default());
    }

    fn watched(&mut self) -> &mut Watch {
        self.session.watch.as_mut().expect("a watch never ends")
    }

    /// Whether any file differs from when it was last read.
    pub fn has_edits(&mut self) -> bool {
        self.setting_aside(|interp, watch| watch.files.iter().any(|file| file.new_text(interp).is_some()))
    }

    /// An edit may run loops of its own, in which no other is looked for.
    fn setting_aside<T>(&mut self, work: impl FnOnce(&mut Self, &mut Watch) -> T) -> T {
        let mut watch = self.session.watch.take().unwrap_or_default();
        let outcome = work(self, &mut watch);
        self.session.watch = Some(watch);
        outcome
    }

    fn apply_any_edit(&mut self, watch: &mut Watch, number: usize) -> Result<()> {
        let file = &mut watch.files[number];
        let Some(text) = file.new_text(self) else { return Ok(()) };
        file.text = text.clone();
        let statements = self.parse_for(file.module, &file.path, text);
        match statements.and_then(|statements| edit::apply(self, file.module, &file.version, statements.into())) {
            Ok((undo, version)) => {
                watch.edits.push((number, undo, std::mem::replace(&mut file.version, version)));
                Ok(self.host.print_error(&format!("reloaded {}\n", file.path))?)
            }
            Err(error) => self.poll().map(|()| self.report_refusal(&error)),
        }
    }

    fn report_refusal(&mut self, error: &Error) {
        let message = format!("{}: {}", error.class_name(), error.message());
        self.host.warn(Warning {
            message,
            help: Some("the program carries on as it was before the edit"),
            trace: error.trace().into(),
        });
    }
}

impl File {
    /// An editor may empty or remove a file for a moment as it saves.
    fn new_text(&self, interp: &mut Interp) -> Option<String> {
        interp.read_source(self.path.as_ref()).ok().filter(|text| !text.is_empty() && *text != self.text)
    }
}
