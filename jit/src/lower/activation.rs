//! Lowers `Activate`: a link that is active passes through, and only an inactive one calls the runtime.

use fajin_vm::bytecode::{Op, Reg, Ty};
use smallvec::smallvec;

use super::Lowering;
use super::values::Value;
use crate::target::{Question, Select, Test};

impl<S: Select + ?Sized> Lowering<'_, S> {
    pub(super) fn activate(&mut self, dst: Reg, link: Reg, mask: Option<Reg>) {
        let Some(mask) = mask else {
            let link = self.scalar(link);
            let is_inactive = Test::compare(Op::EqI64, link, self.int(0u32));
            let active = self.fork(&[is_inactive], |this| this.by_reference(None), |_| smallvec![link.into()]);
            return self.define(dst, Value::Scalar(active[0].low()));
        };
        let active = self.each_group(|this, group| {
            let (links, zero) = (this.vector(link, group), this.vector_constant(Ty::I64, 0u32));
            let is_active = this.vector_op(Op::NeI64, &[links, zero]);
            let any_inactive = Test::that(Question::AnyLaneOutside(this.vector(mask, group).low(), is_active.low()));
            this.fork(&[any_inactive], |this| this.by_reference(Some(group)), |_| smallvec![links])[0]
        });
        self.define(dst, active);
    }
}
