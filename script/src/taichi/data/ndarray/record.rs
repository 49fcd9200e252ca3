//! Where the members of a struct lie in an element of an array.
//!
//! An array of structs is one view, whose last axis covers an element in *words*: unsigned cells as wide as its widest
//! member. So slices, strides, overlaps and launches treat it as they do an array of vectors.

use std::hash::{Hash, Hasher};
use std::ops::Range;
use std::sync::Arc;

use fajin_vm::storage::{StorageError, View};
use fajin_vm::{Scalar, ScalarType};

use crate::taichi::data::{StructType, Type};
use crate::{Result, bail, error};

pub struct Record {
    pub layout: Arc<StructType>,
    /// The type and the first byte of each leaf. The entries of a matrix are packed.
    pub cells: Arc<[(ScalarType, usize)]>,
    pub word: ScalarType,
    pub words: usize,
}

impl Record {
    /// As C lays the struct out.
    pub fn natural(layout: &Arc<StructType>) -> Result<Arc<Self>> {
        let mut offsets = Vec::new();
        let bytes = lay_out(layout, 0, &mut offsets);
        Self::new(layout, &offsets, bytes, "")
    }

    /// `offsets` has the first byte of each scalar and matrix, with those of inner structs in their places.
    /// `how_to_align` is the help for a member that is not aligned.
    pub fn new(layout: &Arc<StructType>, offsets: &[usize], bytes: usize, how_to_align: &str) -> Result<Arc<Self>> {
        let (mut cells, mut offsets) = (Vec::with_capacity(layout.leaves.len()), offsets.iter().copied());
        place(layout, &mut offsets, &mut cells).map_err(|error| error.with_help(how_to_align))?;
        let mut spans = Vec::from_iter(cells.iter().map(|&(ty, first)| (first, first.saturating_add(ty.size()))));
        fajin_vm::sorting::sort(&mut spans);
        let Some(&(_, end)) = spans.last() else { bail!(TypeError, "an array cannot hold a struct with no members") };
        if end > bytes || spans.windows(2).any(|pair| pair[0].1 > pair[1].0) {
            bail!(ValueError, "the members of a struct of {bytes} bytes overlap, or lie outside it");
        }
        let word = word_for(layout);
        if !bytes.is_multiple_of(word.size()) {
            let error = error!(ValueError, "a struct of {bytes} bytes is not aligned to {}", word.size());
            return Err(error.with_help(how_to_align));
        }
        Ok(Arc::new(Self { layout: layout.clone(), cells: cells.into(), word, words: bytes / word.size() }))
    }

    /// The record of only these leaves, which make up a struct of type `layout`.
    pub fn part(&self, layout: &Arc<StructType>, leaves: impl Iterator<Item = usize>) -> Arc<Self> {
        Arc::new(Self { layout: layout.clone(), cells: leaves.map(|leaf| self.cells[leaf]).collect(), ..*self })
    }

    /// Takes a view of words to one of `count` cells in a row, of which the first is this leaf.
    pub fn cells_from(&self, view: &View, leaf: usize, count: usize) -> View {
        let (ty, first) = self.cells[leaf];
        stretch(view, ty, first / ty.size(), count)
    }

    pub fn leaf_views(&self, view: &View) -> Vec<View> {
        (0..self.cells.len()).map(|leaf| self.cells_from(view, leaf, 1).split_last(&[])).collect()
    }

    /// For a member that is a struct: where its own members lie, and how a view of words narrows to it.
    pub fn inner(&self, layout: &Arc<StructType>, leaves: Range<usize>) -> (Arc<Self>, impl Fn(&View) -> View) {
        let (cells, word) = (&self.cells[leaves], word_for(layout));
        let first = cells.iter().map(|&(_, byte)| byte / word.size()).min().unwrap_or(0);
        let words = cells.iter().map(|&(_, byte)| byte / word.size() + 1 - first).max().unwrap_or(0);
        let cells = cells.iter().map(|&(ty, byte)| (ty, byte - first * word.size())).collect();
        (Arc::new(Self { layout: layout.clone(), cells, word, words }), move |view: &View| {
            stretch(view, word, first, words)
        })
    }
}

fn stretch(words: &View, ty: ScalarType, first: usize, count: usize) -> View {
    let cells = words.reinterpreted(ty).expect("no member is wider than a word");
    cells.sliced(cells.shape().len() - 1, first, 1, count)
}

fn word_for(layout: &StructType) -> ScalarType {
    match layout.leaves.iter().map(|leaf| leaf.size()).max() {
        Some(8) => ScalarType::U64,
        Some(4) => ScalarType::U32,
        Some(2) => ScalarType::U16,
        _ => ScalarType::U8,
    }
}

/// Gives the end of a struct that is laid out at or after `start`.
fn lay_out(layout: &StructType, start: usize, offsets: &mut Vec<usize>) -> usize {
    let alignment = word_for(layout).size();
    let after = |next: usize, (_, ty): &(_, Type)| match ty {
        Type::Struct(inner) => lay_out(inner, next, offsets),
        Type::Scalar(scalar) | Type::Matrix(_, scalar) => {
            offsets.push(next.next_multiple_of(scalar.size()));
            next.next_multiple_of(scalar.size()) + ty.leaves().len() * scalar.size()
        }
    };
    layout.members.iter().fold(start.next_multiple_of(alignment), after).next_multiple_of(alignment)
}

fn place(
    layout: &StructType,
    offsets: &mut impl Iterator<Item = usize>,
    cells: &mut Vec<(ScalarType, usize)>,
) -> Result<()> {
    for (name, ty) in &layout.members {
        match *ty {
            Type::Struct(ref inner) => place(inner, offsets, cells)?,
            Type::Scalar(scalar) | Type::Matrix(_, scalar) => {
                let first = offsets.next().ok_or_else(|| error!(ValueError, "the member `{name}` has no offset"))?;
                if !first.is_multiple_of(scalar.size()) {
                    bail!(ValueError, "the member `{name}` of {ty} is not aligned: it is at byte {first}");
                }
                cells.extend((0..ty.leaves().len()).map(|entry| (scalar, first.saturating_add(entry * scalar.size()))));
            }
        }
    }
    Ok(())
}

/// Structs of two classes differ in their methods.
impl PartialEq for Record {
    fn eq(&self, other: &Self) -> bool {
        self.words == other.words && self.cells == other.cells && self.layout.is_the_same_as(&other.layout)
    }
}

impl Eq for Record {}

impl Hash for Record {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (self.words, self.cells.len()).hash(state);
    }
}

/// One element of an array of structs.
pub(crate) struct RecordAt {
    /// Its words, on one axis.
    pub view: View,
    pub record: Arc<Record>,
}

impl RecordAt {
    pub fn get(&self, leaf: usize) -> Result<Scalar, StorageError> {
        self.record.cells_from(&self.view, leaf, 1).get(&[0])
    }

    pub fn set(&self, leaf: usize, value: Scalar) -> Result<(), StorageError> {
        self.record.cells_from(&self.view, leaf, 1).set(&[0], value)
    }
}
