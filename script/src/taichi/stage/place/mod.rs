//! Places: a kernel's variables, the cells of fields and arrays, and parts of either.

mod access;

use std::ops::Range;

use fajin_compiler::{self as ir, Local};
use fajin_vm::ScalarType;
use fajin_vm::storage::ScalarField;
use smallvec::SmallVec;

use super::{Detail, EXPR, STRAY_ACCESS, StageId};
use crate::python::eval::Values;
use crate::python::text::Text;
use crate::python::value::{BuiltinType, Iter, Object, Slice, Value};
use crate::source::Name;
use crate::syntax::{Comparison, Operator};
use crate::taichi::data::{Field, Part, STRUCT, Shape, Type};
use crate::{Error, Interp, Result, bail, error};

#[derive(Clone)]
pub struct Place {
    pub ty: Type,
    leaves: Leaves,
    choice: Option<Choice>,
    /// Whether an index into it that is out of range means the nearest entry.
    clamps: bool,
    stage: StageId,
}

/// For `v[k]` or `m[k, :]` with a run-time `k`: each entry has several leaves in a row, of which one is meant.
#[derive(Clone, Copy)]
struct Choice {
    /// Out of range if an index is.
    position: ir::Value,
    options: usize,
}

#[derive(Clone)]
enum Leaves {
    Locals(SmallVec<[Local; 4]>),
    Cells { fields: Fields, indices: Operands, site: u32 },
}

/// Where each leaf of an element is kept.
#[derive(Clone)]
enum Fields {
    Placed(Vec<ScalarField>),
    /// By their positions in the array's element.
    OfArray(ir::Array, Vec<usize>),
}

impl Fields {
    fn len(&self) -> usize {
        match self {
            Self::Placed(fields) => fields.len(),
            Self::OfArray(_, positions) => positions.len(),
        }
    }

    fn picked(&self, leaves: impl Iterator<Item = usize>) -> Self {
        match self {
            Self::Placed(fields) => Self::Placed(leaves.map(|at| fields[at].clone()).collect()),
            Self::OfArray(array, positions) => Self::OfArray(*array, leaves.map(|at| positions[at]).collect()),
        }
    }

    fn part(&self, leaves: Range<usize>) -> ir::Fields<'_> {
        match self {
            Self::Placed(fields) => ir::Fields::Placed(&fields[leaves]),
            Self::OfArray(array, positions) => ir::Fields::OfArray(*array, &positions[leaves]),
        }
    }
}

type Operands = SmallVec<[ir::Value; 4]>;

impl Object for Place {
    fn builtin_type(&self) -> &'static BuiltinType {
        match self.ty {
            Type::Scalar(_) => &EXPR,
            Type::Matrix(shape, _) => shape.builtin_type(),
            Type::Struct(_) => &STRUCT,
        }
    }

    fn type_name(&self) -> &str {
        self.ty.name()
    }

    fn repr(&self, _: &mut Interp) -> Result<String> {
        Ok(format!("<run-time {}>", self.ty.name()))
    }

    fn own_method(&self, name: &str) -> Option<Value> {
        if let Type::Struct(layout) = &self.ty { layout.method(name) } else { None }
    }

    fn own_names(&self) -> Vec<Name> {
        if let Type::Struct(layout) = &self.ty { layout.names() } else { Vec::new() }
    }

    fn attribute(&self, interp: &mut Interp, name: &str) -> Result<Option<Value>> {
        Ok(match &self.ty {
            Type::Scalar(_) => None,
            Type::Matrix(shape, scalar) => {
                shape.attribute(name).or(shape.swizzle(name)?.map(|part| self.entries(&part, *scalar).into()))
            }
            Type::Struct(layout) => match layout.member(name) {
                Some((_, ty, leaves)) => Some(self.narrowed(ty.clone(), leaves).into()),
                None => interp.load(self.clone().into()).and_then(|whole| interp.optional_attribute(&whole, name))?,
            },
        })
    }

    fn set_attribute(&self, interp: &mut Interp, name: &str, value: Value) -> Result<()> {
        if let Type::Matrix(shape, _) = self.ty {
            shape.swizzle_to_set(name)?;
        }
        interp.attribute(&self.clone().into(), name).and_then(|part| interp.store(&part, value))
    }

    fn item(&self, interp: &mut Interp, index: &Value) -> Result<Value> {
        self.part(interp, index).map(Value::from)
    }

    fn set_item(&self, interp: &mut Interp, index: &Value, value: Value) -> Result<()> {
        self.item(interp, index).and_then(|part| interp.store(&part, value))
    }

    fn iterate(&self, interp: &mut Interp) -> Result<Iter> {
        interp.load(self.clone().into()).and_then(|loaded| interp.iterate(&loaded))
    }
}

impl Place {
    fn part(&self, interp: &mut Interp, index: &Value) -> Result<Place> {
        let clamped = match self.ty {
            Type::Matrix(shape, _) if self.clamps => Some(clamped_subscript(interp, shape, index)?),
            _ => None,
        };
        let index = clamped.as_ref().unwrap_or(index);
        match self.ty {
            Type::Matrix(shape, scalar) if interp.is_run_time(index) => self.chosen(interp, shape, scalar, index),
            Type::Matrix(shape, scalar) => Ok(self.entries(&shape.part(index)?, scalar)),
            Type::Struct(ref layout) if let Some((_, ty, leaves)) = layout.member(index.as_str()?) => {
                Ok(self.narrowed(ty.clone(), leaves))
            }
            _ => bail!(TypeError, "a value of type {} has no such item", self.ty),
        }
    }

    /// What a subscript selects that has run-time indices, perhaps beside constants and slices.
    fn chosen(&self, interp: &mut Interp, shape: Shape, scalar: ScalarType, subscript: &Value) -> Result<Self> {
        let (mut first, mut axes) = (shape.indices(subscript)?, Vec::new());
        let (mut offsets, mut stride) = (vec![0], shape.count());
        for (index, extent) in first.iter_mut().zip(shape.extents()) {
            stride /= extent;
            if interp.is_run_time(index) {
                offsets = offsets.iter().flat_map(|outer| (0..extent).map(move |at| outer + at * stride)).collect();
                axes.push((std::mem::replace(index, Value::Int(0)), extent));
            }
        }
        let part = shape.part(&Value::tuple(first))?;
        axes.extend(self.choice.map(|earlier| (interp.emit(|_| earlier.position), earlier.options)));
        let (position, is_inside) = interp.run_time_position(&axes)?;
        // An access to a field reports for itself.
        if interp.taichi.settings.debug || matches!(self.leaves, Leaves::Locals(_)) {
            let mut text = Text { tail: "index ".into(), ..Text::default() };
            text.push_field(interp, subscript.clone(), None, "")?;
            text.push_str(&format!(" is out of range for a {shape}"));
            interp.stage_check(&is_inside, text, STRAY_ACCESS)?;
        }
        let candidates = part.positions.iter().flat_map(|start| offsets.iter().map(move |offset| start + offset));
        let choice = Some(Choice { position, options: axes.iter().map(|(_, extent)| extent).product() });
        Ok(Self { choice, ..self.narrowed(Type::shaped(part.shape, scalar), candidates) })
    }

    fn entries(&self, part: &Part, scalar: ScalarType) -> Self {
        self.narrowed(Type::shaped(part.shape, scalar), part.positions.iter().copied())
    }

    fn narrowed(&self, ty: Type, positions: impl Iterator<Item = usize>) -> Self {
        let options = self.choice.map_or(1, |choice| choice.options);
        let positions = positions.flat_map(|entry| entry * options..(entry + 1) * options);
        let leaves = match &self.leaves {
            Leaves::Locals(locals) => Leaves::Locals(positions.map(|at| locals[at]).collect()),
            Leaves::Cells { fields, indices, site } => {
                Leaves::Cells { fields: fields.picked(positions), indices: indices.clone(), site: *site }
            }
        };
        Self { ty, leaves, ..*self }
    }
}

impl Interp {
    /// The element of a field at these indices, which are as many as it has axes.
    pub(crate) fn cell(&mut self, field: &Field, indices: &[Value]) -> Result<Place> {
        let indices = indices.iter().map(|index| self.stage_integer(index, "an index")).collect::<Result<_>>()?;
        let stored = field.stored(self)?;
        self.note_use(&field.components);
        let site = self.site(Detail::Access(stored.leaves[0].clone(), stored.name.clone()));
        let leaves = Leaves::Cells { fields: Fields::Placed(stored.leaves.to_vec()), indices, site };
        Ok(self.place(field.ty.clone(), leaves))
    }

    pub(super) fn array_cell(
        &mut self,
        (array, positions): (ir::Array, Vec<usize>),
        ty: Type,
        indices: Operands,
        site: u32,
        clamps: bool,
    ) -> Place {
        let fields = Fields::OfArray(array, positions);
        Place { clamps, ..self.place(ty, Leaves::Cells { fields, indices, site }) }
    }

    fn place(&mut self, ty: Type, leaves: Leaves) -> Place {
        Place { ty, leaves, choice: None, clamps: false, stage: self.stage().id }
    }

    /// Numbers the combinations of some indices, each given with its extent, and says whether all are in range.
    /// If one is not, neither is the number.
    pub(super) fn run_time_position(&mut self, axes: &[(Value, usize)]) -> Result<(ir::Value, Value)> {
        let (mut position, mut is_inside) = (Value::Int(0), Value::Bool(true));
        for (index, extent) in axes {
            self.stage_integer(index, "an index")?;
            let is_wide = matches!(self.scalar_type(index)?, ScalarType::I64 | ScalarType::U64);
            let unsigned = self.cast(index, if is_wide { ScalarType::U64 } else { ScalarType::U32 })?;
            let is_below = self.compare(Comparison::Lt, &unsigned, &Value::from(*extent))?;
            is_inside = self.binary(Operator::And, &is_inside, &is_below)?;
            position = self.binary(Operator::Mul, &position, &Value::from(*extent))?;
            position = self.binary(Operator::Add, &position, index)?;
        }
        if axes.len() > 1 {
            position = self.select(&is_inside, &position, &Value::Int(-1))?;
        }
        Ok((self.stage_scalar(&position)?, is_inside))
    }
}

fn clamped_subscript(interp: &mut Interp, shape: Shape, subscript: &Value) -> Result<Value> {
    let clamp = |(index, extent): (Value, usize)| match index.downcast::<Slice>() {
        Some(_) => Ok(index),
        None => interp.clamped_index(&index, &extent.into()),
    };
    shape.indices(subscript)?.into_iter().zip(shape.extents()).map(clamp).collect::<Result<Values>>().map(Value::tuple)
}

pub(super) fn not_assignable() -> Error {
    error!(SyntaxError, "only a variable or an element of a field can be changed in a kernel")
        .with_help("arguments of the kernel and Python values are read-only; copy one into a variable first")
}
