//! A picture as a program's object. Shapes come in arrays, with positions from 0 to 1 and `y` upward.

use fajin_script::python::value::{Args, BuiltinType, Native, Object, Value};
use fajin_script::taichi::views::{from_cells, to_view};
use fajin_script::{Interp, Result, bail, error};
use fajin_vm::{Scalar, ScalarType};
use parking_lot::Mutex;

use crate::arrays::{Columns, cells, colours, points, radii};
use crate::draw::{Colour, Picture, Point};
use crate::images;

/// The most pixels along a side.
const LARGEST_SIDE: u32 = 1 << 14;

pub struct Canvas(pub Mutex<Picture>);

pub const FUNCTIONS: &[Native] = &[Native::new("Canvas", new), Native::new("colour_map", colour_map)];

fn new(interp: &mut Interp, args: Args) -> Result<Value> {
    let [width, height] = args.exactly()?;
    let (width, height) = (width.as_int()?, height.as_int()?);
    let side = |pixels| u32::try_from(pixels).ok().filter(|&pixels| pixels <= LARGEST_SIDE);
    let refusal =
        || error!(ValueError, "a window has 1 to {LARGEST_SIDE} pixels along each side, not {width} by {height}");
    let (columns, rows) = side(width).zip(side(height)).ok_or_else(refusal)?;
    interp.reserve::<u32>(columns as usize * rows as usize)?;
    Ok(Value::object(Canvas(Mutex::new(Picture::new(columns, rows).ok_or_else(refusal)?))))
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
    Native::new("clear", clear),
    Native::new("set_image", set_image),
    Native::new("strokes", strokes),
    Native::new("triangles", triangles),
    Native::new("box", fill_box),
    Native::new("text", text),
    Native::new("pixels", pixels),
    Native::new("save", save),
];

impl Canvas {
    fn places(&self, interp: &mut Interp, positions: &Value) -> Result<Vec<Point>> {
        let [width, height] = self.0.lock().size().map(|pixels| pixels as f32);
        Ok(points(interp, positions)?.into_iter().map(|[x, y]| [x * width, (1.0 - y) * height]).collect())
    }
}

fn colour(interp: &mut Interp, value: &Value) -> Result<Colour> {
    Ok(colours(interp, value, 1)?[0])
}

fn pair(x: &Value, y: &Value) -> Result<Point> {
    Ok([x.as_float()? as f32, y.as_float()? as f32])
}

fn clear(interp: &mut Interp, args: Args) -> Result<Value> {
    let (Canvas(picture), args) = args.receiver()?;
    let background = colour(interp, &args.exactly::<1>()?[0])?;
    picture.lock().paint(|_, _| background);
    Ok(Value::None)
}

/// An image of another size is stretched.
fn set_image(interp: &mut Interp, args: Args) -> Result<Value> {
    let (Canvas(picture), args) = args.receiver()?;
    let image = Columns::of(interp, &args.exactly::<1>()?[0])?;
    let mut picture = picture.lock();
    let nearest =
        |pixels: usize, cells: usize| Vec::from_iter((0..pixels).map(|pixel| (2 * pixel + 1) * cells / (2 * pixels)));
    let (columns, rows) = (nearest(picture.size()[0], image.width), nearest(picture.size()[1], image.height));
    picture.paint(|column, row| image.colour(columns[column], rows[row]));
    Ok(Value::None)
}

/// Radii are in pixels.
fn strokes(interp: &mut Interp, args: Args) -> Result<Value> {
    let (canvas, args) = args.receiver::<Canvas>()?;
    let [from, to, radius, colour] = args.exactly()?;
    let (from, to) = (canvas.places(interp, from)?, canvas.places(interp, to)?);
    if from.len() != to.len() {
        bail!(ValueError, "there are {} beginnings of lines, but {} ends", from.len(), to.len());
    }
    let (radii, colours) = (radii(interp, radius, from.len())?, colours(interp, colour, from.len())?);
    let mut picture = canvas.0.lock();
    (0..from.len())
        .try_for_each(|n| interp.poll().map(|()| picture.stroke(from[n], to[n], radii[n], colours[n])))
        .map(Value::from)
}

/// Takes the first, second and third corners, and then the colours of those.
fn triangles(interp: &mut Interp, args: Args) -> Result<Value> {
    let (canvas, args) = args.receiver::<Canvas>()?;
    let [a, b, c, of_a, of_b, of_c] = args.exactly()?;
    let [a, b, c] = [canvas.places(interp, a)?, canvas.places(interp, b)?, canvas.places(interp, c)?];
    if a.len() != b.len() || a.len() != c.len() {
        bail!(ValueError, "the three lists of corners have the lengths {}, {} and {}", a.len(), b.len(), c.len());
    }
    let [of_a, of_b, of_c] =
        [colours(interp, of_a, a.len())?, colours(interp, of_b, a.len())?, colours(interp, of_c, a.len())?];
    let mut picture = canvas.0.lock();
    let mut fill = |n: usize| picture.fill_triangle([a[n], b[n], c[n]], [of_a[n], of_b[n], of_c[n]]);
    (0..a.len()).try_for_each(|n| interp.poll().map(|()| fill(n))).map(Value::from)
}

/// In pixels from the top left, as text is.
fn fill_box(interp: &mut Interp, args: Args) -> Result<Value> {
    let (Canvas(picture), args) = args.receiver()?;
    let [left, top, width, height, fill] = args.exactly()?;
    let fill = colour(interp, fill)?;
    picture.lock().fill_rectangle(pair(left, top)?, pair(width, height)?, fill);
    Ok(Value::None)
}

fn text(interp: &mut Interp, args: Args) -> Result<Value> {
    let (Canvas(picture), args) = args.receiver()?;
    let [content, left, top, size, ink] = args.exactly()?;
    let ink = colour(interp, ink)?;
    picture.lock().write(content.as_str()?, pair(left, top)?, size.as_float()? as f32, ink);
    Ok(Value::None)
}

fn pixels(interp: &mut Interp, args: Args) -> Result<Value> {
    let (Canvas(picture), _) = args.receiver()?;
    let image = picture.lock().to_image().into();
    images::to_array(interp, image, 4)
}

fn save(interp: &mut Interp, args: Args) -> Result<Value> {
    let (Canvas(picture), args) = args.receiver()?;
    let image = picture.lock().to_image().into();
    images::save(interp, &image, args.exactly::<1>()?[0].as_str()?.as_ref()).map(Value::from)
}
