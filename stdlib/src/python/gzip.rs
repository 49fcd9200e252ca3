//! The native half of `gzip`.

use std::io::Read;

use fajin_script::python::value::{Bytes, Native, Value};
use fajin_script::{Error, Interp, Library, Result, bail, error};
use flate2::Compression;
use flate2::bufread::{GzEncoder, MultiGzDecoder};

/// How many bytes go between two polls.
const CHUNK: u64 = 1 << 20;

pub const LIBRARY: Library =
    Library { name: "gzip", define: |_, module| module.add(FUNCTIONS), source: Some(source!("python/gzip.py")) };

const FUNCTIONS: &[Native] = &[
    Native::new("_compress", |interp, args| {
        let [data, level] = args.exactly()?;
        let level @ 0..=9 = level.as_int()? else { bail!(ValueError, "`compresslevel` must be from 0 to 9") };
        through(interp, &mut GzEncoder::new(data.as_bytes()?, Compression::new(level as u32)))
    }),
    Native::new("_decompress", |interp, args| {
        through(interp, &mut MultiGzDecoder::new(args.exactly::<1>()?[0].as_bytes()?))
    }),
];

fn through(interp: &Interp, coder: &mut dyn Read) -> Result<Value> {
    read_all(interp, coder, |cause| error!(ValueError, "{cause}")).map(|all| Value::object(Bytes(all.into())))
}

/// Polls as it goes, and stays under the memory cap however much the data expands.
pub fn read_all(interp: &Interp, reader: &mut dyn Read, failed: fn(std::io::Error) -> Error) -> Result<Vec<u8>> {
    let mut all = Vec::new();
    while (&mut *reader).take(CHUNK).read_to_end(&mut all).map_err(failed)? > 0 {
        interp.poll().and_then(|()| interp.reserve_bytes(all.len()))?;
    }
    Ok(all)
}
