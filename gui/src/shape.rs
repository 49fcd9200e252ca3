//! One shape of a `ti.GUI`. Programs draw thousands in a frame, so this allocates nothing.

use fajin_raster::{Colour, Crew, Picture, Strokes, Vec2};
use fajin_script::python::value::Value;

use crate::arrays::{of_hex, shade};
use crate::canvas::Canvas;

/// Positions run from 0 to 1, and a radius is in pixels.
#[derive(Clone, Copy)]
pub enum Shape {
    /// With no end it is a disc.
    Stroke {
        start: [f32; 2],
        end: Option<[f32; 2]>,
        radius: f32,
    },
    Triangle([[f32; 2]; 3]),
}

impl Shape {
    pub(crate) fn draw(self, picture: &mut Picture, colour: Colour) {
        match self {
            Self::Stroke { start, end, radius } => {
                let end = end.map(Vec2::from);
                let ends = end.as_ref().map(std::slice::from_ref);
                let stroke = Strokes { starts: &[start.into()], ends, radii: &[radius], colours: &[colour] };
                picture.draw_strokes(&mut Crew::alone(), stroke);
            }
            Self::Triangle(corners) => picture.draw_triangle(corners.map(Vec2::from), shade(colour)),
        }
    }

    /// For a caller that has not entered the engine. `None` if `gui` has no canvas, or another thread is using it.
    pub fn try_draw_in(self, gui: &Value, hex: u32) -> Option<()> {
        let Value::Instance(gui) = gui else { return None };
        let attributes = gui.attributes.try_lock()?;
        let Canvas(picture) = attributes.get("_canvas")?.downcast()?;
        picture.try_lock().map(|mut picture| self.draw(&mut picture, of_hex(hex)))
    }
}
