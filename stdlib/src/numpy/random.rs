//! Draws whole arrays as NumPy's `RandomState` draws them, so that a seed gives the same sequence.

use fajin_script::python::value::{Args, Native, Value};
use fajin_script::taichi::views::{PIECE, from_cells};
use fajin_script::{Interp, Result, bail};
use fajin_vm::Scalar;
use fajin_vm::ScalarType::{self, F64, I64, U1, U64};

use super::array::array;
use super::dtype::to_dtype;
use super::shapes::to_shape;
use crate::python::random::{Twister, drawing};

/// Each takes a generator and a size. With no size it gives a number of Python's.
pub const FUNCTIONS: &[Native] = &[
    Native::new("_fractions", |interp, args| draw(interp, args, F64, |twister| twister.fraction().to_bits())),
    Native::new("_normals", |interp, args| draw(interp, args, F64, |twister| normal(twister).to_bits())),
    Native::new("_integers", integers),
    Native::new("_permutation", |interp, args| {
        let (twister, args) = drawing(interp, args)?;
        let mut order = Vec::from_iter(0..interp.reserve::<u64>(args.exactly::<1>()?[0].as_size()?)? as u64);
        for last in (1..order.len()).rev() {
            order.swap(last, up_to(last as u64, || whole_words(&mut twister.lock(), last as u64)) as usize);
            interp.poll_stop()?;
        }
        from_cells(interp, I64, &[order.len()], order.into_iter().map(|at| Scalar::from_word(I64, at))).map(array)
    }),
];

/// `next` gives the bits of a cell.
fn draw(interp: &mut Interp, args: Args, ty: ScalarType, mut next: impl FnMut(&mut Twister) -> u64) -> Result<Value> {
    let (twister, args) = drawing(interp, args)?;
    let (size, _) = args.first()?;
    let shape = (!size.is_none()).then(|| to_shape(interp, size)).transpose()?;
    let twister = &mut *twister.lock();
    let Some(shape) = shape else { return Ok(Value::of_cell(Scalar::from_memory(ty, next(twister)))) };
    let drawn = interp.unset(ty, &shape)?;
    let mut bytes = vec![0; drawn.len().min(PIECE) * ty.size() + 8];
    for first in (0..drawn.len()).step_by(PIECE) {
        let length = PIECE.min(drawn.len() - first) * ty.size();
        // Each cell overwrites the spare bytes of the one before.
        (0..length).step_by(ty.size()).for_each(|at| bytes[at..at + 8].copy_from_slice(&next(twister).to_le_bytes()));
        drawn.write_bytes(first, &bytes[..length])?;
        interp.poll_stop()?;
    }
    Ok(array(drawn))
}

/// Marsaglia's polar method, which makes two at a time.
fn normal(twister: &mut Twister) -> f64 {
    twister.spare_normal.take().unwrap_or_else(|| {
        loop {
            let [x, y] = [(); 2].map(|()| 2.0 * twister.fraction() - 1.0);
            let square = x * x + y * y;
            if square < 1.0 && square != 0.0 {
                let scale = (-2.0 * pxfm::f_log(square) / square).sqrt();
                twister.spare_normal = Some(scale * x);
                break scale * y;
            }
        }
    })
}

fn whole_words(twister: &mut Twister, most: u64) -> u64 {
    let high = if most >> 32 == 0 { 0 } else { u64::from(twister.word()) << 32 };
    high | u64::from(twister.word())
}

fn up_to(most: u64, mut bits: impl FnMut() -> u64) -> u64 {
    let mask = u64::MAX.unbounded_shr(most.leading_zeros());
    if most == 0 { 0 } else { std::iter::repeat_with(|| bits() & mask).find(|&drawn| drawn <= most).unwrap_or(0) }
}

/// Also takes the least and the greatest, and the type. The narrow types cut each word into several draws.
fn integers(interp: &mut Interp, args: Args) -> Result<Value> {
    let [_, _, least, greatest, dtype] = args.exactly()?;
    let (ty, least) = (to_dtype(interp, dtype)?.part, least.to_scalar(U64)?.word());
    if ty.is_float() {
        bail!(TypeError, "random integers cannot have the type {ty}");
    }
    let (most, mut word, mut left) = (greatest.to_scalar(U64)?.word().wrapping_sub(least), 0, 0);
    draw(interp, args, ty, |twister| {
        let bits = || {
            if ty.bits() >= 32 {
                return whole_words(twister, most);
            }
            (word, left) =
                if left == 0 { (twister.word(), 32 - ty.bits()) } else { (word >> ty.bits(), left - ty.bits()) };
            word.into()
        };
        least.wrapping_add(up_to(most, bits)) & if ty == U1 { 1 } else { u64::MAX }
    })
}
