//! The kernel language's types. Any value of one is a flat list of scalars, its *leaves*, which is how it is
//! stored, passed and returned.

use std::fmt;
use std::sync::Arc;

use fajin_vm::ScalarType;
use smallvec::SmallVec;

use super::{DefaultScalar, Field, Matrix, Ndarray, STRUCT, Shape, Struct, StructType, quantised};
use crate::python::builtins::BOOL;
use crate::python::eval::Values;
use crate::python::value::{Args, BuiltinType, Graph, Holder, Native, Object, Value};
use crate::source::Name;
use crate::{Interp, Result, bail};

#[derive(Clone, PartialEq)]
pub enum Type {
    Scalar(ScalarType),
    Matrix(Shape, ScalarType),
    Struct(Arc<StructType>),
}

impl Type {
    /// A scalar if there is no shape.
    pub fn shaped(shape: Option<Shape>, scalar: ScalarType) -> Self {
        shape.map_or(Self::Scalar(scalar), |shape| Self::Matrix(shape, scalar))
    }

    /// Names the type of its values in messages.
    pub fn name(&self) -> &'static str {
        match self {
            Self::Scalar(scalar) => scalar.name(),
            Self::Matrix(shape, _) => shape.builtin_type().name,
            Self::Struct(_) => STRUCT.name,
        }
    }

    pub fn leaves(&self) -> SmallVec<[ScalarType; 16]> {
        match self {
            Self::Scalar(scalar) => SmallVec::from_elem(*scalar, 1),
            Self::Matrix(shape, scalar) => SmallVec::from_elem(*scalar, shape.count()),
            Self::Struct(layout) => layout.leaves.as_slice().into(),
        }
    }

    /// Whether it has a float, and so may have a derivative.
    pub(super) fn is_real(&self) -> bool {
        self.leaves().iter().any(|leaf| leaf.is_float())
    }

    /// The leaves of a value of this type, not yet cast. A scalar fills every leaf, and lists stand for matrices.
    pub fn flatten(&self, interp: &mut Interp, value: &Value) -> Result<Values> {
        match (self, value) {
            (_, Value::Staged(_)) => Ok(Values::from_elem(value.clone(), self.leaves().len())),
            _ if value.is_number() => Ok(Values::from_elem(value.clone(), self.leaves().len())),
            (Self::Matrix(shape, _), _) if let Some((found, entries)) = Matrix::parts_of(value)? => {
                if (found.rows(), found.columns()) != (shape.rows(), shape.columns()) {
                    bail!(TypeError, "expected a {shape}, found a {found}");
                }
                Ok(entries)
            }
            (Self::Struct(layout), _) => layout.flatten(interp, value),
            _ if let Some(only) = value.cells().filter(|view| view.shape().is_empty()) => {
                Ok(Values::from_elem(Value::of_cell(only.get(&[])?), self.leaves().len()))
            }
            (Self::Scalar(_), Value::Matrix(matrix)) => bail!(TypeError, "expected a scalar, found a {}", matrix.shape),
            (Self::Scalar(_), _) => Err(value.expected("a scalar")),
            (Self::Matrix(shape, _), _) => Err(value.expected(&format!("a {shape}"))),
        }
    }

    /// The inverse of [`Self::flatten`]: takes as many leaves as it needs.
    pub fn assemble(&self, leaves: &mut dyn Iterator<Item = Value>) -> Value {
        match self {
            Self::Scalar(_) => leaves.next().unwrap_or_default(),
            Self::Matrix(shape, _) => Matrix::of_one_type(*shape, leaves.take(shape.count()).collect()).into(),
            Self::Struct(layout) => {
                Struct::from_members(layout, layout.members.iter().map(|(_, ty)| ty.assemble(leaves)).collect())
            }
        }
    }

    /// A copy of the value with each leaf converted by `convert`.
    pub fn convert(
        &self,
        interp: &mut Interp,
        value: &Value,
        convert: fn(&mut Interp, &Value, ScalarType) -> Result<Value>,
    ) -> Result<Value> {
        let leaves = self.flatten(interp, value)?;
        let converted = leaves.iter().zip(self.leaves()).map(|(leaf, scalar)| convert(interp, leaf, scalar));
        Ok(self.assemble(&mut converted.collect::<Result<Values>>()?.into_iter()))
    }

    /// What calling the type does: `ti.f64(0.1)`, `vec3(v.xy, 1)`, `Ray(origin=o)`.
    fn construct(&self, interp: &mut Interp, args: Args) -> Result<Value> {
        let args = Args { callee: self.name(), ..args };
        match self {
            Self::Scalar(scalar) => {
                let [operand] = args.exactly().map_err(|error| error.with_kind(crate::ErrorKind::TaichiSyntaxError))?;
                interp.elementwise([operand], |interp, [value]| interp.cast_exactly(value, *scalar))
            }
            Self::Matrix(shape, _) => {
                let mut entries = Values::new();
                for part in args.variadic()? {
                    interp.poll()?;
                    entries
                        .extend(Matrix::parts_of(part)?.map_or_else(|| [part.clone()].into_iter().collect(), |p| p.1));
                }
                let value = match entries.len() {
                    0 => Value::Int(0),
                    1 => entries.remove(0),
                    count if count == shape.count() => Matrix::of_one_type(*shape, entries).into(),
                    count => bail!(TypeError, "a {shape} has {} entries, not {count}", shape.count()),
                };
                self.convert(interp, &value, Interp::cast_exactly)
            }
            Self::Struct(layout) => layout.construct(interp, args),
        }
    }
}

pub static DATA_TYPE: BuiltinType = BuiltinType::new("DataType", "A type of the kernel language. Calling it casts.")
    .with_protocols(BuiltinType::CALLABLE)
    .with_methods(&[TO_STRING]);

static COMPOUND_TYPE: BuiltinType = BuiltinType::new("CompoundType", "The type of a vector, a matrix or a struct.")
    .with_protocols(BuiltinType::CALLABLE)
    .deriving(&DATA_TYPE)
    .with_methods(&[TO_STRING, FIELD, NDARRAY, ELEMENT_TYPE, SHAPE]);

const ELEMENT_TYPE: Native =
    Native::new("element_type", |interp, args| interp.attribute(&args.exactly::<1>()?[0], "dtype"))
        .with_doc("element_type()\nThe type of the entries of a vector or a matrix.");

const SHAPE: Native = Native::new("shape", |interp, args| match interp.to_type(&args.exactly::<1>()?[0])? {
    Type::Matrix(shape, _) => Ok(Value::list(shape.extents().into_iter().map(Value::from))),
    _ => Ok(Value::list([])),
})
.with_doc("shape() -> list[int]\nThe extents of a vector or a matrix.");

pub(super) const TO_STRING: Native =
    Native::new("to_string", |interp, args| Ok(interp.to_type(&args.exactly::<1>()?[0])?.to_string().into()))
        .with_doc("to_string() -> str\nIts name.");

pub(super) const FIELD: Native = Native::new("field", |interp, args| {
    let (ty, options) = args.first()?;
    Field::create(interp, interp.to_type(ty)?, options)
})
.with_doc("field(shape=None, **options) -> Field\nMakes a field of such elements, with the options of `ti.field`.");

pub(super) const NDARRAY: Native = Native::new("ndarray", |interp, args| {
    let (ty, options) = args.first()?;
    Ndarray::create(interp, interp.to_type(ty)?, options)
})
.with_doc("ndarray(shape, **options) -> Ndarray\nMakes an ndarray of such elements.");

impl Object for Type {
    fn builtin_type(&self) -> &'static BuiltinType {
        if let Self::Scalar(_) = self { &DATA_TYPE } else { &COMPOUND_TYPE }
    }

    fn repr(&self, _: &mut Interp) -> Result<String> {
        Ok(self.to_string())
    }

    fn attribute(&self, interp: &mut Interp, name: &str) -> Result<Option<Value>> {
        Ok(match self {
            Self::Matrix(_, scalar) if name == "dtype" => Some((*scalar).into()),
            Self::Matrix(shape, _) => shape.attribute(name),
            Self::Struct(layout) if matches!(name, "__name__" | "__qualname__" | "__module__" | "__doc__") => {
                layout.class.as_ref().map(|class| interp.attribute(&Value::Class(class.clone()), name)).transpose()?
            }
            Self::Struct(layout) => layout.attribute(interp, name)?,
            Self::Scalar(_) => None,
        })
    }

    fn own_names(&self) -> Vec<Name> {
        match self {
            Self::Scalar(_) => Vec::new(),
            Self::Matrix(..) => ["dtype", "n", "m", "ndim"].map(Name::from).into(),
            Self::Struct(_) => ["members", "methods"].map(Name::from).into(),
        }
    }

    fn call(&self, interp: &mut Interp, args: Args) -> Result<Value> {
        interp.with_loaded(args, |interp, args| self.construct(interp, args))
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Scalar(scalar) => write!(f, "{scalar}"),
            Self::Matrix(Shape::Vector(length), scalar) => write!(f, "vector({length}, {scalar})"),
            Self::Matrix(Shape::Matrix(rows, columns), scalar) => write!(f, "matrix({rows}, {columns}, {scalar})"),
            Self::Matrix(shape @ Shape::Tensor(_), scalar) => write!(f, "tensor({:?}, {scalar})", shape.extents()),
            Self::Struct(layout) => {
                let members = Vec::from_iter(layout.members.iter().map(|(name, ty)| format!("{name}={ty}")));
                write!(f, "struct({})", members.join(", "))
            }
        }
    }
}

impl Interp {
    /// The type that a value names, as an annotation or a `dtype`. `int` and `float` mean the default types.
    pub fn to_type(&self, value: &Value) -> Result<Type> {
        match value {
            Value::Type(ty) => Ok(ty.clone()),
            _ if let Some(default) = DefaultScalar::named_by(value) => {
                Ok(Type::Scalar(default.under(&self.taichi.settings)))
            }
            Value::Builtin(BuiltinType { scalar: Some(scalar), .. }) => Ok(Type::Scalar(*scalar)),
            Value::Builtin(ty) if **ty == BOOL => Ok(Type::Scalar(ScalarType::U1)),
            Value::Object(object) if let Some(ty) = object.as_type(self) => Ok(ty),
            _ => Err(value.downcast().map_or_else(|| value.expected("a type such as `ti.f32`"), quantised::misplaced)),
        }
    }

    /// The type that a `dtype` names, which may be left out.
    pub fn scalar_type_or(&self, given: Option<&Value>, default: ScalarType) -> Result<ScalarType> {
        given.map_or(Ok(default), |dtype| self.to_scalar_type(dtype))
    }

    pub fn to_scalar_type(&self, value: &Value) -> Result<ScalarType> {
        match self.to_type(value)? {
            Type::Scalar(scalar) => Ok(scalar),
            other => bail!(TypeError, "expected a scalar type such as `ti.f32`, found `{other}`"),
        }
    }
}

impl Holder for Type {
    fn show_parts(&self, graph: &mut Graph) {
        if let Self::Struct(layout) = self {
            graph.show([layout]);
        }
    }
}
