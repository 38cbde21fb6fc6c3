find_package(ZLIB REQUIRED)
find_package(LibLZMA REQUIRED)
find_package(nlohmann_json CONFIG REQUIRED)

add_library(sbd_io STATIC
  determinants.cpp
  fcidump/fcidump.cpp
  fcidump/integral_table.cpp
  fcidump/layout.cpp
  fcidump/listing.cpp
  fcidump/namelist.cpp
  input/bit_rows.cpp
  input/record_file.cpp
  input/shots_json.cpp
  input/shots_text.cpp
  input/text_file.cpp
  input/text_stream.cpp
  problem.cpp
  samples.cpp
  strings.cpp
)
add_library(sbd::io ALIAS sbd_io)
set_target_properties(sbd_io PROPERTIES EXPORT_NAME io)
target_include_directories(sbd_io PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(sbd_io PUBLIC sbd::sbd)
target_link_libraries(sbd_io PRIVATE
  OpenMP::OpenMP_CXX ZLIB::ZLIB LibLZMA::LibLZMA
  $<BUILD_INTERFACE:fmt::fmt-header-only> $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>
)
