//! Declares variables, and stages the loads, stores and atomic updates of places.

use std::ops::Range;

use fajin_compiler::{self as ir, Builder, Element, Label, Local, UnaryOp};
use fajin_vm::ScalarType;
use fajin_vm::bytecode::AtomicOp;

use super::{Choice, Leaves, Operands, Place, not_assignable};
use crate::python::eval::Values;
use crate::python::seam::Changes;
use crate::python::value::{Args, Dict, Value};
use crate::source::Name;
use crate::taichi::data::{Field, Struct, Type};
use crate::{Interp, Result, bail};

impl Place {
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

    pub(in crate::taichi::stage) fn declare_as(&mut self, ty: Type, value: &Value) -> Result<Value> {
        let locals = self.stage_leaves(&ty, value)?.into_iter().map(|leaf| self.builder().local(leaf)).collect();
        Ok(self.place(ty, Leaves::Locals(locals)).into())
    }

    /// A variable that starts as zero just before the construct `label`.
    pub(in crate::taichi::stage) fn declare_outside(&mut self, label: Label, ty: Type) -> Value {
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
        self.within(each.whole, |interp| {
            interp.cell(field, &indices).and_then(|cell| interp.store(&cell.into(), value))
        })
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
