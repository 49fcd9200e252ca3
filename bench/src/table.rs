//! The table of a comparison, which is printed row by row as the verdicts come.

use std::io::{self, Write};

use crate::verdict::{Judgement, Verdict};

pub(crate) struct Table {
    width_of_names: usize,
}

impl Table {
    pub fn start<'a>(heading: &str, names: impl Iterator<Item = &'a str>, out: &mut dyn Write) -> io::Result<Self> {
        let width = names.map(|name| name.chars().count()).fold(heading.len(), usize::max);
        writeln!(out, "{heading:width$} {:>10} {:>10} {:>8}  rounds  verdict", "old", "new", "change")?;
        Ok(Self { width_of_names: width })
    }

    /// With no judgement, the old side has nothing of this name.
    pub fn row(&self, name: &str, judgement: Option<&Judgement>, out: &mut dyn Write) -> io::Result<()> {
        write!(out, "{name:0$} ", self.width_of_names)?;
        let Some(Judgement { times, ratio, pairs, verdict }) = judgement else {
            return writeln!(out, "{:38}  not in the old side", "");
        };
        let verdict = match verdict {
            Verdict::Slower => "SLOWER",
            Verdict::Faster => "faster",
            Verdict::Same => "same",
            Verdict::Unclear => "unclear",
        };
        let (old, new, change) = (show_time(times.old), show_time(times.new), 100.0 * (ratio - 1.0));
        writeln!(out, "{old:>10} {new:>10} {change:>+7.1}% {pairs:>7}  {verdict}")
    }
}

pub(crate) fn show_time(seconds: f64) -> String {
    let units = [("s", 1.0), ("ms", 1e-3), ("µs", 1e-6)];
    let (unit, size) = units.into_iter().find(|&(_, size)| seconds >= size).unwrap_or(("ns", 1e-9));
    format!("{:.2} {unit}", seconds / size)
}
