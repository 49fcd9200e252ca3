//! Calls from the host, and the list of what it can call.

use fajin_vm::Scalar;
use indexmap::IndexMap;

use super::Path;
use crate::python::value::{Args, Member, Value};
use crate::source::Name;
use crate::taichi::data::{Matrix, Struct, Type};
use crate::taichi::kernel::listing::Listing;
use crate::taichi::kernel::{Aliasing, BoundKernel, Kernel};
use crate::taichi::stage::Passing;
use crate::{Error, Interp, Result, bail, error};

pub struct Callee {
    pub(super) function: Value,
    /// For a method, what goes before its other arguments.
    pub receiver: Option<Value>,
}

impl Callee {
    #[inline]
    pub fn is_kernel(&self) -> bool {
        self.kernel().is_some()
    }

    #[inline]
    pub(crate) fn kernel(&self) -> Option<&Kernel> {
        self.function.downcast()
    }
}

/// One number or text of a result.
pub enum Leaf<'a> {
    Scalar(Scalar),
    Value(&'a Value),
}

#[derive(PartialEq)]
pub enum Parameter {
    Copy(Type),
    Array { element: Option<Type>, rank: Option<usize> },
    Template,
}

pub(super) struct NamedKernel {
    pub name: String,
    pub kernel: Value,
    pub is_method: bool,
}

pub struct KernelOutline {
    pub name: String,
    pub parameters: Vec<(Name, Parameter)>,
    pub results: Vec<Type>,
}

impl Interp {
    /// The code of each instance of a kernel, in the order of compilation. If there is none, the kernel is staged.
    pub fn list_kernel(&mut self, path: &Path) -> Result<Vec<Listing>> {
        let name = path.as_str();
        let give_a_call = || format!("give a call, such as `{name}(...)`");
        let callee = self.callee(path)?;
        let kernel = callee.kernel().ok_or_else(|| {
            error!(TypeError, "`{name}` is not a kernel")
                .with_help(give_a_call() + ", to list the kernels that it launches")
        })?;
        kernel.listings(self, callee.receiver.as_ref())?.ok_or_else(|| {
            error!(TypeError, "`{name}` has no code yet, and its code depends on its template or array arguments")
                .with_help(give_a_call())
        })
    }

    #[inline]
    pub fn callee(&mut self, path: &Path) -> Result<Callee> {
        match self.global_at(path) {
            Some(function) if function.downcast::<Kernel>().is_some() => {
                Ok(Callee { function: function.clone(), receiver: None })
            }
            _ => self.callee_in_general(path),
        }
    }

    fn callee_in_general(&mut self, path: &Path) -> Result<Callee> {
        let (function, attributes) = self.follow(path)?;
        let mut callee = Callee { function, receiver: None };
        for name in attributes {
            let owner = callee.function;
            callee = match self.member(&owner, name?)? {
                Member::Method(function) => Callee { function, receiver: Some(owner) },
                // The `grad` of a method has the same receiver.
                Member::Value(function) => {
                    Callee { receiver: callee.receiver.filter(|_| function.downcast::<Kernel>().is_some()), function }
                }
            };
        }
        match &callee.function {
            Value::Method(method) => {
                Ok(Callee { function: method.function.clone(), receiver: Some(method.receiver.clone()) })
            }
            Value::Function(_) | Value::Instance(_) => Ok(callee),
            function if function.downcast::<Kernel>().is_some() => Ok(callee),
            other => bail!(TypeError, "`{}` is a `{}`, not a kernel or a function", path.as_str(), other.type_name()),
        }
    }

    /// The arguments start with the callee's receiver, if it has one.
    #[inline]
    pub fn call_for_host(
        &mut self,
        callee: &Callee,
        arguments: &[Value],
        take: &mut impl FnMut(Leaf) -> Result<()>,
    ) -> Result<()> {
        let Some(kernel) = callee.kernel() else {
            let result = self.call_with(&callee.function, arguments)?;
            return self.each_leaf(&result, take);
        };
        self.python.here = None;
        let packed = packed_for(kernel, arguments)?;
        let launched = kernel.launch(self, Args::new(packed.as_deref().unwrap_or(arguments)), |interp, _| {
            interp.runtime.results().try_for_each(|scalar| take(Leaf::Scalar(scalar))).err()
        });
        launched.map_err(|error| at_definition(kernel, error))?.map_or(Ok(()), Err)
    }

    /// Gives the count of numbers that the kernel returns.
    pub fn warm_up(&mut self, callee: &Callee, arguments: &[Value]) -> Result<usize> {
        let kernel = callee.kernel().ok_or_else(|| {
            error!(TypeError, "only a kernel can be warmed up").with_help("warm up each kernel that the function calls")
        })?;
        let packed = packed_for(kernel, arguments)?;
        let args = Args::new(packed.as_deref().unwrap_or(arguments));
        kernel.warm_up(self, args).map_err(|error| at_definition(kernel, error))
    }

    /// Finds the code for such arguments, of which the last `given` will be given again at each launch. It allows for
    /// at least `aliasing`. The result is `None` if `earlier` still serves.
    pub fn resolve_for_host(
        &mut self,
        callee: &Callee,
        arguments: &[Value],
        given: usize,
        aliasing: Aliasing,
        earlier: Option<&BoundKernel>,
    ) -> Result<Option<BoundKernel>> {
        let kernel = callee.kernel().ok_or_else(|| {
            error!(TypeError, "only a kernel can be bound").with_help("bind each kernel that the function calls")
        })?;
        self.python.here = None;
        let packed = packed_for(kernel, arguments)?;
        let (args, positions) =
            (Args::new(packed.as_deref().unwrap_or(arguments)), arguments.len() - given..arguments.len());
        kernel.resolve_for_host(self, args, positions, aliasing, earlier).map_err(|error| at_definition(kernel, error))
    }

    fn each_leaf(&mut self, value: &Value, take: &mut impl FnMut(Leaf) -> Result<()>) -> Result<()> {
        let parts = match value {
            Value::None => return Ok(()),
            _ if let Some(items) = value.as_sequence() => items.to_vec(),
            _ if let Some(members) = value.downcast::<Struct>() => members.layout.flatten(self, value)?.into_vec(),
            _ if let Some((_, entries)) = Matrix::parts_of(value)? => entries.into_vec(),
            _ => return take(Leaf::Value(value)),
        };
        self.deeper(|interp| parts.iter().try_for_each(|part| interp.each_leaf(part, take)))
    }

    /// Those that have names, the methods of objects among them.
    pub(super) fn named_kernels(&self) -> Vec<NamedKernel> {
        let mut named = Vec::new();
        for (name, value) in self.named_objects() {
            if let Value::Instance(instance) = &value {
                let classes = instance.class.ancestors.iter().rev().chain([&instance.class]);
                let members: IndexMap<_, _> = classes.flat_map(|class| class.attributes.all()).collect();
                named.extend(members.into_iter().map(|(method, kernel)| NamedKernel {
                    name: format!("{name}.{method}"),
                    kernel,
                    is_method: true,
                }));
            } else {
                named.push(NamedKernel { name, kernel: value, is_method: false });
            }
        }
        named.retain(|named| named.kernel.downcast::<Kernel>().is_some());
        named
    }

    pub fn kernel_outlines(&self) -> Result<Vec<KernelOutline>> {
        let outline = |NamedKernel { name, kernel, is_method }| {
            let kernel = kernel.downcast::<Kernel>().expect("only kernels are kept");
            let parameters = self.parameters(kernel)?.into_iter().skip(is_method.into()).collect();
            Ok(KernelOutline { name, parameters, results: kernel.signature.result_types(self)? })
        };
        self.named_kernels().into_iter().map(outline).collect()
    }

    pub(super) fn parameters(&self, Kernel { signature, .. }: &Kernel) -> Result<Vec<(Name, Parameter)>> {
        let parameters = signature.parameters.iter().enumerate().map(|(position, passing)| {
            let parameter = match passing {
                Passing::Copy(Some(annotation)) | Passing::Reference(annotation) => {
                    Parameter::Copy(self.to_type(annotation)?)
                }
                Passing::Array(_, annotation) => {
                    annotation.outline(self).map(|(element, rank)| Parameter::Array { element, rank })?
                }
                Passing::Template | Passing::Copy(None) => Parameter::Template,
            };
            Ok((signature.parameter_name(position).clone(), parameter))
        });
        parameters.collect()
    }
}

/// A host gives the members of a pack one after another. None for a kernel that has no pack.
#[inline]
fn packed_for(kernel: &Kernel, arguments: &[Value]) -> Result<Option<Vec<Value>>> {
    let (signature, given) = (&kernel.signature, arguments.len());
    match signature.parameters.len() {
        _ if !signature.has_packs() => Ok(None),
        count if count == given => Ok(Some(signature.packed(arguments.into()).into_vec())),
        count => {
            let error =
                error!(TaichiSyntaxError, "with the members of its packs it takes {count} arguments, not {given}");
            Err(at_definition(kernel, error))
        }
    }
}

/// The host's call has no line, so an error in the call itself gets the kernel's.
#[cold]
fn at_definition(kernel: &Kernel, error: Error) -> Error {
    kernel.signature.function.code.with_start(error)
}
