//! Evaluates a generated kernel directly, one iteration after another.

use fajin_compiler::{BinaryOp, CompareOp};

use crate::tree::{COLUMNS, Expression, Kernel, LOCALS, Statement};

#[derive(Debug, Default, PartialEq)]
pub struct Outcome {
    pub output: Vec<i32>,
    pub bins: Vec<i32>,
    pub total: i32,
    pub printed: Vec<i32>,
}

pub fn table(row: i32, column: i32) -> i32 {
    if (0..12).contains(&row) && (0..COLUMNS).contains(&column) { (row * 31 + column * 17) % 23 - 7 } else { 0 }
}

pub fn run(kernel: &Kernel) -> Outcome {
    let mut outcome = Outcome { bins: vec![0; COLUMNS as usize], ..Outcome::default() };
    for n in 0..kernel.rows * kernel.columns {
        let indices = vec![n / kernel.columns, n % kernel.columns];
        let mut iteration = Iteration {
            argument: kernel.argument,
            indices,
            locals: [0, 1, 2, 3],
            own: 0,
            tape: vec![],
            outcome: &mut outcome,
        };
        let _ = iteration.block(&kernel.body, 0);
        let own = iteration.own;
        outcome.output.push(own);
    }
    outcome
}

struct Iteration<'a> {
    argument: i32,
    indices: Vec<i32>,
    locals: [i32; LOCALS],
    own: i32,
    tape: Vec<i32>,
    outcome: &'a mut Outcome,
}

/// An error is an exit to that label.
type Flow = Result<(), usize>;

fn catch(flow: Flow, label: usize) -> Flow {
    if flow == Err(label) { Ok(()) } else { flow }
}

fn add(cell: &mut i32, value: i32) {
    *cell = cell.wrapping_add(value);
}

impl Iteration<'_> {
    fn block(&mut self, body: &[Statement], label: usize) -> Flow {
        catch(body.iter().try_for_each(|statement| self.statement(statement, label + 1)), label)
    }

    fn statement(&mut self, statement: &Statement, labels: usize) -> Flow {
        match statement {
            Statement::Assign(local, value) => self.locals[*local] = self.value(value),
            Statement::AddToOwnCell(value) => self.own = self.own.wrapping_add(self.value(value)),
            Statement::AddToBin(bin, value) => {
                let (bin, value) = (self.value(bin), self.value(value));
                self.outcome.bins.get_mut(bin as usize).into_iter().for_each(|cell| add(cell, value));
            }
            Statement::AddToTotal(value) => self.outcome.total = self.outcome.total.wrapping_add(self.value(value)),
            Statement::Print(value) => self.outcome.printed.push(self.value(value)),
            Statement::Push(value) => self.tape.push(self.value(value)),
            Statement::Pop(local) => self.locals[*local] = self.tape.pop().unwrap_or(self.locals[*local]),
            Statement::If(condition, yes, no) => {
                return if self.value(condition) != 0 { yes } else { no }
                    .iter()
                    .try_for_each(|inner| self.statement(inner, labels));
            }
            Statement::Block(body) => return self.block(body, labels),
            Statement::For(start, end, body) => {
                let mut range = self.value(start).rem_euclid(5)..self.value(end).rem_euclid(5);
                let flow = range.try_for_each(|index| {
                    self.indices.push(index);
                    let flow = self.block(body, labels + 1);
                    self.indices.pop();
                    flow
                });
                return catch(flow, labels);
            }
            Statement::While(condition, body) => {
                let flow = (0..5).try_for_each(|_| {
                    if self.value(condition) != 0 { self.block(body, labels + 1) } else { Err(labels) }
                });
                return catch(flow, labels);
            }
            Statement::Exit(label) => return Err(*label),
        }
        Ok(())
    }

    fn value(&self, expression: &Expression) -> i32 {
        let both = |pair: &[Expression; 2]| (self.value(&pair[0]), self.value(&pair[1]));
        match expression {
            Expression::Constant(value) => *value,
            Expression::Argument => self.argument,
            Expression::Index(index) => self.indices[*index],
            Expression::Local(local) => self.locals[*local],
            Expression::OwnCell => self.own,
            Expression::Table(pair) => table(both(pair).0, both(pair).1),
            Expression::Binary(op, pair) => binary(*op, both(pair)),
            Expression::Compare(op, pair) => {
                let (a, b) = both(pair);
                i32::from(match op {
                    CompareOp::Eq => a == b,
                    CompareOp::Ne => a != b,
                    CompareOp::Lt => a < b,
                    CompareOp::Le => a <= b,
                    CompareOp::Gt => a > b,
                    CompareOp::Ge => a >= b,
                })
            }
        }
    }
}

fn binary(op: BinaryOp, (a, b): (i32, i32)) -> i32 {
    let floored = || (f64::from(a) / f64::from(b)).floor() as i32;
    match op {
        BinaryOp::Add => a.wrapping_add(b),
        BinaryOp::Sub => a.wrapping_sub(b),
        BinaryOp::Mul => a.wrapping_mul(b),
        BinaryOp::Div => a / b,
        BinaryOp::Rem => a % b,
        BinaryOp::FloorDiv => floored(),
        BinaryOp::Mod => a.wrapping_sub(floored().wrapping_mul(b)),
        BinaryOp::Min => a.min(b),
        BinaryOp::Max => a.max(b),
        BinaryOp::And => a & b,
        BinaryOp::Or => a | b,
        BinaryOp::Xor => a ^ b,
        BinaryOp::Shl => a.wrapping_shl(b as u32),
        BinaryOp::Shr => a.wrapping_shr(b as u32),
        BinaryOp::LogicalShr => (a as u32).wrapping_shr(b as u32) as i32,
        BinaryOp::Pow | BinaryOp::Atan2 | BinaryOp::DifferentiatedAs => unreachable!("it is not generated"),
    }
}
