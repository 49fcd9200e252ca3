//! The shapes of `ti.ui`, and the camera and lights that they are drawn with, as objects that never change.

use std::ops::Range;

use fajin_raster::{Camera, Light, Mat4, Mesh, Projection, Spheres, Stage, Topology, Vec3, Vec4, smooth_normals};
use fajin_script::python::value::{Args, BuiltinType, Native, Object, Value};
use fajin_script::taichi::views::{shape_text, to_view};
use fajin_script::{ErrorKind, Interp, Result, bail};
use fajin_vm::ScalarType;
use fajin_vm::storage::View;

use crate::arrays::{items, leading, points, shades, vectors};
use crate::canvas::Canvas;
use crate::crew::with_crew;

pub const FUNCTIONS: &[Native] = &[
    Native::new("spheres", spheres),
    Native::new("mesh", mesh),
    Native::new("camera", camera),
    Native::new("stage", stage),
    Native::new("view_matrix", |interp, args| matrix(interp, camera_of(&args.exactly::<1>()?[0])?.view())),
    Native::new("projection_matrix", |interp, args| {
        let [camera, aspect] = args.exactly()?;
        matrix(interp, camera_of(camera)?.projection(aspect.as_float()? as f32))
    }),
];

enum Part {
    Spheres(Spheres),
    Mesh(Mesh),
    Camera(Camera),
    Stage(Stage),
}

impl Object for Part {
    fn builtin_type(&self) -> &'static BuiltinType {
        static TYPE: BuiltinType = BuiltinType::new("part of a scene", "Shapes, a camera, or a camera with lights.");
        &TYPE
    }
}

/// The canvas's method. Takes shapes, and a stage or None for flat ones.
pub fn draw(interp: &mut Interp, args: Args) -> Result<Value> {
    let (Canvas(picture), args) = args.receiver()?;
    let [shapes, stage] = args.exactly()?;
    let stage = if let Some(Part::Stage(stage)) = stage.downcast() { Some(stage) } else { None };
    match shapes.downcast() {
        Some(Part::Spheres(spheres)) => with_crew(interp, |crew| picture.lock().draw_spheres(crew, spheres, stage)),
        Some(Part::Mesh(mesh)) => with_crew(interp, |crew| picture.lock().draw_mesh(crew, mesh, stage)),
        _ => Err(shapes.expected("shapes")),
    }
    .map(Value::from)
}

fn triple(interp: &mut Interp, value: &Value) -> Result<Vec3> {
    leading(interp, value).map(Vec3::from).map_err(|error| match error.kind() {
        ErrorKind::TypeError | ErrorKind::IndexError => value.expected("a colour or a position of three numbers"),
        _ => error,
    })
}

fn parts<const N: usize>(interp: &mut Interp, tuple: &Value) -> Result<[Value; N]> {
    Vec::from_iter(interp.collect(tuple)?).try_into().map_err(|_| tuple.expected(&format!("{N} items")))
}

fn given(value: Option<&Value>) -> Option<&Value> {
    value.filter(|value| !value.is_none())
}

/// Taichi takes floats here too.
fn whole_number(value: Option<&Value>, otherwise: usize) -> Result<usize> {
    match given(value).map(Value::as_float).transpose()? {
        None => Ok(otherwise),
        Some(number) if number >= 0.0 => Ok(number as usize),
        Some(number) => bail!(ValueError, "an offset or a count of things to draw cannot be {number}"),
    }
}

/// The `count` items from `first` on, cut short at `length`.
fn stretch(first: Option<&Value>, count: Option<&Value>, length: usize) -> Result<Range<usize>> {
    let first = whole_number(first, 0)?.min(length);
    Ok(first..first + whole_number(count, length)?.min(length - first))
}

/// The rows of a view that belong to those vertices.
fn rows(view: &View, vertices: &Range<usize>, what: &str) -> Result<View> {
    match view.shape() {
        [length, ..] if *length >= vertices.end => Ok(view.sliced(0, vertices.start, 1, vertices.len())),
        shape => bail!(
            ValueError,
            "{} vertices need as many {what}, but those have the shape {}",
            vertices.end,
            shape_text(shape)
        ),
    }
}

fn colours(interp: &mut Interp, for_all: &Value, for_each: &Value, vertices: &Range<usize>) -> Result<Vec<Vec4>> {
    if for_each.is_none() {
        return Ok(vec![triple(interp, for_all)?.extend(1.0)]);
    }
    let for_each = vectors(interp, for_each, "colours", [3, 4])?;
    shades(interp, &rows(&for_each, vertices, "colours")?)
}

fn spheres(interp: &mut Interp, args: Args) -> Result<Value> {
    let ([centres, radius, radii, colour, per_vertex], [first, count]) =
        args.bind(["centres", "radius", "radii", "colour", "colours"], ["first", "count"])?;
    let centres = vectors(interp, centres, "positions", [3, 2])?;
    let drawn = stretch(first, count, centres.shape()[0])?;
    let radii = match radii {
        Value::None => vec![radius.as_float()? as f32],
        radii => {
            let radii = rows(&to_view(interp, radii, None)?, &drawn, "radii")?;
            if radii.len() != drawn.len() {
                bail!(ValueError, "a radius is one number, but the radii have the shape {}", shape_text(radii.shape()));
            }
            items(interp, &radii, ScalarType::F32)?
        }
    };
    let colours = colours(interp, colour, per_vertex, &drawn)?;
    let centres = points(interp, &rows(&centres, &drawn, "positions")?)?;
    Ok(Value::object(Part::Spheres(Spheres { centres, radii, colours })))
}

/// With a `line_width` in pixels it is of lines. With a `surface`, which is its normals or None, whether it is two-sided
/// and whether only its edges show, it is lit. `instances` are matrices, and the first and the count of those to use.
fn mesh(interp: &mut Interp, args: Args) -> Result<Value> {
    let ([positions, indices, colour, per_vertex], [first, count, base, line_width, surface, instances]) = args.bind(
        ["positions", "indices", "colour", "colours"],
        ["first", "count", "base", "line_width", "surface", "instances"],
    )?;
    let positions = vectors(interp, positions, "positions", [3, 2])?;
    let vertices = 0..positions.shape()[0];
    let mut mesh = Mesh {
        topology: line_width
            .map(Value::as_float)
            .transpose()?
            .map_or(Topology::Triangles, |width| Topology::Lines(width as f32)),
        positions: points(interp, &positions)?,
        normals: Vec::new(),
        colours: colours(interp, colour, per_vertex, &vertices)?,
        corners: if indices.is_none() { (0..vertices.end as u32).collect() } else { corners(interp, indices)? },
        transforms: given(instances).map_or(Ok(vec![Mat4::IDENTITY]), |instances| transforms(interp, instances))?,
        is_two_sided: false,
    };
    let mut is_wireframe = false;
    if let Some(surface) = surface {
        let [normals, is_two_sided, shows_edges] = parts(interp, surface)?;
        (mesh.is_two_sided, is_wireframe) = (interp.truth(&is_two_sided)?, interp.truth(&shows_edges)?);
        mesh.normals = match normals {
            Value::None => smooth_normals(&mesh.positions, &mesh.corners),
            normals => {
                let normals = vectors(interp, &normals, "normals", [3, 3])?;
                points(interp, &rows(&normals, &vertices, "normals")?)?
            }
        };
    }
    mesh.keep(stretch(first, count, mesh.corners.len())?, whole_number(base, 0)?.try_into().unwrap_or(u32::MAX));
    if is_wireframe {
        mesh.become_wireframe();
    }
    Ok(Value::object(Part::Mesh(mesh)))
}

fn corners(interp: &mut Interp, indices: &Value) -> Result<Vec<u32>> {
    let view = to_view(interp, indices, None)?;
    match view.ty() {
        _ if view.is_empty() => Ok(Vec::new()),
        ty if ty.is_float() => bail!(ValueError, "indices must be integers, not {ty}"),
        // A negative one is then too large, which leaves its shape out.
        ScalarType::I32 => items(interp, &view, ScalarType::I32),
        _ => items(interp, &view, ScalarType::U32),
    }
}

fn transforms(interp: &mut Interp, instances: &Value) -> Result<Vec<Mat4>> {
    let [matrices, first, count] = parts(interp, instances)?;
    let matrices = to_view(interp, &matrices, None)?;
    let [length, 4, 4] = *matrices.shape() else {
        bail!(ValueError, "transforms must have the shape (n, 4, 4), not {}", shape_text(matrices.shape()));
    };
    let used = rows(&matrices, &stretch(Some(&first), Some(&count), length)?, "transforms")?;
    items(interp, &used.permuted(&[0, 2, 1]), ScalarType::F32)
}

/// Takes a position, a target and the upward direction; the left, right, lower and upper sides of an orthographic view, or
/// None; and the field of view with the distances of the two planes.
fn camera(interp: &mut Interp, args: Args) -> Result<Value> {
    let [position, target, up, sides, lens] = args.exactly()?;
    let projection = match sides {
        Value::None => Projection::Perspective,
        _ => leading(interp, sides).map(|[left, right, bottom, top]| Projection::Orthographic {
            left,
            right,
            bottom,
            top,
        })?,
    };
    let [field_of_view, near, far] = leading(interp, lens)?;
    let (position, target, up) = (triple(interp, position)?, triple(interp, target)?, triple(interp, up)?);
    Ok(Value::object(Part::Camera(Camera { position, target, up, projection, field_of_view, near, far })))
}

fn camera_of(value: &Value) -> Result<Camera> {
    if let Some(&Part::Camera(camera)) = value.downcast() { Ok(camera) } else { Err(value.expected("a camera")) }
}

/// Takes a camera, the ambient light, and pairs of a position and a colour.
fn stage(interp: &mut Interp, args: Args) -> Result<Value> {
    let [camera, ambient, pairs] = args.exactly()?;
    let mut lights = Vec::new();
    for pair in interp.collect(pairs)? {
        let [position, colour] = parts(interp, &pair)?;
        lights.push(Light { position: triple(interp, &position)?, colour: triple(interp, &colour)? });
    }
    Ok(Value::object(Part::Stage(Stage { camera: camera_of(camera)?, ambient: triple(interp, ambient)?, lights })))
}

/// As in Taichi, the array's rows are the matrix's columns.
fn matrix(interp: &mut Interp, matrix: Mat4) -> Result<Value> {
    let array = interp.unset(ScalarType::F32, &[4, 4])?;
    array.write_bytes(0, bytemuck::bytes_of(&matrix))?;
    Ok(interp.array(array))
}
