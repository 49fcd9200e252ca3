//! `@ti.kernel`: a call finds or stages the instance for its template arguments, and launches it.
//!
//! There are two caches. An *instance* belongs to one kernel, the identities of its template arguments and the
//! types of its arrays, and freezes the globals that staging read, except for ndarrays. *Code* is keyed by what was
//! staged, so instances share it.

mod arrays;
mod bound;
mod compiled;
mod conversion;
mod frozen;
mod gradient;
mod held;
mod instance;
mod instances;
mod launch;
pub mod listing;
mod premises;
pub mod profile;
mod report;
mod template;
mod trial;
mod uses;

use std::hash::{Hash, Hasher};
use std::sync::Arc;
use std::sync::atomic::Ordering;

pub use fajin_compiler::Aliasing;
use fajin_compiler::CodeCache;
use fajin_vm::storage::View;
use fajin_vm::{LoadedKernel, Scalar};
use parking_lot::Mutex;
use rustc_hash::FxHasher;

use self::arrays::{Arrays, check_writes};
pub use self::bound::{BoundKernel, Role};
pub(crate) use self::compiled::is_stop;
pub use self::frozen::Frozen;
pub use self::gradient::RECORDING;
use self::gradient::{Purpose, Recording};
pub use self::held::Access;
use self::held::Reads;
use self::instance::Instance;
use self::instances::{Entry, Instances};
use self::launch::Scalars;
use self::listing::Listing;
use self::premises::Premises;
use self::report::WarnedLines;
pub(crate) use self::template::TemplateKey;
use self::template::templates;
pub(crate) use self::trial::{DryRun, Trial};
pub(crate) use self::uses::Counterparts;
use crate::python::eval::Values;
use crate::python::value::{Args, BuiltinType, Function, Graph, Object, Value, check_key};
use crate::taichi::stage::{Passing, Signature, StageId};
use crate::{Interp, Result, error};

#[derive(Default)]
pub struct Kernels {
    /// Under a lock only so that a poll can drop those that no call can reach.
    instances: Mutex<Instances>,
    /// Of the kernel that is being staged.
    reads: Reads,
    premises: Premises,
    pub code: CodeCache,
    /// Kept between calls, so that a warm one allocates nothing.
    spare_buffers: Option<Box<(Scalars, Arrays)>>,
    last_stage: StageId,
    trees_destroyed: u64,
    warned: WarnedLines,
    recording: Option<Box<Recording>>,
    /// Present while the code that is launched is listed.
    launched: Option<Vec<Listing>>,
    /// Present while the program's calls compile kernels and launch none.
    pub(crate) dry_run: Option<DryRun>,
}

impl Kernels {
    pub fn is_recording(&self) -> bool {
        self.recording.is_some()
    }
}

pub struct Kernel {
    pub signature: Arc<Signature>,
    /// Whether this is the kernel's `grad`, which shares its instances.
    pub(crate) is_gradient: bool,
}

/// The decorator.
pub fn kernel(interp: &mut Interp, args: Args) -> Result<Value> {
    let signature = Signature::of(interp, &args.exactly::<1>()?[0], false)?;
    let code = &signature.function.code;
    let bare = signature.parameters.iter().position(|passing| matches!(passing, Passing::Copy(None)));
    if let Some(bare) =
        bare.and_then(|bare| code.parameters.iter().find(|own| own.name == *signature.parameter_name(bare)))
    {
        return Err(error!(TaichiSyntaxError, "the kernel's parameter `{}` needs a type", bare.name)
            .with_help("annotate it with a type such as `ti.f32`, or with `ti.template()`")
            .at(|| code.locate(bare.span)));
    }
    Ok(Value::object(Kernel { signature: Arc::new(signature), is_gradient: false }))
}

impl Kernel {
    fn entries(&self, interp: &Interp) -> Vec<Arc<Entry>> {
        let instances = interp.taichi.kernels.instances.lock();
        let entries = instances.all().map(|(_, entry)| entry);
        entries.filter(|entry| entry.kernel.as_ptr() == Arc::as_ptr(&self.signature.function)).cloned().collect()
    }

    /// It adds the views of the arrays that the instance holds to those of the arguments.
    #[inline]
    fn entry(&self, interp: &mut Interp, arguments: &[Value], arrays: &mut Arrays) -> Result<Arc<Entry>> {
        let kernel = Arc::as_ptr(&self.signature.function);
        let mut hasher = FxHasher::with_seed(kernel.addr());
        let templates = || templates(&self.signature, arguments).map(|(_, argument)| argument);
        templates().try_for_each(|argument| check_key(argument).map(|()| TemplateKey::hash(argument, &mut hasher)))?;
        arrays.keys.hash(&mut hasher);
        // Finding the held arrays may run a property, and so change the entries.
        let mut tried = 0;
        while let Some(entry) =
            interp.taichi.kernels.instances.get_mut().with_hash(hasher.finish()).iter().nth_back(tried)
        {
            tried += 1;
            let mut pairs = entry.templates.iter().zip(templates());
            if entry.kernel.as_ptr() == kernel
                && entry.aliasing == arrays.aliasing
                && entry.arrays == arrays.keys
                && pairs.all(|(key, argument)| key.matches(argument))
            {
                let entry = entry.clone();
                if entry.trusted_at.load(Ordering::Relaxed) != interp.taichi.kernels.trees_destroyed
                    && !trust(interp, &entry)
                {
                    interp.taichi.kernels.instances.get_mut().remove(hasher.finish(), &entry);
                    tried -= 1;
                } else if arrays.add_held(interp, &entry.instance, arguments)? {
                    interp.taichi.kernels.instances.get_mut().note_use(&entry);
                    return Ok(entry);
                }
            }
        }
        self.add_entry(interp, arguments, arrays, hasher.finish())
    }

    /// Finds the instance for a call, and gives it to `then` with the call's scalars and views.
    #[inline]
    fn bind<T>(
        &self,
        interp: &mut Interp,
        args: Args,
        then: impl FnOnce(&mut Interp, &Arc<Instance>, &[Scalar], &[View]) -> Result<T>,
    ) -> Result<T> {
        self.resolve(interp, args, Aliasing::None, 0, |interp, instance, scalars, arrays| {
            then(interp, instance, scalars, &arrays.views)
        })
    }

    /// The instance allows for at least `aliasing`. The scalars are those of the arguments from `first_converted` on.
    #[inline]
    fn resolve<T>(
        &self,
        interp: &mut Interp,
        args: Args,
        aliasing: Aliasing,
        first_converted: usize,
        then: impl FnOnce(&mut Interp, &Arc<Instance>, &[Scalar], &Arrays) -> Result<T>,
    ) -> Result<T> {
        if interp.is_staging() {
            return Err(error!(SyntaxError, "a kernel cannot call the kernel `{}`", self.signature.function.name())
                .with_help("make it a `@ti.func`"));
        }
        let mut spare = Values::new();
        let arguments = self.signature.arguments(interp, args, &mut spare)?;
        let mut buffers = interp.taichi.kernels.spare_buffers.take().unwrap_or_default();
        let (scalars, arrays) = &mut *buffers;
        arrays.aliasing = aliasing;
        arrays.fill(interp, &self.signature, arguments)?;
        // Only an instance knows its fields and the arrays that it holds, so a second one may be needed.
        let entry = loop {
            let entry = self.entry(interp, arguments, arrays)?;
            arrays.note_fields(&entry.instance);
            if entry.aliasing == arrays.aliasing {
                break entry;
            }
        };
        let instance = &entry.instance;
        interp.collect_before_launch(instance.primal.code.bytecode().slots());
        check_writes(&arrays.keys, &arrays.views, instance, &self.signature)?;
        instance.convert(interp, &self.signature, arguments, first_converted, scalars)?;
        let outcome = then(interp, instance, scalars, arrays);
        scalars.clear();
        arrays.clear();
        interp.taichi.kernels.spare_buffers = Some(buffers);
        outcome
    }

    /// `results` gets the code that ran, unless that was a gradient's.
    #[inline]
    pub fn launch<T: Default>(
        &self,
        interp: &mut Interp,
        args: Args,
        results: impl FnOnce(&Interp, &Instance) -> T,
    ) -> Result<T> {
        self.bind(interp, args, |interp, instance, scalars, views| {
            if self.is_gradient {
                let position = instance.random_position.load(Ordering::Relaxed);
                return instance.run_backwards(interp, scalars, views, position).map(|()| T::default());
            }
            let position = instance.draw();
            if interp.taichi.kernels.recording.is_some() {
                instance.record(interp, scalars.to_vec(), views.to_vec(), position)?;
            } else {
                instance.run(interp, &instance.primal, scalars, views, position, None)?;
            }
            Ok(results(interp, instance))
        })
    }

    /// Makes a launch with such arguments ready, and runs nothing. Gives the count of its results.
    pub fn warm_up(&self, interp: &mut Interp, args: Args) -> Result<usize> {
        self.bind(interp, args, |interp, instance, scalars, views| {
            let variant = self.is_gradient.then(|| instance.variant(interp, Purpose::Reverse)).transpose()?;
            let compiled = variant.as_ref().map_or(&instance.primal, |variant| &variant.compiled);
            instance.warm_up(interp, compiled, scalars, views).map(|()| compiled.code.bytecode().results().len())
        })
    }

    #[cold]
    fn add_entry(
        &self,
        interp: &mut Interp,
        arguments: &[Value],
        arrays: &mut Arrays,
        hash: u64,
    ) -> Result<Arc<Entry>> {
        interp.collect_before_staging();
        let entry = Arc::new(Entry {
            kernel: Arc::downgrade(&self.signature.function),
            templates: templates(&self.signature, arguments).map(|(_, argument)| TemplateKey::of(argument)).collect(),
            arrays: arrays.keys.clone(),
            aliasing: arrays.aliasing,
            instance: Arc::new(Instance::stage(interp, &self.signature, arguments, arrays)?),
            last_use: 0.into(),
            trusted_at: interp.taichi.kernels.trees_destroyed.into(),
            read_only: arrays.read_only().into(),
        });
        interp.taichi.kernels.instances.get_mut().add(hash, entry.clone(), interp.budget.cap());
        Ok(entry)
    }
}

/// False if staging again might give something else.
#[cold]
fn trust(interp: &Interp, entry: &Entry) -> bool {
    entry.trusted_at.store(interp.taichi.kernels.trees_destroyed, Ordering::Relaxed);
    entry.has_its_trees() && entry.instance.premises.still_hold(interp)
}

pub static KERNEL: BuiltinType =
    BuiltinType::new("Kernel", "A function that is compiled, with its top-level loops in parallel.")
        .with_protocols(BuiltinType::CALLABLE)
        .with_attributes("grad");

impl Object for Kernel {
    fn builtin_type(&self) -> &'static BuiltinType {
        &KERNEL
    }

    fn show_parts(&self, graph: &mut Graph) {
        graph.show([&self.signature]);
    }

    fn attribute(&self, interp: &mut Interp, name: &str) -> Result<Option<Value>> {
        // Libraries know a kernel by the other two.
        if matches!(name, "grad" | "_adjoint" | "_primal") {
            let gradient = || Value::object(Self { signature: self.signature.clone(), is_gradient: name != "_primal" });
            return Ok((!self.is_gradient || name == "_primal").then(gradient));
        }
        self.signature.attribute(interp, name)
    }

    fn set_attribute(&self, interp: &mut Interp, name: &str, value: Value) -> Result<()> {
        self.signature.set_attribute(interp, name, value)
    }

    fn function(&self) -> Option<&Function> {
        Some(&self.signature.function)
    }

    fn is_method(&self) -> bool {
        true
    }

    fn call(&self, interp: &mut Interp, args: Args) -> Result<Value> {
        if interp.taichi.kernels.dry_run.is_some() && !interp.is_staging() {
            return self.call_dry(interp, args);
        }
        self.launch(interp, args, |interp, instance| instance.results(interp, &self.signature))
    }
}

impl Interp {
    /// Makes every kernel stage again at its next call, and so look its globals up again.
    pub fn forget_instances(&mut self) {
        self.taichi.kernels.instances = Mutex::default();
    }

    /// The same after a tree has been destroyed, but for the kernels that would then come out as they are.
    pub(crate) fn doubt_instances(&mut self) {
        self.taichi.kernels.trees_destroyed += 1;
    }

    /// Gives the count of the instances that are left.
    pub(crate) fn drop_unreachable_instances(&self) -> usize {
        self.taichi.kernels.instances.lock().drop_unreachable()
    }

    /// All the code that has been compiled, in order.
    pub fn loaded_kernels(&self) -> impl Iterator<Item = &Arc<LoadedKernel>> {
        self.taichi.kernels.code.kernels()
    }
}
