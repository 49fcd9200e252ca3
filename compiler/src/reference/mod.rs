//! Evaluates a staged program as it was recorded, one step and one iteration at a time. Compiled code is tested
//! against this, so it shares no pass with the compiler. A reduction is combined in the order of its iterations.

mod arithmetic;
mod cells;
mod random;

use arithmetic::Formulas;
use cells::Memory;
use fajin_vm::exec::MAX_CALL_DEPTH;
use fajin_vm::storage::ScalarField;
use fajin_vm::{Arguments, Observer, Scalar, ScalarType};
use random::Draws;
use smallvec::SmallVec;

use crate::staged::{Action, Cells, Function, Label, Program, Space, Step, Value};

pub struct Launch<'a> {
    pub arguments: Arguments<'a>,
    /// Every field that the program uses. Cells are reached as the host reaches them.
    pub fields: &'a [ScalarField],
    /// As for [`fajin_vm::Runtime::set_random_position`].
    pub random_position: u64,
    pub most_steps: u64,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Stop {
    Fault,
    TooLong,
}

/// Gives the kernel's results. Of the observer, only `print` is called.
pub fn evaluate(program: &Program, launch: &Launch<'_>, observer: &mut dyn Observer) -> Result<Vec<Scalar>, Stop> {
    let mut blank = Frame {
        values: program.types.iter().map(|&ty| Scalar::from_int(ty, 0)).collect(),
        locals: program.locals.iter().map(|local| Scalar::from_int(local.ty, 0)).collect(),
        arguments: launch.arguments.scalars.into(),
    };
    let (mut ends, mut open) = (vec![0; program.steps.len()], Vec::new());
    for (position, step) in program.steps.iter().enumerate() {
        if let Action::Constant(scalar) = step.action {
            blank.values[step.result.0 as usize] = scalar;
        }
        if let Some(start) = open.pop_if(|_| matches!(step.action, Action::Else | Action::End)) {
            ends[start] = position;
        }
        open.extend((step.action.label().is_some() || step.action == Action::Else).then_some(position));
    }
    let mut machine = Machine {
        program,
        ends,
        frame: blank.clone(),
        blank,
        memory: Memory::new(program, launch),
        formulas: Formulas::default(),
        draws: Draws::new(launch.random_position),
        tape: Vec::new(),
        depth: 0,
        steps_left: launch.most_steps,
        observer,
    };
    machine.region(0)?;
    Ok(machine.all(&program.results).into_vec())
}

type Scalars = SmallVec<[Scalar; 4]>;

/// The construct that is being left, if any.
type Flow = Result<Option<Label>, Stop>;

#[derive(Clone)]
struct Frame {
    values: Vec<Scalar>,
    locals: Vec<Scalar>,
    arguments: Scalars,
}

struct Machine<'a> {
    program: &'a Program,
    /// For a step that opens a region, the position of the `Else` or `End` that closes it.
    ends: Vec<usize>,
    frame: Frame,
    /// How the frame of a call starts.
    blank: Frame,
    memory: Memory<'a>,
    formulas: Formulas,
    draws: Draws,
    tape: Vec<Scalar>,
    depth: u32,
    steps_left: u64,
    observer: &'a mut dyn Observer,
}

impl Machine<'_> {
    fn region(&mut self, mut position: usize) -> Flow {
        loop {
            let step = &self.program.steps[position];
            self.steps_left = self.steps_left.checked_sub(1).ok_or(Stop::TooLong)?;
            match (&step.action, step.action.label()) {
                (Action::Else | Action::End, _) => return Ok(None),
                (Action::Exit(label), _) => return Ok(Some(*label)),
                (_, Some(own)) => {
                    if let Some(outer) = self.construct(step, position)?.filter(|&left| left != own) {
                        return Ok(Some(outer));
                    }
                    while self.program.steps[position].action != Action::End {
                        position = self.ends[position];
                    }
                }
                (_, None) => self.step(step)?,
            }
            position += 1;
        }
    }

    fn construct(&mut self, step: &Step, position: usize) -> Flow {
        let (body, end) = (position + 1, self.ends[position]);
        match &step.action {
            Action::If(_, condition) if !self.holds(*condition) => {
                if self.program.steps[end].action == Action::Else {
                    self.region(end + 1)
                } else {
                    Ok(None)
                }
            }
            Action::Loop(_) => loop {
                if let Some(left) = self.region(body)? {
                    return Ok(Some(left));
                }
            },
            Action::Range(_, start, end) => {
                for index in self.int(*start)..self.int(*end) {
                    self.define(step.result, [index_scalar(index)]);
                    if let Some(left) = self.region(body)? {
                        return Ok(Some(left));
                    }
                }
                Ok(None)
            }
            Action::Parallel(_, space) => self.parallel_loop(space, step.result, body).map(|()| None),
            _ => self.region(body),
        }
    }

    fn parallel_loop(&mut self, space: &Space, first_index: Value, body: usize) -> Result<(), Stop> {
        let bounds: Vec<_> = space.bounds.iter().map(|&(start, end)| self.int(start)..self.int(end)).collect();
        let listed = space.field.and_then(|field| self.memory.active_blocks(field));
        let (serial_tape, mut number) = (std::mem::take(&mut self.tape), 0);
        for block in listed.as_deref().unwrap_or(&[Vec::new()]) {
            for inner in cells::product(&bounds) {
                self.define(first_index, block.iter().chain(&inner).map(|&index| index_scalar(index)));
                self.draws.enter(space.stream, number);
                self.region(body)?;
                number += 1;
            }
        }
        self.tape = serial_tape;
        self.draws.enter(0, 0);
        Ok(())
    }

    fn step(&mut self, step: &Step) -> Result<(), Stop> {
        let ty = || self.program.types[step.result.0 as usize];
        let result = match step.action {
            Action::Constant(scalar) => scalar,
            Action::Parameter(number) => self.frame.arguments[number as usize],
            Action::Extent(dimension) => index_scalar(self.memory.extent(dimension)),
            Action::Unary(op, a) => self.formulas.unary(op, self.value(a)),
            Action::Binary(op, a, b) => self.formulas.binary(op, self.value(a), self.value(b))?,
            Action::Fused(fusion, operands) => arithmetic::fused(fusion, operands.map(|value| self.value(value))),
            Action::Compare(op, a, b) => arithmetic::compare(op, self.value(a), self.value(b)),
            Action::Select([condition, yes, no]) => self.value(if self.holds(condition) { yes } else { no }),
            Action::Cast(a) => self.value(a).cast(ty()),
            Action::BitCast(a) => arithmetic::bit_cast(self.value(a), ty()),
            Action::Random(draw) => Scalar::from_int(ScalarType::U32, self.draws.bits(self.int(draw) as u32).into()),
            Action::GetAt(ref indexed) => {
                let local = indexed.locals.get(self.int(indexed.position) as usize);
                local.map_or(Scalar::from_int(ty(), 0), |local| self.frame.locals[local.0 as usize])
            }
            Action::Get(local) => self.frame.locals[local.0 as usize],
            Action::Update(op, local, value) => {
                let old = self.frame.locals[local.0 as usize];
                self.frame.locals[local.0 as usize] = op.apply(old, self.value(value));
                old
            }
            Action::Pop(top) => {
                let position = self.frame.locals[top.0 as usize].to_int() as i64 - 1;
                self.frame.locals[top.0 as usize] = index_scalar(position);
                self.tape[position as usize]
            }
            _ => return self.statement(step),
        };
        self.define(step.result, [result]);
        Ok(())
    }

    fn statement(&mut self, step: &Step) -> Result<(), Stop> {
        match &step.action {
            Action::Set(local, value) => self.frame.locals[local.0 as usize] = self.value(*value),
            Action::SetAt(indexed, value) => {
                if let Some(local) = indexed.locals.get(self.int(indexed.position) as usize) {
                    self.frame.locals[local.0 as usize] = self.value(*value);
                }
            }
            Action::Push(top, value) => {
                let (position, value) = (self.frame.locals[top.0 as usize].to_int() as usize, self.value(*value));
                self.tape.resize(self.tape.len().max(position + 1), value);
                self.tape[position] = value;
                self.frame.locals[top.0 as usize] = index_scalar(position as i64 + 1);
            }
            Action::Load(cells) => {
                let values = self.access(cells, None)?;
                self.define(step.result, values);
            }
            Action::Store(cells, values) => {
                let values = self.all(values);
                self.access(cells, Some(&|component, _| values[component]))?;
            }
            Action::Atomic(op, cells, values) => {
                let values = self.all(values);
                let update = |component: usize, old| op.update(old, values[component], values[values.len() - 1]);
                let olds = self.access(cells, Some(&update))?;
                self.define(step.result, olds);
            }
            Action::Sparse(op, cells) => {
                let result = self.memory.sparse(*op, cells.fields[0], &self.index(cells))?;
                self.define(step.result, result);
            }
            Action::Call(function, arguments) => {
                let results = fajin_vm::with_stack(|| self.call(*function, self.all(arguments)))?;
                self.define(step.result, results);
            }
            Action::Print(values) => {
                let words: Vec<_> = values.iter().map(|&value| self.value(value).word()).collect();
                self.observer.print(step.site, &words);
            }
            Action::Fail { when, .. } if self.holds(*when) => return Err(Stop::Fault),
            Action::Fail { .. } | Action::StopGradient(_) => {}
            action => unreachable!("{action:?} is not a statement"),
        }
        Ok(())
    }

    fn access(&self, cells: &Cells, change: Option<cells::Change<'_>>) -> Result<Scalars, Stop> {
        self.memory.access(&cells.fields, &self.index(cells), cells.choice.map(|choice| self.int(choice)), change)
    }

    fn call(&mut self, function: Function, arguments: Scalars) -> Result<Scalars, Stop> {
        if self.depth == MAX_CALL_DEPTH {
            return Err(Stop::Fault);
        }
        let signature = &self.program.functions[function.0 as usize];
        let opening = self.program.steps.iter().position(|step| step.action.label() == Some(signature.label));
        let caller = std::mem::replace(&mut self.frame, Frame { arguments, ..self.blank.clone() });
        self.depth += 1;
        self.region(opening.expect("every function has a body") + 1)?;
        self.depth -= 1;
        let results = self.all(&signature.returned);
        self.frame = caller;
        Ok(results)
    }

    fn value(&self, value: Value) -> Scalar {
        self.frame.values[value.0 as usize]
    }

    fn int(&self, value: Value) -> i64 {
        self.value(value).to_int() as i64
    }

    fn holds(&self, condition: Value) -> bool {
        self.int(condition) != 0
    }

    fn all(&self, values: &[Value]) -> Scalars {
        values.iter().map(|&value| self.value(value)).collect()
    }

    fn index(&self, cells: &Cells) -> cells::Index {
        cells.indices.iter().map(|&index| self.int(index)).collect()
    }

    fn define(&mut self, first: Value, scalars: impl IntoIterator<Item = Scalar>) {
        self.frame.values[first.0 as usize..].iter_mut().zip(scalars).for_each(|(value, scalar)| *value = scalar);
    }
}

fn index_scalar(index: i64) -> Scalar {
    Scalar::from_int(ScalarType::I32, index.into())
}
