//! Single cells, which keep their types. A complex one is an array with no axes that is marked as a scalar.

use fajin_script::python::builtins::{COMPLEX, FLOAT, INT};
use fajin_script::python::value::{Args, BuiltinType, Native, NumberKind, Object, TypedNumber, Value};
use fajin_script::taichi::data::Type;
use fajin_script::taichi::views::{from_cells, to_cell};
use fajin_script::{Interp, Result, bail};
use fajin_vm::Scalar;
use fajin_vm::ScalarType::*;

use super::array::{NumpyArray, array, print, special, special_methods, to_array};
use super::dtype::Dtype;
use super::ufunc::operate;

const fn class(name: &'static str, doc: &'static str, base: Option<&'static BuiltinType>) -> BuiltinType {
    BuiltinType { prefix: "numpy.", base, ..BuiltinType::new(name, doc) }
}

static GENERIC: BuiltinType = class("generic", "Any cell of an array.", None);
static NUMBER: BuiltinType = class("number", "A cell that is not a boolean.", Some(&GENERIC));
static INTEGER: BuiltinType = class("integer", "A cell that is an integer.", Some(&NUMBER));
static SIGNED: BuiltinType = class("signedinteger", "An integer cell with a sign.", Some(&INTEGER));
static UNSIGNED: BuiltinType = class("unsignedinteger", "An integer cell with no sign.", Some(&INTEGER));
static INEXACT: BuiltinType = class("inexact", "A cell that is a float or a complex number.", Some(&NUMBER));
static FLOATING: BuiltinType = class("floating", "A cell that is a float.", Some(&INEXACT));
static COMPLEX_FLOATING: BuiltinType = class("complexfloating", "A cell that is a complex number.", Some(&INEXACT));

pub static ABSTRACT: [&BuiltinType; 8] =
    [&GENERIC, &NUMBER, &INTEGER, &SIGNED, &UNSIGNED, &INEXACT, &FLOATING, &COMPLEX_FLOATING];

const DOC: &str = "A type of cells. Calling it makes a number or an array of that type.";
const ATTRIBUTES: &str = "dtype shape ndim size itemsize real imag";

macro_rules! kinds {
    ($($ty:ident $name:literal $base:ident $second:expr,)*) => {
        [$(NumberKind {
            class: BuiltinType {
                scalar: Some($ty),
                second_base: $second,
                ..class($name, DOC, Some(&$base))
                    .with_methods(METHODS)
                    .with_attributes(ATTRIBUTES)
                    .made_by(|interp, args| construct(interp, args, $ty.into()))
            },
            operate,
            attribute,
        }),*]
    };
}

/// In the order of `ScalarType::ALL`.
static KINDS: [NumberKind; 12] = kinds! {
    U1 "bool" GENERIC None,
    I8 "int8" SIGNED None, I16 "int16" SIGNED None, I32 "int32" SIGNED None, I64 "int64" SIGNED None,
    U8 "uint8" UNSIGNED None, U16 "uint16" UNSIGNED None, U32 "uint32" UNSIGNED None, U64 "uint64" UNSIGNED None,
    F16 "float16" FLOATING None, F32 "float32" FLOATING None, F64 "float64" FLOATING Some(&FLOAT),
};

const fn complex_class(name: &'static str) -> BuiltinType {
    class(name, DOC, Some(&COMPLEX_FLOATING))
        .with_methods(METHODS)
        .with_attributes(ATTRIBUTES)
        .extended_by(super::array::members)
}

static COMPLEX_64: BuiltinType =
    complex_class("complex64").made_by(|interp, args| construct(interp, args, Dtype::complex(F32)));
static COMPLEX_128: BuiltinType = BuiltinType {
    second_base: Some(&COMPLEX),
    ..complex_class("complex128").made_by(|interp, args| construct(interp, args, Dtype::complex(F64)))
};

pub fn class_of(dtype: Dtype) -> &'static BuiltinType {
    match dtype {
        Dtype { is_complex: false, part } => &KINDS[part as usize].class,
        Dtype { part: F32, .. } => &COMPLEX_64,
        _ => &COMPLEX_128,
    }
}

#[inline]
pub fn scalar(cell: Scalar) -> Value {
    Value::Typed(TypedNumber::new(&KINDS[cell.ty() as usize], cell))
}

/// At module scope it makes a number or an array, and in a kernel it casts.
pub fn construct(interp: &mut Interp, args: Args, dtype: Dtype) -> Result<Value> {
    if interp.is_staging() && !dtype.is_complex {
        return Type::Scalar(dtype.part).call(interp, args);
    }
    match args.with_default::<0>()?.1.unwrap_or(&Value::Int(0)) {
        text @ Value::Str(_) => {
            let reader = if dtype.is_complex {
                &COMPLEX
            } else if dtype.part.is_float() {
                &FLOAT
            } else {
                &INT
            };
            let number = interp.call_with(&Value::Builtin(reader), std::slice::from_ref(text))?;
            construct(interp, Args::new(&[number]), dtype)
        }
        number if number.is_number() && !dtype.is_complex => to_cell(number, dtype.part).map(scalar),
        other => to_array(interp, other, Some(dtype))?.into_owned().or_scalar(interp),
    }
}

/// It has all that an array of it has.
fn attribute(interp: &mut Interp, cell: Scalar, name: &str) -> Result<Option<Value>> {
    Ok(Some(match name {
        "dtype" => Value::object(Dtype::from(cell.ty())),
        "real" | "T" => scalar(cell),
        "imag" => scalar(Scalar::from_int(cell.ty(), 0)),
        _ if name.starts_with('_') || ["fill", "sort"].contains(&name) => return Ok(None),
        _ => {
            let whole = array(from_cells(interp, cell.ty(), &[], [cell])?);
            return interp.optional_attribute(&whole, name);
        }
    }))
}

fn to_plain(_: &mut Interp, args: Args) -> Result<Value> {
    special::number(&args.exactly::<1>()?[0])
}

/// For `astype` and the others that give an array for an array.
fn as_array_does(interp: &mut Interp, args: Args, method: &str) -> Result<Value> {
    let (this, rest) = args.first()?;
    let whole = NumpyArray { is_scalar: false, ..to_array(interp, this, None)?.into_owned() }.into();
    let result = interp.attribute(&whole, method).and_then(|method| interp.call(&method, rest))?;
    to_array(interp, &result, None)?.into_owned().or_scalar(interp)
}

const METHODS: &[Native] = special_methods![
    Native::new("__plain__", to_plain),
    Native::new("item", to_plain),
    Native::new("astype", |interp, args| as_array_does(interp, args, "astype")),
    Native::new("copy", |_, args| args.first().map(|(this, _)| this.clone())),
    Native::new("__getitem__", |interp, args| match args.exactly()? {
        [_, index] if matches!(*index.untyped(), Value::Int(_)) =>
            bail!(IndexError, "invalid index to scalar variable."),
        [this, index] => to_array(interp, this, None).and_then(|whole| Object::item(&*whole, interp, index)),
    }),
    Native::new("__str__", |interp, args| {
        let this = to_array(interp, &args.exactly::<1>()?[0], None)?;
        print::single(interp, &this).map(Value::from)
    }),
    Native::new("__repr__", |interp, args| {
        let this = to_array(interp, &args.exactly::<1>()?[0], None)?;
        print::repr_of_scalar(interp, &this).map(Value::from)
    }),
    Native::new("__round__", |interp, args| match args.variadic()? {
        [this] => {
            let (this, builtins) = (special::number(this)?, Value::Module(interp.import("builtins")?));
            interp.call_method(&builtins, "round", &[this])
        }
        both => super::call(interp, "round", both),
    }),
    Native::new("is_integer", |_, args| Ok((args.exactly::<1>()?[0].as_float()?.fract() == 0.0).into())),
];
