//! What a REPL may use: these types, and the public methods of [`Interp`] that `session` defines.

use fajin_vm::Tier;

pub use crate::python::value::Value;
pub use crate::session::listing::{Listing, SourceLine};
pub use crate::session::{Data, FieldEntry, Path, Statement, Transcript};
pub use crate::taichi::data::{Shape, Type};
use crate::taichi::profile::Profile;
pub use crate::taichi::views::shape_text;
use crate::{Interp, Result};

/// The program's own profile, for `ti.profiler`, while a command makes another.
pub struct PausedProfile {
    profile: Option<Box<Profile>>,
    was_timed: bool,
}

impl Interp {
    /// Writes where the program's `print` does.
    pub fn print(&mut self, text: &str) -> Result<()> {
        Ok(self.host.print(text)?)
    }

    pub fn is_debugging(&self) -> bool {
        self.taichi.settings.debug
    }

    pub fn tier(&self) -> Tier {
        self.runtime.config().tier
    }

    pub fn start_own_profile(&mut self) -> PausedProfile {
        let paused = PausedProfile { profile: self.taichi.profile.take(), was_timed: self.runtime.config().timed };
        self.start_profile();
        paused
    }

    pub fn end_own_profile(&mut self, paused: PausedProfile) -> Option<Box<Profile>> {
        self.runtime.set_timed(paused.was_timed);
        std::mem::replace(&mut self.taichi.profile, paused.profile)
    }
}
