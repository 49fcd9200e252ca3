//! A program's fields and arrays, as the rasteriser's numbers.

use bytemuck::Pod;
use fajin_raster::{Cell, Colour, Image, Vec2, Vec3, Vec4};
use fajin_script::python::value::Value;
use fajin_script::taichi::views::{shape_text, view_to_read};
use fajin_script::{Interp, Result, bail};
use fajin_vm::storage::View;
use fajin_vm::{Scalar, ScalarType};

/// The most pixels along a side of a picture.
pub const LARGEST_SIDE: usize = 1 << 14;

pub fn cells<T>(interp: &Interp, view: &View, convert: impl Fn(Scalar) -> T) -> Result<Vec<T>> {
    let mut cells = Vec::with_capacity(interp.reserve::<T>(view.len())?);
    view.read(|cell| cells.push(convert(cell)))?;
    Ok(cells)
}

/// All its cells, cast to a type of four bytes, as items of one or more of those.
pub fn items<T: Pod>(interp: &mut Interp, view: &View, ty: ScalarType) -> Result<Vec<T>> {
    let cast = if view.ty() == ty { None } else { Some(interp.packed_copy(view, ty)?) };
    let mut items = bytemuck::zeroed_vec(interp.reserve::<T>(view.len() * ty.size() / size_of::<T>())?);
    cast.as_ref().unwrap_or(view).read_bytes(0, bytemuck::cast_slice_mut(&mut items))?;
    Ok(items)
}

/// A list of vectors with one of two lengths, as a view with two axes. `what` names it in an error.
pub fn vectors(interp: &mut Interp, value: &Value, what: &str, lengths: [usize; 2]) -> Result<View> {
    let view = view_to_read(interp, value)?;
    match *view.shape() {
        [0, ..] => Ok(interp.unset(ScalarType::F32, &[0, lengths[0]])?),
        [_, length] if lengths.contains(&length) => Ok(view),
        [_, length, 1] if lengths.contains(&length) => Ok(view.picked(2, 0)),
        _ => bail!(ValueError, "{what} must have the shape (n, {}), not {}", lengths[0], shape_text(view.shape())),
    }
}

/// A third coordinate is dropped.
pub fn flat_points(interp: &mut Interp, value: &Value) -> Result<Vec<Vec2>> {
    let view = vectors(interp, value, "positions", [2, 3])?;
    items(interp, &view.sliced(1, 0, 1, 2), ScalarType::F32)
}

/// Takes [`vectors`] of two or three. A third coordinate that is missing is zero.
pub fn points(interp: &mut Interp, view: &View) -> Result<Vec<Vec3>> {
    match view.shape()[1] {
        2 => Ok(items(interp, view, ScalarType::F32)?.into_iter().map(|point: Vec2| point.extend(0.0)).collect()),
        _ => items(interp, view, ScalarType::F32),
    }
}

/// Takes [`vectors`] of three or four. An alpha that is missing is one.
pub fn shades(interp: &mut Interp, view: &View) -> Result<Vec<Vec4>> {
    match view.shape()[1] {
        3 => Ok(items(interp, view, ScalarType::F32)?.into_iter().map(|shade: Vec3| shade.extend(1.0)).collect()),
        _ => items(interp, view, ScalarType::F32),
    }
}

/// The first numbers of a vector, a tuple or any other sequence.
#[inline]
pub fn leading<const N: usize>(interp: &mut Interp, value: &Value) -> Result<[f32; N]> {
    let mut numbers = [0.0; N];
    for (n, number) in numbers.iter_mut().enumerate() {
        *number = match value {
            Value::Tuple(items) if n < items.len() => items[n].as_float()?,
            _ if let Some(Ok(cell)) = value.view().map(|view| view.get(&[n])) => cell.to_float(),
            _ => interp.item(value, &n.into())?.as_float()?,
        } as f32;
    }
    Ok(numbers)
}

pub fn radii(interp: &mut Interp, value: &Value, count: usize) -> Result<Vec<f32>> {
    let view = view_to_read(interp, value)?;
    one_or_each(items(interp, &view, ScalarType::F32)?, count, "radii")
}

pub fn of_hex(hex: u32) -> Colour {
    [16, 8, 0].map(|shift| (hex >> shift) as u8)
}

pub fn shade(colour: Colour) -> Vec4 {
    (Vec3::from(colour.map(f32::from)) / 255.0).extend(1.0)
}

/// Integers are `0xRRGGBB`, and floats are rows of three or four from 0 to 1.
pub fn colours(interp: &mut Interp, value: &Value, count: usize) -> Result<Vec<Colour>> {
    let view = view_to_read(interp, value)?;
    let colours = match view.shape().last() {
        _ if !view.ty().is_float() => items(interp, &view, ScalarType::U32)?.into_iter().map(of_hex).collect(),
        Some(&width @ (3 | 4)) => {
            let level = |share: f32| (share * 255.0).round_ties_even() as u8;
            items(interp, &view, ScalarType::F32)?.chunks(width).map(|row| [0, 1, 2].map(|n| level(row[n]))).collect()
        }
        _ => bail!(ValueError, "a colour must be an integer such as 0x956333, or three floats"),
    };
    one_or_each(colours, count, "colours")
}

fn one_or_each<T>(given: Vec<T>, count: usize, what: &str) -> Result<Vec<T>> {
    if given.len() != 1 && given.len() != count {
        bail!(ValueError, "there are {count} shapes, but {} {what}", given.len());
    }
    Ok(given)
}

/// Shows `work` an image as programs hold one: `x` is its first index, and `y` its second and upward.
pub fn with_image<T>(
    interp: &mut Interp,
    value: &Value,
    work: impl FnOnce(&mut Interp, &Image) -> Result<T>,
) -> Result<T> {
    let view = view_to_read(interp, value)?;
    let (size, channels) = match *view.shape() {
        [width, height] => ([width, height], 1),
        [width, height, channels @ 1..=4] | [width, height, channels @ 1..=4, 1] => ([width, height], channels),
        _ => bail!(
            ValueError,
            "an image has two axes and up to four channels, not the shape {}",
            shape_text(view.shape())
        ),
    };
    let (view, cell) = match view.ty() {
        _ if view.is_empty() => bail!(ValueError, "the image is empty"),
        ScalarType::F32 => (view, Cell::Float),
        ty if ty.is_float() => (interp.packed_copy(&view, ScalarType::F32)?, Cell::Float),
        ty if !ty.is_signed() && ty.bits() >= 8 => (view, Cell::Unsigned(ty.size())),
        ty => bail!(ValueError, "an image must hold floats or unsigned integers, not {ty}"),
    };
    // For the copy that stretching or saving makes, whose columns are padded.
    interp.reserve::<u32>(size[0].saturating_mul(size[1] + 32))?;
    // A read fails only if the field has been destroyed, and then this one does too.
    view.read_bytes(0, &mut [])?;
    let read = &|column: usize, bytes: &mut [u8]| _ = view.read_bytes(column * size[1] * channels, bytes);
    work(interp, &Image { size, channels, cell, read })
}
