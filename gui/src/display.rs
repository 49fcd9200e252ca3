//! Where a program's frames go: to windows, to files, or nowhere.

use std::sync::Arc;

use fajin_script::python::value::{Args, BuiltinType, Native, Object, Value};
use fajin_script::{Interp, Result};
use indicatif::{ProgressBar, ProgressStyle};
use parking_lot::Mutex;

use crate::arrays::leading;
use crate::canvas::Canvas;
use crate::images;
use crate::recorder::{Destination, Recorder};
use crate::window::{Request, Window};

/// By default, frames go to windows.
#[derive(Clone, Default)]
pub struct Display(Arc<Mutex<State>>);

#[derive(Default)]
struct State {
    /// With a limit, no window is opened.
    limit: Option<u64>,
    /// The most frames that one window has shown.
    shown: u64,
    recorder: Option<Recorder>,
    progress: Option<ProgressBar>,
    viewer: Option<&'static Native>,
}

impl Display {
    pub fn new(frames: Option<u64>, out: Option<Destination>) -> Self {
        let recorder = out.map(|destination| Recorder::new(destination, frames == Some(1)));
        Self(Arc::new(Mutex::new(State { limit: frames, recorder, ..State::default() })))
    }

    /// `viewer` is asked before each window opens. It gives None, or a function that shows that window's frames instead.
    pub fn with_viewer(viewer: &'static Native) -> Self {
        Self(Arc::new(Mutex::new(State { viewer: Some(viewer), ..State::default() })))
    }

    pub fn has_shown_frames(&self) -> bool {
        self.0.lock().shown > 0
    }

    /// An error for a program that has otherwise ended well.
    pub fn why_nothing_was_saved(&self) -> Option<&'static str> {
        let State { recorder, shown, .. } = &*self.0.lock();
        (recorder.is_some() && *shown == 0).then_some("the program showed no frame, so --out had nothing to save")
    }

    /// Completes the files.
    pub fn finish(&self, interp: &mut Interp) -> Result<()> {
        let mut state = self.0.lock();
        state.progress.take().iter().for_each(ProgressBar::finish_and_clear);
        state.recorder.as_mut().map_or(Ok(()), |recorder| recorder.finish(interp))
    }
}

impl Object for Display {
    fn builtin_type(&self) -> &'static BuiltinType {
        static TYPE: BuiltinType = BuiltinType::new("display", "Decides where frames go.")
            .with_methods(&[Native::new("open", open), Native::new("record", record), Native::new("viewer", viewer)])
            .with_attributes("limit");
        &TYPE
    }

    fn attribute(&self, _: &mut Interp, name: &str) -> Result<Option<Value>> {
        Ok((name == "limit").then(|| self.0.lock().limit.map_or(Value::None, |limit| i128::from(limit).into())))
    }
}

/// Takes a title, a canvas, whether to fill the screen, and a position or None. Gives a window, or None if there are to be none.
fn open(interp: &mut Interp, args: Args) -> Result<Value> {
    let (Display(state), args) = args.receiver()?;
    let [title, canvas, fills_screen, position] = args.exactly()?;
    if state.lock().limit.is_some() {
        return Ok(Value::None);
    }
    let size = Canvas::of(canvas)?.0.lock().size();
    let position = if position.is_none() { None } else { Some(leading(interp, position)?) };
    Window::open(Request { title: interp.str(title)?, size, fills_screen: interp.truth(fills_screen)?, position })
        .map(Value::object)
}

fn viewer(interp: &mut Interp, args: Args) -> Result<Value> {
    let (Display(state), args) = args.receiver()?;
    let viewer = state.lock().viewer;
    viewer.map_or(Ok(Value::None), |viewer| (viewer.run)(interp, args))
}

/// Takes a canvas, the frame's number in its window, and frames per second. Of several windows, the first to reach a
/// number is recorded.
fn record(interp: &mut Interp, args: Args) -> Result<Value> {
    let (Display(state), args) = args.receiver()?;
    let [canvas, number, rate] = args.exactly()?;
    let Canvas(picture) = Canvas::of(canvas)?;
    let State { limit, shown, recorder, progress, .. } = &mut *state.lock();
    if number.as_size()? as u64 >= *shown {
        *shown += 1;
        if let Some(recorder) = recorder {
            let image = images::from_picture(interp, &picture.lock())?;
            recorder.add(interp, image, rate.as_float()?)?;
            progress.get_or_insert_with(|| progress_bar(*limit)).inc(1);
        }
    }
    Ok(Value::None)
}

/// It is drawn only on a terminal.
fn progress_bar(frames: Option<u64>) -> ProgressBar {
    let (bar, template) = match frames {
        Some(frames) => (ProgressBar::new(frames), "{wide_bar} {pos}/{len} frames, {eta} left"),
        None => (ProgressBar::no_length(), "{pos} frames saved"),
    };
    bar.with_style(ProgressStyle::with_template(template).expect("the templates are valid"))
}
