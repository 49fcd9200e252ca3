//! Calls, and the matching of arguments to a function's parameters.

use smallvec::{SmallVec, smallvec};

use super::generator::Generator;
use super::{Flow, Frame, Values};
use crate::data::DefaultedType;
use crate::data::array::Dtype;
use crate::source::{Name, Span};
use crate::syntax::{Call, ExprKind, ParameterKind};
use crate::value::{Args, Descriptor, Dict, Function, Key, Member, Native, SharedIter, Value};
use crate::{Error, Interp, Result, bail, error, stage};

impl Interp {
    /// `note` sees the function that is called.
    #[inline(never)]
    pub(crate) fn eval_call(
        &mut self,
        frame: &mut Frame,
        call: &Call,
        span: Span,
        note: impl FnOnce(&Value),
    ) -> Result<Value> {
        let mut positional = Values::new();
        let callee = match &call.callee.kind {
            // A method call makes no bound method.
            ExprKind::Attribute(owner, name) => {
                let owner = self.eval_place(frame, owner)?;
                match frame.locate(call.callee.span, self.member(&owner, name))? {
                    Member::Value(callee) if self.is_staging() => {
                        self.check_foreign_method(&owner, name, &callee).map(|()| callee)?
                    }
                    Member::Value(callee) => callee,
                    Member::Method(callee) => {
                        positional.push(owner);
                        callee
                    }
                }
            }
            _ => self.eval_place(frame, &call.callee)?,
        };
        note(&callee);
        if !self.is_staging() && call.keywords.is_empty() {
            self.eval_all(frame, &call.positional, &mut positional)?;
            self.close_dropped_generators();
            return match &callee {
                Value::Function(function) => self.call_function_with(function, &mut positional, &[]),
                Value::Class(class) => self.instantiate(class, Args::new(&positional)),
                _ => {
                    self.poll()?;
                    self.mark(frame, span);
                    self.call(&callee, Args::new(&positional))
                }
            };
        }
        self.poll()?;
        let is_static = self.is_staging() && stage::is_static(&callee);
        if is_static {
            self.stage().static_depth += 1;
        }
        let keywords = self
            .eval_all(frame, &call.positional, &mut positional)
            .and_then(|()| if call.keywords.is_empty() { Ok(Vec::new()) } else { self.eval_keywords(frame, call) });
        if is_static {
            self.stage().static_depth -= 1;
        }
        self.mark(frame, span);
        let args = Args { callee: "", positional: &positional, keywords: &keywords? };
        if self.is_staging() { self.stage_call(frame, &callee, args) } else { self.call(&callee, args) }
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
            Value::Function(function) => self.call_function(function, args),
            Value::Native(native) => self.call_native(native, args),
            Value::Method(method) => self.call_on(&method.function, &method.receiver, args),
            Value::Class(class) => self.instantiate(class, args),
            Value::Instance(instance) if let Some(method) = instance.class.lookup("__call__") => {
                self.call_on(&method, callee, args)
            }
            Value::Type(ty) => self.with_loaded(args, |interp, args| ty.construct(interp, args)),
            _ if let Some(Descriptor::Static(function) | Descriptor::Class(function)) = callee.downcast() => {
                self.deeper(|interp| interp.call(function, args))
            }
            _ if let Some(ty) = callee.downcast::<DefaultedType>() => {
                self.call(&Value::Type(ty.for_values(self)), args)
            }
            Value::Object(object) => match object.as_type(self) {
                // At module scope, NumPy's types make arrays rather than matrices.
                Some(ty) if self.is_staging() || callee.downcast::<Dtype>().is_none() => {
                    self.call(&Value::Type(ty), args)
                }
                _ => object.call(self, args),
            },
            _ => bail!(TypeError, "'{}' object is not callable", callee.type_name()),
        }
    }

    pub fn call_with(&mut self, callee: &Value, positional: &[Value]) -> Result<Value> {
        match callee {
            Value::Function(function) => self.call_function(function, Args::new(positional)),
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
        let method = match owner {
            Value::Instance(instance) => instance.class.lookup(name).filter(|method| !method.is_none()),
            // There are no metaclasses: a class has `__class_iter__` and so on, after Python's `__class_getitem__`.
            Value::Class(class) => class.lookup(&name.replacen("__", "__class_", 1)),
            Value::Object(object) => Native::find(object.methods(), name),
            _ => None,
        };
        method.map(|method| self.call_on(&method, owner, Args::new(positional))).transpose()
    }

    pub(super) fn call_on(&mut self, function: &Value, receiver: &Value, args: Args) -> Result<Value> {
        let mut positional = Values::new();
        positional.push(receiver.clone());
        args.positional.iter().for_each(|argument| positional.push(argument.clone()));
        if let Value::Function(function) = function {
            return self.call_function_with(function, &mut positional, args.keywords);
        }
        self.deeper(|interp| interp.call(function, Args { positional: &positional, ..args }))
    }

    fn call_native(&mut self, native: &Native, args: Args) -> Result<Value> {
        let args = Args { callee: native.name, ..args };
        if self.is_staging() && args.positional.first().is_some_and(is_iterator) {
            self.check_change(&args.positional[0])?;
        }
        if native.takes_places { (native.run)(self, args) } else { self.with_loaded(args, native.run) }
    }

    /// Calls `run` with the values of the arguments that are places.
    #[inline]
    fn with_loaded(&mut self, args: Args, run: impl FnOnce(&mut Self, Args) -> Result<Value>) -> Result<Value> {
        if self.stage.is_none() {
            return run(self, args);
        }
        let positional = args.positional.iter().map(|value| self.load(value.clone())).collect::<Result<Values>>()?;
        let load_keyword = |(name, value): &(Name, Value)| Ok((name.clone(), self.load(value.clone())?));
        let keywords = args.keywords.iter().map(load_keyword).collect::<Result<Vec<_>>>()?;
        run(self, Args { positional: &positional, keywords: &keywords, ..args })
    }

    fn call_function(&mut self, function: &Function, args: Args) -> Result<Value> {
        self.call_function_with(function, &mut args.positional.iter().cloned().collect(), args.keywords)
    }

    /// Takes the arguments out of `positional`.
    fn call_function_with(
        &mut self,
        function: &Function,
        positional: &mut Values,
        keywords: &[(Name, Value)],
    ) -> Result<Value> {
        let args = Args { callee: "", positional, keywords };
        if !fits_as_it_is(function, args) {
            *positional = match_in_general(function, args)?;
            if function.code.parameters.last().is_some_and(|last| last.kind == ParameterKind::ExtraKeywords) {
                self.note_if_new(&positional[positional.len() - 1]);
            }
        }
        let mut frame = Frame::new(&function.code, function.module, &function.cells);
        for (slot, value) in (0..).zip(positional.iter_mut()) {
            frame.replace(slot, Some(std::mem::take(value)));
        }
        if function.code.is_generator {
            return Ok(Value::object(Generator::new(frame, self))).inspect(|generator| self.note_if_new(generator));
        }
        match self.enter_call(|interp| interp.run_block(&mut frame, &function.code.body))? {
            Flow::Return(value) => Ok(value),
            _ => Ok(Value::None),
        }
    }

    /// Runs the body of a function, as one more link in the chain of calls.
    pub(crate) fn enter_call<T>(&mut self, body: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let result = if self.is_staging() { self.inlining(|interp| interp.deeper(body)) } else { self.deeper(body) };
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
    if fits_as_it_is(function, args) {
        return Ok(args.positional);
    }
    *spare = match_in_general(function, args)?;
    Ok(spare)
}

#[inline]
fn fits_as_it_is(function: &Function, args: Args) -> bool {
    let parameters = &function.code.parameters;
    let all_ordinary = parameters.last().is_none_or(|last| last.kind == ParameterKind::Ordinary);
    all_ordinary && args.keywords.is_empty() && args.positional.len() == parameters.len()
}

fn match_in_general(function: &Function, args: Args) -> Result<Values> {
    use ParameterKind::*;
    let (name, parameters) = (function.name(), &function.code.parameters);
    let has = |kind| parameters.iter().any(|parameter| parameter.kind == kind);
    let by_position = parameters.iter().take_while(|p| matches!(p.kind, PositionalOnly | Ordinary)).count();
    let (positional, extra) = args.positional.split_at(by_position.min(args.positional.len()));
    if !extra.is_empty() && !has(ExtraPositional) {
        return Err(Args { callee: name, ..args }.wrong_count(&by_position.to_string()));
    }
    let mut given: Vec<Option<&Value>> = (0..parameters.len()).map(|position| positional.get(position)).collect();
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
