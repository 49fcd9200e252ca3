//! A kernel that has been resolved for some arguments, and can then be launched on any thread with no evaluator.

use std::ops::Range;
use std::sync::Arc;

use fajin_compiler::Aliasing;
use fajin_vm::storage::{Tree, View};
use fajin_vm::{Arguments, Fault, Runtime, Scalar};
use smallvec::SmallVec;

use super::Kernel;
use super::arrays::{ArrayKey, Arrays, aliasing, check_writes};
use super::conversion::{convert_memory, convert_number, of_argument, push};
use super::instance::Instance;
use super::launch::Scalars;
use super::report::{Reporter, WarnedLines, explain};
use crate::python::value::{Args, Value};
use crate::taichi::data::{Record, Type};
use crate::taichi::stage::Signature;
use crate::taichi::views::shape_text;
use crate::{Error, Host, Interp, Result, bail, error};

pub struct BoundKernel {
    signature: Arc<Signature>,
    instance: Arc<Instance>,
    /// Those of the parameters that the caller gives.
    positions: Range<usize>,
    /// The numbers of those after them.
    defaults: Scalars,
    keys: Vec<ArrayKey>,
    views: Vec<View>,
    aliasing: Aliasing,
    warned: WarnedLines,
}

/// How an argument reaches the code.
#[derive(Clone, Copy)]
pub enum Role {
    /// It is compiled in.
    Template,
    Numbers,
    /// As the view with this number, whose first `rank` axes are not its element's.
    View {
        number: usize,
        rank: usize,
    },
}

impl Kernel {
    /// Gives `None` if `earlier` still serves, and then allocates nothing. It reads no array.
    pub(crate) fn resolve_for_host(
        &self,
        interp: &mut Interp,
        args: Args,
        positions: Range<usize>,
        aliasing: Aliasing,
        earlier: Option<&BoundKernel>,
    ) -> Result<Option<BoundKernel>> {
        if self.is_gradient {
            bail!(TypeError, "a gradient cannot be bound: call it through the engine");
        }
        self.resolve(interp, args, aliasing, positions.end, |interp, instance, defaults, arrays| {
            let Arrays { keys, views, aliasing, .. } = arrays;
            let is_same = |(one, other): (&View, &View)| Arc::ptr_eq(one.tree(), other.tree()) && one.is(other);
            let serves = |earlier: &BoundKernel| {
                Arc::ptr_eq(&earlier.instance, instance)
                    && earlier.defaults.iter().map(|number| number.word()).eq(defaults.iter().map(|new| new.word()))
                    && earlier.views.iter().zip(views).all(is_same)
            };
            Ok((!earlier.is_some_and(serves)).then(|| BoundKernel {
                signature: self.signature.clone(),
                instance: instance.clone(),
                positions,
                defaults: defaults.into(),
                keys: keys.clone(),
                views: views.clone(),
                aliasing: *aliasing,
                warned: interp.taichi.kernels.warned.clone(),
            }))
        })
    }
}

impl BoundKernel {
    /// What its arrays may have in common.
    pub fn aliasing(&self) -> Aliasing {
        self.aliasing
    }

    /// Those that it was resolved with, and then those of the arrays that it holds.
    pub fn views(&self) -> &[View] {
        &self.views
    }

    /// Those of its fields and then of its views, each with whether it is written.
    pub fn trees(&self) -> impl Iterator<Item = (&Arc<Tree>, bool)> {
        let code = &self.instance.primal;
        let trees = code.trees.iter().chain(self.views.iter().map(View::tree));
        trees.zip(code.written_trees.iter().chain(&code.written_arrays).copied())
    }

    pub fn parameter_name(&self, argument: usize) -> &str {
        self.signature.parameter_name(self.positions.start + argument)
    }

    pub fn role(&self, argument: usize) -> Role {
        let position = self.positions.start + argument;
        match self.keys.iter().position(|key| key.position == position) {
            Some(number) => Role::View { number, rank: self.keys[number].ty.rank },
            None if self.instance.parameters[position].is_some() => Role::Numbers,
            None => Role::Template,
        }
    }

    /// Adds the numbers of an argument whose role is [`Role::Numbers`]: one number, or tuples of them.
    #[inline]
    pub fn add_value(&self, argument: usize, value: &Value, scalars: &mut Scalars) -> Result<()> {
        self.converting(argument, |ty| {
            if !matches!(value, Value::Tuple(_)) {
                return convert_number(ty, value, scalars);
            }
            let (mut leaves, wanted) = (Vec::new(), ty.leaves());
            flatten(value, &mut leaves);
            if leaves.len() != wanted.len() {
                bail!(TypeError, "expected {} numbers, found {}", wanted.len(), leaves.len());
            }
            leaves.iter().zip(wanted).try_for_each(|(leaf, scalar)| push(leaf, scalar, scalars))
        })
    }

    /// The same, from memory. `record` is given if that holds structs.
    #[inline]
    pub fn add_memory(
        &self,
        argument: usize,
        view: &View,
        record: Option<&Record>,
        scalars: &mut Scalars,
    ) -> Result<()> {
        self.converting(argument, |ty| match convert_memory(ty, view, record, scalars)? {
            true => Ok(()),
            false if record.is_some() => bail!(TypeError, "found an array of structs"),
            false => bail!(TypeError, "found an array of shape {}", shape_text(view.shape())),
        })
    }

    #[inline]
    fn converting(&self, argument: usize, convert: impl FnOnce(&Type) -> Result<()>) -> Result<()> {
        let position = self.positions.start + argument;
        let ty = self.instance.parameters[position].as_ref().expect("it is passed by value");
        convert(ty).map_err(|error| of_argument(&self.signature, position, ty, error))
    }

    /// `views` stand for its own, and `scalars` are those of the caller's arguments. The first launch with a
    /// runtime takes the memory that any later one needs.
    #[inline]
    pub fn launch<'r>(
        &self,
        runtime: &'r mut Runtime,
        scalars: &mut Scalars,
        views: &[View],
        host: &mut dyn Host,
        is_first: bool,
    ) -> Result<impl Iterator<Item = Scalar> + use<'r>> {
        let Self { instance, warned, .. } = self;
        if runtime.stop.reason().is_some() {
            return Err(Error::stopped_by(&runtime.stop));
        }
        check_writes(&self.keys, views, instance, &self.signature)?;
        if self.aliasing != Aliasing::Partial && self.are_more_aliased(views) {
            return Err(error!(ValueError, "the kernel writes to memory that two of its arrays or fields share")
                .with_help("bind the call with buffers that overlap in the same way"));
        }
        scalars.extend_from_slice(&self.defaults);
        let (code, sites) = (&instance.primal, &instance.sites);
        let mut reporter = Reporter { sites, host, warned, caller: &|| None, watcher: None, printed: Ok(()) };
        let arguments = Arguments { scalars, trees: &code.trees, views };
        if is_first {
            // What is wrong with the arguments is for the launch to report.
            _ = runtime.reserve(&code.code, arguments);
        }
        runtime.set_random_position(instance.draw());
        let outcome = runtime.launch(&code.code, arguments, &mut reporter);
        reporter.printed?;
        match outcome {
            Ok(()) => Ok(runtime.results()),
            Err(Fault::Mismatch) => Err(error!(ValueError, "a buffer is not laid out as the one that was bound")
                .with_help("bind another call for one that is not contiguous, or is larger than 4 GiB")),
            Err(fault) => Err(explain(&runtime.stop, sites, fault)),
        }
    }

    /// Memory that is only read may be shared in any way.
    #[inline]
    fn are_more_aliased(&self, views: &[View]) -> bool {
        let code = &self.instance.primal;
        let mut ranges = SmallVec::<[(Range<usize>, bool); 16]>::new();
        views.iter().zip(&code.written_arrays).enumerate().any(|(number, (view, &is_written))| {
            let own = view.addresses();
            let meets = |other: &Range<usize>, is_other_written: bool| {
                (is_written | is_other_written) & (own.start < other.end) & (other.start < own.end)
            };
            let mut trees = code.trees.iter().zip(&code.written_trees);
            let is_aliased = trees.any(|(tree, &is_written)| meets(&tree.addresses(), is_written))
                || ranges.iter().enumerate().any(|(earlier, (range, is_written))| {
                    meets(range, *is_written)
                        && aliasing(&self.keys, [(earlier, &views[earlier]), (number, view)]) > self.aliasing
                });
            ranges.push((own, is_written));
            is_aliased
        })
    }
}

fn flatten(value: &Value, leaves: &mut Vec<Value>) {
    match value {
        Value::Tuple(items) => items.iter().for_each(|item| flatten(item, leaves)),
        _ => leaves.push(value.clone()),
    }
}
