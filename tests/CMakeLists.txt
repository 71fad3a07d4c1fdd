# Tests are compiled without optimisation: their time goes to the compiler, not to running.
add_compile_options(-O0)
if(VIVACE_SANITIZE MATCHES "fuzzer")
  add_compile_options(-fno-sanitize=fuzzer-no-link)
endif()

file(GLOB support_sources CONFIGURE_DEPENDS support/*.cc)
add_library(test_support STATIC ${support_sources})
target_include_directories(test_support PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(test_support PUBLIC vivace_engine deps::gmock deps::gtest_main deps::gtest)

# One program for each folder of src/ that has tests, such as ops_test.
file(GLOB folders CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */)
foreach(folder IN LISTS folders)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*_test.cc)
  if(sources)
    add_executable(${folder}_test ${sources})
    target_link_libraries(${folder}_test PRIVATE test_support)
    add_test(NAME ${folder} COMMAND ${folder}_test --gtest_brief=1
             WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
  endif()
endforeach()

# It counts allocations with an operator new of its own, which AddressSanitizer takes for malloc.
set_tests_properties(runtime PROPERTIES ENVIRONMENT ASAN_OPTIONS=alloc_dealloc_mismatch=0)

add_subdirectory(fuzz)
add_subdirectory(lite)

if(TARGET vivace)
  enable_language(C)
  add_executable(abi_test c/abi_test.c)
  target_link_libraries(abi_test PRIVATE vivace m)
  add_test(NAME c COMMAND abi_test WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
  add_test(NAME exported_symbols
           COMMAND c/exported_symbols.sh $<TARGET_FILE:vivace> c/exported_symbols.txt
           WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
endif()
