//! Decides which statements of an edited file run again: definitions and constants do, and what holds state does not.

use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::Version;
use crate::python::eval::ModuleId;
use crate::python::value::{Attributes, Class, Value};
use crate::source::Name;
use crate::syntax::{Expr, ExprKind, StmtKind, TopLevel};
use crate::{Interp, Result, Warning, error, limits};

/// What an edit replaced.
pub struct Undo {
    module: ModuleId,
    globals: Vec<(Name, Option<Value>)>,
    classes: Vec<(Arc<Class>, Attributes)>,
}

impl Undo {
    pub fn apply(self, interp: &mut Interp) {
        self.globals.into_iter().rev().for_each(|(name, value)| interp.module(self.module).restore(name, value));
        self.classes.into_iter().rev().for_each(|(class, attributes)| _ = class.attributes.replace(attributes));
        interp.forget_instances();
    }
}

/// If it fails, nothing has changed.
pub(super) fn apply(
    interp: &mut Interp,
    module: ModuleId,
    old: &Version,
    statements: Arc<[TopLevel]>,
) -> Result<(Undo, Version)> {
    let running = running_in(&statements, old);
    let earlier = FxHashSet::from_iter(old.statements.iter().take(old.running + 1).map(TopLevel::text));
    let undo = Undo { module, globals: Vec::new(), classes: Vec::new() };
    let mut edit = Edit { interp, undo, constants: FxHashSet::default(), new_data: FxHashSet::default() };
    let outcome = statements.iter().enumerate().take(running + 1).try_for_each(|(position, statement)| {
        match (earlier.contains(statement.text()), position == running) {
            (true, true) => Ok(()),
            (true, false) => edit.follow(statement),
            (false, true) => edit.pass_over(statement),
            (false, false) => edit.take(statement),
        }
    });
    edit.interp.forget_instances();
    match outcome {
        Ok(()) => Ok((edit.undo, Version { statements: statements.clone(), running })),
        Err(error) => {
            edit.undo.apply(edit.interp);
            Err(error)
        }
    }
}

/// The statement that begins as the running one does and is about as far from the end.
fn running_in(statements: &[TopLevel], old: &Version) -> usize {
    let guess = statements.len().saturating_sub(old.statements.len() - old.running);
    let header = old.statements.get(old.running).map(|running| running.text().lines().next());
    let alike = (0..statements.len()).filter(|&position| Some(statements[position].text().lines().next()) == header);
    alike.min_by_key(|position| position.abs_diff(guess)).unwrap_or(guess)
}

struct Edit<'a> {
    interp: &'a mut Interp,
    undo: Undo,
    /// The plain values that have changed.
    constants: FxHashSet<Name>,
    /// The fields and objects that did not exist before, which are still to be set up.
    new_data: FxHashSet<Name>,
}

impl Edit<'_> {
    fn global(&self, name: &str) -> Option<Value> {
        self.interp.globals(self.undo.module).get(name)
    }

    /// Whether it only binds names, and none of them holds state.
    fn assigns_constants(&self, statement: &TopLevel) -> bool {
        let is_constant = |name: &Name| self.global(name).is_none_or(|value| is_plain(&value, 0) || is_code(&value));
        assigned_names(statement).is_some_and(|names| names.into_iter().all(is_constant))
    }

    /// A statement that is new or has changed.
    fn take(&mut self, statement: &TopLevel) -> Result<()> {
        use StmtKind::{Assign, Class, Def, Import, ImportFrom};
        let sets_up = statement.mentions.iter().any(|name| self.new_data.contains(name));
        match &statement.code.body[0].kind {
            Def { .. } | Class { .. } | Import(_) | ImportFrom { .. } => self.run(statement),
            _ if statement.code.docstring().is_some() => Ok(()),
            _ if self.assigns_constants(statement) => self.run(statement),
            Assign { .. } if assigned_names(statement).is_some() => self.pass_over(statement),
            _ if sets_up => self.run(statement),
            _ => self.pass_over(statement),
        }
    }

    /// A statement that has not changed, but may be computed from a constant that has.
    fn follow(&mut self, statement: &TopLevel) -> Result<()> {
        let Some(targets) = assigned_names(statement) else { return Ok(()) };
        let is_alias = matches!(
            &statement.code.body[0].kind,
            StmtKind::Assign { value: Expr { kind: ExprKind::Variable(_), .. }, .. }
        );
        let sources = || statement.mentions.iter().filter(|name| !targets.contains(name));
        let calls_the_program = sources().any(|name| self.global(name).is_some_and(|value| is_code(&value)));
        match sources().find(|name| self.constants.contains(*name)) {
            _ if is_alias && calls_the_program => self.run(statement),
            Some(_) if self.assigns_constants(statement) && !calls_the_program => self.run(statement),
            Some(name)
                if targets.iter().any(|target| {
                    self.global(target).is_some_and(|value| matches!(value, Value::Object(_)) && !is_code(&value))
                }) =>
            {
                let error = error!(
                    RuntimeError,
                    "`{}` was made from `{name}`, so a change to that needs a restart", targets[0]
                );
                Err(error.at(|| statement.code.locate(statement.code.body[0].span)))
            }
            Some(_) => self.pass_over(statement),
            None => Ok(()),
        }
    }

    fn pass_over(&mut self, statement: &TopLevel) -> Result<()> {
        let trace = vec![statement.code.locate(statement.code.body[0].span)];
        self.interp.host.warn(Warning {
            message: "the change to this statement takes effect at the next start".into(),
            help: None,
            trace,
        });
        Ok(())
    }

    fn run(&mut self, statement: &TopLevel) -> Result<()> {
        let before = Vec::from_iter(statement.mentions.iter().map(|name| (name.clone(), self.global(name))));
        if let StmtKind::Class { target, .. } = &statement.code.body[0].kind
            && let Some(Value::Class(class)) = &self.global(&target.name)
        {
            self.undo.classes.push((class.clone(), class.attributes.all()));
        }
        let outcome = self.interp.run_top_level(self.undo.module, statement);
        for (name, old) in before {
            let Some(new) = self.global(&name).filter(|new| old.as_ref().is_none_or(|old| !old.is(new))) else {
                continue;
            };
            if !is_code(&new) && !matches!(new, Value::Module(_)) {
                let changed = if is_plain(&new, 0) { &mut self.constants } else { &mut self.new_data };
                changed.insert(name.clone());
            }
            self.undo.globals.push((name, old));
        }
        outcome.map(drop)
    }
}

/// None unless it is an assignment to names alone.
fn assigned_names(statement: &TopLevel) -> Option<Vec<&Name>> {
    let mut pending = match &statement.code.body[0].kind {
        StmtKind::Assign { targets, .. } => Vec::from_iter(targets),
        StmtKind::Annotated { target, .. } => vec![target],
        _ => return None,
    };
    let mut names = Vec::new();
    while let Some(target) = pending.pop() {
        match &target.kind {
            ExprKind::Variable(variable) => names.push(&variable.name),
            ExprKind::Collection(_, parts) => pending.extend(parts),
            _ => return None,
        }
    }
    Some(names)
}

fn is_code(value: &Value) -> bool {
    match value {
        Value::Object(object) => object.is_method(),
        _ => matches!(value, Value::Function(_) | Value::Method(_) | Value::Class(_)),
    }
}

fn is_plain(value: &Value, depth: u32) -> bool {
    match value.as_sequence() {
        Some(items) => depth < limits::KEY_NESTING && items.iter().all(|item| is_plain(item, depth + 1)),
        None => {
            value.is_number()
                || value.downcast::<crate::taichi::data::DefaultedType>().is_some()
                || matches!(
                    value,
                    Value::None
                        | Value::Str(_)
                        | Value::Matrix(_)
                        | Value::Type(_)
                        | Value::Native(_)
                        | Value::Builtin(_)
                )
        }
    }
}
