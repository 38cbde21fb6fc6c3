find_package(GTest CONFIG REQUIRED)

# Lets Open MPI start more ranks than there are cores, also in a container, with one thread each.
set(SBD_MPI_TEST_ENVIRONMENT
  OMP_NUM_THREADS=1 OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMPI_MCA_mpi_yield_when_idle=1
  OMPI_MCA_rmaps_base_oversubscribe=1 PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe
)

# Tests only call the libraries, so they need no optimization, and one translation unit reads GoogleTest only once.
function(sbd_compile_quickly target)
  target_compile_options(${target} PRIVATE -O0)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
endfunction()

add_subdirectory(support)
add_subdirectory(io)
add_subdirectory(solver)
