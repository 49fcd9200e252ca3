//! Makes a new version's value for one of the old: its twin, or a copy that has the new classes, functions and types.

use std::sync::Arc;

use indexmap::IndexMap;
use parking_lot::Mutex;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::census::{Census, each_entry};
use super::members;
use super::merge::write;
use super::picture::{Kind, Mark, Picture};
use super::twins::Twins;
use crate::python::builtins::FrozenSet;
use crate::python::eval::ModuleId;
use crate::python::value::{
    Args, Attributes, BoundMethod, Cell, Class, Descriptor, Dict, Function, Instance, Set, Slice, Value,
};
use crate::source::Name;
use crate::syntax::{Code, Piece};
use crate::taichi::data::{Carrier, Struct, StructType, Type, widens};
use crate::taichi::kernel::{Counterparts, Kernel};
use crate::taichi::stage::{self, Func};
use crate::{Interp, Result, bail, error, limits};

pub struct Translator<'a> {
    old: &'a Interp,
    next: &'a Census,
    pub twins: &'a Twins,
    /// The values whose twins cannot be brought up to date, and so do not stand for them.
    pub replaced: FxHashSet<Mark>,
    pub carrier: Carrier,
    /// The old value is kept so that its address is not used again.
    copies: IndexMap<Mark, [Value; 2], FxBuildHasher>,
    /// These two are by the addresses of the old ones.
    cells: IndexMap<usize, Cell, FxBuildHasher>,
    in_libraries: FxHashMap<usize, (Name, Name)>,
    /// Each old struct type that has a name, and the new one of that name.
    types: Vec<[Arc<StructType>; 2]>,
}

impl<'a> Translator<'a> {
    pub fn new(
        old: &'a Interp,
        new: &mut Interp,
        base: &Picture,
        [now, next]: [&'a Census; 2],
        twins: &'a Twins,
        redrawn: &FxHashSet<Mark>,
    ) -> Result<Self> {
        let pairs =
            twins.iter().filter_map(|(&mark, &twin)| Some([now.value(mark)?.clone(), next.value(twin)?.clone()]));
        let pairs = Vec::from_iter(pairs);
        let carrier = Carrier::new(new, &pairs)?;
        let (mut cells, mut types, mut replaced) = (IndexMap::default(), Vec::new(), FxHashSet::default());
        for [before, after] in &pairs {
            if let (Some(before), Some(after)) = (before.function(), after.function()) {
                for (capture, cell) in before.code.captures.iter().zip(&before.cells) {
                    cells.extend(after.cell(&capture.name).map(|twin| (Arc::as_ptr(cell).addr(), twin.clone())));
                }
            } else if let (Ok(Type::Struct(before)), Ok(Type::Struct(after))) =
                (old.to_type(before), new.to_type(after))
            {
                types.push([before, after]);
            }
            replaced.extend(Carrier::has_outgrown(before, after).then(|| Mark::of(old, before)));
        }
        for (&mark, twin) in twins.iter().filter(|(_, twin)| redrawn.contains(*twin)) {
            let (Some(value), Some(other)) = (now.value(mark), next.value(*twin)) else { continue };
            let (before, after) = (&base.0[&mark], &next.picture.0[twin]);
            let can_move = || value.as_object().is_some_and(|object| object.carried(value).is_some());
            let has_come_out_otherwise = match before.kind {
                Kind::Definition | Kind::Instance | Kind::Data => false,
                Kind::NumPy => value.view().map(|view| view.shape()) != other.view().map(|view| view.shape()),
                _ => before.differs_plainly_from(after) || before.digest != after.digest && can_move(),
            };
            replaced.extend(has_come_out_otherwise.then_some(mark));
        }
        // A whole is replaced with any of its parts. Those mostly come after it, so a second round is rare.
        let wholes = now.picture.0.iter().filter(|(mark, node)| node.kind == Kind::Whole && base.0.contains_key(*mark));
        let wholes = Vec::from_iter(wholes.rev());
        loop {
            let count = replaced.len();
            for &(mark, node) in &wholes {
                if !node.is_like(&base.0[mark]) || node.marks.iter().any(|part| replaced.contains(part)) {
                    replaced.insert(*mark);
                }
            }
            if replaced.len() == count {
                break;
            }
        }
        let (own, mut in_libraries) = (old.own_modules(), FxHashMap::default());
        for module in old.imported_modules().filter(|id| !own.contains(id)).map(|id| old.globals(id)) {
            for name in module.names() {
                let value = module.peek(&name).filter(|it| {
                    matches!(it, Value::Object(_) | Value::Class(_) | Value::Function(_) | Value::Instance(_))
                });
                if let Some(address) = value.and_then(Value::address) {
                    in_libraries.entry(address).or_insert((module.name.clone(), name));
                }
            }
        }
        Ok(Self { old, next, twins, replaced, carrier, copies: IndexMap::default(), cells, in_libraries, types })
    }

    /// Its twin, or the copy that has been made.
    pub fn counterpart(&self, mark: Mark) -> Option<Value> {
        let twin = self.twins.get(&mark).filter(|_| !self.replaced.contains(&mark));
        twin.and_then(|&twin| self.next.value(twin)).or(self.copies.get(&mark).map(|[_, copy]| copy)).cloned()
    }

    /// A failure leaves no half-made copy for another place to find.
    pub fn attempt(&mut self, new: &mut Interp, value: &Value) -> Result<Value> {
        let (copies, cells) = (self.copies.len(), self.cells.len());
        self.translate(new, value).inspect_err(|_| {
            self.copies.truncate(copies);
            self.cells.truncate(cells);
        })
    }

    fn translate(&mut self, new: &mut Interp, value: &Value) -> Result<Value> {
        match value {
            Value::Module(id) => return self.module(new, *id).map(Value::Module),
            Value::Type(ty) => return self.of_type(new, ty).map(Value::Type),
            Value::Native(_) | Value::Builtin(_) => return Ok(value.clone()),
            _ if value.address().is_none() => return Ok(value.clone()),
            _ => new.poll()?,
        }
        if let Some((module, name)) = value.address().and_then(|address| self.in_libraries.get(&address)) {
            let library = Value::Module(new.import(module)?);
            if let Some(found) = new.optional_attribute(&library, name)? {
                return Ok(found);
            }
        }
        let mark = Mark::of(self.old, value);
        if let Some(known) = self.counterpart(mark) {
            return Ok(known);
        }
        let blank = limits::with_stack(|| self.blank_copy(new, value))?;
        if mark.is_plain() {
            return Ok(blank);
        } else if let Some(known) = self.counterpart(mark) {
            // A cycle has led back here.
            return Ok(known);
        }
        self.copies.insert(mark, [value.clone(), blank.clone()]);
        limits::with_stack(|| self.fill(new, value, &blank)).map(|()| blank)
    }

    fn all(&mut self, new: &mut Interp, values: &[Value]) -> Result<Vec<Value>> {
        values.iter().map(|value| self.translate(new, value)).collect()
    }

    fn set(&mut self, new: &mut Interp, set: &Set) -> Result<Set> {
        set.iter().map(|key| self.translate(new, key.value()).and_then(|member| new.key(&member))).collect()
    }

    fn descriptor(&mut self, new: &mut Interp, descriptor: &Descriptor) -> Result<Descriptor> {
        let mut part = |part: &Value| self.translate(new, part);
        Ok(match descriptor {
            Descriptor::Static(function) => Descriptor::Static(part(function)?),
            Descriptor::Class(function) => Descriptor::Class(part(function)?),
            Descriptor::Property { getter, setter, deleter } => Descriptor::Property {
                getter: part(getter)?,
                setter: setter.as_ref().map(&mut part).transpose()?,
                deleter: deleter.as_ref().map(&mut part).transpose()?,
            },
        })
    }

    fn module(&self, new: &mut Interp, id: ModuleId) -> Result<ModuleId> {
        new.import(&self.old.globals(id).name)
    }

    /// A copy with only the parts that cannot change. The others may lead back to it, so they are filled in later.
    fn blank_copy(&mut self, new: &mut Interp, value: &Value) -> Result<Value> {
        let ty = Carrier::type_in(value).map(|ty| self.of_type(new, &ty)).transpose()?;
        if let Some(moved) = self.carrier.moved(new, value, ty.as_ref())? {
            return Ok(moved);
        }
        Ok(match value {
            Value::Tuple(items) => Value::tuple(self.all(new, items)?),
            Value::List(_) => Value::list([]),
            Value::Dict(_) => Dict::default().into(),
            Value::Set(_) => Set::default().into(),
            Value::Method(method) => {
                let (receiver, function) =
                    (self.translate(new, &method.receiver)?, self.translate(new, &method.function)?);
                Value::Method(Arc::new(BoundMethod { receiver, function }))
            }
            Value::Instance(instance) => {
                let class = self.class(new, &instance.class)?;
                Value::Instance(Arc::new(Instance { class, attributes: Mutex::default(), stands_in_for: None }))
            }
            Value::Class(class) => self.blank_class(new, class)?,
            _ if let Some(function) = value.function() => {
                let plain = [self.blank_function(new, function)?];
                match (value.downcast::<Kernel>(), value.downcast::<Func>()) {
                    (Some(kernel), _) => {
                        let primal = crate::taichi::define_kernel(new, Args::new(&plain))?;
                        if kernel.is_gradient { new.attribute(&primal, "grad")? } else { primal }
                    }
                    (_, Some(func)) => stage::func(new, Args::new(&plain), func.runs_on_host)?,
                    _ if value.downcast::<stage::RealFunc>().is_some() => stage::real_func(new, Args::new(&plain))?,
                    _ => plain[0].clone(),
                }
            }
            _ if let Some(ty) = ty => converted(new, value, &ty)?,
            _ if let Ok(ty) = self.old.to_type(value) => Value::Type(self.of_type(new, &ty)?),
            _ if let Some(descriptor) = value.downcast() => Value::object(self.descriptor(new, descriptor)?),
            _ if let Some(FrozenSet(set)) = value.downcast() => Value::object(FrozenSet(self.set(new, set)?)),
            _ if let Some(Slice([start, stop, step])) = value.downcast() => Value::object(Slice([
                self.translate(new, start)?,
                self.translate(new, stop)?,
                self.translate(new, step)?,
            ])),
            _ => (value.as_object().and_then(|object| object.carried(value)))
                .ok_or_else(|| error!(RuntimeError, "a `{}` cannot move to a new version", value.type_name()))?,
        })
    }

    fn fill(&mut self, new: &mut Interp, value: &Value, copy: &Value) -> Result<()> {
        match (value, copy) {
            (Value::Set(set), Value::Set(members)) => {
                let set = set.lock().clone();
                *members.lock() = self.set(new, &set)?;
            }
            (Value::Object(object), Value::Object(copy)) if object.function().is_none() => {
                copy.set_parts(self.all(new, &object.parts())?)
            }
            (Value::Tuple(_) | Value::Method(_) | Value::Matrix(_), _) => {}
            _ => {
                let mut entries = Vec::new();
                each_entry(self.old, value, &mut |entry| entries.push(entry));
                for mut entry in entries {
                    entry.key = self.translate(new, &entry.key)?;
                    let part = self.translate(new, &entry.value)?;
                    write(new, copy, &entry, Some(part))?;
                }
                if let (Value::Instance(old), Value::Instance(copy)) = (value, copy) {
                    members::complete(&old.class, copy)?;
                }
            }
        }
        Ok(())
    }

    fn class(&mut self, new: &mut Interp, class: &Arc<Class>) -> Result<Arc<Class>> {
        match &self.translate(new, &Value::Class(class.clone()))? {
            Value::Class(class) => Ok(class.clone()),
            _ => bail!(RuntimeError, "`{}` is no longer a class", class.name),
        }
    }

    /// Only a class that a function has defined can be missing from the text and still be meant.
    fn blank_class(&mut self, new: &mut Interp, class: &Class) -> Result<Value> {
        let bases = class.ancestors.iter().map(|base| self.class(new, base)).collect::<Result<Vec<_>>>()?;
        let is_in_library = self.old.library(&class.home[0]).is_some() || &*class.home[0] == "builtins";
        if !is_in_library && !class.home[1].contains("<locals>") {
            bail!(RuntimeError, "the new version has no class `{}`", class.home[1]);
        }
        let mut copy = Class::new(class.name.clone(), &bases, Attributes::default())?;
        (copy.home, copy.docstring) = (class.home.clone(), class.docstring.clone());
        for (name, annotation) in &class.annotations {
            copy.annotations.push((name.clone(), annotation.clone().and_then(|it| self.attempt(new, &it))));
        }
        Ok(Value::Class(Arc::new(copy)))
    }

    /// A closure gets the new code of its name, and keeps its variables and its defaults.
    fn blank_function(&mut self, new: &mut Interp, function: &Function) -> Result<Value> {
        let (name, module) = (&function.code.qualified_name, self.module(new, function.module)?);
        // A library defines some of its functions only when they are asked for.
        new.optional_attribute(&Value::Module(module), name.split('.').next().unwrap_or_default())?;
        let (before, after) = (codes_named(self.old, function.module, name), codes_named(new, module, name));
        let position = before.iter().position(|code| Arc::ptr_eq(code, &function.code));
        let Some(code) = position.filter(|_| before.len() == after.len()).map(|position| after[position].clone())
        else {
            bail!(RuntimeError, "the new version has no function that is plainly the same as `{name}`");
        };
        let outline =
            |code: &Code| Vec::from_iter(code.parameters.iter().map(|it| (it.name.clone(), it.default.is_some())));
        if outline(&code) != outline(&function.code) {
            bail!(RuntimeError, "the parameters of `{name}` have changed");
        }
        let mut cells = Vec::new();
        for capture in &code.captures {
            let Some(cell) = function.cell(&capture.name) else {
                bail!(RuntimeError, "`{name}` now uses `{}`, which it did not keep", capture.name);
            };
            cells.push(self.cells.entry(Arc::as_ptr(cell).addr()).or_default().clone());
        }
        new.cycles().suspect_all(&cells);
        let defaults = function.defaults.iter().map(|it| it.as_ref().map(|it| self.translate(new, it)).transpose());
        let defaults = defaults.collect::<Result<_>>()?;
        let mut annotation = |it: &Option<Result<Value>>| it.clone().map(|it| self.attempt(new, &it?));
        let (returns, annotations) =
            (annotation(&function.returns), function.annotations.iter().map(annotation).collect());
        let attributes = Mutex::default();
        Ok(Value::Function(Arc::new(Function { code, module, cells, defaults, annotations, returns, attributes })))
    }
}

impl Counterparts for Translator<'_> {
    fn of_address(&self, address: usize) -> Option<Value> {
        self.counterpart(Mark::at(address))
    }

    fn of_type(&mut self, new: &mut Interp, ty: &Type) -> Result<Type> {
        let Type::Struct(layout) = ty else { return Ok(ty.clone()) };
        let is_its_class = |[old, _]: &&[Arc<StructType>; 2]| layout.class.is_some() && old.is_the_same_as(layout);
        let named = self.types.iter().find(|pair| Arc::ptr_eq(&pair[0], layout) || is_its_class(pair));
        if let Some([_, twin]) = named {
            return Ok(Type::Struct(twin.clone()));
        }
        let members = layout.members.iter().map(|(name, ty)| Ok((name.clone(), self.of_type(new, ty)?)));
        let members = members.collect::<Result<_>>()?;
        let twin = StructType::new(members, layout.class.as_ref().map(|class| self.class(new, class)).transpose()?)?;
        Ok(Type::Struct(twin))
    }
}

/// In the order of the text.
fn codes_named(interp: &Interp, module: ModuleId, name: &str) -> Vec<Arc<Code>> {
    let mut found = Vec::new();
    for code in &interp.globals(module).codes {
        Piece::walk(&code.body, (), &mut |piece, ()| {
            found.extend(piece.code().filter(|code| *code.qualified_name == *name).cloned());
            piece.code().is_none_or(|code| name.starts_with(&*code.qualified_name)).then_some(())
        });
    }
    found
}

/// A struct as one of another type, member by member. New members are zero.
fn converted(interp: &mut Interp, value: &Value, ty: &Type) -> Result<Value> {
    let (Some(given), Type::Struct(layout)) = (value.downcast::<Struct>(), ty) else { return Ok(value.clone()) };
    let mut members = Vec::new();
    for ((name, member), (_, own)) in given.members().zip(&given.layout.members) {
        let fits = |wanted: &&Type| match (own, wanted) {
            (Type::Scalar(from), Type::Scalar(to)) => widens(*from, *to),
            (Type::Matrix(own, from), Type::Matrix(shape, to)) => own == shape && widens(*from, *to),
            pair => matches!(pair, (Type::Struct(_), Type::Struct(_))),
        };
        let Some(wanted) = layout.member(name).map(|(_, ty, _)| ty).filter(fits) else {
            bail!(RuntimeError, "the new version's struct has no member that can hold `{name}`");
        };
        members.push((name.clone(), converted(interp, &member, wanted)?));
    }
    interp.call(&Value::Type(ty.clone()), Args { keywords: &members, ..Args::new(&[]) })
}
