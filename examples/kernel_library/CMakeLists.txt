# With clstub installed: cmake -B build && cmake --build build && build/ramp build/ramp.cllib
cmake_minimum_required(VERSION 3.20)
project(kernel_library C)
find_package(clstub REQUIRED COMPONENTS cllib)

clstub_add_kernel_library(shading DYNAMIC SOURCES shading.cl)
clstub_add_kernel_library(kernels SOURCES ramp.cl LINK shading OUTPUT ramp.cllib)

add_executable(ramp main.c)
target_link_libraries(ramp clstub::cllib clstub::OpenCL)
