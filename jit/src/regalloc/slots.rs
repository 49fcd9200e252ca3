//! Stack slots for spilled values. Values whose intervals do not meet share one.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::liveness::Interval;
use crate::mir::{Bank, VReg};

pub struct Slots {
    offsets: Vec<Option<u32>>,
    /// Each bank's slots, as the position until which they are taken and their offset.
    taken: [BinaryHeap<Reverse<(u32, u32)>>; Bank::ALL.len()],
    frame_bytes: u32,
}

impl Slots {
    pub fn new(vregs: usize, frame_bytes: u32) -> Self {
        Self { offsets: vec![None; vregs], taken: Default::default(), frame_bytes }
    }

    pub fn of(&mut self, vreg: VReg, bank: Bank, bytes: u32, interval: Interval) -> u32 {
        *self.offsets[vreg.index()].get_or_insert_with(|| {
            let taken = &mut self.taken[bank as usize];
            let offset = match taken.peek() {
                Some(&Reverse((until, offset))) if until < interval.start => {
                    taken.pop();
                    offset
                }
                _ => {
                    self.frame_bytes = self.frame_bytes.next_multiple_of(bytes) + bytes;
                    self.frame_bytes - bytes
                }
            };
            taken.push(Reverse((interval.end, offset)));
            offset
        })
    }

    pub fn frame_bytes(&self) -> u32 {
        self.frame_bytes
    }
}
