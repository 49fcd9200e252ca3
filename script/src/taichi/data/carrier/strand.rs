//! A *strand* is one scalar of each element of a field or an ndarray. Data goes to a new version strand by strand.

use std::sync::Arc;

use fajin_vm::storage::{ScalarField, StorageError, Tree, View};
use fajin_vm::{Scalar, ScalarType};

use crate::python::value::Value;
use crate::taichi::data::{Component, Derivative, Field, Ndarray, Type};
use crate::{Interp, Result};

/// What the strand of another version must share with it.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Label {
    /// Such as `.grad.velocity`.
    pub member: String,
    /// Its place in a vector or a matrix.
    pub entry: Vec<usize>,
}

pub struct Strand {
    pub label: Label,
    /// None until its tree is finalised, and once that is destroyed.
    pub cells: Option<Cells>,
    /// None for an ndarray.
    pub component: Option<Arc<Component>>,
    /// How many strands make up its tree. None for a view, which may leave some of that out.
    pub tree_has: Option<usize>,
}

#[derive(Clone)]
pub enum Cells {
    Leaf(ScalarField),
    View(View),
}

/// Is the same for each name of a strand.
pub type Identity = (usize, usize, usize);

fn labels(ty: &Type, member: &str, found: &mut Vec<Label>) {
    let extents = match ty {
        Type::Struct(layout) => {
            return layout.members.iter().for_each(|(name, ty)| labels(ty, &format!("{member}.{name}"), found));
        }
        Type::Matrix(shape, _) => shape.extents().to_vec(),
        Type::Scalar(_) => Vec::new(),
    };
    let mut entry = vec![0; extents.len()];
    found.push(Label { member: member.into(), entry: entry.clone() });
    while advance(&mut entry, &extents) {
        found.push(Label { member: member.into(), entry: entry.clone() });
    }
}

/// Goes to the next index, the last axis fastest. False after the last.
fn advance(index: &mut [usize], extents: &[usize]) -> bool {
    index.iter_mut().zip(extents).rev().any(|(position, extent)| {
        *position = (*position + 1) % extent;
        *position > 0
    })
}

/// The strands of a field or an ndarray, and of its derivatives. Any other value has none.
pub fn strands(value: &Value) -> Vec<Strand> {
    let mut strands = Vec::new();
    for kind in [None, Some(Derivative::Grad), Some(Derivative::Dual)] {
        let labels_of = |ty: &Type| {
            let mut found = Vec::new();
            labels(ty, &kind.map(|kind| format!(".{}", kind.name())).unwrap_or_default(), &mut found);
            found
        };
        if let Some(field) = value.downcast::<Field>() {
            for (label, primal) in labels_of(&field.ty).into_iter().zip(&field.components) {
                let Some(component) = kind.map_or(Some(primal), |kind| primal.derivative(kind)) else { continue };
                let leaf = component.node.get().and_then(|node| node.allocated_cells().ok());
                let tree_has = leaf.as_ref().map(|leaf| leaf.tree().leaf_count());
                strands.push(Strand {
                    label,
                    cells: leaf.map(Cells::Leaf),
                    component: Some(component.clone()),
                    tree_has,
                });
            }
        } else if let Some(array) = value.downcast::<Ndarray>()
            && let Some(array) = kind.map_or(Some(array.clone()), |kind| array.derivative(kind))
        {
            let labels = labels_of(&array.kind.element_type());
            let (tree_has, is_alive) = ((!array.is_view).then_some(labels.len()), !array.view.tree().is_destroyed());
            for (label, view) in labels.into_iter().zip(array.kind.leaf_views(&array.view)) {
                strands.push(Strand { label, cells: is_alive.then_some(Cells::View(view)), component: None, tree_has });
            }
        }
    }
    strands
}

/// Whether each number of one type is a number of the other.
pub fn widens(from: ScalarType, to: ScalarType) -> bool {
    let largest_exact = 1i128 << [11, 24, 53][to.size().ilog2().saturating_sub(1) as usize];
    match (from.is_float(), to.is_float()) {
        (true, is_float) => is_float && to.bits() >= from.bits(),
        (false, true) => from.int_range().1 <= largest_exact,
        (false, false) => to.int_range().0 <= from.int_range().0 && from.int_range().1 <= to.int_range().1,
    }
}

impl Cells {
    pub fn tree(&self) -> &Arc<Tree> {
        match self {
            Self::Leaf(leaf) => leaf.tree(),
            Self::View(view) => view.tree(),
        }
    }

    pub fn identity(&self) -> Identity {
        let tree = Arc::as_ptr(self.tree()).addr();
        match self {
            Self::Leaf(leaf) => (tree, Arc::as_ptr(leaf.leaf()).addr(), leaf.packing().map_or(0, |it| it.member)),
            Self::View(view) => (tree, view.locate(&vec![0; view.shape().len()]).unwrap_or(0) as usize, view.len()),
        }
    }

    pub fn ty(&self) -> ScalarType {
        match self {
            Self::Leaf(leaf) => leaf.ty(),
            Self::View(view) => view.ty(),
        }
    }

    /// The first index and the extent of each axis.
    pub fn axes(&self) -> Vec<(i64, usize)> {
        match self {
            Self::Leaf(leaf) => {
                leaf.origin().iter().zip(leaf.shape()).map(|(&at, &n)| (at.into(), n as usize)).collect()
            }
            Self::View(view) => view.shape().iter().map(|&extent| (0, extent)).collect(),
        }
    }

    pub fn sparse(&self) -> Option<&ScalarField> {
        if let Self::Leaf(leaf) = self { leaf.is_sparse().then_some(leaf) } else { None }
    }

    /// Why its numbers cannot go into other cells.
    pub fn misfit_in(&self, target: &Self) -> Option<String> {
        let format =
            |cells: &Self| if let Self::Leaf(leaf) = cells { leaf.packing().map(|it| it.format()) } else { None };
        let name = |cells: &Self| format(cells).map_or(cells.ty().to_string(), |format| format.to_string());
        let is_in_format = format(target).is_none_or(|wanted| format(self).is_some_and(|own| wanted.includes(own)));
        let (own_rank, rank) = (self.axes().len(), target.axes().len());
        if own_rank != rank {
            Some(format!("it was {own_rank}-D, and is now {rank}-D"))
        } else if !widens(self.ty(), target.ty()) || !is_in_format {
            Some(format!("it was {}, and {} cannot hold all of those numbers", name(self), name(target)))
        } else {
            matches!(target, Self::View(view) if view.is_read_only()).then(|| "it is now read-only".into())
        }
    }

    pub fn is_in_the_place_of(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Leaf(own), Self::Leaf(other)) => own.leaf() == other.leaf() && own.packing() == other.packing(),
            (Self::View(own), Self::View(other)) => own.is_laid_out_like(other),
            _ => false,
        }
    }

    fn strided(&self) -> Option<View> {
        match self {
            Self::Leaf(leaf) => View::of_fields(std::slice::from_ref(leaf)).map(|view| view.split_last(&[])),
            Self::View(view) => Some(view.clone()),
        }
    }

    fn get(&self, index: &[i64]) -> Result<Scalar, StorageError> {
        match self {
            Self::Leaf(leaf) => leaf.get(index),
            Self::View(view) => view.get(&Vec::from_iter(index.iter().map(|&at| at as usize))),
        }
    }

    fn set(&self, index: &[i64], value: Scalar) -> Result<(), StorageError> {
        match self {
            Self::Leaf(leaf) => leaf.set(index, value),
            Self::View(view) => view.set(&Vec::from_iter(index.iter().map(|&at| at as usize)), value),
        }
    }

    /// Takes the cells at the indices that both have. If it is sparse it must be empty, and it gets the active cells of
    /// a sparse source, or those of a dense one that are not zero.
    pub fn copy_overlap(&self, interp: &mut Interp, source: &Self) -> Result<()> {
        let (own_axes, source_axes) = (self.axes(), source.axes());
        let overlap = own_axes.iter().zip(&source_axes).map(|(a, b)| {
            let (first, end) = (a.0.max(b.0), (a.0 + a.1 as i64).min(b.0 + b.1 as i64));
            (first, (end - first).max(0) as usize)
        });
        let (first, extents): (Vec<_>, Vec<_>) = overlap.unzip();
        let cut = |view: View, axes: &[(i64, usize)]| {
            (0..axes.len()).fold(view, |view, n| view.sliced(n, (first[n] - axes[n].0) as usize, 1, extents[n]))
        };
        let mut index = first.clone();
        if extents.contains(&0) {
            return Ok(());
        } else if let (Some(to), Some(from)) = (self.strided(), source.strided()) {
            return interp.copy_cells(&cut(to, &own_axes), &cut(from, &source_axes));
        } else if let (Some(to), Some(from)) = (self.sparse(), source.sparse()) {
            if to.is_laid_out_like(from) {
                return Ok(to.copy_active_from(from)?);
            }
            let mut outcome = Ok(());
            from.read_active(|position, value| {
                (0..index.len()).for_each(|n| index[n] = source_axes[n].0 + position[n] as i64);
                match to.set(&index, value) {
                    Ok(()) | Err(StorageError::OutOfRange) => {}
                    failed => outcome = failed,
                }
            })?;
            return Ok(outcome?);
        }
        // One of the two is dense, so the overlap is no larger than memory.
        let mut position = vec![0; first.len()];
        loop {
            (0..index.len()).for_each(|n| index[n] = first[n] + position[n] as i64);
            let value = source.get(&index)?;
            if value.word() != 0 || self.sparse().is_none() {
                self.set(&index, value)?;
            }
            interp.poll()?;
            if !advance(&mut position, &extents) {
                return Ok(());
            }
        }
    }
}
