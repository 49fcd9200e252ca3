//! `ti.init`, and the names of the architectures that it takes.

use fajin_script::value::{Args, Marker, Native, Value};
use fajin_script::{Interp, Module, Result, Settings, bail};

const CPUS: &[&str] = &["cpu", "x64", "x86_64", "arm64"];
const GPUS: &[&str] = &["gpu", "cuda", "vulkan", "metal", "opengl", "gles", "amdgpu", "dx11", "dx12"];

/// Options of Taichi's compiler, caches, logs and devices. None changes what a program means.
const IGNORED_OPTIONS: &str = "
    ad_stack_size advanced_optimization cache_loop_invariant_global_vars cfg_optimization cpu_block_dim_adaptive
    cuda_stack_limit default_cpu_block_dim default_gpu_block_dim demote_dense_struct_fors device_memory_GB
    device_memory_fraction enable_fallback flatten_if force_scalarize_matrix gdb_trigger gpu_max_reg
    half2_vectorization kernel_profiler log_level make_block_local make_cpu_multithreading_loop make_thread_local
    max_block_dim num_compile_threads offline_cache offline_cache_cleaning_factor offline_cache_cleaning_policy
    offline_cache_file_path offline_cache_max_size_of_files opt_level print_full_traceback print_ir
    print_kernel_asm print_kernel_llvm_ir print_preprocessed_ir real_matrix_scalarize require_version
    saturating_grid_dim short_circuit_operators unrolling_limit verbose vk_api_version";

pub fn define(module: &mut Module) {
    module.add(FUNCTIONS);
    for &text in CPUS.iter().chain(GPUS) {
        module.set(text, Value::object(Marker { type_name: "Arch", text }));
    }
}

const FUNCTIONS: &[Native] = &[
    Native::new("init", init),
    Native::new("reset", |interp, args| args.exactly().and_then(|[]| restart(interp, Settings::default()))),
    // A launch has ended by the time it returns.
    Native::new("sync", |_, args| args.exactly().map(|[]| Value::None)),
];

fn init(interp: &mut Interp, args: Args) -> Result<Value> {
    let mut keywords = args.keywords.to_vec();
    keywords.retain(|(name, _)| !IGNORED_OPTIONS.split_whitespace().any(|ignored| *ignored == **name));
    let names = [
        "arch",
        "default_fp",
        "default_ip",
        "debug",
        "check_out_of_bound",
        "fast_math",
        "random_seed",
        "cpu_max_num_threads",
    ];
    let ([], [arch, float, int, debug, check, fast_math, seed, threads]) =
        Args { keywords: &keywords, ..args }.bind([], names)?;

    let defaults = Settings::default();
    let mut flag = |given: Option<&Value>, default| given.map_or(Ok(default), |given| interp.truth(given));
    let settings = Settings {
        is_initialised: true,
        debug: flag(debug, false)? || flag(check, false)?,
        fast_math: flag(fast_math, defaults.fast_math)?,
        default_float: float.map_or(Ok(defaults.default_float), |ty| interp.to_scalar_type(ty))?,
        default_int: int.map_or(Ok(defaults.default_int), |ty| interp.to_scalar_type(ty))?,
    };
    if !settings.default_float.is_float() || !settings.default_int.is_signed() || settings.default_int.bits() < 32 {
        bail!(ValueError, "`default_fp` must be a float type, and `default_ip` must be `ti.i32` or `ti.i64`");
    }
    if arch.map_or(Ok(false), lacks_cpu)? && !interp.settings.is_initialised {
        interp.host.print_error("note: fajin runs kernels on the CPU, whatever `arch` asks for\n")?;
    }
    if let Some(threads) = threads.filter(|_| !interp.has_fixed_threads) {
        let available = std::thread::available_parallelism()?.get();
        interp.runtime.set_threads(threads.as_size()?.min(available));
    }
    interp.runtime.set_seed(seed.map_or(Ok(0), Value::as_int)? as u64);
    restart(interp, settings)
}

/// `arch` is an architecture or a list of them.
fn lacks_cpu(arch: &Value) -> Result<bool> {
    let choices = arch.as_sequence().unwrap_or_else(|| [arch.clone()].into());
    choices.iter().try_fold(true, |lacks, choice| match choice.downcast() {
        Some(Marker { type_name: "Arch", text }) => Ok(lacks && !CPUS.contains(text)),
        _ => Err(choice.expected("an architecture such as `ti.cpu`")),
    })
}

fn restart(interp: &mut Interp, settings: Settings) -> Result<Value> {
    if interp.is_staging() {
        bail!(SyntaxError, "a kernel cannot restart Taichi");
    }
    interp.settings = settings;
    interp.forget_instances();
    Ok(Value::None)
}
