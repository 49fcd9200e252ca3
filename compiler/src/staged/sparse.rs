//! Records the operations on sparse nodes.

use fajin_vm::ScalarType;
use fajin_vm::storage::ScalarField;

use super::{Action, Builder, Cells, SparseOp, Value};

impl Builder {
    /// `cells` are a node's, as [`fajin_vm::storage::Node::cells`] gives them. A field's will do for `IsActive`.
    pub fn sparse(&mut self, op: SparseOp, cells: &ScalarField, indices: &[Value]) -> Option<Value> {
        assert_eq!(cells.shape().len(), indices.len());
        let field = self.field_number(cells);
        let cells =
            Cells { fields: [field].into_iter().collect(), indices: self.indices_into(field, indices), choice: None };
        let result = match op {
            SparseOp::IsActive => Some(ScalarType::U1),
            SparseOp::Length | SparseOp::Append => Some(ScalarType::I32),
            SparseOp::Activate | SparseOp::Deactivate => None,
        };
        let value = self.record(Action::Sparse(op, cells), result);
        result.map(|_| value)
    }
}
