//! Functions written in Rust, and their arguments.

use std::fmt::Display;

use super::{Object, Small, Value};
use crate::source::Name;
use crate::{Error, Interp, Result, bail, error};

pub type Run = fn(&mut Interp, Args) -> Result<Value>;

/// One row of a table of functions or methods. A method's receiver is its first argument.
pub struct Native {
    pub name: &'static str,
    pub run: Run,
    /// The same for one small number, if that has no effect. None leaves it to `run`.
    pub shortcut: Option<fn(Small) -> Option<Small>>,
    /// What `help` shows: a call, and a sentence. It may be empty.
    pub doc: &'static str,
    /// Whether it receives a kernel's variables and cells themselves, rather than their values.
    pub takes_places: bool,
}

impl Native {
    pub const fn new(name: &'static str, run: Run) -> Self {
        Self { name, run, shortcut: None, doc: "", takes_places: false }
    }

    pub const fn with_shortcut(self, shortcut: fn(Small) -> Option<Small>) -> Self {
        Self { shortcut: Some(shortcut), ..self }
    }

    pub const fn with_doc(self, doc: &'static str) -> Self {
        Self { doc, ..self }
    }

    pub const fn taking_places(self) -> Self {
        Self { takes_places: true, ..self }
    }

    #[inline]
    pub fn find(table: &'static [Native], name: &str) -> Option<Value> {
        table.iter().find(|native| native.name == name).map(Value::Native)
    }
}

#[derive(Clone, Copy)]
pub struct Args<'a> {
    /// Names the function in messages.
    pub callee: &'a str,
    pub positional: &'a [Value],
    pub keywords: &'a [(Name, Value)],
}

impl<'a> Args<'a> {
    #[inline]
    pub fn new(positional: &'a [Value]) -> Self {
        Self { callee: "", positional, keywords: &[] }
    }

    /// Any number of arguments, none by keyword.
    #[cfg_attr(not(fajin_small), inline(always))]
    pub fn variadic(self) -> Result<&'a [Value]> {
        self.keywords.first().map_or(Ok(self.positional), |(name, _)| Err(self.unknown_keyword(name, [])))
    }

    /// `N` arguments, none by keyword.
    #[cfg_attr(not(fajin_small), inline(always))]
    pub fn exactly<const N: usize>(self) -> Result<&'a [Value; N]> {
        self.variadic()?.try_into().map_err(|_| self.wrong_count(N))
    }

    /// `N` arguments and perhaps one more, which may be `None`.
    #[cfg_attr(not(fajin_small), inline(always))]
    pub fn with_default<const N: usize>(self) -> Result<(&'a [Value; N], Option<&'a Value>)> {
        match self.variadic()?.split_first_chunk() {
            Some((required, rest)) if rest.len() <= 1 => Ok((required, rest.first())),
            _ => Err(self.wrong_count(format_args!("{N} or {}", N + 1))),
        }
    }

    /// The keyword arguments of these names, leaving the positional ones to the caller.
    #[inline]
    pub fn options<const N: usize>(self, names: [&str; N]) -> Result<[Option<&'a Value>; N]> {
        Ok(Self { positional: &[], ..self }.bind([], names)?.1)
    }

    /// Matches arguments to parameters by position and name. An optional one that is `None` counts as absent.
    #[inline]
    pub fn bind<const R: usize, const O: usize>(
        self,
        required: [&str; R],
        optional: [&str; O],
    ) -> Result<([&'a Value; R], [Option<&'a Value>; O])> {
        let (mut values, mut options) = ([const { &Value::None }; R], [None; O]);
        self.bind_into(&required, &optional, &mut values, &mut options).map(|()| (values, options))
    }

    #[cfg_attr(fajin_small, inline(never))]
    #[cfg_attr(not(fajin_small), inline(always))]
    fn bind_into(
        self,
        required: &[&str],
        optional: &[&str],
        values: &mut [&'a Value],
        options: &mut [Option<&'a Value>],
    ) -> Result<()> {
        if self.positional.len() > required.len() + optional.len() {
            return Err(self.wrong_count(format_args!("at most {}", required.len() + optional.len())));
        }
        for (name, _) in self.keywords {
            match required.iter().chain(optional).position(|known| **known == **name) {
                None => {
                    return Err(self.unknown_keyword(name, required.iter().chain(optional).map(|&known| known.into())));
                }
                Some(position) if position < self.positional.len() => {
                    bail!(TypeError, "{}() got multiple values for argument '{name}'", self.callee)
                }
                Some(_) => {}
            }
        }
        let find = |position: usize, name: &str| self.positional.get(position).or_else(|| self.keyword(name));
        for (position, name) in required.iter().enumerate() {
            let missing = || error!(TypeError, "{}() is missing the argument '{name}'", self.callee);
            values[position] = find(position, name).ok_or_else(missing)?;
        }
        for (number, name) in optional.iter().enumerate() {
            options[number] = find(required.len() + number, name).filter(|value| !value.is_none());
        }
        Ok(())
    }

    pub fn keyword(self, name: &str) -> Option<&'a Value> {
        self.keywords.iter().find(|(given, _)| **given == *name).map(|(_, value)| value)
    }

    /// Splits off the first argument.
    #[cfg_attr(not(fajin_small), inline(always))]
    pub fn first(self) -> Result<(&'a Value, Self)> {
        let (first, positional) = self.positional.split_first().ok_or_else(|| self.wrong_count("at least 1"))?;
        Ok((first, Self { positional, ..self }))
    }

    /// Splits off the receiver of an [`Object`]'s method.
    #[cfg_attr(not(fajin_small), inline(always))]
    pub fn receiver<T: Object>(self) -> Result<(&'a T, Self)> {
        let (receiver, rest) = self.first()?;
        Ok((receiver.downcast().ok_or_else(|| receiver.expected("the method's own object"))?, rest))
    }

    #[cfg_attr(not(fajin_small), inline(always))]
    fn unknown_keyword(self, name: &str, known: impl IntoIterator<Item = Name>) -> Error {
        unknown_keyword(self.callee, name, known)
    }

    #[cfg_attr(not(fajin_small), inline(always))]
    pub fn wrong_count(self, wanted: impl Display) -> Error {
        wrong_count(self.callee, &wanted, self.positional.len())
    }
}

/// The errors take no `Args`, which would then have to be copied on the common path too.
#[cold]
#[inline(never)]
fn unknown_keyword(callee: &str, name: &str, known: impl IntoIterator<Item = Name>) -> Error {
    error!(TypeError, "{callee}() got an unexpected keyword argument '{name}'").suggesting(name, known)
}

#[cold]
#[inline(never)]
fn wrong_count(callee: &str, wanted: &dyn Display, given: usize) -> Error {
    let wanted = wanted.to_string();
    let plural = if wanted == "1" || wanted.ends_with(" 1") { "" } else { "s" };
    error!(TypeError, "{callee}() takes {wanted} argument{plural}, but got {given}")
}
