//! The REPL with its input from a file or a pipe.

use std::io::{BufRead, BufReader, Write};
use std::process::{Command, Stdio};

use crate::{Folder, Run};

macro_rules! sessions {
    ($($name:ident)*) => {$(
        #[test]
        fn $name() {
            let input = include_str!(concat!("sessions/", stringify!($name), ".txt"));
            let Run { status, output, errors } = Folder::new(stringify!($name)).fajin(&[], input);
            insta::assert_snapshot!(format!("{output}--- errors\n{errors}--- status {status}"));
        }
    )*};
}

sessions!(values blocks redefinition errors fields show);

const HOT_KERNEL: &str = "
x = ti.field(ti.i32, 4096)
@ti.kernel
def step():
    for i in x:
        x[i] += 1
";

/// The tier of the loop in each report of `:profile`.
fn profiled_tiers(output: &str) -> Vec<&str> {
    let loops = output.lines().filter(|line| line.starts_with("100.0%") && line.contains("parallel loop"));
    loops.map(|line| line.split_whitespace().nth(4).unwrap()).collect()
}

#[test]
fn an_input_is_answered_before_the_next_is_read() {
    let mut command = Command::new(env!("CARGO_BIN_EXE_fajin"));
    let mut repl = command.arg("repl").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    writeln!(repl.stdin.as_ref().unwrap(), "6 * 7").unwrap();
    assert_eq!(BufReader::new(repl.stdout.take().unwrap()).lines().next().unwrap().unwrap(), "42");
    assert!(repl.wait().unwrap().success());
}

#[test]
fn a_name_that_an_expression_binds_reaches_the_kernels() {
    let input = "GAIN = 1\n@ti.kernel\ndef gain() -> int:\n    return GAIN\n\ngain()\n[GAIN := 7]\ngain()\n";
    assert_eq!(Folder::new("walrus").fajin(&["repl"], input).output, "1\n[7]\n7\n");
    let in_a_command = input.replace("[GAIN := 7]", "x = ti.field(int, 2)\ngain()\n:show [x, GAIN := 7][0]");
    assert!(Folder::new("walrus-command").fajin(&["repl"], in_a_command).output.ends_with("\n7\n"));
}

#[test]
fn a_mean_is_right_where_the_sum_overflows() {
    let run = Folder::new("mean").fajin(&["repl"], "x = ti.field(ti.f64, 5000)\nx.fill(1.5e308)\nx\n");
    assert!(run.output.contains("mean 1.5e308,"), "{}", run.output);
}

#[test]
fn exit_leaves_with_a_status() {
    let folder = Folder::new("exit");
    for (input, status) in [("exit()", 0), ("exit(7)", 7), ("1 / 0\nexit()", 1), ("if True:\n    exit('why')", 1)] {
        let run = folder.fajin(&["repl"], format!("{input}\nprint('too late')\n"));
        assert_eq!((run.status, &*run.output), (status, ""), "{input}");
    }
}

#[test]
fn text_that_is_not_utf8_fails_alone() {
    let run = Folder::new("utf8").fajin(&[], b"'\xff'\r\nif 1:\r\n    print('\xc3\xa9')\r\n2\r\n");
    assert_eq!((run.status, &*run.output, &*run.errors), (1, "é\n2\n", "error: the input is not UTF-8 text\n"));
}

#[test]
fn a_file_runs_first_as_the_main_module() {
    let program = "import beside\n'not shown'\nif __name__ == '__main__':\n    n = beside.N\nexit()\nn = 0\n";
    let folder = Folder::new("file").with("sub/main.py", program).with("sub/beside.py", "N = 4");
    let run = folder.fajin(&["repl", "sub/main.py"], "n, __file__\n");
    assert_eq!((run.status, &*run.output), (0, "(4, 'sub/main.py')\n"), "{run:?}");
}

#[test]
fn a_file_that_fails_keeps_what_it_did_and_one_that_is_missing_starts_nothing() {
    let folder = Folder::new("bad-file").with("half.py", "n = 1\n1 / 0\nn = 2\n");
    let run = folder.fajin(&["repl", "half.py"], "n\n");
    assert!(run.status == 1 && run.output == "1\n" && run.errors.contains("half.py:2:1"), "{run:?}");
    let run = folder.fajin(&["repl", "absent.py"], "1\n");
    assert!(run.status == 1 && run.output.is_empty() && run.errors.contains("cannot read absent.py"), "{run:?}");
}

#[test]
fn the_flags_apply_and_outlast_a_reset() {
    let input = ":tier auto\n:reset\n:tier\nti.field(ti.f32, 1 << 20).fill(0)\n";
    for command in [&["repl"][..], &[]] {
        let run = Folder::new("flags").fajin(&[command, &["--tier", "interp", "--max-memory", "1MiB"]].concat(), input);
        assert!(run.output == "tier: auto\ntier: interp\n" && run.errors.contains("cannot allocate"), "{run:?}");
    }
}

#[test]
fn the_interpreter_takes_over_from_native_code() {
    let input = format!("{HOT_KERNEL}:tier jit\n:profile step()\n:tier interp\n:profile step()\nx[9]\n");
    let run = Folder::new("tier").fajin(&[], input);
    let first = if run.errors.contains("there can be no native code") { "interp" } else { "native" };
    assert_eq!(profiled_tiers(&run.output), [first, "interp"], "{run:?}");
    assert!(run.output.ends_with("\n2\n"), "{run:?}");
}

#[test]
fn timing_covers_each_tier_and_then_restores_the_chosen_one() {
    let input = format!("{HOT_KERNEL}:time step()\nx[9]\n:time step(); 1 / 0\n:profile step()\n:profile 1\n");
    let run = Folder::new("time").fajin(&["--tier", "interp"], input);
    let words = |line| Vec::from_iter(str::split_whitespace(line));
    let rows = Vec::from_iter(run.output.lines().skip(1).map(words).take_while(|row| row.len() == 4));
    let tiers =
        if run.output.contains("no native code") { &["auto", "interp"][..] } else { &["auto", "interp", "jit"] };
    assert_eq!(Vec::from_iter(rows.iter().map(|row| row[0])), tiers, "{run:?}");
    let runs: u32 = rows.iter().map(|row| row[3].parse::<u32>().unwrap()).sum();
    assert!(run.output.contains(&format!("\n{runs}\n")), "{run:?}");
    assert_eq!(profiled_tiers(&run.output), ["interp"], "{run:?}");
    assert!(run.output.ends_with("no kernel ran\n"), "{run:?}");
}

#[test]
fn help_lists_the_commands() {
    let help = Folder::new("help").fajin(&[], ":help\n").output;
    for command in ["show", "fields", "time", "profile", "bytecode", "asm", "tier", "load", "save", "reset"] {
        assert!(help.lines().any(|line| line.starts_with(&format!(":{command} "))), "{help}");
    }
}
