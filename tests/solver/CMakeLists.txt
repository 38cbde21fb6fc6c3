add_executable(sbd_solver_tests
  determinant_list_test.cpp
  energy_test.cpp
  engines_test.cpp
  graphs_test.cpp
  growth_test.cpp
  growth_variants_test.cpp
  harness.cpp
  heat_bath_test.cpp
  lean_test.cpp
  lowest_state_test.cpp
  main.cpp
  observables_test.cpp
  pt2_test.cpp
  ranks_test.cpp
  resources_test.cpp
  restart_test.cpp
  sharding_test.cpp
  solver_test.cpp
  states_test.cpp
  stopping_test.cpp
  symmetry_test.cpp
  units_test.cpp
)
target_link_libraries(sbd_solver_tests PRIVATE sbd_test_support GTest::gtest ${CMAKE_DL_LIBS})
sbd_use_private_headers(sbd_solver_tests)
sbd_compile_quickly(sbd_solver_tests)

# Threads that spin while they wait make it ten times slower on a busy machine.
add_test(NAME solver COMMAND sbd_solver_tests)
set_tests_properties(solver PROPERTIES TIMEOUT 600 PROCESSORS 2 ENVIRONMENT "OMP_NUM_THREADS=2;OMP_WAIT_POLICY=passive")

if(SBD_USE_MPI)
  foreach(ranks 1 2 3 4 6)
    add_test(NAME solver_on_${ranks}_ranks
      COMMAND ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} ${ranks} ${MPIEXEC_PREFLAGS} $<TARGET_FILE:sbd_solver_tests>
    )
    set_tests_properties(solver_on_${ranks}_ranks PROPERTIES
      TIMEOUT 600 PROCESSORS ${ranks} LABELS mpi ENVIRONMENT "${SBD_MPI_TEST_ENVIRONMENT}"
    )
  endforeach()
  # One rank otherwise repeats the run without mpirun.
  set_property(TEST solver_on_1_ranks APPEND PROPERTY ENVIRONMENT GTEST_FILTER=*Ranks*)
endif()
