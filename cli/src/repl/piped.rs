//! Takes inputs from a pipe or a file, and runs each as soon as it is whole.

use std::io::{self, BufRead};
use std::mem::take;
use std::process::ExitCode;

use super::failure::Failure;
use super::input::Progress;
use super::session::Session;

pub fn converse(mut session: Session) -> io::Result<ExitCode> {
    let (mut lines, mut pending) = (io::stdin().lock().split(b'\n'), Pending::default());
    while session.exit_status.is_none() {
        let line = match lines.next() {
            Some(Ok(line)) => line,
            Some(Err(error)) => {
                session.attempt(|_| Err(Failure::Refused(format!("cannot read the input: {error}"))))?;
                break;
            }
            None => {
                pending.run(&mut session)?;
                break;
            }
        };
        let text = String::from_utf8_lossy(&line);
        if pending.progress.ends_before(&text) {
            pending.run(&mut session)?;
        }
        pending.progress.add(&text);
        pending.text.extend(line.iter().chain(b"\n"));
        if pending.progress.is_complete() && session.exit_status.is_none() {
            pending.run(&mut session)?;
        }
    }
    Ok(session.exit_status.filter(|&status| status != 0).unwrap_or(session.has_failed.into()).into())
}

/// The lines of an input that has not ended.
#[derive(Default)]
struct Pending {
    text: Vec<u8>,
    progress: Progress,
}

impl Pending {
    fn run(&mut self, session: &mut Session) -> io::Result<()> {
        match String::from_utf8(take(self).text) {
            Ok(text) => session.submit(&text),
            Err(_) => session.attempt(|_| Err(Failure::Refused("the input is not UTF-8 text".into()))),
        }
    }
}
