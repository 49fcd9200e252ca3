//! The descriptor of a built-in type. `type`, `isinstance`, `dir`, `help`, completion and the type stubs all read it.

use fajin_vm::ScalarType;

use super::{Native, Run, Value};
use crate::{Interp, Result};

/// Each is a `static`, and two types are the same only if their descriptors are.
pub struct BuiltinType {
    pub name: &'static str,
    /// What its `repr` has before the name, such as `numpy.`.
    pub prefix: &'static str,
    pub doc: &'static str,
    pub base: Option<&'static Self>,
    pub second_base: Option<&'static Self>,
    /// The type of the kernel language that it stands for.
    pub scalar: Option<ScalarType>,
    /// What calling it does. None if a program cannot make one.
    pub construct: Option<Run>,
    /// All of them: a base's are not looked at.
    pub methods: &'static [Native],
    /// The names, between spaces, that a value works out when it is asked.
    pub attributes: &'static str,
    /// The same, for the special methods that its operations stand for, such as `__len__`.
    pub protocols: &'static str,
    /// Those of the type itself, such as `dict.fromkeys`.
    pub functions: &'static [&'static [Native]],
    /// Gives a class, written in Python, that has more of its methods.
    pub extension: Option<fn(&mut Interp) -> Result<Value>>,
}

impl BuiltinType {
    pub const COLLECTION: &str = "__len__ __iter__ __contains__";
    pub const SEQUENCE: &str = "__len__ __iter__ __contains__ __getitem__";
    pub const MUTABLE: &str = "__len__ __iter__ __contains__ __getitem__ __setitem__";
    pub const INDEXED: &str = "__getitem__ __setitem__";
    pub const ITERATOR: &str = "__iter__ __next__";
    pub const CALLABLE: &str = "__call__";

    pub const fn new(name: &'static str, doc: &'static str) -> Self {
        Self {
            name,
            doc,
            prefix: "",
            base: None,
            second_base: None,
            scalar: None,
            construct: None,
            methods: &[],
            attributes: "",
            protocols: "",
            functions: &[],
            extension: None,
        }
    }

    pub const fn deriving(self, base: &'static Self) -> Self {
        Self { base: Some(base), ..self }
    }

    pub const fn made_by(self, construct: Run) -> Self {
        Self { construct: Some(construct), ..self }
    }

    pub const fn with_methods(self, methods: &'static [Native]) -> Self {
        Self { methods, ..self }
    }

    pub const fn with_attributes(self, attributes: &'static str) -> Self {
        Self { attributes, ..self }
    }

    pub const fn with_protocols(self, protocols: &'static str) -> Self {
        Self { protocols, ..self }
    }

    pub const fn with_functions(self, functions: &'static [&'static [Native]]) -> Self {
        Self { functions, ..self }
    }

    pub const fn extended_by(self, class: fn(&mut Interp) -> Result<Value>) -> Self {
        Self { extension: Some(class), ..self }
    }

    pub fn is_a(&self, ancestor: &Self) -> bool {
        self == ancestor
            || *ancestor == crate::python::builtins::OBJECT
            || [self.base, self.second_base].iter().flatten().any(|base| base.is_a(ancestor))
    }

    /// The methods, and then the type's own functions.
    pub fn natives(&self) -> impl Iterator<Item = &'static Native> {
        self.methods.iter().chain(self.functions.iter().copied().flatten())
    }
}

impl PartialEq for BuiltinType {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self, other)
    }
}
