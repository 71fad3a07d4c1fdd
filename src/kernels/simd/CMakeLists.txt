# Compiles each file of this folder once for each instruction set. See vector.h.

option(VIVACE_EMULATE_AVX512 "For tests: run the avx512 kernels' 16 lanes on narrower vectors" OFF)

file(GLOB simd_sources CONFIGURE_DEPENDS *.cc)

# `isa` is an enumerator of Isa. A second argument names the Highway target.
function(vivace_simd_target isa)
  add_library(simd_${isa} OBJECT ${simd_sources})
  target_include_directories(simd_${isa} PRIVATE ../..)
  target_compile_definitions(simd_${isa} PRIVATE VIVACE_ISA=${isa})
  if(ARGN)
    target_compile_definitions(simd_${isa} PRIVATE HWY_BASELINE_TARGETS=${ARGN})
    target_link_libraries(simd_${isa} PRIVATE deps::highway)
  endif()
  # No vector crosses the boundary of a file, so how they are passed does not matter.
  target_compile_options(simd_${isa} PRIVATE -Wno-psabi)
  # These branch on sizes alone, so tracing their branches would only slow the fuzzer.
  if(VIVACE_SANITIZE MATCHES "fuzzer")
    target_compile_options(simd_${isa} PRIVATE -fno-sanitize=fuzzer-no-link)
  endif()
  target_sources(vivace_engine PRIVATE $<TARGET_OBJECTS:simd_${isa}>)
endfunction()

vivace_simd_target(kBaseline)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "aarch64|arm64")
  vivace_simd_target(kNeon HWY_NEON)
else()
  vivace_simd_target(kAvx2 HWY_AVX2)
  if(VIVACE_EMULATE_AVX512)
    vivace_simd_target(kAvx512)
    set_source_files_properties(../isa.cc TARGET_DIRECTORY vivace_engine
                                PROPERTIES COMPILE_DEFINITIONS VIVACE_EMULATE_AVX512)
  else()
    vivace_simd_target(kAvx512 HWY_AVX3)
  endif()
endif()
