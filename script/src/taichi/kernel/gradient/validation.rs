//! `Tape(validation=True)`: finds the writes that destroy a value which the backward pass will read.
//!
//! A kernel's write is caught as it happens. Any other is caught by comparing each value that a call read with what
//! the cell holds just before that call's gradient runs, so a custom gradient may put a value back.

use std::sync::Arc;

use fajin_compiler::{self as ir, Watched};
use fajin_vm::bytecode::AtomicOp;
use fajin_vm::storage::{self, ScalarField, View};
use fajin_vm::{Scalar, ScalarType};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::Variant;
use crate::taichi::data::leaf_index;
use crate::taichi::kernel::Instance;
use crate::taichi::stage::Differentiable;
use crate::{Error, Interp, Result, error};

const HELP: &str = "keep each value in a cell of its own, for example with an axis for time";

/// A probe of the compiler, with the memory that it names.
pub struct Probe {
    site: u32,
    is_write: bool,
    extremum: Option<AtomicOp>,
    rank: usize,
    has_choice: bool,
    /// None for a field that the program can no longer reach.
    holders: Vec<Option<Holder>>,
}

enum Holder {
    Field(ScalarField),
    /// The launch's view with this number, taken as cells of this type, and the position in an element that the
    /// indices leave open.
    Array(usize, ScalarType, usize),
    /// With the index of its first cell.
    Activity(storage::Node, Vec<i32>),
    Length(storage::Node),
}

pub(super) fn resolve(interp: &mut Interp, probes: Vec<ir::Probe>, inputs: &Differentiable) -> Result<Vec<Probe>> {
    let mut fields = FxHashMap::default();
    for field in inputs.fields.values() {
        let cells = field.cells(interp)?;
        fields.entry((Arc::as_ptr(cells.tree()).addr(), Arc::clone(cells.leaf()))).or_insert(cells);
    }
    let holder = |watched| match watched {
        Watched::Field(tree, leaf) => fields.get(&(Arc::as_ptr(&tree).addr(), leaf)).cloned().map(Holder::Field),
        Watched::Array { view, ty, position } => Some(Holder::Array(view, ty, position)),
        Watched::Activity(tree, leaf) => Some(Holder::Activity(tree.node(leaf.node), leaf.origin.clone())),
        Watched::Length(tree, leaf) => Some(Holder::Length(tree.node(leaf.node))),
    };
    let resolved = |ir::Probe { site, is_write, extremum, rank, has_choice, cells }| Probe {
        site,
        is_write,
        extremum,
        rank,
        has_choice,
        holders: cells.into_iter().map(holder).collect(),
    };
    probes.into_iter().map(|probe| interp.poll().map(|()| resolved(probe))).collect()
}

type Index = SmallVec<[i64; 4]>;

/// What tells a cell from all others, however it is reached: its tree and byte, or if sparse its leaf and number.
type Address = (usize, u128);

impl Holder {
    fn index_in(view: &View, outer: &[i64], position: usize) -> Option<SmallVec<[usize; 4]>> {
        let outer: SmallVec<[usize; 4]> = outer.iter().map(|&at| usize::try_from(at).ok()).collect::<Option<_>>()?;
        Some(leaf_index(view, &outer, position))
    }

    /// None for an index out of range, and for what no store can change.
    fn address(&self, views: &[View], index: &[i64]) -> Option<Address> {
        match self {
            Self::Array(view, ty, position) => {
                let view = &views[*view].reinterpreted(*ty)?;
                let byte = view.locate(&Self::index_in(view, index, *position)?).ok()?;
                Some((Arc::as_ptr(view.tree()).addr(), byte as u128))
            }
            Self::Field(field) => {
                let leaf = field.leaf();
                let axes = index.iter().zip(&leaf.origin).zip(&leaf.shape);
                let inside =
                    |((at, &first), &extent)| u32::try_from(at - i64::from(first)).ok().filter(|&at| at < extent);
                let index: SmallVec<[u32; 4]> = axes.map(inside).collect::<Option<_>>()?;
                let digits = leaf
                    .digits
                    .iter()
                    .map(|digit| (digit, u128::from(index[digit.axis] / digit.weight % digit.extent)));
                Some(if leaf.gates.is_empty() {
                    let byte =
                        digits.fold(leaf.offset.into(), |byte, (digit, at)| byte + at * u128::from(digit.stride));
                    (Arc::as_ptr(field.tree()).addr(), byte)
                } else {
                    (
                        Arc::as_ptr(leaf).addr(),
                        digits.fold(0, |number, (digit, at)| number * u128::from(digit.extent) + at),
                    )
                })
            }
            Self::Activity(..) | Self::Length(_) => None,
        }
    }

    /// None for an index out of range.
    fn value(&self, views: &[View], index: &[i64]) -> Option<Scalar> {
        match self {
            Self::Field(field) => field.get(index).ok(),
            Self::Array(view, ty, position) => {
                let view = &views[*view].reinterpreted(*ty)?;
                view.get(&Self::index_in(view, index, *position)?).ok()
            }
            Self::Activity(node, origin) => {
                let index: Index = index.iter().zip(origin).map(|(at, &first)| at - i64::from(first)).collect();
                node.is_active(&index).ok().map(|is_active| Scalar::from_int(ScalarType::U1, is_active.into()))
            }
            Self::Length(lists) => {
                lists.length(index).ok().map(|length| Scalar::from_int(ScalarType::I32, length.into()))
            }
        }
    }
}

/// The cells that the gradients of the calls so far will read, each with the instance and the site of one read,
/// and with the op if that is an extremum.
#[derive(Default)]
pub struct Needed(FxHashMap<Address, (Arc<Instance>, u32, Option<AtomicOp>)>);

/// The values that one call read, as words, by probe, holder and index.
#[derive(Default)]
pub struct Reads(indexmap::IndexMap<(usize, usize, Index), u64, rustc_hash::FxBuildHasher>);

/// Follows the probes of one launch.
pub struct Watcher<'a> {
    pub(super) instance: &'a Arc<Instance>,
    pub(super) variant: &'a Variant,
    pub(super) views: &'a [View],
    pub(super) needed: &'a mut Needed,
    pub(super) reads: Reads,
    pub(super) violation: Option<Error>,
}

impl Watcher<'_> {
    /// `number` counts the probes.
    pub fn observe(&mut self, number: usize, words: &[u64]) {
        let probe = &self.variant.probes[number];
        let (indices, values) = words.split_at(probe.rank + usize::from(probe.has_choice));
        let mut index: Index = indices.iter().map(|&word| (word as i32).into()).collect();
        let choice = if probe.has_choice { index.pop() } else { None };
        for (position, holder) in probe.holders.iter().enumerate() {
            let Some(holder) = holder.as_ref().filter(|_| choice.is_none_or(|choice| choice == position as i64)) else {
                continue;
            };
            let address = holder.address(self.views, &index);
            if !probe.is_write {
                let word = values[if probe.has_choice { 0 } else { position }];
                self.reads.0.entry((number, position, index.clone())).or_insert(word);
            } else if self.violation.is_none()
                && let Some((reader, site, extremum)) = address.and_then(|address| self.needed.0.get(&address))
                && (extremum.is_none() || *extremum != probe.extremum)
            {
                let (holder, read) = (self.instance.sites.accessed(probe.site), reader.sites.line(*site));
                let error = error!(
                    TaichiAssertionError,
                    "this overwrites element {index:?} of {holder}, but the gradient needs the value \
                     that was read at {read}"
                );
                self.violation = Some(error.with_help(HELP).with_trace(self.instance.sites.trace(probe.site)));
            }
            if let Some(address) = address.filter(|_| !probe.is_write || probe.extremum.is_some()) {
                self.needed.0.insert(address, (self.instance.clone(), probe.site, probe.extremum));
            }
        }
    }
}

impl Reads {
    /// Whether each cell still holds what was read.
    pub(super) fn check(&self, instance: &Instance, variant: &Variant, views: &[View]) -> Result<()> {
        for ((probe, position, index), &word) in &self.0 {
            let Probe { site, holders, .. } = &variant.probes[*probe];
            let Some(holder) = &holders[*position] else { continue };
            let Some(now) = holder.value(views, index) else { continue };
            if now.word() != Scalar::from_word(now.ty(), word).word() {
                let what = match holder {
                    Holder::Activity(..) => "the activity of cell",
                    Holder::Length(_) => "the length of list",
                    _ => "element",
                };
                let holder = instance.sites.accessed(*site);
                let error = error!(
                    TaichiAssertionError,
                    "{what} {index:?} of {holder} has changed since it was read here, but the gradient needs \
                     the old value"
                );
                return Err(error.with_help(HELP).with_trace(instance.sites.trace(*site)));
            }
        }
        Ok(())
    }
}
