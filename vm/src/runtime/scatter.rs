//! Gives each worker a private, zeroed copy of the trees that a loop only adds into, such as a histogram or the grid
//! under a cloud of particles. No add then needs a lock. The launching thread adds into the trees themselves, and adds
//! the copies to them when the loop has ended.

use super::Address;
use crate::ScalarType;
use crate::bytecode::{AtomicOp, Inst, Slot, VerifiedTask};

/// Copies are kept between launches, outside the memory cap.
const MOST_BYTES: u64 = 8 << 20;

/// A task whose only atomics are adds into such trees.
pub(super) struct Scatter {
    targets: Vec<Target>,
    adds_per_iteration: u64,
}

struct Target {
    slot: usize,
    cell: ScalarType,
    words: usize,
}

/// One worker's copies, which are all zeros between loops.
#[derive(Default)]
pub(super) struct Copies {
    words: Vec<u64>,
    /// Empty unless the worker has taken part in the current loop.
    bases: Vec<Address>,
}

impl Scatter {
    pub fn of(task: &VerifiedTask) -> Option<Self> {
        // A view could show the loop a tree under another name, and a function could do anything.
        let has_views = task.slots().iter().any(|slot| matches!(slot, Slot::View(_)));
        let mut scatter = Self { targets: Vec::new(), adds_per_iteration: 0 };
        let mut read_or_stored = Vec::new();
        for inst in task.insts() {
            match inst {
                Inst::Call { .. } => return None,
                Inst::Load { access, .. } | Inst::Store { access, .. } => {
                    read_or_stored.push(task.access(*access).slot as usize)
                }
                Inst::Atomic { op, access, olds, values, .. } => {
                    let (slot, cell) = (task.access(*access).slot as usize, task.access(*access).cell);
                    let (AtomicOp::Add, [], 32.., Slot::Tree { bytes: bytes @ ..=MOST_BYTES }) =
                        (op, &olds[..], cell.bits(), &task.slots()[slot])
                    else {
                        return None;
                    };
                    match scatter.targets.iter().find(|target| target.slot == slot) {
                        Some(target) if target.cell != cell => return None,
                        Some(_) => {}
                        None => scatter.targets.push(Target { slot, cell, words: bytes.div_ceil(8) as usize }),
                    }
                    scatter.adds_per_iteration += values.len() as u64;
                }
                _ => {}
            }
        }
        let only_adds = scatter.targets.iter().all(|target| !read_or_stored.contains(&target.slot));
        (only_adds && !has_views && !scatter.targets.is_empty()).then_some(scatter)
    }

    /// Merging a word costs less than locking one add does.
    pub fn pays(&self, iterations: u64, threads: usize) -> bool {
        (self.words() * (threads - 1)) as u64 <= iterations.saturating_mul(self.adds_per_iteration)
    }

    fn words(&self) -> usize {
        self.targets.iter().map(|target| target.words).sum()
    }

    /// The table of addresses for a worker.
    pub fn redirect(&self, copies: &mut Copies, bases: &[Address]) -> *const *mut u8 {
        copies.words.resize(copies.words.len().max(self.words()), 0);
        bases.clone_into(&mut copies.bases);
        let mut next = copies.words.as_mut_ptr();
        for target in &self.targets {
            copies.bases[target.slot] = Address(next.cast());
            next = next.wrapping_add(target.words);
        }
        copies.bases.as_ptr().cast()
    }

    /// # Safety
    /// `bases` must be those of the launch for which the copies were made, and its threads must have stopped.
    pub unsafe fn merge(&self, copies: &mut Copies, bases: &[Address]) {
        for target in self.targets.iter().filter(|_| !copies.bases.is_empty()) {
            let (to, from) = (bases[target.slot].0, copies.bases[target.slot].0);
            // SAFETY: the copy has this many words, and only cells that lie in the slot have been added to.
            unsafe {
                match target.cell {
                    ScalarType::F32 => drain(to, from, 2 * target.words, |a: f32, b| a + b),
                    ScalarType::F64 => drain(to, from, target.words, |a: f64, b| a + b),
                    ScalarType::I32 | ScalarType::U32 => drain(to, from, 2 * target.words, u32::wrapping_add),
                    _ => drain(to, from, target.words, u64::wrapping_add),
                }
            }
        }
        copies.bases.clear();
    }
}

/// Skips the zeros, which leaves the tree's other fields alone, whatever their types.
///
/// # Safety
/// `from` must have `count` aligned cells, and `to` each of those that is not zero.
unsafe fn drain<T: Copy + Default + PartialEq>(to: *mut u8, from: *mut u8, count: usize, add: impl Fn(T, T) -> T) {
    for number in 0..count {
        // SAFETY: the caller vouches for both.
        unsafe {
            let amount = from.cast::<T>().add(number).replace(T::default());
            if amount != T::default() {
                let cell = to.cast::<T>().add(number);
                cell.write(add(cell.read(), amount));
            }
        }
    }
}
