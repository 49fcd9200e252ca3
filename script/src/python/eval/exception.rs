//! `raise`, `try` and `with`, and the passage between errors and exception objects.

use std::sync::Arc;

use super::generator::Pause;
use super::{Flow, Frame};
use crate::python::value::{Args, Attributes, BuiltinType, Class, Marker, Native, Value};
use crate::syntax::{Expr, Stmt, Try};
use crate::{Error, ErrorKind, Interp, Result, bail, error};

/// The class of each [`ErrorKind`], in order.
pub(super) fn builtin_classes() -> Vec<Arc<Class>> {
    let mut classes: Vec<Arc<Class>> = Vec::new();
    for &kind in ErrorKind::ALL {
        let bases: Vec<_> = kind.bases().iter().map(|&base| classes[base as usize].clone()).collect();
        let methods = if bases.is_empty() { METHODS } else { &[] };
        let links =
            ["__cause__", "__context__"].iter().filter(|_| bases.is_empty()).map(|&name| (name.into(), Value::None));
        let attributes: Attributes =
            methods.iter().map(|method| (method.name.into(), Value::Native(method))).chain(links).collect();
        let mut class =
            Class::new(kind.name().into(), &bases, attributes).expect("the built-in hierarchy is consistent");
        class.exception = Some(kind);
        classes.push(Arc::new(class));
    }
    classes
}

const METHODS: &[Native] = &[
    Native::new("__init__", |interp, args| {
        let (exception, args) = args.first()?;
        let first = args.positional.first().cloned().unwrap_or_default();
        match exception {
            Value::Instance(e) if e.class.exception == Some(ErrorKind::SystemExit) => {
                interp.set_attribute(exception, "code", first)?
            }
            Value::Instance(e) if e.class.exception == Some(ErrorKind::StopIteration) => {
                interp.set_attribute(exception, "value", first)?
            }
            _ => {}
        }
        interp.set_attribute(exception, "args", Value::tuple(args.variadic()?.to_vec())).map(Value::from)
    }),
    Native::new("__str__", |interp, args| {
        let (exception, arguments) = arguments(interp, args)?;
        let is_key = matches!(exception, Value::Instance(e) if e.class.exception == Some(ErrorKind::KeyError));
        Ok(match &*arguments {
            [] => "".into(),
            [key] if is_key => interp.repr(key)?.into(),
            [message] => interp.str(message)?.into(),
            _ => interp.repr(&Value::tuple(arguments))?.into(),
        })
    }),
    Native::new("__repr__", |interp, args| {
        let (exception, arguments) = arguments(interp, args)?;
        let arguments = arguments.iter().map(|argument| interp.repr(argument)).collect::<Result<Vec<_>>>()?;
        Ok(format!("{}({})", exception.type_name(), arguments.join(", ")).into())
    }),
];

fn arguments<'a>(interp: &mut Interp, args: Args<'a>) -> Result<(&'a Value, Vec<Value>)> {
    let [exception] = args.exactly()?;
    let arguments = interp.attribute(exception, "args")?;
    Ok((exception, interp.collect(&arguments)?))
}

impl Interp {
    pub fn exception_class(&self, kind: ErrorKind) -> Value {
        Value::Class(self.python.exception_classes[kind as usize].clone())
    }

    /// The error for a built-in exception whose arguments are values rather than a message.
    pub fn raise_builtin(&mut self, kind: ErrorKind, arguments: &[Value]) -> Error {
        let exception = self.call_with(&self.exception_class(kind), arguments);
        exception.and_then(|exception| self.error_from(exception)).unwrap_or_else(|error| error)
    }

    pub(super) fn error_from(&mut self, exception: Value) -> Result<Error> {
        let exception = if let Value::Class(_) = exception { self.call_with(&exception, &[])? } else { exception };
        let kind = if let Value::Instance(instance) = &exception { instance.class.exception } else { None };
        let Some(kind) = kind else { bail!(TypeError, "exceptions must derive from BaseException") };
        // Its `__str__` may need what a handler has yet to set.
        let message = self.str(&exception).or_else(|_| self.poll().map(|()| "<exception str() failed>".into()))?;
        Ok(Error::new(kind, message).with_object(exception))
    }

    fn exception_object(&mut self, error: &Error) -> Result<Value> {
        match error.object() {
            Some(object) => Ok(object.clone()),
            None if error.kind() == ErrorKind::KeyboardInterrupt => {
                self.call_with(&self.exception_class(error.kind()), &[])
            }
            None => self.call_with(&self.exception_class(error.kind()), &[error.message().into()]),
        }
    }

    /// The error of the innermost `except` block that is running.
    pub fn handled_error(&self) -> Option<&Error> {
        self.python.handling.last()
    }

    pub(super) fn run_raise(
        &mut self,
        frame: &mut Frame,
        exception: Option<&Expr>,
        cause: Option<&Expr>,
    ) -> Result<Error> {
        let Some(exception) = exception else {
            return self.handled_error().cloned().ok_or_else(|| error!(RuntimeError, "No active exception to reraise"));
        };
        let error = self.eval(frame, exception).and_then(|exception| self.error_from(exception))?;
        let cause = match cause.map(|cause| self.eval(frame, cause)).transpose()? {
            Some(cause) if !cause.is_none() => self.error_from(cause)?.object().cloned(),
            _ => None,
        };
        let context = self.handled_error().and_then(Error::object).cloned();
        if let Some(exception) = error.object() {
            for (name, earlier) in [("__cause__", cause), ("__context__", context)] {
                earlier
                    .filter(|earlier| !earlier.is(exception))
                    .map_or(Ok(()), |it| self.set_own_attribute(exception, &name.into(), it))?;
            }
        }
        Ok(error)
    }

    /// Makes a pending Ctrl-C the outcome of a guarded block, and lets the code that handles it run.
    ///
    /// Until here it fails every poll, so nothing on the way can swallow it. One that came after the block's last poll
    /// is raised here too, or it would end the `finally` or the `__exit__` instead.
    fn taking_ctrl_c(&self, outcome: Result<Flow>) -> Result<Flow> {
        match outcome {
            Ok(Flow::Yield) => outcome,
            _ if !self.runtime.stop.take_ctrl_c() => outcome,
            Err(error) if error.kind() == ErrorKind::KeyboardInterrupt => Err(error),
            _ => Err(self.stop_error()),
        }
    }

    fn run_guarded(&mut self, frame: &mut Frame, block: &[Stmt]) -> Result<Flow> {
        let outcome = self.run_block(frame, block);
        self.taking_ctrl_c(outcome)
    }

    pub(super) fn run_try(&mut self, frame: &mut Frame, statement: &Try) -> Result<Flow> {
        let outcome = match frame.pauses.pop() {
            Some(Pause::Finally(outcome, returned)) => {
                *frame.outcome = returned;
                outcome
            }
            Some(Pause::Handler(position, error)) => self.run_handler(frame, statement, position, error),
            Some(Pause::Otherwise) => self.run_otherwise(frame, statement),
            _ => match self.run_guarded(frame, &statement.body) {
                Ok(Flow::Next) => self.run_otherwise(frame, statement),
                Err(error) if self.runtime.stop.reason().is_none() => self.handle(frame, statement, error),
                flow => frame.pausing(flow, || Pause::At(0)),
            },
        };
        let outcome = self.taking_ctrl_c(outcome);
        if matches!(outcome, Ok(Flow::Yield)) || (outcome.is_err() && self.runtime.stop.reason().is_some()) {
            return outcome;
        }
        let returned = std::mem::take(&mut *frame.outcome);
        let handled = self.python.handling.len();
        if let (Err(error), false) = (&outcome, statement.finally.is_empty()) {
            let exception = self.exception_object(error)?;
            self.python.handling.push(error.clone().with_object(exception));
        }
        let flow = self.run_block(frame, &statement.finally);
        self.python.handling.truncate(handled);
        match flow? {
            Flow::Next => {
                *frame.outcome = returned;
                outcome
            }
            flow => frame.pausing(Ok(flow), || Pause::Finally(outcome, returned)),
        }
    }

    fn run_otherwise(&mut self, frame: &mut Frame, statement: &Try) -> Result<Flow> {
        let flow = self.run_block(frame, &statement.otherwise);
        frame.pausing(flow, || Pause::Otherwise)
    }

    fn run_handler(&mut self, frame: &mut Frame, statement: &Try, position: usize, error: Error) -> Result<Flow> {
        self.python.handling.push(error.clone());
        let flow = self.run_block(frame, &statement.handlers[position].body);
        self.python.handling.pop();
        if let Some(name) = statement.handlers[position].target.as_ref().filter(|_| !matches!(flow, Ok(Flow::Yield))) {
            self.rebind(frame, name, None);
        }
        frame.pausing(flow, || Pause::Handler(position, error))
    }

    fn handle(&mut self, frame: &mut Frame, statement: &Try, error: Error) -> Result<Flow> {
        let exception = self.exception_object(&error)?;
        for (position, handler) in statement.handlers.iter().enumerate() {
            if let Some(class) = &handler.class {
                let class = self.eval(frame, class)?;
                if !self.is_instance(&exception, &class)? {
                    continue;
                }
            }
            if let Some(target) = &handler.target {
                self.bind(frame, target, exception.clone());
            }
            return self.run_handler(frame, statement, position, error.with_object(exception));
        }
        Err(error)
    }

    pub(super) fn run_with(
        &mut self,
        frame: &mut Frame,
        manager: &Expr,
        target: Option<&Expr>,
        body: &[Stmt],
    ) -> Result<Flow> {
        let (exit, bound) = if let Some(Pause::With(exit)) = frame.pauses.pop() {
            (exit, Ok(()))
        } else {
            let manager = self.eval(frame, manager)?;
            let exit = self.attribute(&manager, "__exit__")?;
            let entered = self.call_method(&manager, "__enter__", &[])?;
            (exit, target.map_or(Ok(()), |target| self.assign(frame, target, entered)))
        };
        let outcome = bound.and_then(|()| self.run_block(frame, body));
        match self.taking_ctrl_c(outcome) {
            flow @ Ok(Flow::Yield) => frame.pausing(flow, || Pause::With(exit)),
            Ok(flow) => self.call_with(&exit, &[Value::None, Value::None, Value::None]).map(|_| flow),
            Err(error) => {
                let exception = self.exception_object(&error)?;
                static TRACEBACK: BuiltinType = BuiltinType::new("traceback", "Stands for where an error happened.");
                let traceback = Value::object(Marker { of: &TRACEBACK, text: "<traceback object>" });
                let class = self.type_of(&exception)?;
                let swallowed = self.call_with(&exit, &[class, exception, traceback])?;
                if self.truth(&swallowed)? { Ok(Flow::Next) } else { Err(error) }
            }
        }
    }
}
