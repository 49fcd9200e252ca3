//! Checks a task's instructions, one after another, as it decodes them.

use rustc_hash::FxHashMap;

use super::tables::{check_access, check_listing};
use super::{MAX_OPERANDS, MAX_REGISTERS, Problem, require};
use crate::ScalarType;
use crate::bytecode::AtomicOp;
use crate::bytecode::{Access, Class, Count, Inst, Kernel, Op, Reg, Register, Slot, Task, Ty};

#[derive(Clone, Copy, PartialEq)]
enum State {
    Unborn,
    Writable,
    ReadOnly,
    Expired,
}

struct Construct {
    start: u32,
    /// The length of `Checker::born` when it was opened.
    born_before: usize,
}

pub(super) struct Checker<'a> {
    kernel: &'a Kernel,
    task: &'a Task,
    frame_words: u32,
    dimension_count: usize,
    is_function: bool,
    pub insts: Vec<Inst>,
    pub partners: Vec<u32>,
    states: Vec<State>,
    /// For each access, the type of block that it loads links to.
    link_types: Vec<Option<u32>>,
    /// The slot and the type of block of each register that holds a link.
    links: FxHashMap<Reg, (u32, u32)>,
    born: Vec<Reg>,
    open: Vec<Construct>,
    /// The index in `open` of the enclosing `Lanes`.
    lanes: Option<usize>,
}

impl<'a> Checker<'a> {
    pub fn new(
        kernel: &'a Kernel,
        task: &'a Task,
        frame_words: u32,
        dimension_count: usize,
        is_function: bool,
    ) -> Self {
        let state = |register: &Register| match register.class {
            Class::Constant(_) => State::ReadOnly,
            _ => State::Unborn,
        };
        let states = task.registers.iter().map(state).collect();
        Self {
            kernel,
            task,
            frame_words,
            dimension_count,
            is_function,
            // Most instructions take at least four bytes.
            insts: Vec::with_capacity(task.code.len() / 4),
            partners: vec![],
            states,
            link_types: vec![],
            links: FxHashMap::default(),
            born: vec![],
            open: vec![],
            lanes: None,
        }
    }

    pub fn check_task(&mut self) -> Result<(), Problem> {
        self.check_tables()?;
        let mut code = &self.task.code[..];
        while !code.is_empty() {
            let inst = Inst::decode(&mut code).ok_or("it cannot be decoded")?;
            self.check_existence(&inst)?;
            self.check_operands(&inst)?;
            let partner = self.check_structure(&inst)?;
            self.record_writes(&inst)?;
            self.partners.push(partner);
            self.insts.push(inst);
        }
        require(self.open.is_empty(), "a construct has no end")
    }

    fn check_tables(&mut self) -> Result<(), Problem> {
        require(self.task.registers.len() <= MAX_REGISTERS, "there are too many registers")?;
        for register in &self.task.registers {
            match (register.class, register.ty) {
                (Class::Linear { stride }, ty) => {
                    require(ty == Ty::I32 && stride != 0, "a linear register is malformed")?
                }
                (Class::Constant(word), Ty::Bool) => {
                    require(word == 0 || word == u32::MAX.into(), "a constant is malformed")?
                }
                (Class::Constant(word), Ty::I32 | Ty::F32) => require(word >> 32 == 0, "a constant is malformed")?,
                _ => {}
            }
        }
        self.link_types = self
            .task
            .accesses
            .iter()
            .map(|access| check_access(access, &self.kernel.slots))
            .collect::<Result<_, _>>()?;
        let Some(parallel) = &self.task.parallel else { return Ok(()) };
        match parallel.iterations {
            Count::Fixed(_) => {}
            Count::Frame(word) => self.check_word(word)?,
            Count::Listed(listing) => check_listing(listing, &self.kernel.slots)?,
        }
        parallel.condition.map_or(Ok(()), |word| self.check_word(word))?;
        if let Some(Count::Frame(word)) = parallel.forms.row {
            self.check_word(word)?;
        }
        parallel.reductions.iter().try_for_each(|reduction| {
            require(can_reduce(reduction.op, reduction.ty), "a reduction has a wrong type")?;
            self.check_word(reduction.word)
        })
    }

    fn check_word(&self, word: u32) -> Result<(), Problem> {
        require(word < self.frame_words, "no such frame word")
    }

    fn check_existence(&self, inst: &Inst) -> Result<(), Problem> {
        let (mut known, mut readable, mut operands) = (true, true, 0);
        let mut read = |reg: Reg| {
            readable &= matches!(self.states.get(reg.index()), Some(State::Writable | State::ReadOnly));
            operands += 1;
        };
        inst.each_read(&mut read);
        if let Inst::Merge { dst, .. } | Inst::Fold { total: dst, .. } | Inst::Find { found: dst, .. } = inst {
            read(*dst);
        }
        inst.each_write(|reg| {
            known &= reg.index() < self.states.len();
            operands += 1;
        });
        require(known, "no such register")?;
        require(readable, "a register is read where it does not exist")?;
        require(operands <= MAX_OPERANDS, "there are too many operands")
    }

    fn record_writes(&mut self, inst: &Inst) -> Result<(), Problem> {
        let link = match *inst {
            Inst::Load { access, .. } => {
                self.link_types[access as usize].map(|block| (self.task.accesses[access as usize].slot, block))
            }
            Inst::Activate { slot, block, .. } => Some((slot, block)),
            _ => None,
        };
        let is_final = matches!(inst, Inst::Lanes { .. }) || link.is_some();
        let (mut writable, mut in_place) = (true, true);
        inst.each_write(|reg| {
            in_place &= self.lanes.is_some() || self.task.registers[reg.index()].class.is_uniform();
            let state = &mut self.states[reg.index()];
            if *state == State::Unborn {
                *state = if is_final { State::ReadOnly } else { State::Writable };
                self.born.push(reg);
                self.links.extend(link.map(|link| (reg, link)));
            } else {
                writable &= *state == State::Writable && !is_final;
            }
        });
        require(writable, "a register is written where it may not be")?;
        require(in_place, "a register with lanes is written outside `lanes`")
    }

    fn check_structure(&mut self, inst: &Inst) -> Result<u32, Problem> {
        let position = self.insts.len() as u32;
        match *inst {
            _ if inst.opens_construct() => {
                if let Inst::Lanes { .. } = inst {
                    require(self.lanes.replace(self.open.len()).is_none(), "`lanes` is nested")?;
                }
                self.open.push(Construct { start: position, born_before: self.born.len() });
                Ok(position)
            }
            Inst::End {} => {
                let construct = self.open.pop().ok_or("an end has no construct")?;
                self.lanes.take_if(|lanes| *lanes == self.open.len());
                for reg in self.born.drain(construct.born_before..) {
                    self.states[reg.index()] = State::Expired;
                }
                self.partners[construct.start as usize] = position;
                Ok(construct.start)
            }
            Inst::Leave { depth } | Inst::Guard { depth, .. } => {
                let target = self.open.len().checked_sub(depth as usize + 1).ok_or("a jump has no target")?;
                require(self.lanes.is_none_or(|lanes| lanes <= target), "a jump crosses `lanes`")?;
                Ok(self.open[target].start)
            }
            _ => Ok(position),
        }
    }

    fn register(&self, reg: Reg) -> Register {
        self.task.registers[reg.index()]
    }

    fn expect(&self, reg: Reg, ty: Ty, class: impl Fn(Class) -> bool) -> Result<(), Problem> {
        require(self.register(reg).ty == ty, "a register has the wrong type")?;
        require(class(self.register(reg).class), "a register has the wrong class")
    }

    /// For what a `Lanes` leaves behind.
    fn expect_outside_lanes(&self, reg: Reg, ty: Ty) -> Result<(), Problem> {
        let born_inside = self.lanes.map(|lanes| &self.born[self.open[lanes].born_before..]);
        require(born_inside.is_some_and(|born| !born.contains(&reg)), "a result of `lanes` ends with it")?;
        self.expect(reg, ty, Class::is_uniform)
    }

    fn check_operands(&self, inst: &Inst) -> Result<(), Problem> {
        let ty = |reg: &Reg| self.register(*reg).ty;
        let masked = inst.mask().is_some_and(|mask| !self.register(mask).class.is_uniform());
        let varying = |class| class == Class::Varying;
        let value = |class: Class| class.is_uniform() || (masked && varying(class));
        let result = |class: Class| if masked { varying(class) } else { class.is_uniform() };
        let element = |regs: &[Reg], access: &Access, class: &dyn Fn(Class) -> bool| {
            require(regs.len() == access.components.len(), "the count of components is wrong")?;
            regs.iter().try_for_each(|&reg| self.expect(reg, Ty::of(access.cell), class))
        };
        let indexed = |number: u32, indices: &[Reg]| {
            let access = self.task.accesses.get(number as usize).ok_or("no such access")?;
            require(indices.len() == access.index_count(), "the count of indices is wrong")?;
            let (indices, link) = indices.split_at(access.axes.len());
            indices.iter().try_for_each(|&reg| self.expect(reg, Ty::I32, |class| masked || class.is_uniform()))?;
            for (link, block) in link.iter().zip(access.block) {
                require(self.links.get(link) == Some(&(access.slot, block)), "a register is not the right link")?;
                self.expect(*link, Ty::I64, value)?;
            }
            require(
                matches!(inst, Inst::Load { .. }) || self.link_types[number as usize].is_none(),
                "a link is written",
            )?;
            let is_read_only = matches!(&self.kernel.slots[access.slot as usize], Slot::View(view) if !view.is_written);
            require(matches!(inst, Inst::Load { .. }) || !is_read_only, "a read-only view is written")?;
            Ok::<_, Problem>(access)
        };
        if let Some(mask) = inst.mask() {
            self.expect(mask, Ty::Bool, |class| varying(class) || matches!(inst, Inst::Fail { .. }))?;
        }
        if inst.uses_tape() {
            require(!self.is_function, "a function uses the tape")?;
            require(masked == self.lanes.is_some(), "the tape is used without a mask inside `lanes`")?;
        }
        match inst {
            Inst::Compute { op, dst, args } => self.check_compute(*op, *dst, args),
            Inst::Move { dst, src } => {
                let source = self.register(*src).class;
                self.expect(*dst, ty(src), |class| varying(class) || class.stride() == source.stride())
            }
            Inst::Merge { dst, src, .. } => self.expect(*dst, ty(src), varying).and(self.expect(*src, ty(dst), value)),
            Inst::Get { word, dst } => self.check_word(*word).and(self.expect(*dst, ty(dst), result)),
            Inst::Extent { dimension, dst } => {
                require((*dimension as usize) < self.dimension_count, "no such dimension")?;
                self.expect(*dst, Ty::I32, result)
            }
            Inst::Set { word, src } => {
                require(self.task.parallel.is_none(), "a parallel task writes the frame")?;
                require(*word != crate::bytecode::RANDOM_KEY_WORD, "the random key is written")?;
                self.check_word(*word).and(self.expect(*src, ty(src), value))
            }
            Inst::Chunk { begin, end } => {
                require(self.task.parallel.is_some(), "a serial task has no chunk")?;
                self.expect(*begin, Ty::I64, result).and(self.expect(*end, Ty::I64, result))
            }
            Inst::Load { access, dsts, indices, .. } => element(dsts, indexed(*access, indices)?, &result),
            Inst::Store { access, indices, values, .. } => element(values, indexed(*access, indices)?, &value),
            Inst::Atomic { op, access, olds, indices, values, .. } => {
                let access = indexed(*access, indices)?;
                require(op.accepts(access.cell), "a bitwise atomic is applied to the wrong type")?;
                if !olds.is_empty() {
                    element(olds, access, &result)?;
                }
                let guarded = usize::from(op.is_guarded());
                require(guarded == 0 || values.len() == 2, "a guarded atomic has one value and its guard")?;
                let (values, guard) = values.split_at(values.len() - guarded);
                guard.iter().try_for_each(|&reg| self.expect(reg, Ty::of(access.cell), value))?;
                element(values, access, &value)
            }
            Inst::Activate { slot, block, dst, digits, link, .. } => {
                require(self.links.get(link) == Some(&(*slot, *block)), "a register is not the right link")?;
                digits.iter().try_for_each(|&reg| self.expect(reg, Ty::I32, |class| masked || class.is_uniform()))?;
                self.expect(*link, Ty::I64, value).and(self.expect(*dst, Ty::I64, result))
            }
            Inst::Deactivate { access, indices, .. } => indexed(*access, indices).map(drop),
            Inst::Fold { op, ty, total, value: reg, .. } => {
                require(can_reduce(*op, *ty), "a reduction has a wrong type")?;
                self.expect_outside_lanes(*total, Ty::of(*ty)).and(self.expect(*reg, Ty::of(*ty), value))
            }
            Inst::Rank { ranks, count, .. } => {
                self.expect(*ranks, Ty::I32, varying).and(self.expect(*count, Ty::I32, Class::is_uniform))
            }
            Inst::Greatest { dst, value: reg, .. } => {
                self.expect(*dst, Ty::I32, Class::is_uniform).and(self.expect(*reg, Ty::I32, varying))
            }
            Inst::Find { found, .. } => {
                require(
                    self.lanes.is_some_and(|lanes| lanes + 1 == self.open.len()),
                    "`find` is not directly in `lanes`",
                )?;
                self.expect_outside_lanes(*found, Ty::I32)
            }
            Inst::Reduce { reduction, value: reg, turn, .. } => {
                turn.map_or(Ok(()), |turn| self.expect(turn, Ty::I32, |class| class.is_uniform() && !masked))?;
                let reduction = self.task.parallel.as_ref().and_then(|p| p.reductions.get(*reduction as usize));
                self.expect(*reg, Ty::of(reduction.ok_or("no such reduction")?.ty), value)
            }
            Inst::Keep { position, value: kept, .. } => {
                self.expect(*position, Ty::I32, value).and(self.expect(*kept, ty(kept), value))
            }
            Inst::Recall { dst, position, .. } => {
                self.expect(*position, Ty::I32, value).and(self.expect(*dst, ty(dst), result))
            }
            Inst::Print { values, order, .. } => {
                self.expect(*order, Ty::I32, value)?;
                values.iter().try_for_each(|reg| self.expect(*reg, ty(reg), value))
            }
            Inst::Call { function, results, arguments, .. } => {
                let function = self.kernel.functions.get(*function as usize).ok_or("no such function")?;
                let counts_agree =
                    arguments.len() == function.parameters.len() && results.len() == function.results.len();
                require(counts_agree, "the count of operands is wrong")?;
                arguments.iter().zip(&function.parameters).try_for_each(|(&reg, &ty)| self.expect(reg, ty, value))?;
                results.iter().zip(&function.results).try_for_each(|(&reg, &ty)| self.expect(reg, ty, result))
            }
            Inst::Fail { values, .. } => values.iter().try_for_each(|reg| self.expect(*reg, ty(reg), value)),
            Inst::Lanes { index, mask, start, end } => {
                self.expect(*index, Ty::I32, |class| class.stride() == Some(1))?;
                self.expect(*mask, Ty::Bool, varying)?;
                self.expect(*start, Ty::I32, value).and(self.expect(*end, Ty::I32, value))
            }
            Inst::Guard { depth, condition } => {
                self.expect(*condition, Ty::Bool, |class| class.is_uniform() || *depth == 0)
            }
            Inst::Declare { .. } | Inst::Block {} | Inst::Loop {} | Inst::End {} | Inst::Leave { .. } => Ok(()),
        }
    }

    fn check_compute(&self, op: Op, dst: Reg, args: &[Reg]) -> Result<(), Problem> {
        require(args.len() == op.operands().len(), "the count of operands is wrong")?;
        args.iter().zip(op.operands()).try_for_each(|(&arg, &ty)| self.expect(arg, ty, |_| true))?;
        let class = |arg: usize| self.register(args[arg]).class;
        let any = |test: fn(Class) -> bool| (0..args.len()).any(|arg| test(class(arg)));
        let stride = if any(|class| matches!(class, Class::Linear { .. })) {
            let strides = class(0).stride().zip(args.get(1).and_then(|_| class(1).stride()));
            let stride = strides.and_then(|(a, b)| match (op, class(1)) {
                (Op::AddI32, _) => Some(a.wrapping_add(b)),
                (Op::SubI32, _) => Some(a.wrapping_sub(b)),
                (Op::MulI32, Class::Constant(factor)) => Some(a.wrapping_mul(factor as i32)),
                _ => None,
            });
            Some(stride.ok_or("a linear register is an operand of an op that does not keep it linear")?)
        } else {
            (!any(|class| class == Class::Varying)).then_some(0)
        };
        self.expect(dst, op.result(), |class| class.stride() == stride)
    }
}

fn can_reduce(op: AtomicOp, ty: ScalarType) -> bool {
    ty.bits() >= 32 && op.reduces() && op.accepts(ty)
}
