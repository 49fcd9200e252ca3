//! Executable memory, as Linux shows it to the process.

#![cfg(all(target_os = "linux", feature = "jit"))]

use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Command, Output};

fn fajin(file: &str, source: &str, arguments: &[&str]) -> Command {
    let path = Path::new(env!("CARGO_TARGET_TMPDIR")).join(file);
    std::fs::write(&path, source).unwrap();
    let mut command = Command::new(env!("CARGO_BIN_EXE_fajin"));
    command.arg("run").args(arguments).arg(path);
    command
}

fn streams(output: Output) -> (String, String) {
    (String::from_utf8(output.stdout).unwrap(), String::from_utf8(output.stderr).unwrap())
}

#[test]
fn code_is_never_writable_and_goes_with_its_kernel() {
    let source = "
import taichi as ti
ti.init()
def code_bytes_after(numbers):
    for number in numbers:
        @ti.kernel
        def constant() -> ti.i32:
            return number
        assert constant() == number
    maps = [line.split() for line in open('/proc/self/maps').read().splitlines()]
    assert not any('wx' in fields[1] for fields in maps)
    ranges = [fields[0].split('-') for fields in maps if 'x' in fields[1] and len(fields) == 5]
    return sum(int(end, 16) - int(start, 16) for start, end in ranges)
first, second = code_bytes_after(range(600)), code_bytes_after(range(600, 1200))
print(first > 0, second == first)
";
    let (output, errors) = streams(fajin("maps.py", source, &["--tier", "jit"]).output().unwrap());
    if errors.contains("this CPU") {
        return eprintln!("skipped: {errors}");
    }
    assert_eq!((&*output, &*errors), ("True True\n", ""));
}

#[test]
fn without_executable_memory_the_interpreter_carries_on() {
    let source = "
import taichi as ti
ti.init()
@ti.kernel
def total() -> ti.i64:
    sum = ti.i64(0)
    for i in range(100000):
        sum += i
    return sum
print({total() for _ in range(300)})
";
    let refused = |arguments| {
        let mut command = fajin("refused.py", source, arguments);
        let refuse = || {
            // SAFETY: the call takes no pointers.
            let status =
                unsafe { libc::prctl(libc::PR_SET_MDWE, libc::PR_MDWE_REFUSE_EXEC_GAIN as u64, 0u64, 0u64, 0u64) };
            if status == 0 { Ok(()) } else { Err(std::io::Error::last_os_error()) }
        };
        // SAFETY: one system call is safe between fork and exec.
        unsafe { command.pre_exec(refuse) }.output().map(streams)
    };
    let Ok((output, stats)) = refused(&["--stats"]) else { return eprintln!("skipped: it needs Linux 6.3") };
    if stats.contains("no native code") {
        return eprintln!("skipped: {stats}");
    }
    assert_eq!(output, "{4999950000}\n");
    assert!(stats.contains("parallel interp (the system refused executable memory: "), "{stats}");
    let (output, errors) = refused(&["--tier", "jit"]).unwrap();
    assert!(output.is_empty() && errors.contains("the system refused executable memory"), "{errors}");
}
