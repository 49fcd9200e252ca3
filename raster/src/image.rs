//! Between a picture and the arrays in which programs keep images.

use bytemuck::{cast_slice, cast_slice_mut};
use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, f32x8, i32x8, u8x16, u32x4};

use crate::block::at_least_zero;
use crate::picture::OPAQUE;
use crate::tiles::TILE_COLUMNS;
use crate::{Crew, Filter, Picture};

/// So many floats become one vector of bytes.
const BATCH: usize = 32;

#[derive(Clone, Copy)]
pub enum Cell {
    /// An `f32` from 0 to 1. It is clamped, and rounded down as Taichi does.
    Float,
    /// An unsigned integer of so many bytes, of which the highest counts.
    Unsigned(usize),
}

pub struct Image<'a> {
    pub size: [usize; 2],
    /// One is grey, and two are red and green.
    pub channels: usize,
    pub cell: Cell,
    /// Copies the cells of a column, from the bottom.
    pub read: &'a (dyn Fn(usize, &mut [u8]) + Sync),
}

/// Room for one column, and for vectors that reach past it.
#[derive(Default)]
struct Scratch {
    cells: Vec<f32>,
    bytes: Vec<u8>,
}

impl Image<'_> {
    /// A byte for each channel of each pixel, column after column.
    pub fn to_bytes(&self) -> Vec<u8> {
        let (mut scratch, length) = (Scratch::default(), self.size[1] * self.channels);
        let mut bytes = Vec::with_capacity(self.size[0] * length);
        for column in 0..self.size[0] {
            dispatch!(Level::new(), simd => self.read_column(simd, column, &mut scratch));
            bytes.extend(&scratch.bytes[..length]);
        }
        bytes
    }

    #[inline(always)]
    fn read_column<S: Simd>(&self, simd: S, column: usize, Scratch { cells, bytes }: &mut Scratch) {
        let length = self.size[1] * self.channels;
        bytes.resize(length.next_multiple_of(BATCH) + BATCH, 0);
        match self.cell {
            Cell::Unsigned(1) => (self.read)(column, &mut bytes[..length]),
            Cell::Unsigned(size) => {
                cells.resize((length * size).div_ceil(size_of::<f32>()), 0.0);
                let cells = &mut cast_slice_mut(cells)[..length * size];
                (self.read)(column, cells);
                bytes.iter_mut().zip(cells.chunks_exact(size)).for_each(|(byte, cell)| *byte = cell[size - 1]);
            }
            Cell::Float => {
                cells.resize(length.next_multiple_of(BATCH), 0.0);
                (self.read)(column, cast_slice_mut(&mut cells[..length]));
                for (bytes, [a, b, c, d]) in
                    bytes.as_chunks_mut::<BATCH>().0.iter_mut().zip(cast_slice::<_, [[f32; 8]; 4]>(cells))
                {
                    let (low, high) =
                        (level(simd, a).relaxed_narrow(level(simd, b)), level(simd, c).relaxed_narrow(level(simd, d)));
                    low.cast_unsigned().relaxed_narrow(high.cast_unsigned()).store_array(bytes);
                }
            }
        }
    }

    #[inline(always)]
    fn paint_column<S: Simd>(&self, simd: S, column: usize, pixels: &mut [u32], scratch: &mut Scratch) {
        self.read_column(simd, column, scratch);
        let channels = self.channels;
        let sources = u8x16::from_fn(simd, |byte| (byte / 4 * channels + (byte % 4).min(channels - 1)) as u8);
        let kept = if channels == 2 { 0xFFFF } else { u32::MAX };
        for (number, four) in pixels.as_chunks_mut().0.iter_mut().take(self.size[1].div_ceil(4)).enumerate() {
            let bytes = u8x16::from_slice(simd, &scratch.bytes[4 * channels * number..][..16]);
            (bytes.swizzle_dyn_within_blocks(sources).bitcast::<u32x4<S>>() & kept | OPAQUE).store_array(four);
        }
    }
}

#[inline(always)]
fn level<S: Simd>(simd: S, cells: &[f32; 8]) -> i32x8<S> {
    at_least_zero(f32x8::load_array_ref(simd, cells) * 255.0).min(255.0).to_int()
}

impl Picture {
    /// An image of another size is stretched.
    pub fn set_image(&mut self, crew: &mut Crew, image: &Image, filter: Filter) {
        if image.size != self.size() {
            let mut unstretched = Self::new(image.size);
            unstretched.set_image(crew, image, filter);
            return self.stretch(crew, &unstretched, filter);
        }
        self.paint_tiles(crew, |mut tile| {
            let scratch = &mut Scratch::default();
            for (column, pixels) in tile.each_column() {
                dispatch!(Level::new(), simd => image.paint_column(simd, column, pixels, scratch));
            }
        });
    }

    /// Gives `write` each column's number, and its red, green, blue and alpha from 0 to 1.
    pub fn write_floats(&self, crew: &mut Crew, write: impl Fn(usize, &[f32]) + Sync) {
        let [width, height] = self.size();
        crew.for_each(width * height, (0..width).step_by(TILE_COLUMNS), |first| {
            let mut floats = vec![0.0; 4 * height];
            for column in first..width.min(first + TILE_COLUMNS) {
                let bytes: &[u8] = cast_slice(self.column(column));
                dispatch!(Level::new(), _simd => for (float, &byte) in floats.iter_mut().zip(bytes) {
                    *float = f32::from(byte) / 255.0;
                });
                write(column, &floats);
            }
        });
    }
}
