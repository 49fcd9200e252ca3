//! Visits what is active in a tree, in the order of its digits. A walk takes no lock and allocates nothing, and the
//! visitor may deactivate what it is given.

use std::convert::Infallible;
use std::sync::atomic::Ordering;

use super::arena::Place;
use super::memory::try_reserve;
use super::path::Position;
use super::{Arena, GateKind, Leaf, StorageError};

/// It is given the digits that lead to a block, and its address. An error ends the walk.
type VisitBlock<'a, E> = &'a mut dyn FnMut(&[u32], *mut u8) -> Result<(), E>;

impl Arena {
    /// Appends the digits that lead to each active block of a type, and gives the count of blocks.
    pub fn list(&self, block: u32, digits: &mut Vec<u32>) -> Result<usize, StorageError> {
        let (blocks, width) = (self.blocks.lock(), self.layout.blocks[block as usize].extents.len());
        let (length, mut count) = (digits.len() + blocks.pools[block as usize].active_count() * width, 0);
        try_reserve(digits, length, length / 4)
            .ok_or(StorageError::OutOfMemory(size_of::<u32>() as u128 * length as u128))?;
        self.each_active_block(block, |position, _| {
            digits.extend(position.iter().copied());
            count += 1;
        });
        Ok(count)
    }

    pub(super) fn each_active_block(&self, block: u32, mut visit: impl FnMut(&[u32], *mut u8)) {
        let Ok(()) = self.try_each_active_block::<Infallible>(block, &mut |digits, address| {
            visit(digits, address);
            Ok(())
        });
    }

    pub(super) fn try_each_active_block<E>(&self, block: u32, visit: VisitBlock<'_, E>) -> Result<(), E> {
        let path = &*self.layout.nodes[self.layout.owners[block as usize].node.index()].path;
        let mut position = Position::from_elem(0, path.digits.len());
        self.each_block_below(path, 0, Place { block: self.base(), digits: 0 }, &mut position, visit)
    }

    /// `place` is the active block that the gates before `first` lead to.
    fn each_block_below<E>(
        &self,
        path: &Leaf,
        first: usize,
        place: Place,
        position: &mut [u32],
        visit: VisitBlock<'_, E>,
    ) -> Result<(), E> {
        let Some(gate) = path.gates.get(first) else { return visit(position, place.block) };
        let GateKind::Link { block } = gate.kind else {
            return self.each_block_below(path, first + 1, place, position, visit);
        };
        // SAFETY: the path has led to the block that holds this gate.
        let (links, directory) = unsafe { self.links(place.block, block) };
        // A list may have kept chunks beyond its end.
        let count = path.length_of_chunks(first).map_or(links.len(), |length| {
            let chunks = &self.layout.nodes[self.layout.owners[block as usize].node.index() + 1].path;
            (self.read_gate(path, length, position) as usize).div_ceil(chunks.digits[gate.digits].extent as usize)
        });
        let (digits, mut previous) = (place.digits..gate.digits, 0);
        position[digits.clone()].fill(0);
        for number in directory.active_in(0..count) {
            advance(path, &mut position[..digits.end], number - std::mem::replace(&mut previous, number));
            if let link @ 1.. = links[number].load(Ordering::Acquire) {
                let place = Place { block: self.follow(link), digits: gate.digits };
                self.each_block_below(path, first + 1, place, position, visit)?;
            }
        }
        Ok(())
    }

    /// Visits the position of every active cell of a path.
    pub(super) fn each_active(&self, path: &Leaf, mut visit: impl FnMut(&[u32])) {
        let Ok(()) = self.try_each_active::<Infallible>(path, |position| {
            visit(position);
            Ok(())
        });
    }

    pub(super) fn try_each_active<E>(
        &self,
        path: &Leaf,
        mut visit: impl FnMut(&[u32]) -> Result<(), E>,
    ) -> Result<(), E> {
        let (block, width) = path.last_block();
        let cells: usize = path.digits[width..].iter().map(|digit| digit.extent as usize).product();
        let mut position = Position::from_elem(0, path.digits.len());
        self.try_each_active_block(block, &mut |digits, _| {
            position.fill(0);
            position[..width].copy_from_slice(digits);
            for cell in 0..cells {
                advance(path, &mut position, cell.min(1));
                if self.is_open(path, &position) {
                    visit(&position)?;
                }
            }
            Ok(())
        })
    }
}

/// Adds to the number that the first digits of a path spell.
fn advance(path: &Leaf, position: &mut [u32], mut carry: usize) {
    for (value, digit) in position.iter_mut().zip(&path.digits).rev() {
        let (sum, extent) = (*value as usize + carry, digit.extent as usize);
        if sum < extent {
            return *value = sum as u32;
        }
        (carry, *value) = (sum / extent, (sum % extent) as u32);
    }
}
