//! Finds the counter of an innermost scalar loop, and the indices that follow it or do not change.
//!
//! Invariant: every form holds modulo 2^32 for any values of the registers, since checks are dropped by it.

use fajin_vm::bytecode::{Class, Inst, Op, Reg, Ty, VerifiedTask};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::address::accessed;
use super::analysis::Analysis;

const MOST_TERMS: usize = 3;

/// A sum of a constant and of what some registers hold at the start of an iteration, each with a sign.
#[derive(Clone, Default, PartialEq)]
pub struct Form {
    pub terms: SmallVec<[(Reg, i8); MOST_TERMS]>,
    pub constant: i32,
}

impl Form {
    fn of(reg: Reg) -> Self {
        Self { terms: [(reg, 1)].into_iter().collect(), constant: 0 }
    }

    fn plus(mut self, other: &Self, sign: i8) -> Option<Self> {
        self.terms.extend(other.terms.iter().map(|&(reg, own)| (reg, own * sign)));
        self.constant = self.constant.wrapping_add(other.constant.wrapping_mul(sign.into()));
        (self.terms.len() <= MOST_TERMS).then_some(self)
    }
}

/// One axis of the access at a position.
pub struct Index {
    pub position: u32,
    pub axis: usize,
    pub form: Form,
    /// What each iteration adds to it: -1, 0 or 1.
    pub step: i8,
}

pub struct Induction {
    pub counter: Reg,
    /// -1 or 1.
    pub step: i8,
    pub indices: Vec<Index>,
    /// If the loop's last instruction leaves unless the rising counter is below this, which does not change.
    pub end: Option<Form>,
}

/// What the registers that a loop writes hold, at one place in its body. `None` for one that has no form.
struct Forms<'a> {
    task: &'a VerifiedTask,
    written: FxHashMap<Reg, Option<Form>>,
}

impl Forms<'_> {
    fn of(&self, reg: Reg) -> Option<Form> {
        match (self.written.get(&reg), self.task.register(reg).class) {
            (Some(form), _) => form.clone(),
            (None, Class::Constant(word)) => Some(Form { constant: word as i32, ..Form::default() }),
            (None, _) => Some(Form::of(reg)),
        }
    }

    fn made_by(&self, inst: &Inst) -> Option<Form> {
        match *inst {
            Inst::Move { src, .. } if self.task.register(src).ty == Ty::I32 => self.of(src),
            Inst::Compute { op: Op::AddI32, ref args, .. } => self.of(args[0])?.plus(&self.of(args[1])?, 1),
            Inst::Compute { op: Op::SubI32, ref args, .. } => self.of(args[0])?.plus(&self.of(args[1])?, -1),
            _ => None,
        }
    }

    /// At the end of the body: what an iteration adds to a form in which nothing but the counter changes.
    fn step_of(&self, form: &Form, counter: Reg, step: i8) -> Option<i8> {
        let mut changing = form.terms.iter().filter(|(reg, _)| self.written.contains_key(reg));
        match (changing.next(), changing.next()) {
            (None, _) => Some(0),
            (Some(&(reg, sign)), None) if reg == counter => Some(sign * step),
            _ => None,
        }
    }
}

impl Induction {
    /// Of the `Loop` at `start`, whose body has only scalar code and no other loop. If it has several counters, this
    /// takes the one that most indices follow.
    pub fn of(task: &VerifiedTask, analysis: &Analysis, start: u32, body: &[Inst]) -> Option<Self> {
        let mut forms = Forms { task, written: FxHashMap::default() };
        let (mut indices, mut less, mut variables, mut depth) = (Vec::new(), FxHashMap::default(), Vec::new(), 0);
        for (position, inst) in (start + 1..).zip(body) {
            match inst {
                Inst::Block {} => depth += 1,
                Inst::End {} => depth -= 1,
                _ if let Some((access, regs)) = accessed(task, inst) => {
                    let axes = regs[..access.axes.len()].iter().enumerate();
                    indices.extend(axes.filter_map(|(axis, &reg)| Some((position, axis, forms.of(reg)?))));
                }
                Inst::Compute { op: Op::LtI32, dst, args } if !analysis.is_variable(*dst) => {
                    less.insert(*dst, forms.of(args[0]).zip(forms.of(args[1])));
                }
                _ => {}
            }
            let form = forms.made_by(inst);
            inst.each_write(|reg| {
                // A write in a block may be skipped. If it is the only one, so are all the reads.
                forms.written.insert(reg, form.clone().filter(|_| depth == 0 || !analysis.is_variable(reg)));
                variables.extend(Some(reg).filter(|&reg| analysis.is_variable(reg)));
            });
        }
        let last_test = match body.last()? {
            Inst::Guard { depth: 0, condition } => less.remove(condition).flatten(),
            _ => None,
        };
        let inductions = variables.into_iter().filter_map(|counter| {
            let next = forms.of(counter).filter(|next| next.terms == Form::of(counter).terms)?;
            let step = [-1, 1].into_iter().find(|&step| i32::from(step) == next.constant)?;
            let follows = |&(position, axis, ref form): &(_, _, Form)| {
                Some(Index { position, axis, step: forms.step_of(form, counter, step)?, form: form.clone() })
            };
            let is_end =
                |(low, high): &(Form, Form)| step == 1 && *low == next && forms.step_of(high, counter, 1) == Some(0);
            let end = last_test.clone().filter(is_end).map(|(_, end)| end);
            Some(Self { counter, step, indices: indices.iter().filter_map(follows).collect(), end })
        });
        inductions.max_by_key(|induction| (induction.indices.len(), induction.end.is_some()))
    }
}
