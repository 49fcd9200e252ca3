//! The REPL as a person at a terminal uses it.

use vt100::Color;

use crate::Folder;
use crate::terminal::{COLUMNS, Terminal};

const UP: &str = "\x1b[A";
const LEFT: &str = "\x1b[D";
const BACKSPACE: &str = "\x7f";
const ALT_ENTER: &str = "\x1b\r";
const CTRL_C: &str = "\x03";
const CTRL_D: &str = "\x04";
const CTRL_R: &str = "\x12";

fn terminal(name: &str) -> Terminal {
    Terminal::open(&Folder::new(name), &[])
}

fn bracketed(text: &str) -> String {
    format!("\x1b[200~{}\x1b[201~", text.replace('\n', "\r"))
}

/// The first cell of the first place where the text is.
fn cell_of<'a>(terminal: &'a Terminal, text: &str) -> &'a vt100::Cell {
    let mut rows = (0..).zip(terminal.screen().rows(0, COLUMNS));
    let (row, column) = rows.find_map(|(row, line)| Some((row, line[..line.find(text)?].chars().count()))).unwrap();
    terminal.screen().cell(row, column as u16).unwrap()
}

#[test]
fn a_line_can_be_edited_and_is_highlighted() {
    let mut terminal = terminal("editing");
    terminal.send(&format!("'text' and 2 + 4{LEFT}{LEFT}{BACKSPACE}*\r")).expect(">>> 'text' and 2 * 4\n8\n>>> ");
    assert_ne!(cell_of(&terminal, "and 2").fgcolor(), cell_of(&terminal, "'text'").fgcolor());
    assert_eq!(terminal.send(CTRL_D).exit_status(), 0);
}

#[test]
fn blocks_are_indented_and_end_at_an_empty_line() {
    let mut terminal = terminal("indentation");
    terminal.send("def count(n):\r").expect(">>> def count(n):\n...     ");
    terminal.send("for i in range(3):  # why\r").expect("# why\n...         ");
    terminal.send("if i == 2:\r").expect("2:\n...             ");
    terminal.send("break\r").expect("break\n...         ");
    terminal.send("n += 1\r").expect("n += 1\n...         ");
    terminal.send(&format!("{BACKSPACE}return n\r")).expect("\n...     return n\n... ");
    terminal.send("\r").expect("\n>>> ");
    terminal.send("count(\r").expect("count(\n...     ");
    terminal.send("5)\r").expect("\n7\n>>> ");
    terminal.send(&format!("n = 3{ALT_ENTER}")).expect("n = 3\n... ");
    terminal.send("\t").expect("n = 3\n...     ");
    terminal.send(&format!("{}exit(n)\r", BACKSPACE.repeat(4)));
    assert_eq!(terminal.exit_status(), 3);
}

#[test]
fn a_paste_keeps_its_own_indentation() {
    let code = "def f(n):\n    if n:\n        n += 1\n\n    return n\nf(1)";
    let shown = ">>> def f(n):\n...     if n:\n...         n += 1\n...\n...     return n\n... f(1)";
    let mut terminal = terminal("paste");
    assert!(terminal.screen().bracketed_paste());
    terminal.send(&bracketed(code)).expect(shown).send("\r").expect("f(1)\n2\n>>> ");

    terminal.send(&format!("{}\r", code.replace('\n', "\r").replace("(1)", "(2)")));
    terminal.expect(&format!("{}\n3\n>>> ", shown.replace("(1)", "(2)")));

    // One that arrives a line at a time looks like typing.
    terminal.send("for i in [8]:\r").expect(":\n...     ");
    terminal.send("    print(i)\r").expect("\n...     print(i)\n...     ").send("\r").expect("\n8\n>>> ");

    terminal.send(&bracketed("    n = 4\n    :tier interp\n    n + 1")).send("\r").expect("\ntier: interp\n5\n>>> ");
}

#[test]
fn history_is_kept_between_runs() {
    let folder = Folder::new("history");
    let mut first = Terminal::open(&folder, &[]);
    first.send("111 * 2\r").expect("222\n>>> ");
    first.send("if True:\r").expect(":\n...     ").send("print(33)\r").expect(")\n...     ").send("\r");
    assert_eq!(first.expect("\n33\n>>> ").send(CTRL_D).exit_status(), 0);

    let mut second = Terminal::open(&folder, &[]);
    second.send(UP).find("...     print(33)").send("\r").expect("\n33\n>>> ");
    second.send(&format!("{CTRL_R}111")).find("111 * 2").send("\r").find(">>> 111 * 2").send("\r").expect("222\n>>> ");
}

#[test]
fn a_history_that_cannot_be_opened_is_a_note() {
    let folder = Folder::new("no-history").with("file", "");
    let mut terminal = Terminal::open(&folder, &[("FAJIN_HISTORY", "file/history")]);
    terminal.find("note: the history will not be kept: cannot open ").send("1 + 1\r").expect("\n2\n>>> ");
}

#[test]
fn tab_completes_names_attributes_and_commands() {
    let mut terminal = terminal("completion");
    let code = "class World:\n    @property\n    def trap(self):\n        print('ran' * 2)\n        return self\n\
        world = World(); world.levels = [ti.field(ti.f32, 4)]; 'ready'";
    terminal.send(&bracketed(code)).send("\r").expect("'ready'\n>>> ");
    terminal.send("len(wor\t").expect(">>> len(world").send(".le\t").expect("world.levels");
    terminal.send("[0].sha\t").expect("levels[0].shape").send(")\r").expect("\n1\n>>> ");
    terminal.send("ti.math.smooths\t").expect("ti.math.smoothstep").send(CTRL_C).expect("\n>>> ");
    terminal.send(":tie\t").expect(">>> :tier").send(" in\t").expect(":tier interp").send("\r").expect("interp\n>>> ");
    terminal.send(":asm wor\t").expect(">>> :asm world").send(CTRL_C).expect("\n>>> ");

    terminal.send("ti.atomic_m\t").find("atomic_max").find("atomic_min");
    terminal.send("\t").wait("the next choice", |terminal| cell_of(terminal, "atomic_min").inverse());
    terminal.send("\r").expect(">>> ti.atomic_min").send(CTRL_C).expect("\n>>> ");

    terminal.send("world.tr\t").expect("world.trap").send(".le\t!").expect("world.trap.le!");
    assert!(!terminal.screen().contents().contains("ranran"));
}

#[test]
fn ctrl_c_stops_a_runaway_kernel_and_loses_nothing() {
    let code = "x = ti.field(ti.i32, 2); x[1] = 42\n@ti.kernel\ndef spin():\n    print('spin' + 'ning')\n    \
        while x[1] > 0:\n        x[0] += 1\n'ready'";
    let mut terminal = terminal("interrupt");
    // The handler must reach the engine that a reset makes.
    terminal.send(":reset\r").expect(":reset\n>>> ");
    terminal.send(&bracketed(code)).send("\r").expect("\n'ready'\n>>> ");
    for input in ["spin()", ":time spin()", ":profile spin()"] {
        terminal.send(&format!("{input}\r")).expect(&format!("{input}\nspinning\n"));
        terminal.send(CTRL_C).expect("\n>>> ").find("KeyboardInterrupt");
        terminal.send("x[1]\r").expect("\n42\n>>> ");
    }
    terminal.send(&bracketed("try: spin()\nfinally: x[0] = -5")).send("\r\r").expect("\nspinning\n");
    terminal.send(CTRL_C).expect("\n>>> ").send("x[0]\r").expect("\n-5\n>>> ");
    terminal.send("x[1] = 0").expect("= 0").send(CTRL_C).expect("\n>>> ").send("x[1]\r").expect("\n42\n>>> ");
}

#[test]
fn a_late_interrupt_does_not_reach_the_next_input() {
    let mut terminal = terminal("late-interrupt");
    // At the prompt the keyboard makes no signal, so this one stands for a Ctrl-C that came as an input ended.
    terminal.interrupt();
    terminal.send("1 + 1").expect("1 + 1").send("\r").expect("\n2\n>>> ");
}

#[test]
fn a_kernel_from_the_history_can_be_changed_and_reaches_its_callers() {
    let mut terminal = terminal("typed-redefinition");
    terminal.send("x = ti.field(ti.i32, ()); frame = lambda: add() or x[None]\r").expect("[None]\n>>> ");
    terminal.send("@ti.kernel\r").expect("kernel\n... ").send("def add():\r").expect(":\n...     ");
    terminal.send("x[None] += 1\r").expect("1\n...     ").send("\r").expect("\n>>> ");
    terminal.send("frame()\r").expect("\n1\n>>> ");
    terminal.send(UP).expect(">>> frame()").send(UP).expect(">>> @ti.kernel");
    terminal.send("\x1b[B\x1b[B\x05").expect("+= 1").send("00").expect("+= 100").send("\r").expect("\n>>> ");
    terminal.send("frame()\r").expect("\n101\n>>> ");
}

#[test]
fn an_image_is_drawn_in_colour_unless_that_is_unwanted() {
    let code = "image = ti.Vector.field(3, ti.f32, (200, 4))\n\
        image[:, 2:].fill([1, 0.5, 0]); image[:, :2].fill([0, 0, 1])\n:show image";
    let folder = Folder::new("colour");
    let mut terminal = Terminal::open(&folder, &[]);
    terminal
        .send(&bracketed(code))
        .send("\r")
        .expect(&format!("\n{}\nchannels from 0 to 1\n>>> ", "▀".repeat(COLUMNS.into())));
    let block = cell_of(&terminal, "▀");
    assert_eq!((block.fgcolor(), block.bgcolor()), (Color::Rgb(255, 128, 0), Color::Rgb(0, 0, 255)));

    let mut plain = Terminal::open(&folder, &[("NO_COLOR", "1")]);
    plain.send(&bracketed(code)).send("\r").expect("====\nchannels from 0 to 1\n>>> ");
    assert_eq!(cell_of(&plain, "200").fgcolor(), Color::Default);
}
