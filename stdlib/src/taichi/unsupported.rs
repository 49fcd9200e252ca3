//! The names of Taichi that fajin lacks.

use fajin_script::python::value::Feature;

pub const IN_TAICHI: &[Feature] = &[
    ("meshes", "Mesh MeshInstance mesh_local mesh_patch_idx"),
    ("textures", "Texture Format"),
    ("GPU intrinsics", "simt global_thread_idx"),
    ("ahead-of-time modules", "aot graph DeviceCapability"),
    ("Taichi's internals", "lang _snode"),
];

pub const WITHOUT_A_DISPLAY: &[Feature] = &[("windows or images inside an application", "GUI ui tools")];

pub const WITHOUT_LINALG: &[Feature] = &[("sparse matrices without its cargo feature `linalg`", "linalg")];

pub const IN_TYPES: &[Feature] = &[
    ("textures", "texture() rw_texture() texture_type"),
    ("Taichi's internals", "annotations compound_types ndarray_type utils"),
];

pub const IN_PROFILER: &[Feature] = &[
    (
        "a GPU's counters",
        "CuptiMetric get_predefined_cupti_metrics set_kernel_profiler_metrics collect_kernel_profiler_metrics",
    ),
    ("the timers of Taichi's compiler; `--stats` has its own", "print_scoped_profiler_info clear_scoped_profiler_info"),
    ("Taichi's internals", "kernel_metrics kernel_profiler scoped_profiler"),
];
