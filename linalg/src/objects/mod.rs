//! Matrices and solvers as a program's values.

mod arrays;
pub mod builder;
pub mod conjugate_gradients;
pub mod matrix_free;
pub mod report;
pub mod solver;
pub mod sparse_matrix;
mod text;
