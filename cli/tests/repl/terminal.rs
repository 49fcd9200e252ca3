//! A pseudo-terminal with an emulated screen, in which the command runs.

use std::io::{Read, Write};
use std::sync::mpsc::{self, Receiver};
use std::time::{Duration, Instant};

use portable_pty::{Child, CommandBuilder, MasterPty, PtySize};

use crate::Folder;

const ROWS: u16 = 50;
pub const COLUMNS: u16 = 100;
/// Only a test that fails waits this long.
const PATIENCE: Duration = Duration::from_secs(60);

pub struct Terminal {
    child: Box<dyn Child>,
    keyboard: Box<dyn Write>,
    output: Receiver<Vec<u8>>,
    emulator: vt100::Parser<Replies>,
    _master: Box<dyn MasterPty>,
}

/// The answers to the questions of where the cursor is, which reedline waits for.
#[derive(Default)]
struct Replies(String);

impl vt100::Callbacks for Replies {
    fn unhandled_csi(
        &mut self,
        screen: &mut vt100::Screen,
        _: Option<u8>,
        _: Option<u8>,
        parameters: &[&[u16]],
        c: char,
    ) {
        if c == 'n' && parameters == [[6]] {
            let (row, column) = screen.cursor_position();
            self.0 += &format!("\x1b[{};{}R", row + 1, column + 1);
        }
    }
}

impl Terminal {
    /// The folder is its home, so the user's own history is out of reach.
    pub fn open(folder: &Folder, variables: &[(&str, &str)]) -> Self {
        let pair =
            portable_pty::native_pty_system().openpty(PtySize { rows: ROWS, cols: COLUMNS, ..PtySize::default() });
        let (pair, mut command) = (pair.unwrap(), CommandBuilder::new(env!("CARGO_BIN_EXE_fajin")));
        ["FAJIN_HISTORY", "NO_COLOR", "XDG_STATE_HOME"].iter().for_each(|name| command.env_remove(name));
        command.cwd(&folder.0);
        command.env("HOME", &folder.0);
        command.env("TERM", "xterm-256color");
        variables.iter().for_each(|(name, value)| command.env(name, value));

        let (mut reader, (sender, output)) = (pair.master.try_clone_reader().unwrap(), mpsc::channel());
        let mut terminal = Self {
            child: pair.slave.spawn_command(command).unwrap(),
            keyboard: pair.master.take_writer().unwrap(),
            output,
            emulator: vt100::Parser::new_with_callbacks(
                ROWS.try_into().unwrap(),
                COLUMNS.try_into().unwrap(),
                0,
                Replies::default(),
            ),
            _master: pair.master,
        };
        std::thread::spawn(move || {
            let mut bytes = [0; 4096];
            while let Ok(count @ 1..) = reader.read(&mut bytes) {
                _ = sender.send(bytes[..count].to_vec());
            }
        });
        terminal.expect(">>> ");
        terminal
    }

    pub fn send(&mut self, keys: &str) -> &mut Self {
        self.keyboard.write_all(keys.as_bytes()).unwrap();
        self
    }

    /// Sends the command the signal of Ctrl-C.
    pub fn interrupt(&self) {
        let line = format!("kill -INT {}", self.child.process_id().unwrap());
        assert!(std::process::Command::new("sh").args(["-c", &line]).status().unwrap().success());
    }

    pub fn screen(&self) -> &vt100::Screen {
        self.emulator.screen()
    }

    /// Waits until the text before the cursor ends so.
    #[track_caller]
    pub fn expect(&mut self, ending: &str) -> &mut Self {
        self.wait(ending, |terminal| !terminal.screen().hide_cursor() && terminal.before_cursor().ends_with(ending))
    }

    /// Waits until the text is anywhere on the screen.
    #[track_caller]
    pub fn find(&mut self, text: &str) -> &mut Self {
        self.wait(text, |terminal| terminal.screen().contents().contains(text))
    }

    #[track_caller]
    pub fn exit_status(&mut self) -> u32 {
        self.wait("the end", |terminal| terminal.child.try_wait().unwrap().is_some());
        self.child.wait().unwrap().exit_code()
    }

    fn before_cursor(&self) -> String {
        let (row, column) = self.screen().cursor_position();
        let above = self.screen().rows(0, COLUMNS).take(row.into()).map(|line| format!("{}\n", line.trim_end()));
        let own = self.screen().rows(0, column).nth(row.into()).unwrap();
        format!("{}{own:width$}", String::from_iter(above), width = usize::from(column))
    }

    #[track_caller]
    pub fn wait(&mut self, what: &str, has_come: impl Fn(&mut Self) -> bool) -> &mut Self {
        let started = Instant::now();
        while !has_come(self) {
            assert!(started.elapsed() < PATIENCE, "waited for {what:?}, but see:\n{}", self.screen().contents());
            if let Ok(bytes) = self.output.recv_timeout(Duration::from_millis(10)) {
                self.emulator.process(&bytes);
                let replies = std::mem::take(&mut self.emulator.callbacks_mut().0);
                self.send(&replies);
            }
        }
        self
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        if let Ok(None) = self.child.try_wait() {
            _ = self.child.kill();
            _ = self.child.wait();
        }
    }
}
