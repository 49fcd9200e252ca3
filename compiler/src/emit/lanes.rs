//! Classifies each value as uniform, linear or varying, and finds where lanes part ways.
//!
//! Values start uniform and only ever become linear or varying, so the passes reach a fixed point.
//! A wrong "varying" costs speed; a wrong "uniform" corrupts results.
//!
//! A construct is *divergent* if its lanes may reach its end by different exits or at different times; its results
//! are then varying. A value that a divergent loop carries can still be uniform, since lanes that left do not care.

use fajin_vm::bytecode::{Class, Op};

use super::placement::{Placement, sources};
use crate::ir::{ConstructId, Graph, Id, Kind, Shape};
use crate::meter::{Meter, Result};

pub(super) struct Lanes {
    classes: Vec<Class>,
    /// Linear values that are also needed lane by lane.
    spread: Vec<bool>,
    /// How a value steps from lane to lane in most batches, as a linear one still does when it is wrapped or clamped.
    usual_strides: Vec<Option<i32>>,
    /// The loop depth of the latest gather that each value comes from, or 0.
    gathered_at: Vec<u32>,
    divergent: Vec<bool>,
    /// Constructs from inside which some lanes may exit a construct further out.
    loses_lanes: Vec<bool>,
}

impl Lanes {
    pub fn of(graph: &Graph<'_>, placement: &Placement, meter: &Meter<'_>) -> Result<Self> {
        let (nodes, constructs) = (graph.nodes.len(), graph.constructs.len());
        let mut lanes = Self {
            classes: vec![Class::Uniform; nodes],
            spread: vec![false; nodes],
            usual_strides: vec![Some(0); nodes],
            gathered_at: vec![0; nodes],
            divergent: vec![false; constructs],
            loses_lanes: vec![false; constructs],
        };
        // What does not depend on a lane's index is uniform, and so is all that is outside `Lanes`.
        let candidates: Vec<Id> =
            graph.ids().filter(|&id| placement.is_live(id) && graph[graph[id].home].in_lanes).collect();
        let mut is_first_pass = true;
        while lanes.pass(graph, &candidates, is_first_pass, meter)? || is_first_pass {
            is_first_pass = false;
        }
        for id in candidates {
            meter.tick(1)?;
            lanes.note_uses(graph, id);
        }
        Ok(lanes)
    }

    pub fn class(&self, id: Id) -> Class {
        self.classes[id.index()]
    }

    pub fn is_uniform(&self, id: Id) -> bool {
        self.class(id).is_uniform()
    }

    pub fn needs_spreading(&self, id: Id) -> bool {
        self.spread[id.index()]
    }

    pub fn is_nearly_linear(&self, id: Id) -> bool {
        self.class(id) == Class::Varying && self.usual_strides[id.index()] == Some(1)
    }

    /// Whether it comes from a gather in the same trip of a loop inside `Lanes`.
    pub fn waits_for_gather(&self, id: Id) -> bool {
        self.gathered_at[id.index()] > 0
    }

    pub fn is_divergent(&self, construct: ConstructId) -> bool {
        self.divergent[construct.index()]
    }

    pub fn loses_lanes(&self, construct: ConstructId) -> bool {
        self.loses_lanes[construct.index()]
    }

    /// Whether only some of the lanes in `target` take this exit from it.
    pub fn is_partial(&self, graph: &Graph<'_>, exit: Id, target: ConstructId) -> bool {
        crossed(graph, exit, target).any(|construct| self.is_divergent(construct))
    }

    /// Returns whether anything changed.
    fn pass(&mut self, graph: &Graph<'_>, candidates: &[Id], is_first_pass: bool, meter: &Meter<'_>) -> Result<bool> {
        let mut changed = false;
        for &id in candidates {
            meter.spend(cost_of_visit(graph, id))?;
            let diverges = match graph[id].kind {
                Kind::Construct(construct)
                    if graph[construct].shape == Shape::If && !self.is_uniform(graph[id].operands[0]) =>
                {
                    construct
                }
                Kind::Exit(target) if self.is_partial(graph, id, target) => {
                    crossed(graph, id, target).for_each(|construct| self.loses_lanes[construct.index()] = true);
                    target
                }
                _ => {
                    let class = self.infer(graph, id, is_first_pass);
                    let old = std::mem::replace(&mut self.classes[id.index()], class);
                    if !is_first_pass && old != class {
                        self.classes[id.index()] = Class::Varying;
                        changed |= old != Class::Varying;
                    }
                    continue;
                }
            };
            changed |= !std::mem::replace(&mut self.divergent[diverges.index()], true);
        }
        Ok(changed)
    }

    fn infer(&self, graph: &Graph<'_>, id: Id, is_first_pass: bool) -> Class {
        let operands = graph[id].operands;
        let stride = |operand: usize| self.class(operands[operand]).stride();
        let stride = match graph[id].kind {
            Kind::Carried(construct, _) if graph[construct].shape == Shape::Lanes => Some(1),
            Kind::Result(construct, _) if self.is_divergent(construct) => None,
            Kind::Carried(..) | Kind::Result(..) => {
                // In the first pass nothing is known yet of what comes round a loop.
                let known = sources(graph, id).filter(|&source| source < id || !is_first_pass);
                known.map(|source| self.class(source).stride()).reduce(|a, b| a.filter(|_| a == b)).unwrap_or(Some(0))
            }
            Kind::Count | Kind::Greatest => Some(0),
            Kind::Atomic(..) | Kind::Call { .. } | Kind::Recall | Kind::Rank => None,
            Kind::Compute(Op::AddI32) => stride(0).zip(stride(1)).map(|(a, b)| a.wrapping_add(b)),
            Kind::Compute(Op::SubI32) => stride(0).zip(stride(1)).map(|(a, b)| a.wrapping_sub(b)),
            Kind::Compute(Op::MulI32) if let Some(factor) = graph.as_constant(operands[1]) => {
                stride(0).map(|a| a.wrapping_mul(factor as i32))
            }
            _ => operands.iter().all(|&operand| self.is_uniform(operand)).then_some(0),
        };
        stride.map_or(Class::Varying, |stride| if stride == 0 { Class::Uniform } else { Class::Linear { stride } })
    }

    fn usual_stride(&self, graph: &Graph<'_>, id: Id) -> Option<i32> {
        use Op::*;
        let (of, operands) = (|id: Id| self.usual_strides[id.index()], graph[id].operands);
        let moving = |a: Id, b: Id| of(a).filter(|&stride| stride != 0).or(of(b));
        match graph[id].kind {
            _ if let Some(whole) = graph.dividend_of_remainder(id) => of(whole),
            Kind::Compute(AddI32) => Some(of(operands[0])?.wrapping_add(of(operands[1])?)),
            Kind::Compute(SubI32) => Some(of(operands[0])?.wrapping_sub(of(operands[1])?)),
            Kind::Compute(MinI32 | MaxI32 | MinU32 | MaxU32 | AndI32) => moving(operands[0], operands[1]),
            Kind::Compute(SelectI32) => moving(operands[1], operands[2]),
            Kind::Carried(..) => {
                let [first, next] = sources(graph, id).collect::<Vec<_>>()[..] else { return None };
                of(first).filter(|_| {
                    graph.operands_of(AddI32, next).is_some_and(|sum| sum[0] == id && self.is_uniform(sum[1]))
                })
            }
            _ => None,
        }
    }

    fn note_uses(&mut self, graph: &Graph<'_>, id: Id) {
        let node = &graph[id];
        self.usual_strides[id.index()] = self.class(id).stride().or_else(|| self.usual_stride(graph, id));
        let is_gather = matches!(node.kind, Kind::Load(_))
            && node.operands.iter().any(|&index| self.usual_strides[index.index()].is_none());
        let (region, made_from) = (graph[node.home], node.operands.iter().copied().chain(sources(graph, id)));
        let is_in_loop = || graph.loops_around(node.home).next().is_some_and(|inner| graph[inner].shape == Shape::Loop);
        if (is_gather && is_in_loop())
            || made_from.filter(|&from| from < id).any(|from| self.gathered_at[from.index()] == region.loop_depth)
        {
            self.gathered_at[id.index()] = region.loop_depth;
        }
        let by_lane = match node.kind {
            Kind::Compute(_) if self.class(id) == Class::Varying => node.operands,
            Kind::Store(access) | Kind::Atomic(_, access) => {
                &node.operands[graph.accesses[access as usize].index_count()..]
            }
            Kind::Reduce(_) | Kind::Call { .. } | Kind::Print { .. } | Kind::Fail { .. } => node.operands,
            Kind::Keep { .. } | Kind::Recall | Kind::Fold(..) | Kind::Greatest => node.operands,
            _ => &[],
        };
        for &operand in by_lane {
            self.spread[operand.index()] |= matches!(self.class(operand), Class::Linear { .. });
        }
    }
}

fn cost_of_visit(graph: &Graph<'_>, id: Id) -> usize {
    1 + match graph[id].kind {
        Kind::Exit(target) => (graph[graph[id].home].depth - graph[graph[target].regions[0]].depth) as usize,
        Kind::Result(construct, _) => graph[construct].exits.len(),
        _ => 0,
    }
}

/// The constructs that lie between an exit and its target.
fn crossed<'g>(graph: &'g Graph<'_>, exit: Id, target: ConstructId) -> impl Iterator<Item = ConstructId> + 'g {
    let regions = std::iter::successors(Some(graph[exit].home), |&region| Some(graph[region].parent));
    regions.map(|region| graph[region].construct).take_while(move |&construct| construct != target)
}
