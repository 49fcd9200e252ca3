//! Image files, read and written through the host.

use std::io::Cursor;
use std::path::Path;

use fajin_raster::Picture;
use fajin_script::python::value::{Args, Native, Value};
use fajin_script::{Interp, Result, bail, error};
use fajin_vm::ScalarType;
use image::codecs::jpeg::JpegEncoder;
use image::{DynamicImage, ImageBuffer, ImageFormat, RgbImage};

use crate::arrays::with_image;
use crate::crew::with_crew;

const JPEG_QUALITY: u8 = 95;

pub const FUNCTIONS: &[Native] =
    &[Native::new("read_image", read), Native::new("write_image", write), Native::new("encode_png", encode_png)];

pub fn load(interp: &mut Interp, path: &Path) -> Result<DynamicImage> {
    let bytes = interp.at_path(path, |host| host.read(path))?;
    image::load_from_memory(&bytes)
        .map_err(|error| error!(ValueError, "cannot read the image '{}': {error}", path.display()))
}

pub fn format_to_write(path: &Path) -> Option<ImageFormat> {
    ImageFormat::from_path(path)
        .ok()
        .filter(|format| [ImageFormat::Png, ImageFormat::Jpeg, ImageFormat::Bmp].contains(format))
}

pub fn save(interp: &mut Interp, image: &DynamicImage, path: &Path) -> Result<()> {
    let mut bytes = Cursor::new(Vec::new());
    let encoded = match format_to_write(path) {
        Some(ImageFormat::Jpeg) => image.write_with_encoder(JpegEncoder::new_with_quality(&mut bytes, JPEG_QUALITY)),
        Some(format) => image.write_to(&mut bytes, format),
        None => bail!(ValueError, "cannot write '{}': an image's name must end in .png, .jpg or .bmp", path.display()),
    };
    encoded.map_err(|error| error!(ValueError, "cannot write the image '{}': {error}", path.display()))?;
    interp.at_path(path, |host| host.replace_file(path, bytes.get_ref()))
}

pub fn from_picture(interp: &mut Interp, picture: &Picture) -> Result<DynamicImage> {
    let [width, height] = picture.size();
    let mut image = RgbImage::new(width as u32, height as u32);
    with_crew(interp, |crew| picture.write_rows(crew, image.as_chunks_mut().0, |colour| colour))?;
    Ok(image.into())
}

/// The reverse of [`from_array`].
fn to_array(interp: &Interp, image: &DynamicImage, channels: usize) -> Result<Value> {
    let columns = image.rotate90();
    let words = match channels {
        1 => columns.to_luma16().into_raw(),
        2 => columns.to_luma_alpha16().into_raw(),
        3 => columns.to_rgb16().into_raw(),
        4 => columns.to_rgba16().into_raw(),
        _ => bail!(ValueError, "an image has 1 to 4 channels, not {channels}"),
    };
    // Taichi truncates 16 bits to 8, where `to_rgb8` would round. Eight bits become 16 by being repeated.
    let bytes = Vec::from_iter(words.into_iter().map(|word| (word >> 8) as u8));
    let array = interp.unset(ScalarType::U8, &[image.width() as usize, image.height() as usize, channels])?;
    array.write_bytes(0, &bytes)?;
    Ok(interp.array(array))
}

fn read(interp: &mut Interp, args: Args) -> Result<Value> {
    let [path, channels] = args.exactly()?;
    let image = load(interp, path.as_str()?.as_ref())?;
    let channels = Some(channels.as_size()?).filter(|&asked| asked > 0).unwrap_or(image.color().channel_count().into());
    to_array(interp, &image, channels)
}

fn write(interp: &mut Interp, args: Args) -> Result<Value> {
    let [image, path] = args.exactly()?;
    let image = from_array(interp, image)?;
    save(interp, &image, path.as_str()?.as_ref()).map(Value::from)
}

fn encode_png(interp: &mut Interp, args: Args) -> Result<Value> {
    let (image, mut bytes) = (from_array(interp, &args.exactly::<1>()?[0])?, Cursor::new(Vec::new()));
    image.write_to(&mut bytes, ImageFormat::Png).map_err(|error| error!(ValueError, "cannot make a PNG: {error}"))?;
    Ok(bytes.get_ref()[..].into())
}

fn from_array(interp: &mut Interp, image: &Value) -> Result<DynamicImage> {
    let (size, channels, bytes) =
        with_image(interp, image, |_, image| Ok((image.size, image.channels, image.to_bytes())))?;
    let [columns, rows] = size.map(|pixels| pixels as u32);
    let turned = match channels {
        1 => ImageBuffer::from_vec(rows, columns, bytes).map(DynamicImage::ImageLuma8),
        3 => ImageBuffer::from_vec(rows, columns, bytes).map(DynamicImage::ImageRgb8),
        4 => ImageBuffer::from_vec(rows, columns, bytes).map(DynamicImage::ImageRgba8),
        _ => None,
    };
    turned.map(|image| image.rotate270()).ok_or_else(|| error!(ValueError, "an image file has 1, 3 or 4 channels"))
}
