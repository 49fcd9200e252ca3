//! The types of cells, NumPy's names for them, and its rules for mixing them.

use fajin_script::python::builtins::{BOOL, COMPLEX, FLOAT, INT};
use fajin_script::python::value::{Args, BuiltinType, Native, Object, Value};
use fajin_script::taichi::data::Type;
use fajin_script::taichi::views::{dtype_kind, dtype_name, promote};
use fajin_script::{Interp, Result, error};
use fajin_vm::ScalarType::{self, F32, F64, I64};

use super::scalar::class_of;

#[derive(Clone, Copy, PartialEq)]
pub struct Dtype {
    /// A complex number has two.
    pub part: ScalarType,
    pub is_complex: bool,
}

impl From<ScalarType> for Dtype {
    fn from(part: ScalarType) -> Self {
        Self { part, is_complex: false }
    }
}

impl Dtype {
    pub fn all() -> impl Iterator<Item = Self> {
        ScalarType::ALL.into_iter().map(Self::from).chain([F32, F64].map(Self::complex))
    }

    /// The smallest complex type that holds the values of this one.
    pub fn complex(real: ScalarType) -> Self {
        Self { part: promote(real, F32), is_complex: true }
    }

    pub fn size(self) -> usize {
        self.part.size() << usize::from(self.is_complex)
    }

    pub fn kind(self) -> char {
        if self.is_complex { 'c' } else { dtype_kind(self.part) }
    }

    pub fn name(self) -> String {
        if self.is_complex { format!("complex{}", 8 * self.size()) } else { dtype_name(self.part) }
    }

    /// Its kind and size, such as `f4`.
    pub fn code(self) -> String {
        format!("{}{}", self.kind(), self.size())
    }

    pub fn promote(self, other: Self) -> Self {
        let part = promote(self.part, other.part);
        if self.is_complex || other.is_complex { Self::complex(part) } else { part.into() }
    }

    /// Whether a cast keeps the kind, or goes to a more general one.
    pub fn stays_in_kind_as(self, other: Self) -> bool {
        "buifc".find(self.kind()) <= "buifc".find(other.kind())
    }
}

/// The type that a `dtype` argument of NumPy names. Unlike in Taichi, `int` and `float` have 64 bits.
pub fn to_dtype(interp: &Interp, value: &Value) -> Result<Dtype> {
    let name = match value {
        Value::Builtin(BuiltinType { scalar: Some(ty), .. }) => return Ok((*ty).into()),
        Value::Builtin(ty) if [&INT, &FLOAT, &BOOL, &COMPLEX].contains(ty) || ty.prefix == "numpy." => ty.name,
        Value::Str(name) => name.trim_start_matches(['<', '=', '|']),
        _ if let Some(dtype) = value.downcast() => return Ok(*dtype),
        _ => return interp.to_scalar_type(value).map(Dtype::from),
    };
    match name {
        "int" => Ok(I64.into()),
        "float" | "double" | "d" => Ok(F64.into()),
        "single" | "f" => Ok(F32.into()),
        "complex" => Ok(Dtype::complex(F64)),
        _ => (Dtype::all().find(|&ty| class_of(ty).name == name || ty.code() == name))
            .ok_or_else(|| error!(TypeError, "the data type '{name}' does not exist, or fajin does not support it")),
    }
}

pub fn optional_dtype(interp: &Interp, value: Option<&Value>) -> Result<Option<Dtype>> {
    value.map(|value| to_dtype(interp, value)).transpose()
}

pub static DTYPE: BuiltinType = BuiltinType {
    prefix: "numpy.",
    ..BuiltinType::new("dtype", "The type of an array's cells.")
        .with_methods(METHODS)
        .with_attributes("name kind itemsize type")
        .made_by(|interp, args| to_dtype(interp, &args.exactly::<1>()?[0]).map(Value::object))
};

impl Object for Dtype {
    fn builtin_type(&self) -> &'static BuiltinType {
        &DTYPE
    }

    fn repr(&self, _: &mut Interp) -> Result<String> {
        Ok(format!("dtype('{}')", self.name()))
    }

    fn attribute(&self, _: &mut Interp, name: &str) -> Result<Option<Value>> {
        Ok(match name {
            "name" | "__name__" => Some(self.name().into()),
            "kind" => Some(self.kind().to_string().into()),
            "itemsize" => Some(self.size().into()),
            "type" => Some(Value::Builtin(class_of(*self))),
            _ => None,
        })
    }

    /// In the Python package it also stands for NumPy's own `np.float32` and so on, which kernels call.
    fn call(&self, interp: &mut Interp, args: Args) -> Result<Value> {
        super::scalar::construct(interp, args, *self)
    }

    fn as_type(&self, _: &Interp) -> Option<Type> {
        (!self.is_complex).then_some(Type::Scalar(self.part))
    }

    fn carried(&self, this: &Value) -> Option<Value> {
        Some(this.clone())
    }
}

const METHODS: &[Native] = &[
    Native::new("__eq__", |interp, args| {
        let [this, other] = args.exactly()?;
        Ok((to_dtype(interp, this).ok() == to_dtype(interp, other).ok()).into())
    }),
    Native::new("__plain__", |_, args| Ok(args.receiver::<Dtype>()?.0.name().into())),
    Native::new("__str__", |_, args| Ok(args.receiver::<Dtype>()?.0.name().into())),
];
