//! The subscripts that give a view of the same memory.

use fajin_vm::storage::View;

use crate::python::value::{Slice, Value};
use crate::{Result, bail, error, limits};

type Sources = smallvec::SmallVec<[Option<usize>; 4]>;

/// Applies integers, slices, `None` and `...` to the first `rank` axes. Also gives, for each of those axes in the
/// result, the axis that it came from.
pub fn subscript(view: &View, rank: usize, index: &Value) -> Result<(View, Sources)> {
    let parts = index_parts(index);
    let skipped = skipped_axes(parts, rank)?;
    let (mut view, mut sources, mut source) = (view.clone(), Sources::new(), 0);
    for part in parts {
        let axis = sources.len();
        if part.is_none() {
            limits::check_axes(view.shape().len() + 1)?;
            view = view.with_axis(axis);
            sources.push(None);
        } else if part.is_ellipsis() {
            sources.extend((source..source + skipped).map(Some));
            source += skipped;
        } else if let Some(slice) = part.downcast::<Slice>() {
            let range = slice.select(view.shape()[axis])?;
            view = view.sliced(axis, range.start.max(0) as usize, range.step, range.count());
            sources.push(Some(source));
            source += 1;
        } else if let Value::Bool(_) | Value::Float(_) | Value::Str(_) = *part.untyped() {
            bail!(IndexError, "an array cannot be indexed by a `{}`", part.type_name());
        } else {
            view = view.picked(axis, position_on_axis(part.as_int()?.into(), source, view.shape()[axis])?);
            source += 1;
        }
    }
    sources.extend((source..rank).map(Some));
    Ok((view, sources))
}

pub fn index_parts(index: &Value) -> &[Value] {
    if let Value::Tuple(parts) = index { parts } else { std::slice::from_ref(index) }
}

/// How many axes `...` stands for.
pub fn skipped_axes(parts: &[Value], rank: usize) -> Result<usize> {
    if parts.iter().filter(|part| part.is_ellipsis()).count() > 1 {
        bail!(IndexError, "an index can only have a single ellipsis ('...')");
    }
    let used = parts.iter().filter(|part| !part.is_none() && !part.is_ellipsis()).count();
    rank.checked_sub(used).ok_or_else(|| {
        error!(IndexError, "too many indices for array: array is {rank}-dimensional, but {used} were indexed")
    })
}

pub fn position_on_axis(index: i128, axis: usize, extent: usize) -> Result<usize> {
    (usize::try_from(if index < 0 { index + extent as i128 } else { index }).ok().filter(|&at| at < extent))
        .ok_or_else(|| error!(IndexError, "index {index} is out of bounds for axis {axis} with size {extent}"))
}
