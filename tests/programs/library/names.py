"""Every public name of Taichi 1.7.4 exists. Those that fajin lacks say so when they are used, and are listed."""

import taichi as ti

TOP_LEVEL = """
    ArgPack BitpackedFields CRITICAL DEBUG DeviceCapability ERROR Field FieldsBuilder Format INFO Layout Matrix
    MatrixField MatrixNdarray Mesh MeshInstance Ndarray SNode ScalarField ScalarNdarray Struct StructField TRACE
    TaichiAssertionError TaichiCompilationError TaichiNameError TaichiRuntimeError TaichiRuntimeTypeError
    TaichiSyntaxError TaichiTypeError Texture Vector VectorNdarray WARN abs acos activate ad algorithms amdgpu aot
    append argpack arm64 asin assume_in_range atan2 atomic_add atomic_and atomic_max atomic_min atomic_mul atomic_or
    atomic_sub atomic_xor axes bit_cast bit_shr block_local cache_read_only cast ceil cos cpu cuda data_oriented
    dataclass deactivate deactivate_all_snodes dx11 dx12 eig exp experimental extension f16 f32 f64 field float16
    float32 float64 floor frexp func get_addr gles global_thread_idx gpu graph grouped hex_to_rgb i i16 i32 i64 i8 ij
    ijk ijkl ijl ik ikl il init int16 int32 int64 int8 is_active is_logging_effective j jk jkl jl k kernel kl l lang
    length linalg log loop_config math max mesh_local mesh_patch_idx metal min ndarray ndrange no_activate one opengl
    polar_decompose pow profiler pyfunc randn random raw_div raw_mod real_func ref rescale_index reset rgb_to_hex root
    round rsqrt select set_logging_level simt sin solve sparse sparse_matrix_builder sqrt static static_assert
    static_print stop_grad svd sym_eig sync tan tanh template types u1 u16 u32 u64 u8 uint1 uint16 uint32
    uint64 uint8 vulkan x64 x86_64 zero
"""
MATH = """
    acos asin atan2 cconj cdiv ceil cexp cinv clamp clog clz cmul cos cpow cross csqrt degrees determinant distance
    dot e exp eye floor fract inf inverse isinf isnan ivec2 ivec3 ivec4 length log log2 mat2 mat3 mat4 max min mix mod
    nan normalize pi popcnt pow radians reflect refract rot_by_axis rot_yaw_pitch_roll rotation2d rotation3d round
    scale sign sin smoothstep sqrt step tan tanh translate uvec2 uvec3 uvec4 vdir vec2 vec3 vec4
"""
TYPES = """
    annotations argpack compound_types f16 f32 f64 float16 float32 float64 i16 i32 i64 i8 int16 int32 int64 int8
    is_integral is_real is_signed is_tensor matrix ndarray ndarray_type primitive_types quant ref rw_texture
    sparse_matrix_builder struct template texture texture_type u1 u16 u32 u64 u8 uint1 uint16 uint32 uint64 uint8
    utils vector
"""

for module, names in ((ti, TOP_LEVEL), (ti.math, MATH), (ti.types, TYPES)):
    lacking = {}
    for name in names.split():
        value = getattr(module, name)
        try:
            bool(value)
        except NotImplementedError as error:
            lacking.setdefault(str(error).removeprefix(f"`{name}` is not supported: "), []).append(name)
    print(module.__name__)
    for reason, group in lacking.items():
        print(f"  {reason}:", *group)
