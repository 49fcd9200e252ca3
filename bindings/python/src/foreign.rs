//! An object of CPython's, as the evaluator sees it.

use std::sync::OnceLock;

use fajin_script::session::guest::{
    Access, Args, Attributes, BuiltinType, ForeignFunction, Graph, Iter, Memory, Native, Object, Value,
};
use fajin_script::{Interp, Operator, Result};
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyIterator, PyTuple, PyType};

use crate::convert::{from_python, named_from_python, to_python};
use crate::engine::lend;
use crate::identity::{Token, token_of};
use crate::{arrays, bridge, copies, errors, records};

const MOST_NOTED_ITEMS: usize = 1 << 16;

pub struct Foreign {
    pub object: Py<PyAny>,
    type_name: OnceLock<String>,
    token: Token,
    memory: Option<Result<Memory>>,
}

impl Foreign {
    pub fn opaque(object: &Bound<'_, PyAny>) -> Value {
        Value::object(Self::new(object))
    }

    pub fn with_memory(object: &Bound<'_, PyAny>, memory: Result<Memory>) -> Value {
        Value::object(Self { memory: Some(memory), ..Self::new(object) })
    }

    /// An array that is not NumPy's.
    pub fn tensor(object: &Bound<'_, PyAny>) -> Value {
        let buffers = bridge(object.py()).and_then(|bridge| bridge.call_method1("buffers", (object,))?.extract());
        let view = |(cells, tensor): (Bound<'_, PyAny>, Option<Py<PyAny>>)| arrays::view_of_tensor(&cells, tensor);
        let memory = buffers
            .map_err(|error| errors::from_python(object.py(), error))
            .and_then(|(own, grad): (_, Option<_>)| Ok(Memory { view: view(own)?, grad: grad.map(view).transpose()? }));
        Self::with_memory(object, memory)
    }

    fn new(object: &Bound<'_, PyAny>) -> Self {
        Self { object: object.clone().unbind(), type_name: OnceLock::new(), token: token_of(object), memory: None }
    }

    fn ask(
        &self,
        interp: &mut Interp,
        question: impl for<'py> FnOnce(&Bound<'py, PyAny>) -> PyResult<Bound<'py, PyAny>>,
    ) -> Result<Value> {
        lend(interp, |py| from_python(&question(self.object.bind(py))?))
    }

    /// A kernel that is being staged may find an array in `result`, and then each of its calls must ask again.
    fn noting(&self, interp: &mut Interp, access: Access, operands: &[Value], result: Value) -> Value {
        if interp.is_staging() {
            let own = Python::attach(|py| self.object.clone_ref(py));
            let own = Self { object: own, type_name: OnceLock::new(), token: self.token.clone(), memory: None };
            interp.note_access(access, &[&[Value::object(own)], operands].concat(), &result);
        }
        result
    }

    /// Calls its own special method, and never the other operand's, which might be ours and ask us again.
    fn special(&self, interp: &mut Interp, method: &str, operands: &[Value]) -> Result<Value> {
        self.ask(interp, |object| {
            bridge(object.py())?.call_method1("special", (object, method, all_to_python(object.py(), operands)?))
        })
    }
}

fn all_to_python<'py>(py: Python<'py>, values: &[Value]) -> PyResult<Bound<'py, PyTuple>> {
    PyTuple::new(py, values.iter().map(|value| to_python(py, value)).collect::<PyResult<Vec<_>>>()?)
}

fn special(interp: &mut Interp, args: Args) -> Result<Value> {
    let (foreign, operands) = args.receiver::<Foreign>()?;
    foreign.special(interp, args.callee, operands.positional)
}

macro_rules! specials {
    ($($name:literal)*) => { &[$(Native::new($name, special)),*] };
}

impl Object for Foreign {
    fn type_name(&self) -> &str {
        self.type_name.get().unwrap_or_else(|| {
            // Not inside the cell's lock, where waiting for the GIL could deadlock.
            let name = Python::attach(|py| self.object.bind(py).get_type().name().map(|name| name.to_string()));
            self.type_name.get_or_init(|| name.unwrap_or_default())
        })
    }

    fn repr(&self, interp: &mut Interp) -> Result<String> {
        lend(interp, |py| Ok(self.object.bind(py).repr()?.to_string()))
    }

    fn builtin_type(&self) -> &'static BuiltinType {
        static TYPE: BuiltinType = BuiltinType::new("object", "An object of CPython's.").with_methods(specials!("__eq__" "__ne__" "__lt__" "__le__" "__gt__" "__ge__" "__neg__" "__pos__" "__invert__" "__abs__" "__bool__" "__contains__" "__str__" "__int__" "__float__"));
        &TYPE
    }

    fn attribute(&self, interp: &mut Interp, name: &str) -> Result<Option<Value>> {
        self.ask(interp, |object| object.getattr(name)).map(Some)
    }

    fn set_attribute(&self, interp: &mut Interp, name: &str, value: Value) -> Result<()> {
        interp.require_host("change an attribute of a Python object")?;
        lend(interp, |py| self.object.bind(py).setattr(name, to_python(py, &value)?))
    }

    fn item(&self, interp: &mut Interp, index: &Value) -> Result<Value> {
        let item = self.ask(interp, |object| object.get_item(to_python(object.py(), index)?))?;
        Ok(self.noting(interp, Access::Item, std::slice::from_ref(index), item))
    }

    fn set_item(&self, interp: &mut Interp, index: &Value, value: Value) -> Result<()> {
        lend(interp, |py| self.object.bind(py).set_item(to_python(py, index)?, to_python(py, &value)?))
    }

    fn call(&self, interp: &mut Interp, args: Args) -> Result<Value> {
        let result = interp.deeper(|interp| {
            self.ask(interp, |object| {
                let (py, keywords) = (object.py(), PyDict::new(object.py()));
                args.keywords.iter().try_for_each(|(name, value)| keywords.set_item(&**name, to_python(py, value)?))?;
                let positional = all_to_python(py, args.positional)?;
                copies::reconcile(py)?;
                let result = object.call(positional, Some(&keywords))?;
                copies::reconcile(py).map(|()| result)
            })
        })?;
        let (names, named): (_, Vec<_>) = args.keywords.iter().cloned().unzip();
        Ok(self.noting(interp, Access::Call(names), &[args.positional, &named].concat(), result))
    }

    fn iterate(&self, interp: &mut Interp) -> Result<Iter> {
        // A kernel goes through the whole of a collection, which can be asked again, unlike an iterator.
        if interp.is_staging() && self.length().is_some_and(|length| length <= MOST_NOTED_ITEMS) {
            let items = self.ask(interp, |object| object.py().get_type::<PyTuple>().call1((object,)))?;
            let items = self.noting(interp, Access::AllItems, &[], items);
            return interp.iterate(&items);
        }
        let items = lend(interp, |py| Ok(Self::opaque(self.object.bind(py).try_iter()?.as_any())))?;
        Ok(Iter::holding(items, |interp, items| {
            lend(interp, |py| {
                to_python(py, items)?.cast_into::<PyIterator>()?.next().map(|item| from_python(&item?)).transpose()
            })
        }))
    }

    fn length(&self) -> Option<usize> {
        Python::attach(|py| self.object.bind(py).len().ok())
    }

    fn operate(&self, interp: &mut Interp, op: Operator, other: &Value, reflected: bool) -> Result<Option<Value>> {
        let result = self.special(interp, op.methods()[usize::from(reflected)], std::slice::from_ref(other))?;
        Ok((!result.is_not_implemented()).then_some(result))
    }

    fn is_method(&self) -> bool {
        self.type_name() == "function"
    }

    fn identity(&self) -> Option<&Token> {
        Some(&self.token)
    }

    fn adopt(&self, interp: &mut Interp) -> Result<Option<Value>> {
        if let Some(memory) = &self.memory {
            return if memory.is_ok() { Ok(None) } else { records::adopt(interp, &self.object) };
        }
        if Python::attach(|py| self.object.bind(py).is_instance_of::<PyType>()) {
            let (home, bases, annotations, members) = lend(interp, |py| {
                let (home, bases, annotations, members): ([String; 2], _, _, _) =
                    bridge(py)?.call_method1("describe_class", (&self.object,))?.extract()?;
                Ok((home, from_python(&bases)?, named_from_python(&annotations)?, named_from_python(&members)?))
            })?;
            let bases = interp.collect(&bases)?;
            return interp.adopt_class(home.map(Into::into), &bases, annotations, members).map(Some);
        }
        let function = lend(interp, |py| {
            let description = bridge(py)?.call_method1("describe_function", (&self.object,))?;
            let Some((path, text, names, annotations, defaults)) = description.extract()? else { return Ok(None) };
            let (annotations, defaults) = (named_from_python(&annotations)?, named_from_python(&defaults)?);
            let mut attributes = Attributes::from_iter([("__wrapped__".into(), Self::opaque(self.object.bind(py)))]);
            for name in ["__module__", "__qualname__", "__doc__"] {
                let text = self.object.bind(py).getattr_opt(name)?.map(|text| from_python(&text)).transpose()?;
                attributes.insert(&name.into(), text.unwrap_or_default());
            }
            Ok(Some(ForeignFunction {
                path,
                text,
                surroundings: Value::object(Surroundings(Self::opaque(&names))),
                annotations,
                defaults,
                attributes,
            }))
        })?;
        function.map(|function| interp.adopt_function(function)).transpose()
    }

    fn memory(&self) -> Option<Result<&Memory>> {
        Some(self.memory.as_ref()?.as_ref().map_err(Clone::clone))
    }
}

/// A function's closure, globals and builtins. Given a name, it returns a tuple of its value, or an empty one.
struct Surroundings(Value);

impl Object for Surroundings {
    fn builtin_type(&self) -> &'static BuiltinType {
        static TYPE: BuiltinType = BuiltinType::new("names", "The names around a function of CPython's.");
        &TYPE
    }

    fn show_parts(&self, graph: &mut Graph) {
        graph.show([&self.0]);
    }

    fn attribute(&self, interp: &mut Interp, name: &str) -> Result<Option<Value>> {
        lend(interp, |py| {
            to_python(py, &self.0)?.call1((name,))?.try_iter()?.next().map(|found| from_python(&found?)).transpose()
        })
    }
}
