//! The syntax tree that both scopes walk.

use std::sync::Arc;
use std::sync::atomic::AtomicU64;

use num_bigint::BigInt;

use crate::Error;
use crate::source::{Location, Name, Source, Span, name_hash};
use crate::string::Str;

/// The body of a module, function, lambda or generator expression: what runs in one frame.
pub struct Code {
    /// None for a module.
    pub name: Option<Name>,
    pub qualified_name: Name,
    pub source: Arc<Source>,
    /// Parameter `n` lives in slot `n`.
    pub parameters: Vec<Parameter>,
    /// Whether one positional argument for each parameter is a whole call.
    pub has_plain_parameters: bool,
    pub slot_count: u32,
    pub is_generator: bool,
    /// Whether it has a `try` or a `with`.
    pub cleans_up: bool,
    pub role: Role,
    pub captures: Vec<Capture>,
    pub body: Vec<Stmt>,
}

impl Code {
    pub fn docstring(&self) -> Option<Str> {
        docstring(&self.body)
    }

    /// An error that has no place yet is about all of it, and is shown at its start.
    pub(crate) fn with_start(&self, error: Error) -> Error {
        if error.trace().is_empty() { error.with_trace(Vec::from_iter(self.start())) } else { error }
    }

    pub(crate) fn is_constructor(&self) -> bool {
        matches!(self.name.as_deref(), Some("__init__" | "__post_init__"))
    }

    /// Its first parameter or statement, for an error that is about all of it.
    pub fn start(&self) -> Option<Location> {
        let first = self.parameters.first().map(|first| first.span).or(self.body.first().map(|first| first.span));
        first.map(|span| self.locate(span))
    }

    pub fn locate(&self, span: Span) -> Location {
        Location { source: self.source.clone(), span, function: self.name.clone() }
    }
}

pub fn docstring(body: &[Stmt]) -> Option<Str> {
    match &body.first()?.kind {
        StmtKind::Expr(Expr { kind: ExprKind::Literal(Literal::Str(text)), .. }) => Some(text.clone()),
        _ => None,
    }
}

/// What a `def` is, as far as its text shows.
#[derive(Clone, Copy, Default)]
pub enum Role {
    #[default]
    Function,
    Method,
    StaticMethod,
}

/// A slot that is shared with the enclosing function.
pub struct Capture {
    pub name: Name,
    pub outer: u32,
    pub inner: u32,
}

/// The default and the annotation belong to the scope around the function.
pub struct Parameter {
    pub name: Name,
    pub span: Span,
    pub kind: ParameterKind,
    pub default: Option<Expr>,
    pub annotation: Option<Expr>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ParameterKind {
    PositionalOnly,
    Ordinary,
    /// `*args`
    ExtraPositional,
    KeywordOnly,
    /// `**kwargs`
    ExtraKeywords,
}

pub struct Variable {
    pub name: Name,
    pub slot: Slot,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Slot {
    Local(u32),
    /// A local of a class body, which reads the global of its name until it is assigned.
    Member(u32),
    Global(u32),
}

pub struct Stmt {
    /// For a compound statement, its header.
    pub span: Span,
    pub kind: StmtKind,
}

#[repr(u8)]
pub enum StmtKind {
    Expr(Expr),
    Assign {
        targets: Vec<Expr>,
        value: Expr,
    },
    Annotated {
        target: Expr,
        annotation: Expr,
        value: Option<Expr>,
    },
    Augmented {
        target: Expr,
        op: Operator,
        value: Expr,
    },
    Delete(Vec<Expr>),
    If {
        test: Expr,
        then: Vec<Stmt>,
        otherwise: Vec<Stmt>,
    },
    While {
        test: Expr,
        body: Vec<Stmt>,
        otherwise: Vec<Stmt>,
    },
    For {
        target: Expr,
        iterable: Expr,
        body: Vec<Stmt>,
        otherwise: Vec<Stmt>,
    },
    Break,
    Continue,
    Pass,
    Return(Option<Expr>),
    /// `target = yield value`
    Yield {
        target: Option<Expr>,
        value: Option<Expr>,
    },
    YieldFrom(Expr),
    Raise {
        exception: Option<Expr>,
        cause: Option<Box<Expr>>,
    },
    Assert {
        test: Expr,
        message: Option<Expr>,
    },
    Try(Box<Try>),
    With {
        manager: Expr,
        target: Option<Expr>,
        body: Vec<Stmt>,
    },
    Def {
        target: Variable,
        decorators: Vec<Expr>,
        function: FunctionDef,
    },
    Class {
        target: Variable,
        decorators: Vec<Expr>,
        class: ClassDef,
    },
    Import(Vec<Import>),
    /// No names means `*`. `level` counts leading dots.
    ImportFrom {
        module: Name,
        level: u32,
        names: Vec<(Name, Variable)>,
    },
}

pub struct Try {
    pub body: Vec<Stmt>,
    pub handlers: Vec<Handler>,
    pub otherwise: Vec<Stmt>,
    pub finally: Vec<Stmt>,
}

pub struct Handler {
    pub class: Option<Expr>,
    pub target: Option<Variable>,
    pub body: Vec<Stmt>,
}

pub struct FunctionDef {
    pub code: Arc<Code>,
    pub returns: Option<Box<Expr>>,
}

/// A class body runs in the frame around it, in slots of its own.
pub struct ClassDef {
    pub name: Name,
    pub qualified_name: Name,
    pub bases: Vec<Expr>,
    pub body: Vec<Stmt>,
    pub members: Vec<(Name, u32)>,
    /// Holds the finished class, for `super()`.
    pub class_slot: u32,
}

pub struct Import {
    pub module: Name,
    pub target: Variable,
    /// `import a.b` binds `a`, and `import a.b as c` binds `a.b`.
    pub binds_root: bool,
}

pub struct Expr {
    pub span: Span,
    /// Set for one level of nesting in a few, unless it has no parts.
    pub checks_stack: bool,
    /// Whether it has only numbers, variables, their attributes and items, and a few levels of operators and calls on them.
    pub is_arithmetic: bool,
    /// For an attribute.
    pub name_hash: u16,
    /// Where the evaluator last found its name, or zero.
    pub hint: AtomicU64,
    pub kind: ExprKind,
}

impl Expr {
    pub(super) fn new(span: Span, checks_stack: bool, kind: ExprKind) -> Self {
        /// Bounds both the recursion and the work that is wasted on operands that turn out to be no numbers.
        const MOST_LEVELS: u32 = 8;
        let checks_stack = checks_stack && !matches!(kind, ExprKind::Variable(_) | ExprKind::Literal(_));
        let name_hash = if let ExprKind::Attribute(_, name) = &kind { name_hash(name) } else { 0 };
        Self { span, checks_stack, name_hash, is_arithmetic: kind.is_arithmetic(MOST_LEVELS), hint: 0.into(), kind }
    }

    #[inline]
    pub fn is_starred(&self) -> bool {
        matches!(self.kind, ExprKind::Starred(_))
    }
}

impl ExprKind {
    fn is_arithmetic(&self, levels: u32) -> bool {
        let holds_for = |part: &Expr| part.is_arithmetic && levels > 0 && part.kind.is_arithmetic(levels - 1);
        let is_variable = |owner: &Expr| matches!(owner.kind, Self::Variable(_));
        match self {
            Self::Literal(Literal::Int(_) | Literal::Float(_)) | Self::Variable(_) => true,
            Self::Attribute(owner, _) => is_variable(owner),
            Self::Subscript(owner, index) => is_variable(owner) && holds_for(index),
            Self::Unary(UnaryOperator::Minus, operand) => holds_for(operand),
            Self::Call(call) if let [only] = &call.positional[..] => {
                call.is_plain
                    && matches!(call.callee.kind, Self::Variable(_) | Self::Attribute(..))
                    && call.callee.is_arithmetic
                    && holds_for(only)
            }
            Self::Binary(_, left, right) => holds_for(left) && holds_for(right),
            _ => false,
        }
    }
}

#[repr(u8)]
pub enum ExprKind {
    Literal(Literal),
    Variable(Variable),
    Attribute(Box<Expr>, Name),
    Subscript(Box<Expr>, Box<Expr>),
    Slice(Box<[Option<Expr>; 3]>),
    Call(Box<Call>),
    Unary(UnaryOperator, Box<Expr>),
    Binary(Operator, Box<Expr>, Box<Expr>),
    Not(Box<Expr>),
    Logical(Connective, Vec<Expr>),
    Compare(Box<Expr>, Vec<(Relation, Expr)>),
    Conditional {
        test: Box<Expr>,
        then: Box<Expr>,
        otherwise: Box<Expr>,
    },
    Walrus(Box<Expr>, Box<Expr>),
    Starred(Box<Expr>),
    Collection(Collection, Vec<Expr>),
    /// An entry without a key is `**mapping`.
    Dict(Vec<(Option<Expr>, Expr)>),
    Comprehension(Collection, Box<Comprehension>),
    /// All but the first iterable is evaluated in a frame of the code, whose body is empty.
    Generator(Arc<Code>, Arc<Comprehension>),
    Lambda(FunctionDef),
    FString(Vec<FStringPart>),
}

#[repr(u8)]
pub enum Literal {
    None,
    Ellipsis,
    Bool(bool),
    Int(i64),
    BigInt(Arc<BigInt>),
    Float(f64),
    Imaginary(f64),
    Str(Str),
    Bytes(Arc<[u8]>),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Collection {
    Tuple,
    List,
    Set,
    /// Made from key and value pairs.
    Dict,
}

pub struct Call {
    pub callee: Expr,
    pub positional: Vec<Expr>,
    /// An entry without a name is `**mapping`.
    pub keywords: Vec<(Option<Name>, Expr)>,
    /// Whether it has no keywords and no stars.
    pub is_plain: bool,
}

pub struct Comprehension {
    pub element: Expr,
    pub clauses: Vec<Clause>,
    /// The slots of its own variables. Empty if it has a frame to itself.
    pub slots: Vec<u32>,
}

pub struct Clause {
    pub target: Expr,
    pub iterable: Expr,
    pub conditions: Vec<Expr>,
}

pub enum FStringPart {
    Text(Box<str>),
    Field { value: Expr, conversion: Option<char>, spec: Vec<FStringPart> },
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Connective {
    And,
    Or,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum UnaryOperator {
    Plus,
    Minus,
    Invert,
}

impl UnaryOperator {
    /// Its symbol and its special method.
    pub fn names(self) -> (&'static str, &'static str) {
        [("+", "__pos__"), ("-", "__neg__"), ("~", "__invert__")][self as usize]
    }
}

macro_rules! operators {
    ($($op:ident $symbol:literal $method:literal,)*) => {
        #[derive(Clone, Copy, PartialEq, Eq)]
        pub enum Operator {
            $($op,)*
        }

        impl Operator {
            pub const ALL: &[Self] = &[$(Self::$op,)*];

            pub fn symbol(self) -> &'static str {
                [$($symbol,)*][self as usize]
            }

            pub fn combines_sets(self) -> bool {
                matches!(self, Self::Or | Self::And | Self::Xor | Self::Sub)
            }

            /// Its special methods: plain, reflected and in place.
            pub fn methods(self) -> [&'static str; 3] {
                match self {
                    $(Self::$op => [concat!("__", $method, "__"), concat!("__r", $method, "__"), concat!("__i", $method, "__")],)*
                }
            }
        }
    };
}

operators! {
    Add "+" "add",
    Sub "-" "sub",
    Mul "*" "mul",
    MatMul "@" "matmul",
    Div "/" "truediv",
    FloorDiv "//" "floordiv",
    Mod "%" "mod",
    Pow "**" "pow",
    Shl "<<" "lshift",
    Shr ">>" "rshift",
    And "&" "and",
    Or "|" "or",
    Xor "^" "xor",
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Relation {
    Compare(Comparison),
    Is { negated: bool },
    In { negated: bool },
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Comparison {
    Eq,
    Ne,
    Lt,
    Le,
    Gt,
    Ge,
}

impl Comparison {
    pub fn symbol(self) -> &'static str {
        ["==", "!=", "<", "<=", ">", ">="][self as usize]
    }

    pub fn method(self) -> &'static str {
        ["__eq__", "__ne__", "__lt__", "__le__", "__gt__", "__ge__"][self as usize]
    }

    /// The comparison that gives the same answer with its operands swapped.
    pub fn mirrored(self) -> Self {
        [Self::Eq, Self::Ne, Self::Gt, Self::Ge, Self::Lt, Self::Le][self as usize]
    }

    /// Whether it holds for operands in this order. None is unordered, as NaN is.
    #[inline]
    pub fn holds(self, order: Option<std::cmp::Ordering>) -> bool {
        order.map_or(self == Self::Ne, |order| match self {
            Self::Eq => order.is_eq(),
            Self::Ne => order.is_ne(),
            Self::Lt => order.is_lt(),
            Self::Le => order.is_le(),
            Self::Gt => order.is_gt(),
            Self::Ge => order.is_ge(),
        })
    }
}
