//! The `fajin` command: its streams and exit statuses.

use std::path::Path;
use std::process::Command;

const KERNEL: &str = "
import taichi as ti
ti.init()
@ti.kernel
def double(n: ti.i32) -> ti.i32:
    return 2 * n
print(double(4), double(5))
";

/// Saves the source as `file`, and gives the status, standard output and standard error of `fajin ARGUMENTS`.
fn fajin(file: &str, source: &str, arguments: &[&str]) -> (i32, String, String) {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR"));
    std::fs::write(folder.join(file), source).unwrap();
    let output = Command::new(env!("CARGO_BIN_EXE_fajin")).args(arguments).current_dir(folder).output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    (output.status.code().unwrap(), text(output.stdout), text(output.stderr))
}

#[test]
fn a_program_gets_its_arguments() {
    let run = fajin("argv.py", "import sys\nprint(sys.argv)", &["run", "argv.py", "--", "--size", "a b"]);
    assert_eq!(run, (0, "['argv.py', '--size', 'a b']\n".into(), String::new()));
}

#[test]
fn an_error_in_the_program_is_status_one() {
    let (status, output, errors) = fajin("fails.py", "print('so far')\n1 / 0\n", &["run", "fails.py"]);
    assert_eq!((status, output.as_str()), (1, "so far\n"));
    assert!(errors.starts_with("error[ZeroDivisionError]: division by zero\n --> fails.py:2:1"), "{errors}");

    let (status, _, errors) = fajin("present.py", "", &["run", "absent.py"]);
    assert_eq!(status, 1);
    assert!(errors.starts_with("error[FileNotFoundError]: cannot read absent.py"), "{errors}");
}

#[test]
fn wrong_usage_is_status_two() {
    for arguments in [&["run"][..], &["run", "--tier", "gpu", "usage.py"], &["run", "--threads", "0", "usage.py"]] {
        assert_eq!(fajin("usage.py", "", arguments).0, 2, "{arguments:?}");
    }
}

#[test]
fn a_program_can_choose_its_status() {
    for (source, status, errors) in [("exit()", 0, ""), ("exit(7)", 7, ""), ("exit('no input')", 1, "no input\n")] {
        assert_eq!(fajin("exits.py", source, &["run", "exits.py"]), (status, String::new(), errors.into()));
    }
}

#[test]
fn stats_go_to_standard_error() {
    let (status, output, errors) = fajin("stats.py", KERNEL, &["run", "--stats", "--tier", "interp", "stats.py"]);
    assert_eq!((status, output.as_str()), (0, "8 10\n"));
    let row: Vec<_> = errors.lines().nth(1).unwrap().split_whitespace().collect();
    assert_eq!((row[0], row[1], row[row.len() - 1]), ("double", "2", "interp"), "{errors}");
}

#[test]
fn memory_is_capped_and_reported() {
    let source = "import taichi as ti\nti.init()\nsmall = ti.field(ti.u8, 100)\nlarge = ti.field(ti.u8, 1 << 20)";
    let (status, _, errors) = fajin("cap.py", source, &["run", "--stats", "--max-memory", "64KiB", "cap.py"]);
    assert_eq!(status, 1);
    for part in ["tree of small: ", "cannot allocate `large`", "cap of 65536 bytes"] {
        assert!(errors.contains(part), "{errors}");
    }
}

#[test]
fn dis_prints_bytecode_after_the_output() {
    let (status, output, _) = fajin("dis.py", KERNEL, &["dis", "dis.py"]);
    assert_eq!(status, 0);
    assert!(output.starts_with("8 10\nkernel double\n") && output.lines().count() > 4, "{output}");
    let stages = [("steps", "Binary(Mul"), ("graph", "mul.i32 %"), ("mir", "Exit(0)")];
    for (stage, expected) in stages.into_iter().filter(|&(stage, _)| stage != "mir" || cfg!(feature = "jit")) {
        let (status, output, _) = fajin("dis.py", KERNEL, &["dis", "--stage", stage, "dis.py"]);
        assert!(status == 0 && output.starts_with("8 10\nkernel double\n") && output.contains(expected), "{output}");
    }
}

#[test]
fn init_reads_the_environment_and_notes_a_gpu_once() {
    let source = "
import taichi as ti
ti.init(default_ip=ti.i32)
ti.reset()
ti.init(default_ip=ti.i32)
print(ti.field(float, 1).dtype, ti.field(int, 1).dtype)
";
    let file = Path::new(env!("CARGO_TARGET_TMPDIR")).join("environment.py");
    std::fs::write(&file, source).unwrap();
    let variables = [("TI_ARCH", "cuda"), ("TI_DEFAULT_FP", "64"), ("TI_DEFAULT_IP", "64")];
    let output = Command::new(env!("CARGO_BIN_EXE_fajin")).arg("run").arg(file).envs(variables).output().unwrap();
    assert_eq!(output.stdout, b"f64 i32\n");
    assert_eq!(output.stderr, b"note: fajin runs kernels on the CPU, whatever `arch` asks for\n");
}

#[test]
fn the_examples_on_arrays_run() {
    let blocks = include_str!("../../docs/arrays.md").split("```python\n").skip(1);
    let source: String = blocks.map(|block| block.split_once("```").unwrap().0).collect();
    let run = fajin("arrays.py", &(source + "print(smoke[5, 1])"), &["run", "arrays.py"]);
    assert_eq!(run, (0, "2.5\n".into(), String::new()));
}

#[test]
fn the_examples_on_snapshots_run() {
    let blocks = include_str!("../../docs/snapshots.md").split("```python\n").skip(1);
    let source: String = blocks.map(|block| block.split_once("```").unwrap().0).collect();
    let run = fajin("snapshots.py", &(source + "print(smoke[-3, 1])"), &["run", "snapshots.py"]);
    assert_eq!(run, (0, "2.5\n".into(), String::new()));
}

#[test]
fn an_instruction_set_is_either_used_or_refused_before_the_program_starts() {
    let foreign = if cfg!(target_arch = "aarch64") { ["avx2", "avx512"].as_slice() } else { &["neon"] };
    for isa in ["avx2", "avx512", "neon"] {
        for tier in ["auto", "interp", "jit"] {
            let arguments = ["run", "--isa", isa, "--tier", tier, "--stats", "isa.py"];
            let (status, output, errors) = fajin("isa.py", &format!("print('start'){KERNEL}"), &arguments);
            if status == 0 && !foreign.contains(&isa) {
                assert_eq!(output, "start\n8 10\n");
                assert!(errors.contains(&format!("instruction set: {isa}\n")), "{errors}");
            } else {
                assert_eq!((status, output.as_str()), (1, ""));
                assert!(errors.contains(&format!("cannot use the instruction set {isa}: ")), "{errors}");
            }
        }
    }
}

#[test]
fn a_file_may_be_saved_in_any_usual_way_and_place() {
    let source = KERNEL.replace("double", "двойной_倍").replace("ti.init()", "ti.init()  # größe 🎉");
    let saved = [
        format!("\u{feff}{source}"),
        source.replace('\n', "\r\n"),
        source.replace("    ", "\t"),
        source.trim_end().into(),
    ];
    for text in saved {
        assert_eq!(fajin("déjà vu 1.py", &text, &["run", "déjà vu 1.py"]), (0, "8 10\n".into(), String::new()));
    }
}

#[test]
fn a_closed_pipe_ends_the_command_quietly() {
    let endless = "import taichi as ti\nti.init()\n@ti.kernel\ndef k():\n    while True:\n        print(1)\nk()";
    for (file, source) in [("pipe_script.py", "while True: print(1)"), ("pipe_kernel.py", endless)] {
        let path = Path::new(env!("CARGO_TARGET_TMPDIR")).join(file);
        std::fs::write(&path, source).unwrap();
        let (_, closed) = std::io::pipe().unwrap();
        let output = Command::new(env!("CARGO_BIN_EXE_fajin")).arg("run").arg(path).stdout(closed).output().unwrap();
        assert_eq!((output.status.code(), output.stderr), (Some(1), Vec::new()));
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_sparse_block_that_the_system_refuses_is_an_error_that_can_be_handled() {
    let program = |nodes: &str, step: usize| {
        format!(
            "
import taichi as ti
ti.init()
ballast = []
world = ti.field(ti.i32)
ti.root.{nodes}.place(world)
@ti.kernel
def flood(blocks: int):
    for block in range(blocks):
        world[block * {step}] = 1
def poke(blocks):
    for block in range(blocks):
        world[block * {step}] = 1
flood(1)
try:
    while True: ballast.append(ti.ndarray(ti.u8, 4 << 20))
except ti.TaichiRuntimeError:
    ballast.pop()
for fill in (flood, poke, flood):
    try: fill(world.shape[0] // {step} if fill is flood or {step} > 1 else 0)
    except ti.TaichiRuntimeError as error: print(str(error).partition(' give ')[0])
    ti.deactivate_all_snodes()
flood(3)
print(world[2 * {step}], world[3 * {step}])"
        )
    };
    let refusal = "cannot allocate `world`: the system cannot\n";
    for (nodes, step, refusals) in [
        // Blocks that are smaller than their bookkeeping, and too many to write from the host.
        ("pointer(ti.i, 1 << 14).pointer(ti.i, 1 << 10)", 1, 2),
        ("pointer(ti.i, 1 << 14).dense(ti.i, 1 << 12)", 1 << 12, 3),
        ("dynamic(ti.i, 1 << 28)", 1 << 14, 3),
    ] {
        let path = Path::new(env!("CARGO_TARGET_TMPDIR")).join("refused.py");
        std::fs::write(&path, program(nodes, step)).unwrap();
        for flags in ["--tier interp --threads 1", "--tier auto --threads 3"] {
            let line = format!(r#"ulimit -v 400000; exec "$0" run {flags} "$1""#);
            let run = Command::new("sh").args(["-c", &line, env!("CARGO_BIN_EXE_fajin")]).arg(&path).output().unwrap();
            let printed = String::from_utf8([run.stdout, run.stderr].concat()).unwrap();
            assert_eq!(printed, refusal.repeat(refusals) + "1 0\n", "{nodes} {flags}");
        }
    }
}

const EMBEDDABLE: &str = "import taichi as ti
x = ti.field(ti.i32, SIZE)
print('loading')
@ti.kernel
def fill(n: ti.i32):
    x[0] = n
";

#[test]
fn check_says_that_it_has_blocked_a_write() {
    let (status, output, _) = fajin("writer.py", "open('blocked.txt', 'w')", &["check", "writer.py"]);
    assert!(status == 0 && output.contains("`fajin check` changes no file, so it has blocked this"), "{output}");
}

#[test]
fn check_reports_as_text_or_json_and_fails_on_an_error() {
    let clean = fajin("clean.py", EMBEDDABLE, &["check", "--define", "SIZE=4", "clean.py"]);
    assert_eq!(clean, (0, "0 errors, 0 warnings\n".into(), String::new()));

    let broken = EMBEDDABLE.replace("SIZE", "4").replace("= n", "= m") + "@ti.kernel\ndef lossy(): x[0] = ti.random()";
    let (status, output, _) = fajin("broken.py", &broken, &["check", "broken.py"]);
    assert!(
        status == 1 && output.contains(" --> broken.py:6:12") && output.ends_with("1 error, 1 warning\n"),
        "{output}"
    );

    let (status, output, _) = fajin("broken.py", &broken, &["check", "--json", "broken.py", "absent.py"]);
    let found: Vec<serde_json::Value> = serde_json::from_str(&output).unwrap();
    let outline =
        |it: &serde_json::Value| ["file", "line", "column", "severity"].map(|key| it[key].to_string()).join(" ");
    let wanted = [r#""broken.py" 6 12 "error""#, r#""broken.py" 8 14 "warning""#, r#""absent.py" 1 1 "error""#];
    assert_eq!((status, Vec::from_iter(found.iter().map(outline))), (1, wanted.map(String::from).into()));
    assert_eq!(found[0]["message"], "name 'm' is not defined");
}

#[test]
fn check_finds_no_error_in_the_examples() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../examples");
    let files = Vec::from_iter(folder.read_dir().unwrap().map(|entry| entry.unwrap().path().display().to_string()));
    let arguments = ["check"].into_iter().chain(files.iter().map(String::as_str).filter(|file| file.ends_with(".py")));
    let (status, output, _) = fajin("unused.py", "", &Vec::from_iter(arguments));
    assert_eq!((status, output.as_str()), (0, "0 errors, 0 warnings\n"));
}

#[test]
fn dis_lists_the_kernels_of_a_file_that_has_no_init() {
    let (status, output, _) = fajin("embeddable.py", &EMBEDDABLE.replace("SIZE", "4"), &["dis", "embeddable.py"]);
    assert!(status == 0 && output.starts_with("loading\nkernel fill\n"), "{output}");
}
