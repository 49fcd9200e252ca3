//! Runs hand-built bytecode as native code, and compares it with the reference semantics and the interpreter.

mod accesses;
mod calls;
mod harness;
mod host;
mod listings;
mod ops;
mod programs;
mod scalar;
