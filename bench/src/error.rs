//! Why something could not be timed.

use std::path::Path;
use std::{fmt, io, process};

/// A program that failed, or a baseline that cannot be read or written. `Display` gives the whole message.
pub struct Error(pub(crate) String);

/// The result of timing something.
pub type Result<T, E = Error> = std::result::Result<T, E>;

macro_rules! error {
    ($($message:tt)*) => { $crate::Error(format!($($message)*)) };
}
pub(crate) use error;

impl Error {
    /// For `map_err`. `action` is a verb, such as "read".
    pub(crate) fn cannot(action: &str, path: &Path) -> impl FnOnce(io::Error) -> Self {
        move |cause| error!("cannot {action} {}: {cause}", path.display())
    }

    /// Prints it, and gives the exit status for an error, which is not that for a slowdown.
    pub fn report(&self) -> u8 {
        _ = io::Write::write_all(&mut io::stderr(), format!("error: {self}\n").as_bytes());
        2
    }
}

/// For Criterion's closures, which cannot return an error: prints it, and ends the process with status 2.
pub fn or_exit<T>(outcome: Result<T, impl fmt::Display>) -> T {
    outcome.unwrap_or_else(|cause| process::exit(error!("{cause}").report().into()))
}

impl From<io::Error> for Error {
    fn from(cause: io::Error) -> Self {
        error!("cannot write the output: {cause}")
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for Error {}
