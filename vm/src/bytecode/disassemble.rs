//! Bytecode as text. Registers are `u`niform, `l`inear or `v`arying, and constants appear as their values.

use std::fmt::{self, Display, Formatter, Write};

use super::{Class, Count, Inst, Listing, Order, Reg, Ty, Verified, VerifiedTask};

impl Display for Verified {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        for (number, task) in self.tasks().iter().enumerate() {
            write!(f, "task {number}: {task}")?;
        }
        for (number, function) in self.functions().iter().enumerate() {
            write!(f, "function {number}: {function}")?;
        }
        self.results().iter().try_for_each(|(ty, word)| writeln!(f, "result {ty} frame[{word}]"))
    }
}

impl Display for VerifiedTask {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        writeln!(f, "{}, {} bytes", self.describe_schedule(), self.code_bytes())?;
        let mut indent = 2;
        for (position, inst) in (0..).zip(self.insts()) {
            indent -= 2 * usize::from(*inst == Inst::End {});
            writeln!(f, "{position:5}{:indent$}{}", "", self.describe(position))?;
            indent += 2 * usize::from(inst.opens_construct());
        }
        Ok(())
    }
}

impl Ty {
    /// The value that a word of this type holds.
    pub fn show(self, word: u64) -> String {
        match self {
            Self::Bool => (word != 0).to_string(),
            Self::I32 => (word as i32).to_string(),
            Self::I64 => (word as i64).to_string(),
            Self::F32 => format!("{:?}", f32::from_bits(word as u32)),
            Self::F64 => format!("{:?}", f64::from_bits(word)),
        }
    }
}

impl VerifiedTask {
    /// Such as `parallel, 100 iterations`.
    pub fn describe_schedule(&self) -> String {
        let Some(parallel) = self.parallel() else { return "serial".into() };
        let iterations = match parallel.iterations {
            Count::Fixed(count) => format!("{count} iterations"),
            Count::Frame(word) => format!("frame[{word}] iterations"),
            Count::Listed(Listing { tree, block, iterations_per_block, .. }) => {
                format!("{iterations_per_block} iterations for each block{block} of slot{tree}")
            }
        };
        let order = match parallel.order {
            Order::Any => "",
            Order::Stretches { .. } => ", in stretches",
            Order::Whole { .. } => ", in order",
        };
        let condition = parallel.condition.map_or(String::new(), |word| format!(", if frame[{word}]"));
        format!("parallel, {iterations}{order}{condition}")
    }

    /// The text of one instruction.
    pub fn describe(&self, position: u32) -> String {
        let inst = &self.insts()[position as usize];
        let mut written = Vec::new();
        inst.each_write(|reg| written.push(reg));
        let target = || self.partner(self.partner(position));
        let (suffix, operands) = match inst {
            Inst::Compute { op, dst, args } => {
                return format!("{} = {} {}", self.name(*dst), op.name(), self.list(args));
            }
            Inst::Move { src, .. } | Inst::Merge { src, .. } | Inst::Greatest { value: src, .. } => {
                (None, self.name(*src))
            }
            Inst::Declare { dst } => (Some(self.register(*dst).ty.name()), String::new()),
            Inst::Get { word, dst } => (Some(self.register(*dst).ty.name()), format!("frame[{word}]")),
            Inst::Extent { dimension, .. } => (None, format!("dimension{dimension}")),
            Inst::Set { word, src } => (None, format!("frame[{word}], {}", self.name(*src))),
            Inst::Load { access, indices, .. } => (None, self.element(*access, indices)),
            Inst::Store { access, indices, values, .. } => {
                (None, format!("{}, {}", self.element(*access, indices), self.list(values)))
            }
            Inst::Atomic { op, access, indices, values, .. } => {
                (Some(op.name()), format!("{}, {}", self.element(*access, indices), self.list(values)))
            }
            Inst::Activate { slot, block, digits, link, .. } => {
                (None, format!("slot{slot} block{block}@{}[{}]", self.name(*link), self.list(digits)))
            }
            Inst::Deactivate { node, access, indices, .. } => {
                (None, format!("slot{} node{node}[{}]", self.access(*access).slot, self.list(indices)))
            }
            Inst::Fold { op, ty, value, .. } => (Some(op.name()), format!("{ty} {}", self.name(*value))),
            Inst::Rank { .. } => (None, "the lanes".into()),
            Inst::Find { .. } => (None, "the first".into()),
            Inst::Reduce { reduction, value, turn, .. } => {
                let reduction = self.reductions()[*reduction as usize];
                let turn = turn.map_or(String::new(), |turn| format!(" in turn {}", self.name(turn)));
                (
                    Some(reduction.op.name()),
                    format!("{} frame[{}], {}{turn}", reduction.ty, reduction.word, self.name(*value)),
                )
            }
            Inst::Keep { position, value, .. } => (
                Some(self.register(*value).ty.name()),
                format!("tape[{}], {}", self.name(*position), self.name(*value)),
            ),
            Inst::Recall { dst, position, .. } => {
                (Some(self.register(*dst).ty.name()), format!("tape[{}]", self.name(*position)))
            }
            Inst::Print { values, .. } => (None, format!("({})", self.list(values))),
            Inst::Call { function, arguments, .. } => (None, format!("function{function}({})", self.list(arguments))),
            Inst::Fail { cause, values, .. } => (None, format!("{cause:?}({})", self.list(values))),
            Inst::Lanes { start, end, .. } => (None, format!("{}..{}", self.name(*start), self.name(*end))),
            Inst::Leave { .. } => (None, format!("@{}", target())),
            Inst::Guard { condition, .. } => (None, format!("{} else leave @{}", self.name(*condition), target())),
            Inst::Chunk { .. } | Inst::Block {} | Inst::Loop {} | Inst::End {} => (None, String::new()),
        };
        let results = if written.is_empty() { String::new() } else { format!("{} = ", self.list(&written)) };
        let suffix = suffix.map(|suffix| format!(".{suffix}")).unwrap_or_default();
        let mask = inst.mask().map(|mask| format!(" if {}", self.name(mask))).unwrap_or_default();
        format!("{results}{}{suffix} {operands}{mask}", inst.name()).trim_end().to_owned()
    }

    fn name(&self, reg: Reg) -> String {
        let register = self.register(reg);
        match register.class {
            Class::Constant(word) => register.ty.show(word),
            Class::Uniform => format!("u{}", reg.0),
            Class::Linear { .. } => format!("l{}", reg.0),
            Class::Varying => format!("v{}", reg.0),
        }
    }

    fn list(&self, regs: &[Reg]) -> String {
        regs.iter().map(|&reg| self.name(reg)).collect::<Vec<_>>().join(", ")
    }

    /// For example `f32 slot0[u3<100 *12]+{0, 4, 8}`: index, extent and stride of each axis, then the components.
    fn element(&self, access: u32, indices: &[Reg]) -> String {
        let access = self.access(access);
        let mut text = format!("{} slot{}", access.cell, access.slot);
        if let Some(block) = access.block {
            let _ = write!(text, " block{block}@{}", self.name(indices[access.axes.len()]));
        }
        for (number, (axis, &index)) in access.axes.iter().zip(indices).enumerate() {
            let _ = match self.dimension(access, number) {
                Some(dimension) if axis.stride == 0 => write!(text, "[{}<dimension{dimension}]", self.name(index)),
                Some(dimension) => write!(text, "[{}<dimension{dimension} *{}]", self.name(index), axis.stride),
                None => write!(text, "[{}<{} *{}]", self.name(index), axis.extent, axis.stride),
            };
        }
        if access.components[..] != [0] {
            let offsets: Vec<_> = access.components.iter().map(u64::to_string).collect();
            let _ = write!(text, "+{{{}}}", offsets.join(", "));
        }
        text
    }
}
