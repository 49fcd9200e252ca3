//! The names of all the scalars of a program's state, and where each lies.
//!
//! | Name | What it is |
//! |---|---|
//! | `world.levels[0].height` | A field or an ndarray that a global leads to |
//! | `scratch#2` | The second of those that none leads to, and that their source calls `scratch` |
//! | `particles.grad.mass` | A derivative, or a member of a struct |
//! | `velocity@1` | An entry of a vector or a matrix |

use std::sync::{Arc, Weak};

use fajin_vm::storage::{Blueprint, Budget, Placement, StorageError, Tree, checksum_seed};
use rustc_hash::{FxHashMap, FxHashSet};

use super::lineage::{Identity, Lineage, Serial, identity};
use super::links::Links;
use super::{Choice, scalar_name};
use crate::python::value::{Object, Value};
use crate::session::Path;
use crate::taichi::data::{Derivative, Ndarray, Scalars, Type, is_data, scalars_of};
use crate::{Interp, Result};

/// Every scalar of a program at one time. It keeps nothing alive.
pub(super) struct Catalog {
    /// Tells engines apart. The budget serves for that because it outlasts a reload.
    pub engine: Weak<Budget>,
    pub version: u64,
    pub links: Links,
    /// The count of all that the program had made.
    made: u64,
    pub trees: Vec<Entry>,
    /// The scalars. Those of one field follow each other.
    pub parts: Vec<Part>,
    named: Vec<Named>,
    /// The fields that no name leads to. The arrays are known by their trees.
    unnamed: Vec<Weak<dyn Object>>,
    has_unnamed: bool,
}

/// A name, and the address of the value that it leads to. The weak reference keeps another object from getting that
/// address.
type Named = (Path, Option<usize>, Option<Weak<dyn Object>>);

pub(super) struct Entry {
    pub tree: Weak<Tree>,
    pub blueprint: Blueprint,
    /// The positions of the tree's scalars in [`Catalog::parts`].
    pub parts: Vec<usize>,
}

/// One scalar.
pub(super) struct Part {
    pub name: String,
    /// Any other names that lead to it.
    pub aliases: Vec<String>,
    pub is_named: bool,
    pub serial: Serial,
    pub seed: u64,
    pub field: Arc<Numbers>,
    pub tree: usize,
    pub placement: Placement,
}

/// A field or a member whose elements are scalars, vectors or matrices.
pub(super) struct Numbers {
    pub name: String,
    pub element: Vec<usize>,
}

impl Catalog {
    pub fn tree(&self, number: usize) -> Result<Arc<Tree>, StorageError> {
        self.trees[number].tree.upgrade().filter(|tree| !tree.is_destroyed()).ok_or(StorageError::Destroyed)
    }

    /// The chosen trees that are alive, each with its number. No choice is all of them.
    pub fn chosen(&self, choice: Option<&Choice>) -> impl Iterator<Item = (usize, Arc<Tree>)> {
        let trees = self.trees.iter().enumerate().filter_map(|(number, entry)| Some((number, entry.tree.upgrade()?)));
        trees.filter(move |(_, tree)| choice.is_none_or(|choice| choice.has(tree)))
    }

    /// The names of the data, and of the containers on the way to it.
    pub fn names(&self) -> impl Iterator<Item = &Path> {
        self.named.iter().map(|(path, ..)| path)
    }

    pub fn parts_in(&self, tree: usize) -> impl Iterator<Item = &Part> {
        self.trees[tree].parts.iter().map(|&number| &self.parts[number])
    }

    fn has_the_same_things(&self, interp: &Interp) -> bool {
        self.made == interp.taichi.trees.made.count
            && (0..self.trees.len()).all(|number| self.tree(number).is_ok())
            && self.unnamed.iter().all(|field| field.strong_count() > 0)
    }
}

/// Each scalar of a field or an ndarray, with the end of its name, such as `.mass` or `@1`.
pub(super) fn scalars_in(value: &Value) -> Vec<(String, Arc<Tree>, Placement)> {
    let mut builder = Builder::default();
    builder.add("", value, false);
    let scalar = |part: Part| Some((part.name, builder.trees[part.tree].tree.upgrade()?, part.placement));
    builder.parts.into_iter().filter_map(scalar).collect()
}

fn weak(value: &Value) -> Option<Weak<dyn Object>> {
    if let Value::Object(object) = value { Some(Arc::downgrade(object)) } else { None }
}

impl Interp {
    /// The last catalog, found with no allocation, if it still describes the program. Otherwise a new one.
    pub(super) fn catalog(&mut self) -> Result<Arc<Catalog>> {
        self.finalize_root()?;
        let (is_idle, state) = (self.is_idle(), &mut self.session.snapshots);
        let is_foreign = state.foreign_names.is_some();
        let was_settled = std::mem::replace(&mut state.is_settled, is_idle);
        if let Some(catalog) = state.catalog.clone().filter(|catalog| catalog.has_the_same_things(self)) {
            // What running code has made may get its name later, as when `__init__` takes a snapshot.
            let has_the_names = if is_foreign || catalog.has_unnamed && !(was_settled && is_idle) {
                let found = self.names_of_data()?;
                let mut pairs = found.iter().zip(&catalog.named);
                found.len() == catalog.named.len()
                    && pairs
                        .all(|((name, value), (path, at, _))| name.as_str() == path.as_str() && value.address() == *at)
            } else {
                catalog.named.iter().all(|(path, at, _)| self.find(path).is_ok_and(|own| own.address() == *at))
            };
            if has_the_names {
                return Ok(catalog);
            }
        }
        let mut catalog = self.new_catalog()?;
        if catalog.has_unnamed {
            // The state must not depend on whether dead cycles have been collected yet.
            self.collect_everywhere();
            catalog = self.new_catalog()?;
        }
        Ok(self.session.snapshots.catalog.insert(Arc::new(catalog)).clone())
    }

    fn new_catalog(&mut self) -> Result<Catalog> {
        let (found, made) = (self.names_of_data()?, self.taichi.trees.made.alive());
        self.session.snapshots.lineage.forget_the_dead();
        let links = Links::among(self, &found);
        let named = Vec::from_iter(found.iter().map(|(path, value)| (path.clone(), value.address(), weak(value))));
        let found = Vec::from_iter(found.iter().filter(|(_, it)| is_data(it)).map(|(path, it)| (path.as_str(), it)));
        let mut builder = Builder::default();

        // The name that a field was made under comes first, and one for a part of another field last.
        let address = |value: &Value| match value.downcast::<Ndarray>() {
            Some(array) => Some(Arc::as_ptr(array.view.tree()).addr()),
            None => value.address(),
        };
        let declared = FxHashMap::from_iter(made.iter().map(|(name, value)| (address(value), name)));
        let rank = |name: &str, value: &Value| match declared.get(&address(value)) {
            Some(declared) => usize::from(declared.rsplit('.').next() != name.rsplit('.').next()),
            None => 2,
        };
        for wanted in 0..3 {
            for (name, value) in found.iter().filter(|(name, value)| rank(name, value) == wanted) {
                self.poll_stop().map(|()| builder.add(name, value, true))?;
            }
        }
        let (named_parts, mut unnamed, mut counts) = (builder.parts.len(), Vec::new(), FxHashMap::default());
        for (name, value) in &made {
            let name = String::from_iter(name.split_whitespace());
            let (before, count) = (builder.parts.len(), counts.entry(name.clone()).or_insert(1));
            self.poll_stop().map(|()| builder.add(&format!("{name}#{count}"), value, false))?;
            if builder.parts.len() > before {
                *count += 1;
                unnamed.extend(weak(value).filter(|_| value.downcast::<Ndarray>().is_none()));
            }
        }
        builder.number(&mut self.session.snapshots.lineage);
        Ok(Catalog {
            links,
            engine: Arc::downgrade(&self.budget),
            version: self.session.snapshots.lineage.version,
            made: self.taichi.trees.made.count,
            has_unnamed: builder.parts.len() > named_parts,
            trees: builder.trees,
            parts: builder.parts,
            named,
            unnamed,
        })
    }
}

#[derive(Default)]
struct Builder {
    trees: Vec<Entry>,
    parts: Vec<Part>,
    tree_numbers: FxHashMap<*const Tree, usize>,
    part_numbers: FxHashMap<Identity, usize>,
    field_names: FxHashSet<String>,
}

impl Builder {
    fn number(&mut self, lineage: &mut Lineage) {
        for part in &mut self.parts {
            let tree = self.trees[part.tree].tree.upgrade().expect("the program holds it");
            part.serial = lineage.serial(&tree, &part.placement);
        }
    }

    /// Adds the scalars of a field or an ndarray, and of its derivatives.
    fn add(&mut self, name: &str, value: &Value, is_named: bool) {
        let derivative = |kind: Derivative| Some((format!("{name}.{}", kind.name()), kind.of(value)?));
        for (name, value) in
            [(name.into(), value.clone())].into_iter().chain(Derivative::ALL.into_iter().filter_map(derivative))
        {
            if let Some(Scalars { ty, places }) = scalars_of(&value) {
                self.add_element(name, &ty, &mut places.into_iter(), is_named);
            }
        }
    }

    fn add_element(
        &mut self,
        mut name: String,
        ty: &Type,
        places: &mut std::vec::IntoIter<Option<(Arc<Tree>, Placement)>>,
        is_named: bool,
    ) {
        let element = match ty {
            Type::Scalar(_) => Vec::new(),
            Type::Matrix(shape, _) => shape.extents().to_vec(),
            Type::Struct(layout) => {
                for (member, ty) in &layout.members {
                    self.add_element(format!("{name}.{member}"), ty, places, is_named);
                }
                return;
            }
        };
        // A member may be called `grad`, or have a dot in its name.
        while self.field_names.contains(&name) {
            name.push('\'');
        }
        let field = Arc::new(Numbers { name, element });
        for (number, place) in places.take(field.element.iter().product()).enumerate() {
            let Some((tree, placement)) = place else { continue };
            let name = scalar_name(&field.name, &field.element, number);
            let number = *self.part_numbers.entry(identity(&tree, &placement)).or_insert(self.parts.len());
            if let Some(known) = self.parts.get_mut(number) {
                known.aliases.extend(is_named.then_some(name));
                continue;
            }
            let own_tree = *self.tree_numbers.entry(Arc::as_ptr(&tree)).or_insert(self.trees.len());
            if own_tree == self.trees.len() {
                self.trees.push(Entry { tree: Arc::downgrade(&tree), blueprint: tree.blueprint(), parts: Vec::new() });
            }
            self.trees[own_tree].parts.push(number);
            self.field_names.insert(field.name.clone());
            let (seed, field) = (checksum_seed(&name), field.clone());
            self.parts.push(Part {
                name,
                aliases: Vec::new(),
                is_named,
                serial: 0,
                seed,
                field,
                tree: own_tree,
                placement,
            });
        }
    }
}
