//! What the lowering wants to know about a task's registers before it meets them.
//!
//! Invariant: a range holds even for values that the bytecode leaves unspecified, since checks are dropped by it.

use fajin_vm::bytecode::{Class, Inst, Lifetime, Op, Reg, Register, Ty, VerifiedTask};
use smallvec::SmallVec;

/// The least and greatest value of an `i32`, in any lane, whether masked off or not.
type Range = (i64, i64);
const ANY: Range = (i32::MIN as i64, i32::MAX as i64);

pub struct Analysis {
    lifetimes: Vec<Option<Lifetime>>,
    ranges: Vec<Range>,
    is_read_as_scalar: Vec<bool>,
}

impl Analysis {
    pub fn new(task: &VerifiedTask) -> Self {
        let ranges = task.registers().iter().map(|register| match (register.class, register.ty) {
            (Class::Constant(word), Ty::I32) => (i64::from(word as i32), i64::from(word as i32)),
            _ => ANY,
        });
        let is_read_as_scalar = vec![false; task.registers().len()];
        let mut analysis = Self { lifetimes: task.lifetimes(), ranges: ranges.collect(), is_read_as_scalar };
        let is_varying = |reg: &Reg| task.register(*reg).class == Class::Varying;
        let is_clean = analysis.clean_booleans(task);
        for inst in task.insts() {
            if !matches!(inst, Inst::Compute { dst, .. } | Inst::Merge { dst, .. } if is_varying(dst)) {
                inst.each_read(|reg| analysis.is_read_as_scalar[reg.index()] = true);
            }
            if let Inst::Compute { op, dst, args } = inst
                && !analysis.is_variable(*dst)
                && !matches!(task.register(*dst).class, Class::Linear { .. })
            {
                let operand = |number: usize| args.get(number).map_or(ANY, |arg| analysis.ranges[arg.index()]);
                let (least, greatest) = match op {
                    Op::SelectI32 if is_varying(dst) && !is_clean[args[0].index()] => mixture(operand(1), operand(2)),
                    _ => range_of(*op, operand(0), operand(1), operand(2)),
                };
                if ANY.0 <= least && greatest <= ANY.1 {
                    analysis.ranges[dst.index()] = (least, greatest);
                }
            }
        }
        analysis
    }

    /// By register: whether each lane of a boolean is sure to have all its bits set or none. One that comes from
    /// `Declare`, the frame or the tape may have any, and vectors select bit by bit.
    fn clean_booleans(&self, task: &VerifiedTask) -> Vec<bool> {
        let is_constant = |register: &Register| matches!(register.class, Class::Constant(_));
        let mut is_clean = Vec::from_iter(task.registers().iter().map(is_constant));
        for inst in task.insts() {
            let is_fine = |reg: &Reg| task.register(*reg).ty != Ty::Bool || is_clean[reg.index()];
            let keeps_clean = match inst {
                Inst::Compute { args, .. } => args.iter().all(is_fine),
                Inst::Move { src, .. } => is_fine(src),
                _ => matches!(inst, Inst::Load { .. } | Inst::Lanes { .. }),
            };
            inst.each_write(|reg| is_clean[reg.index()] = keeps_clean && !self.is_variable(reg));
        }
        is_clean
    }

    /// Whether more than one instruction writes it.
    pub fn is_variable(&self, reg: Reg) -> bool {
        self.lifetimes[reg.index()].is_some_and(|lifetime| lifetime.writes > 1)
    }

    /// Whether a uniform register is only ever wanted in every lane of a vector.
    pub fn is_only_spread(&self, reg: Reg) -> bool {
        !self.is_read_as_scalar[reg.index()] && !self.is_variable(reg)
    }

    /// The sum or difference that defines a linear register, if it is of the index of `Lanes` and a constant.
    /// Then its lanes are quicker to derive from the index's than from its own base.
    pub fn offset_of_index(&self, task: &VerifiedTask, reg: Reg) -> Option<(Op, [Reg; 2])> {
        let only_write = |reg: Reg| {
            let lifetime = self.lifetimes[reg.index()].filter(|lifetime| lifetime.writes == 1)?;
            Some(&task.insts()[lifetime.first as usize])
        };
        let Inst::Compute { op: op @ (Op::AddI32 | Op::SubI32), args, .. } = only_write(reg)? else { return None };
        let is_constant = matches!(task.register(args[1]).class, Class::Constant(_));
        (is_constant && matches!(only_write(args[0])?, Inst::Lanes { .. })).then(|| (*op, [args[0], args[1]]))
    }

    /// Whether an index needs no check against this extent.
    pub fn is_below(&self, index: Reg, extent: u32) -> bool {
        let (least, greatest) = self.ranges[index.index()];
        least >= 0 && greatest < i64::from(extent)
    }

    /// The registers that were written before `position` and are needed after it.
    pub fn alive_at(&self, position: u32) -> impl Iterator<Item = Reg> {
        let is_alive = move |lifetime: Lifetime| lifetime.first < position && position <= lifetime.last;
        (0..).zip(&self.lifetimes).filter(move |(_, lifetime)| lifetime.is_some_and(is_alive)).map(|(reg, _)| Reg(reg))
    }
}

/// Whether the register of the `Declare` at `start` is sure to be written again before it is read.
pub fn is_assigned_before_use(task: &VerifiedTask, start: u32, reg: Reg) -> bool {
    const FURTHEST: usize = 400;
    // For each construct that has been opened since, whether it may be left before the write.
    let mut open = SmallVec::<[bool; 8]>::new();
    let mut is_unwritten = true;
    for (position, inst) in (start + 1..).zip(task.insts()[start as usize + 1..].iter().take(FURTHEST)) {
        let mut is_read = matches!(*inst, Inst::Declare { dst } if dst == reg);
        inst.each_read(|other| is_read |= other == reg);
        if is_read && is_unwritten {
            return false;
        }
        inst.each_write(|other| is_unwritten &= other != reg);
        match *inst {
            Inst::Block {} | Inst::Loop {} => open.push(false),
            Inst::Lanes { .. } => open.push(is_unwritten),
            Inst::Leave { depth } | Inst::Guard { depth, .. } => {
                open.iter_mut().nth_back(depth as usize).into_iter().for_each(|is_left| *is_left |= is_unwritten);
                is_unwritten &= matches!(inst, Inst::Guard { .. });
            }
            Inst::End {} => {
                let Some(is_left) = open.pop() else { return true };
                is_unwritten =
                    is_left || (is_unwritten && task.insts()[task.partner(position) as usize] != Inst::Loop {});
            }
            _ => {}
        }
        if !is_unwritten && !open.contains(&true) {
            return true;
        }
    }
    false
}

/// Of a value that takes each bit from one of two others.
fn mixture(a: Range, b: Range) -> Range {
    if a.0 < 0 || b.0 < 0 { ANY } else { (0, (a.1.max(b.1) as u64 + 1).next_power_of_two() as i64 - 1) }
}

/// A result that does not fit an `i32` means that nothing is known.
fn range_of(op: Op, a: Range, b: Range, c: Range) -> Range {
    match op {
        Op::AddI32 => (a.0 + b.0, a.1 + b.1),
        Op::SubI32 => (a.0 - b.1, a.1 - b.0),
        Op::MulI32 if a.0 >= 0 && b.0 >= 0 => (a.0 * b.0, a.1 * b.1),
        Op::MinI32 => (a.0.min(b.0), a.1.min(b.1)),
        Op::MaxI32 => (a.0.max(b.0), a.1.max(b.1)),
        Op::AndI32 | Op::MinU32 if b.0 >= 0 => (0, b.1),
        Op::AndI32 | Op::MinU32 if a.0 >= 0 => (0, a.1),
        Op::ShrU32 if b.0 == b.1 && (1..32).contains(&b.0) => (0, i64::from(u32::MAX) >> b.0),
        Op::SelectI32 => (b.0.min(c.0), b.1.max(c.1)),
        _ => ANY,
    }
}
