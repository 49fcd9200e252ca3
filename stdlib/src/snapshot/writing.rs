//! A snapshot as the arrays of an `.npz` file.

use std::borrow::Cow;

use bytemuck::cast_slice;
use fajin_script::session::snapshot::{SavedField, Snapshot};
use fajin_script::{Interp, Result};
use fajin_vm::ScalarType::{self, F64, I32, I64, U8, U32, U64};
use fajin_vm::{RandomStreams, sorting};
use flate2::Compression;

use super::{MARK, VERSION, escaped};
use crate::numpy::archive::Writer;
use crate::numpy::npy::Header;

/// Below this, setting up a compressor costs more than it gains.
const LEAST_DEFLATED: usize = 1024;

struct Arrays<'a> {
    interp: &'a Interp,
    archive: Writer,
}

pub fn to_bytes(interp: &Interp, snapshot: &Snapshot) -> Result<Vec<u8>> {
    let mut arrays = Arrays { interp, archive: Writer::default() };
    arrays.add(MARK, U32, &[], &VERSION.to_le_bytes())?;
    snapshot.each_field(interp, &mut |field| arrays.add_field(field))?;
    for (name, scalar) in snapshot.links() {
        arrays.add(&format!("link/{}", escaped(&name)), U8, &[scalar.len()], scalar.as_bytes())?;
    }

    arrays.add("seed", U64, &[], &snapshot.random.seed.to_le_bytes())?;
    // Whether a kernel that has drawn nothing has a stream yet is no part of the state.
    let mut unused = RandomStreams::default();
    unused.set_seed(snapshot.random.seed);
    let mut streams = Vec::from_iter(snapshot.random.positions());
    sorting::sort(&mut streams);
    for (name, position) in streams.into_iter().filter(|&(name, position)| unused.named(name).position() != position) {
        arrays.add(&format!("stream/{}", escaped(name)), U64, &[], &position.to_le_bytes())?;
    }
    for (name, words) in &snapshot.generators {
        arrays.add(&format!("generator/{}", escaped(name)), U32, &[words.len()], cast_slice(words))?;
    }
    arrays.archive.finish()
}

impl Arrays<'_> {
    fn add(&mut self, name: &str, ty: ScalarType, shape: &[usize], cells: &[u8]) -> Result<()> {
        let header =
            Header { ty: ty.into(), is_big_endian: false, is_fortran: false, shape: shape.into() }.to_bytes()?;
        // Floats hardly shrink, and a large checkpoint is mostly those.
        let level = (!ty.is_float() && cells.len() >= LEAST_DEFLATED).then(Compression::fast);
        self.archive.add(self.interp, &format!("{name}.npy"), &[&header, cells], level)
    }

    fn add_field(&mut self, SavedField { name, element, components }: &SavedField) -> Result<()> {
        let (name, first) = (escaped(name), &components[0]);
        let rank = first.shape.len();
        let shapes = [&first.shape].into_iter().chain(first.levels.iter().map(|level| &level.shape));
        let layout = Vec::from_iter(first.origin.iter().copied().chain(shapes.flatten().map(|&extent| extent as i32)));
        self.add(&format!("layout/{name}"), I32, &[2 + first.levels.len(), rank], cast_slice(&layout))?;
        for (number, level) in first.levels.iter().enumerate() {
            self.add(&format!("active{number}/{name}"), I32, &[level.count, rank], cast_slice(&level.origins))?;
        }
        let (boxes, extents) = first.levels.last().map_or((None, &first.shape), |last| (Some(last.count), &last.shape));
        let extents = extents.iter().map(|&extent| extent as usize);
        let shape = Vec::from_iter(boxes.into_iter().chain(extents).chain(element.iter().copied()));
        let values = Vec::from_iter(components.iter().map(|own| &own.values[..]));
        self.add(&format!("values/{name}"), first.ty, &shape, &interleaved(self.interp, &values, first.ty.size())?)?;

        let steps = components.iter().filter_map(|own| own.steps.as_ref());
        let (scales, counts): (Vec<f64>, Vec<&[u8]>) = steps.map(|steps| (steps.scale, &steps.counts[..])).unzip();
        if !scales.is_empty() {
            self.add(&format!("steps/{name}"), I64, &shape, &interleaved(self.interp, &counts, I64.size())?)?;
            self.add(&format!("scale/{name}"), F64, element, cast_slice(&scales))?;
        }
        Ok(())
    }
}

/// The first cell of each column, then the second of each, and so on.
fn interleaved<'a>(interp: &Interp, columns: &[&'a [u8]], size: usize) -> Result<Cow<'a, [u8]>> {
    if let &[only] = columns {
        return Ok(only.into());
    }
    let bytes = columns[0].len() * columns.len();
    let mut all = interp.reserve_bytes(bytes).map(|()| Vec::with_capacity(bytes))?;
    for start in (0..columns[0].len()).step_by(size) {
        interp.poll_stop()?;
        columns.iter().for_each(|column| all.extend_from_slice(&column[start..start + size]));
    }
    Ok(all.into())
}
