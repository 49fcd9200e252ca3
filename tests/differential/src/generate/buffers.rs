//! Makes fields and views, in every layout.

use std::sync::Arc;

use fajin_compiler::{Aliasing, Array, ArrayType};
use fajin_vm::ScalarType::{self, *};
use fajin_vm::storage::{Format, Node, NodeId, NodeKind, ScalarField, TreePlan, View};

use super::{Flavour, Generator};

#[derive(Clone)]
pub(super) struct Buffer {
    pub name: String,
    pub ty: ScalarType,
    pub shape: Vec<i32>,
    pub origin: Vec<i32>,
    pub components: usize,
    pub home: Home,
    /// Buffers that may overlap have the same number here.
    pub memory: usize,
    /// Nothing writes it, so any function may read it.
    pub is_constant: bool,
    /// It holds whole floats and gets only small whole updates, so sums are exact in any order.
    pub is_tally: bool,
    /// If it is quantised.
    pub format: Option<Format>,
}

#[derive(Clone)]
pub(super) enum Home {
    /// With the sparse nodes above them, outermost first.
    Fields(Vec<ScalarField>, Vec<(NodeKind, Node)>),
    /// With the array that it is cut from.
    View(Array, View),
}

type Level = (NodeKind, Vec<(usize, i64)>);

impl Generator<'_> {
    pub(super) fn any_shape(&mut self) -> Vec<i32> {
        let lengths: &[&[i32]] = match self.choices.pick(&[1, 1, 1, 2, 2, 3]) {
            1 => &[&[3, 1, 2, 5, 7, 8, 9, 15, 16, 17, 24, 31, 32, 33, 47, 64, 67, 100, 270]],
            2 => &[&[2, 1, 3, 5], &[3, 1, 4, 8, 16, 17, 33, 40]],
            _ => &[&[2, 1, 3], &[2, 1, 3], &[2, 5, 16, 33]],
        };
        lengths.iter().map(|lengths| self.choices.pick(lengths)).collect()
    }

    pub(super) fn buffer(&mut self) {
        let (ty, is_constant) = (self.any_type(), self.choices.one_in(5));
        let shape = match self.choices.below(12) {
            0..8 => self.shape.clone(),
            8..11 => self.any_shape(),
            _ => Vec::new(),
        };
        let components = self.choices.pick(&[1, 1, 1, 1, 2, 3, 3, 4, 6]);
        let is_tally = matches!(ty, F32 | F64) && self.choices.one_in(4);
        let flavour = if is_tally { Flavour::Small } else { self.choices.pick(&Flavour::ALL) };
        let mut buffer = Buffer {
            name: self.name("b"),
            ty,
            origin: vec![0; shape.len()],
            shape,
            components,
            home: Home::Fields(Vec::new(), Vec::new()),
            memory: self.buffers.len(),
            is_constant,
            is_tally,
            format: None,
        };
        if self.options.aliasing.is_possible() && self.choices.below(3) > 0 && self.alias() {
            return;
        }
        if !buffer.shape.is_empty() && self.choices.one_in(4) {
            self.array(buffer, flavour);
        } else {
            self.place(&mut buffer, flavour);
            self.buffers.push(buffer);
        }
    }

    /// Cuts a shape into nested nodes, which may round it up.
    fn levels(&mut self, shape: &[i32]) -> Vec<Level> {
        let (mut rest, mut levels) = (shape.iter().map(|&extent| i64::from(extent)).collect::<Vec<_>>(), Vec::new());
        let is_sparse = !shape.is_empty() && self.choices.one_in(3);
        let kinds = [NodeKind::Dense, NodeKind::Pointer, NodeKind::Bitmasked, NodeKind::Pointer];
        let kinds = &kinds[..if is_sparse { 4 } else { 1 }];
        if is_sparse && self.choices.one_in(4) {
            let list = (rest.len() - 1, rest.pop().expect("it has an axis"));
            levels.push((NodeKind::Dynamic { chunk: self.choices.pick(&[1, 4, 16]) }, vec![list]));
        }
        while !rest.is_empty() && levels.len() < 2 && self.choices.one_in(if is_sparse { 2 } else { 5 }) {
            let mut axes = Vec::new();
            for axis in self.choices.order(rest.len()) {
                let extent = self.choices.pick(&[2, 1, 3, 4, 8, 16]).min(rest[axis]);
                rest[axis] = (rest[axis] + extent - 1) / extent;
                axes.push((axis, extent));
            }
            levels.push((self.choices.pick(kinds), axes));
        }
        if !rest.is_empty() {
            let axes = self.choices.order(rest.len()).into_iter().map(|axis| (axis, rest[axis])).collect();
            levels.push((self.choices.pick(kinds), axes));
        }
        levels.reverse();
        levels
    }

    fn place(&mut self, buffer: &mut Buffer, flavour: Flavour) {
        buffer.format = (!buffer.is_tally && self.choices.one_in(5)).then(|| self.format(buffer.ty)).flatten();
        let is_array = !buffer.shape.is_empty() && self.choices.one_in(2);
        let array = buffer.format.filter(|_| is_array).map(|format| self.quant_array(format));
        let mut shape = buffer.shape.clone();
        if let Some(((_, cells), last)) = array.zip(shape.last_mut()) {
            *last = (*last - 1) / cells as i32 + 1;
        }
        let levels = self.levels(&shape);
        let array = array.filter(|_| !levels.iter().any(|(kind, _)| matches!(kind, NodeKind::Dynamic { .. })));
        let is_dense = levels.iter().all(|(kind, _)| *kind == NodeKind::Dense);
        if self.choices.one_in(5) {
            buffer.origin.fill_with(|| self.choices.pick(&[-1, 3, -16, 0]));
        }
        let is_soa = is_dense && buffer.format.is_none() && self.choices.one_in(4);
        // Another field in the same cells, before this component.
        let neighbour = self.choices.one_in(4).then(|| (self.choices.below(buffer.components), self.any_type()));

        let (mut plan, mut nodes, mut leaves, mut beside) = (TreePlan::default(), Vec::new(), Vec::new(), None);
        for component in 0..buffer.components {
            if component == 0 || is_soa {
                nodes.clear();
                for (kind, axes) in &levels {
                    let parent = nodes.last().copied().unwrap_or(NodeId::ROOT);
                    nodes.push(plan.add(parent, *kind, axes).expect("the node is valid"));
                }
            }
            let node = nodes.last().copied().unwrap_or(NodeId::ROOT);
            let mut place = |ty| plan.place(node, ty, &buffer.origin).expect("the origin has each axis");
            beside = neighbour.filter(|&(before, _)| before == component).map(|(_, ty)| place(ty)).or(beside);
            match (buffer.format, array) {
                (None, _) => leaves.push(place(buffer.ty)),
                (Some(format), Some((bits, cells))) => {
                    let array = plan.quant_array(node, &[(shape.len() - 1, cells)], bits).expect("they fit");
                    leaves.push(plan.place_in_array(array, format, &buffer.origin).expect("they fit"));
                }
                (Some(format), None) if component == 0 => leaves = self.place_words(&mut plan, node, buffer, format),
                _ => {}
            }
        }
        let tree = plan.allocate().expect("it is small");
        let fields: Vec<_> = leaves.into_iter().map(|leaf| tree.field(leaf)).collect();
        let sparse = levels.iter().zip(nodes).filter(|((kind, _), _)| *kind != NodeKind::Dense);
        let sparse: Vec<_> = sparse.map(|((kind, _), node)| (*kind, tree.node(node))).collect();

        let (mut rng, rarity) = (self.choices.rng(), if is_dense { 1 } else { self.choices.pick(&[1, 4, 30]) });
        for (number, field) in fields.iter().cloned().chain(beside.map(|leaf| tree.field(leaf))).enumerate() {
            let ty = field.ty();
            let content = || (rng.u8(..rarity) == 0).then(|| flavour.draw(ty, &mut rng));
            self.world.add_field(format!("component {number} of {}", buffer.name), field, content);
        }
        for (number, (_, node)) in sparse.iter().enumerate() {
            self.world.add_sparse_node(format!("the activity of {}_node{number}", buffer.name), node.clone());
        }
        buffer.shape = fields[0].shape().iter().map(|&extent| extent as i32).collect();
        let Buffer { name, components, ty, shape, origin, .. } = &buffer;
        self.line(format!("{name} = ti.Vector.field({components}, ti.{ty}, {shape:?}, offset={origin:?})"));
        self.line(format!("# {flavour:?} values in {levels:?}, SoA: {is_soa}, neighbour: {neighbour:?}"));
        if let Some(packing) = fields[0].packing() {
            self.line(format!("# Packed as {:?}, array: {array:?}", packing.word));
        }
        buffer.home = Home::Fields(fields, sparse);
    }

    fn array(&mut self, mut buffer: Buffer, flavour: Flavour) {
        if self.choices.one_in(25) {
            buffer.shape[0] = 0;
        }
        let shape: Vec<_> = buffer.shape.iter().map(|&extent| extent as usize).chain([buffer.components]).collect();
        let (order, wider) = (self.choices.order(shape.len()), self.choices.below(2 * shape.len()));
        let room = |axis: usize| if axis == wider { 2 * shape[axis] + 1 } else { shape[axis] };
        let stored: Vec<_> = order.iter().map(|&axis| room(axis)).collect();
        let base = View::zeros(buffer.ty, &stored, &Arc::default()).expect("it is small");
        let mut rng = self.choices.rng();
        self.world.add_base(format!("the base of {}", buffer.name), base.clone(), || flavour.draw(buffer.ty, &mut rng));
        let mut inverse: Vec<_> = (0..order.len()).collect();
        inverse.sort_by_key(|&position| order[position]);
        self.line(format!("# {flavour:?} values"));
        self.cut(buffer, base.permuted(&inverse));
    }

    /// Adds another view of an earlier buffer's memory, if strides can describe that.
    fn alias(&mut self) -> bool {
        let Some(other) = self.choices.pick_any(self.buffers.iter().filter(|other| !other.shape.is_empty())) else {
            return false;
        };
        if self.options.aliasing == Aliasing::Exact {
            return self.pass_again(other.clone());
        }
        let base = match &other.home {
            Home::Fields(fields, _) => View::of_fields(fields),
            Home::View(_, base) => Some(base.clone()),
        };
        let (Some(base), other) = (base, other.clone()) else { return false };
        self.line(format!("# Overlaps {}", other.name));
        let alias = Buffer { name: self.name("b"), origin: vec![0; other.shape.len()], ..other };
        self.cut(alias, base);
        true
    }

    fn pass_again(&mut self, other: Buffer) -> bool {
        let Home::View(array, base) = &other.home else { return false };
        let view = self.world.views[array.number()].clone();
        let home = Home::View(self.builder.array_parameter(&ArrayType::of(&view, 1)), base.clone());
        let name = self.name("b");
        self.line(format!("{name} = {}", other.name));
        self.world.views.push(view);
        self.buffers.push(Buffer { name, home, ..other });
        true
    }

    fn cut(&mut self, mut buffer: Buffer, base: View) {
        let shape: Vec<_> = buffer.shape.iter().map(|&extent| extent as usize).chain([buffer.components]).collect();
        let mut view = base.clone();
        for (axis, &count) in shape.iter().enumerate().filter(|(_, count)| **count > 0) {
            let room = base.shape()[axis];
            let step: i64 = self.choices.pick(&[1, 1, 1, -1, 2, -2][..if room >= 2 * count { 6 } else { 4 }]);
            let reach = step.unsigned_abs() as usize * (count - 1);
            view = view.sliced(axis, self.choices.below(room - reach) + if step < 0 { reach } else { 0 }, step, count);
        }
        if shape[0] == 0 {
            view = view.sliced(0, 0, 1, 0);
        } else if buffer.is_constant && self.choices.one_in(3) {
            view = view.sliced(0, 0, 1, 1).broadcast_to(&shape).expect("only the first axis differs");
        }
        let Buffer { name, components, ty, shape, .. } = &buffer;
        self.line(format!(
            "{name} = ti.Vector.ndarray({components}, ti.{ty}, {shape:?})  # strides {:?}",
            view.strides()
        ));
        buffer.home = Home::View(self.builder.array_parameter(&ArrayType::of(&view, 1)), base);
        self.world.views.push(view);
        self.buffers.push(buffer);
    }
}
