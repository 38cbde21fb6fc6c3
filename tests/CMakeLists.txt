find_package(GTest CONFIG REQUIRED)

# Lets Open MPI start more ranks than there are cores, also in a container, with one thread each.
set(SBD_MPI_TEST_ENVIRONMENT
  OMP_NUM_THREADS=1 OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMPI_MCA_mpi_yield_when_idle=1
  OMPI_MCA_rmaps_base_oversubscribe=1 PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe
)

# Lets a test reach below the public API.
function(sbd_use_private_headers target)
  target_include_directories(${target} PRIVATE ${SBD_PRIVATE_INCLUDES})
  target_link_libraries(${target} PRIVATE Eigen3::Eigen OpenMP::OpenMP_CXX)
  target_compile_definitions(${target} PRIVATE EIGEN_DONT_PARALLELIZE)
endfunction()

# Tests only call the libraries, so they need no optimization, and one translation unit reads GoogleTest only once.
function(sbd_compile_quickly target)
  target_compile_options(${target} PRIVATE -O0)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
endfunction()

add_subdirectory(support)
add_subdirectory(io)
add_subdirectory(search)
add_subdirectory(solver)

add_test(NAME install COMMAND ${CMAKE_COMMAND}
  -DSOURCE=${PROJECT_SOURCE_DIR} -DBUILD=${PROJECT_BINARY_DIR} -DGENERATOR=${CMAKE_GENERATOR}
  -DCOMPILER=${CMAKE_CXX_COMPILER} -DFLAGS=${CMAKE_CXX_FLAGS} -P ${CMAKE_CURRENT_SOURCE_DIR}/install_test.cmake
)

# The suites that pytest runs. They need the packages of requirements.txt.
if(SBD_BUILD_PYTHON AND SBD_BUILD_PROGRAMS)
  set(environment
    ${SBD_MPI_TEST_ENVIRONMENT} FASTSBD_BUILD_DIR=${PROJECT_BINARY_DIR} PYTHONPATH=${PROJECT_BINARY_DIR}/python
  )
  foreach(suite program python)
    add_test(NAME ${suite} COMMAND ${Python_EXECUTABLE} -m pytest -q ${CMAKE_CURRENT_SOURCE_DIR}/${suite})
    set_tests_properties(${suite} PROPERTIES ENVIRONMENT "${environment}")
  endforeach()
endif()
