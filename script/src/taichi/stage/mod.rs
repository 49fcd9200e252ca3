//! Stages a kernel: evaluates its body with some values unknown, and records what depends on them.
//!
//! In a kernel a value is one of three things:
//!
//! - *static*: a Python value, untyped, computed now by Python's rules;
//! - *staged*: a typed value of the compiler. Assignment, a func's argument and building a matrix turn
//!   static into staged, and copy. Only `ti.static` and templates bind a name to a static value;
//! - a *place*: a variable or a field's cell, loaded where its value is used.
//!
//! Invariant: everything that the builder would refuse is checked here first, and is an error of the program.

mod array;
mod changes;
mod differentiable;
mod expression;
mod func;
mod language;
mod literal;
mod loops;
mod merge;
mod message;
mod pack;
mod place;
mod plain;
mod precision;
mod real_func;
mod scalar;
mod sites;
mod statement;
mod table;

use fajin_compiler::{self as ir, Builder};
use fajin_vm::ScalarType;

pub(crate) use self::array::Captures;
pub(crate) use self::differentiable::Differentiable;
pub use self::differentiable::stop_grad;
pub(crate) use self::func::Func;
pub(crate) use self::func::{Activation, Passing, Signature};
pub(crate) use self::language::is_static;
pub use self::language::{ANY, REF, STATIC, TEMPLATE, func, grouped, loop_config, ndrange, real_func};
pub(crate) use self::loops::{RunTimeRange, range_too_wide};
pub(crate) use self::message::{Message, STRAY_ACCESS};
pub(crate) use self::pack::PACK_MEMBERS;
pub use self::place::Place;
pub(crate) use self::real_func::RealFunc;
pub(crate) use self::sites::{Detail, Sites};
use crate::python::value::{BuiltinType, Object, Value};
use crate::{Error, Interp, Result, bail, error};

/// A scalar that is known only when the kernel runs.
#[derive(Clone, Copy, PartialEq)]
pub struct Staged {
    pub ty: ScalarType,
    value: ir::Value,
    stage: StageId,
}

/// The type of a staged scalar, and of a place that holds one.
static EXPR: BuiltinType = BuiltinType::new("Expr", "A scalar that is known only when the kernel runs.");

impl Object for Staged {
    fn builtin_type(&self) -> &'static BuiltinType {
        &EXPR
    }

    fn type_name(&self) -> &str {
        self.ty.name()
    }

    fn repr(&self, _: &mut Interp) -> Result<String> {
        Ok(format!("<run-time {}>", self.ty))
    }
}

/// Tells the values of this kernel from any that an earlier one left behind in a Python container.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct StageId(pub u32);

/// The state of the kernel that is being staged.
pub(crate) struct Stage {
    pub builder: Builder,
    pub sites: Sites,
    pub captures: Captures,
    pub tables: table::Tables,
    pub differentiable: Differentiable,
    id: StageId,
    /// The kernel and the funcs that are being inlined into it, innermost last.
    activations: Vec<Activation>,
    /// Set by `ti.loop_config` for the next loop.
    serialize_next_loop: bool,
    statements: u32,
    operands: u32,
    real_funcs: real_func::RealFuncs,
    births: changes::Births,
    /// How many calls of `ti.static` are evaluating their arguments.
    pub static_depth: u32,
    /// Whether an expression is being staged only for its type.
    is_probing: bool,
}

impl Stage {
    pub fn new(id: StageId, options: ir::Options) -> Self {
        let (builder, sites) = (Builder::new(options), Sites::default());
        Self {
            builder,
            sites,
            captures: Captures::new(),
            tables: Default::default(),
            differentiable: Differentiable::default(),
            id,
            activations: Vec::new(),
            serialize_next_loop: false,
            statements: 0,
            operands: 0,
            real_funcs: Default::default(),
            births: Default::default(),
            static_depth: 0,
            is_probing: false,
        }
    }
}

#[cold]
pub(crate) fn too_large(limit: &ir::Limit) -> Error {
    error!(TaichiCompilationError, "{limit}")
        .with_help("unroll less with `ti.static`, or split it into several kernels")
}

impl Interp {
    /// For the functions that make sense only in a kernel.
    pub fn require_kernel(&self, function: &str) -> Result<()> {
        if !self.is_staging() {
            bail!(TaichiSyntaxError, "`{function}` can be called only from a kernel");
        }
        Ok(())
    }

    /// For what makes sense only at module scope.
    pub fn require_host(&self, action: &str) -> Result<()> {
        if self.is_staging() {
            bail!(SyntaxError, "a kernel cannot {action}");
        }
        Ok(())
    }

    /// The caller must know that a kernel is being staged, for example because it has just staged an operand.
    pub(crate) fn stage(&mut self) -> &mut Stage {
        self.taichi.stage.as_mut().expect("a kernel is being staged")
    }

    pub fn builder(&mut self) -> &mut Builder {
        &mut self.stage().builder
    }

    /// Records a step of the kernel that is being staged, and gives its result as a value.
    pub fn emit(&mut self, step: impl FnOnce(&mut Builder) -> ir::Value) -> Value {
        let stage = self.stage();
        let value = step(&mut stage.builder);
        Staged { ty: stage.builder.type_of(value), value, stage: stage.id }.into()
    }

    /// Whatever records steps calls this, at least once for each vector or matrix.
    #[inline]
    fn check_growth(&self) -> Result<()> {
        self.taichi.stage.as_ref().map_or(Ok(()), |stage| stage.builder.check_size()).map_err(too_large)?;
        self.poll()
    }

    fn check_stage(&self, id: StageId) -> Result<()> {
        if self.taichi.stage.as_ref().is_none_or(|stage| stage.id != id) {
            bail!(TaichiTypeError, "this value belongs to a kernel, and is used outside it");
        }
        Ok(())
    }

    /// A kernel cannot change the Python values that it can see.
    pub(crate) fn check_host_write(&self) -> Result<()> {
        if self.is_staging() { Err(place::not_assignable()) } else { Ok(()) }
    }
}
