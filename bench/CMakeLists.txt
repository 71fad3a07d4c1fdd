add_executable(kernels_benchmark kernels_benchmark.cc)
target_link_libraries(kernels_benchmark PRIVATE vivace_engine deps::benchmark)

add_library(bench_native MODULE native.cc)
target_link_libraries(bench_native PRIVATE vivace_engine ${CMAKE_DL_LIBS})
target_link_options(bench_native PRIVATE LINKER:--exclude-libs,ALL)
