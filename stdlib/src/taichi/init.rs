//! `ti.init`, and the names of the architectures that it takes.

use fajin_script::python::value::{Args, BuiltinType, Marker, Native, Value};
use fajin_script::taichi::Settings;
use fajin_script::{Interp, Module, Name, Result, bail};
use fajin_vm::ScalarType;

const CPUS: &[&str] = &["cpu", "x64", "x86_64", "arm64"];
const GPUS: &[&str] = &["gpu", "cuda", "vulkan", "metal", "opengl", "gles", "amdgpu", "dx11", "dx12"];

/// Options of Taichi's compiler, caches, logs and devices. None changes what a program means.
const IGNORED_OPTIONS: &str = "
    _test_mode ad_stack_size advanced_optimization allow_nv_shader_extension auto_mesh_local_default_occupacy
    cache_loop_invariant_global_vars cfg_optimization cpu_block_dim_adaptive cuda_stack_limit default_cpu_block_dim
    default_gpu_block_dim demote_dense_struct_fors demote_no_access_mesh_fors detect_read_only device_memory_GB
    device_memory_fraction enable_fallback experimental_auto_mesh_local flatten_if force_scalarize_matrix gdb_trigger
    gpu_max_reg half2_vectorization log_level lower_access make_block_local
    make_cpu_multithreading_loop make_mesh_block_local make_thread_local max_block_dim mesh_localize_all_attr_mappings
    mesh_localize_from_end_mapping mesh_localize_to_end_mapping move_loop_invariant_outside_if num_compile_threads
    offline_cache offline_cache_cleaning_factor offline_cache_cleaning_policy offline_cache_file_path
    offline_cache_max_size_of_files opt_level optimize_mesh_reordered_mapping print_accessor_ir print_full_traceback
    print_ir print_ir_dbg_info print_kernel_amdgcn print_kernel_asm print_kernel_llvm_ir
    print_kernel_llvm_ir_optimized print_preprocessed_ir print_struct_llvm_ir quant_opt_atomic_demotion
    quant_opt_store_fusion real_matrix_scalarize require_version saturating_grid_dim short_circuit_operators
    simplify_after_lower_access simplify_before_lower_access timeline unrolling_limit use_llvm verbose
    verbose_kernel_launches vk_api_version";

static ARCH: BuiltinType = BuiltinType::new("Arch", "A kind of processor. Kernels run on the CPU, whichever is named.");

pub fn define(module: &mut Module) {
    module.add(FUNCTIONS);
    for &text in CPUS.iter().chain(GPUS) {
        module.set(text, Value::object(Marker { of: &ARCH, text }));
    }
    let own: &[&str] = if cfg!(target_arch = "aarch64") { &["arm64"] } else { &["x64", "x86_64"] };
    own.iter().for_each(|name| module.set(name, cpu()));
}

/// `ti.cpu`, which also has the name of this kind of processor.
pub fn cpu() -> Value {
    Value::object(Marker { of: &ARCH, text: CPUS[0] })
}

pub fn is_ignored(option: &str) -> bool {
    IGNORED_OPTIONS.split_whitespace().any(|ignored| ignored == option)
}

const FUNCTIONS: &[Native] = &[
    Native::new("init", init).with_doc("init(arch=ti.cpu, default_fp=ti.f32, default_ip=ti.i32, debug=False, **options) -> None\nStarts afresh with these options, and destroys all fields."),
    Native::new("reset", |interp, args| args.exactly().and_then(|[]| restart(interp, Settings::default()))).with_doc("reset()\nDestroys all fields, and forgets the options of `ti.init`."),
    Native::new("seed_random", seed_random).with_doc("seed_random(seed)\nStarts the numbers of `ti.random` again in every kernel, as `ti.init(random_seed=seed)` does."),
    // A launch has ended by the time it returns.
    Native::new("sync", |_, args| args.exactly().map(|[]| Value::None)).with_doc("sync()\nDoes nothing: a launch has ended by the time it returns."),
];

fn init(interp: &mut Interp, args: Args) -> Result<Value> {
    let mut keywords = args.keywords.to_vec();
    keywords.retain(|(name, _)| !is_ignored(name));
    add_environment(interp, args, &mut keywords)?;
    let names = [
        "arch",
        "default_fp",
        "default_ip",
        "debug",
        "check_out_of_bound",
        "fast_math",
        "random_seed",
        "cpu_max_num_threads",
        "deterministic",
        "kernel_profiler",
    ];
    let ([], [arch, float, int, debug, check, fast_math, seed, threads, deterministic, profiler]) =
        Args { keywords: &keywords, ..args }.bind([], names)?;

    let defaults = Settings::default();

    let is_profiled = interp.truth_or(profiler, false)?;
    let settings = Settings {
        is_initialised: true,
        debug: interp.truth_or(debug, false)? || interp.truth_or(check, false)?,
        fast_math: interp.truth_or(fast_math, defaults.fast_math)?,
        deterministic: interp.truth_or(deterministic, false)?,
        random_seed: seed.map_or(Ok(0), Value::as_int)?,
        default_float: interp.scalar_type_or(float, defaults.default_float)?,
        default_int: interp.scalar_type_or(int, defaults.default_int)?,
    };
    if !settings.default_float.is_float() || !settings.default_int.is_signed() || settings.default_int.bits() < 32 {
        bail!(ValueError, "`default_fp` must be a float type, and `default_ip` must be `ti.i32` or `ti.i64`");
    }
    let mut wants_gpu = arch.map_or(Ok(false), lacks_cpu)?;
    if let Some(name) = variable(interp, "TI_ARCH") {
        wants_gpu = GPUS.contains(&&*name);
        if !wants_gpu && !CPUS.contains(&&*name) {
            bail!(ValueError, "TI_ARCH is `{name}`, which is not an architecture");
        }
    }
    if wants_gpu && !std::mem::replace(&mut interp.taichi.has_noted_arch, true) {
        interp.host.print_error("note: fajin runs kernels on the CPU, whatever `arch` asks for\n")?;
    }
    if let Some(threads) = threads.filter(|_| !interp.taichi.has_fixed_threads) {
        let available = std::thread::available_parallelism()?.get();
        interp.runtime.set_threads(threads.as_size()?.min(available));
    }
    interp.taichi.random.set_seed(settings.random_seed as u64);
    restart(interp, settings)?;
    if is_profiled {
        interp.start_trace();
    }
    Ok(Value::None)
}

fn seed_random(interp: &mut Interp, args: Args) -> Result<Value> {
    let ([seed], []) = args.bind(["seed"], [])?;
    interp.require_host("seed the random numbers")?;
    interp.taichi.random.set_seed(seed.as_int()? as u64);
    Ok(Value::None)
}

fn variable(interp: &mut Interp, name: &str) -> Option<String> {
    interp.host.environment_variable(name).filter(|text| !text.is_empty())
}

/// Takes each option that the call leaves out from its `TI_` variable.
fn add_environment(interp: &mut Interp, args: Args, keywords: &mut Vec<(Name, Value)>) -> Result<()> {
    let in_order = ["default_fp", "default_ip", "debug", "check_out_of_bound", "fast_math", "random_seed"];
    for (position, option) in (1..).zip(in_order) {
        let name = format!("TI_{}", option.to_uppercase());
        let is_given = position < args.positional.len() || args.keyword(option).is_some();
        let Some(text) = variable(interp, &name).filter(|_| !is_given) else { continue };
        let value = match (option, text.parse()) {
            ("default_fp", Ok(32)) => ScalarType::F32.into(),
            ("default_fp", Ok(64)) => ScalarType::F64.into(),
            ("default_ip", Ok(32)) => ScalarType::I32.into(),
            ("default_ip", Ok(64)) => ScalarType::I64.into(),
            ("default_fp" | "default_ip", _) => bail!(ValueError, "{name} must be 32 or 64, not `{text}`"),
            (_, Ok(number)) => Value::Int(number),
            (_, Err(_)) => bail!(ValueError, "{name} must be an integer, not `{text}`"),
        };
        keywords.push((option.into(), value));
    }
    Ok(())
}

/// `arch` is an architecture or a list of them.
fn lacks_cpu(arch: &Value) -> Result<bool> {
    let choices = arch.as_sequence().unwrap_or_else(|| [arch.clone()].into());
    choices.iter().try_fold(true, |lacks, choice| match choice.downcast() {
        Some(Marker { of, text }) if **of == ARCH => Ok(lacks && !CPUS.contains(text)),
        _ => Err(choice.expected("an architecture such as `ti.cpu`")),
    })
}

fn restart(interp: &mut Interp, settings: Settings) -> Result<Value> {
    interp.require_host("restart Taichi")?;
    interp.taichi.trees.destroy_all();
    interp.taichi.settings = settings;
    interp.forget_instances();
    interp.end_trace();
    Ok(Value::None)
}
