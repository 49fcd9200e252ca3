//! One open window: its size, and putting a picture in it.

use std::num::NonZeroU32;
use std::rc::Rc;

use fajin_raster::{Crew, Filter, Picture};
use softbuffer::{Context, SoftBufferError};
use winit::dpi::{LogicalPosition, LogicalSize, PhysicalSize};
use winit::event::WindowEvent;
use winit::window::{Fullscreen, Window, WindowAttributes};

use super::input::Inputs;
use crate::arrays::LARGEST_SIDE;

/// Its size and position are in logical pixels, which the display's scale makes more of.
pub struct Request {
    pub title: String,
    pub size: [usize; 2],
    pub fills_screen: bool,
    pub position: Option<[f32; 2]>,
}

impl Request {
    pub(super) fn attributes(&self) -> WindowAttributes {
        let mut attributes = Window::default_attributes()
            .with_title(self.title.replace('\0', " "))
            .with_inner_size(LogicalSize::<u32>::from(self.size.map(|pixels| pixels as u32)))
            .with_fullscreen(self.fills_screen.then_some(Fullscreen::Borderless(None)));
        attributes.position = self.position.map(|position| LogicalPosition::<f32>::from(position).into());
        attributes
    }
}

pub struct Surface {
    pixels: softbuffer::Surface<Rc<Window>, Rc<Window>>,
    /// The latest size that was not empty, as a minimised window's may be.
    physical_size: PhysicalSize<u32>,
    /// For a picture of another size than the window's.
    stretched: Option<Picture>,
    pub inputs: Inputs,
    pub has_appeared: bool,
    pub is_open: bool,
}

impl Surface {
    pub fn new(window: Window) -> Result<Self, SoftBufferError> {
        let (physical_size, window) = (window.inner_size(), Rc::new(window));
        let pixels = softbuffer::Surface::new(&Context::new(Rc::clone(&window))?, window)?;
        Ok(Self {
            pixels,
            physical_size,
            stretched: None,
            inputs: Inputs::default(),
            has_appeared: false,
            is_open: true,
        })
    }

    /// In logical pixels.
    pub fn size(&self) -> [usize; 2] {
        let size: [u32; 2] = self.physical_size.to_logical::<u32>(self.pixels.window().scale_factor()).into();
        size.map(|pixels| (pixels as usize).clamp(1, LARGEST_SIDE))
    }

    pub fn handle(&mut self, event: WindowEvent) {
        match event {
            WindowEvent::CloseRequested | WindowEvent::Destroyed => self.is_open = false,
            WindowEvent::RedrawRequested => self.has_appeared = true,
            WindowEvent::Resized(size) if size.width > 0 && size.height > 0 => self.physical_size = size,
            input => self.inputs.add(input, self.physical_size),
        }
    }

    pub fn present(&mut self, crew: &mut Crew, picture: &Picture) -> Result<(), SoftBufferError> {
        let [Some(width), Some(height)] = <[u32; 2]>::from(self.physical_size).map(NonZeroU32::new) else {
            return Ok(());
        };
        let size = [width, height].map(|pixels| pixels.get() as usize);
        let shown = if picture.size() == size {
            picture
        } else {
            let reused = self.stretched.take().filter(|stretched| stretched.size() == size);
            let stretched = self.stretched.insert(reused.unwrap_or_else(|| Picture::new(size)));
            // At a whole multiple, smoothing would only blur.
            let is_multiple = size.iter().zip(picture.size()).all(|(pixels, own)| pixels.is_multiple_of(own));
            stretched.stretch(crew, picture, if is_multiple { Filter::Nearest } else { Filter::Bilinear });
            stretched
        };
        self.pixels.resize(width, height)?;
        let mut buffer = self.pixels.buffer_mut()?;
        shown.write_rows(crew, &mut buffer, |[red, green, blue]| u32::from_be_bytes([0, red, green, blue]));
        buffer.present()
    }
}
