//! Cuts off what is nearer than the near plane, and what lies so far outside the picture that floats could not place it.

use arrayvec::ArrayVec;
use glam::{Vec3A, Vec4, Vec4Swizzles};

/// Shapes may reach so many times as far from the centre as the picture does. Few reach further, so few are cut.
const GUARD_BAND: f32 = 4.0;

/// A point is kept where its product with each is positive. The far plane is left to the test of depths.
const PLANES: [Vec4; 5] = [
    Vec4::new(0.0, 0.0, -1.0, 1.0),
    Vec4::new(1.0, 0.0, 0.0, GUARD_BAND),
    Vec4::new(-1.0, 0.0, 0.0, GUARD_BAND),
    Vec4::new(0.0, 1.0, 0.0, GUARD_BAND),
    Vec4::new(0.0, -1.0, 0.0, GUARD_BAND),
];

#[derive(Clone, Copy)]
pub struct Vertex {
    /// Where it is seen: in clip space at first, and then as its pixel, its depth and `1 / w`.
    pub seen: Vec4,
    pub position: Vec3A,
    pub normal: Vec3A,
    pub colour: Vec4,
}

/// Each plane adds at most one corner to a triangle.
pub type Polygon = ArrayVec<Vertex, { 3 + PLANES.len() }>;

/// Whether a point of clip space is within all the [`PLANES`]. A NaN is not.
///
/// Every corner comes by here, so it is one comparison in place of five products: `|x|`, `|y|` and `GUARD_BAND * z` are
/// each at most `GUARD_BAND * w`.
#[inline(always)]
pub fn is_kept(point: Vec4) -> bool {
    (point.xyzw() * Vec4::new(1.0, 1.0, GUARD_BAND, 0.0))
        .max(point * Vec4::new(-1.0, -1.0, 0.0, 0.0))
        .cmple(point.wwww() * GUARD_BAND)
        .all()
        & !point.is_nan()
}

/// It always goes from the inside, so two triangles that share an edge get the same point.
fn crossing(inside: &Vertex, outside: &Vertex, plane: Vec4) -> Vertex {
    let (near, far) = (f64::from(plane.dot(inside.seen)), f64::from(plane.dot(outside.seen)));
    let share = (near / (near - far)) as f32;
    Vertex {
        seen: inside.seen.lerp(outside.seen, share),
        position: inside.position.lerp(outside.position, share),
        normal: inside.normal.lerp(outside.normal, share),
        colour: inside.colour.lerp(outside.colour, share),
    }
}

/// The method of Sutherland and Hodgman. Nothing is left of a triangle with a corner that is not finite.
#[cold]
pub fn clip_triangle(corners: [Vertex; 3]) -> Polygon {
    let mut polygon = Polygon::from_iter(corners.into_iter().filter(|_| are_finite(&corners)));
    for plane in PLANES {
        let whole = polygon.take();
        for (from, to) in whole.iter().zip(whole.iter().cycle().skip(1)) {
            let kept = match [from, to].map(|vertex| plane.dot(vertex.seen) >= 0.0) {
                [true, true] => [Some(*from), None],
                [true, false] => [Some(*from), Some(crossing(from, to, plane))],
                [false, true] => [None, Some(crossing(to, from, plane))],
                [false, false] => [None, None],
            };
            // Rounding can make a sliver concave, and then there may be more corners than room.
            let room = polygon.remaining_capacity();
            polygon.extend(kept.into_iter().flatten().take(room));
        }
    }
    polygon
}

#[cold]
pub fn clip_line(ends: [Vertex; 2]) -> Option<[Vertex; 2]> {
    PLANES.into_iter().try_fold(Some(ends).filter(|ends| are_finite(ends))?, |[from, to], plane| {
        match [from, to].map(|vertex| plane.dot(vertex.seen) >= 0.0) {
            [true, true] => Some([from, to]),
            [true, false] => Some([from, crossing(&from, &to, plane)]),
            [false, true] => Some([crossing(&to, &from, plane), to]),
            [false, false] => None,
        }
    })
}

fn are_finite(vertices: &[Vertex]) -> bool {
    vertices.iter().all(|vertex| vertex.seen.is_finite())
}
