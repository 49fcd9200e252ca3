//! Puts constants in registers: from immediates where they fit, and vectors otherwise from a pool before the code.

use dynasmrt::DynasmApi;
use dynasmrt::aarch64::{
    encode_floating_point_immediate, encode_logical_immediate_32bit, encode_logical_immediate_64bit,
};

use super::branches::SHORT_REACH;
use super::{Output, VECTOR_BYTES};
use crate::mir::Constant;

/// How to make one constant.
#[derive(Clone, Copy)]
pub enum Recipe {
    Int(u64),
    /// 64-bit lanes in which each byte is all set or all clear.
    ByteMask(u64),
    /// 32-bit lanes that are zero but for one byte, or the inverse of that.
    OneByte {
        byte: u32,
        shift: u32,
        is_inverted: bool,
    },
    Float {
        value: f32,
        wide: bool,
    },
    /// At this offset in the output.
    Pooled(usize),
}

impl Recipe {
    /// Appends the constant to the pool if it must go there.
    pub fn new(constant: &Constant, pool: &mut Output) -> Self {
        let pooled = Self::Pooled(pool.offset().0);
        match *constant {
            Constant::Int(word) => Self::Int(word),
            Constant::Repeated(word) => Self::immediate(word).unwrap_or_else(|| {
                (0..VECTOR_BYTES / 8).for_each(|_| pool.push_u64(word));
                pooled
            }),
            Constant::Lanes(ref lanes) => {
                lanes.iter().for_each(|&lane| pool.push_u32(lane));
                pooled
            }
        }
    }

    fn immediate(word: u64) -> Option<Self> {
        let float = |value: f32, wide| encode_floating_point_immediate(value).map(|_| Self::Float { value, wide });
        if word.to_le_bytes().iter().all(|byte| matches!(byte, 0 | 0xFF)) {
            return Some(Self::ByteMask(word));
        }
        if word != word.rotate_left(32) {
            let value = f64::from_bits(word);
            return float(value as f32, true).filter(|_| f64::from(value as f32) == value);
        }
        let one_byte = |bits: u32, is_inverted| {
            let shift = bits.trailing_zeros() / 8 * 8;
            (bits >> shift <= 0xFF).then_some(Self::OneByte { byte: bits >> shift, shift, is_inverted })
        };
        let lane = word as u32;
        one_byte(lane, false).or(one_byte(!lane, true)).or(float(f32::from_bits(lane), false))
    }

    pub fn encode(self, out: &mut Output, to: u8) {
        match self {
            Self::Int(word) => move_word(out, to, word),
            Self::ByteMask(word) => a64!(out; movi V(to).D2, word),
            Self::OneByte { byte, shift, is_inverted: false } => a64!(out; movi V(to).S4, byte, lsl shift),
            Self::OneByte { byte, shift, is_inverted: true } => a64!(out; mvni V(to).S4, byte, lsl shift),
            Self::Float { value, wide: false } => a64!(out; fmov V(to).S4, value),
            Self::Float { value, wide: true } => a64!(out; fmov V(to).D2, value),
            Self::Pooled(at) if out.offset().0 - at < SHORT_REACH => {
                let distance = at as i32 - out.offset().0 as i32;
                a64!(out; ldr Q(to), distance);
            }
            // The output starts on a page, so its offsets and its addresses agree on where pages begin.
            Self::Pooled(at) => {
                let (pages, rest) = ((at & !0xFFF) as i32 - (out.offset().0 & !0xFFF) as i32, at as u32 & 0xFFF);
                a64!(out; adrp x16, pages; ldr Q(to), [x16, rest]);
            }
        }
    }
}

/// Starts from all zeros or all ones, whichever leaves fewer 16-bit pieces to set.
pub fn move_word(out: &mut Output, to: u8, word: u64) {
    let wide = word > u32::MAX.into();
    let pieces =
        (0..if wide { 64 } else { 32 }).step_by(16).map(|shift: u32| (u32::from((word >> shift) as u16), shift));
    let unlike = |filler: u32| pieces.clone().filter(move |&(piece, _)| piece != filler);
    let filler = if unlike(0xFFFF).count() < unlike(0).count() { 0xFFFF } else { 0 };
    if unlike(filler).count() > 1 {
        if encode_logical_immediate_64bit(word).is_some() {
            return a64!(out; orr XSP(to), xzr, word);
        } else if !wide && encode_logical_immediate_32bit(word as u32).is_some() {
            return a64!(out; orr WSP(to), wzr, word as u32);
        }
    }
    let mut pieces = unlike(filler);
    let (first, shift) = pieces.next().unwrap_or((filler, 0));
    match (filler, wide) {
        (0, _) => a64!(out; movz X(to), first, lsl shift),
        (_, false) => a64!(out; movn W(to), first ^ filler, lsl shift),
        (_, true) => a64!(out; movn X(to), first ^ filler, lsl shift),
    }
    pieces.for_each(|(piece, shift)| a64!(out; movk X(to), piece, lsl shift));
}
