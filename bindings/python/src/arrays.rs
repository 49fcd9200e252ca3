//! Memory that crosses with no copy: in through the buffer protocol, and out as a NumPy array.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, LazyLock};

use fajin_script::session::guest::array_error;
use fajin_script::{Result, bail, error};
use fajin_stdlib::numpy::Dtype;
use fajin_vm::ScalarType;
use fajin_vm::storage::{Exporter, Pin, Tree, View};
use parking_lot::Mutex;
use pyo3::buffer::{ElementType, PyUntypedBuffer};
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyDict, PyTuple};

use crate::errors;

pub fn view_of(object: &Bound<'_, PyAny>) -> Result<View> {
    view_of_tensor(object, None)
}

/// `tensor` is PyTorch's, if `object` is a view of one. It is told of each write.
pub fn view_of_tensor(object: &Bound<'_, PyAny>, tensor: Option<Py<PyAny>>) -> Result<View> {
    let lent = |buffer| Lent(Arc::new(buffer), tensor.map(Arc::new));
    match PyUntypedBuffer::get(object) {
        Ok(buffer) => view_of_buffer(object, lent(buffer)),
        Err(_) if let Some(row) = as_row(object) => view_of_buffer(object, lent(row)).map(|row| row.picked(0, 0)),
        Err(error) => bail!(TaichiRuntimeTypeError, "cannot use the array: {error}"),
    }
}

type Tensor = Arc<Py<PyAny>>;

struct Lent(Arc<PyUntypedBuffer>, Option<Tensor>);

/// A launch has no GIL, so these wait here for its end.
static WRITTEN: Mutex<Vec<Tensor>> = Mutex::new(Vec::new());
static HAS_WRITTEN: AtomicBool = AtomicBool::new(false);

impl Exporter for Lent {
    fn note_write(&self) {
        let Some(tensor) = &self.1 else { return };
        let mut written = WRITTEN.lock();
        if !written.iter().any(|known| Arc::ptr_eq(known, tensor)) {
            written.push(tensor.clone());
        }
        HAS_WRITTEN.store(true, Relaxed);
    }

    /// PyTorch frees a tensor's memory when it shares it with other processes, whatever NumPy holds.
    fn has_moved(&self) -> bool {
        let Some(tensor) = self.1.as_ref().filter(|_| self.0.item_count() > 0) else { return false };
        let address = Python::attach(|py| tensor.bind(py).call_method0("data_ptr")?.extract::<usize>());
        address.ok() != Some(self.0.buf_ptr().addr())
    }
}

/// Raises the version of each tensor that has been written, by which PyTorch knows that a gradient is spoiled.
#[inline]
pub fn report_writes(py: Python<'_>) -> PyResult<()> {
    static INCREMENT: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
    if !HAS_WRITTEN.load(Relaxed) {
        return Ok(());
    }
    HAS_WRITTEN.store(false, Relaxed);
    let (written, increment) =
        (std::mem::take(&mut *WRITTEN.lock()), INCREMENT.import(py, "torch.autograd.graph", "increment_version")?);
    written.iter().try_for_each(|tensor| increment.call1((tensor.bind(py),)).map(drop))
}

/// PyO3 refuses a buffer with no axes, so such an array is given one.
fn as_row(object: &Bound<'_, PyAny>) -> Option<PyUntypedBuffer> {
    let has_no_axes = object.getattr("ndim").and_then(|rank| rank.eq(0)).ok()?;
    let row = has_no_axes.then(|| object.get_item(object.py().None()))?.ok()?;
    PyUntypedBuffer::get(&row).ok().filter(|row| row.shape() == [1])
}

fn view_of_buffer(object: &Bound<'_, PyAny>, lent: Lent) -> Result<View> {
    static ALL_MEMORY: LazyLock<Arc<Tree>> = LazyLock::new(Tree::foreign);
    let buffer = lent.0.clone();
    if buffer.format().to_bytes().starts_with(b"T{") {
        // Each launch on records comes by here, and NumPy is slow to name their type.
        bail!(TaichiRuntimeTypeError, "cannot use an array of records as one of numbers; take one member");
    }
    let Some(ty) = scalar_type(&buffer) else {
        let name = object
            .getattr("dtype")
            .map_or_else(|_| buffer.format().to_string_lossy().into(), |dtype| dtype.to_string());
        bail!(
            TaichiRuntimeTypeError,
            "cannot use an array of {name}: kernels take integers, floats and booleans in the machine's byte order"
        );
    };
    if buffer.suboffsets().is_some() {
        bail!(TaichiRuntimeTypeError, "cannot use an array whose rows are reached through pointers");
    }
    let axes = buffer.shape().iter().copied().zip(buffer.strides().iter().copied());
    // SAFETY: the tree keeps the buffer, whose exporter keeps these cells in place, and the view is made read-only below
    // if the buffer is. Python code that uses them during a launch gets unspecified numbers, as it does with NumPy's own loops.
    let view = unsafe { View::foreign(&ALL_MEMORY.foreign_with(lent), buffer.buf_ptr().cast(), ty, axes) };
    let view = view.map_err(|error| error!(ValueError, "cannot use the array: {error}"))?;
    Ok(if buffer.readonly() { view.read_only() } else { view })
}

fn scalar_type(buffer: &PyUntypedBuffer) -> Option<ScalarType> {
    let element = ElementType::from_format(buffer.format());
    let fits = |ty: &ScalarType| {
        let is_alike = match element {
            ElementType::Bool => *ty == ScalarType::U1,
            ElementType::Float { .. } => ty.is_float(),
            ElementType::SignedInteger { .. } => !ty.is_float() && ty.is_signed(),
            ElementType::UnsignedInteger { .. } => !ty.is_float() && !ty.is_signed() && *ty != ScalarType::U1,
            ElementType::Unknown => false,
        };
        is_alike && ty.size() == buffer.item_size()
    };
    ScalarType::ALL.into_iter().find(fits).filter(|_| !matches!(buffer.format().to_bytes(), [b'>' | b'!', ..]))
}

/// The base of a NumPy array over our memory, which it keeps even after `ti.reset()`.
#[pyclass(frozen, module = "fajin._native")]
struct Memory {
    pin: Pin,
    view: View,
}

#[pymethods]
impl Memory {
    #[getter]
    fn __array_interface__<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        let interface = PyDict::new(py);
        interface.set_item("version", 3)?;
        interface.set_item("typestr", format!("<{}", Dtype::from(self.view.ty()).code()))?;
        interface.set_item("data", (self.pin.address().expose_provenance(), self.view.is_read_only()))?;
        interface.set_item("shape", PyTuple::new(py, self.view.shape())?)?;
        interface.set_item("strides", PyTuple::new(py, self.view.strides())?)?;
        Ok(interface)
    }
}

pub fn to_numpy<'py>(py: Python<'py>, view: &View) -> PyResult<Bound<'py, PyAny>> {
    let pin = Pin::of(view).map_err(|error| errors::to_python(py, &array_error(error)))?;
    py.import("numpy")?.call_method1("asarray", (Memory { pin, view: view.clone() },))
}
