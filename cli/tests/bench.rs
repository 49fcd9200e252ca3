//! `fajin bench`. A slower version does a thousand times the work, and only ten times counts, so no result depends on
//! the machine.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

const COUNT: &str = "
from amount import WORK
def setup(): pass
def step():
    for _ in range(WORK): pass
def checksum(): return WORK
";

const KERNELS: &str = "
import taichi as ti
level = ti.field(ti.f32, 8)
@ti.kernel
def rise():
    for i in level: level[i] += 1
@ti.kernel
def scale(values: ti.types.ndarray(), factor: ti.f32):
    for i in values: values[i] *= factor
if __name__ == '__main__':
    raise ValueError('not a whole program')
";

const SAVED: &str = ".fajin-baselines/count.py/step()/main.json";

struct Folder(PathBuf);

impl Folder {
    fn new(name: &str) -> Self {
        let folder = Self(Path::new(env!("CARGO_TARGET_TMPDIR")).join("bench").join(name));
        _ = fs::remove_dir_all(&folder.0);
        folder.write("count.py", COUNT).write("amount.py", "WORK = 10");
        folder
    }

    fn write(&self, file: &str, content: impl AsRef<[u8]>) -> &Self {
        fs::create_dir_all(self.0.join(file).parent().unwrap()).unwrap();
        fs::write(self.0.join(file), content).unwrap();
        self
    }

    fn read(&self, file: &str) -> String {
        fs::read_to_string(self.0.join(file)).unwrap()
    }

    /// Checks the status, and that the two streams have each text. Gives all that was printed.
    #[track_caller]
    fn expect(&self, arguments: &[&str], status: i32, texts: &[&str]) -> String {
        let mut command = Command::new(env!("CARGO_BIN_EXE_fajin"));
        command.args(["bench", "--seconds", "0.001", "--threshold", "900"]).args(arguments).current_dir(&self.0);
        let output = command.output().unwrap();
        let printed = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
        let has_texts = texts.iter().all(|text| printed.contains(text));
        assert!(output.status.code() == Some(status) && has_texts, "{}\n{printed}", output.status);
        printed
    }

    /// As `expect`, for `count.py` on one tier.
    #[track_caller]
    fn count(&self, arguments: &[&str], status: i32, texts: &[&str]) -> String {
        self.expect(&[&["count.py", "--tier", "interp"], arguments].concat(), status, texts)
    }
}

#[test]
fn a_workload_is_timed_on_each_tier() {
    let folder = Folder::new("tiers");
    folder.write(
        "saved.py",
        format!("\u{feff}def setup(): pass\n{}", COUNT.replace("setup", "other")).replace('\n', "\r\n"),
    );
    let printed = folder.expect(&["saved.py"], 0, &["timing step() of saved.py, after setup()"]);
    let rows = printed.lines().skip(3).map(|row| (row.split(' ').next().unwrap(), row.rsplit(' ').next().unwrap()));
    let tiers = if printed.contains("no native code") { &["interp"][..] } else { &["interp", "jit", "auto"] };
    assert_eq!(Vec::from_iter(rows), Vec::from_iter(tiers.iter().map(|&tier| (tier, "10"))), "{printed}");
}

#[test]
fn a_baseline_keeps_the_modules_and_catches_a_slowdown() {
    let folder = Folder::new("slowdown");
    folder.count(&["--save-baseline", "main"], 0, &["saved .fajin-baselines"]);
    folder.count(&["--baseline", "main"], 0, &["same"]);
    // The package would hide the saved module, if the old side looked on the disk.
    let saved = folder.write("amount/__init__.py", "WORK = 10000").read(SAVED);
    let texts = ["SLOWER", "the checksum was 10 and is 10000", "is not saved"];
    folder.count(&["--baseline", "main", "--save-baseline", "main"], 1, &texts);
    assert_eq!(folder.read(SAVED), saved);
}

#[test]
fn a_baseline_keeps_its_arguments_and_notices_other_data() {
    let folder = Folder::new("inputs");
    folder.write("amount.py", "import sys\nWORK = int(sys.argv[1]) * int(open('factor').read())").write("factor", "1");
    folder.count(&["--save-baseline", "main", "--", "10"], 0, &[]);
    let texts = ["SLOWER", "factor has changed", "its own arguments, [\"10\"]", "was 20 and is 20000"];
    folder.write("factor", "2").count(&["--baseline", "main", "--", "10000"], 1, &texts);
}

#[test]
fn two_files_are_compared() {
    let folder = Folder::new("files");
    folder.write("slow/count.py", COUNT).write("slow/amount.py", "WORK = 10000");
    folder.count(&["--against", "slow/count.py"], 0, &["faster"]);
    folder.expect(&["slow/count.py", "--tier", "interp", "--against", "count.py"], 1, &["SLOWER"]);
    folder.count(&["--against", "absent.py"], 2, &["cannot read absent.py"]);
}

#[test]
fn the_first_format_opens_and_is_from_another_machine() {
    let folder = Folder::new("format");
    let sample = include_str!("baseline-1.json");
    for text in [sample.into(), format!("\u{feff}{}", sample.replace('\n', "\r\n"))] {
        let texts = ["same", "from another machine (elsewhere: 64 x An Old CPU, linux)"];
        let printed = folder.write(SAVED, text).count(&["--baseline", "main"], 0, &texts);
        assert!(!printed.contains("checksum") && !printed.contains("when it was saved"), "{printed}");
    }
}

#[test]
fn a_bad_baseline_is_an_error() {
    let folder = Folder::new("bad");
    folder.count(&["--baseline", "main"], 2, &["there is no baseline `main` for step() of count.py"]);
    let sample = include_str!("baseline-1.json");
    for (text, message) in [
        ("", "main.json is damaged"),
        (&sample[..200], "main.json is damaged"),
        ("[1, 2]", "main.json is damaged"),
        (&sample.replace("fajin-baseline", "other"), "its format is `other`"),
        (&sample.replace("\"sources\"", "\"other\""), "missing field `sources`"),
        (&sample.replace("\"main\": \"count", "\"main\": \"other"), "lacks the source of other.py"),
        (r#"{"format": "fajin-baseline", "version": 2}"#, "has format version 2"),
        (&sample.replace("WORK = 10", "WORK = 1 / 0"), "the baseline `main` failed"),
    ] {
        folder.write(SAVED, text).count(&["--baseline", "main"], 2, &[message]);
    }
}

#[test]
fn any_text_names_a_baseline() {
    let folder = Folder::new("names");
    let long = "é".repeat(200);
    let names = ["fix/bounds", "fix%2Fbounds", "../../../up", "..", "/root", "a b\\c:d", &long];
    for name in names {
        folder.count(&["--save-baseline", name], 0, &[]);
        folder.count(&["--baseline", name], 0, &["same"]);
    }
    assert_eq!(folder.0.join(SAVED).parent().unwrap().read_dir().unwrap().count(), names.len());
    folder.count(&["--baseline", "fix"], 2, &["There are: .., ../../../up, /root, a b\\c:d, fix%2Fbounds, fix/bounds"]);
    folder.count(&["--save-baseline", ""], 2, &["cannot be empty"]);
}

#[test]
fn a_file_of_kernels_needs_an_entry() {
    let folder = Folder::new("entries");
    folder.write("count.py", KERNELS).count(&["--entry", "rise"], 0, &["timing rise() of count.py"]);
    folder.count(&["--entry", "scale(a, 0.5)", "--setup", "a = ti.ndarray(ti.f32, 8)"], 0, &["interp"]);
    folder.count(&["--entry", "scale"], 2, &["An entry may be a whole call"]);
    folder.count(&["--entry", " "], 2, &["the entry is empty"]);
    folder.count(&["--entry", "raise_"], 2, &["NameError"]);
    folder.count(&[], 2, &["ti.init", "name an entry"]);
    folder.write("count.py", KERNELS.replace("level =", "ti.init()\nlevel =").replace("__main__", "other"));
    folder.count(&[], 2, &["launches none of its kernels", "rise, scale"]);
    folder.count(&["--whole"], 0, &["timing a whole run"]);
}

#[test]
fn a_whole_program_prints_nothing_and_leaves_no_files() {
    let program = "
import os, sys
import taichi as ti
ti.init()
print('noise')
print('a warning', file=sys.stderr)
with open('log.txt', 'a') as log: log.write(' and more')
assert open('log.txt').read() == 'kept and more'
os.makedirs('out/frames')
with open('out/frames/draft', 'w') as file: file.write('x')
os.replace('out/frames/draft', 'out/frames/final')
assert os.listdir('out/frames') == ['final'] and os.path.getsize('out/frames/final') == 1 and os.path.isdir('out')
os.remove('amount.py')
assert not os.path.exists('amount.py') and sorted(os.listdir()) == ['count.py', 'log.txt', 'out']
gui = ti.GUI('endless', 4)
while True: gui.show()
";
    let folder = Folder::new("whole");
    let printed = folder.write("count.py", program).write("log.txt", "kept").count(&[], 0, &["timing a whole run"]);
    assert_eq!((printed.matches("noise").count(), printed.matches("a warning").count()), (0, 1), "{printed}");
    assert_eq!((folder.read("log.txt").as_str(), folder.0.read_dir().unwrap().count()), ("kept", 3));
}

#[test]
fn a_program_that_fails_is_status_two_and_is_not_saved() {
    let folder = Folder::new("failures");
    let late = "left = [1, 2]\ndef setup(): pass\ndef step(): left.pop()";
    for (source, message) in
        [("1 / 0", "ZeroDivisionError"), ("exit(3)", "SystemExit"), ("(", "Syntax"), (late, "IndexError")]
    {
        let texts = ["count.py failed on the tier `interp`", message];
        folder.write("count.py", source).count(&["--save-baseline", "main"], 2, &texts);
    }
    folder.write("count.py", [0xff]).count(&[], 2, &["cannot read count.py", "UTF-8"]);
    folder.expect(&["absent.py"], 2, &["cannot read absent.py: there is no such file"]);
    assert!(!folder.0.join(".fajin-baselines").exists());
}
