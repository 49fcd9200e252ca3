//! Finds the names that lead to fields and ndarrays.
//!
//! A name must mean the same in the next run, whatever a loop's variable or a `current` refers to at the time. So the
//! search goes depth first, in the order in which the program has its names, and through lists and dicts first.

use rustc_hash::FxHashSet;

use crate::python::eval::ModuleId;
use crate::python::value::Value;
use crate::session::interactive::LAST_VALUE;
use crate::session::path::DEEPEST;
use crate::taichi::data::{Field, Ndarray};
use crate::{Interp, Result};

/// For an engine inside another Python: gives the values of ours that its globals lead to, with their names.
pub type ForeignNames = fn(&mut Interp) -> Result<Vec<(String, Value)>>;

fn is_data(value: &Value) -> bool {
    value.downcast::<Field>().is_some() || value.downcast::<Ndarray>().is_some()
}

#[derive(Default)]
struct Search {
    found: Vec<(String, Value)>,
    /// The addresses of containers.
    entered: FxHashSet<usize>,
    modules: FxHashSet<ModuleId>,
}

impl Search {
    fn enter(&mut self, interp: &Interp, name: String, value: Value, depth: usize) {
        if is_data(&value) {
            return self.found.push((name, value));
        }
        match value {
            Value::Module(id) if self.modules.insert(id) => {}
            _ if depth < DEEPEST && value.address().is_some_and(|address| self.entered.insert(address)) => {}
            _ => return,
        }
        let steps = interp.steps_from(&value);
        for takes_collections in [true, false] {
            for step in &steps {
                let Some(child) = interp.step(&value, step) else { continue };
                let is_collection = matches!(child, Value::List(_) | Value::Tuple(_) | Value::Dict(_));
                let inner = (is_collection == takes_collections).then(|| step.after(&name));
                if let Some(inner) = inner.filter(|inner| inner != LAST_VALUE) {
                    self.enter(interp, inner, child, depth + 1);
                }
            }
        }
    }
}

impl Interp {
    pub fn set_foreign_names(&mut self, find: ForeignNames) {
        self.session.snapshots.foreign_names = Some(find);
    }

    /// One value may have several names.
    pub(super) fn names_of_data(&mut self) -> Result<Vec<(String, Value)>> {
        let mut search = Search::default();
        if let Some(find) = self.session.snapshots.foreign_names {
            search.found = find(self)?;
        } else if let Some(main) = self.session.main {
            search.enter(self, String::new(), Value::Module(main), 0);
        }
        // The catalog gives these characters a meaning, and a key of a dict may have them.
        search.found.retain(|(name, value)| is_data(value) && !name.contains(['@', '#']));
        Ok(search.found)
    }
}
