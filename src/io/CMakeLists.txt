add_library(sbd_io STATIC)
add_library(sbd::io ALIAS sbd_io)
set_target_properties(sbd_io PROPERTIES EXPORT_NAME io)

sbd_add_sources(sbd_io CXX fcidump
  fcidump/fcidump.cpp
  fcidump/index_scheme.cpp
  fcidump/integral_table.cpp
  fcidump/listing.cpp
  fcidump/namelist.cpp
  fcidump/orbital_files.cpp
  problem.cpp
)
sbd_add_sources(sbd_io CXX text
  text/bit_rows.cpp
  text/determinants.cpp
  text/record_file.cpp
  text/samples.cpp
  text/shot_census.cpp
  text/shot_spelling.cpp
  text/shots_json.cpp
  text/shots_text.cpp
  text/strings.cpp
  text/text_file.cpp
  text/text_stream.cpp
)
sbd_add_sources(sbd_io CXX outputs
  hdf5/hdf5_file.cpp
  hdf5/state_file.cpp
  output/destination.cpp
  output/output_file.cpp
  sbd/carryover_files.cpp
  sbd/file_series.cpp
  sbd/interleaved_list.cpp
  sbd/interleaved_signs.cpp
  sbd/matrix_dump.cpp
  sbd/prefect_files.cpp
  sbd/rdm_files.cpp
  sbd/sbd_checkpoint_reader.cpp
  sbd/sbd_checkpoint_writer.cpp
)

find_package(HDF5 1.10.7 REQUIRED COMPONENTS C)
target_include_directories(sbd_io PRIVATE ${SBD_PRIVATE_INCLUDES})
target_link_libraries(sbd_io PUBLIC sbd::sbd)
target_link_libraries(sbd_io PRIVATE
  OpenMP::OpenMP_CXX ZLIB::ZLIB LibLZMA::LibLZMA HDF5::HDF5 fmt::fmt $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>
)
