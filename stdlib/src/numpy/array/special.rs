//! An array's special methods. Its ordinary ones are written in Python, in `numpy`.

use fajin_script::python::value::{Args, Native, Value};
use fajin_script::taichi::views::{cell_value, cells, few_cells};
use fajin_script::{Comparison, Interp, Result, bail};
use fajin_vm::storage::View;

use super::{NumpyArray, arithmetic, array_or_number, print};

pub(super) const METHODS: &[Native] = &[
    Native::new("__eq__", |interp, args| compare(interp, args, Comparison::Eq)),
    Native::new("__ne__", |interp, args| compare(interp, args, Comparison::Ne)),
    Native::new("__lt__", |interp, args| compare(interp, args, Comparison::Lt)),
    Native::new("__le__", |interp, args| compare(interp, args, Comparison::Le)),
    Native::new("__gt__", |interp, args| compare(interp, args, Comparison::Gt)),
    Native::new("__ge__", |interp, args| compare(interp, args, Comparison::Ge)),
    Native::new("__neg__", |interp, args| array_or_number(arithmetic::negative(interp, own(args)?)?)),
    Native::new("__abs__", |interp, args| array_or_number(arithmetic::absolute(interp, own(args)?)?)),
    Native::new("__invert__", |interp, args| array_or_number(arithmetic::invert(interp, own(args)?)?)),
    Native::new("__pos__", |interp, args| {
        let view = own(args)?;
        array_or_number(view.packed_copy(view.ty(), &interp.budget)?)
    }),
    Native::new("__bool__", |_, args| match own(args)? {
        view if view.len() == 1 => Ok((few_cells(view)?[0].to_float() != 0.0).into()),
        view => {
            bail!(ValueError, "the truth value of an array of {} cells is ambiguous; use any() or all()", view.len())
        }
    }),
    Native::new("__int__", |_, args| match only_cell(args)? {
        Value::Float(float) => fajin_script::truncate(float),
        int => int.as_big_int().map(Value::from),
    }),
    Native::new("__float__", |_, args| only_cell(args)?.as_float().map(Value::from)),
    Native::new("__contains__", |interp, args| {
        let [array, item] = args.exactly()?;
        let equal = arithmetic::compare(interp, Comparison::Eq, array, item)?;
        Ok(cells(interp, &equal)?.iter().any(|cell| cell.word() != 0).into())
    }),
    Native::new("__str__", |interp, args| print::str(interp, own(args)?).map(Value::from)),
];

fn own(args: Args<'_>) -> Result<&View> {
    let (NumpyArray { view }, rest) = args.receiver()?;
    rest.exactly().map(|[]| view)
}

fn only_cell(args: Args) -> Result<Value> {
    match own(args)? {
        view if view.shape().is_empty() => Ok(cell_value(view.get(&[])?)),
        _ => bail!(TypeError, "only 0-dimensional arrays can be converted to Python scalars"),
    }
}

fn compare(interp: &mut Interp, args: Args, op: Comparison) -> Result<Value> {
    let [array, other] = args.exactly()?;
    // Like NaN, these equal no number.
    let is_unequal = matches!(other, Value::None | Value::Str(_)) && matches!(op, Comparison::Eq | Comparison::Ne);
    let other = if is_unequal { f64::NAN.into() } else { other.clone() };
    array_or_number(arithmetic::compare(interp, op, array, &other)?)
}
