//! Generator functions.
//!
//! A `yield` leaves its statements as a `return` does, and each of them notes where it was.
//! Resuming enters the same statements again, and each takes its note back instead of starting afresh.

use std::sync::{Arc, Weak};

use parking_lot::Mutex;

use super::{Flow, Frame};
use crate::python::value::{Args, BuiltinType, Dropped, Graph, Holder, Iter, Native, Object, Value};
use crate::syntax::Expr;
use crate::{Error, ErrorKind, Interp, Result, bail, error};

/// What one statement needs in order to go on.
pub(super) enum Pause {
    /// What the `yield` gives or raises. It is always the innermost.
    Reply(Result<Value>),
    /// A statement of a block, or an arm of an `if`.
    At(usize),
    Loop(Iter),
    /// The generator of a `yield from`.
    Delegate(Generator),
    Otherwise,
    Handler(usize, Error),
    /// How the rest of the `try` ended, and what it returned.
    Finally(Result<Flow>, Value),
    /// The manager's `__exit__`.
    With(Value),
}

impl Holder for Pause {
    fn show_parts(&self, graph: &mut Graph) {
        match self {
            Self::Reply(reply) => reply.show_parts(graph),
            Self::Loop(items) => items.show_parts(graph),
            Self::Handler(_, error) => error.show_parts(graph),
            Self::Finally(ending, returned) => {
                graph.show(ending.as_ref().err());
                returned.show_parts(graph);
            }
            Self::Delegate(inner) => Holder::show_parts(inner, graph),
            Self::With(exit) => exit.show_parts(graph),
            Self::At(_) | Self::Otherwise => {}
        }
    }
}

impl Frame {
    #[inline]
    pub(super) fn pausing(&mut self, flow: Result<Flow>, pause: impl FnOnce() -> Pause) -> Result<Flow> {
        if let Ok(Flow::Yield) = flow {
            self.pauses.push(pause());
        }
        flow
    }

    #[inline]
    pub(super) fn resume_at(&mut self) -> Option<usize> {
        if self.pauses.is_empty() { None } else { self.take_position() }
    }

    #[inline(never)]
    fn take_position(&mut self) -> Option<usize> {
        if let Pause::At(position) = self.pauses.pop()? { Some(position) } else { None }
    }

    /// None unless the generator is being resumed.
    fn take_reply(&mut self) -> Result<Option<Value>> {
        if let Some(Pause::Reply(reply)) = self.pauses.pop() { reply.map(Some) } else { Ok(None) }
    }

    fn suspend(&mut self) -> Result<Flow> {
        self.pausing(Ok(Flow::Yield), || Pause::Reply(Ok(Value::None)))
    }
}

impl Interp {
    pub(super) fn run_yield(&mut self, frame: &mut Frame, target: Option<&Expr>, value: Option<&Expr>) -> Result<Flow> {
        match frame.take_reply()? {
            Some(reply) => target.map_or(Ok(()), |target| self.assign(frame, target, reply)).map(|()| Flow::Next),
            None => self.set_outcome(frame, value).and_then(|()| frame.suspend()),
        }
    }

    pub(super) fn run_yield_from(&mut self, frame: &mut Frame, iterable: &Expr) -> Result<Flow> {
        let mut items = match frame.pauses.pop() {
            Some(Pause::Loop(items)) => items,
            Some(Pause::Delegate(inner)) => return self.delegate(frame, inner),
            _ => match &self.eval(frame, iterable)? {
                source
                    if !self.is_staging()
                        && let Some(inner) = source.downcast::<Generator>() =>
                {
                    return self.delegate(frame, inner.clone());
                }
                source => frame.locate(iterable.span, self.iterate(source))?,
            },
        };
        if frame.take_reply()?.is_some_and(|reply| !reply.is_none()) {
            bail!(AttributeError, "this iterator has no `send`");
        }
        frame.outcome.release();
        let flow = if items.next_to(self, &mut frame.outcome)? { frame.suspend() } else { Ok(Flow::Next) };
        frame.pausing(flow, || Pause::Loop(items))
    }

    /// Passes on what was sent or thrown.
    fn delegate(&mut self, frame: &mut Frame, inner: Generator) -> Result<Flow> {
        let reply = frame.take_reply().map(Option::unwrap_or_default);
        let closing = reply.as_ref().err().filter(|error| error.kind() == ErrorKind::GeneratorExit).cloned();
        let Some(item) = inner.resume(self, reply)? else { return closing.map_or(Ok(Flow::Next), Err) };
        *frame.outcome = item;
        let flow = frame.suspend();
        frame.pausing(flow, || Pause::Delegate(inner))
    }
}

#[derive(Clone)]
pub(super) struct Generator(Arc<Mutex<State>>);

#[derive(Default)]
enum State {
    Waiting(Suspended),
    Running,
    /// With what it returned, until that is asked for.
    Returned(Value),
    #[default]
    Finished,
}

struct Suspended {
    /// Taken when it resumes.
    frame: Option<Box<Frame>>,
    dropped: Weak<Dropped>,
    steps: u64,
}

impl Drop for Suspended {
    fn drop(&mut self) {
        let frame = self.frame.take().filter(|frame| frame.code.cleans_up && !frame.pauses.is_empty());
        if let Some((mut frame, dropped)) = frame.and_then(|frame| Some((frame, self.dropped.upgrade()?))) {
            dropped.add(move |interp| Generator::advance(interp, &mut frame, Err(error!(GeneratorExit, ""))).map(drop));
        }
    }
}

impl Holder for State {
    fn show_parts(&self, graph: &mut Graph) {
        match self {
            Self::Waiting(suspended) => graph.show(suspended.frame.as_deref()),
            Self::Returned(value) => value.show_parts(graph),
            Self::Running | Self::Finished => {}
        }
    }
}

impl Holder for Generator {
    fn show_parts(&self, graph: &mut Graph) {
        graph.show([&self.0]);
    }
}

impl Generator {
    pub fn new(frame: Frame, interp: &Interp) -> Self {
        let dropped = if frame.code.cleans_up { Arc::downgrade(&interp.python.dropped) } else { Weak::new() };
        Self(Arc::new(Mutex::new(State::Waiting(Suspended { frame: Some(Box::new(frame)), dropped, steps: 0 }))))
    }

    fn resume(&self, interp: &mut Interp, reply: Result<Value>) -> Result<Option<Value>> {
        let state = std::mem::replace(&mut *self.0.lock(), State::Running);
        let mut outcome = Value::None;
        let (flow, waiting) = match state {
            State::Running => bail!(ValueError, "generator already executing"),
            State::Finished | State::Returned(_) => (reply.map(|_| Flow::Next), None),
            State::Waiting(mut suspended) => {
                let mut frame = suspended.frame.take().expect("it is waiting");
                if frame.pauses.is_empty() {
                    // From its first step on, its variables can come to hold it.
                    interp.cycles().suspect_all(std::slice::from_ref(&self.0));
                }
                let flow = Self::advance(interp, &mut frame, reply);
                outcome.fill_from(&mut frame.outcome);
                suspended.frame = Some(frame).filter(|_| matches!(flow, Ok(Flow::Yield)));
                suspended.steps += 1;
                (flow, Some(suspended))
            }
        };
        let (state, item) = match (flow, waiting) {
            (Ok(Flow::Yield), Some(suspended)) => (State::Waiting(suspended), Ok(Some(outcome))),
            (Ok(Flow::Return), _) if !outcome.is_none() => (State::Returned(outcome), Ok(None)),
            (flow, _) => (State::Finished, flow.map(|_| None)),
        };
        *self.0.lock() = state;
        item
    }

    fn advance(interp: &mut Interp, frame: &mut Frame, reply: Result<Value>) -> Result<Flow> {
        match frame.pauses.first_mut() {
            Some(innermost) => *innermost = Pause::Reply(reply),
            None if reply?.is_none() => {}
            None => bail!(TypeError, "can't send non-None value to a just-started generator"),
        }
        let code = frame.code.clone();
        interp.enter_call(|interp| interp.run_block(frame, &code.body)).map_err(|error| match error.kind() {
            ErrorKind::StopIteration => error!(RuntimeError, "generator raised StopIteration"),
            _ => error,
        })
    }
}

pub(super) static GENERATOR: BuiltinType = BuiltinType::new("generator", "A function that is paused at a `yield`.")
    .with_protocols(BuiltinType::ITERATOR)
    .with_methods(METHODS);

impl Object for Generator {
    fn builtin_type(&self) -> &'static BuiltinType {
        &GENERATOR
    }

    fn show_parts(&self, graph: &mut Graph) {
        graph.show([self]);
    }

    fn iterate(&self, _: &mut Interp) -> Result<Iter> {
        Ok(Iter::holding(self.clone(), |interp, generator| generator.resume(interp, Ok(Value::None))))
    }

    fn digest(&self) -> u64 {
        if let State::Waiting(suspended) = &*self.0.lock() { suspended.steps } else { u64::MAX }
    }
}

const METHODS: &[Native] = &[
    Native::new("__next__", |interp, args| step(interp, args, Ok(Value::None))),
    Native::new("send", |interp, args| step(interp, args, Ok(args.exactly::<2>()?[1].clone()))),
    Native::new("throw", |interp, args| {
        let error = interp.error_from(args.exactly::<2>()?[1].clone())?;
        step(interp, args, Err(error))
    }),
    Native::new("close", |interp, args| match step(interp, args, Err(error!(GeneratorExit, ""))) {
        Ok(_) => bail!(RuntimeError, "generator ignored GeneratorExit"),
        Err(error) if matches!(error.kind(), ErrorKind::GeneratorExit | ErrorKind::StopIteration) => Ok(Value::None),
        failed => failed,
    }),
];

fn step(interp: &mut Interp, args: Args, reply: Result<Value>) -> Result<Value> {
    let generator = args.receiver::<Generator>()?.0;
    generator.resume(interp, reply)?.ok_or_else(|| {
        let returned = std::mem::take(&mut *generator.0.lock());
        interp.raise_builtin(
            ErrorKind::StopIteration,
            if let State::Returned(value) = &returned { std::slice::from_ref(value) } else { &[] },
        )
    })
}
