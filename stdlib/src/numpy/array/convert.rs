//! New arrays, from other values and from other arrays.

use std::borrow::Cow;

use fajin_script::python::value::{Complex, Range, Value};
use fajin_script::taichi::views::to_view;
use fajin_script::{Interp, Result, bail, limits};
use fajin_vm::bulk::{Function, Order};
use fajin_vm::storage::View;
use fajin_vm::{Operand, ScalarType};

use super::{Dtype, NumpyArray, array};

/// What a new array holds.
#[derive(Clone, Copy, PartialEq)]
pub enum Contents {
    Zeros,
    /// All its cells will be written.
    Unset,
}

pub fn is_array_like(value: &Value) -> bool {
    value.is_number()
        || matches!(value, Value::List(_) | Value::Tuple(_) | Value::Matrix(_))
        || value.downcast::<NumpyArray>().is_some()
        || value.downcast::<Range>().is_some()
        || value.downcast::<Complex>().is_some()
}

impl NumpyArray {
    /// `order` has the axes as they lie in memory, the slowest first. If it is empty, the last is the fastest.
    pub fn new(interp: &Interp, dtype: Dtype, shape: &[usize], order: &[usize], contents: Contents) -> Result<Self> {
        let allocate = |shape: &[usize]| match contents {
            Contents::Zeros => interp.zeros(dtype.part, shape),
            Contents::Unset => interp.unset(dtype.part, shape),
        };
        if !order.is_sorted() {
            let stored = Order::from_iter(order.iter().map(|&axis| shape[axis]));
            let mut back = Order::from_elem(0, order.len());
            order.iter().enumerate().for_each(|(place, &axis)| back[axis] = place);
            return Self::new(interp, dtype, &stored, &[], contents).map(|it| it.viewed(|part| part.permuted(&back)));
        } else if dtype.is_complex {
            return Ok(Self::of_pairs(&allocate(&[shape, &[2]].concat())?));
        }
        Ok(allocate(shape)?.into())
    }

    /// The order that a copy keeps.
    pub fn order(&self) -> Order {
        let mut order = Order::from_iter(0..self.shape().len());
        if self.is_packed() {
            return order;
        } else if self.transposed().is_packed() {
            order.reverse();
        } else {
            fajin_vm::sorting::sort_by_key(&mut order, |&axis| {
                std::cmp::Reverse(self.view.strides()[axis].unsigned_abs())
            });
        }
        order
    }

    pub fn copied(&self, interp: &mut Interp, dtype: Dtype, order: &[usize]) -> Result<Self> {
        let copy = Self::new(interp, dtype, self.shape(), order, Contents::Unset)?;
        copy.copy_from(interp, self).map(|()| copy)
    }

    /// The source must broadcast to its shape. A real array takes only the real parts.
    pub fn copy_from(&self, interp: &mut Interp, source: &Self) -> Result<()> {
        match (self.imaginary.as_deref(), source.imaginary.as_deref()) {
            (None, Some(imaginary)) if self.view.ty() == ScalarType::U1 => {
                let parts = [&source.view, imaginary].map(Operand::Array);
                interp.bulk(|runtime| runtime.map(Function::Or, ScalarType::U1, &self.view, &parts))
            }
            (None, _) => interp.copy_cells(&self.view, &source.view),
            (Some(own), other) => {
                interp.copy_cells(&self.view, &source.view)?;
                let other = other.map_or_else(|| interp.zeros(own.ty(), &[]), |other| Ok(other.clone()))?;
                interp.copy_cells(own, &other)
            }
        }
    }
}

/// An array itself, copied only to change its type, or a new array of a number or of nested sequences.
pub fn to_array<'a>(interp: &mut Interp, value: &'a Value, dtype: Option<Dtype>) -> Result<Cow<'a, NumpyArray>> {
    if let Some(own) = value.downcast::<NumpyArray>() {
        return match dtype.filter(|&dtype| dtype != own.dtype()) {
            Some(dtype) => own.copied(interp, dtype, &own.order()).map(Cow::Owned),
            None => Ok(Cow::Borrowed(own)),
        };
    }
    let refusal = match to_view(interp, value, dtype.map(|dtype| dtype.part)).map(NumpyArray::from) {
        Ok(real) if let Some(dtype) = dtype.filter(|dtype| dtype.is_complex) => {
            return real.copied(interp, dtype, &[]).map(Cow::Owned);
        }
        Ok(real) => return Ok(Cow::Owned(real)),
        Err(refusal) => refusal,
    };
    let mut is_complex = false;
    let mut parts =
        [false, true].into_iter().map(|is_imaginary| part_of(interp, value, is_imaginary, 0, &mut is_complex));
    let (Some(Ok(real)), Some(Ok(imaginary))) = (parts.next(), parts.next()) else { return Err(refusal) };
    if !is_complex {
        return Err(refusal);
    } else if let Some(dtype) = dtype.filter(|dtype| !dtype.is_complex && dtype.part != ScalarType::U1) {
        bail!(TypeError, "cannot convert a complex number to {}", dtype.name());
    }
    let [real, imaginary] = [to_view(interp, &real, None)?, to_view(interp, &imaginary, None)?];
    let own = Dtype::complex(real.ty());
    let planes = NumpyArray { imaginary: Some(imaginary.into()), ..real.into() };
    planes.copied(interp, dtype.unwrap_or(own), &[]).map(Cow::Owned)
}

/// Nested sequences of the real or of the imaginary parts.
fn part_of(
    interp: &mut Interp,
    value: &Value,
    is_imaginary: bool,
    depth: usize,
    is_complex: &mut bool,
) -> Result<Value> {
    if let Some(&Complex { real, imaginary }) = value.downcast() {
        *is_complex = true;
        return Ok(if is_imaginary { imaginary } else { real }.into());
    } else if let Some(NumpyArray { view, imaginary: Some(imaginary), .. }) = value.downcast() {
        *is_complex = true;
        return Ok(array(if is_imaginary { (**imaginary).clone() } else { view.clone() }));
    } else if let Some(items) = value.as_sequence() {
        limits::check_axes(depth).and_then(|()| interp.poll())?;
        let parts = items.iter().map(|item| part_of(interp, item, is_imaginary, depth + 1, is_complex));
        return parts.collect::<Result<Vec<_>>>().map(Value::list);
    }
    match value {
        _ if !is_imaginary => Ok(value.clone()),
        _ if value.is_number() => Ok(false.into()),
        _ => to_view(interp, value, None).and_then(|view| Ok(array(interp.zeros(ScalarType::U1, view.shape())?))),
    }
}

/// For the work that complex numbers have no meaning in, or that fajin does not do on them.
pub fn to_real_view(interp: &mut Interp, value: &Value, work: &str) -> Result<View> {
    match to_array(interp, value, None)?.into_owned() {
        NumpyArray { view, imaginary: None, .. } => Ok(view),
        _ => bail!(TypeError, "fajin's `{work}` does not take complex numbers"),
    }
}
