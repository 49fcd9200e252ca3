//! The kinds of operand, and how each is encoded: numbers as LEB128, lists behind their length.

use smallvec::SmallVec;

use super::{AtomicOp, Op};

/// An index into a task's registers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Reg(pub u32);

impl Reg {
    pub const fn index(self) -> usize {
        self.0 as usize
    }
}

pub type Regs = SmallVec<[Reg; 4]>;

pub(super) trait Operand: Sized {
    fn encode(&self, code: &mut Vec<u8>);
    fn decode(code: &mut &[u8]) -> Option<Self>;

    fn registers(&self) -> &[Reg] {
        &[]
    }

    fn registers_mut(&mut self) -> &mut [Reg] {
        &mut []
    }
}

impl Operand for u32 {
    fn encode(&self, code: &mut Vec<u8>) {
        leb128::write::unsigned(code, u64::from(*self)).expect("writing to a vector succeeds");
    }

    fn decode(code: &mut &[u8]) -> Option<Self> {
        leb128::read::unsigned(code).ok()?.try_into().ok()
    }
}

impl Operand for Reg {
    fn encode(&self, code: &mut Vec<u8>) {
        self.0.encode(code);
    }

    fn decode(code: &mut &[u8]) -> Option<Self> {
        u32::decode(code).map(Reg)
    }

    fn registers(&self) -> &[Reg] {
        std::slice::from_ref(self)
    }

    fn registers_mut(&mut self) -> &mut [Reg] {
        std::slice::from_mut(self)
    }
}

impl Operand for Option<Reg> {
    fn encode(&self, code: &mut Vec<u8>) {
        self.map_or(0, |reg| reg.0 + 1).encode(code);
    }

    fn decode(code: &mut &[u8]) -> Option<Self> {
        Some(u32::decode(code)?.checked_sub(1).map(Reg))
    }

    fn registers(&self) -> &[Reg] {
        self.as_slice()
    }

    fn registers_mut(&mut self) -> &mut [Reg] {
        self.as_mut_slice()
    }
}

impl Operand for Regs {
    fn encode(&self, code: &mut Vec<u8>) {
        (self.len() as u32).encode(code);
        self.iter().for_each(|reg| reg.encode(code));
    }

    fn decode(code: &mut &[u8]) -> Option<Self> {
        (0..u32::decode(code)?).map(|_| Reg::decode(code)).collect()
    }

    fn registers(&self) -> &[Reg] {
        self
    }

    fn registers_mut(&mut self) -> &mut [Reg] {
        self
    }
}

macro_rules! listed_operands {
    ($($listed:ty),*) => {$(
        impl Operand for $listed {
            fn encode(&self, code: &mut Vec<u8>) {
                code.push(*self as u8);
            }

            fn decode(code: &mut &[u8]) -> Option<Self> {
                Self::ALL.get(usize::from(*code.split_off_first()?)).copied()
            }
        }
    )*};
}

listed_operands!(Op, AtomicOp, super::Cause, crate::ScalarType);
