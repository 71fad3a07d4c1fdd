# The kernels and their tests alone, for scripts/test-targets to build for other CPUs.

cmake_minimum_required(VERSION 3.25)
project(vivace_kernels LANGUAGES CXX)
cmake_path(SET root NORMALIZE ${CMAKE_CURRENT_SOURCE_DIR}/../..)
include(${root}/cmake/compiler.cmake)

# The headers of Highway, {fmt} and GoogleTest are the same for every CPU.
add_compile_options("SHELL:-idirafter /usr/include")
add_library(deps::highway INTERFACE IMPORTED GLOBAL)
include_directories(${root}/include ${root}/src ${root}/tests)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${root}/src/base/*.cc ${root}/src/kernels/*.cc)
list(FILTER sources EXCLUDE REGEX "/kernels/simd/")
add_library(vivace_engine STATIC ${sources} ${root}/cmake/fmt_functions.cc)
add_subdirectory(${root}/src/kernels/simd simd)

file(GLOB tests CONFIGURE_DEPENDS ${root}/tests/kernels/*_test.cc)
add_executable(kernels_test ${tests})
target_compile_options(kernels_test PRIVATE -O0)
target_link_libraries(kernels_test PRIVATE vivace_engine gtest_main gtest)
