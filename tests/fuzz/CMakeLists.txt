add_library(fuzz_targets STATIC calls.cc exercise.cc mutators.cc seeds.cc string_inputs.cc
                                targets.cc ../support/temporary_folder.cc)
target_include_directories(fuzz_targets PUBLIC ..)
target_link_libraries(fuzz_targets PUBLIC vivace_engine PRIVATE deps::protozero)
if(TARGET server_core)
  target_sources(fuzz_targets PRIVATE listings.cc requests.cc)
  target_link_libraries(fuzz_targets PRIVATE server_core)
  set_source_files_properties(targets.cc PROPERTIES COMPILE_DEFINITIONS VIVACE_FUZZ_REQUESTS)
endif()

# Some archives of fixtures are compressed by LZMA, which vivace does not read.
set(unpacked ${CMAKE_CURRENT_BINARY_DIR}/unpacked)
foreach(name tensorflow/forests tensorflow/models tensorflow/ops tflite/ops keras/layers
             text/preprocessing_keras2 text/preprocessing_keras3)
  set(archive ${PROJECT_SOURCE_DIR}/tests/fixtures/${name}.zip)
  file(REMOVE_RECURSE ${unpacked}/${name})
  file(ARCHIVE_EXTRACT INPUT ${archive} DESTINATION ${unpacked}/${name})
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${archive})
endforeach()
set_source_files_properties(seeds.cc PROPERTIES COMPILE_DEFINITIONS VIVACE_UNPACKED="${unpacked}")

target_link_libraries(fuzz_test PRIVATE fuzz_targets)

if(VIVACE_SANITIZE MATCHES "fuzzer-no-link")
  add_executable(fuzzer fuzzer.cc)
  target_link_libraries(fuzzer PRIVATE fuzz_targets)
  target_link_options(fuzzer PRIVATE -fsanitize=fuzzer -static-libsan)
  target_compile_options(fuzz_targets PRIVATE -O1)
endif()
