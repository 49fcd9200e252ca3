//! The `fajin` command.

/// So that `--max-memory` covers all that a program takes.
#[global_allocator]
static ALLOCATOR: fajin::MeteredAllocator = fajin::MeteredAllocator::new(std::alloc::System);

fn main() -> std::process::ExitCode {
    fajin_cli::main(std::env::args_os())
}
