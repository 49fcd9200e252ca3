//! The entry points of `modules/matrix_free.py`, which report a failure at the program's own line.

use fajin_script::python::value::{Args, Native, Value};
use fajin_script::taichi::data::Field;
use fajin_script::{Interp, Result};

use super::report::Caller;

pub const MODULE: &str = "taichi.linalg.matrixfree_cg";

const FALLS_SHORT: &str = "it gives False, with its last estimate in `x`; `ti.init(debug=True)` makes it an error";

pub const FUNCTIONS: &[Native] = &[
    Native::new("MatrixFreeCG", |interp, args| solve(interp, args, "_ConjugateGradients")).with_doc(
        "MatrixFreeCG(A, b, x, tol=1e-6, maxiter=5000, quiet=True)\n\
        Solves A x = b in place for a definite `LinearOperator`, and says whether it converged.",
    ),
    Native::new("MatrixFreeBICGSTAB", |interp, args| solve(interp, args, "_StabilisedBiconjugateGradients")).with_doc(
        "MatrixFreeBICGSTAB(A, b, x, tol=1e-6, maxiter=5000, quiet=True)\n\
        Solves A x = b in place for any `LinearOperator`, and says whether it converged.",
    ),
    Native::new("_offset_of", |interp, args| {
        let [given] = args.exactly()?;
        let field = given.downcast::<Field>().ok_or_else(|| given.expected("a field"))?;
        Ok(Value::tuple(field.stored(interp)?.leaves[0].origin().iter().map(|&first| Value::Int(first.into()))))
    }),
];

fn solve(interp: &mut Interp, args: Args, class: &str) -> Result<Value> {
    let caller = Caller::find(interp)?;
    let (operands, [tolerance, iterations, quiet]) = args.bind(["A", "b", "x"], ["tol", "maxiter", "quiet"])?;
    let tolerance = tolerance.map_or(Ok(1e-6), Value::as_float)?;
    let iterations = iterations.map_or(Ok(5000), Value::as_size)?;
    let quiet = interp.truth_or(quiet, true)?;
    let class = interp.module_member(MODULE, class)?;
    let method = interp.call_with(&class, &operands.map(Value::clone))?;
    let failure = interp.call_method(&method, "solve", &[tolerance.into(), iterations.into(), quiet.into()])?;
    if !failure.is_none() {
        caller.fail(interp, format!("{} did not converge: {}", args.callee, failure.as_str()?), FALLS_SHORT)?;
    }
    Ok(failure.is_none().into())
}
