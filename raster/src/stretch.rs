//! Stretches one picture over another.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, u32x8};

use crate::block::mix;
use crate::{Crew, Picture};

#[derive(Clone, Copy, PartialEq)]
pub enum Filter {
    Nearest,
    Bilinear,
}

/// A place between two pixels of the source, so many 256ths of the way.
#[derive(Clone, Copy)]
struct Between {
    pixels: [usize; 2],
    share: u32,
}

/// Where pixel `n` of so many lies among so many of the source.
fn between(n: usize, count: usize, source: usize, filter: Filter) -> Between {
    let centre = (2 * n + 1) * source * 128 / count;
    let place = match filter {
        Filter::Nearest => centre / 256 * 256,
        Filter::Bilinear => centre.saturating_sub(128),
    };
    Between { pixels: [place / 256, place / 256 + 1].map(|pixel| pixel.min(source - 1)), share: place as u32 % 256 }
}

impl Picture {
    pub fn stretch(&mut self, crew: &mut Crew, source: &Self, filter: Filter) {
        let ([width, height], [source_width, source_height]) = (self.size(), source.size());
        let rows =
            Vec::from_iter((0..height.next_multiple_of(8)).map(|row| between(row, height, source_height, filter)));
        self.paint_tiles(crew, |mut tile| {
            // The source's two latest columns, at the new height. Each goes by its number's last bit.
            let mut stretched = [(); 2].map(|()| (usize::MAX, vec![[0; 8]; rows.len() / 8]));
            dispatch!(Level::new(), simd => for (column, pixels) in tile.each_column() {
                let Between { pixels: columns, share } = between(column, width, source_width, filter);
                for wanted in columns {
                    let (held, pixels) = &mut stretched[wanted % 2];
                    if std::mem::replace(held, wanted) != wanted {
                        stretch_column(simd, source.column(wanted), &rows, pixels);
                    }
                }
                let [left, right] = columns.map(|column| &stretched[column % 2].1);
                for ((pixels, &left), &right) in pixels.as_chunks_mut().0.iter_mut().zip(left).zip(right) {
                    mix(u32x8::load_array(simd, left), u32x8::load_array(simd, right), u32x8::splat(simd, share)).store_array(pixels);
                }
            });
        });
    }
}

#[inline(always)]
fn stretch_column<S: Simd>(simd: S, source: &[u32], rows: &[Between], pixels: &mut [[u32; 8]]) {
    for (pixels, rows) in pixels.iter_mut().zip(rows.as_chunks::<8>().0) {
        let below = u32x8::from_fn(simd, |lane| source[rows[lane].pixels[0]]);
        let above = u32x8::from_fn(simd, |lane| source[rows[lane].pixels[1]]);
        mix(below, above, u32x8::from_fn(simd, |lane| rows[lane].share)).store_array(pixels);
    }
}
