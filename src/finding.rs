//! What a check finds.

use std::fmt;

use fajin_script::{ErrorKind, session};

use crate::diagnostic;

/// An error or a warning, from [`Engine::check`](crate::Engine::check) or a reload. `Display` shows its source.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Finding {
    /// False for a warning. An error that may not happen, as when the program sets a global later, is a warning.
    pub is_error: bool,
    /// The class of the exception, such as `TaichiNameError`, or `Warning` for one of the compiler's warnings.
    pub class: String,
    /// What is wrong, with no position.
    pub message: String,
    /// What to do about it.
    pub help: Option<String>,
    /// Empty if no line of the program is at fault, and the positions are then zero.
    pub file: String,
    /// The line and the column, counted from one. A column counts characters.
    pub start: (usize, usize),
    /// Just after its last character.
    pub end: (usize, usize),
    report: String,
}

impl Finding {
    pub(crate) fn of(session::Finding { error, is_error }: &session::Finding) -> Self {
        let place = diagnostic::visible(error.trace()).first().copied();
        let position = |byte: u32| {
            let before = place.and_then(|place| place.source.text.get(..byte as usize)).unwrap_or_default();
            let line = before.rsplit('\n').next().unwrap_or_default().trim_start_matches('\u{feff}');
            (1 + before.matches('\n').count(), 1 + line.chars().count())
        };
        let class = (error.kind() != ErrorKind::Warning).then(|| error.class_name());
        Self {
            is_error: *is_error,
            class: error.class_name().into(),
            message: error.message().into(),
            help: error.help().map(String::from),
            file: place.map(|place| place.source.path.clone()).unwrap_or_default(),
            start: place.map(|place| position(place.span.start)).unwrap_or_default(),
            end: place.map(|place| position(place.span.end)).unwrap_or_default(),
            report: if *is_error { diagnostic::render_error(error) } else { diagnostic::render_doubt(error, class) },
        }
    }
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.report)
    }
}
