# A project of its own, which uses an installed FastSBD:
#   cmake -S examples/cpp -B build-example -DCMAKE_PREFIX_PATH=PREFIX && cmake --build build-example
cmake_minimum_required(VERSION 3.22)
project(LowestStates LANGUAGES CXX)

find_package(FastSBD 0.1 REQUIRED)

add_executable(lowest_states lowest_states.cpp)
target_link_libraries(lowest_states PRIVATE sbd::sbd sbd::io)

add_executable(hubbard_chain hubbard_chain.cpp)
target_link_libraries(hubbard_chain PRIVATE sbd::sbd)
