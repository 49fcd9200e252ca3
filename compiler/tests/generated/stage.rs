//! Records a generated kernel as the front end would.

use std::slice;

use fajin_compiler::{BinaryOp, Builder, CompareOp, Element, Fields, Label, Local, Options, Staged, Value};
use fajin_vm::ScalarType::I32;
use fajin_vm::bytecode::AtomicOp;
use fajin_vm::storage::ScalarField;

use crate::tree::{Expression, Kernel, LOCALS, Statement};

pub struct Targets<'a> {
    pub output: &'a ScalarField,
    pub bins: &'a ScalarField,
    pub table: &'a ScalarField,
}

struct Stager<'a> {
    builder: Builder,
    fields: &'a Targets<'a>,
    argument: Value,
    total: Local,
    top: Local,
    locals: Vec<Local>,
    indices: Vec<Value>,
    labels: Vec<Label>,
}

pub fn stage(kernel: &Kernel, fields: &Targets<'_>) -> Staged {
    let mut builder = Builder::new(Options::default());
    let (argument, given_rows) = (builder.parameter(I32), builder.parameter(I32));
    let [zero, rows, columns] = [0, kernel.rows, kernel.columns].map(|value| builder.int(I32, value.into()));
    let total = builder.local(zero);
    let rows = if kernel.rows_are_static { rows } else { given_rows };
    let outer = builder.begin_for(&[(zero, rows), (zero, columns)], kernel.parallel);
    let top = builder.local(zero);
    let mut stager =
        Stager { builder, fields, argument, total, top, locals: vec![], indices: outer.indices, labels: vec![] };
    for first in 0..LOCALS {
        let first = stager.int(first as i32);
        stager.locals.push(stager.builder.local(first));
    }
    stager.body(&kernel.body, &[outer.iteration]);
    stager.builder.end(outer.whole);
    let total = stager.builder.get(total);
    stager.builder.finish(&[total]).unwrap()
}

fn element<'a>(field: &'a ScalarField, indices: &'a [Value]) -> Element<'a> {
    Element { fields: Fields::Placed(slice::from_ref(field)), indices, choice: None }
}

impl Stager<'_> {
    fn int(&mut self, value: i32) -> Value {
        self.builder.int(I32, value.into())
    }

    fn body(&mut self, body: &[Statement], labels: &[Label]) {
        self.labels.extend(labels);
        body.iter().for_each(|statement| self.statement(statement));
        self.labels.truncate(self.labels.len() - labels.len());
    }

    fn statement(&mut self, statement: &Statement) {
        match statement {
            Statement::Assign(local, value) => {
                let value = self.value(value);
                self.builder.set(self.locals[*local], value);
            }
            Statement::AddToOwnCell(value) => {
                let value = self.value(value);
                self.builder.atomic(AtomicOp::Add, element(self.fields.output, &self.indices[..2]), &[value]);
            }
            Statement::AddToBin(bin, value) => {
                let (index, value) = ([self.int(0), self.value(bin)], self.value(value));
                self.builder.atomic(AtomicOp::Add, element(self.fields.bins, &index), &[value]);
            }
            Statement::AddToTotal(value) => {
                let value = self.value(value);
                self.builder.update(AtomicOp::Add, self.total, value);
            }
            Statement::Print(value) => {
                let value = self.value(value);
                self.builder.print(&[value]);
            }
            Statement::Push(value) => {
                let value = self.value(value);
                self.builder.push(self.top, value);
            }
            Statement::Pop(local) => {
                let top = self.builder.get(self.top);
                let unless_empty = self.builder.begin_if(top);
                let value = self.builder.pop(self.top, I32);
                self.builder.set(self.locals[*local], value);
                self.builder.end(unless_empty);
            }
            Statement::If(condition, yes, no) => {
                let condition = self.value(condition);
                let label = self.builder.begin_if(condition);
                self.body(yes, &[]);
                if !no.is_empty() {
                    self.builder.begin_else();
                    self.body(no, &[]);
                }
                self.builder.end(label);
            }
            Statement::Block(body) => {
                let label = self.builder.begin_block();
                self.body(body, &[label]);
                self.builder.end(label);
            }
            Statement::For(start, end, body) => {
                let [start, end] = [start, end].map(|bound| {
                    let (bound, five) = (self.value(bound), self.int(5));
                    self.builder.binary(BinaryOp::Mod, bound, five)
                });
                let inner = self.builder.begin_for(&[(start, end)], false);
                self.indices.push(inner.indices[0]);
                self.body(body, &[inner.whole, inner.iteration]);
                self.indices.pop();
                self.builder.end(inner.whole);
            }
            Statement::While(condition, body) => self.bounded_while(condition, body),
            Statement::Exit(label) => self.builder.exit(self.labels[*label]),
        }
    }

    fn bounded_while(&mut self, condition: &Expression, body: &[Statement]) {
        let [zero, one, five] = [0, 1, 5].map(|value| self.int(value));
        let rounds = self.builder.local(zero);
        let whole = self.builder.begin_loop();
        let before = self.builder.update(AtomicOp::Add, rounds, one);
        let is_spent = self.builder.compare(CompareOp::Ge, before, five);
        self.builder.exit_if(is_spent, whole);
        let condition = self.value(condition);
        let fails = self.builder.compare(CompareOp::Eq, condition, zero);
        self.builder.exit_if(fails, whole);
        let iteration = self.builder.begin_block();
        self.body(body, &[whole, iteration]);
        self.builder.end(whole);
    }

    fn value(&mut self, expression: &Expression) -> Value {
        match expression {
            Expression::Constant(value) => self.int(*value),
            Expression::Argument => self.argument,
            Expression::Index(index) => self.indices[*index],
            Expression::Local(local) => self.builder.get(self.locals[*local]),
            Expression::OwnCell => self.builder.load(element(self.fields.output, &self.indices[..2]))[0],
            Expression::Table(pair) => {
                let index = pair.each_ref().map(|index| self.value(index));
                self.builder.load(element(self.fields.table, &index))[0]
            }
            Expression::Binary(op, pair) => {
                let [a, b] = pair.each_ref().map(|operand| self.value(operand));
                self.builder.binary(*op, a, b)
            }
            Expression::Compare(op, pair) => {
                let [a, b] = pair.each_ref().map(|operand| self.value(operand));
                let holds = self.builder.compare(*op, a, b);
                self.builder.cast(holds, I32)
            }
        }
    }
}
