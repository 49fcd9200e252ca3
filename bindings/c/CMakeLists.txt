# Builds the C library with Cargo, and installs it. No installed file names the prefix, so the folder can be moved.
cmake_minimum_required(VERSION 3.20)

set(CMAKE_BUILD_TYPE MinSizeRel CACHE STRING "MinSizeRel, Release or Debug")
project(fajin LANGUAGES NONE)

set(FAJIN_RUST_TARGET "$ENV{CARGO_BUILD_TARGET}" CACHE STRING "The Rust target to build for, if it is not this machine")
find_program(FAJIN_CARGO cargo HINTS "$ENV{CARGO_HOME}/bin" "$ENV{HOME}/.cargo/bin" REQUIRED)
find_program(FAJIN_RUSTC rustc HINTS "$ENV{CARGO_HOME}/bin" "$ENV{HOME}/.cargo/bin" REQUIRED)
get_filename_component(checkout ../.. ABSOLUTE)

function(read_output variable)
    execute_process(COMMAND ${ARGN} WORKING_DIRECTORY "${checkout}" OUTPUT_VARIABLE output
        OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
    set(${variable} "${output}" PARENT_SCOPE)
endfunction()

read_output(host "${FAJIN_RUSTC}" --print host-tuple)
read_output(package "${FAJIN_CARGO}" pkgid --package fajin-c)
string(REGEX MATCH "[^@#]+$" version "${package}")
read_output(metadata "${FAJIN_CARGO}" metadata --no-deps --format-version 1)
string(JSON target_folder GET "${metadata}" target_directory)
file(TO_CMAKE_PATH "${target_folder}" built)

set(target "${host}")
set(cargo_options --locked --package fajin-c --lib --target-dir "${target_folder}")
if(FAJIN_RUST_TARGET)
    set(target "${FAJIN_RUST_TARGET}")
    list(APPEND cargo_options --target "${target}")
    string(APPEND built "/${target}")
endif()

set(shared libfajin.so)
set(shared_folder lib)
set(static libfajin.a)
set(import_library "")
set(system_libraries pthread dl m)
if(target MATCHES "-windows-")
    set(shared fajin.dll)
    set(shared_folder bin)
    set(import_library libfajin.dll.a)
    set(system_libraries kernel32 ntdll userenv ws2_32 dbghelp)
    if(target MATCHES "-msvc$")
        set(static fajin.lib)
        set(import_library fajin.dll.lib)
    endif()
elseif(target MATCHES "-apple-")
    set(shared libfajin.dylib)
elseif(target MATCHES "-android")
    set(system_libraries dl m)
endif()

# A Cargo profile cannot hold these flags. Frame pointers make the unwind tables a third smaller.
set(small_flags "RUSTFLAGS=$ENV{RUSTFLAGS} --cfg fajin_small -C force-frame-pointers=yes")
set(small_linking "")
if(target STREQUAL "x86_64-unknown-linux-gnu" AND target STREQUAL host)
    # There Rust links with its own lld, which can fold identical functions and share the ends of strings.
    list(APPEND small_linking -C link-arg=-Wl,--icf=all,-O2)
    # Only glibc 2.36 and later can load packed relocations.
    read_output(libc getconf GNU_LIBC_VERSION)
    string(REPLACE "glibc " "" libc "${libc}")
    if(libc VERSION_GREATER_EQUAL 2.36)
        list(APPEND small_linking -C link-arg=-Wl,-z,pack-relative-relocs)
    endif()
endif()

# Visual Studio and Xcode choose the configuration only as they build.
set(is_small "$<CONFIG:MinSizeRel,>")
set(optimised "$<IF:${is_small},small,release>")
string(APPEND built "/$<IF:$<CONFIG:Debug>,debug,${optimised}>")

# It always runs, since only Cargo knows what is out of date. Make does not hand it the job server that MAKEFLAGS names.
add_custom_target(fajin ALL
    COMMAND "${CMAKE_COMMAND}" -E env --unset=MAKEFLAGS "$<${is_small}:${small_flags}>"
        "${FAJIN_CARGO}" rustc ${cargo_options} --profile "$<IF:$<CONFIG:Debug>,dev,${optimised}>"
        -- "$<${is_small}:${small_linking}>"
    WORKING_DIRECTORY "${checkout}"
    COMMAND_EXPAND_LISTS USES_TERMINAL VERBATIM)

list(JOIN system_libraries " -l" system_flags)
configure_file(package/fajin.pc.in fajin.pc @ONLY)
configure_file(package/fajin-config.cmake.in fajin-config.cmake @ONLY)
# A release keeps all that earlier ones had, so it serves a request for any of them.
include(CMakePackageConfigHelpers)
write_basic_package_version_file(fajin-config-version.cmake
    VERSION "${version}" COMPATIBILITY AnyNewerVersion ARCH_INDEPENDENT)

install(FILES include/fajin.h DESTINATION include)
install(PROGRAMS "${built}/${shared}" DESTINATION ${shared_folder})
foreach(library IN ITEMS ${static} ${import_library})
    install(FILES "${built}/${library}" DESTINATION lib)
endforeach()
install(FILES "${PROJECT_BINARY_DIR}/fajin.pc" DESTINATION lib/pkgconfig)
install(FILES "${PROJECT_BINARY_DIR}/fajin-config.cmake" "${PROJECT_BINARY_DIR}/fajin-config-version.cmake"
    DESTINATION lib/cmake/fajin)
install(DIRECTORY ../fortran/src/ DESTINATION share/fajin/fortran)

include(../csharp/unity/install.cmake)
