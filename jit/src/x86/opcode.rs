//! The instructions of the machine IR. An instruction that touches memory has its base and index as the third and
//! fourth operand.

use std::fmt;

use super::avx512;
use super::vex::Vex;
use crate::mir::{self, Logic, Operation};
use crate::target::{Address, Call};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Opcode {
    /// The immediate stands for the second operand.
    Arithmetic {
        op: Arithmetic,
        wide: bool,
        immediate: Option<i32>,
    },
    Shift {
        op: Shift,
        wide: bool,
        count: u8,
    },
    Count(Count),
    /// Clears the upper half.
    Truncate,
    SignExtend,
    /// Gives zero for a zero divisor, and wraps.
    Divide {
        signed: bool,
        wide: bool,
    },
    /// The upper half of the product of two unsigned 64-bit integers.
    MultiplyHigh,
    /// Gives a boolean.
    Set(Condition),
    /// Gives the third operand if the condition holds, and otherwise the fourth.
    Choose(Condition),
    Branch(Condition),
    Load {
        size: u8,
        signed: bool,
        at: Offset,
    },
    Store {
        size: u8,
        immediate: Option<i32>,
        at: Offset,
    },
    CompareAndSwap(u8, Offset),
    FetchAdd(u8, Offset),
    Vex(Vex, u8),
    /// With memory in place of the operand that may be.
    VexMemory(Vex, u8, Offset),
    /// The form of this `vfmadd132` row, or of the two after it, that needs the fewest moves.
    Fma(Vex),
    /// The third operand is a mask register.
    Masked(Vex, u8, Masking),
    /// The second operand is a mask register. A load gives zero in the other lanes.
    MaskedMemory(Vex, Offset),
    /// Picks words of the first and third operand by the indices in the second.
    PermuteTwo,
    CallReference {
        position: u32,
        operands: i32,
        lanes: u8,
    },
    Call(Call),
    StackPointer,
    Exit(u8),
}

/// What becomes of the lanes outside the mask.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Masking {
    Zero,
    /// They come from the fourth operand.
    Merge,
    /// The instruction says, as a comparison and a blend do.
    Own,
}

/// The discriminants of all but `Mul` are the opcode extensions.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Arithmetic {
    Add = 0,
    Or = 1,
    And = 4,
    Sub = 5,
    Xor = 6,
    Compare = 7,
    Mul = 8,
}

/// The discriminants are the opcode extensions.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Shift {
    Left = 4,
    Right = 5,
    RightSigned = 7,
}

/// The discriminants are the opcodes. All work on 32 bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Count {
    Ones = 0xB8,
    TrailingZeros = 0xBC,
    LeadingZeros = 0xBD,
}

/// The constant part of an address.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Offset {
    pub scale: u8,
    pub bytes: i32,
}

impl From<Address> for Offset {
    fn from(address: Address) -> Self {
        Self { scale: address.scale, bytes: address.offset }
    }
}

/// An instruction that sets flags from the first two operands, and the flags that are asked for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Condition {
    pub source: Flags,
    pub code: Code,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Flags {
    Compare {
        wide: bool,
        immediate: Option<i32>,
    },
    Vex(Vex),
    /// Compares a byte in memory with zero.
    Byte(i32),
}

/// A condition code.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Code(pub u8);

impl fmt::Debug for Code {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(
            ["o", "no", "b", "ae", "e", "ne", "be", "a", "s", "ns", "p", "np", "l", "ge", "le", "g"]
                [usize::from(self.0)],
        )
    }
}

impl Code {
    pub const BELOW: Self = Self(2);
    pub const NOT_BELOW: Self = Self(3);
    pub const EQUAL: Self = Self(4);
    pub const NOT_EQUAL: Self = Self(5);
    pub const NOT_ABOVE: Self = Self(6);
    pub const ABOVE: Self = Self(7);
    pub const LESS: Self = Self(12);
    pub const NOT_LESS: Self = Self(13);
    pub const NOT_GREATER: Self = Self(14);
    pub const GREATER: Self = Self(15);

    /// Itself if `holds`, and otherwise its negation.
    pub fn is(self, holds: bool) -> Self {
        Self(self.0 ^ u8::from(!holds))
    }
}

impl Condition {
    fn memory_operands(self) -> u8 {
        match self.source {
            Flags::Compare { .. } => 0b11,
            Flags::Vex(row) => row.memory_operands() << 1,
            Flags::Byte(_) => 0,
        }
    }
}

impl Opcode {
    /// The row that reads a vector operand which is left in memory.
    pub fn vector_row(self) -> Option<Vex> {
        match self {
            Self::Vex(row, _) | Self::Masked(row, ..) | Self::Fma(row) => Some(row),
            Self::PermuteTwo => Some(Vex::Permt2d),
            _ => None,
        }
    }
}

impl mir::Opcode for Opcode {
    fn memory_operands(self) -> u8 {
        match self {
            Self::Arithmetic { .. } | Self::Divide { .. } | Self::MultiplyHigh => 0b11,
            Self::Shift { .. } | Self::Count(_) | Self::Truncate | Self::SignExtend => 0b1,
            Self::Set(condition) | Self::Branch(condition) => condition.memory_operands(),
            Self::Choose(condition) => condition.memory_operands() | 0b1100,
            Self::Vex(row, _) | Self::Masked(row, ..) => row.memory_operands(),
            Self::Fma(_) => 0b111,
            Self::PermuteTwo => 0b100,
            Self::Load { .. }
            | Self::Store { .. }
            | Self::CompareAndSwap(..)
            | Self::FetchAdd(..)
            | Self::VexMemory(..)
            | Self::MaskedMemory(..)
            | Self::CallReference { .. }
            | Self::Call(_)
            | Self::StackPointer
            | Self::Exit(_) => 0,
        }
    }

    fn overwritten_operand(self) -> Option<usize> {
        match self {
            Self::Masked(_, _, Masking::Merge) => Some(3),
            Self::PermuteTwo => Some(0),
            _ => None,
        }
    }

    fn is_call(self) -> bool {
        matches!(self, Self::Call(_))
    }

    fn logic(self) -> Option<Logic<Self>> {
        Some(match self {
            Self::Set(condition) => Logic::Comparison(Self::Branch(condition)),
            Self::Arithmetic { op: Arithmetic::And, wide: false, immediate: None } => Logic::And,
            Self::Arithmetic { op: Arithmetic::Or, wide: false, immediate: None } => Logic::Or,
            Self::Arithmetic { op: Arithmetic::Xor, wide: false, immediate: Some(-1) } => Logic::Not,
            _ => return None,
        })
    }

    const IF_NONZERO: Self =
        Self::Branch(Condition { source: Flags::Compare { wide: false, immediate: Some(0) }, code: Code::NOT_EQUAL });

    fn opposite(self) -> Self {
        let Self::Branch(condition) = self else { unreachable!("only a branch has an opposite") };
        Self::Branch(Condition { code: condition.code.is(false), ..condition })
    }

    fn fuse(outer: Operation<Self>, number: usize, inner: Operation<Self>) -> Option<Operation<Self>> {
        avx512::fuse(outer, number, inner)
    }
}
