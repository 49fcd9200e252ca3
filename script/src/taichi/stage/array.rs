//! Arrays in a kernel: its array parameters, and the ndarrays that it reaches as Python values.

use std::sync::Arc;

use fajin_compiler::{self as ir, ArrayType, ForLoop};
use fajin_vm::storage::View;

use super::{Detail, StageId};
use crate::python::eval::Values;
use crate::python::value::{BuiltinType, Iter, Native, Object, Value};
use crate::source::Name;
use crate::syntax::{Comparison, Operator};
use crate::taichi::data::{
    ArrayAnnotation, ArrayKind, Derivative, Field, NDARRAY, Ndarray, Order, Record, Type, has_slice, spread_index,
};
use crate::{ErrorKind, Interp, Result, bail, error};

/// An array whose memory and shape arrive at launch.
#[derive(Clone)]
pub struct StagedArray {
    pub(super) array: ir::Array,
    /// By kind.
    derivatives: [Option<ir::Array>; 2],
    kind: ArrayKind,
    /// Which leaves of the argument's elements it has: not all, if it is a member or an annotation leaves some out.
    leaves: Vec<usize>,
    /// Which axis of the kernel's argument each of its own is. A func's annotation may rearrange them.
    axes: Order,
    clamps: bool,
    /// The kernel's parameter, if it is one.
    parameter: Option<Name>,
    stage: StageId,
}

/// The ndarrays that a kernel reaches as globals or attributes. They follow its arguments as further views.
pub(crate) type Captures = Vec<(Arc<View>, StagedArray)>;

impl StagedArray {
    fn extent(&self, interp: &mut Interp, axis: usize) -> Value {
        interp.emit(|builder| builder.extent(self.array, self.axes[axis]))
    }

    pub(super) fn begin_for(&self, interp: &mut Interp, parallel: bool) -> Result<ForLoop> {
        interp.check_stage(self.stage)?;
        let opened = interp.builder().begin_array_for(self.array, parallel);
        Ok(ForLoop { indices: self.axes.iter().map(|&axis| opened.indices[axis]).collect(), ..opened })
    }

    fn cell(&self, interp: &mut Interp, index: &Value) -> Result<Value> {
        interp.check_stage(self.stage)?;
        if let (Value::Str(name), Some(_)) = (index, &self.kind.record) {
            return self.member(name)?.ok_or_else(|| interp.key_error(index));
        }
        if has_slice(index) {
            return Err(
                error!(SyntaxError, "a kernel cannot slice an array").with_help("pass the slice as an argument")
            );
        }
        let given = spread_index(index)?;
        self.kind.check_index_count(given.len())?;
        let mut indices = Vec::new();
        for (axis, index) in given.iter().enumerate() {
            let mut staged = interp.stage_integer(index, "an index")?;
            if self.clamps {
                let extent = self.extent(interp, axis);
                staged = interp.clamped_index(index, &extent).and_then(|index| interp.stage_scalar(&index))?;
            }
            indices.push((self.axes[axis], staged));
        }
        fajin_vm::sorting::sort_by_key(&mut indices, |&(axis, _)| axis);
        let site = interp.site(Detail::ArrayAccess { parameter: self.parameter.clone(), rank: indices.len() });
        let indices = indices.into_iter().map(|(_, index)| index).collect();
        let cells = (self.array, self.leaves.clone());
        Ok(interp.array_cell(cells, self.kind.element_type(), indices, site, self.clamps).into())
    }

    /// Keeps these leaves of each struct, which make up a value of type `ty`.
    fn narrowed(&self, record: &Record, ty: &Type, leaves: &[usize]) -> Result<Self> {
        let names = self.kind.names.clone();
        let kind = match ty {
            Type::Struct(layout) => ArrayKind::of_records(record.part(layout, leaves.iter().copied()), names),
            _ => ArrayKind::new(ty, names)?,
        };
        Ok(Self { kind, leaves: leaves.iter().map(|&leaf| self.leaves[leaf]).collect(), ..self.clone() })
    }

    /// One member of each struct, as an array.
    fn member(&self, name: &str) -> Result<Option<Value>> {
        let Some(record) = &self.kind.record else { return Ok(None) };
        let member = record.layout.member(name).filter(|(.., leaves)| !leaves.is_empty());
        member.map(|(_, ty, leaves)| self.narrowed(record, ty, &Vec::from_iter(leaves)).map(Value::object)).transpose()
    }

    /// With the struct type of an annotation that has accepted it.
    pub(crate) fn seen_through(self, interp: &Interp, annotation: &ArrayAnnotation) -> Result<Self> {
        let (Some(record), Some(wanted)) = (&self.kind.record, annotation.struct_type(interp)) else { return Ok(self) };
        let mut leaves = Vec::new();
        record.layout.select(&wanted, &mut |part| leaves.extend(part)).expect("the annotation has accepted it");
        self.narrowed(record, &Type::Struct(wanted), &leaves)
    }

    /// Declares the kernel's next view as one of this array's derivatives.
    pub(crate) fn add_derivative(&mut self, interp: &mut Interp, kind: Derivative, ty: &ArrayType) {
        let derivative = interp.builder().array_parameter(ty);
        self.set_derivative(interp, kind, derivative);
    }

    fn set_derivative(&mut self, interp: &mut Interp, kind: Derivative, derivative: ir::Array) {
        self.derivatives[kind as usize] = Some(derivative);
        interp.stage().differentiable.arrays.push((kind, self.array, derivative));
    }

    fn derivative(&self, interp: &mut Interp, kind: Derivative) -> Result<Self> {
        interp.check_stage(self.stage)?;
        let Some(array) = self.derivatives[kind as usize] else {
            bail!(TaichiCompilationError, "this array has no `{0}`: make it with `needs_{0}=True`", kind.name());
        };
        let site = interp.site(Detail::None);
        interp.stage().differentiable.used_array_derivatives.push((kind, site));
        let parameter = self.parameter.as_ref().map(|name| format!("{name}.{}", kind.name()).into());
        Ok(Self { array, derivatives: [None, None], parameter, ..self.clone() })
    }

    pub(crate) fn fill(&self, interp: &mut Interp, value: &Value) -> Result<()> {
        interp.check_stage(self.stage)?;
        let value = self.kind.element_type().convert(interp, value, Interp::cast_exactly)?;
        let parallel = interp.builder().can_run_in_parallel();
        let each = self.begin_for(interp, parallel)?;
        let indices: Values = each.indices.iter().map(|&index| interp.emit(|_| index)).collect();
        interp.within(each.whole, |interp| self.set_item(interp, &Value::tuple(indices), value))
    }
}

impl Object for StagedArray {
    fn builtin_type(&self) -> &'static BuiltinType {
        static TYPE: BuiltinType = BuiltinType::new("AnyArray", "An array inside a kernel.")
            .with_protocols(BuiltinType::INDEXED)
            .deriving(&NDARRAY)
            .with_methods(METHODS)
            .with_attributes("shape dtype names element_type element_shape grad dual");
        &TYPE
    }

    fn type_name(&self) -> &str {
        self.kind.builtin_type().name
    }

    fn attribute(&self, interp: &mut Interp, name: &str) -> Result<Option<Value>> {
        if let Some(member) = self.member(name)?.filter(|_| name != "shape") {
            return Ok(Some(member));
        }
        if let Some(kind) = Derivative::named(name) {
            return self.derivative(interp, kind).map(|derivative| Some(Value::object(derivative)));
        }
        if name != "shape" {
            return self.kind.attribute(name);
        }
        interp.check_stage(self.stage)?;
        Ok(Some(Value::tuple((0..self.kind.rank()).map(|axis| self.extent(interp, axis)))))
    }

    fn item(&self, interp: &mut Interp, index: &Value) -> Result<Value> {
        self.cell(interp, index)
    }

    fn set_item(&self, interp: &mut Interp, index: &Value, value: Value) -> Result<()> {
        self.cell(interp, index).and_then(|cell| interp.store(&cell, value))
    }

    fn iterate(&self, _: &mut Interp) -> Result<Iter> {
        bail!(TypeError, "a loop over an array cannot be unrolled, since its shape is known only at run time")
    }
}

impl Interp {
    pub(super) fn clamped_index(&mut self, index: &Value, extent: &Value) -> Result<Value> {
        let last = self.binary(Operator::Sub, extent, &Value::Int(1))?;
        let below = self.extreme(Comparison::Lt, index, &last)?;
        self.extreme(Comparison::Gt, &below, &Value::Int(0))
    }

    /// Declares the kernel's next view.
    pub(crate) fn array_parameter(
        &mut self,
        parameter: Option<Name>,
        ty: &ArrayType,
        kind: &ArrayKind,
        clamps: bool,
    ) -> StagedArray {
        let (array, axes) = (self.builder().array_parameter(ty), (0..kind.rank()).collect());
        StagedArray {
            array,
            derivatives: [None, None],
            kind: kind.clone(),
            leaves: (0..kind.element_type().leaves().len()).collect(),
            axes,
            clamps,
            parameter,
            stage: self.stage().id,
        }
    }

    /// An ndarray that is not an argument.
    pub(crate) fn capture(&mut self, array: &Ndarray) -> StagedArray {
        let view = array.view.clone();
        if let Some((_, known)) = self.stage().captures.iter().find(|(known, _)| Arc::ptr_eq(known, &view)) {
            return known.clone();
        }
        let ty = array.kind.type_of(&array.view);
        let derivatives = Derivative::ALL.map(|kind| Some((kind, self.capture(&array.derivative(kind)?).array)));
        let mut staged = self.array_parameter(None, &ty, &array.kind, false);
        derivatives.into_iter().flatten().for_each(|(kind, derivative)| staged.set_derivative(self, kind, derivative));
        self.stage().captures.push((view, staged.clone()));
        staged
    }

    /// None for a value that is not an array.
    pub(super) fn staged_array(&mut self, value: &Value) -> Option<StagedArray> {
        value.downcast().cloned().or_else(|| value.downcast().map(|array| self.capture(array)))
    }

    /// What a func's array parameter is bound to. That is the argument itself, unless the annotation changes it.
    pub(super) fn pass_array(&mut self, wanted: &ArrayAnnotation, parameter: &str, argument: &Value) -> Result<Value> {
        let Some(given) = self.staged_array(argument) else {
            let refusal = wanted.mismatch(self, ErrorKind::TypeError, parameter, &describe_other(argument));
            return Err(refusal.with_help("pass it to the kernel, or annotate the parameter with `ti.template()`"));
        };
        let mut passed = StagedArray { clamps: given.clamps || wanted.clamps, ..given.clone() };
        if let Some((order, names)) = wanted.check(self, parameter, &given.kind)? {
            (passed.axes, passed.kind.names) = (order.iter().map(|&axis| given.axes[axis]).collect(), names);
        }
        let passed = passed.seen_through(self, wanted)?;
        let is_same = (&passed.axes, &passed.kind, passed.clamps) == (&given.axes, &given.kind, given.clamps);
        Ok(if is_same { argument.clone() } else { Value::object(passed) })
    }
}

fn describe_other(argument: &Value) -> String {
    match argument.downcast::<Field>() {
        Some(_) => "is a field".into(),
        None => format!("is of type `{}`, and no argument of the kernel", argument.type_name()),
    }
}

const METHODS: &[Native] = &[Native::new("fill", |interp, args| {
    let (array, args) = args.receiver::<StagedArray>()?;
    let ([value], []) = args.bind(["val"], [])?;
    array.fill(interp, value).map(Value::from)
})];
