//! Files of frames to a GIF, or through ffmpeg to an MP4.

use std::fs;
use std::io::Write;
use std::path::Path;
use std::process::{self, Command, Stdio};

use fajin_script::python::value::{Args, Native, Value};
use fajin_script::{Interp, Result, bail, error};

use crate::gif::Gif;
use crate::images;

/// Each takes the paths of PNG files, the path of the video, and its frames per second.
pub const FUNCTIONS: &[Native] = &[Native::new("make_gif", make_gif), Native::new("make_mp4", make_mp4)];

fn make_gif(interp: &mut Interp, args: Args) -> Result<Value> {
    let [frames, path, rate] = args.exactly()?;
    let mut gif = Gif::new()?;
    for frame in interp.collect(frames)? {
        interp.poll()?;
        gif.add(images::load(interp, frame.as_str()?.as_ref())?, rate.as_float()?)?;
    }
    gif.save(interp, path.as_str()?.as_ref()).map(Value::from)
}

/// ffmpeg empties its file as it starts, so it is given another, and the video is replaced only if all goes well.
fn make_mp4(interp: &mut Interp, args: Args) -> Result<Value> {
    let [frames, path, rate] = args.exactly()?;
    let (frames, path) = (interp.collect(frames)?, path.as_str()?);
    let draft = format!("{path}.{}.part", process::id());
    let encoded = run_ffmpeg(interp, &frames, rate.as_float()?, &draft);
    let (path, draft) = (Path::new(path), Path::new(&draft));
    // ffmpeg wrote it on the disk, whatever the host does with files.
    let bytes = encoded.and_then(|()| interp.at_path(draft, |_| fs::read(draft)));
    _ = fs::remove_file(draft);
    let bytes = bytes?;
    interp.at_path(path, |host| host.replace_file(path, &bytes)).map(Value::from)
}

fn run_ffmpeg(interp: &mut Interp, frames: &[Value], frames_per_second: f64, output: &str) -> Result<()> {
    let mut ffmpeg = Command::new("ffmpeg")
        // Without `-xerror`, a write that fails may still end in success.
        .args(["-loglevel", "error", "-xerror", "-y"])
        .args(["-f", "image2pipe", "-framerate", &frames_per_second.to_string(), "-i", "-"])
        // H.264 needs even sides.
        .args(["-vf", "crop=trunc(iw/2)*2:trunc(ih/2)*2", "-c:v", "libx264", "-crf", "12", "-pix_fmt", "yuv420p"])
        // The prefix keeps a name from being read as an option or a URL.
        .args(["-f", "mp4", &format!("file:{output}")])
        .stdin(Stdio::piped())
        .spawn()
        .map_err(|error| error!(FileNotFoundError, "an MP4 needs the program ffmpeg, which did not start: {error}"))?;
    let mut input = ffmpeg.stdin.take().expect("its input is piped");
    let fed = frames.iter().try_for_each(|frame| {
        interp.poll()?;
        let frame = Path::new(frame.as_str()?);
        Ok(input.write_all(&interp.at_path(frame, |host| host.read(frame))?)?)
    });
    drop(input);
    match ffmpeg.wait()? {
        status if status.success() => fed,
        status => bail!(RuntimeError, "ffmpeg could not make the MP4: {status}"),
    }
}
