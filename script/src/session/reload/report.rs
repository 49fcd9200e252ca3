//! What a host may ask of a reload, and what it is told.

use std::fmt;

use crate::session::Finding;

/// What a reload may throw away.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Discard {
    /// It is refused if any data cannot be kept.
    #[default]
    Nothing,
    /// Data that cannot be kept is as the new module scope left it. The rest is kept.
    WhatCannotBeKept,
    /// The new version starts afresh, and may be another program. It need only serve a declared interface.
    Everything,
}

/// What a [`Change`] is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Subject {
    /// A kernel, or a method that is one.
    Kernel,
    /// A field or an ndarray, or a member of its structs.
    Field,
    /// Any other value that the program has changed while it ran. It is listed only if it is not kept.
    Variable,
}

/// What a reload has done with a kernel, a field or a variable.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Outcome {
    /// It is as it was.
    Kept,
    /// Only the new version has it.
    Added,
    /// Only the old version had it, and it had no data.
    Removed,
    /// A kernel has other code, a field has its data in another type or layout, or the text gives a variable a new value.
    Changed,
    /// It has other indices, and the old data at those that both have.
    Resized,
    /// Its data is gone.
    Discarded,
}

/// One line of a reload's report.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Change {
    /// What it is.
    pub subject: Subject,
    /// Such as `step`, `world.rock` or `particles.mass`.
    pub name: String,
    /// What has become of it.
    pub outcome: Outcome,
    /// How or why, for a person to read. It may be empty.
    pub detail: String,
}

impl Change {
    pub(super) fn new(subject: Subject, name: String, outcome: Outcome, detail: &str) -> Self {
        Self { subject, name, outcome, detail: detail.into() }
    }
}

impl fmt::Display for Change {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let verb = format!("{:?} {:?}", self.outcome, self.subject).to_lowercase();
        write!(f, "{verb} `{}`{}{}", self.name, if self.detail.is_empty() { "" } else { ": " }, self.detail)
    }
}

pub struct Report {
    pub changes: Vec<Change>,
    /// What checking the new version found, none of which is both certain and new.
    pub findings: Vec<Finding>,
}
