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
}

impl AtomicOp {
    pub const ALL: [Self; 7] = [Self::Add, Self::Mul, Self::Min, Self::Max, Self::And, Self::Or, Self::Xor];

    pub const fn name(self) -> &'static str {
        ["add", "mul", "min", "max", "and", "or", "xor"][self as usize]
    }

    pub const fn accepts(self, ty: ScalarType) -> bool {
        !(ty.is_float() && matches!(self, Self::And | Self::Or | Self::Xor))
    }

    /// The reference semantics: the cell's new value.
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
        };
        if ty.is_float() { Scalar::from_float(ty, float) } else { Scalar::from_int(ty, int) }
    }
}
