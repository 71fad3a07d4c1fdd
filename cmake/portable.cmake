# The toolchain of `make dist`: what it builds runs on any Linux with glibc 2.28 or later.
# The compiler, glibc and the picture libraries are conda-forge's, and the rest is Debian's.

set(VIVACE_PORTABLE ON)
cmake_path(SET conda NORMALIZE ${CMAKE_CURRENT_LIST_DIR}/../build/toolchain)
set(debian /usr/lib/${CMAKE_HOST_SYSTEM_PROCESSOR}-linux-gnu)

set(CMAKE_C_COMPILER ${conda}/bin/${CMAKE_HOST_SYSTEM_PROCESSOR}-conda-linux-gnu-gcc)
set(CMAKE_CXX_COMPILER ${conda}/bin/${CMAKE_HOST_SYSTEM_PROCESSOR}-conda-linux-gnu-g++)
# The system's headers come last, so that those of the older glibc hide its own.
set(CMAKE_CXX_FLAGS_INIT "-isystem ${conda}/include -idirafter /usr/include")
foreach(kind EXE SHARED MODULE)
  set(CMAKE_${kind}_LINKER_FLAGS_INIT "-s -static-libstdc++ -Wl,--gc-sections")
endforeach()

set(deflate_LIBRARY ${debian}/libdeflate.a)
set(farmhash_LIBRARY ${debian}/libfarmhash.a)
set(utf8proc_LIBRARY ${debian}/libutf8proc.a)
set(webp_LIBRARY ${debian}/libwebp.a)
set(webpdemux_LIBRARY ${debian}/libwebpdemux.a)
set(jpeg_LIBRARY ${conda}/lib/libjpeg.a)
set(png_LIBRARY ${conda}/lib/libpng16.a ${conda}/lib/libz.a)
# Neither has an archive of RE2 that a shared library can hold, so libraries carry it beside them.
# The program must not, or auditwheel would start it through Python.
set(is_program $<STREQUAL:$<TARGET_PROPERTY:TYPE>,EXECUTABLE>)
set(re2_LIBRARY $<IF:${is_program},${debian}/libre2.a,${conda}/lib/libre2.so>)

set(sentencepiece_INCLUDE_DIR ${conda}/../sentencepiece/src CACHE PATH "")
set(sentencepiece_LIBRARY ${conda}/../sentencepiece/build/src/libsentencepiece.a)

# The server's wheel carries these beside it, with the C++ library that they were built for.
cmake_path(SET server NORMALIZE ${conda}/../server-libraries)
foreach(name grpcpp grpc gpr absl curl crypto pugixml)
  set(${name}_INCLUDE_DIR ${server}/include CACHE PATH "")
  set(${name}_LIBRARY ${server}/lib/lib${name}.so)
endforeach()
set(absl_LIBRARY ${server}/lib/libabsl_synchronization.so)
# gRPC has another RE2, which must not bind to ours.
set(grpcpp_LIBRARY ${server}/lib/libgrpc++.so ${server}/lib/libstdc++.so -Wl,--exclude-libs,ALL)
