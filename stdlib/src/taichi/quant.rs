//! `taichi.types.quant`

use fajin_script::python::value::{Args, Native, Value};
use fajin_script::taichi::data::{DefaultScalar, QuantType};
use fajin_script::{Interp, Library, Result};
use fajin_vm::ScalarType;
use fajin_vm::storage::Format;

pub const LIBRARY: Library =
    Library { name: "taichi.types.quant", define: |_, module| module.add(FUNCTIONS), source: None };

const FUNCTIONS: &[Native] = &[
    Native::new("int", int).with_doc("int(bits, signed=True, compute=None)\nAn integer of so many bits."),
    Native::new("fixed", fixed).with_doc(
        "fixed(bits, signed=True, max_value=1.0, compute=None, scale=None)\nAn integer of so many bits, times a scale.",
    ),
    Native::new("float", float).with_doc(
        "float(exp, frac, signed=True, compute=None)\nA float with so many bits of exponent and of fraction.",
    ),
];

fn int(interp: &mut Interp, args: Args) -> Result<Value> {
    let ([bits], [signed, compute]) = args.bind(["bits"], ["signed", "compute"])?;
    let is_signed = interp.truth_or(signed, true)?;
    let default = if is_signed { DefaultScalar::Int } else { DefaultScalar::Unsigned }.under(&interp.taichi.settings);
    Ok(Value::object(QuantType(Format::int(bits.as_int()?, is_signed, interp.scalar_type_or(compute, default)?)?)))
}

fn fixed(interp: &mut Interp, args: Args) -> Result<Value> {
    let ([bits], [signed, largest, compute, scale]) =
        args.bind(["bits"], ["signed", "max_value", "compute", "scale"])?;
    let (bits, is_signed) = (bits.as_int()?, interp.truth_or(signed, true)?);
    let steps = (bits as f64 - f64::from(is_signed)).exp2();
    let scale = scale.map_or_else(|| Ok(largest.map_or(Ok(1.0), Value::as_float)? / steps), Value::as_float)?;
    let compute = interp.scalar_type_or(compute, interp.taichi.settings.default_float)?;
    Ok(Value::object(QuantType(Format::fixed(bits, is_signed, scale, compute)?)))
}

fn float(interp: &mut Interp, args: Args) -> Result<Value> {
    let ([exponent, fraction], [signed, compute]) = args.bind(["exp", "frac"], ["signed", "compute"])?;
    let (is_signed, compute) = (interp.truth_or(signed, true)?, interp.scalar_type_or(compute, ScalarType::F32)?);
    Ok(Value::object(QuantType(Format::float(exponent.as_int()?, fraction.as_int()?, is_signed, compute)?)))
}
