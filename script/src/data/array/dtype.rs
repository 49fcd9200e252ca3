//! NumPy's names for the scalar types, and its rules for mixing them.

use fajin_vm::ScalarType::{self, F64, I64, U1};

use super::{array_or_number, to_view};
use crate::data::Type;
use crate::value::{Args, Native, Object, Value};
use crate::{Interp, Result, error};

/// Both `np.float32` and an array's `dtype`.
pub struct Dtype(ScalarType);

impl Dtype {
    pub fn value(ty: ScalarType) -> Value {
        Value::object(Self(ty))
    }

    /// Its kind and size, such as `f4`.
    pub fn code(ty: ScalarType) -> String {
        format!("{}{}", kind(ty), ty.size())
    }
}

pub fn dtype_name(ty: ScalarType) -> String {
    match kind(ty) {
        'b' => "bool".into(),
        'f' => format!("float{}", ty.bits()),
        'i' => format!("int{}", ty.bits()),
        _ => format!("uint{}", ty.bits()),
    }
}

fn kind(ty: ScalarType) -> char {
    match ty {
        U1 => 'b',
        _ if ty.is_float() => 'f',
        _ if ty.is_signed() => 'i',
        _ => 'u',
    }
}

/// The type that a `dtype` argument of NumPy names. Unlike in Taichi, `int` and `float` have 64 bits.
pub fn to_dtype(interp: &Interp, value: &Value) -> Result<ScalarType> {
    let name = match value {
        Value::Native(native) => native.name,
        Value::Str(name) => name.trim_start_matches(['<', '=', '|']),
        _ => return interp.to_scalar_type(value),
    };
    match name {
        "int" => Ok(I64),
        "float" => Ok(F64),
        _ => (ScalarType::ALL.into_iter().find(|&ty| dtype_name(ty) == name || Dtype::code(ty) == name))
            .ok_or_else(|| error!(TypeError, "the data type '{name}' does not exist, or fajin does not support it")),
    }
}

fn equals(interp: &mut Interp, args: Args) -> Result<Value> {
    let [this, other] = args.exactly()?;
    Ok((to_dtype(interp, this).ok() == to_dtype(interp, other).ok()).into())
}

impl Object for Dtype {
    fn type_name(&self) -> &str {
        "dtype"
    }

    fn repr(&self, _: &mut Interp) -> Result<String> {
        Ok(format!("dtype('{}')", dtype_name(self.0)))
    }

    fn methods(&self) -> &'static [Native] {
        const METHODS: &[Native] = &[
            Native::new("__eq__", equals),
            Native::new("__plain__", |_, args| Ok(dtype_name(args.receiver::<Dtype>()?.0.0).into())),
            Native::new("__str__", |_, args| Ok(dtype_name(args.receiver::<Dtype>()?.0.0).into())),
        ];
        METHODS
    }

    fn attribute(&self, _: &mut Interp, name: &str) -> Result<Option<Value>> {
        Ok(match name {
            "name" | "__name__" => Some(dtype_name(self.0).into()),
            "kind" => Some(kind(self.0).to_string().into()),
            "itemsize" => Some(self.0.size().into()),
            "type" => Some(Self::value(self.0)),
            _ => None,
        })
    }

    fn call(&self, interp: &mut Interp, args: Args) -> Result<Value> {
        let value = args.with_default::<0>()?.1.cloned().unwrap_or(Value::Int(0));
        array_or_number(to_view(interp, &value, Some(self.0))?)
    }

    fn as_type(&self, _: &Interp) -> Option<Type> {
        Some(Type::Scalar(self.0))
    }
}

/// The smallest type that holds the values of both, or else `float64`.
pub fn promote(a: ScalarType, b: ScalarType) -> ScalarType {
    let holds = |wide: ScalarType, narrow: ScalarType| match (wide.is_float(), narrow.is_float()) {
        (true, true) => wide.bits() >= narrow.bits(),
        (true, false) => wide.bits() > narrow.bits(),
        (false, true) => false,
        (false, false) => wide.int_range().0 <= narrow.int_range().0 && wide.int_range().1 >= narrow.int_range().1,
    };
    let candidates = ScalarType::ALL.into_iter().filter(|&ty| holds(ty, a) && holds(ty, b));
    candidates.min_by_key(|ty| (ty.is_float(), ty.bits())).unwrap_or(F64)
}
