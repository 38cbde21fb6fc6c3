add_executable(sbd_output_tests carryover_test.cpp output_file_test.cpp saved_state_test.cpp)
target_link_libraries(sbd_output_tests PRIVATE sbd::io sbd_test_support GTest::gtest_main)
sbd_compile_quickly(sbd_output_tests)
add_test(NAME outputs COMMAND sbd_output_tests)
