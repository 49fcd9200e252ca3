//! Ranges, slices and the positions that they select.

use super::{Args, BuiltinType, Graph, Iter, Native, Object, Value};
use crate::python::builtins;
use crate::{Interp, Result, bail, error};

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Range {
    pub start: i64,
    pub stop: i64,
    /// Never zero.
    pub step: i64,
}

impl Range {
    #[inline]
    pub fn count(self) -> usize {
        if self.step == 1 {
            return if self.start < self.stop { self.stop.abs_diff(self.start) as usize } else { 0 };
        }
        let distance = (i128::from(self.stop) - i128::from(self.start)) * i128::from(self.step.signum());
        (distance.max(0) as u64).div_ceil(self.step.unsigned_abs()) as usize
    }

    fn nth(self, position: i64) -> i64 {
        self.start.wrapping_add(position.wrapping_mul(self.step))
    }

    pub fn values(self) -> impl DoubleEndedIterator<Item = i64> + ExactSizeIterator + Clone {
        (0..self.count()).map(move |position| self.nth(position as i64))
    }

    /// For a range that [`Slice::select`] gave.
    pub fn positions(self) -> impl DoubleEndedIterator<Item = usize> + ExactSizeIterator + Clone {
        self.values().map(|position| position as usize)
    }
}

pub static RANGE: BuiltinType = BuiltinType::new("range", "The integers from a start to a stop, by a step.")
    .with_protocols(BuiltinType::SEQUENCE)
    .with_methods(&[CONTAINS])
    .with_attributes("start stop step")
    .made_by(builtins::range);

impl Object for Range {
    fn builtin_type(&self) -> &'static BuiltinType {
        &RANGE
    }

    fn repr(&self, _: &mut Interp) -> Result<String> {
        let Self { start, stop, step } = self;
        Ok(if *step == 1 { format!("range({start}, {stop})") } else { format!("range({start}, {stop}, {step})") })
    }

    fn attribute(&self, _: &mut Interp, name: &str) -> Result<Option<Value>> {
        let parts = [("start", self.start), ("stop", self.stop), ("step", self.step)];
        Ok(parts.into_iter().find(|part| part.0 == name).map(|part| part.1.into()))
    }

    fn item(&self, _: &mut Interp, index: &Value) -> Result<Value> {
        let Some(slice) = index.downcast::<Slice>() else {
            return Ok(self.nth(wrap_index(index, self.count(), "range")? as i64).into());
        };
        let Self { start, stop, step } = slice.select(self.count())?;
        Ok(Value::object(Self { start: self.nth(start), stop: self.nth(stop), step: step.saturating_mul(self.step) }))
    }

    fn iterate(&self, _: &mut Interp) -> Result<Iter> {
        Ok(Iter::of_range(*self))
    }

    fn length(&self) -> Option<usize> {
        Some(self.count())
    }

    fn carried(&self, this: &Value) -> Option<Value> {
        Some(this.clone())
    }
}

const CONTAINS: Native = Native::new("__contains__", |interp, args| {
    let ((range, _), [whole, item]) = (args.receiver::<Range>()?, args.exactly()?);
    let Value::Int(item) = *item.untyped() else { return Ok(interp.position(whole, item)?.is_some().into()) };
    let (distance, step) = (i128::from(item) - i128::from(range.start), i128::from(range.step));
    Ok((distance % step == 0 && (0..range.count() as i128).contains(&(distance / step))).into())
});

/// Start, stop and step, each of which may be `None`.
pub struct Slice(pub [Value; 3]);

impl Slice {
    /// `start:stop`, from the optional arguments of a method such as `str.find`.
    #[inline]
    pub(crate) fn between([start, stop]: [Option<&Value>; 2]) -> Self {
        Self([start, stop, None].map(|bound| bound.cloned().unwrap_or_default()))
    }

    /// The positions that it selects from a sequence of this length.
    pub fn select(&self, length: usize) -> Result<Range> {
        let [start, stop, step] = &self.0;
        let step = if step.is_none() { 1 } else { step.as_int()? };
        if step == 0 {
            bail!(ValueError, "slice step cannot be zero");
        }
        let length = i64::try_from(length).unwrap_or(i64::MAX);
        let (low, high) = if step > 0 { (0, length) } else { (-1, length - 1) };
        let bound = |given: &Value, default| match given {
            Value::None => Ok(default),
            _ => given.as_int().map(|at| if at < 0 { at + length } else { at }.clamp(low, high)),
        };
        let (first, last) = if step > 0 { (low, high) } else { (high, low) };
        Ok(Range { start: bound(start, first)?, stop: bound(stop, last)?, step })
    }
}

pub static SLICE: BuiltinType = BuiltinType::new("slice", "The bounds and the step of a subscript such as `a[1:5]`.")
    .with_methods(SLICE_METHODS)
    .with_attributes("start stop step")
    .made_by(slice);

impl Object for Slice {
    fn builtin_type(&self) -> &'static BuiltinType {
        &SLICE
    }

    fn show_parts(&self, graph: &mut Graph) {
        graph.show(&self.0);
    }

    fn repr(&self, interp: &mut Interp) -> Result<String> {
        Ok(format!("slice{}", interp.repr(&Value::tuple(self.0.clone()))?))
    }

    fn attribute(&self, _: &mut Interp, name: &str) -> Result<Option<Value>> {
        Ok(["start", "stop", "step"].iter().position(|part| *part == name).map(|part| self.0[part].clone()))
    }
}

const SLICE_METHODS: &[Native] = &[
    Native::new("indices", |_, args| {
        let (slice, rest) = args.receiver::<Slice>()?;
        let Range { start, stop, step } = slice.select(rest.exactly::<1>()?[0].as_size()?)?;
        Ok(Value::tuple([start, stop, step].map(Value::Int)))
    }),
    Native::new("__eq__", |interp, args| match args.exactly()?.each_ref().map(Value::downcast) {
        [Some(Slice(a)), Some(Slice(b))] => {
            interp.equals(&Value::tuple(a.clone()), &Value::tuple(b.clone())).map(Value::from)
        }
        _ => Ok(false.into()),
    }),
];

/// The position that an index means, counting from the end if it is negative.
#[inline]
pub fn wrap_index(index: &Value, length: usize, container: &str) -> Result<usize> {
    let index = index.as_int()?;
    let position = if index < 0 { length.checked_add_signed(index as isize) } else { Some(index as usize) };
    (position.filter(|&position| position < length))
        .ok_or_else(|| error!(IndexError, "{container} index {index} is out of range for length {length}"))
}

fn slice(_: &mut Interp, args: Args) -> Result<Value> {
    Ok(Value::object(Slice(match args.with_default::<2>() {
        Ok(([start, stop], step)) => [start.clone(), stop.clone(), step.cloned().unwrap_or_default()],
        Err(_) => [Value::None, args.exactly::<1>()?[0].clone(), Value::None],
    })))
}

/// Out of range if the index is.
#[inline(always)]
pub(crate) fn position(index: i64, items: &[Value]) -> usize {
    (if index < 0 { index + items.len() as i64 } else { index }) as usize
}
