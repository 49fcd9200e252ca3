//! Frames to a GIF, or through ffmpeg to an MP4.

use std::io::{self, Write};
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Duration;

use fajin_script::value::{Args, Native, Value};
use fajin_script::{Error, Interp, Result, bail, error};
use image::codecs::gif::{GifEncoder, Repeat};
use image::{Delay, DynamicImage, Frame, ImageError};

use crate::images;

/// Viewers slow a GIF down if its frames are shorter.
const SHORTEST_FRAME: Duration = Duration::from_millis(20);
/// The palette is learnt from one pixel in so many.
const PALETTE_SAMPLING: i32 = 10;

pub struct Gif<W: Write> {
    encoder: GifEncoder<W>,
    size: Option<(u32, u32)>,
}

impl<W: Write> Gif<W> {
    /// The file is complete when this is dropped.
    pub fn new(output: W) -> Result<Self> {
        let mut encoder = GifEncoder::new_with_speed(output, PALETTE_SAMPLING);
        encoder.set_repeat(Repeat::Infinite).map_err(refusal)?;
        Ok(Self { encoder, size: None })
    }

    pub fn add(&mut self, image: DynamicImage, frames_per_second: f64) -> Result<()> {
        let size = (image.width(), image.height());
        let first = *self.size.get_or_insert(size);
        if size != first {
            bail!(ValueError, "a GIF's frames must have one size, but these have {first:?} and {size:?}");
        }
        let time = Duration::try_from_secs_f64(frames_per_second.recip()).unwrap_or_default().max(SHORTEST_FRAME);
        let frame = Frame::from_parts(image.into_rgba8(), 0, 0, Delay::from_saturating_duration(time));
        self.encoder.encode_frame(frame).map_err(refusal)
    }
}

fn refusal(error: ImageError) -> Error {
    error!(ValueError, "cannot make the GIF: {error}")
}

/// Each takes the paths of PNG files, the path of the video, and its frames per second.
pub const FUNCTIONS: &[Native] = &[Native::new("make_gif", make_gif), Native::new("make_mp4", make_mp4)];

fn make_gif(interp: &mut Interp, args: Args) -> Result<Value> {
    let [frames, path, rate] = args.exactly()?;
    let (path, mut bytes) = (Path::new(path.as_str()?), Vec::new());
    let mut gif = Gif::new(&mut bytes)?;
    for frame in interp.collect(frames)? {
        interp.poll()?;
        gif.add(images::load(interp, frame.as_str()?.as_ref())?, rate.as_float()?)?;
    }
    drop(gif);
    interp.at_path(path, |host| host.replace_file(path, &bytes)).map(Value::from)
}

fn make_mp4(interp: &mut Interp, args: Args) -> Result<Value> {
    let [frames, path, rate] = args.exactly()?;
    let mut ffmpeg = Command::new("ffmpeg");
    ffmpeg.args([
        "-loglevel",
        "error",
        "-y",
        "-f",
        "image2pipe",
        "-framerate",
        &rate.as_float()?.to_string(),
        "-i",
        "-",
    ]);
    // H.264 needs even sides. The prefix keeps a name from being read as an option or a URL.
    ffmpeg.args(["-vf", "crop=trunc(iw/2)*2:trunc(ih/2)*2", "-c:v", "libx264", "-crf", "12", "-pix_fmt", "yuv420p"]);
    let started = ffmpeg.arg(format!("file:{}", path.as_str()?)).stdin(Stdio::piped()).spawn();
    let mut ffmpeg = started
        .map_err(|error| error!(FileNotFoundError, "an MP4 needs the program ffmpeg, which did not start: {error}"))?;
    let mut input = ffmpeg.stdin.take().ok_or(io::Error::from(io::ErrorKind::BrokenPipe))?;
    let fed = interp.collect(frames).and_then(|frames| {
        frames.iter().try_for_each(|frame| {
            let frame = Path::new(frame.as_str()?);
            Ok(input.write_all(&interp.at_path(frame, |host| host.read(frame))?)?)
        })
    });
    drop(input);
    match ffmpeg.wait()? {
        status if status.success() => fed.map(Value::from),
        status => bail!(RuntimeError, "ffmpeg could not make '{}': {status}", path.as_str()?),
    }
}
