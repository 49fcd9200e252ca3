//! `np.save` and `np.load`: arrays in `.npy` files.

use fajin_script::python::value::{Args, Native, Value};
use fajin_script::taichi::views::{from_cells, shape_text, to_view};
use fajin_script::{Interp, Result, bail, error};
use fajin_vm::Scalar;
use fajin_vm::storage::View;

use super::array::array;
use super::arrays::{check_extents, reversed};
use super::npy::Header;
use crate::python::system::{at_path, path_text};

pub const FUNCTIONS: &[Native] = &[Native::new("save", save), Native::new("load", load)];

fn save(interp: &mut Interp, args: Args) -> Result<Value> {
    let ([file, array], [_]) = args.bind(["file", "arr"], ["allow_pickle"])?;
    let file = path_text(interp, file)?;
    let path = format!("{}.npy", file.as_str()?.strip_suffix(".npy").unwrap_or(file.as_str()?));
    let view = to_view(interp, array, None)?;
    interp.reserve_bytes(view.len().saturating_mul(view.ty().size()))?;
    let bytes = encode(&view)?;
    at_path(interp, &path.into(), |host, path| host.replace_file(path, &bytes)).map(Value::from)
}

/// An array whose first axis is the fastest keeps that order in the file.
fn encode(view: &View) -> Result<Vec<u8>> {
    let is_fortran = !view.is_packed_from(0) && reversed(view).is_packed_from(0);
    let (stored, size) = (if is_fortran { reversed(view) } else { view.clone() }, view.ty().size());
    let mut bytes =
        Header { ty: view.ty(), is_big_endian: false, is_fortran, shape: view.shape().into() }.to_bytes()?;
    (bytes.try_reserve_exact(view.len().saturating_mul(size)))
        .map_err(|_| error!(MemoryError, "an array of shape {} is too large to save", shape_text(view.shape())))?;
    stored.read(|cell| bytes.extend(&cell.memory_bits().to_le_bytes()[..size]))?;
    Ok(bytes)
}

fn load(interp: &mut Interp, args: Args) -> Result<Value> {
    let ([file], [mapping, _]) = args.bind(["file"], ["mmap_mode", "allow_pickle"])?;
    if mapping.is_some() {
        bail!(NotImplementedError, "fajin does not support `mmap_mode`");
    }
    let file = &path_text(interp, file)?;
    let (path, bytes) = (file.as_str()?, at_path(interp, file, |host, path| host.read(path))?);
    let loaded = decode(interp, &bytes).map(array);
    loaded.map_err(|error| fajin_script::Error::new(error.kind(), format!("cannot load '{path}': {}", error.message())))
}

fn decode(interp: &Interp, file: &[u8]) -> Result<View> {
    let (Header { ty, is_big_endian, is_fortran, mut shape }, bytes) = Header::read(file)?;
    check_extents(&shape)?;
    let needed = shape.iter().fold(ty.size(), |size, &extent| size.saturating_mul(extent));
    if bytes.len() < needed {
        let (shape, found) = (shape_text(&shape), bytes.len());
        bail!(ValueError, "the file is truncated: the shape {shape} needs {needed} bytes of data, and it has {found}");
    }
    let cells = bytes.chunks_exact(ty.size()).map(|cell| {
        let append = |bits: u64, &byte: &u8| bits << 8 | u64::from(byte);
        Scalar::from_memory(ty, if is_big_endian { cell.iter().fold(0, append) } else { cell.iter().rfold(0, append) })
    });
    if !is_fortran {
        return from_cells(interp, ty, &shape, cells);
    }
    shape.reverse();
    from_cells(interp, ty, &shape, cells).map(|view| reversed(&view))
}
