//! What went wrong, as a value.

use std::fmt;

use fajin_script::ErrorKind;
use fajin_script::python::value::Value;

use crate::diagnostic;

/// An exception that the program did not catch, or a request that the engine refused.
///
/// `Display` shows its source and the calls that led there.
pub struct Error(pub(crate) fajin_script::Error);

/// The result of most of an engine's methods.
pub type Result<T, E = Error> = std::result::Result<T, E>;

impl Error {
    /// The name of the exception's class, such as `TaichiTypeError`.
    ///
    /// An interrupt is a `KeyboardInterrupt`, and a deadline that has passed is a `TimeoutError`.
    pub fn class(&self) -> &str {
        self.0.class_name()
    }

    /// What is wrong, with no position.
    pub fn message(&self) -> &str {
        self.0.message()
    }

    /// The file and the line, counted from one. None if no line of the program is at fault.
    pub fn position(&self) -> Option<(&str, usize)> {
        diagnostic::visible(self.0.trace()).first().map(|location| (location.source.path.as_str(), location.line()))
    }

    /// The status that the program asked for, if it ended with `exit()` and gave no message.
    pub fn exit_status(&self) -> Option<i64> {
        let Some(Value::Instance(exit)) = self.0.object().filter(|_| self.0.kind() == ErrorKind::SystemExit) else {
            return None;
        };
        match &*exit.attributes.lock().get("args")?.as_sequence()? {
            [] | [Value::None] => Some(0),
            [status] => status.as_int().ok(),
            _ => None,
        }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&diagnostic::render_error(&self.0))
    }
}

impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for Error {}
