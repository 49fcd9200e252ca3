! `to_array(tensor, array [, sizes] [, stat] [, errmsg])` points `array` at a tensor's data, until that is released.
!
! The pointer must have the tensor's kind and rank, and `sizes`, if given, must be its shape. The pointer's earlier
! state is never looked at, and after an error it is disassociated.

module fajin_pointers_i8
#define NUMBER integer(c_int8_t)
#define SCALAR scalar_i8
#define SET_STRIDES fajin_fortran_set_strides_i8
#include "to_array.inc"
end module

module fajin_pointers_i16
#define NUMBER integer(c_int16_t)
#define SCALAR scalar_i16
#define SET_STRIDES fajin_fortran_set_strides_i16
#include "to_array.inc"
end module

module fajin_pointers_i32
#define NUMBER integer(c_int32_t)
#define SCALAR scalar_i32
#define SET_STRIDES fajin_fortran_set_strides_i32
#include "to_array.inc"
end module

module fajin_pointers_i64
#define NUMBER integer(c_int64_t)
#define SCALAR scalar_i64
#define SET_STRIDES fajin_fortran_set_strides_i64
#include "to_array.inc"
end module

module fajin_pointers_f32
#define NUMBER real(c_float)
#define SCALAR scalar_f32
#define SET_STRIDES fajin_fortran_set_strides_f32
#include "to_array.inc"
end module

module fajin_pointers_f64
#define NUMBER real(c_double)
#define SCALAR scalar_f64
#define SET_STRIDES fajin_fortran_set_strides_f64
#include "to_array.inc"
end module

module fajin_pointers
    use fajin_pointers_i8
    use fajin_pointers_i16
    use fajin_pointers_i32
    use fajin_pointers_i64
    use fajin_pointers_f32
    use fajin_pointers_f64
end module
