//! A window of the system's, and its input.

use std::sync::mpsc::{Receiver, Sender, channel};

use fajin_script::python::value::{Args, BuiltinType, Native, Object, Value};
use fajin_script::{Interp, Result, error};
use fragile::Fragile;
use minifb::{InputCallback, Key, MouseButton, MouseMode, Scale, WindowOptions};
use parking_lot::Mutex;

use crate::canvas::Canvas;

/// None once it is closed. The system's window belongs to the thread that opened it.
pub struct Window(Mutex<Option<Fragile<Open>>>);

struct Open {
    window: minifb::Window,
    keys: Receiver<(Key, bool)>,
    pixels: Vec<u32>,
}

struct KeySender(Sender<(Key, bool)>);

impl InputCallback for KeySender {
    fn add_char(&mut self, _: u32) {}

    fn set_key_state(&mut self, key: Key, is_down: bool) {
        _ = self.0.send((key, is_down));
    }
}

impl Window {
    pub fn open(title: &str, [width, height]: [usize; 2], fills_screen: bool) -> Result<Self> {
        let scale = if fills_screen { Scale::FitScreen } else { Scale::X1 };
        let options = WindowOptions { borderless: fills_screen, scale, ..WindowOptions::default() };
        let mut window = minifb::Window::new(&title.replace('\0', " "), width, height, options).map_err(|error| {
            error!(RuntimeError, "cannot open a window: {error:?}")
                .with_help("with no display, use `fajin run --frames N`, and `--out PATH` to save the frames")
        })?;
        let (sender, keys) = channel();
        window.set_input_callback(Box::new(KeySender(sender)));
        window.set_target_fps(0);
        Ok(Self(Mutex::new(Some(Fragile::new(Open { window, keys, pixels: Vec::new() })))))
    }

    /// On another thread it can only be leaked.
    fn close(&self) {
        if let Some(foreign) = self.0.lock().take().filter(|open| !open.is_valid()) {
            std::mem::forget(foreign);
        }
    }
}

impl Drop for Window {
    fn drop(&mut self) {
        self.close();
    }
}

impl Object for Window {
    fn builtin_type(&self) -> &'static BuiltinType {
        static TYPE: BuiltinType = BuiltinType::new("window", "A window on the desktop.").with_methods(METHODS);
        &TYPE
    }
}

const METHODS: &[Native] = &[
    Native::new("present", present),
    Native::new("close", |_, args| args.receiver().map(|(window, _)| Window::close(window)).map(Value::from)),
];

/// Shows a canvas. Gives whether the window is still open, the cursor, the wheel's turn, and for keys and buttons
/// pairs of a name and whether it is down.
fn present(_: &mut Interp, args: Args) -> Result<Value> {
    let (Window(open), args) = args.receiver()?;
    let [canvas] = args.exactly()?;
    let picture = canvas.downcast::<Canvas>().ok_or_else(|| canvas.expected("a canvas"))?.0.lock();
    let (mut open, [width, height]) = (open.lock(), picture.size());
    let open = open.as_mut().ok_or_else(|| error!(RuntimeError, "the window has been closed"))?;
    let Open { window, keys, pixels } =
        open.try_get_mut().map_err(|_| error!(RuntimeError, "the window belongs to another thread"))?;

    pixels.clear();
    pixels.extend(picture.colours().map(|[red, green, blue]| u32::from_be_bytes([0, red, green, blue])));
    window
        .update_with_buffer(pixels, width, height)
        .map_err(|error| error!(RuntimeError, "cannot show the frame: {error:?}"))?;

    let pair = |(x, y): (f32, f32)| Value::tuple([f64::from(x).into(), f64::from(y).into()]);
    let cursor = window.get_mouse_pos(MouseMode::Clamp).map(|(x, y)| pair((x / width as f32, 1.0 - y / height as f32)));
    let buttons = [("LMB", MouseButton::Left), ("MMB", MouseButton::Middle), ("RMB", MouseButton::Right)];
    let buttons = buttons.map(|(name, button)| (name.into(), window.get_mouse_down(button)));
    let states = keys.try_iter().map(|(key, is_down)| (key_name(key), is_down)).chain(buttons);
    let states = Value::list(states.map(|(name, is_down)| Value::tuple([name.into(), is_down.into()])));
    let wheel = window.get_scroll_wheel().map(pair);
    Ok(Value::tuple([window.is_open().into(), cursor.unwrap_or_default(), wheel.unwrap_or_default(), states]))
}

/// As Taichi names it: a character, or else X11's name.
fn key_name(key: Key) -> String {
    let name = match key {
        Key::Space => " ",
        Key::Apostrophe => "'",
        Key::Backquote => "`",
        Key::Backslash => "\\",
        Key::Comma => ",",
        Key::Equal => "=",
        Key::LeftBracket => "[",
        Key::RightBracket => "]",
        Key::Minus => "-",
        Key::Period => ".",
        Key::Semicolon => ";",
        Key::Slash => "/",
        Key::Enter => "Return",
        Key::Backspace => "BackSpace",
        Key::CapsLock => "Caps_Lock",
        Key::LeftShift => "Shift_L",
        Key::RightShift => "Shift_R",
        Key::LeftCtrl => "Control_L",
        Key::RightCtrl => "Control_R",
        Key::LeftAlt => "Alt_L",
        Key::RightAlt => "Alt_R",
        _ => &format!("{key:?}").replace("Key", ""),
    };
    if name.len() == 1 { name.to_lowercase() } else { name.into() }
}
