//! The way from an index to a cell: the digits of the index, and the gates of the sparse nodes on the way.

use smallvec::SmallVec;

use super::NodeId;
use crate::ScalarType;

/// Where the cells of a field, or of a node, lie in a tree. Fields with equal leaves can share compiled code.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Leaf {
    /// `u1` for a node.
    pub ty: ScalarType,
    /// The first cell's byte in its block.
    pub offset: u64,
    /// Outermost first.
    pub digits: Vec<Digit>,
    /// Outermost first. A dense field has none.
    pub gates: Vec<Gate>,
    pub shape: Vec<u32>,
    /// The first cell's index.
    pub origin: Vec<i32>,
    pub node: NodeId,
    /// How many of the last digits choose among the bits of a word. They have no stride.
    pub word_digits: usize,
}

/// The part of an index that one node consumes: `(index[axis] - origin[axis]) / weight % extent`.
/// Nested dense nodes are thus one strided array, with an axis for each digit.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Digit {
    pub axis: usize,
    pub extent: u32,
    pub weight: u32,
    /// In bytes, for the digits after the last link.
    pub stride: u64,
}

/// An array in a block that says which of a sparse node's cells are active. It is packed, and indexed by the
/// digits since the previous link.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Gate {
    pub kind: GateKind,
    pub offset: u64,
    /// How many digits have been consumed, this node's included.
    pub digits: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum GateKind {
    /// A `u64` link to a block of this type.
    Link { block: u32 },
    /// A `u1`. A cell whose flag is clear holds zeros.
    Flag,
    /// The `i32` length of a list, which appending may have taken past its `capacity`. It runs along `axis`,
    /// unless the path ends at the list as a whole.
    Length { axis: Option<usize>, capacity: u32 },
}

impl GateKind {
    pub fn cell(self) -> ScalarType {
        match self {
            Self::Link { .. } => ScalarType::U64,
            Self::Flag => ScalarType::U1,
            Self::Length { .. } => ScalarType::I32,
        }
    }
}

/// The value of each digit.
pub(super) type Position = SmallVec<[u32; 12]>;

impl Leaf {
    pub fn shares_words(&self) -> bool {
        self.word_digits > 0
    }

    pub fn digits_in_word(&self) -> &[Digit] {
        &self.digits[self.digits.len() - self.word_digits..]
    }

    /// The same memory with a cell for each word, and indices that start from zero.
    pub fn of_words(&self) -> Self {
        let mut words = Self { word_digits: 0, origin: vec![0; self.shape.len()], ..self.clone() };
        for inner in words.digits.split_off(self.digits.len() - self.word_digits) {
            words.shape[inner.axis] /= inner.extent;
            words
                .digits
                .iter_mut()
                .filter(|digit| digit.axis == inner.axis)
                .for_each(|digit| digit.weight /= inner.extent);
        }
        words
    }

    /// The type of the block that holds the cells, and how many digits lead to that block.
    pub fn last_block(&self) -> (u32, usize) {
        let link =
            |gate: &Gate| if let GateKind::Link { block } = gate.kind { Some((block, gate.digits)) } else { None };
        self.gates.iter().rev().find_map(link).unwrap_or((0, 0))
    }

    /// If the gate with this number has the links to the chunks of a list, the number of the gate with its length.
    pub(super) fn length_of_chunks(&self, gate: usize) -> Option<usize> {
        gate.checked_sub(2).filter(|&length| matches!(self.gates[length].kind, GateKind::Length { .. }))
    }

    /// `None` if an index, counted from the origin, is out of range, or if their count is wrong.
    #[inline(always)]
    pub(super) fn position(&self, index: &[u32]) -> Option<Position> {
        let fits =
            index.len() == self.shape.len() && index.iter().zip(&self.shape).all(|(index, extent)| index < extent);
        let mut position = Position::from_elem(0, self.digits.len());
        for (value, digit) in position.iter_mut().zip(&self.digits).filter(|_| fits) {
            *value = index[digit.axis] / digit.weight % digit.extent;
        }
        fits.then_some(position)
    }

    pub(super) fn index_along(&self, axis: usize, position: &[u32]) -> u32 {
        self.digits
            .iter()
            .zip(position)
            .filter(|(digit, _)| digit.axis == axis)
            .map(|(digit, value)| digit.weight * value)
            .sum()
    }

    /// The number that some digits within one block spell.
    pub(super) fn number(&self, position: &[u32], digits: std::ops::Range<usize>) -> usize {
        digits.fold(0, |number, digit| number * self.digits[digit].extent as usize + position[digit] as usize)
    }

    /// How many cells of its word come before this one.
    pub(super) fn place_in_word(&self, position: &[u32]) -> u32 {
        self.number(position, self.digits.len() - self.word_digits..self.digits.len()) as u32
    }

    /// A cell's byte in its block, which `first` digits lead to.
    pub(super) fn cell_offset(&self, position: &[u32], first: usize) -> usize {
        let terms = self.digits.iter().zip(position).skip(first).map(|(digit, &value)| digit.stride * u64::from(value));
        (self.offset + terms.sum::<u64>()) as usize
    }
}
