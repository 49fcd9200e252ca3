//! `ti.get_addr`: where a cell lies.

use fajin_vm::ScalarType;
use fajin_vm::storage::GateKind;

use super::{Node, spread_index};
use crate::python::value::{Args, Value};
use crate::{Interp, Operator, Result, bail};

/// It counts from the start of the tree, so it is the same on every run. The blocks of a sparse field, which can be
/// anywhere, are numbered as if all were active.
pub fn get_addr(interp: &mut Interp, args: Args) -> Result<Value> {
    let ([field, index], []) = args.bind(["f", "indices"], [])?;
    let (cells, indices) = (Node::of(interp, field)?.cells(interp)?, spread_index(index)?);
    let leaf = cells.leaf();
    if indices.len() != leaf.shape.len() {
        bail!(TaichiIndexError, "the field has {} axes, but the index has {}", leaf.shape.len(), indices.len());
    }
    let links = leaf.gates.iter().filter(|gate| matches!(gate.kind, GateKind::Link { .. }));
    let (outer, inner) = leaf.digits.split_at(links.map(|link| link.digits).max().unwrap_or(0));
    let mut stride = inner.iter().map(|digit| digit.stride * u64::from(digit.extent)).fold(leaf.offset + 8, u64::max);
    let mut strided = Vec::from_iter(inner.iter().map(|digit| (digit, digit.stride)));
    for digit in outer.iter().rev() {
        strided.push((digit, stride));
        stride = stride.wrapping_mul(digit.extent.into());
    }
    let mut address = interp.cast(&Value::Int(leaf.offset as i64), ScalarType::I64)?;
    for (digit, stride) in strided {
        let steps = [
            (Operator::Sub, leaf.origin[digit.axis].into()),
            (Operator::FloorDiv, digit.weight.into()),
            (Operator::Mod, digit.extent.into()),
        ];
        let position = steps
            .into_iter()
            .try_fold(indices[digit.axis].clone(), |value, (op, by)| interp.binary(op, &value, &Value::Int(by)))?;
        let [position, stride] =
            [interp.cast(&position, ScalarType::I64)?, interp.cast(&Value::Int(stride as i64), ScalarType::I64)?];
        let bytes = interp.binary(Operator::Mul, &position, &stride)?;
        address = interp.binary(Operator::Add, &address, &bytes)?;
    }
    interp.cast(&address, ScalarType::U64)
}
