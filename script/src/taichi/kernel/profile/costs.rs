//! Reads a task's bytecode for what keeps it from running a whole vector at a time.

use fajin_vm::bytecode::{Count, Form, Inst, Order, Reg, VerifiedTask};

use super::TaskKind;
use crate::Location;
use crate::taichi::stage::{Detail, Sites};

const CACHE_LINE: u64 = 64;

pub struct Finding {
    pub cost: Cost,
    pub location: Location,
    /// The field or array, if the cost is that of an access.
    pub accessed: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Cost {
    Serialized,
    NotOutermost,
    While,
    InOrder,
    InStretches,
    FewIterations,
    Waits,
    Gather,
    Scatter,
    LockedAtomic,
    Restructure,
    Call,
    Print,
}

impl Cost {
    /// What happens, and what to do about it.
    pub fn explanation(self) -> (&'static str, &'static str) {
        match self {
            Self::Serialized => (
                "one lane, because `ti.loop_config` serializes the loop",
                "drop the setting, unless an iteration needs the result of an earlier one",
            ),
            Self::NotOutermost => (
                "one lane, because the loop is not at the kernel's top level, and is short or needs its order",
                "move the enclosing `if` or loop out of the kernel, or inside this loop",
            ),
            Self::While => (
                "one lane, because a `while` is serial, and no loop in it can take the lanes",
                "repeat from Python, and make the work a `for` at the kernel's top level",
            ),
            Self::InOrder => (
                "one lane on one thread, in order, because here an iteration may depend on an earlier one",
                "declare variables inside the loop, update outer ones only with `+=` or an atomic, and read no cell \
                 that another iteration writes",
            ),
            Self::InStretches => (
                "one lane on each thread, in order, because here an iteration may use a cell that another writes",
                "write into another field than the one that is read, or sweep red and black cells in turn",
            ),
            Self::FewIterations => (
                "one lane, because the loop has too few iterations",
                "make the long loop the outermost, or join both with `ti.ndrange`",
            ),
            Self::Waits => (
                "one lane, because a `while` uses the result of an atomic, and may wait for another iteration",
                "take the atomic out of the `while`, or leave its result unused",
            ),
            Self::Gather => (
                "gather",
                "let the last index follow the loop's last index, or sort the data so that neighbours read nearby cells",
            ),
            Self::Scatter => ("scatter", "loop over the cells that are written, with the last index innermost"),
            Self::LockedAtomic => (
                "locked atomic",
                "accumulate in a local first, or only add, into a small dense field that the loop does not read",
            ),
            Self::Restructure => (
                "call into the runtime to activate or deactivate a cell",
                "use larger blocks, or change them in a loop of their own that runs less often",
            ),
            Self::Call => {
                ("call of a recursive `real_func`, one lane at a time", "turn the recursion into a loop in a `ti.func`")
            }
            Self::Print => ("call into the runtime to print", "store the values, and print them after the loop"),
        }
    }
}

/// Each kind of cost, once for each line and field.
pub(super) fn find(task: &VerifiedTask, kind: TaskKind, sites: &Sites) -> Vec<Finding> {
    let mut found = Vec::from_iter(of_loop(task, kind, sites));
    for inst in task.insts() {
        let if_scattered = |cost, access, indices: &[Reg]| {
            is_scattered(task, access, indices).then(|| (cost, task.access(access).site))
        };
        found.extend(match *inst {
            Inst::Load { access, ref indices, .. } => if_scattered(Cost::Gather, access, indices),
            Inst::Store { access, ref indices, .. } | Inst::Atomic { access, ref indices, .. } => {
                if_scattered(Cost::Scatter, access, indices)
            }
            Inst::Activate { site, .. } => Some((Cost::Restructure, site)),
            Inst::Deactivate { access, .. } => Some((Cost::Restructure, task.access(access).site)),
            Inst::Call { site, .. } => Some((Cost::Call, site)),
            Inst::Print { site, .. } => matches!(sites.detail(site), Detail::Message(_)).then_some((Cost::Print, site)),
            _ => None,
        });
        if let Inst::Atomic { access, .. } = *inst {
            found.push((Cost::LockedAtomic, task.access(access).site));
        }
    }
    let locate = |(cost, site)| {
        let is_access = matches!(cost, Cost::Gather | Cost::Scatter | Cost::LockedAtomic | Cost::Restructure);
        Some(Finding { cost, location: sites.own_location(site)?, accessed: is_access.then(|| sites.accessed(site)) })
    };
    let mut findings: Vec<_> = found.into_iter().filter_map(locate).collect();
    let key = |Finding { cost, location, accessed }: &Finding| {
        // Counting lines would read the whole file for each finding.
        let line_start = location.source.text[..location.span.start as usize].rfind('\n');
        (location.source.path.clone(), line_start, *cost, accessed.clone())
    };
    fajin_vm::sorting::sort_by_cached_key(&mut findings, key);
    findings.dedup_by_key(|finding| key(finding));
    findings
}

/// Why a loop has one lane, and the site that makes it so.
fn of_loop(task: &VerifiedTask, kind: TaskKind, sites: &Sites) -> Option<(Cost, u32)> {
    if kind == TaskKind::SerialCode || task.insts().iter().any(|inst| matches!(inst, Inst::Lanes { .. })) {
        return None;
    }
    let uses_old_value = task.insts().iter().any(|inst| matches!(inst, Inst::Atomic { olds, .. } if !olds.is_empty()));
    let cost = match (task.parallel(), sites.detail(task.site())) {
        (_, Detail::For { is_serialized: true }) => Cost::Serialized,
        (None, Detail::For { .. }) => Cost::NotOutermost,
        (None, Detail::While) => Cost::While,
        (None, _) => return None,
        (Some(parallel), _) => match parallel.order {
            Order::Whole { site } => return Some((Cost::InOrder, site)),
            Order::Stretches { site } => return Some((Cost::InStretches, site)),
            Order::Any if parallel.forms.all.contains(&Form::Outer) => return None,
            Order::Any if uses_old_value => Cost::Waits,
            Order::Any => matches!(parallel.iterations, Count::Fixed(_)).then_some(Cost::FewIterations)?,
        },
    };
    Some((cost, task.site()))
}

/// Whether the lanes' elements are neither one and the same nor neighbours.
fn is_scattered(task: &VerifiedTask, access: u32, indices: &[Reg]) -> bool {
    let access = task.access(access);
    // A link only leads to the access that counts, and a store that never moves only reports an index out of range.
    let never_moves = task.dimension(access, 0).is_none() && access.axes.iter().all(|axis| axis.stride == 0);
    if task.loads_links(access) || (never_moves && access.block.is_none()) {
        return false;
    }
    let mut moving = indices.iter().enumerate().filter(|(_, index)| !task.register(**index).class.is_uniform());
    let Some((number, &index)) = moving.next() else { return false };
    // After the axes comes the link to a sparse block.
    let (Some(axis), None) = (access.axes.get(number), moving.next()) else { return true };
    let rise = task.register(index).class.stride().or(access.likely_contiguous.then_some(1));
    // A stride that arrives at launch is 0 here, and such an axis is walked lane by lane.
    let near = CACHE_LINE.max((access.components.len() * access.cell.size()) as u64);
    !rise.is_some_and(|rise| rise > 0 && (1..=near).contains(&axis.stride.saturating_mul(rise as u64)))
}
