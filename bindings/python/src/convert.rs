//! Values, in both directions. Lists and dicts are copied, and [`copies`] keeps those of a kernel in step.

use fajin_script::session::guest::{Attributes, Complex, Dict, Marker, Range, Slice, Type, Value};
use fajin_script::{Name, limits};
use fajin_stdlib::numpy::{Dtype, array, to_dtype};
use fajin_vm::ScalarType;
use pyo3::IntoPyObjectExt;
use pyo3::exceptions::PyRecursionError;
use pyo3::ffi;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyBool, PyComplex, PyDict, PyFloat, PyInt, PyList, PyRange, PySlice, PyString, PyTuple};
use smallvec::SmallVec;

use crate::engine::{enter, member};
use crate::foreign::Foreign;
use crate::identity::proxy_of;
use crate::kinds::{self, Kind};
use crate::proxy::Proxy;
use crate::{arrays, bridge, classes, copies, errors};

/// The builtins whose meaning in a kernel is ours. The others are called in Python.
const SHARED_BUILTINS: &str = "Ellipsis NotImplemented abs all any bool dict divmod enumerate filter float int len list \
    map max min pow print range reversed round sorted str sum tuple zip";

/// The values that have a twin in Python, so that `is` holds on both sides.
fn twins(py: Python<'_>) -> PyResult<&'static [(Value, Py<PyAny>)]> {
    static TWINS: PyOnceLock<Vec<(Value, Py<PyAny>)>> = PyOnceLock::new();
    // Two threads may both make them. Waiting for the other could deadlock on the engine.
    if TWINS.get(py).is_none() {
        let names = SHARED_BUILTINS.split_whitespace().map(|name| ("builtins", name)).chain([("typing", "Any")]);
        let shared =
            names.map(|(module, name)| Ok((member(py, module, name)?, py.import(module)?.getattr(name)?.unbind())));
        let types = ScalarType::ALL.into_iter().map(|ty| Ok((ty.into(), Proxy::wrap(py, ty.into())?.unbind())));
        _ = TWINS.set(py, shared.chain(types).collect::<PyResult<_>>()?);
    }
    Ok(TWINS.get(py).map_or(&[], Vec::as_slice))
}

fn deeper(depth: u32) -> PyResult<u32> {
    if depth > limits::KEY_NESTING {
        Err(PyRecursionError::new_err("the value is nested too deeply for fajin"))
    } else {
        Ok(depth + 1)
    }
}

#[inline]
pub fn from_python(object: &Bound<'_, PyAny>) -> PyResult<Value> {
    read(object, 0)
}

fn read(object: &Bound<'_, PyAny>, depth: u32) -> PyResult<Value> {
    let py = object.py();
    Ok(match object {
        _ if let Ok(flag) = object.cast_exact::<PyBool>() => flag.is_true().into(),
        _ if object.is_instance_of::<PyInt>() => object
            .extract::<i64>()
            .map(Value::Int)
            .or_else(|_| object.extract::<num_bigint::BigInt>().map(Value::from))?,
        _ if let Ok(float) = object.cast_exact::<PyFloat>() => float.value().into(),
        _ if object.is_none() => Value::None,
        _ if let Ok(tuple) = object.cast_exact::<PyTuple>() => read_tuple(tuple, depth)?,
        _ if let Ok(proxy) = object.cast::<Proxy>() => proxy.get().value().clone(),
        _ if let Some(kind) = kinds::remembered(object) => read_by_kind(object, kind)?,
        _ if let Ok(float) = object.cast::<PyFloat>() => float.value().into(),
        _ if let Ok(text) = object.cast::<PyString>() => text.to_str()?.into(),
        _ if let Ok(tuple) = object.cast::<PyTuple>()
            && !object.hasattr("_fields")? =>
        {
            read_tuple(tuple, depth)?
        }
        _ if let Ok(list) = object.cast_exact::<PyList>() => {
            read_container(object, || read_items(list.iter(), depth).map(Value::list))?
        }
        _ if let Ok(dict) = object.cast_exact::<PyDict>() => read_container(object, || {
            let entries =
                dict.iter().map(|(key, item)| Ok([read(&key, deeper(depth)?)?, read(&item, deeper(depth)?)?]));
            dict_of(py, entries.collect::<PyResult<_>>()?).map(Value::from)
        })?,
        _ if object.is_exact_instance_of::<PySlice>() => {
            let [start, stop, step] =
                ["start", "stop", "step"].map(|part| read(&object.getattr(part)?, deeper(depth)?));
            Value::object(Slice([start?, stop?, step?]))
        }
        _ if object.is_exact_instance_of::<PyRange>() => {
            let [start, stop, step] = ["start", "stop", "step"].map(|part| object.getattr(part)?.extract::<i64>());
            Value::object(Range { start: start?, stop: stop?, step: step? })
        }
        _ if let Some((value, _)) = twins(py)?.iter().find(|(_, twin)| twin.is(object)) => value.clone(),
        _ => read_by_kind(object, kinds::of(object)?)?,
    })
}

#[inline]
fn read_items<'py>(items: impl Iterator<Item = Bound<'py, PyAny>>, depth: u32) -> PyResult<SmallVec<[Value; 4]>> {
    let mut values = SmallVec::new();
    for item in items {
        values.push(read(&item, deeper(depth)?)?);
    }
    Ok(values)
}

fn read_tuple(tuple: &Bound<'_, PyTuple>, depth: u32) -> PyResult<Value> {
    // A slice's iterator has a length that is trusted, which saves an allocation.
    Ok(Value::tuple(read_items(tuple.iter(), depth)?.iter_mut().map(std::mem::take)))
}

fn read_container(object: &Bound<'_, PyAny>, copy: impl FnOnce() -> PyResult<Value>) -> PyResult<Value> {
    // SAFETY: the object is alive, and this thread has the GIL.
    if unsafe { ffi::Py_REFCNT(object.as_ptr()) } == 1 {
        // Python has let go of it, so it is the kernel's own, and new.
        return copy();
    }
    copies::value_of(object)?.map_or_else(|| copy().inspect(|value| copies::pair(value, object)), Ok)
}

pub fn dict_of(py: Python<'_>, entries: Vec<[Value; 2]>) -> PyResult<Dict> {
    enter(py, |interp| entries.into_iter().map(|[key, item]| Ok((interp.key(&key)?, item))).collect())
}

fn read_by_kind(object: &Bound<'_, PyAny>, kind: Kind) -> PyResult<Value> {
    let py = object.py();
    Ok(match kind {
        Kind::Array => arrays::view_of(object).map_or_else(|error| Foreign::with_memory(object, Err(error)), array),
        Kind::Tensor => Foreign::tensor(object),
        Kind::Float => object.extract::<f64>()?.into(),
        Kind::Integer => object.extract::<i128>()?.into(),
        Kind::Bool => object.is_truthy()?.into(),
        Kind::Type if let Ok(own) = bridge(py)?.call_method1("engine_type", (object,))?.cast::<Proxy>() => {
            own.get().value().clone()
        }
        Kind::Type
            if let Some(name) = bridge(py)?.call_method1("dtype_name", (object,))?.extract::<Option<String>>()? =>
        {
            enter(py, |interp| Ok(to_dtype(interp, &name.into()).ok()))?
                .map_or_else(|| Foreign::opaque(object), Value::object)
        }
        Kind::Type if let Ok(parts) = bridge(py)?.call_method1("tuple_annotation", (object,))?.cast::<PyTuple>() => {
            from_python(parts)?
        }
        _ => Foreign::opaque(object),
    })
}

pub fn named_from_python(dict: &Bound<'_, PyAny>) -> PyResult<Attributes> {
    let entry = |(name, value): (Bound<'_, PyAny>, _)| {
        Ok((Name::from(name.cast::<PyString>()?.to_str()?), from_python(&value)?))
    };
    dict.cast::<PyDict>()?.iter().map(entry).collect()
}

#[inline]
pub fn to_python<'py>(py: Python<'py>, value: &Value) -> PyResult<Bound<'py, PyAny>> {
    write(py, value, 0)
}

fn write<'py>(py: Python<'py>, value: &Value, depth: u32) -> PyResult<Bound<'py, PyAny>> {
    let all = |items: &[Value]| items.iter().map(|item| write(py, item, deeper(depth)?)).collect::<PyResult<Vec<_>>>();
    match value {
        Value::None => Ok(py.None().into_bound(py)),
        Value::Bool(flag) => flag.into_bound_py_any(py),
        Value::Int(int) => int.into_bound_py_any(py),
        Value::BigInt(int) => (&**int).into_bound_py_any(py),
        Value::Float(float) => float.into_bound_py_any(py),
        Value::Typed(_) => {
            py.import("numpy")?.getattr(value.type_name())?.call1((write(py, &value.untyped(), depth)?,))
        }
        Value::Str(text) => (&**text).into_bound_py_any(py),
        Value::Matrix(_) => Proxy::wrap(py, value.clone()),
        Value::Tuple(items) => PyTuple::new(py, all(items)?).map(Bound::into_any),
        Value::List(_) | Value::Dict(_) if let Some(object) = copies::object_of(py, value)? => Ok(object),
        Value::List(_) => {
            let list = all(&value.as_sequence().unwrap_or_default())?.into_bound_py_any(py)?;
            copies::pair(value, &list);
            Ok(list)
        }
        Value::Dict(entries) => {
            let (dict, entries) = (PyDict::new(py), entries.lock().clone());
            for (key, item) in entries.iter() {
                dict.set_item(write(py, key.value(), deeper(depth)?)?, write(py, item, deeper(depth)?)?)?;
            }
            copies::pair(value, &dict);
            Ok(dict.into_any())
        }
        &Value::Module(id) => {
            let name = enter(py, |interp| Ok(interp.module_name(id)))?;
            bridge(py)?.call_method1("module", (&*name,))
        }
        Value::Class(class) if let Some(kind) = class.exception => errors::class(py, kind).cloned(),
        _ if let Some(foreign) = value.downcast::<Foreign>() => Ok(foreign.object.bind(py).clone()),
        _ if let Some(&Complex { real, imaginary }) = value.downcast() => {
            Ok(PyComplex::from_doubles(py, real, imaginary).into_any())
        }
        _ if let Some(view) = value.view() => arrays::to_numpy(py, view),
        _ if let Ok(bytes) = value.as_bytes() => bytes.into_bound_py_any(py),
        _ if let Some(Slice(parts)) = value.downcast() => {
            py.get_type::<PySlice>().call1(PyTuple::new(py, all(parts)?)?)
        }
        _ if let Some(range) = value.downcast::<Range>() => {
            py.get_type::<PyRange>().call1((range.start, range.stop, range.step))
        }
        _ if value.downcast::<Dtype>().is_some() => {
            py.import("numpy")?.getattr("dtype")?.call1((enter(py, |interp| interp.str(value))?,))?.getattr("type")
        }
        _ if may_have_a_twin(value)
            && let Some((_, twin)) = twins(py)?.iter().find(|(own, _)| own.is(value)) =>
        {
            Ok(twin.bind(py).clone())
        }
        Value::Builtin(ty) => classes::of_builtin(py, ty).map(Bound::into_any),
        Value::Class(class) => classes::of_class(py, class).map(Bound::into_any),
        _ => proxy_of(py, value),
    }
}

fn may_have_a_twin(value: &Value) -> bool {
    matches!(value, Value::Native(_) | Value::Builtin(_) | Value::Type(Type::Scalar(_)))
        || value.downcast::<Marker>().is_some()
}
