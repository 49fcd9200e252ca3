//! Ctrl-C, wherever it finds the program.

#![cfg(unix)]

use std::io::{Read, Write};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};

use image::AnimationDecoder;

use crate::{Project, Running};

const SPIN: &str = "
x = ti.field(ti.i32, 64)
@ti.kernel
def spin():
    print('busy')
    for i in x:
        while x[i] >= 0:
            x[i] = 1 - x[i]
";

/// The tests themselves may have been started with the signal ignored.
fn with_signal(mut command: Command, action: libc::sighandler_t) -> Command {
    let set = move || {
        // SAFETY: the action is the default one or none.
        unsafe { libc::signal(libc::SIGINT, action) };
        Ok(())
    };
    // SAFETY: `signal` may be called between a fork and an exec.
    unsafe { command.pre_exec(set) };
    command.env_remove("DISPLAY");
    command
}

fn start(project: &Project, flags: &[&str]) -> Running {
    Running::start(with_signal(project.command(flags), libc::SIG_DFL))
}

fn press(child: &Child) {
    // SAFETY: it takes only numbers, and the child has not been waited for, so the id is still its own.
    assert_eq!(unsafe { libc::kill(child.id() as i32, libc::SIGINT) }, 0);
}

impl Running {
    fn press_at(&self, text: &str) {
        self.wait_for(text);
        press(&self.child);
    }
}

/// Calls `meanwhile` until the child has ended.
fn ending(child: &mut Child, meanwhile: fn(&Child)) -> ExitStatus {
    let started = Instant::now();
    loop {
        if let Some(status) = child.try_wait().unwrap() {
            return status;
        }
        assert!(started.elapsed() < Duration::from_secs(60) || child.kill().is_err(), "it does not end");
        meanwhile(child);
        std::thread::sleep(Duration::from_millis(10));
    }
}

#[test]
fn clean_up_runs_and_all_that_was_written_is_kept() {
    for (tier, busy) in [
        ("interp", "spin()"),
        ("auto", "spin()"),
        ("auto", "print('busy'); time.sleep(1000)"),
        ("auto", "print('busy'); sum(range(10**15))"),
        ("auto", "print('busy')\n        while True: pass"),
    ] {
        let project = Project::new(&format!(
            "import contextlib, time{SPIN}
@contextlib.contextmanager
def noted(file):
    try: yield
    finally: file.write(' exit')
forgotten = open('forgotten.txt', 'w')
forgotten.write('new')
with open('log.txt', 'w') as log, noted(log):
    try:
        log.write('start')
        {busy}
    except Exception:
        log.write(' wrong')
    finally:
        log.write(' finally')
        print('half a line', end='')
"
        ));
        ["log.txt", "forgotten.txt"].iter().for_each(|file| project.write(file, "old"));
        let mut running = start(&project, &["--tier", tier]);
        running.press_at("busy");
        running.wait_for("half a lineerror[KeyboardInterrupt]");
        assert_eq!(ending(&mut running.child, |_| ()).signal(), Some(libc::SIGINT), "{busy}");
        assert_eq!([project.read("log.txt"), project.read("forgotten.txt")], ["start finally exit", "new"], "{busy}");
    }
}

#[test]
fn a_program_that_catches_it_goes_on() {
    let project = Project::new(&format!(
        "{SPIN}
for _ in range(2):
    try: spin()
    except KeyboardInterrupt as error: print('caught', repr(error))
x.fill(-1)
spin()
exit(7)"
    ));
    let mut running = start(&project, &[]);
    for _ in 0..2 {
        running.press_at("busy");
        running.wait_for("caught KeyboardInterrupt()");
    }
    assert_eq!(ending(&mut running.child, |_| ()).code(), Some(7));
}

#[test]
fn a_window_loop_ends_and_its_film_is_saved() {
    let project = Project::new(
        "gui = ti.GUI(res=8)
try:
    while gui.running:
        gui.show()
        if gui.frame == 3: print('busy')
finally:
    print('cleaned')",
    );
    let mut running = start(&project, &["--frames", "1000000000", "--out", "film.gif"]);
    running.press_at("busy");
    running.wait_for("cleaned");
    assert_eq!(ending(&mut running.child, |_| ()).signal(), Some(libc::SIGINT));
    let film = std::io::Cursor::new(std::fs::read(project.0.join("film.gif")).unwrap());
    assert!(image::codecs::gif::GifDecoder::new(film).unwrap().into_frames().collect_frames().unwrap().len() >= 3);
}

#[test]
fn it_ends_the_watching_of_a_program_that_runs_or_has_ended() {
    for (source, sign) in [(format!("{SPIN}spin()"), "busy"), (String::new(), "the program has ended")] {
        let mut running = start(&Project::new(&source), &["--watch"]);
        running.press_at(sign);
        assert_eq!(ending(&mut running.child, |_| ()).signal(), Some(libc::SIGINT));
    }
}

#[test]
fn a_background_job_ignores_it() {
    let project = Project::new("import os\nprint('busy')\nwhile 'go' not in os.listdir('.'): pass");
    let mut running = Running::start(with_signal(project.command(&[]), libc::SIG_IGN));
    running.press_at("busy");
    project.write("go", "");
    assert!(ending(&mut running.child, |_| ()).success());
}

#[test]
fn a_process_that_is_blocked_saves_its_files_and_ends() {
    let writes = "log = open('log.txt', 'w')\nlog.write('new')\n";
    let project = Project::new(&format!("{writes}print('busy' * 10**6)"));
    let mut repl = Command::new(env!("CARGO_BIN_EXE_fajin"));
    repl.current_dir(&project.0);
    for command in [project.command(&[]), repl] {
        project.write("log.txt", "old");
        let mut command = with_signal(command, libc::SIG_DFL);
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        writeln!(child.stdin.as_ref().unwrap(), "{}", writes.replace('\n', "; ")).unwrap();
        child.stdout.as_mut().unwrap().read_exact(&mut [0]).unwrap();
        assert_eq!(ending(&mut child, press).signal(), Some(libc::SIGINT));
        assert_eq!(project.read("log.txt"), "new");
    }
}
