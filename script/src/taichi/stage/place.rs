//! Places: a kernel's variables, the cells of fields and arrays, and parts of either.

use std::ops::Range;

use fajin_compiler::{self as ir, Builder, Element, Label, Local, UnaryOp};
use fajin_vm::ScalarType;
use fajin_vm::bytecode::AtomicOp;
use fajin_vm::storage::ScalarField;
use smallvec::SmallVec;

use super::{Detail, EXPR, STRAY_ACCESS, StageId};
use crate::python::eval::Values;
use crate::python::seam::Changes;
use crate::python::text::Text;
use crate::python::value::{Args, BuiltinType, Dict, Iter, Object, Slice, Value};
use crate::source::Name;
use crate::syntax::{Comparison, Operator};
use crate::taichi::data::{Field, Part, STRUCT, Shape, Struct, Type};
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

    /// Does one thing to each leaf, and gives a result for each: `on_cells` to the cells of an element at once,
    /// or `on_local` to one variable after another, or to the options for each and the position that chooses among them.
    /// Each is told which leaves it has.
    fn access(
        &self,
        builder: &mut Builder,
        on_cells: impl Fn(&mut Builder, Element, Range<usize>) -> Vec<ir::Value>,
        on_local: impl Fn(&mut Builder, &[Local], Option<ir::Value>, usize) -> ir::Value,
    ) -> Operands {
        match (&self.leaves, self.choice) {
            (Leaves::Cells { fields, indices, site }, None) => {
                builder.set_site(*site);
                let all = 0..fields.len();
                on_cells(builder, Element { fields: fields.part(all.clone()), indices, choice: None }, all).into()
            }
            (Leaves::Cells { fields, indices, site }, Some(Choice { position, options })) => {
                builder.set_site(*site);
                let entry = |at: usize| {
                    let fields = fields.part(at * options..(at + 1) * options);
                    on_cells(builder, Element { fields, indices, choice: Some(position) }, at..at + 1)
                };
                (0..fields.len() / options).flat_map(entry).collect()
            }
            (Leaves::Locals(locals), choice) => {
                let entries = locals.chunks(choice.map_or(1, |choice| choice.options)).enumerate();
                entries
                    .map(|(at, options)| on_local(builder, options, choice.map(|choice| choice.position), at))
                    .collect()
            }
        }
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

    /// Replaces a place by its value, also inside containers.
    pub fn load(&mut self, value: Value) -> Result<Value> {
        Ok(self.loaded(&value)?.unwrap_or(value))
    }

    /// Calls `run` with the values of the arguments that are places.
    #[inline]
    pub fn with_loaded(&mut self, args: Args, run: impl FnOnce(&mut Self, Args) -> Result<Value>) -> Result<Value> {
        if !self.is_staging() {
            return run(self, args);
        }
        let positional = args.positional.iter().map(|value| self.load(value.clone())).collect::<Result<Values>>()?;
        let load_keyword = |(name, value): &(Name, Value)| Ok((name.clone(), self.load(value.clone())?));
        let keywords = args.keywords.iter().map(load_keyword).collect::<Result<Vec<_>>>()?;
        run(self, Args { positional: &positional, keywords: &keywords, ..args })
    }

    /// None if there is nothing to load, so that a Python container keeps its identity.
    fn loaded(&mut self, value: &Value) -> Result<Option<Value>> {
        let place = match (value, value.view()) {
            (Value::Place(place), _) => place,
            (_, Some(view)) if view.shape().is_empty() && self.is_staging() => {
                return Ok(Some(Value::of_cell(view.get(&[])?)));
            }
            _ => return self.map_items(value, Self::loaded),
        };
        self.check_place(place)?;
        self.check_growth()?;
        let leaves = place.access(
            self.builder(),
            |builder, element, _| builder.load(element),
            |builder, locals, position, _| read_variable(builder, locals, position),
        );
        Ok(Some(self.assemble(&place.ty, leaves)))
    }

    /// A container like `value` with the items that `change` replaces. None if it replaces none.
    fn map_items(
        &mut self,
        value: &Value,
        change: fn(&mut Self, &Value) -> Result<Option<Value>>,
    ) -> Result<Option<Value>> {
        let mut items = match value {
            Value::Tuple(_) | Value::List(_) => self.collect(value)?,
            Value::Dict(dict) => dict.lock().values().cloned().collect(),
            _ => return Ok(None),
        };
        let mut is_changed = false;
        for item in &mut items {
            if let Some(new) = self.deeper(|interp| change(interp, item))? {
                (*item, is_changed) = (new, true);
            }
        }
        let changed = is_changed.then(|| match value {
            Value::Dict(dict) => Dict::from_iter(dict.lock().keys().cloned().zip(items)).into(),
            Value::Tuple(_) => Value::tuple(items),
            _ => Value::list(items),
        });
        Ok(changed.inspect(|changed| self.note_if_new(changed)))
    }

    fn assemble(&mut self, ty: &Type, leaves: Operands) -> Value {
        ty.assemble(&mut leaves.into_iter().map(|leaf| self.emit(|_| leaf)))
    }

    /// The leaves of a value as one of type `ty`.
    pub(crate) fn stage_leaves(&mut self, ty: &Type, value: &Value) -> Result<Operands> {
        let leaves = ty.flatten(self, value)?;
        let cast = |(leaf, scalar)| self.stage_for_type(leaf, scalar).map(|leaf| self.builder().cast(leaf, scalar));
        leaves.iter().zip(ty.leaves()).map(cast).collect()
    }

    /// The type that a variable takes from its first value. None for what only Python can hold.
    pub fn variable_type(&self, value: &Value) -> Result<Option<Type>> {
        Ok(match value {
            Value::Matrix(matrix) => Some(Type::Matrix(matrix.shape, self.scalar_type(&matrix.entries()[0])?)),
            _ if value.is_number() || matches!(value, Value::Staged(_)) => Some(Type::Scalar(self.scalar_type(value)?)),
            _ => value.downcast::<Struct>().map(|found| Type::Struct(found.layout.clone())),
        })
    }

    /// Copies a value into a new variable, or a container's items into one each. Anything else stays as it is.
    pub(crate) fn declare(&mut self, value: &Value) -> Result<Value> {
        Ok(self.declared(value)?.unwrap_or_else(|| value.clone()))
    }

    fn declared(&mut self, value: &Value) -> Result<Option<Value>> {
        match self.variable_type(value)? {
            Some(ty) => self.declare_as(ty, value).map(Some),
            None => self.map_items(value, Self::declared),
        }
    }

    pub(super) fn declare_as(&mut self, ty: Type, value: &Value) -> Result<Value> {
        let locals = self.stage_leaves(&ty, value)?.into_iter().map(|leaf| self.builder().local(leaf)).collect();
        Ok(self.place(ty, Leaves::Locals(locals)).into())
    }

    /// A variable that starts as zero just before the construct `label`.
    pub(super) fn declare_outside(&mut self, label: Label, ty: Type) -> Value {
        let locals = ty.leaves().into_iter().map(|scalar| self.builder().local_outside(label, scalar)).collect();
        self.place(ty, Leaves::Locals(locals)).into()
    }

    /// Assigns a loaded value to a place, or to a tuple or list of places.
    pub(crate) fn store(&mut self, target: &Value, value: Value) -> Result<()> {
        if let Some(targets) = target.as_sequence() {
            let values = self.collect(&value)?;
            if values.len() != targets.len() {
                bail!(TypeError, "cannot assign {} values to a variable of {}", values.len(), targets.len());
            }
            return targets.iter().zip(values).try_for_each(|(target, value)| self.deeper(|i| i.store(target, value)));
        }
        let place = self.writable(target)?;
        let leaves = self.stage_stored(place, &value, Self::stage_for_type)?;
        let store_cells = |builder: &mut Builder, element: Element, which: Range<usize>| {
            builder.store(element, &leaves[which]);
            Vec::new()
        };
        place.access(self.builder(), store_cells, |builder, locals, position, at| {
            assign_variable(builder, locals, position, leaves[at]);
            leaves[at]
        });
        Ok(())
    }

    /// Updates each leaf atomically, and gives the old value. `negated` makes an `Add` subtract.
    pub fn atomic(&mut self, op: AtomicOp, negated: bool, target: &Value, operand: &Value) -> Result<Value> {
        let place = self.writable(target)?;
        if matches!(op, AtomicOp::And | AtomicOp::Or | AtomicOp::Xor)
            && place.ty.leaves().iter().any(|ty| ty.is_float())
        {
            bail!(TypeError, "an operand of a bitwise operator must be an integer, not {}", place.ty);
        }
        let mut leaves = self.stage_stored(place, operand, |interp, leaf, _| interp.stage_scalar(leaf))?;
        if negated {
            leaves.iter_mut().for_each(|leaf| *leaf = self.builder().unary(UnaryOp::Neg, *leaf));
        }
        let old = place.access(
            self.builder(),
            |builder, element, which| builder.atomic(op, element, &leaves[which]),
            |builder, locals, position, at| match position {
                Some(position) => builder.update_at(op, locals, position, leaves[at]),
                None => builder.update(op, locals[0], leaves[at]),
            },
        );
        Ok(self.assemble(&place.ty, old))
    }

    /// Writes each leaf, unless it differs from what is `expected` of it, and gives the old value.
    pub fn exchange(&mut self, target: &Value, expected: Option<&Value>, value: &Value) -> Result<Value> {
        let place = self.writable(target)?;
        let expected = expected.map(|expected| self.stage_stored(place, expected, Self::stage_for_type)).transpose()?;
        let leaves = self.stage_stored(place, value, Self::stage_for_type)?;
        let on_cells = |builder: &mut Builder, element: Element, which: Range<usize>| match &expected {
            Some(expected) => builder.compare_exchange(element, &expected[which.clone()], &leaves[which]),
            None => builder.atomic(AtomicOp::Exchange, element, &leaves[which]),
        };
        // A loop whose iterations read and assign a variable from outside runs in order, so this is indivisible too.
        let old = place.access(self.builder(), on_cells, |builder, locals, position, at| {
            let old = read_variable(builder, locals, position);
            let new = expected.as_ref().map(|all| builder.updated(AtomicOp::CompareExchange, old, leaves[at], all[at]));
            assign_variable(builder, locals, position, new.unwrap_or(leaves[at]));
            old
        });
        Ok(self.assemble(&place.ty, old))
    }

    /// The leaves of a value that is about to be stored in a place.
    fn stage_stored(
        &mut self,
        place: &Place,
        value: &Value,
        stage: fn(&mut Self, &Value, ScalarType) -> Result<ir::Value>,
    ) -> Result<Operands> {
        let leaves = place.ty.flatten(self, value)?;
        let cast = |(leaf, scalar)| {
            let leaf = stage(self, leaf, scalar)?;
            self.check_precision(leaf, scalar, matches!(place.leaves, Leaves::Locals(_)));
            Ok(self.builder().cast(leaf, scalar))
        };
        leaves.iter().zip(place.ty.leaves()).map(cast).collect()
    }

    /// A Python container or a closure can carry a variable anywhere.
    fn check_place(&mut self, place: &Place) -> Result<()> {
        self.check_stage(place.stage)?;
        match &place.leaves {
            Leaves::Locals(locals) if locals.first().is_some_and(|&local| !self.builder().can_use(local)) => {
                bail!(TaichiNameError, "a variable is used outside the branch or loop that it belongs to")
            }
            _ => Ok(()),
        }
    }

    fn writable<'v>(&mut self, target: &'v Value) -> Result<&'v Place> {
        let Value::Place(place) = target else { return Err(not_assignable()) };
        self.check_place(place).map(|()| &**place)
    }

    /// `field.fill(value)` inside a kernel.
    pub(crate) fn stage_fill(&mut self, field: &Field, value: &Value) -> Result<()> {
        let value = field.ty.convert(self, value, Self::cast_exactly)?;
        let parallel = self.builder().can_run_in_parallel();
        let cells = &field.stored(self)?.leaves[0];
        let each = self.builder().begin_field_for(cells, parallel);
        let indices: Values = each.indices.iter().map(|&index| self.emit(|_| index)).collect();
        let stored = self.cell(field, &indices).and_then(|cell| self.store(&cell.into(), value));
        self.builder().end(each.whole);
        stored
    }
}

fn read_variable(builder: &mut Builder, locals: &[Local], position: Option<ir::Value>) -> ir::Value {
    match position {
        Some(position) => builder.get_at(locals, position),
        None => builder.get(locals[0]),
    }
}

fn assign_variable(builder: &mut Builder, locals: &[Local], position: Option<ir::Value>, value: ir::Value) {
    match position {
        Some(position) => builder.set_at(locals, position, value),
        None => builder.set(locals[0], value),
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
