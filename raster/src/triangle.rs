//! Fills one triangle whose corners are in pixels.
//!
//! A pixel is inside if its centre is on the inner side of each edge (Pineda, 1988). Each side is computed so that a
//! neighbour across the edge gets exactly its negative, and a centre on an edge goes to the triangle that has it as its
//! left or top. So a mesh has no cracks, and paints no pixel twice.

use fearless_simd::prelude::*;
use glam::{Vec2, Vec3A, Vec3Swizzles, Vec4Swizzles};

use crate::Stage;
use crate::block::{Block, Floats, Triples, spread};
use crate::clip::Vertex;
use crate::tiles::{Area, Tile};

#[derive(Clone, Copy)]
pub struct Material<'a> {
    /// None for a surface that shows its own colour.
    pub lighting: Option<&'a Stage>,
    pub is_two_sided: bool,
    pub has_depth: bool,
    pub has_one_colour: bool,
    pub is_opaque: bool,
}

#[inline(always)]
pub fn bounds([a, b, c]: [&Vertex; 3]) -> [Vec2; 2] {
    [a.seen.min(b.seen).min(c.seen).xy(), a.seen.max(b.seen).max(c.seen).xy()]
}

/// The shares of the second and third corners in each pixel.
#[derive(Clone, Copy)]
struct Weights<S: Simd>(Floats<S>, Floats<S>);

impl<S: Simd> Weights<S> {
    /// Takes the value at the first corner, and the changes to the others.
    #[inline(always)]
    fn number(self, [first, to_second, to_third]: [f32; 3]) -> Floats<S> {
        self.0 * to_second + self.1 * to_third + first
    }

    #[inline(always)]
    fn vector(self, [a, b, c]: &[Vec3A; 3]) -> Triples<S> {
        [self.number([a.x, b.x, c.x]), self.number([a.y, b.y, c.y]), self.number([a.z, b.z, c.z])]
    }
}

#[inline(always)]
fn changes<T: Copy + std::ops::Sub<Output = T>>([a, b, c]: [T; 3]) -> [T; 3] {
    [a, b - a, c - a]
}

#[inline(always)]
pub fn fill<S: Simd>(simd: S, tile: &mut Tile, corners @ [a, b, c]: [&Vertex; 3], material: &Material) {
    let Some(area) = Area::inside(simd, bounds(corners), &tile.columns, tile.height) else { return };
    let (ab, ac) = (b.seen - a.seen, c.seen - a.seen);
    let twice_area = (f64::from(ab.x) * f64::from(ac.y) - f64::from(ab.y) * f64::from(ac.x)) as f32;
    if !twice_area.is_normal() {
        return;
    }
    let (turn, per_area) = (twice_area.signum(), twice_area.abs().recip());
    let (xs, ys) = (Vec3A::new(a.seen.x, b.seen.x, c.seen.x), Vec3A::new(a.seen.y, b.seen.y, c.seen.y));
    // Each edge lies opposite the corner of its number, and runs anticlockwise.
    let (runs, rises) = ((xs.zxy() - xs.yzx()) * turn, (ys.zxy() - ys.yzx()) * turn);
    let owns_ties = rises.cmplt(Vec3A::ZERO) | (rises.cmpeq(Vec3A::ZERO) & runs.cmplt(Vec3A::ZERO));
    let least = Vec3A::select(owns_ties, Vec3A::ZERO, Vec3A::splat(f32::MIN_POSITIVE));

    // Each edge bounds a column from below or from above, by its height at one of the column's two sides.
    let (slopes, is_floor, is_ceiling) = (rises / runs, runs.cmpgt(Vec3A::ZERO), runs.cmplt(Vec3A::ZERO));
    let heights = |[left, right]: [f32; 2]| {
        let (one, other) = (ys.yzx() + (left - xs.yzx()) * slopes, ys.yzx() + (right - xs.yzx()) * slopes);
        let floors = Vec3A::select(is_floor, one.min(other), Vec3A::MIN);
        [floors.max_element(), Vec3A::select(is_ceiling, one.max(other), Vec3A::MAX).min_element()]
    };
    let depths = [a.seen.z, ab.z * per_area, ac.z * per_area];
    let (positions, normals) = (changes([a.position, b.position, c.position]), changes([a.normal, b.normal, c.normal]));
    let colours = changes([a.colour, b.colour, c.colour]);
    let (colours, alphas) = (colours.map(Vec3A::from_vec4), colours.map(|colour| colour.w));

    tile.each_block(
        simd,
        area,
        heights,
        #[inline(always)]
        |mut block: Block<S>| {
            let x = [(block.x - xs.x) * turn, (block.x - xs.y) * turn, (block.x - xs.z) * turn];
            let y = [block.y - ys.x, block.y - ys.y, block.y - ys.z];
            let sides = [x[1] * y[2] - x[2] * y[1], x[2] * y[0] - x[0] * y[2], x[0] * y[1] - x[1] * y[0]];
            let mut shown = sides[0].simd_ge(least.x) & sides[1].simd_ge(least.y) & sides[2].simd_ge(least.z);
            if material.has_depth {
                shown = block.take_nearer(shown, Weights(sides[1], sides[2]).number(depths));
            }
            if !shown.any_true() {
                return;
            }
            // Dividing by `w` makes them shares in space, and not on the screen.
            let shares = [sides[0] * a.seen.w, sides[1] * b.seen.w, sides[2] * c.seen.w];
            let scale = Floats::splat(simd, 1.0) / (shares[0] + shares[1] + shares[2]);
            let weights = Weights(shares[1] * scale, shares[2] * scale);
            let mut colour = if material.has_one_colour { spread(simd, colours[0]) } else { weights.vector(&colours) };
            if let Some(stage) = material.lighting {
                colour =
                    stage.shade(colour, weights.vector(&positions), weights.vector(&normals), material.is_two_sided);
            }
            block.paint(shown, colour, if material.is_opaque { None } else { Some(weights.number(alphas)) });
        },
    );
}
