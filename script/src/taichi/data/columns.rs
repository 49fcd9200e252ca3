//! A field or an ndarray of one axis, as the VM's sorts and prefix sums take it.

use fajin_vm::storage::Column;

use super::{ArrayAnnotation, Field, array_error, is_array};
use crate::python::value::Value;
use crate::{Interp, Result, bail};

/// One for each leaf of the element.
pub fn columns(interp: &mut Interp, value: &Value) -> Result<Vec<Column>> {
    let check_rank = |kind, rank| match rank {
        1 => Ok(()),
        _ => bail!(TypeError, "expected {kind} of one axis, found one of {rank}"),
    };
    let columns: Result<_, _> = if let Some(field) = value.downcast::<Field>() {
        let leaves = &field.stored(interp)?.leaves;
        check_rank("a field", leaves[0].shape().len())?;
        leaves.iter().map(Column::of_field).collect()
    } else {
        if !is_array(value) {
            return Err(value.expected("a field or an ndarray"));
        }
        let mut found = None;
        ArrayAnnotation::default()
            .accept(interp, "array", value, |view, kind, _| _ = found.get_or_insert((view, kind.clone())))?;
        let (view, kind) = found.expect("an array has a view");
        check_rank("an ndarray", kind.rank())?;
        kind.leaf_views(&view).iter().map(Column::of_view).collect()
    };
    columns.map_err(array_error)
}
