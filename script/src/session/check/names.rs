//! Reads code without running it, and follows its names as far as the program's present values lead.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::{Finding, Overview};
use crate::python::eval::{BUILTINS, ModuleId, Values, match_arguments};
use crate::python::value::{Args, Function, Value};
use crate::session::reload::Mark;
use crate::source::Span;
use crate::syntax::{Call, Code, Expr, ExprKind, Piece, Role, Slot, Stmt, StmtKind};
use crate::taichi::data::Field;
use crate::taichi::kernel::{Kernel, is_stop};
use crate::{Error, ErrorKind, Interp, Result, error};

/// How far the search for unset state goes into containers, and how many items of each it looks at.
const NESTING: u32 = 3;
const ITEMS: usize = 16;

/// What a function's names have shown. That of a kernel or a func takes in the funcs that it calls.
#[derive(Default)]
pub struct Reach {
    pub(super) findings: Vec<Finding>,
    /// Whether it reads what the program may set later, such as a global that is still None.
    pub(super) is_unsettled: bool,
    /// Whether it is a method that was read for no object.
    lacks_receiver: bool,
    /// A hash of its text, and of the plain values that it reads.
    pub digest: u64,
}

impl Reach {
    pub fn may_read_unset_state(&self) -> bool {
        self.is_unsettled || self.lacks_receiver
    }
}

struct Reader<'a> {
    interp: &'a mut Interp,
    overview: &'a Overview,
    is_kernel_code: bool,
    reach: Reach,
    hasher: DefaultHasher,
    /// Each with its receiver, and whether the way to it is guarded.
    pending: Vec<(Value, Option<Value>, bool)>,
}

#[derive(Clone, Copy)]
struct Context<'a> {
    code: &'a Code,
    module: ModuleId,
    function: Option<&'a Function>,
    receiver: Option<&'a Value>,
    /// Whether it is under a condition or a `try` that may be there because a name can be missing.
    is_guarded: bool,
    depth: u32,
}

/// A value, with the object that it is a method of.
type Found = (Value, Option<Value>);

impl Overview {
    pub fn reach(&self, interp: &mut Interp, callable: &Value, receiver: Option<&Value>) -> Result<Reach> {
        let mut reader = self.reader(interp, !matches!(callable, Value::Function(_)));
        reader.pending.push((callable.clone(), receiver.cloned(), false));
        let mut read = FxHashSet::default();
        while let Some((callable, receiver, is_guarded)) = reader.pending.pop() {
            let Some(function) = callable.function().filter(|it| !it.code.source.is_library) else { continue };
            let (code, module) = (&*function.code, function.module);
            if read.insert((Arc::as_ptr(&function.code), is_guarded)) {
                reader.reach.lacks_receiver |= receiver.is_none() && matches!(code.role, Role::Method);
                for (parameter, annotation) in code.parameters.iter().zip(&function.annotations) {
                    let ty = annotation.clone().and_then(|it| reader.interp.repr(&it.ok()?).ok());
                    (&parameter.name, ty.filter(|_| reader.is_kernel_code)).hash(&mut reader.hasher);
                }
                let receiver = receiver.as_ref().filter(|_| matches!(code.role, Role::Method));
                reader.read(Context { code, module, function: Some(function), receiver, is_guarded, depth: 0 })?;
            }
        }
        Ok(Reach { digest: reader.hasher.finish(), ..reader.reach })
    }

    /// For a module scope, parts of which may not have run.
    pub(super) fn read_module(&self, interp: &mut Interp, module: ModuleId, code: &Code) -> Result<Vec<Finding>> {
        let mut reader = self.reader(interp, false);
        reader.read(Context { code, module, function: None, receiver: None, is_guarded: false, depth: 0 })?;
        Ok(reader.reach.findings)
    }

    fn reader<'a>(&'a self, interp: &'a mut Interp, is_kernel_code: bool) -> Reader<'a> {
        let (reach, hasher, pending) = Default::default();
        Reader { interp, overview: self, is_kernel_code, reach, hasher, pending }
    }
}

impl Reader<'_> {
    fn read<'a>(&mut self, outermost: Context<'a>) -> Result<()> {
        let mut outcome = Ok(());
        Piece::walk(&outermost.code.body, outermost, &mut |piece, context| {
            self.visit(piece, context).unwrap_or_else(|error| {
                outcome = Err(error);
                None
            })
        });
        outcome
    }

    fn visit<'a>(&mut self, piece: Piece<'a>, mut context: Context<'a>) -> Result<Option<Context<'a>>> {
        self.interp.poll_stop()?;
        let source = &context.code.source;
        let text = |span: Span| source.text.get(span.range()).unwrap_or_default();
        match piece {
            Piece::Stmt(Stmt { span, kind }) => {
                (context.depth, text(*span)).hash(&mut self.hasher);
                context.is_guarded |= matches!(kind, StmtKind::Try(_));
            }
            Piece::Expr(expr) if is_chain(expr) => {
                let found = self.resolve(expr, context)?;
                found.into_iter().for_each(|found| self.note(expr, found, context));
                return Ok(None);
            }
            Piece::Expr(Expr { kind: ExprKind::Call(call), span, .. }) if !self.is_kernel_code => {
                self.check_call(call, *span, context)?
            }
            Piece::Expr(_) => {}
        }
        if let Some(code) = piece.code() {
            // The functions of a module are read when they are found as values, with the objects that they belong to.
            if context.function.is_none() && context.depth == 0 {
                return Ok(None);
            }
            context = Context { code, function: None, receiver: None, ..context };
        }
        let test = match piece {
            Piece::Stmt(Stmt { kind: StmtKind::If { test, .. } | StmtKind::For { iterable: test, .. }, .. }) => {
                text(test.span)
            }
            Piece::Expr(Expr { kind: ExprKind::Conditional { test, .. }, .. }) => text(test.span),
            _ => "",
        };
        context.is_guarded |= test.contains("static(") && !test.contains("range(") || test.contains("hasattr(");
        Ok(Some(Context { depth: context.depth + 1, ..context }))
    }

    fn report(&mut self, error: Error, span: Span, context: Context) {
        let error = match error.kind() {
            ErrorKind::NameError if self.is_kernel_code => error.with_kind(ErrorKind::TaichiNameError),
            _ => error,
        };
        let is_error = !context.is_guarded && !self.overview.is_dynamic;
        self.reach.findings.push(Finding { error: error.with_trace(vec![context.code.locate(span)]), is_error });
    }

    /// None if only running the code would tell.
    fn resolve(&mut self, expr: &Expr, context: Context) -> Result<Option<Found>> {
        let (owner, name) = match &expr.kind {
            ExprKind::Attribute(owner, name) => (owner, name),
            ExprKind::Variable(variable) => {
                let name = &variable.name;
                let value = match variable.slot {
                    Slot::Local(0) if context.receiver.is_some() => context.receiver.cloned(),
                    Slot::Local(_) | Slot::Member(_) => context.function.and_then(|it| it.cell(name)?.lock().clone()),
                    Slot::Global(_) => {
                        let modules = [context.module, BUILTINS].map(|module| self.interp.globals(module));
                        let found = modules.iter().find_map(|module| module.get(name));
                        if found.is_none() && !self.overview.bound.contains(name) {
                            let known = modules.iter().flat_map(|module| module.names());
                            let known = context.code.parameters.iter().map(|it| it.name.clone()).chain(known);
                            let error = error!(NameError, "name '{name}' is not defined").suggesting(name, known);
                            self.report(error, expr.span, context);
                        } else {
                            self.reach.is_unsettled |= found.is_none();
                        }
                        found
                    }
                };
                return Ok(value.map(|value| (value, None)));
            }
            _ => return Ok(None),
        };
        let Some((owner, _)) = crate::limits::with_stack(|| self.resolve(owner, context))? else { return Ok(None) };
        let is_set_later = self.overview.set_later.contains(name) || self.overview.is_dynamic;
        let found = match &owner {
            Value::Module(_) => match self.interp.attribute(&owner, name) {
                Err(error) if is_stop(&error) => return Err(error),
                Err(error) if error.kind() == ErrorKind::AttributeError && !is_set_later => {
                    self.report(error, expr.span, context);
                    None
                }
                found => found.ok().map(|value| (value, None)),
            },
            Value::Instance(instance) => {
                let own = instance.attributes.lock().get(name).cloned().map(|value| (value, None));
                own.or_else(|| instance.class.lookup(name).map(|member| (member, Some(owner.clone()))))
            }
            Value::Class(class) => class.lookup(name).map(|member| (member, None)),
            _ => {
                self.reach.is_unsettled |= self.is_unset(&owner, 0);
                return Ok(None);
            }
        };
        self.reach.is_unsettled |= found.is_none() && is_set_later;
        Ok(found)
    }

    fn note(&mut self, expr: &Expr, (value, receiver): Found, context: Context) {
        let name = match &expr.kind {
            ExprKind::Attribute(_, name) => name,
            ExprKind::Variable(variable) => &variable.name,
            _ => return,
        };
        let is_set_later = self.overview.set_later.contains(name) || self.overview.is_dynamic;
        let constants = if let Value::Matrix(_) | Value::List(_) = value { parts(&value) } else { vec![value.clone()] };
        let marks = constants.iter().map(|constant| Mark::of(self.interp, constant));
        marks.filter(|mark| mark.is_plain()).for_each(|mark| mark.hash(&mut self.hasher));
        self.reach.is_unsettled |= if value.address().is_none() { is_set_later } else { self.is_unset(&value, 0) };
        if self.is_kernel_code {
            self.pending.push((value, receiver, context.is_guarded));
        }
    }

    fn is_unset(&self, value: &Value, depth: u32) -> bool {
        let inner = match value {
            Value::None => return true,
            _ if let Some(field) = value.downcast::<Field>() => return !field.is_ready(),
            Value::List(_) | Value::Dict(_) | Value::Tuple(_) | Value::Instance(_) if depth < NESTING => parts(value),
            _ => return false,
        };
        inner.is_empty() && !matches!(value, Value::Tuple(_)) || inner.iter().any(|part| self.is_unset(part, depth + 1))
    }

    /// Whether a plain function gives a kernel, or another of the program's functions, the arguments that it takes.
    fn check_call(&mut self, call: &Call, span: Span, context: Context) -> Result<()> {
        let count = self.reach.findings.len();
        let callee = self.resolve(&call.callee, context)?;
        self.reach.findings.truncate(count);
        let Some((callee, receiver)) = callee else { return Ok(()) };
        let keywords: Option<Vec<_>> =
            call.keywords.iter().map(|(name, _)| Some((name.clone()?, Value::None))).collect();
        let is_rebound = match &call.callee.kind {
            ExprKind::Variable(variable) => self.overview.set_later.contains(&variable.name),
            ExprKind::Attribute(_, name) => self.overview.set_later.contains(name),
            _ => false,
        };
        let called = match &callee {
            // A module scope may define a name twice, and call each in turn.
            Value::Function(it) if context.function.is_some() && !it.code.source.is_library => {
                Some((&**it, ErrorKind::TypeError))
            }
            _ => callee.downcast::<Kernel>().map(|it| (&*it.signature.function, ErrorKind::TaichiSyntaxError)),
        };
        if let (Some((function, kind)), Some(keywords)) = (called, keywords)
            && !is_rebound
            && !call.positional.iter().any(Expr::is_starred)
        {
            let positional = vec![Value::None; call.positional.len() + receiver.iter().len()];
            let args = Args { keywords: &keywords, ..Args::new(&positional) };
            if let Err(error) = match_arguments(function, args, &mut Values::new()) {
                self.report(error.with_kind(kind), span, context);
            }
        }
        Ok(())
    }
}

/// Whether it is a variable, or attributes of one.
fn is_chain(mut expr: &Expr) -> bool {
    while let ExprKind::Attribute(owner, _) = &expr.kind {
        expr = owner;
    }
    matches!(expr.kind, ExprKind::Variable(_))
}

fn parts(value: &Value) -> Vec<Value> {
    match value {
        Value::Matrix(matrix) => matrix.entries().into_vec(),
        Value::Dict(dict) => dict.lock().values().take(ITEMS).cloned().collect(),
        Value::Instance(instance) => instance.attributes.lock().iter().map(|(_, value)| value.clone()).collect(),
        _ => value.with_items(|items| items[..items.len().min(ITEMS)].to_vec()).unwrap_or_default(),
    }
}
