//! What Ctrl-C does to a program, and how the process ends after one.

use std::io::{self, Write};
use std::sync::Arc;
use std::time::{Duration, Instant};

use fajin::{Console, Engine};
use fajin_process::Process;
use fajin_vm::Interrupter;
use parking_lot::Mutex;

/// How long a program has to notice Ctrl-C, before another press may end the process.
const PATIENCE: Duration = Duration::from_secs(1);

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Response {
    /// Raises `KeyboardInterrupt` in the program.
    Raise,
    /// The same, but ends the process if the program has not noticed an earlier one, as when a write blocks.
    RaiseOrEnd,
    End,
}

/// Shared with the handler, which outlives each engine.
#[derive(Clone, Default)]
pub struct CtrlC(Arc<Mutex<State>>);

#[derive(Default)]
struct State {
    target: Option<Target>,
    /// When the latest exception was asked for.
    raised: Option<Instant>,
}

struct Target {
    interrupter: Interrupter,
    flush_open_files: Box<dyn Fn() + Send>,
}

impl CtrlC {
    /// As in Python, a process that was started with the signal ignored, as a background job is, goes on ignoring it.
    pub fn handle(&self, response: Response) -> io::Result<()> {
        let state = self.0.clone();
        match ctrlc::try_set_handler(move || state.lock().respond(response)) {
            Ok(()) | Err(ctrlc::Error::MultipleHandlers) => Ok(()),
            Err(error) => writeln!(io::stderr(), "note: Ctrl-C cannot stop the program: {error}"),
        }
    }

    pub fn aim_at(&self, engine: &Engine, host: &Process<Console>) {
        let (interrupter, flush_open_files) = (engine.runtime_interrupter(), Box::new(host.flusher()));
        self.0.lock().target = Some(Target { interrupter, flush_open_files });
    }

    pub fn was_pressed(&self) -> bool {
        self.0.lock().raised.is_some()
    }
}

impl State {
    fn respond(&mut self, response: Response) {
        let Some(Target { interrupter, flush_open_files }) = &self.target else { end_process() };
        let is_pending = interrupter.is_ctrl_c_pending();
        let is_stuck = is_pending && self.raised.is_some_and(|raised| raised.elapsed() > PATIENCE);
        if response == Response::End || (response == Response::RaiseOrEnd && is_stuck) {
            flush_open_files();
            end_process();
        }
        if !is_pending {
            self.raised = Some(Instant::now());
            interrupter.press_ctrl_c();
        }
    }
}

/// Drops a Ctrl-C that came too late for what it was meant for.
pub fn forget(engine: &mut Engine) {
    // Entering the engine raises it, and so uses it up.
    _ = engine.with_interp(|_| Ok(()));
}

/// Ends as the signal itself would have, which is how a shell knows to stop its script too.
pub fn end_process() -> ! {
    // A container's first process cannot die of its own signal.
    #[cfg(unix)]
    if std::process::id() != 1 {
        _ = signal_hook::low_level::emulate_default_handler(signal_hook::consts::SIGINT);
    }
    const STATUS_CONTROL_C_EXIT: u32 = 0xC000_013A;
    std::process::exit(if cfg!(windows) { STATUS_CONTROL_C_EXIT as i32 } else { 130 })
}
