# Finds the system libraries. Each becomes a target deps::NAME, and all that are missing are
# reported together, with the command that installs them.

set(missing_packages "")

function(vivace_dependency name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "HEADER;LIBRARY;PACKAGE" "")
  add_library(deps::${name} INTERFACE IMPORTED GLOBAL)
  find_path(${name}_INCLUDE_DIR ${arg_HEADER})
  if(arg_LIBRARY AND NOT ${name}_LIBRARY)
    find_library(${name}_LIBRARY ${arg_LIBRARY})
  endif()
  if(NOT ${name}_INCLUDE_DIR OR (arg_LIBRARY AND NOT ${name}_LIBRARY))
    set(missing_packages ${missing_packages} ${arg_PACKAGE} PARENT_SCOPE)
    return()
  endif()
  target_include_directories(deps::${name} INTERFACE ${${name}_INCLUDE_DIR})
  if(arg_LIBRARY)
    target_link_libraries(deps::${name} INTERFACE ${${name}_LIBRARY})
  endif()
endfunction()

# Sets NAME_PROGRAM to a tool that the build runs.
function(vivace_program name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "PACKAGE" "")
  find_program(${name}_PROGRAM ${name})
  if(NOT ${name}_PROGRAM)
    set(missing_packages ${missing_packages} ${arg_PACKAGE} PARENT_SCOPE)
  endif()
endfunction()

function(vivace_check_dependencies)
  if(missing_packages)
    list(REMOVE_DUPLICATES missing_packages)
    list(JOIN missing_packages " " names)
    message(FATAL_ERROR "vivace needs libraries that are not installed. On Debian or Ubuntu, run:\n"
                        "  sudo apt-get install ${names}\n")
  endif()
endfunction()

# Clang names one of fmt's functions otherwise than GCC, which built the system's library.
if(VIVACE_PORTABLE OR CMAKE_CXX_COMPILER_ID STREQUAL "Clang")
  add_library(fmt_functions STATIC cmake/fmt_functions.cc)
  set(fmt_LIBRARY fmt_functions)
endif()
vivace_dependency(fmt HEADER fmt/core.h LIBRARY fmt PACKAGE libfmt-dev)
# Headers only: linking libhwy would add milliseconds to every start.
vivace_dependency(highway HEADER hwy/highway.h PACKAGE libhwy-dev)
vivace_dependency(rapidjson HEADER rapidjson/reader.h PACKAGE rapidjson-dev)
vivace_dependency(deflate HEADER libdeflate.h LIBRARY deflate PACKAGE libdeflate-dev)
vivace_dependency(re2 HEADER re2/re2.h LIBRARY re2 PACKAGE libre2-dev)
vivace_dependency(farmhash HEADER farmhash.h LIBRARY farmhash PACKAGE libfarmhash-dev)
vivace_dependency(utf8proc HEADER utf8proc.h LIBRARY utf8proc PACKAGE libutf8proc-dev)
vivace_dependency(sentencepiece HEADER sentencepiece_processor.h LIBRARY sentencepiece
                  PACKAGE libsentencepiece-dev)
vivace_dependency(flatbuffers HEADER flatbuffers/flexbuffers.h PACKAGE libflatbuffers-dev)
# Headers only: this keeps them from calling into the library.
target_compile_definitions(deps::flatbuffers INTERFACE FLATBUFFERS_LOCALE_INDEPENDENT=0)
vivace_program(flatc PACKAGE flatbuffers-compiler)
vivace_dependency(protozero HEADER protozero/pbf_reader.hpp PACKAGE libprotozero-dev)
vivace_dependency(jpeg HEADER jpeglib.h LIBRARY jpeg PACKAGE libjpeg-dev)
vivace_dependency(png HEADER png.h LIBRARY png PACKAGE libpng-dev)
vivace_dependency(webp HEADER webp/decode.h LIBRARY webp PACKAGE libwebp-dev)
vivace_dependency(webpdemux HEADER webp/demux.h LIBRARY webpdemux PACKAGE libwebp-dev)
vivace_dependency(cli11 HEADER CLI/CLI.hpp PACKAGE libcli11-dev)
vivace_dependency(stb HEADER stb/stb_easy_font.h PACKAGE libstb-dev)
if(VIVACE_TESTS)
  vivace_dependency(gtest HEADER gtest/gtest.h LIBRARY gtest PACKAGE libgtest-dev)
  vivace_dependency(gmock HEADER gmock/gmock.h LIBRARY gmock PACKAGE libgmock-dev)
  vivace_dependency(gtest_main HEADER gtest/gtest.h LIBRARY gtest_main PACKAGE libgtest-dev)
endif()
if(VIVACE_BENCH)
  vivace_dependency(benchmark HEADER benchmark/benchmark.h LIBRARY benchmark
                    PACKAGE libbenchmark-dev)
endif()

vivace_check_dependencies()

find_package(Threads REQUIRED)
