//! Asks whether two different iterations can be at one index.
//!
//! Each symbol that varies is two unknowns, one for each iteration. What defines a symbol joins the system when the
//! symbol does. Where that is one of several things, as for a clamp, each case must be refuted in turn.

use rustc_hash::FxHashMap;

use super::affine::{Affine, Condition, Sign};
use super::solver::System;
use super::symbols::{Symbol, Symbols};
use crate::staged::BinaryOp;

/// A symbol beyond so many is left undefined, which can only lose a proof.
const MOST_UNKNOWNS: usize = 64;

/// What one of the two iterations does.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Visit {
    pub index: Vec<Affine>,
    pub guards: Vec<Condition>,
}

/// The old value of a counter that only grows. No other iteration gets it, or the `amount - 1` numbers after it.
pub(super) struct Ticket {
    /// Tells the counter from others.
    pub place: usize,
    pub index: Vec<Affine>,
    pub amount: Affine,
}

pub(super) struct Question<'q> {
    pub symbols: &'q Symbols,
    /// The loop's indices.
    pub counters: &'q [Affine],
    /// With a skew, only those iterations count that would run in the wrong order, were each row so many cells behind the
    /// one before.
    pub skew: Option<i64>,
    /// Whether only those iterations count in which the first visit is the earlier one's.
    pub is_one_way: bool,
    pub tickets: &'q FxHashMap<u32, Ticket>,
    /// It gives up when `work` comes to this.
    pub most_work: usize,
    pub work: usize,
}

/// One of these lists holds whole.
type Cases = Vec<Vec<Condition>>;

#[derive(Clone, Default)]
struct Supposition {
    system: System,
    unknowns: Vec<u32>,
    open: std::collections::VecDeque<Cases>,
}

impl Question<'_> {
    pub fn may_collide(&mut self, visits: [&Visit; 2]) -> bool {
        let mut supposed = Supposition::default();
        let differ = |counter| vec![Condition::differ(&self.seen_by(0, counter), &self.seen_by(1, counter))];
        supposed.open.push_back(match self.skew {
            Some(skew) => [[0, 1], [1, 0]].map(|sides| self.overtakes(sides, skew)).into(),
            None if self.is_one_way => {
                vec![vec![Condition::less(&self.seen_by(0, &self.counters[0]), &self.seen_by(1, &self.counters[0]))]]
            }
            None => self.counters.iter().map(differ).collect(),
        });
        for (a, b) in visits[0].index.iter().zip(&visits[1].index) {
            self.suppose(&mut supposed, Condition::equal(&self.seen_by(0, a), &self.seen_by(1, b)));
        }
        for (side, visit) in (0..).zip(visits) {
            visit.guards.iter().for_each(|guard| self.suppose(&mut supposed, self.condition_for(side, guard)));
        }
        self.may_hold(supposed)
    }

    /// That the second side is in a later row of one plane, and yet gets to its cell no later than the first.
    fn overtakes(&self, sides: [u32; 2], skew: i64) -> Vec<Condition> {
        let [plane @ .., row, column] = self.counters else { unreachable!("a skewed loop has rows") };
        let seen = |form: &Affine| sides.map(|side| self.seen_by(side, form));
        let ([upper, lower], [early, late]) = (seen(row), seen(&column.plus(skew, row)));
        let in_one_plane = plane.iter().map(seen).map(|[a, b]| Condition::equal(&a, &b));
        in_one_plane.chain([Condition::less(&upper, &lower), Condition::at_most(&late, &early)]).collect()
    }

    fn may_hold(&mut self, mut supposed: Supposition) -> bool {
        if self.work >= self.most_work {
            return true;
        }
        if supposed.system.clone().refute(&mut self.work) {
            return false;
        }
        let Some(cases) = supposed.open.pop_front() else { return true };
        cases.into_iter().any(|case| {
            let mut narrower = supposed.clone();
            case.into_iter().for_each(|condition| self.suppose(&mut narrower, condition));
            fajin_vm::with_stack(|| self.may_hold(narrower))
        })
    }

    /// The two iterations share the unknowns of uniform symbols.
    fn seen_by(&self, side: u32, form: &Affine) -> Affine {
        let unknown = |symbol| 2 * symbol + if self.symbols.is_uniform(&Affine::of(symbol)) { 0 } else { side };
        Affine { terms: form.terms.iter().map(|&(symbol, factor)| (unknown(symbol), factor)).collect(), ..*form }
    }

    fn condition_for(&self, side: u32, condition: &Condition) -> Condition {
        Condition { form: self.seen_by(side, &condition.form), sign: condition.sign }
    }

    fn suppose(&self, supposed: &mut Supposition, condition: Condition) {
        if !condition.form.is_modest() {
            return;
        }
        if let Some(implied) = self.only_way(&condition) {
            return implied.into_iter().for_each(|implied| fajin_vm::with_stack(|| self.suppose(supposed, implied)));
        }
        for unknown in condition.form.unknowns() {
            if !supposed.unknowns.contains(&unknown) && supposed.unknowns.len() < MOST_UNKNOWNS {
                supposed.unknowns.push(unknown);
                self.define(supposed, unknown);
            }
        }
        let Condition { form, sign } = condition;
        match sign {
            Sign::Zero => supposed.system.zeros.push(form),
            Sign::NotNegative => supposed.system.not_negatives.push(form),
            Sign::NotZero => {
                let signs = [1, -1].map(|sign| vec![Condition::less(&0.into(), &form.times(sign))]);
                supposed.open.push_front(signs.into());
            }
        }
    }

    /// What follows from a condition on one choice, if one of the two is a constant that fails it, as in `a and b`.
    fn only_way(&self, condition: &Condition) -> Option<[Condition; 2]> {
        let &[(unknown, _)] = &condition.form.terms[..] else { return None };
        let Symbol::Either(test, choices) = &self.symbols[unknown / 2] else { return None };
        let (side, test) = (unknown % 2, self.condition_for(unknown % 2, test));
        let [yes, no] = choices.each_ref().map(|choice| Condition {
            form: condition.form.with(unknown, &self.seen_by(side, choice)),
            sign: condition.sign,
        });
        match (yes.truth(), no.truth()) {
            (_, Some(false)) => Some([test, yes]),
            (Some(false), _) => Some([test.opposite(), no]),
            _ => None,
        }
    }

    fn define(&self, supposed: &mut Supposition, unknown: u32) {
        let (this, symbol, side) = (Affine::of(unknown), unknown / 2, unknown % 2);
        let [low, high] = self.symbols.limits(symbol);
        supposed.system.not_negatives.extend(low.map(|low| this.offset(-low)));
        supposed.system.not_negatives.extend(high.map(|high| this.times(-1).offset(high)));
        let seen = |pair: &[Affine; 2]| pair.each_ref().map(|form| self.seen_by(side, form));
        let mut suppose = |condition| self.suppose(supposed, condition);
        match &self.symbols[symbol] {
            Symbol::Counter(_, bounds) => {
                let [start, end] = seen(bounds);
                [Condition::at_most(&start, &this), Condition::less(&this, &end)].into_iter().for_each(suppose);
            }
            Symbol::Operation(op @ (BinaryOp::FloorDiv | BinaryOp::Mod), _, operands)
                if let Some(divisor) =
                    operands[1].as_constant().filter(|&by| by > 0 && Affine::is_modest_factor(by)) =>
            {
                let dividend = self.seen_by(side, &operands[0]);
                if *op == BinaryOp::Mod {
                    // The quotient has an unknown of its own, which no symbol has.
                    let quotient = Affine::of(!unknown);
                    supposed.unknowns.push(!unknown);
                    self.suppose(supposed, Condition::equal(&dividend, &this.plus(divisor, &quotient)));
                } else {
                    suppose(Condition::at_most(&this.times(divisor), &dividend));
                    suppose(Condition::less(&dividend, &this.times(divisor).offset(divisor)));
                }
            }
            Symbol::Either(test, choices) => {
                let (test, [yes, no]) = (self.condition_for(side, test), seen(choices));
                let otherwise = vec![test.opposite(), Condition::equal(&this, &no)];
                supposed.open.push_back(vec![vec![test, Condition::equal(&this, &yes)], otherwise]);
            }
            _ => {
                let others = supposed.unknowns.iter().filter(|&&other| other != unknown && other < !other);
                let related = |&other| self.of_products(unknown, other).or_else(|| self.of_tickets(unknown, other));
                let cases: Vec<_> = others.filter_map(related).collect();
                supposed.open.extend(self.of_whole_part(unknown).into_iter().chain(cases));
            }
        }
    }

    /// `x // width * width` lies within a width of `x`. A width of zero ends the launch.
    fn of_whole_part(&self, unknown: u32) -> Option<Cases> {
        let Symbol::Operation(BinaryOp::Mul, _, [width, row]) = &self.symbols[unknown / 2] else { return None };
        let quotient = row.unknowns().next().filter(|&quotient| *row == Affine::of(quotient))?;
        let Symbol::Operation(BinaryOp::FloorDiv, _, [x, divisor]) = &self.symbols[quotient] else { return None };
        let (rest, zero) = (self.seen_by(unknown % 2, x).minus(&Affine::of(unknown)), Affine::from(0));
        let bound = self.seen_by(unknown % 2, width);
        let above = vec![Condition::at_most(&zero, &rest), Condition::less(&rest, &bound)];
        (divisor == width).then(|| vec![above, vec![Condition::at_most(&rest, &zero), Condition::less(&bound, &rest)]])
    }

    /// Two multiples of a width are equal, or at least that width apart, as the rows of `i * width + j` are.
    fn of_products(&self, a: u32, b: u32) -> Option<Cases> {
        let factors = |unknown: u32| match &self.symbols[unknown / 2] {
            Symbol::Operation(BinaryOp::Mul, _, factors) => {
                Some(factors.each_ref().map(|factor| self.seen_by(unknown % 2, factor)))
            }
            _ => None,
        };
        let ([width, row_a], [other_width, row_b]) = (factors(a)?, factors(b)?);
        let (a, b, zero) = (Affine::of(a), Affine::of(b), Affine::from(0));
        let level = vec![Condition::equal(&row_a, &row_b), Condition::equal(&a, &b)];
        let [rising, falling] = [Condition::at_most(&zero, &width), Condition::less(&width, &zero)];
        let mut cases = vec![level];
        for (row, later_row, start, later_start) in [(&row_a, &row_b, &a, &b), (&row_b, &row_a, &b, &a)] {
            let (is_later, end) = (Condition::less(row, later_row), start.plus(1, &width));
            cases.push(vec![is_later.clone(), rising.clone(), Condition::at_most(&end, later_start)]);
            cases.push(vec![is_later, falling.clone(), Condition::at_most(later_start, &end)]);
        }
        (width == other_width).then_some(cases)
    }

    /// The tickets of two iterations come from different counters, or one's run ends before the other's starts.
    fn of_tickets(&self, a: u32, b: u32) -> Option<Cases> {
        let (first, second) = (self.tickets.get(&(a / 2))?, self.tickets.get(&(b / 2))?);
        let differ = |(x, y)| vec![Condition::differ(&self.seen_by(a % 2, x), &self.seen_by(b % 2, y))];
        let before = |earlier: u32, ticket: &Ticket, later| {
            let end = Affine::of(earlier).plus(1, &self.seen_by(earlier % 2, &ticket.amount));
            vec![Condition::at_most(&end, &Affine::of(later))]
        };
        let apart = first.index.iter().zip(&second.index).map(differ);
        (a % 2 != b % 2 && first.place == second.place)
            .then(|| apart.chain([before(a, first, b), before(b, second, a)]).collect())
    }
}
