//! Compresses the library's Python, which would otherwise be a twenty-fifth of the C library.

use std::path::Path;
use std::{env, fs, io};

use flate2::Compression;
use flate2::write::DeflateEncoder;

fn compress_folder(from: &Path, to: &Path) -> io::Result<()> {
    fs::create_dir_all(to)?;
    for entry in fs::read_dir(from)? {
        let entry = entry?;
        let (path, target) = (entry.path(), to.join(entry.file_name()));
        if path.is_dir() {
            compress_folder(&path, &target)?;
        } else if path.extension().is_some_and(|extension| extension == "py") {
            let mut encoder = DeflateEncoder::new(fs::File::create(target)?, Compression::best());
            io::copy(&mut fs::File::open(path)?, &mut encoder)?;
            encoder.finish()?;
        }
    }
    Ok(())
}

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=src");
    compress_folder(Path::new("src"), Path::new(&env::var_os("OUT_DIR").expect("Cargo sets it")))
}
