//! Functions of each cell, with NumPy's broadcasting and promotion.

mod operands;
mod operators;
mod out;
mod table;

use std::cmp::Ordering;

use fajin_script::python::value::{Args, BuiltinType, Native, Object, Value};
use fajin_script::taichi::views::promote;
use fajin_script::{Interp, Operator, Result, bail, error};
use fajin_vm::ScalarType::{self, F16, F32, F64, I8, I64, U1, U64};
use fajin_vm::bulk::{Function, memory_order};
use fajin_vm::storage::View;
use fajin_vm::{Operand, Scalar};

use self::operands::{Input, common_type};
pub use self::operators::{operate, operate_on, update};
pub use self::out::with_out;
use self::out::{Options, check_out, deliver, out_array};
pub use self::table::*;
use super::array::{Contents, NumpyArray, common_shape, to_array};
use super::call;
use super::dtype::{Dtype, optional_dtype, to_dtype};
use super::scalar::scalar;

#[derive(Clone, Copy)]
pub struct Ufunc {
    /// Its own, and then any others, between spaces.
    pub names: &'static str,
    function: Function,
    /// A quicker one for `f32` and `f16`.
    in_singles: Option<Function>,
    rule: Rule,
    /// Whether the function takes the two operands the other way round.
    is_swapped: bool,
}

/// How the type that it works in follows from the operands' common one.
#[derive(Clone, Copy, PartialEq)]
enum Rule {
    Common,
    /// Booleans become `int8`.
    Numeric,
    /// Integers become `float64`.
    Quotient,
    /// Integers become the smallest float that holds them.
    Real,
    /// Integers stay as they are.
    Rounding,
    Logical,
    /// As `Common`, but it is exact for any two integers.
    Comparison,
}

impl Ufunc {
    pub fn name(&self) -> &'static str {
        self.names.split(' ').next().unwrap_or_default()
    }

    #[inline]
    pub fn working_type(&self, common: ScalarType) -> ScalarType {
        match self.rule {
            Rule::Numeric if common == U1 => I8,
            Rule::Quotient if !common.is_float() => F64,
            Rule::Real => promote(common, F16),
            Rule::Logical => U1,
            _ => common,
        }
    }

    /// The VM's function for a type, and the type of its result.
    #[inline]
    pub fn function_for(&self, ty: ScalarType) -> Result<(Function, ScalarType)> {
        let function = match (self.function, ty) {
            (Function::Power, F64) => Function::RealOfTwo(pxfm::f_pow),
            (_, F16 | F32) => self.in_singles.unwrap_or(self.function),
            _ => self.function,
        };
        function.result_type(ty).map(|result| (function, result)).ok_or_else(|| self.refusal(ty.into()))
    }

    #[cold]
    fn refusal(&self, dtype: Dtype) -> fajin_script::Error {
        match (self.function, dtype.part) {
            (Function::Subtract, U1) => error!(TypeError, "boolean arrays cannot be subtracted; use the operator ^"),
            (Function::Negative, U1) => error!(TypeError, "a boolean array cannot be negated; use the operator ~"),
            _ => error!(TypeError, "`{}` does not take arrays of {}", self.name(), dtype.name()),
        }
    }

    /// With no `out` and no `dtype`.
    pub fn call_plainly(&self, interp: &mut Interp, operands: &[Value]) -> Result<Value> {
        self.apply_to_values(interp, operands, Options::default())
    }

    fn apply_to_values(&self, interp: &mut Interp, operands: &[Value], options: Options) -> Result<Value> {
        if operands.len() != self.function.arity() {
            bail!(TypeError, "{}() takes {} operands, but got {}", self.name(), self.function.arity(), operands.len());
        }
        let (mut rooms, mut inputs) = ([None, None, None], [Input::Weak(const { &Value::None }); 3]);
        for ((input, room), operand) in inputs.iter_mut().zip(&mut rooms).zip(operands) {
            *input = Input::of(interp, operand, room)?;
        }
        self.apply(interp, &inputs[..operands.len()], options)
    }

    /// Gives `None` if the result went to `out`.
    fn apply(&self, interp: &mut Interp, inputs: &[Input], options: Options) -> Result<Value> {
        let is_select = matches!(self.function, Function::Select);
        let common = options.dtype.unwrap_or_else(|| common_type(&inputs[usize::from(is_select)..]));
        if options.dtype.is_some()
            && !options.is_unsafe
            && let Some(lost) = inputs.iter().find(|input| !input.stays_in_kind_as(common))
        {
            bail!(TypeError, "`{}` cannot take {} as {}", self.name(), lost.dtype().name(), common.name());
        }
        if common.is_complex || inputs.iter().any(|input| input.dtype().is_complex) {
            let operands = Value::tuple(inputs.iter().map(|input| input.to_value()));
            let result = call(interp, "_on_complex", &[self.name().into(), operands, Value::object(common)])?;
            return deliver(interp, result, options);
        }
        let ty = match *inputs {
            // Two small integers each fit a smaller float than their common type does.
            [a @ (Input::Cell(_) | Input::Array(_)), b @ (Input::Cell(_) | Input::Array(_))]
                if self.rule == Rule::Real && options.dtype.is_none() =>
            {
                promote(self.working_type(a.dtype().part), self.working_type(b.dtype().part))
            }
            _ => self.working_type(common.part),
        };
        if self.rule == Rule::Comparison && !inputs.iter().any(|input| input.dtype().part.is_float()) {
            if let Some(result) = self.compare_unlike_integers(interp, [inputs[0], inputs[1]], ty)? {
                return deliver(interp, result, options);
            }
        } else if self.rule == Rule::Rounding && !ty.is_float() {
            return Ufunc { rule: Rule::Common, ..MINIMUM }.apply(interp, &[inputs[0]; 2], options);
        }
        let (mut operands, count) = ([Operand::Cell(Scalar::from_word(U1, 0)); 3], inputs.len());
        for (number, (operand, input)) in operands.iter_mut().zip(inputs).enumerate() {
            *operand = input.operand(if is_select && number == 0 { U1 } else { ty })?;
        }
        if self.is_swapped {
            operands.swap(0, 1);
        }
        let (function, result) = self.function_for(ty)?;
        let (function, operands) = match (self.function, operands) {
            (Function::Power, [base, Operand::Cell(two), _]) if two.to_float() == 2.0 => {
                (Function::Multiply, &[base; 2][..])
            }
            (Function::Power, [Operand::Array(_), Operand::Cell(half), _]) if half.to_float() == 0.5 => {
                (Function::Sqrt, &operands[..1])
            }
            (Function::Power, [base, exponent, _])
                if ty.is_signed()
                    && !matches!(base, Operand::Array(view) if view.is_empty())
                    && has_negative(interp, exponent)? =>
            {
                bail!(ValueError, "Integers to negative integer powers are not allowed.")
            }
            _ => (function, &operands[..count]),
        };
        run(interp, function, [ty, result], operands, options)
    }

    /// The cases in which no type holds both. None for the others.
    fn compare_unlike_integers(
        &self,
        interp: &mut Interp,
        inputs: [Input; 2],
        ty: ScalarType,
    ) -> Result<Option<Value>> {
        let (least, most) = ty.int_range();
        let is_outside = |input: &Input| match input {
            Input::Weak(Value::Int(int)) => !(least..=most).contains(&(*int).into()),
            Input::Weak(big @ Value::BigInt(_)) => ty != U64 || big.to_scalar(U64).is_err(),
            _ => false,
        };
        // The answer where the operand `side` is the less, or the greater.
        let answer = |side: usize, order: Ordering| {
            let order = if (side == 1) != self.is_swapped { order.reverse() } else { order };
            Value::Bool(match self.function {
                Function::Equal => false,
                Function::NotEqual => true,
                _ => order.is_lt(),
            })
        };
        let zero = &Value::Int(0);
        if let [Input::Weak(a), Input::Weak(b)] = inputs
            && (ty.is_float() || inputs.iter().any(is_outside))
        {
            let sign = interp.binary(Operator::Sub, a, b)?.as_float()?;
            return self.call_plainly(interp, &[sign.into(), zero.clone()]).map(Some);
        } else if ty.is_float() {
            let signed = usize::from(inputs[0].dtype().part == U64);
            let as_unsigned =
                self.apply(interp, &inputs, Options { dtype: Some(U64.into()), is_unsafe: true, out: None })?;
            let is_negative = interp.compare(fajin_script::Comparison::Lt, &inputs[signed].to_value(), zero)?;
            return WHERE.call_plainly(interp, &[is_negative, answer(signed, Ordering::Less), as_unsigned]).map(Some);
        }
        let Some(side) = inputs.iter().position(is_outside) else { return Ok(None) };
        let is_below = inputs[side].to_value().as_big_int()?.sign() == num_bigint::Sign::Minus;
        let answer = answer(side, if is_below { Ordering::Less } else { Ordering::Greater });
        WHERE.call_plainly(interp, &[inputs[1 - side].to_value(), answer.clone(), answer]).map(Some)
    }
}

/// `types` has the one to work in, and the result's.
fn run(
    interp: &mut Interp,
    function: Function,
    [ty, result]: [ScalarType; 2],
    operands: &[Operand],
    options: Options,
) -> Result<Value> {
    let views =
        operands.iter().filter_map(|operand| if let Operand::Array(view) = operand { Some(*view) } else { None });
    if let Some(out) = options.out.filter(|out| out.imaginary.is_none() && (result != F16 || out.view.ty() == F16)) {
        check_out(interp, out, result.into(), &common_shape(views.map(View::shape))?, options)?;
        return interp.bulk(|runtime| runtime.map(function, ty, &out.view, operands)).map(Value::from);
    } else if views.clone().next().is_none() {
        let mut cells = [Scalar::from_word(U1, 0); 3];
        for (cell, operand) in cells.iter_mut().zip(operands) {
            if let Operand::Cell(own) = operand {
                *cell = *own;
            }
        }
        let cell = function.apply(ty, &cells[..operands.len()]).expect("the function takes the type");
        return deliver(interp, scalar(cell), options);
    }
    let shape = common_shape(views.clone().map(View::shape))?;
    let target = NumpyArray::new(interp, result.into(), &shape, &memory_order(shape.len(), views), Contents::Unset)?;
    interp.bulk(|runtime| runtime.map(function, ty, &target.view, operands))?;
    deliver(interp, target.into(), options)
}

fn has_negative(interp: &mut Interp, operand: Operand) -> Result<bool> {
    let view = match operand {
        Operand::Cell(cell) => return Ok(cell.to_int() < 0),
        Operand::Array(view) if view.is_empty() || !view.ty().is_signed() => return Ok(false),
        Operand::Array(view) => view,
    };
    let least = interp.unset(I64, &[])?;
    interp.bulk(|runtime| runtime.reduce(Function::Minimum, view.ty(), &least, view))?;
    Ok(least.get(&[])?.to_int() < 0)
}

pub static UFUNC: BuiltinType = BuiltinType {
    prefix: "numpy.",
    ..BuiltinType::new("ufunc", "A function of each cell. It takes `out`, `dtype` and `where`.")
        .with_protocols(BuiltinType::CALLABLE)
        .with_methods(super::reduction::OF_UFUNCS)
        .with_attributes("nin")
        .extended_by(|interp| super::member(interp, "_UfuncMembers"))
};

impl Object for Ufunc {
    fn builtin_type(&self) -> &'static BuiltinType {
        &UFUNC
    }

    fn repr(&self, _: &mut Interp) -> Result<String> {
        Ok(format!("<ufunc '{}'>", self.name()))
    }

    fn attribute(&self, _: &mut Interp, name: &str) -> Result<Option<Value>> {
        Ok(match name {
            "__name__" | "__qualname__" => Some(self.name().into()),
            "nin" => Some(self.function.arity().into()),
            _ => None,
        })
    }

    fn call(&self, interp: &mut Interp, args: Args) -> Result<Value> {
        interp.with_loaded(Args { callee: self.name(), ..args }, |interp, args| {
            let (operands, rest) = args.positional.split_at(self.function.arity().min(args.positional.len()));
            let ([], [out, dtype, casting, mask]) =
                Args { positional: rest, ..args }.bind([], ["out", "dtype", "casting", "where"])?;
            let (out, dtype) = (out.map(out_array).transpose()?, optional_dtype(interp, dtype)?);
            let is_unsafe = casting.map(Value::as_str).transpose()? == Some("unsafe");
            let options = Options { out: out.map(|(_, array)| array), dtype, is_unsafe };
            let result = match mask.filter(|mask| !mask.is(&true.into())) {
                None => self.apply_to_values(interp, operands, options)?,
                Some(mask) => {
                    let everywhere = self.apply_to_values(interp, operands, Options { out: None, ..options })?;
                    call(
                        interp,
                        "_only_where",
                        &[mask.clone(), everywhere, out.map(|out| out.0.clone()).unwrap_or_default()],
                    )?
                }
            };
            Ok(out.map_or(result, |(value, _)| value.clone()))
        })
    }
}

pub const FUNCTIONS: &[Native] = &[
    Native::new("where", |interp, args| match args.variadic()? {
        alone @ [_] => call(interp, "nonzero", alone),
        operands => {
            let chosen = WHERE.call_plainly(interp, operands)?;
            Ok(NumpyArray { is_scalar: false, ..to_array(interp, &chosen, None)?.into_owned() }.into())
        }
    }),
    Native::new("result_type", |interp, args| {
        let (operands, mut inputs) = (args.variadic()?, Vec::new());
        let zeros = operands.iter().map(|operand| match to_dtype(interp, operand) {
            Ok(dtype) => NumpyArray::new(interp, dtype, &[], &[], Contents::Zeros).map(Value::from),
            Err(_) => Ok(operand.clone()),
        });
        let (operands, mut rooms) = (zeros.collect::<Result<Vec<_>>>()?, vec![None; operands.len()]);
        for (operand, room) in operands.iter().zip(&mut rooms) {
            inputs.push(Input::of(interp, operand, room)?);
        }
        Ok(Value::object(common_type(&inputs)))
    }),
    Native::new("_with_out", |interp, args| {
        let ([result], [out]) = args.bind(["result"], ["out"])?;
        with_out(interp, result.clone(), out)
    }),
];
