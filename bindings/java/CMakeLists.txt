# Only the headers are needed. FindJNI also wants libraries that a headless JDK lacks.
find_program(JAVAC javac HINTS $ENV{JAVA_HOME}/bin)
file(REAL_PATH "${JAVAC}" javac)
cmake_path(GET javac PARENT_PATH tools)
find_path(JNI_INCLUDE_DIR jni.h HINTS ${tools}/../include)
if(NOT JNI_INCLUDE_DIR)
  message(FATAL_ERROR "The Java binding needs a JDK. On Debian or Ubuntu, run:\n"
                      "  sudo apt-get install default-jdk-headless maven\n")
endif()

# Maven puts this folder into the jar.
add_library(vivace_jni MODULE src/main/cpp/jni.cc)
set_target_properties(vivace_jni PROPERTIES LIBRARY_OUTPUT_DIRECTORY
  ${PROJECT_BINARY_DIR}/java/resources/dev/vivace/linux-${CMAKE_SYSTEM_PROCESSOR})
target_include_directories(vivace_jni SYSTEM PRIVATE ${JNI_INCLUDE_DIR} ${JNI_INCLUDE_DIR}/linux)
target_link_libraries(vivace_jni PRIVATE vivace_engine)
target_link_options(vivace_jni PRIVATE LINKER:--exclude-libs,ALL LINKER:--gc-sections)
