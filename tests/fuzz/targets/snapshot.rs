//! Any bytes as the file of a snapshot. One that is refused must change nothing, and one that is taken must save again.
//!
//! A changed byte seldom gets past a zip archive's checksums, so an input that is no archive is a list of edits to the
//! members of the sample, which is then packed again.

#![no_main]

mod sandbox;

use std::io::{Read, Write};
use std::sync::LazyLock;
use std::time::{Duration, Instant};

use fajin::{Snapshot, Tier};
use rawzip::{CompressionMethod, ZipArchive, ZipArchiveWriter};

const PROGRAM: &str = include_str!("../../suite/embedding/snapshots/sample.py");
const SAMPLE: &[u8] = include_bytes!("../../suite/embedding/snapshots/sample-1.npz");

/// Each with its name.
static MEMBERS: LazyLock<Vec<[Vec<u8>; 2]>> = LazyLock::new(|| {
    let (archive, mut members) = (ZipArchive::from_slice(SAMPLE).unwrap(), Vec::new());
    for listed in archive.entries().map(Result::unwrap) {
        let (packed, mut bytes) = (archive.get_entry(listed.wayfinder()).unwrap().data(), Vec::new());
        match listed.compression_method() {
            CompressionMethod::STORE => bytes.extend(packed),
            _ => _ = flate2::bufread::DeflateDecoder::new(packed).read_to_end(&mut bytes).unwrap(),
        }
        members.push([listed.file_path().as_ref().into(), bytes]);
    }
    members
});

/// An edit has four bytes: its kind, the member, a place, and a byte.
fn edited(edits: &[u8]) -> Vec<u8> {
    let mut members = MEMBERS.clone();
    for &[kind, member, place, byte] in edits.as_chunks().0 {
        let ([name, bytes], other) = (&mut members[member as usize % MEMBERS.len()], byte as usize % MEMBERS.len());
        let (place, last) = (place as usize, bytes.len().saturating_sub(1));
        match kind % 8 {
            0 => name.get_mut(place % 32).into_iter().for_each(|old| *old = byte),
            1 => bytes.get_mut(place % 128).into_iter().for_each(|old| *old = byte),
            2 => bytes.resize((last + place % 64).saturating_sub(32), byte),
            3 => bytes.clone_from(&MEMBERS[other][1]),
            4 => name.clone_from(&MEMBERS[other][0]),
            // The cells come last.
            _ => bytes.get_mut(last.saturating_sub(place)).into_iter().for_each(|old| *old = byte),
        }
    }
    let mut archive = ZipArchiveWriter::new(Vec::new());
    for [name, bytes] in &members {
        let name = String::from_utf8_lossy(name);
        let Ok((mut entry, config)) = archive.new_file(&*name).start() else { continue };
        let mut writer = config.wrap(&mut entry);
        writer.write_all(bytes).unwrap();
        let (_, descriptor) = writer.finish().unwrap();
        entry.finish(descriptor).unwrap();
    }
    archive.finish().unwrap()
}

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let mut engine = sandbox::engine(Tier::Interpreter);
    engine.set_deadline(None).unwrap();
    let file = if input.starts_with(b"PK") { input.into() } else { edited(input) };
    let Ok(snapshot) = engine.snapshot_from_bytes(&file) else { return };

    engine.load("sample.py", &PROGRAM.replace("import numpy as np", "")).unwrap();
    engine.set_deadline(Some(Instant::now() + Duration::from_secs(15))).unwrap();
    let before = engine.checksum().unwrap();
    if engine.restore(&snapshot).is_err() {
        assert_eq!(engine.checksum().unwrap(), before);
        engine.restore_what_fits(&snapshot).unwrap();
    }
    let (after, mut again) = (engine.checksum().unwrap(), Snapshot::default());
    engine.save(&mut again).unwrap();
    let again = engine.snapshot_to_bytes(&again).and_then(|file| engine.snapshot_from_bytes(&file)).unwrap();
    engine.restore(&again).unwrap();
    assert_eq!(engine.checksum().unwrap(), after);
});
