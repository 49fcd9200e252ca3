//! A whole tree as it lies in memory, but with no addresses.
//!
//! The blocks come in the order of a walk from the root. Restoring copies into the blocks that are still active, so only
//! those that have come or gone since cost more than their copy.

use std::ops::Range;
use std::slice::Iter;
use std::sync::Arc;
use std::sync::atomic::Ordering::{Relaxed, Release};

use super::Blueprint;
use crate::bytecode::Slot;
use crate::storage::editor::Editor;
use crate::storage::memory::try_reserve;
use crate::storage::pool::Blocks;
use crate::storage::{Arena, Budget, StorageError, Tree};

/// Ends the numbers of one array of links.
const END: usize = usize::MAX;

/// It keeps its memory from one save to the next.
#[derive(Default)]
pub struct Image {
    /// None until a save has worked.
    blueprint: Option<Blueprint>,
    /// Of each block: its lengths, flags and cells.
    cells: Vec<u8>,
    /// For each array of links, the numbers of the active ones. Each is followed by those of the block that it leads to.
    numbers: Vec<usize>,
    /// By block type.
    counts: Vec<usize>,
}

impl Arena {
    /// The bytes of a block that are neither links nor directories.
    #[inline]
    fn cell_bytes(&self, block: u32) -> Range<usize> {
        let block = &self.layout.blocks[block as usize];
        match self.layout.slot {
            Slot::Sparse(_) => block.writable_from as usize..block.bytes as usize,
            _ => 0..self.root_bytes(),
        }
    }
}

impl Image {
    pub fn of(tree: &Tree) -> Result<Self, StorageError> {
        let mut image = Self::default();
        image.save(tree).map(|()| image)
    }

    /// How many bytes of cells it can hold without allocating.
    pub fn room(&self) -> usize {
        self.cells.capacity()
    }

    pub fn save(&mut self, tree: &Tree) -> Result<(), StorageError> {
        self.blueprint = None;
        tree.with_arena(|arena| {
            let blocks = arena.blocks.lock();
            self.counts.clear();
            self.counts.extend([1].into_iter().chain(blocks.pools[1..].iter().map(|pool| pool.active_count())));
            let (mut bytes, mut numbers) = (0, 0);
            for ((ty, block), count) in (0..).zip(&*arena.layout.blocks).zip(&self.counts) {
                bytes += count * arena.cell_bytes(ty).len();
                numbers += count * (usize::from(ty > 0) + block.links.len());
            }
            self.cells.clear();
            self.numbers.clear();
            // The blocks of a sparse tree come and go, and a few more should not mean another allocation.
            try_reserve(&mut self.cells, bytes, (bytes - arena.cell_bytes(0).len()) / 4)
                .and_then(|()| try_reserve(&mut self.numbers, numbers, numbers / 4))
                .ok_or(StorageError::OutOfMemory(bytes as u128))?;
            if bytes > 0 {
                // SAFETY: the base is the root, and the lock is held.
                unsafe { self.save_block(arena, arena.base(), 0) };
            }
            Ok(())
        })?;
        self.blueprint = Some(tree.blueprint());
        Ok(())
    }

    /// # Safety
    /// `block` must be an active block of this type, and the arena's lock must be held.
    unsafe fn save_block(&mut self, arena: &Arena, block: *mut u8, ty: u32) {
        // SAFETY: the callers give a block and the range of its own type.
        let cells = |block: *mut u8, bytes: &Range<usize>| unsafe {
            std::slice::from_raw_parts(block.add(bytes.start), bytes.len())
        };
        self.cells.extend_from_slice(cells(block, &arena.cell_bytes(ty)));
        for below in arena.layout.blocks[ty as usize].links.iter().map(|links| links.block) {
            let (is_last, bytes) = (arena.layout.blocks[below as usize].links.is_empty(), arena.cell_bytes(below));
            // SAFETY: the layout says that blocks of this type have such links.
            let (links, directory) = unsafe { arena.links(block, below) };
            for number in directory.active_in(0..END) {
                self.numbers.push(number);
                let block = arena.follow(links[number].load(Relaxed));
                if is_last {
                    self.cells.extend_from_slice(cells(block, &bytes));
                } else {
                    // SAFETY: under the lock, a link that is in its directory is active.
                    unsafe { self.save_block(arena, block, below) };
                }
            }
            self.numbers.push(END);
        }
    }

    /// Allocates what [`Self::restore`] will need, and changes nothing that a program can see.
    pub fn prepare(&self, tree: &Tree) -> Result<(), StorageError> {
        assert!(self.blueprint.as_ref() == Some(&tree.blueprint()), "the image is of another tree");
        tree.with_arena(|arena| {
            arena.recycle();
            let mut blocks = arena.blocks.lock();
            self.counts.iter().enumerate().skip(1).try_for_each(|(ty, &count)| {
                blocks.provide(ty, count, arena.layout.owners[ty].whole_bytes, arena.base().addr())
            })
        })
    }

    /// The tree must have the blueprint of the one that was saved. If this fails, the tree is as it was.
    pub fn restore(&self, tree: &Tree) -> Result<(), StorageError> {
        self.prepare(tree)?;
        tree.with_arena(|arena| {
            if self.cells.is_empty() {
                return Ok(());
            }
            // SAFETY: the base is the root, and `prepare` has checked that the numbers are of this layout.
            unsafe { prune(arena, &mut arena.edit(), Some(arena.base()), 0, &mut self.numbers.iter()) };
            arena.recycle();
            let (blocks, numbers) = (&mut *arena.blocks.lock(), self.numbers.iter());
            // SAFETY: as above.
            unsafe { Filler { arena, blocks, cells: &self.cells, numbers }.fill(arena.base(), 0) }
        })
    }

    /// A new tree that holds it.
    pub fn to_tree(&self, budget: &Arc<Budget>) -> Result<Arc<Tree>, StorageError> {
        let tree = self.blueprint.as_ref().expect("the image has been saved").allocate(budget)?;
        self.restore(&tree).map(|()| tree)
    }
}

/// Retires the blocks that the image does not have. With no `block` it only passes over that block's numbers.
///
/// # Safety
/// `block` must be an active block of this type, and `numbers` must start with those of such a block.
unsafe fn prune(
    arena: &Arena,
    editor: &mut Editor<'_>,
    block: Option<*mut u8>,
    ty: u32,
    numbers: &mut Iter<'_, usize>,
) {
    for below in arena.layout.blocks[ty as usize].links.iter().map(|links| links.block) {
        let is_last = arena.layout.blocks[below as usize].links.is_empty();
        // SAFETY: the layout says that blocks of this type have such links.
        let present = block.map(|block| (block, unsafe { arena.links(block, below) }));
        let mut unvisited = 0;
        while let Some(&number) = numbers.next() {
            if let Some((block, (_, directory))) = present.filter(|_| unvisited < number)
                && let Some(first) = directory.active_in(unvisited..number).next()
            {
                // SAFETY: as above.
                unsafe { editor.retire(block, below, first..number) };
            }
            if number == END {
                break;
            }
            unvisited = number + 1;
            if !is_last {
                let link = present.map_or(0, |(_, (links, _))| links[number].load(Relaxed));
                // SAFETY: a link that is not zero is active, and its block's numbers come next.
                unsafe { prune(arena, editor, (link != 0).then(|| arena.follow(link)), below, numbers) };
            }
        }
    }
}

/// Copies an image into an arena, and activates the blocks that are missing.
struct Filler<'a> {
    arena: &'a Arena,
    blocks: &'a mut Blocks,
    cells: &'a [u8],
    numbers: Iter<'a, usize>,
}

impl Filler<'_> {
    /// # Safety
    /// `block` must be active, and have these bytes.
    #[inline]
    unsafe fn copy(&mut self, block: *mut u8, bytes: &Range<usize>) {
        let (own, rest) = self.cells.split_at(bytes.len());
        // SAFETY: the caller vouches for the block, and the image is no part of the arena.
        unsafe { block.add(bytes.start).copy_from_nonoverlapping(own.as_ptr(), own.len()) };
        self.cells = rest;
    }

    /// # Safety
    /// As for [`prune`].
    unsafe fn fill(&mut self, block: *mut u8, ty: u32) -> Result<(), StorageError> {
        let (arena, layout) = (self.arena, &*self.arena.layout);
        // SAFETY: the bytes are those of the block's type.
        unsafe { self.copy(block, &arena.cell_bytes(ty)) };
        for below in layout.blocks[ty as usize].links.iter().map(|links| links.block) {
            let (is_last, bytes) = (layout.blocks[below as usize].links.is_empty(), arena.cell_bytes(below));
            // SAFETY: the layout says that blocks of this type have such links.
            let (links, directory) = unsafe { arena.links(block, below) };
            while let Some(&number) = self.numbers.next().filter(|&&number| number != END) {
                let mut link = links[number].load(Relaxed);
                if link == 0 {
                    let whole_bytes = layout.owners[below as usize].whole_bytes;
                    link = self.blocks.take(below as usize, whole_bytes, arena.base().addr())?;
                    links[number].store(link, Release);
                    directory.set(number, true);
                }
                // SAFETY: the link is active and leads to a block of that type, whose numbers come next.
                unsafe {
                    if is_last { self.copy(arena.follow(link), &bytes) } else { self.fill(arena.follow(link), below)? }
                }
            }
        }
        Ok(())
    }
}
