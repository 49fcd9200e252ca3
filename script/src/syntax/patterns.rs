//! Lowers `match` to a chain of `if`s. Each pattern becomes a test that also binds its names.
//!
//! The module `_patterns` takes sequences, mappings and instances apart. It gives a list of their parts, or None.

use ruff_python_ast::{self as ast, Pattern};

use super::*;

/// A hidden variable, or an item of the list in one.
#[derive(Clone, Copy)]
struct Subject {
    slot: u32,
    item: Option<usize>,
}

/// Makes the parts of a tree that the source does not have.
#[derive(Clone, Copy)]
struct Maker(Span);

impl Maker {
    fn expr(self, kind: ExprKind) -> Expr {
        Expr::new(self.0, true, kind)
    }

    fn literal(self, literal: Literal) -> Expr {
        self.expr(ExprKind::Literal(literal))
    }

    fn count(self, count: usize) -> Expr {
        self.literal(Literal::Int(count as i64))
    }

    fn tuple(self, items: Vec<Expr>) -> Expr {
        self.expr(ExprKind::Collection(Collection::Tuple, items))
    }

    fn value(self, Subject { slot, item }: Subject) -> Expr {
        let variable = self.expr(ExprKind::Variable(hidden(slot)));
        match item {
            None => variable,
            Some(item) => self.expr(ExprKind::Subscript(variable.into(), self.count(item).into())),
        }
    }

    fn test(self, left: Expr, relation: Relation, right: Expr) -> Expr {
        self.expr(ExprKind::Compare(left.into(), vec![(relation, right)]))
    }

    fn assign(self, target: Variable, value: Expr) -> Expr {
        self.expr(ExprKind::Walrus(self.expr(ExprKind::Variable(target)).into(), value.into()))
    }

    fn all(self, mut tests: Vec<Expr>) -> Expr {
        tests.push(self.literal(Literal::Bool(true)));
        self.expr(ExprKind::Logical(Connective::And, tests))
    }

    fn statement(self, kind: StmtKind) -> Stmt {
        Stmt { span: self.0, kind }
    }
}

fn hidden(slot: u32) -> Variable {
    Variable { name: "<match>".into(), slot: Slot::Local(slot) }
}

impl Lowering<'_> {
    pub(super) fn matching(&mut self, statement: &ast::StmtMatch) -> Result<StmtKind> {
        if self.scopes.is_in_kernel_code() {
            return self.unsupported(statement, "`match` in a kernel or a func");
        }
        let make = Maker(span(&*statement.subject));
        let [slot, library] = [(); 2].map(|()| self.scopes.function().new_slot());
        let import = Import { module: self.name("_patterns"), target: hidden(library), binds_root: false };
        let mut then = vec![
            make.statement(StmtKind::Import(vec![import])),
            make.statement(StmtKind::Expr(make.assign(hidden(slot), self.expr(&statement.subject)?))),
        ];
        then.extend(self.cases(&statement.cases, Subject { slot, item: None }, library)?);
        Ok(StmtKind::If { test: make.literal(Literal::Bool(true)), then, otherwise: Vec::new() })
    }

    fn cases(&mut self, cases: &[ast::MatchCase], subject: Subject, library: u32) -> Result<Vec<Stmt>> {
        let Some((case, later)) = cases.split_first() else { return Ok(Vec::new()) };
        let (make, mut tests) = (Maker(span(&case.pattern)), vec![self.pattern(&case.pattern, subject, library)?]);
        if !later.is_empty() && case.guard.is_none() && case.pattern.is_irrefutable() {
            return Err(self.error(&case.pattern, "this pattern matches anything, so no later case can be reached"));
        }
        tests.extend(self.optional(&case.guard)?);
        let (then, otherwise) =
            (self.block(&case.body)?, self.nested(case, |this| this.cases(later, subject, library))?);
        Ok(vec![make.statement(StmtKind::If { test: make.all(tests), then, otherwise })])
    }

    fn pattern(&mut self, pattern: &Pattern, subject: Subject, library: u32) -> Result<Expr> {
        self.nested(pattern, |this| this.tests(pattern, subject, library).map(|tests| Maker(span(pattern)).all(tests)))
    }

    fn tests(&mut self, pattern: &Pattern, subject: Subject, library: u32) -> Result<Vec<Expr>> {
        let make = Maker(span(pattern));
        let (function, arguments, parts, rest): (_, _, Vec<&Pattern>, _) = match pattern {
            Pattern::MatchValue(it) => {
                return Ok(vec![make.test(
                    make.value(subject),
                    Relation::Compare(Comparison::Eq),
                    self.expr(&it.value)?,
                )]);
            }
            Pattern::MatchSingleton(it) => {
                let literal = match it.value {
                    ast::Singleton::None => Literal::None,
                    flag => Literal::Bool(flag == ast::Singleton::True),
                };
                return Ok(vec![make.test(
                    make.value(subject),
                    Relation::Is { negated: false },
                    make.literal(literal),
                )]);
            }
            Pattern::MatchOr(it) => {
                let choices = it.patterns.iter().map(|choice| self.pattern(choice, subject, library));
                return Ok(vec![make.expr(ExprKind::Logical(Connective::Or, choices.collect::<Result<_>>()?))]);
            }
            Pattern::MatchAs(it) => {
                let inner = it.pattern.as_ref().map(|inner| self.pattern(inner, subject, library)).transpose()?;
                return Ok(inner.into_iter().chain(self.capture(it.name.as_ref(), subject)).collect());
            }
            Pattern::MatchStar(it) => return Ok(Vec::from_iter(self.capture(it.name.as_ref(), subject))),
            Pattern::MatchSequence(it) => {
                let star = it.patterns.iter().position(Pattern::is_match_star);
                let star = star.map_or(make.literal(Literal::None), |star| make.count(star));
                ("sequence", vec![make.count(it.patterns.len()), star], it.patterns.iter().collect(), None)
            }
            Pattern::MatchMapping(it) => {
                ("mapping", vec![make.tuple(self.exprs(&it.keys)?)], it.patterns.iter().collect(), it.rest.as_ref())
            }
            Pattern::MatchClass(it) => {
                let ast::PatternArguments { patterns, keywords, .. } = &it.arguments;
                let names = keywords.iter().map(|keyword| make.literal(Literal::Str(keyword.attr.as_str().into())));
                let arguments = vec![self.expr(&it.cls)?, make.count(patterns.len()), make.tuple(names.collect())];
                ("instance", arguments, patterns.iter().chain(keywords.iter().map(|it| &it.pattern)).collect(), None)
            }
        };
        let callee =
            make.expr(ExprKind::Attribute(make.expr(ExprKind::Variable(hidden(library))).into(), self.name(function)));
        let positional = [make.value(subject)].into_iter().chain(arguments).collect();
        let call =
            make.expr(ExprKind::Call(Box::new(Call { callee, positional, keywords: Vec::new(), is_plain: true })));
        let slot = self.scopes.function().new_slot();
        let mut tests = vec![make.test(
            make.assign(hidden(slot), call),
            Relation::Is { negated: true },
            make.literal(Literal::None),
        )];
        for (item, part) in parts.iter().enumerate() {
            tests.push(self.pattern(part, Subject { slot, item: Some(item) }, library)?);
        }
        tests.extend(self.capture(rest, Subject { slot, item: Some(parts.len()) }));
        Ok(tests)
    }

    /// The test that binds a name: `(name := subject,)`, which is true whatever the subject is.
    fn capture(&mut self, name: Option<&ast::Identifier>, subject: Subject) -> Option<Expr> {
        let make = Maker(span(name?));
        Some(make.tuple(vec![make.assign(self.variable(name?), make.value(subject))]))
    }
}
