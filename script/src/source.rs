//! Source files and positions in them.

use std::any::Any;
use std::ops::Range;
use std::sync::{Arc, Weak};

/// An identifier. A file's equal names share one allocation.
pub type Name = Arc<str>;

pub struct Source {
    pub path: String,
    pub text: String,
    /// Part of fajin's own library. Diagnostics point at its caller instead.
    pub is_library: bool,
    /// For a function of another Python, what has its globals as attributes. The function owns that, since a source
    /// lasts as long as any kernel that was staged from it.
    pub(crate) surroundings: Option<Weak<dyn Any + Send + Sync>>,
}

impl Source {
    /// Every line then ends in `\n`, even inside a string, so spans count bytes of `self.text` and not of `text`.
    pub fn new(path: impl Into<String>, text: impl Into<String>) -> Self {
        let mut text: String = text.into();
        if text.contains('\r') {
            text = text.replace("\r\n", "\n").replace('\r', "\n");
        }
        Self { path: path.into(), text, is_library: false, surroundings: None }
    }
}

impl std::fmt::Debug for Source {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.path)
    }
}

/// A range of bytes in a [`Source`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Span {
    pub start: u32,
    pub end: u32,
}

impl Span {
    pub fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }
}

/// One link in a chain of calls.
#[derive(Clone, Debug)]
pub struct Location {
    pub source: Arc<Source>,
    pub span: Span,
    /// The function that holds the span, or none at module scope.
    pub function: Option<Name>,
}

impl Location {
    /// Counted from one.
    pub fn line(&self) -> usize {
        1 + self.source.text.bytes().take(self.span.start as usize).filter(|&byte| byte == b'\n').count()
    }

    /// All of the line on which it starts, without its indentation.
    pub fn line_text(&self) -> &str {
        self.source.text.lines().nth(self.line() - 1).unwrap_or_default().trim()
    }

    pub fn path_and_line(&self) -> String {
        format!("{}:{}", self.source.path, self.line())
    }

    pub fn text(&self) -> &str {
        self.source.text.get(self.span.range()).unwrap_or_default()
    }
}

/// A hash of ten bits, by which a class quickly tells that it lacks a name. For a literal name it folds to a constant.
#[inline(always)]
pub(crate) fn name_hash(name: &str) -> u16 {
    let byte = |at: usize| u32::from(name.as_bytes().get(at).copied().unwrap_or_default());
    let sample = byte(0) ^ byte(2) << 8 ^ byte(name.len() / 2) << 16 ^ byte(name.len().wrapping_sub(1)) << 24;
    ((sample ^ (name.len() as u32) << 5).wrapping_mul(0x9E37_79B9) >> 22) as u16
}
