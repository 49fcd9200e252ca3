//! NumPy's files through the command's own file access. NumPy 2.4 wrote all the files in `npy/`.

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

fn output_of(folder: &Path, arguments: &[&str]) -> String {
    let output =
        Command::new(FAJIN).args(["run", "program.py", "--"]).args(arguments).current_dir(folder).output().unwrap();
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
    let files = ["little_i4.npy", "big_fortran_f8.npy", "big_f2.npy", "bool.npy", "scalar_u8.npy", "complex.npy"];
    let output = output_of(&folder_with("load", LOAD_EACH, &files), &files);
    let expected = [
        "int32 [[1, -2, 3], [4, 5, -300]]",
        "float64 [[0.25, -0.5, 0.75], [1.0, 1.25, -75.0]]",
        "float16 [0.25, -0.5, 0.75]",
        "bool [[True, False, True], [True, True, False]]",
        "uint64 9223372036854775808",
        "complex128 [1j]",
    ];
    assert_eq!(Vec::from_iter(output.lines()), expected);
}

fn file_of(version: u8, header: &str, cells: &[u8]) -> Vec<u8> {
    let length = &(header.len() as u32).to_le_bytes()[..if version == 1 { 2 } else { 4 }];
    [b"\x93NUMPY", &[version, 0][..], length, header.as_bytes(), cells].concat()
}

#[test]
fn a_header_may_have_any_version_order_and_spacing() {
    let folder = folder_with("headers", LOAD_EACH, &[]);
    let headers = [
        (1, "{'descr': '<u2', 'fortran_order': False, 'shape': (1L, 2L), }\n"),
        (2, r#"{"shape":(2,1),"fortran_order":True,"descr":"=u2"}"#),
        (3, "{ 'fortran_order' : False, 'shape' : ( 2, ), 'descr' : '>u2' }"),
    ];
    for (version, header) in headers {
        fs::write(folder.join(version.to_string()), file_of(version, header, &[1, 0, 2, 0, 9])).unwrap();
    }
    let output = output_of(&folder, &["1", "2", "3"]);
    assert_eq!(output, "uint16 [[1, 2]]\nuint16 [[1], [2]]\nuint16 [256, 512]\n");
}

#[test]
fn a_bad_file_is_refused_with_its_cause() {
    let folder = folder_with("bad", LOAD_EACH, &[]);
    let whole = fs::read(fixture("little_i4.npy")).unwrap();
    let files = [("empty", &whole[..0]), ("head", &whole[..40]), ("data", &whole[..140]), ("text", b"1, 2, 3")];
    for (name, bytes) in files {
        fs::write(folder.join(name), bytes).unwrap();
    }
    let with_shape = |shape| format!("{{'descr': '<i4', 'fortran_order': False, 'shape': {shape}}}");
    let headers = [
        ("deep", "(".repeat(9000)),
        ("huge", with_shape("(8589934592, 8589934592)")),
        ("negative", with_shape("(-1,)")),
        ("words", with_shape("(1,)").replace("i4", "U3")),
        ("records", "{'descr': [('shape', '<i4')]}".into()),
    ];
    for (name, header) in headers {
        fs::write(folder.join(name), file_of(1, &header, &[])).unwrap();
    }
    fs::write(folder.join("long"), b"\x93NUMPY\x02\x00\xff\xff\xff\xff").unwrap();
    fs::write(folder.join("later"), file_of(4, "", &[])).unwrap();
    let names = ["empty", "head", "data", "text", "deep", "huge", "negative", "records", "long", "later", "words"];
    let output = output_of(&folder, &names);
    let expected = [
        "cannot load 'empty': the file is empty",
        "cannot load 'head': the file is truncated within its header",
        "cannot load 'data': the file is truncated: the shape (2, 3) needs 24 bytes of data, and it has 12",
        "cannot load 'text': it is not a .npy file",
        "cannot load 'deep': its header is damaged: it has no valid 'descr'",
        "cannot load 'huge': the shape (8589934592, 8589934592) is too large: an axis has at most 2147483647 cells",
        "cannot load 'negative': its header is damaged: it has no valid 'shape'",
        "cannot load 'records': fajin does not support arrays of records",
        "cannot load 'long': its header claims 4294967295 bytes, and may have at most 10000",
        "cannot load 'later': fajin does not support version 4.0 of the format",
        "cannot load 'words': fajin does not support its data type, '<U3'",
    ];
    assert_eq!(Vec::from_iter(output.lines()), expected);
}

#[test]
fn saved_files_have_the_bytes_that_numpy_gives_them() {
    let program = "
a = np.array([[1, -2, 3], [4, 5, -300]])
np.save('stepped', a[::-1, ::2])
np.save('fortran.npy', a.astype(np.float32).T)
np.save('flags', a[0] > 0)
np.save('scalar', np.array(0.5, np.float16))
np.save('empty', np.zeros((0, 2), np.uint8))
";
    let folder = folder_with("save", program, &[]);
    output_of(&folder, &[]);
    for name in ["stepped.npy", "fortran.npy", "flags.npy", "scalar.npy", "empty.npy"] {
        assert_eq!(fs::read(folder.join(name)).unwrap(), fs::read(fixture("saved").join(name)).unwrap(), "{name}");
    }
}

const LOAD_ARCHIVES: &str = "
for name in sys.argv[1:]:
    try:
        with np.load(name) as archive:
            print({key: (str(array.dtype), array.tolist()) for key, array in archive.items()})
    except (ValueError, EOFError, AttributeError) as error:
        print('refused' if name in str(error) else error)
";
const ARCHIVED: &str = "{'step': ('int64', 7), 'arr_0': ('int32', [[1, 4], [-2, 5], [3, -300]])}";

#[test]
fn numpys_archives_and_our_own_load_alike() {
    let saving = "a = np.int32([[1, -2, 3], [4, 5, -300]]).T\nnp.savez('own', a, step=7)\nnp.savez_compressed('small', a, step=7)";
    let folder = folder_with("archives", &format!("{saving}{LOAD_ARCHIVES}"), &["stored.npz", "deflated.npz"]);
    let output = output_of(&folder, &["stored.npz", "deflated.npz", "own.npz", "small.npz"]);
    assert_eq!(Vec::from_iter(output.lines()), [ARCHIVED; 4]);
}

#[test]
fn a_damaged_archive_never_gives_other_numbers() {
    let (folder, mut names) = (folder_with("damaged", LOAD_ARCHIVES, &[]), Vec::new());
    for kind in ["stored", "deflated"] {
        let whole = fs::read(fixture(&format!("{kind}.npz"))).unwrap();
        for at in 2..whole.len() {
            let mut changed = whole.clone();
            changed[at] ^= 1 << (at % 8);
            for (way, bytes) in [("cut", &whole[..at]), ("changed", &changed)] {
                names.push(format!("{kind}-{way}-{at}"));
                fs::write(folder.join(&names[names.len() - 1]), bytes).unwrap();
            }
        }
    }
    let output = output_of(&folder, &Vec::from_iter(names.iter().map(String::as_str)));
    assert_eq!(output.lines().count(), names.len());
    for (name, line) in names.iter().zip(output.lines()) {
        // The format has no checksum of the names.
        let is_whole =
            ["('int64', 7)", "('int32', [[1, 4], [-2, 5], [3, -300]])"].iter().all(|part| line.contains(part));
        assert!(line == "refused" || is_whole && name.contains("changed"), "{name}: {line}");
    }
}

#[test]
fn a_table_reads_alike_however_it_was_saved_and_a_bad_row_is_named() {
    let program = "
for name in sys.argv[1:]:
    try:
        print(np.loadtxt(name, delimiter=',').tolist())
    except ValueError as error:
        print(error)
";
    let files: [(&str, &[u8]); 8] = [
        ("clean", b"1,2.5\n-3,4e2\n"),
        ("windows", b"\xef\xbb\xbf1,2.5\r\n-3,4e2\r\n\r\n"),
        ("returns", b"1,2.5\r-3,4e2"),
        ("commented", b"# caf\xe9\n\n1, 2.5 # first\n  \n-3 ,+4e2\n#"),
        ("short", b"# x, y\n1,2\n3\n"),
        ("word", b"1,2\n\n3,four\n"),
        ("gap", b"1,\n"),
        ("empty", b""),
    ];
    let folder = folder_with("tables", program, &[]);
    files.iter().for_each(|(name, bytes)| fs::write(folder.join(name), bytes).unwrap());
    let output = output_of(&folder, &files.map(|(name, _)| name));
    let refusals = [
        "cannot load 'short': line 3 has 1 columns, but the lines before it have 2",
        "cannot load 'word': could not convert 'four' to float64 in line 3, column 2",
        "cannot load 'gap': could not convert '' to float64 in line 1, column 2",
        "[]",
    ];
    assert_eq!(Vec::from_iter(output.lines()), [["[[1.0, 2.5], [-3.0, 400.0]]"; 4], refusals].concat());
}

#[test]
fn text_and_raw_files_come_back_as_they_were_saved() {
    let program = "
a = np.array([[0.1, -2, 3], [4e-300, 5, np.inf]])
np.savetxt('exact', a, header='x y z\\nin metres')
np.savetxt('whole', a[:, :2], ['%.1f', '%03d'], ';')
a.T.tofile('raw')
print(open('exact').read()[:47], open('whole').read(), np.array_equal(np.loadtxt('exact'), a))
print(*np.loadtxt('exact', np.float32, skiprows=2, usecols=(-2, 0), unpack=True), np.loadtxt('exact', max_rows=1, ndmin=2))
print(np.fromfile('raw', count=2, offset=16), np.fromfile('raw', np.uint8).size, np.frombuffer(a[0, 1:].tobytes()))
open('mesh', 'w').write('2 1\\n0 0.5\\n# a corner\\n1 2\\n0 1 1\\nend')
with open('mesh') as file:
    counts = np.fromfile(file, int, 2, ' ')
    print(*[np.loadtxt(file, max_rows=count).tolist() for count in counts], file.read(), np.frombuffer(b'\\1\\2', '>u2'))
";
    let expected = "# x y z\n# in metres\n1.000000000000000056e-01 -2 0.1;-02\n0.0;005\n True\n\
        [-2.  5.] [0.1 0. ] [[ 0.1 -2.   3. ]]\n[-2.  5.] 48 [-2.  3.]\n[[0.0, 0.5], [1.0, 2.0]] [0.0, 1.0, 1.0] end [258]\n";
    assert_eq!(output_of(&folder_with("round_trips", program, &[]), &[]), expected);
}
