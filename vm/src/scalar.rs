//! The language's scalar types, and values of them as the host passes them to and from kernels.

use std::fmt;

use half::f16;

/// The type of a field's cell, a kernel's argument or a staged value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ScalarType {
    U1,
    I8,
    I16,
    I32,
    I64,
    U8,
    U16,
    U32,
    U64,
    F16,
    F32,
    F64,
}

impl ScalarType {
    pub const ALL: [Self; 12] = {
        use ScalarType::*;
        [U1, I8, I16, I32, I64, U8, U16, U32, U64, F16, F32, F64]
    };

    pub const fn name(self) -> &'static str {
        ["u1", "i8", "i16", "i32", "i64", "u8", "u16", "u32", "u64", "f16", "f32", "f64"][self as usize]
    }

    pub const fn bits(self) -> u32 {
        match self {
            Self::U1 => 1,
            Self::I8 | Self::U8 => 8,
            Self::I16 | Self::U16 | Self::F16 => 16,
            Self::I32 | Self::U32 | Self::F32 => 32,
            Self::I64 | Self::U64 | Self::F64 => 64,
        }
    }

    /// Bytes in memory, which is also the alignment. A `u1` is a byte that is zero or not.
    pub const fn size(self) -> usize {
        self.bits().div_ceil(8) as usize
    }

    pub const fn is_float(self) -> bool {
        matches!(self, Self::F16 | Self::F32 | Self::F64)
    }

    /// True for the signed integers only.
    pub const fn is_signed(self) -> bool {
        matches!(self, Self::I8 | Self::I16 | Self::I32 | Self::I64)
    }

    /// The least and greatest value of an integer type.
    pub const fn int_range(self) -> (i128, i128) {
        if self.is_signed() {
            (-(1 << (self.bits() - 1)), (1 << (self.bits() - 1)) - 1)
        } else {
            (0, (1 << self.bits()) - 1)
        }
    }

    /// The type in which an operation on both is done: floats win, then width, then unsigned.
    pub fn promote(self, other: Self) -> Self {
        std::cmp::max_by_key(self, other, |ty| (ty.is_float(), ty.bits(), !ty.is_signed()))
    }
}

impl fmt::Display for ScalarType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

/// A typed value. Two are equal when their types and bits are.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Scalar {
    ty: ScalarType,
    word: u64,
}

impl Scalar {
    /// Converts as a kernel's cast does: wraps to an integer type, rounds to a float, tests for `u1`.
    #[inline]
    pub fn from_int(ty: ScalarType, value: i128) -> Self {
        let word = match ty {
            ScalarType::U1 => u64::from(value != 0) * u64::from(u32::MAX),
            ScalarType::I8 => u64::from(value as i8 as u32),
            ScalarType::I16 => u64::from(value as i16 as u32),
            ScalarType::U8 => u64::from(value as u8),
            ScalarType::U16 => u64::from(value as u16),
            ScalarType::I32 | ScalarType::U32 => u64::from(value as u32),
            ScalarType::I64 | ScalarType::U64 => value as u64,
            ScalarType::F32 => u64::from((value as f32).to_bits()),
            ScalarType::F16 | ScalarType::F64 => return Self::from_float(ty, value as f64),
        };
        Self { ty, word }
    }

    /// Converts as a kernel's cast does. To an integer it truncates and saturates, and NaN gives zero;
    /// 8-bit and 16-bit types saturate as `i32` and then wrap.
    #[inline]
    pub fn from_float(ty: ScalarType, value: f64) -> Self {
        let word = match ty {
            ScalarType::F16 => u64::from(f16::from_f32(value as f32).to_f32().to_bits()),
            ScalarType::F32 => u64::from((value as f32).to_bits()),
            ScalarType::F64 => value.to_bits(),
            ScalarType::U1 => return Self::from_int(ty, i128::from(value != 0.0)),
            ScalarType::U32 => u64::from(value as u32),
            ScalarType::I64 => value as i64 as u64,
            ScalarType::U64 => value as u64,
            _ => return Self::from_int(ty, i128::from(value as i32)),
        };
        Self { ty, word }
    }

    /// Reads a register or frame word. See [`Scalar::word`].
    #[inline]
    pub fn from_word(ty: ScalarType, word: u64) -> Self {
        Self { ty, word: if ty.bits() == 64 { word } else { u64::from(word as u32) } }
    }

    /// Reads the low `ty.size()` bytes of `bits` as a cell in memory.
    #[inline]
    pub fn from_memory(ty: ScalarType, bits: u64) -> Self {
        match ty {
            ScalarType::U1 => Self::from_int(ty, i128::from(bits as u8)),
            ScalarType::F16 => Self::from_float(ty, f16::from_bits(bits as u16).to_f64()),
            ScalarType::F32 | ScalarType::F64 => Self::from_word(ty, bits),
            _ => Self::from_int(ty, i128::from(bits)),
        }
    }

    #[inline]
    pub fn ty(self) -> ScalarType {
        self.ty
    }

    /// The value as a register holds it. Types of up to 32 bits use the low half: narrow integers are
    /// extended by their sign, `f16` is widened to `f32`, and a true `u1` is all ones.
    #[inline]
    pub fn word(self) -> u64 {
        self.word
    }

    /// The value as a cell holds it, in the low `ty.size()` bytes.
    #[inline]
    pub fn memory_bits(self) -> u64 {
        match self.ty {
            ScalarType::U1 => self.word & 1,
            ScalarType::F16 => u64::from(f16::from_f32(f32::from_bits(self.word as u32)).to_bits()),
            _ => self.word,
        }
    }

    /// An integer's exact value; a float is truncated.
    #[inline]
    pub fn to_int(self) -> i128 {
        match self.ty {
            ScalarType::U1 => i128::from(self.word != 0),
            ScalarType::I8 | ScalarType::I16 | ScalarType::I32 => i128::from(self.word as i32),
            ScalarType::I64 => i128::from(self.word as i64),
            ty if ty.is_float() => self.to_float() as i128,
            _ => i128::from(self.word),
        }
    }

    #[inline]
    pub fn to_float(self) -> f64 {
        match self.ty {
            ScalarType::F16 | ScalarType::F32 => f64::from(f32::from_bits(self.word as u32)),
            ScalarType::F64 => f64::from_bits(self.word),
            _ => self.to_int() as f64,
        }
    }

    pub fn cast(self, ty: ScalarType) -> Self {
        if self.ty.is_float() { Self::from_float(ty, self.to_float()) } else { Self::from_int(ty, self.to_int()) }
    }
}

impl fmt::Debug for Scalar {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.ty.is_float() {
            write!(f, "{}({:?})", self.ty, self.to_float())
        } else {
            write!(f, "{}({})", self.ty, self.to_int())
        }
    }
}
