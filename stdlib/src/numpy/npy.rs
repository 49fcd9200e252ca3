//! The header of a `.npy` file, as `numpy.lib.format` defines it.
//!
//! After a magic string, a version and a length comes a Python literal such as
//! `{'descr': '<f4', 'fortran_order': False, 'shape': (2, 3), }`. Reading it takes one pass for each key, with no
//! recursion, and nothing is allocated or multiplied on the file's word.

use fajin_script::taichi::views::shape_text;
use fajin_script::{Result, bail, error};

use super::Dtype;

const MAGIC: &[u8] = b"\x93NUMPY";
/// The cells start at a multiple of this.
const ALIGNMENT: usize = 64;
/// NumPy refuses a longer one too.
const LONGEST_HEADER: usize = 10_000;

pub struct Header {
    pub ty: Dtype,
    pub is_big_endian: bool,
    /// Whether the first axis is the fastest.
    pub is_fortran: bool,
    pub shape: Vec<usize>,
}

impl Header {
    /// In version 1.0.
    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        let order = match self.is_big_endian {
            _ if self.ty.size() == 1 => '|',
            true => '>',
            false => '<',
        };
        let (code, shape) = (self.ty.code(), shape_text(&self.shape));
        let is_fortran = if self.is_fortran { "True" } else { "False" };
        let text = format!("{{'descr': '{order}{code}', 'fortran_order': {is_fortran}, 'shape': {shape}, }}");
        let start = MAGIC.len() + 4;
        let length = (start + text.len() + 1).next_multiple_of(ALIGNMENT) - start;
        if length > LONGEST_HEADER {
            bail!(ValueError, "an array with {} axes cannot be saved", self.shape.len());
        }
        let text = format!("{text:width$}\n", width = length - 1);
        Ok([MAGIC, &[1, 0], &(length as u16).to_le_bytes(), text.as_bytes()].concat())
    }

    /// Also gives the rest of the file.
    pub fn read(file: &[u8]) -> Result<(Self, &[u8])> {
        let (text, rest) = split(file)?;
        let text = String::from_utf8_lossy(text).replace('"', "'").replace(char::is_whitespace, "");
        let damaged = |key: &str| error!(ValueError, "its header is damaged: it has no valid '{key}'");
        let value = |key: &str| text.split_once(&format!("'{key}':")).map(|(_, value)| value).unwrap_or_default();

        if value("descr").starts_with('[') {
            bail!(ValueError, "fajin does not support arrays of records");
        }
        let descr = enclosed(value("descr"), '\'', '\'').ok_or_else(|| damaged("descr"))?;
        let code = descr.strip_prefix(['<', '>', '|', '=']).unwrap_or(descr);
        let ty = Dtype::all().find(|ty| ty.code() == code);
        let ty = ty.ok_or_else(|| error!(ValueError, "fajin does not support its data type, '{descr}'"))?;
        let is_fortran = match value("fortran_order").split([',', '}']).next() {
            Some("True") => true,
            Some("False") => false,
            _ => return Err(damaged("fortran_order")),
        };
        let shape = extents(value("shape")).ok_or_else(|| damaged("shape"))?;
        Ok((Self { ty, is_big_endian: descr.starts_with('>'), is_fortran, shape }, rest))
    }
}

/// The header's text, and what follows it.
fn split(file: &[u8]) -> Result<(&[u8], &[u8])> {
    let truncated = || error!(ValueError, "the file is truncated within its header");
    let (length, rest) = match file.strip_prefix(MAGIC) {
        None if file.is_empty() => bail!(EOFError, "the file is empty"),
        None => bail!(ValueError, "it is not a .npy file"),
        Some(&[1, 0, a, b, ref rest @ ..]) => (u32::from_le_bytes([a, b, 0, 0]) as usize, rest),
        Some(&[2 | 3, 0, a, b, c, d, ref rest @ ..]) => (u32::from_le_bytes([a, b, c, d]) as usize, rest),
        Some([] | [_] | [1..=3, 0, ..]) => return Err(truncated()),
        Some([major, minor, ..]) => bail!(ValueError, "fajin does not support version {major}.{minor} of the format"),
    };
    if length > LONGEST_HEADER {
        bail!(ValueError, "its header claims {length} bytes, and may have at most {LONGEST_HEADER}");
    }
    rest.split_at_checked(length).ok_or_else(truncated)
}

fn enclosed(text: &str, open: char, close: char) -> Option<&str> {
    Some(text.strip_prefix(open)?.split_once(close)?.0)
}

fn extents(text: &str) -> Option<Vec<usize>> {
    // Python 2 wrote an `L` after a long integer.
    enclosed(text, '(', ')')?.split_terminator(',').map(|extent| extent.trim_end_matches('L').parse().ok()).collect()
}
