//! Judges each pair of accesses that touch one place.

use fajin_vm::bytecode::AtomicOp;
use indexmap::{IndexMap, IndexSet};
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::affine::{Affine, Condition};
use super::body::Body;
use super::collision::{Question, Ticket, Visit};
use super::forms::Forms;
use super::places::{self, Places, Touch, Use};
use super::{Dependence, FreeAtomics, LaunchTest, Tie, needed};
use crate::meter::{Meter, Result};
use crate::staged::{Action, Aliasing, Cells, Value};

/// In the solver's rows, each about 20 ns. Past either, the answer is that iterations may collide.
const MOST_WORK_FOR_PAIR: usize = 100_000;
const MOST_WORK_FOR_LOOP: usize = 5_000_000;
/// Conditions further out than this are ignored.
const MOST_GUARDS: usize = 24;
const MOST_CLAUSES: usize = 64;

pub(super) fn judge(body: &Body<'_>, free: FreeAtomics<'_>, meter: &Meter<'_>) -> Result<Dependence> {
    let changing = places::changing(body, meter)?;
    let mut places = places::of_values(body, &changing);
    let mut forms = Forms::new(body, changing);
    places::add_gates(&mut forms, &mut places);
    let (tickets, needed, visits, answers, clauses, test_site) = Default::default();
    let mut judge = Judge { forms, free, meter, tickets, needed, visits, answers, clauses, test_site, work: 0 };
    let mut tie = judge.of_overlaps(&places);
    judge.find_tickets(&places);
    for touches in places.values() {
        if let Tie::Memory(_) = tie {
            break;
        }
        let found = judge.place(touches)?;
        tie = if tie == Tie::None || matches!(found, Tie::Memory(_)) { found } else { tie };
    }
    let site = judge.test_site.filter(|_| !matches!(tie, Tie::Memory(_)));
    Ok(Dependence {
        tie,
        test: site.map(|site| LaunchTest { symbols: judge.forms.symbols, clauses: judge.clauses, site }),
    })
}

struct Judge<'p> {
    forms: Forms<'p>,
    free: FreeAtomics<'p>,
    meter: &'p Meter<'p>,
    tickets: FxHashMap<u32, Ticket>,
    needed: Option<FxHashSet<Value>>,
    visits: IndexSet<Visit, FxBuildHasher>,
    /// Whether two visits may collide. The components of a vector all ask the same.
    answers: FxHashMap<(usize, usize, bool), bool>,
    clauses: IndexSet<Vec<Condition>, FxBuildHasher>,
    test_site: Option<u32>,
    work: usize,
}

/// What matters of a touch, apart from where it is.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Effect {
    Read,
    /// With the value, if every iteration stores the same.
    Store(Option<Affine>),
    /// With the op, unless it is an append.
    FreeAtomic(Option<AtomicOp>),
    OrderedAtomic,
    Pass,
    Open,
    Shut,
}

impl Effect {
    fn commutes_with(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Store(None) | Self::OrderedAtomic, Self::Store(None) | Self::OrderedAtomic) => false,
            (Self::Pass, other) | (other, Self::Pass) => *other != Self::Shut,
            (Self::Open, Self::FreeAtomic(None)) | (Self::FreeAtomic(None), Self::Open) => true,
            _ => self == other,
        }
    }
}

impl<'p> Judge<'p> {
    /// No index can be compared with one into another array that partly overlaps it.
    fn of_overlaps(&mut self, places: &Places<'p>) -> Tie {
        let program = self.forms.body.program;
        if program.options.aliasing != Aliasing::Partial {
            return Tie::None;
        }
        let field = |touch: &Touch<'_>| touch.cells().fields[0];
        let slot = |touch: &Touch<'_>| program.fields[field(touch) as usize].slot;
        let mut kinds: IndexMap<_, _, FxBuildHasher> = IndexMap::default();
        for touch in places.values().flatten() {
            kinds.entry((slot(touch), self.effect(touch))).or_insert(touch);
        }
        let may_overlap = |a, b| slot(a) != slot(b) && [a, b].iter().any(|&of| places::is_array(program, field(of)));
        let mut writes = kinds.iter().filter(|(_, touch)| touch.how.writes());
        let clash = writes.find(|((_, effect), a)| {
            kinds.iter().any(|((_, other), b)| may_overlap(a, b) && !effect.commutes_with(other))
        });
        clash.map_or(Tie::None, |(_, touch)| Tie::Memory(touch.access.step.site))
    }

    fn find_tickets(&mut self, places: &Places<'p>) {
        let FreeAtomics::All = self.free else { return };
        let facts = self.forms.body.facts;
        for (place, touches) in places.values().enumerate() {
            let counts =
                |touch: &Touch<'_>| matches!(touch.how, Use::Atomic(AtomicOp::Add, ..) | Use::Open | Use::Pass);
            let is_used = |touch: &Touch<'_>| matches!(touch.how, Use::Atomic(.., old) if facts.is_used(old));
            if !touches.iter().any(is_used) || !touches.iter().all(counts) {
                continue;
            }
            let takers = touches.iter().filter_map(|touch| match touch.how {
                Use::Atomic(_, amount, old) => Some((amount, old, touch.index(&mut self.forms))),
                _ => None,
            });
            let takers = takers.collect();
            self.issue_tickets(place, takers);
        }
        let mut of_locals: IndexMap<_, Vec<_>, FxBuildHasher> = IndexMap::default();
        for step in &self.forms.body.updates {
            let Action::Update(op, local, amount) = step.action else { continue };
            let index = (op == AtomicOp::Add).then(Vec::new);
            of_locals.entry(local).or_default().push((Some(amount), step.result, index));
        }
        for (place, takers) in (places.len()..).zip(of_locals.into_values()) {
            if takers.iter().any(|&(_, old, _)| facts.is_used(old)) {
                self.issue_tickets(place, takers);
            }
        }
    }

    /// Each taker is the amount, the old value and the index of an atomic on one counter.
    fn issue_tickets(&mut self, place: usize, takers: Vec<(Option<Value>, Value, Option<Vec<Affine>>)>) {
        let issue = |(amount, old, index): (Option<Value>, Value, Option<_>)| {
            let (amount, ty) =
                (amount.map_or(1.into(), |it| self.forms.of(it)), self.forms.body.program.types[old.0 as usize]);
            let only_grows = !ty.is_float() && ty.bits() >= 32 && self.forms.symbols.range(&amount).high > 0;
            let symbol = self.forms.of(old).unknowns().next().filter(|_| only_grows)?;
            Some((symbol, Ticket { place, index: index?, amount }))
        };
        let issued: Option<Vec<_>> = takers.into_iter().map(issue).collect();
        self.tickets.extend(issued.into_iter().flatten());
    }

    fn effect(&mut self, touch: &Touch<'_>) -> Effect {
        let body = self.forms.body;
        match (touch.how, self.free) {
            (Use::Read(_), _) => Effect::Read,
            (Use::Store(_), _) if touch.access.is_in_call => Effect::Store(None),
            (Use::Store(value), _) => {
                Effect::Store(Some(self.forms.of(value)).filter(|form| self.forms.symbols.is_uniform(form)))
            }
            (Use::Atomic(op, operand, _), FreeAtomics::All) => Effect::FreeAtomic(operand.and(Some(op))),
            (Use::Atomic(op, operand, old), FreeAtomics::Commuting(is_reduced)) => {
                let is_exact = op.commutes() && operand.is_some() && !body.program.types[old.0 as usize].is_float();
                let commutes = is_reduced(touch.access.position) || (is_exact && !body.facts.is_used(old));
                if commutes { Effect::FreeAtomic(Some(op)) } else { Effect::OrderedAtomic }
            }
            (Use::Atomic(op, Some(_), _), FreeAtomics::Only(is_free))
                if op.commutes() && is_free(touch.access.position) =>
            {
                Effect::FreeAtomic(Some(op))
            }
            (Use::Atomic(..), FreeAtomics::Only(_)) => Effect::OrderedAtomic,
            (Use::Pass, _) => Effect::Pass,
            (Use::Open, _) => Effect::Open,
            (Use::Shut, _) => Effect::Shut,
        }
    }

    fn place(&mut self, touches: &[Touch<'p>]) -> Result<Tie> {
        self.meter.tick(touches.len())?;
        let op_of = |touch: &Touch<'_>| if let Use::Atomic(op, ..) = touch.how { Some(op) } else { None };
        let has_one_op = || touches.iter().all(|touch| op_of(touch).is_some() && op_of(touch) == op_of(&touches[0]));
        if (matches!(self.free, FreeAtomics::All) && has_one_op()) || self.is_own(touches) {
            return Ok(Tie::None);
        }
        let mut kinds: IndexMap<_, (&Touch<'p>, bool), FxBuildHasher> = IndexMap::default();
        let changes = touches.iter().any(|touch| touch.how.writes() && !self.restores(touch));
        for touch in touches.iter().filter(|_| changes) {
            self.meter.tick(MOST_GUARDS)?;
            if self.matters(touch)? {
                let repeats = touch.access.repeats;
                let kind = kinds.entry((self.effect(touch), self.visit(touch)));
                kind.and_modify(|(_, repeats)| *repeats = true).or_insert((touch, repeats));
            }
        }
        let mut tie = Tie::None;
        for (first, ((effect, visit), &(write, repeats))) in
            kinds.iter().enumerate().filter(|kind| kind.1.1.0.how.writes())
        {
            self.meter.tick(kinds.len())?;
            self.work += kinds.len();
            for (second, ((other_effect, other_visit), &(other, recurs))) in kinds.iter().enumerate() {
                let is_judged = second < first && other.how.writes();
                // Lanes that are in step have all read before a later one writes.
                let is_one_way = self.forms.body.company.is_in_step
                    && *other_effect == Effect::Read
                    && !(recurs || repeats)
                    && other.access.position < write.access.position;
                if is_judged
                    || effect.commutes_with(other_effect)
                    || !self.may_collide(*visit, *other_visit, is_one_way)?
                {
                    continue;
                }
                let site = other.access.step.site;
                if first == second && !repeats && matches!(effect, Effect::Store(_)) {
                    tie = Tie::LastStore(site);
                } else if !self.leave_to_launch(*visit, *other_visit, site) {
                    return Ok(Tie::Memory(site));
                }
            }
            if self.work >= MOST_WORK_FOR_LOOP {
                return Ok(Tie::Memory(write.access.step.site));
            }
        }
        Ok(tie)
    }

    /// The common case, which needs no solver: each of the loop's indices has an axis on which all the touches agree.
    fn is_own(&mut self, touches: &[Touch<'p>]) -> bool {
        let indices: Option<Vec<_>> = touches.iter().map(|touch| touch.index(&mut self.forms)).collect();
        let Some((first, others)) = indices.as_deref().and_then(<[_]>::split_first) else { return false };
        let agreed = first.iter().enumerate().filter(|&(axis, form)| others.iter().all(|other| other[axis] == *form));
        let body = self.forms.body;
        let identity = match &body.program.steps[body.head].action {
            Action::Parallel(_, space) => self.forms.of_all(&space.identity),
            _ => self.counters(),
        };
        identity.iter().all(|index| agreed.clone().any(|(_, form)| self.forms.symbols.is_uniform(&form.minus(index))))
    }

    fn counters(&mut self) -> Vec<Affine> {
        let body = self.forms.body;
        let heads = [body.head].into_iter().chain(body.row).map(|head| &body.program.steps[head]);
        heads.flat_map(|head| body.program.results_of(head)).map(|counter| self.forms.of(counter)).collect()
    }

    /// Whether it only stores what it has read from that cell, as `p[i] = me` does with most members of a struct.
    fn restores(&mut self, touch: &Touch<'p>) -> bool {
        let (body, cells) = (self.forms.body, touch.cells());
        let (Use::Store(value), Action::Store(_, values)) = (touch.how, &touch.access.step.action) else {
            return false;
        };
        let (loaded, position) = (body.facts.original(value), body.facts.position_of(body.facts.original(value)));
        let step = &body.program.steps[position];
        let Action::Load(from @ Cells { choice: None, .. }) = &step.action else { return false };
        let field = from.fields[(loaded.0 - step.result.0) as usize];
        let mut receivers = cells.fields.iter().zip(values).filter(|(_, stored)| **stored == value);
        body.positions.contains(&position)
            && cells.choice.is_none()
            && receivers.all(|(&receiver, _)| receiver == field)
            && self.forms.of_all(&from.indices) == self.forms.of_all(&cells.indices)
    }

    fn matters(&mut self, touch: &Touch<'p>) -> Result<bool> {
        let (Use::Read(Some(value)), false) = (touch.how, touch.access.is_in_call) else { return Ok(true) };
        if self.needed.is_none() {
            self.needed = Some(needed::values(self.forms.body, self.meter)?);
        }
        Ok(self.needed.as_ref().is_some_and(|needed| needed.contains(&value)))
    }

    fn visit(&mut self, touch: &Touch<'p>) -> usize {
        let index = touch.index(&mut self.forms).unwrap_or_default();
        let guards = self.forms.body.guards_of(touch.access).take(MOST_GUARDS);
        let guard = |(condition, holds): (Value, bool)| {
            let condition = self.forms.holds(condition);
            if holds { condition } else { condition.opposite() }
        };
        let guards = guards.map(guard).collect();
        self.visits.insert_full(Visit { index, guards }).0
    }

    fn may_collide(&mut self, a: usize, b: usize, is_one_way: bool) -> Result<bool> {
        let counters = self.counters();
        let (visits, symbols) = ([a, b].map(|visit| &self.visits[visit]), &self.forms.symbols);
        let differ = |(x, y): (&Affine, &Affine)| x.terms == y.terms && x != y && symbols.is_uniform(x);
        if visits[0].index.iter().zip(&visits[1].index).any(differ) {
            return Ok(false);
        } else if let Some(&answer) = self.answers.get(&(a, b, is_one_way)) {
            return Ok(answer);
        }
        let most_work = MOST_WORK_FOR_PAIR.min(MOST_WORK_FOR_LOOP.saturating_sub(self.work));
        let mut question = Question {
            symbols,
            counters: &counters,
            skew: self.forms.body.skew,
            is_one_way,
            tickets: &self.tickets,
            most_work,
            work: 0,
        };
        let answer = question.may_collide(visits);
        self.work += question.work;
        self.answers.insert((a, b, is_one_way), answer);
        self.meter.tick(question.work).map(|()| answer)
    }

    /// Adds a clause by which the two lie apart on some axis, if the kernel's arguments could make that so.
    fn leave_to_launch(&mut self, a: usize, b: usize, site: u32) -> bool {
        let symbols = &self.forms.symbols;
        // A window would seldom miss a span that is much wider than itself.
        let is_narrow = |[low, high]: &[Affine; 2]| {
            let is_within = |window| high.minus(low).as_constant().is_some_and(|width| width <= 4 * i64::from(window));
            self.forms.body.company.window.is_none_or(is_within)
        };
        let span = |form: &Affine| {
            Some([symbols.early_maximum(&form.times(-1))?.times(-1), symbols.early_maximum(form)?]).filter(is_narrow)
        };
        let apart = |(x, y)| {
            let ([x_low, x_high], [y_low, y_high]) = (span(x)?, span(y)?);
            let conditions = [Condition::less(&x_high, &y_low), Condition::less(&y_high, &x_low)];
            // Spans that start together overlap unless the loop is short.
            (x_low.terms != y_low.terms).then_some(conditions)
        };
        let axes = self.visits[a].index.iter().zip(&self.visits[b].index);
        let clause: Vec<_> = axes.filter_map(apart).flatten().collect();
        let is_possible = !clause.is_empty() && self.clauses.len() < MOST_CLAUSES;
        if is_possible {
            self.clauses.insert(clause);
            self.test_site.get_or_insert(site);
        }
        is_possible
    }
}
