//! The parts of each statement and expression, for passes that read a tree without running it.

use std::sync::Arc;

use super::{Code, Comprehension, Expr, ExprKind, FStringPart, FunctionDef, Stmt, StmtKind};

#[derive(Clone, Copy)]
pub enum Piece<'a> {
    Stmt(&'a Stmt),
    Expr(&'a Expr),
}

impl<'a> Piece<'a> {
    /// The function that it defines.
    pub fn code(self) -> Option<&'a Arc<Code>> {
        match self {
            Self::Stmt(Stmt { kind: StmtKind::Def { function, .. }, .. })
            | Self::Expr(Expr { kind: ExprKind::Lambda(function), .. }) => Some(&function.code),
            _ => None,
        }
    }

    /// Without annotations, and without the body of a function that it defines.
    pub fn parts(self) -> Vec<Self> {
        let mut parts = Parts(Vec::new());
        match self {
            Self::Stmt(stmt) => parts.of_statement(&stmt.kind),
            Self::Expr(expr) => parts.of_expression(&expr.kind),
        };
        parts.0
    }

    /// Visits a block in order, each piece before its parts. `visit` is given what it returned for the piece around
    /// this one, and returns None to pass over the parts. The body of a function is among the parts of its definition.
    pub fn walk<T: Copy>(block: &'a [Stmt], outermost: T, visit: &mut dyn FnMut(Self, T) -> Option<T>) {
        let mut pending = Vec::from_iter(block.iter().rev().map(|stmt| (Self::Stmt(stmt), outermost)));
        while let Some((piece, outer)) = pending.pop() {
            let Some(inner) = visit(piece, outer) else { continue };
            let body = piece.code().map_or(&[][..], |code| &code.body).iter().map(Self::Stmt);
            pending.extend(piece.parts().into_iter().chain(body).rev().map(|part| (part, inner)));
        }
    }
}

struct Parts<'a>(Vec<Piece<'a>>);

impl<'a> Parts<'a> {
    fn one(&mut self, expr: &'a Expr) -> &mut Self {
        self.0.push(Piece::Expr(expr));
        self
    }

    fn each(&mut self, exprs: &'a [Expr]) -> &mut Self {
        exprs.iter().fold(self, Self::one)
    }

    fn any(&mut self, expr: &'a Option<Expr>) -> &mut Self {
        self.each(expr.as_slice())
    }

    fn block(&mut self, block: &'a [Stmt]) -> &mut Self {
        self.0.extend(block.iter().map(Piece::Stmt));
        self
    }

    fn defaults(&mut self, function: &'a FunctionDef) -> &mut Self {
        function.code.parameters.iter().fold(self, |parts, parameter| parts.any(&parameter.default))
    }

    fn comprehension(&mut self, Comprehension { element, clauses, .. }: &'a Comprehension) -> &mut Self {
        clauses.iter().fold(self, |parts, it| parts.one(&it.target).one(&it.iterable).each(&it.conditions)).one(element)
    }

    fn fields(&mut self, text: &'a [FStringPart]) -> &mut Self {
        text.iter().fold(self, |parts, part| match part {
            FStringPart::Field { value, spec, .. } => parts.one(value).fields(spec),
            FStringPart::Text(_) => parts,
        })
    }

    fn of_statement(&mut self, kind: &'a StmtKind) -> &mut Self {
        use StmtKind::*;
        match kind {
            Expr(expr) | YieldFrom(expr) => self.one(expr),
            Assign { targets, value } => self.each(targets).one(value),
            Annotated { target, value, .. } => self.one(target).any(value),
            Augmented { target, value, .. } => self.one(target).one(value),
            Delete(targets) => self.each(targets),
            If { test, then: body, otherwise } | While { test, body, otherwise } => {
                self.one(test).block(body).block(otherwise)
            }
            For { target, iterable, body, otherwise } => self.one(target).one(iterable).block(body).block(otherwise),
            Return(value) => self.any(value),
            Yield { target, value } => self.any(target).any(value),
            Raise { exception, cause } => cause.as_deref().into_iter().fold(self.any(exception), Self::one),
            Assert { test, message } => self.one(test).any(message),
            Try(attempt) => (attempt.handlers.iter())
                .fold(self.block(&attempt.body), |parts, handler| parts.any(&handler.class).block(&handler.body))
                .block(&attempt.otherwise)
                .block(&attempt.finally),
            With { manager, target, body } => self.one(manager).any(target).block(body),
            Def { decorators, function, .. } => self.each(decorators).defaults(function),
            Class { decorators, class, .. } => self.each(decorators).each(&class.bases).block(&class.body),
            Break | Continue | Pass | Import(_) | ImportFrom { .. } => self,
        }
    }

    fn of_expression(&mut self, kind: &'a ExprKind) -> &mut Self {
        use ExprKind::*;
        match kind {
            Literal(_) | Variable(_) => self,
            Attribute(only, _) | Unary(_, only) | Not(only) | Starred(only) => self.one(only),
            Subscript(left, right) | Binary(_, left, right) | Walrus(left, right) => self.one(left).one(right),
            Slice(bounds) => bounds.iter().fold(self, Self::any),
            Call(call) => {
                call.keywords.iter().fold(self.one(&call.callee).each(&call.positional), |parts, it| parts.one(&it.1))
            }
            Logical(_, items) | Collection(_, items) => self.each(items),
            Compare(first, rest) => rest.iter().fold(self.one(first), |parts, (_, next)| parts.one(next)),
            Conditional { test, then, otherwise } => self.one(test).one(then).one(otherwise),
            Dict(entries) => entries.iter().fold(self, |parts, (key, value)| parts.any(key).one(value)),
            Comprehension(_, comprehension) => self.comprehension(comprehension),
            Generator(_, comprehension) => self.comprehension(comprehension),
            Lambda(function) => self.defaults(function),
            FString(text) => self.fields(text),
        }
    }
}
