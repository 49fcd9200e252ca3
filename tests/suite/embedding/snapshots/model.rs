//! Random layouts, and a model of what each holds that knows nothing of memory.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;

use fastrand::Rng;

type Index = [i32; 2];

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Dense,
    Pointer,
    Bitmasked,
    Dynamic,
}

/// What each cell holds.
#[derive(Clone, Copy, PartialEq)]
pub enum Element {
    Integer,
    /// A vector with its gradient.
    Vector,
    Struct,
    /// Two quantised fields in one word.
    Packed,
    /// Of a `quant_array`.
    Bits,
    ArrayOfStructs,
    ArrayOfMatrices,
}

impl Element {
    pub fn random(random: &mut Rng) -> Self {
        use Element::*;
        random.choice([Integer, Integer, Vector, Struct, Packed, Bits, ArrayOfStructs, ArrayOfMatrices]).unwrap()
    }

    fn is_an_array(self) -> bool {
        matches!(self, Self::ArrayOfStructs | Self::ArrayOfMatrices)
    }

    /// `X` is the name, and `I` the index.
    fn scalars(self) -> &'static [&'static str] {
        match self {
            Self::Integer | Self::Bits => &["X[I]"],
            Self::Vector => &["X[I][0]", "X[I][1]", "X.grad[I][1]"],
            Self::Struct | Self::ArrayOfStructs => &["X[I].small", "X[I].pair[1]"],
            Self::Packed => &["X[I]", "X_fixed[I]"],
            Self::ArrayOfMatrices => &["X[I][0, 1]", "X[I][1, 2]"],
        }
    }
}

#[derive(Clone)]
pub struct Tree {
    name: String,
    element: Element,
    nodes: Vec<(Kind, Index)>,
    offset: Index,
    /// By scalar and index. Zeros are left out.
    values: BTreeMap<(usize, Index), i32>,
    /// By node, and the index of its own cell.
    active: BTreeSet<(usize, Index)>,
}

fn indices([rows, columns]: Index) -> impl Iterator<Item = Index> {
    (0..rows).flat_map(move |row| (0..columns).map(move |column| [row, column]))
}

fn each(one: Index, other: Index, combine: fn(i32, i32) -> i32) -> Index {
    [combine(one[0], other[0]), combine(one[1], other[1])]
}

impl Tree {
    pub fn random(random: &mut Rng, name: &str, element: Element) -> Self {
        let has_lists = !element.is_an_array() && element != Element::Bits && random.u8(..4) == 0;
        let mut nodes = Vec::new();
        for _ in 0..random.usize(1..=if has_lists || element == Element::Bits { 2 } else { 3 }) {
            let kind = random.choice([Kind::Dense, Kind::Pointer, Kind::Pointer, Kind::Bitmasked]).unwrap();
            nodes.push((kind, [random.i32(1..=3), if has_lists { 1 } else { random.i32(1..=2) }]));
        }
        nodes.extend(has_lists.then(|| (Kind::Dynamic, [1, random.i32(1..=9)])));
        nodes.extend((element == Element::Bits).then(|| (Kind::Dense, [random.i32(1..=2), 2])));
        let mut offset = if has_lists || random.bool() { [0, 0] } else { [random.i32(-3..=0), random.i32(-2..=1)] };
        if element.is_an_array() {
            (nodes, offset) = (vec![(Kind::Dense, [random.i32(1..=5), random.i32(1..=5)])], [0, 0]);
        }
        Self { name: name.into(), element, nodes, offset, values: BTreeMap::new(), active: BTreeSet::new() }
    }

    /// An empty one of the same name and element, in another layout that has all its indices.
    pub fn relaid(&self, random: &mut Rng) -> Self {
        let ends = |tree: &Self| each(tree.offset, tree.shape(), |first, extent| first + extent);
        let covers = |other: &Self| {
            (0..2).all(|axis| other.offset[axis] <= self.offset[axis] && ends(other)[axis] >= ends(self)[axis])
        };
        std::iter::repeat_with(|| Self::random(random, &self.name, self.element)).find(covers).unwrap()
    }

    pub fn emptied(&self) -> Self {
        Self { values: BTreeMap::new(), active: BTreeSet::new(), ..self.clone() }
    }

    fn product(nodes: &[(Kind, Index)]) -> Index {
        nodes.iter().fold([1, 1], |shape, &(_, extents)| each(shape, extents, i32::wrapping_mul))
    }

    fn shape(&self) -> Index {
        Self::product(&self.nodes)
    }

    /// The shape of what lies under one cell of a node.
    fn box_of(&self, node: usize) -> Index {
        Self::product(&self.nodes[node + 1..])
    }

    fn sparse_nodes(&self) -> Vec<usize> {
        (0..self.nodes.len()).filter(|&node| self.nodes[node].0 != Kind::Dense).collect()
    }

    fn has_lists(&self) -> bool {
        self.nodes.iter().any(|(kind, _)| *kind == Kind::Dynamic)
    }

    /// Counted from the offset, as all indices of the model are.
    fn is_active(&self, index: Index) -> bool {
        self.sparse_nodes()
            .iter()
            .all(|&node| self.active.contains(&(node, each(index, self.box_of(node), i32::div_euclid))))
    }

    fn activate(&mut self, down_to: usize, index: Index) {
        for node in self.sparse_nodes().into_iter().filter(|&node| node <= down_to) {
            let [row, column] = each(index, self.box_of(node), i32::div_euclid);
            let first = if self.nodes[node].0 == Kind::Dynamic { 0 } else { column };
            self.active.extend((first..=column).map(|column| (node, [row, column])));
        }
    }

    fn write(&mut self, scalar: usize, index: Index, value: i32) {
        self.activate(usize::MAX, index);
        self.values.insert((scalar, index), value);
        self.values.retain(|_, value| *value != 0);
    }

    /// For a list, it empties that of the cell's row.
    fn deactivate(&mut self, node: usize, cell: Index) {
        let (before, is_list) = (self.clone(), self.nodes[node].0 == Kind::Dynamic);
        self.active.retain(|&(own, index)| {
            let above = each(each(index, before.box_of(own), i32::wrapping_mul), before.box_of(node), i32::div_euclid);
            own < node || above[0] != cell[0] || !is_list && above[1] != cell[1]
        });
        let after = self.clone();
        self.values.retain(|&(_, index), _| after.is_active(index));
    }

    /// What a restore by name makes of it.
    pub fn load(&mut self, saved: &Self) {
        *self = self.emptied();
        let shift = each(saved.offset, self.offset, i32::wrapping_sub);
        let (own, theirs) = (self.sparse_nodes(), saved.sparse_nodes());
        for (&own, &theirs) in own.iter().zip(&theirs).take(own.len().min(theirs.len()).saturating_sub(1)) {
            for &(_, cell) in saved.active.iter().filter(|(node, _)| *node == theirs) {
                let corner = each(each(cell, saved.box_of(theirs), i32::wrapping_mul), shift, i32::wrapping_add);
                if self.box_of(own) == saved.box_of(theirs) && each(corner, self.box_of(own), i32::rem_euclid) == [0, 0]
                {
                    self.activate(own, corner);
                }
            }
        }
        for index in indices(saved.shape()).filter(|&index| !theirs.is_empty() && saved.is_active(index)) {
            self.activate(usize::MAX, each(index, shift, i32::wrapping_add));
        }
        for (&(scalar, index), &value) in &saved.values {
            self.write(scalar, each(index, shift, i32::wrapping_add), value);
        }
    }

    fn scalar(&self, scalar: usize, index: &str) -> String {
        self.element.scalars()[scalar].replace('X', &self.name).replace('I', index)
    }

    /// Text for the index of a node's cell. Above a list, a node has only rows.
    fn cell(&self, row: impl ToString, column: impl ToString) -> String {
        let (row, column) = (row.to_string(), column.to_string());
        if self.has_lists() { format!("[{row}]") } else { format!("[{row}, {column}]") }
    }

    /// With a kernel `NAME_flip`, and a function `NAME_state` that gives what [`Self::state`] does.
    pub fn source(&self) -> String {
        let ([rows, columns], [top, left]) = (self.shape(), self.offset);
        let mut text = match self.element {
            Element::Integer => "X = ti.field(ti.i16)\n".into(),
            Element::Vector => "X = ti.Vector.field(2, ti.f32, needs_grad=True)\n".into(),
            Element::Struct => "X = Mixed.field()\n".into(),
            Element::Packed => "X, X_fixed = ti.field(quant.int(7)), ti.field(quant.fixed(9, scale=0.5))\n\
                X_word = ti.BitpackedFields(16)\nX_word.place(X, X_fixed)\n"
                .into(),
            Element::Bits => "X = ti.field(quant.int(7))\n".into(),
            Element::ArrayOfStructs => format!("X = ti.ndarray(Mixed, ({rows}, {columns}))\n"),
            Element::ArrayOfMatrices => format!("X = ti.Matrix.ndarray(2, 3, ti.i64, ({rows}, {columns}))\n"),
        };
        if !self.element.is_an_array() {
            text += "X_builder = node = ti.FieldsBuilder()\n";
            for (number, &(kind, [rows, columns])) in self.nodes.iter().enumerate() {
                let axes =
                    if self.has_lists() { format!("ti.i, {rows}") } else { format!("ti.ij, ({rows}, {columns})") };
                let call = match kind {
                    _ if self.element == Element::Bits && number + 1 == self.nodes.len() => {
                        format!("quant_array({axes}, 32)")
                    }
                    Kind::Dense => format!("dense({axes})"),
                    Kind::Pointer => format!("pointer({axes})"),
                    Kind::Bitmasked => format!("bitmasked({axes})"),
                    Kind::Dynamic => format!("dynamic(ti.j, {columns}, chunk_size=2)"),
                };
                writeln!(text, "X_{number} = node = node.{call}").unwrap();
            }
            let placed = match self.element {
                Element::Packed => "X_word",
                Element::Vector => "X, X.grad",
                _ => "X",
            };
            writeln!(text, "node.place({placed}, offset=({top}, {left}))\nX_builder.finalize()").unwrap();
        }
        let mut parts = Vec::new();
        for scalar in 0..self.element.scalars().len() {
            let cell = self.scalar(scalar, &format!("i + {top}, j + {left}"));
            parts.push(format!("[int({cell}) for i in range({rows}) for j in range({columns})]"));
        }
        for node in self.sparse_nodes() {
            let [rows, columns] = Self::product(&self.nodes[..=node]);
            parts.push(match self.nodes[node].0 {
                Kind::Dynamic => format!("[ti.length(X_{node}, [i]) for i in range({rows})]"),
                _ => format!(
                    "[int(ti.is_active(X_{node}, {})) for i in range({rows}) for j in range({columns})]",
                    self.cell("i", "j")
                ),
            });
        }
        let first = self.scalar(0, "i, j");
        writeln!(text, "def X_state():\n    return [{}]", parts.join(", ")).unwrap();
        writeln!(text, "@ti.kernel\ndef X_flip():\n    for i, j in X:\n        {first} = 1 - {first}").unwrap();
        text.replace('X', &self.name)
    }

    pub fn state_source(&self) -> String {
        format!("{}_state()", self.name)
    }

    /// The values of each scalar, and then the activity or the lengths of each sparse node.
    pub fn state(&self) -> Vec<Vec<i32>> {
        let values =
            |scalar| indices(self.shape()).map(|index| *self.values.get(&(scalar, index)).unwrap_or(&0)).collect();
        let activity = |node: usize| {
            let shape = Self::product(&self.nodes[..=node]);
            let flags = Vec::from_iter(indices(shape).map(|cell| i32::from(self.active.contains(&(node, cell)))));
            let each = if self.nodes[node].0 == Kind::Dynamic { shape[1] as usize } else { 1 };
            flags.chunks(each).map(|flags| flags.iter().sum()).collect()
        };
        (0..self.element.scalars().len()).map(values).chain(self.sparse_nodes().into_iter().map(activity)).collect()
    }

    /// Makes a random change, and gives a statement that makes the same.
    pub fn change(&mut self, random: &mut Rng) -> String {
        let (name, index) = (self.name.clone(), self.shape().map(|extent| random.i32(0..extent)));
        match (random.u8(..10), random.choice(self.sparse_nodes())) {
            (0..=1, Some(node)) => {
                let cell = each(index, self.box_of(node), i32::div_euclid);
                self.deactivate(node, cell);
                format!("ti.deactivate({name}_{node}, {})", self.cell(cell[0], cell[1]))
            }
            (2, Some(node)) if self.nodes[node].0 != Kind::Dynamic => {
                let cell = each(index, self.box_of(node), i32::div_euclid);
                self.activate(node, index);
                format!("ti.activate({name}_{node}, {})", self.cell(cell[0], cell[1]))
            }
            (3, _) => {
                for index in Vec::from_iter(indices(self.shape()).filter(|&index| self.is_active(index))) {
                    self.write(0, index, 1 - self.values.get(&(0, index)).unwrap_or(&0));
                }
                format!("{name}_flip()")
            }
            _ => {
                let (scalar, value) = (random.usize(..self.element.scalars().len()), random.i32(-3..=9));
                self.write(scalar, index, value);
                let [row, column] = each(index, self.offset, i32::wrapping_add);
                format!("{} = {value}", self.scalar(scalar, &format!("{row}, {column}")))
            }
        }
    }
}

pub fn program(trees: &[Tree]) -> String {
    let prelude = "\nquant = ti.types.quant\nMixed = ti.types.struct(small=ti.i8, pair=ti.types.vector(2, ti.f64))\n";
    trees.iter().fold(prelude.into(), |text, tree| text + &tree.source())
}
