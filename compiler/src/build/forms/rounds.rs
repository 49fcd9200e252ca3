//! Cuts the body of a parallel loop into the pieces from which [`Form::Refill`](fajin_vm::bytecode::Form) is built.
//!
//! A *site* is a ragged loop at which a lane may be set aside. Every construct around one must be able to let such a
//! lane back in, past the plain code before it. What outlives a piece of plain code lives in a *slot*: a local that
//! goes round with the lane.

use std::ops::Range;

use fajin_vm::ScalarType;
use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::costs::Ragged;
use crate::build::survey::Survey;
use crate::meter::{Meter, Result};
use crate::staged::{Action, Label, Local, Program, Value};

pub(in crate::build) struct Rounds {
    /// By the position of their first steps.
    pub regions: FxHashMap<usize, Region>,
    /// For each construct around a site, the locals that it assigns, with those below.
    pub assigned: FxHashMap<Label, Vec<Local>>,
    pub slots: Vec<Local>,
    /// The number of the site that a lane is on its way back to, or 0.
    pub state: Local,
    /// Of the locals that it adds after the survey's.
    pub types: Vec<ScalarType>,
}

#[derive(Default)]
pub(in crate::build) struct Region {
    /// If it is a site's body.
    pub site: Option<Site>,
    /// If it is the body of a counted loop: the slot and the value of the counter.
    pub counter: Option<(Local, Value)>,
    /// What follows the last is plain code that no lane skips.
    pub pieces: Vec<Piece>,
}

#[derive(Clone, Copy)]
pub(in crate::build) struct Site {
    pub number: i32,
    /// The trips for which a lane may idle, before the same is lost as by going round without one that is set aside.
    pub patience: f32,
    /// The trips that lanes have idled since the loop was entered.
    pub idled: Local,
}

/// Plain code, and then a construct that has a site.
pub(in crate::build) struct Piece {
    pub plain: Range<usize>,
    /// The slots that start here, as zero or with a value.
    pub born: Vec<(Local, Option<Value>)>,
    /// Takes the construct's condition or its first index.
    pub entry: Option<Local>,
    /// The last site in the construct's first region, and in all of it.
    pub last_sites: [i32; 2],
}

/// Where a local or a value is first mentioned, and whether it is mentioned in another piece too.
struct Mention {
    position: usize,
    piece: usize,
    is_shared: bool,
}

struct Planner<'p> {
    program: &'p Program,
    survey: &'p Survey,
    sites: &'p [Ragged],
    rounds: Rounds,
    /// The positions at which one piece of code ends and another starts.
    cuts: Vec<usize>,
    /// The label, and the positions, of each region.
    extents: Vec<(Label, Range<usize>)>,
}

impl Rounds {
    /// For the parallel loop that opens at `head`. The sites are in the order of their heads.
    pub(super) fn plan(
        program: &Program,
        survey: &Survey,
        head: usize,
        sites: &[Ragged],
        meter: &Meter<'_>,
    ) -> Result<Self> {
        let (label, state) =
            (program.steps[head].action.label().expect("a loop opens here"), Local(survey.locals.len() as u32));
        let (regions, assigned, slots) = Default::default();
        let rounds = Self { regions, assigned, slots, state, types: vec![ScalarType::I32] };
        let mut planner = Planner { program, survey, sites, rounds, cuts: Vec::new(), extents: Vec::new() };
        let body = head + 1..survey.facts.end_of(label);
        planner.region(label, body.clone(), Region::default(), meter)?;
        planner.find_slots(label, body, meter)?;
        Ok(planner.rounds)
    }
}

impl Planner<'_> {
    fn new_local(&mut self, ty: ScalarType) -> Local {
        self.rounds.types.push(ty);
        Local((self.survey.locals.len() + self.rounds.types.len() - 1) as u32)
    }

    fn sites_before(&self, position: usize) -> i32 {
        self.sites.partition_point(|site| site.head < position) as i32
    }

    /// Reads up to an `Else` or to the end of `positions`, and gives where it stopped.
    fn region(
        &mut self,
        label: Label,
        positions: Range<usize>,
        mut region: Region,
        meter: &Meter<'_>,
    ) -> Result<usize> {
        let (mut position, mut plain_from) = (positions.start, positions.start);
        self.cuts.push(position);
        while position < positions.end && self.program.steps[position].action != Action::Else {
            meter.tick(1)?;
            let inner = self.program.steps[position].action.label();
            let end = inner.map_or(position, |inner| self.survey.facts.end_of(inner));
            if let Some(inner) = inner.filter(|_| self.sites_before(end) > self.sites_before(position)) {
                let (entry, last_sites) = fajin_vm::with_stack(|| self.construct(inner, position..end, meter))?;
                region.pieces.push(Piece { plain: plain_from..position, born: Vec::new(), entry, last_sites });
                plain_from = end + 1;
                self.cuts.push(plain_from);
            }
            position = end + 1;
        }
        self.rounds.regions.insert(positions.start, region);
        self.extents.push((label, positions.start..position));
        Ok(position)
    }

    fn construct(
        &mut self,
        label: Label,
        Range { start: head, end }: Range<usize>,
        meter: &Meter<'_>,
    ) -> Result<(Option<Local>, [i32; 2])> {
        let (step, earlier) = (&self.program.steps[head], self.sites_before(head));
        let entry = match step.action {
            Action::If(..) => Some(self.new_local(ScalarType::U1)),
            Action::Range(..) => Some(self.new_local(ScalarType::I32)),
            _ => None,
        };
        let counter = entry.filter(|_| matches!(step.action, Action::Range(..))).map(|slot| (slot, step.result));
        self.rounds.slots.extend(counter.map(|(slot, _)| slot));
        let site = self.sites.get(earlier as usize).filter(|site| site.head == head);
        let site = site.map(|site| Site {
            number: earlier + 1,
            patience: site.patience,
            idled: self.new_local(ScalarType::I32),
        });
        let own = [self.rounds.state].into_iter().chain(site.map(|site| site.idled));
        self.rounds.assigned.insert(label, self.survey.of_label(label).assigned.iter().copied().chain(own).collect());

        self.cuts.push(head);
        let middle = self.region(label, head + 1..end, Region { site, counter, pieces: Vec::new() }, meter)?;
        if middle < end {
            self.region(label, middle + 1..end, Region::default(), meter)?;
        }
        Ok((entry, [middle, end].map(|position| self.sites_before(position))))
    }

    fn find_slots(&mut self, parallel: Label, body: Range<usize>, meter: &Meter<'_>) -> Result {
        let (program, facts) = (self.program, &self.survey.facts);
        let (mut locals, mut values) =
            <(IndexMap<Local, Mention, FxBuildHasher>, IndexMap<_, _, FxBuildHasher>)>::default();
        fajin_vm::sorting::sort(&mut self.cuts);
        let piece_of = |position: usize| self.cuts.partition_point(|&cut| cut <= position);
        for (position, step) in body.clone().zip(&program.steps[body.clone()]) {
            meter.tick(step.weight())?;
            let (piece, read) =
                (piece_of(position), if let Action::Get(local) = step.action { Some(local) } else { None });
            for local in
                step.action.assigned_local().or(read).into_iter().filter(|&local| !program.is_outside(local, parallel))
            {
                let mention = locals.entry(local).or_insert(Mention { position, piece, is_shared: false });
                mention.is_shared |= mention.piece != piece;
            }
            // A cell that a loop keeps in a register is addressed by the originals of its indices.
            let is_atomic = matches!(step.action, Action::Atomic(..));
            let operands = step.action.operands();
            let originals = operands.iter().map(|&operand| facts.original(operand)).filter(|_| is_atomic);
            for value in operands.iter().copied().chain(originals) {
                let made = facts.position_of(value);
                let is_kept = !matches!(program.steps[made].action, Action::Constant(_) | Action::Range(..));
                if is_kept && body.contains(&made) && piece_of(made) != piece {
                    values.insert(value, made);
                }
            }
        }
        for local in self.rounds.assigned.values().flatten() {
            locals.get_mut(local).into_iter().for_each(|mention| mention.is_shared = true);
        }
        for (local, mention) in locals.into_iter().filter(|(_, mention)| mention.is_shared) {
            self.add_slot(local, None, mention.position, |label| !program.is_outside(local, label));
        }
        for (value, position) in values {
            let slot = self.new_local(program.types[value.0 as usize]);
            self.add_slot(slot, Some(value), position, |_| true);
        }
        Ok(())
    }

    /// Has it start in the innermost region around `position` that it belongs to. Inner regions come first in `extents`.
    fn add_slot(&mut self, slot: Local, value: Option<Value>, position: usize, is_inside: impl Fn(Label) -> bool) {
        let home = self.extents.iter().find(|(label, positions)| positions.contains(&position) && is_inside(*label));
        let region = home.and_then(|(_, positions)| self.rounds.regions.get_mut(&positions.start));
        let end_of = |piece: &Piece| {
            self.program.steps[piece.plain.end].action.label().map(|label| self.survey.facts.end_of(label))
        };
        if let Some(piece) =
            region.and_then(|region| region.pieces.iter_mut().find(|piece| Some(position) < end_of(piece)))
        {
            piece.born.push((slot, value));
            self.rounds.slots.push(slot);
        }
    }
}
