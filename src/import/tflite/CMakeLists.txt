# flatc turns the two schemas into headers, which check a file and read it in place.
set(generated ${PROJECT_BINARY_DIR}/generated/import/tflite)
add_custom_command(
  OUTPUT ${generated}/model_generated.h ${generated}/operators_generated.h
  COMMAND ${flatc_PROGRAM} --cpp --scoped-enums -o ${generated} model.fbs operators.fbs
  DEPENDS model.fbs operators.fbs
  WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
add_custom_target(tflite_schema DEPENDS ${generated}/model_generated.h)
add_dependencies(vivace_engine tflite_schema)
target_include_directories(vivace_engine PRIVATE ${PROJECT_BINARY_DIR}/generated)
target_link_libraries(vivace_engine PRIVATE deps::flatbuffers)
