//! Makes statements and blocks.

use fajin_compiler::{BinaryOp, CompareOp, UnaryOp, Value};
use fajin_vm::Scalar;
use fajin_vm::ScalarType::*;
use fajin_vm::bytecode::{AtomicOp, Cause};

use super::{Generator, Role, Term, Variable, listed, values};

const DEEPEST: usize = 4;

impl Generator<'_> {
    /// `prepare` adds to the block's scope.
    pub(super) fn block(&mut self, prepare: impl FnOnce(&mut Self)) {
        let (mut outer, lines) = (self.scope.clone(), self.lines.len());
        (self.scope.depth, self.indent) = (outer.depth + 1, self.indent + 1);
        prepare(self);
        self.repeat(8, if outer.depth == 0 { 20 } else { 5 }, Self::statement);
        self.observe(outer.variables.len());
        if self.lines.len() == lines {
            self.line("pass".into());
        }
        if outer.parallel_rank > 0 {
            // A variable that could be written once may have been.
            outer
                .variables
                .iter_mut()
                .zip(&self.scope.variables)
                .for_each(|(outer, inner)| outer.role = inner.role.clone());
        }
        (self.scope, self.indent) = (outer, self.indent - 1);
    }

    pub(super) fn statement(&mut self) {
        let may_nest = self.scope.depth < DEEPEST && self.statements_left > 0;
        self.statements_left = self.statements_left.saturating_sub(1);
        let made = match self.choices.below(37) {
            0..3 => None,
            3..10 => self.assign(),
            10..17 => self.write(),
            17 | 18 => self.load_element(),
            19..22 => self.sparse_operation(),
            22 => self.add_to_rounded_sum(),
            23 | 24 => self.call(),
            25 => self.choices.one_in(4).then(|| self.assertion()),
            26..28 => self.exit(),
            28..32 => may_nest.then(|| self.branch()),
            32 | 33 => may_nest.then(|| self.serial_for()),
            34 => may_nest.then(|| if self.choices.one_in(5) { self.walk_with_stack() } else { self.while_loop() }),
            35 => may_nest.then(|| self.indexed_vector()),
            _ => may_nest.then(|| self.round_trip_on_tape()).flatten(),
        };
        if made.is_none() {
            self.declare();
        }
    }

    pub(super) fn declare(&mut self) {
        let ty = self.any_type();
        let is_tally = self.scope.depth == 0 && matches!(ty, F32 | F64) && self.choices.one_in(3);
        let initial = if is_tally { self.constant(Scalar::from_int(ty, 3)) } else { self.expression(ty, 3) };
        self.bind(&[initial.value], &initial.text);
        self.scope.variables.last_mut().expect("it was just bound").is_tally = is_tally;
    }

    /// Writes the statement `text`, with a new variable for each value that it gives.
    pub(super) fn bind(&mut self, given: &[Value], text: &str) {
        let mut names = Vec::new();
        for &value in given {
            let (name, local, ty) = (self.name("v"), self.builder.local(value), self.builder.type_of(value));
            names.push(name.clone());
            self.scope.variables.push(Variable { name, local, ty, role: Role::Free, is_tally: false });
        }
        self.line(if names.is_empty() { text.into() } else { format!("{} = {text}", names.join(", ")) });
    }

    pub(super) fn assign(&mut self) -> Option<()> {
        let writable: Vec<_> = (0..self.scope.variables.len())
            .filter(|&number| self.may_write(&self.scope.variables[number].role))
            .collect();
        let number = self.choices.pick_any(writable)?;
        let Variable { name, local, ty, role, is_tally } = self.scope.variables[number].clone();
        if role == Role::Once {
            (self.scope.variables[number].role, self.needs_one_thread) = (Role::Unused, true);
        }
        if self.assigns_plainly(&role, is_tally) {
            let value = self.assigned(ty, 3);
            self.builder.set(local, value.value);
            self.line(format!("{name} = {}", value.text));
            return Some(());
        }
        let op = self.atomic_op(ty, &role);
        let operand = self.operand(op, ty, &role, is_tally);
        if role.only_op().is_some() && self.choices.one_in(2) {
            self.reduce_plainly(&self.scope.variables[number].clone(), op, &operand);
            return Some(());
        }
        let old = [self.builder.update(op, local, operand.value)];
        // Unless its old value is used it could become a reduction, which rounds in another order.
        let keeps_old = role == Role::Once || (role == Role::Raced && (ty.is_float() || self.choices.one_in(2)));
        self.bind(&old[..keeps_old.into()], &format!("ti.atomic_{}({name}, {})", op.name(), operand.text));
        Some(())
    }

    /// An update that is written as an assignment, which the compiler may see through.
    fn reduce_plainly(&mut self, variable: &Variable, op: AtomicOp, operand: &Term) {
        let old = self.read(variable);
        if matches!(op, AtomicOp::Min | AtomicOp::Max) && !variable.ty.is_float() && self.choices.one_in(2) {
            let wins = self.compare(if op == AtomicOp::Min { CompareOp::Le } else { CompareOp::Gt }, operand, &old);
            let branch = self.builder.begin_if(wins.value);
            self.builder.set(variable.local, operand.value);
            self.builder.end(branch);
            return self.line(format!("if {}: {} = {}", wins.text, variable.name, operand.text));
        }
        let new = self.binary(op.into(), operand, &old);
        self.builder.set(variable.local, new.value);
        self.line(format!("{} = {}", variable.name, new.text));
    }

    /// A vector that a loop indexes, by its counter or by something else, and that is then read at any index.
    fn indexed_vector(&mut self) {
        let (ty, length, name) = (self.any_type(), self.choices.pick(&[2, 5, 13, 40]), self.name("vector"));
        let first = self.expression(ty, 1);
        let locals: Vec<_> = (0..length).map(|_| self.builder.local(first.value)).collect();
        self.line(format!("{name} = ti.Vector([{}] * {length})", first.text));

        let (count, counter) = (self.choices.pick(&[3, 6, 34]), self.name("k"));
        let bounds = (self.int(0).value, self.int(count).value);
        let each = self.builder.begin_for(&[bounds], false);
        self.line(format!("for {counter} in range({count}):"));
        let counter = Term { value: each.indices[0], text: counter };
        self.block(|this| {
            this.enter_loop(&each, &counter.text);
            let position = if this.choices.one_in(3) { this.number_below(length + 1, 1) } else { counter.clone() };
            let term = this.expression(ty, 2);
            this.builder.update_at(AtomicOp::Add, &locals, position.value, term.value);
            this.line(format!("{name}[{}] += {}", position.text, term.text));
            this.scope.indices.push(counter);
        });
        self.builder.end(each.whole);

        let position = self.number_below(length + 1, 1);
        let entry = self.builder.get_at(&locals, position.value);
        self.bind(&[entry], &format!("{name}[{}]", position.text));
    }

    fn add_to_rounded_sum(&mut self) -> Option<()> {
        let sum = self.choices.pick_any(&self.scope.rounded_sums)?.clone();
        let any = self.expression(sum.ty, 2);
        let [limit, otherwise] = [1e4, 0.1].map(|value| self.constant(Scalar::from_float(sum.ty, value)));
        let size = self.unary(UnaryOp::Abs, &any);
        let is_modest = self.compare(CompareOp::Lt, &size, &limit);
        let term = self.select(&is_modest, &any, &otherwise);
        self.builder.update(AtomicOp::Add, sum.local, term.value);
        self.line(format!("{} += {}", sum.name, term.text));
        Some(())
    }

    fn assertion(&mut self) {
        let (number, fatal) = (self.number_below(101, 1), self.int(19));
        let fails = self.compare(CompareOp::Eq, &number, &fatal);
        self.builder.fail_if(fails.value, Cause::Assertion, &[number.value]);
        self.line(format!("assert not {}", fails.text));
    }

    /// One on which neighbouring iterations are likely to differ.
    pub(super) fn condition(&mut self) -> Term {
        if !self.choices.one_in(3) {
            return self.expression(U1, 2);
        }
        let (period, one) = (self.choices.pick(&[2, 3, 5, 19]), self.int(1));
        let index = self.choices.pick_any(&self.scope.indices).cloned().unwrap_or_else(|| self.expression(I32, 1));
        let (phase, op) =
            (self.with_int(BinaryOp::Mod, &index, period), self.choices.pick(&[CompareOp::Eq, CompareOp::Ge]));
        self.compare(op, &phase, &one)
    }

    fn exit(&mut self) -> Option<()> {
        let (label, text) = self.choices.pick_any(&self.scope.exits)?.clone();
        let condition = self.condition();
        self.line(format!("if {}:", condition.text));
        let branch = self.builder.begin_if(condition.value);
        if self.choices.one_in(3) {
            self.block(|_| {});
        }
        self.builder.exit(label);
        self.builder.end(branch);
        self.line(format!("    {text}"));
        Some(())
    }

    fn branch(&mut self) {
        let condition = self.condition();
        self.line(format!("if {}:", condition.text));
        let branch = self.builder.begin_if(condition.value);
        self.block(|_| {});
        if self.choices.one_in(2) {
            self.line("else:".into());
            self.builder.begin_else();
            self.block(|_| {});
        }
        self.builder.end(branch);
    }

    fn round_trip_on_tape(&mut self) -> Option<()> {
        let (top, ty) = (self.scope.tape?, self.any_type());
        let kept = self.expression(ty, 1);
        self.builder.push(top, kept.value);
        self.line(format!("with tape.push({}):", kept.text));
        self.block(|this| this.scope.exits.clear());
        let popped = self.builder.pop(top, ty);
        self.bind(&[popped], "tape.pop()");
        Some(())
    }

    /// Makes the variables from `first` on show in the outcome.
    pub(super) fn observe(&mut self, first: usize) {
        let terms: Vec<_> = self.scope.variables.clone()[first..].iter().map(|variable| self.read(variable)).collect();
        if terms.is_empty() {
            return;
        }
        let Some(digest) = self.scope.digest else {
            self.builder.set_site(self.printed.len() as u32);
            self.printed.push(terms.iter().map(|term| self.builder.type_of(term.value)).collect());
            self.builder.print(&values(&terms));
            return self.line(format!("print({})", listed(&terms)));
        };
        // With the indices in it, lanes cannot swap their values unseen.
        let mut hash = self.int(1);
        for term in [&self.scope.indices[..], &terms].concat() {
            for word in self.words(term) {
                let both = self.binary(BinaryOp::Xor, &hash, &word);
                hash = Term { text: String::new(), ..self.with_int(BinaryOp::Mul, &both, 0x2545_F491) };
            }
        }
        let high = self.with_int(BinaryOp::LogicalShr, &hash, 15);
        let hash = self.binary(BinaryOp::Xor, &hash, &high);
        self.builder.update(AtomicOp::Add, digest, hash.value);
        self.line(format!("digest += hash({})", listed(&terms)));
    }

    /// All the bits of a value, as `i32`.
    fn words(&mut self, term: Term) -> Vec<Term> {
        let ty = self.builder.type_of(term.value);
        let bits = match ty {
            F16 => self.bit_cast(&term, U16),
            F32 => self.bit_cast(&term, I32),
            F64 => self.bit_cast(&term, I64),
            _ => term,
        };
        let high = (ty.bits() == 64).then(|| self.with_int(BinaryOp::Shr, &bits, 32));
        high.into_iter().chain([bits]).map(|half| self.cast(half, I32)).collect()
    }
}
