//! Makes quantised fields: the members of words, and arrays within a word.

use fajin_vm::ScalarType::{self, *};
use fajin_vm::storage::{Format, LeafId, NodeId, TreePlan, Word};

use super::Generator;
use super::buffers::Buffer;

impl Generator<'_> {
    /// One whose values are computed in `ty`, if there can be one.
    pub(super) fn format(&mut self, ty: ScalarType) -> Option<Format> {
        let (bits, is_signed) = (self.choices.pick(&[5, 1, 2, 7, 8, 13, 16, 21, 32]), self.choices.one_in(2));
        match ty {
            F32 if self.choices.one_in(2) => {
                Format::float(self.choices.pick(&[5, 8, 2]), bits.clamp(2, 13), is_signed, ty)
            }
            F32 | F64 => Format::fixed(bits, is_signed, self.choices.pick(&[0.25, 0.1, 3.0]), ty),
            _ => Format::int(bits.min(ty.bits().into()), is_signed, ty),
        }
        .ok()
    }

    /// The size of a word, and the cells of an array in it along the last axis.
    pub(super) fn quant_array(&mut self, format: Format) -> (i64, i64) {
        let word = self.word_bits(format);
        let most = word / i64::from(format.bits());
        (word, if self.choices.one_in(3) { (most - 1).max(1) } else { most })
    }

    fn word_bits(&mut self, format: Format) -> i64 {
        self.choices.pick(&[32, 64, 16, 8]).max(format.bits().next_power_of_two().into())
    }

    /// Puts as many components in each word as fit.
    pub(super) fn place_words(
        &mut self,
        plan: &mut TreePlan,
        node: NodeId,
        buffer: &Buffer,
        format: Format,
    ) -> Vec<LeafId> {
        let (bits, mut leaves) = (self.word_bits(format), Vec::new());
        while leaves.len() < buffer.components {
            let count = (bits as usize / format.bits() as usize).min(buffer.components - leaves.len());
            let shares = count > 1 && !format.is_linear() && self.choices.one_in(2);
            let mut word = Word::new(bits).expect("it is a size of word");
            word.add(&vec![format; count], shares).expect("they fit");
            leaves.extend(plan.place_word(node, word, &buffer.origin).expect("the origin has each axis"));
        }
        leaves
    }
}
