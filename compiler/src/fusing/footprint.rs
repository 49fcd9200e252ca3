//! What some loops touch outside themselves, and how.
//!
//! Invariant: whatever they write is either touched only at each iteration's own cell, or is a reduction of one loop.

use fajin_vm::bytecode::AtomicOp;
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::Loop;
use super::numbering::Numbering;
use crate::meter::{Meter, Result};
use crate::staged::{Action, BinaryOp, Cells, Local, Program, Step};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Place {
    Field(u32),
    Local(Local),
}

#[derive(Clone, PartialEq)]
enum Touch {
    /// With the axis that has each of the loop's indices.
    Own {
        axes: SmallVec<[usize; 4]>,
        writes: bool,
    },
    Read,
    Reduced(AtomicOp),
}

impl Touch {
    fn writes(&self) -> bool {
        matches!(self, Self::Own { writes: true, .. } | Self::Reduced(_))
    }

    /// `None` if one iteration could then affect another.
    fn and(&self, other: &Self) -> Option<Self> {
        match (self, other) {
            (Self::Own { axes, .. }, Self::Own { axes: others, .. }) if axes == others => {
                Some(Self::Own { axes: axes.clone(), writes: self.writes() || other.writes() })
            }
            _ if self == other => Some(self.clone()),
            _ => (!self.writes() && !other.writes()).then_some(Self::Read),
        }
    }
}

#[derive(Default)]
pub(super) struct Footprint {
    touches: FxHashMap<Place, Touch>,
    /// A loop has one stream of random numbers.
    draws: bool,
}

impl Footprint {
    /// `None` if the loop breaks the invariant, or may fault.
    pub fn of(of: &Loop<'_>, numbering: &mut Numbering<'_>, meter: &Meter<'_>) -> Result<Option<Self>> {
        let mut footprint = Self::default();
        for step in &numbering.program.steps[of.body()] {
            meter.tick(step.weight())?;
            if may_fault(step, numbering) || footprint.add(step, of, numbering).is_none() {
                return Ok(None);
            }
        }
        Ok(Some(footprint))
    }

    fn add(&mut self, step: &Step, of: &Loop<'_>, numbering: &mut Numbering<'_>) -> Option<()> {
        let (program, facts) = (numbering.program, numbering.facts);
        let reduced = |op: AtomicOp| {
            let is_lost = |old| !facts.is_used(old) && program.types[old.0 as usize].bits() >= 32;
            (op.reduces() && program.results_of(step).all(is_lost)).then_some(Touch::Reduced(op))
        };
        let touch = match step.action {
            Action::Get(local) | Action::Set(local, _) | Action::Update(_, local, _)
                if !program.is_outside(local, of.label) =>
            {
                return Some(());
            }
            Action::Set(..) => return None,
            Action::Update(op, ..) => reduced(op)?,
            ref action if let Some(axes) = action.cells().and_then(|cells| own_axes(cells, of, numbering)) => {
                Touch::Own { axes, writes: !matches!(action, Action::Load(_)) }
            }
            Action::Store(..) => return None,
            Action::Atomic(op, ref cells, _) => facts.fixed_index(program, cells).and(reduced(op))?,
            _ => Touch::Read,
        };
        self.draws |= matches!(step.action, Action::Random(_));
        places(&step.action).try_for_each(|place| self.touch(place, &touch))
    }

    fn touch(&mut self, place: Place, touch: &Touch) -> Option<()> {
        let all = self.touches.entry(place).or_insert_with(|| touch.clone());
        all.and(touch).map(|both| *all = both)
    }

    pub fn shares_a_field(&self, other: &Self) -> bool {
        other.touches.keys().any(|place| matches!(place, Place::Field(_)) && self.touches.contains_key(place))
    }

    /// That of these loops and a later one, if they can be one. Two that add to one total would add in another order.
    pub fn joined(mut self, later: Self) -> Option<Self> {
        for (place, touch) in &later.touches {
            let shares_a_total = matches!(touch, Touch::Reduced(_)) && self.touches.contains_key(place);
            self.touch(*place, touch).filter(|()| !shares_a_total)?;
        }
        (!self.draws || !later.draws).then_some(Self { draws: self.draws || later.draws, ..self })
    }

    pub fn slot_count(&self, program: &Program) -> usize {
        let slot = |place: &Place| {
            if let Place::Field(field) = place { Some(program.fields[*field as usize].slot) } else { None }
        };
        FxHashSet::from_iter(self.touches.keys().filter_map(slot)).len()
    }

    /// Whether a step that follows the loops could as well come before them.
    pub fn lets_pass(&self, step: &Step, numbering: &Numbering<'_>) -> bool {
        let only_reads = matches!(step.action, Action::Get(_) | Action::Load(_));
        let is_free = |place| self.touches.get(&place).is_none_or(|touch| only_reads && !touch.writes());
        !may_fault(step, numbering) && places(&step.action).all(is_free)
    }
}

fn places(action: &Action) -> impl Iterator<Item = Place> {
    let local = if let Action::Get(local) = *action { Some(local) } else { action.assigned_local() };
    let fields = action.cells().into_iter().flat_map(|cells| &cells.fields);
    fields.map(|&field| Place::Field(field)).chain(local.map(Place::Local))
}

fn own_axes(cells: &Cells, of: &Loop<'_>, numbering: &mut Numbering<'_>) -> Option<SmallVec<[usize; 4]>> {
    let given: SmallVec<[_; 4]> = cells.indices.iter().map(|&index| numbering.of(index)).collect();
    let axis_of = |&index| {
        let number = numbering.of(index);
        given.iter().position(|&other| other == number)
    };
    of.space.identity.iter().map(axis_of).collect()
}

fn may_fault(step: &Step, Numbering { program, facts, .. }: &Numbering<'_>) -> bool {
    use BinaryOp::*;
    let Action::Binary(op @ (Div | Rem | FloorDiv | Mod | Pow), _, divisor) = step.action else { return false };
    let is_safe = op != Pow && facts.constant(program, divisor).is_some_and(|known| known.to_int() != 0);
    !program.types[step.result.0 as usize].is_float() && !is_safe
}
