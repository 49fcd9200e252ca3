//! Text, in one built-in font.

use tiny_skia::{FillRule, PathBuilder, Transform};
use ttf_parser::{Face, OutlineBuilder};

use super::{Colour, Picture, Point, solid};

impl Picture {
    /// `size` is the height of a line.
    pub fn write(&mut self, text: &str, [left, top]: Point, size: f32, colour: Colour) {
        let face = Face::parse(epaint_default_fonts::HACK_REGULAR, 0).expect("the built-in font is valid");
        let scale = size / f32::from(face.height());
        for (number, line) in text.lines().enumerate() {
            let (mut x, baseline) = (left, top + size * number as f32 + scale * f32::from(face.ascender()));
            for glyph in line.chars().map(|letter| face.glyph_index(letter).unwrap_or_default()) {
                let mut outline = Outline(PathBuilder::new());
                face.outline_glyph(glyph, &mut outline);
                let placed = outline
                    .0
                    .finish()
                    .and_then(|path| path.transform(Transform::from_row(scale, 0.0, 0.0, -scale, x, baseline)));
                if let Some(path) = placed.filter(|path| path.bounds().intersect(&self.bounds()).is_some()) {
                    self.0.fill_path(&path, &solid(colour), FillRule::Winding, Transform::identity(), None);
                }
                x += scale * f32::from(face.glyph_hor_advance(glyph).unwrap_or_default());
            }
        }
    }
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
