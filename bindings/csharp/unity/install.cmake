# The `unity` component of bindings/c/CMakeLists.txt: a Unity package, to be installed in a project's Packages folder.

set(package org.fajin.fajin)
set(only_when_asked COMPONENT unity EXCLUDE_FROM_ALL)

# Unity takes a plug-in's platform from its folder and its file's extension.
string(REGEX MATCH "^[^-]+" cpu "${target}")
set(plugin "${shared}")
if(target STREQUAL "aarch64-linux-android")
    set(plugin_folder Android/arm64-v8a)
elseif(target MATCHES "-android")
    set(plugin_folder Android/${cpu})
elseif(target MATCHES "-apple-ios")
    set(plugin_folder iOS)
    set(plugin "${static}")
else()
    string(REPLACE aarch64 ARM64 plugin_folder "${cpu}")
endif()

configure_file("${CMAKE_CURRENT_LIST_DIR}/package.json.in" package.json @ONLY)
install(FILES "${PROJECT_BINARY_DIR}/package.json" "${checkout}/LICENSE-APACHE" "${checkout}/LICENSE-MIT"
    DESTINATION ${package} ${only_when_asked})
install(DIRECTORY "${CMAKE_CURRENT_LIST_DIR}/../src/" DESTINATION ${package}/Runtime ${only_when_asked}
    FILES_MATCHING PATTERN "*.cs")
install(FILES "${CMAKE_CURRENT_LIST_DIR}/Fajin.Managed.asmdef" DESTINATION ${package}/Runtime ${only_when_asked})
install(PROGRAMS "${built}/${plugin}" DESTINATION ${package}/Plugins/${plugin_folder} ${only_when_asked})
