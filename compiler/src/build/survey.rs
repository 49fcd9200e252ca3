//! What the walk must know of each construct before it enters: where it ends and what it changes.

use fajin_vm::ScalarType;
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::accumulation::{self, Accumulation};
use super::sharing::{Callees, Demotion, Sharing};
use crate::facts::Facts;
use crate::meter::{Meter, Result};
use crate::staged::{Action, Label, Local, LocalInfo, Program, WHOLE_ELEMENT};

pub(super) struct Survey {
    /// Empty if there is no `for`.
    pub facts: Facts,
    /// The program's, and then those that stand in for reduced cells.
    pub locals: Vec<LocalInfo>,
    /// The local in which a search carries the length of its next scalar run.
    pub run_of_search: Local,
    /// By label.
    pub constructs: Vec<Summary>,
    pub sharing: FxHashMap<Label, Sharing>,
    pub written_by_calls: Vec<u32>,
    pub functions_need_identity: bool,
    pub unrolled: FxHashSet<Label>,
    /// For each field that is read, the few fields beside it in memory that are read too, in order.
    pub read_together: FxHashMap<u32, SmallVec<[u32; WHOLE_ELEMENT]>>,
}

#[derive(Clone, Default)]
pub(super) struct Summary {
    /// The position of its `End`.
    pub end: usize,
    /// The locals from outside that it assigns.
    pub assigned: Vec<Local>,
    pub written_fields: Vec<u32>,
    /// Those of a counted loop.
    pub accumulations: Vec<Accumulation>,
}

impl Survey {
    pub fn of(program: &Program, meter: &Meter<'_>) -> Result<Self> {
        let callees = Callees::of(program, meter)?;
        let labels =
            program.steps.iter().filter_map(|step| step.action.label()).map(|label| label.0 as usize + 1).max();
        let mut survey = Self {
            facts: Facts::default(),
            locals: [&program.locals[..], &[LocalInfo { ty: ScalarType::I32, before: Label(u32::MAX) }]].concat(),
            run_of_search: Local(program.locals.len() as u32),
            constructs: vec![Summary::default(); labels.unwrap_or(0)],
            sharing: FxHashMap::default(),
            unrolled: FxHashSet::default(),
            read_together: read_together(program, meter)?,
            written_by_calls: callees.written_fields.iter().copied().collect(),
            functions_need_identity: false,
        };
        let mut open: Vec<Label> = Vec::new();
        let has_atomic =
            program.steps.iter().any(|step| matches!(step.action, Action::Atomic(..) | Action::Update(..)));
        let needs_facts =
            program.steps.iter().any(|step| matches!(step.action, Action::Range(..) | Action::Parallel(..)));
        let facts = if needs_facts { Facts::of(program, meter)? } else { Facts::default() };
        for (position, step) in program.steps.iter().enumerate() {
            meter.tick(step.weight())?;
            open.extend(step.action.label());
            let Some(&label) = open.last() else { continue };
            let summary = &mut survey.constructs[label.0 as usize];
            summary.assigned.extend(step.action.assigned_local());
            match &step.action {
                Action::Parallel(..) => {
                    let sharing = Sharing::plan(program, &facts, &callees, position, &mut survey.locals, meter)?;
                    survey.sharing.insert(label, sharing);
                }
                Action::Range(..) if has_atomic => {
                    let is_in_function = position >= program.steps.len() - callees.steps.len();
                    let is_private = |position| match survey.sharing.get(&open[0]) {
                        Some(sharing) => {
                            matches!(sharing.atomics.get(&position), Some(Demotion::Private)) && !sharing.may_wait
                        }
                        None => !is_in_function,
                    };
                    summary.accumulations =
                        accumulation::find(program, &facts, (position, label), is_private, &mut survey.locals, meter)?;
                }
                Action::Store(..) | Action::Sparse(..) => {
                    let written = program.fields_written_by(&step.action);
                    meter.spend_on(&written)?;
                    summary.written_fields.extend(written);
                }
                Action::Atomic(_, cells, _) => {
                    match survey.sharing.get(&open[0]).and_then(|sharing| sharing.atomics.get(&position)) {
                        Some(Demotion::Reduced { stand_ins, reached }) => {
                            summary.assigned.extend(stand_ins.iter().chain(reached))
                        }
                        _ => summary.written_fields.extend(&cells.fields),
                    }
                }
                Action::Call(..) => {
                    meter.spend_on(&survey.written_by_calls)?;
                    summary.written_fields.extend(&survey.written_by_calls);
                }
                Action::End => {
                    open.pop();
                    survey.close(label, position, open.last().copied(), meter)?;
                }
                _ => {}
            }
        }
        Ok(Self { facts, ..survey })
    }

    pub fn of_label(&self, label: Label) -> &Summary {
        &self.constructs[label.0 as usize]
    }

    fn close(&mut self, label: Label, end: usize, outer: Option<Label>, meter: &Meter<'_>) -> Result {
        let mut summary = std::mem::take(&mut self.constructs[label.0 as usize]);
        summary.end = end;
        summary.assigned.retain(|local| self.locals[local.0 as usize].before.0 <= label.0);
        fajin_vm::sorting::sort_by_key(&mut summary.assigned, |local| local.0);
        summary.assigned.dedup();
        fajin_vm::sorting::sort(&mut summary.written_fields);
        summary.written_fields.dedup();
        meter.spend_on(&summary.assigned)?;
        meter.spend_on(&summary.written_fields)?;
        if let Some(outer) = outer {
            let outer = &mut self.constructs[outer.0 as usize];
            outer.assigned.extend(&summary.assigned);
            outer.written_fields.extend(&summary.written_fields);
        }
        self.constructs[label.0 as usize] = summary;
        Ok(())
    }
}

fn read_together(program: &Program, meter: &Meter<'_>) -> Result<FxHashMap<u32, SmallVec<[u32; WHOLE_ELEMENT]>>> {
    let mut is_read = vec![false; program.fields.len()];
    for step in &program.steps {
        meter.tick(step.weight())?;
        if let Action::Load(cells) = &step.action {
            cells.fields.iter().for_each(|&field| is_read[field as usize] = true);
        }
    }
    let mut read: Vec<_> = (0..is_read.len() as u32).filter(|&field| is_read[field as usize]).collect();
    let field = |number: &u32| &program.fields[*number as usize];
    fajin_vm::sorting::sort_by_key(&mut read, |number| {
        (field(number).slot, field(number).leaf.node.0, field(number).leaf.offset, *number)
    });
    let adjoin = |a: &u32, b: &u32| {
        field(a).is_laid_out_like(field(b))
            && field(a).leaf.offset + field(a).leaf.ty.size() as u64 == field(b).leaf.offset
    };
    let groups = read.chunk_by(adjoin).flat_map(|run| run.chunks(WHOLE_ELEMENT));
    Ok(groups.flat_map(|group| group.iter().map(|&member| (member, group.into()))).collect())
}
