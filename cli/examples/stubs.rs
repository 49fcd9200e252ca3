//! `stubs FOLDER` writes the library's Python there, with stubs for the names that Rust defines, for ruff and mypy.
//!
//! Each file imports those names on one added line, so the others' numbers are one too high.

use std::error::Error;
use std::fs;
use std::path::PathBuf;

use fajin::{Console, Engine, Options};
use fajin_gui::Display;
use fajin_script::session::Stub;

fn main() -> Result<(), Box<dyn Error>> {
    let folder = PathBuf::from(std::env::args_os().nth(1).ok_or("usage: stubs FOLDER")?);
    let stubs = Engine::new(Options::default(), Console).with_interp(|interp| {
        fajin_gui::install(interp, &Display::default());
        interp.stubs()
    })?;
    for Stub { library, names, text } in stubs {
        // Most of CPython's modules keep mypy's own stubs, on which it depends. Ours take private names from the rest.
        let is_ours =
            ["_", "taichi", "numpy", "glob", "random", "time"].iter().any(|start| library.name.starts_with(start));
        let flat = library.name.replace('.', "_");
        let path =
            if is_ours && !flat.starts_with("__") { library.name.replace('.', "/") } else { format!("own_{flat}") };
        let imports = String::from_iter(names.iter().map(|name| format!("{name} as {name}, ")));
        let head = format!("from native_{flat} import {imports}__display__");
        fs::create_dir_all(folder.join(&path))?;
        fs::write(
            folder.join(path).join("__init__.py"),
            format!("{head}\n{}", library.source.map(|text| text()).unwrap_or_default()),
        )?;
        fs::write(folder.join(format!("native_{flat}.pyi")), text + "__display__: _Any\n")?;
    }
    Ok(())
}
