//! Finds a kernel's code for someone to read, with the source line of each instruction.
//!
//! Every staged step has a site, but ordinary compilation drops most of them. A listing compiles the same steps once
//! more to follow them, and shows the code that runs.

use std::sync::Arc;

use fajin_vm::LoadedKernel;
use fajin_vm::exec::WARNING_SITE;
use rustc_hash::FxHashMap;

use super::arrays::Arrays;
use super::compiled::compiler_error;
use super::gradient::Purpose;
use super::instance::Instance;
use super::{Entry, Kernel};
use crate::python::value::Value;
use crate::taichi::stage::{Passing, Sites};
use crate::{Interp, Location, Result};

pub struct Listing {
    pub code: Arc<LoadedKernel>,
    /// By task and then function, and by instruction. Empty if the cache has evicted the code's steps.
    lines: Vec<Vec<Option<Arc<SourceLine>>>>,
}

#[derive(PartialEq)]
pub struct SourceLine {
    pub path: String,
    pub number: usize,
    /// Without its indentation.
    pub text: String,
}

impl SourceLine {
    fn at(location: &Location) -> Self {
        Self { path: location.source.path.clone(), number: location.line(), text: location.line_text().into() }
    }
}

impl Listing {
    /// Adds the code to `listings`, unless it is there: instances may share it.
    fn add(listings: &mut Vec<Self>, interp: &Interp, code: &Arc<LoadedKernel>, sites: &Sites) -> Result<()> {
        if listings.iter().any(|listing| Arc::ptr_eq(&listing.code, code)) {
            return Ok(());
        }
        let program = interp.taichi.kernels.code.program_of(code);
        let origins = program.map(|program| fajin_compiler::origins(program, || interp.poll())).transpose();
        let origins = origins.map_err(|error| compiler_error(error, sites))?.unwrap_or_default();
        let mut known = FxHashMap::default();
        let mut line_of = |site: u32| {
            // A kernel of the library has no line in the program's own code.
            let location = || sites.own_location(site).or_else(|| sites.trace(site).into_iter().next());
            known.entry(site).or_insert_with(|| location().map(|at| Arc::new(SourceLine::at(&at)))).clone()
        };
        let mut line = |origin: Option<u32>| interp.poll().map(|()| line_of(origin? & !WARNING_SITE));
        let lines = origins.into_iter().map(|task| task.into_iter().map(&mut line).collect());
        listings.push(Self { code: Arc::clone(code), lines: lines.collect::<Result<_>>()? });
        Ok(())
    }

    /// Of the instruction at `position`. Functions are numbered after the tasks.
    pub fn line(&self, task: usize, position: u32) -> Option<&SourceLine> {
        self.lines.get(task)?[position as usize].as_deref()
    }
}

impl Interp {
    /// The staged steps of each kernel that has been compiled, in order.
    pub fn list_steps(&self) -> impl Iterator<Item = (&str, String)> {
        self.taichi.kernels.code.programs().map(|(name, program)| (name, program.to_string()))
    }

    /// As [`Self::list_steps`], for the SSA graphs.
    pub fn list_graphs(&self) -> impl Iterator<Item = (&str, String)> {
        self.taichi.kernels.code.programs().map(|(name, program)| {
            let graph = fajin_compiler::graph_text(program, fajin_compiler::never_stop);
            (name, graph.unwrap_or_else(|_| unreachable!("it has been compiled before")))
        })
    }

    /// Starts to note the code of each launch.
    pub fn start_listing_launches(&mut self) {
        self.taichi.kernels.launched = Some(Vec::new());
    }

    #[cold]
    pub(super) fn list_launch(&mut self, code: &Arc<LoadedKernel>, sites: &Sites) -> Result<()> {
        let Some(mut listings) = self.taichi.kernels.launched.take() else { return Ok(()) };
        let added = Listing::add(&mut listings, self, code, sites);
        self.taichi.kernels.launched = Some(listings);
        added
    }

    /// Gives the code that has been launched since the start, in the order of first launches.
    pub fn finish_listing_launches(&mut self) -> Vec<Listing> {
        self.taichi.kernels.launched.take().unwrap_or_default()
    }
}

impl Kernel {
    /// The code of each instance, in the order of compilation. If there is none, the kernel is staged, unless that
    /// would depend on its arguments.
    pub fn listings(&self, interp: &mut Interp, receiver: Option<&Value>) -> Result<Option<Vec<Listing>>> {
        let mut instances = self.current_instances(interp, receiver);
        if instances.is_empty() {
            let Some(arguments) = self.stand_in_arguments(receiver) else { return Ok(None) };
            instances.push(self.entry(interp, &arguments, &mut Arrays::default())?.instance.clone());
        }
        let mut listings = Vec::new();
        for instance in instances {
            let variant = self.is_gradient.then(|| instance.variant(interp, Purpose::Reverse)).transpose()?;
            let compiled = variant.as_ref().map_or(&instance.primal, |variant| &variant.compiled);
            Listing::add(&mut listings, interp, &compiled.code, &instance.sites)?;
        }
        Ok(Some(listings))
    }

    fn current_instances(&self, interp: &mut Interp, receiver: Option<&Value>) -> Vec<Arc<Instance>> {
        interp.drop_unreachable_instances();
        let is_for_receiver = |entry: &&Arc<Entry>| {
            receiver.is_none_or(|receiver| entry.templates.first().is_some_and(|key| key.matches(receiver)))
        };
        let mut instances =
            Vec::from_iter(self.entries(interp).iter().filter(is_for_receiver).map(|entry| entry.instance.clone()));
        fajin_vm::sorting::sort_by_cached_key(&mut instances, |instance| {
            interp.loaded_kernels().position(|code| Arc::ptr_eq(code, &instance.primal.code))
        });
        instances
    }

    /// Arguments that serve for staging, unless that would depend on any but the receiver.
    fn stand_in_arguments(&self, mut receiver: Option<&Value>) -> Option<Vec<Value>> {
        let stand_in = |passing: &Passing| match (passing, receiver.take()) {
            (Passing::Template, receiver) => receiver.cloned(),
            (Passing::Array(..), _) => None,
            _ => Some(Value::None),
        };
        self.signature.parameters.iter().map(stand_in).collect()
    }
}
