cmake_minimum_required(VERSION 3.16)
project(fajin_fortran_example C Fortran)

find_package(fajin 0.1 REQUIRED COMPONENTS Fortran)

add_executable(gradient gradient.f90)
target_link_libraries(gradient PRIVATE fajin::fortran)
