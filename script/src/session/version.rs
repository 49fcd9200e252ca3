//! A second version of a program, which runs beside the first on memory of its own.

use std::mem::swap;

use fajin_vm::{Config, Runtime};

use crate::{Host, Interp};

impl Interp {
    /// It has no modules yet, and needs no `ti.init()`. It can run only inside [`Self::lending_to`].
    pub(super) fn blank_version(&self) -> Self {
        let idle = Runtime::new(
            Config { tier: Default::default(), threads: 1, timed: false, tuning: Default::default() },
            Err(String::new()),
        );
        let mut next = Self::new(Box::new(Absent), idle, self.session.standard);
        next.python.libraries.clone_from(&self.python.libraries);
        next.budget = self.budget.clone();
        (next.taichi.has_fixed_threads, next.taichi.is_always_deterministic) =
            (self.taichi.has_fixed_threads, self.taichi.is_always_deterministic);
        (next.taichi.has_noted_arch, next.taichi.settings.is_initialised) = (self.taichi.has_noted_arch, true);
        self.session.definitions.iter().for_each(|(name, value)| next.define_builtin(name, value.clone()));
        next
    }

    /// While `work` runs, the other version has the engine's machinery, and the whole memory cap. Gives the count of
    /// threads that it came to ask for, too.
    pub(super) fn lending_to<T>(&mut self, new: &mut Self, work: impl FnOnce(&mut Self, &mut Self) -> T) -> (T, usize) {
        let threads = self.runtime.config().threads;
        self.budget.allow(self.budget.used());
        self.exchange_machinery(new);
        let loan = Loan { old: self, new, threads };
        (work(loan.old, loan.new), loan.new.runtime.config().threads)
    }

    /// The code cache is among what moves, so a kernel that has not changed keeps its machine code.
    pub(super) fn exchange_machinery(&mut self, other: &mut Self) {
        swap(&mut self.host, &mut other.host);
        swap(&mut self.runtime, &mut other.runtime);
        swap(&mut self.taichi.kernels.code, &mut other.taichi.kernels.code);
        swap(&mut self.taichi.profile, &mut other.taichi.profile);
    }
}

/// Gives the machinery back, even if a host panics.
struct Loan<'a> {
    old: &'a mut Interp,
    new: &'a mut Interp,
    threads: usize,
}

impl Drop for Loan<'_> {
    fn drop(&mut self) {
        self.old.exchange_machinery(self.new);
        self.old.budget.allow(0);
        self.old.runtime.set_threads(self.threads);
    }
}

/// The host of a version that does not have the machinery, and so runs nothing.
struct Absent;

impl Host for Absent {}
