//! The instructions of the machine IR. Each is one machine instruction, or a few that use only scratch registers.

use std::fmt;

use super::forms::Form;
use super::transfer::{Mode, Structure, Transfer};
use crate::mir::{self, Logic};
use crate::target::Call;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Opcode {
    Plain {
        form: Form,
        wide: bool,
        immediate: u64,
    },
    /// A pointer, or with no operand the stack frame, plus some bytes.
    Displace(i32),
    /// Gives a boolean. The operands are those of the condition.
    Set(Condition),
    /// Gives the third operand if the condition on the first two holds, and otherwise the fourth.
    Choose(Condition),
    Branch(Condition),
    /// The operands are a base and an index.
    Load(Transfer, Mode),
    /// The operands are a base, an index and the value.
    Store(Transfer, Mode),
    /// Reads one cell from a pointer: into a lane of the second operand, or into every lane.
    LoadCell(Structure),
    /// Writes a lane of the second operand to a pointer.
    StoreCell(Structure),
    /// Reads from a pointer into the stage.
    LoadStage(Structure),
    StoreStage(Structure),
    /// Gives the register of the stage that has this number.
    Unstage(u8),
    Stage(u8),
    /// The operands are a pointer, the expected value and the new one.
    CompareAndSwap {
        size: u8,
    },
    /// The operands are a pointer and the value.
    FetchAdd {
        size: u8,
    },
    CallReference {
        position: u32,
        operands: i32,
        lanes: u8,
    },
    Call(Call),
    Exit(u8),
}

impl mir::Opcode for Opcode {
    /// An operand that would have to be copied first may as well be loaded to where it is wanted.
    fn memory_operands(self) -> u8 {
        match self {
            Self::Plain { form, .. } if form.accumulates() => 1 << 2,
            Self::Stage(_) => 1,
            _ => 0,
        }
    }

    fn overwritten_operand(self) -> Option<usize> {
        matches!(self, Self::Plain { form, .. } if form.accumulates()).then_some(2)
    }

    fn logic(self) -> Option<Logic<Self>> {
        Some(match self {
            Self::Set(condition) => Logic::Comparison(Self::Branch(condition)),
            Self::Plain { form: Form::And, wide: false, .. } => Logic::And,
            Self::Plain { form: Form::Orr, wide: false, .. } => Logic::Or,
            Self::Plain { form: Form::Not, .. } => Logic::Not,
            _ => return None,
        })
    }

    const IF_NONZERO: Self =
        Self::Branch(Condition { source: Source::Ints { wide: false, immediate: Some(0) }, code: Code::NOT_EQUAL });

    fn opposite(self) -> Self {
        let Self::Branch(condition) = self else { unreachable!("only a branch has an opposite") };
        Self::Branch(Condition { code: condition.code.is(false), ..condition })
    }

    fn is_call(self) -> bool {
        matches!(self, Self::Call(_))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Condition {
    pub source: Source,
    pub code: Code,
}

/// What is compared. All but the first two compare something with zero.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Source {
    Ints {
        wide: bool,
        immediate: Option<i16>,
    },
    Floats {
        wide: bool,
    },
    SetLanes,
    ClearLanes,
    /// The lanes that are set in the first mask and clear in the second.
    LanesOutside,
    /// At this offset from the operand.
    Byte(i32),
}

/// A condition on the flags, by the hardware's number.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Code(pub u8);

impl fmt::Debug for Code {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(
            ["eq", "ne", "hs", "lo", "mi", "pl", "vs", "vc", "hi", "ls", "ge", "lt", "gt", "le"][usize::from(self.0)],
        )
    }
}

impl Code {
    pub const EQUAL: Self = Self(0);
    pub const NOT_EQUAL: Self = Self(1);
    pub const NOT_LOWER: Self = Self(2);
    pub const LOWER: Self = Self(3);
    pub const MINUS: Self = Self(4);
    pub const NOT_MINUS: Self = Self(5);
    pub const HIGHER: Self = Self(8);
    pub const NOT_HIGHER: Self = Self(9);
    pub const NOT_LESS: Self = Self(10);
    pub const LESS: Self = Self(11);
    pub const GREATER: Self = Self(12);
    pub const NOT_GREATER: Self = Self(13);

    /// This code, or its negation.
    pub fn is(self, answer: bool) -> Self {
        Self(self.0 ^ u8::from(!answer))
    }
}

/// Expands `$emit!(name)` for the assembler's name of a [`Code`].
macro_rules! with_code {
    ($code:expr, $emit:ident) => {
        match $code {
            Code::EQUAL => $emit!(eq),
            Code::NOT_EQUAL => $emit!(ne),
            Code::NOT_LOWER => $emit!(hs),
            Code::LOWER => $emit!(lo),
            Code::MINUS => $emit!(mi),
            Code::NOT_MINUS => $emit!(pl),
            Code::HIGHER => $emit!(hi),
            Code::NOT_HIGHER => $emit!(ls),
            Code::NOT_LESS => $emit!(ge),
            Code::LESS => $emit!(lt),
            Code::GREATER => $emit!(gt),
            Code::NOT_GREATER => $emit!(le),
            _ => unreachable!("the codes are closed under negation"),
        }
    };
}

pub(super) use with_code;
