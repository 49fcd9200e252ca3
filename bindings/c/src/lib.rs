//! fajin as a C library, over the public `fajin` crate. The comments on public items become those of `include/fajin.h`.
//!
//! Every function that can fail runs inside [`error::guard`], so no panic reaches C. C holds only the numbers that
//! [`handles`] gives out, never a pointer to an engine.
//!
//! # Safety
//! All functions have one contract, which SAFETY comments call "the header's promise": a pointer is null or valid for
//! its type and its count, a string ends with a zero, and a callback returns and may be called on any thread.

#![allow(clippy::missing_safety_doc, reason = "the contract is stated once, above")]
#![allow(non_camel_case_types, reason = "enumerators are spelled as in C")]

// The header has its declarations in this order, which blank lines keep.
pub mod error;

pub mod engine;

pub mod value;

pub mod calls;

pub mod bound;

pub mod fields;

pub mod structs;

pub mod snapshots;

pub mod tensor;

pub mod listing;

pub mod reloading;

pub mod reply;

pub mod definitions;

pub mod jobs;

pub mod buffer;
mod foreign;
mod handles;
pub mod host;
pub mod options;

/// So that `max_memory` covers all that a program takes. The application's own `malloc` is still what gives the memory.
#[global_allocator]
static ALLOCATOR: fajin::MeteredAllocator = fajin::MeteredAllocator::new(std::alloc::System);
