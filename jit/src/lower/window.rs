//! Reaches some of the cells of neighbouring elements, as `position[i].x` does, by moving the elements whole.

use fajin_vm::bytecode::Inst;

use super::Lowering;
use super::address::{Progression, Site, displace};
use super::cells::raw;
use crate::mir::{Parts, VReg};
use crate::target::{Address, Element, Run, Select};

/// Each cell that is not wanted costs about as much as an eighth of the lanes would, taken one by one.
const CELLS_FOR_EACH_WANTED: usize = 8;

/// All the cells from one lane's element up to the next lane's.
#[derive(Clone, Copy)]
pub struct Window {
    run: Run,
    offset: u64,
}

impl Window {
    fn place_of(self, component: u64) -> usize {
        (component - self.offset) as usize / self.run.cell.size()
    }
}

impl<S: Select + ?Sized> Lowering<'_, S> {
    /// `None` if the access has no gaps, or if the target cannot take it in this way.
    pub(super) fn window(&self, site: Site<'_>, progression: Progression, masked: bool) -> Option<Window> {
        let (components, size, step) = (&site.access.components, site.access.cell.size(), progression.step);
        let run = Run { cell: raw(site.access.cell), count: step / size, padded: false };
        let (first, last) = (*components.iter().min()?, *components.iter().max()?);
        // A read must not go past the last element's room. A write touches nothing but its own cells.
        let offset = match self.inst() {
            Inst::Store { .. } => first,
            _ => {
                first.min(self.task.room_of_element(site.access).checked_sub(step as u64)? / size as u64 * size as u64)
            }
        };
        let pays = (components.len() + 1..=CELLS_FOR_EACH_WANTED * components.len() + 1).contains(&run.count);
        let is_possible =
            self.isa.can_pack(run, masked) && (self.isa.masks_are_cheap() || matches!(self.inst(), Inst::Load { .. }));
        (pays && is_possible && step % size == 0 && last - offset < step as u64).then_some(Window { run, offset })
    }

    pub(super) fn load_window(
        &mut self,
        site: Site<'_>,
        window: Window,
        start: Address,
        mask: Option<VReg>,
    ) -> Element {
        let start = displace(self.isa, start, window.offset);
        let cells = self.isa.load_packed(window.run, start, mask);
        site.access.components.iter().map(|&component| cells[window.place_of(component)]).collect()
    }

    pub(super) fn store_window(
        &mut self,
        site: Site<'_>,
        window: Window,
        start: Address,
        values: &[Parts],
        mask: Option<VReg>,
    ) {
        let mut cells = Element::from_elem(Parts::NONE, window.run.count);
        for (&component, &value) in site.access.components.iter().zip(values) {
            cells[window.place_of(component)] = self.encode_vector(site.access.cell, value);
        }
        let start = displace(self.isa, start, window.offset);
        self.isa.store_packed(window.run, start, &cells, mask);
    }
}
