//! Images and heat maps. As in a window, the first axis runs to the right and the second upwards.

use fajin_script::Result;
use fajin_script::session::prompt::{Data, Shape, Type};
use nu_ansi_term::{Color, Style};

use super::Screen;
use super::raster::{Raster, Reading, fraction};
use crate::repl::statistics::{Statistics, number};

/// From low to high. A space is for where nothing is active.
const SHADES: &[u8] = b".:-=+*#%@";
/// A cell of a small field is at most so many characters wide.
const WIDEST_CELL: f64 = 4.0;
const LEGEND_STEPS: u8 = 18;

#[derive(Clone, Copy)]
enum Pixel {
    Inactive,
    NotFinite,
    /// From 0 to 1, as the channels of a colour are.
    Heat(f64),
    Colour([f64; 3]),
}

impl Pixel {
    fn colour(self) -> Option<Color> {
        let (red, green, blue) = match self {
            Self::Inactive => return None,
            Self::NotFinite => (255, 0, 255),
            Self::Heat(level) => colorous::VIRIDIS.eval_continuous(level).as_tuple(),
            Self::Colour(channels) => channels.map(|channel| (channel * 255.0).round() as u8).into(),
        };
        Some(Color::Rgb(red, green, blue))
    }

    fn character(self) -> char {
        let level = match self {
            Self::Inactive => return ' ',
            Self::NotFinite => return '!',
            Self::Heat(level) => level,
            Self::Colour([red, green, blue]) => 0.299 * red + 0.587 * green + 0.114 * blue,
        };
        SHADES[(level * (SHADES.len() - 1) as f64).round() as usize].into()
    }
}

pub fn draw(data: &Data, reading: &Reading, screen: Screen) -> Result<String> {
    let size = fit(&data.shape(), screen);
    let raster = Raster::of(data, reading, size)?;
    let points = (0..size[1]).rev().flat_map(|y| (0..size[0]).map(move |x| [x, y]));
    let bins = Vec::from_iter(points.map(|point| raster.at(point, size)));

    let is_image = matches!(reading.channels, 3 | 4) && !matches!(data.ty, Type::Matrix(Shape::Matrix(..), _));
    let white = if data.ty.leaves()[0].is_float() { 1.0 } else { 255.0 };
    let heat = |bin: &[Statistics]| match bin {
        [only] => only.mean(),
        _ => bin.iter().fold(0.0, |length: f64, channel| length.hypot(channel.mean())),
    };
    let mut lengths = Statistics::default();
    bins.iter().for_each(|bin| lengths.add(heat(bin)));
    let (range, what) = match reading.channels {
        _ if is_image => (&raster.all, "channels from "),
        1 => (&raster.all, ""),
        _ => (&lengths, "length "),
    };
    let pixels = Vec::from_iter(bins.iter().map(|bin| match bin {
        _ if bin.iter().any(|channel| channel.nans > 0) => Pixel::NotFinite,
        _ if bin.iter().any(|channel| channel.count == 0) => Pixel::Inactive,
        _ if is_image => Pixel::Colour([0, 1, 2].map(|channel| (bin[channel].mean() / white).clamp(0.0, 1.0))),
        _ => Pixel::Heat(fraction(heat(bin), range)),
    }));

    let mut text = paint(&pixels, size[0], screen) + "\n";
    let ramp = Vec::from_iter((0..LEGEND_STEPS).map(|step| Pixel::Heat(f64::from(step) / f64::from(LEGEND_STEPS - 1))));
    let between = if is_image { "to".into() } else { paint(&ramp, ramp.len(), screen) };
    text += &match range.count {
        0 => "no finite values".into(),
        _ => format!("{what}{} {between} {}", number(range.min), number(range.max)),
    };
    if raster.all.nans > 0 {
        text += &format!(", {} NaN or infinite, shown as {}", raster.all.nans, paint(&[Pixel::NotFinite], 1, screen));
    }
    Ok(text + "\n")
}

/// The size in pixels that keeps the shape's proportions. A character is one pixel tall, or two with colour.
fn fit(shape: &[usize], screen: Screen) -> [usize; 2] {
    let (width, height) = (shape[0] as f64, shape[1] as f64);
    let scale = (screen.columns as f64 / width).min(2.0 * screen.rows as f64 / height).min(WIDEST_CELL);
    // Whole steps keep the cells of a small field equal.
    let step = if screen.has_colour { 1.0 } else { 2.0 };
    let scale = if scale >= step { (scale / step).floor() * step } else { scale };
    [width * scale, height * scale / step].map(|extent| (extent.round() as usize).max(1))
}

fn paint(pixels: &[Pixel], width: usize, screen: Screen) -> String {
    if !screen.has_colour {
        let line = |row: &[Pixel]| String::from_iter(row.iter().map(|pixel| pixel.character())).trim_end().to_owned();
        return Vec::from_iter(pixels.chunks(width).map(line)).join("\n");
    }
    let line = |rows: &[Pixel]| {
        let block = |x: usize| match (rows[x].colour(), rows.get(width + x).and_then(|pixel| pixel.colour())) {
            (Some(upper), Some(lower)) => upper.on(lower).paint("▀"),
            (Some(upper), None) => upper.paint("▀"),
            (None, Some(lower)) => lower.paint("▄"),
            (None, None) => Style::new().paint(" "),
        };
        nu_ansi_term::AnsiStrings(&Vec::from_iter((0..width).map(block))).to_string()
    };
    Vec::from_iter(pixels.chunks(2 * width).map(line)).join("\n")
}
