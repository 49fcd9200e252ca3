//! The machine IR: a list of a target's instructions on virtual registers, between labels and jumps.
//!
//! Most registers are written once. The others, *variables*, are written only by `Copy`. Jumps go forward, or
//! back to the start of an enclosing loop. Rare paths stand in *cold regions* at the place where they are
//! needed, which keeps lifetimes simple, and are moved out of line when they are encoded.

mod builder;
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
    /// A bit for each operand that the instruction can read from memory. One at most will be there.
    fn memory_operands(self) -> u8;

    /// The operand that the instruction works on in place. The result may share no other operand's register.
    fn overwritten_operand(self) -> Option<usize> {
        None
    }

    /// Whether no register keeps its value.
    fn is_call(self) -> bool;

    /// One instruction that does the work of `outer` and of `inner`, which makes its operand `number`.
    /// It stands where `outer` does, so `inner` must not read memory.
    fn fuse(_outer: Operation<Self>, _number: usize, _inner: Operation<Self>) -> Option<Operation<Self>> {
        None
    }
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
