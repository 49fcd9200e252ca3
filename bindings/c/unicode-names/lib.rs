//! The table is a seventh of the C library, and serves only `\N{...}` in strings, which without it is a syntax error.

#[cfg(not(fajin_small))]
pub use table::character;

#[cfg(fajin_small)]
pub fn character(_name: &str) -> Option<char> {
    None
}
