add_library(sbd_test_support STATIC problems.cpp reference.cpp)
target_include_directories(sbd_test_support PUBLIC ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(sbd_test_support PUBLIC sbd::sbd PRIVATE ${OpenBLAS_LIBRARIES})

add_executable(sbd_reference_tests reference_test.cpp)
target_link_libraries(sbd_reference_tests PRIVATE sbd_test_support GTest::gtest_main)
sbd_compile_quickly(sbd_reference_tests)
add_test(NAME reference COMMAND sbd_reference_tests)
