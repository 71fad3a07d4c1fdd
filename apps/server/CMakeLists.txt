# These are the server's alone, so they are not in cmake/dependencies.cmake. `make server` installs
# the packages that are named here.
vivace_dependency(beast HEADER boost/beast/http.hpp PACKAGE libboost1.81-dev)
vivace_dependency(grpcpp HEADER grpcpp/grpcpp.h LIBRARY grpc++ PACKAGE libgrpc++-dev)
vivace_dependency(grpc HEADER grpc/grpc.h LIBRARY grpc PACKAGE libgrpc-dev)
vivace_dependency(gpr HEADER grpc/grpc.h LIBRARY gpr PACKAGE libgrpc-dev)
vivace_dependency(absl HEADER absl/base/config.h LIBRARY absl_synchronization PACKAGE libabsl-dev)
vivace_check_dependencies()

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cc)
set(transports main.cc rest/http.cc rpc/server.cc)
list(TRANSFORM transports PREPEND ${CMAKE_CURRENT_SOURCE_DIR}/)
list(REMOVE_ITEM sources ${transports})

# All that needs no socket, which the fuzzer links too.
add_library(server_core STATIC ${sources})
target_include_directories(server_core PUBLIC ${PROJECT_SOURCE_DIR}/apps)
target_link_libraries(server_core PUBLIC vivace_engine deps::protozero)

add_executable(vivace-server ${transports})
target_link_libraries(vivace-server PRIVATE server_core deps::beast deps::grpcpp deps::grpc deps::gpr
                                            deps::absl)
set_target_properties(vivace-server PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

add_dependencies(installed vivace-server)
install(TARGETS vivace-server RUNTIME DESTINATION bin)
