//! The tables through which one launch reaches its arguments and its memory.
//! Each slot is checked against what it is given here; the verifier did the rest.

use std::ops::Range;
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

/// A host's buffer.
#[derive(Clone, Copy)]
pub struct Lent<'a> {
    /// The cell whose indices are all zero.
    pub first: *mut u8,
    /// The extent of each, and its stride in bytes.
    pub axes: &'a [(usize, isize)],
    pub is_writable: bool,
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
    /// For each view, its slot and the number of its first dimension.
    views: Vec<(usize, usize)>,
}

impl Bindings {
    pub fn bind(&mut self, kernel: &LoadedKernel, arguments: Arguments<'_>, random_key: u64) -> Result<(), Fault> {
        self.release();
        self.frame.resize(kernel.bytecode().frame_words(), 0);
        self.scratch.resize(kernel.scratch_words, 0);
        self.bind_scalars(kernel, arguments.scalars, random_key)?;
        self.bind_memory(kernel.bytecode().slots(), arguments).inspect_err(|_| self.release())
    }

    /// Starts another launch of the kernel that is bound, on the same memory.
    #[inline]
    pub fn bind_scalars(&mut self, kernel: &LoadedKernel, scalars: &[Scalar], random_key: u64) -> Result<(), Fault> {
        if !scalars.iter().map(|argument| argument.ty()).eq(kernel.bytecode().parameters().iter().copied()) {
            return Err(Fault::Mismatch);
        }
        self.frame.fill(0);
        self.scratch.fill(0);
        self.frame[RANDOM_KEY_WORD as usize] = random_key;
        let words = &mut self.frame[FIRST_ARGUMENT_WORD as usize..];
        words.iter_mut().zip(scalars).for_each(|(word, argument)| *word = argument.word());
        Ok(())
    }

    fn bind_memory(&mut self, slots: &[Slot], arguments: Arguments<'_>) -> Result<(), Fault> {
        self.dimensions.clear();
        self.bases.clear();
        self.spans.clear();
        let (mut trees, mut views) = (arguments.trees.iter().enumerate(), arguments.views.iter());
        let mut scratch = self.scratch.as_mut_ptr();
        for (number, slot) in slots.iter().enumerate() {
            let (base, span, arena) = match slot {
                Slot::Scratch { .. } => (scratch.cast(), Span::default(), None),
                Slot::View(ty) => {
                    let view = views.next().filter(|view| ty.accepts(view)).ok_or(Fault::Mismatch)?;
                    let arena = view.tree().pin().ok_or(Fault::DestroyedView)?;
                    if ty.is_written {
                        arena.note_write();
                    }
                    self.views.push((number, self.dimensions.len()));
                    let (base, span) = self.describe(view, ty, arena.at(view.offset() as isize), scratch.cast());
                    (base, span, Some(arena))
                }
                Slot::Tree { .. } | Slot::Sparse(_) => {
                    let (number, tree) =
                        trees.next().filter(|(_, tree)| tree.slot().can_serve_as(slot)).ok_or(Fault::Mismatch)?;
                    let arena = tree.pin().ok_or(Fault::Destroyed { tree: number })?;
                    (arena.at(0), Span::default(), Some(arena))
                }
            };
            scratch = scratch.wrapping_add(slot.scratch_words());
            self.bases.push(Address(base));
            self.spans.push(span);
            self.arenas.push(arena);
        }
        Ok(())
    }

    /// Lets go of the memory of the latest launch.
    #[inline]
    pub fn release(&mut self) {
        self.arenas.clear();
        self.views.clear();
    }

    /// Gives a view of the bound kernel other memory, of the same elements, and gives its addresses. It takes only what
    /// is plain: cells that exist, rise in address and span less than 4 GiB. After `None` the kernel must be bound again.
    #[inline]
    pub fn repoint(&mut self, slots: &[Slot], view: usize, buffer: Lent<'_>) -> Option<Range<usize>> {
        let &(slot, first) = self.views.get(view)?;
        let Slot::View(ty) = &slots[slot] else { return None };
        let (mut bytes, mut bits) = (ty.element_bytes, buffer.first.expose_provenance() as u64);
        let axes = buffer.axes.get(..ty.strides.len())?.iter().zip(&ty.strides);
        for ((&(extent, given), &fixed), dimension) in axes.zip(&mut self.dimensions[first..]) {
            let stride = if extent > 1 { given as u64 } else { fixed };
            let is_plain = (1..=i32::MAX as usize).contains(&extent)
                & (extent == 1 || (1..=u32::MAX.into()).contains(&stride))
                & (fixed == 0 || stride == fixed)
                & (bytes <= u32::MAX.into());
            is_plain.then_some(())?;
            (bytes, bits) = (bytes + (extent as u64 - 1) * stride, bits | stride);
            let extent = extent as u32;
            *dimension = Dimension { extent, limit: extent, last: extent - 1, stride: stride as i64 };
        }
        (self.bases[slot], self.spans[slot]) = (Address(buffer.first), Span { bytes_before: 0, bytes });
        let fits =
            bytes <= u32::MAX.into() && bits & (ty.cell_bytes - 1) == 0 && (buffer.is_writable || !ty.is_written);
        fits.then(|| buffer.first.addr()..buffer.first.addr().saturating_add(bytes as usize))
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
