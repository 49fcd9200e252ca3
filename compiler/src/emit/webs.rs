//! Lets the varying results and carried values that stand for one variable share a register, so that nested
//! constructs update it in place, and do not each copy it in and merge it out.
//!
//! Each lane runs scalar code, so this is ordinary coalescing: two values can share unless one is needed where the
//! other is made. In return, a write to a shared register must spare the lanes that are busy elsewhere.

use std::cell::Cell;

use fajin_vm::bytecode::{Class, Ty};
use rustc_hash::{FxHashMap, FxHashSet};

use super::lanes::Lanes;
use super::placement::{Placement, sources};
use crate::ir::{ConstructId, Graph, Id, Kind, ROOT, RegionId, Shape};
use crate::meter::{Meter, Result};

/// The sets of live values grow with the square of a kernel. Past this many entries, no values share.
const MOST_ENTRIES: usize = 1 << 24;

type Live = FxHashSet<Id>;

#[derive(Clone, Copy)]
pub(super) struct Web {
    pub leader: Id,
    /// The outermost region in which a member exists. Lanes that are not in it have nothing in the register.
    pub root: RegionId,
}

/// The web of each value that shares its register.
pub(super) fn find(
    graph: &Graph<'_>,
    placement: &Placement,
    lanes: &Lanes,
    meter: &Meter<'_>,
) -> Result<FxHashMap<Id, Web>> {
    let left = Cell::new(MOST_ENTRIES);
    let afford = |entries: usize| {
        left.set(left.get().checked_sub(entries)?);
        meter.tick(1 + entries).ok()
    };
    let webs = join(graph, placement, lanes, &afford);
    meter.status().map(|()| webs.unwrap_or_default())
}

/// Counts some entries of sets, and gives `None` when it is time to give up.
type Afford<'a> = &'a dyn Fn(usize) -> Option<()>;

fn join(graph: &Graph<'_>, placement: &Placement, lanes: &Lanes, afford: Afford<'_>) -> Option<FxHashMap<Id, Web>> {
    // A boolean may be the condition of a branch, which is read again after the first arm has run.
    let is_joinable = |id: Id| {
        matches!(graph[id].kind, Kind::Carried(..) | Kind::Result(..))
            && graph[id].ty != Ty::Bool
            && placement.is_live(id)
            && lanes.class(id) == Class::Varying
    };
    let mut joinable: Vec<_> = graph.ids().filter(|&id| is_joinable(id)).collect();
    if joinable.len() < 2 {
        return None;
    }
    let (after, at_head) = Default::default();
    let mut liveness = Liveness { graph, placement, is_joinable: &is_joinable, afford, after, at_head };
    liveness.region(ROOT)?;

    let mut leaders: FxHashMap<_, _> = joinable.iter().map(|&id| (id, id)).collect();
    let groups = joinable.iter().map(|&id| Some((id, (vec![id], liveness.beside(id)?))));
    let mut groups: FxHashMap<_, _> = groups.collect::<Option<_>>()?;
    // The copies in inner constructs run most often.
    fajin_vm::sorting::sort_by_key(&mut joinable, |&id| std::cmp::Reverse(graph[graph[id].home].depth));
    for &id in &joinable {
        for partner in twin(graph, id).into_iter().chain(sources(graph, id)).filter(|&partner| is_joinable(partner)) {
            let mut pair = [leaders[&id], leaders[&partner]];
            afford(0)?;
            if pair[0] == pair[1] {
                continue;
            }
            fajin_vm::sorting::sort_by_key(&mut pair, |leader| groups[leader].0.len());
            let [(few, beside_few), (_, beside_many)] = pair.map(|leader| &groups[&leader]);
            afford(few.len() + beside_few.len())?;
            let clashes = few.iter().any(|member| beside_many.contains(member))
                || beside_few.iter().any(|other| leaders[other] == pair[1]);
            if !clashes {
                let (few, beside_few) = groups.remove(&pair[0]).expect("it is a leader");
                leaders.extend(few.iter().map(|&member| (member, pair[1])));
                let (many, beside_many) = groups.get_mut(&pair[1]).expect("it is a leader");
                many.extend(few);
                beside_many.extend(beside_few);
            }
        }
    }
    let shared = groups.iter().filter(|(_, (members, _))| members.len() > 1).flat_map(|(&leader, (members, _))| {
        let root =
            members.iter().map(|&member| graph[member].home).min_by_key(|&home| graph[home].depth).unwrap_or(ROOT);
        members.iter().map(move |&member| (member, Web { leader, root }))
    });
    Some(shared.collect())
}

/// The value that a loop carries for the variable of which this is its result.
fn twin(graph: &Graph<'_>, id: Id) -> Option<Id> {
    let Kind::Result(construct, number) = graph[id].kind else { return None };
    graph[construct].carried.get(number as usize).copied().filter(|&carried| graph[carried].ty == graph[id].ty)
}

struct Liveness<'l> {
    graph: &'l Graph<'l>,
    placement: &'l Placement,
    is_joinable: &'l dyn Fn(Id) -> bool,
    afford: Afford<'l>,
    /// What is needed past each construct's end, other than its results and what the loops around it need.
    after: FxHashMap<ConstructId, Live>,
    /// What each loop needs from outside, and so all through its body.
    at_head: FxHashMap<ConstructId, Live>,
}

impl Liveness<'_> {
    /// The others that are needed where `id` is made.
    fn beside(&self, id: Id) -> Option<Live> {
        let graph = self.graph;
        let mut live: Live = match graph[id].kind {
            Kind::Result(construct, _) => {
                graph[construct].results.iter().flatten().chain(&self.after[&construct]).copied().collect()
            }
            Kind::Carried(construct, _) => graph[construct].carried.iter().copied().collect(),
            _ => unreachable!("nothing else is joinable"),
        };
        (self.afford)(live.len())?;
        for at_head in graph.loops_around(graph[id].home).map(|around| self.at_head.get(&around)) {
            (self.afford)(1 + at_head.map_or(0, Live::len))?;
            live.extend(at_head.into_iter().flatten());
        }
        live.retain(|&other| other != id && (self.is_joinable)(other));
        Some(live)
    }

    /// What is needed at its start.
    fn region(&mut self, region: RegionId) -> Option<Live> {
        let (graph, mut live) = (self.graph, Live::default());
        for &id in self.placement.nodes_of(region).iter().rev() {
            match graph[id].kind {
                Kind::Exit(target) => {
                    live = self.after[&target].clone();
                    (self.afford)(live.len())?;
                }
                Kind::Construct(construct) => live = fajin_vm::with_stack(|| self.construct(construct, live))?,
                Kind::Result(..) | Kind::Carried(..) => _ = live.remove(&id),
                _ => {}
            }
            (self.afford)(0)?;
            live.extend(self.placement.needed_operands(graph, id).filter(|&operand| (self.is_joinable)(operand)));
        }
        Some(live)
    }

    fn construct(&mut self, id: ConstructId, after: Live) -> Option<Live> {
        let construct = &self.graph[id];
        let mut live = Live::default();
        self.after.insert(id, after);
        for &region in &construct.regions {
            live.extend(self.region(region)?);
        }
        (self.afford)(live.len())?;
        if construct.shape == Shape::Loop {
            self.at_head.insert(id, live.clone());
        }
        Some(live)
    }
}
