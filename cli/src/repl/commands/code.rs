//! `:bytecode` and `:asm`.

use std::io::{self, Write};

use fajin_script::session::prompt::{Listing, Path};

use crate::repl::failure::{Failure, Outcome};
use crate::repl::listing::Form;
use crate::repl::session::Session;

pub fn bytecode(session: &mut Session, subject: &str) -> Outcome {
    list(session, subject, Form::Bytecode)
}

pub fn machine_code(session: &mut Session, subject: &str) -> Outcome {
    let form = Form::machine(session.engine.instruction_set())
        .map_err(|reason| Failure::Refused(format!("there is no machine code: {reason}")))?;
    list(session, subject, form)
}

fn list(session: &mut Session, subject: &str, form: Form) -> Outcome {
    let listings = match as_name(subject) {
        Some(name) => session.engine.with_interp(|interp| interp.list_kernel(&name))?,
        None => launched_by(session, subject)?,
    };
    if listings.is_empty() {
        return Err(Failure::Refused(format!("`{subject}` launched no kernel")));
    }
    Ok(io::stdout().write_all(form.render(&listings).as_bytes())?)
}

fn as_name(text: &str) -> Option<Path> {
    let is_plain = text.chars().all(|letter| letter.is_alphanumeric() || "_.[]".contains(letter));
    Path::parse(text).ok().filter(|_| is_plain)
}

fn launched_by(session: &mut Session, statement: &str) -> Outcome<Vec<Listing>> {
    session.engine.with_interp(|interp| {
        interp.start_listing_launches();
        Ok(())
    })?;
    let outcome = session.run_code(statement);
    session.forget_interrupt();
    let listings = session.engine.with_interp(|interp| Ok(interp.finish_listing_launches()))?;
    outcome.map(|()| listings)
}
