//! The memory of arrays that have just been freed, kept for the next. Fresh pages would take longer to fault in than
//! most work on them does.

use parking_lot::Mutex;

use super::Memory;
use super::memory::MAP_FROM;

const MOST_BYTES: usize = 32 << 20;
const MOST_BLOCKS: usize = 16;

/// The oldest comes first. They are outside the memory cap, and so at most a sixteenth of it.
pub(super) struct Spares {
    blocks: Mutex<Vec<Memory>>,
    most_bytes: usize,
}

impl Default for Spares {
    fn default() -> Self {
        Self::under(None)
    }
}

impl Spares {
    pub fn under(cap: Option<u64>) -> Self {
        Self { blocks: Mutex::default(), most_bytes: cap.map_or(MOST_BYTES, |cap| MOST_BYTES.min(cap as usize / 16)) }
    }

    /// Unless it `is_zeroed`, it may hold the cells of an earlier array.
    pub fn take(&self, bytes: usize, is_zeroed: bool) -> Option<Memory> {
        if !(MAP_FROM..=self.most_bytes).contains(&bytes) {
            return Memory::zeroed(bytes, true);
        }
        // Arrays of nearly one size can then stand in for each other.
        let room = bytes.next_multiple_of(1 << (bytes.ilog2() - 3));
        let mut blocks = self.blocks.lock();
        let Some(found) = blocks.iter().rposition(|block| block.room() == room) else {
            return Memory::zeroed(room, true).map(|block| block.with_len(bytes));
        };
        let block = blocks.remove(found).with_len(bytes);
        if is_zeroed {
            // SAFETY: the block owns this many bytes.
            unsafe { block.base().write_bytes(0, bytes) };
        }
        Some(block)
    }

    pub fn keep(&self, block: Memory) {
        if (MAP_FROM..=self.most_bytes).contains(&block.room()) {
            let mut blocks = self.blocks.lock();
            blocks.push(block);
            while blocks.len() > MOST_BLOCKS || blocks.iter().map(Memory::room).sum::<usize>() > self.most_bytes {
                blocks.remove(0);
            }
        }
    }
}
