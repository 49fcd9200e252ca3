//! The staged form of a kernel: a flat list of typed steps, with mutable locals and structured control flow,
//! exactly as the front end evaluated it. It names fields only by slot and layout, so it is the key under which
//! compiled code is cached.

mod arithmetic;
mod arrays;
mod builder;
mod control;
mod derivatives;
mod fields;
mod functions;
mod fusion;
mod indexed;
mod operands;
mod packed;
mod ranges;
mod rewriting;
mod sparse;
mod tape;
mod text;
mod wide;

use std::sync::Arc;

pub use arrays::{Array, ArrayType};
pub use builder::{Builder, EscapedValue, Finished};
pub use control::ForLoop;
pub(crate) use derivatives::Shadow;
use fajin_vm::bytecode::{AtomicOp, Cause, Slot};
use fajin_vm::storage::{Leaf, Tree};
use fajin_vm::{Scalar, ScalarType};
pub use fields::{Element, Fields};
pub use functions::{Function, OpenFunction};
use smallvec::SmallVec;

/// A typed scalar. It can be used until the construct in which it was made ends.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Value(pub(crate) u32);

/// A mutable scalar of a fixed type. One that is made outside a parallel loop is shared by its iterations.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Local(pub(crate) u32);

/// Names a construct: an `if`, a block or a loop.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Label(pub(crate) u32);

/// Up to this many packed components cost little more to load than one does.
pub(crate) const WHOLE_ELEMENT: usize = 4;

pub(crate) type Values = SmallVec<[Value; 4]>;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Options {
    /// Lets a product and the sum that uses it round once.
    pub fast_math: bool,
    /// Makes an index out of range a fault.
    pub strict: bool,
    pub aliasing: Aliasing,
    /// Makes a parallel loop run in order unless its iterations are certainly independent, reductions aside.
    pub deterministic: bool,
    /// For tests: gives lanes and threads wherever they may be given, whether or not that pays.
    pub is_eager: bool,
}

/// How array arguments overlap each other, or fields that the kernel uses.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Aliasing {
    #[default]
    None,
    /// Two arguments of one type may be the very same view.
    Exact,
    Partial,
}

impl Aliasing {
    pub fn is_possible(self) -> bool {
        self != Self::None
    }
}

/// The operand and the result have one type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum UnaryOp {
    Neg,
    Abs,
    // Integers only. On `u1`, `BitNot` is the logical not.
    BitNot,
    CountOnes,
    LeadingZeros,
    // Floats only.
    Floor,
    Ceil,
    /// Halves go away from zero.
    Round,
    Sqrt,
    Rsqrt,
    Sin,
    Cos,
    Tan,
    Asin,
    Acos,
    Tanh,
    Exp,
    Log,
}

/// The result has the promoted type of the operands; a shift has the type of its left operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum BinaryOp {
    Add,
    Sub,
    Mul,
    /// Truncates on integers, as `ti.raw_div` does. An integer division by zero is a fault.
    Div,
    /// The remainder of a truncating division, as `ti.raw_mod`.
    Rem,
    FloorDiv,
    /// Has the sign of the divisor.
    Mod,
    Pow,
    /// Of floats, a NaN on either side gives the other, and two zeros give the second.
    Min,
    Max,
    /// Floats only.
    Atan2,
    /// Floats only. It is its first operand, but has the derivative of its second, which is otherwise never computed.
    DifferentiatedAs,
    // Integers only.
    And,
    Or,
    Xor,
    Shl,
    /// Arithmetic on a signed type.
    Shr,
    LogicalShr,
}

/// With the value as the first operand and the old value as the second, it gives the new value of an atomic that reduces.
impl From<AtomicOp> for BinaryOp {
    fn from(op: AtomicOp) -> Self {
        [Self::Add, Self::Mul, Self::Min, Self::Max, Self::And, Self::Or, Self::Xor][op as usize]
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum CompareOp {
    Eq,
    Ne,
    Lt,
    Le,
    Gt,
    Ge,
}

/// A staged kernel, with the trees to launch it on.
pub struct Staged {
    pub program: Arc<Program>,
    pub trees: Vec<Arc<Tree>>,
    /// For each array parameter, whether the kernel may write to it.
    pub written_arrays: Vec<bool>,
}

impl Staged {
    pub fn draws_random_numbers(&self) -> bool {
        self.program.steps.iter().any(|step| matches!(step.action, Action::Random(_)))
    }

    /// For each of its trees, whether the kernel may change a cell of it, or which of them are active.
    pub fn written_trees(&self) -> Vec<bool> {
        let slots = self.program.slots.iter().zip(self.program.written_slots());
        let of_trees = slots.filter(|(slot, _)| matches!(slot, Slot::Tree { .. } | Slot::Sparse(_)));
        of_trees.map(|(_, is_written)| is_written).collect()
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Program {
    pub(crate) options: Options,
    pub(crate) parameters: Vec<ScalarType>,
    pub(crate) results: Vec<Value>,
    pub(crate) slots: Vec<Slot>,
    pub(crate) fields: Vec<Field>,
    pub(crate) locals: Vec<LocalInfo>,
    pub(crate) types: Vec<ScalarType>,
    /// The kernel's steps and an `End`, and then each function as a construct.
    pub(crate) steps: Vec<Step>,
    pub(crate) functions: Vec<Signature>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Signature {
    pub label: Label,
    pub parameters: Vec<ScalarType>,
    pub results: Vec<ScalarType>,
    /// What its body gives as the results.
    pub returned: Vec<Value>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Field {
    pub slot: u32,
    pub leaf: Arc<Leaf>,
}

impl Field {
    /// Whether the two differ at most in their offset, so that one access can reach both.
    pub fn is_laid_out_like(&self, other: &Self) -> bool {
        let (a, b) = (&self.leaf, &other.leaf);
        self.slot == other.slot && a.ty == b.ty && a.digits == b.digits && a.origin == b.origin && a.gates == b.gates
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct LocalInfo {
    pub ty: ScalarType,
    /// Labels are numbered in order, so the local is outside every construct from this one on.
    pub before: Label,
}

/// Cells at one index of fields that differ only in their offset.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct Cells {
    /// Indices into `Program::fields`.
    pub fields: SmallVec<[u32; 4]>,
    pub indices: Values,
    /// Picks one of the fields, which are evenly spaced.
    pub choice: Option<Value>,
}

/// One of some locals of one type.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct Indexed {
    pub locals: Arc<[Local]>,
    pub position: Value,
}

/// The iterations of a parallel loop.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Space {
    /// The last is the innermost in memory.
    pub bounds: Vec<(Value, Value)>,
    /// The indices that the program sees. No two iterations agree on all of them.
    pub identity: Vec<Value>,
    /// The sparse field whose active cells these are. The digits that lead to its active blocks are then the first
    /// of the loop's indices, and `bounds` has the rest.
    pub field: Option<u32>,
    /// Whether each iteration must see what those before it did. They then run one at a time, in order.
    pub in_order: bool,
    /// Whether one thread takes all of it if its iterations may affect each other, however many they are.
    pub takes_one_thread: bool,
    /// Whether, if its iterations may feed each other, it starts from the last, as a gradient must.
    pub is_descending: bool,
    /// A `u1` that must hold for it to run.
    pub only_if: Option<Value>,
    /// Tells the loop's random numbers from those of the kernel's other loops, and from its serial code's, which has 0.
    pub stream: u32,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Step {
    pub action: Action,
    /// The first of the values that the step makes; the others follow it.
    pub result: Value,
    pub site: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum SparseOp {
    /// Gives a `u1`.
    IsActive,
    Activate,
    Deactivate,
    /// On the lists of a dynamic node. Gives an `i32`.
    Length,
    /// On the lists of a dynamic node: makes one longer, and gives the `i32` position of the new cell, which the caller
    /// then stores to. In a full list that position is out of range.
    Append,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Fusion {
    /// `a * b + c`
    Add,
    /// `a * b - c`
    Sub,
    /// `c - a * b`
    SubFrom,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Action {
    Constant(Scalar),
    Parameter(u32),
    /// Of the dimension with this number.
    Extent(u32),
    Unary(UnaryOp, Value),
    Binary(BinaryOp, Value, Value),
    Fused(Fusion, [Value; 3]),
    Compare(CompareOp, Value, Value),
    Select([Value; 3]),
    Cast(Value),
    BitCast(Value),
    /// 32 random bits. The operand counts the draws that this iteration has made.
    Random(Value),

    Get(Local),
    Set(Local, Value),
    /// `indexed` rewrites these two before anything is built.
    GetAt(Indexed),
    SetAt(Indexed, Value),
    /// Makes the old value.
    Update(AtomicOp, Local, Value),
    /// Keeps the value on the tape, at the position that the `i32` local holds, and adds one to the local.
    Push(Local, Value),
    /// Subtracts one from the local, and makes the value that was kept there.
    Pop(Local),
    Load(Cells),
    Store(Cells, Values),
    /// Makes the old values. Any guard follows the new ones.
    Atomic(AtomicOp, Cells, Values),
    /// On the cells of a node.
    Sparse(SparseOp, Cells),
    /// Makes the results.
    Call(Function, Values),
    Print(Values),
    /// Of the field with this number. Only differentiation heeds it.
    StopGradient(u32),
    Fail {
        cause: Cause,
        when: Value,
        values: Values,
    },

    Function(Label),
    Block(Label),
    If(Label, Value),
    Else,
    /// Repeats until it is left.
    Loop(Label),
    /// Makes the index, which goes from the first bound up to the second.
    Range(Label, Value, Value),
    /// Makes an index for each pair of bounds.
    Parallel(Label, Space),
    End,
    Exit(Label),
}

impl Program {
    fn written_slots(&self) -> Vec<bool> {
        let mut is_written = vec![false; self.slots.len()];
        for step in &self.steps {
            match &step.action {
                Action::Sparse(SparseOp::IsActive | SparseOp::Length, _) => {}
                Action::Store(cells, _) | Action::Atomic(_, cells, _) | Action::Sparse(_, cells) => {
                    cells.fields.iter().for_each(|&field| is_written[self.fields[field as usize].slot as usize] = true);
                }
                _ => {}
            }
        }
        is_written
    }

    /// A copy with no steps, for a pass to fill.
    pub(crate) fn without_steps(&self) -> Self {
        Self {
            options: self.options,
            parameters: self.parameters.clone(),
            results: self.results.clone(),
            slots: self.slots.clone(),
            fields: self.fields.clone(),
            locals: self.locals.clone(),
            types: self.types.clone(),
            steps: Vec::new(),
            functions: self.functions.clone(),
        }
    }

    /// Whether the local is declared before the construct.
    pub(crate) fn is_outside(&self, local: Local, construct: Label) -> bool {
        self.locals[local.0 as usize].before.0 <= construct.0
    }

    pub(crate) fn new_local(&mut self, info: LocalInfo) -> Local {
        self.locals.push(info);
        Local(self.locals.len() as u32 - 1)
    }

    /// Adds a step to some that will be this program's, and gives its value, if it makes one.
    pub(crate) fn append(&mut self, steps: &mut Vec<Step>, action: Action, ty: ScalarType, site: u32) -> Value {
        let result = Value(self.types.len() as u32);
        self.types.push(ty);
        steps.push(Step { action, result, site });
        result
    }

    /// Whether two fields lie in the same cells of a node, at the same indices.
    pub(crate) fn have_same_cells(&self, a: u32, b: u32) -> bool {
        let [a, b] = [a, b].map(|field| &self.fields[field as usize]);
        a.slot == b.slot && a.leaf.node == b.leaf.node && a.leaf.origin == b.leaf.origin
    }

    /// The axis and its extent, if a dense field's innermost axis is as short as that of an image's colours.
    pub(crate) fn channels(&self, field: u32) -> Option<(usize, u32)> {
        let leaf = &self.fields[field as usize].leaf;
        let last = leaf.digits.last().filter(|_| leaf.gates.is_empty() && leaf.digits.len() > 1)?;
        let is_whole_axis = leaf.shape[last.axis] == last.extent && leaf.origin[last.axis] == 0;
        let is_short = (2..=WHOLE_ELEMENT as u32).contains(&last.extent) && last.stride == leaf.ty.size() as u64;
        (is_whole_axis && is_short).then_some((last.axis, last.extent))
    }

    /// The index that picks one of a few neighbouring cells or locals.
    pub(crate) fn choice_of(&self, action: &Action) -> Option<Value> {
        let of_cells = |cells: &Cells| cells.choice.or_else(|| Some(cells.indices[self.channels(cells.fields[0])?.0]));
        action.indexed().map(|indexed| indexed.position).or_else(|| of_cells(action.cells()?))
    }

    /// The fields whose values an action may change, calls aside.
    pub(crate) fn fields_written_by(&self, action: &Action) -> SmallVec<[u32; 4]> {
        match action {
            Action::Store(cells, _) | Action::Atomic(_, cells, _) => cells.fields.clone(),
            Action::Sparse(SparseOp::Deactivate, cells) => {
                let slot = self.fields[cells.fields[0] as usize].slot;
                (0..).zip(&self.fields).filter(|(_, field)| field.slot == slot).map(|(number, _)| number).collect()
            }
            _ => SmallVec::new(),
        }
    }
}

impl Step {
    /// About how many items a pass looks at for it.
    #[inline]
    pub fn weight(&self) -> usize {
        1 + match &self.action {
            Action::Load(cells) | Action::Store(cells, _) | Action::Atomic(_, cells, _) => cells.fields.len(),
            Action::GetAt(indexed) | Action::SetAt(indexed, _) => indexed.locals.len(),
            Action::Call(_, values) | Action::Print(values) | Action::Fail { values, .. } => values.len(),
            _ => 0,
        }
    }
}

impl Action {
    pub fn assigned_local(&self) -> Option<Local> {
        match *self {
            Self::Set(local, _) | Self::Update(_, local, _) | Self::Push(local, _) | Self::Pop(local) => Some(local),
            _ => None,
        }
    }

    /// Whether it would show that the iterations of the loop `label`, which it is in, run side by side.
    pub(crate) fn needs_order_in(&self, label: Label) -> bool {
        match self {
            Self::Exit(target) => target.0 <= label.0,
            _ => matches!(self, Self::Print(_) | Self::Call(..) | Self::Push(..) | Self::Pop(_)),
        }
    }

    /// Whether its value follows from its operands alone.
    pub fn is_arithmetic(&self) -> bool {
        use Action::*;
        matches!(
            self,
            Constant(_)
                | Extent(_)
                | Unary(..)
                | Binary(..)
                | Fused(..)
                | Compare(..)
                | Select(_)
                | Cast(_)
                | BitCast(_)
        )
    }

    pub fn indexed(&self) -> Option<&Indexed> {
        if let Self::GetAt(indexed) | Self::SetAt(indexed, _) = self { Some(indexed) } else { None }
    }

    pub fn cells(&self) -> Option<&Cells> {
        match self {
            Self::Load(cells) | Self::Store(cells, _) | Self::Atomic(_, cells, _) | Self::Sparse(_, cells) => {
                Some(cells)
            }
            _ => None,
        }
    }

    /// By how much it changes the number of open constructs.
    pub fn nesting(&self) -> i32 {
        if let Self::End = self { -1 } else { self.label().is_some().into() }
    }

    /// The construct that the step opens.
    pub fn label(&self) -> Option<Label> {
        match self {
            Self::Function(label) | Self::Block(label) | Self::If(label, _) | Self::Loop(label) => Some(*label),
            Self::Range(label, ..) | Self::Parallel(label, _) => Some(*label),
            _ => None,
        }
    }
}
