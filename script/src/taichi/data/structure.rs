//! Structs: named members, each of a type of the kernel language.

use std::ops::Range;
use std::sync::Arc;

use fajin_vm::ScalarType;
use parking_lot::Mutex;

use super::constructors::{STRUCT_FIELD, struct_literal};
use super::matrix::Contents;
use super::{Element, Type};
use crate::python::eval::Values;
use crate::python::value::{Args, BuiltinType, Class, Dict, Graph, Holder, Iter, Key, Native, Object, Value};
use crate::source::Name;
use crate::{Interp, Result, bail, error, limits};

pub struct StructType {
    pub members: Vec<(Name, Type)>,
    pub leaves: Vec<ScalarType>,
    /// Holds the methods of a `@ti.dataclass`.
    pub class: Option<Arc<Class>>,
    /// These two count the structs in it, and bound every walk over one.
    depth: u32,
    all_members: usize,
}

impl PartialEq for StructType {
    fn eq(&self, other: &Self) -> bool {
        self.members == other.members
    }
}

impl StructType {
    pub fn new(members: Vec<(Name, Type)>, class: Option<Arc<Class>>) -> Result<Arc<Self>> {
        members.iter().try_for_each(|(name, _)| limits::check_name(name).map(drop))?;
        let inner =
            || members.iter().filter_map(|(_, ty)| if let Type::Struct(inner) = ty { Some(inner) } else { None });
        let depth = 1 + inner().map(|inner| inner.depth).max().unwrap_or(0);
        let all_members = members.len() + inner().map(|inner| inner.all_members).sum::<usize>();
        let leaves: Vec<_> = members.iter().flat_map(|(_, ty)| ty.leaves()).take(limits::MATRIX_ENTRIES + 1).collect();
        if leaves.len() > limits::MATRIX_ENTRIES {
            bail!(ValueError, "a struct holds at most {} scalars", limits::MATRIX_ENTRIES);
        } else if depth > limits::LAYOUT_NESTING {
            bail!(ValueError, "structs nest at most {} deep", limits::LAYOUT_NESTING);
        } else if all_members > limits::STRUCT_MEMBERS {
            bail!(ValueError, "a struct and those in it have at most {} members", limits::STRUCT_MEMBERS);
        }
        Ok(Arc::new(Self { members, leaves, class, depth, all_members }))
    }

    /// The same struct with other types of the same shapes for its members. None leaves one as it is.
    pub(super) fn retyped(&self, types: impl Iterator<Item = Option<Type>>) -> Arc<Self> {
        let member = |((name, old), new): (&(Name, Type), Option<Type>)| (name.clone(), new.unwrap_or(old.clone()));
        let members = Vec::from_iter(self.members.iter().zip(types).map(member));
        let leaves = members.iter().flat_map(|(_, ty)| ty.leaves()).collect();
        Arc::new(Self { members, leaves, class: self.class.clone(), ..*self })
    }

    /// A member's position, its type and its leaves.
    pub fn member(&self, name: &str) -> Option<(usize, &Type, Range<usize>)> {
        let position = self.members.iter().position(|(member, _)| **member == *name)?;
        let start = self.members[..position].iter().map(|(_, ty)| ty.leaves().len()).sum();
        let ty = &self.members[position].1;
        Some((position, ty, start..start + ty.leaves().len()))
    }

    /// Whether the two also have the same methods, down to those of their members.
    pub(crate) fn is_the_same_as(&self, other: &Self) -> bool {
        let is_same = |((_, own), (_, other)): (&(_, Type), &(_, Type))| match (own, other) {
            (Type::Struct(own), Type::Struct(other)) => own.is_the_same_as(other),
            _ => true,
        };
        std::ptr::eq(self, other)
            || self == other
                && self.class.as_ref().map(Arc::as_ptr) == other.class.as_ref().map(Arc::as_ptr)
                && self.members.iter().zip(&other.members).all(is_same)
    }

    /// Finds the members of `wanted` among its own by name, and gives `take` their leaves. Otherwise it says what is
    /// wrong with it.
    pub(crate) fn select(&self, wanted: &Self, take: &mut dyn FnMut(Range<usize>)) -> Result<(), String> {
        if std::ptr::eq(self, wanted) {
            take(0..self.leaves.len());
            return Ok(());
        }
        wanted.members.iter().try_for_each(|(name, wanted)| match (self.member(name), wanted) {
            (None, _) => Err(format!("has no member `{name}`")),
            (Some((_, Type::Struct(own), outer)), Type::Struct(wanted)) => own
                .select(wanted, &mut |inner| take(outer.start + inner.start..outer.start + inner.end))
                .map_err(|problem| format!("{problem} in `{name}`")),
            (Some((_, own, leaves)), _) if own == wanted => {
                take(leaves);
                Ok(())
            }
            (Some((_, own, _)), _) => Err(format!("has a member `{name}` of {own}")),
        })
    }

    pub(super) fn keys(&self) -> Value {
        Value::list(self.members.iter().map(|(name, _)| Value::from(name.clone())).collect::<Vec<_>>())
    }

    /// Of its members and its methods.
    pub fn names(&self) -> Vec<Name> {
        let methods = self.class.iter().flat_map(|class| class.member_names());
        self.members.iter().map(|(name, _)| name.clone()).chain(methods).collect()
    }

    pub fn method(&self, name: &str) -> Option<Value> {
        self.class.as_ref().filter(|_| self.member(name).is_none())?.lookup(name)
    }

    /// Takes a struct or a dict with the same members.
    pub(crate) fn flatten(&self, interp: &mut Interp, value: &Value) -> Result<Values> {
        let value = &interp.as_builtin(value)?;
        let count = match (value, value.downcast::<Struct>()) {
            (Value::Dict(dict), _) => dict.lock().len(),
            (_, Some(given)) => given.layout.members.len(),
            _ => return Err(value.expected("a struct")),
        };
        if count != self.members.len() {
            bail!(TypeError, "expected a struct of {} members, found one of {count}", self.members.len());
        }
        let mut leaves = Values::new();
        for (name, ty) in &self.members {
            let member = interp.item(value, &Value::from(name.clone()))?;
            leaves.extend(interp.deeper(|interp| ty.flatten(interp, &member))?);
        }
        Ok(leaves)
    }

    /// Members that are left out are zero.
    pub(super) fn construct(self: &Arc<Self>, interp: &mut Interp, args: Args) -> Result<Value> {
        if args.positional.len() > self.members.len() {
            return Err(args.wrong_count(format_args!("at most {}", self.members.len())));
        }
        for (name, _) in args.keywords {
            match self.member(name) {
                None => bail!(TypeError, "the struct has no member `{name}`"),
                Some((position, ..)) if position < args.positional.len() => bail!(TypeError, "`{name}` is given twice"),
                Some(_) => {}
            }
        }
        let member = |(position, (name, ty)): (usize, &(Name, Type))| {
            let given = args.positional.get(position).or_else(|| args.keyword(name));
            match (ty, given) {
                // As in Taichi, a number for a struct is its first argument.
                (Type::Struct(inner), Some(number)) if number.is_number() || matches!(number, Value::Staged(_)) => {
                    inner.construct(interp, Args { positional: std::slice::from_ref(number), keywords: &[], ..args })
                }
                _ => ty.convert(interp, given.unwrap_or(&Value::Int(0)), Interp::cast_exactly),
            }
        };
        Ok(Struct::from_members(self, self.members.iter().enumerate().map(member).collect::<Result<_>>()?))
    }
}

pub struct Struct {
    pub layout: Arc<StructType>,
    pub(super) contents: Contents,
}

impl Struct {
    pub(super) fn from_members(layout: &Arc<StructType>, members: Values) -> Value {
        Value::object(Self { layout: layout.clone(), contents: Contents::Own(Mutex::new(members)) })
    }

    pub(super) fn viewing(layout: &Arc<StructType>, element: Element) -> Value {
        Value::object(Self { layout: layout.clone(), contents: Contents::Element(element) })
    }

    pub(crate) fn is_an_element(&self) -> bool {
        matches!(self.contents, Contents::Element(_))
    }

    pub fn get(&self, name: &str) -> Option<Value> {
        let (position, ty, leaves) = self.layout.member(name)?;
        Some(match &self.contents {
            Contents::Own(members) => members.lock()[position].clone(),
            Contents::Element(element) => element.part(leaves).into_value(ty),
        })
    }

    pub fn members(&self) -> impl Iterator<Item = (&Name, Value)> {
        self.layout.members.iter().filter_map(|(name, _)| Some((name, self.get(name)?)))
    }

    fn entries(&self) -> Value {
        Dict::from_iter(self.members().map(|(name, value)| (Key::from(&**name), value))).into()
    }

    /// A copy in plain Python: dicts for structs, and lists for matrices.
    fn to_dict(&self) -> Value {
        let plain = |value: Value| match (&value, value.downcast::<Self>()) {
            (Value::Matrix(matrix), _) => Value::list(matrix.rows()),
            (_, Some(inner)) => limits::with_stack(|| inner.to_dict()),
            _ => value,
        };
        Dict::from_iter(self.members().map(|(name, value)| (Key::from(&**name), plain(value)))).into()
    }
}

pub static STRUCT: BuiltinType =
    BuiltinType::new("Struct", "Named members, each a scalar, a matrix or a struct: `ti.Struct(a=1, b=v)`.")
        .with_protocols(BuiltinType::MUTABLE)
        .with_methods(METHODS)
        .with_attributes("keys entries items methods")
        .made_by(struct_literal)
        .with_functions(&[STRUCT_FIELD]);

impl Object for Struct {
    fn builtin_type(&self) -> &'static BuiltinType {
        &STRUCT
    }

    fn show_parts(&self, graph: &mut Graph) {
        graph.show([&self.layout]);
    }

    fn repr(&self, interp: &mut Interp) -> Result<String> {
        self.contents.check_alive()?;
        interp.repr(&self.entries())
    }

    fn own_method(&self, name: &str) -> Option<Value> {
        self.layout.method(name)
    }

    fn own_names(&self) -> Vec<Name> {
        self.layout.names()
    }

    fn length(&self) -> Option<usize> {
        Some(self.layout.members.len())
    }

    fn iterate(&self, interp: &mut Interp) -> Result<Iter> {
        self.contents.check_alive()?;
        interp.iterate(&Value::list(self.members().map(|(_, value)| value).collect::<Vec<_>>()))
    }

    fn attribute(&self, interp: &mut Interp, name: &str) -> Result<Option<Value>> {
        self.contents.check_alive()?;
        Ok(match (self.get(name), name) {
            (None, "keys") => Some(self.layout.keys()),
            (None, "entries") => Some(self.entries()),
            (None, "items") => Some(interp.call_method(&self.entries(), "items", &[])?),
            (None, "_dtype") => Some(Value::Type(Type::Struct(self.layout.clone()))),
            (None, "methods") => Some(self.layout.methods()),
            (member, _) => member,
        })
    }

    fn set_attribute(&self, interp: &mut Interp, name: &str, value: Value) -> Result<()> {
        interp.check_host_write()?;
        let (position, ty, leaves) = self.layout.member(name).ok_or_else(|| no_member(name))?;
        match &self.contents {
            Contents::Own(members) => members.lock()[position] = ty.convert(interp, &value, Interp::cast_exactly)?,
            Contents::Element(element) => element.part(leaves).set(&ty.flatten(interp, &value)?)?,
        }
        Ok(())
    }

    fn item(&self, _: &mut Interp, name: &Value) -> Result<Value> {
        let name = name.as_str()?;
        self.contents.check_alive()?;
        self.get(name).ok_or_else(|| no_member(name))
    }

    fn set_item(&self, interp: &mut Interp, name: &Value, value: Value) -> Result<()> {
        self.set_attribute(interp, name.as_str()?, value)
    }

    fn parts(&self) -> Vec<Value> {
        self.contents.own_values()
    }
}

const METHODS: &[Native] = &[
    Native::new("to_dict", |_, args| {
        let (this, rest) = args.receiver::<Struct>()?;
        this.contents.check_alive()?;
        rest.exactly().map(|[]| this.to_dict())
    })
    .with_doc("to_dict() -> dict[str, Any]\nIts members, with those of inner structs as dicts."),
    Native::new("__copy__", copy),
    Native::new("__deepcopy__", copy),
    Native::new("__eq__", |interp, args| {
        if interp.is_staging() && args.exactly::<2>()?[1].downcast::<Struct>().is_some() {
            bail!(TypeError, "a kernel cannot compare structs; compare their members");
        }
        Ok(Value::not_implemented())
    }),
];

/// A struct is a value, so no copy shares a member with it, or with the cell that it views.
fn copy(interp: &mut Interp, args: Args) -> Result<Value> {
    let layout = &args.receiver::<Struct>()?.0.layout;
    let leaves = layout.flatten(interp, &args.positional[0])?;
    Ok(Type::Struct(layout.clone()).assemble(&mut leaves.into_iter()))
}

fn no_member(name: &str) -> crate::Error {
    error!(AttributeError, "the struct has no member `{name}`")
}

impl Holder for StructType {
    fn show_parts(&self, graph: &mut Graph) {
        graph.show(self.members.iter().map(|(_, ty)| ty));
        graph.show(&self.class);
    }
}
