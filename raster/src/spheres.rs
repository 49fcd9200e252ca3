//! Particles. As in Taichi, each is a disc that faces the camera, with the normals and depths of a sphere.

use fearless_simd::prelude::*;
use glam::{Mat4, Vec2, Vec3, Vec3A, Vec4, Vec4Swizzles};

use crate::block::{Block, Floats, spread};
use crate::tiles::{Area, Shapes, Tile};
use crate::{Crew, Light, Picture, Stage, one_of};

/// There is a radius and a colour for each sphere, or one for all.
pub struct Spheres {
    pub centres: Vec<Vec3>,
    pub radii: Vec<f32>,
    pub colours: Vec<Vec4>,
}

impl Picture {
    /// With no stage they are flat discs, whose centres run from 0 to 1 and whose radii are shares of the height.
    pub fn draw_spheres(&mut self, crew: &mut Crew, spheres: &Spheres, stage: Option<&Stage>) {
        let size = self.float_size();
        let Some(stage) = stage else { return self.draw_in_tiles(crew, &Flat { spheres, size }) };
        self.add_depths();
        let (camera, view) = (stage.camera, stage.camera.view());
        let seen = |light: &Light| Light { position: view.transform_point3(light.position), ..*light };
        let lit = Lit {
            spheres,
            stage: Stage { lights: stage.lights.iter().map(seen).collect(), ..*stage },
            view,
            projection: camera.projection(size.x / size.y),
            half_size: size / 2.0,
            magnification: size.x / 2.0 / (camera.field_of_view.to_radians() / 2.0).tan(),
            is_opaque: spheres.colours.iter().all(|colour| colour.w >= 1.0),
        };
        self.draw_in_tiles(crew, &lit);
    }
}

/// In pixels.
struct Disc {
    centre: Vec2,
    radius: f32,
}

impl Disc {
    #[inline(always)]
    fn bounds(&self) -> Option<[Vec2; 2]> {
        (self.centre.element_sum() + self.radius)
            .is_finite()
            .then(|| [self.centre - self.radius, self.centre + self.radius])
    }

    /// Gives `visit` each pixel's offset from the centre, in radii.
    #[inline(always)]
    fn each_block<S: Simd>(&self, simd: S, tile: &mut Tile, mut visit: impl FnMut(Block<S>, Floats<S>, Floats<S>)) {
        let Some(bounds) = self.bounds() else { return };
        let Some(area) = Area::inside(simd, bounds, &tile.columns, tile.height) else { return };
        let scale = self.radius.recip();
        tile.each_block(
            simd,
            area,
            |_| [0.0, f32::MAX],
            #[inline(always)]
            |block: Block<S>| {
                let (x, y) = ((block.x - self.centre.x) * scale, (block.y - self.centre.y) * scale);
                visit(block, x, y);
            },
        );
    }
}

struct Flat<'a> {
    spheres: &'a Spheres,
    size: Vec2,
}

impl Flat<'_> {
    #[inline(always)]
    fn disc(&self, n: usize) -> Disc {
        Disc {
            centre: self.spheres.centres[n].truncate() * self.size,
            radius: one_of(&self.spheres.radii, n) * self.size.y,
        }
    }
}

impl Shapes for Flat<'_> {
    fn count(&self) -> usize {
        self.spheres.centres.len()
    }

    #[inline(always)]
    fn bounds(&self, n: usize) -> Option<[Vec2; 2]> {
        self.disc(n).bounds()
    }

    #[inline(always)]
    fn draw<S: Simd>(&self, simd: S, n: usize, tile: &mut Tile) {
        let colour = spread(simd, Vec3A::from_vec4(one_of(&self.spheres.colours, n)));
        self.disc(n).each_block(
            simd,
            tile,
            #[inline(always)]
            |mut block, x, y| {
                block.paint((x * x + y * y).simd_lt(1.0), colour, None);
            },
        );
    }
}

struct Lit<'a> {
    spheres: &'a Spheres,
    /// Its lights are in the camera's space.
    stage: Stage,
    view: Mat4,
    projection: Mat4,
    half_size: Vec2,
    /// The radius in pixels of a sphere that is as far away as it is big.
    magnification: f32,
    is_opaque: bool,
}

impl Lit<'_> {
    /// Also gives the centre in the camera's space. None if that is nearer than the near plane, or beyond the far one.
    #[inline(always)]
    fn disc(&self, n: usize) -> Option<(Disc, Vec3A)> {
        let seen = self.view.transform_point3a(self.spheres.centres[n].into());
        let clip = self.projection * seen.extend(1.0);
        let centre = (clip / clip.w + 1.0).xy() * self.half_size;
        let radius = one_of(&self.spheres.radii, n) * self.magnification / seen.length();
        (0.0 <= clip.z && clip.z <= clip.w).then_some((Disc { centre, radius }, seen))
    }
}

impl Shapes for Lit<'_> {
    fn count(&self) -> usize {
        self.spheres.centres.len()
    }

    #[inline(always)]
    fn bounds(&self, n: usize) -> Option<[Vec2; 2]> {
        self.disc(n)?.0.bounds()
    }

    #[inline(always)]
    fn draw<S: Simd>(&self, simd: S, n: usize, tile: &mut Tile) {
        let Some((disc, centre)) = self.disc(n) else { return };
        let (radius, colour) = (one_of(&self.spheres.radii, n), one_of(&self.spheres.colours, n));
        let Mat4 { z_axis: slope, w_axis: offset, .. } = self.projection;
        disc.each_block(
            simd,
            tile,
            #[inline(always)]
            |mut block, x, y| {
                let z_squared = -(x * x + y * y) + 1.0;
                let normal = [x, y, z_squared.sqrt()];
                let z = normal[2] * radius + centre.z;
                let depth = ((z * slope.z + offset.z) / (z * slope.w + offset.w)).min(1.0);
                let shown = block.take_nearer(z_squared.simd_gt(0.0), depth);
                if shown.any_true() {
                    let position = [x * radius + centre.x, y * radius + centre.y, z];
                    let shade = self.stage.shade(spread(simd, Vec3A::from_vec4(colour)), position, normal, false);
                    block.paint(shown, shade, if self.is_opaque { None } else { Some(Floats::splat(simd, colour.w)) });
                }
            },
        );
    }
}
