if(NOT CMAKE_SYSTEM_NAME STREQUAL "Linux")
  message(FATAL_ERROR "vivace runs on Linux only, for now.")
endif()
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")

# Contraction is off so that a result never depends on where the compiler chose to fuse a multiply
# and an add. Kernels ask for fused instructions by name. Elements are moved as integers of their
# size, which strict aliasing would forbid.
add_compile_options(-Wall -Wextra -Wno-missing-field-initializers -ffp-contract=off -fno-math-errno
                    -fno-strict-aliasing -fno-semantic-interposition)
if(VIVACE_WERROR)
  add_compile_options(-Werror)
endif()
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  # GCC 12 reports overlaps that cannot happen in std::string's operator+.
  add_compile_options(-Wno-restrict)
endif()

if(VIVACE_EXACT_MEMORY)
  add_compile_definitions(VIVACE_EXACT_MEMORY)
endif()
if(VIVACE_SANITIZE)
  set(CMAKE_CXX_FLAGS_RELEASE "-O1 -DNDEBUG -D_GLIBCXX_ASSERTIONS")
  add_compile_options(-fsanitize=${VIVACE_SANITIZE} -fno-sanitize-recover=all
                      -fno-omit-frame-pointer $<IF:$<CXX_COMPILER_ID:GNU>,-g1,-gline-tables-only>)
  add_link_options(-fsanitize=${VIVACE_SANITIZE})
  if(CMAKE_CXX_COMPILER_ID STREQUAL "Clang" AND VIVACE_SANITIZE STREQUAL "thread")
    # Its library has an operator new, and so has the test that counts allocations.
    add_link_options(LINKER:--allow-multiple-definition)
  elseif(CMAKE_CXX_COMPILER_ID STREQUAL "Clang")
    # Shared libraries and Python need the sanitizers' own library to be a shared one.
    execute_process(COMMAND ${CMAKE_CXX_COMPILER} --print-runtime-dir
                    OUTPUT_VARIABLE runtime_folder OUTPUT_STRIP_TRAILING_WHITESPACE)
    add_link_options(-shared-libsan LINKER:-rpath,${runtime_folder})
  endif()
endif()

find_program(CCACHE ccache)
if(CCACHE AND NOT CMAKE_CXX_COMPILER_LAUNCHER)
  set(CMAKE_CXX_COMPILER_LAUNCHER ${CCACHE})
endif()
