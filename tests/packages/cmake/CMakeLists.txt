cmake_minimum_required(VERSION 3.20)
project(user CXX)

find_package(vivace REQUIRED)
add_executable(user user.cc)
target_link_libraries(user PRIVATE vivace::vivace)
