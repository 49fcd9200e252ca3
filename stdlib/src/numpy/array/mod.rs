//! NumPy's array, on the VM's strided view.

mod convert;
mod index;
pub mod print;
mod selection;
pub mod special;

use std::hash::{DefaultHasher, Hash, Hasher};

use fajin_script::python::value::{BuiltinType, Complex, Iter, Native, Object, Value};
use fajin_script::taichi::data::Matrix;
use fajin_script::{Interp, Operator, Result, bail};
use fajin_vm::storage::View;

pub use self::convert::{Contents, is_array_like, to_array, to_real_view};
pub use self::index::{check_writable, common_shape};
pub use self::selection::nonzero;
pub(super) use self::special::special_methods;
use super::dtype::Dtype;
use super::scalar::{class_of, scalar};
use super::{reduction, shapes, ufunc};

#[derive(Clone)]
pub struct NumpyArray {
    /// The cells, or their real parts.
    pub view: View,
    /// Each lies right after its real part.
    pub imaginary: Option<Box<View>>,
    /// Only a complex scalar is an array.
    pub is_scalar: bool,
}

pub fn array(view: View) -> Value {
    NumpyArray::from(view).into()
}

impl From<View> for NumpyArray {
    fn from(view: View) -> Self {
        Self { view, imaginary: None, is_scalar: false }
    }
}

impl From<NumpyArray> for Value {
    fn from(array: NumpyArray) -> Self {
        Self::object(array)
    }
}

impl NumpyArray {
    pub fn dtype(&self) -> Dtype {
        Dtype { part: self.view.ty(), is_complex: self.imaginary.is_some() }
    }

    pub fn shape(&self) -> &[usize] {
        self.view.shape()
    }

    pub fn parts(&self) -> impl Iterator<Item = &View> {
        std::iter::once(&self.view).chain(self.imaginary.as_deref())
    }

    /// Another view of its cells.
    pub fn viewed(&self, change: impl Fn(&View) -> View) -> Self {
        Self { imaginary: self.imaginary.as_deref().map(|part| change(part).into()), ..change(&self.view).into() }
    }

    pub fn try_viewed<E>(&self, change: impl Fn(&View) -> Result<View, E>) -> Result<Self, E> {
        let imaginary = self.imaginary.as_deref().map(|part| change(part).map(Box::new)).transpose()?;
        Ok(Self { imaginary, ..change(&self.view)?.into() })
    }

    /// From a view whose last axis has the two parts of each number.
    pub fn of_pairs(pairs: &View) -> Self {
        let last = pairs.shape().len() - 1;
        Self { imaginary: Some(pairs.picked(last, 1).into()), ..pairs.picked(last, 0).into() }
    }

    /// Whether its cells follow each other with the last index fastest.
    pub fn is_packed(&self) -> bool {
        let mut step = self.dtype().size() as i64;
        let mut axes = self.shape().iter().zip(self.view.strides()).rev().filter(|(extent, _)| **extent != 1);
        self.view.is_empty()
            || axes.all(|(&extent, &stride)| {
                let next = step.saturating_mul(extent as i64);
                stride == std::mem::replace(&mut step, next)
            })
    }

    pub fn transposed(&self) -> Self {
        self.viewed(|part| part.permuted(&Vec::from_iter((0..part.shape().len()).rev())))
    }

    /// What an operation gives: an array with no axes is a scalar.
    pub fn or_scalar(self, interp: &mut Interp) -> Result<Value> {
        match (self.shape(), &self.imaginary) {
            ([], None) => Ok(scalar(self.view.get(&[])?)),
            ([], _) => self.copied(interp, self.dtype(), &[]).map(|copy| Self { is_scalar: true, ..copy }.into()),
            _ => Ok(self.into()),
        }
    }

    /// Its only cell, as a number of Python's.
    pub fn only_item(&self) -> Result<Value> {
        if self.view.len() != 1 {
            bail!(ValueError, "can only convert an array of size 1 to a Python scalar");
        }
        let first = vec![0; self.shape().len()];
        let real = self.view.get(&first)?;
        Ok(match &self.imaginary {
            Some(part) => Complex { real: real.to_float(), imaginary: part.get(&first)?.to_float() }.into(),
            None => Value::of_cell(real),
        })
    }
}

pub static NDARRAY: BuiltinType = BuiltinType {
    prefix: "numpy.",
    ..BuiltinType::new("ndarray", "An array of any shape, whose cells have one type.")
        .with_protocols(BuiltinType::MUTABLE)
        .with_methods(METHODS)
        .with_attributes("shape dtype strides ndim size itemsize nbytes T real imag")
        .made_by(super::creation::zeros)
        .extended_by(members)
};

pub fn members(interp: &mut Interp) -> Result<Value> {
    super::member(interp, "_ArrayMembers")
}

const METHODS: &[Native] = special_methods![
    Native::new("__contains__", special::contains),
    Native::new("__str__", |interp, args| print::str(interp, args.receiver()?.0).map(Value::from)),
    Native::new("item", special::item),
    Native::new("astype", super::creation::astype),
    Native::new("reshape", shapes::reshape_method),
    reduction::SUM,
    reduction::PROD,
    reduction::MIN,
    reduction::MAX,
    reduction::ANY,
    reduction::ALL,
];

impl Object for NumpyArray {
    fn builtin_type(&self) -> &'static BuiltinType {
        if self.is_scalar { class_of(self.dtype()) } else { &NDARRAY }
    }

    fn repr(&self, interp: &mut Interp) -> Result<String> {
        if self.is_scalar { print::repr_of_scalar(interp, self) } else { print::repr(interp, self) }
    }

    /// In a kernel, and on the right of a matrix, the array is a matrix too.
    fn operate(&self, interp: &mut Interp, op: Operator, other: &Value, reflected: bool) -> Result<Option<Value>> {
        let is_matrix =
            interp.is_run_time(other) || matches!(other, Value::Matrix(_)) && (reflected || interp.is_staging());
        if is_matrix && let Some((shape, entries)) = Matrix::parts_of(&self.clone().into())? {
            let this = Matrix::new(interp, shape, entries)?.into();
            return if reflected { interp.binary(op, other, &this) } else { interp.binary(op, &this, other) }.map(Some);
        }
        is_array_like(other).then(|| ufunc::operate_on(interp, op, self, other, reflected)).transpose()
    }

    fn attribute(&self, interp: &mut Interp, name: &str) -> Result<Option<Value>> {
        let view = &self.view;
        let mut part = |part: View| if self.is_scalar { Self::from(part).or_scalar(interp) } else { Ok(array(part)) };
        Ok(Some(match (name, &self.imaginary) {
            ("shape", _) => Value::tuple(view.shape().iter().map(|&extent| extent.into())),
            ("strides", _) => Value::tuple(view.strides().iter().map(|&stride| stride.into())),
            ("ndim", _) => view.shape().len().into(),
            ("size", _) => view.len().into(),
            ("itemsize", _) => self.dtype().size().into(),
            ("nbytes", _) => view.len().saturating_mul(self.dtype().size()).into(),
            ("dtype", _) => Value::object(self.dtype()),
            ("T", _) => self.transposed().into(),
            ("real", _) => part(view.clone())?,
            ("imag", Some(imaginary)) => part((**imaginary).clone())?,
            ("imag", None) => array(interp.zeros(view.ty(), view.shape())?.read_only()),
            _ => return Ok(None),
        }))
    }

    fn set_attribute(&self, interp: &mut Interp, name: &str, value: Value) -> Result<()> {
        match (name, self.imaginary.as_deref()) {
            ("real", _) if !self.is_scalar => index::assign(interp, &self.view.clone().into(), &value),
            ("imag", Some(part)) if !self.is_scalar => index::assign(interp, &part.clone().into(), &value),
            _ => bail!(AttributeError, "cannot set '{name}' of a '{}' object", self.type_name()),
        }
    }

    fn item(&self, interp: &mut Interp, index: &Value) -> Result<Value> {
        index::read(interp, self, index)
    }

    fn set_item(&self, interp: &mut Interp, index: &Value, value: Value) -> Result<()> {
        index::write(interp, self, index, &value)
    }

    fn iterate(&self, _: &mut Interp) -> Result<Iter> {
        let Some(length) = self.length() else { bail!(TypeError, "iteration over a 0-d array") };
        let (whole, mut rows) = (self.clone(), 0..length);
        Ok(Iter::new(move |interp| rows.next().map(|row| index::read(interp, &whole, &row.into())).transpose()))
    }

    fn update(&self, interp: &mut Interp, op: Operator, other: &Value) -> Result<bool> {
        (!self.is_scalar).then(|| ufunc::update(interp, op, self, other)).transpose().map(|done| done.is_some())
    }

    fn view(&self) -> Option<&View> {
        self.imaginary.is_none().then_some(&self.view)
    }

    fn length(&self) -> Option<usize> {
        self.view.shape().first().copied()
    }

    fn carried(&self, this: &Value) -> Option<Value> {
        Some(this.clone())
    }

    fn digest(&self) -> u64 {
        let mut hasher = DefaultHasher::new();
        for view in [&self.view].into_iter().chain(self.imaginary.as_deref()) {
            (view.ty(), view.shape()).hash(&mut hasher);
            // A broadcast view may repeat its cells any number of times, and cannot be written.
            if !view.is_read_only() {
                _ = view.read(|cell| hasher.write_u64(cell.word()));
            }
        }
        hasher.finish()
    }
}
