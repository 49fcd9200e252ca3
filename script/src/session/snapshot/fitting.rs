//! Restores a snapshot into a program whose trees are not those that were saved.
//!
//! Each saved scalar is first given a *home* among the program's. A tree that is laid out as a saved one was takes that
//! image as it is. Any other is built anew beside the program, so that nothing changes until all is known to fit.

use std::borrow::Cow;
use std::sync::Arc;

use fajin_vm::Scalar;
use fajin_vm::storage::{Budget, Contents, Image, Misfit, Pace, ScalarField, Tree};
use rustc_hash::FxHashMap;

use super::catalog::{Catalog, Part};
use super::{Held, Misfits, Snapshot, cannot_restore, put_back, scalar_name};
use crate::python::value::Value;
use crate::{Interp, Result, error};

/// A snapshot's images as trees, each made when it is first read.
pub(super) struct Copies<'a>(Vec<Option<Copied<'a>>>);

type Copied<'a> = (&'a Image, Option<Arc<Tree>>);

impl<'a> Copies<'a> {
    pub fn of(snapshot: &'a Snapshot, catalog: &Catalog) -> Self {
        let mut copies = vec![None; catalog.trees.len()];
        snapshot.images.iter().for_each(|(tree, image)| copies[*tree] = Some((image, None)));
        Self(copies)
    }

    /// None if its tree was not chosen.
    pub fn image(&self, part: &Part) -> Option<&'a Image> {
        self.0[part.tree].as_ref().map(|&(image, _)| image)
    }

    pub fn contents(&mut self, interp: &Interp, part: &Part) -> Result<Contents> {
        let (image, copy) = self.0[part.tree].as_mut().expect("the part has been saved");
        // It is no larger than the image, so it needs no cap.
        let tree = copy.take().map_or_else(|| image.to_tree(&Arc::default()), Ok)?;
        Ok(interp.paced(|pace| part.placement.within(copy.insert(tree)).contents(pace))??)
    }
}

/// A scalar of a snapshot.
struct Saved<'a> {
    name: Cow<'a, str>,
    source: Source<'a>,
}

#[derive(Clone, Copy)]
enum Source<'a> {
    Image(&'a Catalog, &'a Part),
    File(&'a Contents),
}

struct Fitting<'a> {
    catalog: &'a Catalog,
    saved: Vec<Saved<'a>>,
    copies: Copies<'a>,
    /// For each part of the catalog, the number of the saved scalar whose home it is.
    tenants: Vec<Option<usize>>,
    misfits: Misfits,
    dropped: Vec<String>,
}

/// Says what it has dropped.
pub(super) fn restore(
    interp: &mut Interp,
    catalog: &Catalog,
    snapshot: &Snapshot,
    mut misfits: Misfits,
) -> Result<Vec<String>> {
    let (mut saved, mut copies) = (Vec::new(), Copies(Vec::new()));
    match &snapshot.held {
        Held::Nothing => {}
        Held::Images(own) => {
            // A reload has already decided what the program no longer wants.
            if own.engine.ptr_eq(&catalog.engine) && own.version != catalog.version {
                misfits = Misfits::Drop;
            }
            copies = Copies::of(snapshot, own);
            let parts = own.parts.iter().filter(|part| copies.image(part).is_some());
            saved.extend(parts.map(|part| Saved { name: Cow::Borrowed(&part.name), source: Source::Image(own, part) }));
        }
        Held::Fields(fields, _) => {
            for field in fields {
                saved.extend(field.components.iter().enumerate().map(|(number, contents)| Saved {
                    name: scalar_name(&field.name, &field.element, number).into(),
                    source: Source::File(contents),
                }));
                interp.poll()?;
            }
        }
    }
    let mut fitting = Fitting { catalog, saved, copies, tenants: Vec::new(), misfits, dropped: Vec::new() };
    fitting.find_homes()?;

    let (mut unchanged, mut rebuilt) = (Vec::new(), Vec::new());
    for (number, entry) in catalog.trees.iter().enumerate() {
        if let Some(image) = fitting.image_for(number) {
            unchanged.push((number, image));
        } else if entry.parts.iter().any(|&part| fitting.tenants[part].is_some()) {
            rebuilt.push((number, fitting.rebuild(interp, number)?));
        }
    }
    put_back(catalog, &unchanged.iter().copied().chain(rebuilt.iter().map(|(tree, image)| (*tree, image))))?;
    Ok(fitting.dropped)
}

/// The ways of finding a home.
#[derive(Clone, Copy)]
enum By {
    Name,
    Identity,
    Alias,
}

impl<'a> Fitting<'a> {
    /// The catalog and the part of a scalar that this engine has saved.
    fn own_part(&self, saved: &Saved<'a>) -> Option<(&'a Catalog, &'a Part)> {
        let Source::Image(catalog, part) = saved.source else { return None };
        catalog.engine.ptr_eq(&self.catalog.engine).then_some((catalog, part))
    }

    /// Names come first, so that two buffers that the program has exchanged since are exchanged again. But if that
    /// leaves out a scalar that still exists, the names have only moved, as when a list has lost its first item.
    /// A reload may have moved them too.
    fn find_homes(&mut self) -> Result<()> {
        let (catalog, mut aliases) = (self.catalog, FxHashMap::default());
        let parts = || catalog.parts.iter().zip(0usize..);
        let names = FxHashMap::from_iter(parts().map(|(part, number)| (&*part.name, number)));
        let identities = FxHashMap::from_iter(parts().map(|(part, number)| (part.serial, number)));
        parts().for_each(|(part, number)| aliases.extend(part.aliases.iter().map(|alias| (&**alias, number))));

        let mut homeless = Vec::new();
        let orders = [[By::Name, By::Identity, By::Alias], [By::Identity, By::Name, By::Alias]];
        let first = self.saved.first().and_then(|saved| self.own_part(saved));
        let is_reloaded = first.is_some_and(|(own, _)| own.version != catalog.version);
        for &ways in &orders[usize::from(is_reloaded)..] {
            let mut tenants = vec![None; catalog.parts.len()];
            let find = |way, saved: &Saved<'a>| match (way, self.own_part(saved)) {
                (By::Identity, own) => own.and_then(|(_, part)| identities.get(&part.serial)),
                (_, Some((_, part))) if !part.is_named => None,
                (By::Name, _) => names.get(&*saved.name),
                (By::Alias, _) => aliases.get(&*saved.name),
            };
            homeless = Vec::from_iter(0..self.saved.len());
            for way in ways {
                homeless.retain(|&number| {
                    let home = find(way, &self.saved[number]).copied().filter(|&home| tenants[home].is_none());
                    home.inspect(|&home| tenants[home] = Some(number)).is_none()
                });
            }
            let is_settled = homeless.iter().all(|&number| find(By::Identity, &self.saved[number]).is_none());
            self.tenants = tenants;
            if is_settled {
                break;
            }
        }
        for number in homeless {
            let name = self.saved[number].name.split('@').next().unwrap_or_default();
            let own = self.own_part(&self.saved[number]).filter(|_| !is_reloaded);
            let tree = own.map(|(own, part)| own.trees[part.tree].tree.upgrade());
            let has_the_field = || catalog.parts.iter().any(|part| part.field.name == name);
            let problem = match tree {
                Some(Some(tree)) if tree.is_destroyed() => format!("`{name}` has been destroyed"),
                // The program has let go of it, and cannot tell what it holds.
                Some(_) => continue,
                None if has_the_field() => format!("the elements of `{name}` have another shape"),
                None => format!("the program has no field or ndarray named `{name}`"),
            };
            self.note(problem)?;
        }
        Ok(())
    }

    fn note(&mut self, problem: String) -> Result<()> {
        if self.misfits == Misfits::Refuse {
            return Err(error!(ValueError, "the snapshot does not fit: {problem}"));
        } else if self.dropped.last() != Some(&problem) {
            self.dropped.push(problem);
        }
        Ok(())
    }

    /// The image that has each scalar of a tree in the place where that has it, if one does.
    fn image_for(&self, tree: usize) -> Option<&'a Image> {
        let entry = &self.catalog.trees[tree];
        let source = |&part: &usize| match self.saved[self.tenants[part]?].source {
            Source::Image(own, saved) if saved.placement.is_the_same_as(&self.catalog.parts[part].placement) => {
                Some((own, saved))
            }
            _ => None,
        };
        let (own, first) = source(entry.parts.first()?)?;
        let is_whole = entry.parts.iter().all(|part| source(part).is_some_and(|(_, saved)| saved.tree == first.tree));
        self.copies.image(first).filter(|_| is_whole && own.trees[first.tree].blueprint == entry.blueprint)
    }

    /// What a tree should hold. A cell of which the snapshot knows nothing keeps its value, if it is still active.
    fn rebuild(&mut self, interp: &mut Interp, tree: usize) -> Result<Image> {
        let (catalog, present) = (self.catalog, self.catalog.tree(tree)?);
        // The program's tree counts against the cap too, so this one has a cap of its own.
        let next = catalog.trees[tree].blueprint.allocate(&Budget::new(interp.budget.cap())).map_err(cannot_restore)?;
        let mut columns = Vec::new();
        for &number in &catalog.trees[tree].parts {
            let (part, saved) = (&catalog.parts[number], self.tenants[number].map(|saved| self.saved[saved].source));
            let field = part.placement.within(&next);
            let mut contents = match saved {
                Some(Source::Image(_, saved)) => Some(Cow::Owned(self.copies.contents(interp, saved)?)),
                Some(Source::File(contents)) => Some(Cow::Borrowed(contents)),
                None => None,
            };
            if let Some(other) = contents.take_if(|contents| contents.shape.len() != field.shape().len()) {
                let (name, saved, own) = (&part.field.name, other.shape.len(), field.shape().len());
                self.note(format!("`{name}` was saved as {saved}-D, and is now {own}-D"))?;
            }
            columns.push((part, field, contents));
            interp.poll_stop()?;
        }
        let loaded =
            Vec::from_iter(columns.iter().filter(|(.., contents)| contents.is_some()).map(|(_, field, _)| field));
        // Floats that share an exponent are rounded to each other's size, so they are right only at the second time.
        for is_first in [true, false] {
            let is_due = |field: &ScalarField| is_first || field.packing().is_some_and(|own| own.shares_an_exponent());
            let due = || columns.iter().filter(|(_, field, _)| is_due(field));
            for (part, field, contents) in due() {
                let Some(contents) = contents else { continue };
                let misfit = interp.paced(|pace| field.load(contents, None, pace))?.map_err(cannot_restore)?;
                if let Some(misfit) = misfit.filter(|_| is_first) {
                    self.note(describe(interp, &part.field.name, field, &misfit)?)?;
                }
                interp.poll_stop()?;
            }
            for (part, field, saved) in
                due().filter(|(_, field, saved)| !saved.as_ref().is_some_and(|own| covers(own, field)))
            {
                let follows_others = loaded.iter().any(|other| other.shares_a_sparse_node_with(field));
                let is_kept = |index: &[i64]| {
                    !saved.as_ref().is_some_and(|saved| saved.covers(index))
                        && (!follows_others || field.is_active(index))
                };
                let filter = (saved.is_some() || follows_others).then_some(&is_kept as &dyn Fn(&[i64]) -> bool);
                let keep = |pace: &Pace<'_>| field.load(&part.placement.within(&present).contents(pace)?, filter, pace);
                interp.paced(keep)?.map_err(cannot_restore)?;
                interp.poll_stop()?;
            }
        }
        Image::of(&next).map_err(cannot_restore)
    }
}

/// Whether the contents have every index of a field.
fn covers(contents: &Contents, field: &ScalarField) -> bool {
    let corner = |is_last: bool| {
        let axes = field.origin().iter().zip(field.shape());
        Vec::from_iter(axes.map(|(&first, &extent)| i64::from(first) + if is_last { i64::from(extent) - 1 } else { 0 }))
    };
    contents.covers(&corner(false)) && contents.covers(&corner(true))
}

fn describe(interp: &mut Interp, name: &str, field: &ScalarField, misfit: &Misfit) -> Result<String> {
    let mut text = |value: &Scalar| interp.str(&Value::of_cell(*value));
    Ok(match misfit {
        Misfit::Outside(index) => {
            let (shape, offset) = (field.shape(), field.origin());
            format!("`{name}` had a value at {index:?}, which is outside its shape {shape:?} at the offset {offset:?}")
        }
        Misfit::Changed { index, saved, stored } => {
            format!("`{name}` had {} at {index:?}, which its type would turn into {}", text(saved)?, text(stored)?)
        }
    })
}
