//! The zip archives that `.npz` files are.

use std::io::{Read, Write};

use fajin_script::{Error, Interp, Result, bail, error};
use flate2::Compression;
use flate2::bufread::DeflateDecoder;
use flate2::write::DeflateEncoder;
use rawzip::{CompressionMethod, ZipArchive, ZipArchiveWriter, ZipFileHeaderRecord, ZipSliceArchive};

use crate::python::gzip::read_all;

/// How many bytes go between two polls.
const CHUNK: usize = 1 << 20;

fn damaged(cause: impl std::fmt::Display) -> Error {
    error!(ValueError, "its zip archive is damaged: {cause}")
}

pub struct Writer(ZipArchiveWriter<Vec<u8>>);

impl Default for Writer {
    fn default() -> Self {
        Self(ZipArchiveWriter::new(Vec::new()))
    }
}

impl Writer {
    /// The member has the pieces one after the other.
    pub fn add(&mut self, interp: &Interp, name: &str, pieces: &[&[u8]], level: Option<Compression>) -> Result<()> {
        interp.reserve_bytes(pieces.iter().map(|piece| piece.len()).sum())?;
        let failed = |cause| error!(ValueError, "cannot put '{name}' in a zip archive: {cause}");
        let method = level.map_or(CompressionMethod::STORE, |_| CompressionMethod::DEFLATE);
        let (mut entry, config) = self.0.new_file(name).compression_method(method).start().map_err(failed)?;
        // Dropping the encoder ends its stream.
        let sink: Box<dyn Write> = match level {
            Some(level) => Box::new(DeflateEncoder::new(&mut entry, level)),
            None => Box::new(&mut entry),
        };
        let mut writer = config.wrap(sink);
        for chunk in pieces.iter().flat_map(|piece| piece.chunks(CHUNK)) {
            interp.poll()?;
            writer.write_all(chunk)?;
        }
        let descriptor = writer.finish().map(|(_, descriptor)| descriptor).map_err(failed)?;
        entry.finish(descriptor).map(drop).map_err(failed)
    }

    pub fn finish(self) -> Result<Vec<u8>> {
        self.0.finish().map_err(damaged)
    }
}

pub struct Reader<'a>(ZipSliceArchive<&'a [u8]>);

pub struct Member<'a> {
    archive: &'a ZipSliceArchive<&'a [u8]>,
    listed: ZipFileHeaderRecord<'a>,
}

impl<'a> Reader<'a> {
    pub fn new(file: &'a [u8]) -> Result<Self> {
        ZipArchive::from_slice(file).map(Self).map_err(damaged)
    }

    pub fn members(&self) -> impl Iterator<Item = Result<Member<'_>>> {
        self.0.entries().map(|listed| Ok(Member { archive: &self.0, listed: listed.map_err(damaged)? }))
    }

    pub fn member(&self, number: usize) -> Result<Member<'_>> {
        self.members().nth(number).ok_or_else(|| damaged("a member is missing"))?
    }

    /// No checksum covers the list of members, but the archive has their count and each name a second time.
    pub fn check_list(&self) -> Result<()> {
        let mut count = 0;
        for member in self.members() {
            let Member { listed, .. } = member?;
            let entry = self.0.get_entry(listed.wayfinder()).map_err(damaged)?;
            if entry.local_header().file_path().as_ref() != listed.file_path().as_ref() {
                return Err(damaged("a member has two names"));
            }
            count += 1;
        }
        if count == self.0.entries_hint() { Ok(()) } else { Err(damaged("a member is missing")) }
    }
}

impl Member<'_> {
    pub fn name(&self) -> String {
        String::from_utf8_lossy(self.listed.file_path().as_ref()).into_owned()
    }

    pub fn read(&self, interp: &Interp) -> Result<Vec<u8>> {
        let entry = self.archive.get_entry(self.listed.wayfinder()).map_err(damaged)?;
        let source: Box<dyn Read> = match self.listed.compression_method() {
            CompressionMethod::STORE => Box::new(entry.data()),
            CompressionMethod::DEFLATE => Box::new(DeflateDecoder::new(entry.data())),
            _ => bail!(ValueError, "fajin supports only stored and deflated members"),
        };
        // The size that the archive claims is not trusted.
        read_all(interp, &mut entry.verifying_reader(source), damaged)
    }
}
