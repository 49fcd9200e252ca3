//! A constant plus whole multiples of unknown integers, and conditions on such a sum.

use smallvec::{SmallVec, smallvec};

/// With these limits, a sum of two forms times two coefficients fits an `i64`.
const LARGEST_COEFFICIENT: i64 = 1 << 28;
const LARGEST_CONSTANT: i64 = 1 << 33;

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct Affine {
    /// Each unknown's number and its coefficient, which is not zero, in ascending order.
    pub terms: SmallVec<[(u32, i64); 2]>,
    pub constant: i64,
}

impl From<i64> for Affine {
    fn from(constant: i64) -> Self {
        Self { terms: SmallVec::new(), constant }
    }
}

impl Affine {
    pub fn of(unknown: u32) -> Self {
        Self { terms: smallvec![(unknown, 1)], constant: 0 }
    }

    pub fn as_constant(&self) -> Option<i64> {
        self.terms.is_empty().then_some(self.constant)
    }

    pub fn coefficient(&self, unknown: u32) -> i64 {
        self.terms.iter().find(|term| term.0 == unknown).map_or(0, |term| term.1)
    }

    pub fn unknowns(&self) -> impl Iterator<Item = u32> {
        self.terms.iter().map(|term| term.0)
    }

    /// Whether arithmetic on it cannot overflow.
    pub fn is_modest(&self) -> bool {
        self.constant.unsigned_abs() <= LARGEST_CONSTANT as u64
            && self.terms.iter().all(|term| Self::is_modest_factor(term.1))
    }

    pub fn is_modest_factor(factor: i64) -> bool {
        factor.unsigned_abs() <= LARGEST_COEFFICIENT as u64
    }

    /// `self + factor * other`
    pub fn plus(&self, factor: i64, other: &Self) -> Self {
        let mut sum = Self { terms: self.terms.clone(), constant: self.constant + factor * other.constant };
        for &(unknown, coefficient) in &other.terms {
            match sum.terms.binary_search_by_key(&unknown, |term| term.0) {
                Ok(at) => sum.terms[at].1 += factor * coefficient,
                Err(at) => sum.terms.insert(at, (unknown, factor * coefficient)),
            }
        }
        sum.terms.retain(|term| term.1 != 0);
        sum
    }

    pub fn minus(&self, other: &Self) -> Self {
        self.plus(-1, other)
    }

    pub fn times(&self, factor: i64) -> Self {
        Self::default().plus(factor, self)
    }

    pub fn offset(&self, by: i64) -> Self {
        Self { terms: self.terms.clone(), constant: self.constant + by }
    }

    pub fn with(&self, unknown: u32, replacement: &Self) -> Self {
        self.plus(self.coefficient(unknown), &replacement.minus(&Self::of(unknown)))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Sign {
    Zero,
    NotZero,
    NotNegative,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Condition {
    pub form: Affine,
    pub sign: Sign,
}

impl Condition {
    pub fn equal(a: &Affine, b: &Affine) -> Self {
        Self { form: a.minus(b), sign: Sign::Zero }
    }

    pub fn differ(a: &Affine, b: &Affine) -> Self {
        Self { form: a.minus(b), sign: Sign::NotZero }
    }

    pub fn at_most(a: &Affine, b: &Affine) -> Self {
        Self { form: b.minus(a), sign: Sign::NotNegative }
    }

    pub fn less(a: &Affine, b: &Affine) -> Self {
        Self::at_most(&a.offset(1), b)
    }

    pub fn opposite(&self) -> Self {
        match self.sign {
            Sign::Zero => Self { sign: Sign::NotZero, ..self.clone() },
            Sign::NotZero => Self { sign: Sign::Zero, ..self.clone() },
            Sign::NotNegative => Self::less(&self.form, &0.into()),
        }
    }

    /// Whether it holds, if it has no unknowns.
    pub fn truth(&self) -> Option<bool> {
        self.form.as_constant().map(|value| match self.sign {
            Sign::Zero => value == 0,
            Sign::NotZero => value != 0,
            Sign::NotNegative => value >= 0,
        })
    }
}
