//! Prints a vector or matrix at module scope as NumPy would, which is what Taichi does.

use super::spec::scientific;
use crate::Result;
use crate::data::{Matrix, Shape};
use crate::value::Value;

const PRECISION: usize = 8;

pub fn print(matrix: &Matrix) -> Result<String> {
    matrix.check_alive()?;
    let entries = matrix.entries();
    let cells: Vec<String> = match entries[0] {
        Value::Float(_) => floats(&entries.iter().map(Value::as_float).collect::<Result<Vec<_>>>()?),
        Value::Bool(_) => entries.iter().map(|e| if e.is(&true.into()) { " True" } else { "False" }.into()).collect(),
        _ => entries.iter().map(|entry| Ok(entry.as_big_int()?.to_string())).collect::<Result<_>>()?,
    };
    let width = cells.iter().map(String::len).max().unwrap_or_default();
    let row =
        |cells: &[String]| format!("[{}]", Vec::from_iter(cells.iter().map(|c| format!("{c:>width$}"))).join(" "));
    Ok(match matrix.shape {
        Shape::Vector(_) => row(&cells),
        Shape::Matrix(..) => format!("[{}]", Vec::from_iter(cells.chunks(matrix.shape.columns()).map(row)).join("\n ")),
    })
}

/// Gives all the same number of places: as many as the longest needs.
fn floats(values: &[f64]) -> Vec<String> {
    let magnitudes = values.iter().map(|value| value.abs()).filter(|magnitude| magnitude.is_normal());
    let (least, most) = magnitudes.fold((f64::MAX, 0f64), |(least, most), m| (least.min(m), most.max(m)));
    let is_scientific = most >= 1e8 || least < 1e-4 || most / least > 1e3;
    let needed = |value: &f64| {
        let text = if is_scientific { format!("{value:.PRECISION$e}") } else { format!("{value:.PRECISION$}") };
        let fraction = text.split(['.', 'e']).nth(1).unwrap_or_default();
        fraction.trim_end_matches('0').len()
    };
    let places = values.iter().map(needed).max().unwrap_or_default();
    let print = |value: &f64| match needed(value) {
        _ if !value.is_finite() => value.to_string().to_lowercase(),
        _ if is_scientific && places == 0 => scientific(*value, 0).replace('e', ".e"),
        _ if is_scientific => scientific(*value, places),
        0 => format!("{value:.0}.{:places$}", ""),
        own => format!("{value:.own$}{:1$}", "", places - own),
    };
    values.iter().map(print).collect()
}
