//! Reaches elements whose indices all step steadily from lane to lane, as those of a skewed sweep or of `x[n - i]` do.
//! They lie at fixed distances, so the lanes need no addresses of their own, and only the two ends need a check.

use fajin_vm::bytecode::Reg;
use smallvec::SmallVec;

use super::Lowering;
use super::address::{Diagonal, Site};
use crate::target::{Address, Element, Select, Test};

impl Diagonal {
    /// `lowest` is the address of the first lane or of the last.
    fn lane(self, lowest: Address, lane: usize, lanes: usize) -> Address {
        lowest.plus(self.distance * if self.is_falling { lanes - 1 - lane } else { lane })
    }
}

impl<S: Select + ?Sized> Lowering<'_, S> {
    pub(super) fn load_diagonal(&mut self, site: Site<'_>, diagonal: Diagonal) -> Element {
        let ((lowest, strays), lanes) = (self.diagonal_start(site, diagonal), self.isa.lanes());
        self.fork(
            &strays,
            |this| this.gather(site),
            |this| {
                this.load_each_run(site, lowest, |isa, run, lowest| {
                    isa.load_lanes(run, &mut |_, lane| diagonal.lane(lowest, lane, lanes))
                })
            },
        )
    }

    /// For elements that share no cell.
    pub(super) fn store_diagonal(&mut self, site: Site<'_>, mask: Reg, diagonal: Diagonal, regs: &[Reg]) -> Element {
        let ((lowest, strays), lanes) = (self.diagonal_start(site, diagonal), self.isa.lanes());
        let tests: SmallVec<[Test; 4]> = strays.into_iter().chain([self.is_partial(mask, site.group)]).collect();
        self.fork(
            &tests,
            |this| this.write_lanes(site, regs, false, None),
            |this| {
                let values: Element = regs.iter().map(|&reg| this.vector(reg, site.group)).collect();
                this.store_each_run(site, lowest, &values, |this, run, lowest, bits| {
                    this.isa.store_lanes(run, &mut |_, lane| diagonal.lane(lowest, lane, lanes), bits)
                });
                Element::new()
            },
        )
    }
}
