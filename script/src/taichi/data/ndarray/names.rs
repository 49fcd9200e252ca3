//! The names of an array's axes, and how two sets of them line up.

use std::fmt;

use smallvec::SmallVec;

use crate::python::value::{Args, Value};
use crate::source::Name;
use crate::{Result, bail, error, limits};

/// Axis `n` of a rearranged array is axis `order[n]` of the original.
pub type Order = SmallVec<[usize; 6]>;

/// One for each axis. No name occurs twice.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Names(SmallVec<[Option<Name>; 6]>);

impl Names {
    pub fn unnamed(rank: usize) -> Self {
        Self(SmallVec::from_elem(None, rank))
    }

    fn new(names: SmallVec<[Option<Name>; 6]>) -> Result<Self> {
        let repeated = |(axis, name): (usize, &Option<Name>)| name.clone().filter(|_| names[..axis].contains(name));
        match names.iter().enumerate().find_map(repeated) {
            Some(name) => bail!(ValueError, "two axes cannot both be named '{name}'"),
            None => Ok(Self(names)),
        }
    }

    /// From a program's `names=`.
    pub fn of(names: &Value) -> Result<Self> {
        Self::listed(&names.as_sequence().ok_or_else(|| names.expected("a tuple of names"))?)
    }

    fn listed(names: &[Value]) -> Result<Self> {
        limits::check_axes(names.len())?;
        Self::new(names.iter().map(optional_name).collect::<Result<_>>()?)
    }

    pub fn rank(&self) -> usize {
        self.0.len()
    }

    pub fn for_rank(self, rank: usize) -> Result<Self> {
        if self.rank() != rank {
            bail!(ValueError, "expected one name for each axis, {rank} in all, found {self}");
        }
        Ok(self)
    }

    /// With unnamed axes added at the end.
    pub(super) fn padded(&self, rank: usize) -> Self {
        self.picked((0..rank).map(|axis| (axis < self.rank()).then_some(axis)))
    }

    /// The names of these axes. `None` stands for a new one.
    pub fn picked(&self, axes: impl IntoIterator<Item = Option<usize>>) -> Self {
        Self(axes.into_iter().map(|axis| self.0[axis?].clone()).collect())
    }

    /// Whether `other` has each of these names in the same place.
    pub(super) fn are_kept_by(&self, other: &Self) -> bool {
        self.0.iter().zip(&other.0).all(|(own, other)| own.is_none() || own == other)
    }

    /// Takes from `other` the names that these lack.
    pub(super) fn or(&self, other: &Self) -> Self {
        Self(self.0.iter().zip(&other.0).map(|(own, other)| own.clone().or_else(|| other.clone())).collect())
    }

    /// Pairs the axes that have one name, and the rest in order. `None` if that pairs two different names.
    /// The ranks must be equal.
    pub(super) fn order_for(&self, wanted: &Self) -> Option<Order> {
        let is_paired = |name: &Option<Name>| name.is_some() && wanted.0.contains(name);
        let mut rest = (0..self.rank()).filter(|&axis| !is_paired(&self.0[axis]));
        let source = |name: &Option<Name>| {
            let by_name = name.as_ref().and_then(|name| self.position(name));
            by_name.or_else(|| rest.next().filter(|&axis| name.is_none() || self.0[axis].is_none()))
        };
        wanted.0.iter().map(source).collect()
    }

    fn position(&self, name: &str) -> Option<usize> {
        self.0.iter().position(|own| own.as_deref() == Some(name))
    }

    fn axis(&self, name: &str) -> Result<usize> {
        self.position(name).ok_or_else(|| error!(ValueError, "no axis is named '{name}': the names are {self}"))
    }

    /// By the arguments of `rename`.
    pub fn renamed(&self, args: Args) -> Result<Self> {
        match (args.positional, args.keywords) {
            ([Value::None], []) => Ok(Self::unnamed(self.rank())),
            ([], changes) => {
                let mut names = self.0.clone();
                for (old, new) in changes {
                    names[self.axis(old)?] = optional_name(new)?;
                }
                Self::new(names)
            }
            (names, []) => Self::listed(names)?.for_rank(self.rank()),
            _ => bail!(TypeError, "rename() takes names by position or by keyword, not both"),
        }
    }

    /// By the arguments of `align_to`, in which `None` stands for the next unnamed axis.
    pub(super) fn aligned(&self, args: Args) -> Result<Order> {
        let wanted = Self::listed(args.variadic()?)?.for_rank(self.rank())?;
        let mut unnamed = (0..self.rank()).filter(|&axis| self.0[axis].is_none());
        let source = |name: &Option<Name>| match name {
            Some(name) => self.axis(name),
            None => unnamed.next().ok_or_else(|| error!(ValueError, "{wanted} leaves out one of the names {self}")),
        };
        wanted.0.iter().map(source).collect()
    }

    pub fn to_value(&self) -> Value {
        Value::tuple(self.0.iter().map(|name| name.clone().map_or(Value::None, Value::from)))
    }
}

fn optional_name(name: &Value) -> Result<Option<Name>> {
    if name.is_none() { Ok(None) } else { name.as_name().map(Some) }
}

impl fmt::Display for Names {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let names = self.0.iter().map(|name| name.as_ref().map_or("None".into(), |name| format!("'{name}'")));
        write!(f, "({}{})", Vec::from_iter(names).join(", "), if self.rank() == 1 { "," } else { "" })
    }
}
