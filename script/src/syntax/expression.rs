//! Lowers expressions.

use num_bigint::BigInt;
use num_traits::Num;
use ruff_python_ast as ast;

use super::scope::{Bindings, CLASS_VARIABLE};
use super::*;

const LEVELS_PER_CHECK: u32 = 6;

impl<'a> Lowering<'a> {
    pub(super) fn expr(&mut self, expr: &ast::Expr) -> Result<Expr> {
        self.nested(expr, |this| Ok(Expr::new(span(expr), this.depth % LEVELS_PER_CHECK == 0, this.expr_kind(expr)?)))
    }

    pub(super) fn exprs<'t>(&mut self, exprs: impl IntoIterator<Item = &'t ast::Expr>) -> Result<Vec<Expr>> {
        exprs.into_iter().map(|expr| self.expr(expr)).collect()
    }

    pub(super) fn optional(&mut self, expr: &Option<Box<ast::Expr>>) -> Result<Option<Expr>> {
        expr.as_ref().map(|expr| self.expr(expr)).transpose()
    }

    fn boxed(&mut self, expr: &ast::Expr) -> Result<Box<Expr>> {
        self.expr(expr).map(Box::new)
    }

    fn expr_kind(&mut self, expr: &ast::Expr) -> Result<ExprKind> {
        use ast::Expr as E;
        Ok(match expr {
            E::NoneLiteral(_) => ExprKind::Literal(Literal::None),
            E::EllipsisLiteral(_) => ExprKind::Literal(Literal::Ellipsis),
            E::BooleanLiteral(e) => ExprKind::Literal(Literal::Bool(e.value)),
            E::NumberLiteral(e) => ExprKind::Literal(self.number(e)?),
            E::StringLiteral(e) => ExprKind::Literal(Literal::Str(e.value.to_str().into())),
            E::FString(e) => ExprKind::FString(self.f_string(e)?),
            E::Name(e) => ExprKind::Variable(self.variable(&e.id)),
            E::Attribute(e) => ExprKind::Attribute(self.boxed(&e.value)?, self.identifier(&e.attr)),
            E::Subscript(e) => ExprKind::Subscript(self.boxed(&e.value)?, self.boxed(&e.slice)?),
            E::Slice(e) => {
                ExprKind::Slice(Box::new([self.optional(&e.lower)?, self.optional(&e.upper)?, self.optional(&e.step)?]))
            }
            E::Call(e) => ExprKind::Call(Box::new(self.call(e)?)),
            E::UnaryOp(e) => match (e.op, self.boxed(&e.operand)?) {
                (ast::UnaryOp::Not, operand) => ExprKind::Not(operand),
                (ast::UnaryOp::UAdd, operand) => ExprKind::Unary(UnaryOperator::Plus, operand),
                (ast::UnaryOp::USub, operand) => ExprKind::Unary(UnaryOperator::Minus, operand),
                (ast::UnaryOp::Invert, operand) => ExprKind::Unary(UnaryOperator::Invert, operand),
            },
            E::BinOp(e) => ExprKind::Binary(operator(e.op), self.boxed(&e.left)?, self.boxed(&e.right)?),
            E::BoolOp(e) if e.op.is_and() => ExprKind::Logical(Connective::And, self.exprs(&e.values)?),
            E::BoolOp(e) => ExprKind::Logical(Connective::Or, self.exprs(&e.values)?),
            E::Compare(e) => {
                let relations = e.ops.iter().copied().map(relation);
                ExprKind::Compare(self.boxed(&e.left)?, relations.zip(self.exprs(&e.comparators)?).collect())
            }
            E::If(e) => ExprKind::Conditional {
                test: self.boxed(&e.test)?,
                then: self.boxed(&e.body)?,
                otherwise: self.boxed(&e.orelse)?,
            },
            E::Named(e) => ExprKind::Walrus(self.boxed(&e.target)?, self.boxed(&e.value)?),
            E::Starred(e) => ExprKind::Starred(self.boxed(&e.value)?),
            E::Tuple(e) => ExprKind::Collection(Collection::Tuple, self.exprs(&e.elts)?),
            E::List(e) => ExprKind::Collection(Collection::List, self.exprs(&e.elts)?),
            E::Set(e) => ExprKind::Collection(Collection::Set, self.exprs(&e.elts)?),
            E::Dict(e) => {
                let entry = |item: &ast::DictItem| {
                    Ok((item.key.as_ref().map(|key| self.expr(key)).transpose()?, self.expr(&item.value)?))
                };
                ExprKind::Dict(e.items.iter().map(entry).collect::<Result<_>>()?)
            }
            E::ListComp(e) => self.eager(Collection::List, &e.generators, |this| this.expr(&e.elt))?,
            E::SetComp(e) => self.eager(Collection::Set, &e.generators, |this| this.expr(&e.elt))?,
            E::DictComp(e) => self.eager(Collection::Dict, &e.generators, |this| {
                let Some(key) = &e.key else { return this.unsupported(expr, "`**` in a comprehension") };
                let pair = this.exprs([&**key, &*e.value])?;
                Ok(Expr::new(span(expr), true, ExprKind::Collection(Collection::Tuple, pair)))
            })?,
            E::Generator(e) => {
                let comprehension =
                    self.comprehension(&e.generators, Scopes::enter_function, |this| this.expr(&e.elt))?;
                let name = self.name("<generator>");
                ExprKind::Generator(self.finish_code(Some(name), Vec::new(), Vec::new()), Arc::new(comprehension))
            }
            E::Lambda(e) => {
                let code = self.function("<lambda>", e.parameters.as_deref(), Bindings::of_expr(&e.body), |this| {
                    Ok(vec![Stmt { span: span(&*e.body), kind: StmtKind::Return(Some(this.expr(&e.body)?)) }])
                })?;
                ExprKind::Lambda(FunctionDef { code, returns: None })
            }
            E::Yield(_) | E::YieldFrom(_) => return self.unsupported(expr, "`yield` inside a larger expression"),
            E::Await(_) => return self.unsupported(expr, "`await`"),
            E::BytesLiteral(e) => ExprKind::Literal(Literal::Bytes(e.value.bytes().collect())),
            E::TString(_) => return self.unsupported(expr, "template strings"),
            E::IpyEscapeCommand(_) => return self.unsupported(expr, "IPython commands"),
        })
    }

    fn number(&self, literal: &ast::ExprNumberLiteral) -> Result<Literal> {
        match &literal.value {
            ast::Number::Float(value) => Ok(Literal::Float(*value)),
            ast::Number::Complex { imag, .. } => Ok(Literal::Imaginary(*imag)),
            ast::Number::Int(int) => int.as_i64().map(Literal::Int).map_or_else(|| self.big_int(literal), Ok),
        }
    }

    fn big_int(&self, literal: &ast::ExprNumberLiteral) -> Result<Literal> {
        let text = self.source.text[span(literal).range()].to_ascii_lowercase();
        let prefixed =
            [("0x", 16), ("0o", 8), ("0b", 2)].map(|(prefix, radix)| Some((text.strip_prefix(prefix)?, radix)));
        let (digits, radix) = prefixed.into_iter().flatten().next().unwrap_or((&text, 10));
        limits::check_digits(digits, radix).map_err(|error| self.error(literal, error.message()))?;
        let value = BigInt::from_str_radix(digits.trim_start_matches('_'), radix);
        Ok(Literal::BigInt(Arc::new(value.map_err(|error| self.error(literal, error.to_string()))?)))
    }

    fn call(&mut self, call: &ast::ExprCall) -> Result<Call> {
        let callee = self.expr(&call.func)?;
        let mut positional = self.exprs(&call.arguments.args)?;
        if positional.is_empty() && call.func.as_name_expr().is_some_and(|name| name.id == "super") {
            // `super()` means `super(__class__, first_parameter)`.
            let variables = [self.variable(CLASS_VARIABLE), Variable { name: self.name("self"), slot: Slot::Local(0) }];
            positional.extend(variables.map(|variable| Expr::new(callee.span, false, ExprKind::Variable(variable))));
        }
        let keyword =
            |keyword: &ast::Keyword| Ok((keyword.arg.as_ref().map(|name| self.name(name)), self.expr(&keyword.value)?));
        let keywords: Vec<_> = call.arguments.keywords.iter().map(keyword).collect::<Result<_>>()?;
        let is_plain = keywords.is_empty() && !positional.iter().any(Expr::is_starred);
        Ok(Call { callee, positional, keywords, is_plain })
    }

    fn eager(
        &mut self,
        collection: Collection,
        clauses: &[ast::Comprehension],
        element: impl FnOnce(&mut Self) -> Result<Expr>,
    ) -> Result<ExprKind> {
        let comprehension = self.comprehension(clauses, |scopes| scopes.enter_block(false), element)?;
        let slots = self.scopes.leave_block().into_iter().map(|(_, slot)| slot).collect();
        Ok(ExprKind::Comprehension(collection, Box::new(Comprehension { slots, ..comprehension })))
    }

    /// The first iterable is resolved outside the scope that `enter` opens. The caller closes that scope.
    fn comprehension(
        &mut self,
        clauses: &[ast::Comprehension],
        enter: impl FnOnce(&mut Scopes<'a>),
        element: impl FnOnce(&mut Self) -> Result<Expr>,
    ) -> Result<Comprehension> {
        let mut first = Some(self.expr(&clauses[0].iter)?);
        enter(&mut self.scopes);
        for clause in clauses {
            self.scopes.declare_all(Bindings::of_expr(&clause.target));
        }
        let lower = |clause: &ast::Comprehension| {
            if clause.is_async {
                return self.unsupported(clause, "`async`");
            }
            let iterable = first.take().map_or_else(|| self.expr(&clause.iter), Ok)?;
            Ok(Clause { target: self.expr(&clause.target)?, iterable, conditions: self.exprs(&clause.ifs)? })
        };
        Ok(Comprehension {
            clauses: clauses.iter().map(lower).collect::<Result<_>>()?,
            element: element(self)?,
            slots: Vec::new(),
        })
    }

    fn f_string(&mut self, string: &ast::ExprFString) -> Result<Vec<FStringPart>> {
        let mut parts = Vec::new();
        for part in &string.value {
            match part {
                ast::FStringPart::Literal(literal) => parts.push(FStringPart::Text(literal.value.clone())),
                ast::FStringPart::FString(string) => parts.extend(self.f_string_parts(&string.elements)?),
            }
        }
        Ok(parts)
    }

    fn f_string_parts(&mut self, elements: &ast::InterpolatedStringElements) -> Result<Vec<FStringPart>> {
        let mut parts = Vec::new();
        for element in elements {
            match element {
                ast::InterpolatedStringElement::Literal(literal) => {
                    parts.push(FStringPart::Text(literal.value.clone()))
                }
                ast::InterpolatedStringElement::Interpolation(field) => {
                    let spec =
                        field.format_spec.as_ref().map(|spec| self.f_string_parts(&spec.elements)).transpose()?;
                    let mut conversion = field.conversion.to_char();
                    if let Some(echo) = &field.debug_text {
                        parts.push(FStringPart::Text(echo.as_str().into()));
                        conversion = conversion.or(spec.is_none().then_some('r'));
                    }
                    let value = self.expr(&field.expression)?;
                    parts.push(FStringPart::Field { value, conversion, spec: spec.unwrap_or_default() });
                }
            }
        }
        Ok(parts)
    }
}

pub(super) fn operator(op: ast::Operator) -> Operator {
    match op {
        ast::Operator::Add => Operator::Add,
        ast::Operator::Sub => Operator::Sub,
        ast::Operator::Mult => Operator::Mul,
        ast::Operator::MatMult => Operator::MatMul,
        ast::Operator::Div => Operator::Div,
        ast::Operator::FloorDiv => Operator::FloorDiv,
        ast::Operator::Mod => Operator::Mod,
        ast::Operator::Pow => Operator::Pow,
        ast::Operator::LShift => Operator::Shl,
        ast::Operator::RShift => Operator::Shr,
        ast::Operator::BitAnd => Operator::And,
        ast::Operator::BitOr => Operator::Or,
        ast::Operator::BitXor => Operator::Xor,
    }
}

fn relation(op: ast::CmpOp) -> Relation {
    match op {
        ast::CmpOp::Eq => Relation::Compare(Comparison::Eq),
        ast::CmpOp::NotEq => Relation::Compare(Comparison::Ne),
        ast::CmpOp::Lt => Relation::Compare(Comparison::Lt),
        ast::CmpOp::LtE => Relation::Compare(Comparison::Le),
        ast::CmpOp::Gt => Relation::Compare(Comparison::Gt),
        ast::CmpOp::GtE => Relation::Compare(Comparison::Ge),
        ast::CmpOp::Is => Relation::Is { negated: false },
        ast::CmpOp::IsNot => Relation::Is { negated: true },
        ast::CmpOp::In => Relation::In { negated: false },
        ast::CmpOp::NotIn => Relation::In { negated: true },
    }
}
