//! The fields and trees that must be copied together, as a recipe from which any engine can make them again.
//!
//! A group has all that its first field or node leads to: the trees of its scalars and of their derivatives, the other
//! scalars in those trees, and so on. A recipe is tuples of plain values and types. People keep it in pickles, so it has
//! a version, and `docs/python.md` defines it.

use std::sync::Arc;

use fajin_vm::storage::{Contents, NodeKind, Word};
use indexmap::IndexMap;

use super::derivative::DenseLayout;
use super::ndarray::Names;
use super::node::{Node, Role};
use super::quantised::Packed;
use super::tree::{Layout, Placed, Request};
use super::{Component, Derivative, Field, QuantType, Type, address_of};
use crate::python::value::{BuiltinType, Object, Value};
use crate::{Error, Interp, Result, bail, error};

const VERSION: i64 = 1;

/// Each part is under its address.
#[derive(Default)]
pub struct Group {
    primals: IndexMap<usize, Arc<Component>>,
    layouts: IndexMap<usize, Arc<Layout>>,
    /// Of a group that has been rebuilt: for each layout, its root and then its other nodes.
    nodes: Vec<Vec<Arc<Node>>>,
}

impl Object for Group {
    fn builtin_type(&self) -> &'static BuiltinType {
        static TYPE: BuiltinType = BuiltinType::new("Group", "Fields and trees that are copied together.");
        &TYPE
    }
}

/// The primal, and then its derivatives.
fn family(primal: &Arc<Component>) -> impl Iterator<Item = &Arc<Component>> {
    [primal].into_iter().chain(primal.derivatives.iter().flatten())
}

impl Group {
    /// The group that a field or a node belongs to.
    pub fn of(interp: &mut Interp, value: &Value) -> Result<Self> {
        let mut group = Self::default();
        match value.downcast::<Field>() {
            Some(field) => field.components.iter().for_each(|component| group.add_component(component)),
            None => group.add_layout(&Node::of(interp, value)?.layout),
        }
        let mut done = 0;
        while let Some((_, layout)) = group.layouts.get_index(done) {
            let leaves = layout.draft().leaves.clone();
            leaves
                .iter()
                .filter_map(|leaf| leaf.component.upgrade())
                .for_each(|component| group.add_component(&component));
            done += 1;
        }
        Ok(group)
    }

    fn add_component(&mut self, component: &Arc<Component>) {
        let primal = component.primal.upgrade().unwrap_or_else(|| component.clone());
        family(&primal).filter_map(|member| member.node.get()).for_each(|node| self.add_layout(&node.layout));
        self.primals.insert(address_of(&primal), primal);
    }

    fn add_layout(&mut self, layout: &Arc<Layout>) {
        self.layouts.insert(address_of(layout), layout.clone());
    }

    /// Is the same from whichever of its parts a group was found.
    pub fn identity(&self) -> usize {
        self.primals.keys().chain(self.layouts.keys()).copied().min().unwrap_or_default()
    }

    /// Three times the number of its primal, plus 1 for a `grad` and 2 for a `dual`.
    fn number_of(&self, component: &Arc<Component>) -> Result<usize> {
        let primal = component.primal.upgrade();
        let number =
            self.primals.get_index_of(&address_of(primal.as_ref().unwrap_or(component))).ok_or_else(has_changed)?;
        Ok(3 * number + primal.and(component.kind).map_or(0, |kind| 1 + kind as usize))
    }

    fn component(&self, number: usize) -> Result<&Arc<Component>> {
        self.primals.get_index(number / 3).and_then(|(_, primal)| family(primal).nth(number % 3)).ok_or_else(damaged)
    }

    /// Also gives the cells of its scalars, each under the scalar's number.
    pub(crate) fn recipe(&self, interp: &mut Interp) -> Result<(Value, Vec<(usize, Contents)>)> {
        let (mut layouts, mut cells) = (Vec::new(), Vec::new());
        for layout in self.layouts.values() {
            if !layout.draft().leaves.is_empty() {
                layout.finalize_if_implicit(interp)?;
            }
            let (edges, requests, leaves) = {
                let draft = layout.draft();
                (draft.edges.clone(), draft.requests.clone(), draft.leaves.clone())
            };
            let number = |node| edges.iter().position(|edge| edge.1 == node).map_or(0, |position| position + 1).into();
            let nodes = edges.iter().zip(&requests).map(|(edge, request)| node_recipe(number(edge.0), request));
            let (mut placed, is_allocated) = (Vec::new(), layout.allocated().is_ok());
            for together in leaves.chunk_by(|one, next| word_of(one).is_some() && word_of(one) == word_of(next)) {
                let mut members = Vec::new();
                for (leaf, component) in together.iter().filter_map(|leaf| Some((leaf, leaf.component.upgrade()?))) {
                    let shared = leaf.packed.as_ref().and_then(|(word, member)| word.shared_exponent(*member));
                    members.push(Value::tuple([self.number_of(&component)?.into(), optional(shared.map(i64::from))]));
                    if is_allocated {
                        let field = component.cells(interp)?;
                        cells.push((self.number_of(&component)?, interp.paced(|pace| field.contents(pace))??));
                    }
                }
                let first = &together[0];
                let origin = Value::tuple(first.origin.iter().map(|&index| Value::Int(index.into())));
                let bits = optional(first.packed.as_ref().map(|(word, _)| word.ty().bits().into()));
                placed.push(Value::tuple([number(first.node), origin, bits, Value::tuple(members)]));
            }
            layouts.push(Value::tuple([
                layout.is_implicit.into(),
                is_allocated.into(),
                Value::tuple(nodes),
                Value::tuple(placed),
            ]));
        }
        let primals = Value::tuple(self.primals.values().map(|primal| primal_recipe(primal)));
        let recipe = Value::tuple([Value::Int(VERSION), primals, Value::tuple(layouts)]);
        Ok((recipe, cells))
    }

    /// The inverse of [`Self::recipe`], but for the cells.
    pub(crate) fn rebuild(interp: &mut Interp, recipe: &Value) -> Result<Self> {
        if items(recipe)?.first().is_none_or(|version| !version.is(&Value::Int(VERSION))) {
            bail!(ValueError, "these fields were pickled by a later release of fajin");
        }
        let (mut group, [_, primals, layouts]) = (Self::default(), parts(recipe)?);
        for primal in items(&primals)?.iter() {
            let primal = rebuild_primal(interp, primal)?;
            group.primals.insert(address_of(&primal), primal);
        }
        items(&layouts)?.iter().try_for_each(|layout| group.rebuild_layout(interp, layout))?;
        Ok(group)
    }

    /// Floats that share an exponent are rounded to each other's size, so they must be loaded again after all others.
    pub(crate) fn load(&self, interp: &Interp, name: &str, contents: &[Contents], is_again: bool) -> Result<()> {
        let component = self.component(name.parse().map_err(|_| damaged())?)?;
        let field = component.node.get().ok_or_else(damaged)?.allocated_cells()?;
        let contents = contents.first().filter(|own| own.shape.len() == field.shape().len()).ok_or_else(damaged)?;
        if !is_again || field.packing().is_some_and(|packing| packing.shares_an_exponent()) {
            interp.paced(|pace| field.load(contents, None, pace))??;
        }
        Ok(())
    }

    fn rebuild_layout(&mut self, interp: &mut Interp, recipe: &Value) -> Result<()> {
        let [is_implicit, is_allocated, requests, placed] = parts(recipe)?;
        let is_implicit = interp.truth(&is_implicit)?;
        let mut nodes = vec![Node::root(interp, is_implicit)?];
        for request in items(&requests)?.iter() {
            nodes.push(rebuild_node(interp, &nodes, request)?);
        }
        for together in items(&placed)?.iter() {
            let [node, origin, bits, members] = parts(together)?;
            let (node, origin) = (nodes.get(node.as_size()?).ok_or_else(damaged)?, super::node::origin(Some(&origin))?);
            let member =
                |member| parts(member).and_then(|[number, shared]| Ok((self.component(number.as_size()?)?, shared)));
            let members = items(&members)?;
            let members = members.iter().map(member).collect::<Result<Vec<_>>>()?;
            if bits.is_none() {
                members
                    .iter()
                    .try_for_each(|&(own, _)| node.place(interp, &own.name, std::slice::from_ref(own), &origin))?;
            } else if !members.is_empty() {
                let mut word = Word::new(bits.as_int()?)?;
                for sharers in members.chunk_by(|one, next| !one.1.is_none() && one.1.is(&next.1)) {
                    let formats = sharers.iter().map(|(own, _)| own.format()).collect::<Option<Vec<_>>>();
                    word.add(&formats.ok_or_else(damaged)?, !sharers[0].1.is_none())?;
                }
                let members = members.iter().map(|&(own, _)| (own.name.clone(), own.clone())).collect();
                node.place_packed(interp, Packed { word, members }, &origin)?;
            }
        }
        if interp.truth(&is_allocated)? {
            nodes[0].layout.finalize(interp)?;
        }
        self.add_layout(&nodes[0].layout);
        self.nodes.push(nodes);
        Ok(())
    }

    /// Says which of its fields or nodes a value is.
    pub fn place_of(&self, interp: &mut Interp, value: &Value) -> Result<Value> {
        if let Some(field) = value.downcast::<Field>() {
            let numbers = field.components.iter().map(|own| self.number_of(own).map(Value::from));
            let names = field.names.as_ref().map(Names::to_value).unwrap_or_default();
            let numbers = Value::tuple(numbers.collect::<Result<Vec<_>>>()?);
            return Ok(Value::tuple([
                "field".into(),
                Value::Type(field.ty.clone()),
                field.name.clone().into(),
                names,
                numbers,
            ]));
        }
        let node = Node::of(interp, value)?;
        let draft = node.layout.draft();
        if let Role::Leaf(leaf) = node.role {
            let own = draft.leaves.iter().find(|own| own.id == leaf).and_then(|own| own.component.upgrade());
            return Ok(Value::tuple(["leaf".into(), self.number_of(&own.ok_or_else(has_changed)?)?.into()]));
        }
        let layout = self.layouts.get_index_of(&address_of(&node.layout)).ok_or_else(has_changed)?;
        let number = draft.edges.iter().position(|edge| edge.1 == node.id).map_or(0, |position| position + 1);
        Ok(Value::tuple(["node".into(), layout.into(), number.into()]))
    }

    /// The inverse of [`Self::place_of`], in a group that has been rebuilt.
    pub fn at(&self, interp: &mut Interp, place: &Value) -> Result<Value> {
        let node = match &*items(place)? {
            [Value::Str(kind), ty, name, names, numbers] if &**kind == "field" => {
                let (ty, numbers) = (interp.to_type(ty)?, items(numbers)?);
                let components = numbers.iter().map(|number| self.component(number.as_size()?).cloned());
                let components = components.collect::<Result<Box<[_]>>>()?;
                if components.is_empty() || !components.iter().map(|own| own.ty).eq(ty.leaves()) {
                    return Err(damaged());
                }
                let names = Some(names).filter(|names| !names.is_none()).map(Names::of).transpose()?;
                // `ti.root.lazy_grad()` reaches a field that was made with a `shape`, and so must reach its copy.
                if let Some(layout) = DenseLayout::of(&components).filter(|_| ty.is_real()) {
                    interp.taichi.trees.shaped.add(layout, &components);
                }
                return Ok(interp.taichi.trees.made.add_field(Field::new(ty, name.as_name()?, components, names)));
            }
            [Value::Str(kind), number] if &**kind == "leaf" => self.component(number.as_size()?)?.node.get(),
            [Value::Str(kind), layout, number] if &**kind == "node" => {
                let number = number.as_size()?;
                self.nodes.get(layout.as_size()?).and_then(|nodes| nodes.get(number))
            }
            _ => None,
        };
        node.map(|node| Value::Object(node.clone())).ok_or_else(damaged)
    }
}

fn word_of(leaf: &Placed) -> Option<usize> {
    leaf.packed.as_ref().map(|(word, _)| address_of(word))
}

fn primal_recipe(primal: &Component) -> Value {
    let dtype = primal.format().map_or(primal.ty.into(), |format| Value::object(QuantType(format)));
    let needs = primal.needs().map(|needs| Value::tuple(needs.map(Value::from))).unwrap_or_default();
    Value::tuple([primal.name.clone().into(), dtype, needs])
}

fn rebuild_primal(interp: &mut Interp, recipe: &Value) -> Result<Arc<Component>> {
    let [name, dtype, needs] = parts(recipe)?;
    let (ty, format) = super::quantised::computed(&dtype);
    let needs = Some(&needs).filter(|needs| !needs.is_none()).map(parts::<{ Derivative::ALL.len() }>).transpose()?;
    let needs = needs.map(|needs| needs.map(|flag| flag.is(&true.into())));
    let Type::Scalar(scalar) = interp.to_type(&ty)? else { return Err(damaged()) };
    let primal = Component::primal(scalar, &name.as_name()?, needs);
    format.map_or(Ok(()), |format| primal.quantise(format)).map(|()| primal)
}

fn node_recipe(parent: Value, Request { kind, axes, bits }: &Request) -> Value {
    let (kind, detail) = match *kind {
        NodeKind::Dense if bits.is_some() => ("quant_array", *bits),
        NodeKind::Dense => ("dense", None),
        NodeKind::Pointer => ("pointer", None),
        NodeKind::Bitmasked => ("bitmasked", None),
        NodeKind::Dynamic { chunk } => ("dynamic", Some(chunk.into())),
    };
    let axes = Value::tuple(axes.iter().map(|&(axis, extent)| Value::tuple([axis.into(), Value::Int(extent)])));
    Value::tuple([parent, kind.into(), axes, optional(detail)])
}

fn rebuild_node(interp: &Interp, earlier: &[Arc<Node>], recipe: &Value) -> Result<Arc<Node>> {
    let [parent, kind, axes, detail] = parts(recipe)?;
    let axis = |axis| parts(axis).and_then(|[number, extent]| Ok((number.as_size()?, extent.as_int()?)));
    let (parent, axes) = (earlier.get(parent.as_size()?).ok_or_else(damaged)?, items(&axes)?);
    let axes = axes.iter().map(axis).collect::<Result<Vec<_>>>()?;
    let kind = match kind.as_str()? {
        "quant_array" => return parent.add_quant_array(interp, &axes, detail.as_int()?),
        "dense" => NodeKind::Dense,
        "pointer" => NodeKind::Pointer,
        "bitmasked" => NodeKind::Bitmasked,
        "dynamic" if let Ok(chunk @ 1..) = detail.as_int()?.try_into() => NodeKind::Dynamic { chunk },
        _ => return Err(damaged()),
    };
    parent.add(interp, kind, &axes)
}

fn optional(number: Option<i64>) -> Value {
    number.map(Value::Int).unwrap_or_default()
}

fn items(value: &Value) -> Result<Arc<[Value]>> {
    value.as_sequence().ok_or_else(damaged)
}

fn parts<const N: usize>(value: &Value) -> Result<[Value; N]> {
    items(value)?.to_vec().try_into().map_err(|_| damaged())
}

fn damaged() -> Error {
    error!(ValueError, "the pickle of these fields is damaged")
}

fn has_changed() -> Error {
    error!(RuntimeError, "a layout has changed while it was being copied")
}
