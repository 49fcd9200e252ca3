//! Calls, and the matching of arguments to a function's parameters.

use smallvec::{SmallVec, smallvec};

use super::direct::Callee;
use super::generator::Generator;
use super::{Flow, Frame, Values};
use crate::python::seam::{Changes, Staging};
use crate::python::value::{
    Args, BuiltinType, Descriptor, Dict, FEW, Few, Function, Key, Member, Native, Scratch, SharedIter, Value, placed,
};
use crate::source::{Name, Span, name_hash};
use crate::syntax::{Call, Expr, ExprKind, ParameterKind};
use crate::{Error, Interp, Result, bail, error};

const MOST_SPARE_FRAMES: usize = 32;

impl Interp {
    pub(super) fn eval_call(&mut self, frame: &mut Frame, expr: &Expr, out: &mut Value) -> Result<()> {
        let (ExprKind::Call(call), span) = (&expr.kind, expr.span) else { unreachable!("it is a call") };
        match call.positional.len() {
            _ if self.is_staging() || !call.is_plain => self.call_in_general(frame, call, span, out),
            0 => self.call_with_few::<1>(frame, call, span, out),
            1 => self.call_with_few::<2>(frame, call, span, out),
            2 => self.call_with_few::<3>(frame, call, span, out),
            3..FEW => self.call_with_few::<FEW>(frame, call, span, out),
            _ => self.call_in_general(frame, call, span, out),
        }
    }

    /// `N` counts the receiver's place too. It is exact unless it is `FEW`.
    #[inline(never)]
    fn call_with_few<const N: usize>(
        &mut self,
        frame: &mut Frame,
        call: &Call,
        span: Span,
        out: &mut Value,
    ) -> Result<()> {
        let count = if N < FEW { N } else { 1 + call.positional.len() };
        let (mut callee, mut arguments) = (Scratch::default(), Few::<N>::new(count));
        let (receiver, rest) = arguments.from(0).split_first_mut().expect("the receiver has a place");
        let mut kind = self.eval_callee(frame, &call.callee, &mut callee, receiver)?;
        self.eval_each(frame, &call.positional[..count - 1], rest)?;
        self.finalise_dropped();
        let mut callee = &*callee;
        if let (Value::Method(method), Callee::Function) = (callee, &kind) {
            receiver.release();
            receiver.fill_with_copy(&method.receiver);
            (callee, kind) = (&method.function, Callee::Method);
        }
        let positional = arguments.from(usize::from(kind == Callee::Function));
        if let Value::Function(function) = callee {
            return self.call_function(function, positional, &[], out);
        }
        self.poll()?;
        match callee {
            Value::Class(class) => self.instantiate(class, Args::new(positional), out),
            Value::Native(Native { name, run, .. })
            | Value::Builtin(BuiltinType { name, construct: Some(run), .. }) => {
                self.mark(frame, span);
                out.fill_unless_failed(run(self, Args { callee: name, positional, keywords: &[] }))
            }
            _ => {
                self.mark(frame, span);
                out.fill_unless_failed(self.call(callee, Args::new(positional)))
            }
        }
    }

    #[inline(never)]
    fn call_in_general(&mut self, frame: &mut Frame, call: &Call, span: Span, out: &mut Value) -> Result<()> {
        let (callee, mut positional) = self.callee_and_receiver(frame, &call.callee)?;
        if self.is_staging() {
            return out.fill_unless_failed(self.call_in_kernel(frame, call, span, &callee, &mut positional));
        }
        let keywords = self.eval_arguments(frame, call, &mut positional)?;
        self.finalise_dropped();
        self.mark(frame, span);
        out.fill_unless_failed(self.call(&callee, Args { callee: "", positional: &positional, keywords: &keywords }))
    }

    /// Gives the callee and the start of its arguments, which is a method's receiver or nothing.
    #[inline]
    pub(crate) fn callee_and_receiver(&mut self, frame: &mut Frame, expr: &Expr) -> Result<(Value, Values)> {
        let (mut callee, mut receiver) = (Value::None, Value::None);
        let kind = self.eval_callee(frame, expr, &mut callee, &mut receiver)?;
        Ok((callee, if kind == Callee::Method { smallvec![receiver] } else { Values::new() }))
    }

    /// A method is left apart from its receiver, so that calling it allocates nothing.
    #[inline(always)]
    fn eval_callee(&mut self, frame: &mut Frame, expr: &Expr, out: &mut Value, receiver: &mut Value) -> Result<Callee> {
        let ExprKind::Attribute(owner, name) = &expr.kind else {
            return self.eval_place_to(frame, expr, out).map(|()| Callee::Function);
        };
        if let Some(&Value::Module(id)) = self.peek(frame, owner).filter(|_| !self.is_staging()) {
            receiver.fill(Value::Module(id));
        } else {
            self.eval_place_to(frame, owner, receiver)?;
        }
        match if self.is_staging() { None } else { self.find_callee(receiver, expr, name, out) } {
            Some(found) => Ok(found),
            None => frame.locate(expr.span, self.look_up_callee(receiver, name, out)),
        }
    }

    #[inline(never)]
    fn look_up_callee(&mut self, owner: &Value, name: &str, out: &mut Value) -> Result<Callee> {
        let (callee, kind) = match self.member(owner, name)? {
            Member::Value(callee) if self.is_staging() => {
                self.check_foreign_method(owner, name, &callee).map(|()| (callee, Callee::Function))?
            }
            Member::Value(callee) => (callee, Callee::Function),
            Member::Method(callee) => (callee, Callee::Method),
        };
        out.fill(callee);
        Ok(kind)
    }

    /// Gives the keyword arguments.
    #[inline]
    pub(crate) fn eval_arguments(
        &mut self,
        frame: &mut Frame,
        call: &Call,
        positional: &mut Values,
    ) -> Result<Vec<(Name, Value)>> {
        self.eval_all(frame, &call.positional, positional)?;
        if call.keywords.is_empty() { Ok(Vec::new()) } else { self.eval_keywords(frame, call) }
    }

    fn eval_keywords(&mut self, frame: &mut Frame, call: &Call) -> Result<Vec<(Name, Value)>> {
        let mut keywords: Vec<(Name, Value)> = Vec::new();
        for (name, value) in &call.keywords {
            let entries = match name {
                Some(name) => smallvec![(name.clone(), self.eval_place(frame, value)?)],
                None => {
                    let named = |(key, value): (Key, Value)| match key.value() {
                        Value::Str(name) => Ok((Name::from(&**name), value)),
                        _ => bail!(TypeError, "keywords must be strings"),
                    };
                    self.eval_mapping(frame, value)?.into_iter().map(named).collect::<Result<SmallVec<[_; 1]>>>()?
                }
            };
            for (name, value) in entries {
                self.poll()?;
                if keywords.iter().any(|(earlier, _)| *earlier == name) {
                    bail!(TypeError, "the keyword argument '{name}' is given twice");
                }
                keywords.push((name, value));
            }
        }
        Ok(keywords)
    }

    pub fn call(&mut self, callee: &Value, args: Args) -> Result<Value> {
        match callee {
            Value::Function(function) => placed(|out| self.call_function_on(function, None, args, out)),
            Value::Native(native) => self.call_native(native, args),
            Value::Method(method) => self.call_on(&method.function, &method.receiver, args),
            Value::Class(class) => placed(|out| self.instantiate(class, args, out)),
            Value::Instance(instance) if let Some(method) = instance.class.lookup("__call__") => {
                self.call_on(&method, callee, args)
            }
            Value::Builtin(BuiltinType { name, construct, .. }) => match construct {
                Some(construct) => self.call_native(&Native::new(name, *construct), args),
                None => bail!(TypeError, "cannot create '{name}' instances"),
            },
            _ if let Some(Descriptor::Static(function) | Descriptor::Class(function)) = callee.downcast() => {
                self.deeper(|interp| interp.call(function, args))
            }
            _ if let Some(object) = callee.as_object() => object.call(self, args),
            _ => bail!(TypeError, "'{}' object is not callable", callee.type_name()),
        }
    }

    pub fn call_with(&mut self, callee: &Value, positional: &[Value]) -> Result<Value> {
        match callee {
            Value::Function(function) => {
                placed(|out| self.call_function_on(function, None, Args::new(positional), out))
            }
            // A builtin can be made to call itself, as in `__setattr__ = setattr`.
            _ => self.deeper(|interp| interp.call(callee, Args::new(positional))),
        }
    }

    pub fn call_method(&mut self, owner: &Value, name: &str, positional: &[Value]) -> Result<Value> {
        match self.member(owner, name)? {
            Member::Value(callee) => self.call_with(&callee, positional),
            Member::Method(callee) => self.call_on(&callee, owner, Args::new(positional)),
        }
    }

    /// Calls a special method, if the value has it.
    #[inline]
    pub fn call_special(&mut self, owner: &Value, name: &str, positional: &[Value]) -> Result<Option<Value>> {
        if !matches!(owner, Value::Instance(_) | Value::Class(_) | Value::Object(_) | Value::Typed(_)) {
            return Ok(None);
        }
        let mut result = Value::None;
        Ok(self.call_special_to(owner, name, positional, &mut result)?.then_some(result))
    }

    pub(super) fn call_special_to(
        &mut self,
        owner: &Value,
        name: &str,
        positional: &[Value],
        out: &mut Value,
    ) -> Result<bool> {
        let method = match owner {
            Value::Instance(instance) if let Some(method) = instance.class.plain_method(name, name_hash(name)) => {
                return self.call_function_on(&method, Some(owner), Args::new(positional), out).map(|()| true);
            }
            Value::Instance(instance) => instance.class.lookup(name).filter(|method| !method.is_none()),
            // There are no metaclasses: a class has `__class_iter__` and so on, after Python's `__class_getitem__`.
            Value::Class(class) => class.lookup(&name.replacen("__", "__class_", 1)),
            Value::Object(_) | Value::Typed(_) => Native::find(owner.builtin_type().methods, name),
            _ => None,
        };
        let Some(method) = &method else { return Ok(false) };
        out.fill_unless_failed(self.call_on(method, owner, Args::new(positional))).map(|()| true)
    }

    pub(super) fn call_on(&mut self, function: &Value, receiver: &Value, args: Args) -> Result<Value> {
        if let Value::Function(function) = function {
            return placed(|out| self.call_function_on(function, Some(receiver), args, out));
        }
        let positional: Values = [receiver].into_iter().chain(args.positional).cloned().collect();
        self.deeper(|interp| interp.call(function, Args { positional: &positional, ..args }))
    }

    fn call_native(&mut self, native: &Native, args: Args) -> Result<Value> {
        let args = Args { callee: native.name, ..args };
        if self.is_staging() { self.native_in_kernel(native, args) } else { (native.run)(self, args) }
    }

    pub(super) fn call_function_on(
        &mut self,
        function: &Function,
        receiver: Option<&Value>,
        args: Args,
        out: &mut Value,
    ) -> Result<()> {
        let given = receiver.into_iter().chain(args.positional);
        if !fits_as_it_is(function, usize::from(receiver.is_some()) + args.positional.len(), args.keywords) {
            return self.call_function(function, &mut given.cloned().collect::<Values>(), args.keywords, out);
        }
        self.run_function(function, out, |frame| {
            if let Some(receiver) = receiver {
                frame.parameter(0).fill_with_copy(receiver);
            }
            for (argument, position) in args.positional.iter().zip(usize::from(receiver.is_some())..) {
                frame.parameter(position).fill_with_copy(argument);
            }
        })
    }

    /// Takes the arguments out of `positional`.
    #[inline(never)]
    fn call_function(
        &mut self,
        function: &Function,
        positional: &mut [Value],
        keywords: &[(Name, Value)],
        out: &mut Value,
    ) -> Result<()> {
        let mut matched;
        let mut positional = positional;
        if !fits_as_it_is(function, positional.len(), keywords) {
            matched = match_in_general(function, Args { callee: "", positional, keywords })?;
            positional = &mut matched;
            if function.code.parameters.last().is_some_and(|last| last.kind == ParameterKind::ExtraKeywords) {
                self.note_if_new(&positional[positional.len() - 1]);
            }
        }
        self.run_function(function, out, |frame| {
            positional.iter_mut().enumerate().for_each(|(at, it)| frame.parameter(at).fill_from(it))
        })
    }

    #[inline(always)]
    fn run_function(&mut self, function: &Function, out: &mut Value, pass: impl FnOnce(&mut Frame)) -> Result<()> {
        if function.code.is_generator {
            let mut frame = Frame::new(&function.code, function.module, &function.cells);
            pass(&mut frame);
            out.fill(Value::object(Generator::new(frame, self)));
            self.note_if_new(out);
            return Ok(());
        }
        let slots = self.python.spare_slots.pop().unwrap_or_default();
        let mut frame = Frame::reusing(slots, &function.code, function.module, &function.cells);
        pass(&mut frame);
        let flow = self.enter_call(|interp| interp.run_statements(&mut frame, &function.code.body));
        if let Ok(Flow::Return) = flow {
            out.fill_from(&mut frame.outcome);
        }
        let slots = frame.end();
        if self.python.spare_slots.len() < MOST_SPARE_FRAMES {
            self.python.spare_slots.push(slots);
        }
        flow.map(drop)
    }

    /// Runs the body of a function, as one more link in the chain of calls.
    #[inline(always)]
    pub(crate) fn enter_call<T>(&mut self, body: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let result =
            if self.is_staging() { self.body_in_kernel(|interp| interp.deeper(body)) } else { self.deeper(body) };
        result.map_err(Error::leaving_frame)
    }
}

/// Whether it has a position, which whoever iterates it moves.
pub(crate) fn is_iterator(value: &Value) -> bool {
    value.downcast::<SharedIter>().is_some() || value.downcast::<Generator>().is_some()
}

/// One value for each parameter. `spare` holds them when they are not simply the positional arguments.
#[inline]
pub(crate) fn match_arguments<'a>(function: &Function, args: Args<'a>, spare: &'a mut Values) -> Result<&'a [Value]> {
    if fits_as_it_is(function, args.positional.len(), args.keywords) {
        return Ok(args.positional);
    }
    *spare = match_in_general(function, args)?;
    Ok(spare)
}

#[inline(always)]
fn fits_as_it_is(function: &Function, count: usize, keywords: &[(Name, Value)]) -> bool {
    function.code.has_plain_parameters && keywords.is_empty() && count == function.code.parameters.len()
}

fn match_in_general(function: &Function, args: Args) -> Result<Values> {
    use ParameterKind::*;
    let (name, parameters) = (function.name(), &function.code.parameters);
    let has = |kind| parameters.iter().any(|parameter| parameter.kind == kind);
    let by_position = parameters.iter().take_while(|p| matches!(p.kind, PositionalOnly | Ordinary)).count();
    let (positional, extra) = args.positional.split_at(by_position.min(args.positional.len()));
    if !extra.is_empty() && !has(ExtraPositional) {
        return Err(Args { callee: name, ..args }.wrong_count(by_position));
    }
    let mut given: SmallVec<[Option<&Value>; 8]> =
        (0..parameters.len()).map(|position| positional.get(position)).collect();
    let mut extra_keywords = Dict::default();
    for (keyword, value) in args.keywords {
        match parameters.iter().position(|p| p.name == *keyword && matches!(p.kind, Ordinary | KeywordOnly)) {
            Some(at) if given[at].is_some() => {
                bail!(TypeError, "{name}() got multiple values for argument '{keyword}'")
            }
            Some(at) => given[at] = Some(value),
            None if has(ExtraKeywords) => drop(extra_keywords.insert(Key::from(&**keyword), value.clone())),
            None => {
                let error = error!(TypeError, "{name}() got an unexpected keyword argument '{keyword}'");
                return Err(error.suggesting(keyword, parameters.iter().map(|parameter| parameter.name.clone())));
            }
        }
    }
    let mut values = Values::new();
    for ((parameter, given), default) in parameters.iter().zip(given).zip(&function.defaults) {
        values.push(match (parameter.kind, given.or(default.as_ref())) {
            (ExtraPositional, _) => Value::tuple(extra.iter().cloned()),
            (ExtraKeywords, _) => std::mem::take(&mut extra_keywords).into(),
            (_, Some(value)) => value.clone(),
            (_, None) => bail!(TypeError, "{name}() is missing the argument '{}'", parameter.name),
        });
    }
    Ok(values)
}
