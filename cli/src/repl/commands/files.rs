//! `:load` and `:save`.

use std::io::{self, Write};
use std::path::{self, Path};

use crate::repl::failure::{Failure, Outcome};
use crate::repl::session::Session;

pub fn load(session: &mut Session, argument: &str) -> Outcome {
    let path = unquoted(argument);
    let text = session.read(path)?;
    session.run_file(path, &text)
}

pub fn save(session: &mut Session, argument: &str) -> Outcome {
    let (path, mut folders) = (unquoted(argument), session.folders.clone());
    let failed = |error| Failure::Refused(format!("cannot write {}: {error}", path.display()));
    let absolute = path::absolute(path).map_err(failed)?;
    folders.retain(|folder| Some(&**folder) != absolute.parent());
    let program = session.engine.with_interp(|interp| session.transcript.program(interp, &folders))?;
    fajin_process::replace_file(path, program.as_bytes()).map_err(failed)?;
    writeln!(io::stdout(), "saved {} lines to {}", program.lines().count(), path.display())?;
    Ok(session.transcript.caveats().iter().try_for_each(|caveat| writeln!(io::stderr(), "note: {caveat}"))?)
}

/// A name needs no quotes, but a terminal adds them to a file that is dropped on it.
pub fn unquoted(argument: &str) -> &Path {
    let within = |quote| argument.strip_prefix(quote)?.strip_suffix(quote);
    Path::new(within('"').or(within('\'')).unwrap_or(argument))
}
