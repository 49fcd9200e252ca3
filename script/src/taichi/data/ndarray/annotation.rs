//! `ti.types.ndarray(...)`: which arguments a parameter accepts, and as what kind of array it sees them.

use std::cell::OnceCell;
use std::sync::Arc;

use fajin_vm::ScalarType;
use fajin_vm::storage::View;

use super::{ArrayKind, ElementPattern, Names, Ndarray, Order};
use crate::python::value::{Args, BuiltinType, Graph, Memory, Object, Value};
use crate::taichi::data::{Derivative, Field, StructType, Type};
use crate::taichi::views::shape_text;
use crate::{Error, ErrorKind, Interp, Result, bail, error};

/// The default is `ti.types.ndarray` itself, which accepts any array. Calling it makes another.
#[derive(Clone, Default)]
pub struct ArrayAnnotation {
    /// It stays a value, since `float` means what the latest `ti.init` said.
    dtype: Option<Value>,
    /// Takes the place of `dtype` if that is a struct type.
    structs: Option<Value>,
    ndim: Option<usize>,
    names: Option<Names>,
    /// True demands a gradient, and false hides the one that an array has.
    needs_grad: Option<bool>,
    /// Whether an index out of range means the nearest element.
    pub(crate) clamps: bool,
}

/// Whether it is an array of any kind, and not a field. As a template argument, an array is passed as a view and not by
/// its identity.
pub fn is_array(argument: &Value) -> bool {
    argument.downcast::<Ndarray>().is_some() || argument.view().is_some() || argument.memory().is_some()
}

impl ArrayAnnotation {
    fn new(interp: &mut Interp, args: Args) -> Result<Self> {
        let options = ["dtype", "ndim", "element_dim", "element_shape", "field_dim", "needs_grad", "boundary", "names"];
        let ([], [dtype, ndim, element_dim, element_shape, field_dim, needs_grad, boundary, names]) =
            args.bind([], options)?;
        let needs_grad = needs_grad.map(|flag| interp.truth(flag)).transpose()?;
        let names = names.map(Names::of).transpose()?;
        let [ndim, field_dim, element_dim] = [ndim, field_dim, element_dim].map(|n| n.map(Value::as_size).transpose());
        let ranks = Vec::from_iter([ndim?, field_dim?, names.as_ref().map(Names::rank)].into_iter().flatten());
        if let Some(other) = ranks.iter().find(|&&rank| rank != ranks[0]) {
            bail!(ValueError, "`ndim`, `field_dim` and `names` must agree, but give {} and {other} axes", ranks[0]);
        }
        let clamps = match boundary.map(Value::as_str).transpose()? {
            None | Some("unsafe") => false,
            Some("clamp") => true,
            Some(other) => bail!(ValueError, "`boundary` must be 'unsafe' or 'clamp', not '{other}'"),
        };
        let structs = dtype.filter(|dtype| matches!(interp.to_type(dtype), Ok(Type::Struct(_)))).cloned();
        let dtype = dtype.filter(|_| structs.is_none());
        let mut dtype = dtype.map(|dtype| ElementPattern::of(interp, dtype).map(|_| dtype.clone())).transpose()?;
        let by_rank = element_dim?.map(|rank| ElementPattern { rank: Some(rank), ..ElementPattern::default() });
        let by_shape = element_shape.map(super::extents).transpose()?.map(|all| ElementPattern::shaped(None, &all));
        for (option, older) in [("element_dim", by_rank), ("element_shape", by_shape)] {
            dtype = older.map(|older| narrowed(interp, dtype.as_ref(), option, older)).transpose()?.or(dtype);
        }
        if structs.is_some() && dtype.is_some() {
            bail!(ValueError, "a struct has no `element_dim` or `element_shape`");
        }
        Ok(Self { dtype, structs, ndim: ranks.first().copied(), names, needs_grad, clamps })
    }

    fn element(&self, interp: &Interp) -> Result<Option<ElementPattern>> {
        self.dtype.as_ref().map(|dtype| ElementPattern::of(interp, dtype)).transpose()
    }

    /// The type as which a kernel sees an array's structs, which may have further members, in any order.
    #[inline]
    pub(crate) fn struct_type(&self, interp: &Interp) -> Option<Arc<StructType>> {
        if let Ok(Type::Struct(layout)) = interp.to_type(self.structs.as_ref()?) { Some(layout) } else { None }
    }

    /// Gives `add` the argument of a kernel's parameter and then its derivatives, with their axes in the order that
    /// the annotation names. It allocates nothing.
    pub(crate) fn accept(
        &self,
        interp: &mut Interp,
        parameter: &str,
        argument: &Value,
        mut add: impl FnMut(View, &ArrayKind, Option<Derivative>),
    ) -> Result<()> {
        let (made, element) = (OnceCell::new(), self.element(interp)?);
        let (view, mut kind, [grad, dual]) = if let Some(view) = argument.view() {
            (view, self.kind_of_memory(interp, parameter, element, view)?, [None, None])
        } else if let Some(array) = argument.downcast::<Ndarray>() {
            self.parts_of(interp, parameter, element, array)?
        } else if let Some(Ok(Memory { view, grad })) = argument.memory() {
            (view, self.kind_of_memory(interp, parameter, element, view)?, [grad.as_ref(), None])
        } else {
            let array = self.as_ndarray(interp, parameter, argument)?;
            self.parts_of(interp, parameter, element, made.get_or_init(|| array))?
        };
        if self.needs_grad == Some(true) && grad.is_none() {
            bail!(ValueError, "the argument `{parameter}` must be made with `needs_grad=True`");
        }
        let order = self.check_against(interp, parameter, element, &kind)?.map(|(mut order, names)| {
            kind.names = names;
            order.extend(order.len()..view.shape().len());
            order
        });
        let lined_up = |view: &View| order.as_ref().map_or_else(|| view.clone(), |order| view.permuted(order));
        add(lined_up(view), &kind, None);
        for (derivative, view) in
            Derivative::ALL.into_iter().zip([grad.filter(|_| self.needs_grad != Some(false)), dual])
        {
            view.into_iter().for_each(|view| add(lined_up(view), &kind, Some(derivative)));
        }
        Ok(())
    }

    /// A view of scalars gives its trailing axes to an element that has some, as plain memory does.
    #[inline]
    fn parts_of<'a>(
        &self,
        interp: &Interp,
        parameter: &str,
        element: Option<ElementPattern>,
        Ndarray { view, kind, derivatives, is_view, .. }: &'a Ndarray,
    ) -> Result<(&'a View, ArrayKind, [Option<&'a View>; 2])> {
        let has_axes = |element: ElementPattern| element.rank.map_or(self.ndim.is_some(), |rank| rank > 0);
        let kind = if *is_view && kind.rank() == view.shape().len() && element.is_some_and(has_axes) {
            let divided = self.divide(interp, parameter, element, view)?;
            divided.named(kind.names.padded(divided.rank()))
        } else {
            kind.clone()
        };
        Ok((view, kind, derivatives.each_ref().map(Option::as_deref)))
    }

    /// For a dense field, or another library's array of records.
    fn as_ndarray(&self, interp: &mut Interp, parameter: &str, argument: &Value) -> Result<Ndarray> {
        if let Some(field) = argument.downcast::<Field>() {
            return Ndarray::viewing(interp, field);
        }
        let Some(Err(refusal)) = argument.memory() else {
            let found = format!("is of type `{}`", argument.type_name());
            return Err(self.mismatch(interp, ErrorKind::TaichiRuntimeTypeError, parameter, &found));
        };
        interp.adopted(argument)?.downcast().cloned().ok_or(refusal)
    }

    /// The element's type if that is fixed, and the count of the other axes.
    pub(crate) fn outline(&self, interp: &Interp) -> Result<(Option<Type>, Option<usize>)> {
        let element = self.element(interp)?.map(ElementPattern::into_value).transpose()?.or(self.structs.clone());
        Ok((element.and_then(|element| interp.to_type(&element).ok()), self.ndim))
    }

    /// A small array that it may accept. The guesses fill in what it leaves open.
    pub(crate) fn stand_in(&self, interp: &mut Interp, element: &Type, rank: usize) -> Result<Value> {
        let (own_element, own_rank) = self.outline(interp)?;
        let shape = Value::tuple(vec![Value::Int(1); own_rank.unwrap_or(rank)]);
        let keywords = [("needs_grad".into(), (self.needs_grad == Some(true)).into())];
        let element = own_element.unwrap_or_else(|| element.clone());
        Ndarray::create(interp, element, Args { keywords: &keywords, ..Args::new(&[shape]) })
    }

    /// As in Taichi, a type of vectors or matrices leaves the width of its numbers to another library's array: programs
    /// write `vec3` and pass doubles. A host's buffer is held to all of it.
    fn kind_of_memory(
        &self,
        interp: &Interp,
        parameter: &str,
        element: Option<ElementPattern>,
        view: &View,
    ) -> Result<ArrayKind> {
        let mut kind = self.divide(interp, parameter, element, view)?;
        let differs_in_width =
            |scalar: ScalarType| scalar != kind.scalar && scalar.is_float() == kind.scalar.is_float();
        kind.overrules_annotation = element.and_then(|element| element.scalar).is_some_and(differs_in_width)
            && kind.element.is_some()
            && !view.is_lent();
        Ok(kind)
    }

    /// Gives the trailing axes of plain memory to the element.
    fn divide(
        &self,
        interp: &Interp,
        parameter: &str,
        element: Option<ElementPattern>,
        view: &View,
    ) -> Result<ArrayKind> {
        let (axes, found) = (view.shape().len(), || format!("has the shape {}", shape_text(view.shape())));
        let element_rank = match (element.map_or(Some(0), |element| element.rank), self.ndim) {
            (Some(rank), _) => rank,
            (None, Some(ndim)) => axes.saturating_sub(ndim),
            (None, None) if axes == 0 => 0,
            (None, None) => {
                let problem = "it is ambiguous which axes belong to the element";
                return Err(error!(ValueError, "the argument `{parameter}` {}, and {problem}", found())
                    .with_help("give `ndim` to `ti.types.ndarray` or to `ti.types.tensor`"));
            }
        };
        if element_rank > axes || self.ndim.is_some_and(|ndim| ndim != axes - element_rank) {
            return Err(self.mismatch(interp, ErrorKind::ValueError, parameter, &found()));
        }
        ArrayKind::over(view, element_rank)
            .map_err(|error| error!(ValueError, "the argument `{parameter}` {}, but {}", found(), error.message()))
    }

    /// If the annotation names axes, gives the order that lines the array up, and its names in that order.
    pub(crate) fn check(&self, interp: &Interp, parameter: &str, kind: &ArrayKind) -> Result<Option<(Order, Names)>> {
        self.check_against(interp, parameter, self.element(interp)?, kind)
    }

    #[inline]
    fn check_against(
        &self,
        interp: &Interp,
        parameter: &str,
        element: Option<ElementPattern>,
        kind: &ArrayKind,
    ) -> Result<Option<(Order, Names)>> {
        let refuse = |class| Err(self.mismatch(interp, class, parameter, &format!("is {kind}")));
        match (self.struct_type(interp), &kind.record) {
            (Some(wanted), Some(record)) => {
                if let Err(problem) = record.layout.select(&wanted, &mut drop) {
                    return Err(self.mismatch(interp, ErrorKind::TaichiRuntimeTypeError, parameter, &problem));
                }
            }
            (Some(_), None) => return refuse(ErrorKind::TaichiRuntimeTypeError),
            (None, Some(_)) if element.is_some() => return refuse(ErrorKind::TaichiRuntimeTypeError),
            (None, _) => {}
        }
        let element = element.unwrap_or_default();
        if element.scalar.is_some_and(|scalar| scalar != kind.scalar) && !kind.overrules_annotation {
            return refuse(ErrorKind::TaichiRuntimeTypeError);
        }
        if !element.fits(&kind.element_extents()) || self.ndim.is_some_and(|ndim| ndim != kind.rank()) {
            let has_the_axes =
                kind.element.is_none() && element.rank.is_some_and(|rank| (1..=kind.rank()).contains(&rank));
            let help = "a view, such as `a[...]`, gives its trailing axes to the elements of a kernel's parameter";
            return refuse(ErrorKind::ValueError)
                .map_err(|error| if has_the_axes { error.with_help(help) } else { error });
        }
        let Some(wanted) = &self.names else { return Ok(None) };
        let Some(order) = kind.names.order_for(wanted) else { return refuse(ErrorKind::ValueError) };
        let names = wanted.or(&kind.names.picked(order.iter().copied().map(Some)));
        Ok(Some((order, names)))
    }

    #[cold]
    pub(crate) fn mismatch(&self, interp: &Interp, class: ErrorKind, parameter: &str, found: &str) -> Error {
        Error::new(class, format!("the argument `{parameter}` must be {}, but {found}", self.describe(interp)))
    }

    fn describe(&self, interp: &Interp) -> String {
        let mut text = self.ndim.map_or("an array".into(), |ndim| format!("a {ndim}-D array"));
        text.extend(self.element(interp).ok().flatten().map(|element| format!(" of {element}")));
        text.extend(self.struct_type(interp).map(|layout| format!(" of {}", Type::Struct(layout))));
        text.extend(self.names.as_ref().map(|names| format!(" with the axes {names}")));
        text
    }
}

/// Adds to `dtype` what `element_dim` or `element_shape` says. With those, Taichi takes only the scalar type as `dtype`.
fn narrowed(interp: &Interp, dtype: Option<&Value>, option: &str, older: ElementPattern) -> Result<Value> {
    let given = dtype.map(|dtype| ElementPattern::of(interp, dtype)).transpose()?.unwrap_or_default();
    let is_scalar_type = dtype.is_some_and(|dtype| interp.to_scalar_type(dtype).is_ok());
    let mut pairs = [(given.rank.filter(|_| !is_scalar_type), older.rank)]
        .into_iter()
        .chain(given.extents.into_iter().zip(older.extents));
    if pairs.any(|pair| matches!(pair, (Some(given), Some(older)) if given != older)) {
        bail!(ValueError, "`{option}` asks for {older}, which contradicts the `dtype` {given}");
    }
    let extents = std::array::from_fn(|axis| given.extents[axis].or(older.extents[axis]));
    ElementPattern { rank: older.rank, extents, ..given }.into_value()
}

impl Object for ArrayAnnotation {
    fn builtin_type(&self) -> &'static BuiltinType {
        static TYPE: BuiltinType = BuiltinType::new("NdarrayType", "Says which arrays a parameter accepts.")
            .with_protocols("__call__ __getitem__");
        &TYPE
    }

    fn show_parts(&self, graph: &mut Graph) {
        graph.show([&self.dtype, &self.structs]);
    }

    fn repr(&self, interp: &mut Interp) -> Result<String> {
        Ok(format!("<annotation for {}>", self.describe(interp)))
    }

    fn call(&self, interp: &mut Interp, args: Args) -> Result<Value> {
        Self::new(interp, Args { callee: "ndarray", ..args }).map(Value::object)
    }

    fn carried(&self, this: &Value) -> Option<Value> {
        self.structs.is_none().then(|| this.clone())
    }

    /// `NDArray[ti.f32, 2]`
    fn item(&self, interp: &mut Interp, index: &Value) -> Result<Value> {
        self.call(interp, Args::new(&index.as_sequence().unwrap_or_else(|| [index.clone()].into())))
    }
}
