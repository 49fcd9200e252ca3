//! `str` and `repr` of an array, as NumPy lays them out.

use fajin_script::python::value::Value;
use fajin_script::taichi::data::{FloatStyle, shortest_decimal};
use fajin_script::taichi::views::shape_text;
use fajin_script::{Interp, Result, limits};
use fajin_vm::ScalarType::{F16, F32, U1};
use fajin_vm::storage::View;
use fajin_vm::{Scalar, ScalarType};

use super::NumpyArray;

/// How many items a summary shows at each end of an axis.
const EDGE: usize = 3;
/// About what it takes to make a cell's text.
const BYTES_PER_CELL: usize = 200;

const PREFIX: &str = "array(";

/// What `np.set_printoptions` sets.
struct Options {
    floats: FloatStyle,
    /// The most cells that are printed in full.
    threshold: f64,
    line_width: usize,
}

impl Options {
    fn current(interp: &mut Interp) -> Result<Self> {
        let numpy = interp.import("numpy")?;
        let mut option = |name| interp.module(numpy).get(name).unwrap_or_default();
        let (precision, suppress) = (option("_precision").as_size()?.min(400), option("_suppress").as_int()? != 0);
        let (threshold, line_width) = (option("_threshold").as_float()?, option("_linewidth").as_size()?);
        Ok(Self { floats: FloatStyle { precision, suppress }, threshold, line_width })
    }

    fn summarises(&self, view: &View) -> bool {
        view.len() as f64 > self.threshold
    }

    /// The bracketed cells, for a first line that starts at the column `indent`.
    fn lay_out(
        &self,
        interp: &Interp,
        array: &NumpyArray,
        separator: &str,
        indent: usize,
        width: usize,
    ) -> Result<String> {
        let view = &array.view;
        if view.is_empty() {
            return Ok("[]".into());
        }
        let shown_of = |&extent: &usize| if self.summarises(view) { extent.min(2 * EDGE) } else { extent };
        let count = limits::check_length(view.shape().iter().map(shown_of).fold(1, usize::saturating_mul))?;
        interp.reserve_bytes(count * BYTES_PER_CELL)?;
        let shown = Vec::from_iter(view.shape().iter().map(|&extent| match extent {
            _ if self.summarises(view) && extent > 2 * EDGE => {
                (0..EDGE).map(Some).chain([None]).chain((extent - EDGE..extent).map(Some)).collect()
            }
            _ => Vec::from_iter((0..extent).map(Some)),
        }));
        let mut parts = array.parts().enumerate().map(|(number, part)| {
            let mut cells = Vec::new();
            gather(part, &shown, &mut Vec::new(), &mut cells)?;
            let mut words = self.words(part.ty(), &cells, !shown.is_empty());
            for word in words.iter_mut().filter(|_| number == 1) {
                word.insert(word.trim_end().len(), 'j');
                word.insert_str(0, if word.starts_with('-') { "" } else { "+" });
            }
            let cell_width = words.iter().map(String::len).max().unwrap_or_default();
            Result::<Vec<_>>::Ok(words.iter().map(|word| format!("{word:>cell_width$}")).collect())
        });
        let real = parts.next().transpose()?.unwrap_or_default();
        let mut imaginary = parts.next().transpose()?.into_iter().flatten();
        let mut words = real.into_iter().map(|word| word + &imaginary.next().unwrap_or_default());
        Ok(bracket(&shown, &mut words, separator, indent + 1, width))
    }

    fn words(&self, ty: ScalarType, cells: &[Scalar], has_axes: bool) -> Vec<String> {
        if ty.is_float() {
            return self.floats.print(&Vec::from_iter(cells.iter().map(|cell| cell.to_float())), ty);
        }
        let word = |cell: &Scalar| match (ty, cell.to_int()) {
            (U1, 0) => "False".into(),
            (U1, _) => if has_axes { " True" } else { "True" }.into(),
            (_, int) => int.to_string(),
        };
        cells.iter().map(word).collect()
    }
}

/// The indices that are printed along an axis. `None` stands for those left out.
type Shown = Vec<Option<usize>>;

fn gather(view: &View, shown: &[Shown], index: &mut Vec<usize>, cells: &mut Vec<Scalar>) -> Result<()> {
    let Some(along) = shown.get(index.len()) else {
        cells.push(view.get(index)?);
        return Ok(());
    };
    for &at in along.iter().flatten() {
        index.push(at);
        gather(view, shown, index, cells)?;
        index.pop();
    }
    Ok(())
}

fn bracket(
    shown: &[Shown],
    words: &mut dyn Iterator<Item = String>,
    separator: &str,
    indent: usize,
    width: usize,
) -> String {
    let Some((along, inner)) = shown.split_first() else { return words.next().unwrap_or_default() };
    let (mut text, mut column, width) = (String::from("["), indent, width.saturating_sub(1));
    for (number, at) in along.iter().enumerate() {
        let item = at.map_or("...".into(), |_| bracket(inner, words, separator, indent + 1, width));
        if number > 0 {
            text.push_str(separator);
            column += separator.len();
            if !inner.is_empty() || column + item.len() > width {
                text.truncate(text.trim_end().len());
                text.extend(["\n".repeat(inner.len().max(1)), " ".repeat(indent)]);
                column = indent;
            }
        }
        text.push_str(&item);
        column += item.len();
    }
    text + "]"
}

/// The shortest text that gives the same cell.
fn cell_text(interp: &mut Interp, cell: Scalar) -> Result<String> {
    let large = match cell.ty() {
        F16 => 1e3,
        F32 => 1e6,
        _ => return interp.repr(&Value::of_cell(cell)),
    };
    let (magnitude, short) = (cell.to_float().abs(), shortest_decimal(cell.to_float(), cell.ty()));
    match format!("{short:e}").split_once('e').map(|(digits, exponent)| (digits, exponent.parse::<i32>())) {
        Some((digits, Ok(exponent))) if magnitude >= large || magnitude < 1e-4 && magnitude != 0.0 => {
            Ok(format!("{digits}e{exponent:+03}"))
        }
        _ => interp.repr(&short.into()),
    }
}

/// `str` of a scalar, or of an array with no axes.
pub fn single(interp: &mut Interp, array: &NumpyArray) -> Result<String> {
    let cell = array.view.get(&[])?;
    let real = cell_text(interp, cell)?;
    let Some(imaginary) = &array.imaginary else { return Ok(real) };
    let imaginary = cell_text(interp, imaginary.get(&[])?)?;
    let [real, imaginary] = [&real, &imaginary].map(|text| text.trim_end_matches(".0"));
    let sign = if imaginary.starts_with('-') { "" } else { "+" };
    Ok(if cell.word() == 0 { format!("{imaginary}j") } else { format!("({real}{sign}{imaginary}j)") })
}

pub fn repr_of_scalar(interp: &mut Interp, array: &NumpyArray) -> Result<String> {
    let (text, dtype) = (single(interp, array)?, array.dtype());
    Ok(match dtype.part {
        U1 => format!("np.{text}_"),
        _ => format!("np.{}({})", dtype.name(), text.trim_matches(['(', ')'])),
    })
}

pub(super) fn str(interp: &mut Interp, array: &NumpyArray) -> Result<String> {
    if array.shape().is_empty() {
        return single(interp, array);
    }
    let options = Options::current(interp)?;
    options.lay_out(interp, array, " ", 0, options.line_width)
}

pub(super) fn repr(interp: &mut Interp, array: &NumpyArray) -> Result<String> {
    let (options, view) = (Options::current(interp)?, &array.view);
    let cells = options.lay_out(interp, array, ", ", PREFIX.len(), options.line_width.saturating_sub(1))?;
    let shape = (view.is_empty() && view.shape() != [0] || options.summarises(view))
        .then(|| format!("shape={}", shape_text(view.shape())));
    let dtype = (view.is_empty() || !matches!(view.ty(), U1 | ScalarType::I64 | ScalarType::F64))
        .then(|| format!("dtype={}", array.dtype().name()));
    let (text, extras) = (format!("{PREFIX}{cells}"), Vec::from_iter(shape.into_iter().chain(dtype)).join(", "));
    if extras.is_empty() {
        return Ok(text + ")");
    }
    let last_line = text.lines().last().unwrap_or_default();
    let fits = last_line.len() + ", )".len() + extras.len() <= options.line_width;
    Ok(format!("{text},{}{extras})", if fits { " ".into() } else { format!("\n{}", " ".repeat(PREFIX.len())) }))
}
