//! Eight pixels at a time: two columns by four rows, which suits shapes that are a few pixels across.

use std::ops::Range;

use fearless_simd::prelude::*;
use fearless_simd::{f32x4, f32x8, i32x8, mask32x8, u16x16, u32x4, u32x8};
use glam::Vec3A;

use crate::picture::OPAQUE;
use crate::tiles::{Area, Tile};

pub const BLOCK_ROWS: usize = 4;
/// In a taller area, it pays to ask which rows of each column the shape has.
const FEW_ROWS: usize = 4 * BLOCK_ROWS;

/// A number for each pixel of a block.
pub type Floats<S> = f32x8<S>;
/// A vector or a colour for each.
pub type Triples<S> = [Floats<S>; 3];

pub struct Block<'a, S: Simd> {
    /// The pixels' centres.
    pub x: Floats<S>,
    pub y: Floats<S>,
    pixels: [&'a mut [u32; BLOCK_ROWS]; 2],
    depths: &'a mut [f32],
    /// Where each column starts in `depths`.
    starts: [usize; 2],
}

impl Tile<'_> {
    /// Visits the blocks of an area. `heights` bounds the shape from below and above, between two values of `x`.
    #[inline(always)]
    pub fn each_block<S: Simd>(
        &mut self,
        simd: S,
        area: Area,
        heights: impl Fn([f32; 2]) -> [f32; 2],
        mut visit: impl FnMut(Block<S>),
    ) {
        let mut column = area.columns.start & !1;
        while column < area.columns.end {
            let (left, mut rows) = (column as i32 as f32 + 0.5, area.rows.clone());
            if rows.len() > FEW_ROWS {
                rows = narrowed(rows, heights([left, left + 1.0]));
            }
            let x = f32x8::load_array(simd, [0.0, 0.0, 0.0, 0.0, 1.0, 1.0, 1.0, 1.0]) + left;
            let mut y = f32x8::load_array(simd, [0.5, 1.5, 2.5, 3.5, 0.5, 1.5, 2.5, 3.5]) + rows.start as i32 as f32;
            let first = (column - self.columns.start) * self.stride;
            let (one, other) = self.pixels[first..][..2 * self.stride].split_at_mut(self.stride);
            let pairs = one[rows.start..rows.end + BLOCK_ROWS - 1]
                .as_chunks_mut()
                .0
                .iter_mut()
                .zip(other[rows.start..].as_chunks_mut().0);
            let mut start = first + rows.start;
            for pixels in pairs {
                visit(Block { x, y, pixels: pixels.into(), depths: self.depths, starts: [start, start + self.stride] });
                (y, start) = (y + BLOCK_ROWS as f32, start + BLOCK_ROWS);
            }
            column += 2;
        }
    }
}

/// It leaves half a pixel to spare, and ignores a NaN.
#[inline(always)]
fn narrowed(rows: Range<usize>, [low, high]: [f32; 2]) -> Range<usize> {
    let (first, end) = (rows.start as i32, rows.end as i32);
    let start = (low as i32).max(first).min(end);
    start as usize..((high + 1.0).min(end as f32) as i32).max(start) as usize
}

impl<S: Simd> Block<'_, S> {
    /// Keeps the depth of each of the `covered` pixels that is at least as near as what is there, and gives those.
    #[inline(always)]
    pub fn take_nearer(&mut self, covered: mask32x8<S>, depth: Floats<S>) -> mask32x8<S> {
        let (simd, [one, other]) = (self.x.simd, self.starts.map(|start| start..start + BLOCK_ROWS));
        let old = f32x4::from_slice(simd, &self.depths[one.clone()])
            .combine(f32x4::from_slice(simd, &self.depths[other.clone()]));
        let nearer = covered & depth.simd_ge(old);
        let (low, high) = nearer.select(depth, old).split();
        low.store_slice(&mut self.depths[one]);
        high.store_slice(&mut self.depths[other]);
        nearer
    }

    /// `alpha` is None for what is opaque.
    #[inline(always)]
    pub fn paint(&mut self, covered: mask32x8<S>, [red, green, blue]: Triples<S>, alpha: Option<Floats<S>>) {
        let new = fraction(red, 255.0) | fraction(green, 255.0) << 8 | fraction(blue, 255.0) << 16 | OPAQUE;
        match alpha {
            None => self.store(covered.select(new, self.load())),
            Some(alpha) => self.blend(new, covered.select(alpha, Floats::splat(self.x.simd, 0.0))),
        }
    }

    #[inline(always)]
    pub fn blend(&mut self, new: u32x8<S>, alpha: Floats<S>) {
        self.store(mix(self.load(), new, fraction(alpha, 256.0)));
    }

    #[inline(always)]
    fn load(&self) -> u32x8<S> {
        u32x4::load_array_ref(self.x.simd, self.pixels[0]).combine(u32x4::load_array_ref(self.x.simd, self.pixels[1]))
    }

    #[inline(always)]
    fn store(&mut self, pixels: u32x8<S>) {
        let (one, other) = pixels.split();
        one.store_array(self.pixels[0]);
        other.store_array(self.pixels[1]);
    }
}

/// Clamps to 0..=1, with NaN as 0, and rounds that share of `whole`.
#[inline(always)]
fn fraction<S: Simd>(share: Floats<S>, whole: f32) -> u32x8<S> {
    (at_least_zero(share).min(1.0) * whole + 0.5).to_int::<i32x8<S>>().bitcast()
}

/// NaN becomes zero too.
#[inline(always)]
pub fn at_least_zero<S: Simd>(value: Floats<S>) -> Floats<S> {
    (value.bitcast::<i32x8<S>>() & value.simd_gt(0.0).to_vector()).bitcast()
}

/// Moves each pixel toward another by so many 256ths.
#[inline(always)]
pub fn mix<S: Simd>(from: u32x8<S>, to: u32x8<S>, share: u32x8<S>) -> u32x8<S> {
    let (from, to): (u16x16<S>, u16x16<S>) = (from.bitcast(), to.bitcast());
    let share: u16x16<S> = (share | share << 16).bitcast();
    let rest = u16x16::splat(from.simd, 256) - share;
    let even = (from & 0xFF) * rest + (to & 0xFF) * share + 128;
    let odd = (from >> 8) * rest + (to >> 8) * share + 128;
    (even >> 8 | odd & 0xFF00).bitcast()
}

#[inline(always)]
pub fn spread<S: Simd>(simd: S, vector: Vec3A) -> Triples<S> {
    [Floats::splat(simd, vector.x), Floats::splat(simd, vector.y), Floats::splat(simd, vector.z)]
}

#[inline(always)]
pub fn dot<S: Simd>(a: Triples<S>, b: Triples<S>) -> Floats<S> {
    a[0] * b[0] + a[1] * b[1] + a[2] * b[2]
}
