//! Loops in kernels, and the things that they can range over.

use fajin_compiler::{self as ir, ForLoop, Label};
use fajin_vm::ScalarType;

use super::Detail;
use super::statement::{Flow, is_live, plain_name};
use crate::python::eval::{Frame, Values};
use crate::python::value::{BuiltinType, Graph, Iter, Object, RANGE, Range, Value};
use crate::syntax::{Expr, ExprKind, Stmt};
use crate::taichi::data::{Field, Matrix, Node, Shape, count_indices};
use crate::{Error, Interp, Result, bail, error, limits};

/// Where `break` and `continue` go.
#[derive(Clone, Copy)]
pub struct Loop {
    whole: Label,
    iteration: Label,
    /// For an unrolled loop, the run-time depth of its body. A jump at that depth is certain.
    static_depth: Option<u32>,
}

/// A `range` with a bound that is staged or is a float.
pub struct RunTimeRange {
    pub start: Value,
    pub stop: Value,
    pub step: Value,
}

impl Object for RunTimeRange {
    fn builtin_type(&self) -> &'static BuiltinType {
        static TYPE: BuiltinType =
            BuiltinType::new("range", "A range whose bounds are known only when the kernel runs.")
                .deriving(&RANGE)
                .with_protocols("__iter__");
        &TYPE
    }

    fn iterate(&self, _: &mut Interp) -> Result<Iter> {
        bail!(TypeError, "a range that is unrolled needs integer bounds that are known when the kernel is compiled")
    }
}

/// `ti.ndrange`: a start and a stop for each axis.
pub struct NdRange(pub Vec<[Value; 2]>);

impl Object for NdRange {
    fn builtin_type(&self) -> &'static BuiltinType {
        static TYPE: BuiltinType =
            BuiltinType::new("ndrange", "Every combination of the indices of some ranges.").with_protocols("__iter__");
        &TYPE
    }

    fn iterate(&self, _: &mut Interp) -> Result<Iter> {
        let axis = |[start, stop]: &[Value; 2]| Ok(Range { start: start.as_int()?, stop: stop.as_int()?, step: 1 });
        let axes = self.0.iter().map(axis).collect::<Result<Vec<_>>>()?;
        let count = axes.iter().fold(1, |count: usize, axis| count.saturating_mul(axis.count()));
        Ok(Iter::over((0..count).map(move |mut rest| {
            let mut indices = Values::new();
            for axis in axes.iter().rev() {
                indices.insert(0, Value::Int(axis.start + (rest % axis.count()) as i64));
                rest /= axis.count();
            }
            Value::tuple(indices)
        })))
    }
}

/// `ti.grouped`: the indices of a field, an array, a node or an ndrange, as one vector.
pub struct Grouped(pub Value);

impl Object for Grouped {
    fn builtin_type(&self) -> &'static BuiltinType {
        static TYPE: BuiltinType =
            BuiltinType::new("grouped", "The indices of a loop, as one vector.").with_protocols("__iter__");
        &TYPE
    }

    fn show_parts(&self, graph: &mut Graph) {
        graph.show([&self.0]);
    }

    fn iterate(&self, interp: &mut Interp) -> Result<Iter> {
        let mut tuples = interp.iterate(&self.0)?;
        Ok(Iter::new(move |interp| tuples.next(interp)?.map(|tuple| index_vector(interp, tuple)).transpose()))
    }
}

/// For a loop that [`fajin_compiler::Builder::begin_for`] could not cover.
pub fn range_too_wide() -> Error {
    error!(TaichiRuntimeError, "this range is too long for one loop, or a bound does not fit the type of its index")
        .with_help(
            "a range that is not constant has up to about 2**31 iterations, so split a longer one with \
             `ti.ndrange(rows, columns)`; cast an unsigned bound to `ti.i64`",
        )
}

/// With no axes there is no vector, and the empty tuple serves.
fn index_vector(interp: &mut Interp, indices: Value) -> Result<Value> {
    match interp.collect(&indices)? {
        entries if entries.is_empty() => Ok(indices),
        entries => Matrix::new(interp, Shape::new(entries.len(), None)?, entries.into()).map(Value::from),
    }
}

impl Interp {
    pub(super) fn stage_while(&mut self, frame: &mut Frame, test: &Expr, body: &[Stmt]) -> Result<()> {
        self.mark(frame, test.span);
        self.site(Detail::While);
        let whole = self.builder().begin_loop();
        self.within(whole, |interp| {
            interp.scoped(frame, |interp, frame| {
                let condition = interp.eval(frame, test)?;
                let is_done = frame.locate(test.span, interp.stage_negated(&condition))?;
                interp.builder().exit_if(is_done, whole);
                let jumps = Loop { whole, iteration: interp.builder().begin_block(), static_depth: None };
                interp.in_loop(jumps, |interp| interp.stage_at_run_time(frame, body))
            })
        })
    }

    pub(super) fn stage_for(
        &mut self,
        frame: &mut Frame,
        target: &Expr,
        iterable: &Expr,
        body: &[Stmt],
    ) -> Result<Flow> {
        let (domain, is_static) = self.eval_noting_static(frame, iterable)?;
        if is_static {
            let items = frame.locate(iterable.span, self.iterate(&domain))?;
            let whole = self.builder().begin_block();
            let depth = self.activation().run_time_depth;
            let flow = self.within(whole, |interp| interp.unroll(frame, whole, target, items, body));
            self.activation().run_time_depth = depth;
            return flow;
        }
        self.mark(frame, iterable.span);
        let is_serialized = self.stage().serialize_next_loop;
        self.site(Detail::For { is_serialized });
        let grouped = domain.downcast::<Grouped>();
        let begun = self.begin_loop_over(grouped.map_or(&domain, |grouped| &grouped.0));
        let ForLoop { indices, whole, iteration } = frame.locate(iterable.span, begun)?;
        self.within(whole, |interp| {
            interp.scoped(frame, |interp, frame| {
                let mut indices = Vec::from_iter(indices.iter().map(|&index| interp.loop_index(index)));
                if grouped.is_some() {
                    indices = vec![index_vector(interp, Value::tuple(indices))?];
                }
                let bound = interp.bind_indices(frame, target, &indices);
                frame.locate(target.span, bound)?;
                let jumps = Loop { whole, iteration, static_depth: None };
                interp.in_loop(jumps, |interp| interp.stage_at_run_time(frame, body)).map(|()| Flow::Next)
            })
        })
    }

    /// Does work whose first loop runs in order, and leaves a `ti.loop_config` for the loop that it was meant for.
    pub(crate) fn with_serial_loop<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        let pending = self.taichi.stage.as_mut().map(|stage| std::mem::replace(&mut stage.serialize_next_loop, true));
        let outcome = work(self);
        pending.inspect(|&pending| self.stage().serialize_next_loop = pending);
        outcome
    }

    /// Opens a run-time loop. It is parallel at the kernel's top level, unless `ti.loop_config` says otherwise.
    fn begin_loop_over(&mut self, domain: &Value) -> Result<ForLoop> {
        let serialize = std::mem::take(&mut self.stage().serialize_next_loop);
        let parallel = !serialize && self.builder().can_run_in_parallel();
        if let Some(field) = domain.downcast::<Field>() {
            let cells = &field.stored(self)?.leaves[0];
            return Ok(self.builder().begin_field_for(cells, parallel));
        }
        if let Some(array) = self.staged_array(domain) {
            return array.begin_for(self, parallel);
        }
        if let Some(node) = domain.downcast::<Node>() {
            let cells = node.cells(self)?;
            return Ok(self.builder().begin_field_for(&cells, parallel));
        }
        if let Some(NdRange(axes)) = domain.downcast() {
            let bounds = |[start, stop]: &[Value; 2]| Ok((self.stage_bound(start)?, self.stage_bound(stop)?));
            let bounds = axes.iter().map(bounds).collect::<Result<Vec<_>>>()?;
            return Ok(self.builder().begin_for(&bounds, parallel));
        }
        let [start, stop, step] = match (domain.downcast::<Range>(), domain.downcast::<RunTimeRange>()) {
            (Some(range), _) => [range.start, range.stop, range.step].map(Value::Int),
            (_, Some(range)) => [&range.start, &range.stop, &range.step].map(Value::clone),
            _ => {
                return Err(error!(TypeError, "a kernel cannot loop over a `{}` at run time", domain.type_name())
                    .with_help(
                        "loop over a range, an ndrange, a field or an array, or unroll the loop with `ti.static(...)`",
                    ));
            }
        };
        let (start, stop) = (self.stage_bound(&start)?, self.stage_bound(&stop)?);
        match step {
            Value::Int(1) => Ok(self.builder().begin_for(&[(start, stop)], parallel)),
            step => self.stage_bound(&step).map(|step| self.builder().begin_stepped_for(start, stop, step, parallel)),
        }
    }

    /// A Python integer takes a type that holds it, and a float is truncated to the default one.
    fn stage_bound(&mut self, bound: &Value) -> Result<ir::Value> {
        let default = self.taichi.settings.default_int;
        let typed = match &*bound.untyped() {
            Value::Int(int) if i32::try_from(*int).is_err() => self.cast_exactly(bound, ScalarType::I64)?,
            Value::BigInt(_) => self.cast_exactly(bound, ScalarType::U64)?,
            _ if self.scalar_type(bound)?.is_float() => self.cast(bound, default)?,
            _ => bound.clone(),
        };
        self.stage_scalar(&typed)
    }

    /// It is at least as wide as the default integer.
    fn loop_index(&mut self, index: ir::Value) -> Value {
        let default = self.taichi.settings.default_int;
        self.emit(|builder| builder.cast(index, builder.type_of(index).promote(default)))
    }

    fn bind_indices(&mut self, frame: &mut Frame, target: &Expr, indices: &[Value]) -> Result<()> {
        let targets =
            if let ExprKind::Collection(_, targets) = &target.kind { targets } else { std::slice::from_ref(target) };
        if targets.len() != indices.len() {
            return Err(error!(SyntaxError, "this loop gives {}, not {}", count_indices(indices.len()), targets.len())
                .with_help("name each index, or take them all as one vector with `ti.grouped(...)`"));
        }
        for (target, index) in targets.iter().zip(indices) {
            let variable = plain_name(target)?;
            if &*variable.name != "_" && is_live(frame, variable)? {
                bail!(SyntaxError, "`{}` is already a variable, so it cannot be a loop's index", variable.name);
            }
            self.declare(index).and_then(|place| self.introduce(frame, variable, place))?;
        }
        Ok(())
    }

    fn unroll(
        &mut self,
        frame: &mut Frame,
        whole: Label,
        target: &Expr,
        mut items: Iter,
        body: &[Stmt],
    ) -> Result<Flow> {
        let static_depth = Some(self.activation().run_time_depth);
        while let Some(item) = items.next(self)? {
            let iteration = self.builder().begin_block();
            let flow = self.within(iteration, |interp| {
                interp.scoped(frame, |interp, frame| {
                    interp.bind_static(frame, target, item)?;
                    interp.in_loop(Loop { whole, iteration, static_depth }, |interp| interp.stage_block(frame, body))
                })
            })?;
            match flow {
                Flow::Next | Flow::Continue => {}
                Flow::Break => break,
                Flow::Return(_) => return Ok(flow),
            }
        }
        Ok(Flow::Next)
    }

    fn in_loop<T>(&mut self, jumps: Loop, body: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.activation().innermost_loop.replace(jumps);
        let result = limits::with_stack(|| body(self));
        self.activation().innermost_loop = outer;
        result
    }

    /// Stages `break` or `continue`.
    pub(super) fn stage_jump(&mut self, jump: Flow) -> Result<Flow> {
        let activation = self.activation();
        let Some(target) = activation.innermost_loop else {
            bail!(SyntaxError, "this statement must be inside a loop")
        };
        if target.static_depth == Some(activation.run_time_depth) {
            return Ok(jump);
        }
        let label = if let Flow::Break = jump { target.whole } else { target.iteration };
        if !self.builder().can_exit(label) {
            return Err(error!(SyntaxError, "cannot `break` out of a parallel loop").with_help(
                "the outermost loops of a kernel are parallel: use `continue` to skip one iteration, \
                 or put `ti.loop_config(serialize=True)` above the loop",
            ));
        }
        self.builder().exit(label);
        // Not every lane gets to the rest of an unrolled loop, so no later jump in it is certain.
        self.activation().run_time_depth += u32::from(target.static_depth.is_some());
        Ok(Flow::Next)
    }
}
