//! Runs what is typed at a prompt, one statement at a time, in the program's own module.

use crate::python::value::Value;
use crate::syntax::{Expr, ExprKind, Piece, StmtKind, TopLevel};
use crate::{Interp, Result, bail};

/// The name of the latest value that a prompt has shown.
pub(super) const LAST_VALUE: &str = "_";

pub struct Statement {
    pub(super) top: TopLevel,
    /// The blank lines and comments since the statement before it.
    pub(super) above: String,
    /// The comment on the rest of its line.
    pub(super) beside: String,
}

impl Statement {
    pub fn text(&self) -> &str {
        self.top.text()
    }

    fn is_expression(&self) -> bool {
        matches!(self.kind(), StmtKind::Expr(_))
    }

    /// Whether it is anything but an expression with no `:=`.
    pub fn may_bind(&self) -> bool {
        let mut may_bind = !self.is_expression();
        Piece::walk(&self.top.code.body, (), &mut |piece, ()| {
            may_bind |= matches!(piece, Piece::Expr(Expr { kind: ExprKind::Walrus(..), .. }));
            (!may_bind).then_some(())
        });
        may_bind
    }

    pub fn mentions(&self, global: &str) -> bool {
        self.top.mentions.contains(global)
    }

    pub(super) fn kind(&self) -> &StmtKind {
        &self.top.code.body[0].kind
    }
}

impl Interp {
    /// `path` names the text in messages.
    pub fn parse_input(&mut self, path: &str, text: &str) -> Result<Vec<Statement>> {
        let (mut statements, mut taken) = (Vec::new(), 0);
        for top in self.parse_for(self.main_module()?, path, text.into())? {
            let (span, text) = (top.span.range(), &top.code.source.clone().text);
            let above = text[taken..span.start].split_once('\n').filter(|_| taken > 0).map(|(_, lines)| lines);
            let above = above.unwrap_or(if taken == 0 { &text[..span.start] } else { "" });
            let beside = text[span.end..].lines().next().filter(|rest| rest.trim_start().starts_with('#'));
            statements.push(Statement { top, above: above.into(), beside: beside.unwrap_or_default().into() });
            taken = span.end;
        }
        Ok(statements)
    }

    pub fn parse_expression(&mut self, path: &str, text: &str) -> Result<Statement> {
        match <[_; 1]>::try_from(self.parse_input(path, text)?) {
            Ok([only]) if only.is_expression() => Ok(only),
            _ => bail!(SyntaxError, "`{text}` is not an expression"),
        }
    }

    /// Gives its value if it is an expression.
    pub fn run_statement(&mut self, statement: &Statement) -> Result<Value> {
        self.poll()?;
        self.run_top_level(self.main_module()?, &statement.top)
    }

    pub fn set_global(&mut self, name: &str, value: Value) -> Result<()> {
        self.main_module().map(|main| self.module(main).set(name, value))
    }

    pub fn main_global(&self, name: &str) -> Option<Value> {
        self.globals(self.session.main?).get(name)
    }
}
