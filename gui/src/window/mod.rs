//! A window of the system's, as a program's object.

mod desktop;
mod input;
mod surface;

use fajin_script::python::value::{Args, BuiltinType, Native, Object, Value};
use fajin_script::{Interp, Result, error};
use winit::window::WindowId;

use self::desktop::with_desktop;
use self::input::Input;
pub use self::surface::Request;
use crate::canvas::Canvas;
use crate::crew::with_crew;

pub struct Window(WindowId);

impl Window {
    pub fn open(request: Request) -> Result<Self> {
        with_desktop(|desktop| desktop.open(request)).map(Self).map_err(|cause| {
            error!(RuntimeError, "cannot open a window: {cause}")
                .with_help("`--frames N` runs a program with no window, and `--out PATH` saves its frames")
        })
    }

    /// On another thread than the one that opened it, it stays open.
    fn close(&self) {
        _ = with_desktop(|desktop| desktop.close(self.0));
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
    Native::new("poll", poll),
    Native::new("close", |_, args| args.receiver().map(|(window, _)| Window::close(window)).map(Value::from)),
];

fn present(interp: &mut Interp, args: Args) -> Result<Value> {
    let (&Window(id), args) = args.receiver()?;
    let [canvas] = args.exactly()?;
    let picture = Canvas::of(canvas)?.0.lock();
    let shown = with_crew(interp, |crew| with_desktop(|desktop| desktop.present(id, crew, &picture)))?;
    shown.map(Value::from).map_err(|cause| error!(RuntimeError, "cannot show the frame: {cause}"))
}

/// Gives whether the window is still open, its size, and its input since the last call: pairs of a key and whether it
/// went down, of "Motion" and the cursor, or of "Wheel" and its notches.
fn poll(_: &mut Interp, args: Args) -> Result<Value> {
    let (&Window(id), _) = args.receiver()?;
    let report = with_desktop(|desktop| desktop.poll(id))
        .map_err(|cause| error!(RuntimeError, "cannot read the window's input: {cause}"))?;
    let inputs = report.inputs.into_iter().map(|input| match input {
        Input::Key(name, is_down) => Value::tuple([name.into(), is_down.into()]),
        Input::Motion(cursor) => Value::tuple(["Motion".into(), Value::tuple(cursor.map(Value::from))]),
        Input::Wheel(notches) => Value::tuple(["Wheel".into(), Value::tuple(notches.map(Value::from))]),
    });
    Ok(Value::tuple([report.is_open.into(), Value::tuple(report.size.map(Value::from)), Value::list(inputs)]))
}
