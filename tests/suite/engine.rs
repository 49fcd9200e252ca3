//! The engine as a host sees it: files, errors as values, caches and limits.

use fajin::Options;

use crate::harness::{interpret, run_files};

#[test]
fn an_error_has_its_class_message_and_position() {
    let run = interpret("class Late(ValueError): pass\nprint('before')\nraise Late('too late')\n");
    let error = run.result.unwrap_err();
    assert_eq!(run.output, "before\n");
    assert_eq!((error.class(), error.message(), error.position()), ("Late", "too late", Some(("program.py", 3))));
    assert_eq!(error.exit_status(), None);
}

#[test]
fn an_engine_is_usable_after_an_error() {
    let mut engine = interpret("calls = []\ndef step():\n    calls.append(1)\n    1 / (len(calls) - 1)").engine;
    let step = engine.kernel("step").unwrap();
    assert_eq!(engine.call(step, ()).unwrap_err().position(), Some(("program.py", 4)));
    engine.call(step, ()).unwrap();
}

#[test]
fn modules_and_packages_are_read_through_the_host() {
    let run = run_files(
        Options::default(),
        &[
            ("game/main.py", b"import tools.sizes\nfrom tools import area\nprint(tools.sizes.SIDE, area(), __name__)"),
            ("game/tools/__init__.py", b"from .sizes import *\ndef area(): return SIDE * SIDE"),
            ("game/tools/sizes.py", b"SIDE = 7\nprint(__name__)"),
        ],
    );
    run.result.unwrap();
    assert_eq!(run.output, "tools.sizes\n7 49 __main__\n");
}

#[test]
fn a_file_is_utf8_with_any_line_ends_and_perhaps_a_byte_order_mark() {
    let run = |bytes: &[u8]| run_files(Options::default(), &[("a.py", bytes)]);
    assert_eq!(run("\u{feff}größe = 2\r\nif größe:\r\n\tprint('é' * größe)".as_bytes()).output, "éé\n");
    assert_eq!(run(b"print('\xe9')").result.unwrap_err().message(), "cannot read a.py: it is not UTF-8 text");
}

#[test]
fn fields_of_one_layout_share_code() {
    let run = interpret(
        "
import taichi as ti
ti.init()
@ti.kernel
def total(values: ti.template()) -> ti.i32:
    result = 0
    for i in values:
        result += values[i]
    return result
for fill, size in [(1, 8), (2, 8), (3, 9), (4, 8)]:
    values = ti.field(ti.i32, shape=size)
    values.fill(fill)
    print(total(values), end=' ')
",
    );
    assert_eq!(run.output, "8 16 27 32 ");
    assert_eq!(Vec::from_iter(run.engine.loaded_kernels().map(|kernel| kernel.stats().launches)), [3, 1]);
}

#[test]
fn deep_programs_run_or_fail_cleanly_on_a_small_stack() {
    let recursion = |depth: u32| format!("def down(n): return n and 1 + down(n - 1)\nprint(down({depth}))");
    let chain = |terms: usize| format!("print(1{})", " + 1".repeat(terms - 1));
    let cases = [
        (recursion(1000), Ok("1000\n")),
        (recursion(100_000), Err("RecursionError")),
        (chain(900), Ok("900\n")),
        (chain(50_000), Err("SyntaxError")),
        (format!("x = {}1{}", "[".repeat(20_000), "]".repeat(20_000)), Err("SyntaxError")),
        ("a = []\na.append(a)\nprint(a)".into(), Ok("[[...]]\n")),
        ("a, b = [], []\na.append(a)\nb.append(b)\na == b".into(), Err("RecursionError")),
        ("a = None\nfor _ in range(50_000): a = ([{0: a}],)\na = 0\nprint(a)".into(), Ok("0\n")),
        ("print('x' * 10**12)".into(), Err("MemoryError")),
        ("print(7 ** 10**12)".into(), Err("OverflowError")),
    ];
    let check = move || {
        for (source, expected) in cases {
            let run = interpret(&source);
            assert_eq!(run.result.as_ref().map(|()| run.output.as_str()).map_err(fajin::Error::class), expected);
        }
    };
    std::thread::Builder::new().stack_size(1 << 20).spawn(check).unwrap().join().unwrap();
}
