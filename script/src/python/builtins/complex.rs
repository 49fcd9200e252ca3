//! Complex numbers.

use crate::python::text::Spec;
use crate::python::value::{Args, BuiltinType, Native, Object, Value};
use crate::syntax::Operator;
use crate::{Interp, Result, bail, error};

/// A whole power up to this is a product, which is exact where the factors are.
const LARGEST_MULTIPLIED_POWER: f64 = 100.0;

#[derive(Clone, Copy, PartialEq)]
pub struct Complex {
    pub real: f64,
    pub imaginary: f64,
}

const ONE: Complex = Complex { real: 1.0, imaginary: 0.0 };

impl From<Complex> for Value {
    fn from(complex: Complex) -> Self {
        Self::object(complex)
    }
}

impl Complex {
    /// `None` unless it is a number.
    pub fn of(value: &Value) -> Result<Option<Self>> {
        let real = value.is_number().then(|| value.as_float()).transpose()?;
        Ok(real.map(|real| Self { real, imaginary: 0.0 }).or(value.downcast().copied()))
    }

    /// `None` also for a typed number such as `np.float32`, whose own operators decide, unless it derives from `float`.
    fn of_operand(value: &Value) -> Result<Option<Self>> {
        let is_other = matches!(value, Value::Typed(_)) && !value.builtin_type().is_a(&super::FLOAT);
        if is_other { Ok(None) } else { Self::of(value) }
    }

    fn times(self, Self { real: c, imaginary: d }: Self) -> Self {
        Self { real: self.real * c - self.imaginary * d, imaginary: self.real * d + self.imaginary * c }
    }

    /// Smith's method, in which nothing overflows needlessly.
    fn over(self, Self { real: c, imaginary: d }: Self) -> Result<Self> {
        let Self { real: a, imaginary: b } = self;
        if c == 0.0 && d == 0.0 {
            bail!(ZeroDivisionError, "complex division by zero");
        }
        let ratio = if c.abs() >= d.abs() { d / c } else { c / d };
        let [real, imaginary, scale] = match c.abs() >= d.abs() {
            true => [a + b * ratio, b - a * ratio, c + d * ratio],
            false => [a * ratio + b, b * ratio - a, c * ratio + d],
        };
        Ok(Self { real: real / scale, imaginary: imaginary / scale })
    }

    pub fn power(self, exponent: Self) -> Result<Self> {
        let (length, count) = (pxfm::f_hypot(self.real, self.imaginary), exponent.real.abs());
        if length == 0.0 && (exponent.imaginary != 0.0 || exponent.real < 0.0) {
            bail!(ZeroDivisionError, "0.0 to a negative or complex power");
        } else if exponent.imaginary == 0.0 && count.fract() == 0.0 && count <= LARGEST_MULTIPLIED_POWER {
            let squares = std::iter::successors(Some(self), |square| Some(square.times(*square)));
            let factors = (0..7).zip(squares).filter(|(bit, _)| count as u32 >> bit & 1 == 1);
            let product = factors.fold(ONE, |product, (_, square)| product.times(square));
            return if exponent.real < 0.0 { ONE.over(product) } else { Ok(product) };
        }
        let angle = pxfm::f_atan2(self.imaginary, self.real);
        let (mut new_length, mut new_angle) = (pxfm::f_pow(length, exponent.real), angle * exponent.real);
        if exponent.imaginary != 0.0 {
            new_length /= pxfm::f_exp(angle * exponent.imaginary);
            new_angle += exponent.imaginary * pxfm::f_log(length);
        }
        Ok(Self { real: new_length * pxfm::f_cos(new_angle), imaginary: new_length * pxfm::f_sin(new_angle) })
    }

    fn written(self, part: impl Fn(f64) -> Result<String>, is_bare: bool) -> Result<String> {
        let imaginary = part(self.imaginary)?;
        let sign = if imaginary.starts_with(['-', '+']) { "" } else { "+" };
        Ok(if is_bare { format!("{imaginary}j") } else { format!("{}{sign}{imaginary}j", part(self.real)?) })
    }
}

pub static COMPLEX: BuiltinType = BuiltinType::new("complex", "A number with a real and an imaginary part.")
    .with_methods(METHODS)
    .made_by(construct)
    .with_attributes("real imag");

impl Object for Complex {
    fn builtin_type(&self) -> &'static BuiltinType {
        &COMPLEX
    }

    fn repr(&self, interp: &mut Interp) -> Result<String> {
        let [real, imaginary] = [self.real, self.imaginary].map(|part| interp.repr(&part.into()));
        let (real, imaginary, is_bare) = (real?, imaginary?, self.real.to_bits() == 0);
        let part = |part: f64| {
            let text = if part.to_bits() == self.real.to_bits() { &real } else { &imaginary };
            Ok(text.trim_end_matches(".0").to_owned())
        };
        self.written(part, is_bare).map(|text| if is_bare { text } else { format!("({text})") })
    }

    fn attribute(&self, _: &mut Interp, name: &str) -> Result<Option<Value>> {
        Ok([("real", self.real), ("imag", self.imaginary)].iter().find(|part| part.0 == name).map(|part| part.1.into()))
    }

    fn operate(&self, _: &mut Interp, op: Operator, other: &Value, reflected: bool) -> Result<Option<Value>> {
        let Some(other) = Self::of_operand(other)? else { return Ok(None) };
        let (a, b) = if reflected { (other, *self) } else { (*self, other) };
        Ok(Some(Value::from(match op {
            Operator::Add => Self { real: a.real + b.real, imaginary: a.imaginary + b.imaginary },
            Operator::Sub => Self { real: a.real - b.real, imaginary: a.imaginary - b.imaginary },
            Operator::Mul => a.times(b),
            Operator::Div => a.over(b)?,
            Operator::Pow => a.power(b)?,
            _ => return Ok(None),
        })))
    }

    fn carried(&self, this: &Value) -> Option<Value> {
        Some(this.clone())
    }
}

const METHODS: &[Native] = &[
    Native::new("conjugate", |_, args| unary(args, |it| Complex { imaginary: -it.imaginary, ..it })),
    Native::new("__neg__", |_, args| unary(args, |it| Complex { real: -it.real, imaginary: -it.imaginary })),
    Native::new("__pos__", |_, args| unary(args, |it| it)),
    Native::new("__abs__", |_, args| unary(args, |it| pxfm::f_hypot(it.real, it.imaginary))),
    Native::new("__bool__", |_, args| unary(args, |it| it.real != 0.0 || it.imaginary != 0.0)),
    Native::new("__eq__", |_, args| match args.exactly()?.each_ref().map(Complex::of_operand) {
        [_, Ok(None)] => Ok(Value::not_implemented()),
        [a, b] => Ok((a.ok() == b.ok()).into()),
    }),
    Native::new("__format__", |interp, args| {
        let ((this, _), [value, spec]) = (args.receiver::<Complex>()?, args.exactly()?);
        match spec.as_str()? {
            "" => interp.repr(value).map(Value::from),
            spec if spec.starts_with('.') && spec.ends_with(char::is_alphabetic) => {
                this.written(|part| spec.parse::<Spec>()?.apply(&part.into()), false).map(Value::from)
            }
            _ => {
                bail!(NotImplementedError, "fajin formats a complex number only by a precision and a kind, as in `.3f`")
            }
        }
    }),
];

fn unary<T: Into<Value>>(args: Args, operation: fn(Complex) -> T) -> Result<Value> {
    let (&this, rest) = args.receiver()?;
    rest.exactly().map(|[]| operation(this).into())
}

fn construct(interp: &mut Interp, args: Args) -> Result<Value> {
    let ([], parts) = args.bind([], ["real", "imag"])?;
    let mut number = |part: &Value| match Complex::of(part)? {
        Some(number) => Ok(number),
        None => {
            let converted = interp.call_special(part, "__complex__", &[])?;
            let converted = converted.map_or_else(|| interp.real_number(part).map(Value::from), Ok)?;
            Complex::of(&converted)?.ok_or_else(|| converted.expected("a number"))
        }
    };
    Ok(match parts {
        [Some(Value::Str(text)), None] => {
            parse(text.trim()).ok_or_else(|| error!(ValueError, "complex() arg is a malformed string"))?
        }
        [only, None] => number(only.unwrap_or(&Value::Int(0)))?,
        [real, Some(imaginary)] => {
            let (a, b) = (number(real.unwrap_or(&Value::Int(0)))?, number(imaginary)?);
            // Adding a zero would lose the sign of a zero.
            let plus = |own: f64, other: f64| if other == 0.0 { own } else { own + other };
            Complex { real: plus(a.real, -b.imaginary), imaginary: plus(b.real, a.imaginary) }
        }
    }
    .into())
}

fn parse(text: &str) -> Option<Complex> {
    let text = text.strip_prefix('(').and_then(|inside| inside.strip_suffix(')')).map_or(text, str::trim);
    let Some(both) = text.strip_suffix(['j', 'J']) else {
        return Some(Complex { real: text.parse().ok()?, imaginary: 0.0 });
    };
    let sign = both.rmatch_indices(['+', '-']).map(|(at, _)| at).find(|&at| !both[..at].ends_with(['e', 'E']));
    let (real, imaginary) = both.split_at(sign.unwrap_or(0));
    let imaginary = if imaginary.len() <= usize::from(sign.is_some()) { &format!("{imaginary}1") } else { imaginary };
    Some(Complex { real: if real.is_empty() { 0.0 } else { real.parse().ok()? }, imaginary: imaginary.parse().ok()? })
}
