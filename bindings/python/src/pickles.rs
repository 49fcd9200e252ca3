//! What `_pickles.py` needs of the engine to take fields and nodes apart, and to put them together again.

use fajin_script::session::guest::{Group, Value};
use fajin_stdlib::snapshot::{from_bytes, to_bytes};
use pyo3::prelude::*;
use pyo3::types::PyBytes;

use crate::convert::{from_python, to_python};
use crate::engine::enter;
use crate::proxy::{Any, Proxy};

/// Fields and trees that are copied together.
#[pyclass(frozen, name = "Group", module = "fajin._native")]
pub struct Fields(Group);

#[pymethods]
impl Fields {
    /// The group that a field or a node belongs to.
    #[new]
    fn new(part: &Bound<'_, Proxy>) -> PyResult<Self> {
        enter(part.py(), |interp| Group::of(interp, part.get().value())).map(Self)
    }

    #[staticmethod]
    fn rebuild(recipe: &Any<'_>, cells: &[u8]) -> PyResult<Self> {
        let (py, recipe) = (recipe.py(), from_python(recipe)?);
        enter(py, |interp| {
            from_bytes(interp, cells, "the pickled cells").and_then(|cells| Group::unpickle(interp, &recipe, &cells))
        })
        .map(Self)
    }

    fn identity(&self) -> usize {
        self.0.identity()
    }

    /// The arguments of `rebuild`.
    fn recipe<'py>(&self, py: Python<'py>) -> PyResult<(Any<'py>, Bound<'py, PyBytes>)> {
        let (recipe, cells): (Value, _) = enter(py, |interp| {
            self.0.pickle(interp).and_then(|(recipe, cells)| Ok((recipe, to_bytes(interp, &cells)?)))
        })?;
        Ok((to_python(py, &recipe)?, PyBytes::new(py, &cells)))
    }

    fn place_of<'py>(&self, part: &Bound<'py, Proxy>) -> PyResult<Any<'py>> {
        to_python(part.py(), &enter(part.py(), |interp| self.0.place_of(interp, part.get().value()))?)
    }

    fn at<'py>(&self, place: &Any<'py>) -> PyResult<Any<'py>> {
        let (py, place) = (place.py(), from_python(place)?);
        to_python(py, &enter(py, |interp| self.0.at(interp, &place))?)
    }
}
