//! What widgets are made of: text in one built-in font, and boxes. Positions are in pixels from the top left corner.

use glam::Vec2;
use tiny_skia::{FillRule, Paint, Path, PathBuilder, PixmapMut, Rect, Transform};
use ttf_parser::{Face, OutlineBuilder};

use crate::{Colour, Picture};

impl Picture {
    /// `size` is the height of a line.
    pub fn write(&mut self, text: &str, corner: Vec2, size: f32, colour: Colour) {
        let face = Face::parse(epaint_default_fonts::HACK_REGULAR, 0).expect("the built-in font is valid");
        let scale = size / f32::from(face.height());
        for (number, line) in text.lines().enumerate() {
            let (mut x, baseline) = (corner.x, corner.y + size * number as f32 + scale * f32::from(face.ascender()));
            for glyph in line.chars().map(|letter| face.glyph_index(letter).unwrap_or_default()) {
                let mut outline = Outline(PathBuilder::new());
                face.outline_glyph(glyph, &mut outline);
                let placing = Transform::from_row(scale, 0.0, 0.0, -scale, x, baseline).post_concat(self.turning());
                if let Some(path) = outline.0.finish().and_then(|path| path.transform(placing)) {
                    self.fill_path(&path, colour);
                }
                x += scale * f32::from(face.glyph_hor_advance(glyph).unwrap_or_default());
            }
        }
    }

    pub fn fill_box(&mut self, corner: Vec2, size: Vec2, colour: Colour) {
        let asked =
            Rect::from_xywh(corner.x, corner.y, size.x, size.y).and_then(|asked| asked.transform(self.turning()));
        if let Some(shown) = asked.and_then(|asked| asked.intersect(&self.bounds())) {
            self.pixmap().fill_rect(shown, &solid(colour), Transform::identity(), None);
        }
    }

    fn fill_path(&mut self, path: &Path, colour: Colour) {
        if path.bounds().intersect(&self.bounds()).is_some() {
            self.pixmap().fill_path(path, &solid(colour), FillRule::Winding, Transform::identity(), None);
        }
    }

    /// Its rows are the picture's columns.
    fn pixmap(&mut self) -> PixmapMut<'_> {
        let (width, height) = (self.stride as u32, self.size()[0] as u32);
        PixmapMut::from_bytes(bytemuck::cast_slice_mut(&mut self.pixels), width, height).expect("the sizes agree")
    }

    /// From the picture's positions to the pixmap's.
    fn turning(&self) -> Transform {
        Transform::from_row(0.0, 1.0, -1.0, 0.0, self.size()[1] as f32, 0.0)
    }

    /// In the pixmap.
    fn bounds(&self) -> Rect {
        let [width, height] = self.float_size().to_array();
        Rect::from_xywh(0.0, 0.0, height, width).expect("a picture has pixels")
    }
}

fn solid([red, green, blue]: Colour) -> Paint<'static> {
    let mut paint = Paint::default();
    paint.set_color_rgba8(red, green, blue, u8::MAX);
    paint
}

struct Outline(PathBuilder);

impl OutlineBuilder for Outline {
    fn move_to(&mut self, x: f32, y: f32) {
        self.0.move_to(x, y);
    }

    fn line_to(&mut self, x: f32, y: f32) {
        self.0.line_to(x, y);
    }

    fn quad_to(&mut self, x1: f32, y1: f32, x: f32, y: f32) {
        self.0.quad_to(x1, y1, x, y);
    }

    fn curve_to(&mut self, x1: f32, y1: f32, x2: f32, y2: f32, x: f32, y: f32) {
        self.0.cubic_to(x1, y1, x2, y2, x, y);
    }

    fn close(&mut self) {
        self.0.close();
    }
}
