//! A value of the engine's, as CPython sees it.

// PyO3 writes such calls for the methods that come from a macro.
#![allow(unsafe_op_in_unsafe_fn)]

use std::ffi::c_int;
use std::sync::Arc;

use fajin_script::session::guest::{
    Args, BoundMethod, MATRIX_FIELD, NDARRAY, Ndarray, SCALAR_FIELD, STRUCT_FIELD, Type, Value,
};
use fajin_script::{Comparison, Interp, Operator, Result, UnaryOperator, bail};
use parking_lot::Mutex;
use pyo3::basic::CompareOp;
use pyo3::exceptions::{PyBufferError, PyTypeError};
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyTuple};
use pyo3::{IntoPyObjectExt, PyTraverseError, PyVisit, ffi};

use crate::convert::{from_python, named_from_python, to_python};
use crate::engine::{enter, enter_for_long, member};
use crate::foreign::Foreign;
use crate::{arrays, bridge, collector, copies, records};

type Any<'py> = Bound<'py, PyAny>;

#[pyclass(frozen, weakref, module = "fajin", name = "Value")]
pub struct Proxy(pub Value, Mutex<Vec<Py<PyAny>>>);

impl Proxy {
    pub fn new(value: Value) -> Self {
        collector::cancel_discount();
        Self(value, Mutex::default())
    }

    /// Replaces the objects that it shows to CPython's collector.
    pub fn borrow_objects(&self, objects: Vec<Py<PyAny>>) {
        let _earlier = std::mem::replace(&mut *self.1.lock(), objects);
    }

    /// `question` gets the value, loaded if it is a kernel's variable or cell.
    fn ask<'py>(
        &self,
        py: Python<'py>,
        question: impl FnOnce(&mut Interp, &Value) -> Result<Value>,
    ) -> PyResult<Any<'py>> {
        to_python(py, &enter(py, |interp| interp.load(self.0.clone()).and_then(|loaded| question(interp, &loaded)))?)
    }

    /// An operand that we know nothing of is left to answer for itself.
    fn combine<'py>(
        &self,
        other: &Any<'py>,
        how: impl FnOnce(&mut Interp, &Value, &Value) -> Result<Value>,
    ) -> PyResult<Any<'py>> {
        match (other.py(), from_python(other)?) {
            (py, other) if other.downcast::<Foreign>().is_some() => Ok(py.NotImplemented().into_bound(py)),
            (py, other) => self.ask(py, |interp, own| interp.load(other).and_then(|other| how(interp, own, &other))),
        }
    }

    /// Gives it to a function in one of the engine's modules.
    fn pass_to<'py>(&self, py: Python<'py>, module: &str, function: &str) -> PyResult<Any<'py>> {
        let function = member(py, module, function)?;
        self.ask(py, |interp, own| interp.call(&function, Args::new(std::slice::from_ref(own))))
    }

    fn is_array(&self) -> bool {
        [&SCALAR_FIELD, &MATRIX_FIELD, &NDARRAY].iter().any(|kind| self.0.builtin_type().is_a(kind))
    }

    fn is_sparse_matrix(&self) -> bool {
        self.0.builtin_type().name == "SparseMatrix"
    }

    fn update(&self, py: Python<'_>, op: Operator, SparseOperand(other): SparseOperand) -> PyResult<()> {
        enter(py, |interp| match self.0.as_object() {
            Some(own) if own.update(interp, op, &other)? => Ok(()),
            _ => bail!(TypeError, "a sparse matrix cannot change a {} in place", self.0.type_name()),
        })
    }

    /// None if strides cannot describe it.
    fn shared<'py>(this: &Bound<'py, Self>) -> PyResult<Option<Any<'py>>> {
        let (py, own) = (this.py(), &this.get().0);
        if let Some(words) = own.downcast().and_then(Ndarray::struct_words) {
            return records::to_numpy(this, words).map(Some);
        }
        enter(py, |interp| interp.shared_view(own))?.map(|view| arrays::to_numpy(py, &view)).transpose()
    }
}

/// Only sparse matrices change in place. If an operand is not one, PyO3 leaves `a += b` to `a + b`.
struct SparseOperand(Value);

impl FromPyObject<'_, '_> for SparseOperand {
    type Error = PyErr;

    fn extract(object: Borrowed<'_, '_, PyAny>) -> PyResult<Self> {
        let proxy = object.cast_exact::<Proxy>().ok().filter(|proxy| proxy.get().is_sparse_matrix());
        proxy.map(|proxy| Self(proxy.get().0.clone())).ok_or_else(|| PyTypeError::new_err(()))
    }
}

/// One `#[pymethods]` block, with both forms of each operator added to it.
macro_rules! with_operators {
    ({$($methods:tt)*} $($op:ident $plain:ident $reflected:ident,)*) => {
        #[pymethods]
        impl Proxy {
            $($methods)*
            $(
                fn $plain<'py>(&self, other: &Any<'py>) -> PyResult<Any<'py>> {
                    self.combine(other, |interp, own, other| interp.binary(Operator::$op, own, other))
                }

                fn $reflected<'py>(&self, other: &Any<'py>) -> PyResult<Any<'py>> {
                    self.combine(other, |interp, own, other| interp.binary(Operator::$op, other, own))
                }
            )*
        }
    };
}

with_operators! {
    {
        #[pyo3(signature = (*positional, **keywords))]
        fn __call__<'py>(&self, positional: &Bound<'py, PyTuple>, keywords: Option<&Bound<'py, PyDict>>) -> PyResult<Any<'py>> {
            let py = positional.py();
            let positional = positional.iter_borrowed().map(|item| from_python(&item)).collect::<PyResult<Vec<_>>>()?;
            let keywords = Vec::from_iter(keywords.map(|keywords| named_from_python(keywords)).transpose()?.into_iter().flatten());
            let args = Args { callee: "", positional: &positional, keywords: &keywords };
            let result = enter_for_long(py, |interp| interp.call(&self.0, args));
            copies::finish(py)?;
            to_python(py, &result?)
        }

        fn __traverse__(&self, visit: PyVisit<'_>) -> std::result::Result<(), PyTraverseError> {
            self.1.lock().iter().try_for_each(|object| visit.call(object))
        }

        /// Above that of NumPy's scalars, and below that of its arrays.
        #[classattr]
        fn __array_priority__() -> f64 {
            -1.0
        }

        /// A kernel or a func in a class is a method.
        fn __get__<'py>(this: &Bound<'py, Self>, instance: &Any<'py>, _class: Option<&Any<'py>>) -> PyResult<Any<'py>> {
            match &this.get().0 {
                function @ Value::Object(object) if object.is_method() && !instance.is_none() => {
                    let method = BoundMethod { receiver: from_python(instance)?, function: function.clone() };
                    Self::new(Value::Method(Arc::new(method))).into_bound_py_any(this.py())
                }
                Value::Function(_) if !instance.is_none() => bridge(this.py())?.call_method1("bound", (this, instance)),
                _ => Ok(this.clone().into_any()),
            }
        }

        fn __getattr__<'py>(this: &Bound<'py, Self>, name: &str) -> PyResult<Any<'py>> {
            let (py, own) = (this.py(), this.get());
            let is_added = match name {
                "__array__" => own.is_array() || matches!(own.0, Value::Matrix(_)) && !enter(py, |interp| Ok(interp.is_staging()))?,
                "__dlpack__" | "__dlpack_device__" => own.is_array(),
                "to_torch" | "from_torch" => own.is_array() || own.0.builtin_type().is_a(&STRUCT_FIELD),
                "to_scipy" => own.is_sparse_matrix(),
                _ => false,
            };
            if is_added {
                let bridge = bridge(py)?;
                return bridge.call_method1("bound", (bridge.getattr("Arrays")?.getattr(name)?, this));
            }
            to_python(py, &enter(py, |interp| interp.attribute(&own.0, name))?)
        }

        fn __setattr__(&self, name: &str, value: &Any<'_>) -> PyResult<()> {
            let (py, value) = (value.py(), from_python(value)?);
            enter(py, |interp| interp.load(value).and_then(|value| interp.set_attribute(&self.0, name, value)))
        }

        fn __getitem__<'py>(&self, index: &Any<'py>) -> PyResult<Any<'py>> {
            let (py, index) = (index.py(), from_python(index)?);
            to_python(py, &enter(py, |interp| interp.load(index).and_then(|index| interp.item(&self.0, &index)))?)
        }

        fn __setitem__(&self, index: &Any<'_>, value: &Any<'_>) -> PyResult<()> {
            let (py, index, value) = (index.py(), from_python(index)?, from_python(value)?);
            enter(py, |interp| {
                let (index, value) = (interp.load(index)?, interp.load(value)?);
                interp.set_item(&self.0, &index, value)
            })
        }

        fn __len__(&self, py: Python<'_>) -> PyResult<usize> {
            self.pass_to(py, "builtins", "len")?.extract()
        }

        fn __iter__<'py>(&self, py: Python<'py>) -> PyResult<Any<'py>> {
            self.pass_to(py, "builtins", "iter")
        }

        fn __next__<'py>(&self, py: Python<'py>) -> PyResult<Any<'py>> {
            self.pass_to(py, "builtins", "next")
        }

        fn __bool__(&self, py: Python<'_>) -> PyResult<bool> {
            enter(py, |interp| interp.truth(&self.0))
        }

        fn __hash__(&self, py: Python<'_>) -> PyResult<isize> {
            self.0.address().map_or_else(|| self.pass_to(py, "builtins", "hash")?.extract(), |address| Ok(address as isize))
        }

        fn __repr__(&self, py: Python<'_>) -> PyResult<String> {
            enter(py, |interp| interp.repr(&self.0))
        }

        fn __str__(&self, py: Python<'_>) -> PyResult<String> {
            enter(py, |interp| interp.str(&self.0))
        }

        fn __format__(&self, py: Python<'_>, spec: &str) -> PyResult<String> {
            enter(py, |interp| interp.format(&self.0, spec))
        }

        fn __dir__<'py>(&self, py: Python<'py>) -> PyResult<Vec<String>> {
            enter(py, |interp| Ok(interp.attribute_names(&self.0)?.into_iter().map(|name| name.to_string()).collect()))
        }

        fn __richcmp__<'py>(&self, other: &Any<'py>, op: CompareOp) -> PyResult<Any<'py>> {
            let comparison = match op {
                CompareOp::Eq => Comparison::Eq,
                CompareOp::Ne => Comparison::Ne,
                CompareOp::Lt => Comparison::Lt,
                CompareOp::Le => Comparison::Le,
                CompareOp::Gt => Comparison::Gt,
                CompareOp::Ge => Comparison::Ge,
            };
            self.combine(other, |interp, own, other| interp.compare(comparison, own, other))
        }

        fn __iadd__(&self, py: Python<'_>, other: SparseOperand) -> PyResult<()> {
            self.update(py, Operator::Add, other)
        }

        fn __isub__(&self, py: Python<'_>, other: SparseOperand) -> PyResult<()> {
            self.update(py, Operator::Sub, other)
        }

        fn __neg__<'py>(&self, py: Python<'py>) -> PyResult<Any<'py>> {
            self.ask(py, |interp, own| interp.unary(UnaryOperator::Minus, own))
        }

        fn __pos__<'py>(&self, py: Python<'py>) -> PyResult<Any<'py>> {
            self.ask(py, |interp, own| interp.unary(UnaryOperator::Plus, own))
        }

        fn __invert__<'py>(&self, py: Python<'py>) -> PyResult<Any<'py>> {
            self.ask(py, |interp, own| interp.unary(UnaryOperator::Invert, own))
        }

        fn __abs__<'py>(&self, py: Python<'py>) -> PyResult<Any<'py>> {
            self.ask(py, Interp::abs)
        }

        fn __pow__<'py>(&self, other: &Any<'py>, modulus: Option<&Any<'py>>) -> PyResult<Any<'py>> {
            match modulus {
                Some(_) => Err(PyTypeError::new_err("pow() with a modulus takes Python's integers")),
                None => self.combine(other, |interp, own, other| interp.binary(Operator::Pow, own, other)),
            }
        }

        fn __rpow__<'py>(&self, other: &Any<'py>, _modulus: Option<&Any<'py>>) -> PyResult<Any<'py>> {
            self.combine(other, |interp, own, other| interp.binary(Operator::Pow, other, own))
        }

        fn __enter__<'py>(this: &Bound<'py, Self>) -> PyResult<Any<'py>> {
            Self::__getattr__(this, "__enter__")?.call0()
        }

        fn __exit__<'py>(this: &Bound<'py, Self>, class: &Any<'py>, error: &Any<'py>, traceback: &Any<'py>) -> PyResult<Any<'py>> {
            Self::__getattr__(this, "__exit__")?.call1((class, error, traceback))
        }

        fn __instancecheck__(&self, object: &Any<'_>) -> PyResult<bool> {
            let py = object.py();
            // Python's own data is of none of our types, and converting it could fail, or give a tensor a gradient.
            let Ok(value) = object.cast_exact::<Self>().map(|proxy| &proxy.get().0) else { return Ok(false) };
            enter(py, |interp| interp.is_instance(value, &self.0))
        }

        fn __subclasscheck__<'py>(&self, class: &Any<'py>) -> PyResult<Any<'py>> {
            let (py, class) = (class.py(), from_python(class)?);
            let test = member(py, "builtins", "issubclass")?;
            self.ask(py, |interp, own| interp.call(&test, Args::new(&[class, own.clone()])))
        }

        /// A struct type is no base to Python. `ti.dataclass` finds it in `__orig_bases__`.
        fn __mro_entries__<'py>(&self, bases: &Any<'py>) -> PyResult<Bound<'py, PyTuple>> {
            if !enter(bases.py(), |interp| Ok(matches!(interp.to_type(&self.0), Ok(Type::Struct(_)))))? {
                return Err(PyTypeError::new_err("of fajin's types, a class can derive only from those of structs"));
            }
            Ok(PyTuple::empty(bases.py()))
        }

        fn __copy__<'py>(&self, py: Python<'py>) -> PyResult<Any<'py>> {
            self.pass_to(py, "copy", "copy")
        }

        fn __deepcopy__<'py>(&self, memo: &Any<'py>) -> PyResult<Any<'py>> {
            self.pass_to(memo.py(), "copy", "deepcopy")
        }

        fn __reduce__(&self) -> PyResult<()> {
            let advice = "send NumPy arrays, and let the other process import the module that defines the kernels";
            Err(PyTypeError::new_err(format!("cannot pickle a {}: {advice}", self.0.type_name())))
        }

        /// A NumPy array over its memory, or None.
        fn _shared<'py>(this: &Bound<'py, Self>) -> PyResult<Option<Any<'py>>> {
            Self::shared(this)
        }

        unsafe fn __getbuffer__(this: Bound<'_, Self>, view: *mut ffi::Py_buffer, flags: c_int) -> PyResult<()> {
            // SAFETY: CPython gives a place for a buffer. A request that fails must leave it with no owner.
            unsafe { (*view).obj = std::ptr::null_mut() };
            let refusal = || PyBufferError::new_err("only an ndarray or a dense field has a buffer");
            let array = Self::shared(&this)?.ok_or_else(refusal)?;
            // SAFETY: it is the same place, and the array is alive. The buffer will hold the array, which releases it.
            if unsafe { ffi::PyObject_GetBuffer(array.as_ptr(), view, flags) } == 0 { Ok(()) } else { Err(PyErr::fetch(this.py())) }
        }
    }
    Add __add__ __radd__,
    Sub __sub__ __rsub__,
    Mul __mul__ __rmul__,
    MatMul __matmul__ __rmatmul__,
    Div __truediv__ __rtruediv__,
    FloorDiv __floordiv__ __rfloordiv__,
    Mod __mod__ __rmod__,
    Shl __lshift__ __rlshift__,
    Shr __rshift__ __rrshift__,
    And __and__ __rand__,
    Or __or__ __ror__,
    Xor __xor__ __rxor__,
}
