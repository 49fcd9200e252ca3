//! The steps of a kernel as a tree, with no locals: a construct has results, a loop carries values round, and each
//! jump hands them over. Every value then has one definition, which is what reversing needs.

use std::iter::Enumerate;
use std::vec::IntoIter;

use fajin_vm::bytecode::AtomicOp;
use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::{Activity, keep_pace, rules};
use crate::meter::{Meter, Result};
use crate::staged::{Action, Builder, Label, Local, Step, Value};

pub(super) struct Flow {
    pub root: Arm,
    pub activity: Activity,
}

pub(super) struct Arm {
    pub nodes: Vec<Node>,
    /// The construct that the arm ends by leaving. `None` goes round the loop whose body this is, or ends the kernel.
    pub exit: Option<Label>,
    /// The results of that construct, or the next carried values.
    pub values: Vec<Value>,
}

impl Arm {
    /// Whether it has so many exits that it is better swept again, by itself, than traced with what is around it.
    pub fn is_a_frame(&self) -> bool {
        const MANY_EXITS: usize = 3;
        self.nodes.iter().filter_map(Node::escaping).count() >= MANY_EXITS
    }
}

pub(super) enum Node {
    /// With its position among the old steps.
    Step(usize, Step),
    /// Sets or updates the carried value with this number, which the iterations of a parallel loop share.
    Share {
        site: u32,
        op: Option<AtomicOp>,
        number: usize,
        value: Value,
    },
    /// What such a value was at some moment.
    Glimpse {
        site: u32,
        value: Value,
    },
    Construct(Box<Construct>),
}

impl Node {
    pub fn escaping(&self) -> Option<&Construct> {
        if let Self::Construct(construct) = self { construct.escapes.then_some(construct) } else { None }
    }

    /// As [`Step::weight`], without what a construct holds.
    pub fn weight(&self) -> usize {
        match self {
            Self::Step(_, step) => step.weight(),
            Self::Construct(construct) => 1 + construct.results.len(),
            Self::Share { .. } | Self::Glimpse { .. } => 1,
        }
    }
}

pub(super) struct Construct {
    pub label: Label,
    pub head: Step,
    /// The first values of `carried`.
    pub initial: Vec<Value>,
    pub carried: Vec<Value>,
    pub arms: Vec<Arm>,
    /// Those of a counted or a parallel loop are the last carried values.
    pub results: Vec<Value>,
    /// Whether it may exit a construct around it.
    pub escapes: bool,
}

/// Funcs that are inlined into each other nest deeper than any stack.
impl Drop for Construct {
    fn drop(&mut self) {
        fajin_vm::with_stack(|| self.arms.clear());
    }
}

impl Flow {
    pub fn of(builder: &mut Builder, steps: Vec<Step>, activity: Activity, meter: &Meter<'_>) -> Result<Self> {
        let mut reader = Reader {
            assigned: assigned_locals(builder, &steps, meter)?,
            steps: steps.into_iter().enumerate(),
            held: vec![None; builder.program.locals.len()],
            aliases: FxHashMap::default(),
            shared: IndexSet::default(),
            outermost_exit: Label(u32::MAX),
            builder,
            activity,
            meter,
        };
        let (root, _) = reader.arm(None, &[])?;
        Ok(Self { root, activity: reader.activity })
    }
}

struct Reader<'b> {
    builder: &'b mut Builder,
    meter: &'b Meter<'b>,
    activity: Activity,
    steps: Enumerate<IntoIter<Step>>,
    assigned: FxHashMap<Label, Vec<Local>>,
    /// `None` for a local that is still zero.
    held: Vec<Option<Value>>,
    aliases: FxHashMap<Value, Value>,
    /// The locals that the enclosing parallel loop changes.
    shared: IndexSet<Local, FxBuildHasher>,
    outermost_exit: Label,
}

impl Reader<'_> {
    /// Reads up to an `Else` or an `End`, and says whether it was an `Else`.
    fn arm(&mut self, exit: Option<Label>, locals: &[Local]) -> Result<(Arm, bool)> {
        let mut nodes = Vec::new();
        while let Some((position, mut step)) = self.steps.next() {
            keep_pace(self.builder, self.meter, step.weight())?;
            step.action.replace_operands(|operand| self.aliases.get(&operand).copied().unwrap_or(operand));
            match step.action {
                Action::Else | Action::End => {
                    return Ok((Arm { nodes, exit, values: self.read_all(locals)? }, step.action == Action::Else));
                }
                Action::Exit(target) => {
                    self.outermost_exit.0 = self.outermost_exit.0.min(target.0);
                    let values = self.read_all(&self.private_locals(target)?)?;
                    return Ok((Arm { nodes, exit: Some(target), values }, self.skip_arm()));
                }
                Action::Get(local) | Action::Set(local, _) | Action::Update(_, local, _) => {
                    self.use_local(local, position, step, &mut nodes)
                }
                _ => nodes.push(match step.action.label() {
                    Some(label) => Node::Construct(Box::new(fajin_vm::with_stack(|| self.construct(label, step))?)),
                    None => Node::Step(position, step),
                }),
            }
        }
        Ok((Arm { nodes, exit, values: Vec::new() }, false))
    }

    fn skip_arm(&mut self) -> bool {
        let mut depth = 0;
        let end = self.steps.find(|(_, step)| {
            depth += step.action.nesting();
            depth < 0 || (depth == 0 && step.action == Action::Else)
        });
        end.is_some_and(|(_, step)| step.action == Action::Else)
    }

    fn use_local(&mut self, local: Local, position: usize, step: Step, nodes: &mut Vec<Node>) {
        let (site, shared) = (step.site, self.shared.get_index_of(&local));
        if !matches!(step.action, Action::Set(..)) {
            if shared.is_some() {
                nodes.push(Node::Glimpse { site, value: step.result });
            } else {
                let held = self.read(local);
                self.aliases.insert(step.result, held);
            }
        }
        match (step.action, shared) {
            (Action::Set(_, value), Some(number)) => nodes.push(Node::Share { site, op: None, number, value }),
            (Action::Update(op, _, value), Some(number)) => {
                nodes.push(Node::Share { site, op: Some(op), number, value })
            }
            (Action::Set(_, value), None) => self.held[local.0 as usize] = Some(value),
            (Action::Update(op, _, value), None) => {
                let action = rules::as_arithmetic(op, self.read(local), value);
                nodes.push(Node::Step(position, Step { action, result: self.renew(&[local])[0], site }));
            }
            _ => {}
        }
    }

    fn construct(&mut self, label: Label, mut head: Step) -> Result<Construct> {
        let locals = self.private_locals(label)?;
        let outer_exit = std::mem::replace(&mut self.outermost_exit, label);
        let (initial, mut carried, mut arms) = (self.read_all(&locals)?, Vec::new(), Vec::new());
        match &mut head.action {
            Action::Parallel(_, space) => {
                self.shared = locals.iter().copied().collect();
                arms.push(self.arm(None, &[])?.0);
                self.shared.clear();
                space.identity.iter_mut().for_each(|index| *index = *self.aliases.get(index).unwrap_or(index));
            }
            Action::Loop(_) | Action::Range(..) => {
                carried = self.renew(&locals);
                arms.push(self.arm(None, &locals)?.0);
            }
            action => {
                let (first, has_else) = self.arm(Some(label), &locals)?;
                arms.push(first);
                self.hold(&locals, &initial);
                if has_else {
                    arms.push(self.arm(Some(label), &locals)?.0);
                } else if matches!(action, Action::If(..)) {
                    arms.push(Arm { nodes: Vec::new(), exit: Some(label), values: initial.clone() });
                }
            }
        }
        let escapes = self.outermost_exit != label;
        self.outermost_exit.0 = self.outermost_exit.0.min(outer_exit.0);
        let initial = if matches!(head.action, Action::If(..) | Action::Block(_)) { Vec::new() } else { initial };
        Ok(Construct { label, head, initial, carried, arms, results: self.renew(&locals), escapes })
    }

    fn private_locals(&self, label: Label) -> Result<Vec<Local>> {
        let assigned = &self.assigned[&label];
        self.meter.spend(assigned.len())?;
        Ok(assigned.iter().copied().filter(|local| !self.shared.contains(local)).collect())
    }

    fn read(&mut self, local: Local) -> Value {
        self.held[local.0 as usize].unwrap_or_else(|| self.builder.int(self.builder.type_of_local(local), 0))
    }

    fn read_all(&mut self, locals: &[Local]) -> Result<Vec<Value>> {
        self.meter.spend_on(locals)?;
        Ok(locals.iter().map(|&local| self.read(local)).collect())
    }

    fn hold(&mut self, locals: &[Local], values: &[Value]) {
        locals.iter().zip(values).for_each(|(local, &value)| self.held[local.0 as usize] = Some(value));
    }

    /// Makes each local hold a new value.
    fn renew(&mut self, locals: &[Local]) -> Vec<Value> {
        let values: Vec<_> =
            locals.iter().map(|&local| self.builder.new_values([self.builder.type_of_local(local)])).collect();
        values.iter().zip(locals).for_each(|(&value, &local)| self.activity.add(value, local));
        self.hold(locals, &values);
        values
    }
}

/// For each construct, the locals from outside that it assigns.
fn assigned_locals(builder: &Builder, steps: &[Step], meter: &Meter<'_>) -> Result<FxHashMap<Label, Vec<Local>>> {
    let (mut assigned, mut open) = (FxHashMap::default(), Vec::<(Label, Vec<Local>)>::new());
    for step in steps {
        meter.tick(1)?;
        open.extend(step.action.label().map(|label| (label, Vec::new())));
        let locals = match step.action {
            Action::Set(local, _) | Action::Update(_, local, _) => vec![local],
            Action::End => {
                let (label, mut locals) = open.pop().expect("a construct is open");
                locals.retain(|local| builder.program.locals[local.0 as usize].before.0 <= label.0);
                fajin_vm::sorting::sort_by_key(&mut locals, |local| local.0);
                locals.dedup();
                meter.spend_on(&locals)?;
                assigned.insert(label, locals.clone());
                locals
            }
            _ => continue,
        };
        open.last_mut().into_iter().for_each(|(_, outer)| outer.extend(&locals));
    }
    Ok(assigned)
}
