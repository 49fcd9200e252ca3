! The part of fajin.h that the other modules use.
module fajin_header
    use, intrinsic :: iso_c_binding
    implicit none

    enum, bind(c)
        enumerator :: fajin_ok = 0, fajin_error, fajin_timeout, fajin_interrupted, fajin_bad_argument, &
                      fajin_bad_handle, fajin_busy, fajin_internal_error
        enumerator :: fajin_tier_auto = 0, fajin_tier_interpreter, fajin_tier_jit
        enumerator :: scalar_u1 = 0, scalar_i8, scalar_i16, scalar_i32, scalar_i64, scalar_u8, scalar_u16, scalar_u32, &
                      scalar_u64, scalar_f16, scalar_f32, scalar_f64
        enumerator :: kind_none = 0, kind_bool, kind_int, kind_uint, kind_float, kind_text, kind_list, kind_buffer, &
                      kind_field
        enumerator :: type_scalar = 0, type_matrix, type_struct
    end enum

    type, bind(c) :: c_handle
        integer(c_int64_t) :: id = 0
    end type

    type, bind(c) :: c_options
        integer(c_size_t) :: size = 0
        integer(c_int) :: tier = 0, isa = 0
        integer(c_size_t) :: threads = 0
        integer(c_int64_t) :: max_memory = 0
        logical(c_bool) :: deterministic = .false.
        ! From `arguments` to `spawn_job`.
        integer(c_intptr_t) :: unused(10) = 0
    end type

    type, bind(c) :: c_buffer
        type(c_ptr) :: data
        integer(c_int) :: scalar
        integer(c_size_t) :: rank
        type(c_ptr) :: shape, strides
        logical(c_bool) :: read_only
    end type

    ! Fortran has no unions, so `transfer` fills and reads the payload. This is its layout with 64-bit pointers.
    type, bind(c) :: c_value
        integer(c_int) :: kind
        integer(c_int64_t) :: payload, rest_of_payload
    end type

    ! The next three are read through pointers, and have only their first members.
    type, bind(c) :: c_error
        integer(c_int) :: status
        type(c_ptr) :: class_name, message, file
        integer(c_size_t) :: line
        type(c_ptr) :: report
    end type

    type, bind(c) :: c_type
        integer(c_int) :: kind
        type(c_ptr) :: text
        integer(c_int) :: scalar
        integer(c_int32_t) :: rank
        type(c_ptr) :: shape
    end type

    type, bind(c) :: c_field_info
        type(c_ptr) :: name, element
        integer(c_size_t) :: rank
        type(c_ptr) :: shape
    end type

    interface
        type(c_ptr) function fajin_last_error() bind(c)
            import
        end function

        integer(c_int) function fajin_create_engine(options, engine) bind(c)
            import
            type(c_options), intent(in) :: options
            type(c_handle), intent(out) :: engine
        end function

        integer(c_int) function fajin_destroy_engine(engine) bind(c)
            import
            type(c_handle), value :: engine
        end function

        integer(c_int) function fajin_load(engine, path, source) bind(c)
            import
            type(c_handle), value :: engine
            character(kind=c_char), intent(in) :: path(*), source(*)
        end function

        integer(c_int) function fajin_set_deadline(engine, seconds) bind(c)
            import
            type(c_handle), value :: engine
            real(c_double), value :: seconds
        end function

        integer(c_int) function fajin_define_constant(engine, name, constant) bind(c)
            import
            type(c_handle), value :: engine
            character(kind=c_char), intent(in) :: name(*)
            type(c_value), value :: constant
        end function

        integer(c_int) function fajin_find_kernel(engine, name, kernel) bind(c)
            import
            type(c_handle), value :: engine
            character(kind=c_char), intent(in) :: name(*)
            type(c_handle), intent(out) :: kernel
        end function

        integer(c_int) function fajin_call(engine, kernel, arguments, count, results, capacity, result_count) bind(c)
            import
            type(c_handle), value :: engine, kernel
            type(c_value), intent(in) :: arguments(*)
            integer(c_size_t), value :: count, capacity
            type(c_value), intent(out) :: results(*)
            integer(c_size_t), intent(out) :: result_count
        end function

        integer(c_int) function fajin_warm_up(engine, kernel, arguments, count) bind(c)
            import
            type(c_handle), value :: engine, kernel
            type(c_value), intent(in) :: arguments(*)
            integer(c_size_t), value :: count
        end function

        integer(c_int) function fajin_find_field(engine, name, field) bind(c)
            import
            type(c_handle), value :: engine
            character(kind=c_char), intent(in) :: name(*)
            type(c_handle), intent(out) :: field
        end function

        integer(c_int) function fajin_describe_field(engine, field, visit, user_data) bind(c)
            import
            type(c_handle), value :: engine, field
            type(c_funptr), value :: visit
            type(c_ptr), value :: user_data
        end function

        integer(c_int) function fajin_copy_from_field(engine, field, buffer) bind(c)
            import
            type(c_handle), value :: engine, field
            type(c_buffer), intent(in) :: buffer
        end function

        integer(c_int) function fajin_copy_to_field(engine, field, buffer) bind(c)
            import
            type(c_handle), value :: engine, field
            type(c_buffer), intent(in) :: buffer
        end function

        integer(c_int) function fajin_pin_field(engine, field, tensor) bind(c)
            import
            type(c_handle), value :: engine, field
            type(c_handle), intent(out) :: tensor
        end function

        integer(c_int) function fajin_tensor_buffer(tensor, buffer) bind(c)
            import
            type(c_handle), value :: tensor
            type(c_buffer), intent(out) :: buffer
        end function

        integer(c_int) function fajin_release_tensor(tensor) bind(c)
            import
            type(c_handle), value :: tensor
        end function
    end interface
end module
