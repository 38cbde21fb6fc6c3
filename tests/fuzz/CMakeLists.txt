# A project of its own, so that only the readers are compiled with Clang's sanitizers. run.sh builds and runs it.
cmake_minimum_required(VERSION 3.25)
project(FastSBDFuzz LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 20)
find_package(fmt CONFIG REQUIRED)
find_package(nlohmann_json CONFIG REQUIRED)
find_package(ZLIB REQUIRED)
find_package(LibLZMA REQUIRED)
add_compile_options(-O1 -gline-tables-only -fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=all -D_GLIBCXX_ASSERTIONS)
add_link_options(-fsanitize=fuzzer,address,undefined)

set(root ${PROJECT_SOURCE_DIR}/../..)
file(GLOB parser_sources CONFIGURE_DEPENDS ${root}/src/io/fcidump/*.cpp ${root}/src/io/text/*.cpp)
list(FILTER parser_sources EXCLUDE REGEX orbital_files)  # A writer.
add_library(readers STATIC
  ${parser_sources}
  ${root}/src/models/electronic/integrals/integrals.cpp
  ${root}/src/space/basis.cpp
  ${root}/src/space/strings/string_list.cpp
)
target_include_directories(readers PUBLIC ${root}/include ${root}/src ${root}/tests)
target_link_libraries(readers PUBLIC fmt::fmt nlohmann_json::nlohmann_json ZLIB::ZLIB LibLZMA::LibLZMA)

foreach(target determinants fcidump samples strings text)
  add_executable(fuzz_${target} ${target}.cpp)
  target_link_libraries(fuzz_${target} PRIVATE readers)
endforeach()
