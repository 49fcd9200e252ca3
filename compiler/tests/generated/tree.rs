//! A small language of `i32` kernels, and a generator for it.

use fajin_compiler::{BinaryOp, CompareOp};
use fastrand::Rng;

pub const LOCALS: usize = 4;
/// Of the table and of the bins.
pub const COLUMNS: i32 = 40;

/// `for i, j in ndrange(rows, columns): body`
#[derive(Debug)]
pub struct Kernel {
    pub rows: i32,
    pub columns: i32,
    pub rows_are_static: bool,
    pub parallel: bool,
    pub argument: i32,
    pub body: Vec<Statement>,
}

#[derive(Debug)]
pub enum Expression {
    Constant(i32),
    Argument,
    /// `i`, `j`, and then the indices of the enclosing loops.
    Index(usize),
    Local(usize),
    Binary(BinaryOp, Box<[Expression; 2]>),
    Compare(CompareOp, Box<[Expression; 2]>),
    /// May be out of range.
    Table(Box<[Expression; 2]>),
    OwnCell,
}

#[derive(Debug)]
pub enum Statement {
    Assign(usize, Expression),
    AddToOwnCell(Expression),
    AddToBin(Expression, Expression),
    AddToTotal(Expression),
    Print(Expression),
    Push(Expression),
    /// Into a local, unless the tape is empty.
    Pop(usize),
    If(Expression, Vec<Statement>, Vec<Statement>),
    Block(Vec<Statement>),
    /// Both bounds are taken modulo 5. It has two labels: `break` and then `continue`.
    For(Expression, Expression, Vec<Statement>),
    /// Also ends after five rounds. It has two labels.
    While(Expression, Vec<Statement>),
    /// Label 0 is the `continue` of the outermost loop.
    Exit(usize),
}

#[derive(Clone, Copy)]
struct Scope {
    indices: usize,
    labels: usize,
    depth: u32,
}

impl Kernel {
    pub fn generate(seed: u64) -> Self {
        let rng = &mut Rng::with_seed(seed);
        let mut body = statements(rng, Scope { indices: 2, labels: 1, depth: 4 });
        body.extend((0..LOCALS / 2).map(Statement::Pop));
        body.extend((0..LOCALS).map(|local| Statement::AddToOwnCell(Expression::Local(local))));
        let columns = rng.choice([1, 3, 7, 16, 33, COLUMNS, 150, 300]).unwrap();
        Self {
            rows: rng.i32(1..=(600 / columns).min(14)),
            columns,
            rows_are_static: rng.bool(),
            parallel: rng.u8(..8) > 0,
            argument: rng.i32(-3..9),
            body,
        }
    }
}

fn statements(rng: &mut Rng, scope: Scope) -> Vec<Statement> {
    let mut list: Vec<_> = (0..rng.usize(..=scope.depth as usize + 1)).map(|_| statement(rng, scope)).collect();
    if scope.depth < 4 && rng.u8(..4) == 0 {
        list.push(Statement::Exit(rng.usize(..scope.labels)));
    }
    list
}

fn statement(rng: &mut Rng, scope: Scope) -> Statement {
    let inner = |indices, labels| Scope {
        indices: scope.indices + indices,
        labels: scope.labels + labels,
        depth: scope.depth - 1,
    };
    let value = |rng: &mut Rng| expression(rng, scope, 2);
    match rng.u8(..if scope.depth == 0 { 12 } else { 21 }) {
        0..5 => Statement::Assign(rng.usize(..LOCALS), value(rng)),
        5 => Statement::AddToOwnCell(value(rng)),
        6 => Statement::AddToBin(value(rng), value(rng)),
        7 => Statement::AddToTotal(value(rng)),
        8 => Statement::Print(value(rng)),
        9 | 10 => Statement::Push(value(rng)),
        11 => Statement::Pop(rng.usize(..LOCALS)),
        12..16 => Statement::If(
            condition(rng, scope),
            statements(rng, inner(0, 0)),
            if rng.bool() { statements(rng, inner(0, 0)) } else { vec![] },
        ),
        16 => Statement::If(condition(rng, scope), vec![Statement::Exit(rng.usize(..scope.labels))], vec![]),
        17 => Statement::Block(statements(rng, inner(0, 1))),
        18 | 19 => Statement::For(expression(rng, scope, 0), value(rng), statements(rng, inner(1, 2))),
        _ => Statement::While(condition(rng, scope), statements(rng, inner(0, 2))),
    }
}

fn condition(rng: &mut Rng, scope: Scope) -> Expression {
    use CompareOp::*;
    Expression::Compare(
        rng.choice([Eq, Ne, Ne, Lt, Le, Gt, Ge]).unwrap(),
        Box::new([expression(rng, scope, 1), expression(rng, scope, 0)]),
    )
}

fn expression(rng: &mut Rng, scope: Scope, depth: u32) -> Expression {
    use BinaryOp::*;
    let pair = |rng: &mut Rng| Box::new([expression(rng, scope, depth - 1), expression(rng, scope, depth - 1)]);
    match rng.u8(..if depth == 0 { 9 } else { 19 }) {
        0 | 1 => Expression::Constant(if rng.u8(..12) == 0 {
            rng.choice([i32::MIN, i32::MAX, 1 << 30]).unwrap()
        } else {
            rng.i32(-4..9)
        }),
        2 => Expression::Argument,
        3..6 => Expression::Index(rng.usize(..scope.indices)),
        6..9 => Expression::Local(rng.usize(..LOCALS)),
        9..14 => Expression::Binary(
            rng.choice([Add, Add, Sub, Mul, Min, Max, And, Or, Xor, Shl, Shr, LogicalShr]).unwrap(),
            pair(rng),
        ),
        14 | 15 => {
            let divisor = rng.choice([1, 2, 3, 5, 7, 8, COLUMNS, 641, i32::MAX, -3]).unwrap();
            let operands = Box::new([expression(rng, scope, depth - 1), Expression::Constant(divisor)]);
            Expression::Binary(rng.choice([Div, Rem, FloorDiv, Mod, Mod]).unwrap(), operands)
        }
        16 => Expression::Table(pair(rng)),
        17 => Expression::OwnCell,
        _ => condition(rng, scope),
    }
}
