add_executable(sbd_reader_tests
  determinants_test.cpp
  fcidump_test.cpp
  fcidump_writer.cpp
  helpers.cpp
  problem_test.cpp
  samples_test.cpp
  strings_test.cpp
)
target_link_libraries(sbd_reader_tests PRIVATE sbd::io sbd_test_support GTest::gtest_main ZLIB::ZLIB LibLZMA::LibLZMA)
target_compile_definitions(sbd_reader_tests PRIVATE SBD_EXAMPLES="${PROJECT_SOURCE_DIR}/examples")
sbd_compile_quickly(sbd_reader_tests)
add_test(NAME readers COMMAND sbd_reader_tests)
set_tests_properties(readers PROPERTIES ENVIRONMENT "OMP_NUM_THREADS=3;OMP_WAIT_POLICY=passive")

# The fuzz targets run in a build of their own (tests/fuzz/run.sh). Here they only compile, for the linters' sake too.
file(GLOB fuzz_sources CONFIGURE_DEPENDS ../fuzz/*.cpp)
add_library(sbd_fuzz_targets OBJECT EXCLUDE_FROM_ALL ${fuzz_sources})
target_include_directories(sbd_fuzz_targets PRIVATE .. ${SBD_PRIVATE_INCLUDES})
target_link_libraries(sbd_fuzz_targets PRIVATE sbd::io fmt::fmt)

add_subdirectory(outputs)
