//! The compiled loops over packed rows, and the casts.

use std::mem::MaybeUninit;
use std::ops::{Add, Range};

use half::f16;

use super::Function;
use crate::{Scalar, ScalarType};

/// Room for a strip, on the stack.
#[repr(align(64))]
pub(crate) struct Buffer(MaybeUninit<[u8; Self::BYTES]>);

impl Buffer {
    pub const BYTES: usize = 4096;

    #[inline(always)]
    pub fn new() -> Self {
        Self(MaybeUninit::uninit())
    }

    pub fn row(&mut self) -> *mut u8 {
        self.0.as_mut_ptr().cast()
    }

    /// Cuts a stretch of cells of this size into parts that fit.
    #[inline]
    pub fn strips(stretch: Range<usize>, size: usize) -> impl Iterator<Item = Range<usize>> {
        let (mut start, length) = (stretch.start, Self::BYTES >> size.trailing_zeros());
        std::iter::from_fn(move || {
            let strip = start..stretch.end.min(start + length);
            start = strip.end;
            (!strip.is_empty()).then_some(strip)
        })
    }
}

/// The arguments of a loop.
pub(super) struct Strip {
    to: *mut u8,
    from: [*mut u8; 3],
    length: usize,
    /// How many cells may be done in blocks, each of which is read before any of it is written.
    in_blocks: usize,
    function: Option<Function>,
}

pub(super) type Loop = unsafe fn(&Strip);

/// A loop, with the types of its rows. The condition of a `Select` is a `u1`.
#[derive(Clone, Copy)]
pub(crate) struct Row {
    pub(super) code: Loop,
    pub(super) function: Option<Function>,
    pub operand: ScalarType,
    pub result: ScalarType,
}

impl Row {
    /// # Safety
    /// Each row must have `length` cells of its type. The result's may be an operand's.
    #[inline]
    pub unsafe fn run(&self, to: *mut u8, from: [*mut u8; 3], length: usize) {
        // SAFETY: as above.
        unsafe { (self.code)(&Strip { to, from, length, in_blocks: length, function: self.function }) }
    }

    /// Does one cell after the other, so that each may read the result of the one before.
    ///
    /// # Safety
    /// As for [`Self::run`].
    pub unsafe fn run_in_order(&self, to: *mut u8, from: [*mut u8; 3], length: usize) {
        // SAFETY: as above.
        unsafe { (self.code)(&Strip { to, from, length, in_blocks: 0, function: self.function }) }
    }

    #[inline]
    pub fn apply(&self, mut words: [u64; 3]) -> Scalar {
        let mut result = 0u64;
        // SAFETY: a word starts with a cell of any type, since every target is little-endian.
        unsafe { self.run((&raw mut result).cast(), words.each_mut().map(|word| (&raw mut *word).cast()), 1) };
        Scalar::from_memory(self.result, result)
    }

    /// Converts as [`Scalar::cast`] does, but rounds an `f64` to `f16` only once.
    pub fn cast(from: ScalarType, to: ScalarType) -> Self {
        let code = with_type!(from, |From| with_type!(to, |To| unary(|cell: From| cell.cast::<To>())));
        Self { code, function: None, operand: from, result: to }
    }
}

const BLOCK: usize = 32;

#[inline(always)]
unsafe fn each<A: Copy, B: Copy, C: Copy, R: Copy + Default>(strip: &Strip, apply: impl Fn(A, B, C) -> R) {
    let (to, [a, b, c], length) = (strip.to.cast::<R>(), strip.from, strip.length);
    let (a, b, c, whole) = (a.cast::<A>(), b.cast::<B>(), c.cast::<C>(), strip.in_blocks / BLOCK * BLOCK);
    // SAFETY: the rows have `length` cells. The empty `asm!` keeps LLVM from vectorising each loop a second time.
    unsafe {
        for first in (0..whole).step_by(BLOCK) {
            let mut results = [R::default(); BLOCK];
            for (at, result) in (first..).zip(&mut results) {
                *result = apply(a.add(at).read(), b.add(at).read(), c.add(at).read());
            }
            to.add(first).cast::<[R; BLOCK]>().write(results);
            std::arch::asm!("", options(nomem, nostack, preserves_flags));
        }
        for at in whole..length {
            to.add(at).write(apply(a.add(at).read(), b.add(at).read(), c.add(at).read()));
            std::arch::asm!("", options(nomem, nostack, preserves_flags));
        }
    }
}

/// Compiles `body`, which must capture nothing, for each vector unit, and picks the CPU's.
#[inline(always)]
fn compiled<F: Fn(&Strip) + Copy>(_body: F) -> Loop {
    #[inline(always)]
    unsafe fn baseline<F: Fn(&Strip)>(strip: &Strip) {
        const { assert!(size_of::<F>() == 0) };
        // SAFETY: the closure has no bytes, and `compiled` was given one.
        (unsafe { std::mem::zeroed::<F>() })(strip)
    }
    #[cfg(target_arch = "x86_64")]
    #[target_feature(enable = "avx2,f16c")]
    unsafe fn with_avx2<F: Fn(&Strip)>(strip: &Strip) {
        // SAFETY: as above.
        unsafe { baseline::<F>(strip) }
    }
    #[cfg(target_arch = "x86_64")]
    if !cfg!(fajin_small) && is_x86_feature_detected!("avx2") && is_x86_feature_detected!("f16c") {
        return with_avx2::<F>;
    }
    baseline::<F>
}

#[inline(always)]
pub(super) fn ternary<A: Copy, B: Copy, C: Copy, R: Copy + Default>(apply: impl Fn(A, B, C) -> R + Copy) -> Loop {
    // SAFETY: only a `Row` calls a loop, with rows of its types.
    compiled(
        #[inline(always)]
        move |strip: &Strip| unsafe { each(strip, apply) },
    )
}

#[inline(always)]
pub(super) fn binary<A: Copy, R: Copy + Default>(apply: impl Fn(A, A) -> R + Copy) -> Loop {
    ternary(
        #[inline(always)]
        move |a, b, (): ()| apply(a, b),
    )
}

#[inline(always)]
pub(super) fn unary<A: Copy, R: Copy + Default>(apply: impl Fn(A) -> R + Copy) -> Loop {
    ternary(
        #[inline(always)]
        move |a, (): (), (): ()| apply(a),
    )
}

/// For a function of two cells that gains nothing from vectors.
pub(super) fn one_by_one<A: Copy, F: Fn(A, A) -> A + Copy>(_apply: F) -> Loop {
    |strip| {
        const { assert!(size_of::<F>() == 0) };
        // SAFETY: the closure has no bytes, and one was given. Only a `Row` calls a loop, with rows of its types.
        unsafe { each_alone(strip, std::mem::zeroed::<F>()) }
    }
}

#[inline(always)]
unsafe fn each_alone<A: Copy>(&Strip { to, from: [a, b, _], length, .. }: &Strip, apply: impl Fn(A, A) -> A) {
    for at in 0..length {
        // SAFETY: the rows have `length` cells.
        unsafe {
            to.cast::<A>().add(at).write(apply(a.cast::<A>().add(at).read(), b.cast::<A>().add(at).read()));
            std::arch::asm!("", options(nomem, nostack, preserves_flags));
        }
    }
}

/// The loop of [`Function::Real`] and [`Function::RealOfTwo`].
pub(super) unsafe fn call_function(strip: &Strip) {
    // SAFETY: the rows have `f64`, and a missing operand repeats the first.
    unsafe {
        match strip.function {
            Some(Function::Real(function)) => each_alone(strip, |a, _| function(a)),
            Some(Function::RealOfTwo(function)) => each_alone(strip, function),
            _ => unreachable!("no other function has this loop"),
        }
    }
}

/// A loop in which `quick` gives the result wherever `is_usual` holds, and `exact` elsewhere. A missing operand repeats
/// the first.
#[inline(always)]
pub(super) fn mended(
    is_usual: impl Fn(f32, f32) -> bool + Copy,
    quick: impl Fn(f32, f32) -> f32 + Copy,
    exact: impl Fn(f32, f32) -> f32 + Copy,
) -> Loop {
    // SAFETY: only a `Row` calls a loop, with rows of its types.
    compiled(
        #[inline(always)]
        move |strip: &Strip| unsafe {
            let cell = |operand: usize, at| strip.from[operand].cast::<f32>().add(at).read();
            if (0..strip.length).fold(true, |all, at| all & is_usual(cell(0, at), cell(1, at))) {
                each(
                    strip,
                    #[inline(always)]
                    |a, b, (): ()| quick(a, b),
                )
            } else {
                each_alone(strip, |a, b| if is_usual(a, b) { quick(a, b) } else { exact(a, b) })
            }
        },
    )
}

/// Where NumPy cuts a sum of floats in two.
pub(crate) fn pairwise_half(length: usize) -> usize {
    length / 16 * 8
}

/// Adds in NumPy's order, so that floats round alike.
pub(crate) fn pairwise_sum<T: Copy + Add<Output = T>>(cells: &[T]) -> T {
    if cells.len() > 128 {
        let (front, back) = cells.split_at(pairwise_half(cells.len()));
        return pairwise_sum(front) + pairwise_sum(back);
    }
    let (sum, rest) = match cells.as_chunks::<8>() {
        ([first, blocks @ ..], rest) => {
            let sums = blocks.iter().fold(*first, |sums, block| std::array::from_fn(|lane| sums[lane] + block[lane]));
            // Otherwise LLVM shapes the loop's vectors after the last additions.
            let [a, b, c, d, e, f, g, h] = std::hint::black_box(sums);
            (((a + b) + (c + d)) + ((e + f) + (g + h)), rest)
        }
        _ => (cells[0], &cells[1..]),
    };
    rest.iter().fold(sum, |sum, &cell| sum + cell)
}

/// A `u1` in memory: any byte but zero is true.
#[derive(Clone, Copy, Default)]
#[repr(transparent)]
pub(super) struct Flag(u8);

impl Flag {
    #[inline(always)]
    pub fn of(value: bool) -> Self {
        Self(value.into())
    }

    #[inline(always)]
    pub fn is_set(self) -> bool {
        self.0 != 0
    }
}

/// Each cast goes through the widest type of its source's kind, which LLVM then takes out.
trait Cast: Copy + Default {
    fn cast<To: Cast>(self) -> To;
    fn from_signed(value: i64) -> Self;
    fn from_unsigned(value: u64) -> Self;
    fn from_single(value: f32) -> Self;
    fn from_double(value: f64) -> Self;
}

macro_rules! casts {
    ($($ty:ty: |$own:ident| $via:ident($wide:expr), |$int:ident| $from_int:expr,
        |$single:ident| $from_single:expr, |$double:ident| $from_double:expr;)*) => {$(
        #[allow(clippy::unnecessary_cast)]
        impl Cast for $ty {
            #[inline(always)]
            fn cast<To: Cast>(self) -> To { let $own = self; To::$via($wide) }
            #[inline(always)]
            fn from_signed($int: i64) -> Self { $from_int }
            #[inline(always)]
            fn from_unsigned($int: u64) -> Self { $from_int }
            #[inline(always)]
            fn from_single($single: f32) -> Self { $from_single }
            #[inline(always)]
            fn from_double($double: f64) -> Self { $from_double }
        }
    )*};
}

use crate::bytecode::ops::{saturate_double_to_i32 as whole_double, saturate_to_i32 as whole_single};

casts! {
    Flag: |x| from_unsigned(x.is_set().into()), |x| Flag::of(x != 0), |x| Flag::of(x != 0.0), |x| Flag::of(x != 0.0);
    i8: |x| from_signed(x.into()), |x| x as i8, |x| whole_single(x) as i8, |x| whole_double(x) as i8;
    i16: |x| from_signed(x.into()), |x| x as i16, |x| whole_single(x) as i16, |x| whole_double(x) as i16;
    i32: |x| from_signed(x.into()), |x| x as i32, |x| whole_single(x), |x| whole_double(x);
    i64: |x| from_signed(x), |x| x as i64, |x| x as i64, |x| x as i64;
    u8: |x| from_unsigned(x.into()), |x| x as u8, |x| whole_single(x) as u8, |x| whole_double(x) as u8;
    u16: |x| from_unsigned(x.into()), |x| x as u16, |x| whole_single(x) as u16, |x| whole_double(x) as u16;
    u32: |x| from_unsigned(x.into()), |x| x as u32, |x| x as u32, |x| x as u32;
    u64: |x| from_unsigned(x), |x| x as u64, |x| x as u64, |x| x as u64;
    f16: |x| from_single(widen(x)), |x| narrow(x as f32), |x| narrow(x), |x| narrow(odd_single(x));
    f32: |x| from_single(x), |x| x as f32, |x| x, |x| x as f32;
    f64: |x| from_double(x), |x| x as f64, |x| x.into(), |x| x;
}

/// Rounds to the neighbour whose last bit is set, after which rounding to `f16` is as good as rounding once.
#[inline(always)]
pub fn odd_single(double: f64) -> f32 {
    let single = double as f32;
    let is_inexact = f64::from(single) != double && single.is_finite();
    let truncated = single.to_bits() - u32::from(is_inexact && f64::from(single).abs() > double.abs());
    f32::from_bits(truncated | u32::from(is_inexact))
}

/// Inlined into the 23 casts, these would take more room than all the others.
#[cfg_attr(fajin_small, inline(never))]
#[cfg_attr(not(fajin_small), inline(always))]
fn widen(half: f16) -> f32 {
    half.to_f32()
}

#[cfg_attr(fajin_small, inline(never))]
#[cfg_attr(not(fajin_small), inline(always))]
fn narrow(single: f32) -> f16 {
    f16::from_f32(single)
}

/// `$body` with `$T` as the Rust type of a cell.
macro_rules! with_type {
    ($ty:expr, |$T:ident| $body:expr) => {
        with_type!($ty, $T, $body; U1 Flag, I8 i8, I16 i16, I32 i32, I64 i64, U8 u8, U16 u16, U32 u32, U64 u64,
            F16 f16, F32 f32, F64 f64)
    };
    ($ty:expr, $T:ident, $body:expr; $($name:ident $cell:ty),*) => {
        match $ty { $(ScalarType::$name => { type $T = $cell; $body })* }
    };
}

use with_type;
