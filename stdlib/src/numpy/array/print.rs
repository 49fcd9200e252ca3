//! `str` and `repr` of an array, as NumPy lays them out.

use fajin_script::taichi::data::{FloatStyle, shortest_decimal};
use fajin_script::taichi::views::{cell_value, dtype_name, shape_text};
use fajin_script::{Interp, Result, limits};
use fajin_vm::ScalarType::{F64, I64, U1};
use fajin_vm::storage::View;
use fajin_vm::{Scalar, ScalarType};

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
    fn lay_out(&self, interp: &Interp, view: &View, separator: &str, indent: usize, width: usize) -> Result<String> {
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
        let mut cells = Vec::new();
        gather(view, &shown, &mut Vec::new(), &mut cells)?;
        let words = self.words(view.ty(), &cells, !shown.is_empty());
        let cell_width = words.iter().map(String::len).max().unwrap_or_default();
        let mut words = words.iter().map(|word| format!("{word:>cell_width$}"));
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

pub(super) fn str(interp: &mut Interp, view: &View) -> Result<String> {
    if view.shape().is_empty() {
        let cell = view.get(&[])?;
        let shortest = || shortest_decimal(cell.to_float(), cell.ty()).into();
        return interp.str(&if cell.ty().is_float() { shortest() } else { cell_value(cell) });
    }
    let options = Options::current(interp)?;
    options.lay_out(interp, view, " ", 0, options.line_width)
}

pub(super) fn repr(interp: &mut Interp, view: &View) -> Result<String> {
    let options = Options::current(interp)?;
    let cells = options.lay_out(interp, view, ", ", PREFIX.len(), options.line_width.saturating_sub(1))?;
    let shape = (view.is_empty() && view.shape() != [0] || options.summarises(view))
        .then(|| format!("shape={}", shape_text(view.shape())));
    let dtype =
        (view.is_empty() || !matches!(view.ty(), U1 | I64 | F64)).then(|| format!("dtype={}", dtype_name(view.ty())));
    let (text, extras) = (format!("{PREFIX}{cells}"), Vec::from_iter(shape.into_iter().chain(dtype)).join(", "));
    if extras.is_empty() {
        return Ok(text + ")");
    }
    let last_line = text.lines().last().unwrap_or_default();
    let fits = last_line.len() + ", )".len() + extras.len() <= options.line_width;
    Ok(format!("{text},{}{extras})", if fits { " ".into() } else { format!("\n{}", " ".repeat(PREFIX.len())) }))
}
