//! `.npy` files through the command's own file access. NumPy 2.4 wrote the files in `npy/`, except for those in
//! `npy/saved/`, which fajin wrote and NumPy then read back as the same arrays.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

const FAJIN: &str = env!("CARGO_BIN_EXE_fajin");

fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/npy").join(name)
}

/// A new folder that holds the program and copies of these fixtures.
fn folder_with(name: &str, program: &str, fixtures: &[&str]) -> PathBuf {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join(name);
    _ = fs::remove_dir_all(&folder);
    fs::create_dir(&folder).unwrap();
    fs::write(folder.join("program.py"), format!("import sys\nimport numpy as np\n{program}")).unwrap();
    for name in fixtures {
        fs::copy(fixture(name), folder.join(name)).unwrap();
    }
    folder
}

fn output_of(command: &mut Command, folder: &Path, arguments: &[&str]) -> String {
    let output = command.args(["run", "program.py", "--"]).args(arguments).current_dir(folder).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

const LOAD_EACH: &str = "
for name in sys.argv[1:]:
    try:
        array = np.load(name)
        print(array.dtype, array.tolist())
    except Exception as error:
        print(error)
";

#[test]
fn numpys_files_load_in_either_order_and_endianness() {
    let files = ["little_i4.npy", "big_fortran_f8.npy", "big_f2.npy", "bool.npy", "scalar_u8.npy"];
    let output = output_of(&mut Command::new(FAJIN), &folder_with("load", LOAD_EACH, &files), &files);
    let expected = [
        "int32 [[1, -2, 3], [4, 5, -300]]",
        "float64 [[0.25, -0.5, 0.75], [1.0, 1.25, -75.0]]",
        "float16 [0.25, -0.5, 0.75]",
        "bool [[True, False, True], [True, True, False]]",
        "uint64 9223372036854775808",
    ];
    assert_eq!(Vec::from_iter(output.lines()), expected);
}

#[test]
fn a_bad_file_is_refused_with_its_cause() {
    let folder = folder_with("bad", LOAD_EACH, &["complex.npy"]);
    let whole = fs::read(fixture("little_i4.npy")).unwrap();
    let files = [("empty", &whole[..0]), ("head", &whole[..40]), ("data", &whole[..140]), ("text", b"1, 2, 3")];
    for (name, bytes) in files {
        fs::write(folder.join(name), bytes).unwrap();
    }
    let huge = "{'descr': '<i4', 'fortran_order': False, 'shape': (8589934592, 8589934592)}";
    for (name, header) in [("deep", "(".repeat(9000)), ("huge", huge.into())] {
        fs::write(folder.join(name), [&whole[..8], &(header.len() as u16).to_le_bytes(), header.as_bytes()].concat())
            .unwrap();
    }
    let names = ["empty", "head", "data", "text", "deep", "huge", "complex.npy"];
    let output = output_of(&mut Command::new(FAJIN), &folder, &names);
    let expected = [
        "cannot load 'empty': the file is empty",
        "cannot load 'head': the file is truncated within its header",
        "cannot load 'data': the file is truncated: the shape (2, 3) needs 24 bytes of data, and it has 12",
        "cannot load 'text': it is not a .npy file",
        "cannot load 'deep': its header is not that of an array of numbers",
        "cannot load 'huge': the shape (8589934592, 8589934592) is too large for an array",
        "cannot load 'complex.npy': fajin does not support its data type, '<c16'",
    ];
    assert_eq!(Vec::from_iter(output.lines()), expected);
}

#[test]
fn saved_files_have_the_bytes_that_numpy_accepted() {
    let program = "
a = np.array([[1, -2, 3], [4, 5, -300]])
np.save('stepped', a[::-1, ::2])
np.save('fortran.npy', a.astype(np.float32).T)
np.save('flags', a[0] > 0)
np.save('scalar', np.array(0.5, np.float16))
np.save('empty', np.zeros((0, 2), np.uint8))
";
    let folder = folder_with("save", program, &[]);
    output_of(&mut Command::new(FAJIN), &folder, &[]);
    for name in ["stepped.npy", "fortran.npy", "flags.npy", "scalar.npy", "empty.npy"] {
        assert_eq!(fs::read(folder.join(name)).unwrap(), fs::read(fixture("saved").join(name)).unwrap(), "{name}");
    }
}

#[cfg(unix)]
#[test]
fn a_save_that_fails_midway_leaves_the_old_file_whole() {
    let program = "try:\n    np.save('bool.npy', np.zeros(10000))\nexcept OSError:\n    print('failed')";
    let folder = folder_with("failed_save", program, &["bool.npy"]);
    let with_small_files = ["-c", r#"trap '' XFSZ; ulimit -f 8; exec "$0" "$@""#, FAJIN];
    assert_eq!(output_of(Command::new("sh").args(with_small_files), &folder, &[]), "failed\n");
    assert_eq!(fs::read(folder.join("bool.npy")).unwrap(), fs::read(fixture("bool.npy")).unwrap());
    assert_eq!(folder.read_dir().unwrap().count(), 2);
}
