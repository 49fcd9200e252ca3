//! `math`. Every platform gives the same bits: `pxfm` rounds the elementary functions correctly, and `libm` has the rest.

use std::f64::consts;

use fajin_script::python::value::{Args, Native, Small, Value};
use fajin_script::{Interp, Library, Module, Nature, Operator, Result, bail, limits, truncate};
use num_bigint::{BigInt, Sign};
use num_integer::Integer;

pub const LIBRARY: Library = Library { name: "math", define, source: None };

fn define(_: &Interp, module: &mut Module) {
    module.nature = Nature::Numeric;
    module.add(FUNCTIONS);
    let constants =
        [("pi", consts::PI), ("tau", consts::TAU), ("e", consts::E), ("inf", f64::INFINITY), ("nan", f64::NAN)];
    constants.into_iter().for_each(|(name, value)| module.set(name, value));
}

/// Makes a row for each function of `pxfm`, and for each that has the same name and meaning in `libm`.
macro_rules! with_crates {
    ($($name:ident=$rounded:ident)*; $($unary:ident)*; $($binary:ident)*; $($row:expr,)*) => {
        &[
            $(Native::new(stringify!($name), |_, args| real(args, |[x]| pxfm::$rounded(x))).with_shortcut(|x| finite(pxfm::$rounded(x.to_float()))),)*
            $(Native::new(stringify!($unary), |_, args| real(args, |[x]| libm::$unary(x))).with_shortcut(|x| finite(libm::$unary(x.to_float()))),)*
            $(Native::new(stringify!($binary), |_, args| real(args, |[x, y]| libm::$binary(x, y))),)*
            $($row,)*
        ]
    };
}

const FUNCTIONS: &[Native] = with_crates! {
    sin=f_sin cos=f_cos tan=f_tan asin=f_asin acos=f_acos atan=f_atan sinh=f_sinh cosh=f_cosh tanh=f_tanh
    asinh=f_asinh acosh=f_acosh atanh=f_atanh exp=f_exp exp2=f_exp2 expm1=f_expm1 log2=f_log2 log10=f_log10
    log1p=f_log1p cbrt=f_cbrt;
    sqrt fabs erf erfc lgamma;
    fmod copysign remainder;
    Native::new("atan2", |_, args| real(args, |[y, x]| pxfm::f_atan2(y, x))),
    Native::new("pow", |_, args| real(args, |[x, y]| pxfm::f_pow(x, y))),
    Native::new("gamma", |_, args| real(args, |[x]| libm::tgamma(x))),
    Native::new("degrees", |_, args| real(args, |[x]| x * (180.0 / consts::PI))),
    Native::new("radians", |_, args| real(args, |[x]| x * (consts::PI / 180.0))),
    Native::new("log", |_, args| match args.positional {
        [_, _] => real(args, |[x, base]| pxfm::f_log(x) / pxfm::f_log(base)),
        _ => real(args, |[x]| pxfm::f_log(x)),
    }).with_shortcut(|x| finite(pxfm::f_log(x.to_float()))),
    Native::new("hypot", |_, args| args.variadic()?.iter().map(Value::as_float).collect::<Result<_>>().map(norm)),
    Native::new("dist", distance),
    Native::new("floor", |_, args| whole(args, libm::floor)),
    Native::new("ceil", |_, args| whole(args, libm::ceil)),
    Native::new("trunc", |_, args| whole(args, libm::trunc)),
    Native::new("isnan", |_, args| floats(args).map(|[x]| x.is_nan().into())),
    Native::new("isinf", |_, args| floats(args).map(|[x]| x.is_infinite().into())),
    Native::new("isfinite", |_, args| floats(args).map(|[x]| x.is_finite().into())),
    Native::new("modf", |_, args| floats(args).map(|[x]| Value::tuple(<[f64; 2]>::from(libm::modf(x)).map(Value::Float)))),
    Native::new("isclose", is_close),
    Native::new("gcd", |interp, args| fold_ints(interp, args, 0, Integer::gcd)),
    Native::new("lcm", |interp, args| fold_ints(interp, args, 1, Integer::lcm)),
    Native::new("isqrt", |_, args| match args.exactly::<1>()?[0].as_big_int()? {
        n if n.sign() == Sign::Minus => bail!(ValueError, "isqrt() argument must be nonnegative"),
        n => Ok(n.sqrt().into()),
    }),
    Native::new("factorial", |interp, args| product(interp, (1..=args.exactly::<1>()?[0].as_size()?).map(Value::from))),
    Native::new("comb", |interp, args| {
        let [n, k] = args.exactly()?;
        let (n, k) = (n.as_size()?, k.as_size()?);
        let falling = product(interp, (0..k.min(n + 1)).map(|taken| (n - taken).into()))?;
        let orders = product(interp, (1..=k.min(n + 1)).map(Value::from))?;
        interp.binary(Operator::FloorDiv, &falling, &orders)
    }),
    Native::new("prod", |interp, args| interp.collect(&args.exactly::<1>()?[0]).and_then(|all| product(interp, all))),
};

fn floats<const N: usize>(args: Args) -> Result<[f64; N]> {
    let mut floats = [0.0; N];
    for (slot, value) in floats.iter_mut().zip(args.exactly::<N>()?) {
        *slot = value.as_float()?;
    }
    Ok(floats)
}

fn finite(result: f64) -> Option<Small> {
    result.is_finite().then(|| Small::float(result))
}

/// Python raises where C would turn finite arguments into NaN or infinity.
fn real<const N: usize>(args: Args, function: fn([f64; N]) -> f64) -> Result<Value> {
    let operands = floats(args)?;
    let result = function(operands);
    let is_pole = result.is_infinite() && operands[0].abs() <= 1.0;
    if is_pole || result.is_nan() && !operands.iter().any(|x| x.is_nan()) {
        bail!(ValueError, "math domain error");
    }
    if result.is_infinite() && operands.iter().all(|x| x.is_finite()) {
        bail!(OverflowError, "math range error");
    }
    Ok(result.into())
}

/// Carries the rounding error of each square and each sum, so that only the root rounds.
fn norm(parts: Vec<f64>) -> Value {
    let largest = parts.iter().fold(0.0, |largest: f64, part| largest.max(part.abs()));
    if !largest.is_infinite() && parts.iter().any(|part| part.is_nan()) {
        return f64::NAN.into();
    }
    if largest == 0.0 || largest.is_infinite() {
        return largest.into();
    }
    let (exponent, mut sum, mut error) = (libm::frexp(largest).1, 0.0, 0.0);
    for part in parts.into_iter().map(|part| libm::scalbn(part, -exponent)) {
        let square = part * part;
        let total = sum + square;
        error += libm::fma(part, part, -square) + (square.min(sum) - (total - square.max(sum)));
        sum = total;
    }
    let root = libm::sqrt(sum);
    libm::scalbn(root + (libm::fma(-root, root, sum) + error) / (2.0 * root), exponent).into()
}

fn distance(interp: &mut Interp, args: Args) -> Result<Value> {
    let [from, to] = args.exactly()?;
    let (from, to) = (interp.collect(from)?, interp.collect(to)?);
    if from.len() != to.len() {
        bail!(ValueError, "both points must have the same number of dimensions");
    }
    from.iter().zip(&to).map(|(a, b)| Ok(a.as_float()? - b.as_float()?)).collect::<Result<_>>().map(norm)
}

fn whole(args: Args, round: fn(f64) -> f64) -> Result<Value> {
    match &*args.exactly::<1>()?[0].untyped() {
        int @ (Value::Int(_) | Value::BigInt(_)) => Ok(int.clone()),
        other => truncate(round(other.as_float()?)),
    }
}

fn is_close(_: &mut Interp, args: Args) -> Result<Value> {
    let ([a, b], [relative, absolute]) = args.bind(["a", "b"], ["rel_tol", "abs_tol"])?;
    let (a, b) = (a.as_float()?, b.as_float()?);
    let tolerance = (relative.map_or(Ok(1e-9), Value::as_float)? * a.abs().max(b.abs()))
        .max(absolute.map_or(Ok(0.0), Value::as_float)?);
    Ok((a == b || (a - b).is_finite() && (a - b).abs() <= tolerance).into())
}

fn fold_ints(interp: &Interp, args: Args, start: i32, combine: fn(&BigInt, &BigInt) -> BigInt) -> Result<Value> {
    let step = |all: BigInt, next: &Value| {
        interp.poll()?;
        let all = combine(&all, &next.as_big_int()?);
        limits::check_bits(all.bits()).map(|()| all)
    };
    args.variadic()?.iter().try_fold(start.into(), step).map(Value::from)
}

fn product(interp: &mut Interp, factors: impl IntoIterator<Item = Value>) -> Result<Value> {
    factors.into_iter().try_fold(Value::Int(1), |product, factor| {
        interp.poll()?;
        interp.binary(Operator::Mul, &product, &factor)
    })
}
