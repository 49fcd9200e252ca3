//! Builds the test by which a launch may show that a loop's iterations are independent. It is worked out in 64 bits.

use fajin_vm::ScalarType::{self, I64};
use fajin_vm::bytecode::{Op, Ty};

use super::Walk;
use crate::dependence::{Affine, Condition, LaunchTest, Sign, Symbol, Symbols};
use crate::ir::{Id, Kind};
use crate::staged::BinaryOp;

impl Walk<'_, '_> {
    pub(super) fn passes(&mut self, test: &LaunchTest) -> Id {
        test.clauses.iter().fold(self.graph.boolean(true), |all, clause| {
            let any = clause.iter().fold(self.graph.boolean(false), |any, condition| {
                let holds = self.condition(&test.symbols, condition);
                self.graph.compute(Op::OrBool, &[any, holds])
            });
            self.graph.compute(Op::AndBool, &[all, any])
        })
    }

    fn condition(&mut self, symbols: &Symbols, condition: &Condition) -> Id {
        let op = match condition.sign {
            Sign::Zero => Op::EqI64,
            Sign::NotZero => Op::NeI64,
            Sign::NotNegative => Op::LeI64,
        };
        let operands = [self.wide(0), self.form(symbols, &condition.form)];
        self.graph.compute(op, &operands)
    }

    fn wide(&mut self, number: i64) -> Id {
        self.graph.constant(Ty::I64, number as u64)
    }

    fn form(&mut self, symbols: &Symbols, form: &Affine) -> Id {
        form.terms.iter().fold(self.wide(form.constant), |sum, &(unknown, factor)| {
            let (value, ty) = self.symbol(symbols, &symbols[unknown]);
            let factors = [self.cast(value, ty, I64), self.wide(factor)];
            let term = self.graph.compute(Op::MulI64, &factors);
            self.graph.compute(Op::AddI64, &[sum, term])
        })
    }

    fn symbol(&mut self, symbols: &Symbols, symbol: &Symbol) -> (Id, ScalarType) {
        match symbol {
            Symbol::Outer(value) => (self.value(*value), self.type_of(*value)),
            Symbol::Entry(local) => (self.read(*local), self.type_of_local(*local)),
            Symbol::Extent(dimension) => (self.given(Kind::Extent(*dimension), Ty::I32), ScalarType::I32),
            Symbol::Setting(cells) => (self.load(cells)[0], self.program.fields[cells.fields[0] as usize].leaf.ty),
            Symbol::Either(condition, choices) => {
                let [yes, no] = choices.each_ref().map(|choice| self.form(symbols, choice));
                let condition = self.condition(symbols, condition);
                (self.graph.select(condition, yes, no), I64)
            }
            Symbol::Operation(op, ty, operands) => {
                let [a, mut b] = operands.each_ref().map(|operand| self.form(symbols, operand));
                // The loop might never have made the division.
                if let BinaryOp::Div | BinaryOp::FloorDiv | BinaryOp::Rem | BinaryOp::Mod = op {
                    let (is_zero, one) = (self.graph.with_int(Op::EqI64, b, 0), self.wide(1));
                    b = self.graph.select(is_zero, one, b);
                }
                let [a, b] = [a, b].map(|operand| self.cast(operand, I64, *ty));
                (self.binary(*op, *ty, a, b), *ty)
            }
            Symbol::Literal(_)
            | Symbol::Steady(_)
            | Symbol::Cell(..)
            | Symbol::Counter(..)
            | Symbol::Made(_)
            | Symbol::Mixed(_) => {
                unreachable!("a test has only symbols that are known before the loop")
            }
        }
    }
}
