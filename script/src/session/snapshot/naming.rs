//! Finds the names that lead to fields and ndarrays.
//!
//! A name must mean the same in the next run, whatever a loop's variable or a `current` refers to at the time. So the
//! search goes depth first, in the order in which the program has its names, and through lists and dicts first.

use rustc_hash::FxHashSet;

use crate::python::eval::ModuleId;
use crate::python::value::Value;
use crate::session::Path;
use crate::session::interactive::LAST_VALUE;
use crate::session::path::{DEEPEST, Step};
use crate::taichi::data::is_data;
use crate::{Interp, Result};

/// For an engine inside another Python: gives the values of ours that its globals lead to, with their names.
pub type ForeignNames = fn(&mut Interp) -> Result<Vec<(String, Value)>>;

/// Is given each container before the search goes through it, and may change what its steps lead to.
type Opener<'a> = &'a mut dyn FnMut(&mut Interp, &Path, &Value, &[Step]);

pub(super) struct Search<'a> {
    /// Each field, ndarray and container that may hold one, after what it holds.
    pub found: Vec<(Path, Value)>,
    open: Opener<'a>,
    /// The addresses of containers.
    entered: FxHashSet<usize>,
    modules: FxHashSet<ModuleId>,
    /// The addresses of the containers that lead to data.
    holders: FxHashSet<usize>,
}

impl<'a> Search<'a> {
    pub fn run(interp: &mut Interp, open: Opener<'a>) -> Self {
        let (found, entered, modules, holders) = Default::default();
        let mut search = Self { found, open, entered, modules, holders };
        if let Some(main) = interp.session.main {
            search.enter(interp, Path::default(), Value::Module(main), 0);
        }
        search
    }

    fn enter(&mut self, interp: &mut Interp, path: Path, value: Value, depth: usize) {
        let is_new = match value {
            _ if is_data(&value) => return self.found.push((path, value)),
            Value::Module(id) => self.modules.insert(id),
            _ => depth < DEEPEST && value.address().is_some_and(|address| self.entered.insert(address)),
        };
        let (count, steps) = (self.found.len(), if is_new { interp.steps_and_keys_from(&value) } else { Vec::new() });
        (self.open)(interp, &path, &value, &steps);
        for takes_collections in [true, false] {
            for step in &steps {
                let Some(child) = interp.step(&value, step) else { continue };
                let is_collection = matches!(child, Value::List(_) | Value::Tuple(_) | Value::Dict(_));
                let inner = (is_collection == takes_collections).then(|| path.then(step));
                if let Some(inner) = inner.filter(|inner| inner.as_str() != LAST_VALUE) {
                    self.enter(interp, inner, child, depth + 1);
                }
            }
        }
        let Some(address) = value.address() else { return };
        self.holders.extend((self.found.len() > count).then_some(address));
        self.found.extend(self.holders.contains(&address).then_some((path, value)));
    }
}

impl Interp {
    pub fn set_foreign_names(&mut self, find: ForeignNames) {
        self.session.snapshots.foreign_names = Some(find);
    }

    /// The names of the data, and of the containers on the way to it. One value may have several.
    pub(super) fn names_of_data(&mut self) -> Result<Vec<(Path, Value)>> {
        let mut found = match self.session.snapshots.foreign_names {
            Some(find) => {
                let data = find(self)?.into_iter().filter(|(_, value)| is_data(value));
                data.map(|(name, value)| (Path::foreign(name), value)).collect()
            }
            None => Search::run(self, &mut |_, _, _, _| {}).found,
        };
        // The catalog gives these characters a meaning, and a key of a dict may have them.
        found.retain(|(path, _)| !path.as_str().contains(['@', '#']));
        Ok(found)
    }
}
