//! What a load, store or atomic touches, and how atomics and reductions combine values.

use smallvec::SmallVec;

use crate::{Scalar, ScalarType};

/// A strided array of elements inside a slot. The instruction gives an index for each axis, and component `c`
/// of its element lies at byte `components[c] + Σ index × stride`.
///
/// The verifier proves that indices within their extents stay inside the slot, and that every address is
/// aligned. Each index is checked when the instruction runs: with one out of range, a read gives zero, a
/// write is dropped, and the access is reported.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Access {
    pub slot: u32,
    /// In a sparse tree, the type of the block that the array lies in, unless that is the root. The instruction
    /// then gives a link after its indices: a register that only a load of such a link, or an `Activate`, has
    /// written. If the link is inactive, a read gives zero and a write is dropped, with no report.
    pub block: Option<u32>,
    pub cell: ScalarType,
    pub axes: SmallVec<[Axis; 3]>,
    pub components: SmallVec<[u64; 4]>,
    /// A guess that varying indices will mostly address neighbouring elements, as inside a wrap or a clamp.
    pub likely_contiguous: bool,
    pub site: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Axis {
    /// At most `i32::MAX`, so that one unsigned comparison checks an index.
    pub extent: u32,
    /// In bytes.
    pub stride: u64,
}

impl Access {
    /// How many registers an instruction gives to address an element.
    pub fn index_count(&self) -> usize {
        self.axes.len() + usize::from(self.block.is_some())
    }

    /// Whether the components follow each other in memory with no gap.
    pub fn is_packed(&self) -> bool {
        self.components.windows(2).all(|pair| pair[1] == pair[0] + self.cell.size() as u64)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum AtomicOp {
    Add,
    Mul,
    /// For floats, a NaN on either side gives the other, and two zeros give the old one.
    Min,
    Max,
    And,
    Or,
    Xor,
    Exchange,
    /// Writes the value if the cell equals the guard. Floats are compared as numbers.
    CompareExchange,
    /// Replaces the bits that are set in the guard.
    SetBits,
    /// Adds within the run of bits that are set in the guard, and drops the carry out of it.
    AddBits,
}

impl AtomicOp {
    pub const ALL: [Self; 11] = {
        use AtomicOp::*;
        [Add, Mul, Min, Max, And, Or, Xor, Exchange, CompareExchange, SetBits, AddBits]
    };
    /// Those that are associative and have an identity, so that a reduction can use them.
    pub const REDUCING: [Self; 7] = [Self::Add, Self::Mul, Self::Min, Self::Max, Self::And, Self::Or, Self::Xor];

    pub const fn name(self) -> &'static str {
        ["add", "mul", "min", "max", "and", "or", "xor", "exchange", "cas", "set_bits", "add_bits"][self as usize]
    }

    pub const fn accepts(self, ty: ScalarType) -> bool {
        match self {
            Self::And | Self::Or | Self::Xor => !ty.is_float(),
            Self::SetBits | Self::AddBits => {
                matches!(ty, ScalarType::U8 | ScalarType::U16 | ScalarType::U32 | ScalarType::U64)
            }
            _ => true,
        }
    }

    pub const fn reduces(self) -> bool {
        (self as usize) < Self::REDUCING.len()
    }

    /// Whether an integer cell ends up the same in whichever order it is updated.
    pub const fn commutes(self) -> bool {
        self.reduces() || matches!(self, Self::AddBits)
    }

    /// Whether it has a second operand, its *guard*, which follows the value. It then updates a single cell.
    pub const fn is_guarded(self) -> bool {
        matches!(self, Self::CompareExchange | Self::SetBits | Self::AddBits)
    }

    /// The reference semantics: the cell's new value. An op with no guard ignores that.
    #[inline]
    pub fn update(self, old: Scalar, value: Scalar, guard: Scalar) -> Scalar {
        let ty = old.ty();
        let under_guard = |new: i128| Scalar::from_int(ty, old.to_int() & !guard.to_int() | new & guard.to_int());
        match self {
            Self::Exchange => value,
            Self::CompareExchange => {
                let is_equal = if ty.is_float() { old.to_float() == guard.to_float() } else { old == guard };
                if is_equal { value } else { old }
            }
            Self::SetBits => under_guard(value.to_int()),
            Self::AddBits => under_guard(old.to_int() + value.to_int()),
            _ => self.apply(old, value),
        }
    }

    /// As [`Self::update`], for an op that reduces.
    #[inline]
    pub fn apply(self, old: Scalar, value: Scalar) -> Scalar {
        let ty = old.ty();
        if ty.is_float() {
            // Rounding a sum or product of two f32 twice, through f64, gives the same as rounding once.
            let (old, value) = (old.to_float(), value.to_float());
            let new = match self {
                Self::Add => old + value,
                Self::Mul => old * value,
                Self::Min if value < old || old.is_nan() => value,
                Self::Max if value > old || old.is_nan() => value,
                _ => old,
            };
            return Scalar::from_float(ty, new);
        }
        let (old, value) = (old.to_int(), value.to_int());
        let new = match self {
            Self::Add => old + value,
            Self::Mul => old.wrapping_mul(value),
            Self::Min => old.min(value),
            Self::Max => old.max(value),
            Self::And => old & value,
            Self::Or => old | value,
            Self::Xor => old ^ value,
            _ => unreachable!("{self:?} does not reduce"),
        };
        Scalar::from_int(ty, if ty == ScalarType::U1 { new & 1 } else { new })
    }

    /// The value that changes no cell.
    pub fn identity(self, ty: ScalarType) -> Scalar {
        let (least, greatest) = ty.int_range();
        let (float, int) = match self {
            Self::Add | Self::Or | Self::Xor => (-0.0, 0),
            Self::Mul => (1.0, 1),
            Self::Min => (f64::NAN, greatest),
            Self::Max => (f64::NAN, least),
            Self::And => (0.0, -1),
            _ => unreachable!("{self:?} does not reduce"),
        };
        if ty.is_float() { Scalar::from_float(ty, float) } else { Scalar::from_int(ty, int) }
    }
}
