//! `ti.linalg.SparseCG`

use fajin_script::python::value::{Args, BuiltinType, Native, Object, Value};
use fajin_script::{Interp, Result, bail};

use super::arrays::{Kind, Vector};
use super::report::Caller;
use super::sparse_matrix::SparseMatrix;
use crate::memory::{collected, filled};
use crate::solve::Failure;
use crate::solve::iterative::{Limits, conjugate_gradients};

const FALLS_SHORT: &str = "`solve` gives its last estimate and False; `ti.init(debug=True)` makes it an error";

/// As in Taichi, it copies the vectors when it is made, and reads the matrix when it solves.
struct SparseCg {
    matrix: Value,
    right: Vec<f64>,
    guess: Vec<f64>,
    limits: Limits,
}

pub static TYPE: BuiltinType = BuiltinType::new(
    "SparseCG",
    "SparseCG(A, b, x0=None, max_iter=50, atol=1e-6)\nSolves A x = b by conjugate gradients, for a definite matrix.",
)
.made_by(new)
.with_methods(&[Native::new("solve", solve).with_doc("solve()\nGives x as a NumPy array, and whether it converged.")]);

fn new(interp: &mut Interp, args: Args) -> Result<Value> {
    let ([given, right], [guess, iterations, tolerance]) = args.bind(["A", "b"], ["x0", "max_iter", "atol"])?;
    let matrix = SparseMatrix::square(given)?;
    let (size, precision) = (matrix.shape()[0], matrix.precision);
    let right = Vector::of(interp, right, size, precision)?.numbers;
    let guess = match guess {
        Some(guess) => Vector::of(interp, guess, size, precision)?.numbers,
        None => filled(interp, size, 0.0)?,
    };
    let iterations = iterations.map_or(Ok(50), Value::as_size)?;
    let tolerance = tolerance.map_or(Ok(1e-6), Value::as_float)?;
    if tolerance < 0.0 || tolerance.is_nan() {
        bail!(ValueError, "`atol` must be zero or more, not {tolerance}");
    }
    Ok(Value::object(SparseCg { matrix: given.clone(), right, guess, limits: Limits { iterations, tolerance } }))
}

fn solve(interp: &mut Interp, args: Args) -> Result<Value> {
    let (caller, (this, rest)) = (Caller::find(interp)?, args.receiver::<SparseCg>()?);
    let ([], matrix) = (rest.exactly()?, SparseMatrix::of(&this.matrix)?);
    let (mut x, kind) = (collected(interp, this.guess.iter().copied())?, Kind::numpy(matrix.precision));
    let failure = conjugate_gradients(interp, &matrix, &this.right, &mut x, this.limits)?;
    let failure = failure.or((!kind.can_hold(&x)).then_some(Failure::Overflow));
    if let Some(failure) = failure {
        caller.fail(interp, format!("SparseCG did not converge: {failure}"), FALLS_SHORT)?;
    }
    Ok(Value::tuple([kind.make(interp, &x)?, failure.is_none().into()]))
}

impl Object for SparseCg {
    fn builtin_type(&self) -> &'static BuiltinType {
        &TYPE
    }
}
