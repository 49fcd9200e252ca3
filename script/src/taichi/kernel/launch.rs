//! Launches an instance: converts its arguments and its results.

use fajin_vm::storage::View;
use fajin_vm::{Arguments, Scalar};

use super::compiled::Compiled;
use super::conversion::{convert, of_argument};
use super::gradient::Watcher;
use super::instance::Instance;
use super::report::{Reporter, explain};
use crate::python::value::Value;
use crate::taichi::Taichi;
use crate::taichi::stage::Signature;
use crate::{Interp, Result};

pub type Scalars = Vec<Scalar>;

impl Instance {
    /// Adds the numbers of the arguments from the position `first` on.
    #[inline]
    pub fn convert(
        &self,
        interp: &mut Interp,
        signature: &Signature,
        arguments: &[Value],
        first: usize,
        scalars: &mut Scalars,
    ) -> Result<()> {
        for (position, (ty, argument)) in self.parameters.iter().zip(arguments).enumerate().skip(first) {
            let Some(ty) = ty else { continue };
            convert(interp, ty, argument, scalars).map_err(|error| of_argument(signature, position, ty, error))?;
        }
        Ok(())
    }

    /// Launches the instance's own code, or a variant of it.
    #[inline]
    pub(super) fn run(
        &self,
        interp: &mut Interp,
        compiled: &Compiled,
        scalars: &[Scalar],
        views: &[View],
        random_position: u64,
        watcher: Option<&mut Watcher>,
    ) -> Result<()> {
        if interp.taichi.kernels.launched.is_some() {
            interp.list_launch(&compiled.code, &self.sites)?;
        }
        let Interp { host, runtime, python, taichi: Taichi { kernels, profile, .. }, .. } = interp;
        let caller = || python.here.as_ref().map(|(code, span)| code.locate(*span));
        let mut reporter = Reporter {
            sites: &self.sites,
            host: &mut **host,
            warned: &kernels.warned,
            caller: &caller,
            watcher,
            printed: Ok(()),
        };
        runtime.set_random_position(random_position);
        let outcome =
            runtime.launch(&compiled.code, Arguments { scalars, trees: &compiled.trees, views }, &mut reporter);
        if let Some(profile) = profile {
            profile.record(&compiled.code, &self.sites, runtime);
        }
        reporter.printed?;
        outcome.map_err(|fault| explain(&interp.runtime.stop, &self.sites, fault))
    }

    pub(super) fn warm_up(
        &self,
        interp: &mut Interp,
        compiled: &Compiled,
        scalars: &[Scalar],
        views: &[View],
    ) -> Result<()> {
        let outcome = interp.runtime.warm_up(&compiled.code, Arguments { scalars, trees: &compiled.trees, views });
        outcome.map_err(|fault| explain(&interp.runtime.stop, &self.sites, fault))
    }

    /// What the launch that has just ended returned.
    #[inline]
    pub fn results(&self, interp: &Interp, signature: &Signature) -> Value {
        let mut leaves = interp.runtime.results().map(Value::from);
        signature.join_results(self.results.iter().map(|ty| ty.assemble(&mut leaves)))
    }
}
