//! Versions of a kernel in which the integer arguments and the layouts of arrays that do not change are constants.
//!
//! A hot kernel's launches are watched for some times as long as it took to compile. What stayed the same meanwhile is
//! then compiled in, behind a test at each launch. If that fails, the watch starts again, a few times at most.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use parking_lot::Mutex;

use super::forms::Bytecodes;
use super::kernel::LoadedTask;
use super::{Arguments, LoadedKernel};
use crate::bytecode::{Inst, Known, Slot, Verified, VerifiedTask};

const MOST_VERSIONS: usize = 4;
/// The first watch lasts so many times as long as the kernel's compilation, and each further one twice the last.
const PATIENCE: u32 = 4;
const FEWEST_LAUNCHES: u32 = 3;
/// After so many launches, only one in so many is timed.
const SAMPLING: u32 = 16;

pub(super) struct Specialiser {
    bytecodes: Arc<Bytecodes>,
    /// Those of the general kernel, and then its functions.
    pub general: Vec<Arc<LoadedTask>>,
    compile_time: Duration,
    /// `None` for one that could not be made.
    versions: [OnceLock<Option<Version>>; MOST_VERSIONS],
    /// The version that is in use or is being watched for. It is past the last once there is no hope.
    current: AtomicUsize,
    pub is_requested: AtomicBool,
    watch: Mutex<Watch>,
}

pub(super) struct Version {
    pub kernel: LoadedKernel,
    /// For each of its tasks and then its functions, the number of the general one that it stands for.
    pub origins: Vec<usize>,
}

#[derive(Default)]
struct Watch {
    known: Vec<Option<u64>>,
    launches: u32,
    time: Duration,
}

impl Specialiser {
    /// `None` if there is nothing to gain, or if the bits could change: how floats are summed hangs on a loop's code.
    pub fn of<'a>(
        bytecodes: &Arc<Bytecodes>,
        general: impl Iterator<Item = &'a Arc<LoadedTask>>,
        compile_time: Duration,
    ) -> Option<Arc<Self>> {
        let kernel = &bytecodes.own;
        let has_givens = kernel.parameters().iter().any(|ty| !ty.is_float())
            || kernel.slots().iter().any(|slot| matches!(slot, Slot::View(_)));
        let loops = |task: &Arc<VerifiedTask>| {
            task.insts().iter().any(|inst| matches!(inst, Inst::Loop {} | Inst::Lanes { .. }))
        };
        let sums_floats = |task: &Arc<VerifiedTask>| task.reductions().iter().any(|sum| sum.ty.is_float());
        let tasks = kernel.tasks();
        (has_givens && kernel.known().is_empty() && tasks.iter().any(loops) && !tasks.iter().any(sums_floats)).then(
            || {
                let (bytecodes, (versions, current, is_requested, watch)) = (Arc::clone(bytecodes), Default::default());
                Arc::new(Self {
                    bytecodes,
                    general: general.cloned().collect(),
                    compile_time,
                    versions,
                    current,
                    is_requested,
                    watch,
                })
            },
        )
    }

    /// As [`Known`] has them.
    pub fn givens(&self, arguments: Arguments<'_>) -> impl Iterator<Item = Option<u64>> {
        let scalars = arguments.scalars.iter().map(|scalar| (!scalar.ty().is_float()).then(|| scalar.word()));
        let types = self.bytecodes.own.slots().iter().filter(|slot| matches!(slot, Slot::View(_)));
        let axes = arguments
            .views
            .iter()
            .zip(types)
            .flat_map(|(view, ty)| view.shape().iter().zip(view.strides()).take(ty.dimensions()));
        scalars.chain(axes.flat_map(|(&extent, &stride)| [Some(extent as u64), Some(stride as u64)]))
    }

    pub fn version(&self) -> Option<&Version> {
        self.versions.get(self.current.load(Relaxed))?.get()?.as_ref()
    }

    /// The version that serves such arguments. One that does not is given up.
    #[inline]
    pub fn version_for(&self, arguments: Arguments<'_>) -> Option<&Version> {
        let number = self.current.load(Relaxed);
        let serves = |version: &&Version| {
            let mut pairs = version.kernel.bytecode().known().iter().zip(self.givens(arguments));
            pairs.all(|(&known, given)| known.is_none() || known == given)
        };
        let version = self.versions.get(number)?.get()?.as_ref().filter(serves);
        if version.is_none() {
            self.current.store(number + 1, Relaxed);
            self.is_requested.store(false, Relaxed);
        }
        version
    }

    pub fn give_up(&self) {
        self.current.store(MOST_VERSIONS, Relaxed);
    }

    pub fn wants_version(&self) -> bool {
        self.current.load(Relaxed) < MOST_VERSIONS && !self.is_requested.load(Relaxed)
    }

    /// Notes the arguments of a launch. If it should be timed, this gives the count of launches that it stands for.
    pub fn watch(&self, arguments: Arguments<'_>) -> Option<u32> {
        if !self.wants_version() || self.general.iter().all(|task| task.chosen().native().is_none()) {
            return None;
        }
        let watch = &mut *self.watch.try_lock()?;
        if watch.launches == 0 {
            watch.known = self.givens(arguments).collect();
        }
        watch
            .known
            .iter_mut()
            .zip(self.givens(arguments))
            .for_each(|(known, given)| _ = known.take_if(|it| Some(*it) != given));
        if watch.known.iter().all(Option::is_none) {
            *watch = Watch::default();
            self.current.fetch_add(1, Relaxed);
            return None;
        }
        watch.launches += 1;
        if watch.launches <= SAMPLING { Some(1) } else { watch.launches.is_multiple_of(SAMPLING).then_some(SAMPLING) }
    }

    /// Gives what to compile in, once the watch is over.
    pub fn note_time(&self, time: Duration) -> Option<Known> {
        let watch = &mut *self.watch.try_lock()?;
        watch.time += time;
        let native: Duration = self.general.iter().filter_map(|task| Some(task.chosen().compiled.get()?.time)).sum();
        let patience = PATIENCE << self.current.load(Relaxed).min(MOST_VERSIONS);
        let is_over = watch.launches >= FEWEST_LAUNCHES && watch.time >= (self.compile_time + native) * patience;
        (is_over && !self.is_requested.swap(true, Relaxed)).then(|| std::mem::take(watch).known.into())
    }

    /// `None` if it gave up, or if the version's tasks do not answer to the general ones.
    pub fn make(&self, known: &Known, should_give_up: &dyn Fn() -> bool) -> Option<Version> {
        let bytecode = self.bytecodes.own.knowing(known, should_give_up)?;
        let origins = origins(&bytecode, &self.bytecodes.own)?;
        Some(Version { kernel: LoadedKernel::new("", bytecode, Duration::ZERO), origins })
    }

    pub fn publish(&self, version: Option<Version>) {
        if let Some(place) = self.versions.get(self.current.load(Relaxed)) {
            _ = place.set(version);
        }
    }
}

/// A version lacks the tasks that its constants have emptied or ruled out.
fn origins(version: &Verified, general: &Verified) -> Option<Vec<usize>> {
    let identity = |task: &VerifiedTask| task.parallel().map(|parallel| (task.site(), parallel.order));
    let mut candidates = general.tasks().iter().enumerate();
    let tasks = version.tasks().iter().map(|task| Some(candidates.find(|(_, it)| identity(it) == identity(task))?.0));
    tasks.chain((0..version.functions().len()).map(|number| Some(general.tasks().len() + number))).collect()
}
