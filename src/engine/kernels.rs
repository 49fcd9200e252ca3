//! Finding and calling kernels.

use fajin_script::Interp;
use fajin_script::python::value::Value as Inner;
use fajin_script::session::{Aliasing, Callee, Path};

use super::names::Handle;
use crate::argument::Given;
use crate::bound::{Binder, Example};
use crate::{Argument, Arguments, BoundCall, Engine, Error, Output, Result, Type, Value};

/// A kernel or a function of the program, by name. It stays valid across [`Engine::load`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Kernel(Handle);

/// What [`Engine::kernels`] says of a kernel.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct KernelInfo {
    /// As [`Engine::kernel`] takes it.
    pub name: String,
    /// Their names and types, without a method's `self`.
    pub parameters: Vec<(String, Type)>,
    /// One for each member if it returns a tuple.
    pub results: Vec<Type>,
}

impl Engine {
    /// The kernels that have a name, the methods of objects among them.
    pub fn kernels(&self) -> Result<Vec<KernelInfo>> {
        let kernels = self.interp.kernel_outlines().map_err(Error)?.into_iter().map(|kernel| KernelInfo {
            name: kernel.name,
            parameters: kernel.parameters.iter().map(|(name, ty)| (name.to_string(), Type::of_parameter(ty))).collect(),
            results: kernel.results.iter().map(Type::of).collect(),
        });
        Ok(kernels.collect())
    }

    /// Looks up a kernel or a plain function by a name such as `step`, `cloth.step`, `levels[0].step` or `loss.grad`.
    pub fn kernel(&mut self, name: &str) -> Result<Kernel> {
        let path = Path::parse(name).map_err(Error)?;
        self.interp.change(|interp| interp.callee(&path).map(drop)).map_err(Error)?;
        Ok(Kernel(self.names.add(path)))
    }

    /// Runs a kernel or a function to its end.
    ///
    /// The first call with each kind of argument compiles a kernel to bytecode. In [`Tier::Auto`](crate::Tier::Auto) no
    /// call waits for native code. A program that keeps a buffer gets an error when it uses it after the call.
    #[inline]
    pub fn call(&mut self, kernel: Kernel, arguments: impl Arguments) -> Result<Output<'_>> {
        arguments.with(|arguments| self.call_with(kernel, arguments))?;
        Ok(Output(&self.output))
    }

    fn call_with(&mut self, kernel: Kernel, arguments: &[Argument<'_>]) -> Result<()> {
        self.pass(kernel, arguments, |interp, callee, arguments, output| {
            output.clear();
            interp.call_for_host(callee, arguments, &mut |leaf| Value::of_leaf(leaf).map(|value| output.push(value)))
        })
    }

    /// Makes a kernel ready without running it, as a loading screen would: compiles it to native code and starts the
    /// threads. A call with the same kinds of argument then allocates nothing, unless it prints, meets an error,
    /// activates sparse cells or grows a gradient's tape.
    ///
    /// Buffers are of one kind if they agree in type, rank, element, and which axis is contiguous, whatever their length.
    pub fn warm_up(&mut self, kernel: Kernel, arguments: impl Arguments) -> Result<()> {
        arguments.with(|arguments| {
            self.pass(kernel, arguments, |interp, callee, arguments, output| {
                interp.warm_up(callee, arguments).map(|results| output.reserve(results))
            })
        })
    }

    /// Warms a kernel up, and gives a call of it that any thread can make, at less cost than [`Engine::call`] has.
    ///
    /// ```
    /// # use fajin::{Console, Engine, Options};
    /// let mut engine = Engine::new(Options::default(), Console);
    /// engine.load("world.py", "
    /// import taichi as ti
    /// height = ti.field(ti.f32, 64)
    /// height.fill(2.5)
    /// @ti.kernel
    /// def clearance(x: ti.i32, y: ti.f32) -> ti.f32:
    ///     return y - height[x]
    /// ")?;
    /// let clearance = engine.kernel("clearance")?;
    /// let clearance = engine.bind(clearance, (0, 0.0))?;
    /// let asked = std::thread::spawn(move || clearance.call((7, 4.0))?.get::<f32>());
    /// assert_eq!(asked.join().unwrap()?, 1.5);
    /// # Ok::<(), fajin::Error>(())
    /// ```
    pub fn bind(&mut self, kernel: Kernel, arguments: impl Arguments) -> Result<BoundCall> {
        arguments.with(|arguments| self.bind_with(kernel, arguments))
    }

    fn bind_with(&mut self, kernel: Kernel, arguments: &[Argument<'_>]) -> Result<BoundCall> {
        let mut aliasing = Aliasing::None;
        self.pass(kernel, arguments, |interp, callee, values, _| {
            let resolved = interp.resolve_for_host(callee, values, arguments.len(), Aliasing::None, None)?;
            aliasing = resolved.map_or(aliasing, |kernel| kernel.aliasing());
            interp.warm_up(callee, values).map(drop)
        })?;
        let example = |(position, Argument(argument)): (usize, &Argument<'_>)| match argument {
            Given::Value(value) => Ok(Example::Value(value.clone())),
            Given::Field(field) => Ok(Example::Field(*field, self.names.path(field.0)?.clone())),
            Given::Buffer(buffer) => Example::of_buffer(buffer, position),
        };
        let examples = arguments.iter().enumerate().map(example).collect::<fajin_script::Result<_>>().map_err(Error)?;
        let (path, interp) = (self.names.path(kernel.0).map_err(Error)?.clone(), &mut self.interp.unguarded);
        let binder = || Binder::new(interp, self.host.clone(), self.options.jobs.is_none());
        self.interp.binder.get_or_insert_with(binder).add(interp, path, examples, aliasing).map_err(Error)
    }

    #[inline]
    fn pass(
        &mut self,
        kernel: Kernel,
        arguments: &[Argument<'_>],
        work: impl FnOnce(&mut Interp, &Callee, &[Inner], &mut Vec<Value>) -> fajin_script::Result<()>,
    ) -> Result<()> {
        let Self { interp, names, lender, output, .. } = self;
        interp.enter_and_tell(|interp, may_change_names| {
            let mut callee = interp.callee(names.path(kernel.0)?)?;
            *may_change_names = !callee.is_kernel();
            lender.lend(|lease| {
                callee.receiver.take().into_iter().for_each(|receiver| lease.push(receiver));
                for Argument(argument) in arguments {
                    match argument {
                        Given::Value(value) => lease.push(value.inner()),
                        Given::Field(field) => lease.push(interp.find(names.path(field.0)?)?),
                        Given::Buffer(buffer) => lease.push_buffer(buffer)?,
                    }
                }
                work(interp, &callee, lease.arguments(), output)
            })
        })
    }
}
