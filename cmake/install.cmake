# libvivace.so, with its headers and the files that CMake and pkg-config find it by.

include(CMakePackageConfigHelpers)

# It is the engine, less what nothing marked VIVACE_API needs. CMake wants a source file all the same.
file(CONFIGURE OUTPUT libvivace.cc CONTENT "")
add_library(vivace SHARED ${PROJECT_BINARY_DIR}/libvivace.cc)
target_link_libraries(vivace PRIVATE $<LINK_LIBRARY:WHOLE_ARCHIVE,vivace_engine>)
target_link_options(vivace PRIVATE LINKER:--gc-sections LINKER:--no-undefined
                    LINKER:--version-script=${PROJECT_SOURCE_DIR}/cmake/libvivace.map)
target_include_directories(vivace INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
                                            $<INSTALL_INTERFACE:include>)
target_compile_features(vivace INTERFACE cxx_std_20)
set_target_properties(vivace PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION 0)
add_library(vivace::vivace ALIAS vivace)
add_dependencies(installed vivace)

install(TARGETS vivace EXPORT vivace LIBRARY DESTINATION lib)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/include/vivace DESTINATION include)
install(EXPORT vivace NAMESPACE vivace:: FILE vivace-config.cmake DESTINATION lib/cmake/vivace)
write_basic_package_version_file(vivace-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${PROJECT_BINARY_DIR}/vivace-config-version.cmake DESTINATION lib/cmake/vivace)

file(CONFIGURE OUTPUT vivace.pc @ONLY CONTENT [[
prefix=${pcfiledir}/../..
Name: vivace
Description: Runs trained TensorFlow and Keras models on CPUs
Version: @PROJECT_VERSION@
Cflags: -I${prefix}/include
Libs: -L${prefix}/lib -lvivace
]])
install(FILES ${PROJECT_BINARY_DIR}/vivace.pc DESTINATION lib/pkgconfig)
