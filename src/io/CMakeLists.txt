add_library(sbd_io STATIC
  determinants.cpp
  fcidump/fcidump.cpp
  fcidump/integral_table.cpp
  fcidump/layout.cpp
  fcidump/listing.cpp
  fcidump/namelist.cpp
  input/bit_rows.cpp
  input/record_file.cpp
  input/shot_census.cpp
  input/shot_spelling.cpp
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

# The output formats.
find_package(HDF5 1.10.7 REQUIRED COMPONENTS C)
target_sources(sbd_io PRIVATE
  carryover_files.cpp
  destination.cpp
  file_series.cpp
  hdf5_file.cpp
  interleaved_list.cpp
  interleaved_signs.cpp
  matrix_dump.cpp
  output_file.cpp
  prefect_files.cpp
  rdm_files.cpp
  sbd_checkpoint_reader.cpp
  sbd_checkpoint_writer.cpp
  state_file.cpp
)
target_link_libraries(sbd_io PRIVATE HDF5::HDF5)
