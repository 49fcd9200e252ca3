//! The statements that have worked at a prompt, as a file that runs to the same results.
//!
//! A prompt differs from a file in three ways, and the file gets lines that make up for each:
//!
//! - A kernel is staged again after a definition, where a file would keep the globals of its first call.
//! - A class that is defined again changes in place.
//! - `_` is the latest value.

use std::path::PathBuf;
use std::sync::{Arc, Weak};

use rustc_hash::FxHashMap;

use super::Statement;
use super::interactive::LAST_VALUE;
use crate::python::value::{Function, Value};
use crate::source::Name;
use crate::syntax::StmtKind;
use crate::taichi::kernel::{Frozen, Kernel};
use crate::{Interp, Result};

/// For kernels that their own text would not replace, such as methods. It does the same in Taichi.
const FORGET_INSTANCES: &str =
    "ti.FieldsBuilder().finalize().destroy()  # Destroying a tree makes every kernel read its globals again.\n";

#[derive(Default)]
pub struct Transcript {
    text: String,
    frozen: Frozen,
    /// The kernels that a `def` has bound at module scope.
    definitions: FxHashMap<Name, Definition>,
    /// Where in the text the expression begins whose value `_` has, until the file assigns it.
    last_value: Option<usize>,
    /// Where the latest statement begins.
    latest: usize,
    caveats: Vec<String>,
}

struct Definition {
    function: Weak<Function>,
    text: String,
}

impl Transcript {
    /// Runs a statement, and keeps it if it works.
    pub fn run(&mut self, interp: &mut Interp, statement: &Statement) -> Result<Value> {
        let class = if let StmtKind::Class { target, .. } = statement.kind() { Some(&target.name) } else { None };
        let earlier = class.and_then(|name| Some((name, interp.main_global(name)?)));
        let value = interp.run_statement(statement)?;

        self.assign_last_value(statement);
        self.renew_kernels(interp);
        self.text += &statement.above;
        self.latest = self.text.len();
        let text = format!("{}{}\n", statement.text(), statement.beside);
        match earlier.filter(|(name, earlier)| interp.main_global(name).is_some_and(|now| now.is(earlier))) {
            Some((name, _)) => self.change_class(name, &text),
            None => self.text += &text,
        }
        if let StmtKind::Def { target, .. } = statement.kind()
            && let Some(kernel) = interp.main_global(&target.name).as_ref().and_then(Value::downcast::<Kernel>)
            && means_the_same_anywhere(interp, &kernel.signature.function, statement)
        {
            let function = Arc::downgrade(&kernel.signature.function);
            self.definitions.insert(target.name.clone(), Definition { function, text });
        }
        Ok(value)
    }

    /// Keeps statements that have been run so many times by other means, with instances that are now forgotten.
    pub fn repeat(&mut self, statements: &[Statement], times: usize) {
        if times > 0 && !statements.is_empty() {
            statements.iter().for_each(|statement| self.assign_last_value(statement));
            self.text += &format!("{FORGET_INSTANCES}for _timed_run in range({times}):\n");
            self.text.extend(statements.iter().map(|statement| format!("    {}\n", statement.text())));
            self.text += FORGET_INSTANCES;
            self.frozen = Frozen::default();
        }
    }

    /// Makes the value of the latest statement that of `_`.
    pub fn keep_value(&mut self, interp: &mut Interp, value: Value) -> Result<()> {
        self.last_value = Some(self.latest);
        interp.set_global(LAST_VALUE, value)
    }

    /// Adds lines that the prompt has no need to run.
    pub fn add_text(&mut self, lines: &str) {
        self.text += lines;
    }

    /// `folders` are those to import from, besides the file's own.
    pub fn program(&self, interp: &mut Interp, folders: &[PathBuf]) -> Result<String> {
        if folders.is_empty() || !interp.has_imported_files() {
            return Ok(self.text.clone());
        }
        let folders = interp.repr(&Value::list(folders.iter().map(|folder| folder.display().to_string().into())))?;
        Ok(format!("import sys\nsys.path = {folders} + sys.path\n{}", self.text))
    }

    /// The ways in which the file may differ from what happened.
    pub fn caveats(&self) -> &[String] {
        &self.caveats
    }

    fn assign_last_value(&mut self, reader: &Statement) {
        if let Some(start) = self.last_value.take_if(|_| reader.mentions(LAST_VALUE)) {
            self.text.insert_str(start, "_ = ");
        }
    }

    /// Replaces the kernels that a file would have kept as they were, but that have just been staged differently.
    fn renew_kernels(&mut self, interp: &Interp) {
        let changed = self.frozen.changed(interp);
        match changed.iter().map(|kernel| self.definition(interp, kernel)).collect::<Option<Vec<_>>>() {
            Some(texts) => {
                let comment = "# Defined again, since a compiled kernel keeps the globals of its first call.\n";
                self.text += &String::from_iter(texts.iter().flat_map(|text| [comment, text]));
            }
            None => self.text += FORGET_INSTANCES,
        }
    }

    /// The text that replaces a kernel for all its callers, which it does if they can reach it only by its name.
    fn definition(&self, interp: &Interp, function: &Arc<Function>) -> Option<&str> {
        let definition = self.definitions.get(function.name())?;
        let global = interp.main_global(function.name())?;
        let (Value::Object(object), Some(kernel)) = (&global, global.downcast::<Kernel>()) else { return None };
        let is_the_one =
            [definition.function.as_ptr(), Arc::as_ptr(&kernel.signature.function)] == [Arc::as_ptr(function); 2];
        // One reference is the module's, and one is `global`. A kept `grad` shares the signature.
        let has_no_alias = Arc::strong_count(object) == 2 && Arc::strong_count(&kernel.signature) == 1;
        (is_the_one && has_no_alias).then_some(&definition.text)
    }

    fn change_class(&mut self, name: &str, definition: &str) {
        self.text += &format!(
            "_earlier_class = {name}\n{definition}\
            # The objects that exist get the new methods.\n\
            for _name, _member in {name}.__dict__.items():\n    setattr(_earlier_class, _name, _member)\n\
            {name} = _earlier_class\n"
        );
        if definition.contains("super()") {
            self.caveats.push(format!(
                "`{name}` was defined again and uses `super()`: in the file, write `super({name}, self)` in its place"
            ));
        }
    }
}

/// Whether a kernel's decorators, annotations and defaults name only modules and builtins, which stay as they are.
fn means_the_same_anywhere(interp: &Interp, function: &Function, statement: &Statement) -> bool {
    let (whole, code) = (statement.top.span, &function.code);
    let body = code.body.first().map_or(whole.end, |first| first.span.start);
    let Some(header) = statement.top.code.source.text.get(whole.start as usize..body as usize) else { return false };
    let chains = header.split(|c: char| !c.is_alphanumeric() && c != '_' && c != '.');
    let is_own = |word: &str| word == function.name() || code.parameters.iter().any(|own| *own.name == *word);
    function.defaults.iter().all(Option::is_none)
        && (chains.filter_map(|chain| chain.split('.').next()))
            .all(|root| is_own(root) || matches!(interp.main_global(root), None | Some(Value::Module(_))))
}
