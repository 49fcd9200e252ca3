//! Arrays as bytes: raw, in `.npy` files, and in the zip archives that `.npz` files are.

use fajin_script::python::value::{Args, Bytes, Native, Value};
use fajin_script::taichi::views::shape_text;
use fajin_script::{Error, Interp, Result, bail, error};
use flate2::Compression;

use super::archive::{Reader, Writer};
use super::array::{Contents, NumpyArray, to_array};
use super::dtype::{Dtype, to_dtype};
use super::npy::Header;
use super::shapes::check_extents;
use crate::python::system::at_path;

/// How many bytes go between two polls. Whole cells fit.
const CHUNK: usize = 1 << 20;

pub const FUNCTIONS: &[Native] = &[
    Native::new("_replace_file", |interp, args| {
        let [path, data] = args.exactly()?;
        let data = data.as_bytes()?;
        at_path(interp, path, |host, path| host.replace_file(path, data)).map(Value::from)
    }),
    Native::new("_read_file", |interp, args| {
        let data = at_path(interp, &args.exactly::<1>()?[0], |host, path| host.read(path))?;
        interp.reserve_bytes(data.len()).map(|()| bytes(data))
    }),
    Native::new("_to_bytes", |interp, args| {
        let array = to_array(interp, &args.exactly::<1>()?[0], None)?;
        with_cells(interp, Vec::new(), &array).map(bytes)
    }),
    Native::new("_from_bytes", |interp, args| {
        let [data, dtype, is_big_endian] = args.exactly()?;
        let is_big_endian = interp.truth(is_big_endian)?;
        let (data, dtype) = (data.as_bytes()?, to_dtype(interp, dtype)?);
        of_cells(interp, dtype, &[data.len() / dtype.size()], data, is_big_endian).map(Value::from)
    }),
    Native::new("_to_npy", |interp, args| encode(interp, &args.exactly::<1>()?[0]).map(bytes)),
    Native::new("_from_npy", |interp, args| {
        let [data, name] = args.exactly()?;
        let (array, unused) = decode(interp, data.as_bytes()?).map_err(|error| naming(name, &error))?;
        Ok(Value::tuple([array, unused.into()]))
    }),
    Native::new("_to_npz", zip),
    Native::new("_names_in_npz", |interp, args| {
        let [data, name] = args.exactly()?;
        names(interp, data.as_bytes()?).map_err(|error| naming(name, &error))
    }),
    Native::new("_from_npz", |interp, args| {
        let [data, number, name] = args.exactly()?;
        let member = unzip(interp, data.as_bytes()?, number.as_size()?);
        member.and_then(|member| decode(interp, &member)).map(|(array, _)| array).map_err(|error| naming(name, &error))
    }),
];

fn bytes(data: Vec<u8>) -> Value {
    Value::object(Bytes(data.into()))
}

fn naming(name: &Value, error: &Error) -> Error {
    Error::new(error.kind(), format!("cannot load '{}': {}", name.as_str().unwrap_or_default(), error.message()))
}

/// Appends the cells, with the last index fastest.
fn with_cells(interp: &mut Interp, mut data: Vec<u8>, array: &NumpyArray) -> Result<Vec<u8>> {
    let (start, length) = (data.len(), array.view.len().saturating_mul(array.dtype().size()));
    interp.reserve_bytes(length)?;
    (data.try_reserve_exact(length))
        .map_err(|_| error!(MemoryError, "an array of shape {} is too large to save", shape_text(array.shape())))?;
    let mut cells = array.view.clone();
    if array.imaginary.is_some() {
        cells = interp.unset(cells.ty(), &[array.shape(), &[2]].concat())?;
        NumpyArray::of_pairs(&cells).copy_from(interp, array)?;
    }
    for first in (0..length).step_by(CHUNK) {
        data.resize(start + length.min(first + CHUNK), 0);
        cells.read_bytes(first / cells.ty().size(), &mut data[start + first..])?;
        interp.poll_stop()?;
    }
    Ok(data)
}

fn of_cells(interp: &Interp, dtype: Dtype, shape: &[usize], data: &[u8], is_big_endian: bool) -> Result<NumpyArray> {
    check_extents(shape)?;
    let needed = shape.iter().fold(dtype.size(), |size, &extent| size.saturating_mul(extent));
    let Some(data) = data.get(..needed) else {
        let (shape, found) = (shape_text(shape), data.len());
        bail!(ValueError, "the file is truncated: the shape {shape} needs {needed} bytes of data, and it has {found}")
    };
    let pair: &[usize] = if dtype.is_complex { &[2] } else { &[] };
    let cells = NumpyArray::new(interp, dtype.part.into(), &[shape, pair].concat(), &[], Contents::Unset)?.view;
    let (size, mut swapped) = (dtype.part.size(), Vec::new());
    for (number, chunk) in data.chunks(CHUNK).enumerate() {
        if is_big_endian {
            chunk.clone_into(&mut swapped);
            swapped.chunks_mut(size).for_each(<[u8]>::reverse);
        }
        cells.write_bytes(number * (CHUNK / size), if is_big_endian { &swapped } else { chunk })?;
        interp.poll_stop()?;
    }
    Ok(if dtype.is_complex { NumpyArray::of_pairs(&cells) } else { cells.into() })
}

/// An array whose first axis is the fastest keeps that order in the file.
fn encode(interp: &mut Interp, data: &Value) -> Result<Vec<u8>> {
    let array = to_array(interp, data, None)?;
    let transposed = array.transposed();
    let is_fortran = !array.is_packed() && transposed.is_packed();
    let header = Header { ty: array.dtype(), is_big_endian: false, is_fortran, shape: array.shape().into() };
    with_cells(interp, header.to_bytes()?, if is_fortran { &transposed } else { &array })
}

/// Also gives the count of the bytes after it.
fn decode(interp: &Interp, file: &[u8]) -> Result<(Value, usize)> {
    let (Header { ty, is_big_endian, is_fortran, mut shape }, data) = Header::read(file)?;
    if is_fortran {
        shape.reverse();
    }
    let array = of_cells(interp, ty, &shape, data, is_big_endian)?;
    let unused = data.len() - array.view.len() * ty.size();
    Ok((if is_fortran { array.transposed() } else { array }.into(), unused))
}

/// Takes pairs of a file name and an array, and whether to compress them.
fn zip(interp: &mut Interp, args: Args) -> Result<Value> {
    let [members, compresses] = args.exactly()?;
    let level = if interp.truth(compresses)? { Some(Compression::default()) } else { None };
    let mut archive = Writer::default();
    for member in interp.collect(members)? {
        let pair = interp.collect(&member)?;
        let [name, array] = Args::new(&pair).exactly()?;
        let (name, data) = (name.as_str()?, encode(interp, array)?);
        archive.add(interp, name, &[&data], level)?;
    }
    archive.finish().map(bytes)
}

fn names(interp: &Interp, file: &[u8]) -> Result<Value> {
    let archive = Reader::new(file)?;
    let names = archive.members().map(|member| interp.poll().and(member).map(|member| member.name().into()));
    names.collect::<Result<Vec<Value>>>().map(Value::list)
}

fn unzip(interp: &Interp, file: &[u8], number: usize) -> Result<Vec<u8>> {
    Reader::new(file)?.member(number)?.read(interp)
}
