//! The `taichi` module.

pub mod algorithms;
mod atomics;
mod config;
mod containers;
mod functions;
mod init;
pub mod internals;
mod language;
pub mod linalg;
pub mod math;
pub mod profiler;
pub mod quant;
pub mod types;
mod unsupported;

use fajin_script::python::value::{Args, BuiltinType, Marker, Native, Object, Value};
use fajin_script::{ErrorKind, Interp, Library, Module, Result, bail};

pub const LIBRARY: Library = Library { name: "taichi", define, source: Some(source!("taichi/utilities.py")) };

pub const AD: Library = Library {
    name: "taichi.ad",
    define: |_, module| module.add(fajin_script::taichi::RECORDING),
    source: Some(source!("taichi/ad.py")),
};

pub const CUSTOM_GRADIENTS: Library =
    Library::in_python("_taichi_custom_gradients", source!("taichi/custom_gradients.py"));

pub const ARGPACK: Library = Library::in_python("taichi.argpack", source!("taichi/argpack.py"));

pub const EXPERIMENTAL: Library = Library::in_python("taichi.experimental", source!("taichi/experimental.py"));

pub const SPARSE: Library = Library::in_python("taichi.sparse", source!("taichi/sparse.py"));

pub const GRAD_CHECK: Library = Library::in_python("_taichi_grad_check", source!("taichi/grad_check.py"));

fn define(interp: &Interp, module: &mut Module) {
    module.add_unsupported_but(unsupported::IN_TAICHI, internals::look_up);
    module.add(LATE_NAMES);
    if interp.library("taichi.ui").is_none() {
        module.add_unsupported(unsupported::WITHOUT_A_DISPLAY);
    }
    if interp.library("taichi.linalg").is_none() {
        module.add_unsupported(unsupported::WITHOUT_LINALG);
    }
    module.set("sparse_matrix_builder", Value::Native(&fajin_script::taichi::stage::TEMPLATE));
    language::define(module);
    containers::define(interp, module);
    types::define_scalars(module);
    init::define(module);
    crate::snapshot::define(module);
    for table in [COMPILE_TIME, atomics::FUNCTIONS, functions::COMMON, functions::TAICHI_ONLY] {
        module.add(table);
    }
    module.add(linalg::FUNCTIONS);
    for &kind in ErrorKind::ALL.iter().filter(|kind| kind.is_taichi()) {
        module.set(kind.name(), interp.exception_class(kind));
    }
    module.set("Layout", Value::object(Layouts));
    module.set("__version__", Value::tuple([1, 7, 4].map(Value::Int)));
}

/// The classes are parsed only for the programs that use them, and `cfg` comes and goes.
const LATE_NAMES: &[Native] = &[Native::new("__getattr__", |interp, args| match args.exactly::<1>()?[0].as_str()? {
    name @ "GUI" => interp.module_member("taichi.ui.gui", name),
    name @ "ArgPack" => interp.module_member(ARGPACK.name, name),
    "cfg" => Ok(config::current(interp)),
    name => bail!(AttributeError, "{name}"),
})];

/// `ti.types.argpack`
fn argpack(interp: &mut Interp, args: Args) -> Result<Value> {
    let [] = Args { keywords: &[], ..args }.exactly()?;
    interp.module_member(ARGPACK.name, "_make_type").and_then(|make| interp.call(&make, args))
}

const COMPILE_TIME: &[Native] = &[
    // Every instance of a class can have kernels and be a template argument, so the mark is only for libraries.
    Native::new("data_oriented", |interp, args| {
        let [class] = args.exactly()?;
        interp.set_attribute(class, "_data_oriented", true.into()).map(|()| class.clone())
    })
    .with_doc("data_oriented(cls: _T, /) -> _T\nGives the class back: every class may have kernels."),
    Native::new("static_print", |interp, args| {
        let parts = args.variadic()?.iter().map(|value| interp.str(value)).collect::<Result<Vec<_>, _>>()?;
        Ok(interp.host.print(&(parts.join(" ") + "\n"))?.into())
    })
    .with_doc("static_print(*values)\nPrints when the kernel is compiled."),
    Native::new("static_assert", |interp, args| {
        let ([condition], [message]) = args.bind(["cond"], ["msg"])?;
        if !interp.truth(condition)? {
            bail!(AssertionError, "{}", interp.str(message.unwrap_or(&"static assertion failed".into()))?);
        }
        Ok(Value::None)
    })
    .with_doc("static_assert(cond, msg=None)\nChecks a condition when the kernel is compiled."),
];

/// `ti.Layout`
struct Layouts;

static LAYOUT: BuiltinType =
    BuiltinType::new("Layout", "Whether the components of an element lie together (`AOS`) or apart (`SOA`).")
        .with_attributes("AOS SOA");

impl Object for Layouts {
    fn builtin_type(&self) -> &'static BuiltinType {
        &LAYOUT
    }

    fn attribute(&self, _: &mut Interp, name: &str) -> Result<Option<Value>> {
        let text = ["Layout.AOS", "Layout.SOA"].into_iter().find(|text| text.strip_prefix("Layout.") == Some(name));
        Ok(text.map(|text| Value::object(Marker { of: &LAYOUT, text })))
    }
}
