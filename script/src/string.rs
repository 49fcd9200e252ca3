//! Python's strings, whose positions count characters.

use std::ops::{Deref, Range};
use std::sync::{Arc, OnceLock};

use arrayvec::ArrayString;

/// The characters from one mark to the next.
const STRIDE: usize = 32;

/// A short one lies in the value itself, so it costs no allocation and no count of references.
#[derive(Clone)]
pub enum Str {
    Short(ArrayString<16>),
    Long(Arc<Long>),
}

pub struct Long {
    text: String,
    characters: usize,
    /// The byte of every `STRIDE`th character, for text that is not ASCII.
    marks: OnceLock<Vec<u32>>,
}

impl Str {
    pub fn characters(&self) -> usize {
        match self {
            Self::Short(text) => text.chars().count(),
            Self::Long(long) => long.characters,
        }
    }

    /// Where the character with this number starts, or the end.
    fn byte_of(&self, character: usize) -> usize {
        let (from, rest) = match self {
            Self::Long(long) if long.characters == long.text.len() => return character,
            Self::Long(long) if character < long.characters => {
                let mark = || long.text.char_indices().step_by(STRIDE).map(|(byte, _)| byte as u32).collect();
                (long.marks.get_or_init(mark)[character / STRIDE] as usize, character % STRIDE)
            }
            Self::Long(long) => return long.text.len(),
            Self::Short(_) => (0, character),
        };
        self[from..].char_indices().nth(rest).map_or(self.len(), |(byte, _)| from + byte)
    }

    /// The range must be within its characters.
    pub fn part(&self, characters: Range<usize>) -> &str {
        &self[self.byte_of(characters.start)..self.byte_of(characters.end.max(characters.start))]
    }

    /// It takes the time of `more` alone, unless another value shares the text.
    pub fn append(&mut self, more: &str) {
        match if let Self::Long(long) = self { Arc::get_mut(long) } else { None } {
            Some(long) => {
                if let Some(marks) = long.marks.get_mut() {
                    let marked = more
                        .char_indices()
                        .skip(long.characters.next_multiple_of(STRIDE) - long.characters)
                        .step_by(STRIDE);
                    marks.extend(marked.map(|(byte, _)| (long.text.len() + byte) as u32));
                }
                long.text.push_str(more);
                long.characters += more.chars().count();
            }
            None => *self = [self, more].concat().into(),
        }
    }
}

impl Deref for Str {
    type Target = str;

    #[inline]
    fn deref(&self) -> &str {
        match self {
            Self::Short(text) => text,
            Self::Long(long) => &long.text,
        }
    }
}

impl From<&str> for Str {
    #[inline]
    fn from(text: &str) -> Self {
        ArrayString::from(text).map_or_else(|_| text.to_owned().into(), Self::Short)
    }
}

impl From<String> for Str {
    fn from(text: String) -> Self {
        match ArrayString::from(&text) {
            Ok(short) => Self::Short(short),
            Err(_) => Self::Long(Arc::new(Long { characters: text.chars().count(), text, marks: OnceLock::new() })),
        }
    }
}

impl std::fmt::Display for Str {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.pad(self)
    }
}
