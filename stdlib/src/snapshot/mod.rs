//! Snapshots as files, and as a program sees them. `docs/snapshots.md` defines the format.

mod language;
mod reading;
mod writing;

use std::path::Path;

use fajin_script::session::snapshot::Snapshot;
use fajin_script::{Error, ErrorKind, Interp, Result};

pub(crate) use self::language::define;
pub use self::writing::to_bytes;

/// The member that marks a snapshot, and has the version of its format.
const MARK: &str = "fajin-snapshot";
const VERSION: u32 = 1;

/// `source` names the bytes in an error.
pub fn from_bytes(interp: &Interp, file: &[u8], source: &str) -> Result<Snapshot> {
    reading::read(interp, file).map_err(|error| match error.kind() {
        ErrorKind::ValueError | ErrorKind::EOFError => {
            Error::new(ErrorKind::ValueError, format!("cannot load {source}: {}", error.message()))
        }
        _ => error,
    })
}

pub fn read_file(interp: &mut Interp, path: &Path) -> Result<Snapshot> {
    let file = interp.at_path(path, |host| host.read(path))?;
    from_bytes(interp, &file, &format!("'{}'", path.display()))
}

/// Replaces the file in one step.
pub fn write_file(interp: &mut Interp, snapshot: &Snapshot, path: &Path) -> Result<()> {
    let file = to_bytes(interp, snapshot)?;
    interp.at_path(path, |host| host.replace_file(path, &file))
}

/// Those that mean something in the path of a zip archive's member.
fn needs_an_escape(letter: char) -> bool {
    letter.is_ascii_control() || "%/\\:".contains(letter)
}

fn escaped(name: &str) -> String {
    let escape = |letter| if needs_an_escape(letter) { format!("%{:02X}", letter as u32) } else { letter.into() };
    name.chars().map(escape).collect()
}

fn unescaped(name: &str) -> Option<String> {
    let mut pieces = name.split('%');
    let mut text = String::from(pieces.next()?);
    for piece in pieces {
        let (code, rest) = piece.split_at_checked(2)?;
        text.push(u8::from_str_radix(code, 16).ok()?.into());
        text.push_str(rest);
    }
    Some(text).filter(|text| escaped(text) == name)
}
