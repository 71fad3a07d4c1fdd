# Files that the program carries, each as a string literal to #include.
foreach(name export.py peer/peer.py timing/report.css)
  file(READ ${name} text)
  file(CONFIGURE OUTPUT ${name}.inc @ONLY CONTENT "R\"embedded(@text@)embedded\"\n")
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${name})
endforeach()

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cc)
add_executable(vivace_cli ${sources})
set_target_properties(vivace_cli PROPERTIES OUTPUT_NAME vivace
                                            RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
target_include_directories(vivace_cli PRIVATE . ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(vivace_cli PRIVATE vivace_engine deps::cli11 deps::stb)
# The time goes to the engine, and this code compiles in half the time with less optimisation.
target_compile_options(vivace_cli PRIVATE $<$<CONFIG:Release>:-O1>)
set_source_files_properties(main.cc PROPERTIES COMPILE_OPTIONS -O0)

add_dependencies(installed vivace_cli)
install(TARGETS vivace_cli DESTINATION bin)
if(SKBUILD)
  install(TARGETS vivace_cli DESTINATION ${SKBUILD_SCRIPTS_DIR} COMPONENT wheel)
endif()
