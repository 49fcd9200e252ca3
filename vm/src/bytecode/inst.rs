//! The instruction table, which yields the encoding and each instruction's reads and writes.
//!
//! An instruction with a `mask` of `None` is scalar: it runs once and all its registers are uniform. With a
//! mask, a varying boolean, it runs for each lane that is set, in ascending order; its results are varying, and
//! unspecified in the other lanes. A uniform register may stand wherever a varying one is read. A linear one
//! may be read only as an index, by `Move`, and by the arithmetic that makes another linear one.

use super::operand::Operand;
use super::{AtomicOp, Op, Reg, Regs};
use crate::ScalarType;

/// Names an enclosing construct: 0 is the innermost.
pub type Depth = u32;

/// Why a `Fail` instruction ends the launch.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Cause {
    DivisionByZero,
    /// A `range` whose step is zero.
    ZeroStep,
    Assertion,
}

impl Cause {
    pub const ALL: [Self; 3] = [Self::DivisionByZero, Self::ZeroStep, Self::Assertion];
}

/// Each entry lists its plain operands, then the registers that it writes, then those that it reads.
macro_rules! instructions {
    ($($(#[$doc:meta])* $inst:ident $name:literal
        ($($plain:ident: $P:ty),*) [$($write:ident: $W:ty),*] <- [$($read:ident: $R:ty),*];)*) => {
        #[derive(Clone, Debug, PartialEq)]
        pub enum Inst { $($(#[$doc])* $inst { $($plain: $P,)* $($write: $W,)* $($read: $R,)* },)* }

        #[derive(Clone, Copy)]
        enum Opcode { $($inst),* }

        impl Inst {
            pub fn name(&self) -> &'static str {
                match self { $(Self::$inst { .. } => $name,)* }
            }

            /// Visits the registers that are read, in the order of the table.
            pub fn each_read(&self, mut visit: impl FnMut(Reg)) {
                match self { $(Self::$inst { $($read,)* .. } => {
                    $($read.registers().iter().for_each(|&reg| visit(reg));)*
                })* }
            }

            /// Visits the registers that are written, in the order of the table.
            pub fn each_write(&self, mut visit: impl FnMut(Reg)) {
                match self { $(Self::$inst { $($write,)* .. } => {
                    $($write.registers().iter().for_each(|&reg| visit(reg));)*
                })* }
            }

            pub fn rename_registers(&mut self, mut rename: impl FnMut(Reg) -> Reg) {
                match self { $(Self::$inst { $($write,)* $($read,)* .. } => {
                    $($write.registers_mut().iter_mut().for_each(|reg| *reg = rename(*reg));)*
                    $($read.registers_mut().iter_mut().for_each(|reg| *reg = rename(*reg));)*
                })* }
            }

            fn encode_by_table(&self, code: &mut Vec<u8>) {
                match self { $(Self::$inst { $($plain,)* $($write,)* $($read,)* } => {
                    code.push(FIRST_OPCODE + Opcode::$inst as u8);
                    $($plain.encode(code);)* $($write.encode(code);)* $($read.encode(code);)*
                })* }
            }

            fn decode_by_table(code: &mut &[u8]) -> Option<Self> {
                let opcode = code.split_off_first()?.checked_sub(FIRST_OPCODE)?;
                Some(match [$(Opcode::$inst),*].get(usize::from(opcode))? { $(Opcode::$inst => Self::$inst {
                    $($plain: Operand::decode(code)?,)*
                    $($write: Operand::decode(code)?,)*
                    $($read: Operand::decode(code)?,)*
                },)* })
            }
        }
    };
}

instructions! {
    /// An op of the op table, for all lanes. `dst` is varying exactly if some operand is. It is linear if the op
    /// adds or subtracts linear and uniform values, or multiplies a linear one by a constant.
    Compute "compute" (op: Op) [dst: Reg] <- [args: Regs];
    /// Copies to a register of the same class, or spreads a uniform or linear value over a varying one.
    Move "move" () [dst: Reg] <- [src: Reg];
    /// Brings a register into being with an unspecified value, for nested constructs to write.
    Declare "declare" () [dst: Reg] <- [];
    /// Copies the lanes of `mask` into the varying `dst`, whose other lanes keep their values.
    Merge "merge" () [dst: Reg] <- [src: Reg, mask: Reg];
    /// Reads a frame word into a uniform register.
    Get "get" (word: u32) [dst: Reg] <- [];
    /// The extent of a view's dimension, as a uniform `i32`. Dimensions are numbered through all slots.
    Extent "extent" (dimension: u32) [dst: Reg] <- [];
    /// Writes a frame word. Only a serial task may.
    Set "set" (word: u32) [] <- [src: Reg];
    /// The first iteration of the chunk that a parallel task was called for, and the one after its last, as
    /// `i64`. A chunk is not empty, and has at most 2^30 iterations.
    Chunk "chunk" () [begin: Reg, end: Reg] <- [];

    /// Reads one element of an [`Access`](super::Access): a register for each component.
    Load "load" (access: u32) [dsts: Regs] <- [indices: Regs, mask: Option<Reg>];
    Store "store" (access: u32) [] <- [indices: Regs, values: Regs, mask: Option<Reg>];
    /// Updates each component indivisibly. `olds` receives the values from before, or is empty. `values` ends with the
    /// guard, if the op has one.
    Atomic "atomic" (op: AtomicOp, access: u32) [olds: Regs] <- [indices: Regs, values: Regs, mask: Option<Reg>];
    /// Gives `link`, to a block of this type, if it is active. Otherwise it activates the block that the `i32` `digits`
    /// lead to, and the cells above that, and gives its link; or an inactive one, if a digit is out of range.
    Activate "activate" (slot: u32, block: u32, site: u32) [dst: Reg] <- [digits: Regs, link: Reg, mask: Option<Reg>];
    /// Deactivates and zeroes the cell of a tree's `node` at an index that is counted from 0, and those below it. The
    /// access names the tree and checks the index, and is not otherwise used.
    Deactivate "deactivate" (node: u32, access: u32) [] <- [indices: Regs, mask: Option<Reg>];
    /// Combines `value` into a partial of the task's reduction: partial `n % PARTIALS` for the `n`th iteration
    /// of the enclosing `Lanes`. Without a mask, `n` is the `i32` `turn`. Of two zeros, an extreme then takes the new one.
    /// With neither, partial 0 is updated as by an atomic.
    Reduce "reduce" (reduction: u32) [] <- [value: Reg, turn: Option<Reg>, mask: Option<Reg>];
    /// As `Reduce`, into partials of its own that last as long as the enclosing `Lanes`. When that ends, their upper
    /// half is combined into their lower half until one is left, and that one into the uniform `total`.
    Fold "fold" (op: AtomicOp, ty: ScalarType) [total: Reg] <- [value: Reg, mask: Reg];
    /// If a lane is set, puts the index of the first in the uniform `found`, and ends the innermost construct, a
    /// `Lanes`, with all its later batches.
    Find "find" () [found: Reg] <- [mask: Reg];
    /// Gives each lane the `i32` count of the set lanes before it, and `count` that of all in the batch. Both show how wide
    /// the tier's batches are, so they may only decide which lane does what, and when.
    Rank "rank" () [ranks: Reg, count: Reg] <- [mask: Reg];
    /// The greatest `i32` in the batch's set lanes, as a uniform. It may decide only what `Rank` may.
    Greatest "greatest" () [dst: Reg] <- [value: Reg, mask: Reg];
    /// Writes the lane's cell of the [`Tape`](crate::exec::Tape) at an `i32` position. The tape grows as needed, and
    /// the launch ends if it cannot. In a parallel task cells last for one batch, or one chunk if there are no
    /// `Lanes`. The serial tasks share a tape for the whole launch, and a function has none.
    Keep "keep" (site: u32) [] <- [position: Reg, value: Reg, mask: Option<Reg>];
    /// Reads such a cell. The result is unspecified unless the lane has kept a value of that size there.
    Recall "recall" () [dst: Reg] <- [position: Reg, mask: Option<Reg>];
    /// Hands `values` to the host. Within a chunk, messages are sorted by `order`, an `i32`, which keeps
    /// those of one iteration together.
    Print "print" (site: u32) [] <- [values: Regs, order: Reg, mask: Option<Reg>];
    /// Runs a [`Function`](super::Function) to its end, for one lane after another.
    Call "call" (function: u32, site: u32) [results: Regs] <- [arguments: Regs, mask: Option<Reg>];
    /// Ends the launch if `when` is set in any lane, with the `values` of the first such lane.
    Fail "fail" (cause: Cause, site: u32) [] <- [values: Regs, when: Reg];

    /// Opens a construct that runs once.
    Block "block" () [] <- [];
    /// Opens a construct whose `End` jumps back to its start, after polling the stop flag.
    Loop "loop" () [] <- [];
    /// Opens a construct that runs for `index` from `start` up to `end`, signed `i32` that are read once, in
    /// batches of the tier's choosing. `index` is linear with stride 1, and `mask` has the lanes that are below
    /// `end`. Nothing else writes either. Only here are there varying and linear registers. It does not nest.
    Lanes "lanes" () [index: Reg, mask: Reg] <- [start: Reg, end: Reg];
    End "end" () [] <- [];
    /// Jumps past the `End` of a construct; for `Lanes` it ends only the batch. It never crosses a `Lanes`.
    Leave "leave" (depth: Depth) [] <- [];
    /// Leaves unless `condition` is set in some lane. A varying condition must name the innermost construct,
    /// and says that no other lane matters until that construct is left: a tier may skip those lanes.
    Guard "guard" (depth: Depth) [] <- [condition: Reg];
}

/// The opcodes below this are the ops, so that `Compute` spends no byte on its kind or its operand count.
const FIRST_OPCODE: u8 = Op::ALL.len() as u8;

impl Inst {
    /// The mask of an instruction that runs lane by lane, or its condition if it is a `Fail`.
    pub fn mask(&self) -> Option<Reg> {
        match *self {
            Self::Load { mask, .. }
            | Self::Store { mask, .. }
            | Self::Atomic { mask, .. }
            | Self::Activate { mask, .. }
            | Self::Deactivate { mask, .. }
            | Self::Reduce { mask, .. }
            | Self::Keep { mask, .. }
            | Self::Recall { mask, .. }
            | Self::Call { mask, .. }
            | Self::Print { mask, .. } => mask,
            Self::Merge { mask, .. } | Self::Fold { mask, .. } | Self::Find { mask, .. } => Some(mask),
            Self::Rank { mask, .. } | Self::Greatest { mask, .. } | Self::Fail { when: mask, .. } => Some(mask),
            _ => None,
        }
    }

    pub fn uses_tape(&self) -> bool {
        matches!(self, Self::Keep { .. } | Self::Recall { .. })
    }

    pub fn opens_construct(&self) -> bool {
        matches!(self, Self::Block {} | Self::Loop {} | Self::Lanes { .. })
    }

    pub(super) fn decode(code: &mut &[u8]) -> Option<Self> {
        if *code.first()? >= FIRST_OPCODE {
            return Self::decode_by_table(code);
        }
        let op = Op::decode(code)?;
        let dst = Reg::decode(code)?;
        let args = op.operands().iter().map(|_| Reg::decode(code)).collect::<Option<_>>()?;
        Some(Self::Compute { op, dst, args })
    }
}

pub fn encode(insts: &[Inst]) -> Vec<u8> {
    let mut code = Vec::with_capacity(insts.len() * 5);
    for inst in insts {
        match inst {
            Inst::Compute { op, dst, args } if args.len() == op.operands().len() => {
                op.encode(&mut code);
                dst.encode(&mut code);
                args.iter().for_each(|arg| arg.encode(&mut code));
            }
            _ => inst.encode_by_table(&mut code),
        }
    }
    code
}
