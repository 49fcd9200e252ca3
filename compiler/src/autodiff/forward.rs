//! Forward mode: each step is followed by those that compute its tangent, and each local has a twin.

use fajin_vm::bytecode::AtomicOp;
use rustc_hash::{FxHashMap, FxHashSet};

use super::rules::{self, Seed};
use super::{Activity, keep_pace};
use crate::error::{Reason, Refusal};
use crate::meter::{self, Meter};
use crate::staged::CompareOp;
use crate::staged::{Action, Builder, Cells, Label, Local, Step, Value};

pub(super) fn record(builder: &mut Builder, meter: &Meter<'_>) -> meter::Result {
    let (activity, steps) = (Activity::of(builder, meter)?, builder.restart());
    let mut used = FxHashSet::default();
    for step in &steps {
        meter.tick(step.weight())?;
        step.action.each_operand(|operand| _ = used.insert(operand));
    }
    let (tangents, twins, open) = Default::default();
    let mut forward = Forward { builder, activity, used, tangents, twins, open };
    for step in steps {
        forward.step(&step).map_err(|reason| Refusal { site: step.site, reason })?;
        keep_pace(forward.builder, meter, step.weight())?;
    }
    Ok(())
}

struct Forward<'b> {
    builder: &'b mut Builder,
    activity: Activity,
    used: FxHashSet<Value>,
    /// A value that is missing has a tangent of zero.
    tangents: FxHashMap<Value, Value>,
    twins: FxHashMap<Local, Local>,
    /// Each open construct, with the position of its step.
    open: Vec<(Label, usize)>,
}

impl Forward<'_> {
    fn step(&mut self, step: &Step) -> Result<(), Reason> {
        self.open.extend(step.action.label().map(|label| (label, self.builder.position())));
        self.builder.repeat(step);
        let results: Vec<_> = self.builder.program.results_of(step).collect();
        match step.action {
            Action::End => _ = self.open.pop(),
            Action::Load(ref cells) => self.load(cells, &results),
            Action::Store(ref cells, ref values) => {
                let Some(shadow) = self.builder.shadow(cells, |_| true) else { return Ok(()) };
                let tangents: Vec<_> = shadow.components.iter().map(|&at| self.tangent_or_zero(values[at])).collect();
                self.builder.store(shadow.element(), &tangents);
            }
            Action::Atomic(op, ref cells, ref values) => self.atomic(op, cells, values, &results),
            Action::Get(local) => {
                let tangent = self.twin(local).map(|twin| self.builder.get(twin));
                self.tangents.extend(tangent.map(|tangent| (step.result, tangent)));
            }
            Action::Set(local, value) => {
                let Some(twin) = self.twin(local) else { return Ok(()) };
                let tangent = self.tangent_or_zero(value);
                self.builder.set(twin, tangent);
                self.keep_order_if(self.is_shared(local));
            }
            Action::Update(op, local, value) => self.update(op, local, value, step.result),
            Action::Call(..) => {
                if self.activity.functions_write_derivatives || results.iter().any(|&result| self.varies(result)) {
                    return Err(Reason::RecursiveCall);
                }
            }
            _ if !results.first().is_some_and(|&result| self.varies(result)) => {}
            Action::BitCast(bits) if !self.varies(bits) => return Err(Reason::BitCast),
            ref action => {
                let tangent = self.tangent_of(action, step.result);
                self.tangents.extend(tangent.map(|tangent| (step.result, tangent)));
            }
        }
        Ok(())
    }

    fn tangent_of(&mut self, action: &Action, result: Value) -> Option<Value> {
        let mut sum = None;
        for (number, operand) in action.operands().into_iter().enumerate() {
            let Some(&tangent) = self.tangents.get(&operand) else { continue };
            let term = rules::chain(self.builder, action, result, number, Seed::certain(tangent));
            sum = term.map(|term| term.added_to(sum, self.builder)).or(sum);
        }
        Some(self.builder.cast(sum?.value, self.builder.type_of(result)))
    }

    fn load(&mut self, cells: &Cells, results: &[Value]) {
        if let Some(shadow) = self.builder.shadow(cells, |at| self.varies(results[at])) {
            let tangents = self.builder.load(shadow.element());
            self.set_tangents(results, &shadow.components, tangents);
        }
    }

    fn atomic(&mut self, op: AtomicOp, cells: &Cells, values: &[Value], olds: &[Value]) {
        let Some(shadow) = self.builder.shadow(cells, |_| true) else { return };
        let components = &shadow.components;
        if op == AtomicOp::Add {
            let tangents: Vec<_> = components.iter().map(|&at| self.tangent_or_zero(values[at])).collect();
            let old_tangents = self.builder.atomic(op, shadow.element(), &tangents);
            self.set_tangents(olds, components, old_tangents);
        } else {
            let old_tangents = self.builder.load(shadow.element());
            self.set_tangents(olds, components, old_tangents);
            let mut new_tangent = |at: usize| match op {
                AtomicOp::Exchange => self.tangent_or_zero(values[at]),
                AtomicOp::CompareExchange => {
                    let [new, old] = [values[0], olds[0]].map(|value| self.tangent_or_zero(value));
                    let is_written = self.builder.compare(CompareOp::Eq, olds[0], values[1]);
                    self.builder.select(is_written, new, old)
                }
                _ => self.updated(op, olds[at], values[at]),
            };
            let tangents: Vec<_> = components.iter().map(|&at| new_tangent(at)).collect();
            self.builder.store(shadow.element(), &tangents);
        }
        self.keep_order_if(op != AtomicOp::Add || olds.iter().any(|old| self.used.contains(old)));
    }

    fn update(&mut self, op: AtomicOp, local: Local, value: Value, old: Value) {
        let Some(twin) = self.twin(local) else { return };
        if op == AtomicOp::Add {
            let (tangent, ty) = (self.tangent_or_zero(value), self.builder.type_of(old));
            self.tangents.insert(old, self.builder.record_value(Action::Update(op, twin, tangent), ty));
        } else {
            self.tangents.insert(old, self.builder.get(twin));
            let tangent = self.updated(op, old, value);
            self.builder.set(twin, tangent);
        }
        self.keep_order_if(self.is_shared(local) && (op != AtomicOp::Add || self.used.contains(&old)));
    }

    /// The tangent of what an atomic leaves behind. None of their rules needs that value itself.
    fn updated(&mut self, op: AtomicOp, old: Value, value: Value) -> Value {
        self.tangent_of(&rules::as_arithmetic(op, old, value), old).expect("the old value has a tangent")
    }

    /// A value and its tangent are updated in two steps, and no other iteration may come between those.
    fn keep_order_if(&mut self, must: bool) {
        if let Some(&(_, position)) = self.open.first().filter(|_| must)
            && let Action::Parallel(_, space) = &mut self.builder.program.steps[position].action
        {
            space.in_order = true;
        }
    }

    fn is_shared(&self, local: Local) -> bool {
        self.open.first().is_some_and(|(label, _)| self.builder.program.locals[local.0 as usize].before.0 <= label.0)
    }

    fn set_tangents(&mut self, values: &[Value], components: &[usize], tangents: Vec<Value>) {
        for (&at, tangent) in components.iter().zip(tangents) {
            self.tangents.insert(values[at], self.builder.cast(tangent, self.builder.type_of(values[at])));
        }
    }

    fn twin(&mut self, local: Local) -> Option<Local> {
        let info = self.builder.program.locals[local.0 as usize];
        let varies = info.ty.is_float() && self.activity.local_varies(local);
        varies.then(|| *self.twins.entry(local).or_insert_with(|| self.builder.local_outside(info.before, info.ty)))
    }

    fn varies(&self, value: Value) -> bool {
        self.activity.varies(value) && self.builder.type_of(value).is_float()
    }

    fn tangent_or_zero(&mut self, value: Value) -> Value {
        self.tangents.get(&value).copied().unwrap_or_else(|| self.builder.int(self.builder.type_of(value), 0))
    }
}
