//! Finds the kernels that came out differently when they were staged again, after their instances were forgotten.

use std::sync::{Arc, Weak};

use fajin_compiler::Aliasing;
use fajin_vm::LoadedKernel;
use fajin_vm::storage::Tree;
use rustc_hash::FxHashMap;

use super::instance::Instance;
use crate::Interp;
use crate::python::value::Function;
use crate::taichi::stage::Detail;

/// The latest instance for each kernel and its template arguments. It keeps no code and no field alive.
#[derive(Default)]
pub struct Frozen(FxHashMap<(u64, Aliasing, u64), Seen>);

struct Seen {
    /// Keeps another kernel from getting this one's address, and so its key.
    kernel: Weak<Function>,
    instance: Weak<Instance>,
    code: Weak<LoadedKernel>,
    /// The code names these only by their slots.
    trees: Vec<Weak<Tree>>,
    /// What it prints, which is not in the code either.
    messages: Vec<String>,
}

impl Seen {
    fn of(kernel: &Weak<Function>, instance: &Arc<Instance>) -> Self {
        let message = |site| match instance.sites.detail(site) {
            Detail::Message(message) => Some(message.sample()),
            _ => None,
        };
        Self {
            kernel: kernel.clone(),
            instance: Arc::downgrade(instance),
            code: Arc::downgrade(&instance.primal.code),
            trees: instance.primal.trees.iter().map(Arc::downgrade).collect(),
            messages: (0..instance.sites.count()).filter_map(message).collect(),
        }
    }

    fn does_the_same(&self, other: &Self) -> bool {
        self.code.ptr_eq(&other.code)
            && self.trees.iter().map(Weak::as_ptr).eq(other.trees.iter().map(Weak::as_ptr))
            && self.messages == other.messages
    }
}

impl Frozen {
    /// Takes note of the present instances, and gives each kernel that has one unlike the one before.
    pub fn changed(&mut self, interp: &Interp) -> Vec<Arc<Function>> {
        self.0.retain(|_, seen| seen.kernel.strong_count() > 0);
        let mut changed: Vec<Arc<Function>> = Vec::new();
        for (hash, entry) in interp.taichi.kernels.instances.lock().all() {
            let key = (hash, entry.aliasing, entry.instance.held.fingerprint());
            if self.0.get(&key).is_some_and(|seen| seen.instance.as_ptr() == Arc::as_ptr(&entry.instance)) {
                continue;
            }
            let now = Seen::of(&entry.kernel, &entry.instance);
            if self.0.get(&key).is_some_and(|before| !before.does_the_same(&now)) {
                changed.extend(entry.kernel.upgrade());
            }
            self.0.insert(key, now);
        }
        fajin_vm::sorting::sort_by(&mut changed, |a, b| (a.name(), Arc::as_ptr(a)).cmp(&(b.name(), Arc::as_ptr(b))));
        changed.dedup_by(|a, b| Arc::ptr_eq(a, b));
        changed
    }
}
