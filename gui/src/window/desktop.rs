//! The connection to the window system. A process can make only one, and it belongs to the thread that made it.
//!
//! The program has the main loop, so events are collected whenever it shows a frame or asks for them.

use std::collections::HashMap;
use std::sync::OnceLock;
use std::time::{Duration, Instant};

use fajin_raster::{Crew, Picture};
use fragile::Fragile;
use parking_lot::Mutex;
use winit::application::ApplicationHandler;
use winit::error::EventLoopError;
use winit::event::WindowEvent;
use winit::event_loop::{ActiveEventLoop, EventLoop};
use winit::platform::pump_events::{EventLoopExtPumpEvents, PumpStatus};
use winit::window::WindowId;

use super::input::Input;
use super::surface::{Request, Surface};

/// A frame that is shown before its window has appeared is lost, so opening one waits for up to this long.
const TIME_TO_APPEAR: Duration = Duration::from_millis(250);

/// The error is a cause, for a message.
pub type Outcome<T> = Result<T, String>;

pub struct Desktop {
    events: EventLoop<()>,
    windows: Windows,
}

#[derive(Default)]
struct Windows {
    open: HashMap<WindowId, Surface>,
    /// A window can be made only while events are being handled.
    wanted: Option<Request>,
    made: Option<Outcome<WindowId>>,
}

pub struct Report {
    pub is_open: bool,
    pub size: [usize; 2],
    pub inputs: Vec<Input>,
}

pub fn with_desktop<T>(work: impl FnOnce(&mut Desktop) -> Outcome<T>) -> Outcome<T> {
    static DESKTOP: OnceLock<Outcome<Mutex<Fragile<Desktop>>>> = OnceLock::new();
    let connected =
        || connect().map(|events| Mutex::new(Fragile::new(Desktop { events, windows: Windows::default() })));
    let mut desktop = DESKTOP.get_or_init(connected).as_ref()?.lock();
    work(desktop.try_get_mut().map_err(|_| "all windows belong to the thread that opened the first")?)
}

fn connect() -> Outcome<EventLoop<()>> {
    let mut builder = EventLoop::builder();
    #[cfg(target_os = "linux")]
    {
        let is_set = |name| std::env::var_os(name).is_some_and(|value| !value.is_empty());
        let is_wayland = is_set("WAYLAND_DISPLAY") || is_set("WAYLAND_SOCKET");
        if !is_wayland && !is_set("DISPLAY") {
            return Err("neither WAYLAND_DISPLAY nor DISPLAY is set".into());
        }
        // winit would panic.
        if xkbcommon_dl::xkbcommon_option().is_none()
            || (!is_wayland && xkbcommon_dl::x11::xkbcommon_x11_option().is_none())
        {
            return Err("libxkbcommon or libxkbcommon-x11 is not installed".into());
        }
        winit::platform::x11::EventLoopBuilderExtX11::with_any_thread(&mut builder, true);
    }
    #[cfg(windows)]
    winit::platform::windows::EventLoopBuilderExtWindows::with_any_thread(&mut builder, true);
    builder.build().map_err(|error| match error {
        EventLoopError::Os(error) => without_source_line(&error),
        other => other.to_string(),
    })
}

/// winit puts the place in its own source before the cause.
fn without_source_line(error: &winit::error::OsError) -> String {
    let text = error.to_string();
    text.split_once(": ").map_or(&*text, |(_, cause)| cause).into()
}

impl Desktop {
    pub fn open(&mut self, request: Request) -> Outcome<WindowId> {
        self.windows.wanted = Some(request);
        self.collect_events(Duration::ZERO)?;
        let (id, started) = (self.windows.made.take().ok_or("the window system does not answer")??, Instant::now());
        while let Some(left) =
            TIME_TO_APPEAR.checked_sub(started.elapsed()).filter(|_| !self.windows.open[&id].has_appeared)
        {
            self.collect_events(left)?;
        }
        Ok(id)
    }

    pub fn close(&mut self, id: WindowId) -> Outcome<()> {
        if self.windows.open.remove(&id).is_some() { self.collect_events(Duration::ZERO) } else { Ok(()) }
    }

    /// It collects events first, since the window may have been resized or closed while the frame was made.
    pub fn present(&mut self, id: WindowId, crew: &mut Crew, picture: &Picture) -> Outcome<()> {
        let surface = self.surface(id)?;
        if surface.is_open { surface.present(crew, picture).map_err(|error| error.to_string()) } else { Ok(()) }
    }

    /// It must follow [`Self::present`]. Under X11 the frame may wait in a buffer until events are collected again.
    pub fn poll(&mut self, id: WindowId) -> Outcome<Report> {
        let surface = self.surface(id)?;
        Ok(Report { is_open: surface.is_open, size: surface.size(), inputs: surface.inputs.take() })
    }

    /// Collects the pending events first, so that the surface is up to date.
    fn surface(&mut self, id: WindowId) -> Outcome<&mut Surface> {
        self.collect_events(Duration::ZERO)?;
        Ok(self.windows.open.get_mut(&id).ok_or("the window has been closed")?)
    }

    fn collect_events(&mut self, patience: Duration) -> Outcome<()> {
        match self.events.pump_app_events(Some(patience), &mut self.windows) {
            PumpStatus::Continue => Ok(()),
            PumpStatus::Exit(_) => Err("the connection to the window system was lost".into()),
        }
    }
}

impl ApplicationHandler for Windows {
    fn resumed(&mut self, _: &ActiveEventLoop) {}

    fn window_event(&mut self, _: &ActiveEventLoop, id: WindowId, event: WindowEvent) {
        if let Some(surface) = self.open.get_mut(&id) {
            surface.handle(event);
        }
    }

    fn about_to_wait(&mut self, events: &ActiveEventLoop) {
        if let Some(request) = self.wanted.take() {
            let made = events.create_window(request.attributes()).map_err(|error| without_source_line(&error));
            self.made = Some(made.and_then(|window| {
                let id = window.id();
                self.open.insert(id, Surface::new(window).map_err(|error| error.to_string())?);
                Ok(id)
            }));
        }
    }
}
