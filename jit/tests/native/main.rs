//! Runs hand-built bytecode as native code, and compares it with the reference semantics and the interpreter.

#[cfg(target_arch = "x86_64")]
mod accesses;
mod harness;
mod listings;
#[cfg(target_arch = "x86_64")]
mod ops;
#[cfg(target_arch = "x86_64")]
mod programs;
