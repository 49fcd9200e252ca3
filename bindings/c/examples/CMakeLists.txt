cmake_minimum_required(VERSION 3.16)
project(fajin_examples C CXX)

find_package(fajin 0.1 REQUIRED)
find_package(Threads REQUIRED)

add_executable(particles particles.c)
target_link_libraries(particles PRIVATE fajin::fajin)
set_target_properties(particles PROPERTIES C_STANDARD 99 C_EXTENSIONS OFF)

add_executable(thread_pool thread_pool.cpp)
target_link_libraries(thread_pool PRIVATE fajin::static Threads::Threads)
set_target_properties(thread_pool PROPERTIES CXX_STANDARD 11 CXX_EXTENSIONS OFF)
