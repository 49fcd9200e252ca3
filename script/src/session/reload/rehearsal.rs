//! Compiles a new version's kernels for the calls that the old version has had.
//!
//! Only a call says what a template or an array without a type is, so this finds errors that a check cannot.

use rustc_hash::FxHashSet;

use super::census::Census;
use super::translation::Translator;
use crate::python::value::Value;
use crate::session::check::Overview;
use crate::syntax::Role;
use crate::taichi::kernel::{Kernel, is_stop};
use crate::taichi::stage::Passing;
use crate::{ErrorKind, Interp, Result};

pub(super) struct Rehearsal<'a> {
    /// The addresses of the old kernels that the host calls.
    pub held: FxHashSet<usize>,
    /// Whether nothing but kernels and funcs has been edited, so that the program's own calls are as they were.
    pub are_callers_the_same: bool,
    /// Of the new version.
    pub overview: &'a Overview,
    /// Whether a kernel may fail only because the host has thrown away what it works on.
    pub is_excused: &'a mut dyn FnMut(&mut Interp, &Value) -> Result<bool>,
}

impl Rehearsal<'_> {
    pub fn run(self, old: &Interp, new: &mut Interp, now: &Census, translator: &mut Translator) -> Result<()> {
        for (&mark, value) in now.picture.0.keys().zip(&now.values) {
            let Some(before) = value.downcast::<Kernel>().filter(|kernel| !kernel.is_gradient) else { continue };
            let Some(twin) = translator.counterpart(mark) else { continue };
            let Some(after) = twin.downcast::<Kernel>() else { continue };
            let code = &after.signature.function.code;
            let has_receiver = matches!(code.role, Role::Method)
                && matches!(after.signature.parameters.first(), Some(Passing::Template));
            let is_held = self.held.contains(&before.identity());
            if !is_held && self.overview.is_dormant(code) {
                continue;
            }
            let is_called_alike = self.are_callers_the_same || is_held;
            for used in before.uses(old) {
                // The program may have changed its own calls with the kernel, and then only some errors are sure.
                let is_repeated = is_called_alike || used.choices() == usize::from(has_receiver);
                let Err(error) = used.repeat(new, after, translator, is_repeated) else { continue };
                let is_sure = is_repeated || error.kind() == ErrorKind::TaichiNameError;
                if is_stop(&error) || is_sure && !(self.is_excused)(new, &twin)? {
                    return Err(code.with_start(error));
                }
            }
        }
        Ok(())
    }
}
