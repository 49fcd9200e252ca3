//! Records control flow. Every construct is opened by a `begin_` method and closed by [`Builder::end`].

use fajin_vm::ScalarType;
use fajin_vm::bytecode::Cause;
use fajin_vm::storage::{GateKind, ScalarField};

use super::wide::axis_span;
use super::{Action, BinaryOp, Builder, CompareOp, Label, Local, Space, SparseOp, Step, UnaryOp, Value};

/// A `for` loop that is being recorded.
pub struct ForLoop {
    pub indices: Vec<Value>,
    /// Pass it to [`Builder::end`]. Exiting it is `break`, which a parallel loop does not allow.
    pub whole: Label,
    /// Exiting it is `continue`.
    pub iteration: Label,
}

#[derive(Clone)]
pub(super) struct Open {
    label: Label,
    /// The position of the opening step and the scope inside. A block has none until something exits it, so
    /// that the many which are never left cost nothing and may hold parallel loops.
    recorded: Option<(usize, usize)>,
    /// For a parallel loop, the draw counter of the code around it.
    outer_draws: Option<Local>,
    /// For a serial range, whether getting to its end is a fault, with the site of that.
    overrun: Option<(Value, u32)>,
    /// The count of the locals that were made before it.
    older_locals: usize,
    /// Itself, if it is one.
    innermost_loop: Option<Label>,
}

impl Builder {
    /// Opens a stretch of code that [`Builder::exit`] can leave, such as an inlined function or the body of a
    /// `while`. The values that it makes before its first exit stay usable after it.
    pub fn begin_block(&mut self) -> Label {
        self.push_open(None)
    }

    pub fn begin_if(&mut self, condition: Value) -> Label {
        let condition = self.cast(condition, ScalarType::U1);
        self.begin(|label| Action::If(label, condition), 0).0
    }

    /// Switches the innermost construct, an `if`, to its other arm.
    pub fn begin_else(&mut self) {
        let next_scope = self.scopes.len();
        let branch = self.open.last_mut().expect("an `if` is open");
        let first_arm = branch.clone();
        branch.recorded = branch.recorded.map(|(position, _)| (position, next_scope));
        self.end_scope(&first_arm);
        self.scopes.push(true);
        self.record(Action::Else, []);
    }

    /// Opens a loop that repeats until it is exited.
    pub fn begin_loop(&mut self) -> Label {
        self.begin(Action::Loop, 0).0
    }

    /// Whether a loop that begins here is at the kernel's top level: under no run-time condition or loop.
    pub fn can_run_in_parallel(&self) -> bool {
        self.runs_once_since(None)
    }

    /// Each of the `overruns` says whether the range of one pair of bounds goes on beyond them, which is a fault.
    pub(super) fn begin_space(&mut self, space: Space, overruns: &[Option<Value>], parallel: bool) -> ForLoop {
        let whole = self.begin_block();
        let bounds = space.bounds.clone();
        let indices: Vec<_> = if parallel && self.program.index_count(&space) > 0 {
            overruns.iter().flatten().for_each(|&overrun| self.fail_if(overrun, Cause::Assertion, &[]));
            self.begin_parallel(Space { stream: self.next_label.0 + 1, ..space }).1
        } else {
            let range = |(axis, &(start, end)): (usize, _)| {
                let (_, index) = self.begin_range(start, end);
                let overrun = overruns.get(axis).copied().flatten().map(|overrun| (overrun, self.site));
                self.open.last_mut().expect("it was just opened").overrun = overrun;
                index
            };
            bounds.iter().enumerate().map(range).collect()
        };
        for (&index, &(start, end)) in indices.iter().rev().zip(bounds.iter().rev()) {
            self.assume_within(index, *self.span_of(start, false).start()..=self.span_of(end, false).end() - 1);
        }
        let iteration = self.begin_block();
        self.identify_by(ForLoop { indices, whole, iteration })
    }

    /// Gives the loop's indices too.
    pub(crate) fn begin_parallel(&mut self, space: Space) -> (Label, Vec<Value>) {
        assert!(self.can_run_in_parallel());
        let count = self.program.index_count(&space);
        let (label, first) = self.begin(|label| Action::Parallel(label, space), count);
        let zero = self.int(ScalarType::U32, 0);
        let draws = self.local(zero);
        let outer_draws = std::mem::replace(&mut self.draws, draws);
        self.open.last_mut().expect("it was just opened").outer_draws = Some(outer_draws);
        (label, (first.0..).take(count).map(Value).collect())
    }

    /// Opens a loop over the active cells of `field`, in the order of its memory. A parallel one visits only the
    /// blocks that are active when it starts; a serial one tests every cell.
    pub fn begin_field_for(&mut self, field: &ScalarField, parallel: bool) -> ForLoop {
        let leaf = field.leaf();
        let is_listed = parallel && !leaf.gates.is_empty() && !leaf.digits.is_empty();
        let (zero, listed) = (self.int(ScalarType::I32, 0), if is_listed { leaf.last_block().1 } else { 0 });
        let bounds =
            leaf.digits[listed..].iter().map(|digit| (zero, self.int(ScalarType::I32, digit.extent.into()))).collect();
        let space = Space { bounds, field: is_listed.then(|| self.field_number(field)), ..Space::default() };
        let by_digits = self.begin_space(space, &[], parallel);
        let mut indices: Vec<_> = leaf.origin.iter().map(|&origin| self.int(ScalarType::I32, origin.into())).collect();
        for (digit, &position) in leaf.digits.iter().zip(&by_digits.indices) {
            let weight = self.int(ScalarType::I32, digit.weight.into());
            let term = self.binary(BinaryOp::Mul, position, weight);
            indices[digit.axis] = self.binary(BinaryOp::Add, indices[digit.axis], term);
        }
        for ((&index, &origin), &extent) in indices.iter().zip(&leaf.origin).zip(&leaf.shape) {
            self.assume_within(index, axis_span(origin, extent));
        }
        let links_say_all = matches!(leaf.gates.last().map(|gate| gate.kind), Some(GateKind::Link { .. }))
            && !leaf.gates.iter().any(|gate| matches!(gate.kind, GateKind::Length { .. }));
        let opened = self.identify_by(ForLoop { indices, ..by_digits });
        let all_are_active = leaf.gates.is_empty() || (is_listed && links_say_all);
        if !all_are_active {
            // The cells that pad a list's last chunk are out of range, and asking about them would be reported.
            for ((&index, &origin), &extent) in opened.indices.iter().zip(&leaf.origin).zip(&leaf.shape) {
                let end = self.int(ScalarType::I32, *axis_span(origin, extent).end());
                let is_padding = self.compare(CompareOp::Gt, index, end);
                self.exit_if(is_padding, opened.iteration);
            }
            let is_active = self.sparse(SparseOp::IsActive, field, &opened.indices).expect("it gives a value");
            let is_inactive = self.unary(UnaryOp::BitNot, is_active);
            self.exit_if(is_inactive, opened.iteration);
        }
        opened
    }

    /// If the loop that was just opened is parallel, records its indices as what tells its iterations apart.
    pub(super) fn identify_by(&mut self, opened: ForLoop) -> ForLoop {
        if let Some((position, _)) = self.open[self.depth_of(opened.whole) + 1].recorded {
            self.set_identity(position, opened.indices.clone());
        }
        opened
    }

    pub(crate) fn set_identity(&mut self, position: usize, identity: Vec<Value>) {
        if let Action::Parallel(_, space) = &mut self.program.steps[position].action {
            space.identity = identity;
        }
    }

    /// Closes the construct `label`, and any that are still open inside it.
    pub fn end(&mut self, label: Label) {
        let depth = self.depth_of(label);
        while self.open.len() > depth
            && let Some(open) = self.open.pop()
        {
            self.draws = open.outer_draws.unwrap_or(self.draws);
            if open.recorded.is_some() {
                self.end_scope(&open);
                self.record(Action::End, []);
            }
            if let Some((overrun, site)) = open.overrun {
                let current = std::mem::replace(&mut self.site, site);
                self.fail_if(overrun, Cause::Assertion, &[]);
                self.site = current;
            }
        }
    }

    fn end_scope(&mut self, open: &Open) {
        open.recorded.into_iter().for_each(|(_, scope)| self.scopes[scope] = false);
        let locals = &self.program.locals;
        self.living.extend(self.has_ended.len()..locals.len());
        self.has_ended.resize(locals.len(), false);
        let made_inside = self.living.partition_point(|&local| local < open.older_locals);
        let ends = |local: &mut usize| locals[*local].before.0 > open.label.0;
        self.living.extract_if(made_inside.., ends).for_each(|local| self.has_ended[local] = true);
    }

    /// Whether the steps that come next may use `local`. It ends with each branch, loop or exited block that it was
    /// made in, and a function has only its own.
    pub fn can_use(&self, local: Local) -> bool {
        let is_the_callers = matches!(
            self.program.steps.first(),
            Some(Step { action: Action::Function(label), .. }) if self.program.locals[local.0 as usize].before.0 <= label.0
        );
        !is_the_callers && self.has_ended.get(local.0 as usize) != Some(&true)
    }

    /// A point in the recording, for [`Self::runs_once_since`].
    pub fn moment(&self) -> Label {
        self.next_label
    }

    /// Whether every construct that was opened since `moment`, and is still open, runs what comes next exactly once.
    pub fn runs_once_since(&self, moment: Option<Label>) -> bool {
        let is_later = |open: &&Open| moment.is_none_or(|moment| open.label.0 >= moment.0);
        self.open.iter().rev().take_while(is_later).all(|open| open.recorded.is_none())
    }

    /// Whether an exit to `label` would stay inside the enclosing parallel loop, if there is one.
    pub fn can_exit(&self, label: Label) -> bool {
        self.open[self.depth_of(label)..].iter().all(|open| open.outer_draws.is_none())
    }

    /// Jumps to just after the block or loop `label`. The rest of the innermost branch or loop body never runs.
    pub fn exit(&mut self, label: Label) {
        assert!(self.can_exit(label));
        let depth = self.depth_of(label);
        if self.open[depth].recorded.is_none() {
            // The block starts as late as it can: just before the construct that holds this exit.
            let inner = &mut self.open[depth + 1..];
            let position = inner.iter().find_map(|open| open.recorded).map_or(self.program.steps.len(), |(at, _)| at);
            inner.iter_mut().filter_map(|open| open.recorded.as_mut()).for_each(|(at, _)| *at += 1);
            self.record(Action::Block(label), []);
            self.program.steps[position..].rotate_right(1);
            self.open[depth].recorded = Some((position, self.scopes.len()));
            self.scopes.push(true);
        }
        self.record(Action::Exit(label), []);
    }

    pub fn exit_if(&mut self, condition: Value, label: Label) {
        let branch = self.begin_if(condition);
        self.exit(label);
        self.end(branch);
    }

    pub(super) fn scope(&self) -> usize {
        self.open.iter().rev().find_map(|open| open.recorded).map_or(0, |(_, scope)| scope)
    }

    /// Whether the iterations of an enclosing parallel loop share `local`.
    pub(super) fn is_shared(&self, local: Local) -> bool {
        let before = self.program.locals[local.0 as usize].before;
        let outermost = self.open.iter().find(|open| open.recorded.is_some());
        outermost.is_some_and(|open| open.outer_draws.is_some() && before.0 <= open.label.0)
    }

    /// Whether a loop that is open may give `local` a value in one iteration, for a later one to read.
    pub(super) fn may_be_carried(&self, local: Local) -> bool {
        self.innermost_loop().is_some_and(|label| self.program.is_outside(local, label))
    }

    fn innermost_loop(&self) -> Option<Label> {
        self.open.last()?.innermost_loop
    }

    pub(crate) fn new_label(&mut self) -> Label {
        self.next_label.0 += 1;
        Label(self.next_label.0 - 1)
    }

    fn depth_of(&self, label: Label) -> usize {
        self.open.iter().rposition(|open| open.label == label).expect("the construct is open")
    }

    fn push_open(&mut self, recorded: Option<(usize, usize)>) -> Label {
        let (label, older_locals) = (self.new_label(), self.program.locals.len());
        let innermost_loop = self.innermost_loop();
        self.open.push(Open { label, recorded, outer_draws: None, overrun: None, older_locals, innermost_loop });
        label
    }

    /// Opens a construct that makes this many indices, and gives the first of them too.
    pub(super) fn begin(&mut self, action: impl FnOnce(Label) -> Action, indices: usize) -> (Label, Value) {
        let label = self.push_open(Some((self.position(), self.scopes.len())));
        self.scopes.push(true);
        let action = action(label);
        if matches!(action, Action::Loop(_) | Action::Range(..) | Action::Parallel(..)) {
            self.open.last_mut().expect("it was just opened").innermost_loop = Some(label);
        }
        (label, self.record(action, std::iter::repeat_n(ScalarType::I32, indices)))
    }
}
