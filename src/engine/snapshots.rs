//! Saving a program's state, and putting it back.

use std::fmt;
use std::path::Path;

use fajin_script::Interp;
use fajin_script::session::snapshot::{self, Choice, Misfits};
use fajin_stdlib::snapshot as files;
use fajin_vm::storage::Meter;

use super::names::Names;
use crate::{Engine, Field, Result};

/// A program's fields and ndarrays at one time, with its active cells, its lists' lengths and its random state.
///
/// It starts empty, and keeps its memory from one [`Engine::save`] to the next. It belongs to no engine, and keeps no field
/// alive.
#[derive(Default)]
pub struct Snapshot(snapshot::Snapshot);

impl fmt::Debug for Snapshot {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Snapshot").finish_non_exhaustive()
    }
}

fn choice(interp: &mut Interp, names: &Names, fields: &[Field]) -> fajin_script::Result<Choice> {
    let mut choice = Choice::default();
    for field in fields {
        let value = interp.find(names.path(field.0)?)?;
        choice.add(interp, &value)?;
    }
    Ok(choice)
}

fn save(interp: &mut Interp, choice: Option<&Choice>, snapshot: &mut Snapshot) -> fajin_script::Result<()> {
    let _hosts_own = Meter::pause();
    interp.save_snapshot(choice, &mut snapshot.0)
}

impl Engine {
    /// Saves the whole state. It allocates nothing if the snapshot has held as much before.
    ///
    /// ```
    /// # use fajin::{Console, Engine, Options, Snapshot};
    /// let mut engine = Engine::new(Options::default(), Console);
    /// engine.load("game.py", "import taichi as ti\nhealth = ti.field(ti.i32, 4)")?;
    /// let (health, mut snapshot) = (engine.field("health")?, Snapshot::default());
    /// engine.save(&mut snapshot)?;
    /// let checksum = engine.checksum()?;
    ///
    /// engine.slice_mut::<i32>(health)?[2] = 7;
    /// assert_ne!(engine.checksum()?, checksum);
    /// engine.restore(&snapshot)?;
    /// assert_eq!(engine.checksum()?, checksum);
    /// # Ok::<(), fajin::Error>(())
    /// ```
    pub fn save(&mut self, snapshot: &mut Snapshot) -> Result<()> {
        self.interp.enter_for_cells(|interp| save(interp, None, snapshot))
    }

    /// Saves the trees that hold these fields, with all their other fields, and the random state.
    pub fn save_trees(&mut self, fields: &[Field], snapshot: &mut Snapshot) -> Result<()> {
        self.interp.enter_for_cells(|interp| {
            let choice = choice(interp, &self.names, fields)?;
            save(interp, Some(&choice), snapshot)
        })
    }

    /// Puts back all that a snapshot holds, by name, whatever the layouts now are. Other fields stay as they are.
    ///
    /// It is an error, which changes nothing, if the program has no place for a saved value. But of a snapshot that this
    /// engine took before a reload, such values are dropped.
    pub fn restore(&mut self, snapshot: &Snapshot) -> Result<()> {
        self.interp.enter_for_cells(|interp| interp.restore_snapshot(&snapshot.0, Misfits::Refuse).map(drop))
    }

    /// As [`Engine::restore`], but it drops what the program has no place for, and gives a line for each such field.
    pub fn restore_what_fits(&mut self, snapshot: &Snapshot) -> Result<Vec<String>> {
        self.interp.enter_for_cells(|interp| interp.restore_snapshot(&snapshot.0, Misfits::Drop))
    }

    /// A number that depends only on the names of the fields and ndarrays, their active cells and the values of those.
    pub fn checksum(&mut self) -> Result<u64> {
        self.interp.enter_for_cells(|interp| interp.checksum(None))
    }

    /// As [`Engine::checksum`], for the trees that hold these fields.
    pub fn checksum_trees(&mut self, fields: &[Field]) -> Result<u64> {
        self.interp.enter_for_cells(|interp| {
            let choice = choice(interp, &self.names, fields)?;
            interp.checksum(Some(&choice))
        })
    }

    /// Writes a snapshot as an `.npz` file, through [`Host::replace_file`](crate::Host::replace_file).
    pub fn write_snapshot(&mut self, snapshot: &Snapshot, path: impl AsRef<Path>) -> Result<()> {
        self.interp.enter_for_cells(|interp| {
            let _hosts_own = Meter::pause();
            files::write_file(interp, &snapshot.0, path.as_ref())
        })
    }

    /// Reads and checks a file, through [`Host::read_file`](crate::Host::read_file). The program does not change.
    ///
    /// A file may expand to any size, so the snapshot counts against the engine's memory cap for as long as it lives.
    pub fn read_snapshot(&mut self, path: impl AsRef<Path>) -> Result<Snapshot> {
        self.interp.enter_for_cells(|interp| files::read_file(interp, path.as_ref()).map(Snapshot))
    }

    /// The bytes that [`Engine::write_snapshot`] would write.
    pub fn snapshot_to_bytes(&mut self, snapshot: &Snapshot) -> Result<Vec<u8>> {
        self.interp.enter_for_cells(|interp| {
            let _hosts_own = Meter::pause();
            files::to_bytes(interp, &snapshot.0)
        })
    }

    /// As [`Engine::read_snapshot`], from the bytes of a file.
    pub fn snapshot_from_bytes(&mut self, bytes: &[u8]) -> Result<Snapshot> {
        self.interp.enter_for_cells(|interp| files::from_bytes(interp, bytes, "the snapshot").map(Snapshot))
    }
}

const _: () = {
    const fn is_shared<T: Send + Sync>() {}
    is_shared::<Snapshot>();
};
