//! The numeric types and functions. In a kernel they also take staged values and matrices.

use std::borrow::Cow;

use num_bigint::BigInt;
use num_traits::{Num, Pow, Signed, Zero};

use super::bytes::{from_bytes, to_bytes};
use crate::python::eval::truncate;
use crate::python::seam::{KernelValues, Staging};
use crate::python::value::{Args, BuiltinType, Native, Small, Value};
use crate::syntax::{Comparison, Operator};
use crate::{Interp, Result, bail, error, limits};

pub static INT: BuiltinType =
    BuiltinType::new("int", "An integer of any size. As a type of the kernel language, the default one.")
        .made_by(int)
        .with_methods(INT_METHODS)
        .with_attributes("real imag")
        .with_functions(&[&[Native::new("from_bytes", from_bytes)]]);

pub static FLOAT: BuiltinType =
    BuiltinType::new("float", "A float of 64 bits. As a type of the kernel language, the default one.")
        .made_by(float)
        .with_methods(FLOAT_METHODS)
        .with_attributes("real imag");

pub static BOOL: BuiltinType = BuiltinType::new("bool", "True or false. As a type of the kernel language, `ti.u1`.")
    .deriving(&INT)
    .made_by(|interp, args| match args.with_default::<0>()?.1 {
        Some(value) if interp.is_run_time(value) => interp.kernel_cast(value, &BOOL),
        value => Ok(interp.truth_or(value, false)?.into()),
    })
    .with_methods(INT_METHODS);

pub const FUNCTIONS: &[Native] = &[
    Native::new("abs", |interp, args| interp.abs(&args.exactly::<1>()?[0])).with_shortcut(|number| {
        match number.as_int() {
            Some(int) => int.checked_abs().map(Small::int),
            None => Some(Small::float(number.to_float().abs())),
        }
    }),
    Native::new("min", |interp, args| extreme(interp, args, Comparison::Lt)),
    Native::new("max", |interp, args| extreme(interp, args, Comparison::Gt)),
    Native::new("round", round),
    Native::new("pow", pow),
    Native::new("divmod", |interp, args| {
        let [a, b] = args.exactly()?;
        if let Some(own) = interp.call_special(a, "__divmod__", std::slice::from_ref(b))? {
            return Ok(own);
        }
        Ok(Value::tuple([interp.binary(Operator::FloorDiv, a, b)?, interp.binary(Operator::Mod, a, b)?]))
    }),
    Native::new("hex", |interp, args| Ok(interp.format(&args.exactly::<1>()?[0], "#x")?.into())),
    Native::new("oct", |interp, args| Ok(interp.format(&args.exactly::<1>()?[0], "#o")?.into())),
    Native::new("bin", |interp, args| Ok(interp.format(&args.exactly::<1>()?[0], "#b")?.into())),
];

/// Taichi gives the entries of a vector as NumPy's numbers, so programs call this on them.
const ITEM: Native = Native::new("item", |_, args| Ok(args.exactly::<1>()?[0].clone()));

const INT_METHODS: &[Native] = &[
    ITEM,
    Native::new("to_bytes", to_bytes),
    Native::new("bit_length", |_, args| Ok((args.exactly::<1>()?[0].as_big_int()?.bits() as i64).into())),
    Native::new("bit_count", |_, args| {
        Ok((args.exactly::<1>()?[0].as_big_int()?.magnitude().count_ones() as i64).into())
    }),
];

const FLOAT_METHODS: &[Native] =
    &[ITEM, Native::new("is_integer", |_, args| Ok((args.exactly::<1>()?[0].as_float()?.fract() == 0.0).into()))];

fn int(interp: &mut Interp, args: Args) -> Result<Value> {
    let ([], [value, base]) = args.bind([], ["x", "base"])?;
    match value.or(args.positional.first()).unwrap_or(&Value::Int(0)) {
        Value::Str(text) => parse_int(text, base.map_or(Ok(10), Value::as_size)?),
        Value::Float(float) => truncate(*float),
        value @ (Value::Staged(_) | Value::Matrix(_)) => interp.kernel_cast(value, &INT),
        value if let Some(int) = interp.call_special(value, "__int__", &[])? => Ok(int),
        value => value.as_big_int().map(Value::from),
    }
}

fn parse_int(text: &str, base: usize) -> Result<Value> {
    if let (10, Ok(small)) = (base, text.parse::<i64>()) {
        return Ok(small.into());
    }
    let Ok(radix @ 2..=36) = u32::try_from(base) else { bail!(ValueError, "int() base must be from 2 to 36") };
    let prefix =
        [(2, "0b"), (8, "0o"), (16, "0x")].into_iter().find(|known| known.0 == radix).map_or("", |known| known.1);
    limits::check_digits(text, radix)?;
    let digits = without_separators(text.trim()).to_lowercase().replacen(prefix, "", 1);
    let parsed = BigInt::from_str_radix(&digits, radix).ok().filter(|_| !digits.contains('_'));
    parsed.map(Value::from).ok_or_else(|| error!(ValueError, "invalid literal for int() with base {base}: '{text}'"))
}

/// Text with an underscore that is not between two digits stays as it is, and so fails to parse.
fn without_separators(text: &str) -> Cow<'_, str> {
    let is_digit = |next: Option<char>| next.is_some_and(|next| next.is_ascii_alphanumeric());
    let is_between = |(at, _)| is_digit(text[..at].chars().next_back()) && is_digit(text[at + 1..].chars().next());
    if text.contains('_') && text.match_indices('_').all(is_between) {
        text.replace('_', "").into()
    } else {
        text.into()
    }
}

fn float(interp: &mut Interp, args: Args) -> Result<Value> {
    match args.with_default::<0>()?.1.unwrap_or(&Value::Int(0)) {
        Value::Str(text) => (without_separators(text.trim()).parse().map(Value::Float))
            .map_err(|_| error!(ValueError, "could not convert string to float: '{text}'")),
        value @ (Value::Staged(_) | Value::Matrix(_)) => interp.kernel_cast(value, &FLOAT),
        value if let Some(float) = interp.call_special(value, "__float__", &[])? => Ok(float),
        value => value.as_float().map(Value::Float),
    }
}

/// `min` or `max`: the first item that no later one is `better` than.
fn extreme(interp: &mut Interp, args: Args, better: Comparison) -> Result<Value> {
    let [key, _] = args.options(["key", "default"])?;
    let items = if let [iterable] = args.positional { interp.collect(iterable)? } else { args.positional.to_vec() };
    let Some((first, rest)) = items.split_first() else {
        return args.keyword("default").cloned().ok_or_else(|| error!(ValueError, "{}() of nothing", args.callee));
    };
    let Some(key) = key else {
        let is_pythons = !interp.is_kernel_code();
        return rest.iter().try_fold(first.clone(), |best, item| {
            match is_pythons && !best.has_kernel_scalars() && !item.has_kernel_scalars() {
                true => Ok(if interp.holds(better, item, &best)? { item.clone() } else { best }),
                false => interp.kernel_extreme(better, &best, item),
            }
        });
    };
    let mut best = (first, interp.call_with(key, std::slice::from_ref(first))?);
    for item in rest {
        let rank = interp.call_with(key, std::slice::from_ref(item))?;
        if interp.holds(better, &rank, &best.1)? {
            best = (item, rank);
        }
    }
    Ok(best.0.clone())
}

/// Halves go to the even neighbour.
fn round(interp: &mut Interp, args: Args) -> Result<Value> {
    /// No float has a digit further than this from its point.
    const MAX_PLACES: i64 = 1100;
    let ([number], [places]) = args.bind(["number"], ["ndigits"])?;
    if let Some(own) = interp.call_special(number, "__round__", places.map_or(&[], std::slice::from_ref))? {
        return Ok(own);
    }
    match (number, places.map(Value::as_int).transpose()?.map(|places| places.clamp(-308, MAX_PLACES))) {
        (Value::Float(float), None) => truncate(float.round_ties_even()),
        (Value::Float(float), Some(places @ 0..)) => {
            Ok(format!("{float:.0$}", places as usize).parse().unwrap_or(*float).into())
        }
        (Value::Float(float), Some(places)) => {
            let unit = pxfm::f_pow(10.0, -places as f64);
            Ok(((float / unit).round_ties_even() * unit).into())
        }
        (Value::Staged(_), _) => Err(number.expected("a number").with_help("use `ti.round` in a kernel")),
        (_, None | Some(0..)) => number.as_big_int().map(Value::from),
        (_, Some(places)) => {
            let unit: BigInt = BigInt::from(10).pow(places.unsigned_abs());
            let (mut units, rest) = num_integer::Integer::div_mod_floor(&(number.as_big_int()? + &unit / 2), &unit);
            if rest.is_zero() {
                units.set_bit(0, false);
            }
            Ok((units * unit).into())
        }
    }
}

fn pow(interp: &mut Interp, args: Args) -> Result<Value> {
    let ([base, exponent], [modulus]) = args.bind(["base", "exp"], ["mod"])?;
    let Some(modulus) = modulus else { return interp.binary(Operator::Pow, base, exponent) };
    let (base, exponent, modulus) = (base.as_big_int()?, exponent.as_big_int()?, modulus.as_big_int()?);
    if modulus.is_zero() {
        bail!(ValueError, "pow() 3rd argument cannot be 0");
    }
    if exponent.bits().max(modulus.bits()) > limits::MODULAR_BITS {
        bail!(OverflowError, "the exponent and the modulus of pow() may have at most {} bits", limits::MODULAR_BITS);
    }
    let base = if exponent.is_negative() { base.modinv(&modulus) } else { Some(base) };
    let base = base.ok_or_else(|| error!(ValueError, "base is not invertible for the given modulus"))?;
    Ok(base.modpow(&exponent.abs(), &modulus).into())
}
