# These hold kernels for both back ends (see linalg/kernels.h), so nvcc compiles them in a build with CUDA.
set(portable_sources
  basis/list_layout.cpp
  basis/neighbours.cpp
  basis/tile_layout.cpp
  hamiltonian/diagonal.cpp
  hamiltonian/direct.cpp
  hamiltonian/fringe_densities.cpp
  hamiltonian/fringe_terms.cpp
  hamiltonian/list_subspace.cpp
  hamiltonian/panel_exchange.cpp
  hamiltonian/product_densities.cpp
  hamiltonian/spin_exchange.cpp
  hamiltonian/string_hamiltonian.cpp
  linalg/smallest.cpp
  linalg/vector_operations.cpp
  solver/correction.cpp
  solver/spin_penalty.cpp
)

add_library(sbd STATIC
  ${portable_sources}
  ${PROJECT_BINARY_DIR}/src/build_flags.cpp
  api/sbd.cpp
  api/session.cpp
  basis/basis.cpp
  basis/links.cpp
  basis/list_partition.cpp
  basis/partition.cpp
  basis/string_axis.cpp
  basis/string_list.cpp
  basis/wavefunction.cpp
  chemistry/density_sums.cpp
  chemistry/device_integrals.cpp
  chemistry/energy_scale.cpp
  chemistry/integrals.cpp
  chemistry/point_group.cpp
  chemistry/sorted_excitations.cpp
  core/phase.cpp
  hamiltonian/column_table.cpp
  hamiltonian/excitation_list.cpp
  hamiltonian/fringe.cpp
  hamiltonian/list_blueprint.cpp
  hamiltonian/opposite_spin.cpp
  hamiltonian/opposite_spin_cpu.cpp
  hamiltonian/panel_operator.cpp
  hamiltonian/product_blueprint.cpp
  hamiltonian/product_subspace.cpp
  hamiltonian/same_spin.cpp
  hamiltonian/shared_exchange.cpp
  linalg/cpu_device.cpp
  linalg/device.cpp
  linalg/memory_pool.cpp
  linalg/sparse.cpp
  linalg/team.cpp
  observables/carryover.cpp
  observables/energy_terms.cpp
  observables/measure.cpp
  parallel/communicator.cpp
  parallel/grid.cpp
  parallel/shared_memory.cpp
  selection/children.cpp
  selection/grow.cpp
  selection/heat_bath.cpp
  selection/lists.cpp
  selection/low_determinants.cpp
  selection/missing_energy.cpp
  selection/scout.cpp
  selection/selector.cpp
  selection/spin_partners.cpp
  solver/davidson.cpp
  solver/dense_eigen.cpp
  solver/eigenpair.cpp
  solver/hint.cpp
  solver/memory_plan.cpp
  solver/placement.cpp
  solver/screen.cpp
  solver/search.cpp
  solver/search_space.cpp
  solver/spin_search.cpp
  solver/supervisor.cpp
)
add_library(sbd::sbd ALIAS sbd)
target_compile_features(sbd PUBLIC cxx_std_20)
target_include_directories(sbd PUBLIC
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
  $<BUILD_INTERFACE:${PROJECT_BINARY_DIR}/include>
)
target_include_directories(sbd PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
target_include_directories(sbd SYSTEM PRIVATE ${OpenBLAS_INCLUDE_DIRS})
target_link_libraries(sbd PRIVATE
  OpenMP::OpenMP_CXX ${OpenBLAS_LIBRARIES} $<BUILD_INTERFACE:Eigen3::Eigen> $<BUILD_INTERFACE:fmt::fmt-header-only>
)
target_compile_definitions(sbd PRIVATE EIGEN_DONT_PARALLELIZE)

# Strings are counted and compared by population counts, which every x86-64 processor since 2008 has.
set(host_options $<$<CXX_COMPILER_ID:GNU,Clang>:-ffp-contract=fast>)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  list(APPEND host_options $<$<CXX_COMPILER_ID:GNU,Clang>:-mpopcnt>)
endif()
target_compile_options(sbd PRIVATE "$<$<COMPILE_LANGUAGE:CXX>:${host_options}>")

if(SBD_USE_MPI)
  target_sources(sbd PRIVATE parallel/mpi.cpp)
  target_link_libraries(sbd PUBLIC MPI::MPI_CXX)
endif()

if(SBD_USE_CUDA)
  target_sources(sbd PRIVATE
    gpu/context.cpp
    hamiltonian/opposite_spin_gpu.cu
    linalg/gpu_device.cpp
    linalg/gpu_small.cu
    linalg/gpu_sparse.cu
    linalg/gpu_vector_kernels.cu
    parallel/gpu_communicator.cpp
    solver/resident_step.cu
    solver/run_ahead.cpp
  )
  set_source_files_properties(${portable_sources} PROPERTIES LANGUAGE CUDA)
  list(APPEND host_options ${OpenMP_CXX_FLAGS})
  target_compile_options(sbd PRIVATE
    "$<$<COMPILE_LANGUAGE:CUDA>:--expt-relaxed-constexpr;-lineinfo;-Xcompiler=$<JOIN:${host_options},$<COMMA>>>"
    "$<$<AND:$<COMPILE_LANGUAGE:CUDA>,$<BOOL:${SBD_MAX_REGISTERS}>>:-maxrregcount=${SBD_MAX_REGISTERS}>"
  )
  set_target_properties(sbd PROPERTIES CUDA_RUNTIME_LIBRARY None)
  target_link_libraries(sbd PRIVATE CUDA::cudart_static ${CMAKE_DL_LIBS})
  get_filename_component(cublas_folder ${CUDA_cublas_LIBRARY} DIRECTORY)  # It is loaded at run time.
  target_include_directories(sbd SYSTEM PRIVATE $<TARGET_PROPERTY:CUDA::cublas,INTERFACE_INCLUDE_DIRECTORIES>)
  target_link_options(sbd INTERFACE $<HOST_LINK:LINKER:-rpath,${cublas_folder}>)
endif()

if(SBD_USE_NVTX)
  set_source_files_properties(core/phase.cpp PROPERTIES COMPILE_DEFINITIONS SBD_HAVE_NVTX)
endif()

if(SBD_USE_NCCL)
  target_sources(sbd PRIVATE parallel/nccl.cpp)
  target_include_directories(sbd SYSTEM PRIVATE ${NCCL_INCLUDE_DIR})
  target_link_libraries(sbd PRIVATE ${NCCL_LIBRARY})
endif()
