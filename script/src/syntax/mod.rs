//! Python source to our own tree, with spans, and with every name resolved to a slot.
//!
//! Invariants: no type of the Ruff parser leaves this module, and no tree that does is deeper
//! than [`limits::NESTING`].

mod expression;
mod patterns;
mod scope;
mod statement;
mod tree;
mod walk;

use std::sync::Arc;

use ruff_python_ast as ast;
use ruff_python_parser::{LexicalErrorType, ParseErrorType};
use ruff_text_size::Ranged;
use rustc_hash::FxHashSet;

use self::scope::{FunctionScope, Scopes};
pub use self::tree::*;
pub use self::walk::Piece;
use crate::source::{Location, Name, Source, Span};
use crate::{Error, ErrorKind, Result, limits};

/// What parsing needs of the engine.
pub struct Context<'a> {
    /// Numbers the module's global names.
    pub global_slot: &'a mut dyn FnMut(&Name) -> u32,
    /// Its error ends the parsing.
    pub poll: &'a dyn Fn() -> Result<()>,
}

pub fn parse(source: &Arc<Source>, context: Context) -> Result<Arc<Code>> {
    with_statements(source, |statements| lower(source, statements, context))
}

/// One statement of a module, which can run alone.
pub struct TopLevel {
    pub code: Arc<Code>,
    /// All of it, with any decorators.
    pub span: Span,
    /// The globals that it reads or binds, now or when its functions are called.
    pub mentions: FxHashSet<Name>,
}

impl TopLevel {
    pub fn text(&self) -> &str {
        &self.code.source.text[self.span.range()]
    }
}

pub fn parse_statements(source: &Arc<Source>, context: Context) -> Result<Vec<TopLevel>> {
    let mut top_level = |statement: &ast::Stmt| {
        let mut mentions = FxHashSet::default();
        let global_slot = &mut |name: &Name| {
            mentions.insert(name.clone());
            (context.global_slot)(name)
        };
        let code = lower(source, std::slice::from_ref(statement), Context { global_slot, poll: context.poll })?;
        Ok(TopLevel { code, span: span(statement), mentions })
    };
    with_statements(source, |statements| statements.iter().map(&mut top_level).collect())
}

fn with_statements<T>(source: &Arc<Source>, work: impl FnOnce(&[ast::Stmt]) -> Result<T>) -> Result<T> {
    limits::check_source(source)?;
    // Each byte of the text can nest one level deeper.
    let parsed = fajin_vm::with_stack_for_library(source.text.len() << 10, || {
        ruff_python_parser::parse_unchecked_source(&source.text, ast::PySourceType::Python)
    });
    let outcome = match parsed.errors().first() {
        Some(error) => Err(syntax_error(source, error.location, describe(&error.error))),
        None => work(parsed.suite()),
    };
    // Ruff's tree is dropped recursively, and can be as deep as it has tokens.
    let stack = (64 << 10) + 256 * parsed.tokens().len();
    fajin_vm::with_stack_of(stack, || drop(parsed));
    outcome
}

fn describe(error: &ParseErrorType) -> String {
    match *error {
        // Text that is pasted from a page brings no-break spaces and curly quotes, which look like the right ones.
        ParseErrorType::Lexical(LexicalErrorType::UnrecognizedToken { tok }) if !tok.is_ascii_graphic() => {
            format!("invalid character {tok:?} (U+{:04X})", u32::from(tok))
        }
        _ => error.to_string(),
    }
}

fn lower(source: &Arc<Source>, body: &[ast::Stmt], Context { global_slot, poll }: Context) -> Result<Arc<Code>> {
    let mut lowering = Lowering {
        source,
        poll,
        scopes: Scopes::new(global_slot),
        names: FxHashSet::default(),
        path: String::new(),
        depth: 0,
    };
    lowering.block(body).map(|body| lowering.finish_code(None, Vec::new(), body))
}

struct Lowering<'a> {
    source: &'a Arc<Source>,
    poll: &'a dyn Fn() -> Result<()>,
    scopes: Scopes<'a>,
    names: FxHashSet<Name>,
    /// What comes before the name of a function or a class in its qualified name.
    path: String,
    depth: u32,
}

impl Lowering<'_> {
    fn name(&mut self, text: &str) -> Name {
        self.names.get(text).cloned().unwrap_or_else(|| {
            let name = Name::from(text);
            self.names.insert(name.clone());
            name
        })
    }

    /// Of a variable or an attribute.
    fn identifier(&mut self, text: &str) -> Name {
        let private = self.scopes.private_form(text);
        self.name(private.as_deref().unwrap_or(text))
    }

    fn qualified(&self, name: &str) -> Name {
        [&self.path, name].concat().into()
    }

    fn inside<T>(&mut self, step: &str, lower: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let outer = self.path.len();
        self.path.push_str(if outer < limits::NAME_BYTES { step } else { "" });
        lower(self).inspect(|_| self.path.truncate(outer))
    }

    fn variable(&mut self, text: &str) -> Variable {
        let name = self.identifier(text);
        // Taichi reads a kernel's text apart from its class, so a global keeps its plain name there.
        let name =
            if self.scopes.is_in_kernel_code() && self.scopes.find(&name).is_none() { self.name(text) } else { name };
        Variable { slot: self.scopes.resolve(&name), name }
    }

    fn nested<T>(&mut self, node: impl Ranged, lower: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if self.depth == limits::NESTING {
            return Err(self.error(node, format!("code is nested more than {} levels deep", limits::NESTING)));
        }
        (self.poll)()?;
        self.depth += 1;
        let lowered = limits::with_stack(|| lower(self));
        self.depth -= 1;
        lowered
    }

    /// Closes the innermost function's scope.
    fn finish_code(&mut self, name: Option<Name>, parameters: Vec<Parameter>, body: Vec<Stmt>) -> Arc<Code> {
        let FunctionScope { slot_count, captures, is_generator, cleans_up, role, .. } = self.scopes.leave_function();
        let qualified_name = self.qualified(name.as_deref().unwrap_or_default());
        Arc::new(Code {
            name,
            qualified_name,
            cleans_up,
            source: self.source.clone(),
            has_plain_parameters: parameters.last().is_none_or(|last| last.kind == ParameterKind::Ordinary),
            parameters,
            slot_count,
            is_generator,
            role,
            captures,
            body,
        })
    }

    fn error(&self, node: impl Ranged, message: impl Into<String>) -> Error {
        syntax_error(self.source, node, message)
    }

    fn unsupported<T>(&self, node: impl Ranged, feature: &str) -> Result<T> {
        Err(self.error(node, format!("fajin does not support {feature}")))
    }
}

fn syntax_error(source: &Arc<Source>, node: impl Ranged, message: impl Into<String>) -> Error {
    let location = Location { source: source.clone(), span: span(node), function: None };
    Error::new(ErrorKind::SyntaxError, message).with_trace(vec![location])
}

fn span(node: impl Ranged) -> Span {
    Span { start: node.start().into(), end: node.end().into() }
}
