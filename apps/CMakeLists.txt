# No time is spent in these sources, and CLI11 and nlohmann-json take twice as long to compile with full optimization.
add_compile_options($<$<CONFIG:Release>:-O1>)

add_library(sbd_program STATIC)
sbd_add_sources(sbd_program CXX common
  common/attempts.cpp
  common/console.cpp
  common/file_checks.cpp
  common/json_output.cpp
  common/launch.cpp
  common/plan_report.cpp
  common/progress_line.cpp
  common/shared_problem.cpp
  common/solver_flags.cpp
)
# Nothing calls it, so the linker would not take it from a library.
target_sources(sbd_program INTERFACE common/default_binding.cpp)
target_include_directories(sbd_program PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(sbd_program PUBLIC sbd::io CLI11::CLI11 fmt::fmt nlohmann_json::nlohmann_json OpenMP::OpenMP_CXX)

add_executable(fastsbd)
sbd_add_sources(fastsbd CXX fastsbd
  fastsbd/carryover.cpp
  fastsbd/command_line.cpp
  fastsbd/growth.cpp
  fastsbd/json_report.cpp
  fastsbd/main.cpp
  fastsbd/output_checks.cpp
  fastsbd/outputs.cpp
  fastsbd/sbd_lines.cpp
  fastsbd/start_states.cpp
  fastsbd/verdict.cpp
)
target_link_libraries(fastsbd PRIVATE sbd_program)

add_executable(fastsbd-bench)
sbd_add_sources(fastsbd-bench CXX bench bench/case_table.cpp bench/main.cpp bench/measure.cpp bench/report.cpp)
target_link_libraries(fastsbd-bench PRIVATE sbd_program)

install(TARGETS fastsbd fastsbd-bench)
