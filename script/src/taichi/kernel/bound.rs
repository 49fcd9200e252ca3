//! A kernel that has been resolved for some arguments, and can then be launched on any thread with no evaluator.

use std::ops::Range;
use std::sync::Arc;

use fajin_compiler::Aliasing;
use fajin_vm::storage::{Tree, View};
use fajin_vm::{Arguments, Fault, Runtime, Scalar, Sibling};

use super::Kernel;
use super::arrays::{ArrayKey, Arrays, aliasing, check_writes};
use super::compiled::Compiled;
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
    /// Pairs of a view and a later view or a tree, numbered as [`Self::addresses`] gives them.
    must_lie_apart: Vec<[usize; 2]>,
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
                must_lie_apart: must_lie_apart(&instance.primal, *aliasing),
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

    /// The trees of its fields and then of its views, each with whether it is written.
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

    /// What launches it on one thread.
    pub fn sibling_of(&self, runtime: &Runtime) -> Sibling {
        runtime.sibling(&self.instance.primal.code)
    }

    /// Completes the scalars of the caller's arguments.
    #[inline]
    pub fn add_defaults(&self, scalars: &mut Scalars) {
        self.defaults.iter().for_each(|&number| scalars.push(number));
    }

    /// Gives a sibling `views` in place of its own.
    pub fn bind(&self, sibling: &mut Sibling, scalars: &[Scalar], views: &[View]) -> Result<()> {
        sibling.release();
        check_writes(&self.keys, views, &self.instance, &self.signature)?;
        let is_too_close = |&[view, other]: &[usize; 2]| match views.get(other) {
            Some(second) => aliasing(&self.keys, [(view, &views[view]), (other, second)]) > self.aliasing,
            None => views[view].lies_in(&self.instance.primal.trees[other - views.len()]),
        };
        if self.must_lie_apart.iter().any(is_too_close) {
            return Err(error!(ValueError, "the kernel writes to memory that two of its arrays or fields share")
                .with_help("bind the call with buffers that overlap in the same way"));
        }
        sibling.bind(Arguments { scalars, trees: &self.instance.primal.trees, views }).map_err(|fault| match fault {
            Fault::Mismatch => error!(ValueError, "a buffer is not laid out as the one that was bound")
                .with_help("bind another call for one that is not contiguous, or is larger than 4 GiB"),
            _ => explain(sibling.stop(), &self.instance.sites, fault),
        })
    }

    /// The memory of `views`, and then of its fields' trees.
    pub fn addresses<'a>(&'a self, views: &'a [View]) -> impl Iterator<Item = Range<usize>> {
        views.iter().map(View::addresses).chain(self.instance.primal.trees.iter().map(|tree| tree.addresses()))
    }

    /// Whether [`Self::bind`] would be sure to accept views that have these [`Self::addresses`].
    #[inline]
    pub fn lie_apart(&self, addresses: &[Range<usize>]) -> bool {
        self.must_lie_apart.iter().all(|&[one, other]| {
            let (one, other) = (&addresses[one], &addresses[other]);
            (one.end <= other.start) | (other.end <= one.start)
        })
    }

    #[inline]
    pub fn launch(&self, sibling: &mut Sibling, scalars: &[Scalar], host: &mut dyn Host) -> Result<()> {
        if sibling.stop().reason().is_some() {
            return Err(Error::stopped_by(sibling.stop()));
        }
        let (sites, warned) = (&self.instance.sites, &self.warned);
        let mut reporter = Reporter { sites, host, warned, caller: &|| None, watcher: None, printed: Ok(()) };
        let outcome = sibling.launch(scalars, self.instance.draw(), &mut reporter);
        reporter.printed?;
        outcome.map_err(|fault| explain(sibling.stop(), sites, fault))
    }
}

/// Memory that is only read may be shared in any way.
fn must_lie_apart(code: &Compiled, aliasing: Aliasing) -> Vec<[usize; 2]> {
    let is_written = [&code.written_arrays[..], &code.written_trees].concat();
    let views = 0..if aliasing == Aliasing::Partial { 0 } else { code.written_arrays.len() };
    let pairs = views.flat_map(|view| (view + 1..is_written.len()).map(move |other| [view, other]));
    pairs.filter(|&[view, other]| is_written[view] || is_written[other]).collect()
}

fn flatten(value: &Value, leaves: &mut Vec<Value>) {
    match value {
        Value::Tuple(items) => items.iter().for_each(|item| flatten(item, leaves)),
        _ => leaves.push(value.clone()),
    }
}
