//! A matrix as text.

use std::fmt::Write;

use fajin_script::python::value::Value;
use fajin_script::{Interp, Result};

use crate::matrix::{Matrix, Precision};

/// A matrix with more cells is only described, since a REPL or a debugger shows whatever it is given.
const MOST_SHOWN: usize = 1 << 16;

/// Every cell, to four digits, as Taichi prints it.
pub fn table(interp: &mut Interp, matrix: &Matrix) -> Result<String> {
    let [height, width] = matrix.shape();
    if height.saturating_mul(width.max(1)) > MOST_SHOWN {
        let (ty, count) = (matrix.precision.scalar_type(), matrix.values.len());
        return Ok(format!("<SparseMatrix of {ty}, {height} x {width}, with {count} entries>"));
    }
    let cell = |number| interp.format(&Value::Float(matrix.get([number / width, number % width])), ".4g");
    let cells = (0..height * width).map(cell).collect::<Result<Vec<_>>>()?;
    let widest = cells.iter().map(String::len).max().unwrap_or_default();
    let line = |row: &[String]| Vec::from_iter(row.iter().map(|cell| format!("{cell:>widest$}"))).join(", ");
    Ok(Vec::from_iter(cells.chunks(width.max(1)).map(|row| format!("[{}]", line(row)))).join("\n"))
}

/// In the Matrix Market format, with the digits that give each value back exactly.
pub fn market(interp: &Interp, matrix: &Matrix) -> Result<String> {
    let ([height, width], count) = (matrix.shape(), matrix.values.len());
    let mut text = format!("%%MatrixMarket matrix coordinate real general\n%\n{height} {width} {count}\n");
    for (position, value) in matrix.entries() {
        interp.poll()?;
        let [row, column] = position.map(|index| index + 1);
        _ = match matrix.precision {
            Precision::Single => writeln!(text, "{row} {column} {:?}", value as f32),
            Precision::Double => writeln!(text, "{row} {column} {value:?}"),
        };
    }
    Ok(text)
}
