//! Labels and branches, in code of any size that `b` can cross (128 MB).
//!
//! A conditional branch reaches only 1 MB. Backwards, the distance is known, and a long one skips over a `b`.
//! Forwards, it goes to a *stand-in* for its label. That is bound with the label if it comes soon enough, and
//! otherwise at the next *island*: a list of `b`s that the code jumps over.

use dynasmrt::{DynamicLabel, DynasmApi, DynasmLabelApi};

use super::Output;
use super::opcode::{Code, with_code};
use crate::mir::Label;

/// Of `b.cond`, `cbz` and a load from the pool.
pub const SHORT_REACH: usize = 1 << 20;
/// An island is no longer than the code since the last one, so the two together are well within reach.
const ISLAND_SPACING: usize = SHORT_REACH / 4;

/// What decides a branch, or a selection.
#[derive(Clone, Copy)]
pub enum Decider {
    Flags(Code),
    Zero { register: u8, wide: bool, is_zero: bool },
}

impl Decider {
    fn negated(self) -> Self {
        match self {
            Self::Flags(code) => Self::Flags(code.is(false)),
            Self::Zero { register, wide, is_zero } => Self::Zero { register, wide, is_zero: !is_zero },
        }
    }

    fn branch(self, out: &mut Output, target: DynamicLabel) {
        macro_rules! branch_on {
            ($code:ident) => { a64!(out; b.$code =>target) };
        }
        match self {
            Self::Flags(code) => with_code!(code, branch_on),
            Self::Zero { register, wide: false, is_zero: true } => a64!(out; cbz W(register), =>target),
            Self::Zero { register, wide: false, is_zero: false } => a64!(out; cbnz W(register), =>target),
            Self::Zero { register, wide: true, is_zero: true } => a64!(out; cbz X(register), =>target),
            Self::Zero { register, wide: true, is_zero: false } => a64!(out; cbnz X(register), =>target),
        }
    }
}

struct Target {
    label: DynamicLabel,
    bound_at: Option<usize>,
    stand_in: Option<DynamicLabel>,
}

#[derive(Default)]
pub struct Branches {
    targets: Vec<Target>,
    /// The labels that were given a stand-in since the last island.
    waiting: Vec<Label>,
    last_island: usize,
}

impl Branches {
    fn target(&mut self, out: &mut Output, label: Label) -> &mut Target {
        while self.targets.len() <= label.0 as usize {
            self.targets.push(Target { label: out.new_dynamic_label(), bound_at: None, stand_in: None });
        }
        &mut self.targets[label.0 as usize]
    }

    pub fn bind(&mut self, out: &mut Output, label: Label) {
        let target = self.target(out, label);
        target.bound_at = Some(out.offset().0);
        target.stand_in.take().into_iter().chain([target.label]).for_each(|label| out.dynamic_label(label));
    }

    pub fn jump(&mut self, out: &mut Output, label: Label) {
        let target = self.target(out, label).label;
        a64!(out; b =>target);
    }

    pub fn branch(&mut self, out: &mut Output, decider: Decider, label: Label) {
        let target = self.target(out, label);
        match (target.bound_at, target.stand_in) {
            (Some(at), _) if out.offset().0 - at < SHORT_REACH => decider.branch(out, target.label),
            (Some(_), _) => {
                let after = out.new_dynamic_label();
                decider.negated().branch(out, after);
                a64!(out; b =>target.label; =>after);
            }
            (None, Some(stand_in)) => decider.branch(out, stand_in),
            (None, None) => {
                let stand_in = *target.stand_in.insert(out.new_dynamic_label());
                decider.branch(out, stand_in);
                self.waiting.push(label);
            }
        }
    }

    /// Must be called every few instructions. An island changes no register and no flag.
    pub fn keep_in_reach(&mut self, out: &mut Output) {
        if out.offset().0 - self.last_island < ISLAND_SPACING {
            return;
        }
        let after = out.new_dynamic_label();
        a64!(out; b =>after);
        for label in self.waiting.drain(..) {
            let target = &mut self.targets[label.0 as usize];
            if let Some(stand_in) = target.stand_in.take() {
                a64!(out; =>stand_in; b =>target.label);
            }
        }
        out.dynamic_label(after);
        self.last_island = out.offset().0;
    }
}
