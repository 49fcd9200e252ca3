//! Classes that a program defines, and their instances.

use std::sync::{Arc, OnceLock, Weak};

use parking_lot::Mutex;
use rustc_hash::FxHashSet;

use super::{Args, Attributes, BuiltinType, Dropped, Function, Graph, Members, Native, Object, Str, Value};
use crate::python::builtins;
use crate::source::{Name, name_hash};
use crate::{ErrorKind, Interp, Result, bail, limits};

pub struct Class {
    pub name: Name,
    /// Its module, and the path to it there.
    pub home: [Name; 2],
    pub docstring: Option<Str>,
    /// In method resolution order.
    pub ancestors: Vec<Arc<Class>>,
    pub attributes: Members,
    /// The members that have annotations, in order. One that failed is an error only when it is read.
    pub annotations: Vec<(Name, Result<Value>)>,
    /// The nearest built-in exception class, if it derives from one.
    pub exception: Option<ErrorKind>,
    /// Where its instances go when they die, if it has `__del__`.
    pub(crate) finaliser: OnceLock<Weak<Dropped>>,
}

impl Class {
    pub fn new(name: Name, bases: &[Arc<Class>], attributes: Attributes) -> Result<Self> {
        let lineages = bases.iter().flat_map(|base| base.lineage());
        if FxHashSet::from_iter(lineages.map(std::ptr::from_ref)).len().max(bases.len()) > limits::ANCESTORS {
            bail!(TypeError, "a class may derive from at most {} others", limits::ANCESTORS);
        }
        let members = Members::default();
        members.replace(attributes);
        Ok(Self {
            home: ["builtins".into(), name.clone()],
            docstring: None,
            name,
            ancestors: linearise(bases)?,
            attributes: members,
            annotations: Vec::new(),
            finaliser: OnceLock::new(),
            exception: bases.iter().find_map(|base| base.exception),
        })
    }

    /// The class itself, then its ancestors.
    pub fn lineage(&self) -> impl Iterator<Item = &Class> {
        std::iter::once(self).chain(self.ancestors.iter().map(|ancestor| &**ancestor))
    }

    #[inline(always)]
    pub fn lookup(&self, name: &str) -> Option<Value> {
        if self.may_have(name_hash(name)) { self.search(name) } else { None }
    }

    #[inline(never)]
    fn search(&self, name: &str) -> Option<Value> {
        self.lineage().find_map(|class| class.attributes.get(name))
    }

    /// None also if the member is of another kind.
    #[inline(always)]
    pub(crate) fn plain_method(&self, name: &str, hash: u16) -> Option<Arc<Function>> {
        self.attributes.function(name, hash).or_else(|| self.inherited_method(name, hash))?
    }

    #[inline(never)]
    fn inherited_method(&self, name: &str, hash: u16) -> Option<Option<Arc<Function>>> {
        self.ancestors.iter().find_map(|class| class.attributes.function(name, hash))
    }

    #[inline(always)]
    fn in_lineage(&self, test: impl Fn(&Members) -> bool) -> bool {
        let (mut class, mut ancestors) = (self, self.ancestors.iter());
        while !test(&class.attributes) {
            let Some(next) = ancestors.next() else { return false };
            class = next;
        }
        true
    }

    /// False only if it is sure to lack a member whose name has this hash.
    #[inline(always)]
    pub(crate) fn may_have(&self, hash: u16) -> bool {
        self.in_lineage(|members| members.may_have(hash))
    }

    /// False only if an instance's own attribute of this name is sure to be read as it is.
    #[inline(always)]
    pub(crate) fn may_guard_reads(&self, hash: u16) -> bool {
        self.in_lineage(|members| members.may_guard(hash) | members.may_guard(name_hash("__getattribute__")))
    }

    #[inline(always)]
    pub(crate) fn may_guard_writes(&self, hash: u16) -> bool {
        self.in_lineage(|members| {
            members.may_guard(hash)
                | members.may_guard(name_hash("__setattr__"))
                | members.may_guard(name_hash("__slots__"))
        })
    }

    /// False if it and all its ancestors have `__slots__`, and none names the attribute.
    pub(crate) fn has_room_for(&self, name: &str) -> bool {
        let names_it = |slot: &Value| {
            slot.as_str()
                .is_ok_and(|slot| [name, "__dict__"].contains(&slot) || slot.starts_with("__") && name.ends_with(slot))
        };
        let admits = |slots: Value| {
            slots
                .with_items(|slots| slots.iter().any(names_it))
                .unwrap_or_else(|| names_it(&slots) || slots.as_str().is_err())
        };
        self.lineage().any(|class| class.attributes.get("__slots__").is_none_or(admits))
    }

    /// As `repr` has it.
    pub fn full_name(&self) -> String {
        if &*self.home[0] == "builtins" { self.home[1].to_string() } else { self.home.join(".") }
    }

    /// Whether they differ only in their attributes.
    pub fn is_shaped_like(&self, other: &Self) -> bool {
        self.name == other.name
            && self.ancestors.iter().map(Arc::as_ptr).eq(other.ancestors.iter().map(Arc::as_ptr))
            && self.annotations.iter().map(|(name, _)| name).eq(other.annotations.iter().map(|(name, _)| name))
    }

    /// The library's stand-ins name the built-in type that they derive from in CPython.
    pub fn builtin_base(&self) -> &'static BuiltinType {
        if let Some(Value::Builtin(base)) = self.lookup("__builtin_base__") { base } else { &builtins::OBJECT }
    }

    pub fn is_a(&self, ancestor: &Class) -> bool {
        self.lineage().any(|class| std::ptr::eq(class, ancestor))
    }
}

impl Drop for Class {
    fn drop(&mut self) {
        limits::with_stack(|| (self.ancestors, self.attributes, self.annotations) = Default::default());
    }
}

/// The C3 order that Python uses: a class comes before its bases, and bases keep their order.
fn linearise(bases: &[Arc<Class>]) -> Result<Vec<Arc<Class>>> {
    let mut lines: Vec<Vec<_>> = bases.iter().map(|base| [base].into_iter().chain(&base.ancestors).collect()).collect();
    lines.push(bases.iter().collect());
    let mut order = Vec::new();
    loop {
        lines.retain(|line| !line.is_empty());
        if lines.is_empty() {
            return Ok(order);
        }
        let must_wait = |class| lines.iter().flat_map(|line| &line[1..]).any(|later| Arc::ptr_eq(later, class));
        let Some(next) = lines.iter().map(|line| line[0]).find(|head| !must_wait(head)) else {
            bail!(TypeError, "these base classes have no consistent method resolution order");
        };
        lines.iter_mut().for_each(|line| line.retain(|class| !Arc::ptr_eq(class, next)));
        order.push(next.clone());
    }
}

pub struct Instance {
    pub class: Arc<Class>,
    pub attributes: Mutex<Attributes>,
    /// Set for a stand-in, such as the copy of a dead object that its `__del__` is called on. It is what `id` gives,
    /// and the stand-in's own end calls nothing.
    pub(crate) stands_in_for: Option<usize>,
}

impl Drop for Instance {
    fn drop(&mut self) {
        let stands_in_for = Some(std::ptr::from_ref(self).addr());
        let attributes = self.attributes.get_mut();
        if let Some(dropped) =
            self.class.finaliser.get().filter(|_| self.stands_in_for.is_none()).and_then(Weak::upgrade)
        {
            let attributes = std::mem::take(attributes).into();
            let last = Value::Instance(Arc::new(Self { class: self.class.clone(), attributes, stands_in_for }));
            return dropped.add(move |interp| interp.call_special(&last, "__del__", &[]).map(drop));
        }
        if !attributes.iter().all(|(_, value)| value.owns_nothing()) && limits::is_stack_low() {
            limits::with_stack(|| *attributes = Attributes::default());
        }
    }
}

/// A class member that is not read as a plain value or method.
pub enum Descriptor {
    Static(Value),
    Class(Value),
    Property { getter: Value, setter: Option<Value>, deleter: Option<Value> },
}

pub static STATIC_METHOD: BuiltinType =
    BuiltinType::new("staticmethod", "A function in a class that takes no receiver.")
        .made_by(|_, args| Ok(Value::object(Descriptor::Static(args.exactly::<1>()?[0].clone()))))
        .with_attributes("__func__");

pub static CLASS_METHOD: BuiltinType =
    BuiltinType::new("classmethod", "A function in a class that receives the class.")
        .made_by(|_, args| Ok(Value::object(Descriptor::Class(args.exactly::<1>()?[0].clone()))))
        .with_attributes("__func__");

pub static PROPERTY: BuiltinType = BuiltinType::new("property", "An attribute that functions read, write and delete.")
    .made_by(|_, args| {
        let ([getter], [setter, deleter, _]) = args.bind(["fget"], ["fset", "fdel", "doc"])?;
        Ok(Value::object(Descriptor::Property {
            getter: getter.clone(),
            setter: setter.cloned(),
            deleter: deleter.cloned(),
        }))
    })
    .with_methods(&[
        Native::new("getter", with_part),
        Native::new("setter", with_part),
        Native::new("deleter", with_part),
    ])
    .with_attributes("fget fset fdel");

impl Object for Descriptor {
    fn builtin_type(&self) -> &'static BuiltinType {
        match self {
            Self::Static(_) => &STATIC_METHOD,
            Self::Class(_) => &CLASS_METHOD,
            Self::Property { .. } => &PROPERTY,
        }
    }

    fn show_parts(&self, graph: &mut Graph) {
        match self {
            Self::Static(function) | Self::Class(function) => graph.show([function]),
            Self::Property { getter, setter, deleter } => graph.show(setter.iter().chain(deleter).chain([getter])),
        }
    }

    fn attribute(&self, _: &mut Interp, name: &str) -> Result<Option<Value>> {
        Ok(match (self, name) {
            (Self::Static(function) | Self::Class(function), "__func__")
            | (Self::Property { getter: function, .. }, "fget") => Some(function.clone()),
            (Self::Property { setter: part, .. }, "fset") | (Self::Property { deleter: part, .. }, "fdel") => {
                Some(part.clone().unwrap_or_default())
            }
            _ => None,
        })
    }

    fn parts(&self) -> Vec<Value> {
        match self {
            Self::Static(function) | Self::Class(function) => vec![function.clone()],
            Self::Property { getter, setter, deleter } => {
                [getter].into_iter().chain(setter).chain(deleter).cloned().collect()
            }
        }
    }
}

fn with_part(_: &mut Interp, args: Args) -> Result<Value> {
    let [property, function] = args.exactly()?;
    let Some(Descriptor::Property { getter, setter, deleter }) = property.downcast() else {
        return Err(property.expected("a property"));
    };
    let new = |part| (args.callee == part).then(|| function.clone());
    let (getter, setter, deleter) =
        (new("getter").unwrap_or(getter.clone()), new("setter").or(setter.clone()), new("deleter").or(deleter.clone()));
    Ok(Value::object(Descriptor::Property { getter, setter, deleter }))
}
