//! Builds a parallel loop in which a lane that has finished takes the next iteration, instead of waiting for the others.
//!
//! The lanes go through the body in *rounds*. When too many have left a ragged loop, those that are still in it are set
//! aside, and the others go on, and round. In the next round the first skip ahead, and all meet in that loop again.
//! Each lane still runs its own iteration step by step, so when it is set aside changes no result.

use fajin_vm::ScalarType;
use fajin_vm::bytecode::{Op, Ty};

use super::forms::{Piece, Region, Rounds, Site};
use super::rows::{Axis, Numbers};
use super::{Flow, Walk};
use crate::ir::{ConstructId, Id, Ids, Interval, Kind, Shape};
use crate::staged::{Action, Local};

/// As many as the widest batch of native code has. A narrower one does all the work by itself.
const MOST_LANES: i32 = 32;
/// Patience is counted in so many parts of a trip.
const PARTS: f32 = 16.0;
/// Going round costs more than its instructions say, since lanes that have drifted apart agree on fewer branches.
const CAUTION: f32 = 2.5;

pub(super) struct Round<'p> {
    pub rounds: &'p Rounds,
    block: ConstructId,
    /// How many lanes it started with.
    lanes: Id,
    /// All that go round, and those of them that hold something at this point.
    slots: Vec<Local>,
    live: Vec<Local>,
}

impl<'p> Walk<'p, '_> {
    /// Calls `body` with the indices, in each round. `sums` are the locals that an iteration starts with.
    pub(super) fn walk_in_rounds(
        &mut self,
        rounds: &'p Rounds,
        axes: &[Axis],
        sums: &[(Local, Id)],
        body: impl FnOnce(&mut Self, &[Id], Numbers) -> Flow,
    ) {
        let (begin, size) = self.chunk();
        let ([zero, width], size) =
            ([0, MOST_LANES].map(|bound| self.graph.int(bound)), self.graph.compute(Op::I64ToI32, &[size]));
        let first_digits = self.digits_of_count(axes, begin);
        self.added_locals.clone_from(&rounds.types);
        self.added_locals.push(ScalarType::I32);
        self.locals.truncate(self.survey.locals.len());
        self.locals.resize(self.survey.locals.len() + self.added_locals.len(), None);
        let number = Local(self.locals.len() as u32 - 1);
        let live: Vec<_> = [rounds.state, number].into_iter().chain(sums.iter().map(|&(local, _)| local)).collect();
        let slots = [&live[..], &rounds.slots].concat();
        slots.iter().for_each(|slot| self.locals[slot.0 as usize] = None);

        let lanes = self.graph.open(Shape::Lanes, self.site);
        self.graph.carry(lanes, Ty::I32);
        let (repeated, mut first) = self.open_loop(&slots);
        first.push(zero);
        let (taken, is_free) = (self.graph.carry(repeated, Ty::I32), self.is_running(rounds));
        let (rank, count) =
            (self.graph.pin(Kind::Rank, Ty::I32, &[is_free]), self.graph.pin(Kind::Count, Ty::I32, &[is_free]));
        let ticket = self.graph.compute(Op::AddI32, &[taken, rank]);
        let is_beyond = self.graph.compute(Op::LeI32, &[size, ticket]);
        let is_done = self.graph.compute(Op::AndBool, &[is_free, is_beyond]);
        let goes_on = self.graph.compute(Op::NotBool, &[is_done]);
        self.exit_unless(goes_on, repeated, &[]);
        for (slot, first) in [(number, ticket)].into_iter().chain(sums.iter().copied()) {
            let old = self.current(slot);
            self.locals[slot.0 as usize] = Some(self.graph.select(is_free, first, old));
        }
        let in_chunk = self.current(number);
        self.assume_between(in_chunk, zero, size);
        let (indices, in_loop) = (self.indices_after(axes, &first_digits, in_chunk), self.offset_by(in_chunk, begin));

        let (active, block) = (self.count_lanes(), self.graph.open(Shape::Block, self.site));
        self.round = Some(Round { rounds, block, lanes: active, slots: slots.clone(), live });
        if body(self, &indices, Numbers { in_run: in_chunk, in_chunk, in_loop }) == Flow::Continues {
            self.round.iter_mut().for_each(|round| round.live.truncate(1));
            self.end_round(0);
        }
        self.round = None;
        if let Some(mut next) = self.graph.close(block, &[]) {
            next.push(self.graph.compute(Op::AddI32, &[taken, count]));
            self.graph.repeat(repeated, &next);
        }
        self.graph.close(repeated, &first);
        let yes = self.graph.boolean(true);
        self.graph.effect(Kind::Find(lanes), &[yes]);
        self.graph.close_lanes(lanes, [zero, width], &[zero]);
    }

    /// The indices of the iteration that comes `later` than the one with these digits.
    fn indices_after(&mut self, axes: &[Axis], digits: &[Id], mut later: Id) -> Ids {
        let mut indices = Ids::new();
        for (number, (axis, &digit)) in axes.iter().zip(digits).enumerate().rev() {
            let (sum, length) = (self.offset_by(later, digit), self.graph.compute(Op::I64ToI32, &[axis.length]));
            let position;
            (later, position) = match self.graph.as_constant(length).map(|length| length as i32) {
                _ if number == 0 => (sum, sum),
                Some(length @ 1..) => self.graph.divide_unsigned(sum, length),
                _ => {
                    let quotient = self.graph.compute(Op::DivU32, &[sum, length]);
                    let whole = self.graph.compute(Op::MulI32, &[quotient, length]);
                    (quotient, self.graph.compute(Op::SubI32, &[sum, whole]))
                }
            };
            indices.insert(0, self.graph.compute(Op::AddI32, &[axis.start, position]));
            self.assume_between(indices[0], axis.start, axis.end);
        }
        indices
    }

    fn count_lanes(&mut self) -> Id {
        let all = self.graph.boolean(true);
        self.graph.pin(Kind::Count, Ty::I32, &[all])
    }

    fn is_running(&mut self, rounds: &Rounds) -> Id {
        let state = self.current(rounds.state);
        self.graph.with_int(Op::EqI32, state, 0)
    }

    /// Has the lanes go round, to come back to a site or, for 0, to take another iteration.
    fn end_round(&mut self, site: i32) {
        let Round { rounds, block, slots, live, .. } = self.round.as_ref().expect("a round is open");
        let (block, slots) = (*block, Vec::from_iter(slots.iter().map(|slot| (*slot, live.contains(slot)))));
        self.locals[rounds.state.0 as usize] = Some(self.graph.int(site));
        let value = |(slot, is_live)| {
            if is_live {
                self.current(slot)
            } else {
                self.graph.numbered(Kind::Undefined, Ty::of(self.type_of_local(slot)), &[])
            }
        };
        let values: Ids = slots.into_iter().map(value).collect();
        self.graph.exit(block, &values);
    }

    /// As [`Self::steps`], for a region that lanes may come back into.
    pub(super) fn resumable_steps(&mut self, rounds: &'p Rounds, region: &'p Region) -> Flow {
        let older = self.round.as_ref().map_or(0, |round| round.live.len());
        if let Some((slot, counter)) = region.counter {
            self.locals[slot.0 as usize] = Some(self.value(counter));
            self.round.iter_mut().for_each(|round| round.live.push(slot));
        }
        region.site.into_iter().for_each(|site| self.set_aside(site));
        let mut flow = Flow::Continues;
        for (number, piece) in region.pieces.iter().enumerate() {
            self.skippable(rounds, piece);
            flow = fajin_vm::with_stack(|| self.resumable(rounds, piece, number + 1 == region.pieces.len()));
            if flow == Flow::Left {
                break;
            }
        }
        if flow == Flow::Left {
            self.skip_region();
        } else {
            // Whoever gets here has been to its site.
            self.locals[rounds.state.0 as usize] = Some(self.graph.int(0));
            flow = self.steps();
        }
        self.round.iter_mut().for_each(|round| round.live.truncate(older));
        flow
    }

    /// At the start of each trip. Nothing has idled before the first, so every lane makes progress.
    fn set_aside(&mut self, site: Site) {
        let (lanes, active, idled) =
            (self.round.as_ref().expect("a round is open").lanes, self.count_lanes(), self.current(site.idled));
        let loss = self.graph.with_int(
            Op::MulI32,
            active,
            self.unless_eager((site.patience * CAUTION * PARTS).clamp(1.0, 1e6) as i32, 3),
        );
        let stays = self.graph.compute(Op::LtI32, &[idled, loss]);
        let leave = |walk: &mut Self| {
            walk.end_round(site.number);
            Flow::Left
        };
        let state = self.round.as_ref().expect("a round is open").rounds.state;
        self.choose(stays, &[state], |_| Flow::Continues, leave);
        let idle = self.graph.compute(Op::SubI32, &[lanes, active]);
        let idle = self.graph.with_int(Op::MulI32, idle, PARTS as i32);
        self.locals[site.idled.0 as usize] = Some(self.graph.compute(Op::AddI32, &[idled, idle]));
    }

    /// Builds a piece's plain code, for the lanes that are not on their way to a site.
    fn skippable(&mut self, rounds: &'p Rounds, piece: &'p Piece) {
        let Some(round) = &mut self.round else { return };
        round.live.extend(piece.born.iter().map(|&(slot, _)| slot));
        let locals: Vec<_> = round.live.iter().copied().chain(piece.entry).collect();
        _ = self.meter.spend_on(&locals);
        let (head, facts) = (&self.program.steps[piece.plain.end].action, &self.survey.facts);
        // What is assigned just once, to a value that all lanes share, need not go round.
        let fixed = std::cell::RefCell::new(Vec::new());
        let run = |walk: &mut Self| {
            piece.born.iter().for_each(|&(slot, _)| walk.locals[slot.0 as usize] = None);
            let flow = walk.steps_before(piece.plain.end);
            walk.release_stores();
            for &(slot, value) in piece.born.iter().filter(|_| flow == Flow::Continues) {
                if let Some(value) = value {
                    walk.locals[slot.0 as usize] = Some(walk.value(value));
                }
                if value.is_some() || (facts.is_copy(slot) && walk.locals[slot.0 as usize].is_some()) {
                    fixed.borrow_mut().push((slot, walk.current(slot)));
                }
            }
            if let (Some(entry), Action::If(_, value) | Action::Range(_, value, _)) = (piece.entry, head) {
                walk.locals[entry.0 as usize] = Some(walk.value(*value));
            }
            flow
        };
        let skip = |walk: &mut Self| {
            for &(slot, id) in fixed.borrow().iter().filter(|(_, id)| !walk.graph[walk.graph[*id].home].in_lanes) {
                walk.locals[slot.0 as usize] = Some(id);
            }
            if let (Some(entry), Action::If(..)) = (piece.entry, head) {
                let state = walk.current(rounds.state);
                walk.locals[entry.0 as usize] = Some(walk.graph.with_int(Op::LeI32, state, piece.last_sites[0]));
            }
            Flow::Continues
        };
        self.release_stores();
        let is_running = self.is_running(rounds);
        self.choose(is_running, &locals, run, skip);
        for (slot, first) in fixed.into_inner() {
            let (now, interval) = (self.current(slot), self.graph[first].interval);
            self.graph.assume(now, interval);
        }
        for &(slot, value) in &piece.born {
            value.into_iter().for_each(|value| self.values[value.0 as usize] = self.current(slot));
        }
    }

    /// Builds a piece's construct, for the lanes that are not on their way to a later one.
    fn resumable(&mut self, rounds: &'p Rounds, piece: &'p Piece, is_last: bool) -> Flow {
        let (body, step) = (piece.plain.end + 1, &self.program.steps[piece.plain.end]);
        let (label, state) = (step.action.label().expect("a construct opens here"), self.current(rounds.state));
        let enter = |walk: &mut Self| {
            (walk.position, walk.site, walk.graph.origin) = (body, step.site, Some(step.site));
            if let Some(site) = rounds.regions[&body].site {
                let has_arrived = walk.graph.with_int(Op::EqI32, state, site.number);
                let zero = walk.graph.int(0);
                let onward =
                    if site.number == piece.last_sites[1] { zero } else { walk.graph.select(has_arrived, zero, state) };
                walk.bind_all(&[rounds.state, site.idled], &[onward, zero]);
            }
            match (&step.action, piece.entry.map(|entry| walk.current(entry))) {
                (Action::If(..), Some(condition)) => walk.branch(label, condition),
                (&Action::Range(_, start, end), Some(first)) => {
                    let low = walk.graph[walk.value(start)].interval.low;
                    walk.graph.assume(first, Interval::new(low, i32::MAX.into()));
                    walk.range_loop(label, step.result, first, walk.value(end))
                }
                _ => walk.step(step),
            }
        };
        let flow = if is_last {
            enter(self)
        } else {
            let is_for_it = self.graph.with_int(Op::LeI32, state, piece.last_sites[1]);
            self.choose(is_for_it, &rounds.assigned[&label], enter, |_| Flow::Continues)
        };
        self.position = self.survey.of_label(label).end + 1;
        flow
    }
}
