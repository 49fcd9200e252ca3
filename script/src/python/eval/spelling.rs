//! Suggests the name that a misspelt one may have meant.

use super::{BUILTINS, Frame};
use crate::python::seam::Staging;
use crate::source::Name;
use crate::{Error, Interp};

impl Error {
    /// Helps with the nearest of the known names, if one is near. Of two as near, it takes the earlier.
    pub(crate) fn suggesting(self, name: &str, known: impl IntoIterator<Item = Name>) -> Self {
        /// The distance takes quadratic time.
        const LONGEST: usize = 64;
        let folded = name.to_lowercase();
        let known = known.into_iter().filter(|known| known.len().max(name.len()) <= LONGEST);
        let distances = known.map(|known| (strsim::osa_distance(&folded, &known.to_lowercase()), known));
        let near = distances.filter(|(distance, known)| *distance <= name.len() / 3 && **known != *name);
        match near.min_by_key(|(distance, _)| *distance) {
            Some((_, nearest)) => self.with_help(format!("did you mean `{nearest}`?")),
            None => self,
        }
    }
}

impl Interp {
    /// Innermost first.
    pub(super) fn variable_names(&mut self, frame: &Frame) -> Vec<Name> {
        let mut names = if frame.is_kernel { self.names_in_kernel() } else { Vec::new() };
        names.extend(frame.code.parameters.iter().map(|parameter| parameter.name.clone()));
        names.extend([frame.module, BUILTINS].into_iter().flat_map(|module| self.globals(module).names()));
        names
    }
}
