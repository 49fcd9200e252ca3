//! The pixels and their depths.

use glam::Vec2;

use crate::Crew;
use crate::block::BLOCK_ROWS;
use crate::tiles::{Bins, TILE_COLUMNS, Tile};

/// Red, green and blue.
pub type Colour = [u8; 3];

/// A pixel's bytes are red, green, blue and alpha, from the lowest.
pub(crate) const OPAQUE: u32 = 0xFF00_0000;
pub(crate) const PIXELS_IN_A_CACHE_LINE: usize = 16;

pub(crate) fn pixel([red, green, blue]: Colour) -> u32 {
    u32::from_le_bytes([red, green, blue, u8::MAX])
}

/// It is opaque. A block may reach past its top and its right side, into padding that nothing shows.
pub struct Picture {
    width: usize,
    height: usize,
    pub(crate) stride: usize,
    pub(crate) pixels: Vec<u32>,
    /// From 0 at the far plane to 1 at the near one. Empty until a scene is drawn.
    depths: Vec<f32>,
    pub(crate) bins: Vec<Bins>,
}

impl Picture {
    /// A black one. Neither side may be zero.
    pub fn new([width, height]: [usize; 2]) -> Self {
        assert!(width > 0 && height > 0, "a picture has pixels");
        // With an odd count of cache lines in a column, the pixels of one row fall in different sets of the cache.
        let stride = ((height + BLOCK_ROWS).div_ceil(PIXELS_IN_A_CACHE_LINE) | 1) * PIXELS_IN_A_CACHE_LINE;
        let pixels = vec![OPAQUE; width.next_multiple_of(2) * stride];
        Self { width, height, stride, pixels, depths: Vec::new(), bins: Vec::new() }
    }

    pub fn size(&self) -> [usize; 2] {
        [self.width, self.height]
    }

    pub(crate) fn float_size(&self) -> Vec2 {
        Vec2::new(self.width as f32, self.height as f32)
    }

    pub fn fill(&mut self, colour: Colour) {
        self.pixels.fill(pixel(colour));
    }

    /// Puts every pixel at the far plane.
    pub fn clear_depths(&mut self) {
        self.depths.fill(0.0);
    }

    /// From the bottom. None if no scene has been drawn.
    pub fn depths(&self, column: usize) -> Option<&[f32]> {
        self.depths.get(column * self.stride..column * self.stride + self.height)
    }

    /// From the bottom.
    pub fn column(&self, column: usize) -> &[u32] {
        &self.pixels[column * self.stride..][..self.height]
    }

    pub(crate) fn add_depths(&mut self) {
        self.depths.resize(self.pixels.len(), 0.0);
    }

    /// Cuts it into tiles of an even count of columns.
    pub(crate) fn tiles_of(&mut self, columns: usize) -> impl Iterator<Item = Tile<'_>> {
        let (width, height, stride, length) = (self.width, self.height, self.stride, columns * self.stride);
        let mut depths = self.depths.chunks_mut(length);
        self.pixels.chunks_mut(length).enumerate().map(move |(number, pixels)| Tile {
            columns: number * columns..width.min((number + 1) * columns),
            height,
            stride,
            pixels,
            depths: depths.next().unwrap_or_default(),
        })
    }

    /// Has `paint` set all the pixels of each tile.
    pub(crate) fn paint_tiles(&mut self, crew: &mut Crew, paint: impl Fn(Tile) + Sync) {
        crew.for_each(self.pixels.len() / 4, self.tiles_of(TILE_COLUMNS), paint);
    }
}
