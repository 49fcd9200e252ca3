//! Discs, and lines with round ends. As in Taichi's `GUI`, the last pixel of the radius fades.

use fearless_simd::prelude::*;
use fearless_simd::u32x8;
use glam::Vec2;

use crate::block::{Block, at_least_zero};
use crate::picture::pixel;
use crate::tiles::{Area, Shapes, Tile};
use crate::{Colour, Crew, Picture, one_of};

/// A picture of so many pixels stays in the cache as strokes land all over it.
const SMALL_PICTURE: usize = 1 << 20;
/// Fewer strokes than this are drawn before they would be sorted.
const FEW_STROKES: usize = 256;

/// Positions run from 0 to 1. There is a radius in pixels and a colour for each stroke, or one for all.
pub struct Strokes<'a> {
    pub starts: &'a [Vec2],
    /// None for discs.
    pub ends: Option<&'a [Vec2]>,
    pub radii: &'a [f32],
    pub colours: &'a [Colour],
}

impl Picture {
    pub fn draw_strokes(&mut self, crew: &mut Crew, strokes: Strokes) {
        let placed = Placed { size: self.float_size(), strokes };
        if placed.count() < FEW_STROKES || (crew.share.is_none() && self.pixels.len() <= SMALL_PICTURE) {
            self.draw_in_one_tile(crew, &placed);
        } else {
            self.draw_in_tiles(crew, &placed);
        }
    }
}

struct Placed<'a> {
    strokes: Strokes<'a>,
    size: Vec2,
}

impl Placed<'_> {
    #[inline(always)]
    fn ends(&self, n: usize) -> [Vec2; 2] {
        let start = self.strokes.starts[n] * self.size;
        // Taichi measures a disc from the corners of pixels, and a line from their centres.
        self.strokes.ends.map_or([start + 0.5; 2], |ends| [start, ends[n] * self.size])
    }
}

impl Shapes for Placed<'_> {
    fn count(&self) -> usize {
        self.strokes.starts.len()
    }

    #[inline(always)]
    fn bounds(&self, n: usize) -> Option<[Vec2; 2]> {
        let ([from, to], radius) = (self.ends(n), one_of(self.strokes.radii, n));
        from.distance_squared(to).is_finite().then(|| [from.min(to) - radius, from.max(to) + radius])
    }

    #[inline(always)]
    fn draw<S: Simd>(&self, simd: S, n: usize, tile: &mut Tile) {
        let Some(bounds) = self.bounds(n) else { return };
        let Some(area) = Area::inside(simd, bounds, &tile.columns, tile.height) else { return };
        let ([from, to], radius) = (self.ends(n), one_of(self.strokes.radii, n));
        let (along, colour) = (to - from, u32x8::splat(simd, pixel(one_of(self.strokes.colours, n))));
        if self.strokes.ends.is_none() {
            return tile.each_block(
                simd,
                area,
                |_| [0.0, f32::MAX],
                #[inline(always)]
                |mut block: Block<S>| {
                    let (x, y) = (block.x - from.x, block.y - from.y);
                    block.blend(colour, -(x * x + y * y).sqrt() + radius);
                },
            );
        }
        let per_run = along.x.recip();
        let heights = |[left, right]: [f32; 2]| {
            let height = |x: f32, otherwise| {
                from.y
                    + along.y * if per_run.is_finite() { ((x - from.x) * per_run).clamp(0.0, 1.0) } else { otherwise }
            };
            let ends = Vec2::new(height(left - radius, 0.0), height(right + radius, 1.0));
            [ends.min_element() - radius, ends.max_element() + radius]
        };
        let toward = along / along.length_squared().max(f32::MIN_POSITIVE);
        tile.each_block(
            simd,
            area,
            heights,
            #[inline(always)]
            |mut block: Block<S>| {
                let (x, y) = (block.x - from.x, block.y - from.y);
                let nearest = at_least_zero(x * toward.x + y * toward.y).min(1.0);
                let (x, y) = (x - nearest * along.x, y - nearest * along.y);
                block.blend(colour, -(x * x + y * y).sqrt() + radius);
            },
        );
    }
}
