//! `:show`: a field or an array as a picture in the terminal.

mod picture;
mod plot;
mod raster;

use std::io::{self, IsTerminal, Write};

use fajin_script::session::prompt::{Data, Type, shape_text};

use self::raster::Reading;
use super::failure::{Failure, Outcome};
use super::session::Session;

/// The room for a picture, in characters.
#[derive(Clone, Copy)]
struct Screen {
    columns: usize,
    rows: usize,
    has_colour: bool,
}

impl Screen {
    /// For the command, the heading, the legend and the next prompt.
    const OTHER_ROWS: usize = 4;

    fn current() -> Self {
        let is_terminal = io::stdout().is_terminal();
        let size = is_terminal.then(crossterm::terminal::size).and_then(Result::ok);
        let (columns, rows) = size.filter(|&(columns, rows)| columns > 0 && rows > 0).unwrap_or((80, 24));
        let rows = usize::from(rows).saturating_sub(Self::OTHER_ROWS).max(2);
        Self { columns: usize::from(columns).max(2), rows, has_colour: is_terminal && super::allows_colour() }
    }
}

pub fn run(session: &mut Session, expression: &str) -> Outcome {
    let value = session.evaluate(expression)?;
    let refused = |reason: String| Failure::Refused(format!("cannot show `{expression}`: {reason}"));
    let data = session.engine.with_interp(|interp| interp.as_data(&value))?;
    let data =
        data.ok_or_else(|| refused(format!("its type is `{}`, which is not a field or an array", value.type_name())))?;
    let reading = reading(&data).map_err(refused)?;

    let mut heading = format!("{expression}: {}, shape {}", data.ty, shape_text(&data.shape()));
    if let Some(slice) = reading.slice {
        heading += &format!(", slice [:, :, {}]", slice as i64 + i64::from(data.origin()[2]));
    }
    let drawing = session.engine.with_interp(|_| match reading.rank {
        1 => plot::draw(&data, &reading, Screen::current()),
        _ => picture::draw(&data, &reading, Screen::current()),
    })?;
    Ok(write!(io::stdout(), "{heading}\n{drawing}")?)
}

/// How to draw the data, or why it cannot be drawn.
fn reading(data: &Data) -> Result<Reading, String> {
    let shape = data.shape();
    if let (Type::Struct(_), Some((member, _))) = (&data.ty, data.members().first()) {
        return Err(format!("its elements are structs; pick a member, such as `.{member}`"));
    } else if data.elements() == 0 {
        return Err("it is empty".into());
    }
    // As for `set_image`, a last axis of 3 or 4 holds colours.
    let has_channel_axis = data.components() == 1 && matches!(shape[..], [_, _, 3 | 4]);
    let (rank, channels) = if has_channel_axis { (2, shape[2]) } else { (shape.len(), data.components()) };
    match rank {
        0 => Err("it has no axes; type it alone to see its value".into()),
        1..=3 => Ok(Reading { rank, channels, has_channel_axis, slice: (rank == 3).then(|| shape[2] / 2) }),
        _ => Err(format!("it has {rank} axes; slice it down to three or fewer")),
    }
}
