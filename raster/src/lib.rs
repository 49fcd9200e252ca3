//! Draws shapes, images and lit 3-D scenes on the CPU.
//!
//! A [`Picture`] lies in memory as programs hold images: column after column, each from the bottom. Shapes are sorted into
//! *tiles*, which are runs of whole columns, and each tile is drawn by one thread, in the order of the shapes. A shape
//! is drawn in *blocks* of two columns by four rows, with a pixel in each SIMD lane.
//!
//! Invariant: a picture's bits depend on neither the threads nor the instruction set, so nothing fuses or approximates.

#![forbid(unsafe_code)]

mod block;
mod clip;
mod crew;
mod image;
mod mesh;
mod picture;
mod rows;
mod spheres;
mod stage;
mod stretch;
mod strokes;
mod text;
mod tiles;
mod triangle;

pub use glam::{Mat4, Vec2, Vec3, Vec4};

pub use self::crew::Crew;
pub use self::image::{Cell, Image};
pub use self::mesh::{Mesh, Topology, smooth_normals};
pub use self::picture::{Colour, Picture};
pub use self::spheres::Spheres;
pub use self::stage::{Camera, Light, Projection, Stage};
pub use self::stretch::Filter;
pub use self::strokes::Strokes;

/// The item for shape or vertex `n`, of a list that has one for each or one for all.
#[inline(always)]
fn one_of<T: Copy>(items: &[T], n: usize) -> T {
    items[n.min(items.len() - 1)]
}
