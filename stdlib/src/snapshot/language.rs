//! `ti.snapshot`, `ti.restore` and `ti.checksum`.

use std::path::Path;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use fajin_script::python::value::{Args, BuiltinType, Native, Object, Value};
use fajin_script::session::snapshot::{Choice, Misfits, Snapshot};
use fajin_script::{Interp, Module, Result, error};
use parking_lot::{Mutex, MutexGuard};

use super::{read_file, write_file};
use crate::python::system::path_text;

pub fn define(module: &mut Module) {
    module.add(FUNCTIONS);
    module.add_types(&[&SNAPSHOT]);
}

/// With the count of saves into it.
#[derive(Default)]
struct Shared(Mutex<Snapshot>, AtomicU64);

impl Shared {
    /// Inside CPython, a finaliser may run while it is held.
    fn hold(&self) -> Result<MutexGuard<'_, Snapshot>> {
        self.0.try_lock().ok_or_else(|| error!(RuntimeError, "the snapshot is being saved or restored"))
    }
}

static SNAPSHOT: BuiltinType =
    BuiltinType::new("Snapshot", "The fields, ndarrays and random state that `ti.snapshot` has saved.")
        .made_by(|_, args| args.exactly().map(|[]| Value::object(Shared::default())))
        .with_methods(&[
            Native::new("save", save).with_doc("save(path)\nWrites it as an .npz file, which it replaces in one step.")
        ]);

impl Object for Shared {
    fn builtin_type(&self) -> &'static BuiltinType {
        &SNAPSHOT
    }

    fn carried(&self, this: &Value) -> Option<Value> {
        Some(this.clone())
    }

    fn digest(&self) -> u64 {
        self.1.load(Relaxed)
    }
}

const FUNCTIONS: &[Native] = &[
    Native::new("snapshot", snapshot).with_doc(
        "snapshot(*chosen, into=None)\nSaves all fields and ndarrays, or the trees of those chosen, and the random state.",
    ),
    Native::new("restore", restore).with_doc(
        "restore(source, strict=True)\nPuts back a snapshot, or the file of one. Unless `strict`, it drops what does not fit, and lists that.",
    ),
    Native::new("checksum", |interp, args| {
        interp.require_host("take a checksum")?;
        let choice = choice(interp, args.variadic()?)?;
        interp.checksum(choice.as_ref()).map(|sum| num_bigint::BigInt::from(sum).into())
    })
    .with_doc("checksum(*chosen)\nGives 64 bits that depend on the active cells of all fields and ndarrays, or of the trees of those chosen."),
];

/// None, which is everything, if there are no values.
fn choice(interp: &mut Interp, values: &[Value]) -> Result<Option<Choice>> {
    let mut choice = Choice::default();
    values.iter().try_for_each(|value| choice.add(interp, value))?;
    Ok((!values.is_empty()).then_some(choice))
}

fn snapshot(interp: &mut Interp, args: Args) -> Result<Value> {
    interp.require_host("take a snapshot")?;
    let ([into], choice) = (args.options(["into"])?, choice(interp, args.positional)?);
    let value = into.cloned().unwrap_or_else(|| Value::object(Shared::default()));
    let shared = value.downcast::<Shared>().ok_or_else(|| value.expected("a `ti.Snapshot`"))?;
    let mut snapshot = shared.hold()?;
    shared.1.fetch_add(1, Relaxed);
    if interp.budget.cap().is_some() {
        let bytes = interp.snapshot_bytes(choice.as_ref())?;
        interp.reserve_bytes(bytes.saturating_sub(snapshot.room()))?;
    }
    interp.save_snapshot(choice.as_ref(), &mut snapshot).map(|()| value.clone())
}

fn restore(interp: &mut Interp, args: Args) -> Result<Value> {
    interp.require_host("restore a snapshot")?;
    let ([source], [strict]) = args.bind(["source"], ["strict"])?;
    let is_strict = interp.truth_or(strict, true)?;
    let misfits = if is_strict { Misfits::Refuse } else { Misfits::Drop };
    let dropped = match source.downcast::<Shared>() {
        Some(shared) => interp.restore_snapshot(&*shared.hold()?, misfits)?,
        None => {
            let path = path_text(interp, source).map_err(|_| source.expected("a `ti.Snapshot` or a path"))?;
            let snapshot = read_file(interp, Path::new(path.as_str()?))?;
            interp.restore_snapshot(&snapshot, misfits)?
        }
    };
    Ok(if is_strict { Value::None } else { Value::list(dropped.into_iter().map(Value::from)) })
}

fn save(interp: &mut Interp, args: Args) -> Result<Value> {
    interp.require_host("write a file")?;
    let (shared, rest) = args.receiver::<Shared>()?;
    let path = path_text(interp, rest.bind(["path"], [])?.0[0])?;
    write_file(interp, &*shared.hold()?, Path::new(path.as_str()?)).map(Value::from)
}
