//! The memory and the arguments of a generated kernel.

use fajin_vm::storage::{Node, NodeId, ScalarField, View};
use fajin_vm::{Scalar, ScalarType};

/// An index and a value.
type Cell = (Vec<i64>, Scalar);

#[derive(Default)]
pub struct World {
    pub scalars: Vec<Scalar>,
    pub views: Vec<View>,
    pub fields: Vec<ScalarField>,
    /// For each field, its name and the cells that it starts with.
    contents: Vec<(String, Vec<Cell>)>,
    /// The whole arrays that views are cut from, so that a write beside a view shows.
    bases: Vec<(String, View, Vec<Scalar>)>,
    sparse_nodes: Vec<(String, Node)>,
}

/// Something that a launch leaves behind, as a list of numbers.
#[derive(Clone)]
pub struct Trace {
    pub name: String,
    pub values: Vec<Scalar>,
}

/// The last axis is the fastest.
fn each_index(field: &ScalarField, mut visit: impl FnMut(&[i64])) {
    let mut index = vec![0; field.shape().len()];
    for mut rest in 0..field.shape().iter().product() {
        for ((index, extent), &origin) in index.iter_mut().zip(field.shape()).zip(field.origin()).rev() {
            (*index, rest) = (i64::from(origin) + i64::from(rest % extent), rest / extent);
        }
        visit(&index);
    }
}

impl World {
    /// A cell for which `content` gives nothing is not activated.
    pub fn add_field(&mut self, name: String, field: ScalarField, mut content: impl FnMut() -> Option<Scalar>) {
        let mut cells = Vec::new();
        each_index(&field, |index| cells.extend(content().map(|value| (index.to_vec(), value))));
        self.fields.push(field);
        self.contents.push((name, cells));
    }

    pub fn add_base(&mut self, name: String, base: View, content: impl FnMut() -> Scalar) {
        let cells = std::iter::repeat_with(content).take(base.len()).collect();
        self.bases.push((name, base, cells));
    }

    pub fn add_sparse_node(&mut self, name: String, node: Node) {
        self.sparse_nodes.push((name, node));
    }

    pub fn reset(&self) {
        for (_, node) in &self.sparse_nodes {
            node.cells().tree().node(NodeId::ROOT).deactivate_all().expect("the tree is alive");
        }
        // What a float that shares its exponent makes of a value depends on what its neighbours hold.
        for (field, (_, cells)) in self.fields.iter().zip(&self.contents).filter(|(field, _)| field.packing().is_some())
        {
            let zero = Scalar::from_int(field.leaf().ty, 0);
            cells.iter().for_each(|(index, _)| field.words().set(index, zero).expect("the index is in range"));
        }
        for (field, (_, cells)) in self.fields.iter().zip(&self.contents) {
            cells.iter().for_each(|(index, value)| field.set(index, *value).expect("the index is in range"));
        }
        for (_, base, cells) in &self.bases {
            let mut cells = cells.iter();
            base.write(|| *cells.next().expect("there is a value for each cell")).expect("the array is alive");
        }
    }

    pub fn observe(&self) -> Vec<Trace> {
        let trace = |name: &String, field: &ScalarField, read: &dyn Fn(&[i64]) -> Option<Scalar>| {
            let mut values = Vec::new();
            each_index(field, |index| values.push(read(index).expect("the index is in range")));
            Trace { name: name.clone(), values }
        };
        let fields = self.fields.iter().zip(&self.contents);
        let fields = fields.map(|(field, (name, _))| trace(name, field, &|index| field.get(index).ok()));
        let activity = self.sparse_nodes.iter().map(|(name, node)| {
            let read = |index: &[i64]| Some(Scalar::from_int(ScalarType::U1, node.is_active(index).ok()?.into()));
            trace(name, &node.cells(), &read)
        });
        let bases = self.bases.iter().map(|(name, base, _)| {
            let mut values = Vec::new();
            base.read(|value| values.push(value)).expect("the array is alive");
            Trace { name: name.clone(), values }
        });
        fields.chain(activity).chain(bases).collect()
    }
}
