//! Why an input did not work.

use std::io::{self, Write};

pub type Outcome<T = ()> = Result<T, Failure>;

pub enum Failure {
    /// An exception, which may be the one that `exit()` raises.
    Program(fajin::Error),
    /// A command cannot do what was asked.
    Refused(String),
    /// The output cannot be written, which ends the REPL.
    Output(io::Error),
}

impl Failure {
    pub fn report(self) -> io::Result<()> {
        io::stdout().flush()?;
        match self {
            Self::Program(error) if error.class() == "BrokenPipeError" => Err(io::ErrorKind::BrokenPipe.into()),
            Self::Program(error) => writeln!(io::stderr(), "{error}"),
            Self::Refused(reason) => writeln!(io::stderr(), "error: {reason}"),
            Self::Output(error) => Err(error),
        }
    }
}

impl From<fajin::Error> for Failure {
    fn from(error: fajin::Error) -> Self {
        Self::Program(error)
    }
}

impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Self {
        Self::Output(error)
    }
}
