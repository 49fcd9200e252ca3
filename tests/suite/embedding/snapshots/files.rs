//! Snapshots as files: the sample of each version, and those that must be refused.

use std::collections::HashMap;
use std::io;
use std::path::{Path, PathBuf};

use fajin::{Engine, Host, Options, Snapshot};

use super::{execute, file_of, value_of};
use crate::embedding::{loaded, refusal};

const SAMPLE: &[u8] = include_bytes!("sample-1.npz");

/// It can replace a file, but not write one in place.
#[derive(Default)]
struct Disk(HashMap<PathBuf, Vec<u8>>);

impl Host for Disk {
    fn print(&mut self, _: &str) -> io::Result<()> {
        Ok(())
    }

    fn print_error(&mut self, _: &str) -> io::Result<()> {
        Ok(())
    }

    fn read_file(&mut self, path: &Path) -> io::Result<Vec<u8>> {
        self.0.get(path).cloned().ok_or(io::ErrorKind::NotFound.into())
    }

    fn replace_file(&mut self, path: &Path, bytes: &[u8]) -> io::Result<()> {
        self.0.insert(path.into(), bytes.into());
        Ok(())
    }
}

fn sample_program() -> Engine {
    let mut engine = Engine::new(Options::default(), Disk([("sample.npz".into(), SAMPLE.into())].into()));
    engine.load("sample.py", include_str!("sample.py")).unwrap();
    engine
}

#[test]
fn the_sample_of_version_1_opens() {
    let (mut engine, mut filled) = (sample_program(), sample_program());
    let snapshot = engine.read_snapshot("sample.npz").unwrap();
    engine.restore(&snapshot).unwrap();
    execute(&mut filled, "fill()").unwrap();
    assert_eq!(engine.checksum().unwrap(), filled.checksum().unwrap());
    assert_eq!(value_of(&mut engine, "next_numbers()"), value_of(&mut filled, "next_numbers()"));
    assert_eq!(
        value_of(&mut engine, "describe()"),
        "[[18446744073709551614, 0.5, -2.0, [[1.0, 2.0], [3.0, 4.0]]], [[1.0, 2.0, 3.0], True, 0.1], \
         [36, 148, [True, False, True, False]], [6, 50, -7], [False, True], [3.0, [0.25, -8.0]]]"
    );
}

#[test]
fn files_go_through_the_host() {
    let (mut engine, mut snapshot) = (sample_program(), Snapshot::default());
    assert_eq!(refusal(engine.write_snapshot(&snapshot, "a")), "ValueError: nothing has been saved in this snapshot");
    execute(&mut engine, "score[None] = 4").unwrap();
    engine.save(&mut snapshot).unwrap();
    engine.write_snapshot(&snapshot, "slot 1").unwrap();
    assert_eq!(value_of(&mut engine, "score.fill(0), ti.restore('slot 1'), score[None]"), "(None, None, 4)");
    assert!(refusal(engine.read_snapshot("slot 2")).starts_with("FileNotFoundError"));
    assert!(refusal(loaded("").write_snapshot(&snapshot, "a")).starts_with("PermissionError"));
}

const SMALL: &str = "
x = ti.field(ti.i16)
ti.root.pointer(ti.i, 4).dense(ti.i, 2).place(x)
x[5] = 3
@ti.kernel
def draw() -> ti.f32:
    return ti.random()
draw()
";

#[test]
fn no_truncation_and_no_flipped_bit_goes_unnoticed() {
    let mut engine = loaded(SMALL);
    let file = file_of(&mut engine);
    for length in 0..file.len() {
        assert!(
            refusal(engine.snapshot_from_bytes(&file[..length])).starts_with("ValueError: cannot load"),
            "{length}"
        );
    }
    for bit in 0..file.len() * 8 {
        let mut damaged = file.clone();
        damaged[bit / 8] ^= 1 << (bit % 8);
        // Some of a zip archive, such as a member's date, means nothing.
        match engine.snapshot_from_bytes(&damaged) {
            Ok(snapshot) => assert!(engine.snapshot_to_bytes(&snapshot).unwrap() == file, "{bit}"),
            Err(error) => assert_eq!(error.class(), "ValueError", "{bit}"),
        }
    }
}

#[test]
fn a_foreign_newer_or_inconsistent_file_is_refused_with_its_cause() {
    let mut engine = sample_program();
    let setup = "
def edited(changes):
    arrays = dict(np.load('sample.npz')) | changes
    np.savez('edited.npz', **{name: array for name, array in arrays.items() if array is not None})
    ti.restore('edited.npz')
before = ti.checksum()
";
    execute(&mut engine, setup).unwrap();
    let damaged = "the snapshot is damaged: ";
    for (changes, start, cause) in [
        ("'fajin-snapshot': None", "", "it is not a snapshot: it has no array 'fajin-snapshot'"),
        (
            "'fajin-snapshot': np.array(2, 'u4'), 'novel': np.ones(1)",
            "",
            "it has version 2 of the format, and this release of fajin reads up to 1",
        ),
        ("'novel': np.ones(1)", damaged, "'novel' belongs to nothing"),
        ("'values/score': None", damaged, "'layout/score' belongs to nothing"),
        ("'layout/heat': None", damaged, "'layout/heat' is missing"),
        ("'layout/heat': np.ones((2, 2))", damaged, "'layout/heat' must be int32, not float64"),
        (
            "'layout/heat': -np.ones((2, 2), 'i4')",
            damaged,
            "'layout/heat' is not an offset, a shape, and the shapes of boxes",
        ),
        ("'values/heat': np.ones((4, 3))", damaged, "'values/heat' cannot have the shape (4, 3)"),
        ("'values/heat': np.ones((4, 3)).T", damaged, "'values/heat' must be real, little-endian and in C order"),
        ("'values/heat': np.ones((3, 4, 0))", damaged, "'values/heat' cannot have elements of shape (0,)"),
        ("'generator/random': np.zeros(628, 'u4')", damaged, "'generator/random' is not the state of a generator"),
    ] {
        let found = refusal(execute(&mut engine, &format!("edited({{{changes}}})")));
        assert_eq!(found, format!("ValueError: cannot load 'edited.npz': {start}{cause}"));
    }
    assert_eq!(value_of(&mut engine, "ti.checksum() == before"), "True");
    assert_eq!(value_of(&mut engine, "edited({'values/score': np.array(8)}), score[None]"), "(None, 8)");
    assert_eq!(refusal(engine.snapshot_from_bytes(b"")), "ValueError: cannot load the snapshot: it is empty");
    assert_eq!(
        refusal(engine.snapshot_from_bytes(b"\x89PNG")),
        "ValueError: cannot load the snapshot: it is not a snapshot, or any other .npz file"
    );
}

/// Saves one program, and restores that into another that also has a field which would change first.
fn moved(from: &str, into: &str) -> (Engine, Snapshot) {
    let file = file_of(&mut loaded(&format!("\nearly = ti.field(ti.i32, ())\nearly[None] = 1\n{from}")));
    let mut engine = loaded(&format!("\nearly = ti.field(ti.i32, ())\n{into}"));
    let snapshot = engine.snapshot_from_bytes(&file).unwrap();
    (engine, snapshot)
}

#[test]
fn a_file_that_does_not_fit_changes_nothing_unless_the_host_accepts_the_loss() {
    let saved = "x = ti.field(ti.i32, 4)\nx[3] = 300";
    let quantised = |ty| format!("x = ti.field(ti.types.quant.{ty})\nti.root.quant_array(ti.i, 4, 32).place(x)");
    for (into, problem) in [
        ("y = ti.field(ti.i32, 4)", "the program has no field or ndarray named `x`"),
        ("x = ti.field(ti.i32, 3)", "`x` had a value at [3], which is outside its shape [3] at the offset [0]"),
        ("x = ti.field(ti.i32, (4, 1))", "`x` was saved as 1-D, and is now 2-D"),
        ("x = ti.Vector.field(2, ti.i32, 4)", "the elements of `x` have another shape"),
        ("x = ti.ndarray(ti.u8, 4)", "`x` had 300 at [3], which its type would turn into 44"),
        (&quantised("fixed(8, scale=1.0)"), "`x` had 300 at [3], which its type would turn into 44.0"),
    ] {
        let (mut engine, snapshot) = moved(saved, into);
        let before = engine.checksum().unwrap();
        assert_eq!(refusal(engine.restore(&snapshot)), format!("ValueError: the snapshot does not fit: {problem}"));
        assert_eq!(engine.checksum().unwrap(), before);
        assert_eq!(engine.restore_what_fits(&snapshot).unwrap(), [problem]);
        assert_eq!(value_of(&mut engine, "early[None]"), "1");
    }
}

#[test]
fn a_changed_program_takes_what_was_saved_and_keeps_the_rest() {
    let shared = "x, new = ti.field(ti.i32), ti.field(ti.i32)\nti.root.pointer(ti.i, 2).dense(ti.i, 2).place(x, new)";
    let lists =
        |chunk| format!("x, rows = ti.field(int), ti.root.pointer(ti.i, 2)\nrows.dynamic(ti.j, 7, {chunk}).place(x)");
    for (from, into, question, answer) in [
        (
            "x = ti.field(ti.f64, 2)\nx[1] = 0.1",
            "x = ti.field(ti.f16, 3)\nx.fill(7)",
            "x.to_numpy().tolist()",
            "[0.0, 0.0999755859375, 7.0]",
        ),
        ("x = ti.field(ti.f32, 9)\nx[1] = 2", "x = ti.ndarray(ti.i8, 2)", "x.to_numpy().tolist()", "[0, 2]"),
        (
            "x = ti.Vector.field(2, int, ())\nx.fill(1)",
            "x = ti.Vector.field(3, int, ())\nx.fill(5)",
            "x[None].to_list()",
            "[1, 1, 5]",
        ),
        ("x = ti.field(int, 1)\nx[0] = 6", "world = [ti.field(int, 1)]\nx = world[0]", "x[0]", "6"),
        (&format!("{}\nti.activate(rows, [1])", lists(2)), &lists(3), "bool(ti.is_active(rows, [1]))", "True"),
        ("x = ti.ndarray(int, (0, 3))", "x = ti.ndarray(int, (0, 3))", "x.shape", "(0, 3)"),
        (
            "x = ti.types.struct(a=int, b=float).field(shape=())\nx[None].a, x[None].b = 1, 2",
            "x = ti.ndarray(ti.types.struct(c=int, b=ti.f64, a=int), ())\nx[None].c = 3",
            "x[None].a, x[None].b, x[None].c",
            "(1, 2.0, 3)",
        ),
        (
            "x = ti.field(ti.i32, 4)\nx[0] = 1",
            &format!("{shared}\nnew[1], new[3] = 8, 9"),
            "x.to_numpy().tolist(), new.to_numpy().tolist()",
            "([1, 0, 0, 0], [0, 8, 0, 0])",
        ),
    ] {
        let (mut engine, snapshot) = moved(from, into);
        engine.restore(&snapshot).unwrap();
        assert_eq!(value_of(&mut engine, question), answer, "{into}");
    }
}
