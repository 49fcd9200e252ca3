//! Checks what the passes assume of a graph. Builds with debug assertions do so wherever one pass hands it to the next.

use fajin_vm::bytecode::Ty;

use super::{ConstructId, Function, Graph, Id, Interval, Kind, Module, ROOT, RegionId, Shape};

type Outcome = Result<(), &'static str>;

fn require(holds: bool, problem: &'static str) -> Outcome {
    holds.then_some(()).ok_or(problem)
}

impl Module<'_> {
    /// Panics with the first fault and the graph that has it.
    pub fn check(&self) {
        for function in self.functions.iter().chain([&self.main]) {
            if let Err((id, problem)) = function.check() {
                panic!("%{} {problem}: {:?}\n{function}", id.0, function.graph[id].kind);
            }
        }
    }
}

impl Function<'_> {
    fn check(&self) -> Result<(), (Id, &'static str)> {
        let checker = Checker::new(&self.graph);
        self.graph.ids().try_for_each(|id| checker.node(id).map_err(|problem| (id, problem)))?;
        self.results.iter().try_for_each(|&(ty, id)| {
            let node = &self.graph[id];
            let fits = node.kind.is_value() && node.home == ROOT && node.ty == Ty::of(ty);
            require(fits, "cannot be the function's result").map_err(|problem| (id, problem))
        })
    }
}

struct Checker<'g> {
    graph: &'g Graph<'g>,
    encloses: Box<dyn Fn(RegionId, RegionId) -> bool>,
    /// For each region, the last node that is pinned to it.
    last_pinned: Vec<Option<Id>>,
}

impl<'g> Checker<'g> {
    fn new(graph: &'g Graph<'g>) -> Self {
        let mut last_pinned = vec![None; graph.regions.len()];
        graph.ids().filter(|&id| graph[id].pinned).for_each(|id| last_pinned[graph[id].home.index()] = Some(id));
        Self { graph, encloses: Box::new(graph.enclosing()), last_pinned }
    }

    fn encloses(&self, outer: RegionId, inner: RegionId) -> bool {
        (self.encloses)(outer, inner)
    }

    fn have_types(&self, ids: &[Id], types: impl IntoIterator<Item = Ty>) -> Outcome {
        require(ids.iter().map(|&id| self.graph[id].ty).eq(types), "has operands of the wrong count or types")
    }

    fn have_types_of(&self, ids: &[Id], others: &[Id]) -> Outcome {
        self.have_types(ids, others.iter().map(|&other| self.graph[other].ty))
    }

    fn node(&self, id: Id) -> Outcome {
        let (graph, node) = (self.graph, &self.graph[id]);
        for &operand in node.operands {
            require(operand < id, "comes before an operand")?;
            require(self.encloses(graph[operand].home, node.home), "cannot see an operand from its region")?;
            let kind = graph[operand].kind;
            let fits = if matches!(node.kind, Kind::Part(_)) { kind.has_parts() } else { kind.is_value() };
            require(fits, "has the wrong kind of node as an operand")?;
        }
        if node.pinned && node.home != ROOT {
            let owner = graph[graph[node.home].construct].node;
            require(owner.is_some_and(|owner| id < owner), "does not come before the construct that holds it")?;
        }
        let Interval { low, high } = node.interval;
        require(low <= high && node.interval.is_within(Interval::ALL), "has an impossible range")?;
        match node.kind {
            Kind::Compute(op) => {
                require(node.ty == op.result(), "has the wrong type")?;
                self.have_types(node.operands, op.operands().iter().copied())
            }
            Kind::Part(number) => require(
                node.operands.iter().map(|whole| whole.0 + 1 + number).eq([id.0]),
                "does not directly follow its whole",
            ),
            Kind::Load(access) | Kind::Store(access) | Kind::Atomic(_, access) => {
                let access = &graph.accesses[access as usize];
                let values = match node.kind {
                    Kind::Load(_) => 0,
                    Kind::Atomic(op, _) if op.is_guarded() => 2,
                    _ => access.components.len(),
                };
                let indices = access.axes.iter().map(|_| Ty::I32).chain(access.block.map(|_| Ty::I64));
                self.have_types(node.operands, indices.chain((0..values).map(|_| Ty::of(access.cell))))
            }
            Kind::Fail { .. } => self.have_types(&node.operands[..1], [Ty::Bool]),
            Kind::Construct(construct) => self.construct(id, construct),
            Kind::Carried(construct, number) => require(
                graph[construct].carried.get(number as usize) == Some(&id) && graph[construct].regions[0] == node.home,
                "is not carried by its construct",
            ),
            Kind::Result(construct, number) => require(
                graph[construct].results.get(number as usize) == Some(&Some(id))
                    && graph[construct].node.is_some_and(|whole| whole < id && graph[whole].home == node.home),
                "is not a result of its construct",
            ),
            Kind::Exit(construct) => self.exit(id, construct),
            Kind::Repeat(construct) => {
                let is_its_end = graph[construct].repeat == Some(id) && graph[construct].regions[0] == node.home;
                require(is_its_end && self.last_pinned[node.home.index()] == Some(id), "does not end its loop's body")?;
                self.have_types_of(node.operands, &graph[construct].carried)
            }
            _ => Ok(()),
        }
    }

    fn construct(&self, id: Id, construct: ConstructId) -> Outcome {
        let (node, construct) = (&self.graph[id], &self.graph[construct]);
        let holds_regions = construct.regions.iter().all(|&region| self.graph[region].parent == node.home);
        require(construct.node == Some(id) && holds_regions, "does not hold its regions")?;
        let regions = if construct.shape == Shape::If { 2 } else { 1 };
        require(construct.regions.len() == regions, "has the wrong count of regions")?;
        match construct.shape {
            Shape::Block => self.have_types(node.operands, []),
            Shape::If => self.have_types(node.operands, [Ty::Bool]),
            Shape::Loop => self.have_types_of(node.operands, &construct.carried),
            Shape::Lanes => {
                require(!self.graph[node.home].in_lanes, "lies in other lanes")?;
                self.have_types(&node.operands[..2], [Ty::I32; 2])
            }
            Shape::Parallel => require(node.home == ROOT, "is not at the top level"),
        }
    }

    fn exit(&self, id: Id, target: ConstructId) -> Outcome {
        let (node, target) = (&self.graph[id], &self.graph[target]);
        let is_inside = target.regions.iter().any(|&region| self.encloses(region, node.home));
        require(is_inside && target.exits.contains(&id), "is not one of its target's exits")?;
        require(self.last_pinned[node.home.index()] == Some(id), "does not end its region")?;
        require(node.operands.len() == target.results.len(), "gives the wrong count of results")?;
        let first = self.graph[target.exits[0]].operands;
        let agrees = |((&given, result), &first): ((&Id, &Option<Id>), &Id)| {
            result.map_or(given == first, |result| self.graph[result].ty == self.graph[given].ty)
        };
        require(node.operands.iter().zip(&target.results).zip(first).all(agrees), "disagrees with its target's results")
    }
}

#[cfg(test)]
mod tests {
    use bumpalo::Bump;
    use fajin_vm::bytecode::Op;

    use super::*;

    /// Of a loop that counts, to which `spoil` may add before it repeats. That gets the counter, and gives its next value.
    fn problem(spoil: impl FnOnce(&mut Graph<'_>, Id) -> Id, uses_counter_after: bool) -> Option<&'static str> {
        let arena = Bump::new();
        let mut graph = Graph::new(&arena, 0, false);
        let (zero, construct) = (graph.int(0), graph.open(Shape::Loop, 0));
        let counter = graph.carry(construct, Ty::I32);
        let next = spoil(&mut graph, counter);
        graph.repeat(construct, &[next]);
        graph.close(construct, &[zero]);
        graph.effect(Kind::Print { site: 0 }, &[if uses_counter_after { counter } else { zero }]);
        let function = Function { graph, parameters: Vec::new(), results: Vec::new(), strict: false };
        function.check().err().map(|(_, problem)| problem)
    }

    #[test]
    fn it_finds_each_kind_of_fault() {
        let count = |graph: &mut Graph<'_>, counter| graph.with_int(Op::AddI32, counter, 1);
        assert_eq!(problem(count, false), None);
        assert_eq!(problem(count, true), Some("cannot see an operand from its region"));
        let wrong_types = Some("has operands of the wrong count or types");
        assert_eq!(problem(|graph, counter| graph.compute(Op::I32ToF32, &[counter]), false), wrong_types);
        assert_eq!(problem(|graph, counter| graph.compute(Op::I64ToI32, &[counter]), false), wrong_types);
        let out_of_order = |graph: &mut Graph<'_>, counter| {
            let (first, second) = (count(graph, counter), graph.with_int(Op::MulI32, counter, 3));
            graph[first].operands = graph.arena.alloc_slice_copy(&[counter, second]);
            first
        };
        assert_eq!(problem(out_of_order, false), Some("comes before an operand"));
        let early_exit = |graph: &mut Graph<'_>, counter| {
            graph.exit(ConstructId(0), &[]);
            counter
        };
        assert_eq!(problem(early_exit, false), Some("does not end its region"));
    }
}
