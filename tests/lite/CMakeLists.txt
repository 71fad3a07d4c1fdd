# These are C programs, which know nothing of vivace but libtensorflowlite_c.
enable_language(C)

add_executable(lite_c_test c_api_test.c)
target_link_libraries(lite_c_test PRIVATE tensorflowlite_c)
add_test(NAME lite COMMAND lite_c_test WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}/tests/fixtures/tflite)

add_executable(lite_old_header_test old_header_test.c)
target_compile_options(lite_old_header_test PRIVATE -fstack-protector-all)
target_link_libraries(lite_old_header_test PRIVATE tensorflowlite_c)
add_test(NAME lite_old_header COMMAND lite_old_header_test)

add_executable(detect ${PROJECT_SOURCE_DIR}/examples/tflite/detect.c)
target_link_libraries(detect PRIVATE tensorflowlite_c)

add_test(NAME lite_exports COMMAND sh -c "! ${CMAKE_NM} -D --defined-only $0 | grep -v ' TfLite'"
                                   $<TARGET_FILE:tensorflowlite_c>)
