//! Drops what nothing needs, and gives each floating node a region: the deepest that holds all its uses, unless
//! its operands let it leave a loop.

use crate::ir::{Function, Graph, Id, Kind, ROOT, RegionId, Shape};
use crate::meter::{Meter, Result};

pub(super) struct Placement {
    live: Vec<bool>,
    /// By region, in order.
    nodes: Vec<Vec<Id>>,
}

impl Placement {
    pub fn of(function: &Function<'_>, meter: &Meter<'_>) -> Result<Self> {
        let graph = &function.graph;
        let mut placement = Self { live: find_live(function, meter)?, nodes: vec![Vec::new(); graph.regions.len()] };
        let mut uses: Vec<Option<RegionId>> = vec![None; graph.nodes.len()];
        function.results.iter().for_each(|&(_, id)| uses[id.index()] = Some(ROOT));
        let encloses = graph.enclosing();
        // Every use comes after its operand, so going backwards sees all uses of a node before the node.
        for id in graph.ids().rev().filter(|id| placement.live[id.index()]) {
            let node = &graph[id];
            if has_no_place(node.kind) {
                continue;
            }
            let latest = uses[id.index()].filter(|_| !node.pinned).unwrap_or(node.home);
            let region = least_looped(graph, latest, node.home);
            meter.spend(1 + node.operands.len() + levels(graph, latest, region))?;
            for operand in placement.needed_operands(graph, id).filter(|&operand| !has_no_place(graph[operand].kind)) {
                let other = uses[operand.index()].get_or_insert(region);
                while !encloses(*other, region) {
                    meter.spend(1)?;
                    *other = graph[*other].parent;
                }
            }
            placement.nodes[region.index()].push(id);
        }
        placement.nodes.iter_mut().for_each(|nodes| nodes.reverse());
        Ok(placement)
    }

    pub fn is_live(&self, id: Id) -> bool {
        self.live[id.index()]
    }

    pub fn nodes_of(&self, region: RegionId) -> &[Id] {
        &self.nodes[region.index()]
    }

    /// The operands that something live receives.
    pub fn needed_operands(&self, graph: &Graph<'_>, id: Id) -> impl Iterator<Item = Id> {
        let is_needed = move |number| receiver(graph, id, number).is_some_and(|receiver| self.is_live(receiver));
        graph[id].operands.iter().enumerate().filter(move |&(number, _)| is_needed(number)).map(|(_, &operand)| operand)
    }
}

/// Each task makes these for itself, where it starts.
fn has_no_place(kind: Kind) -> bool {
    matches!(kind, Kind::Constant(_) | Kind::Argument(_) | Kind::Undefined)
}

fn levels(graph: &Graph<'_>, inner: RegionId, outer: RegionId) -> usize {
    (graph[inner].depth - graph[outer].depth) as usize
}

/// The node that needs an operand of `id`: a result or a carried value if `id` only hands it on, or else `id`.
pub(super) fn receiver(graph: &Graph<'_>, id: Id, operand: usize) -> Option<Id> {
    match graph[id].kind {
        Kind::Exit(construct) => graph[construct].results[operand],
        Kind::Repeat(construct) | Kind::Construct(construct) if graph[construct].shape == Shape::Loop => {
            Some(graph[construct].carried[operand])
        }
        _ => Some(id),
    }
}

fn find_live(function: &Function<'_>, meter: &Meter<'_>) -> Result<Vec<bool>> {
    let graph = &function.graph;
    let has_effect = |&id: &Id| match graph[id].kind {
        // A strict kernel must notice an index out of range even if it ignores the value.
        Kind::Load(_) => function.strict && graph[id].pinned,
        Kind::Carried(..) | Kind::Result(..) | Kind::Recall | Kind::Count | Kind::Rank | Kind::Greatest => false,
        _ => graph[id].pinned,
    };
    let mut pending: Vec<Id> =
        graph.ids().filter(has_effect).chain(function.results.iter().map(|&(_, id)| id)).collect();
    let mut live = vec![false; graph.nodes.len()];
    while let Some(id) = pending.pop() {
        meter.tick(1)?;
        if std::mem::replace(&mut live[id.index()], true) {
            continue;
        }
        let operands = graph[id].operands.iter().enumerate();
        pending.extend(
            operands.filter(|&(number, _)| receiver(graph, id, number) == Some(id)).map(|(_, operand)| operand),
        );
        pending.extend(sources(graph, id));
    }
    Ok(live)
}

/// The values that flow into a result or a carried value.
pub(super) fn sources<'g>(graph: &'g Graph<'_>, id: Id) -> impl Iterator<Item = Id> + 'g {
    let (edges, number): ([&[Id]; 2], _) = match graph[id].kind {
        Kind::Result(construct, number) => ([&graph[construct].exits, &[]], number),
        Kind::Carried(construct, number) if graph[construct].shape == Shape::Loop => {
            ([graph[construct].node.as_slice(), graph[construct].repeat.as_slice()], number)
        }
        _ => ([&[], &[]], 0),
    };
    edges.into_iter().flatten().map(move |&edge| graph[edge].operands[number as usize])
}

/// The deepest region from `latest` out to `earliest` that is in no more loops than `earliest`.
fn least_looped(graph: &Graph<'_>, mut latest: RegionId, earliest: RegionId) -> RegionId {
    while graph[latest].loop_depth > graph[earliest].loop_depth {
        latest = graph[latest].parent;
    }
    latest
}
