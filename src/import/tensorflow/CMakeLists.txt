set(generated ${PROJECT_BINARY_DIR}/generated/import/tensorflow)
add_custom_command(
  OUTPUT ${generated}/tokenizers_generated.h
  COMMAND ${flatc_PROGRAM} --cpp -o ${generated} tokenizers.fbs
  DEPENDS tokenizers.fbs
  WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
add_custom_target(tokenizers_schema DEPENDS ${generated}/tokenizers_generated.h)
add_dependencies(vivace_engine tokenizers_schema)
