//! Making arrays.

use fajin_script::python::value::{Args, Complex, Native, Value};
use fajin_script::taichi::views::{PIECE, nested_lists};
use fajin_script::{Interp, Result, bail, limits};
use fajin_vm::ScalarType::{F64, I64};
use fajin_vm::bulk::{Order, memory_order};

use super::array::{Contents, NumpyArray, array, to_array};
use super::dtype::{Dtype, optional_dtype, to_dtype};
use super::shapes::to_shape;

pub const FUNCTIONS: &[Native] = &[
    Native::new("zeros", zeros),
    Native::new("empty", zeros),
    Native::new("zeros_like", zeros_like),
    Native::new("empty_like", zeros_like),
    Native::new("array", |interp, args| {
        let ([data], [dtype, copy, order, least_rank]) = args.bind(["object"], ["dtype", "copy", "order", "ndmin"])?;
        let (dtype, must_copy) = (optional_dtype(interp, dtype)?, interp.truth_or(copy, true)?);
        let mut made =
            converted(interp, data, dtype, order, must_copy && args.keyword("copy").is_none_or(|it| !it.is_none()))?;
        while let Some(own) = made.downcast::<NumpyArray>()
            && own.shape().len() < least_rank.map_or(Ok(0), Value::as_size)?
        {
            limits::check_axes(own.shape().len() + 1)?;
            made = own.viewed(|part| part.with_axis(0)).into();
        }
        Ok(made)
    }),
    Native::new("asarray", |interp, args| {
        let ([data], [dtype, order]) = args.bind(["a"], ["dtype", "order"])?;
        converted(interp, data, optional_dtype(interp, dtype)?, order, false)
    }),
    Native::new("_zeros_beside", |interp, args| {
        let [shape, dtype, others] = args.exactly()?;
        let (shape, others) = (to_shape(interp, shape)?, interp.collect(others)?);
        let views = others.iter().filter_map(Value::downcast::<NumpyArray>).map(|other| &other.view);
        let order = memory_order(shape.len(), views.filter(|view| view.shape().len() == shape.len()));
        NumpyArray::new(interp, to_dtype(interp, dtype)?, &shape, &order, Contents::Zeros).map(Value::from)
    }),
    Native::new("_count_to", |interp, args| {
        let numbers = interp.unset(I64, &[args.exactly::<1>()?[0].as_size()?])?;
        for first in (0..numbers.len()).step_by(PIECE) {
            let piece = Vec::from_iter(first as i64..numbers.len().min(first + PIECE) as i64);
            numbers.write_bytes(first, bytemuck::cast_slice(&piece))?;
            interp.poll_stop()?;
        }
        Ok(array(numbers))
    }),
    Native::new("_tolist", |interp, args| {
        let own = to_array(interp, &args.exactly::<1>()?[0], None)?;
        let real = nested_lists(interp, &own.view)?;
        let Some(imaginary) = &own.imaginary else { return Ok(real) };
        paired(&real, &nested_lists(interp, imaginary)?)
    }),
];

/// Nested lists of complex numbers, from those of their parts.
fn paired(real: &Value, imaginary: &Value) -> Result<Value> {
    match real.as_sequence().zip(imaginary.as_sequence()) {
        Some((a, b)) => a.iter().zip(&*b).map(|(a, b)| paired(a, b)).collect::<Result<Vec<_>>>().map(Value::list),
        None => Ok(Complex { real: real.as_float()?, imaginary: imaginary.as_float()? }.into()),
    }
}

pub fn astype(interp: &mut Interp, args: Args) -> Result<Value> {
    let ([data, dtype], [order, copy]) = args.bind(["self", "dtype"], ["order", "copy"])?;
    let must_copy = interp.truth_or(copy, true)?;
    converted(interp, data, Some(to_dtype(interp, dtype)?), order, must_copy)
}

fn converted(
    interp: &mut Interp,
    data: &Value,
    dtype: Option<Dtype>,
    order: Option<&Value>,
    must_copy: bool,
) -> Result<Value> {
    let is_fresh = data.view().is_none() && data.memory().is_none() && data.downcast::<NumpyArray>().is_none();
    let source = to_array(interp, data, dtype.filter(|_| is_fresh))?;
    let (dtype, letter) = (dtype.unwrap_or(source.dtype()), order.map_or(Ok("K"), Value::as_str)?);
    let is_in_order = match letter {
        "C" => source.is_packed(),
        "F" => source.transposed().is_packed(),
        _ => true,
    };
    if source.is_scalar || dtype != source.dtype() || !is_in_order || must_copy && !is_fresh {
        return source.copied(interp, dtype, &to_order(letter, source.shape().len(), Some(&source))?).map(Value::from);
    }
    Ok(if data.downcast::<NumpyArray>().is_some() { data.clone() } else { source.into_owned().into() })
}

/// The axes of a new array as they lie in memory. The orders `K` and `A` follow another array.
fn to_order(letter: &str, rank: usize, model: Option<&NumpyArray>) -> Result<Order> {
    Ok(match (letter, model) {
        ("K", Some(model)) if model.shape().len() == rank => model.order(),
        ("A", Some(model)) if !model.is_packed() && model.transposed().is_packed() => (0..rank).rev().collect(),
        ("C", _) | ("K" | "A", Some(_)) => Order::new(),
        ("F", _) => (0..rank).rev().collect(),
        _ => bail!(ValueError, "the order must be 'C' or 'F', not '{letter}'"),
    })
}

pub fn zeros(interp: &mut Interp, args: Args) -> Result<Value> {
    let ([shape], [dtype, order]) = args.bind(["shape"], ["dtype", "order"])?;
    let (dtype, shape) = (optional_dtype(interp, dtype)?.unwrap_or(F64.into()), to_shape(interp, shape)?);
    let order = to_order(order.map_or(Ok("C"), Value::as_str)?, shape.len(), None)?;
    NumpyArray::new(interp, dtype, &shape, &order, Contents::Zeros).map(Value::from)
}

fn zeros_like(interp: &mut Interp, args: Args) -> Result<Value> {
    let ([model], [dtype, order, shape]) = args.bind(["a"], ["dtype", "order", "shape"])?;
    let model = to_array(interp, model, None)?;
    let shape = shape.map_or_else(|| Ok(model.shape().into()), |shape| to_shape(interp, shape))?;
    let order = to_order(order.map_or(Ok("K"), Value::as_str)?, shape.len(), Some(&model))?;
    let dtype = optional_dtype(interp, dtype)?.unwrap_or(model.dtype());
    NumpyArray::new(interp, dtype, &shape, &order, Contents::Zeros).map(Value::from)
}
