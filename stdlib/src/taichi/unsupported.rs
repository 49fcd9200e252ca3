//! The names of Taichi that fajin lacks. Each can be imported, and says what is missing when it is used.

use fajin_script::value::{Args, Iter, Object, Value};
use fajin_script::{Error, Interp, Module, Result, error};

/// A feature, and the names that belong to it.
type Feature = (&'static str, &'static str);

pub const IN_TAICHI: &[Feature] = &[
    ("sparse matrices", "linalg sparse_matrix_builder"),
    ("meshes", "Mesh MeshInstance mesh_local mesh_patch_idx"),
    ("quantised types", "BitpackedFields"),
    ("argument packs", "ArgPack argpack"),
    ("textures", "Texture Format"),
    ("GPU intrinsics", "simt global_thread_idx"),
    ("ahead-of-time modules", "aot graph DeviceCapability"),
    ("Taichi's internals", "lang experimental"),
];

pub const WITHOUT_A_DISPLAY: &[Feature] = &[("windows or images inside an application", "GUI ui tools")];

pub const IN_TYPES: &[Feature] = &[
    ("sparse matrices", "sparse_matrix_builder"),
    ("quantised types", "quant"),
    ("argument packs", "argpack"),
    ("textures", "texture rw_texture texture_type"),
    ("Taichi's internals", "annotations compound_types ndarray_type utils"),
];

pub const IN_PROFILER: &[Feature] = &[
    (
        "a GPU's counters",
        "CuptiMetric get_predefined_cupti_metrics set_kernel_profiler_metrics collect_kernel_profiler_metrics",
    ),
    ("the timers of Taichi's compiler; `--stats` has its own", "print_scoped_profiler_info clear_scoped_profiler_info"),
];

pub fn define(module: &mut Module, features: &[Feature]) {
    for &(feature, names) in features {
        for name in names.split(' ') {
            let description = format!("{}.{name} (not supported)", module.name);
            module.set(name, Value::object(Unsupported { feature, name, description }));
        }
    }
}

struct Unsupported {
    feature: &'static str,
    name: &'static str,
    /// Stands as the type's name, so that a message about any other use gives the cause too.
    description: String,
}

impl Unsupported {
    fn refusal(&self) -> Error {
        error!(NotImplementedError, "`{}` is not supported: fajin does not have {}", self.name, self.feature)
    }
}

impl Object for Unsupported {
    fn type_name(&self) -> &str {
        &self.description
    }

    fn attribute(&self, _: &mut Interp, _: &str) -> Result<Option<Value>> {
        Err(self.refusal())
    }

    fn call(&self, _: &mut Interp, _: Args) -> Result<Value> {
        Err(self.refusal())
    }

    fn iterate(&self, _: &mut Interp) -> Result<Iter> {
        Err(self.refusal())
    }
}
