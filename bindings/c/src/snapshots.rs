//! Saving a program's state, and putting it back.

use std::ffi::{c_char, c_void};
use std::mem::MaybeUninit;
use std::sync::Arc;

use fajin::{Engine, Field, Snapshot};
use parking_lot::RwLock;
use smallvec::SmallVec;

use crate::engine::{FajinEngine, State};
use crate::error::{Failure, FajinStatus, Result, guard};
use crate::fields::FajinField;
use crate::foreign::{cleared, required, slice, string};
use crate::handles::Registry;

/// A program's fields and ndarrays at one time, with its active cells, its lists' lengths and its random state.
///
/// It belongs to no engine, and keeps its memory from one `fajin_save` to the next.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct FajinSnapshot {
    pub id: u64,
}

/// The bytes last until it returns.
pub type FajinBytesFn = Option<unsafe extern "C" fn(user_data: *mut c_void, bytes: *const c_void, size: usize)>;

/// Their locks are only ever tried.
static SNAPSHOTS: Registry<Arc<RwLock<Snapshot>>> = Registry::new("snapshot", "it has been destroyed");

fn busy() -> Failure {
    Failure::Library(FajinStatus::FAJIN_BUSY, "another engine is at work on the snapshot".into())
}

impl FajinSnapshot {
    fn read<T>(self, engine: FajinEngine, work: impl FnOnce(&mut Engine, &Snapshot) -> fajin::Result<T>) -> Result<T> {
        let shared = SNAPSHOTS.read(self.id, Arc::clone)?;
        engine.enter(|state| Ok(work(&mut state.engine, &*shared.try_read().ok_or_else(busy)?)?))
    }

    fn write(self, engine: FajinEngine, work: &mut dyn FnMut(&mut State, &mut Snapshot) -> Result<()>) -> Result<()> {
        let shared = SNAPSHOTS.read(self.id, Arc::clone)?;
        engine.enter(|state| work(state, &mut *shared.try_write().ok_or_else(busy)?))
    }
}

fn chosen(state: &State, fields: &[FajinField]) -> Result<SmallVec<[Field; 32]>> {
    fields.iter().map(|field| state.fields.get(field.id)).collect()
}

/// Makes a snapshot that holds nothing yet.
#[unsafe(no_mangle)]
pub extern "C" fn fajin_create_snapshot(snapshot: Option<&mut MaybeUninit<FajinSnapshot>>) -> FajinStatus {
    guard(|| cleared(snapshot, "snapshot").map(|handle| handle.id = SNAPSHOTS.add(Arc::default())))
}

/// Frees its memory.
#[unsafe(no_mangle)]
pub extern "C" fn fajin_destroy_snapshot(snapshot: FajinSnapshot) -> FajinStatus {
    guard(|| SNAPSHOTS.remove(snapshot.id).map(drop))
}

/// Saves the whole state. It allocates nothing if the snapshot has held as much before.
#[unsafe(no_mangle)]
pub extern "C" fn fajin_save(engine: FajinEngine, snapshot: FajinSnapshot) -> FajinStatus {
    guard(|| snapshot.write(engine, &mut |state, snapshot| Ok(state.engine.save(snapshot)?)))
}

/// Saves the trees that hold these fields, with all their other fields, and the random state.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fajin_save_trees(
    engine: FajinEngine,
    fields: *const FajinField,
    count: usize,
    snapshot: FajinSnapshot,
) -> FajinStatus {
    guard(|| {
        // SAFETY: the header's promise.
        let fields = unsafe { slice(fields, count, "fields") }?;
        snapshot.write(engine, &mut |state, snapshot| Ok(state.engine.save_trees(&chosen(state, fields)?, snapshot)?))
    })
}

/// Puts back all that a snapshot holds, by name, whatever the layouts now are. Other fields stay as they are.
///
/// It is an error, which changes nothing, if the program has no place for a saved value. But of a snapshot that this
/// engine took before a reload, such values are dropped.
#[unsafe(no_mangle)]
pub extern "C" fn fajin_restore(engine: FajinEngine, snapshot: FajinSnapshot) -> FajinStatus {
    guard(|| snapshot.read(engine, Engine::restore))
}

/// As `fajin_restore`, but it drops what the program has no place for. `dropped`, which may be NULL, is called with a line
/// of text for each such field. A zero follows the text, and is not counted.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fajin_restore_what_fits(
    engine: FajinEngine,
    snapshot: FajinSnapshot,
    dropped: FajinBytesFn,
    user_data: *mut c_void,
) -> FajinStatus {
    guard(|| {
        for line in snapshot.read(engine, Engine::restore_what_fits)?.into_iter().map(|line| line + "\0") {
            // SAFETY: the header's promise, and the text outlasts the call.
            dropped.inspect(|take| unsafe { take(user_data, line.as_ptr().cast(), line.len() - 1) });
        }
        Ok(())
    })
}

/// A number that depends only on the names of the fields and ndarrays, their active cells and the values of those.
#[unsafe(no_mangle)]
pub extern "C" fn fajin_checksum(engine: FajinEngine, checksum: Option<&mut MaybeUninit<u64>>) -> FajinStatus {
    guard(|| {
        let checksum = cleared(checksum, "checksum")?;
        engine.enter(|state| Ok(state.engine.checksum()?)).map(|sum| *checksum = sum)
    })
}

/// As `fajin_checksum`, for the trees that hold these fields.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fajin_checksum_trees(
    engine: FajinEngine,
    fields: *const FajinField,
    count: usize,
    checksum: Option<&mut MaybeUninit<u64>>,
) -> FajinStatus {
    guard(|| {
        let checksum = cleared(checksum, "checksum")?;
        // SAFETY: the header's promise.
        let fields = unsafe { slice(fields, count, "fields") }?;
        engine.enter(|state| Ok(state.engine.checksum_trees(&chosen(state, fields)?)?)).map(|sum| *checksum = sum)
    })
}

/// Writes a snapshot as an .npz file, through `FajinOptions.access_file`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fajin_write_snapshot(
    engine: FajinEngine,
    snapshot: FajinSnapshot,
    path: *const c_char,
) -> FajinStatus {
    guard(|| {
        // SAFETY: the header's promise.
        let path = unsafe { string(path, "path") }?;
        snapshot.read(engine, |engine, snapshot| engine.write_snapshot(snapshot, path))
    })
}

/// Reads and checks a file, through `FajinOptions.access_file`. Only the snapshot changes, and only if all is well.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fajin_read_snapshot(
    engine: FajinEngine,
    path: *const c_char,
    snapshot: FajinSnapshot,
) -> FajinStatus {
    guard(|| {
        // SAFETY: the header's promise.
        let path = unsafe { string(path, "path") }?;
        snapshot
            .write(engine, &mut |state, snapshot| Ok(state.engine.read_snapshot(path).map(|read| *snapshot = read)?))
    })
}

/// Calls `take` once, with the bytes that `fajin_write_snapshot` would write.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fajin_snapshot_to_bytes(
    engine: FajinEngine,
    snapshot: FajinSnapshot,
    take: FajinBytesFn,
    user_data: *mut c_void,
) -> FajinStatus {
    guard(|| {
        let take = required(take, "take")?;
        let bytes = snapshot.read(engine, Engine::snapshot_to_bytes)?;
        // SAFETY: the header's promise, and the bytes outlast the call.
        unsafe { take(user_data, bytes.as_ptr().cast(), bytes.len()) };
        Ok(())
    })
}

/// As `fajin_read_snapshot`, from the bytes of a file.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fajin_snapshot_from_bytes(
    engine: FajinEngine,
    bytes: *const c_void,
    size: usize,
    snapshot: FajinSnapshot,
) -> FajinStatus {
    guard(|| {
        // SAFETY: the header's promise.
        let bytes = unsafe { slice(bytes.cast::<u8>(), size, "bytes") }?;
        snapshot.write(engine, &mut |state, snapshot| {
            Ok(state.engine.snapshot_from_bytes(bytes).map(|read| *snapshot = read)?)
        })
    })
}
