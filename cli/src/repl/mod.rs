//! `fajin repl`: a prompt at which kernels are defined, run, changed and looked at.

mod commands;
mod echo;
mod editor;
mod failure;
mod input;
mod lexer;
mod listing;
mod piped;
mod session;
mod show;
mod statistics;
mod table;

use std::io::{self, IsTerminal};
use std::path::PathBuf;
use std::process::ExitCode;

use clap::Args;

use self::session::Session;
use crate::ctrl_c::{CtrlC, Response};
use crate::settings::Settings;

#[derive(Args)]
pub struct Repl {
    #[command(flatten)]
    pub settings: Settings,
    /// A program to run first, whose kernels and fields are then at hand
    pub file: Option<PathBuf>,
}

pub fn run(repl: &Repl) -> io::Result<ExitCode> {
    let mut session = match Session::new(repl.settings.options(), CtrlC::default()) {
        Ok(session) => session,
        Err(failure) => return failure.report().map(|()| ExitCode::FAILURE),
    };
    let is_typed = io::stdin().is_terminal();
    session.ctrl_c.handle(if is_typed { Response::Raise } else { Response::End })?;
    if let Some(path) = &repl.file {
        match session.read(path) {
            Ok(text) => session.attempt(|session| session.run_file(path, &text))?,
            Err(failure) => return failure.report().map(|()| ExitCode::FAILURE),
        }
    }
    if is_typed { editor::converse(session) } else { piped::converse(session) }
}

/// <https://no-color.org>
fn allows_colour() -> bool {
    std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty())
}
