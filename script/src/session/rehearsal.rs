//! Compiles a new version's kernels for the calls that the old version has had.
//!
//! A kernel's body is looked at only when it is called, so without this a typo there would replace working code.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::Path;
use crate::python::value::Value;
use crate::taichi::kernel::Kernel;
use crate::{ErrorKind, Interp, Result};

/// `held` names what the host calls.
pub(super) fn rehearse(old: &Interp, new: &mut Interp, held: &[Path]) -> Result<()> {
    let twin = |(name, value): (String, Value)| Some((value.address()?, new.find(&Path::parse(&name).ok()?).ok()?));
    let twins: FxHashMap<_, _> = old.named_objects().into_iter().filter_map(twin).collect();
    // What a function made after the load, the new version does not have yet.
    let is_late = |name: &String| old.session.names_at_load.as_ref().is_some_and(|names| !names.contains(name));
    let late = old.allocated_data().into_iter().filter(|(name, _)| is_late(name));
    let late: FxHashSet<_> =
        late.flat_map(|(_, data)| Vec::from_iter(data.leaves().iter().map(|leaf| Arc::as_ptr(leaf.tree())))).collect();

    let (successors, mut done) = (
        FxHashMap::from_iter(new.named_kernels().into_iter().map(|named| (named.name, named.kernel))),
        FxHashSet::default(),
    );
    for named in old.named_kernels() {
        let (Some(before), Some(after)) =
            (named.kernel.downcast::<Kernel>(), successors.get(&named.name).and_then(Value::downcast::<Kernel>))
        else {
            continue;
        };
        let is_held = held.iter().any(|path| path.as_str() == named.name);
        if !done.insert((named.kernel.address(), is_held)) || old.parameters(before).ok() != new.parameters(after).ok()
        {
            continue;
        }
        for used in before.uses(old).filter(|used| !used.trees().iter().any(|tree| late.contains(&Arc::as_ptr(tree)))) {
            // The program may have changed its own calls with the kernel, and then only some errors are sure.
            let is_repeated = is_held || used.choices() == usize::from(named.is_method);
            match used.repeat(new, after, &|address| twins.get(&address).cloned()) {
                Err(error)
                    if is_repeated
                        || matches!(error.kind(), ErrorKind::TaichiNameError | ErrorKind::TaichiSyntaxError) =>
                {
                    return Err(error);
                }
                _ => new.poll()?,
            }
        }
    }
    Ok(())
}
