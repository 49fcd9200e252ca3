//! Lowers statements and definitions.

use ruff_python_ast as ast;
use ruff_text_size::Ranged;

use super::expression::operator;
use super::scope::{Bindings, CLASS_VARIABLE, bound_name};
use super::*;

impl Lowering<'_> {
    pub(super) fn block(&mut self, body: &[ast::Stmt]) -> Result<Vec<Stmt>> {
        let lower = |stmt| self.nested(stmt, |this| Ok(Stmt { span: this.header(stmt), kind: this.statement(stmt)? }));
        body.iter().map(lower).collect()
    }

    /// The first line of a statement, after any decorators.
    fn header(&self, stmt: &ast::Stmt) -> Span {
        match stmt {
            ast::Stmt::FunctionDef(def) => span(&def.name),
            ast::Stmt::ClassDef(def) => span(&def.name),
            _ => {
                let whole = span(stmt);
                let line = self.source.text[whole.range()].lines().next().unwrap_or_default();
                Span { end: whole.start + line.len() as u32, ..whole }
            }
        }
    }

    fn statement(&mut self, stmt: &ast::Stmt) -> Result<StmtKind> {
        use ast::Stmt as S;
        self.scopes.function().cleans_up |= matches!(stmt, S::Try(_) | S::With(_));
        Ok(match stmt {
            S::Expr(s) if let ast::Expr::Yield(e) = &*s.value => self.yielding(e, None)?,
            S::Assign(s) if let (ast::Expr::Yield(e), [target]) = (&*s.value, &*s.targets) => {
                self.yielding(e, Some(target))?
            }
            S::Expr(s) if let ast::Expr::YieldFrom(e) = &*s.value => {
                self.make_generator(e)?;
                StmtKind::YieldFrom(self.expr(&e.value)?)
            }
            S::Expr(s) => StmtKind::Expr(self.expr(&s.value)?),
            S::Assign(s) => StmtKind::Assign { targets: self.exprs(&s.targets)?, value: self.expr(&s.value)? },
            S::AnnAssign(s) => StmtKind::Annotated {
                target: self.expr(&s.target)?,
                annotation: self.expr(&s.annotation)?,
                value: self.optional(&s.value)?,
            },
            S::AugAssign(s) => {
                StmtKind::Augmented { target: self.expr(&s.target)?, op: operator(s.op), value: self.expr(&s.value)? }
            }
            S::Delete(s) => StmtKind::Delete(self.exprs(&s.targets)?),
            S::If(s) => self.branch(&s.test, &s.body, &s.elif_else_clauses)?,
            S::While(s) => StmtKind::While {
                test: self.expr(&s.test)?,
                body: self.loop_body(&s.body)?,
                otherwise: self.block(&s.orelse)?,
            },
            S::For(s) if !s.is_async => StmtKind::For {
                target: self.expr(&s.target)?,
                iterable: self.expr(&s.iter)?,
                body: self.loop_body(&s.body)?,
                otherwise: self.block(&s.orelse)?,
            },
            S::Break(_) | S::Continue(_) if *self.scopes.open_loops() == 0 => {
                return Err(self.error(stmt, "this statement must be inside a loop"));
            }
            S::Break(_) => StmtKind::Break,
            S::Continue(_) => StmtKind::Continue,
            S::Pass(_) | S::Global(_) => StmtKind::Pass,
            S::Nonlocal(s) => {
                if let Some(name) = s.names.iter().find(|name| matches!(self.variable(name).slot, Slot::Global(_))) {
                    return Err(self.error(name, format!("no enclosing function has a variable `{name}`")));
                }
                StmtKind::Pass
            }
            S::Return(_) if !self.scopes.in_function_body() => {
                return Err(self.error(stmt, "`return` must be inside a function"));
            }
            S::Return(s) => StmtKind::Return(self.optional(&s.value)?),
            S::Raise(s) => {
                StmtKind::Raise { exception: self.optional(&s.exc)?, cause: self.optional(&s.cause)?.map(Box::new) }
            }
            S::Assert(s) => StmtKind::Assert { test: self.expr(&s.test)?, message: self.optional(&s.msg)? },
            S::Try(s) if !s.is_star => StmtKind::Try(Box::new(Try {
                body: self.block(&s.body)?,
                handlers: s.handlers.iter().map(|handler| self.handler(handler)).collect::<Result<_>>()?,
                otherwise: self.block(&s.orelse)?,
                finally: self.block(&s.finalbody)?,
            })),
            S::With(s) if !s.is_async => self.with(&s.items, &s.body)?,
            S::FunctionDef(s) if !s.is_async => StmtKind::Def {
                target: self.variable(&s.name),
                decorators: self.exprs(s.decorator_list.iter().map(|decorator| &decorator.expression))?,
                function: self.def(s)?,
            },
            S::ClassDef(s) => StmtKind::Class {
                target: self.variable(&s.name),
                decorators: self.exprs(s.decorator_list.iter().map(|decorator| &decorator.expression))?,
                class: self.class(s)?,
            },
            S::Import(s) => StmtKind::Import(s.names.iter().map(|alias| self.import(alias)).collect()),
            S::ImportFrom(s) => StmtKind::ImportFrom {
                module: self.name(s.module.as_deref().unwrap_or_default()),
                level: s.level,
                names: (s.names.iter().filter(|alias| alias.name.as_str() != "*"))
                    .map(|alias| (self.name(&alias.name), self.variable(bound_name(alias))))
                    .collect(),
            },
            S::For(_) | S::With(_) | S::FunctionDef(_) => return self.unsupported(stmt, "`async`"),
            S::Try(_) => return self.unsupported(stmt, "`except*`"),
            S::Match(s) => self.matching(s)?,
            S::TypeAlias(_) => return self.unsupported(stmt, "`type` statements"),
            S::IpyEscapeCommand(_) => return self.unsupported(stmt, "IPython commands"),
        })
    }

    fn yielding(&mut self, expr: &ast::ExprYield, target: Option<&ast::Expr>) -> Result<StmtKind> {
        self.make_generator(expr)?;
        Ok(StmtKind::Yield {
            target: target.map(|target| self.expr(target)).transpose()?,
            value: self.optional(&expr.value)?,
        })
    }

    fn make_generator(&mut self, node: impl Ranged) -> Result<()> {
        if !self.scopes.in_function_body() {
            return Err(self.error(node, "`yield` must be inside a function"));
        }
        self.scopes.function().is_generator = true;
        Ok(())
    }

    fn loop_body(&mut self, body: &[ast::Stmt]) -> Result<Vec<Stmt>> {
        *self.scopes.open_loops() += 1;
        let body = self.block(body)?;
        *self.scopes.open_loops() -= 1;
        Ok(body)
    }

    /// An `elif` becomes an `if` inside the `else`.
    fn branch(&mut self, test: &ast::Expr, then: &[ast::Stmt], rest: &[ast::ElifElseClause]) -> Result<StmtKind> {
        let (test, then) = (self.expr(test)?, self.block(then)?);
        let otherwise = match rest {
            [] => Vec::new(),
            [ast::ElifElseClause { test: None, body, .. }, ..] => self.block(body)?,
            [ast::ElifElseClause { test: Some(test), body, .. }, rest @ ..] => {
                vec![Stmt { span: span(test), kind: self.nested(test, |this| this.branch(test, body, rest))? }]
            }
        };
        Ok(StmtKind::If { test, then, otherwise })
    }

    /// Several managers become nested statements.
    fn with(&mut self, items: &[ast::WithItem], body: &[ast::Stmt]) -> Result<StmtKind> {
        let (manager, target) = (self.expr(&items[0].context_expr)?, self.optional(&items[0].optional_vars)?);
        let body = match items.get(1) {
            None => self.block(body)?,
            Some(next) => {
                vec![Stmt { span: span(next), kind: self.nested(next, |this| this.with(&items[1..], body))? }]
            }
        };
        Ok(StmtKind::With { manager, target, body })
    }

    fn handler(&mut self, ast::ExceptHandler::ExceptHandler(handler): &ast::ExceptHandler) -> Result<Handler> {
        Ok(Handler {
            class: self.optional(&handler.type_)?,
            target: handler.name.as_ref().map(|name| self.variable(name)),
            body: self.block(&handler.body)?,
        })
    }

    fn import(&mut self, alias: &ast::Alias) -> Import {
        let target = self.variable(bound_name(alias));
        Import { module: self.name(&alias.name), target, binds_root: alias.asname.is_none() }
    }

    fn def(&mut self, def: &ast::StmtFunctionDef) -> Result<FunctionDef> {
        let is_static = |decorator: &ast::Decorator| &self.source.text[decorator.expression.range()] == "staticmethod";
        let role = match def.decorator_list.iter().any(is_static) {
            true => Role::StaticMethod,
            false if self.scopes.in_class_body() => Role::Method,
            false => Role::Function,
        };
        let is_kernel_code = def.decorator_list.iter().any(|decorator| {
            let name = self.source.text[decorator.expression.range()].rsplit('.').next();
            matches!(name, Some("kernel" | "func" | "real_func"))
        });
        let returns = self.optional(&def.returns)?.map(Box::new);
        let code = self.function(&def.name, Some(&def.parameters), Bindings::of_body(&def.body), |this| {
            this.scopes.function().role = role;
            this.scopes.function().is_kernel_code = is_kernel_code;
            this.block(&def.body)
        })?;
        Ok(FunctionDef { code, returns })
    }

    pub(super) fn function(
        &mut self,
        name: &str,
        parameters: Option<&ast::Parameters>,
        bindings: Bindings,
        body: impl FnOnce(&mut Self) -> Result<Vec<Stmt>>,
    ) -> Result<Arc<Code>> {
        if let Some(parameters) = parameters.filter(|parameters| parameters.len() > limits::PARAMETERS) {
            return Err(self.error(parameters, format!("a function has at most {} parameters", limits::PARAMETERS)));
        }
        let lowered = parameters.map_or(Ok(Vec::new()), |parameters| self.parameters(parameters))?;
        self.scopes.enter_function();
        for parameter in parameters.into_iter().flatten() {
            if self.scopes.is_declared(parameter.name()) {
                return Err(self.error(parameter.range(), format!("two parameters are named `{}`", parameter.name())));
            }
            self.scopes.declare(parameter.name().as_str().into());
        }
        self.scopes.declare_all(bindings);
        let (body, name) = (self.inside(&format!("{name}.<locals>."), body)?, self.name(name));
        Ok(self.finish_code(Some(name), lowered, body))
    }

    fn parameters(&mut self, all: &ast::Parameters) -> Result<Vec<Parameter>> {
        use ParameterKind::*;
        let groups = [
            (PositionalOnly, all.posonlyargs.len()),
            (Ordinary, all.args.len()),
            (ExtraPositional, all.vararg.iter().len()),
            (KeywordOnly, all.kwonlyargs.len()),
            (ExtraKeywords, all.kwarg.iter().len()),
        ];
        let kinds = groups.into_iter().flat_map(|(kind, count)| std::iter::repeat_n(kind, count));
        let lower = |(parameter, kind): (ast::AnyParameterRef, _)| {
            Ok(Parameter {
                name: self.identifier(parameter.name()),
                span: span(parameter.range()),
                kind,
                default: parameter.default().map(|default| self.expr(default)).transpose()?,
                annotation: parameter.annotation().map(|annotation| self.expr(annotation)).transpose()?,
            })
        };
        all.iter().zip(kinds).map(lower).collect()
    }

    fn class(&mut self, def: &ast::StmtClassDef) -> Result<ClassDef> {
        if let Some(keyword) = def.keywords().first() {
            return self.unsupported(keyword, "metaclasses and other class keywords");
        }
        let bases = self.exprs(def.bases())?;
        self.scopes.enter_block(false);
        let class_slot = self.scopes.declare(CLASS_VARIABLE.into());
        self.scopes.enter_block(true);
        let name = self.name(&def.name);
        let outer = self.scopes.class.replace(name.clone());
        self.scopes.declare_all(Bindings::of_body(&def.body));
        let body = self.inside(&format!("{name}."), |this| this.block(&def.body))?;
        self.scopes.class = outer;
        let members = self.scopes.leave_block();
        self.scopes.leave_block();
        Ok(ClassDef { qualified_name: self.qualified(&name), name, bases, body, members, class_slot })
    }
}
