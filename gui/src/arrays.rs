//! A program's arrays, as plain numbers.

use fajin_script::python::value::Value;
use fajin_script::taichi::views::{shape_text, to_view};
use fajin_script::{Interp, Result, bail};
use fajin_vm::Scalar;
use fajin_vm::storage::View;

use crate::draw::{Colour, Point};

pub fn cells<T>(interp: &Interp, view: &View, convert: impl Fn(Scalar) -> T) -> Result<Vec<T>> {
    let mut cells = Vec::with_capacity(interp.reserve::<T>(view.len())?);
    view.read(|cell| cells.push(convert(cell)))?;
    Ok(cells)
}

fn floats(interp: &Interp, view: &View) -> Result<Vec<f32>> {
    cells(interp, view, |cell| cell.to_float() as f32)
}

/// A list of positions. A third coordinate is dropped.
pub fn points(interp: &mut Interp, value: &Value) -> Result<Vec<Point>> {
    let view = to_view(interp, value, None)?;
    match *view.shape() {
        [0, ..] => Ok(Vec::new()),
        [_, width @ (2 | 3)] | [_, width @ (2 | 3), 1] => {
            Ok(floats(interp, &view)?.chunks(width).map(|row| [row[0], row[1]]).collect())
        }
        _ => bail!(ValueError, "positions must have the shape (n, 2), not {}", shape_text(view.shape())),
    }
}

pub fn radii(interp: &mut Interp, value: &Value, count: usize) -> Result<Vec<f32>> {
    let view = to_view(interp, value, None)?;
    one_or_each(floats(interp, &view)?, count, "radii")
}

/// Integers are `0xRRGGBB`, and floats are rows of three or four from 0 to 1.
pub fn colours(interp: &mut Interp, value: &Value, count: usize) -> Result<Vec<Colour>> {
    let view = to_view(interp, value, None)?;
    let colours = match view.shape().last() {
        _ if !view.ty().is_float() => {
            cells(interp, &view, |cell| [16, 8, 0].map(|shift| (cell.to_int() >> shift) as u8))?
        }
        Some(&width @ (3 | 4)) => {
            floats(interp, &view)?.chunks(width).map(|row| [0, 1, 2].map(|n| to_byte(row[n]))).collect()
        }
        _ => bail!(ValueError, "a colour must be an integer such as 0x956333, or three floats"),
    };
    one_or_each(colours, count, "colours")
}

fn one_or_each<T: Clone>(given: Vec<T>, count: usize, what: &str) -> Result<Vec<T>> {
    match &given[..] {
        [one] => Ok(vec![one.clone(); count]),
        _ if given.len() == count => Ok(given),
        _ => bail!(ValueError, "there are {count} shapes, but {} {what}", given.len()),
    }
}

/// Clamps, and rounds down as Taichi does.
pub fn to_byte(intensity: f32) -> u8 {
    (intensity * 255.0) as u8
}

/// An image as programs hold one: `x` is its first index, and `y` its second and upward.
pub struct Columns {
    pub width: usize,
    pub height: usize,
    pub channels: usize,
    bytes: Vec<u8>,
}

impl Columns {
    pub fn of(interp: &mut Interp, value: &Value) -> Result<Self> {
        let view = to_view(interp, value, None)?;
        let (width, height, channels) = match *view.shape() {
            [width, height] => (width, height, 1),
            [width, height, channels @ 1..=4] | [width, height, channels @ 1..=4, 1] => (width, height, channels),
            _ => bail!(
                ValueError,
                "an image has two axes and up to four channels, not the shape {}",
                shape_text(view.shape())
            ),
        };
        let bytes = match view.ty() {
            _ if view.is_empty() => bail!(ValueError, "the image is empty"),
            ty if ty.is_float() => cells(interp, &view, |cell| to_byte(cell.to_float() as f32))?,
            ty if !ty.is_signed() && ty.bits() >= 8 => {
                cells(interp, &view, |cell| (cell.to_int() >> (ty.bits() - 8)) as u8)?
            }
            ty => bail!(ValueError, "an image must hold floats or unsigned integers, not {ty}"),
        };
        Ok(Self { width, height, channels, bytes })
    }

    /// `row` counts from the top.
    #[inline]
    pub fn pixel(&self, column: usize, row: usize) -> &[u8] {
        &self.bytes[(column * self.height + self.height - 1 - row) * self.channels..][..self.channels]
    }

    /// One channel is grey, and two are red and green.
    #[inline]
    pub fn colour(&self, column: usize, row: usize) -> Colour {
        match *self.pixel(column, row) {
            [grey] => [grey; 3],
            [red, green] => [red, green, 0],
            ref rest => [rest[0], rest[1], rest[2]],
        }
    }
}
