//! Measures how much the generated kernels do, since kernels that do nothing always agree.

use std::collections::BTreeSet;
use std::fmt;

use fajin_vm::bytecode::{Class, Inst, Op, Verified};

use crate::world::Trace;

/// The instructions besides ops that run either once or for each lane.
const IN_BOTH_FORMS: &[&str] = &[
    "move",
    "declare",
    "load",
    "store",
    "atomic",
    "activate",
    "deactivate",
    "reduce",
    "keep",
    "recall",
    "print",
    "call",
    "fail",
    "guard",
];
const ONLY_SCALAR: &[&str] = &["get", "extent", "set", "chunk", "block", "loop", "end", "leave"];
const ONLY_VECTOR: &[&str] = &["merge", "lanes", "fold", "find", "rank", "greatest"];

#[derive(Default)]
pub struct Census {
    pub compared: u64,
    /// Not run on any tier, and not among those compared.
    pub too_long: u64,
    pub faulted: u64,
    /// They print nothing, change no cell and return only zeros.
    pub idle: u64,
    /// Those that made a float, and those of them whose floats are all NaN.
    pub with_floats: u64,
    pub only_nan: u64,
    pub values: u64,
    /// The names of ops and instructions, with whether they were in vector form.
    compiled: BTreeSet<(&'static str, bool)>,
}

impl Census {
    pub(crate) fn count(&mut self, before: &[Trace], after: Option<&[Trace]>) {
        self.compared += 1;
        let Some((memory, output)) = after.map(|after| after.split_at(before.len())) else {
            self.faulted += 1;
            return;
        };
        let cells = memory.iter().zip(before).flat_map(|(after, before)| after.values.iter().zip(&before.values));
        let changed = cells.filter(|(after, before)| after != before).map(|(after, _)| after);
        let made: Vec<_> =
            changed.chain(output.iter().flat_map(|trace| &trace.values).filter(|value| value.word() != 0)).collect();
        let floats = || made.iter().filter(|value| value.ty().is_float());
        let has_floats = floats().next().is_some();
        self.values += made.len() as u64;
        self.idle += u64::from(made.is_empty());
        self.with_floats += u64::from(has_floats);
        self.only_nan += u64::from(has_floats && floats().all(|value| value.to_float().is_nan()));
    }

    pub(crate) fn cover(&mut self, bytecode: &Verified) {
        for task in bytecode.tasks().iter().chain(bytecode.functions()) {
            for inst in task.insts() {
                let mut is_vector = false;
                inst.each_read(|reg| is_vector |= task.register(reg).class == Class::Varying);
                inst.each_write(|reg| is_vector |= task.register(reg).class == Class::Varying);
                self.compiled
                    .insert((if let Inst::Compute { op, .. } = inst { op.name() } else { inst.name() }, is_vector));
            }
        }
    }

    /// The forms of ops and instructions that no kernel had.
    pub fn missing(&self) -> Vec<String> {
        let both = Op::ALL.iter().map(|op| op.name()).chain(IN_BOTH_FORMS.iter().copied());
        let scalar = both.clone().chain(ONLY_SCALAR.iter().copied()).map(|name| (name, false));
        let vector = both.chain(ONLY_VECTOR.iter().copied()).map(|name| (name, true));
        let missing = scalar.chain(vector).filter(|form| !self.compiled.contains(form));
        missing.map(|(name, is_vector)| format!("{} {name}", if is_vector { "vector" } else { "scalar" })).collect()
    }
}

impl fmt::Display for Census {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { compared, too_long, faulted, idle, with_floats, only_nan, values, .. } = self;
        writeln!(f, "{compared} kernels compared, and {too_long} left out as too long")?;
        writeln!(
            f,
            "{faulted} faulted, {idle} did nothing, and {only_nan} of {with_floats} with floats made only NaN"
        )?;
        writeln!(f, "{values} changed cells and non-zero outputs")?;
        write!(f, "never compiled: {:?}", self.missing())
    }
}
