//! Makes loads, stores, atomics and the operations on sparse nodes, as each buffer's role allows.

use fajin_compiler::{BinaryOp, Builder, Element, Fields, SparseOp, UnaryOp, Value};
use fajin_vm::ScalarType::{self, *};
use fajin_vm::bytecode::AtomicOp;
use fajin_vm::storage::NodeKind;

use super::buffers::{Buffer, Home};
use super::{Generator, Role, Term, listed, values};

/// Some of the cells of an element.
struct Cells {
    buffer: Buffer,
    components: Vec<usize>,
    indices: Vec<Term>,
    choice: Option<Term>,
}

impl Cells {
    fn count(&self) -> usize {
        if self.choice.is_some() { 1 } else { self.components.len() }
    }

    fn text(&self) -> String {
        let choice = self.choice.as_ref().map_or(String::new(), |choice| format!("[{}]", choice.text));
        let part =
            if self.components.len() < self.buffer.components { format!("{:?}", self.components) } else { choice };
        format!(
            "{}[{}]{part}",
            self.buffer.name,
            if self.indices.is_empty() { "None".into() } else { listed(&self.indices) }
        )
    }

    fn with_element<T>(&self, builder: &mut Builder, access: impl FnOnce(&mut Builder, Element<'_>) -> T) -> T {
        let placed: Vec<_>;
        let fields = match &self.buffer.home {
            Home::Fields(fields, _) => {
                placed = self.components.iter().map(|&component| fields[component].clone()).collect();
                Fields::Placed(&placed)
            }
            Home::View(array, _) => Fields::OfArray(*array, &self.components),
        };
        let choice = self.choice.as_ref().map(|choice| choice.value);
        access(builder, Element { fields, indices: &values(&self.indices), choice })
    }
}

impl Generator<'_> {
    fn pick_buffer(&mut self, suits: impl Fn(&Buffer, &Role) -> bool) -> Option<(usize, Buffer, Role)> {
        let suitable = (0..self.buffers.len()).filter(|&number| suits(&self.buffers[number], &self.roles[number]));
        self.choices.pick_any(suitable).map(|number| (number, self.buffers[number].clone(), self.roles[number].clone()))
    }

    fn indices(&mut self, shape: &[i32], origin: &[i32], role: &Role, depth: usize) -> Vec<Term> {
        let owned = if let Role::Own(owned) = role { &owned[..] } else { &[] };
        // An update of one cell by the whole loop is a reduction.
        let is_fixed = role.only_op().is_some() && self.choices.one_in(if role.reads() { 5 } else { 2 });
        let index = |axis: usize| match owned.iter().position(|&(own, ..)| own == axis) {
            Some(number) => {
                let scaled = self.with_int(BinaryOp::Mul, &self.scope.indices[number].clone(), owned[number].1);
                self.with_int(BinaryOp::Add, &scaled, owned[number].2)
            }
            None if is_fixed => {
                let fixed = self.choices.below(shape[axis] as usize + 1) as i32;
                self.int(origin[axis] + fixed)
            }
            None => self.span(|this| {
                let from_zero = this.index(shape[axis], shape.len() - axis, depth);
                this.with_int(BinaryOp::Add, &from_zero, origin[axis])
            }),
        };
        (0..shape.len()).map(index).collect()
    }

    /// `from_last` is 1 for the last axis, which mostly gets the loop's last index.
    fn index(&mut self, extent: i32, from_last: usize, depth: usize) -> Term {
        let aligned = self.scope.parallel_rank.checked_sub(from_last).filter(|_| !self.choices.one_in(5));
        let counter =
            aligned.map(|number| &self.scope.indices[number]).or_else(|| self.choices.pick_any(&self.scope.indices));
        let Some(counter) = counter.cloned() else {
            let fixed = self.choices.below(extent.max(1) as usize) as i32;
            return if depth > 0 && self.choices.one_in(2) { self.number_below(extent, 0) } else { self.int(fixed) };
        };
        let shift = self.choices.pick(&[1, -1, 2, -3, 8]);
        // An index out of range ends a strict kernel.
        match if self.options.strict { self.choices.pick(&[0, 6, 7, 8, 9, 10]) } else { self.choices.below(13) } {
            0..4 => counter,
            4 => self.with_int(BinaryOp::Add, &counter, shift),
            5 => {
                let (factor, offset) =
                    self.choices.pick(&[(2, 0), (3, 1), (-1, extent - 1), (4, -2), (1 << 29, 0), (1, i32::MAX - 2)]);
                let scaled = self.with_int(BinaryOp::Mul, &counter, factor);
                self.with_int(BinaryOp::Add, &scaled, offset)
            }
            6 => {
                let shifted = self.with_int(BinaryOp::Add, &counter, shift);
                self.with_int(BinaryOp::Mod, &shifted, extent.max(1))
            }
            7 => {
                let shifted = self.with_int(BinaryOp::Add, &counter, shift);
                let raised = self.with_int(BinaryOp::Max, &shifted, 0);
                self.with_int(BinaryOp::Min, &raised, extent - 1)
            }
            8 => self.int(shift.rem_euclid(extent.max(1))),
            9 => self.with_int(BinaryOp::FloorDiv, &counter, shift.abs() + 1),
            10 | 11 if depth > 0 => self.number_below(extent, depth - 1),
            12 if depth > 0 => self.expression(I32, depth - 1),
            _ => {
                let scattered = self.with_int(BinaryOp::Mul, &counter, 7);
                self.with_int(BinaryOp::Mod, &scattered, extent + i32::from(!self.options.strict))
            }
        }
    }

    fn cells(&mut self, buffer: Buffer, role: &Role, depth: usize, one: bool) -> Cells {
        let indices = self.indices(&buffer.shape, &buffer.origin, role, depth);
        let (mut components, mut choice): (Vec<_>, _) = ((0..buffer.components).collect(), None);
        if buffer.components > 1 && depth > 0 && self.choices.one_in(4) {
            let limit = buffer.components + usize::from(self.choices.one_in(4));
            choice = Some(self.number_below(limit as i32, depth - 1));
        } else if one || self.choices.one_in(4) {
            components = vec![self.choices.below(buffer.components)];
        } else if self.choices.one_in(6) {
            components = self.choices.order(buffer.components);
            components.truncate(2);
        }
        Cells { buffer, components, indices, choice }
    }

    /// One cell, of any type but preferably `ty`.
    pub(super) fn load(&mut self, ty: ScalarType, depth: usize) -> Option<Term> {
        let alike = self.pick_buffer(|buffer, role| role.reads() && buffer.ty == ty);
        let (_, buffer, role) = alike.or_else(|| self.pick_buffer(|_, role| role.reads()))?;
        let cells = self.cells(buffer, &role, depth, true);
        Some(Term { value: cells.with_element(&mut self.builder, Builder::load)[0], text: cells.text() })
    }

    pub(super) fn load_element(&mut self) -> Option<()> {
        let (_, buffer, role) = self.pick_buffer(|_, role| role.reads())?;
        let cells = self.cells(buffer, &role, 2, false);
        let loaded = cells.with_element(&mut self.builder, Builder::load);
        self.bind(&loaded, &cells.text());
        Some(())
    }

    pub(super) fn may_write(&self, role: &Role) -> bool {
        match role {
            Role::Read | Role::Unused => false,
            Role::Once => !self.scope.in_inner_loop,
            _ => true,
        }
    }

    fn pick_written(&mut self, suits: impl Fn(&Buffer, &Role) -> bool) -> Option<(Buffer, Role)> {
        let writable: Vec<_> = self.roles.iter().filter(|role| self.may_write(role)).cloned().collect();
        let (number, buffer, role) =
            self.pick_buffer(|buffer, role| !buffer.is_constant && writable.contains(role) && suits(buffer, role))?;
        if role == Role::Once {
            (self.roles[number], self.needs_one_thread) = (Role::Unused, true);
        }
        Some((buffer, role))
    }

    /// Stores a whole element, with this index along one axis and constants along the others.
    pub(super) fn store_along(&mut self, buffer: Buffer, index: &Term) {
        let (along, ty) = (self.choices.below(buffer.shape.len()), buffer.ty);
        let index = |(axis, &origin): (usize, _)| match axis == along {
            true => self.with_int(BinaryOp::Add, index, origin),
            false => self.int(origin),
        };
        let indices = buffer.origin.iter().enumerate().map(index).collect();
        let cells = Cells { components: (0..buffer.components).collect(), buffer, indices, choice: None };
        let stored: Vec<_> = (0..cells.count()).map(|_| self.assigned(ty, 1)).collect();
        cells.with_element(&mut self.builder, |builder, element| builder.store(element, &values(&stored)));
        self.line(format!("{} = {}", cells.text(), listed(&stored)));
    }

    pub(super) fn write(&mut self) -> Option<()> {
        let (buffer, role) = self.pick_written(|_, _| true)?;
        let (ty, is_tally) = (buffer.ty, buffer.is_tally);
        let mut cells = self.cells(buffer, &role, 2, false);
        if self.assigns_plainly(&role, is_tally) {
            let stored: Vec<_> = (0..cells.count()).map(|_| self.assigned(ty, 1 + 2 / cells.count())).collect();
            cells.with_element(&mut self.builder, |builder, element| builder.store(element, &values(&stored)));
            self.line(format!("{} = {}", cells.text(), listed(&stored)));
            return Some(());
        }
        if role.only_op().is_none() && !is_tally && self.choices.one_in(5) {
            self.exchange(&cells, &role);
            return Some(());
        }
        let op = self.atomic_op(ty, &role);
        // A product can be -0.0, and whether later adds that cancel change its sign depends on how threads share them.
        self.needs_one_thread |= is_tally && op == AtomicOp::Mul;
        let operands: Vec<_> = (0..cells.count()).map(|_| self.operand(op, ty, &role, is_tally)).collect();
        if matches!(role, Role::Ordered(_)) && self.choices.one_in(2) {
            let olds = cells.with_element(&mut self.builder, Builder::load);
            let combined = olds.iter().zip(&operands).map(|(&old, new)| self.builder.binary(op.into(), new.value, old));
            let combined: Vec<_> = combined.collect();
            cells.with_element(&mut self.builder, |builder, element| builder.store(element, &combined));
            self.line(format!("{0} = {1}({2}, {0})", cells.text(), op.name(), listed(&operands)));
            return Some(());
        }
        let mut keeps_old = role.only_op().is_none() && self.choices.one_in(2);
        // At an index that stays the same it could become a reduction, which rounds in another order.
        if ty.is_float() && matches!(role, Role::Raced | Role::Once) && !keeps_old {
            keeps_old = cells.indices.is_empty() || role == Role::Once;
            if !keeps_old {
                let moved = self.binary(BinaryOp::Add, &cells.indices[0], &self.scope.indices[0].clone());
                cells.indices[0] = self.with_int(BinaryOp::Mod, &moved, cells.buffer.shape[0].clamp(1, 5));
            }
        }
        let olds =
            cells.with_element(&mut self.builder, |builder, element| builder.atomic(op, element, &values(&operands)));
        let text = format!("ti.atomic_{}({}, {})", op.name(), cells.text(), listed(&operands));
        self.bind(if keeps_old { &olds } else { &[] }, &text);
        Some(())
    }

    /// An exchange, or a compare-and-swap that often finds what it expects.
    fn exchange(&mut self, cells: &Cells, role: &Role) {
        let ty = cells.buffer.ty;
        let new: Vec<_> = (0..cells.count()).map(|_| self.expression(ty, 1)).collect();
        let expected = match self.choices.below(3) {
            0 => Vec::new(),
            1 if role.reads() => {
                let held = cells.with_element(&mut self.builder, Builder::load);
                held.into_iter().map(|value| Term { value, text: cells.text() }).collect()
            }
            _ => (0..cells.count()).map(|_| self.number_below(2, 1)).collect(),
        };
        let olds = cells.with_element(&mut self.builder, |builder, element| match expected.is_empty() {
            true => builder.atomic(AtomicOp::Exchange, element, &values(&new)),
            false => builder.compare_exchange(element, &values(&expected), &values(&new)),
        });
        let name = if expected.is_empty() { "exchange" } else { "cas" };
        let text = format!("ti.atomic_{name}({}, {})", cells.text(), listed(&[expected, new].concat()));
        let keeps_old = self.choices.one_in(2);
        self.bind(if keeps_old { &olds } else { &[] }, &text);
    }

    pub(super) fn assigns_plainly(&mut self, role: &Role, is_tally: bool) -> bool {
        !is_tally && !matches!(role, Role::Combine(_)) && (*role == Role::Ordered(None) || !self.choices.one_in(3))
    }

    /// A float that is stored is no sum or extreme of what its place held, which would become a reduction.
    pub(super) fn assigned(&mut self, ty: ScalarType, depth: usize) -> Term {
        let term = self.expression(ty, depth);
        if ty.is_float() { self.unary(UnaryOp::Neg, &term) } else { term }
    }

    pub(super) fn atomic_op(&mut self, ty: ScalarType, role: &Role) -> AtomicOp {
        match role.only_op() {
            Some(op) => op,
            _ if self.choices.below(3) == 0 => AtomicOp::Add,
            _ => self
                .choices
                .pick_any(AtomicOp::REDUCING.into_iter().filter(|op| op.accepts(ty)))
                .expect("some op suits"),
        }
    }

    pub(super) fn operand(&mut self, op: AtomicOp, ty: ScalarType, role: &Role, is_tally: bool) -> Term {
        if is_tally {
            let (count, step, least) = if op == AtomicOp::Mul { (2, 2, -1) } else { (9, 1, -4) };
            let number = self.number_below(count, 2);
            let spread = self.with_int(BinaryOp::Mul, &number, step);
            let whole = self.with_int(BinaryOp::Add, &spread, least);
            return self.cast(whole, ty);
        }
        let any = self.expression(ty, 2);
        // Which of two zeros is the least depends on their order.
        if ty.is_float() && role.only_op().is_some() { self.replace_zero(&any, 0) } else { any }
    }

    pub(super) fn sparse_operation(&mut self) -> Option<()> {
        use SparseOp::*;
        let op = self.choices.pick(&[IsActive, Activate, Deactivate, Length, Append]);
        let suits = |buffer: &Buffer, role: &Role| {
            let Home::Fields(fields, nodes) = &buffer.home else { return false };
            let Some((kind, node)) = nodes.last() else { return false };
            let is_list = matches!(kind, NodeKind::Dynamic { .. });
            let has_own_flag = *kind == NodeKind::Bitmasked && node.id() == fields[0].node().id();
            match (op, role) {
                (Length | Append, _) if !is_list => false,
                (_, Role::Ordered(_)) => op != Append,
                (IsActive | Length, _) => matches!(role, Role::Free | Role::Raced | Role::Read),
                (Deactivate, Role::Own(_)) => has_own_flag && buffer.origin.iter().all(|&origin| origin == 0),
                (Activate, Role::Combine(_)) | (_, Role::Once) => op != Deactivate,
                _ => matches!(role, Role::Free | Role::Raced),
            }
        };
        let (buffer, role) = match op {
            IsActive | Length => self.pick_buffer(suits).map(|(_, buffer, role)| (buffer, role))?,
            _ => self.pick_written(suits)?,
        };
        let Home::Fields(_, nodes) = &buffer.home else { return None };
        let is_any = matches!(op, IsActive | Activate | Deactivate) && !matches!(role, Role::Own(_));
        let number = if is_any { self.choices.below(nodes.len()) } else { nodes.len() - 1 };
        let node = &nodes[number].1;
        let cells = node.lists().filter(|_| !matches!(op, IsActive | Activate)).unwrap_or(node.clone()).cells();
        let shape: Vec<_> = cells.shape().iter().map(|&extent| extent as i32).collect();
        let indices = self.indices(&shape, cells.origin(), &role, 1);
        let name = ["is_active", "activate", "deactivate", "length", "append"][op as usize];
        let text = format!("ti.{name}({}_node{number}, [{}])", buffer.name, listed(&indices));
        match self.builder.sparse(op, &cells, &values(&indices)) {
            Some(position) if op == Append => self.fill_appended(buffer, indices, position, text),
            result => self.bind(result.as_slice(), &text),
        }
        Some(())
    }

    fn fill_appended(&mut self, buffer: Buffer, mut indices: Vec<Term>, position: Value, text: String) {
        // In a full list the position is any that is out of range.
        let position = self.with_int(BinaryOp::Min, &Term { value: position, text }, buffer.shape[indices.len()]);
        self.bind(&[position.value], &position.text);
        indices.push(Term { text: format!("v{}", self.names), ..position });
        let indices =
            indices.iter().zip(&buffer.origin).map(|(index, &origin)| self.with_int(BinaryOp::Add, index, origin));
        let indices = indices.collect();
        let stored = self.operand(AtomicOp::Add, buffer.ty, &Role::Free, buffer.is_tally);
        let cells = Cells { buffer, components: vec![0], indices, choice: None };
        cells.with_element(&mut self.builder, |builder, element| builder.store(element, &[stored.value]));
        self.line(format!("{} = {}", cells.text(), stored.text));
    }
}
