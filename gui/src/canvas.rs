//! A picture as a program's object. Positions run from 0 to 1, with `y` upward.

use fajin_raster::{Colour, Filter, Mat4, Mesh, Picture, Strokes, Topology, Vec2};
use fajin_script::python::value::{Args, BuiltinType, Native, Object, Value};
use fajin_script::taichi::views::{from_cells, to_view};
use fajin_script::{Interp, Result, bail};
use fajin_vm::{Scalar, ScalarType};
use parking_lot::Mutex;

use crate::arrays::{LARGEST_SIDE, cells, colours, flat_points, leading, of_hex, radii, shade, with_image};
use crate::crew::with_crew;
use crate::{Shape, images, scene};

pub struct Canvas(pub Mutex<Picture>);

impl Canvas {
    pub fn of(value: &Value) -> Result<&Self> {
        value.downcast().ok_or_else(|| value.expected("a canvas"))
    }
}

pub const FUNCTIONS: &[Native] = &[
    Native::new("Canvas", |interp, args| blank(interp, args).map(|picture| Value::object(Canvas(Mutex::new(picture))))),
    Native::new("colour_map", colour_map),
];

/// Takes a width and a height.
fn blank(interp: &mut Interp, args: Args) -> Result<Picture> {
    let [width, height] = args.exactly()?;
    let (width, height) = (width.as_int()?, height.as_int()?);
    if [width, height].iter().any(|side| !(1..=LARGEST_SIDE as i64).contains(side)) {
        bail!(ValueError, "a window has 1 to {LARGEST_SIDE} pixels along each side, not {width} by {height}");
    }
    // A colour and a depth.
    interp.reserve::<[u32; 2]>((width * height) as usize)?;
    Ok(Picture::new([width as usize, height as usize]))
}

/// Gives each number from 0 to 1 its colour, along a new last axis.
fn colour_map(interp: &mut Interp, args: Args) -> Result<Value> {
    use colorous::*;
    let maps = [
        ("plasma", PLASMA),
        ("viridis", VIRIDIS),
        ("inferno", INFERNO),
        ("magma", MAGMA),
        ("cividis", CIVIDIS),
        ("turbo", TURBO),
    ];
    let [values, name] = args.exactly()?;
    let (view, name) = (to_view(interp, values, None)?, name.as_str()?);
    let Some((_, map)) = maps.iter().find(|(known, _)| *known == name) else {
        bail!(ValueError, "there is no colour map `{name}`; fajin has {}", maps.map(|(known, _)| known).join(", "));
    };
    let bytes = cells(interp, &view, |cell| map.eval_continuous(cell.to_float().max(0.0)).into_array())?;
    let bytes = bytes.into_iter().flatten().map(|byte| Scalar::from_int(ScalarType::U8, byte.into()));
    from_cells(interp, ScalarType::U8, &[view.shape(), &[3]].concat(), bytes).map(|view| interp.array(view))
}

impl Object for Canvas {
    fn builtin_type(&self) -> &'static BuiltinType {
        static TYPE: BuiltinType = BuiltinType::new("canvas", "A picture that is being drawn.").with_methods(METHODS);
        &TYPE
    }
}

const METHODS: &[Native] = &[
    Native::new("resize", resize),
    Native::new("clear", clear),
    Native::new("clear_depths", |_, args| {
        args.receiver().map(|(Canvas(picture), _)| picture.lock().clear_depths()).map(Value::from)
    }),
    Native::new("set_image", set_image),
    Native::new("stroke", stroke),
    Native::new("strokes", strokes),
    Native::new("triangle", triangle),
    Native::new("triangles", triangles),
    Native::new("draw", scene::draw),
    Native::new("box", fill_box),
    Native::new("text", text),
    Native::new("pixels", pixels),
    Native::new("depths", depths),
    Native::new("save", save),
];

fn colour(interp: &mut Interp, value: &Value) -> Result<Colour> {
    match value {
        Value::Int(hex) => Ok(of_hex(*hex as u32)),
        _ if value.is_number() => Ok(of_hex(value.as_float()? as i64 as u32)),
        _ => Ok(colours(interp, value, 1)?[0]),
    }
}

fn pair(x: &Value, y: &Value) -> Result<Vec2> {
    Ok(Vec2::new(x.as_float()? as f32, y.as_float()? as f32))
}

fn resize(interp: &mut Interp, args: Args) -> Result<Value> {
    let (Canvas(picture), args) = args.receiver()?;
    blank(interp, args).map(|resized| *picture.lock() = resized).map(Value::from)
}

fn clear(interp: &mut Interp, args: Args) -> Result<Value> {
    let (Canvas(picture), args) = args.receiver()?;
    let background = colour(interp, &args.exactly::<1>()?[0])?;
    picture.lock().fill(background);
    Ok(Value::None)
}

/// Takes an image, and whether to smooth it if it must be stretched.
fn set_image(interp: &mut Interp, args: Args) -> Result<Value> {
    let (Canvas(picture), args) = args.receiver()?;
    let [image, is_smooth] = args.exactly()?;
    let filter = if interp.truth(is_smooth)? { Filter::Bilinear } else { Filter::Nearest };
    with_image(interp, image, |interp, image| with_crew(interp, |crew| picture.lock().set_image(crew, image, filter)))
        .map(Value::from)
}

/// Takes two ends, or a centre and None; a radius in pixels; and a colour.
fn stroke(interp: &mut Interp, args: Args) -> Result<Value> {
    let (Canvas(picture), args) = args.receiver()?;
    let [start, end, radius, ink] = args.exactly()?;
    let end = if end.is_none() { None } else { Some(leading(interp, end)?) };
    let shape = Shape::Stroke { start: leading(interp, start)?, end, radius: radius.as_float()? as f32 };
    let ink = colour(interp, ink)?;
    shape.draw(&mut picture.lock(), ink);
    Ok(Value::None)
}

/// The same, with arrays.
fn strokes(interp: &mut Interp, args: Args) -> Result<Value> {
    let (Canvas(picture), args) = args.receiver()?;
    let [starts, ends, radius, ink] = args.exactly()?;
    let starts = &flat_points(interp, starts)?;
    let ends = if ends.is_none() { None } else { Some(flat_points(interp, ends)?) };
    if let Some(ends) = ends.as_ref().filter(|ends| ends.len() != starts.len()) {
        bail!(ValueError, "there are {} beginnings of lines, but {} ends", starts.len(), ends.len());
    }
    let (radii, colours) = (&radii(interp, radius, starts.len())?, &colours(interp, ink, starts.len())?);
    let strokes = Strokes { starts, ends: ends.as_deref(), radii, colours };
    with_crew(interp, |crew| picture.lock().draw_strokes(crew, strokes)).map(Value::from)
}

/// Takes three corners and a colour.
fn triangle(interp: &mut Interp, args: Args) -> Result<Value> {
    let (Canvas(picture), args) = args.receiver()?;
    let [a, b, c, ink] = args.exactly()?;
    let shape = Shape::Triangle([leading(interp, a)?, leading(interp, b)?, leading(interp, c)?]);
    let ink = colour(interp, ink)?;
    shape.draw(&mut picture.lock(), ink);
    Ok(Value::None)
}

/// The same, with arrays.
fn triangles(interp: &mut Interp, args: Args) -> Result<Value> {
    let (Canvas(picture), args) = args.receiver()?;
    let [a, b, c, ink] = args.exactly()?;
    let [a, b, c] = [flat_points(interp, a)?, flat_points(interp, b)?, flat_points(interp, c)?];
    if a.len() != b.len() || a.len() != c.len() {
        bail!(ValueError, "the three lists of corners have the lengths {}, {} and {}", a.len(), b.len(), c.len());
    }
    let mesh = flat_triangles([&a, &b, &c], &colours(interp, ink, a.len())?);
    with_crew(interp, |crew| picture.lock().draw_mesh(crew, &mesh, None)).map(Value::from)
}

/// There is a colour for each, or one for all.
fn flat_triangles([a, b, c]: [&[Vec2]; 3], colours: &[Colour]) -> Mesh {
    Mesh {
        topology: Topology::Triangles,
        positions: (0..a.len()).flat_map(|n| [a[n], b[n], c[n]].map(|corner| corner.extend(0.0))).collect(),
        normals: Vec::new(),
        colours: if let &[one] = colours {
            vec![shade(one)]
        } else {
            colours.iter().flat_map(|&own| [shade(own); 3]).collect()
        },
        corners: (0..3 * a.len() as u32).collect(),
        transforms: vec![Mat4::IDENTITY],
        is_two_sided: false,
    }
}

/// In pixels from the top left, as text is.
fn fill_box(interp: &mut Interp, args: Args) -> Result<Value> {
    let (Canvas(picture), args) = args.receiver()?;
    let [left, top, width, height, fill] = args.exactly()?;
    let fill = colour(interp, fill)?;
    picture.lock().fill_box(pair(left, top)?, pair(width, height)?, fill);
    Ok(Value::None)
}

fn text(interp: &mut Interp, args: Args) -> Result<Value> {
    let (Canvas(picture), args) = args.receiver()?;
    let [content, left, top, size, ink] = args.exactly()?;
    let ink = colour(interp, ink)?;
    picture.lock().write(content.as_str()?, pair(left, top)?, size.as_float()? as f32, ink);
    Ok(Value::None)
}

/// An image of four floats for each pixel.
fn pixels(interp: &mut Interp, args: Args) -> Result<Value> {
    let (Canvas(picture), _) = args.receiver()?;
    let picture = picture.lock();
    let [width, height] = picture.size();
    let image = interp.unset(ScalarType::F32, &[width, height, 4])?;
    let write = |column: usize, floats: &[f32]| {
        image.write_bytes(column * floats.len(), bytemuck::cast_slice(floats)).expect("the array is new")
    };
    with_crew(interp, |crew| picture.write_floats(crew, write)).map(|()| interp.array(image))
}

fn depths(interp: &mut Interp, args: Args) -> Result<Value> {
    let (Canvas(picture), _) = args.receiver()?;
    let picture = picture.lock();
    let ([width, height], far) = (picture.size(), vec![0.0; picture.size()[1]]);
    let depths = interp.unset(ScalarType::F32, &[width, height])?;
    for column in 0..width {
        depths.write_bytes(column * height, bytemuck::cast_slice(picture.depths(column).unwrap_or(&far)))?;
    }
    Ok(interp.array(depths))
}

fn save(interp: &mut Interp, args: Args) -> Result<Value> {
    let (Canvas(picture), args) = args.receiver()?;
    let image = images::from_picture(interp, &picture.lock())?;
    images::save(interp, &image, args.exactly::<1>()?[0].as_str()?.as_ref()).map(Value::from)
}
