# What the checks of the C, Fortran and C# bindings share. They source it from the top of the checkout.

debug_folder=$(realpath --canonicalize-missing "${CARGO_TARGET_DIR:-target}/debug")

# Installs the library into a new folder, `$prefix`. The space in its name is part of the test.
# CMAKE_BUILD_TYPE=Debug in the environment chooses a library that is quick to build.
install_afresh() {
    scratch="$PWD/target/bindings/$1 check"
    prefix="$scratch/prefix"
    rm -rf "$scratch"
    cmake -S bindings/c -B "$scratch/library" -DCMAKE_BUILD_TYPE="${CMAKE_BUILD_TYPE-MinSizeRel}" >/dev/null
    cmake --build "$scratch/library"
    cmake --install "$scratch/library" --prefix "$prefix" >/dev/null
}

# `code_in PAGE LANGUAGE` prints a manual page's code in that language.
code_in() {
    awk -v opening='```'"$2" '$0 == "```" { inside = 0 } inside { print } $0 == opening { inside = 1 }' "$1"
}

# `build_with_cmake FOLDER OPTION...` builds a project against the prefix, in `$scratch/cmake`.
build_with_cmake() {
    cmake -S "$1" -B "$scratch/cmake" -DCMAKE_PREFIX_PATH="$prefix" "${@:2}" >/dev/null
    cmake --build "$scratch/cmake" >/dev/null
}

# Optimised code may test an enum's unset payload before its tag, which is harmless but which valgrind reports.
unoptimised=(--locked --package fajin-c --config=profile.dev.package.fajin-{vm,jit}.opt-level=0)

# Runs a program under valgrind, on an unoptimised build of the library.
memcheck() {
    cargo build --quiet "${unoptimised[@]}"
    # A fair scheduler keeps a spinning thread from starving the one that would stop it. crossbeam's global list
    # of threads holds tagged pointers, which valgrind calls possible leaks, so only certain ones count.
    LD_LIBRARY_PATH="$debug_folder" valgrind --quiet --error-exitcode=1 --fair-sched=yes --leak-check=full \
        --show-leak-kinds=definite,indirect --errors-for-leak-kinds=definite,indirect "$@"
}
