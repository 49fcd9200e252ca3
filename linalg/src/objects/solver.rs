//! `ti.linalg.SparseSolver`

use fajin_script::python::value::{Args, BuiltinType, Native, Object, Value};
use fajin_script::{Interp, Result, bail};
use parking_lot::Mutex;

use super::arrays::{Vector, precision};
use super::report::Caller;
use super::sparse_matrix::SparseMatrix;
use crate::matrix::Precision;
use crate::memory::filled;
use crate::solve::direct::{Factored, Method, Solver, System};
use crate::solve::{Failure, Ordering};

const NO_SOLUTION: &str = "the result is all NaN, and `info()` is False; `ti.init(debug=True)` makes it an error";
const ONE_OF_MANY: &str = "`info()` is False; to make the solution unique, fix the value of an unknown";
const LOWER_ONLY: &str = "LLT and LDLT read only the lower triangle; use `solver_type=\"LU\"` to read all of it";

struct SparseSolver {
    precision: Precision,
    state: Mutex<State>,
}

struct State {
    solver: Solver,
    /// The size of the latest matrix that was factorised, and what came of it.
    outcome: Option<(usize, Result<Factored, Failure>)>,
    /// Of the latest call.
    has_succeeded: bool,
    /// How many matrices it has been given.
    matrices: u64,
}

pub static TYPE: BuiltinType = BuiltinType::new(
    "SparseSolver",
    "SparseSolver(dtype=ti.f32, solver_type='LLT', ordering='AMD')\nSolves A x = b by a factorisation: LLT, LDLT or LU.",
)
.made_by(new)
.with_methods(METHODS)
.with_attributes("dtype");

const METHODS: &[Native] = &[
    Native::new("analyze_pattern", |interp, args| {
        let (this, system) = read(interp, args)?;
        let mut state = this.state.lock();
        state.solver.analyse(interp, &system)?;
        (state.outcome, state.has_succeeded) = (None, true);
        Ok(Value::None)
    })
    .with_doc(
        "analyze_pattern(sparse_matrix)\nFinds an order of the unknowns, which serves any matrix of this pattern.",
    ),
    Native::new("factorize", factorise).with_doc("factorize(sparse_matrix)\nComputes the factors."),
    Native::new("compute", factorise)
        .with_doc("compute(sparse_matrix)\nAnalyses the pattern and computes the factors."),
    Native::new("solve", solve).with_doc("solve(b)\nGives x: an ndarray for an ndarray, and otherwise a NumPy array."),
    Native::new("info", |_, args| {
        let (this, rest) = args.receiver::<SparseSolver>()?;
        rest.exactly().map(|[]| this.state.lock().has_succeeded.into())
    })
    .with_doc("info()\nSays whether the latest factorisation or solve succeeded."),
];

fn new(interp: &mut Interp, args: Args) -> Result<Value> {
    let ([], [dtype, method, ordering]) = args.bind([], ["dtype", "solver_type", "ordering"])?;
    let method = match method.map_or(Ok("LLT"), Value::as_str)? {
        "LLT" => Method::Llt,
        "LDLT" => Method::Ldlt,
        "LU" => Method::Lu,
        other => bail!(TaichiRuntimeError, "the type of a solver is 'LLT', 'LDLT' or 'LU', not '{other}'"),
    };
    let ordering = match ordering.map_or(Ok("AMD"), Value::as_str)? {
        "AMD" => Ordering::Amd,
        "COLAMD" => Ordering::Colamd,
        other => bail!(TaichiRuntimeError, "the ordering of a solver is 'AMD' or 'COLAMD', not '{other}'"),
    };
    let state = State { solver: Solver::new(method, ordering), outcome: None, has_succeeded: false, matrices: 0 };
    Ok(Value::object(SparseSolver { precision: precision(interp, dtype)?, state: Mutex::new(state) }))
}

fn read<'a>(interp: &Interp, args: Args<'a>) -> Result<(&'a SparseSolver, System)> {
    interp.require_host("use a solver")?;
    let (this, rest) = args.receiver::<SparseSolver>()?;
    let matrix = SparseMatrix::square(rest.bind(["sparse_matrix"], [])?.0[0])?;
    let mut state = this.state.lock();
    state.matrices += 1;
    Ok((this, state.solver.read(interp, matrix)?))
}

fn factorise(interp: &mut Interp, args: Args) -> Result<Value> {
    let (this, system) = read(interp, args)?;
    if let Some([row, column]) = system.ignored {
        let message = format!("the matrix is not symmetric: [{row}, {column}] differs from [{column}, {row}]");
        Caller::find(interp)?.warn(interp, message, LOWER_ONLY)?;
    }
    let (mut state, size) = (this.state.lock(), system.size());
    // The old factors must not outlast a call that is stopped, nor add to its memory.
    (state.outcome, state.has_succeeded) = (None, false);
    let outcome = state.solver.factorise(interp, system)?;
    state.has_succeeded = outcome.as_ref().is_ok_and(|factored| !factored.is_singular());
    state.outcome = Some((size, outcome));
    Ok(Value::None)
}

fn solve(interp: &mut Interp, args: Args) -> Result<Value> {
    let (caller, (this, rest)) = (Caller::find(interp)?, args.receiver::<SparseSolver>()?);
    let size = this.state.lock().outcome.as_ref().map(|(size, _)| *size);
    // Reading the vector may run the program's own code, so the state is not held meanwhile.
    let right = rest.bind(["b"], [])?.0[0];
    let right = size.map(|size| Vector::of(interp, right, size, this.precision)).transpose()?;
    let mut state = this.state.lock();
    let (Some(right), Some((size, outcome))) = (right, &state.outcome) else {
        bail!(TaichiRuntimeError, "there is nothing to solve yet: call `compute` or `factorize` first");
    };
    if *size != right.numbers.len() {
        bail!(TaichiRuntimeError, "the solver was given another matrix while it read the vector");
    }
    let is_unique = outcome.as_ref().is_ok_and(|factored| !factored.is_singular());
    let solution = match outcome {
        Ok(factored) => factored.solve(interp, &right.numbers)?,
        Err(failure) => Err(*failure),
    };
    let solution = solution.and_then(|x| if right.kind.can_hold(&x) { Ok(x) } else { Err(Failure::Overflow) });
    state.has_succeeded = is_unique && solution.is_ok();
    drop(state);
    let solution = match solution {
        Ok(solution) if is_unique => solution,
        Ok(solution) => {
            caller.warn(interp, "the matrix is singular, so this is one solution of many".into(), ONE_OF_MANY)?;
            solution
        }
        Err(failure) => {
            caller.fail(interp, format!("cannot solve this system: {failure}"), NO_SOLUTION)?;
            filled(interp, right.numbers.len(), f64::NAN)?
        }
    };
    right.kind.make(interp, &solution)
}

impl Object for SparseSolver {
    fn builtin_type(&self) -> &'static BuiltinType {
        &TYPE
    }

    fn attribute(&self, _: &mut Interp, name: &str) -> Result<Option<Value>> {
        Ok((name == "dtype").then(|| self.precision.scalar_type().into()))
    }

    fn carried(&self, this: &Value) -> Option<Value> {
        Some(this.clone())
    }

    fn digest(&self) -> u64 {
        self.state.lock().matrices
    }
}
