//! Hands an instruction to `execute_by_reference`: printing, failing, reporting, and ops too rare for native code.

use fajin_vm::ScalarType;
use fajin_vm::bytecode::{Class, Inst, Reg, Regs, Ty};

use super::Lowering;
use super::address::Site;
use super::cells::cell_of;
use super::values::Value;
use crate::mir::Parts;
use crate::target::{Address, Element, Question, Select, Test};

impl<'a, S: Select + ?Sized> Lowering<'a, S> {
    pub(super) fn inst(&self) -> &'a Inst {
        &self.task.insts()[self.position as usize]
    }

    /// The registers that the instruction reads and those that it writes.
    fn operands(&self) -> (Regs, Regs) {
        let (mut reads, mut writes) = (Regs::new(), Regs::new());
        self.inst().each_read(|reg| reads.push(reg));
        self.inst().each_write(|reg| writes.push(reg));
        (reads, writes)
    }

    fn fill_rows(&mut self, regs: &[Reg], group: usize) {
        for (number, &reg) in regs.iter().enumerate() {
            let (row, ty) = (self.row(number), self.ty(reg));
            if let Value::Vectors(groups) = self.values[reg.index()] {
                self.isa.store_vector(ty, row, groups[group]);
            } else {
                let scalar = self.scalar_in(reg, group);
                self.isa.store(cell_of(ty), row, scalar);
            }
        }
    }

    fn call(&mut self, rows: usize, is_varying: bool) {
        self.rows = self.rows.max(rows);
        self.name_activation();
        self.isa.call_reference(self.position, self.first_row as i32, if is_varying { self.isa.lanes() } else { 1 });
    }

    /// Runs the instruction for a group, or as a scalar one, and gives its results.
    pub(super) fn by_reference(&mut self, group: Option<usize>) -> Element {
        let (reads, writes) = self.operands();
        self.fill_rows(&reads, group.unwrap_or(0));
        self.call(reads.len() + writes.len(), group.is_some());
        let results = writes.iter().enumerate().map(|(number, &reg)| {
            let (row, ty) = (self.row(reads.len() + number), self.ty(reg));
            if group.is_some() { self.isa.load_vector(ty, row) } else { self.isa.load(cell_of(ty), row).into() }
        });
        results.collect()
    }

    pub(super) fn effect_by_reference(&mut self, mask: Option<Reg>) {
        match mask {
            Some(_) => self.groups().for_each(|group| drop(self.by_reference(Some(group)))),
            None => drop(self.by_reference(None)),
        }
    }

    pub(super) fn fail(&mut self, when: Reg) {
        let (test, mask) = (self.is_true(when), (self.class(when) == Class::Varying).then_some(when));
        self.rarely(test, |this| this.effect_by_reference(mask));
    }

    /// Reports an access whose indices are out of range, in the lanes of `strays` if it has a mask. Those lanes
    /// touch no memory, so running them by reference does nothing else. Only the first time in a run costs a call.
    pub(super) fn report(&mut self, site: Site<'_>, strays: Option<Parts>) {
        let flag = Address::frame((super::FIRST_FLAG + site.number) as i32);
        self.unless(Test::that(Question::ByteIsSet(flag.base, flag.offset)), |this| {
            let (reads, writes) = this.operands();
            this.fill_rows(site.indices, site.group);
            if let Some(strays) = strays {
                let row = this.row(reads.len() - 1);
                this.isa.store_vector(Ty::Bool, row, strays);
            }
            this.call(reads.len() + writes.len(), strays.is_some());
            let one = this.int(1u32);
            this.isa.store(ScalarType::U8, flag, one);
        });
    }
}
