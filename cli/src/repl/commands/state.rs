//! `:debug`, `:snapshot` and `:restore`. Each runs a statement, which a saved program then has too.

use std::io::{self, Write};

use super::files::unquoted;
use crate::repl::failure::{Failure, Outcome};
use crate::repl::session::Session;

/// The global that has the latest snapshot without a file.
const LATEST: &str = "_snapshot";

pub fn debug(session: &mut Session, argument: &str) -> Outcome {
    match argument {
        "" => {}
        "on" => session.run_code("ti.cfg.debug = True")?,
        "off" => session.run_code("ti.cfg.debug = False")?,
        _ => return Err(Failure::Refused(format!("`:debug` takes `on` or `off`, not `{argument}`"))),
    }
    let is_on = session.engine.with_interp(|interp| Ok(interp.is_debugging()))?;
    Ok(writeln!(io::stdout(), "debug: {}", if is_on { "on" } else { "off" })?)
}

pub fn snapshot(session: &mut Session, argument: &str) -> Outcome {
    match literal(session, argument)? {
        Some(path) => session.run_code(&format!("ti.snapshot().save({path})")),
        None => session.run_code(&format!("{LATEST} = ti.snapshot()")),
    }
}

pub fn restore(session: &mut Session, argument: &str) -> Outcome {
    let path = literal(session, argument)?;
    if path.is_none() && session.engine.with_interp(|interp| Ok(interp.main_global(LATEST).is_none()))? {
        return Err(Failure::Refused("there is no snapshot yet; `:snapshot` takes one".into()));
    }
    session.run_code(&format!("ti.restore({})", path.as_deref().unwrap_or(LATEST)))
}

/// A file's name as Python's text for it.
fn literal(session: &mut Session, argument: &str) -> Outcome<Option<String>> {
    let path = (!argument.is_empty()).then(|| unquoted(argument).display().to_string());
    Ok(session.engine.with_interp(|interp| path.map(|path| interp.repr(&path.into())).transpose())?)
}
