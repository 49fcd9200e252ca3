//! Makes loops, and decides what the iterations of a parallel one may share.

use fajin_compiler::{BinaryOp, CompareOp, ForLoop, UnaryOp};
use fajin_vm::Scalar;
use fajin_vm::ScalarType::{self, *};
use fajin_vm::bytecode::AtomicOp;

use super::buffers::Home;
use super::{Generator, Role, Term, listed};

impl Generator<'_> {
    pub(super) fn parallel_loop(&mut self) {
        let races = self.choices.one_in(if self.options.deterministic { 2 } else { 3 });
        self.needs_one_thread |= races && !self.options.deterministic;
        let over = self.choices.one_in(3).then(|| self.buffer_with_axes()).flatten();
        let (opened, range) = match over {
            Some(number) => self.begin_over(number, true),
            None => self.begin_parallel_range(),
        };
        let indices = self.name_indices(&opened, &range);
        let carries = self.choices.one_in(3);
        let serial_roles = self.roles.clone();
        self.cast_buffers(indices.len(), over, races);
        self.block(|this| {
            for number in 0..this.scope.variables.len() {
                let (ty, is_tally) = (this.scope.variables[number].ty, this.scope.variables[number].is_tally);
                this.scope.variables[number].role = match this.choices.below(4) {
                    0 | 1 => Role::Read,
                    // A variable that carries a value would keep the loop in order, whatever its cells do.
                    _ if races && !carries => Role::Read,
                    _ if races => this.racing_role(ty, is_tally),
                    _ => this.combining_role(ty, is_tally),
                };
            }
            (this.scope.parallel_rank, this.scope.indices) = (indices.len(), indices);
            this.scope.exits = vec![(opened.iteration, "continue  # the parallel loop".into())];
            this.scope.tape = Some(this.zeroed_local(I32));
            this.scope.digest = this.scope.digest.filter(|_| this.choices.below(3) > 0);
            this.repeat(4, 6, Self::declare);
        });
        self.builder.end(opened.whole);
        self.roles = serial_roles;
    }

    fn buffer_with_axes(&mut self) -> Option<usize> {
        self.choices.pick_any((0..self.buffers.len()).filter(|&number| !self.buffers[number].shape.is_empty()))
    }

    fn begin_over(&mut self, number: usize, parallel: bool) -> (ForLoop, String) {
        let opened = match &self.buffers[number].home {
            Home::Fields(fields, _) => self.builder.begin_field_for(&fields[0], parallel),
            Home::View(array, _) => self.builder.begin_array_for(*array, parallel),
        };
        (opened, self.buffers[number].name.clone())
    }

    pub(super) fn begin_parallel_range(&mut self) -> (ForLoop, String) {
        let shape = if self.choices.one_in(6) { self.any_shape() } else { self.shape.clone() };
        let mut bounds = Vec::new();
        for extent in shape {
            let mut margins = [0, 0];
            if self.choices.one_in(4) {
                margins.fill_with(|| self.choices.pick(&[1, 0, -1, -2, 3]));
            }
            bounds.push([(margins[0], 8), (extent - margins[1], 3)].map(|(bound, odds)| {
                let bound = Scalar::from_int(I32, bound.into());
                if self.choices.one_in(odds) { self.parameter(bound) } else { self.constant(bound) }
            }));
        }
        self.begin_range(&bounds, true)
    }

    pub(super) fn begin_range(&mut self, bounds: &[[Term; 2]], parallel: bool) -> (ForLoop, String) {
        if let ([[start, end]], true) = (bounds, self.choices.one_in(8)) {
            let step = self.choices.pick(&[2, -1, 3, -2, 1, 2, -1, 3, -2, 5, 1, 0]);
            let (start, end) = if step < 0 { (end, start) } else { (start, end) };
            let step = self.int(step);
            let opened = self.builder.begin_stepped_for(start.value, end.value, step.value, parallel);
            return (opened, format!("range({}, {}, {})", start.text, end.text, step.text));
        }
        let texts: Vec<_> = bounds.iter().map(|pair| format!("({})", listed(pair))).collect();
        let pairs: Vec<_> = bounds.iter().map(|[start, end]| (start.value, end.value)).collect();
        (self.builder.begin_for(&pairs, parallel), format!("ti.ndrange({})", texts.join(", ")))
    }

    pub(super) fn name_indices(&mut self, opened: &ForLoop, range: &str) -> Vec<Term> {
        let indices: Vec<_> = opened.indices.iter().map(|&value| Term { value, text: self.name("i") }).collect();
        self.line(format!("for {} in {range}:", listed(&indices)));
        indices
    }

    /// Gives each buffer its role in a loop with `rank` indices, which may be a loop `over` one of them.
    fn cast_buffers(&mut self, rank: usize, over: Option<usize>, races: bool) {
        for number in 0..self.buffers.len() {
            let buffer = self.buffers[number].clone();
            let overlapped = (0..number).find(|&other| self.buffers[other].memory == buffer.memory);
            self.roles[number] = match self.choices.below(8) {
                _ if buffer.is_constant => Role::Read,
                _ if races && let Some(other) = overlapped => self.roles[other].clone(),
                _ if races => self.racing_role(buffer.ty, buffer.is_tally),
                _ if overlapped.is_some_and(|other| self.roles[other] == Role::Read) => Role::Read,
                _ if overlapped.is_some() => Role::Unused,
                // The loop itself reads which cells are active.
                0..5 if over == Some(number) => Role::Own((0..rank).map(|axis| (axis, 1, 0)).collect()),
                _ if over == Some(number) => Role::Read,
                0..4 if buffer.shape.len() >= rank => {
                    let axes = self.choices.order(buffer.shape.len()).split_off(buffer.shape.len() - rank);
                    let own = |axis: usize| {
                        let awkward = [(1, 1), (1, -2), (2, 0), (3, -1), (-1, buffer.shape[axis] - 1)];
                        let (factor, offset) =
                            if self.choices.one_in(4) { self.choices.pick(&awkward) } else { (1, 0) };
                        (axis, factor, offset + buffer.origin[axis])
                    };
                    Role::Own(axes.into_iter().map(own).collect())
                }
                0 | 4 | 5 => Role::Read,
                1 | 2 | 6 => self.combining_role(buffer.ty, buffer.is_tally),
                _ => Role::Once,
            };
            // Only sums of integers, wrapped after each step, come out the same in any order.
            if let (Some(format), Some(op)) = (buffer.format, self.roles[number].only_op())
                && !(op == AtomicOp::Add && format.is_linear())
            {
                self.roles[number] = if races { Role::Ordered(None) } else { Role::Once };
            }
        }
    }

    fn racing_role(&mut self, ty: ScalarType, is_tally: bool) -> Role {
        if self.options.deterministic {
            Role::Raced
        } else {
            Role::Ordered(self.combining_role(ty, is_tally).only_op())
        }
    }

    pub(super) fn combining_role(&mut self, ty: ScalarType, is_tally: bool) -> Role {
        let op = self.atomic_op(ty, &Role::Free);
        let is_exact = !ty.is_float() || is_tally || matches!(op, AtomicOp::Min | AtomicOp::Max);
        if is_exact { Role::Combine(op) } else { Role::Once }
    }

    pub(super) fn serial_for(&mut self) {
        let over = (self.scope.depth == 0 && self.choices.one_in(2)).then(|| self.buffer_with_axes()).flatten();
        let (opened, range) = match over {
            Some(number) => self.begin_over(number, false),
            None => {
                let longest =
                    if self.scope.depth == 0 || self.choices.one_in(4) { self.choices.pick(&[20, 9, 45]) } else { 5 };
                let limits = &[longest, 4][..if self.choices.one_in(5) { 2 } else { 1 }];
                let bounds: Vec<_> = limits.iter().map(|&limit| [self.bound(3), self.bound(limit)]).collect();
                self.begin_range(&bounds, false)
            }
        };
        let indices = self.name_indices(&opened, &range);
        self.block(|this| {
            this.enter_loop(&opened, &indices[0].text);
            this.scope.indices.extend(indices);
        });
        self.builder.end(opened.whole);
    }

    fn bound(&mut self, limit: i32) -> Term {
        let fixed = if limit > 3 { limit - 1 - self.choices.below(3) as i32 } else { 0 };
        if self.choices.one_in(3) { self.number_below(limit, 1) } else { self.int(fixed) }
    }

    pub(super) fn while_loop(&mut self) {
        let name = self.name("n");
        let rounds = self.hidden_variable(&name, I32);
        let whole = self.builder.begin_loop();
        let (count, limit, condition) = (self.read(&rounds), self.bound(6), self.condition());
        let is_early = self.compare(CompareOp::Lt, &count, &limit);
        let goes_on = self.binary(BinaryOp::And, &is_early, &condition);
        let stops = self.unary(UnaryOp::BitNot, &goes_on);
        self.builder.exit_if(stops.value, whole);
        let next = self.with_int(BinaryOp::Add, &count, 1);
        self.builder.set(rounds.local, next.value);
        self.line(format!("while {}:", goes_on.text));
        self.line(format!("    {name} += 1"));
        let opened = ForLoop { indices: Vec::new(), whole, iteration: self.builder.begin_block() };
        self.block(|this| {
            this.enter_loop(&opened, &name);
            this.scope.indices.push(Term { value: next.value, text: name });
        });
        self.builder.end(whole);
    }

    /// Visits a small binary tree, as far as a condition lets it.
    pub(super) fn walk_with_stack(&mut self) {
        let name = self.name("height");
        let (height, stack) = (self.hidden_variable(&name, I32), [0; 12].map(|_| self.zeroed_local(I32)));
        let (zero, one, leaves) = (self.int(0), self.int(1), self.int(4));
        self.builder.set(height.local, one.value);
        let (whole, before) = (self.builder.begin_loop(), self.read(&height));
        let is_empty = self.compare(CompareOp::Le, &before, &zero);
        self.builder.exit_if(is_empty.value, whole);
        let top = self.with_int(BinaryOp::Sub, &before, 1);
        self.builder.set(height.local, top.value);
        let node = Term { value: self.builder.get_at(&stack, top.value), text: self.name("node") };
        let (is_inner, condition) = (self.compare(CompareOp::Lt, &node, &leaves), self.condition());
        let descends = self.binary(BinaryOp::And, &is_inner, &condition);
        let (branch, twice) = (self.builder.begin_if(descends.value), self.with_int(BinaryOp::Mul, &node, 2));
        for child in 0..2 {
            let (at, child) =
                (self.with_int(BinaryOp::Add, &top, child), self.with_int(BinaryOp::Add, &twice, child + 1));
            self.builder.set_at(&stack, at.value, child.value);
        }
        let after = self.with_int(BinaryOp::Add, &top, 2);
        self.builder.set(height.local, after.value);
        self.builder.end(branch);
        self.line(format!("for {} in tree(descend_if={}):", node.text, descends.text));
        let opened = ForLoop { indices: Vec::new(), whole, iteration: self.builder.begin_block() };
        self.block(|this| {
            this.enter_loop(&opened, &node.text);
            this.scope.indices.push(node);
        });
        self.builder.end(whole);
    }

    /// An inlined function's `return` leaves several loops at once, so an exit may name any of them.
    pub(super) fn enter_loop(&mut self, opened: &ForLoop, counter: &str) {
        self.scope.in_inner_loop = true;
        let exits = [(opened.whole, "break"), (opened.iteration, "continue")];
        self.scope.exits.extend(exits.map(|(label, word)| (label, format!("{word}  # the loop of {counter}"))));
    }
}
