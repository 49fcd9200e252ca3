//! Changes the tier of a program that is running.

use std::mem::take;

use fajin_vm::Tier;

use crate::{Interp, Result, bail};

impl Interp {
    pub fn switch_tier(&mut self, tier: Tier) -> Result<()> {
        if let (Tier::Jit, Err(reason)) = (tier, self.runtime.instruction_set()) {
            bail!(RuntimeError, "there can be no native code: {reason}");
        }
        if tier == Tier::Interpreter && self.runtime.config().tier != tier {
            // A task that has native code uses it on any tier.
            self.forget_instances();
            self.taichi.kernels.code = Default::default();
        }
        self.runtime.set_tier(tier);
        Ok(())
    }

    /// Works on a tier as if no kernel had been compiled. Then the earlier tier and the earlier code are back.
    pub fn afresh_on<T>(&mut self, tier: Tier, work: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let (earlier_tier, earlier_code) = (self.runtime.config().tier, take(&mut self.taichi.kernels.code));
        self.forget_instances();
        let outcome = self.switch_tier(tier).and_then(|()| work(self));
        self.forget_instances();
        self.taichi.kernels.code = earlier_code;
        self.runtime.set_tier(earlier_tier);
        outcome
    }
}
