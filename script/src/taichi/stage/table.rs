//! A list or a tuple at a run-time index.
//!
//! A few items are chosen among, as the entries of a vector are. More constants than that become a *table*: an array
//! that belongs to the instance, and that the kernel reads as it does any other.

use fajin_compiler as ir;
use fajin_vm::{Scalar, ScalarType};

use super::literal::holds;
use super::{Detail, Sites};
use crate::python::eval::Values;
use crate::python::text::Text;
use crate::python::value::Value;
use crate::taichi::data::{Matrix, Ndarray, Struct, Type};
use crate::{Error, Interp, Result, error};

/// Choosing among more costs more than a gather.
const MOST_CHOSEN_AMONG: usize = 8;

/// Those of the kernel that is being staged.
#[derive(Default)]
pub(crate) struct Tables(Vec<Table>);

struct Table {
    ty: Type,
    cells: Vec<Scalar>,
    array: Value,
    staged: ir::Array,
    /// Of its first use.
    site: u32,
}

impl Tables {
    pub fn arrays(&self) -> impl Iterator<Item = &Value> {
        self.0.iter().map(|table| &table.array)
    }

    /// An item that is more than a number is a place, so that a part of it can be read alone.
    pub fn check_unwritten(&self, is_written: &[bool], sites: &Sites) -> Result<()> {
        let Some(table) = self.0.iter().find(|table| is_written[table.staged.number()]) else { return Ok(()) };
        Err(error!(TaichiSyntaxError, "the kernel changes an item of this list, which is a constant")
            .with_help("keep the items in a field")
            .with_trace(sites.trace(table.site)))
    }
}

fn cannot_index(problem: &str) -> Error {
    error!(TypeError, "a list or a tuple cannot have a run-time index if {problem}")
        .with_help("loop with `for i in ti.static(range(n))`")
}

impl Interp {
    pub(super) fn stage_item(&mut self, items: &[Value], index: &Value) -> Result<Value> {
        let index = self.load(index.clone())?;
        self.stage_integer(&index, "an index")?;
        let items = items.iter().map(|item| self.load(item.clone())).collect::<Result<Vec<_>>>()?;
        let (ty, leaves) = self.common_type(&items)?;
        if items.len() > MOST_CHOSEN_AMONG && leaves.iter().all(Value::is_number) {
            let table = self.table(&ty, &leaves)?;
            let item = self.item(&table, &index)?;
            return if let Type::Scalar(_) = ty { self.load(item) } else { Ok(item) };
        }
        let (position, is_inside) = self.run_time_position(&[(index.clone(), items.len())])?;
        let mut text = Text { tail: "index ".into(), ..Text::default() };
        text.push_field(self, index, None, "")?;
        text.push_str(&format!(" is out of range for a list or a tuple of {} items", items.len()));
        self.stage_check(&is_inside, text, super::STRAY_ACCESS)?;
        let (scalars, mut chosen) = (ty.leaves(), Values::new());
        for (first, &scalar) in scalars.iter().enumerate() {
            let mut options = Vec::new();
            for leaf in leaves[first..].iter().step_by(scalars.len()) {
                let staged = self.stage_for_type(leaf, scalar).map(|leaf| self.builder().cast(leaf, scalar))?;
                options.push(self.builder().local(staged));
            }
            chosen.push(self.emit(|builder| builder.get_at(&options, position)));
        }
        Ok(ty.assemble(&mut chosen.into_iter()))
    }

    /// The type that holds each item, and the leaves of all.
    fn common_type(&mut self, items: &[Value]) -> Result<(Type, Vec<Value>)> {
        let first = items.first().ok_or_else(|| cannot_index("it is empty"))?;
        let refusal = || cannot_index("its items are not all numbers, vectors, matrices or structs of one shape");
        let (layout, shape) = match first.downcast::<Struct>() {
            Some(first) => (Some(&first.layout), None),
            None => (None, Matrix::parts_of(first).map_err(|_| refusal())?.map(|(shape, _)| shape)),
        };
        let mut leaves = Vec::new();
        for item in items {
            self.poll()?;
            match (item.downcast::<Struct>(), Matrix::parts_of(item).map_err(|_| refusal())?) {
                (Some(own), _) if Some(&own.layout) == layout => leaves.extend(own.layout.flatten(self, item)?),
                (None, Some((own, entries))) if Some(own) == shape => leaves.extend(entries),
                (None, None) if layout.is_none() && shape.is_none() => leaves.push(item.clone()),
                _ => return Err(refusal()),
            }
        }
        if !leaves.iter().all(|leaf| leaf.is_number() || matches!(leaf, Value::Staged(_))) {
            return Err(refusal());
        } else if let Some(layout) = layout {
            return Ok((Type::Struct(layout.clone()), leaves));
        }
        let mut scalar = ScalarType::U1;
        for leaf in &leaves {
            // A list has no way to name its type, so it takes a wider one where it must.
            let wide = || [ScalarType::I64, ScalarType::U64].into_iter().find(|&ty| holds(ty, &leaf.untyped()));
            scalar = scalar.promote(self.scalar_type(leaf).or_else(|error| wide().ok_or(error))?);
        }
        Ok((Type::shaped(shape, scalar), leaves))
    }

    fn table(&mut self, ty: &Type, leaves: &[Value]) -> Result<Value> {
        let cast = |(leaf, &scalar): (&Value, _)| leaf.to_scalar(scalar);
        let cells = leaves.iter().zip(ty.leaves().iter().cycle()).map(cast).collect::<Result<Vec<_>>>()?;
        if let Some(known) = self.stage().tables.0.iter().find(|known| known.ty == *ty && known.cells == cells) {
            return Ok(known.array.clone());
        }
        let array = self.outside_staging(|interp| Ndarray::of_leaves(interp, ty, &cells))?;
        let (staged, site) = (self.capture(&array).array, self.site(Detail::None));
        let array = Value::object(array);
        self.stage().tables.0.push(Table { ty: ty.clone(), cells, array: array.clone(), staged, site });
        Ok(array)
    }
}
