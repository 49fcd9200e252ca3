//! Finds the values that depend on a field or an array with a derivative. No others are differentiated.

use fajin_vm::ScalarType;

use crate::staged::{Action, BinaryOp, Builder, Local, Step, Value};

pub(super) struct Activity {
    /// An integer is marked if it holds bits of a float that varies.
    values: Vec<bool>,
    locals: Vec<bool>,
    pub functions_write_derivatives: bool,
}

impl Activity {
    pub fn of(builder: &Builder) -> Self {
        let (program, stopped) = (&builder.program, stopped_fields(&builder.program.steps));
        let in_functions = || builder.function_steps.iter().map(|step| &step.action);
        let has_derivative = |field: &u32| builder.has_derivative(*field);
        let functions_read =
            in_functions().filter_map(Action::cells).any(|cells| cells.fields.iter().any(has_derivative));
        let mut activity = Self {
            values: vec![false; program.types.len()],
            locals: vec![false; program.locals.len()],
            functions_write_derivatives: in_functions()
                .any(|action| program.fields_written_by(action).iter().any(has_derivative)),
        };
        let is_float = |value: Value| program.types[value.0 as usize].is_float();
        // A loop may bring a local's change round to an earlier step.
        let mut goes_on = true;
        while std::mem::take(&mut goes_on) {
            for (position, step) in program.steps.iter().enumerate() {
                let mut operand_varies = false;
                step.action.each_operand(|operand| operand_varies |= activity.varies(operand));
                if let Action::Set(local, _) | Action::Update(_, local, _) = step.action {
                    goes_on |= operand_varies && !std::mem::replace(&mut activity.locals[local.0 as usize], true);
                }
                for (component, result) in program.results_of(step).enumerate() {
                    activity.values[result.0 as usize] = match &step.action {
                        Action::Load(cells) | Action::Atomic(_, cells, _) => {
                            let field = cells.fields[component];
                            let is_stopped = |stop: &Stop| stop.field == field && stop.steps.contains(&position);
                            has_derivative(&field) && !stopped.iter().any(is_stopped)
                        }
                        Action::Get(local) | Action::Update(_, local, _) => activity.local_varies(*local),
                        Action::Call(..) => is_float(result) && (operand_varies || functions_read),
                        Action::Cast(operand) => operand_varies && is_float(*operand) == is_float(result),
                        Action::Select([_, yes, no]) => activity.varies(*yes) || activity.varies(*no),
                        Action::Binary(BinaryOp::DifferentiatedAs, _, model) => activity.varies(*model),
                        Action::Unary(..) | Action::Binary(..) | Action::Fused(..) | Action::BitCast(_) => {
                            operand_varies && program.types[result.0 as usize] != ScalarType::U1
                        }
                        _ => false,
                    };
                }
            }
        }
        activity
    }

    pub fn varies(&self, value: Value) -> bool {
        self.values.get(value.0 as usize).is_some_and(|&varies| varies)
    }

    pub fn local_varies(&self, local: Local) -> bool {
        self.locals[local.0 as usize]
    }

    /// Notes a new value that stands for what a local holds.
    pub fn add(&mut self, value: Value, local: Local) {
        self.values.resize(value.0 as usize + 1, false);
        self.values[value.0 as usize] = self.local_varies(local);
    }
}

struct Stop {
    field: u32,
    steps: std::ops::Range<usize>,
}

fn stopped_fields(steps: &[Step]) -> Vec<Stop> {
    let mut stops = Vec::new();
    // For each open construct but a block: where its arm starts, and the fields that it stops.
    let mut arms = vec![Some((0, Vec::new()))];
    let mut close = |arm: Option<Option<(usize, Vec<u32>)>>, end: usize| {
        let Some((start, fields)) = arm.flatten() else { return };
        stops.extend(fields.into_iter().map(|field| Stop { field, steps: start..end }));
    };
    for (position, step) in steps.iter().enumerate() {
        if matches!(step.action, Action::Else | Action::End) {
            close(arms.pop(), position);
        }
        match step.action {
            Action::Block(_) => arms.push(None),
            Action::StopGradient(field) => arms.iter_mut().flatten().last().expect("the root is open").1.push(field),
            ref action if action.label().is_some() || *action == Action::Else => {
                arms.push(Some((position, Vec::new())))
            }
            _ => {}
        }
    }
    close(arms.pop(), steps.len());
    stops
}
