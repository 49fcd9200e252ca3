//! `--watch`

use crate::{Project, Running};

const COUNTER: &str = "
import time
import rules

SIZE, STEP = 4, 1
TWICE = 2 * STEP
count = ti.field(ti.i32, SIZE)
frame = 0

@ti.func
def shown(n):
    return n

@ti.data_oriented
class Counter:
    @ti.kernel
    def step(self) -> ti.i32:
        count[0] += 1
        return shown(TWICE) + rules.BONUS

def main():
    global frame
    counter = Counter()
    while True:
        value = counter.step()
        frame += 1
        assert count[0] == frame
        print('value', value, 'at', frame, flush=True)
        time.sleep(0.005)

main()
";

struct Session {
    project: Project,
    running: Running,
    frame: u32,
}

impl Session {
    fn start() -> Self {
        let project = Project::new(COUNTER);
        project.write("rules.py", "BONUS = 0");
        let mut session = Self { running: project.start(&["--watch"]), project, frame: 0 };
        session.sees(2);
        session
    }

    fn edit(&self, old: &str, new: &str) {
        let text = self.project.read("main.py");
        assert!(text.contains(old));
        self.project.write("main.py", &text.replace(old, new));
    }

    /// And the program has not started again.
    #[track_caller]
    fn sees(&mut self, value: i32) {
        let frame = self.running.wait_for(&format!("value {value} at")).rsplit(' ').next().unwrap().parse().unwrap();
        assert!(frame > std::mem::replace(&mut self.frame, frame));
    }
}

#[test]
fn edits_take_effect_and_the_state_stays() {
    let mut session = Session::start();
    session.edit("4, 1", "4, 5");
    session.sees(10);
    session.edit("return n", "return -n");
    session.sees(-10);
    session.edit("shown(TWICE) +", "3 * shown(TWICE) +");
    session.sees(-30);
    session.project.write("rules.py", "BONUS = 100");
    session.sees(70);
    session.edit("frame = 0\n", "frame = 0\nextra = ti.field(ti.i32)\nti.root.place(extra)\nextra[None] = 7\n");
    session.edit("return -n", "return extra[None]");
    session.sees(121);
}

#[test]
fn an_edit_with_an_error_is_shown_and_the_old_code_carries_on() {
    let mut session = Session::start();
    for (old, new, message) in [
        ("return n", "return (n", "SyntaxError"),
        ("return (n", "return m", "TaichiNameError: name 'm' is not defined"),
        ("return m", "return n\nLATE = 1 / 0", "ZeroDivisionError"),
        ("\nLATE = 1 / 0", "", "reloaded main.py"),
        ("4, 1", "8, 3", "`count` was made from `SIZE`, so a change to that needs a restart"),
    ] {
        session.edit(old, new);
        session.running.wait_for(message);
        session.sees(2);
    }
    session.edit("8, 3", "4, 3");
    session.sees(6);
    session.edit("ti.i32, SIZE", "ti.i64, SIZE");
    session.running.wait_for("takes effect at the next start");
    session.sees(6);
}

#[test]
fn a_program_that_has_ended_runs_again_when_it_is_saved() {
    let project = Project::new("print(1 +");
    let running = project.start(&["--watch"]);
    for (text, printed) in [("print('first')", "first"), ("print('second')", "second")] {
        running.wait_for("will start again when it is saved");
        project.write("main.py", text);
        running.wait_for(printed);
    }
}
