//! A value of the engine's, as CPython sees it.

// PyO3 writes such calls for the methods that come from a macro.
#![allow(unsafe_op_in_unsafe_fn)]

use std::sync::OnceLock;

use fajin_script::session::guest::{Args, Ndarray, Value, all_notes};
use fajin_script::{Comparison, Interp, Name, Operator, Result, UnaryOperator, bail};
use parking_lot::Mutex;
use pyo3::basic::CompareOp;
use pyo3::exceptions::{PyAttributeError, PyTypeError};
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyString, PyTuple, PyType};
use pyo3::{PyTraverseError, PyTypeInfo, PyVisit, ffi};

use crate::convert::{from_python, to_python};
use crate::engine::{enter, member};
use crate::foreign::Foreign;
use crate::{arrays, attributes, classes, collector, identity, records};

pub type Any<'py> = Bound<'py, PyAny>;

/// The base of every class that [`classes`](crate::classes) makes. It has what any value has, and
/// [`protocols`](crate::protocols) has what only some do.
#[pyclass(frozen, subclass, weakref, module = "fajin._native", name = "Value")]
#[derive(Default)]
pub struct Proxy {
    /// Unset in an instance of a program's own subclass, until its `__init__` calls ours.
    value: OnceLock<Value>,
    borrowed: Mutex<Vec<Py<PyAny>>>,
}

impl Proxy {
    /// A new instance of the value's class.
    pub fn wrap<'py>(py: Python<'py>, value: Value) -> PyResult<Any<'py>> {
        Self::of_class(&classes::of_value(py, &value)?, value)
    }

    pub fn of_class<'py>(class: &Bound<'py, PyType>, value: Value) -> PyResult<Any<'py>> {
        Self::unset(class).inspect(|blank| blank.get().set(value)).map(Bound::into_any)
    }

    /// `class` must derive from this one.
    pub fn unset<'py>(class: &Bound<'py, PyType>) -> PyResult<Bound<'py, Self>> {
        let (py, base) = (class.py(), Self::type_object_raw(class.py()));
        // SAFETY: the slot is this type's `tp_new`, which takes any class that derives from it. The protocols add no data.
        unsafe {
            assert!(ffi::PyType_IsSubtype(class.as_type_ptr(), base) != 0);
            let new: ffi::newfunc = std::mem::transmute(ffi::PyType_GetSlot(base, ffi::Py_tp_new));
            let blank = new(class.as_type_ptr(), PyTuple::empty(py).as_ptr(), std::ptr::null_mut());
            Ok(Bound::from_owned_ptr_or_err(py, blank)?.cast_into_unchecked())
        }
    }

    fn set(&self, value: Value) {
        collector::cancel_discount();
        _ = self.value.set(value);
    }

    #[inline]
    pub fn value(&self) -> &Value {
        static UNSET: Value = Value::None;
        self.value.get().unwrap_or(&UNSET)
    }

    #[inline]
    pub fn attribute<'py>(&self, py: Python<'py>, name: &str) -> PyResult<Any<'py>> {
        let Some(value) = self.value.get() else {
            return Err(PyAttributeError::new_err(format!(
                "there is no '{name}' until `super().__init__` has been called"
            )));
        };
        to_python(py, &enter(py, |interp| interp.attribute(value, name))?)
    }

    /// Replaces the objects that it shows to CPython's collector.
    pub fn borrow_objects(&self, objects: Vec<Py<PyAny>>) {
        let _earlier = std::mem::replace(&mut *self.borrowed.lock(), objects);
    }

    /// `question` gets the value, loaded if it is a kernel's variable or cell.
    pub fn ask<'py>(
        &self,
        py: Python<'py>,
        question: impl FnOnce(&mut Interp, &Value) -> Result<Value>,
    ) -> PyResult<Any<'py>> {
        to_python(
            py,
            &enter(py, |interp| interp.load(self.value().clone()).and_then(|loaded| question(interp, &loaded)))?,
        )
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
    pub fn pass_to<'py>(&self, py: Python<'py>, module: &str, function: &str) -> PyResult<Any<'py>> {
        let function = member(py, module, function)?;
        self.ask(py, |interp, own| interp.call(&function, Args::new(std::slice::from_ref(own))))
    }

    fn is_sparse_matrix(&self) -> bool {
        self.value().builtin_type().name == "SparseMatrix"
    }

    fn update(&self, py: Python<'_>, op: Operator, SparseOperand(other): SparseOperand) -> PyResult<()> {
        enter(py, |interp| match self.value().as_object() {
            Some(own) if own.update(interp, op, &other)? => Ok(()),
            _ => bail!(TypeError, "a sparse matrix cannot change a {} in place", self.value().type_name()),
        })
    }

    /// None if strides cannot describe it.
    pub fn shared<'py>(this: &Bound<'py, Self>) -> PyResult<Option<Any<'py>>> {
        let (py, own) = (this.py(), this.get().value());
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
        let proxy = object.cast::<Proxy>().ok().filter(|proxy| proxy.get().is_sparse_matrix());
        proxy.map(|proxy| Self(proxy.get().value().clone())).ok_or_else(|| PyTypeError::new_err(()))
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
        #[new]
        #[pyo3(signature = (*_positional, **_keywords))]
        fn blank(_positional: &Bound<'_, PyTuple>, _keywords: Option<&Bound<'_, PyDict>>) -> Self {
            Self::default()
        }

        /// Only an instance of a program's own subclass has no value yet.
        #[pyo3(signature = (*positional, **keywords))]
        fn _initialise(this: &Bound<'_, Self>, positional: &Bound<'_, PyTuple>, keywords: Option<&Bound<'_, PyDict>>) -> PyResult<()> {
            if this.get().value.get().is_some() {
                return Ok(());
            }
            Self::_become(this, classes::construct(&this.get_type(), positional, keywords)?.cast()?)
        }

        /// Takes on a value that our class has made.
        fn _become(this: &Bound<'_, Self>, made: &Bound<'_, Self>) -> PyResult<()> {
            this.get().set(made.get().value().clone());
            identity::register(this, this.get().value())
        }

        fn __traverse__(&self, visit: PyVisit<'_>) -> std::result::Result<(), PyTraverseError> {
            self.borrowed.lock().iter().try_for_each(|object| visit.call(object))
        }

        /// Above that of NumPy's scalars, and below that of its arrays.
        #[classattr]
        fn __array_priority__() -> f64 {
            -1.0
        }

        fn __getattr__<'py>(&self, py: Python<'py>, name: &str) -> PyResult<Any<'py>> {
            self.attribute(py, name)
        }

        /// The engine's, even if its class has one of that name.
        fn _attribute<'py>(&self, py: Python<'py>, name: &str) -> PyResult<Any<'py>> {
            self.attribute(py, name)
        }

        fn __setattr__(this: &Bound<'_, Self>, name: &Bound<'_, PyString>, value: &Any<'_>) -> PyResult<()> {
            attributes::set(this, name, value)
        }

        fn __delattr__(this: &Bound<'_, Self>, name: &Bound<'_, PyString>) -> PyResult<()> {
            attributes::delete(this, name)
        }

        fn __bool__(&self, py: Python<'_>) -> PyResult<bool> {
            enter(py, |interp| interp.truth(self.value()))
        }

        fn __hash__(&self, py: Python<'_>) -> PyResult<isize> {
            self.value().address().map_or_else(|| self.pass_to(py, "builtins", "hash")?.extract(), |address| Ok(address as isize))
        }

        fn __repr__(&self, py: Python<'_>) -> PyResult<String> {
            enter(py, |interp| interp.repr(self.value()))
        }

        fn __str__(&self, py: Python<'_>) -> PyResult<String> {
            enter(py, |interp| interp.str(self.value()))
        }

        fn __format__(&self, py: Python<'_>, spec: &str) -> PyResult<String> {
            enter(py, |interp| interp.format(self.value(), spec))
        }

        /// Those that the engine has for it, some of which its class does not list.
        fn _names(&self, py: Python<'_>) -> PyResult<Vec<String>> {
            enter(py, |interp| Ok(interp.attribute_names(self.value())?.into_iter().map(|name| name.to_string()).collect()))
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

        /// For a type: the names of the functions that take no receiver.
        fn _functions(&self) -> Vec<String> {
            match self.value() {
                Value::Builtin(ty) => ty.functions.iter().copied().flatten().map(|own| own.name.into()).collect(),
                Value::Class(class) => class.static_names().iter().map(ToString::to_string).collect(),
                _ => Vec::new(),
            }
        }

        /// The program's attributes of a field or an ndarray and of its parts, each with the names that lead to it.
        fn _notes<'py>(&self, py: Python<'py>) -> PyResult<Vec<(Vec<String>, Any<'py>)>> {
            let note = |(path, value): (Vec<Name>, Value)| Ok((path.iter().map(Name::to_string).collect(), to_python(py, &value)?));
            all_notes(self.value()).into_iter().map(note).collect()
        }

        /// By the function of this name in the engine's `copy`.
        fn _copy<'py>(&self, py: Python<'py>, function: &str) -> PyResult<Any<'py>> {
            self.pass_to(py, "copy", function)
        }

        /// A NumPy array over its memory, or None.
        fn _shared<'py>(this: &Bound<'py, Self>) -> PyResult<Option<Any<'py>>> {
            Self::shared(this)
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
