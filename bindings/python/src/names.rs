//! The names of fields and ndarrays, for snapshots.

use fajin_script::session::guest::Value;
use fajin_script::{Interp, Result};
use pyo3::prelude::*;

use crate::convert::from_python;
use crate::engine::lend;

/// Those that the globals of `__main__` lead to.
pub fn of_values(interp: &mut Interp) -> Result<Vec<(String, Value)>> {
    lend(interp, |py| {
        let found: Vec<(String, Bound<'_, PyAny>)> = py.import("fajin._names")?.call_method0("of_values")?.extract()?;
        found.into_iter().map(|(name, value)| Ok((name, from_python(&value)?))).collect()
    })
}
