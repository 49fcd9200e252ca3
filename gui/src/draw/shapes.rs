//! The shapes that programs draw by the ten thousand. Each covers a few pixels, which is far less work than a path.

use std::ops::Range;

use super::{Colour, Picture, Point};

/// The pixels whose centres may lie between two coordinates. There are none if either is NaN.
fn between(low: f32, high: f32, extent: usize) -> Range<usize> {
    if low <= high { low as usize..(high.ceil() as usize).min(extent) } else { 0..0 }
}

impl Picture {
    /// A line with round ends, or a disc if its ends are one point. As in Taichi, the last pixel of its radius fades.
    pub fn stroke(&mut self, from: Point, to: Point, radius: f32, colour: Colour) {
        let ([width, height], along) = (self.size(), [to[0] - from[0], to[1] - from[1]]);
        let length_squared = along[0] * along[0] + along[1] * along[1];
        if !length_squared.is_finite() {
            return;
        }
        let x_at = |y: f32, otherwise| {
            from[0] + along[0] * if along[1] == 0.0 { otherwise } else { ((y - from[1]) / along[1]).clamp(0.0, 1.0) }
        };
        for row in between(from[1].min(to[1]) - radius, from[1].max(to[1]) + radius, height) {
            let y = row as f32 + 0.5;
            let (one, other) = (x_at(y - radius, 0.0), x_at(y + radius, 1.0));
            for column in between(one.min(other) - radius, one.max(other) + radius, width) {
                let offset = [column as f32 + 0.5 - from[0], y - from[1]];
                let share = (offset[0] * along[0] + offset[1] * along[1]) / length_squared.max(f32::MIN_POSITIVE);
                let [across, down] = [0, 1].map(|axis| offset[axis] - along[axis] * share.clamp(0.0, 1.0));
                let cover = (radius - (across * across + down * down).sqrt()).clamp(0.0, 1.0);
                for (old, new) in self.pixels()[row * width + column].iter_mut().zip(colour) {
                    *old = (f32::from(*old) + cover * (f32::from(new) - f32::from(*old)) + 0.5) as u8;
                }
            }
        }
    }

    /// Its edges are hard, so that a mesh shows no seams.
    pub fn fill_triangle(&mut self, corners: [Point; 3], colours: [Colour; 3]) {
        let area = |[a, b, c]: [Point; 3]| (b[0] - a[0]) * (c[1] - a[1]) - (b[1] - a[1]) * (c[0] - a[0]);
        let ([a, b, c], [width, height], whole) = (corners, self.size(), area(corners));
        let span =
            |axis: usize, extent| between(a[axis].min(b[axis]).min(c[axis]), a[axis].max(b[axis]).max(c[axis]), extent);
        for row in span(1, height) {
            for column in span(0, width) {
                let centre = [column as f32 + 0.5, row as f32 + 0.5];
                let weights = [[centre, b, c], [centre, c, a], [centre, a, b]].map(|part| area(part) / whole);
                if weights.iter().all(|weight| (0.0..2.0).contains(weight)) {
                    let mixed = |channel: usize| {
                        (0..3).fold(0.5, |sum, n| sum + weights[n] * f32::from(colours[n][channel])) as u8
                    };
                    self.pixels()[row * width + column] = [mixed(0), mixed(1), mixed(2), u8::MAX];
                }
            }
        }
    }
}
