//! Turns a picture's columns into the rows that files and windows have.
//!
//! It goes by squares with a cache line for each side. At a width such as 1,024 all the pixels of a column belong in
//! one set of the cache, which could not keep its lines until single pixels had filled them.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, u32x4};

use crate::picture::PIXELS_IN_A_CACHE_LINE as SIDE;
use crate::{Colour, Crew, Picture};

impl Picture {
    /// Writes the pixels row by row from the top.
    pub fn write_rows<T: Send>(&self, crew: &mut Crew, rows: &mut [T], convert: impl Fn(Colour) -> T + Sync) {
        let width = self.size()[0];
        crew.for_each(self.pixels.len() / 4, rows.rchunks_mut(SIDE * width).enumerate(), |(number, band)| {
            dispatch!(Level::new(), simd => for left in (0..width).step_by(SIDE) {
                for (row, pixels) in band.rchunks_exact_mut(width).zip(self.turned_square(simd, left, number * SIDE)) {
                    // Only a length that is known gets vectors.
                    match row[left..].first_chunk_mut::<SIDE>() {
                        Some(whole) => write(whole, pixels, &convert),
                        None => write(&mut row[left..], pixels, &convert),
                    }
                }
            });
        });
    }

    /// Its rows from the bottom. Past the picture's top it has padding, and past its right side the last column.
    #[inline(always)]
    fn turned_square<S: Simd>(&self, simd: S, left: usize, bottom: usize) -> [[u32; SIDE]; SIDE] {
        let mut square = [[0; SIDE]; SIDE];
        for across in (0..SIDE).step_by(4) {
            let column = |n: usize| {
                let start = (left + across + n).min(self.size()[0] - 1) * self.stride + bottom;
                &self.pixels[start..][..SIDE]
            };
            let columns = [column(0), column(1), column(2), column(3)];
            for up in (0..SIDE).step_by(4) {
                let load = |n: usize| u32x4::from_slice(simd, &columns[n][up..up + 4]);
                let ((even_low, even_high), (odd_low, odd_high)) =
                    (load(0).interleave(load(2)), load(1).interleave(load(3)));
                let ((first, second), (third, fourth)) = (even_low.interleave(odd_low), even_high.interleave(odd_high));
                for (row, pixels) in square[up..].iter_mut().zip([first, second, third, fourth]) {
                    pixels.store_slice(&mut row[across..across + 4]);
                }
            }
        }
        square
    }
}

#[inline(always)]
fn write<T>(row: &mut [T], pixels: [u32; SIDE], convert: impl Fn(Colour) -> T) {
    for (cell, pixel) in row.iter_mut().zip(pixels) {
        let [red, green, blue, _] = pixel.to_le_bytes();
        *cell = convert([red, green, blue]);
    }
}
