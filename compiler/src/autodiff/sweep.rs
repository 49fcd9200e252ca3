//! Runs the kernel's code again with no effects, to find what the backward pass needs.
//!
//! The unit is a *frame*: the kernel, one iteration of a loop, or an arm with many exits. Its sweep leaves in locals what
//! cannot simply be computed again: the results of constructs, how far control got, and how often each loop ran. A loop
//! directly in the frame also pushes its carried values on the tape, once for each iteration. Loops further in push
//! nothing until their own frame is swept, so the tape holds one run of each level of a nest, and not their product.
//!
//! A frame is swept in parts, each up to the next construct that may escape. So no exit hands over another's locals.

use fajin_vm::ScalarType;
use fajin_vm::bytecode::AtomicOp;
use rustc_hash::FxHashMap;

use super::flow::{Arm, Construct, Node};
use super::keep_pace;
use super::prune::Notes;
use crate::error::{Reason, Refusal};
use crate::meter::Meter;
use crate::staged::{Action, Builder, Label, Local, SparseOp, Step, Value};

pub(super) struct Sweep<'b> {
    pub builder: &'b mut Builder,
    pub notes: Notes,
    meter: &'b Meter<'b>,
    /// The latest copy of each old value.
    copies: Vec<Value>,
    /// From the latest sweep of each construct.
    traces: FxHashMap<Label, Trace>,
    open: Vec<Open>,
    functions_have_effects: bool,
}

#[derive(Clone, Copy)]
struct Open {
    old: Label,
    copy: Label,
    is_loop: bool,
}

#[derive(Clone)]
pub(super) struct Trace {
    pub results: Vec<Local>,
    /// Whether control came out at the construct's end, if it might not.
    pub passed: Option<Local>,
    /// How many iterations began, if the bounds do not say.
    pub iterations: Option<Local>,
    /// What each iteration pushed.
    pub pushed: Vec<Value>,
}

#[derive(Clone, Copy)]
struct Frame<'a> {
    /// Its locals start as zero before this construct.
    start: Label,
    /// Exiting it ends the sweep.
    whole: Label,
    /// `None` in the frames inside this one.
    tape: Option<Local>,
    /// What the enclosing parallel loop shares.
    shared: &'a [Local],
}

impl<'b> Sweep<'b> {
    pub fn new(builder: &'b mut Builder, meter: &'b Meter<'b>) -> Self {
        let has_effect = |step: &Step| match step.action {
            Action::Sparse(op, _) => !matches!(op, SparseOp::IsActive | SparseOp::Length),
            _ => matches!(step.action, Action::Store(..) | Action::Atomic(..) | Action::Print(_)),
        };
        Self {
            copies: (0..builder.program.types.len() as u32).map(Value).collect(),
            functions_have_effects: builder.function_steps.iter().any(has_effect),
            builder,
            meter,
            notes: Notes::default(),
            traces: FxHashMap::default(),
            open: Vec::new(),
        }
    }

    /// Counts some items. Once this holds, a construct may lack its trace, so no further node may be touched.
    pub fn must_stop(&self, items: usize) -> bool {
        keep_pace(self.builder, self.meter, items).is_err()
    }

    /// For nodes of which only the last may escape.
    pub fn frame(&mut self, nodes: &[Node], tape: Local) {
        let start = self.builder.next_label;
        let whole = self.builder.begin_block();
        self.nodes(nodes, Frame { start, whole, tape: Some(tape), shared: &[] });
        self.builder.end(whole);
    }

    pub fn copy_of(&self, old: Value) -> Value {
        self.copies[old.0 as usize]
    }

    pub fn define(&mut self, old: Value, copy: Value) {
        self.copies[old.0 as usize] = copy;
    }

    pub fn with_copies(&self, action: &Action) -> Action {
        let mut action = action.clone();
        action.replace_operands(|operand| self.copy_of(operand));
        action
    }

    pub fn trace(&self, construct: &Construct) -> Trace {
        self.traces[&construct.label].clone()
    }

    /// Makes a node's values here. A construct's come from its latest sweep.
    pub fn replay(&mut self, node: &Node) {
        match node {
            Node::Step(position, step) => self.replay_step(*position, step),
            Node::Glimpse { site, value } => self.define_as_lost(*value, *site, Reason::SharedVariable),
            Node::Share { .. } => {}
            Node::Construct(construct) => self.read_into(&construct.results, &self.trace(construct).results),
        }
    }

    fn replay_step(&mut self, position: usize, step: &Step) {
        let olds: Vec<_> = self.builder.program.results_of(step).collect();
        let lost = match step.action {
            // The builder has it still.
            Action::Constant(_) => return,
            _ if olds.is_empty() => return,
            Action::Atomic(..) => Some(Reason::OldValue),
            Action::Sparse(SparseOp::Append, _) => Some(Reason::Append),
            Action::Call(..) if self.functions_have_effects => Some(Reason::CallWithEffects),
            _ => None,
        };
        if let Some(reason) = lost {
            return olds.into_iter().for_each(|old| self.define_as_lost(old, step.site, reason));
        }
        self.builder.set_site(step.site);
        let types: Vec<_> = olds.iter().map(|&old| self.builder.type_of(old)).collect();
        let first = self.builder.record(self.with_copies(&step.action), types);
        for (component, old) in olds.into_iter().enumerate() {
            let copy = Value(first.0 + component as u32);
            self.define(old, copy);
            if step.action.cells().is_some() {
                self.notes.reads.push((copy, position, component));
            }
        }
    }

    /// The backward pass is refused if it turns out to need this value.
    fn define_as_lost(&mut self, old: Value, site: u32, reason: Reason) {
        let stand_in = self.builder.new_values([self.builder.type_of(old)]);
        self.notes.lost.push((stand_in, Refusal { site, reason }));
        self.define(old, stand_in);
    }

    /// Opens a copy of a parallel loop, records its body with `body`, and closes it.
    pub fn parallel<T: AsMut<Self>>(owner: &mut T, head: &Step, body: impl FnOnce(&mut T)) {
        let sweep = owner.as_mut();
        let Action::Parallel(_, space) = sweep.with_copies(&head.action) else { unreachable!("it is a parallel loop") };
        let (position, identity) = (sweep.builder.position(), space.identity.clone());
        let (label, indices) = sweep.builder.begin_parallel(space);
        (head.result.0..).zip(indices).for_each(|(old, index)| sweep.define(Value(old), index));
        body(owner);
        let sweep = owner.as_mut();
        let identity = identity.iter().map(|&index| sweep.copy_of(index)).collect();
        sweep.builder.set_identity(position, identity);
        sweep.builder.end(label);
    }

    fn nodes(&mut self, nodes: &[Node], frame: Frame<'_>) {
        for node in nodes {
            if self.must_stop(node.weight()) {
                return;
            }
            match *node {
                Node::Construct(ref construct) => fajin_vm::with_stack(|| self.construct(construct, frame)),
                Node::Share { op, number, value, .. } => match (frame.shared.get(number), op) {
                    (Some(&local), Some(op)) => _ = self.builder.update(op, local, self.copy_of(value)),
                    (Some(&local), None) => self.builder.set(local, self.copy_of(value)),
                    (None, _) => {}
                },
                _ => {}
            }
            if self.must_stop(0) {
                return;
            }
            self.replay(node);
        }
    }

    /// `carried` takes the arm's values if it goes round a loop.
    fn arm(&mut self, arm: &Arm, frame: Frame<'_>, carried: &[Local]) {
        self.nodes(&arm.nodes, frame);
        if self.must_stop(0) {
            return;
        }
        let Some(target) = arm.exit else { return self.write_from(carried, &arm.values) };
        let depth = self.open.iter().rposition(|open| open.old == target);
        if self.meter.spend(self.open.len() - depth.unwrap_or(0) + arm.values.len()).is_err() {
            return;
        }
        let Some(depth) = depth else {
            return self.builder.exit(frame.whole);
        };
        self.write_from(&self.traces[&target].results.clone(), &arm.values);
        if depth + 1 < self.open.len() || self.open[depth].is_loop {
            self.builder.exit(self.open[depth].copy);
        }
    }

    fn construct(&mut self, construct: &Construct, frame: Frame<'_>) {
        let (Construct { head, escapes, .. }, is_taped) = (construct, frame.tape.is_some());
        let mut local = |ty| self.builder.local_outside(frame.start, ty);
        let must_count = is_taped && (matches!(head.action, Action::Loop(_)) || *escapes);
        let (passed, iterations) =
            ((is_taped && *escapes).then(|| local(ScalarType::U1)), must_count.then(|| local(ScalarType::I32)));
        let results = self.locals_for(&construct.results, frame);
        self.traces.insert(construct.label, Trace { results: results.clone(), passed, iterations, pushed: Vec::new() });
        self.builder.set_site(head.site);
        match head.action {
            Action::Parallel(..) => {
                self.write_from(&results, &construct.initial);
                Self::parallel(self, head, |sweep| {
                    let inner = Frame { start: sweep.builder.next_label, tape: None, shared: &results, ..frame };
                    sweep.arm(&construct.arms[0], inner, &[]);
                });
            }
            Action::Loop(_) => {
                let carried = self.locals_for(&construct.carried, frame);
                self.serial_loop(construct, frame, &carried);
            }
            Action::Range(..) => self.serial_loop(construct, frame, &results),
            _ => {
                let label = match head.action {
                    Action::If(_, condition) => self.builder.begin_if(self.copy_of(condition)),
                    _ => self.builder.begin_block(),
                };
                self.open.push(Open { old: construct.label, copy: label, is_loop: false });
                for (number, arm) in construct.arms.iter().enumerate() {
                    if number > 0 {
                        self.builder.begin_else();
                    }
                    let untraced = Frame { start: self.builder.next_label, tape: None, ..frame };
                    self.arm(arm, if arm.is_a_frame() { untraced } else { frame }, &[]);
                }
                self.open.pop();
                self.builder.end(label);
            }
        }
        if let Some(passed) = passed {
            let yes = self.builder.int(ScalarType::U1, 1);
            self.builder.set(passed, yes);
        }
    }

    fn serial_loop(&mut self, construct: &Construct, frame: Frame<'_>, carried: &[Local]) {
        self.write_from(carried, &construct.initial);
        let label = match self.with_copies(&construct.head.action) {
            Action::Range(_, start, end) => {
                let (label, index) = self.builder.begin_range(start, end);
                self.define(construct.head.result, index);
                label
            }
            _ => self.builder.begin_loop(),
        };
        self.read_into(&construct.carried, carried);
        if let Some(tape) = frame.tape {
            let pushed: Vec<_> = construct.carried.iter().map(|&value| self.copy_of(value)).collect();
            pushed.iter().for_each(|&value| self.builder.push(tape, value));
            let trace = self.traces.get_mut(&construct.label).expect("it was just begun");
            trace.pushed = pushed;
            if let Some(iterations) = trace.iterations {
                let one = self.builder.int(ScalarType::I32, 1);
                self.builder.update(AtomicOp::Add, iterations, one);
            }
        }
        self.open.push(Open { old: construct.label, copy: label, is_loop: true });
        self.arm(&construct.arms[0], Frame { start: self.builder.next_label, tape: None, ..frame }, carried);
        self.open.pop();
        self.builder.end(label);
    }

    fn locals_for(&mut self, olds: &[Value], frame: Frame<'_>) -> Vec<Local> {
        olds.iter().map(|&old| self.builder.local_outside(frame.start, self.builder.type_of(old))).collect()
    }

    fn write_from(&mut self, locals: &[Local], olds: &[Value]) {
        locals.iter().zip(olds).for_each(|(&local, &old)| self.builder.set(local, self.copy_of(old)));
    }

    fn read_into(&mut self, olds: &[Value], locals: &[Local]) {
        for (&old, &local) in olds.iter().zip(locals) {
            self.copies[old.0 as usize] = self.builder.get(local);
        }
    }
}

impl<'b> AsMut<Sweep<'b>> for Sweep<'b> {
    fn as_mut(&mut self) -> &mut Self {
        self
    }
}
