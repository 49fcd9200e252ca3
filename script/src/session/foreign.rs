//! Functions and classes that another Python has defined, in the form that kernels are made from.

use std::sync::Arc;

use parking_lot::Mutex;

use crate::python::eval::BUILTINS;
use crate::python::value::{Attributes, Class, Descriptor, Function, Surroundings, Value};
use crate::source::{Name, Source};
use crate::syntax::{self, Context, Stmt, StmtKind};
use crate::{Interp, Result, bail};

pub struct ForeignFunction {
    pub path: String,
    /// Its first `def` is the function, perhaps under an `if`.
    pub text: String,
    /// Its attributes are the names that the function does not bind itself. They are read as the function runs.
    pub surroundings: Value,
    /// By parameter, with `return` for the result.
    pub annotations: Attributes,
    pub defaults: Attributes,
    pub attributes: Attributes,
}

impl Interp {
    pub fn adopt_function(&mut self, foreign: ForeignFunction) -> Result<Value> {
        let ForeignFunction { path, text, surroundings, annotations, defaults, attributes } = foreign;
        let surroundings = Arc::new(Surroundings(surroundings));
        let source =
            Arc::new(Source { surroundings: Some(Arc::downgrade(&surroundings) as _), ..Source::new(path, text) });
        // All its globals share a slot that never has a value.
        let slot = self.module(BUILTINS).slot(&"".into());
        let module = syntax::parse(&source, Context { global_slot: &mut |_| slot, poll: &|| self.poll() })?;
        let Some(code) = first_function(&module.body) else {
            bail!(TaichiSyntaxError, "a kernel or a func must be defined with `def`");
        };
        let annotation = |name: &str| annotations.get(name).cloned().map(Ok);
        Ok(Value::Function(Arc::new(Function {
            code: code.clone(),
            module: BUILTINS,
            cells: vec![Arc::new(Mutex::new(Some(Value::Object(surroundings))))],
            defaults: code.parameters.iter().map(|parameter| defaults.get(&parameter.name).cloned()).collect(),
            annotations: code.parameters.iter().map(|parameter| annotation(&parameter.name)).collect(),
            returns: annotation("return"),
            attributes: Mutex::new(attributes),
        })))
    }

    /// `home` is its module and its path there. `bases` are the struct types that it derives from. Whatever else it inherits is among its `members`.
    pub fn adopt_class(
        &mut self,
        home: [Name; 2],
        bases: &[Value],
        annotations: Attributes,
        members: Attributes,
    ) -> Result<Value> {
        let name = home[1].rsplit('.').next().unwrap_or_default().into();
        let mut class = Class::new(name, &self.base_classes(bases)?, members)?;
        class.home = home;
        for (name, member) in class.attributes.all() {
            if member.is_foreign() && member.type_name() == "property" {
                let [getter, setter] = ["fget", "fset"].map(|part| self.attribute(&member, part));
                let (getter, setter) = (getter?, Some(setter?).filter(|setter| !setter.is_none()));
                class.attributes.insert(&name, Value::object(Descriptor::Property { getter, setter, deleter: None }));
            }
        }
        class.annotations = annotations.into_iter().map(|(name, annotation)| (name, Ok(annotation))).collect();
        Ok(Value::Class(Arc::new(class)))
    }

    /// The public names of a module, with or without those that its source has yet to define.
    pub fn names_in(&mut self, module: &Value, is_complete: bool) -> Result<Vec<Name>> {
        let &Value::Module(id) = module else { return Err(module.expected("a module")) };
        if is_complete {
            self.run_deferred(id)?;
        }
        Ok(self.module(id).names().filter(|name| !name.starts_with('_')).collect())
    }
}

fn first_function(body: &[Stmt]) -> Option<&Arc<syntax::Code>> {
    match &body.first()?.kind {
        StmtKind::Def { function, .. } => Some(&function.code),
        StmtKind::If { then, .. } => first_function(then),
        _ => None,
    }
}
