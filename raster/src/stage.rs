//! The camera and the lights of a scene.

use fearless_simd::prelude::*;
use glam::camera::rh::proj::directx::{orthographic, perspective};
use glam::camera::rh::view::look_at_mat4;
use glam::{Mat4, Vec3, Vec3A};

use crate::block::{Triples, at_least_zero, dot, spread};

#[derive(Clone, Copy)]
pub struct Camera {
    pub position: Vec3,
    pub target: Vec3,
    pub up: Vec3,
    pub projection: Projection,
    /// From the bottom of the picture to its top, in degrees. It sets the size of spheres in either projection.
    pub field_of_view: f32,
    pub near: f32,
    pub far: f32,
}

#[derive(Clone, Copy)]
pub enum Projection {
    Perspective,
    Orthographic { left: f32, right: f32, bottom: f32, top: f32 },
}

impl Camera {
    pub fn view(&self) -> Mat4 {
        look_at_mat4(self.position, self.target, self.up)
    }

    /// The near plane gets the depth 1 and the far one 0, where floats are densest.
    pub fn projection(&self, aspect: f32) -> Mat4 {
        match self.projection {
            Projection::Perspective => perspective(self.field_of_view.to_radians(), aspect, self.far, self.near),
            Projection::Orthographic { left, right, bottom, top } => {
                orthographic(left, right, bottom, top, self.far, self.near)
            }
        }
    }
}

/// It shines equally at any distance.
#[derive(Clone, Copy)]
pub struct Light {
    pub position: Vec3,
    pub colour: Vec3,
}

#[derive(Clone)]
pub struct Stage {
    pub camera: Camera,
    pub ambient: Vec3,
    pub lights: Vec<Light>,
}

impl Stage {
    /// The colour of a matt surface, by Lambert's law. Its normal may have any length.
    #[inline(always)]
    pub(crate) fn shade<S: Simd>(
        &self,
        colour: Triples<S>,
        position: Triples<S>,
        normal: Triples<S>,
        is_two_sided: bool,
    ) -> Triples<S> {
        let (mut sum, normal_squared) = (spread(colour[0].simd, Vec3A::from(self.ambient)), dot(normal, normal));
        for &Light { position: at, colour } in &self.lights {
            let ray = [-position[0] + at.x, -position[1] + at.y, -position[2] + at.z];
            let cosine = dot(ray, normal) / (dot(ray, ray) * normal_squared).sqrt();
            let share = at_least_zero(if is_two_sided { cosine.abs() } else { cosine });
            sum = [sum[0] + share * colour.x, sum[1] + share * colour.y, sum[2] + share * colour.z];
        }
        [sum[0] * colour[0], sum[1] * colour[1], sum[2] * colour[2]]
    }
}
