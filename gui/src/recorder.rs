//! Saves the frames that a program shows.

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use fajin_script::{Interp, Result};
use image::DynamicImage;
use parking_lot::Mutex;

use crate::images;
use crate::video::Gif;

pub struct Recorder {
    path: PathBuf,
    /// Whether one frame is all there will be.
    is_single: bool,
    count: u64,
    gif: Option<(Gif<Shared>, Shared)>,
}

/// The encoder never gives its writer back.
#[derive(Clone, Default)]
struct Shared(Arc<Mutex<Vec<u8>>>);

impl Write for Shared {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.lock().write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Recorder {
    pub fn new(path: PathBuf, is_single: bool) -> Self {
        Self { path, is_single, count: 0, gif: None }
    }

    pub fn add(&mut self, interp: &mut Interp, image: DynamicImage, frames_per_second: f64) -> Result<()> {
        let (number, extension) = (self.count, self.path.extension().map(|extension| extension.to_ascii_lowercase()));
        let path = match extension.as_ref().and_then(|extension| extension.to_str()) {
            Some("png" | "jpg" | "jpeg" | "bmp") if !self.is_single => {
                let mut name = self.path.file_stem().unwrap_or_default().to_owned();
                name.push(format!("_{number:06}."));
                name.push(self.path.extension().unwrap_or_default());
                self.path.with_file_name(name)
            }
            Some(_) => self.path.clone(),
            None => self.path.join(format!("{number:06}.png")),
        };
        if number == 0 {
            make_folders(interp, path.parent().unwrap_or(&path))?;
        }
        self.count += 1;
        if extension.is_none_or(|extension| extension != "gif") {
            return images::save(interp, &image, &path);
        }
        let bytes = Shared::default();
        let (gif, _) = match &mut self.gif {
            Some(started) => started,
            none => none.insert((Gif::new(bytes.clone())?, bytes)),
        };
        gif.add(image, frames_per_second)
    }

    pub fn finish(mut self, interp: &mut Interp) -> Result<()> {
        if let Some((gif, Shared(bytes))) = self.gif.take() {
            drop(gif);
            interp.at_path(&self.path, |host| host.replace_file(&self.path, &bytes.lock()))?;
        }
        Ok(())
    }
}

fn make_folders(interp: &mut Interp, folder: &Path) -> Result<()> {
    if folder.as_os_str().is_empty() || interp.host.read_dir(folder).is_ok() {
        return Ok(());
    }
    folder.parent().map_or(Ok(()), |parent| make_folders(interp, parent))?;
    interp.at_path(folder, |host| host.create_dir(folder))
}
