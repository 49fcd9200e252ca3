//! The graph as text. A floating node stands in the outermost region that it could be placed in, and only if something
//! uses it. Constants appear as their values, and an `i32` with what is known of its range.

use std::fmt::{self, Display, Formatter};

use fajin_vm::bytecode::Access;

use super::{ConstructId, Function, Graph, Id, Interval, Kind, Module, ROOT, RegionId, Shape};

impl Display for Module<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.main)?;
        self.functions.iter().enumerate().try_for_each(|(number, function)| write!(f, "function {number}:\n{function}"))
    }
}

impl Display for Function<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let graph = &self.graph;
        let mut is_used = vec![false; graph.nodes.len()];
        self.results.iter().for_each(|(_, id)| is_used[id.index()] = true);
        let mut printer = Printer { graph, by_region: vec![Vec::new(); graph.regions.len()] };
        for id in graph.ids().rev() {
            if (is_used[id.index()] || graph[id].pinned) && graph.as_constant(id).is_none() {
                graph[id].operands.iter().for_each(|operand| is_used[operand.index()] = true);
                printer.by_region[graph[id].home.index()].push(id);
            }
        }
        printer.region(f, ROOT)?;
        self.results.iter().try_for_each(|&(ty, id)| writeln!(f, "  result {ty} {}", printer.name(id)))
    }
}

struct Printer<'g> {
    graph: &'g Graph<'g>,
    /// The last node first.
    by_region: Vec<Vec<Id>>,
}

impl Printer<'_> {
    fn region(&self, f: &mut Formatter<'_>, region: RegionId) -> fmt::Result {
        let indent = 2 + 2 * self.graph[region].depth as usize;
        for &id in self.by_region[region.index()].iter().rev() {
            writeln!(f, "{:indent$}{}", "", self.node(id).trim_end())?;
            let Kind::Construct(construct) = self.graph[id].kind else { continue };
            for (number, &inner) in self.graph[construct].regions.iter().enumerate() {
                if number > 0 {
                    writeln!(f, "{:indent$}else", "")?;
                }
                fajin_vm::with_stack(|| self.region(f, inner))?;
            }
        }
        Ok(())
    }

    fn node(&self, id: Id) -> String {
        let node = &self.graph[id];
        let operands = node.operands.iter().map(|&operand| self.name(operand)).collect::<Vec<_>>().join(", ");
        let label = |construct: ConstructId| format!("@{}", construct.0);
        let access = |number: u32| describe(&self.graph.accesses[number as usize]);
        let action = match node.kind {
            Kind::Compute(op) => op.name().into(),
            Kind::Load(number) => format!("Load {}", access(number)),
            Kind::Store(number) => format!("Store {}", access(number)),
            Kind::Atomic(op, number) => format!("Atomic.{} {}", op.name(), access(number)),
            Kind::Construct(construct) if self.graph[construct].shape == Shape::Parallel => {
                format!("Parallel {} ({})", label(construct), self.graph[construct].schedule.form.name())
            }
            Kind::Fold(construct, number) => format!("Fold {}.{number}", label(construct)),
            Kind::Find(construct) => format!("Find {}", label(construct)),
            Kind::Construct(construct) => format!("{:?} {}", self.graph[construct].shape, label(construct)),
            Kind::Carried(construct, number) => format!("Carried {}.{number}", label(construct)),
            Kind::Result(construct, number) => format!("Result {}.{number}", label(construct)),
            Kind::Exit(construct) => format!("Exit {}", label(construct)),
            Kind::Repeat(construct) => format!("Repeat {}", label(construct)),
            kind => format!("{kind:?}"),
        };
        let result = match node.interval {
            _ if node.kind.has_parts() => format!("%{} = ", id.0),
            _ if !node.kind.is_value() => String::new(),
            Interval::ALL => format!("%{}: {} = ", id.0, node.ty.name()),
            Interval { low, high } => format!("%{}: {low}..={high} = ", id.0),
        };
        format!("{result}{action} {operands}")
    }

    fn name(&self, id: Id) -> String {
        self.graph.as_constant(id).map_or_else(|| format!("%{}", id.0), |word| self.graph[id].ty.show(word))
    }
}

fn describe(access: &Access) -> String {
    let extents: Vec<_> = access.axes.iter().map(|axis| axis.extent).collect();
    format!("{} slot{}{extents:?}+{:?}", access.cell, access.slot, access.components)
}
