//! The layers of `script` use only those below them, apart from the one seam.

use std::fs;
use std::path::{Path, PathBuf};

/// From the lowest. The files beside `lib.rs` are below them all.
const LAYERS: [&str; 4] = ["syntax", "python", "taichi", "session"];
const SEAM: &str = "python/seam.rs";

/// Each file under a folder of the project, without its comments.
fn sources(folder: &str) -> Vec<(PathBuf, String)> {
    let (mut pending, mut found) = (vec![Path::new(env!("CARGO_MANIFEST_DIR")).join(folder)], Vec::new());
    while let Some(path) = pending.pop() {
        if path.is_dir() {
            pending.extend(path.read_dir().unwrap().map(|entry| entry.unwrap().path()));
        } else if path.extension().is_some_and(|extension| extension == "rs") {
            let text = fs::read_to_string(&path).unwrap();
            found.push((path, text.lines().filter(|line| !line.trim().starts_with("//")).map(str::trim).collect()));
        }
    }
    assert!(!found.is_empty(), "{folder}");
    found
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|word| !word.is_empty())
}

/// A method of `Interp` needs no import, so its callers are found by its name.
fn methods_of_interp(layer: &str) -> Vec<String> {
    let mut names = Vec::new();
    for (path, _) in sources(&format!("script/src/{layer}")) {
        let text = fs::read_to_string(path).unwrap().replace('\r', "");
        for block in text.split("\nimpl Interp {").skip(1).map(|rest| rest.split("\n}").next().unwrap()) {
            names.extend(block.split(" fn ").skip(1).map(|rest| words(rest).next().unwrap().to_owned()));
        }
    }
    names
}

/// The ways in which a text may use a layer, other than through `crate::{...}`.
fn marks_of(layer: &str) -> Vec<String> {
    let calls = |name: &String| ["self.", "interp.", "|i| i.", "Interp::"].map(|owner| format!("{owner}{name}("));
    let own = [format!("crate::{layer}"), format!("super::{layer}"), format!(".{layer}.")];
    methods_of_interp(layer).iter().flat_map(calls).chain(own).collect()
}

/// The names that `crate::{...}` gives a text from a layer: its own, and what `lib.rs` takes from it.
fn names_from(layer: &str, text: &str, root: &str) -> Vec<String> {
    let exports = Vec::from_iter(root.split(';').filter(|line| line.starts_with(&format!("pub use {layer}::"))));
    let is_its = |word: &&str| {
        *word == layer
            || exports.iter().any(|line| words(line).any(|own| own == *word && own.starts_with(char::is_uppercase)))
    };
    let imports = text.split("use crate::").skip(1).map(|rest| rest.split(';').next().unwrap());
    imports.flat_map(|names| words(names).filter(is_its)).map(String::from).collect()
}

#[test]
fn no_layer_uses_one_above_it() {
    let (files, marks) = (sources("script/src"), LAYERS.map(marks_of));
    let root = &files.iter().find(|(path, _)| path.ends_with("src/lib.rs")).unwrap().1;
    let (mut faults, mut in_seam) = (Vec::new(), 0);
    for (path, text) in files.iter().filter(|(path, _)| !path.ends_with("src/lib.rs")) {
        let inside = path.strip_prefix(Path::new(env!("CARGO_MANIFEST_DIR")).join("script/src")).unwrap();
        let above = LAYERS.iter().position(|layer| inside.starts_with(layer)).map_or(0, |own| own + 1);
        for (layer, marks) in LAYERS.iter().zip(&marks).skip(above) {
            let is_used =
                |mark: &&String| text.contains(*mark) && (!mark.starts_with("self.") || text.contains("Interp {"));
            let uses = marks.iter().filter(is_used).cloned().chain(names_from(layer, text, root));
            match inside == Path::new(SEAM) {
                true => in_seam += uses.count(),
                false => faults.extend(uses.map(|mark| format!("{} has `{mark}`, of {layer}", inside.display()))),
            }
        }
    }
    assert!(in_seam > 0, "the search misses even the seam");
    assert!(faults.is_empty(), "{faults:#?}");
}

#[test]
fn the_front_end_asks_for_no_library_by_name() {
    for (path, text) in sources("script/src") {
        assert!(!text.contains("import(\"") && !text.contains("library(\""), "{}", path.display());
    }
}

#[test]
fn the_repl_and_the_package_keep_to_their_interfaces() {
    for (folder, interface) in [("cli/src", "session::prompt::"), ("bindings/python/src", "session::guest::")] {
        for (path, text) in sources(folder) {
            for import in text.split("fajin_script::").skip(1) {
                let is_inside = LAYERS.iter().any(|layer| import.starts_with(layer));
                assert!(!is_inside || import.starts_with(interface), "{}: {import:.40}", path.display());
            }
            for field in ["host", "runtime", "budget", "python", "taichi"] {
                assert!(!text.contains(&format!("interp.{field}.")), "{}: {field}", path.display());
            }
        }
    }
}
