//! `ti.linalg`, as modules that a host may give its programs.
//!
//! | Part | Its job |
//! |---|---|
//! | `matrix` | A sparse matrix and its arithmetic |
//! | `solve/` | Factorisations and conjugate gradients |
//! | `objects/` | Those, as a program's values |
//! | `modules/` | What needs kernels, in Python: the builder and the matrix-free solvers |
//!
//! Invariant: all arithmetic is in `f64`, in a fixed order and with no fused multiply-add, so it gives the same bits on
//! every machine. A matrix of `f32` only rounds what it keeps and what it gives out.

#![forbid(unsafe_code)]

mod matrix;
mod memory;
mod objects;
mod solve;

use fajin_script::{Interp, Library};

use self::objects::{builder, conjugate_gradients, matrix_free, solver, sparse_matrix};

static LIBRARIES: &[Library] = &[
    Library::in_python("taichi.linalg", || include_str!("modules/linalg.py").into()),
    Library {
        name: "taichi.linalg.sparse_matrix",
        define: |_, module| {
            module.add_types(&[&sparse_matrix::TYPE]);
            module.add(builder::FUNCTIONS);
        },
        source: Some(|| include_str!("modules/builder.py").into()),
    },
    Library {
        name: "taichi.linalg.sparse_solver",
        define: |_, module| module.add_types(&[&solver::TYPE]),
        source: None,
    },
    Library {
        name: "taichi.linalg.sparse_cg",
        define: |_, module| module.add_types(&[&conjugate_gradients::TYPE]),
        source: None,
    },
    Library {
        name: matrix_free::MODULE,
        define: |_, module| module.add(matrix_free::FUNCTIONS),
        source: Some(|| include_str!("modules/matrix_free.py").into()),
    },
    objects::report::LIBRARY,
];

/// Nothing is parsed until a program asks for it.
pub fn install(interp: &mut Interp) {
    interp.python.libraries.extend(LIBRARIES);
}
