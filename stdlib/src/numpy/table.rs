//! Reads a table of numbers from text.

use fajin_script::python::value::{Args, Native, Value};
use fajin_script::taichi::views::from_cells;
use fajin_script::{Interp, Result, bail, error, limits};
use fajin_vm::{Scalar, ScalarType};

use super::array::array;
use super::dtype::to_dtype;

pub const FUNCTIONS: &[Native] = &[Native::new("_read_table", read_table)];

fn parse(word: &str, ty: ScalarType) -> Option<Scalar> {
    if ty.is_float() {
        return word.parse().ok().map(|float| Scalar::from_float(ty, float));
    }
    let (least, most) = if ty == ScalarType::U1 { ScalarType::I64 } else { ty }.int_range();
    word.parse().ok().filter(|int| (least..=most).contains(int)).map(|int| Scalar::from_int(ty, int))
}

/// Gives an array of two axes. An error names the line, counted from one.
fn read_table(interp: &mut Interp, args: Args) -> Result<Value> {
    let ([text, dtype, comments, skipped], [delimiter, columns, most_rows]) =
        args.bind(["text", "dtype", "comments", "skiprows"], ["delimiter", "usecols", "max_rows"])?;
    let (dtype, comments) = (to_dtype(interp, dtype)?, interp.collect(comments)?);
    if dtype.is_complex {
        bail!(NotImplementedError, "fajin does not support reading complex numbers from text");
    }
    let comments = comments.iter().map(Value::as_str).collect::<Result<Vec<_>>>()?;
    let columns =
        columns.map(|all| interp.collect(all)?.iter().map(Value::as_int).collect::<Result<Vec<_>>>()).transpose()?;
    let (delimiter, most_rows) =
        (delimiter.map(Value::as_str).transpose()?, most_rows.map(Value::as_size).transpose()?);
    let (mut cells, mut words, mut rows, mut width) = (Vec::new(), Vec::new(), 0, columns.as_ref().map(Vec::len));

    for (line, number) in text.as_str()?.lines().zip(1usize..).skip(skipped.as_size()?) {
        interp.poll()?;
        let line = comments.iter().fold(line, |line, mark| line.split(mark).next().unwrap_or_default());
        if Some(rows) == most_rows {
            break;
        } else if line.trim().is_empty() {
            continue;
        }
        words.clear();
        match delimiter {
            Some(delimiter) => words.extend(line.split(delimiter).map(str::trim)),
            None => words.extend(line.split_whitespace()),
        }
        let (found, wanted) = (words.len(), *width.get_or_insert(words.len()));
        if columns.is_none() && found != wanted {
            bail!(ValueError, "line {number} has {found} columns, but the lines before it have {wanted}");
        }
        for at in 0..wanted {
            let column = columns.as_ref().map_or(at as i64, |columns| columns[at]);
            let position = if column < 0 { column + found as i64 } else { column } as usize;
            let Some(word) = words.get(position) else {
                bail!(ValueError, "line {number} has no column {column}: it has {found}")
            };
            cells.push(parse(word, dtype.part).ok_or_else(|| {
                let word = &word[..word.floor_char_boundary(80)];
                error!(
                    ValueError,
                    "could not convert '{word}' to {} in line {number}, column {}",
                    dtype.name(),
                    position + 1
                )
            })?);
        }
        rows += 1;
        limits::check_length(cells.len())?;
    }
    from_cells(interp, dtype.part, &[rows, width.unwrap_or(1)], cells).map(array)
}
