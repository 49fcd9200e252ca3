//! Builds random draws. A draw keeps no state, so it is the same on every tier and with any count of threads.

use fajin_vm::bytecode::{Op, RANDOM_KEY_WORD, Ty};

use super::{Identity, Walk};
use crate::ir::{Id, Kind};

impl Walk<'_, '_> {
    /// A hash of the launch's key, the loop, the iteration and the draw.
    pub(super) fn random(&mut self, draw: Id) -> Id {
        const GOLDEN_RATIO: i32 = 0x9E37_79B9_u32 as i32;
        let page_key = self.iteration.as_ref().and_then(|iteration| iteration.page_key);
        let key = page_key.unwrap_or_else(|| self.given(Kind::Argument(RANDOM_KEY_WORD), Ty::I64));
        let high = self.graph.with_int(Op::ShrU64, key, 32);
        let Identity { iteration, stream, .. } = self.identity;
        let of_iteration = self.offset_by(iteration, key);
        let of_iteration = self.mix(of_iteration);
        let stream = self.graph.with_int(Op::MulI32, stream, GOLDEN_RATIO);
        let of_stream = self.offset_by(stream, high);
        let of_stream = self.mix(of_stream);
        let of_draw = self.graph.compute(Op::AddI32, &[of_stream, draw]);
        let of_draw = self.mix(of_draw);
        let both = self.graph.compute(Op::XorI32, &[of_iteration, of_draw]);
        self.mix(both)
    }

    /// The finaliser of MurmurHash3, a bijection.
    fn mix(&mut self, mut bits: Id) -> Id {
        for (shift, factor) in [(16, 0x85EB_CA6B_u32), (13, 0xC2B2_AE35), (16, 1)] {
            let shifted = self.graph.with_int(Op::ShrU32, bits, shift);
            let folded = self.graph.compute(Op::XorI32, &[bits, shifted]);
            bits = self.graph.with_int(Op::MulI32, folded, factor as i32);
        }
        bits
    }
}
