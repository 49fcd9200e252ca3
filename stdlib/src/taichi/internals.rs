//! The paths inside Taichi by which libraries import its classes and ask about its state. Each is only another name.

use fajin_script::python::value::{Native, Value};
use fajin_script::taichi::KERNEL;
use fajin_script::taichi::data::{DATA_TYPE, SNODE_TREE};
use fajin_script::{ErrorKind, Interp, Library, Result};

use super::config;

/// Programs ask it which GPU back ends there are.
pub const CORE: Library = Library {
    name: "taichi._lib.core",
    define: |interp, module| {
        module.add(PROBES);
        module.set("TaichiRuntimeError", interp.exception_class(ErrorKind::TaichiRuntimeError));
        module.set("DataType", Value::Builtin(&DATA_TYPE));
    },
    source: Some(|| "GGUI_AVAILABLE = True".into()),
};

pub const AROUND_CORE: Library = Library { name: "taichi._lib", define: |_, _| {}, source: None };

/// The extension module, which is what Taichi's `core` is.
pub const IN_CORE: Library = Library { name: "taichi._lib.core.taichi_python", ..CORE };

const PROBES: &[Native] = &[
    Native::new("get_max_num_indices", |_, _| Ok(fajin_vm::storage::MAX_AXES.into())),
    Native::new("with_vulkan", |_, _| Ok(false.into())),
    Native::new("with_cuda", |_, _| Ok(false.into())),
    Native::new("with_metal", |_, _| Ok(false.into())),
    Native::new("with_opengl", |_, _| Ok(false.into())),
];

const FUNCTIONS: &[Native] = &[
    Native::new("lang.util.to_numpy_type", |interp, args| {
        crate::numpy::to_dtype(interp, args.bind(["dt"], [])?.0[0]).map(Value::object)
    }),
    Native::new("lang.impl.current_cfg", |interp, args| args.exactly().map(|[]| config::current(interp))),
    Native::new("lang.impl.get_runtime", |interp, args| {
        let [] = args.exactly()?;
        interp.module_member("taichi", "lang").and_then(|lang| interp.attribute(&lang, "runtime"))
    }),
];

/// What a dotted name under `taichi` stands for.
pub(super) fn look_up(interp: &mut Interp, path: &str) -> Result<Option<Value>> {
    let name = path.rsplit('.').next().unwrap_or_default();
    let settings = interp.taichi.settings;
    Ok(match path {
        "lang.kernel_impl.Kernel" => Some(Value::Builtin(&KERNEL)),
        "_snode.snode_tree.SNodeTree" => Some(Value::Builtin(&SNODE_TREE)),
        // Libraries ask only whether it is None.
        "lang.runtime.prog" => Some(config::current(interp)),
        "lang.runtime.default_fp" => Some(settings.default_float.into()),
        "lang.runtime.default_ip" => Some(settings.default_int.into()),
        _ if let Some(function) = Native::find(FUNCTIONS, path) => Some(function),
        // The public names are defined in these modules, and `taichi` only gathers them.
        _ if path.starts_with("lang.") || path.starts_with("_snode.") => {
            let is_a_module = path.matches('.').count() == 1 && name.starts_with(char::is_lowercase);
            let public = if is_a_module { None } else { interp.module_member("taichi", name).ok() };
            public.filter(|public| !public.is_unsupported() && !matches!(public, Value::Module(_)))
        }
        _ => None,
    })
}
