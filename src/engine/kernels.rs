//! Finding and calling kernels.

use fajin_script::Interp;
use fajin_script::python::value::Value as Inner;
use fajin_script::session::{Callee, Path};

use super::enter;
use super::names::Handle;
use crate::argument::Given;
use crate::{Argument, Arguments, Engine, Error, Output, Result, Type, Value};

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
        self.interp.callee(&path).map_err(Error)?;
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
    /// Buffers are of one kind if they agree in type, rank, element, and which axis is contiguous.
    pub fn warm_up(&mut self, kernel: Kernel, arguments: impl Arguments) -> Result<()> {
        arguments.with(|arguments| {
            self.pass(kernel, arguments, |interp, callee, arguments, output| {
                interp.warm_up(callee, arguments).map(|results| output.reserve(results))
            })
        })
    }

    #[inline]
    fn pass(
        &mut self,
        kernel: Kernel,
        arguments: &[Argument<'_>],
        work: impl FnOnce(&mut Interp, &Callee, &[Inner], &mut Vec<Value>) -> fajin_script::Result<()>,
    ) -> Result<()> {
        let Self { interp, names, lender, output, .. } = self;
        enter(interp, |interp| {
            let mut callee = interp.callee(names.path(kernel.0)?)?;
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
