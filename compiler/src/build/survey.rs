//! What the walk must know of each construct before it enters: where it ends and what it changes.

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::accumulation::{self, Accumulation};
use super::sharing::{Demotion, Sharing};
use crate::staged::{Action, Label, Local, LocalInfo, Program, WHOLE_ELEMENT};

pub(super) struct Survey {
    /// The program's, and then those that stand in for reduced cells.
    pub locals: Vec<LocalInfo>,
    /// By label.
    pub constructs: Vec<Extent>,
    pub sharing: FxHashMap<Label, Sharing>,
    pub written_by_calls: Vec<u32>,
    pub unrolled: FxHashSet<Label>,
    /// For each field that is read, the few fields beside it in memory that are read too, in order.
    pub read_together: FxHashMap<u32, SmallVec<[u32; WHOLE_ELEMENT]>>,
}

#[derive(Clone, Default)]
pub(super) struct Extent {
    /// The position of its `End`.
    pub end: usize,
    /// The locals from outside that it assigns.
    pub assigned: Vec<Local>,
    pub written_fields: Vec<u32>,
    /// Those of a counted loop.
    pub accumulations: Vec<Accumulation>,
}

impl Survey {
    pub fn of(program: &Program) -> Self {
        let labels =
            program.steps.iter().filter_map(|step| step.action.label()).map(|label| label.0 as usize + 1).max();
        let mut survey = Self {
            locals: program.locals.clone(),
            constructs: vec![Extent::default(); labels.unwrap_or(0)],
            sharing: FxHashMap::default(),
            unrolled: FxHashSet::default(),
            read_together: read_together(program),
            written_by_calls: program
                .actions_of_functions()
                .flat_map(|action| program.fields_written_by(action))
                .collect(),
        };
        let mut open: Vec<Label> = Vec::new();
        let mut facts = None;
        for (position, step) in program.steps.iter().enumerate() {
            open.extend(step.action.label());
            let Some(&label) = open.last() else { continue };
            let extent = &mut survey.constructs[label.0 as usize];
            extent.assigned.extend(step.action.assigned_local());
            match &step.action {
                Action::Parallel(..) => {
                    let facts = facts.get_or_insert_with(|| super::sharing::Facts::of(program));
                    survey.sharing.insert(label, Sharing::plan(program, facts, position, &mut survey.locals));
                }
                Action::Range(..) => {
                    let facts = facts.get_or_insert_with(|| super::sharing::Facts::of(program));
                    let is_in_function = program.functions.iter().any(|function| function.label == open[0]);
                    let is_private = |position| match survey.sharing.get(&open[0]) {
                        Some(sharing) => {
                            matches!(sharing.atomics.get(&position), Some(Demotion::Private)) && !sharing.may_wait
                        }
                        None => !is_in_function,
                    };
                    extent.accumulations =
                        accumulation::find(program, facts, (position, label), is_private, &mut survey.locals);
                }
                Action::Store(..) | Action::Sparse(..) => {
                    extent.written_fields.extend(program.fields_written_by(&step.action))
                }
                Action::Atomic(_, cells, _) => {
                    match survey.sharing.get(&open[0]).and_then(|sharing| sharing.atomics.get(&position)) {
                        Some(Demotion::Reduced { stand_ins, reached }) => {
                            extent.assigned.extend(stand_ins.iter().chain(reached))
                        }
                        _ => extent.written_fields.extend(&cells.fields),
                    }
                }
                Action::Call(..) => extent.written_fields.extend(&survey.written_by_calls),
                Action::End => {
                    open.pop();
                    survey.close(label, position, open.last().copied());
                }
                _ => {}
            }
        }
        survey
    }

    pub fn of_label(&self, label: Label) -> &Extent {
        &self.constructs[label.0 as usize]
    }

    fn close(&mut self, label: Label, end: usize, outer: Option<Label>) {
        let mut extent = std::mem::take(&mut self.constructs[label.0 as usize]);
        extent.end = end;
        extent.assigned.retain(|local| self.locals[local.0 as usize].before.0 <= label.0);
        extent.assigned.sort_unstable_by_key(|local| local.0);
        extent.assigned.dedup();
        extent.written_fields.sort_unstable();
        extent.written_fields.dedup();
        if let Some(outer) = outer {
            let outer = &mut self.constructs[outer.0 as usize];
            outer.assigned.extend(&extent.assigned);
            outer.written_fields.extend(&extent.written_fields);
        }
        self.constructs[label.0 as usize] = extent;
    }
}

fn read_together(program: &Program) -> FxHashMap<u32, SmallVec<[u32; WHOLE_ELEMENT]>> {
    let loads =
        program.steps.iter().filter_map(|step| if let Action::Load(cells) = &step.action { Some(cells) } else { None });
    let mut read: Vec<_> = loads.flat_map(|cells| cells.fields.iter().copied()).collect();
    let field = |number: &u32| &program.fields[*number as usize];
    read.sort_unstable_by_key(|number| {
        (field(number).slot, field(number).leaf.node.0, field(number).leaf.offset, *number)
    });
    read.dedup();
    let adjoin = |a: &u32, b: &u32| {
        field(a).is_laid_out_like(field(b))
            && field(a).leaf.offset + field(a).leaf.ty.size() as u64 == field(b).leaf.offset
    };
    let groups = read.chunk_by(adjoin).flat_map(|run| run.chunks(WHOLE_ELEMENT));
    groups.flat_map(|group| group.iter().map(|&member| (member, group.into()))).collect()
}
