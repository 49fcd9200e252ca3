//! NumPy's names for the scalar types.

use fajin_script::python::builtins::{BOOL, FLOAT, INT};
use fajin_script::python::value::{Args, BuiltinType, Native, Object, Value};
use fajin_script::taichi::data::Type;
use fajin_script::taichi::views::{dtype_kind, dtype_name, to_view};
use fajin_script::{Interp, Result, error};
use fajin_vm::ScalarType::{self, F64, I64};

use super::array_or_number;

/// Both `np.float32` and an array's `dtype`.
pub struct Dtype(ScalarType);

impl Dtype {
    pub fn value(ty: ScalarType) -> Value {
        Value::object(Self(ty))
    }

    /// Its kind and size, such as `f4`.
    pub fn code(ty: ScalarType) -> String {
        format!("{}{}", dtype_kind(ty), ty.size())
    }
}

/// The type that a `dtype` argument of NumPy names. Unlike in Taichi, `int` and `float` have 64 bits.
pub fn to_dtype(interp: &Interp, value: &Value) -> Result<ScalarType> {
    let name = match value {
        Value::Builtin(ty) if [&INT, &FLOAT, &BOOL].contains(ty) => ty.name,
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

pub static DTYPE: BuiltinType = BuiltinType::new("dtype", "The type of an array's cells.")
    .with_methods(METHODS)
    .with_attributes("name kind itemsize type")
    .made_by(|interp, args| to_dtype(interp, &args.exactly::<1>()?[0]).map(Dtype::value));

impl Object for Dtype {
    fn builtin_type(&self) -> &'static BuiltinType {
        &DTYPE
    }

    fn repr(&self, _: &mut Interp) -> Result<String> {
        Ok(format!("dtype('{}')", dtype_name(self.0)))
    }

    fn attribute(&self, _: &mut Interp, name: &str) -> Result<Option<Value>> {
        Ok(match name {
            "name" | "__name__" => Some(dtype_name(self.0).into()),
            "kind" => Some(dtype_kind(self.0).to_string().into()),
            "itemsize" => Some(self.0.size().into()),
            "type" => Some(Self::value(self.0)),
            _ => None,
        })
    }

    fn call(&self, interp: &mut Interp, args: Args) -> Result<Value> {
        // At module scope it makes an array, and in a kernel it casts.
        if interp.is_staging() {
            return Type::Scalar(self.0).call(interp, args);
        }
        let value = args.with_default::<0>()?.1.cloned().unwrap_or(Value::Int(0));
        array_or_number(to_view(interp, &value, Some(self.0))?)
    }

    fn as_type(&self, _: &Interp) -> Option<Type> {
        Some(Type::Scalar(self.0))
    }
}

const METHODS: &[Native] = &[
    Native::new("__eq__", equals),
    Native::new("__plain__", |_, args| Ok(dtype_name(args.receiver::<Dtype>()?.0.0).into())),
    Native::new("__str__", |_, args| Ok(dtype_name(args.receiver::<Dtype>()?.0.0).into())),
];
