//! Snapshots of a program's fields, ndarrays and random numbers.
//!
//! A [`Catalog`] names each scalar of the state. A snapshot holds that and an image of each tree, and while the catalog is
//! still the program's, restoring only copies the images back. Otherwise `links` undoes the swaps since, and `fitting`
//! finds each scalar's place by its name or its `lineage`.

mod catalog;
mod fitting;
mod generators;
mod lineage;
mod links;
mod naming;
mod relinking;

use std::sync::Arc;

use fajin_vm::RandomState;
use fajin_vm::storage::{Contents, Image, StorageError, Tree};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use self::catalog::Catalog;
pub use self::generators::{Generator, GeneratorStates};
pub use self::links::SavedLink;
pub use self::naming::ForeignNames;
use crate::python::value::Value;
use crate::taichi::data::{Field, Ndarray, TreeHandle, array_error};
use crate::{Error, Interp, Result, error};

/// It keeps its memory from one save to the next, and keeps nothing of the program alive.
#[derive(Default)]
pub struct Snapshot {
    held: Held,
    /// Each with the number of its tree in the catalog.
    images: Vec<(usize, Image)>,
    pub random: RandomState,
    pub generators: GeneratorStates,
}

#[derive(Default)]
enum Held {
    #[default]
    Nothing,
    Images(Arc<Catalog>),
    Fields(Vec<SavedField>, Vec<SavedLink>),
}

/// A field or an ndarray of scalars, vectors or matrices, as a file has it.
#[derive(Clone)]
pub struct SavedField {
    pub name: String,
    /// The extents of an element.
    pub element: Vec<usize>,
    /// One for each scalar of an element. They differ only in their values, and in the scales of their steps.
    pub components: Vec<Contents>,
}

/// What to do with saved values for which the program has no place.
#[derive(Clone, Copy, PartialEq)]
pub enum Misfits {
    Refuse,
    Drop,
}

/// The trees that a snapshot or a checksum is limited to.
#[derive(Default)]
pub struct Choice(SmallVec<[Arc<Tree>; 16]>);

impl Choice {
    /// Adds the trees that hold a field or an ndarray, or a tree itself.
    pub fn add(&mut self, interp: &mut Interp, value: &Value) -> Result<()> {
        let mut add = |tree: &Arc<Tree>| {
            if tree.is_destroyed() {
                return Err(array_error(StorageError::Destroyed));
            }
            if !self.has(tree) {
                self.0.push(tree.clone());
            }
            Ok(())
        };
        let is_own = |array: &&Ndarray| array.view.tree().is_an_array() || array.view.tree().leaf_count() > 0;
        match value {
            _ if let Some(field) = value.downcast::<Field>() => {
                field.stored(interp)?.leaves.iter().try_for_each(|leaf| add(leaf.tree()))
            }
            _ if let Some(array) = value.downcast().filter(is_own) => add(array.view.tree()),
            _ if let Some(TreeHandle(tree)) = value.downcast() => add(tree),
            _ if value.view().is_some() => Err(error!(TypeError, "a snapshot cannot hold a NumPy array")
                .with_help("keep its values in a field or in a `ti.ndarray`")),
            _ => Err(value.expected("a field, a tree, or an ndarray with memory of its own")),
        }
    }

    fn has(&self, tree: &Arc<Tree>) -> bool {
        self.0.iter().any(|own| Arc::ptr_eq(own, tree))
    }
}

/// What an engine keeps for snapshots.
#[derive(Default)]
pub(super) struct State {
    lineage: lineage::Lineage,
    catalog: Option<Arc<Catalog>>,
    /// Whether the catalog was last checked while none of the program's code was running.
    is_settled: bool,
    foreign_names: Option<ForeignNames>,
    generators: generators::Generators,
}

fn holds_nothing() -> Error {
    error!(ValueError, "nothing has been saved in this snapshot")
}

impl Snapshot {
    pub fn of_fields(
        fields: Vec<SavedField>,
        links: Vec<SavedLink>,
        random: RandomState,
        generators: GeneratorStates,
    ) -> Self {
        Self { held: Held::Fields(fields, links), images: Vec::new(), random, generators }
    }

    /// How many bytes of cells it can take without allocating.
    pub fn room(&self) -> usize {
        self.images.iter().map(|(_, image)| image.room()).sum()
    }

    pub fn links(&self) -> Vec<SavedLink> {
        match &self.held {
            Held::Nothing => Vec::new(),
            Held::Images(catalog) => catalog.links.by_name(&self.scalars(catalog)),
            Held::Fields(_, links) => links.clone(),
        }
    }

    /// The names of those in its images.
    fn scalars<'a>(&self, catalog: &'a Catalog) -> FxHashMap<lineage::Serial, &'a str> {
        self.images.iter().flat_map(|(tree, _)| catalog.parts_in(*tree)).map(|it| (it.serial, &*it.name)).collect()
    }

    /// A field whose components are active apart comes as a field for each, such as `velocity@0`.
    pub fn each_field(&self, interp: &Interp, visit: &mut dyn FnMut(&SavedField) -> Result<()>) -> Result<()> {
        let catalog = match &self.held {
            Held::Nothing => return Err(holds_nothing()),
            Held::Fields(fields, _) => return fields.iter().try_for_each(visit),
            Held::Images(catalog) => catalog,
        };
        let mut copies = fitting::Copies::of(self, catalog);
        for parts in catalog.parts.chunk_by(|one, next| Arc::ptr_eq(&one.field, &next.field)) {
            let parts = Vec::from_iter(parts.iter().filter(|part| copies.image(part).is_some()));
            let components = parts.iter().map(|part| copies.contents(interp, part)).collect::<Result<Vec<_>>>()?;
            let Some((first, field)) = components.first().zip(parts.first().map(|part| &*part.field)) else { continue };
            let is_alike = |own: &Contents| {
                (own.ty, &own.origin, &own.shape, &own.levels, own.steps.is_some())
                    == (first.ty, &first.origin, &first.shape, &first.levels, first.steps.is_some())
            };
            if components.len() == field.element.iter().product() && components.iter().all(is_alike) {
                visit(&SavedField { name: field.name.clone(), element: field.element.clone(), components })?;
                continue;
            }
            for (part, own) in parts.iter().zip(components) {
                visit(&SavedField { name: part.name.clone(), element: Vec::new(), components: vec![own] })?;
            }
        }
        Ok(())
    }
}

impl Interp {
    /// The live bytes of all trees, or of those that are chosen.
    pub fn snapshot_bytes(&mut self, choice: Option<&Choice>) -> Result<usize> {
        let catalog = self.catalog()?;
        Ok(catalog.chosen(choice).filter_map(|(_, tree)| tree.usage()).map(|usage| usage.live_bytes as usize).sum())
    }

    /// If it fails for want of memory, the snapshot is left empty.
    pub fn save_snapshot(&mut self, choice: Option<&Choice>, snapshot: &mut Snapshot) -> Result<()> {
        let (catalog, mut count) = (self.catalog()?, 0);
        snapshot.held = Held::Nothing;
        for (number, tree) in catalog.chosen(choice) {
            if count == snapshot.images.len() {
                snapshot.images.push(Default::default());
            }
            let (own, image) = &mut snapshot.images[count];
            image.save(&tree).map_err(|error| error!(MemoryError, "cannot take a snapshot: {error}"))?;
            (*own, count) = (number, count + 1);
        }
        snapshot.images.truncate(count);
        self.taichi.random.save(&mut snapshot.random);
        self.session.snapshots.generators.save(&mut snapshot.generators);
        snapshot.held = Held::Images(catalog);
        Ok(())
    }

    /// Says what it has dropped. If it fails, nothing has changed.
    pub fn restore_snapshot(&mut self, snapshot: &Snapshot, misfits: Misfits) -> Result<Vec<String>> {
        let catalog = self.catalog()?;
        let dropped = match &snapshot.held {
            Held::Nothing => return Err(holds_nothing()),
            Held::Images(own) if Arc::ptr_eq(own, &catalog) => {
                put_back(&catalog, &snapshot.images.iter().map(|(tree, image)| (*tree, image)))?;
                Vec::new()
            }
            held => {
                let changes = match held {
                    Held::Images(own) if own.engine.ptr_eq(&catalog.engine) => {
                        let saved = snapshot.scalars(own);
                        relinking::put_back(self, &catalog, own, &|serial| saved.contains_key(&serial))
                    }
                    _ => relinking::put_back_by_name(self, &catalog, &snapshot.links()),
                };
                let outcome = self.catalog().and_then(|catalog| fitting::restore(self, &catalog, snapshot, misfits));
                outcome.inspect_err(|_| relinking::undo(self, changes))?
            }
        };
        self.taichi.random.restore(&snapshot.random);
        self.session.snapshots.generators.restore(&snapshot.generators);
        Ok(dropped)
    }

    /// For a new version of a program.
    pub(super) fn continue_random_numbers_of(&mut self, old: &Self) {
        let mut generators = GeneratorStates::new();
        old.session.snapshots.generators.save(&mut generators);
        self.session.snapshots.generators.restore(&generators);
        self.taichi.random.restore(&old.taichi.random.state());
    }

    /// A hash of the names, the active cells and their values.
    pub fn checksum(&mut self, choice: Option<&Choice>) -> Result<u64> {
        let (catalog, mut sum) = (self.catalog()?, 0u64);
        for (number, tree) in catalog.chosen(choice) {
            for part in catalog.parts_in(number) {
                self.poll_stop()?;
                sum = sum.wrapping_add(self.paced(|pace| part.placement.within(&tree).checksum(part.seed, pace))??);
            }
        }
        Ok(sum)
    }
}

/// Each image has the number of its tree. All that can fail comes before the first change.
fn put_back<'a>(catalog: &Catalog, images: &(impl Iterator<Item = (usize, &'a Image)> + Clone)) -> Result<()> {
    for step in [Image::prepare, Image::restore] {
        for (tree, image) in images.clone() {
            catalog.tree(tree).and_then(|tree| step(image, &tree)).map_err(cannot_restore)?;
        }
    }
    Ok(())
}

fn cannot_restore(cause: StorageError) -> Error {
    error!(TaichiRuntimeError, "cannot restore the snapshot: {cause}")
}

/// Such as `velocity@1` or `stress@0@2`, for the scalar with this number in an element of these extents.
fn scalar_name(field: &str, element: &[usize], number: usize) -> String {
    let index = |axis: usize| number / element[axis + 1..].iter().product::<usize>() % element[axis];
    (0..element.len()).fold(field.into(), |name, axis| format!("{name}@{}", index(axis)))
}
