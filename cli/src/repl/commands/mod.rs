//! The inputs that begin with a colon.

mod code;
mod fields;
mod files;
mod speed;
mod state;

use std::io::{self, Write};

use super::failure::{Failure, Outcome};
use super::session::Session;
use super::{show, table};

pub struct Command {
    pub name: &'static str,
    /// What it takes, as the help shows it. In square brackets it may be left out.
    pub argument: &'static str,
    pub summary: &'static str,
    run: fn(&mut Session, &str) -> Outcome,
}

pub const COMMANDS: &[Command] = &[
    Command { name: "show", argument: "FIELD", summary: "Draw a field or an array", run: show::run },
    Command {
        name: "fields",
        argument: "",
        summary: "List each field's layout, memory and active share",
        run: fields::list,
    },
    Command {
        name: "time",
        argument: "STATEMENT",
        summary: "Time the first call and steady calls, on each tier",
        run: speed::time,
    },
    Command {
        name: "profile",
        argument: "STATEMENT",
        summary: "Show the time of each loop, and what slows it",
        run: speed::profile,
    },
    Command {
        name: "bytecode",
        argument: "KERNEL|STATEMENT",
        summary: "List bytecode under its source lines",
        run: code::bytecode,
    },
    Command {
        name: "asm",
        argument: "KERNEL|STATEMENT",
        summary: "List machine code under its source lines",
        run: code::machine_code,
    },
    Command {
        name: "tier",
        argument: "[auto|interp|jit]",
        summary: "Show or choose how kernels run",
        run: speed::tier,
    },
    Command {
        name: "debug",
        argument: "[on|off]",
        summary: "Show or choose whether kernels check indices and assertions",
        run: state::debug,
    },
    Command {
        name: "snapshot",
        argument: "[FILE]",
        summary: "Save all fields, in memory or to a file",
        run: state::snapshot,
    },
    Command {
        name: "restore",
        argument: "[FILE]",
        summary: "Put back the latest snapshot in memory, or a file",
        run: state::restore,
    },
    Command { name: "load", argument: "FILE", summary: "Run a file here", run: files::load },
    Command { name: "save", argument: "FILE", summary: "Write the inputs that worked as a program", run: files::save },
    Command {
        name: "reset",
        argument: "",
        summary: "Forget everything and start again",
        run: |session, _| session.reset(),
    },
    Command { name: "help", argument: "", summary: "Show this list", run: |_, _| help() },
];

/// `line` is what follows the colon.
pub fn run(session: &mut Session, line: &str) -> Outcome {
    let (name, argument) = line.split_once(char::is_whitespace).map_or((line, ""), |(name, rest)| (name, rest.trim()));
    let command = COMMANDS.iter().find(|command| command.name == name).ok_or_else(|| unknown(name))?;
    match (command.argument, argument) {
        ("", "") => (command.run)(session, argument),
        ("", _) => Err(Failure::Refused(format!("`:{name}` takes no argument"))),
        (wanted, "") if !wanted.starts_with('[') => {
            Err(Failure::Refused(format!("`:{name}` needs an argument: `:{name} {wanted}`")))
        }
        _ => (command.run)(session, argument),
    }
}

fn unknown(name: &str) -> Failure {
    let distance = |known: &str| if known.starts_with(name) { 0 } else { strsim::osa_distance(name, known) };
    let nearest = COMMANDS.iter().map(|command| command.name).min_by_key(|known| distance(known));
    let advice = match nearest.filter(|nearest| !name.is_empty() && distance(nearest) <= nearest.len() / 2) {
        _ if ["q", "quit", "exit"].contains(&name) => "`exit()` or Ctrl-D leaves".into(),
        Some(nearest) => format!("did you mean `:{nearest}`?"),
        None => "`:help` lists them".into(),
    };
    Failure::Refused(format!("there is no command `:{name}`; {advice}"))
}

fn help() -> Outcome {
    let row = |command: &Command| [format!(":{} {}", command.name, command.argument), command.summary.into()];
    table::print(&Vec::from_iter(COMMANDS.iter().map(row)))?;
    let keys = "An empty line ends a block, and Tab completes. `_` is the last value.\n\
        Ctrl-C stops a kernel or clears the input. Ctrl-D or `exit()` leaves.";
    Ok(writeln!(io::stdout(), "\n{keys}")?)
}
