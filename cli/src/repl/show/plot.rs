//! Plots data of one axis. A column spans all the values that fall in it, so no spike is lost.

use fajin_script::Result;
use fajin_script::session::prompt::Data;
use nu_ansi_term::Color;

use super::Screen;
use super::raster::{Raster, Reading, fraction};
use crate::repl::statistics::number;

const MOST_ROWS: usize = 12;
const WIDEST_CELL: usize = 4;
/// For each component in turn, without colour.
const MARKS: [char; 4] = ['*', 'o', '+', 'x'];
/// The widest number, and the axis.
const LABEL_COLUMNS: usize = 18;

pub fn draw(data: &Data, reading: &Reading, screen: Screen) -> Result<String> {
    let (length, room) = (data.shape()[0], screen.columns.saturating_sub(LABEL_COLUMNS).max(1));
    let columns = if length > room { room } else { length * (room / length).min(WIDEST_CELL) };
    let raster = Raster::of(data, reading, [columns, 1])?;
    let (range, rows) = (&raster.all, screen.rows.min(MOST_ROWS));
    if range.count == 0 {
        return Ok("no finite values\n".into());
    }
    let row_of = |value| (fraction(value, range) * (rows - 1) as f64).round() as usize;
    let (top, bottom) = (number(range.max), number(range.min));
    let margin = top.len().max(bottom.len());

    let mut text = String::new();
    for row in (0..rows).rev() {
        let marks = (0..columns).map(|column| {
            let mut channels = raster.at([column, 0], [columns, 1]).iter();
            let here = channels.position(|bin| bin.count > 0 && (row_of(bin.min)..=row_of(bin.max)).contains(&row));
            here.map_or(" ".into(), |channel| mark(channel, screen))
        });
        let label = [(range.max, &*top), (range.min, &*bottom)].into_iter().find(|&(value, _)| row_of(value) == row);
        let line = format!("{:>margin$} |{}", label.map_or("", |(_, label)| label), String::from_iter(marks));
        text.extend([line.trim_end(), "\n"]);
    }
    let origin = i64::from(data.origin()[0]);
    let (first, last) = (format!("{origin} "), origin + length as i64 - 1);
    let rest = columns.saturating_sub(first.len());
    text += &format!("{:margin$}  {first}{last:>rest$}", "");
    if reading.channels > 1 {
        text.extend(
            (0..reading.channels.min(MARKS.len())).map(|channel| format!("  {} [{channel}]", mark(channel, screen))),
        );
    }
    if range.nans > 0 {
        text += &format!("  {} NaN or infinite", range.nans);
    }
    Ok(text + "\n")
}

fn mark(channel: usize, screen: Screen) -> String {
    let (red, green, blue) = colorous::CATEGORY10[channel % colorous::CATEGORY10.len()].as_tuple();
    if screen.has_colour {
        Color::Rgb(red, green, blue).paint("•").to_string()
    } else {
        MARKS[channel % MARKS.len()].into()
    }
}
