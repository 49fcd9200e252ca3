//! The shape of a vector, a matrix or an array's element, and the parts of it that subscripts and swizzles select.

use std::fmt;

use smallvec::{SmallVec, smallvec};

use super::{MATRIX, VECTOR};
use crate::python::eval::Values;
use crate::python::value::{BuiltinType, Slice, Value};
use crate::taichi::views::few_cells;
use crate::{Error, Result, bail, error, limits};

/// Never empty. Entries are numbered row by row.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Shape {
    Vector(u16),
    Matrix(u16, u16),
    /// The element of an array, with three axes or more. Zeros follow its extents.
    Tensor([u16; limits::ELEMENT_AXES]),
}

/// Some entries of a vector or matrix.
pub struct Part {
    /// None for a single entry.
    pub shape: Option<Shape>,
    pub positions: SmallVec<[usize; 4]>,
}

impl Shape {
    /// A vector if there are no columns.
    pub fn new(rows: usize, columns: Option<usize>) -> Result<Self> {
        if !(1..=limits::MATRIX_ENTRIES).contains(&rows.saturating_mul(columns.unwrap_or(1))) {
            bail!(ValueError, "a vector or matrix has from 1 to {} entries", limits::MATRIX_ENTRIES);
        }
        Ok(columns.map_or(Self::Vector(rows as u16), |columns| Self::Matrix(rows as u16, columns as u16)))
    }

    /// None for a scalar.
    pub fn with_extents(extents: &[usize]) -> Result<Option<Self>> {
        let Some((&rows, inner)) = extents.split_first() else { return Ok(None) };
        let flat = Self::new(rows, inner.iter().copied().reduce(usize::saturating_mul))?;
        match check_rank(extents.len())? {
            ..=2 => Ok(Some(flat)),
            _ => {
                Ok(Some(Self::Tensor(std::array::from_fn(|axis| extents.get(axis).map_or(0, |&extent| extent as u16)))))
            }
        }
    }

    /// For what only linear algebra defines.
    pub fn flat(self) -> Result<Self> {
        if let Self::Tensor(_) = self {
            bail!(TypeError, "this needs a vector or a matrix, not a {self}");
        }
        Ok(self)
    }

    /// From a program's `n` and `m`.
    pub fn of(rows: &Value, columns: Option<&Value>) -> Result<Self> {
        Self::new(rows.as_size()?, columns.map(Value::as_size).transpose()?)
    }

    pub fn rows(self) -> usize {
        let (Self::Vector(rows) | Self::Matrix(rows, _) | Self::Tensor([rows, ..])) = self;
        rows.into()
    }

    /// The entries in each row.
    pub fn columns(self) -> usize {
        match self {
            Self::Vector(_) => 1,
            Self::Matrix(_, columns) => columns.into(),
            Self::Tensor(_) => self.extents()[1..].iter().product(),
        }
    }

    pub fn count(self) -> usize {
        self.rows() * self.columns()
    }

    pub fn extents(self) -> SmallVec<[usize; 2]> {
        match self {
            Self::Vector(length) => smallvec![length.into()],
            Self::Matrix(rows, columns) => smallvec![rows.into(), columns.into()],
            Self::Tensor(extents) => extents.into_iter().map(usize::from).filter(|&extent| extent > 0).collect(),
        }
    }

    pub fn builtin_type(self) -> &'static BuiltinType {
        if let Self::Vector(_) = self { &VECTOR } else { &MATRIX }
    }

    /// The attributes that values, types and fields of this shape share.
    pub fn attribute(self, name: &str) -> Option<Value> {
        match name {
            "n" => Some(self.rows().into()),
            "m" => Some(self.extents().get(1).copied().unwrap_or(1).into()),
            "ndim" => Some(self.extents().len().into()),
            _ => None,
        }
    }

    /// What `.x`, `.zyx` or `.rgb` selects. None for a name that is no swizzle.
    pub fn swizzle(self, name: &str) -> Result<Option<Part>> {
        let spell = |letters: &str| name.chars().map(|c| letters.find(c)).collect::<Option<SmallVec<_>>>();
        let positions = ["xyzw", "rgba", "stpq"].into_iter().find_map(spell);
        let Some(positions) = positions.filter(|all| self.columns() == 1 && (1..=4).contains(&all.len())) else {
            return Ok(None);
        };
        if positions.iter().any(|&position| position >= self.rows()) {
            bail!(AttributeError, "a {self} has no `{name}`");
        }
        Ok(Some(Part { shape: (positions.len() > 1).then_some(Self::Vector(positions.len() as u16)), positions }))
    }

    /// A letter that is out of range is then no missing attribute, which a program could add.
    pub fn swizzle_to_set(self, name: &str) -> Result<Option<Part>> {
        self.swizzle(name).map_err(|error| error.with_kind(crate::ErrorKind::TaichiSyntaxError))
    }

    /// One index or slice for each axis.
    pub fn indices(self, index: &Value) -> Result<Values> {
        let (indices, rank) = (spread_index(index)?, self.extents().len());
        if indices.len() != rank {
            bail!(IndexError, "a {self} takes {}, not {}", count_indices(rank), indices.len());
        }
        Ok(indices)
    }

    /// What a subscript selects that is known now.
    pub fn part(self, index: &Value) -> Result<Part> {
        if let (Self::Vector(length), &Value::Int(index)) = (self, index) {
            return Ok(Part { shape: None, positions: SmallVec::from_slice(&[self.position(index, length.into())?]) });
        }
        let mut positions: SmallVec<[usize; 4]> = [0].into_iter().collect();
        let mut kept = SmallVec::<[usize; 2]>::new();
        for (index, extent) in self.indices(index)?.iter().zip(self.extents()) {
            let chosen: SmallVec<[usize; 4]> = match index.downcast::<Slice>() {
                Some(slice) => slice.select(extent)?.positions().collect(),
                None => [self.position(index.as_int()?, extent)?].into_iter().collect(),
            };
            kept.extend(index.downcast::<Slice>().map(|_| chosen.len()));
            positions = positions.iter().flat_map(|outer| chosen.iter().map(move |at| outer * extent + at)).collect();
        }
        Ok(Part { shape: Self::with_extents(&kept)?, positions })
    }

    /// As [`Self::part`], for a Python value, in which a negative index counts from the end.
    pub fn part_from_either_end(self, index: &Value) -> Result<Part> {
        let from_start = |(index, extent): (Value, usize)| match index {
            Value::Int(back) if (-(extent as i64)..0).contains(&back) => Value::Int(back + extent as i64),
            _ => index,
        };
        self.part(index)
            .or_else(|_| self.part(&Value::tuple(self.indices(index)?.into_iter().zip(self.extents()).map(from_start))))
    }

    fn position(self, index: i64, extent: usize) -> Result<usize> {
        let position = usize::try_from(index).ok().filter(|&position| position < extent);
        position.ok_or_else(|| error!(IndexError, "index {index} is out of range for a {self}"))
    }
}

impl fmt::Display for Shape {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Vector(length) => write!(f, "vector of {length}"),
            Self::Matrix(rows, columns) => write!(f, "{rows}x{columns} matrix"),
            Self::Tensor(_) => write!(f, "tensor of shape {:?}", self.extents()),
        }
    }
}

pub(crate) fn check_rank(rank: usize) -> Result<usize> {
    if rank > limits::ELEMENT_AXES {
        bail!(ValueError, "an element has at most {} axes, not {rank}", limits::ELEMENT_AXES);
    }
    Ok(rank)
}

/// The separate indices of a subscript. A vector or a list stands for its entries, and `None` for no index.
pub fn spread_index(index: &Value) -> Result<Values> {
    let mut indices = Values::new();
    for part in if let Value::Tuple(parts) = index { parts } else { std::slice::from_ref(index) } {
        match part {
            Value::None => {}
            Value::Matrix(vector) => indices.extend(vector.entries()),
            _ if let Some(items) = part.as_sequence() => indices.extend(items.iter().cloned()),
            _ if let Some(line) =
                part.view().filter(|view| view.shape().len() <= 1 && view.len() <= limits::MATRIX_ENTRIES) =>
            {
                indices.extend(few_cells(line)?.into_iter().map(Value::of_cell))
            }
            Value::Typed(_) => indices.push(part.untyped().into_owned()),
            _ => indices.push(part.clone()),
        }
        if indices.len() > limits::MATRIX_ENTRIES {
            bail!(IndexError, "an index or a shape has at most {} numbers", limits::MATRIX_ENTRIES);
        }
    }
    Ok(indices)
}

pub fn count_indices(count: usize) -> String {
    if count == 1 { "1 index".into() } else { format!("{count} indices") }
}

/// `holder` is "field" or "array".
#[cold]
pub(super) fn wrong_index_count(holder: &str, rank: usize, count: usize) -> Error {
    let error = error!(TaichiIndexError, "this {holder} takes {}, not {count}", count_indices(rank));
    if rank == 0 { error.with_help("its one element is `[None]`") } else { error }
}
