# These are the server's alone, so they are not in cmake/dependencies.cmake. `make server` installs
# the packages that are named here.
vivace_dependency(beast HEADER boost/beast/http.hpp PACKAGE libboost1.81-dev)
vivace_dependency(grpcpp HEADER grpcpp/grpcpp.h LIBRARY grpc++ PACKAGE libgrpc++-dev)
vivace_dependency(grpc HEADER grpc/grpc.h LIBRARY grpc PACKAGE libgrpc-dev)
vivace_dependency(gpr HEADER grpc/grpc.h LIBRARY gpr PACKAGE libgrpc-dev)
vivace_dependency(absl HEADER absl/base/config.h LIBRARY absl_synchronization PACKAGE libabsl-dev)
vivace_dependency(well_known_protos HEADER google/protobuf/any.proto PACKAGE libprotobuf-dev)
vivace_dependency(curl HEADER curl/curl.h LIBRARY curl PACKAGE libcurl4-openssl-dev)
vivace_dependency(crypto HEADER openssl/evp.h LIBRARY crypto PACKAGE libssl-dev)
vivace_dependency(pugixml HEADER pugixml.hpp LIBRARY pugixml PACKAGE libpugixml-dev)
vivace_program(protoc PACKAGE protobuf-compiler)
list(APPEND CMAKE_INCLUDE_PATH /usr/share/grpc-proto)
vivace_dependency(grpc_protos HEADER grpc/health/v1/health.proto PACKAGE grpc-proto)
vivace_check_dependencies()

# What reflection tells of the services, as the bytes of an array to #include.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS rpc/protos/serving.proto
                                                               rpc/protos/tensors.proto)
execute_process(
  COMMAND ${protoc_PROGRAM} --include_imports -o ${CMAKE_CURRENT_BINARY_DIR}/descriptors.pb
          -I ${CMAKE_CURRENT_SOURCE_DIR}/rpc/protos -I ${well_known_protos_INCLUDE_DIR}
          -I ${grpc_protos_INCLUDE_DIR} serving.proto grpc/health/v1/health.proto
          grpc/reflection/v1/reflection.proto grpc/reflection/v1alpha/reflection.proto
  COMMAND_ERROR_IS_FATAL ANY)
file(READ ${CMAKE_CURRENT_BINARY_DIR}/descriptors.pb descriptors HEX)
string(REGEX REPLACE ".." "0x\\0," descriptors ${descriptors})
file(CONFIGURE OUTPUT descriptors.inc CONTENT "${descriptors}\n")

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cc)
set(transports main.cc rest/http.cc rpc/server.cc)
list(TRANSFORM transports PREPEND ${CMAKE_CURRENT_SOURCE_DIR}/)
list(REMOVE_ITEM sources ${transports})

# All that listens on no socket, which the fuzzer links too.
add_library(server_core STATIC ${sources})
target_include_directories(server_core PUBLIC ${PROJECT_SOURCE_DIR}/apps
                                       PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(server_core PUBLIC vivace_engine deps::protozero
                                  PRIVATE deps::beast deps::curl deps::crypto deps::pugixml)

add_executable(vivace-server ${transports})
target_link_libraries(vivace-server PRIVATE server_core deps::beast deps::grpcpp deps::grpc deps::gpr
                                            deps::absl)
set_target_properties(vivace-server PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

add_dependencies(installed vivace-server)
install(TARGETS vivace-server RUNTIME DESTINATION bin)
