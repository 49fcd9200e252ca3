//! Quantised scalars, which take only some bits of a *word*.
//!
//! ```text
//! int(5), fixed(11)              | unused | 11 digits | 5 digits |
//! float(exp=5, frac=11)          | unused | sign | 5 of exponent | 10 digits |
//! two floats, sharing exponent   | unused | sign | digits | sign | digits | exponent |
//! an array of int(7)             | unused | cell 3 | cell 2 | cell 1 | cell 0 |
//! ```

mod codec;

use std::fmt;
use std::sync::Arc;

use codec::Numbers;
pub use codec::{Calculator, Encoded};

use crate::bytecode::AtomicOp;
use crate::{Scalar, ScalarType};

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum PackingError {
    #[error("`{what}` must be from {least} to {most}, not {found}")]
    Width { what: &'static str, least: i64, most: i64, found: i64 },
    #[error("this quantised type is computed in {wanted}, not in {found}")]
    Compute { wanted: &'static str, found: ScalarType },
    #[error("the scale of a fixed-point type must be a positive number that {1} can hold, not {0:?}")]
    Scale(f64, ScalarType),
    #[error("`max_num_bits` must be 8, 16, 32 or 64, not {0}")]
    WordSize(i64),
    #[error("{wanted} bits do not fit in a word of {word}")]
    Overflow { wanted: u128, word: u32 },
    #[error("only quantised floats with exponents of one width can share an exponent")]
    UnlikeExponents,
    #[error("a `quant_array` holds one quantised scalar field, and nothing else")]
    ArrayContents,
}

/// A quantised type: how a number is kept in bits.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Format {
    kind: Kind,
    /// With the sign, and without any exponent.
    digits: u32,
    is_signed: bool,
    compute: ScalarType,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Kind {
    Int,
    Fixed { scale: f64 },
    Float { exponent: u32 },
}

fn width(what: &'static str, found: i64, least: i64, most: i64) -> Result<u32, PackingError> {
    if (least..=most).contains(&found) {
        Ok(found as u32)
    } else {
        Err(PackingError::Width { what, least, most, found })
    }
}

fn computed_in(found: ScalarType, suits: bool, wanted: &'static str) -> Result<ScalarType, PackingError> {
    if suits { Ok(found) } else { Err(PackingError::Compute { wanted, found }) }
}

impl Format {
    /// Whether it can hold each number that the other can.
    pub fn includes(self, other: Self) -> bool {
        let magnitude = |format: Self| format.digits - u32::from(format.is_signed);
        // How many of its own steps make one of the other's.
        let steps = match (self.kind, other.kind) {
            (Kind::Fixed { scale }, Kind::Fixed { scale: coarse }) => coarse / scale,
            (own, other) if own == other => 1.0,
            _ => return false,
        };
        let spare_digits = magnitude(self).checked_sub(magnitude(other));
        self.is_signed >= other.is_signed
            && steps.fract() == 0.0
            && spare_digits.is_some_and(|spare| steps <= f64::from(spare).exp2())
    }

    pub fn int(bits: i64, is_signed: bool, compute: ScalarType) -> Result<Self, PackingError> {
        let compute = computed_in(compute, !compute.is_float(), "an integer type")?;
        Ok(Self { kind: Kind::Int, digits: width("bits", bits, 1, 64)?, is_signed, compute })
    }

    /// An integer times `scale`.
    pub fn fixed(bits: i64, is_signed: bool, scale: f64, compute: ScalarType) -> Result<Self, PackingError> {
        let compute = computed_in(compute, matches!(compute, ScalarType::F32 | ScalarType::F64), "f32 or f64")?;
        let digits = width("bits", bits, 1, 63)?;
        let is_held = |number| Scalar::from_float(compute, number).to_float().is_finite() && number > 0.0;
        if !is_held(scale) || !is_held(scale.recip()) {
            return Err(PackingError::Scale(scale, compute));
        }
        Ok(Self { kind: Kind::Fixed { scale }, digits, is_signed, compute })
    }

    /// The `fraction` includes any sign.
    pub fn float(exponent: i64, fraction: i64, is_signed: bool, compute: ScalarType) -> Result<Self, PackingError> {
        let (compute, sign) = (computed_in(compute, compute == ScalarType::F32, "f32")?, i64::from(is_signed));
        let kind = Kind::Float { exponent: width("exp", exponent, 1, 8)? };
        Ok(Self { kind, digits: width("frac", fraction, 1 + sign, 23 + sign)?, is_signed, compute })
    }

    /// The type of its values once they are read.
    pub fn compute(self) -> ScalarType {
        self.compute
    }

    pub fn is_signed(self) -> bool {
        self.is_signed
    }

    pub fn is_int(self) -> bool {
        self.kind == Kind::Int
    }

    /// Whether adding two of its numbers is adding their bits.
    pub fn is_linear(self) -> bool {
        self.exponent_bits() == 0
    }

    /// What one unit of its bits is worth. None for a float.
    pub fn scale(self) -> Option<f64> {
        match self.kind {
            Kind::Int => Some(1.0),
            Kind::Fixed { scale } => Some(scale),
            Kind::Float { .. } => None,
        }
    }

    /// All that it takes, if it shares no exponent.
    pub fn bits(self) -> u32 {
        self.digits + self.exponent_bits()
    }

    pub fn exponent_bits(self) -> u32 {
        if let Kind::Float { exponent } = self.kind { exponent } else { 0 }
    }
}

impl fmt::Display for Format {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (digits, signed) = (self.digits, if self.is_signed { "" } else { ", signed=False" });
        match self.kind {
            Kind::Int => write!(f, "quant.int({digits}{signed})"),
            Kind::Fixed { scale } => write!(f, "quant.fixed({digits}{signed}, scale={scale:?})"),
            Kind::Float { exponent } => write!(f, "quant.float({exponent}, {digits}{signed})"),
        }
    }
}

/// Which bits of a word each of its members has.
#[derive(Clone, Debug, PartialEq)]
pub struct Word {
    ty: ScalarType,
    members: Vec<Member>,
    used: u32,
}

#[derive(Clone, Copy, Debug, PartialEq)]
struct Member {
    format: Format,
    /// Its lowest bit.
    offset: u32,
    /// The lowest bit of the exponent that it shares.
    shared: Option<u32>,
}

impl Word {
    pub fn new(bits: i64) -> Result<Self, PackingError> {
        let types = [ScalarType::U8, ScalarType::U16, ScalarType::U32, ScalarType::U64];
        let ty = types.into_iter().find(|ty| i64::from(ty.bits()) == bits).ok_or(PackingError::WordSize(bits))?;
        Ok(Self { ty, members: Vec::new(), used: 0 })
    }

    /// After an error the word is as it was.
    pub fn add(&mut self, formats: &[Format], shares_exponent: bool) -> Result<(), PackingError> {
        let exponent = formats.first().filter(|_| shares_exponent).map_or(0, |format| format.exponent_bits());
        if shares_exponent && (exponent == 0 || formats.iter().any(|format| format.exponent_bits() != exponent)) {
            return Err(PackingError::UnlikeExponents);
        }
        let own_bits = |format: &Format| format.bits() - exponent;
        let added: u128 = formats.iter().map(|format| u128::from(own_bits(format))).sum();
        self.check_fits(u128::from(self.used + exponent) + added)?;
        let shared = shares_exponent.then_some(self.used);
        self.used += exponent;
        for format in formats {
            self.members.push(Member { format: *format, offset: self.used, shared });
            self.used += own_bits(format);
        }
        Ok(())
    }

    pub(super) fn check_fits(&self, wanted: u128) -> Result<(), PackingError> {
        let word = self.ty.bits();
        if wanted <= word.into() { Ok(()) } else { Err(PackingError::Overflow { wanted, word }) }
    }

    /// An unsigned integer.
    pub fn ty(&self) -> ScalarType {
        self.ty
    }

    /// The type in which its bits are worked on.
    pub fn working_type(&self) -> ScalarType {
        self.ty.promote(ScalarType::U32)
    }

    pub fn member_count(&self) -> usize {
        self.members.len()
    }

    pub fn format(&self, member: usize) -> Format {
        self.members[member].format
    }

    /// Is the same for the members that share an exponent.
    pub fn shared_exponent(&self, member: usize) -> Option<u32> {
        self.members[member].shared
    }

    /// The members that must be written along with these, because they share an exponent with one of them.
    pub fn companions(&self, given: &[usize]) -> impl Iterator<Item = usize> {
        let shares = move |own: &usize, other: &usize| {
            self.members[*own].shared.is_some() && self.members[*own].shared == self.members[*other].shared
        };
        (0..self.members.len()).filter(move |own| !given.contains(own) && given.iter().any(|other| shares(own, other)))
    }
}

/// Where a quantised field lies in its words.
#[derive(Clone, Debug, PartialEq)]
pub struct Packing {
    pub word: Arc<Word>,
    pub member: usize,
}

impl Packing {
    pub fn format(&self) -> Format {
        self.word.format(self.member)
    }

    /// Its value in a word, in which `place` cells of an array come before it.
    pub(super) fn read(&self, word: Scalar, place: u32) -> Scalar {
        self.word.decode(&mut Numbers, self.lowered(word, place), self.member)
    }

    /// The word once it has the value, and any other members theirs.
    pub(super) fn written(&self, word: Scalar, place: u32, value: Scalar, others: &[(usize, Scalar)]) -> Scalar {
        let mut given = Vec::from_iter(others.iter().copied().filter(|&(member, _)| member != self.member));
        given.push((self.member, value));
        let members = Vec::from_iter(given.iter().map(|&(member, _)| member));
        let unchanged = |member| (member, self.word.decode(&mut Numbers, self.lowered(word, place), member));
        given.extend(self.word.companions(&members).map(unchanged));
        let Encoded { bits, mask } = self.word.encode(&mut Numbers, &given);
        let [bits, mask] = [bits.to_int(), mask.into()]
            .map(|part| Scalar::from_int(word.ty(), part << (place * self.format().bits())));
        AtomicOp::SetBits.update(word, bits, mask)
    }

    /// For a linear format, its bits as an integer. The type that it is computed in may not hold them all.
    #[inline]
    pub(super) fn steps(&self, word: u64, place: u32) -> i64 {
        let Member { format, offset, .. } = self.word.members[self.member];
        let unused = u64::BITS - format.digits;
        let raised = word >> (offset + place * format.digits) << unused;
        if format.is_signed { raised as i64 >> unused } else { (raised >> unused) as i64 }
    }

    /// The inverse of [`Self::steps`]. None if its bits cannot hold so many.
    pub(super) fn with_steps(&self, word: u64, place: u32, steps: i64) -> Option<u64> {
        let Member { format, offset, .. } = self.word.members[self.member];
        let shift = offset + place * format.digits;
        let mask = u64::MAX >> (u64::BITS - format.digits) << shift;
        Some(word & !mask | (steps as u64) << shift & mask).filter(|&word| self.steps(word, place) == steps)
    }

    pub fn shares_an_exponent(&self) -> bool {
        self.word.members[self.member].shared.is_some()
    }

    fn lowered(&self, word: Scalar, place: u32) -> Scalar {
        Scalar::from_int(self.word.working_type(), word.to_int() >> (place * self.format().bits()))
    }
}
