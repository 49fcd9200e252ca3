//! Compiled code, keyed by the staged program. Fields appear there as slots with layouts, so a kernel that is
//! staged again for other fields of the same layout finds its bytecode, its counters and its machine code.

use std::sync::Arc;
use std::time::Instant;

use fajin_vm::LoadedKernel;
use indexmap::IndexMap;
use indexmap::map::Entry;
use rustc_hash::FxBuildHasher;

use crate::{Error, Program};

/// Far more than a program has in use at once; one that makes new layouts for ever stays within this.
const CAPACITY: usize = 512;

#[derive(Default)]
pub struct CodeCache {
    /// The name is part of the key so that statistics are not credited to a twin.
    kernels: IndexMap<(String, Arc<Program>), Cached, FxBuildHasher>,
    loads: u64,
}

struct Cached {
    kernel: Arc<LoadedKernel>,
    last_load: u64,
}

impl CodeCache {
    /// `poll` is as for [`crate::compile`]. A failure adds nothing to the cache.
    pub fn load<E>(
        &mut self,
        name: &str,
        program: Arc<Program>,
        poll: impl Fn() -> Result<(), E>,
    ) -> Result<Arc<LoadedKernel>, Error<E>> {
        self.loads += 1;
        let cached = match self.kernels.entry((name.to_owned(), program)) {
            Entry::Occupied(entry) => entry.into_mut(),
            Entry::Vacant(entry) => {
                let started = Instant::now();
                let bytecode = crate::compile(&entry.key().1, poll)?;
                entry.insert(Cached {
                    kernel: Arc::new(LoadedKernel::new(name, bytecode, started.elapsed())),
                    last_load: 0,
                })
            }
        };
        cached.last_load = self.loads;
        let kernel = Arc::clone(&cached.kernel);
        if self.kernels.len() > CAPACITY {
            self.evict_one();
        }
        Ok(kernel)
    }

    /// Code that is still in use lives on with its users.
    fn evict_one(&mut self) {
        let rank = |cached: &Cached| (Arc::strong_count(&cached.kernel) > 1, cached.last_load);
        let stalest =
            self.kernels.values().enumerate().min_by_key(|(_, cached)| rank(cached)).map(|(position, _)| position);
        stalest.and_then(|position| self.kernels.shift_remove_index(position));
    }

    /// What the code was compiled from, unless it has been evicted.
    pub fn program_of(&self, kernel: &Arc<LoadedKernel>) -> Option<&Program> {
        self.kernels.iter().find(|(_, cached)| Arc::ptr_eq(&cached.kernel, kernel)).map(|((_, program), _)| &**program)
    }

    /// Each with its kernel's name, in the order of [`Self::kernels`].
    pub fn programs(&self) -> impl Iterator<Item = (&str, &Program)> {
        self.kernels.keys().map(|(name, program)| (name.as_str(), &**program))
    }

    /// In the order in which they were compiled.
    pub fn kernels(&self) -> impl Iterator<Item = &Arc<LoadedKernel>> {
        self.kernels.values().map(|cached| &cached.kernel)
    }
}
