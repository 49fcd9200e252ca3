//! Reads a snapshot from a file that may hold anything. No size is taken on the file's word: each has its bytes.

use std::collections::BTreeMap;
use std::sync::Arc;

use bytemuck::{Pod, pod_read_unaligned};
use fajin_script::session::snapshot::{SavedField, Snapshot};
use fajin_script::taichi::views::{dtype_name, shape_text};
use fajin_script::{Error, Interp, Result, bail, error, limits};
use fajin_vm::RandomState;
use fajin_vm::ScalarType::{self, F64, I32, I64, U8, U32, U64};
use fajin_vm::storage::{Contents, Level, MAX_AXES, Steps};

use super::{MARK, VERSION, unescaped};
use crate::numpy::archive::{Member, Reader};
use crate::numpy::npy::Header;
use crate::python::random::is_a_twister;

struct Array {
    ty: ScalarType,
    shape: Vec<usize>,
    cells: Vec<u8>,
}

impl Array {
    fn numbers<T: Pod>(&self) -> Vec<T> {
        self.cells.chunks_exact(size_of::<T>()).map(pod_read_unaligned).collect()
    }

    /// Each has one of every `count` cells.
    fn columns(self, count: usize) -> Vec<Vec<u8>> {
        if count == 1 {
            return vec![self.cells];
        }
        let mut columns = Vec::from_iter((0..count).map(|_| Vec::with_capacity(self.cells.len() / count)));
        for element in self.cells.chunks_exact(self.ty.size() * count) {
            columns
                .iter_mut()
                .zip(element.chunks_exact(self.ty.size()))
                .for_each(|(column, cell)| column.extend_from_slice(cell));
        }
        columns
    }
}

/// The members that have not been read yet, by their names without `.npy`.
struct Arrays<'a> {
    interp: &'a Interp,
    members: BTreeMap<String, usize>,
    listed: Vec<Member<'a>>,
}

fn damaged(name: &str, fault: std::fmt::Arguments<'_>) -> Error {
    error!(ValueError, "the snapshot is damaged: '{name}' {fault}")
}

pub fn read(interp: &Interp, file: &[u8]) -> Result<Snapshot> {
    if !file.starts_with(b"PK") {
        bail!(ValueError, "it is {}", if file.is_empty() { "empty" } else { "not a snapshot, or any other .npz file" });
    }
    let archive =
        Reader::new(file).map_err(|_| error!(ValueError, "it is truncated or damaged: its zip archive has no end"))?;
    archive.check_list()?;
    let mut arrays = Arrays { interp, members: BTreeMap::new(), listed: archive.members().collect::<Result<_>>()? };
    for (number, name) in arrays.listed.iter().map(Member::name).enumerate() {
        interp.poll()?;
        if arrays.members.insert(name.strip_suffix(".npy").unwrap_or(&name).into(), number).is_some() {
            return Err(damaged(&name, format_args!("is there twice")));
        }
    }
    if !arrays.members.contains_key(MARK) {
        bail!(ValueError, "it is not a snapshot: it has no array '{MARK}'");
    }
    match arrays.number(MARK, U32)? {
        VERSION => {}
        0 => return Err(damaged(MARK, format_args!("is zero"))),
        newer => {
            bail!(ValueError, "it has version {newer} of the format, and this release of fajin reads up to {VERSION}")
        }
    }

    let (mut fields, mut links, mut streams, mut generators) = (Vec::new(), Vec::new(), Vec::new(), Vec::new());
    for member in Vec::from_iter(arrays.members.keys().cloned()) {
        let Some((kind, escaped)) = member.split_once('/') else { continue };
        let name = unescaped(escaped).ok_or_else(|| damaged(&member, format_args!("has a wrong escape")))?;
        match kind {
            "values" => fields.push(arrays.field(name, escaped)?),
            "link" => {
                let scalar = String::from_utf8(arrays.take(&member, Some(U8), &[None])?.cells);
                links.push((name, scalar.map_err(|_| damaged(&member, format_args!("is not UTF-8")))?));
            }
            "stream" => streams.push((name.into(), arrays.number(&member, U64)?)),
            "generator" => {
                let words = arrays.take(&member, Some(U32), &[None])?.numbers();
                if !is_a_twister(&words) {
                    return Err(damaged(&member, format_args!("is not the state of a generator")));
                }
                generators.push((name.into(), words));
            }
            _ => {}
        }
    }
    let random = RandomState::new(arrays.number("seed", U64)?, streams);
    match arrays.members.keys().next() {
        Some(unread) => Err(damaged(unread, format_args!("belongs to nothing"))),
        None => Ok(Snapshot::of_fields(fields, links, random, generators)),
    }
}

impl Arrays<'_> {
    /// With no type, the array may have any, and more axes after those that are given. An extent of None is any.
    fn take(&mut self, name: &str, ty: Option<ScalarType>, extents: &[Option<usize>]) -> Result<Array> {
        let number = self.members.remove(name).ok_or_else(|| damaged(name, format_args!("is missing")))?;
        let mut cells = self.listed[number].read(self.interp)?;
        let (header, data) =
            Header::read(&cells).map_err(|error| damaged(name, format_args!("is no array: {}", error.message())))?;
        let Header { ty: found, shape, is_big_endian, is_fortran } = header;
        let is_allowed = |(wanted, found): (&Option<usize>, &usize)| wanted.is_none_or(|wanted| wanted == *found);
        let has_the_rank = shape.len() == extents.len() || ty.is_none() && shape.len() > extents.len();
        let fault = if found.is_complex || is_big_endian || is_fortran {
            "must be real, little-endian and in C order".into()
        } else if let Some(wanted) = ty.filter(|&wanted| wanted != found.part) {
            format!("must be {}, not {}", dtype_name(wanted), found.name())
        } else if !has_the_rank || !extents.iter().zip(&shape).all(is_allowed) {
            format!("cannot have the shape {}", shape_text(&shape))
        } else if data.len() != shape.iter().fold(found.size(), |bytes, &extent| bytes.saturating_mul(extent)) {
            format!("has {} bytes of cells for the shape {}", data.len(), shape_text(&shape))
        } else {
            cells.drain(..cells.len() - data.len());
            return Ok(Array { ty: found.part, shape, cells });
        };
        Err(damaged(name, format_args!("{fault}")))
    }

    fn number<T: Pod>(&mut self, name: &str, ty: ScalarType) -> Result<T> {
        self.take(name, Some(ty), &[]).map(|array| pod_read_unaligned(&array.cells))
    }

    fn field(&mut self, name: String, escaped: &str) -> Result<SavedField> {
        let member = |kind: &str| format!("{kind}/{escaped}");
        let layout = self.take(&member("layout"), Some(I32), &[None, None])?;
        let (rows, rank, numbers) = (layout.shape[0], layout.shape[1], layout.numbers::<i32>());
        let is_possible = (2..=2 + limits::LAYOUT_NESTING as usize).contains(&rows) && rank <= MAX_AXES;
        let least = |number: usize| i32::from(number >= 2 * rank);
        if !is_possible || (rank..numbers.len()).any(|number| numbers[number] < least(number)) {
            return Err(damaged(&member("layout"), format_args!("is not an offset, a shape, and the shapes of boxes")));
        }
        let extents = |row: usize| Vec::from_iter(numbers[row * rank..][..rank].iter().map(|&extent| extent as u32));

        let mut levels = Vec::new();
        for row in 2..rows {
            let name = member(&format!("active{}", row - 2));
            let active = self.take(&name, Some(I32), &[None, Some(rank)])?;
            if rank == 0 && active.shape[0] > 1 {
                return Err(damaged(&name, format_args!("has several boxes for one cell")));
            }
            levels.push(Level { shape: extents(row), count: active.shape[0], origins: active.numbers() });
        }
        let boxes = levels.last().map(|level| level.count);
        let outer = boxes.into_iter().chain(extents(rows - 1).into_iter().map(|extent| extent as usize));
        let outer = Vec::from_iter(outer.map(Some));
        let values = self.take(&member("values"), None, &outer)?;
        let (ty, element) = (values.ty, values.shape[outer.len()..].to_vec());
        let count = element.iter().fold(1usize, |count, &extent| count.saturating_mul(extent));
        if element.len() > limits::ELEMENT_AXES || !(1..=limits::MATRIX_ENTRIES).contains(&count) {
            return Err(damaged(
                &member("values"),
                format_args!("cannot have elements of shape {}", shape_text(&element)),
            ));
        }

        let mut steps = Vec::new();
        if self.members.contains_key(&member("steps")) {
            let exactly = |shape: &[usize]| Vec::from_iter(shape.iter().copied().map(Some));
            let counts = self.take(&member("steps"), Some(I64), &exactly(&values.shape))?.columns(count);
            let scales = self.take(&member("scale"), Some(F64), &exactly(&element))?.numbers();
            steps.extend(scales.into_iter().zip(counts).map(|(scale, counts)| Steps { scale, counts }));
        }
        let (levels, mut steps) = (Arc::<[Level]>::from(levels), steps.into_iter());
        let contents = |values| {
            let (origin, shape) = (numbers[..rank].to_vec(), extents(1));
            Contents { ty, origin, shape, levels: levels.clone(), values, steps: steps.next() }
        };
        Ok(SavedField { name, element, components: values.columns(count).into_iter().map(contents).collect() })
    }
}
