//! Decides which loops get the lanes.
//!
//! A parallel loop starts in the form that looks best, and offers the others that give the same bits; the runtime
//! chooses among them. Serial code has one form. What reorders floats is decided here alone, and rules out the rest.

mod costs;
mod nest;
mod rounds;
mod stacks;
mod strides;
mod ways;

use costs::{Batch, Costs, LANES, Ragged};
use fajin_vm::bytecode::{AtomicOp, Form, Order};
use nest::Nest;
pub(super) use rounds::{Piece, Region, Rounds, Site};
use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};
pub(super) use stacks::Stacks;
use ways::Judge;
pub(super) use ways::{FEWEST_REORDERED, Way, Windows};

use super::sharing::{Demotion, Pace, Sharing};
use super::survey::Survey;
use crate::dependence::{Dependence, FreeAtomics};
use crate::meter::{Meter, Result};
use crate::staged::{Action, Label, Program, Space, SparseOp, Value};

/// So few iterations run faster as scalar code.
const TOO_FEW_FOR_LANES: u64 = 2;
/// A loop starts with inner lanes only if they promise to be so many times as fast as outer ones, or if
/// those would walk many rows at once, which the caches make slower than it looks.
const CLEAR_GAIN: f32 = 1.5;
/// What a loop whose length is in the data is taken to run: where the first form is at stake, which must not rest on a
/// hope; in weighing the loops of a batch; and where only a test of its length is at stake.
const FEWEST_TRIPS: f32 = 2.0;
const FEW_TRIPS: f32 = 10.0;
const MANY_TRIPS: f32 = 64.0;
/// How many more trips a batch is taken to make than its average lane, where they differ.
const RAGGEDNESS: f32 = 2.0;
/// The part of its iterations that a search is taken to stop at: where the first form is at stake, and otherwise.
const OFTEN_FOUND: f32 = 0.75;
const SELDOM_FOUND: f32 = 0.1;
const MOST_SITES: usize = 12;

#[derive(Default)]
pub(super) struct Plan {
    /// For the loops of serial code.
    pub serial: Ways,
    /// By the loop, and whether this is the version of a launch that fails its test.
    pub parallel: FxHashMap<(Label, bool), Choice>,
}

pub(super) type Ways = FxHashMap<Label, Way>;

#[derive(Default)]
pub(super) struct Choice {
    pub form: Form,
    /// Empty unless there are several.
    pub all: SmallVec<[Form; 4]>,
    /// Empty unless the form is [`Form::Inner`].
    pub ways: Ways,
    /// Present if it is [`Form::Refill`].
    pub rounds: Option<Rounds>,
    /// Empty unless it is [`Form::Agreeing`].
    pub stacks: Stacks,
    /// If it is [`Form::Skewed`], the cells by which a row lags behind the one before.
    pub skew: i32,
    /// Whether lanes had better idle than span short rows.
    pub keeps_rows: bool,
}

impl Plan {
    /// Each loop that has the form `wanted` takes it.
    pub fn of(program: &Program, survey: &Survey, wanted: Option<Form>, meter: &Meter<'_>) -> Result<Self> {
        let (facts, mut plan) = (&survey.facts, Self::default());
        let costs = Costs {
            program,
            facts,
            unrolled: &survey.unrolled,
            meter,
            ragged_trips: MANY_TRIPS,
            raggedness: RAGGEDNESS,
            found: SELDOM_FOUND,
        };
        // A gradient finds the value that won an extreme by computing it again, perhaps in another form.
        let picks = |action: &Action| matches!(action, Action::Atomic(AtomicOp::Min | AtomicOp::Max, _, values) if program.types[values[0].0 as usize].is_float());
        let may_reorder = program.options.fast_math && !program.steps.iter().any(|step| picks(&step.action));
        let judge = Judge { costs, survey, parallel: None, may_reorder, proves: true };
        let has_ranges = program.steps.iter().any(|step| matches!(step.action, Action::Range(..)));
        // With `debug=True`, a fault must be that of the first iteration that has one.
        if has_ranges && !program.options.strict {
            plan.serial = Nest::plan(&costs, &judge, 0..facts.first_function)?.ways.into_iter().collect();
        }
        for (head, step) in program.steps.iter().enumerate() {
            let Action::Parallel(label, space) = &step.action else { continue };
            let sharing = &survey.sharing[label];
            let chooser =
                Chooser { judge: Judge { parallel: Some((head, sharing)), ..judge }, head, space, sharing, wanted };
            let fallback = sharing.fallback.as_ref().map(|(pace, _)| (true, *pace));
            for (is_fallback, pace) in [(false, sharing.pace)].into_iter().chain(fallback) {
                plan.parallel.insert((*label, is_fallback), chooser.choose(pace)?);
            }
        }
        Ok(plan)
    }
}

struct Chooser<'p> {
    judge: Judge<'p>,
    head: usize,
    space: &'p Space,
    sharing: &'p Sharing,
    wanted: Option<Form>,
}

impl Chooser<'_> {
    fn choose(&self, pace: Pace) -> Result<Choice> {
        let Costs { program, facts, .. } = self.judge.costs;
        let count = facts.iterations(program, self.space);
        if self.sharing.may_wait {
            return Ok(Choice { form: Form::Scalar, ..Choice::default() });
        } else if pace.one_at_a_time
            || count.is_some_and(|count| count <= TOO_FEW_FOR_LANES && self.space.field.is_none())
        {
            let nest = self.nest(self.judge, MANY_TRIPS)?;
            let first = if nest.ways.is_empty() { Form::Scalar } else { Form::Inner };
            let mut all = smallvec![first, Form::Scalar];
            all.extend(self.may_skew(pace).then_some(Form::Skewed));
            let mut choice = self.among(first, all, nest, &[])?;
            if choice.form == Form::Skewed {
                // The proof is made only when the form is asked for. Without one, the loop comes out scalar.
                let is_reduced =
                    |position| matches!(self.sharing.atomics.get(&position), Some(Demotion::Reduced { .. }));
                let skew = Dependence::skew(
                    program,
                    facts,
                    (self.head, None),
                    FreeAtomics::Only(&is_reduced),
                    self.judge.costs.meter,
                )?;
                (choice.form, choice.skew) = skew.map_or((Form::Scalar, 0), |skew| (Form::Skewed, skew));
            }
            return Ok(choice);
        }
        let step = &program.steps[self.head];
        let last_index = Value(step.result.0 + program.index_count(self.space) as u32 - 1);
        let batch = Costs { ragged_trips: FEW_TRIPS, ..self.judge.costs }.batch(self.head, last_index, false)?;
        let cautious = Costs { ragged_trips: FEWEST_TRIPS, raggedness: 1.0, found: OFTEN_FOUND, ..self.judge.costs };
        let outer_cost =
            if batch.ragged.is_empty() { batch.cost } else { cautious.batch(self.head, last_index, false)?.cost }
                / count.map_or(LANES, |count| LANES.min(count as f32));
        let gain = if batch.repeats_across_rows { 1.0 } else { CLEAR_GAIN };
        let wins = |nest: &Nest| !nest.ways.is_empty() && gain * nest.cost < outer_cost;
        let hoped_for = self.nest(Judge { costs: cautious, proves: false, ..self.judge }, FEWEST_TRIPS)?;

        let mut all = smallvec![Form::Outer];
        all.extend(
            (self.can_shuffle(pace) && self.space.bounds.len() > 1 && (!batch.ragged.is_empty() || batch.crosses_rows))
                .then_some(Form::Tiles),
        );
        let (sites, stacks) = (self.sites(&batch, pace), Stacks::find(&self.judge.costs, &batch.ragged));
        all.extend((self.can_shuffle(pace) && !stacks.tops.is_empty()).then_some(Form::Agreeing));
        let with_stacks = |choice: Choice| {
            let stacks = if choice.form == Form::Agreeing { stacks } else { Stacks::default() };
            Choice { stacks, keeps_rows: batch.repeats_in_row, ..choice }
        };
        all.extend((!sites.is_empty()).then_some(Form::Refill));
        if wins(&hoped_for)
            && let nest = self.nest(Judge { costs: cautious, ..self.judge }, FEWEST_TRIPS)?
            && wins(&nest)
        {
            all.extend([Form::Inner, Form::Scalar]);
            return self.among(Form::Inner, all, nest, &sites).map(with_stacks);
        }
        let exact = Judge { may_reorder: false, ..self.judge };
        let has_inner = hoped_for.has_loop && !self.nest(Judge { proves: false, ..exact }, MANY_TRIPS)?.ways.is_empty();
        all.extend(has_inner.then_some(Form::Inner));
        let is_sparse = self.space.field.is_some();
        all.extend((hoped_for.has_loop || batch.is_scattered || is_sparse).then_some(Form::Scalar));
        let nest =
            if has_inner && self.wanted == Some(Form::Inner) { self.nest(exact, MANY_TRIPS)? } else { Nest::default() };
        self.among(Form::Outer, all, nest, &sites).map(with_stacks)
    }

    fn nest(&self, judge: Judge<'_>, ragged_trips: f32) -> Result<Nest> {
        let costs = Costs { ragged_trips, ..judge.costs };
        let label = costs.program.steps[self.head].action.label().expect("a loop opens here");
        let mut nest = Nest::plan(&costs, &Judge { costs, ..judge }, self.head + 1..costs.facts.end_of(label))?;
        nest.ways.retain(|_| !costs.program.options.strict);
        Ok(nest)
    }

    fn among(&self, first: Form, mut all: SmallVec<[Form; 4]>, nest: Nest, sites: &[Ragged]) -> Result<Choice> {
        all.dedup();
        if all.len() == 1 || nest.ways.iter().any(|(_, way)| matches!(way, Way::Whole { reorders: true, .. })) {
            all.clear();
        }
        let form = self.wanted.filter(|form| all.contains(form)).unwrap_or(first);
        let (Costs { program, meter, .. }, survey) = (self.judge.costs, self.judge.survey);
        let rounds =
            (form == Form::Refill).then(|| Rounds::plan(program, survey, self.head, sites, meter)).transpose()?;
        Ok(Choice {
            form,
            all,
            rounds,
            ways: nest.ways.into_iter().filter(|_| form == Form::Inner).collect(),
            ..Choice::default()
        })
    }

    fn may_skew(&self, pace: Pace) -> bool {
        let Costs { program, facts, .. } = self.judge.costs;
        let label = program.steps[self.head].action.label().expect("a loop opens here");
        let needs_order = |action: &Action| matches!(action, Action::Call(..) | Action::Sparse(..));
        pace.one_at_a_time
            && self.space.field.is_none()
            && self.space.bounds.len() > 1
            && !(self.space.is_descending || self.space.in_order || program.options.strict)
            && self.sharing.locals.iter().all(|(_, op)| op.is_some())
            && !self.sharing.reduces_floats(&self.judge.survey.locals)
            && !program.steps[self.head..facts.end_of(label)].iter().any(|step| needs_order(&step.action))
    }

    /// The loops at which it may pay to set lanes aside.
    fn sites(&self, batch: &Batch, pace: Pace) -> Vec<Ragged> {
        let is_eager = self.judge.costs.program.options.is_eager;
        let is_heavy =
            |ragged: &&Ragged| ragged.can_wait && (is_eager || ragged.cost >= batch.cost / (4 * MOST_SITES) as f32);
        let mut sites =
            Vec::from_iter(batch.ragged.iter().filter(is_heavy).filter(|_| self.can_shuffle(pace)).copied());
        fajin_vm::sorting::sort_by(&mut sites, |a, b| b.cost.total_cmp(&a.cost));
        sites.truncate(MOST_SITES);
        fajin_vm::sorting::sort_by_key(&mut sites, |site| site.head);
        sites
    }

    /// Another order of the iterations changes the partial that each adds into, and what an atomic rounds or gives.
    fn can_shuffle(&self, pace: Pace) -> bool {
        let Costs { program, facts, .. } = self.judge.costs;
        let label = program.steps[self.head].action.label().expect("a loop opens here");
        let shows_order = |position: usize| {
            let step = &program.steps[position];
            let has_trace = |old: Value| facts.is_used(old) || program.types[old.0 as usize].is_float();
            match step.action {
                Action::Atomic(op, ..) => {
                    let is_shared = !self.sharing.atomics.contains_key(&position);
                    is_shared && (!op.commutes() || program.results_of(step).any(has_trace))
                }
                Action::Update(_, local, _) => program.is_outside(local, label) && has_trace(step.result),
                _ => matches!(step.action, Action::Sparse(SparseOp::Append, _) | Action::Call(..)),
            }
        };
        !(self.head..facts.end_of(label)).any(shows_order)
            && self.space.field.is_none()
            && pace.order == Order::Any
            && !self.sharing.reduces_floats(&self.judge.survey.locals)
    }
}
