//! The tables through which one launch reaches its arguments and its memory.
//! Each slot is checked against what it is given here; the verifier did the rest.

use std::sync::Arc;

use super::LoadedKernel;
use crate::Scalar;
use crate::bytecode::{FIRST_ARGUMENT_WORD, RANDOM_KEY_WORD, Slot, ViewType};
use crate::exec::{Dimension, Fault, Span};
use crate::storage::{Arena, Tree, View};

/// What a kernel is launched with, each kind in the order in which it was staged.
#[derive(Clone, Copy, Default)]
pub struct Arguments<'a> {
    pub scalars: &'a [Scalar],
    pub trees: &'a [Arc<Tree>],
    pub views: &'a [View],
}

#[derive(Clone, Copy)]
#[repr(transparent)]
pub(super) struct Address(pub *mut u8);

// SAFETY: an address is used only during the launch that wrote it, which holds the memory behind it.
unsafe impl Send for Address {}
// SAFETY: as above.
unsafe impl Sync for Address {}

#[derive(Default)]
pub(super) struct Bindings {
    pub frame: Vec<u64>,
    scratch: Vec<u64>,
    pub dimensions: Vec<Dimension>,
    // By slot.
    pub bases: Vec<Address>,
    pub spans: Vec<Span>,
    pub arenas: Vec<Option<Arc<Arena>>>,
    /// Present if the arenas are kept from one launch to the next: the tree that each came from.
    pub owners: Option<Vec<Option<Arc<Tree>>>>,
}

impl Bindings {
    pub fn bind(&mut self, kernel: &LoadedKernel, arguments: Arguments<'_>, random_key: u64) -> Result<(), Fault> {
        let bytecode = kernel.bytecode();
        if !arguments.scalars.iter().map(|argument| argument.ty()).eq(bytecode.parameters().iter().copied()) {
            return Err(Fault::Mismatch);
        }
        self.frame.clear();
        self.frame.resize(bytecode.frame_words(), 0);
        self.frame[RANDOM_KEY_WORD as usize] = random_key;
        let words = &mut self.frame[FIRST_ARGUMENT_WORD as usize..];
        words.iter_mut().zip(arguments.scalars).for_each(|(word, argument)| *word = argument.word());

        self.scratch.clear();
        self.scratch.resize(kernel.scratch_words, 0);
        self.dimensions.clear();
        self.bases.clear();
        self.spans.clear();
        self.arenas.resize(bytecode.slots().len(), None);
        self.owners.iter_mut().for_each(|owners| owners.resize(bytecode.slots().len(), None));
        let (mut trees, mut views) = (arguments.trees.iter().enumerate(), arguments.views.iter());
        let mut scratch = self.scratch.as_mut_ptr();
        for (number, slot) in bytecode.slots().iter().enumerate() {
            let (base, span) = match slot {
                Slot::Scratch { .. } => (scratch.cast(), Span::default()),
                Slot::View(ty) => {
                    let view = views.next().filter(|view| ty.accepts(view)).ok_or(Fault::Mismatch)?;
                    let arena = self.pin(number, view.tree()).ok_or(Fault::DestroyedView)?;
                    let first = arena.at(view.offset() as isize);
                    self.describe(view, ty, first, scratch.cast())
                }
                Slot::Tree { .. } | Slot::Sparse(_) => {
                    let (place, tree) =
                        trees.next().filter(|(_, tree)| tree.slot().can_serve_as(slot)).ok_or(Fault::Mismatch)?;
                    (self.pin(number, tree).ok_or(Fault::Destroyed { tree: place })?.at(0), Span::default())
                }
            };
            scratch = scratch.wrapping_add(slot.scratch_words());
            self.bases.push(Address(base));
            self.spans.push(span);
        }
        Ok(())
    }

    #[inline]
    fn pin(&mut self, slot: usize, tree: &Arc<Tree>) -> Option<&Arena> {
        match self.owners.as_mut().map(|owners| &mut owners[slot]) {
            Some(Some(owner)) if Arc::ptr_eq(owner, tree) => {}
            Some(owner) => (*owner, self.arenas[slot]) = (Some(Arc::clone(tree)), tree.pin()),
            None => self.arenas[slot] = tree.pin(),
        }
        self.arenas[slot].as_deref()
    }

    /// Lets go of the memory of the latest launch.
    pub fn release(&mut self) {
        self.arenas.clear();
        self.owners.iter_mut().for_each(Vec::clear);
    }

    /// A view with no cells points at `spare`, so that a load whose indices were clamped has something to read.
    #[inline]
    fn describe(&mut self, view: &View, ty: &ViewType, first: *mut u8, spare: *mut u8) -> (*mut u8, Span) {
        let is_empty = view.is_empty();
        let axes = view.shape().iter().zip(view.strides()).zip(&ty.strides);
        self.dimensions.extend(axes.map(|((&extent, &given), &fixed)| {
            let limit = if is_empty { 0 } else { extent as u32 };
            // With one index or none, a view's stride may be anything. Code still steps by it from lanes out of range.
            let stride = if limit > 1 { given } else { fixed as i64 };
            Dimension { extent: extent as u32, limit, last: limit.saturating_sub(1), stride }
        }));
        if is_empty {
            return (spare, Span { bytes_before: 0, bytes: ty.element_bytes });
        }
        let span = view.span();
        let span = Span { bytes_before: (view.offset() - span.start) as u64, bytes: (span.end - span.start) as u64 };
        (first, span)
    }
}
