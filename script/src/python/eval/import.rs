//! How `import` finds a module: among the libraries, or as a file in a folder on the search path.

use std::path::{Path, PathBuf};

use super::{Module, ModuleId};
use crate::python::seam::Watching;
use crate::python::value::{Unsupported, Value};
use crate::{Error, Interp, Result, bail, error};

impl Interp {
    /// Imports a dotted name, and before it each package on the way.
    pub fn import(&mut self, name: &str) -> Result<ModuleId> {
        if let Some(&id) = self.python.imported.get(name) {
            return Ok(id);
        }
        let Some((package, child)) = name.rsplit_once('.') else {
            return self.search_path().and_then(|folders| self.load_module(name, name, folders));
        };
        let package = self.deeper(|interp| interp.import(package))?;
        let id = match self.python.imported.get(name).copied() {
            Some(id) => id,
            None if let Some(missing) = self.unsupported_child(package, child)? => {
                let mut module = Module::new(name);
                module.set("__getattr__", self.attribute(&missing, "__getattr__")?);
                return Ok(self.add_module(module));
            }
            None => {
                let folders = self.package_folders(package)?;
                self.load_module(name, child, folders)?
            }
        };
        self.module(package).set(child, Value::Module(id));
        Ok(id)
    }

    /// Imports a module, and gives one of its names.
    pub fn module_member(&mut self, module: &str, name: &str) -> Result<Value> {
        self.import(module).and_then(|id| self.attribute(&Value::Module(id), name))
    }

    /// What stands for a module that fajin lacks, such as `taichi.simt` or `taichi.simt.block`.
    fn unsupported_child(&mut self, package: ModuleId, child: &str) -> Result<Option<Value>> {
        let module = self.globals(package);
        let found = match module.get("__getattr__") {
            Some(Value::Method(ref hook)) if hook.receiver.downcast::<Unsupported>().is_some() => {
                self.module_attribute(package, child)?
            }
            _ => module.get(child),
        };
        Ok(found.filter(|found| found.downcast::<Unsupported>().is_some()))
    }

    /// A built-in package has no folder, but folders of its name on the path may add modules to it.
    fn package_folders(&mut self, package: ModuleId) -> Result<Vec<PathBuf>> {
        let Module { name, folder, .. } = self.globals(package);
        if self.library(name).is_none() {
            return Ok(Vec::from_iter(folder.clone()));
        }
        let inner = PathBuf::from_iter(name.split('.'));
        Ok(self.search_path()?.iter().map(|folder| folder.join(&inner)).collect())
    }

    fn shared_import_path(&self) -> Option<Value> {
        self.system()?.get("path")
    }

    fn search_path(&mut self) -> Result<Vec<PathBuf>> {
        let Some(path) = self.shared_import_path() else { return Ok(self.python.import_path.clone()) };
        self.collect(&path)?.iter().map(|folder| folder.as_str().map(PathBuf::from)).collect()
    }

    /// Makes `import` look in a folder first.
    pub fn prefer_imports_from(&mut self, folder: &Path) -> Result<()> {
        self.python.import_path.insert(0, folder.into());
        let Some(path) = self.shared_import_path() else { return Ok(()) };
        self.call_method(&path, "insert", &[Value::Int(0), folder.display().to_string().into()]).map(drop)
    }

    /// As in CPython, a program's own `logging.py` wins over the library's.
    fn is_hidden_by_a_file(&mut self, name: &str, folders: &[PathBuf]) -> bool {
        let mut files = folders
            .iter()
            .flat_map(|folder| [folder.join(name).join("__init__.py"), folder.join(name).with_extension("py")]);
        !name.starts_with('_')
            && !name.contains('.')
            && !self.python.unhidden.contains(&name)
            && files.any(|file| self.host.read(&file).is_ok())
    }

    fn load_module(&mut self, name: &str, stem: &str, folders: Vec<PathBuf>) -> Result<ModuleId> {
        if let Some(library) = self.library(name).filter(|_| !self.is_hidden_by_a_file(name, &folders)) {
            let mut module = Module { deferred: library.source, ..Module::new(name) };
            (library.define)(self, &mut module);
            return Ok(self.add_module(module));
        }
        for base in folders.iter().map(|folder| folder.join(stem)) {
            for (path, folder) in [(base.join("__init__.py"), Some(base.clone())), (base.with_extension("py"), None)] {
                let text = match self.read_source(&path) {
                    Err(error) if error.kind() == crate::ErrorKind::FileNotFoundError => continue,
                    text => text?,
                };
                let id = self.add_module(Module { folder, ..Module::new(name) });
                let ran = self.run_file(id, &path.to_string_lossy(), text);
                return ran
                    .map(|()| self.note_imported(id))
                    .map(|()| id)
                    .inspect_err(|_| _ = self.python.imported.remove(name));
            }
        }
        // A folder with no `__init__.py` is a package too.
        if let Some(folder) =
            folders.iter().map(|folder| folder.join(stem)).find(|base| self.host.read_dir(base).is_ok())
        {
            return Ok(self.add_module(Module { folder: Some(folder), ..Module::new(name) }));
        }
        Err(error!(ModuleNotFoundError, "No module named '{name}'")
            .with_help("`fajin run` has only its own small library and your `.py` files; for other packages, use the Python package: `python -m fajin FILE`"))
    }

    pub fn read_source(&mut self, path: &Path) -> Result<String> {
        let failed =
            |error: Error| Error::new(error.kind(), format!("cannot read {}: {}", path.display(), error.message()));
        let bytes = self.host.read(path).map_err(|error| failed(error.into()))?;
        String::from_utf8(bytes).map_err(|_| failed(error!(SyntaxError, "it is not UTF-8 text")))
    }

    /// The module that `from <dots><name> import` means inside `importer`.
    pub(super) fn import_relative(&mut self, importer: ModuleId, level: u32, name: &str) -> Result<ModuleId> {
        if level == 0 {
            return self.import(name);
        }
        let importer = self.module(importer);
        let mut parts: Vec<&str> = importer.name.split('.').collect();
        let kept = (parts.len() + usize::from(importer.folder.is_some())).saturating_sub(level as usize);
        if kept == 0 {
            bail!(ImportError, "this relative import goes beyond the top-level package");
        }
        parts.truncate(kept);
        parts.extend([name].iter().filter(|name| !name.is_empty()));
        let absolute = parts.join(".");
        self.import(&absolute)
    }

    pub(super) fn import_name(&mut self, from: ModuleId, name: &str) -> Result<Value> {
        if let Some(value) = self.module_attribute(from, name)? {
            return Ok(value);
        }
        let module = self.module(from);
        if module.folder.is_none() {
            return Err(error!(ImportError, "cannot import name '{name}' from '{}'", module.name)
                .suggesting(name, module.names()));
        }
        let child = format!("{}.{name}", module.name);
        self.import(&child).map(Value::Module)
    }

    pub(super) fn import_all(&mut self, from: ModuleId, into: ModuleId) -> Result<()> {
        self.run_deferred(from)?;
        let names = match self.module(from).get("__all__") {
            Some(listed) => self.collect(&listed)?,
            None => self.module(from).names().filter(|name| !name.starts_with('_')).map(Value::from).collect(),
        };
        for name in &names {
            let value = self.import_name(from, name.as_str()?)?;
            self.module(into).set(name.as_str()?, value);
        }
        Ok(())
    }
}
