//! Triangles and lines between vertices, in a scene or flat on the picture.

use std::ops::Range;

use fearless_simd::prelude::*;
use glam::{Mat4, Vec2, Vec3, Vec3A, Vec4, Vec4Swizzles};

use crate::clip::{Vertex, clip_line, clip_triangle, is_kept};
use crate::tiles::{Shapes, Tile};
use crate::triangle::{self, Material};
use crate::{Crew, Picture, Stage, one_of};

/// As on a GPU, corners are rounded to so many parts of a pixel, so that an edge through centres really meets them.
const SUBPIXELS: f32 = 256.0;

/// From a square whose sides run from 0 to 1, to clip space.
const FLAT: Mat4 = Mat4::from_cols(
    Vec4::new(2.0, 0.0, 0.0, 0.0),
    Vec4::new(0.0, 2.0, 0.0, 0.0),
    Vec4::ZERO,
    Vec4::new(-1.0, -1.0, 0.5, 1.0),
);

#[derive(Clone, Copy, PartialEq)]
pub enum Topology {
    Triangles,
    /// Rectangles of this width in pixels.
    Lines(f32),
}

pub struct Mesh {
    pub topology: Topology,
    pub positions: Vec<Vec3>,
    /// One for each position, or none for a mesh that is not lit.
    pub normals: Vec<Vec3>,
    /// One for each position, or one for all.
    pub colours: Vec<Vec4>,
    /// Two or three for each shape. A shape with a corner that is no position's number is left out.
    pub corners: Vec<u32>,
    /// It is drawn once with each. As in Taichi, every instance is lit as if it had not been moved.
    pub transforms: Vec<Mat4>,
    pub is_two_sided: bool,
}

impl Mesh {
    /// Keeps only some of its corners, and adds `base` to each.
    pub fn keep(&mut self, corners: Range<usize>, base: u32) {
        self.corners.truncate(corners.end);
        self.corners.drain(..corners.start);
        if base > 0 {
            self.corners.iter_mut().for_each(|corner| *corner = corner.saturating_add(base));
        }
    }

    /// Replaces each triangle by its edges.
    pub fn become_wireframe(&mut self) {
        let exists = |corners: &&[u32; 3]| corners.iter().all(|&corner| (corner as usize) < self.positions.len());
        self.corners =
            self.corners.as_chunks().0.iter().filter(exists).flat_map(|&[a, b, c]| [a, b, b, c, c, a]).collect();
        self.topology = Topology::Lines(1.0);
    }
}

/// For each position, the mean of the unit normals of the triangles that meet there.
pub fn smooth_normals(positions: &[Vec3], corners: &[u32]) -> Vec<Vec3> {
    // The last of the four counts them.
    let mut sums = vec![Vec4::ZERO; positions.len()];
    for corners in corners.as_chunks::<3>().0 {
        let [Some(a), Some(b), Some(c)] =
            corners.map(|corner| positions.get(corner as usize).copied().map(Vec3A::from))
        else {
            continue;
        };
        let Some(normal) = (b - a).cross(c - a).try_normalize() else { continue };
        for &corner in corners {
            sums[corner as usize] += normal.extend(1.0);
        }
    }
    sums.into_iter().map(|sum| (sum / sum.w.max(1.0)).xyz()).collect()
}

impl Picture {
    /// With no stage it is flat, and its positions run from 0 to 1.
    pub fn draw_mesh(&mut self, crew: &mut Crew, mesh: &Mesh, stage: Option<&Stage>) {
        let size = self.float_size();
        let to_clip = stage.map_or(FLAT, |Stage { camera, .. }| camera.projection(size.x / size.y) * camera.view());
        if stage.is_some() {
            self.add_depths();
        }
        let placed = Placed {
            topology: mesh.topology,
            positions: &mesh.positions,
            normals: &mesh.normals,
            colours: &mesh.colours,
            corners: &mesh.corners,
            shapes: mesh.corners.len() / if mesh.topology == Topology::Triangles { 3 } else { 2 },
            to_clip: &Vec::from_iter(mesh.transforms.iter().map(|&transform| to_clip * transform)),
            half_size: size / 2.0,
            material: Material {
                lighting: stage.filter(|_| !mesh.normals.is_empty()),
                is_two_sided: mesh.is_two_sided,
                has_depth: stage.is_some(),
                has_one_colour: mesh.colours.len() == 1,
                is_opaque: mesh.colours.iter().all(|colour| colour.w >= 1.0),
            },
        };
        // Neighbouring triangles touch the same pixels, so the cache needs no tiles. A line is often long.
        if crew.share.is_none() && mesh.topology == Topology::Triangles {
            self.draw_in_one_tile(crew, &placed)
        } else {
            self.draw_in_tiles(crew, &placed)
        }
    }

    /// As a flat mesh of that one triangle, with no allocation.
    pub fn draw_triangle(&mut self, corners: [Vec2; 3], colour: Vec4) {
        let is_opaque = colour.w >= 1.0;
        let placed = Placed {
            topology: Topology::Triangles,
            positions: &corners.map(|corner| corner.extend(0.0)),
            normals: &[],
            colours: &[colour],
            corners: &[0, 1, 2],
            shapes: 1,
            to_clip: &[FLAT],
            half_size: self.float_size() / 2.0,
            material: Material {
                lighting: None,
                is_two_sided: false,
                has_depth: false,
                has_one_colour: true,
                is_opaque,
            },
        };
        self.draw_in_one_tile(&Crew::alone(), &placed)
    }
}

/// Its first members are those of a [`Mesh`].
struct Placed<'a> {
    topology: Topology,
    positions: &'a [Vec3],
    normals: &'a [Vec3],
    colours: &'a [Vec4],
    corners: &'a [u32],
    /// In one instance.
    shapes: usize,
    /// For each instance.
    to_clip: &'a [Mat4],
    half_size: Vec2,
    material: Material<'a>,
}

impl Placed<'_> {
    /// The corners of shape `n`, in clip space.
    #[inline(always)]
    fn vertices<const N: usize>(&self, n: usize) -> Option<[Vertex; N]> {
        let Self { positions, normals, colours, corners, .. } = self;
        let (instance, shape) = if n < self.shapes { (0, n) } else { (n / self.shapes, n % self.shapes) };
        let mut vertices =
            [Vertex { seen: Vec4::ZERO, position: Vec3A::ZERO, normal: Vec3A::ZERO, colour: Vec4::ZERO }; N];
        for (vertex, &corner) in vertices.iter_mut().zip(&corners.as_chunks::<N>().0[shape]) {
            let position = *positions.get(corner as usize)?;
            *vertex = Vertex {
                seen: self.to_clip[instance] * position.extend(1.0),
                position: position.into(),
                normal: normals.get(corner as usize).copied().unwrap_or_default().into(),
                colour: one_of(colours, corner as usize),
            };
        }
        Some(vertices)
    }

    #[inline(always)]
    fn on_screen(&self, vertex: Vertex) -> Vertex {
        let projected = vertex.seen.with_w(1.0) / vertex.seen.w;
        let (scale, shift) = (self.half_size.extend(1.0).extend(1.0), self.half_size.extend(0.0).extend(0.0));
        Vertex { seen: snapped(projected * scale + shift), ..vertex }
    }

    /// Calls `visit` with triangles on the screen that cover what is seen of shape `n`.
    #[inline(always)]
    fn each_triangle(&self, n: usize, mut visit: impl FnMut([&Vertex; 3])) -> Option<()> {
        let (triangle, rectangle, mut polygon);
        let fan: &[Vertex] = match self.topology {
            Topology::Triangles => {
                let corners @ [a, b, c] = self.vertices(n)?;
                if is_kept(a.seen) & is_kept(b.seen) & is_kept(c.seen) {
                    triangle = [self.on_screen(a), self.on_screen(b), self.on_screen(c)];
                    &triangle
                } else {
                    polygon = clip_triangle(corners);
                    polygon.iter_mut().for_each(|vertex| *vertex = self.on_screen(*vertex));
                    &polygon
                }
            }
            Topology::Lines(width) => {
                let ends @ [a, b] = self.vertices(n)?;
                let [a, b] = if is_kept(a.seen) & is_kept(b.seen) { ends } else { clip_line(ends)? };
                rectangle = widened([self.on_screen(a), self.on_screen(b)], width)?;
                &rectangle
            }
        };
        let (first, others) = fan.split_first()?;
        for pair in others.windows(2) {
            visit([first, &pair[0], &pair[1]]);
        }
        Some(())
    }
}

/// Rounds `x` and `y`, by adding and taking away a number so large that floats near it have no finer parts.
#[inline(always)]
fn snapped(point: Vec4) -> Vec4 {
    const LARGE: f32 = 1.5 * (1 << 23) as f32 / SUBPIXELS;
    let large = Vec4::new(LARGE, LARGE, 0.0, 0.0);
    point + large - large
}

/// None for a line with no length.
#[inline(always)]
fn widened([from, to]: [Vertex; 2], width: f32) -> Option<[Vertex; 4]> {
    let side = ((to.seen - from.seen).xy().try_normalize()?.perp() * (width / 2.0)).extend(0.0).extend(0.0);
    let moved = |end: Vertex, by: Vec4| Vertex { seen: snapped(end.seen + by), ..end };
    Some([moved(from, side), moved(from, -side), moved(to, -side), moved(to, side)])
}

impl Shapes for Placed<'_> {
    fn count(&self) -> usize {
        self.shapes * self.to_clip.len()
    }

    #[inline(always)]
    fn bounds(&self, n: usize) -> Option<[Vec2; 2]> {
        let mut all = [Vec2::INFINITY, Vec2::NEG_INFINITY];
        self.each_triangle(
            n,
            #[inline(always)]
            |corners| {
                let [low, high] = triangle::bounds(corners);
                if (high - low).is_finite() {
                    all = [all[0].min(low), all[1].max(high)];
                }
            },
        )?;
        Some(all)
    }

    #[inline(always)]
    fn draw<S: Simd>(&self, simd: S, n: usize, tile: &mut Tile) {
        self.each_triangle(
            n,
            #[inline(always)]
            |corners| triangle::fill(simd, tile, corners, &self.material),
        );
    }
}
