//! The values that a step uses and makes.

use super::{Action, Indexed, Program, Space, SparseOp, Step, Value, Values};

impl Program {
    pub(crate) fn results_of(&self, step: &Step) -> impl Iterator<Item = Value> + use<> {
        let count = match &step.action {
            Action::Load(cells) if cells.choice.is_none() => cells.fields.len(),
            Action::Atomic(op, _, values) => values.len() - usize::from(op.is_guarded()),
            Action::Call(function, _) => self.functions[function.0 as usize].results.len(),
            Action::Parallel(_, space) => self.index_count(space),
            Action::Sparse(SparseOp::Activate | SparseOp::Deactivate, _) => 0,
            Action::Set(..) | Action::SetAt(..) | Action::Push(..) | Action::Store(..) | Action::StopGradient(_) => 0,
            Action::Print(_) | Action::Fail { .. } | Action::Else | Action::End | Action::Exit(_) => 0,
            Action::Function(_) | Action::Block(_) | Action::If(..) | Action::Loop(_) => 0,
            _ => 1,
        };
        (step.result.0..).take(count).map(Value)
    }

    pub(crate) fn index_count(&self, space: &Space) -> usize {
        space.field.map_or(0, |field| self.fields[field as usize].leaf.last_block().1) + space.bounds.len()
    }
}

/// Calls `$visit` with a reference to each operand, which is mutable if the action's is.
macro_rules! visit_operands {
    ($action:expr, $visit:ident, $iter:ident) => {
        match $action {
            Action::Unary(_, a) | Action::Cast(a) | Action::BitCast(a) | Action::Random(a) => $visit(a),
            Action::Set(_, a) | Action::Update(_, _, a) | Action::Push(_, a) | Action::If(_, a) => $visit(a),
            Action::Binary(_, a, b) | Action::Compare(_, a, b) | Action::Range(_, a, b) => {
                [a, b].into_iter().for_each($visit)
            }
            Action::GetAt(Indexed { position, .. }) => $visit(position),
            Action::SetAt(Indexed { position, .. }, value) => [position, value].into_iter().for_each($visit),
            Action::Fused(_, values) | Action::Select(values) => values.$iter().for_each($visit),
            Action::Load(cells) | Action::Sparse(_, cells) => {
                cells.indices.$iter().chain(cells.choice.$iter()).for_each($visit)
            }
            Action::Store(cells, values) | Action::Atomic(_, cells, values) => {
                cells.indices.$iter().chain(cells.choice.$iter()).chain(values).for_each($visit)
            }
            Action::Call(_, values) | Action::Print(values) => values.$iter().for_each($visit),
            Action::Fail { when, values, .. } => [when].into_iter().chain(values).for_each($visit),
            Action::Parallel(_, Space { bounds, only_if, .. }) => {
                bounds.$iter().flat_map(|(start, end)| [start, end]).chain(only_if).for_each($visit)
            }
            Action::Constant(_) | Action::Parameter(_) | Action::Extent(_) | Action::Get(_) | Action::Pop(_) => {}
            Action::StopGradient(_) | Action::Function(_) | Action::Block(_) | Action::Loop(_) => {}
            Action::Else | Action::End | Action::Exit(_) => {}
        }
    };
}

impl Action {
    pub fn each_operand(&self, mut visit: impl FnMut(Value)) {
        let mut visit = |operand: &Value| visit(*operand);
        visit_operands!(self, visit, iter)
    }

    pub fn replace_operands(&mut self, mut replacement: impl FnMut(Value) -> Value) {
        let mut visit = |operand: &mut Value| *operand = replacement(*operand);
        visit_operands!(self, visit, iter_mut)
    }

    pub fn operands(&self) -> Values {
        let mut operands = Values::new();
        self.each_operand(|operand| operands.push(operand));
        operands
    }
}
