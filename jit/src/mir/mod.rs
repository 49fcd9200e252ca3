//! The machine IR: a list of a target's instructions on virtual registers, between labels and jumps.
//!
//! Most registers are written once. The others, *variables*, are written only by `Copy`. Jumps go forward, or
//! back to the start of an enclosing loop. Rare paths stand in *cold regions* at the place where they are
//! needed, which keeps lifetimes simple, and are moved out of line when they are encoded.

mod builder;
mod conditions;
mod jumps;
mod simplify;
mod text;

pub use builder::{Builder, Scope};

use std::fmt::Debug;
use std::hash::Hash;

use fajin_vm::bytecode::Ty;
use smallvec::SmallVec;

use crate::Origin;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct VReg(pub u32);

impl VReg {
    pub const NONE: Self = Self(u32::MAX);

    pub fn index(self) -> usize {
        self.0 as usize
    }

    pub fn exists(self) -> bool {
        self != Self::NONE
    }
}

/// The registers that hold one value: one for a scalar or a vector of 32-bit lanes, two for 64-bit lanes.
#[derive(Clone, Copy, PartialEq)]
pub struct Parts(pub [VReg; 2]);

impl Parts {
    pub const NONE: Self = Self([VReg::NONE; 2]);

    /// The only part, or the one with the first lanes.
    pub fn low(self) -> VReg {
        self.0[0]
    }

    pub fn iter(self) -> impl Iterator<Item = VReg> {
        self.0.into_iter().filter(|part| part.exists())
    }

    pub fn map(self, mut change: impl FnMut(VReg) -> VReg) -> Self {
        Self(self.0.map(|part| if part.exists() { change(part) } else { part }))
    }

    /// A vector of this type whose parts are all alike.
    pub fn repeat(ty: Ty, part: VReg) -> Self {
        if ty.size() == 8 { Self([part; 2]) } else { part.into() }
    }
}

impl From<VReg> for Parts {
    fn from(only: VReg) -> Self {
        Self([only, VReg::NONE])
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Bank {
    Int,
    Vector,
    /// A bit for each lane. A target that keeps masks in vectors has no such registers.
    Mask,
}

impl Bank {
    pub const ALL: [Self; 3] = [Self::Int, Self::Vector, Self::Mask];

    pub fn of_scalar(ty: Ty) -> Self {
        if matches!(ty, Ty::F32 | Ty::F64) { Self::Vector } else { Self::Int }
    }
}

/// The content of a register that no instruction writes. The allocator loads it wherever it is wanted.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Constant {
    Int(u64),
    /// A vector that repeats these 64 bits.
    Repeated(u64),
    Lanes(SmallVec<[u32; 8]>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Label(pub u32);

/// A target's instruction, without its registers.
pub trait Opcode: Copy + Debug + Eq + Hash {
    /// The branch that jumps unless its 32-bit operand is zero.
    const IF_NONZERO: Self;

    /// A bit for each operand that the instruction can read from memory. One at most will be there.
    fn memory_operands(self) -> u8;

    /// The operand that the instruction works on in place. The result may share no other operand's register.
    fn overwritten_operand(self) -> Option<usize> {
        None
    }

    /// Whether no register keeps its value.
    fn is_call(self) -> bool;

    fn logic(self) -> Option<Logic<Self>>;

    /// The branch that jumps exactly when this one does not.
    fn opposite(self) -> Self;

    /// One instruction that does the work of `outer` and of `inner`, which makes its operand `number`.
    /// It stands where `outer` does, so `inner` must not read memory.
    fn fuse(_outer: Operation<Self>, _number: usize, _inner: Operation<Self>) -> Option<Operation<Self>> {
        None
    }
}

/// What an instruction on 32-bit scalars does, if a branch on its result could do without it.
#[derive(Clone, Copy)]
pub enum Logic<O> {
    /// It gives a boolean. This branch, on the same operands, jumps if that would be set.
    Comparison(O),
    And,
    Or,
    Not,
}

/// An opcode with its operands.
pub type Operation<O> = (O, [VReg; 4]);

#[derive(Clone, Copy)]
pub struct Inst<O> {
    pub kind: Kind<O>,
    pub result: VReg,
    pub operands: [VReg; 4],
}

#[derive(Clone, Copy)]
pub enum Kind<O> {
    /// Is dropped if nothing reads its result.
    Value(O),
    Effect(O),
    Copy,
    /// Starts a variable's life, with whatever its stack slot holds.
    Declare,
    Branch(O, Label),
    Jump(Label),
    Bind(Label),
    /// Binds the label that the loop jumps back to. Only the instruction before leads here from outside.
    Loop(Label),
    EndLoop,
    /// Control skips the region and enters it only by this label. It leaves by a jump.
    Cold(Label),
    EndCold,
}

#[derive(Clone, Copy)]
pub struct VRegInfo {
    pub bank: Bank,
    /// Its number in [`Function::constants`].
    pub constant: Option<u32>,
}

pub struct Function<O> {
    pub insts: Vec<Inst<O>>,
    /// By instruction. Empty unless the function is made for a listing.
    pub origins: Vec<Origin>,
    pub vregs: Vec<VRegInfo>,
    pub constants: Vec<Constant>,
    pub labels: u32,
    /// How much of the stack frame the instructions address. Spill slots go after it.
    pub frame_bytes: u32,
}

impl<O> Inst<O> {
    fn control(kind: Kind<O>, operands: [VReg; 4]) -> Self {
        Self { kind, result: VReg::NONE, operands }
    }

    fn bare(kind: Kind<O>) -> Self {
        Self::control(kind, [VReg::NONE; 4])
    }

    fn reads(&self) -> impl Iterator<Item = VReg> + use<O> {
        self.operands.into_iter().filter(|vreg| vreg.exists())
    }
}

impl<O: Copy> Function<O> {
    fn new_label(&mut self) -> Label {
        self.labels += 1;
        Label(self.labels - 1)
    }

    /// Puts each instruction after the one at its position, whose origin it takes. Those at one place keep their order.
    fn insert(&mut self, mut added: Vec<(usize, Inst<O>)>) {
        fajin_vm::sorting::sort_by_key(&mut added, |&(position, _)| position);
        spread(&mut self.insts, added.iter().map(|&(position, inst)| (position, Some(inst))));
        if !self.origins.is_empty() {
            spread(&mut self.origins, added.iter().map(|&(position, _)| (position, None)));
        }
    }

    fn retain(&mut self, is_kept: &[bool]) {
        let (mut for_insts, mut for_origins) = (is_kept.iter(), is_kept.iter());
        self.insts.retain(|_| for_insts.next() == Some(&true));
        self.origins.retain(|_| for_origins.next() == Some(&true));
    }
}

/// Inserts items after these positions, which ascend. `None` repeats the item that is there.
fn spread<T: Copy>(list: &mut Vec<T>, added: impl DoubleEndedIterator<Item = (usize, Option<T>)> + ExactSizeIterator) {
    let mut end = list.len();
    list.resize(end + added.len(), list[0]);
    for (earlier, (position, item)) in added.enumerate().rev() {
        list.copy_within(position + 1..end, position + earlier + 2);
        list[position + earlier + 1] = item.unwrap_or(list[position]);
        end = position + 1;
    }
}
