find_package(Python 3.10 COMPONENTS Interpreter Development.Module NumPy)
if(Python_FOUND)
  execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
                  OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
  find_package(nanobind CONFIG)
endif()
if(NOT nanobind_FOUND)
  message(FATAL_ERROR "The Python extension needs Python's headers, NumPy and nanobind. Run:\n"
                      "  sudo apt-get install python3-dev && pip install numpy nanobind\n")
endif()

file(GLOB sources CONFIGURE_DEPENDS src/*.cc)
nanobind_add_module(_core NB_STATIC NB_SUPPRESS_WARNINGS NOMINSIZE NOSTRIP ${sources})
target_link_libraries(_core PRIVATE vivace_engine Python::NumPy)
target_link_options(_core PRIVATE LINKER:--exclude-libs,ALL)

if(SKBUILD)
  install(TARGETS _core DESTINATION vivace COMPONENT wheel)
  if(VIVACE_PORTABLE)
    install(FILES ${PROJECT_BINARY_DIR}/NOTICES.txt DESTINATION ${SKBUILD_METADATA_DIR}/licenses
            COMPONENT wheel)
  endif()
else()
  # A package that works where it is built: put BUILD/python on PYTHONPATH.
  set(package ${PROJECT_BINARY_DIR}/python/vivace)
  set_target_properties(_core PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${package})
  file(MAKE_DIRECTORY ${package})
  file(GLOB files CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/vivace vivace/*.py* vivace/_trace)
  foreach(name IN LISTS files)
    file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/vivace/${name} ${package}/${name} SYMBOLIC)
  endforeach()
endif()
