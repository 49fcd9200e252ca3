//! What `ti.ad.Tape` and `ti.ad.FwdMode` do to the calls inside them, and the functions that `taichi.ad` is built on.

use std::sync::Arc;

use fajin_vm::storage::{Image, StorageError, Tree, View};
use fajin_vm::{RandomState, Scalar};
use parking_lot::Mutex;

use super::validation::{Needed, Reads, Watcher};
use super::{Purpose, Variant};
use crate::python::value::{Args, BuiltinType, Native, Object, Value};
use crate::taichi::data::{Derivative, Field, Ndarray};
use crate::taichi::kernel::Instance;
use crate::taichi::kernel::launch::Scalars;
use crate::{Interp, Result, bail, error};

/// The `with` block that is open.
pub struct Recording {
    /// None in forward mode.
    tape: Option<Tape>,
    /// How many calls of `grad_replaced` and `no_grad` functions are running.
    pauses: u32,
}

#[derive(Default)]
struct Tape {
    calls: Vec<Call>,
    /// Present when validating.
    needed: Option<Needed>,
    /// For `grad_check`: each tree as it was before its first use.
    before: Option<Vec<Saved>>,
}

struct Saved {
    tree: Arc<Tree>,
    image: Image,
}

impl Saved {
    fn of(tree: &Arc<Tree>) -> Result<Self, StorageError> {
        Ok(Self { tree: tree.clone(), image: Image::of(tree)? })
    }

    fn restore(&self) -> Result<(), StorageError> {
        self.image.restore(&self.tree)
    }
}

type Action = Box<dyn Fn(&mut Interp) -> Result<()> + Send + Sync>;

/// Each keeps what it needs to draw the same random numbers again.
enum Call {
    Kernel {
        instance: Arc<Instance>,
        scalars: Scalars,
        views: Vec<View>,
        position: u64,
        reads: Option<Box<(Arc<Variant>, Reads)>>,
    },
    Host {
        forward: Action,
        backward: Action,
        random: RandomState,
    },
}

impl Instance {
    /// A call while a [`Recording`] is open.
    #[inline(never)]
    pub(in crate::taichi::kernel) fn record(
        self: &Arc<Self>,
        interp: &mut Interp,
        scalars: Scalars,
        views: Vec<View>,
        position: u64,
    ) -> Result<()> {
        let mut recording = interp.taichi.kernels.recording.take().expect("a recording is open");
        let outcome = recording.call(interp, self, scalars, views, position);
        interp.taichi.kernels.recording = Some(recording);
        outcome
    }

    /// Runs the gradient with the random numbers of the launch that began at `position`.
    pub(in crate::taichi::kernel) fn run_backwards(
        &self,
        interp: &mut Interp,
        scalars: &[Scalar],
        views: &[View],
        position: u64,
    ) -> Result<()> {
        let variant = self.variant(interp, Purpose::Reverse)?;
        self.run(interp, &variant.compiled, scalars, views, position, None)
    }
}

impl Recording {
    fn call(
        &mut self,
        interp: &mut Interp,
        instance: &Arc<Instance>,
        scalars: Scalars,
        views: Vec<View>,
        position: u64,
    ) -> Result<()> {
        if let Some(before) = self.tape.as_mut().and_then(|tape| tape.before.as_mut()) {
            for tree in instance.primal.trees.iter().chain(views.iter().map(View::tree)) {
                if !before.iter().any(|known| Arc::ptr_eq(&known.tree, tree)) {
                    before.push(Saved::of(tree)?);
                }
            }
        }
        if self.pauses > 0 {
            return instance.run(interp, &instance.primal, &scalars, &views, position, None);
        }
        let Some(tape) = &mut self.tape else {
            let variant = instance.variant(interp, Purpose::Forward)?;
            return instance.run(interp, &variant.compiled, &scalars, &views, position, None);
        };
        let (mut reads, mut violation) = (None, None);
        if let Some(needed) = &mut tape.needed {
            let variant = instance.variant(interp, Purpose::Validation)?;
            let mut watcher = Watcher {
                instance,
                variant: &variant,
                views: &views,
                needed,
                reads: Reads::default(),
                violation: None,
            };
            instance.run(interp, &variant.compiled, &scalars, &views, position, Some(&mut watcher))?;
            (reads, violation) = (Some(Box::new((variant.clone(), watcher.reads))), watcher.violation);
        } else {
            instance.run(interp, &instance.primal, &scalars, &views, position, None)?;
        }
        tape.calls.push(Call::Kernel { instance: instance.clone(), scalars, views, position, reads });
        violation.map_or(Ok(()), Err)
    }
}

impl Interp {
    /// Runs `work` with the random numbers of an earlier time, and then returns to the present ones.
    fn drawing_from(&mut self, earlier: &RandomState, work: &Action) -> Result<()> {
        let present = self.taichi.random.state();
        self.taichi.random.restore(earlier);
        let outcome = work(self);
        self.taichi.random.restore(&present);
        outcome
    }

    fn recording(&mut self) -> Option<&mut Recording> {
        self.taichi.kernels.recording.as_deref_mut().filter(|recording| recording.pauses == 0)
    }

    /// The derivative that a call must now take care of.
    pub fn tracked_derivative(&mut self) -> Option<Derivative> {
        self.recording().map(|recording| if recording.tape.is_some() { Derivative::Grad } else { Derivative::Dual })
    }

    /// Notes that the host has just set all of a field or an array to constants, which `again` would repeat.
    pub(crate) fn note_overwritten(
        &mut self,
        target: &Value,
        again: impl Fn(&mut Self) -> Result<()> + Send + Sync + 'static,
    ) -> Result<()> {
        let Some(kind) = self.tracked_derivative() else { return Ok(()) };
        let derivative = kind.of(target);
        let clear = move |interp: &mut Self| {
            derivative
                .iter()
                .try_for_each(|derivative| interp.call_method(derivative, "fill", &[Value::Int(0)]).map(drop))
        };
        if kind == Derivative::Dual {
            return clear(self);
        }
        self.push_host_call(Box::new(again), Box::new(clear));
        Ok(())
    }

    fn push_host_call(&mut self, forward: Action, backward: Action) {
        let random = self.taichi.random.state();
        if let Some(Recording { tape: Some(tape), .. }) = self.recording() {
            tape.calls.push(Call::Host { forward, backward, random });
        }
    }

    /// Refuses to deactivate cells that the backward pass may visit. None stands for every sparse tree.
    pub(crate) fn check_deactivation(&mut self, tree: Option<&Arc<Tree>>) -> Result<()> {
        let Some(Recording { tape: Some(tape), .. }) = self.recording() else { return Ok(()) };
        let is_hit = |used: &Arc<Tree>| {
            matches!(used.slot(), fajin_vm::bytecode::Slot::Sparse(_))
                && tree.is_none_or(|tree| Arc::ptr_eq(tree, used))
        };
        let uses_it =
            |call: &Call| matches!(call, Call::Kernel { instance, .. } if instance.primal.trees.iter().any(is_hit));
        if tape.calls.iter().any(uses_it) {
            return Err(error!(TaichiRuntimeError, "cannot deactivate cells that a kernel on this tape has used")
                .with_help("do it before the kernels or after the tape, or in a `ti.ad.grad_replaced` function"));
        }
        Ok(())
    }
}

/// The private functions that tapes are built on.
pub const RECORDING: &[Native] = &[
    Native::new("_check_can_begin", |interp, _| {
        interp.require_host("take gradients")?;
        if interp.taichi.kernels.recording.is_some() {
            bail!(TaichiRuntimeError, "a `Tape` or a `FwdMode` cannot be opened inside another");
        }
        Ok(Value::None)
    }),
    Native::new("_begin_tape", |interp, args| {
        let [validates, checks] = args.exactly()?;
        let (needed, before) = (interp.truth(validates)?.then(Needed::default), interp.truth(checks)?.then(Vec::new));
        let tape = Some(Tape { calls: Vec::new(), needed, before });
        interp.taichi.kernels.recording = Some(Box::new(Recording { tape, pauses: 0 }));
        Ok(Value::None)
    }),
    Native::new("_begin_forward", |interp, _| {
        interp.taichi.kernels.recording = Some(Box::new(Recording { tape: None, pauses: 0 }));
        Ok(Value::None)
    }),
    Native::new("_end", |interp, _| {
        let Some(Tape { calls, before, .. }) =
            interp.taichi.kernels.recording.take().and_then(|recording| recording.tape)
        else {
            return Ok(Value::None);
        };
        Ok(Value::object(Recorded { calls, before: before.unwrap_or_default(), after: Mutex::default() }))
    }),
    Native::new("_is_on_tape", |interp, _| Ok((interp.tracked_derivative() == Some(Derivative::Grad)).into())),
    Native::new("_is_in_forward_mode", |interp, _| Ok((interp.tracked_derivative() == Some(Derivative::Dual)).into())),
    Native::new("_as_one_call", as_one_call),
    Native::new("_clear", |interp, args| {
        interp.require_host("clear every gradient")?;
        let fields = interp.taichi.trees.derivatives(derivative_named(&args.exactly::<1>()?[0])?);
        let zeros = Vec::from_iter(fields.iter().map(|field| Scalar::from_int(field.ty(), 0)));
        interp.bulk(|runtime| runtime.fill_fields(&fields, &zeros)).map(Value::from)
    }),
    Native::new("_as_array", |_, args| {
        let [value] = args.exactly()?;
        value.memory().transpose()?.map_or(Ok(value.clone()), |memory| Ndarray::over_memory(memory).map(Value::object))
    }),
    Native::new("_name", |_, args| {
        let field = args.exactly::<1>()?[0].downcast::<Field>();
        Ok(field.map_or("an array".into(), |field| format!("`{}`", field.name).into()))
    }),
    Native::new("_placed", |_, args| {
        let [value, kind] = args.exactly()?;
        Ok(derivative_named(kind)?.of(value).unwrap_or_default())
    }),
];

fn derivative_named(name: &Value) -> Result<Derivative> {
    Derivative::named(name.as_str()?).ok_or_else(|| name.expected("'grad' or 'dual'"))
}

/// Calls `forward()` with its kernels left alone. A tape gets `backward()` in their place.
fn as_one_call(interp: &mut Interp, args: Args) -> Result<Value> {
    let [forward, backward] = args.exactly()?;
    let action = |function: Value| -> Action { Box::new(move |interp| interp.call_with(&function, &[]).map(drop)) };
    interp.push_host_call(action(forward.clone()), action(backward.clone()));
    let Some(recording) = &mut interp.taichi.kernels.recording else { return interp.call_with(forward, &[]) };
    recording.pauses += 1;
    let result = interp.call_with(forward, &[]);
    if let Some(recording) = &mut interp.taichi.kernels.recording {
        recording.pauses = recording.pauses.saturating_sub(1);
    }
    result
}

/// A tape whose `with` block has ended.
struct Recorded {
    calls: Vec<Call>,
    before: Vec<Saved>,
    /// What the first `rewind` found.
    after: Mutex<Option<Vec<Saved>>>,
}

fn check_in_place(views: &[View]) -> Result<()> {
    if views.iter().any(View::has_moved) {
        bail!(
            RuntimeError,
            "a tensor's memory has moved since a kernel used it, as `share_memory_` moves it; move it first"
        );
    }
    Ok(())
}

impl Recorded {
    fn backward(&self, interp: &mut Interp) -> Result<()> {
        self.calls.iter().rev().try_for_each(|call| match call {
            Call::Host { backward, random, .. } => interp.drawing_from(random, backward),
            Call::Kernel { instance, scalars, views, position, reads } => {
                check_in_place(views)?;
                if let Some((variant, reads)) = reads.as_deref() {
                    reads.check(instance, variant, views)?;
                }
                instance.run_backwards(interp, scalars, views, *position)
            }
        })
    }

    fn forward(&self, interp: &mut Interp) -> Result<()> {
        self.calls.iter().try_for_each(|call| match call {
            Call::Host { forward, random, .. } => interp.drawing_from(random, forward),
            Call::Kernel { instance, scalars, views, position, .. } => {
                check_in_place(views)?;
                instance.run(interp, &instance.primal, scalars, views, *position, None)
            }
        })
    }

    fn rewind(&self) -> Result<()> {
        let mut after = self.after.lock();
        if after.is_none() {
            *after = Some(self.before.iter().map(|before| Saved::of(&before.tree)).collect::<Result<_, _>>()?);
        }
        Ok(self.before.iter().try_for_each(Saved::restore)?)
    }
}

impl Object for Recorded {
    fn builtin_type(&self) -> &'static BuiltinType {
        static TYPE: BuiltinType =
            BuiltinType::new("recorded calls", "The calls that a tape has seen.").with_methods(METHODS);
        &TYPE
    }
}

const METHODS: &[Native] = &[
    Native::new("backward", |interp, args| args.receiver::<Recorded>()?.0.backward(interp).map(Value::from)),
    Native::new("forward", |interp, args| args.receiver::<Recorded>()?.0.forward(interp).map(Value::from)),
    Native::new("rewind", |_, args| args.receiver::<Recorded>()?.0.rewind().map(Value::from)),
    Native::new("undo_rewinds", |_, args| {
        let after = args.receiver::<Recorded>()?.0.after.lock().take();
        Ok(after.iter().flatten().try_for_each(Saved::restore)?.into())
    }),
];
