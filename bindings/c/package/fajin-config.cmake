# `find_package(fajin)` gives fajin::fajin, the shared library, and fajin::static.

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

unset(_fajin_prefix)
