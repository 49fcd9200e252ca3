//! Drawing on an opaque picture. Positions are in pixels, from its top left corner.

mod shapes;
mod text;

use image::RgbImage;
use tiny_skia::{Paint, Pixmap, Rect, Transform};

pub type Point = [f32; 2];
pub type Colour = [u8; 3];

pub struct Picture(Pixmap);

impl Picture {
    /// None if it would be empty.
    pub fn new(width: u32, height: u32) -> Option<Self> {
        let mut picture = Self(Pixmap::new(width, height)?);
        picture.paint(|_, _| [0; 3]);
        Some(picture)
    }

    pub fn size(&self) -> [usize; 2] {
        [self.0.width() as usize, self.0.height() as usize]
    }

    /// Row by row, from the top.
    pub fn colours(&self) -> impl Iterator<Item = Colour> {
        self.0.data().as_chunks().0.iter().map(|&[red, green, blue, _]| [red, green, blue])
    }

    pub fn to_image(&self) -> RgbImage {
        RgbImage::from_vec(self.0.width(), self.0.height(), self.colours().flatten().collect())
            .expect("the sizes agree")
    }

    /// Sets each pixel from its column and row.
    pub fn paint(&mut self, colour_at: impl Fn(usize, usize) -> Colour) {
        let [width, _] = self.size();
        for (row, pixels) in self.pixels().chunks_mut(width).enumerate() {
            for (column, pixel) in pixels.iter_mut().enumerate() {
                let [red, green, blue] = colour_at(column, row);
                *pixel = [red, green, blue, u8::MAX];
            }
        }
    }

    pub fn fill_rectangle(&mut self, [left, top]: Point, [width, height]: Point, colour: Colour) {
        if let Some(rectangle) =
            Rect::from_xywh(left, top, width, height).and_then(|asked| asked.intersect(&self.bounds()))
        {
            self.0.fill_rect(rectangle, &solid(colour), Transform::identity(), None);
        }
    }

    fn bounds(&self) -> Rect {
        Rect::from_xywh(0.0, 0.0, self.0.width() as f32, self.0.height() as f32).expect("a picture is not empty")
    }

    fn pixels(&mut self) -> &mut [[u8; 4]] {
        self.0.data_mut().as_chunks_mut().0
    }
}

fn solid([red, green, blue]: Colour) -> Paint<'static> {
    let mut paint = Paint::default();
    paint.set_color_rgba8(red, green, blue, u8::MAX);
    paint
}
