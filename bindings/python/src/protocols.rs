//! The abilities that only some values have. A class derives from those that its descriptor lists, so that Python's
//! `callable`, `hasattr` and abstract classes tell the truth. None has data of its own, which lets them be mixed.

use std::ffi::c_int;
use std::sync::Arc;

use fajin_script::session::guest::{Args, BoundMethod, MATRIX, Type, VECTOR, Value};
use fajin_script::{Interp, Name};
use pyo3::exceptions::{PyBufferError, PyTypeError};
use pyo3::ffi;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyString, PyTuple};
use smallvec::SmallVec;

use crate::convert::{from_python, to_python};
use crate::engine::{enter, enter_for_long, member};
use crate::proxy::{Any, Proxy};
use crate::{arrays, attributes, copies};

macro_rules! protocols {
    ($($name:ident)*) => {
        $(
            #[pyclass(frozen, subclass, extends = Proxy, module = "fajin._native")]
            pub struct $name;
        )*

        pub fn add_to(module: &Bound<'_, PyModule>) -> PyResult<()> {
            $(module.add_class::<$name>()?;)*
            Ok(())
        }
    };
}

protocols!(Callable Method Indexed Sized Iterable Iterator Context Buffer DataType);

/// Whether it only makes or reads a vector or a matrix, which takes less time than letting go of the GIL.
fn is_brief(callee: &Value) -> bool {
    match callee {
        Value::Builtin(ty) => [&MATRIX, &VECTOR].into_iter().any(|own| std::ptr::eq(own, *ty)),
        Value::Method(method) => matches!(method.receiver, Value::Matrix(_)),
        _ => matches!(callee, Value::Type(_)),
    }
}

pub fn call<'py>(
    callee: &Value,
    positional: &Bound<'py, PyTuple>,
    keywords: Option<&Bound<'py, PyDict>>,
) -> PyResult<Any<'py>> {
    let py = positional.py();
    let (mut values, mut named) = (SmallVec::<[Value; 4]>::new(), SmallVec::<[(Name, Value); 2]>::new());
    for item in positional.iter_borrowed() {
        values.push(from_python(&item)?);
    }
    for (name, item) in keywords.into_iter().flatten() {
        named.push((name.cast::<PyString>()?.to_str()?.into(), from_python(&item)?));
    }
    let work = |interp: &mut Interp| interp.call(callee, Args { callee: "", positional: &values, keywords: &named });
    let result = if is_brief(callee) { enter(py, work) } else { enter_for_long(py, work) };
    arrays::report_writes(py)?;
    copies::finish(py)?;
    to_python(py, &result?)
}

#[pymethods]
impl Callable {
    #[pyo3(signature = (*positional, **keywords))]
    fn __call__<'py>(
        this: &Bound<'py, Self>,
        positional: &Bound<'py, PyTuple>,
        keywords: Option<&Bound<'py, PyDict>>,
    ) -> PyResult<Any<'py>> {
        call(this.as_super().get().value(), positional, keywords)
    }
}

#[pymethods]
impl Method {
    /// A kernel or a func in a class is a method.
    fn __get__<'py>(this: &Bound<'py, Self>, instance: &Any<'py>, _class: Option<&Any<'py>>) -> PyResult<Any<'py>> {
        match this.as_super().get().value() {
            _ if instance.is_none() => Ok(this.clone().into_any()),
            Value::Function(_) => attributes::bound_method(this, instance),
            function => {
                let method = BoundMethod { receiver: from_python(instance)?, function: function.clone() };
                Proxy::wrap(this.py(), Value::Method(Arc::new(method)))
            }
        }
    }
}

#[pymethods]
impl Indexed {
    fn __getitem__<'py>(this: &Bound<'py, Self>, index: &Any<'py>) -> PyResult<Any<'py>> {
        let (py, own, index) = (this.py(), this.as_super().get().value(), from_python(index)?);
        to_python(py, &enter(py, |interp| interp.load(index).and_then(|index| interp.item(own, &index)))?)
    }

    fn __setitem__(this: &Bound<'_, Self>, index: &Any<'_>, value: &Any<'_>) -> PyResult<()> {
        let (own, index, value) = (this.as_super().get().value(), from_python(index)?, from_python(value)?);
        enter(this.py(), |interp| {
            let (index, value) = (interp.load(index)?, interp.load(value)?);
            interp.set_item(own, &index, value)
        })
    }
}

#[pymethods]
impl Sized {
    fn __len__(this: &Bound<'_, Self>) -> PyResult<usize> {
        this.as_super().get().pass_to(this.py(), "builtins", "len")?.extract()
    }
}

#[pymethods]
impl Iterable {
    fn __iter__<'py>(this: &Bound<'py, Self>) -> PyResult<Any<'py>> {
        this.as_super().get().pass_to(this.py(), "builtins", "iter")
    }
}

#[pymethods]
impl Iterator {
    fn __next__<'py>(this: &Bound<'py, Self>) -> PyResult<Any<'py>> {
        this.as_super().get().pass_to(this.py(), "builtins", "next")
    }
}

#[pymethods]
impl Context {
    fn __enter__<'py>(this: &Bound<'py, Self>) -> PyResult<Any<'py>> {
        this.as_super().get().attribute(this.py(), "__enter__")?.call0()
    }

    fn __exit__<'py>(
        this: &Bound<'py, Self>,
        class: &Any<'py>,
        error: &Any<'py>,
        traceback: &Any<'py>,
    ) -> PyResult<Any<'py>> {
        this.as_super().get().attribute(this.py(), "__exit__")?.call1((class, error, traceback))
    }
}

#[pymethods]
impl Buffer {
    unsafe fn __getbuffer__(this: Bound<'_, Self>, view: *mut ffi::Py_buffer, flags: c_int) -> PyResult<()> {
        // SAFETY: CPython gives a place for a buffer. A request that fails must leave it with no owner.
        unsafe { (*view).obj = std::ptr::null_mut() };
        let refusal = || PyBufferError::new_err("only an ndarray or a dense field has a buffer");
        let array = Proxy::shared(this.as_super())?.ok_or_else(refusal)?;
        // SAFETY: it is the same place, and the array is alive. The buffer will hold the array, which releases it.
        if unsafe { ffi::PyObject_GetBuffer(array.as_ptr(), view, flags) } == 0 {
            Ok(())
        } else {
            Err(PyErr::fetch(this.py()))
        }
    }
}

/// A type of the kernel language is no class, but stands where one does.
#[pymethods]
impl DataType {
    fn __instancecheck__(this: &Bound<'_, Self>, object: &Any<'_>) -> PyResult<bool> {
        // Python's own data is of none of our types, and converting it could fail, or give a tensor a gradient.
        let Ok(value) = object.cast::<Proxy>().map(|proxy| proxy.get().value()) else { return Ok(false) };
        enter(this.py(), |interp| interp.is_instance(value, this.as_super().get().value()))
    }

    fn __subclasscheck__<'py>(this: &Bound<'py, Self>, class: &Any<'py>) -> PyResult<Any<'py>> {
        let (py, class) = (class.py(), from_python(class)?);
        let test = member(py, "builtins", "issubclass")?;
        this.as_super().get().ask(py, |interp, own| interp.call(&test, Args::new(&[class, own.clone()])))
    }

    /// A struct type is no base to Python. `ti.dataclass` finds it in `__orig_bases__`.
    fn __mro_entries__<'py>(this: &Bound<'py, Self>, bases: &Any<'py>) -> PyResult<Bound<'py, PyTuple>> {
        let own = this.as_super().get().value();
        if !enter(bases.py(), |interp| Ok(matches!(interp.to_type(own), Ok(Type::Struct(_)))))? {
            return Err(PyTypeError::new_err(
                "of the kernel language's types, a class can derive only from a struct's",
            ));
        }
        Ok(PyTuple::empty(bases.py()))
    }
}
