//! Random layouts under random writes, deactivations, loops and rebuilds, against plain maps.

use std::collections::{BTreeMap, BTreeSet};
use std::slice;

use fajin_compiler::{BinaryOp, Builder, Element, Fields, Options, SparseOp, Value, compile, never_stop};
use fajin_vm::ScalarType::I32;
use fajin_vm::bytecode::AtomicOp;
use fajin_vm::storage::{Budget, Node, NodeId, NodeKind, ScalarField, StorageError, TreePlan};
use fajin_vm::{Arguments, Fault, LoadedKernel, Runtime, Scalar};
use fastrand::Rng;

use crate::{Printed, field};

/// Along `i`, `j` and the list axis `k`. Those that a node lacks are zero.
type Index = [i64; 3];

struct Level {
    kind: NodeKind,
    node: Node,
    axes: Vec<usize>,
    /// How many of the field's cells one of this node's spans along each axis.
    span: Index,
    active: BTreeSet<Index>,
}

impl Level {
    fn cell(&self, index: Index) -> Index {
        [0, 1, 2].map(|axis| index[axis] / self.span[axis])
    }

    /// What deactivating the cell at `index` takes with it. For a dynamic node that is the whole list.
    fn unit(&self, index: Index) -> Index {
        let [i, j, k] = self.cell(index);
        if matches!(self.kind, NodeKind::Dynamic { .. }) { [i, j, 0] } else { [i, j, k] }
    }
}

struct World {
    field: ScalarField,
    shape: Index,
    levels: Vec<Level>,
    values: BTreeMap<Index, i32>,
}

impl World {
    fn new(rng: &mut Rng, budget: &std::sync::Arc<Budget>) -> Self {
        let (mut plan, mut parent, mut shape) = (TreePlan::new(budget.clone()), NodeId::ROOT, [1; 3]);
        let mut planned = Vec::new();
        for _ in 0..rng.u8(1..=3) {
            let kinds =
                [NodeKind::Dense, NodeKind::Pointer, NodeKind::Bitmasked, NodeKind::Dynamic { chunk: rng.u32(1..5) }];
            let kind = kinds[rng.usize(..if shape[2] == 1 { 4 } else { 3 })];
            let axes: &[usize] =
                if kind == kinds[3] { &[2] } else { rng.choice([&[0][..], &[1], &[0, 1], &[1, 0]]).unwrap() };
            let extents: Vec<_> = axes
                .iter()
                .map(|&axis| (axis, if axis == 2 { rng.i64(2..12) } else { rng.choice([1, 2, 3, 4, 8]).unwrap() }))
                .collect();
            if extents.iter().map(|(_, extent)| extent).product::<i64>() * shape.iter().product::<i64>() > 3000 {
                break;
            }
            extents.iter().for_each(|&(axis, extent)| shape[axis] *= extent);
            parent = plan.add(parent, kind, &extents).unwrap();
            if rng.bool() {
                plan.place(parent, fajin_vm::ScalarType::U8, &[]).unwrap();
            }
            planned.push((kind, parent, plan.axes(parent), shape));
        }
        let leaf = plan.place(parent, I32, &[]).unwrap();
        let tree = plan.allocate().unwrap();
        let level = |(kind, id, axes, own): (_, _, _, Index)| Level {
            kind,
            node: tree.node(id),
            axes,
            span: [0, 1, 2].map(|axis| shape[axis] / own[axis]),
            active: BTreeSet::new(),
        };
        Self {
            field: tree.field(leaf),
            shape,
            levels: planned.into_iter().map(level).collect(),
            values: BTreeMap::new(),
        }
    }

    fn axes(&self) -> &[usize] {
        &self.levels[self.levels.len() - 1].axes
    }

    fn all(&self) -> impl Iterator<Item = Index> + use<> {
        let [rows, columns, depth] = self.shape;
        (0..rows * columns * depth).map(move |n| [n / depth / columns, n / depth % columns, n % depth])
    }

    fn is_active(&self, index: Index) -> bool {
        self.levels.iter().all(|level| level.kind == NodeKind::Dense || level.active.contains(&level.cell(index)))
    }

    fn add(&mut self, index: Index, amount: i32) {
        if (0..3).any(|axis| !(0..self.shape[axis]).contains(&index[axis])) {
            return;
        }
        *self.values.entry(index).or_default() += amount;
        for level in &mut self.levels {
            let [i, j, k] = level.cell(index);
            let first = if matches!(level.kind, NodeKind::Dynamic { .. }) { 0 } else { k };
            level.active.extend((first..=k).map(|k| [i, j, k]));
        }
    }

    fn deactivate(&mut self, depth: usize, index: Index) {
        let doomed: Vec<_> =
            self.all().filter(|&other| self.levels[depth].unit(other) == self.levels[depth].unit(index)).collect();
        for index in doomed {
            self.values.remove(&index);
            self.levels[depth..].iter_mut().for_each(|level| _ = level.active.remove(&level.cell(index)));
        }
    }

    fn at<'a>(&'a self, indices: &'a [Value]) -> Element<'a> {
        Element { fields: Fields::Placed(slice::from_ref(&self.field)), indices, choice: None }
    }
}

fn along(axes: &[usize], index: Index) -> Vec<i64> {
    axes.iter().map(|&axis| index[axis]).collect()
}

fn launch(runtime: &mut Runtime, record: impl FnOnce(&mut Builder) -> Option<Value>) -> Result<Option<i32>, Fault> {
    let mut builder = Builder::new(Options::default());
    let result = record(&mut builder);
    let staged = builder.finish(result.as_slice()).unwrap();
    let kernel = LoadedKernel::new("sparse", compile(&staged.program, never_stop).unwrap(), Default::default());
    runtime.launch(&kernel, Arguments { trees: &staged.trees, ..Arguments::default() }, &mut Printed::default())?;
    Ok(runtime.results().next().map(|result| result.to_int() as i32))
}

/// Runs `body` for each of `indices`, which it gets along `axes`, and sums what it gives.
fn for_each(
    runtime: &mut Runtime,
    parallel: bool,
    axes: &[usize],
    indices: &[Index],
    body: impl FnOnce(&mut Builder, &[Value]) -> Option<Value>,
) -> Result<i32, Fault> {
    let table = field(&[&[(0, indices.len() as i64), (1, 3)]]);
    for (row, index) in (0..).zip(indices) {
        (0..)
            .zip(index)
            .for_each(|(axis, &value)| table.set(&[row, axis], Scalar::from_int(I32, value.into())).unwrap());
    }
    let total = launch(runtime, |builder| {
        let (zero, count) = (builder.int(I32, 0), builder.int(I32, indices.len() as i128));
        let (total, each) = (builder.local(zero), builder.begin_for(&[(zero, count)], parallel));
        let mut load = |&axis: &usize| {
            let indices = [each.indices[0], builder.int(I32, axis as i128)];
            builder.load(Element { fields: Fields::Placed(slice::from_ref(&table)), indices: &indices, choice: None })
                [0]
        };
        let index: Vec<_> = axes.iter().map(&mut load).collect();
        body(builder, &index).map(|value| builder.update(AtomicOp::Add, total, value));
        builder.end(each.whole);
        Some(builder.get(total))
    });
    total.map(Option::unwrap)
}

/// Adds one to each active cell, and checks how many there are and what lies before each.
fn visit_active_cells(world: &mut World, runtime: &mut Runtime, parallel: bool) {
    let last = world.axes()[world.axes().len() - 1];
    let active: Vec<_> = world.all().filter(|&index| world.is_active(index)).collect();
    let before = |mut index: Index| {
        index[last] -= 1;
        world.values.get(&index).copied().unwrap_or(0)
    };
    let expected = active.iter().map(|&index| 1000 + before(index)).sum();
    let total = launch(runtime, |builder| {
        let [zero, one, thousand] = [0, 1, 1000].map(|value| builder.int(I32, value));
        let (total, mut each) = (builder.local(zero), builder.begin_field_for(&world.field, parallel));
        let innermost = each.indices.last_mut().unwrap();
        *innermost = builder.binary(BinaryOp::Sub, *innermost, one);
        for value in [builder.load(world.at(&each.indices))[0], thousand] {
            builder.update(AtomicOp::Add, total, value);
        }
        builder.end(each.whole);
        let each = builder.begin_field_for(&world.field, parallel);
        builder.atomic(AtomicOp::Add, world.at(&each.indices), &[one]);
        builder.end(each.whole);
        Some(builder.get(total))
    });
    assert_eq!(total, Ok(Some(expected)));
    active.into_iter().for_each(|index| world.add(index, 1));
}

fn step(world: &mut World, rng: &mut Rng, runtime: &mut Runtime) {
    let (axes, parallel) = (world.axes().to_vec(), rng.u8(..5) > 0);
    let inside: Vec<Index> = (0..rng.usize(1..40)).map(|_| world.shape.map(|extent| rng.i64(0..extent))).collect();
    let mut anywhere = inside.clone();
    anywhere[0][rng.choice(&axes).copied().unwrap()] =
        rng.choice([-1, 1 << 30, world.shape[2], world.shape[0]]).unwrap();
    let depth = rng.usize(..world.levels.len());
    let level = &world.levels[depth];
    let lists = level.node.lists();
    let (node, node_axes): (_, Vec<_>) = (
        lists.as_ref().unwrap_or(&level.node),
        level.axes.iter().copied().filter(|&axis| lists.is_none() || axis < 2).collect(),
    );
    let cells: Vec<_> = inside.iter().take(5).map(|&index| level.cell(index)).collect();
    match rng.u8(..9) {
        0..3 => {
            let add = |builder: &mut Builder, index: &[Value]| {
                let seven = builder.int(I32, 7);
                builder.atomic(AtomicOp::Add, world.at(index), &[seven]).first().and(None)
            };
            for_each(runtime, parallel, &axes, &anywhere, add).unwrap();
            anywhere.into_iter().for_each(|index| world.add(index, 7));
        }
        3 => {
            let sum =
                for_each(runtime, parallel, &axes, &anywhere, |builder, index| Some(builder.load(world.at(index))[0]));
            assert_eq!(sum, Ok(anywhere.iter().filter_map(|index| world.values.get(index)).sum()));
            let count = for_each(runtime, parallel, &axes, &inside, |builder, index| {
                builder.sparse(SparseOp::IsActive, &world.field, index)
            });
            assert_eq!(count, Ok(inside.iter().filter(|&&index| world.is_active(index)).count() as i32));
        }
        4 if level.kind != NodeKind::Dense => {
            if rng.bool() {
                for_each(runtime, parallel, &node_axes, &cells, |builder, index| {
                    builder.sparse(SparseOp::Deactivate, &node.cells(), index)
                })
                .unwrap();
            } else {
                cells.iter().for_each(|&cell| node.deactivate(&along(&node_axes, cell)).unwrap());
            }
            inside.into_iter().take(5).for_each(|index| world.deactivate(depth, index));
        }
        5 => {
            level.node.deactivate_all().unwrap();
            let first_sparse = (depth..world.levels.len()).find(|&depth| world.levels[depth].kind != NodeKind::Dense);
            if let Some(depth) = first_sparse {
                world.values.clear();
                world.levels[depth..].iter_mut().for_each(|level| level.active.clear());
            }
        }
        6 => {
            let (index, old) = (inside[0], world.values.get(&inside[0]).copied().unwrap_or(0));
            world.field.set(&along(&axes, index), Scalar::from_int(I32, 50)).unwrap();
            world.add(index, 50 - old);
        }
        7 if lists.is_some() && depth + 1 == world.levels.len() => {
            let append = |builder: &mut Builder, list: &[Value]| {
                let (slot, three) = (builder.sparse(SparseOp::Append, &node.cells(), list)?, builder.int(I32, 3));
                builder.store(world.at(&[list, &[slot]].concat()), &[three]);
                None
            };
            for_each(runtime, parallel, &node_axes, &inside, append).unwrap();
            for [i, j, _] in inside {
                let length = world.levels[depth].active.range([i, j, 0]..[i, j + 1, 0]).count();
                world.add([i, j, length as i64], 3);
            }
        }
        _ => visit_active_cells(world, runtime, parallel),
    }
}

fn check(seed: u64, runtime: &mut Runtime) {
    let (rng, budget) = (&mut Rng::with_seed(seed), Budget::new(None));
    for _ in 0..2 {
        let mut world = World::new(rng, &budget);
        for _ in 0..12 {
            step(&mut world, rng, runtime);
        }
        for index in world.all() {
            let (given, value) = (along(world.axes(), index), world.values.get(&index).copied().unwrap_or(0));
            assert_eq!(world.field.get(&given), Ok(Scalar::from_int(I32, value.into())), "seed {seed} at {index:?}");
            assert_eq!(world.field.node().is_active(&given), Ok(world.is_active(index)), "seed {seed} at {index:?}");
        }
        world.field.tree().destroy().unwrap();
        assert_eq!((budget.used(), world.field.tree().destroy()), (0, Err(StorageError::Destroyed)));
        let read =
            for_each(runtime, true, world.axes(), &[[0; 3]], |builder, index| Some(builder.load(world.at(index))[0]));
        assert!(matches!(read, Err(Fault::Destroyed { .. })));
    }
}

#[test]
fn random_layouts_agree_with_a_map() {
    crate::for_seeds(300, check);
}
