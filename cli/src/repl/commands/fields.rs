//! `:fields`.

use std::io::{self, Write};

use bytesize::ByteSize;
use fajin_script::session::prompt::{FieldEntry, shape_text};

use crate::repl::failure::Outcome;
use crate::repl::session::Session;
use crate::repl::statistics::percent;
use crate::repl::table;

pub fn list(session: &mut Session, _: &str) -> Outcome {
    let mut rows: Vec<_> =
        session.engine.with_interp(|interp| interp.field_entries()?.into_iter().map(row).collect())?;
    if rows.is_empty() {
        return Ok(writeln!(io::stdout(), "there are no fields")?);
    }
    rows.insert(0, ["name", "type", "shape", "memory", "active", "layout"].map(String::from));
    Ok(table::print(&rows)?)
}

fn row(FieldEntry { name, ty, layout, data }: FieldEntry) -> fajin_script::Result<[String; 6]> {
    let (ty, layout) = (ty.to_string(), layout.unwrap_or("not placed".into()));
    let Some(data) = data else { return Ok([name, ty, "-".into(), "none".into(), "-".into(), layout]) };
    let (bytes, is_shared) = data.memory();
    let memory = format!("{}{}", ByteSize(bytes), if is_shared { " shared" } else { "" });
    Ok([name, ty, shape_text(&data.shape()), memory, percent(data.active_elements()?, data.elements()), layout])
}
