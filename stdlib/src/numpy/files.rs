//! `np.save` and `np.load`: arrays in `.npy` files.

use std::io;

use fajin_script::data::array::{Dtype, from_cells, shape_text, to_view};
use fajin_script::value::{Args, Native, Value};
use fajin_script::{Interp, Result, bail, error};
use fajin_vm::storage::View;
use fajin_vm::{Scalar, ScalarType};
use npyz::{DType, Endianness, NpyHeader, Order, WriteOptions, WriterBuilder};

use super::arrays::{check_extents, reversed};
use crate::python::system::at_path;

pub const FUNCTIONS: &[Native] = &[Native::new("save", save), Native::new("load", load)];

const MAGIC: &[u8] = b"\x93NUMPY";
/// The parser of headers recurses and backtracks without limit. A plain header has two brackets.
const MAX_BRACKETS: usize = 8;

fn save(interp: &mut Interp, args: Args) -> Result<Value> {
    let ([file, array], [_]) = args.bind(["file", "arr"], ["allow_pickle"])?;
    let path = format!("{}.npy", file.as_str()?.strip_suffix(".npy").unwrap_or(file.as_str()?));
    let bytes = encode(&to_view(interp, array, None)?)?;
    at_path(interp, &path.into(), |host, path| host.replace_file(path, &bytes)).map(Value::from)
}

/// An array whose first axis is the fastest keeps that order in the file.
fn encode(view: &View) -> Result<Vec<u8>> {
    let is_fortran = !view.is_packed_from(0) && reversed(view).is_packed_from(0);
    let (order, stored) = if is_fortran { (Order::Fortran, reversed(view)) } else { (Order::C, view.clone()) };
    let size = view.ty().size();
    let code = format!("{}{}", if size == 1 { '|' } else { '<' }, Dtype::code(view.ty()));
    let shape = Vec::from_iter(view.shape().iter().map(|&extent| extent as u64));
    let mut bytes = Vec::new();
    let dtype = DType::Plain(code.parse().expect("NumPy has each scalar type"));
    WriteOptions::new_header_only().dtype(dtype).shape(&shape).order(order).writer(&mut bytes).write_header_only()?;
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
    let (path, bytes) = (file.as_str()?, at_path(interp, file, |host, path| host.read(path))?);
    let loaded = decode(interp, &bytes).map(Value::from);
    loaded.map_err(|error| fajin_script::Error::new(error.kind(), format!("cannot load '{path}': {}", error.message())))
}

fn header_brackets(file: &[u8]) -> usize {
    let (length, text) = match file[MAGIC.len()..] {
        [1, _, a, b, ref text @ ..] => ([a, b, 0, 0], text),
        [_, _, a, b, c, d, ref text @ ..] => ([a, b, c, d], text),
        _ => return 0,
    };
    text.iter().take(u32::from_le_bytes(length) as usize).filter(|byte| b"([{".contains(byte)).count()
}

fn decode(interp: &Interp, mut bytes: &[u8]) -> Result<View> {
    match bytes {
        [] => bail!(EOFError, "the file is empty"),
        [b'P', b'K', ..] => bail!(ValueError, "it is a zip archive such as a .npz file, which fajin does not read"),
        _ if !bytes.starts_with(MAGIC) => bail!(ValueError, "it is not a .npy file"),
        _ if header_brackets(bytes) > MAX_BRACKETS => {
            bail!(ValueError, "its header is not that of an array of numbers")
        }
        _ => {}
    }
    let header = NpyHeader::from_reader(&mut bytes).map_err(|error| match error.kind() {
        io::ErrorKind::UnexpectedEof => error!(ValueError, "the file is truncated within its header"),
        _ => error!(ValueError, "its header is damaged: {error}"),
    })?;
    let unsupported = || error!(ValueError, "fajin does not support its data type, {}", header.dtype().descr());
    let DType::Plain(declared) = header.dtype() else { return Err(unsupported()) };
    let code = format!("{}{}", declared.type_char(), declared.size_field());
    let ty = ScalarType::ALL.into_iter().find(|&ty| Dtype::code(ty) == code).ok_or_else(unsupported)?;

    let mut shape = Vec::from_iter(header.shape().iter().map(|&extent| extent as usize));
    check_extents(&shape)?;
    let needed = shape.iter().fold(ty.size(), |size, &extent| size.saturating_mul(extent));
    if bytes.len() < needed {
        let (shape, found) = (shape_text(&shape), bytes.len());
        bail!(ValueError, "the file is truncated: the shape {shape} needs {needed} bytes of data, and it has {found}");
    }
    let cells = bytes.chunks_exact(ty.size()).map(|cell| {
        let append = |bits: u64, &byte: &u8| bits << 8 | u64::from(byte);
        let is_big = declared.endianness() == Endianness::Big;
        Scalar::from_memory(ty, if is_big { cell.iter().fold(0, append) } else { cell.iter().rfold(0, append) })
    });
    if header.order() == Order::C {
        return from_cells(interp, ty, &shape, cells);
    }
    shape.reverse();
    from_cells(interp, ty, &shape, cells).map(|view| reversed(&view))
}
