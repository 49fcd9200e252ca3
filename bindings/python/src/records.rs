//! NumPy's arrays of records as ndarrays of structs, and back, with no copy. `_records.py` knows NumPy's types.

use fajin_script::session::guest::{Ndarray, Type, Value};
use fajin_script::{Interp, Result};
use fajin_vm::storage::View;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;

use crate::arrays;
use crate::convert::from_python;
use crate::engine::lend;

/// None if the array does not hold records.
pub fn adopt(interp: &mut Interp, array: &Py<PyAny>) -> Result<Option<Value>> {
    static DESCRIBE: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
    let described = lend(interp, |py| {
        let description = DESCRIBE.import(py, "fajin._records", "describe")?.call1((array,))?;
        let Some((bytes, ty, offsets)) = description.extract::<Option<(_, _, Vec<usize>)>>()? else { return Ok(None) };
        Ok(Some((arrays::view_of(&bytes), from_python(&ty)?, offsets)))
    })?;
    let Some((bytes, Value::Type(Type::Struct(layout)), offsets)) = &described else { return Ok(None) };
    Ndarray::of_structs(&bytes.clone()?, layout, offsets).map(|array| Some(Value::object(array)))
}

/// `words` is the memory of `array`, an ndarray of structs.
pub fn to_numpy<'py>(array: &Bound<'py, PyAny>, words: &View) -> PyResult<Bound<'py, PyAny>> {
    let (py, ty) = (array.py(), array.getattr("element_type")?);
    py.import("fajin._records")?.call_method1("viewing", (arrays::to_numpy(py, words)?, ty))
}
