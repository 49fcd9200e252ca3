//! Works out the form of a value when it is first asked for. A condition is 0 or 1.

use fajin_vm::{Scalar, ScalarType};
use rustc_hash::{FxHashMap, FxHashSet};

use super::affine::{Affine, Condition};
use super::body::{Body, Source};
use super::symbols::{Symbol, Symbols, range_of_type};
use crate::ir::Interval;
use crate::staged::{Action, BinaryOp, Cells, CompareOp, Space, Step, UnaryOp, Value};

/// What lies further behind an index than this is taken as unknown.
const DEEPEST: u32 = 48;

pub(super) struct Forms<'p> {
    pub body: &'p Body<'p>,
    pub symbols: Symbols,
    /// The fields whose values the loop may change.
    changing: FxHashSet<u32>,
    of_values: FxHashMap<Value, Affine>,
    of_merges: FxHashMap<usize, Affine>,
    depth: u32,
}

impl<'p> Forms<'p> {
    pub fn new(body: &'p Body<'p>, changing: FxHashSet<u32>) -> Self {
        let (symbols, of_values, of_merges) = Default::default();
        Self { body, symbols, changing, of_values, of_merges, depth: 0 }
    }

    pub fn of(&mut self, value: Value) -> Affine {
        let value = self.body.facts.original(value);
        if let Some(form) = self.of_values.get(&value) {
            return form.clone();
        }
        let (position, ty) = (self.body.facts.position_of(value), self.type_of(value));
        let form = self.deeper(|forms| forms.made_by(&forms.body.program.steps[position], value));
        let form = form.filter(|form| ty.is_float() || self.symbols.fits(form, ty)).unwrap_or_else(|| {
            let symbol = match position {
                _ if position < self.body.head => Symbol::Outer(value),
                _ if self.is_steady(&self.body.program.steps[position].action) => Symbol::Steady(value),
                _ => Symbol::Made(value),
            };
            self.symbols.add(symbol, range_of_type(ty))
        });
        self.of_values.insert(value, form.clone());
        form
    }

    pub fn of_all(&mut self, values: &[Value]) -> Vec<Affine> {
        values.iter().map(|&value| self.of(value)).collect()
    }

    pub fn holds(&mut self, condition: Value) -> Condition {
        let form = self.of(condition);
        self.symbols.sharpened(Condition::differ(&form, &0.into()))
    }

    fn is_steady(&mut self, action: &Action) -> bool {
        let is_uniform = |forms: &mut Self, operand| {
            let form = forms.of(operand);
            forms.symbols.is_uniform(&form)
        };
        let agree = |forms: &mut Self| Some(action.operands().into_iter().all(|operand| is_uniform(forms, operand)));
        let is_unchanged = |cells: &Cells| cells.fields.iter().all(|field| !self.changing.contains(field));
        (action.is_arithmetic() || matches!(action, Action::Load(cells) if is_unchanged(cells)))
            && self.deeper(agree) == Some(true)
    }

    fn deeper<T>(&mut self, find: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        self.depth += 1;
        let form = (self.depth <= DEEPEST).then(|| fajin_vm::with_stack(|| find(self))).flatten();
        self.depth -= 1;
        form
    }

    fn type_of(&self, value: Value) -> ScalarType {
        self.body.program.types[value.0 as usize]
    }

    fn made_by(&mut self, step: &Step, value: Value) -> Option<Affine> {
        let (ty, number) = (self.type_of(value), (value.0 - step.result.0) as usize);
        let is_inside = self.body.facts.position_of(value) >= self.body.head;
        let has_float = || step.action.operands().iter().any(|&operand| self.type_of(operand).is_float());
        Some(match step.action {
            Action::Constant(scalar) => self.constant(scalar),
            _ if self.body.facts.position_of(value) < self.body.company.horizon => return None,
            Action::Get(_) => self.held(*self.body.sources.get(&value)?, ty)?,
            _ if ty.is_float() || has_float() => return None,
            Action::Extent(dimension) => self.symbols.add(Symbol::Extent(dimension), Interval::new(0, i32::MAX.into())),
            Action::Unary(op, a) => self.unary(op, ty, a)?,
            Action::Binary(op, a, b) => self.binary(op, ty, a, b)?,
            Action::Compare(op, a, b) => {
                let condition = compare(op, &self.of(a), &self.of(b));
                self.symbols.either(condition, 1.into(), 0.into())
            }
            Action::Select([condition, yes, no]) => {
                let (condition, yes, no) = (self.holds(condition), self.of(yes), self.of(no));
                self.symbols.either(condition, yes, no)
            }
            Action::Cast(a) if ty == ScalarType::U1 => {
                let condition = self.holds(a);
                self.symbols.either(condition, 1.into(), 0.into())
            }
            Action::Cast(a) => self.of(a),
            Action::Load(ref cells) if is_inside && cells.choice.is_none() => self.cell(cells, cells.fields[number])?,
            Action::Range(_, start, end) if is_inside => {
                let mut bounds = [self.of(start), self.of(end)];
                if let Some(window) =
                    self.body.company.window.filter(|_| self.body.facts.position_of(value) == self.body.head)
                {
                    let first = self.symbols.add(Symbol::Outer(value), self.range_between(&bounds));
                    bounds = [first.clone(), first.offset(window.into())];
                }
                self.counter(value, bounds)
            }
            Action::Parallel(_, ref space) if is_inside => {
                let bounds = self.bounds(space, number);
                self.counter(value, bounds)
            }
            _ => return None,
        })
    }

    fn constant(&mut self, scalar: Scalar) -> Affine {
        let number = i64::try_from(scalar.to_int()).ok().filter(|_| !scalar.ty().is_float());
        let form = number.map(Affine::from).filter(Affine::is_modest);
        form.unwrap_or_else(|| self.symbols.add(Symbol::Literal(scalar), range_of_type(scalar.ty())))
    }

    fn held(&mut self, source: Source, ty: ScalarType) -> Option<Affine> {
        Some(match source {
            Source::Value(value) => self.of(value),
            Source::Entry(local) => self.symbols.add(Symbol::Entry(local), range_of_type(ty)),
            Source::Mixed(number) => self.symbols.add(Symbol::Mixed(number), range_of_type(ty)),
            Source::Merged(number) if let Some(form) = self.of_merges.get(&number) => form.clone(),
            Source::Merged(number) => {
                let merge = &self.body.merges[number];
                let yes = self.deeper(|forms| forms.held(merge.sources[0], ty))?;
                let no = self.deeper(|forms| forms.held(merge.sources[1], ty))?;
                let condition = self.holds(merge.condition);
                let form = self.symbols.either(condition, yes, no);
                self.of_merges.insert(number, form.clone());
                form
            }
        })
    }

    fn cell(&mut self, cells: &Cells, field: u32) -> Option<Affine> {
        if self.changing.contains(&field) {
            return None;
        }
        let (program, facts) = (self.body.program, self.body.facts);
        let symbol = match facts.fixed_index(program, cells) {
            Some(indices) => Symbol::Setting(Cells { fields: [field].into_iter().collect(), indices, choice: None }),
            None => Symbol::Cell(field, self.of_all(&cells.indices)),
        };
        Some(self.symbols.add(symbol, range_of_type(program.fields[field as usize].leaf.ty)))
    }

    fn bounds(&mut self, space: &Space, number: usize) -> [Affine; 2] {
        let program = self.body.program;
        match (number + space.bounds.len()).checked_sub(program.index_count(space)) {
            Some(axis) => [self.of(space.bounds[axis].0), self.of(space.bounds[axis].1)],
            None => {
                let leaf = &program.fields[space.field.expect("only a field has listed digits") as usize].leaf;
                [0.into(), i64::from(leaf.digits[number].extent).into()]
            }
        }
    }

    fn counter(&mut self, value: Value, bounds: [Affine; 2]) -> Affine {
        let range = self.range_between(&bounds);
        self.symbols.add(Symbol::Counter(value, bounds), range)
    }

    fn range_between(&self, bounds: &[Affine; 2]) -> Interval {
        let low = self.symbols.range(&bounds[0]).low.clamp(i32::MIN.into(), i32::MAX.into());
        let high = self.symbols.range(&bounds[1].offset(-1)).high.clamp(low, i32::MAX.into());
        Interval::new(low, high)
    }

    fn unary(&mut self, op: UnaryOp, ty: ScalarType, a: Value) -> Option<Affine> {
        let a = self.of(a);
        match op {
            UnaryOp::BitNot if ty == ScalarType::U1 => Some(a.times(-1).offset(1)),
            UnaryOp::Neg => Some(a.times(-1)),
            UnaryOp::Abs => Some(self.symbols.greatest(a.times(-1), a)),
            _ => None,
        }
    }

    fn binary(&mut self, op: BinaryOp, ty: ScalarType, a: Value, b: Value) -> Option<Affine> {
        use BinaryOp::*;
        let (a, b, symbols) = (self.of(a), self.of(b), &mut self.symbols);
        let (is_natural, is_true) = (symbols.range(&a).low >= 0, symbols.sharpened(Condition::differ(&a, &0.into())));
        let known = b.as_constant().filter(|&known| Affine::is_modest_factor(known));
        let shifts = |count: i64| (0..i64::from(ty.bits()).min(28)).contains(&count);
        Some(match (op, known) {
            (And, _) if ty == ScalarType::U1 => symbols.either(is_true, b, 0.into()),
            (Or, _) if ty == ScalarType::U1 => symbols.either(is_true, 1.into(), b),
            (Add, _) => a.plus(1, &b),
            (Sub, _) => a.minus(&b),
            (Mul, _) => symbols.product(ty, a, b)?,
            (Min, _) => symbols.least(a, b),
            (Max, _) => symbols.greatest(a, b),
            (Shl, Some(count)) if shifts(count) => a.times(1 << count),
            (Shr | LogicalShr, Some(count)) if shifts(count) && (op == Shr || is_natural) => {
                symbols.quotient(a, 1 << count)
            }
            (FloorDiv | Div, Some(divisor @ 1..)) if op == FloorDiv || is_natural => symbols.quotient(a, divisor),
            (Mod | Rem, Some(divisor @ 1..)) if op == Mod || is_natural => symbols.remainder(a, divisor),
            (And, Some(mask @ 1..)) if (mask + 1).count_ones() == 1 => symbols.remainder(a, mask + 1),
            (Mod, None) if !symbols.is_uniform(&a) => {
                let quotient = symbols.operation(FloorDiv, ty, a.clone(), b.clone());
                a.minus(&symbols.product(ty, b, quotient)?)
            }
            _ => symbols.operation(op, ty, a, b),
        })
    }
}

fn compare(op: CompareOp, a: &Affine, b: &Affine) -> Condition {
    match op {
        CompareOp::Eq => Condition::equal(a, b),
        CompareOp::Ne => Condition::differ(a, b),
        CompareOp::Lt => Condition::less(a, b),
        CompareOp::Le => Condition::at_most(a, b),
        CompareOp::Gt => Condition::less(b, a),
        CompareOp::Ge => Condition::at_most(b, a),
    }
}
