//! Prints a vector or matrix at module scope as NumPy would, which is what Taichi does.

use fajin_vm::{Scalar, ScalarType};

use crate::Result;
use crate::python::text::exponent_of;
use crate::python::value::Value;
use crate::taichi::data::Matrix;

const DEFAULT_STYLE: FloatStyle = FloatStyle { precision: 8, suppress: false };

pub fn print(matrix: &Matrix) -> Result<String> {
    let entries = matrix.entries();
    let cells: Vec<String> = match entries[0] {
        Value::Float(_) => {
            DEFAULT_STYLE.print(&entries.iter().map(Value::as_float).collect::<Result<Vec<_>>>()?, ScalarType::F64)
        }
        Value::Bool(_) => entries.iter().map(|e| if e.is(&true.into()) { " True" } else { "False" }.into()).collect(),
        _ => entries.iter().map(|entry| Ok(entry.as_big_int()?.to_string())).collect::<Result<_>>()?,
    };
    let width = cells.iter().map(String::len).max().unwrap_or_default();
    let row =
        |cells: &[String]| format!("[{}]", Vec::from_iter(cells.iter().map(|c| format!("{c:>width$}"))).join(" "));
    let extents = matrix.shape.extents();
    let mut parts: Vec<String> = cells.chunks(extents[extents.len() - 1]).map(row).collect();
    for (axis, &extent) in extents.iter().enumerate().rev().skip(1) {
        let gap = "\n".repeat(extents.len() - 1 - axis) + &" ".repeat(axis + 1);
        parts = parts.chunks(extent).map(|parts| format!("[{}]", parts.join(&gap))).collect();
    }
    Ok(parts.concat())
}

/// How NumPy prints the floats of one array.
pub struct FloatStyle {
    /// The most places after the point.
    pub precision: usize,
    /// Whether small numbers stay out of scientific notation.
    pub suppress: bool,
}

impl FloatStyle {
    /// Gives all the same number of places: as many as the longest needs.
    pub fn print(&self, values: &[f64], ty: ScalarType) -> Vec<String> {
        let rounded = |value| Scalar::from_float(ty, value).to_float();
        let magnitudes = values.iter().map(|value| value.abs()).filter(|&m| m.is_finite() && m != 0.0);
        let (least, most) = magnitudes.fold((f64::INFINITY, 0f64), |(least, most), m| (least.min(m), most.max(m)));
        let large = match ty {
            ScalarType::F16 => 1e3,
            ScalarType::F32 => 1e6,
            _ => 1e8,
        };
        let is_scientific = most >= large || !self.suppress && (least < rounded(1e-4) || rounded(most / least) > 1e3);
        let precision = self.precision;
        let digits = |&value: &f64| {
            let short = shortest_decimal(value, ty);
            let texts = match is_scientific {
                true => [format!("{short:e}"), format!("{value:.precision$e}")],
                false => [format!("{short}"), format!("{value:.precision$}")],
            };
            let text = &texts[usize::from(split_digits(&texts[0]).1.len() > precision)];
            let (whole, fraction) = split_digits(text);
            (whole.to_string(), fraction.trim_end_matches('0').to_string())
        };
        let digits = Vec::from_iter(values.iter().map(digits));
        let places = digits.iter().map(|(_, fraction)| fraction.len()).max().unwrap_or_default();
        let exponent_width = if most >= 1e100 || least < 1e-99 { 4 } else { 3 };
        let print = |(value, (whole, fraction)): (&f64, (String, String))| match value {
            _ if !value.is_finite() => value.to_string().to_lowercase(),
            _ if is_scientific => {
                let text = format!("{value:.places$e}");
                let (whole, fraction) = split_digits(&text);
                format!("{whole}.{fraction}e{:+0exponent_width$}", exponent_of(&text))
            }
            _ => format!("{whole}.{fraction:places$}"),
        };
        values.iter().zip(digits).map(print).collect()
    }
}

/// The digits before and after the point.
fn split_digits(text: &str) -> (&str, &str) {
    let mantissa = text.split('e').next().unwrap_or_default();
    mantissa.split_once('.').unwrap_or((mantissa, ""))
}

/// The number with the fewest digits that rounds to `value` in this type.
pub fn shortest_decimal(value: f64, ty: ScalarType) -> f64 {
    if ty == ScalarType::F64 {
        return value;
    }
    let mut candidates = (0..9).filter_map(|places| format!("{value:.places$e}").parse().ok());
    candidates.find(|&short| Scalar::from_float(ty, short).to_float() == value).unwrap_or(value)
}
