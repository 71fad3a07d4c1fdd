# libtensorflowlite_c.so. Its functions are not part of the engine, so that no other library of ours
# can clash with a TensorFlow Lite in the same process.
file(GLOB sources CONFIGURE_DEPENDS c/*.cc)
add_library(tensorflowlite_c SHARED ${sources})
target_link_libraries(tensorflowlite_c PRIVATE vivace_engine)
target_include_directories(tensorflowlite_c INTERFACE ${PROJECT_SOURCE_DIR}/include)
target_link_options(tensorflowlite_c PRIVATE LINKER:--gc-sections LINKER:--no-undefined
                    LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/c/exports.map)
set_target_properties(tensorflowlite_c PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

add_dependencies(installed tensorflowlite_c)
install(TARGETS tensorflowlite_c LIBRARY DESTINATION lib)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/include/tensorflow DESTINATION include)
