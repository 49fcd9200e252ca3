//! Tests of whole programs, run in this process through the `fajin` crate.

mod arrays;
mod embedding;
mod engine;
mod forms;
mod fusing;
mod gradients;
mod harness;
mod heap;
mod large_kernels;
mod layers;
mod limits;
mod linalg;
mod memory_cap;
mod order;
mod promotion;
mod same_bits;
mod snapshots;
mod storage;
mod threads;
