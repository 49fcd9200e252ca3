//! Sorts shapes into tiles, and shares the tiles among threads.

use std::ops::Range;

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, f32x4, i32x4};
use glam::Vec2;

use crate::{Crew, Picture};

/// The pixels and depths of so many columns stay in the L2 cache.
pub const TILE_COLUMNS: usize = 32;
/// One thread sorts so many shapes at a time.
const PART: usize = 1 << 12;
/// So many are sorted before any is drawn, which bounds the memory of the bins.
const ROUND: usize = 32 * PART;
/// Finding where a shape lies takes as long as painting so many pixels.
const PIXELS_FOR_A_SHAPE: usize = 8;
/// So many shapes are drawn between two looks for an interrupt.
const SHAPES_FOR_A_POLL: usize = 64;

pub trait Shapes: Sync {
    fn count(&self) -> usize;

    /// The lowest and the highest corner of a box around shape `n`, in pixels. None if it does not show.
    fn bounds(&self, n: usize) -> Option<[Vec2; 2]>;

    fn draw<S: Simd>(&self, simd: S, n: usize, tile: &mut Tile);
}

/// Some whole columns of a picture, the first of which is even.
pub struct Tile<'a> {
    pub columns: Range<usize>,
    pub height: usize,
    pub stride: usize,
    pub pixels: &'a mut [u32],
    pub depths: &'a mut [f32],
}

impl Tile<'_> {
    /// Each column's number and its pixels, with their padding.
    pub fn each_column(&mut self) -> impl Iterator<Item = (usize, &mut [u32])> {
        self.columns.clone().zip(self.pixels.chunks_mut(self.stride))
    }
}

/// A rectangle of pixels.
pub struct Area {
    pub columns: Range<usize>,
    pub rows: Range<usize>,
}

impl Area {
    /// Those of the `columns` whose centres are in a box, or on its left or top side. None if there are none.
    #[inline(always)]
    pub fn inside<S: Simd>(simd: S, [low, high]: [Vec2; 2], columns: &Range<usize>, height: usize) -> Option<Self> {
        const JUST_UNDER_HALF: f32 = 0.5 - 1.0 / 512.0;
        let (left, right, top) = (columns.start as i32 as f32, columns.end as i32 as f32, height as i32 as f32);
        let sides = f32x4::load_array(simd, [low.x, low.y, high.x, high.y])
            + f32x4::load_array(simd, [JUST_UNDER_HALF, 0.5, JUST_UNDER_HALF, 0.5]);
        let sides: i32x4<S> = sides.max_precise([left, 0.0, left, 0.0]).min([right, top, right, top]).to_int();
        let [left, bottom, right, top] = sides.to_array().map(|side| side as u32 as usize);
        (left < right && bottom < top).then_some(Self { columns: left..right, rows: bottom..top })
    }
}

/// For each tile, which shapes of one part touch it.
#[derive(Default)]
pub struct Bins {
    tiles: Vec<Vec<u16>>,
    /// An estimate of the work.
    pixels: usize,
}

impl Bins {
    #[inline(always)]
    fn sort<S: Simd>(&mut self, simd: S, shapes: &impl Shapes, part: Range<usize>, [width, height]: [usize; 2]) {
        self.tiles.resize_with(width.div_ceil(TILE_COLUMNS), Vec::new);
        self.tiles.iter_mut().for_each(Vec::clear);
        self.pixels = 0;
        for (place, n) in part.enumerate() {
            let Some(bounds) = shapes.bounds(n) else { continue };
            let Some(Area { columns, rows }) = Area::inside(simd, bounds, &(0..width), height) else { continue };
            self.pixels += PIXELS_FOR_A_SHAPE + columns.len() * rows.len();
            for bin in &mut self.tiles[columns.start / TILE_COLUMNS..columns.end.div_ceil(TILE_COLUMNS)] {
                bin.push(place as u16);
            }
        }
    }
}

impl Picture {
    /// Draws the shapes in their order, with no sorting. That is faster for one thread if the pixels are in its cache.
    pub(crate) fn draw_in_one_tile(&mut self, crew: &Crew, shapes: &impl Shapes) {
        let mut whole = self.tiles_of(self.size()[0].next_multiple_of(2)).next().expect("a picture has pixels");
        draw_each(crew.must_stop, shapes, &mut whole, 0, 0..shapes.count());
    }

    pub(crate) fn draw_in_tiles(&mut self, crew: &mut Crew, shapes: &impl Shapes) {
        let (mut all_bins, size, must_stop) = (std::mem::take(&mut self.bins), self.size(), crew.must_stop);
        for start in (0..shapes.count()).step_by(ROUND).take_while(|_| !must_stop()) {
            let end = shapes.count().min(start + ROUND);
            let parts = (start..end).step_by(PART);
            all_bins.resize_with(all_bins.len().max(parts.len()), Bins::default);
            let bins = &mut all_bins[..parts.len()];
            crew.for_each(PIXELS_FOR_A_SHAPE * (end - start), parts.clone().zip(&mut *bins), |(first, bins)| {
                dispatch!(Level::new(), simd => bins.sort(simd, shapes, first..end.min(first + PART), size));
            });
            let pixels = bins.iter().map(|bins| bins.pixels).sum();
            crew.for_each(pixels, self.tiles_of(TILE_COLUMNS).enumerate(), |(number, mut tile)| {
                for (first, bins) in parts.clone().zip(&*bins).filter(|(_, bins)| !bins.tiles[number].is_empty()) {
                    draw_each(
                        must_stop,
                        shapes,
                        &mut tile,
                        first,
                        bins.tiles[number].iter().map(|&place| place.into()),
                    );
                }
            });
        }
        self.bins = all_bins;
    }
}

fn draw_each(
    must_stop: &dyn Fn() -> bool,
    shapes: &impl Shapes,
    tile: &mut Tile,
    first: usize,
    places: impl Iterator<Item = usize>,
) {
    dispatch!(Level::new(), simd => for (done, place) in places.enumerate() {
        if done % SHAPES_FOR_A_POLL == 0 && must_stop() {
            break;
        }
        shapes.draw(simd, first + place, tile);
    });
}
