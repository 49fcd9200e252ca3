//! Frees an engine's values. They are counted references, so each cycle among them has to be cut.

use rustc_hash::FxHashSet;

use crate::Interp;
use crate::value::Value;

impl Drop for Interp {
    /// Empties every container that a global leads to.
    fn drop(&mut self) {
        self.trees.destroy_all();
        let globals = self.modules.iter_mut().flat_map(|module| module.globals.values_mut());
        let (mut pending, mut seen): (Vec<_>, _) = (globals.filter_map(Option::take).collect(), FxHashSet::default());
        while let Some(value) = pending.pop() {
            match &value {
                Value::List(items) => pending.append(&mut items.lock()),
                Value::Dict(dict) => {
                    pending.extend(dict.lock().drain(..).flat_map(|(key, item)| [key.value().clone(), item]))
                }
                Value::Set(set) => pending.extend(set.lock().drain(..).map(|key| key.value().clone())),
                Value::Method(method) => pending.extend([method.receiver.clone(), method.function.clone()]),
                Value::Instance(instance) => {
                    pending.extend(instance.attributes.lock().drain(..).map(|(_, member)| member));
                    pending.push(Value::Class(instance.class.clone()));
                }
                Value::Class(class) => {
                    for class in [class].into_iter().chain(&class.ancestors) {
                        pending.extend(class.attributes.lock().drain(..).map(|(_, member)| member));
                    }
                }
                Value::Tuple(items) if seen.insert(value.address()) => pending.extend_from_slice(items),
                Value::Function(function) if seen.insert(value.address()) => {
                    pending.extend(function.cells.iter().filter_map(|cell| cell.lock().take()));
                    pending.extend(function.attributes.lock().drain(..).map(|(_, member)| member));
                    pending.extend(function.defaults.iter().flatten().cloned());
                }
                _ => {}
            }
        }
    }
}
