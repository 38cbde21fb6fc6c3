cmake_minimum_required(VERSION 3.22)
project(FastSBD VERSION 0.1.0 LANGUAGES C CXX)

option(SBD_BUILD_PROGRAMS "Build the programs and the C++ example" ${PROJECT_IS_TOP_LEVEL})
option(SBD_BUILD_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})

if(NOT DEFINED ENV{CUDAARCHS})
  set(CMAKE_CUDA_ARCHITECTURES "75;80;90" CACHE STRING "GPU generations to compile for")
endif()
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CUDA_STANDARD 20)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON)  # Installed programs keep the OpenBLAS and CUDA that they were linked to.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:-Wall;-Wextra>")

include(cmake/Dependencies.cmake)
include(cmake/BuildFlags.cmake)

add_subdirectory(src)
add_subdirectory(src/io)
if(SBD_BUILD_PROGRAMS)
  add_subdirectory(apps)
endif()

include(cmake/Install.cmake)

if(SBD_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
