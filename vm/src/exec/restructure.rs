//! Runs `Activate` and `Deactivate` for a whole batch, whose lanes then share one taking of the arena's lock.

use std::ops::Range;

use smallvec::SmallVec;

use super::reference::Row;
use super::{Context, Exit, Fault};
use crate::bytecode::{Inst, Reg};
use crate::storage::NodeId;

impl Context<'_> {
    /// # Safety
    /// As for [`Context::execute`].
    pub(super) unsafe fn restructure(
        &mut self,
        inst: &Inst,
        lanes: Range<usize>,
        mut locate: impl FnMut(Reg) -> *mut u8,
    ) -> Exit {
        let (task, arenas) = (self.task, self.arenas);
        let mut row = |reg| Row { register: task.register(reg), address: locate(reg) };
        let mut rows: SmallVec<[Row; 12]> = SmallVec::new();
        inst.each_read(|reg| rows.push(row(reg)));
        let mask = inst.mask().and_then(|_| rows.pop());
        // SAFETY: the caller vouches for every row, here and below.
        let is_active = |lane| mask.as_ref().is_none_or(|mask| (unsafe { mask.read(lane) } as i32) < 0);
        let mut numbers = SmallVec::<[u32; 12]>::from_elem(0, rows.len());
        let read = |rows: &[Row], lane, numbers: &mut [u32]| {
            // SAFETY: as above.
            rows.iter().zip(numbers).for_each(|(row, number)| *number = unsafe { row.read(lane) } as u32)
        };
        match *inst {
            Inst::Activate { slot, block, site, dst, .. } => {
                let (dst, (links, digits)) = (row(dst), rows.split_last().expect("it reads a link"));
                let mut editor = arenas[slot as usize].as_ref().expect("a slot with links has an arena").edit();
                for lane in lanes {
                    // SAFETY: as above.
                    let mut link = unsafe { links.read(lane) };
                    if link == 0 && is_active(lane) {
                        read(digits, lane, &mut numbers);
                        match editor.activate(block, &numbers[..digits.len()]) {
                            Ok(active) => link = active,
                            Err(error) => return self.fail(Fault::Storage { site, error }),
                        }
                    }
                    // SAFETY: as above.
                    unsafe { dst.write(lane, link) };
                }
            }
            Inst::Deactivate { node, access, .. } => {
                let access = task.access(access);
                let arena = arenas[access.slot as usize].as_ref();
                let mut editor = arena.map(|arena| arena.edit());
                for lane in lanes.filter(|&lane| is_active(lane)) {
                    read(&rows, lane, &mut numbers);
                    let index = &numbers[..access.axes.len()];
                    match (&mut editor, self.locate(access, index.iter().copied())) {
                        (Some(editor), Some(_)) => editor.deactivate(NodeId(node), index),
                        _ if self.stray(access, index.iter().copied()) == Exit::Stopped => return Exit::Stopped,
                        _ => {}
                    }
                }
                drop(editor);
                arena.filter(|_| !self.in_parallel_loop).inspect(|arena| arena.recycle());
            }
            _ => unreachable!("`{}` changes no tree", inst.name()),
        }
        Exit::Finished
    }
}
