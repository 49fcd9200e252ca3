//! From a staged kernel to bytecode. This crate knows no Python.

#![forbid(unsafe_code)]

mod math;
mod staged;

pub use staged::{
    BinaryOp, Builder, CompareOp, Element, EscapedValue, ForLoop, Label, Local, Options, Program, Staged, UnaryOp,
    Value,
};
