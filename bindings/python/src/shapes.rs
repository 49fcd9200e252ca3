//! A short cut for the methods of `ti.GUI` that draw one shape, which take less time than entering the engine does.
//!
//! It serves plain numbers only. Anything else goes to the engine's method, which says what is wrong with a value.

use fajin_gui::Shape;
use pyo3::exceptions::PyException;
use pyo3::prelude::*;
use pyo3::types::{IntoPyDict, PyList, PyTuple};

use crate::attributes::bound_method;
use crate::classes::engine_type;
use crate::proxy::{Any, Proxy};

/// An argument that was left out is `None`, so that one given as Python's `None` can be told from it.
type Optional<'py> = Option<Any<'py>>;

const WHITE: u32 = 0xFF_FFFF;

#[pyclass(frozen, subclass, extends = Proxy, module = "fajin._native", name = "GUI")]
pub struct Shapes;

#[pymethods]
impl Shapes {
    #[pyo3(signature = (pos, color = None, radius = None), text_signature = "($self, pos, color=16777215, radius=1)")]
    fn circle<'py>(
        this: &Bound<'py, Self>,
        pos: &Any<'py>,
        #[pyo3(from_py_with = given)] color: Optional<'py>,
        #[pyo3(from_py_with = given)] radius: Optional<'py>,
    ) -> PyResult<()> {
        let shape = || Ok(Shape::Stroke { start: point(pos)?, end: None, radius: pixels(&radius)? });
        draw(this, "circle", shape(), &[pos], &color, &radius)
    }

    #[pyo3(
        signature = (begin, end, radius = None, color = None),
        text_signature = "($self, begin, end, radius=1, color=16777215)"
    )]
    fn line<'py>(
        this: &Bound<'py, Self>,
        begin: &Any<'py>,
        end: &Any<'py>,
        #[pyo3(from_py_with = given)] radius: Optional<'py>,
        #[pyo3(from_py_with = given)] color: Optional<'py>,
    ) -> PyResult<()> {
        let shape = || Ok(Shape::Stroke { start: point(begin)?, end: Some(point(end)?), radius: pixels(&radius)? });
        draw(this, "line", shape(), &[begin, end], &color, &radius)
    }

    #[pyo3(signature = (a, b, c, color = None), text_signature = "($self, a, b, c, color=16777215)")]
    fn triangle<'py>(
        this: &Bound<'py, Self>,
        a: &Any<'py>,
        b: &Any<'py>,
        c: &Any<'py>,
        #[pyo3(from_py_with = given)] color: Optional<'py>,
    ) -> PyResult<()> {
        let shape = || Ok(Shape::Triangle([point(a)?, point(b)?, point(c)?]));
        draw(this, "triangle", shape(), &[a, b, c], &color, &None)
    }
}

fn given<'py>(argument: &Any<'py>) -> PyResult<Optional<'py>> {
    Ok(Some(argument.clone()))
}

fn number(object: &Any<'_>) -> PyResult<f32> {
    Ok(object.extract::<f64>()? as f32)
}

fn pixels(radius: &Optional<'_>) -> PyResult<f32> {
    radius.as_ref().map_or(Ok(1.0), number)
}

fn point(position: &Any<'_>) -> PyResult<[f32; 2]> {
    let coordinate = |axis: usize| match position {
        _ if let Ok(tuple) = position.cast_exact::<PyTuple>() => tuple.get_item(axis),
        _ if let Ok(list) = position.cast_exact::<PyList>() => list.get_item(axis),
        _ => position.get_item(axis),
    };
    Ok([number(&coordinate(0)?)?, number(&coordinate(1)?)?])
}

fn draw<'py>(
    gui: &Bound<'py, Shapes>,
    method: &str,
    shape: PyResult<Shape>,
    positions: &[&Any<'py>],
    color: &Optional<'py>,
    radius: &Optional<'py>,
) -> PyResult<()> {
    let py = gui.py();
    let hex = || color.as_ref().map_or(Ok(WHITE), |color| color.extract());
    match shape.and_then(|shape| Ok(shape.try_draw_in(gui.as_super().get().value(), hex()?))) {
        Ok(Some(())) => Ok(()),
        Err(interrupt) if !interrupt.is_instance_of::<PyException>(py) => Err(interrupt),
        _ => {
            let named = [("color", color), ("radius", radius)].into_iter();
            let keywords = named.filter_map(|(name, argument)| Some((name, argument.as_ref()?))).into_py_dict(py)?;
            // The instance's own attribute may be a wrapper that has called this.
            let method = engine_type(&gui.get_type())?.get().attribute(py, method)?;
            bound_method(&method, gui)?.call(PyTuple::new(py, positions)?, Some(&keywords)).map(drop)
        }
    }
}
