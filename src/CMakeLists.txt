file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cc)
list(FILTER sources EXCLUDE REGEX "/(kernels/simd|lite/c)/")

# The whole engine, internals included. The tests and the Python extension link this.
add_library(vivace_engine STATIC ${sources})
target_include_directories(vivace_engine PUBLIC ${PROJECT_SOURCE_DIR}/include
                                                ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(vivace_engine
  PUBLIC deps::fmt deps::highway Threads::Threads
  PRIVATE deps::rapidjson deps::deflate deps::re2 deps::farmhash deps::utf8proc
          deps::sentencepiece deps::protozero deps::jpeg deps::png deps::webpdemux deps::webp)
# So that a fork never catches a function-local static half made: see base/static_guards.cc.
foreach(step acquire release abort)
  target_link_options(vivace_engine INTERFACE
                      LINKER:--wrap=__cxa_guard_${step},--undefined=__wrap___cxa_guard_${step})
endforeach()

add_subdirectory(import/tensorflow)
add_subdirectory(import/tflite)
add_subdirectory(kernels/simd)
add_subdirectory(lite)

# Loops whose speed matters, and which only -O3 vectorises.
set_source_files_properties(base/convert.cc image/pixels.cc image/resample.cc
                            kernels/elementwise/chain.cc ops/array/scatter.cc
                            PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-O3>)
set_source_files_properties(runtime/model.cc PROPERTIES COMPILE_DEFINITIONS
                                                        VIVACE_VERSION="${PROJECT_VERSION}")

if(VIVACE_SANITIZE)
  # RapidJSON adds to a null pointer to find that its stack is empty.
  set_source_files_properties(formats/json_parser.cc PROPERTIES COMPILE_OPTIONS
                                                                -fno-sanitize=pointer-overflow)
  # Such a build seldom finds its objects in ccache, and half its time goes to these headers.
  target_precompile_headers(vivace_engine PRIVATE <algorithm> <cmath> <functional> <map> <memory>
                            <optional> <set> <span> <string> <unordered_map> <vector> <fmt/core.h>)
endif()
