# `find_package(fajin)` gives fajin::fajin, the shared library, and fajin::static.
# With `COMPONENTS Fortran` it also gives fajin::fortran, the module over the shared library.

get_filename_component(_fajin_prefix "${CMAKE_CURRENT_LIST_DIR}/../../.." ABSOLUTE)

if(NOT TARGET fajin::fajin)
    add_library(fajin::fajin SHARED IMPORTED)
    set_target_properties(fajin::fajin PROPERTIES
        IMPORTED_LOCATION "${_fajin_prefix}/lib/libfajin${CMAKE_SHARED_LIBRARY_SUFFIX}"
        INTERFACE_INCLUDE_DIRECTORIES "${_fajin_prefix}/include")

    add_library(fajin::static STATIC IMPORTED)
    set_target_properties(fajin::static PROPERTIES
        IMPORTED_LOCATION "${_fajin_prefix}/lib/libfajin.a"
        INTERFACE_INCLUDE_DIRECTORIES "${_fajin_prefix}/include"
        INTERFACE_LINK_LIBRARIES "pthread;${CMAKE_DL_LIBS};m")
endif()

foreach(_fajin_component IN LISTS fajin_FIND_COMPONENTS)
    if(NOT _fajin_component STREQUAL "Fortran" AND fajin_FIND_REQUIRED_${_fajin_component})
        set(fajin_FOUND FALSE)
        set(fajin_NOT_FOUND_MESSAGE "fajin has no component ${_fajin_component}; its only one is Fortran")
    endif()
endforeach()

# A compiled module suits only the compiler that made it, so each project builds its own.
if("Fortran" IN_LIST fajin_FIND_COMPONENTS AND NOT TARGET fajin::fortran)
    enable_language(C Fortran)
    file(GLOB _fajin_sources "${_fajin_prefix}/share/fajin/fortran/*.[fF]90" "${_fajin_prefix}/share/fajin/fortran/*.c")
    add_library(fajin_fortran STATIC ${_fajin_sources})
    set_target_properties(fajin_fortran PROPERTIES
        Fortran_MODULE_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}/fajin_modules"
        POSITION_INDEPENDENT_CODE ON)
    target_include_directories(fajin_fortran INTERFACE "${CMAKE_CURRENT_BINARY_DIR}/fajin_modules")
    target_link_libraries(fajin_fortran PUBLIC fajin::fajin)
    add_library(fajin::fortran ALIAS fajin_fortran)
    set(fajin_Fortran_FOUND TRUE)
endif()

unset(_fajin_sources)
unset(_fajin_prefix)
