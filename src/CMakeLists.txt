add_library(sbd STATIC
  basis/basis.cpp
  basis/string_list.cpp
  basis/wavefunction.cpp
  chemistry/integrals.cpp
  observables/carryover.cpp
  observables/energy_terms.cpp
  parallel/communicator.cpp
  parallel/grid.cpp
)
add_library(sbd::sbd ALIAS sbd)
target_compile_features(sbd PUBLIC cxx_std_20)
target_include_directories(sbd PUBLIC
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
  $<BUILD_INTERFACE:${PROJECT_BINARY_DIR}/include>
)
target_include_directories(sbd SYSTEM PRIVATE ${OpenBLAS_INCLUDE_DIRS})
target_link_libraries(sbd PRIVATE
  OpenMP::OpenMP_CXX ${OpenBLAS_LIBRARIES} $<BUILD_INTERFACE:Eigen3::Eigen> $<BUILD_INTERFACE:fmt::fmt-header-only>
)

if(SBD_USE_MPI)
  target_sources(sbd PRIVATE parallel/mpi.cpp)
  target_link_libraries(sbd PUBLIC MPI::MPI_CXX)
endif()
