//! Random layouts are changed, saved and restored, and must stay as their model is.

use fajin::{Engine, Snapshot, Tier};
use fastrand::Rng;

use super::model::{Element, Tree, program};
use super::{execute, value_of};
use crate::embedding::loaded_with;
use crate::harness::{options, stressed};

struct World {
    seed: u64,
    engine: Engine,
    trees: Vec<Tree>,
}

impl World {
    fn new(seed: u64, trees: Vec<Tree>, random: &mut Rng) -> Self {
        let options = if random.bool() { options(Tier::Interpreter, 1) } else { stressed(Tier::Auto) };
        Self { seed, engine: loaded_with(options, &program(&trees)), trees }
    }

    fn random(seed: u64, random: &mut Rng) -> Self {
        let trees = ["a", "b", "c"].map(|name| {
            let element = Element::random(random);
            Tree::random(random, name, element)
        });
        Self::new(seed, trees.into(), random)
    }

    fn change(&mut self, random: &mut Rng) {
        for _ in 0..random.usize(..25) {
            let tree = random.usize(..self.trees.len());
            execute(&mut self.engine, &self.trees[tree].change(random)).unwrap();
        }
    }

    #[track_caller]
    fn check(&mut self) {
        for tree in &self.trees {
            let found = value_of(&mut self.engine, &tree.state_source());
            assert_eq!(found, format!("{:?}", tree.state()), "seed {}:\n{}", self.seed, tree.source());
        }
    }

    fn state(&self) -> Vec<Vec<Vec<i32>>> {
        self.trees.iter().map(Tree::state).collect()
    }

    fn saved(&mut self) -> Snapshot {
        let mut snapshot = Snapshot::default();
        self.engine.save(&mut snapshot).unwrap();
        snapshot
    }

    fn file(&mut self) -> Vec<u8> {
        let snapshot = self.saved();
        self.engine.snapshot_to_bytes(&snapshot).unwrap()
    }

    fn load(&mut self, file: &[u8]) {
        let snapshot = self.engine.snapshot_from_bytes(file).unwrap();
        self.engine.restore(&snapshot).unwrap();
    }
}

fn each_world(first_seed: u64, test: fn(World, &mut Rng)) {
    let factor = std::env::var("FAJIN_SEED_FACTOR").map_or(1, |factor| factor.parse().unwrap());
    for seed in first_seed..first_seed + 30 * factor {
        let random = &mut Rng::with_seed(seed);
        test(World::random(seed, random), random);
    }
}

#[test]
fn a_ring_of_snapshots_in_memory_gives_each_state_back() {
    each_world(0, |mut world, random| {
        let mut ring: [(Snapshot, Vec<Tree>, u64); 3] =
            std::array::from_fn(|_| (world.saved(), world.trees.clone(), world.engine.checksum().unwrap()));
        for _ in 0..8 {
            world.change(random);
            let (snapshot, trees, checksum) = &mut ring[random.usize(..3)];
            let is_as_saved = world.state() == Vec::from_iter(trees.iter().map(Tree::state));
            assert_eq!(world.engine.checksum().unwrap() == *checksum, is_as_saved, "seed {}", world.seed);
            if random.bool() {
                world.engine.save(snapshot).unwrap();
                (*trees, *checksum) = (world.trees.clone(), world.engine.checksum().unwrap());
                continue;
            }
            if random.u8(..4) == 0 {
                world.engine.load("game.py", &crate::embedding::source(&program(&world.trees))).unwrap();
            }
            world.engine.restore(snapshot).unwrap();
            world.trees.clone_from(trees);
            world.check();
            assert_eq!(world.engine.checksum().unwrap(), *checksum, "seed {}", world.seed);
        }
    });
}

#[test]
fn a_file_gives_another_engine_the_same_state_checksum_and_file() {
    each_world(1_000_000, |mut world, random| {
        (0..2).for_each(|_| world.change(random));
        let mut other = World::new(world.seed, world.trees.iter().rev().map(Tree::emptied).collect(), random);
        other.change(random);
        other.load(&world.file());
        other.trees = world.trees.iter().rev().cloned().collect();
        other.check();
        assert_eq!(other.engine.checksum().unwrap(), world.engine.checksum().unwrap(), "seed {}", world.seed);

        // This one has its blocks in another order, and none of the chunks that emptied lists keep.
        let mut fresh = World::new(world.seed, world.trees.iter().map(Tree::emptied).collect(), random);
        fresh.load(&other.file());
        assert!(fresh.file() == world.file(), "seed {}", world.seed);
        other.change(random);
        other.check();
    });
}

#[test]
fn other_layouts_take_a_file_or_a_snapshot_by_name() {
    each_world(2_000_000, |mut world, random| {
        (0..2).for_each(|_| world.change(random));
        let mut other = World::new(world.seed, world.trees.iter().map(|tree| tree.relaid(random)).collect(), random);
        if random.bool() {
            other.load(&world.file())
        } else {
            other.engine.restore(&world.saved()).unwrap()
        }
        other.trees.iter_mut().zip(&world.trees).for_each(|(tree, saved)| tree.load(saved));
        other.check();
        other.change(random);
        other.check();
    });
}
