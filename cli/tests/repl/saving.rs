//! `:save` writes a program that prints what the prompt printed.

use crate::Folder;

/// Checks that both print `expected`, and gives the saved text.
#[track_caller]
fn saved(folder: Folder, input: &str, expected: &str) -> String {
    let live = folder.fajin(&[], format!("{input}\n:save saved.py\n"));
    assert_eq!(live.output.rsplit_once("saved ").map(|(before, _)| before), Some(expected), "{live:?}");
    let (again, text) = (folder.fajin(&["run", "saved.py"], ""), folder.read("saved.py"));
    assert_eq!((again.status, &*again.output), (0, expected), "{}\n{text}", again.errors);
    text
}

#[test]
fn only_the_kernels_that_a_change_reached_are_defined_again() {
    let input = "
N = 1
@ti.func
def amount():
    return N
@ti.kernel
def reads(scale: ti.i32) -> ti.i32:
    return scale * amount()
@ti.kernel
def ignores() -> ti.i32:
    return 7
print(reads(1), ignores())
unrelated = 0
print(reads(1), ignores())
N = 2
print(reads(1), ignores())
@ti.func
def amount():
    return -N
print(reads(1), ignores())";
    let text = saved(Folder::new("save-rebound"), input, "1 7\n1 7\n2 7\n-2 7\n");
    assert_eq!((text.matches("def reads").count(), text.matches("def ignores").count()), (3, 1), "{text}");
}

#[test]
fn a_new_field_or_a_new_message_counts_as_a_change() {
    let input = "
label, x = 'old', ti.field(ti.i32, ())
@ti.kernel
def count():
    x[None] += 1
    print(label, x[None])
count()
label = 'new'
count()
x = ti.field(ti.i32, ())
count()";
    saved(Folder::new("save-field"), input, "old 1\nnew 2\nnew 1\n");
}

#[test]
fn kernels_that_their_text_would_not_replace_see_changes_too() {
    let input = "
import library
N, kind = 1, ti.i32
@ti.kernel
def aliased() -> ti.i32:
    return N
kernels = [aliased]
@ti.kernel
def annotated() -> kind:
    return N
print(kernels[0](), annotated(), library.read())
N, kind = 2, ti.f32
print(annotated())
print(kernels[0]())
N = 3
print(kernels[0]())
library.M = 6
print(library.read())";
    let library = "import taichi as ti\nM = 5\n@ti.kernel\ndef read() -> ti.i32:\n    return M\n";
    saved(Folder::new("save-aliases").with("library.py", library), input, "1 1 5\n2\n2\n3\n6\n");
}

#[test]
fn objects_get_the_methods_of_a_class_that_is_defined_again() {
    let class = |factor| {
        format!(
            "
@ti.data_oriented
class Body:
    @ti.kernel
    def weight(self) -> ti.i32:
        return {factor} * self.mass
"
        )
    };
    let first = "body = Body(); body.mass = 1\nprint(body.weight())\nbody.mass = 2\nprint(body.weight())";
    let input = format!("{}{first}{}print(body.weight(), isinstance(body, Body))", class(1), class(10));
    saved(Folder::new("save-class"), &input, "1\n2\n20 True\n");
}

#[test]
fn a_class_that_a_file_cannot_change_gets_a_note() {
    let class = "class Body:\n    def __init__(self):\n        super().__init__()\n";
    let run = Folder::new("save-super").fajin(&[], format!("{class}{class}:save saved.py\n"));
    assert!(run.status == 0 && run.errors.starts_with("note: `Body` was defined again"), "{run:?}");
}

#[test]
fn what_failed_is_left_out_and_what_came_before_it_is_kept() {
    let text = saved(Folder::new("save-errors"), "n = 1\nn = 2; 1 / 0; n = 3\nn +* 1\nprint(n)  # two", "2\n");
    assert_eq!(text, "import taichi as ti\nti.init()\nn = 1\nn = 2\nprint(n)  # two\n");
}

#[test]
fn the_last_value_and_timed_runs_are_kept() {
    let folder = Folder::new("save-time");
    let input = "x = ti.field(ti.i32, ())\n6 * 7\n:time x[None] += _\nprint(x[None], _)\n:save saved.py\n";
    let live = folder.fajin(&[], input).output;
    let again = folder.fajin(&["run", "saved.py"], "").output;
    assert!(again.ends_with(" 42\n") && live.contains(&format!("\n{again}saved ")), "{live}\n{again}");
}

#[test]
fn a_loaded_file_is_copied_in_and_still_finds_its_modules() {
    let program = "# About it.\nimport beside\n\n# The size.\nn = beside.N  # cells\nprint(__file__)\n";
    let folder = Folder::new("save-load").with("sub dir/main.py", program).with("sub dir/beside.py", "N = 4");
    let text = saved(folder, "gone = 1\n:reset\n:load 'sub dir/main.py'\nprint(n)", "sub dir/main.py\n4\n");
    assert!(text.contains(program) && !text.contains("gone"), "{text}");
}

#[test]
fn a_file_that_cannot_be_written_or_read_is_named() {
    let run = Folder::new("save-nowhere").fajin(&[], ":save absent/saved.py\n:load absent.py\n1\n");
    assert!(run.errors.starts_with("error: cannot write absent/saved.py: "), "{run:?}");
    assert!(run.errors.contains("cannot read absent.py: ") && run.output == "1\n", "{run:?}");
}

#[test]
fn debug_snapshots_and_restores_keep_the_fields_and_are_saved_too() {
    let input = r#"
x = ti.field(ti.i32, 2)
@ti.kernel
def step():
    x[0] += 1
    assert x[0] < 2, "too far"
def attempt():
    try:
        step()
    except AssertionError:
        print("stopped")
    print(x[0])
attempt()
:snapshot
attempt()
:snapshot it's "two".npz
:debug on
attempt()
:restore
print(x[0])
:debug off
:restore it's "two".npz
attempt()
:save saved.py
"#;
    let folder = Folder::new("save-snapshots");
    let input = if cfg!(windows) { input.replace("\"two\"", "two") } else { input.into() };
    let (live, again) = (folder.fajin(&[], input), folder.fajin(&["run", "saved.py"], ""));
    assert!(live.output.starts_with("1\n2\ndebug: on\nstopped\n3\n1\ndebug: off\n3\nsaved "), "{live:?}");
    assert_eq!((again.status, &*again.output), (0, "1\n2\nstopped\n3\n1\n3\n"), "{again:?}");

    let refused = folder.fajin(&[], ":restore\n:debug maybe\n:debug\n");
    let errors =
        "error: there is no snapshot yet; `:snapshot` takes one\nerror: `:debug` takes `on` or `off`, not `maybe`\n";
    assert_eq!((refused.status, &*refused.output, &*refused.errors), (1, "debug: off\n", errors));
}
