add_library(sbd STATIC ${PROJECT_BINARY_DIR}/src/build_flags.cpp core/phase.cpp)
add_library(sbd::sbd ALIAS sbd)

# The sources that include device/kernels.h hold kernels for both back ends, so nvcc compiles them if there is CUDA.
add_library(sbd_kernels OBJECT)
target_sources(sbd PRIVATE $<TARGET_OBJECTS:sbd_kernels>)
if(SBD_USE_CUDA)
  set(kernels sbd_kernels CUDA)
else()
  set(kernels sbd_kernels CXX)
endif()

sbd_add_sources(sbd CXX parallel
  parallel/communicator.cpp
  parallel/places.cpp
  parallel/routes.cpp
  parallel/shared_memory.cpp
)
sbd_add_sources(sbd CXX device
  device/cpu_device.cpp
  device/device.cpp
  device/memory_pool.cpp
  device/site.cpp
  device/sparse.cpp
  device/team.cpp
)
sbd_add_sources(sbd CXX davidson
  davidson/davidson.cpp
  davidson/device_store.cpp
  davidson/device_store_blocks.cpp
  davidson/lean_store.cpp
  davidson/search_space.cpp
)
target_sources(sbd PRIVATE davidson/dense_eigen.cpp)  # Slow to compile, and seldom edited.
sbd_add_sources(sbd CXX search
  search/bench.cpp
  search/hint.cpp
  search/memory_plan.cpp
  search/screen.cpp
  search/search.cpp
  search/target_search.cpp
)
sbd_add_sources(${kernels} vector_kernels
  davidson/correction.cpp
  davidson/lean_kernels.cpp
  device/smallest.cpp
  device/vector_operations.cpp
  search/penalty.cpp
)

sbd_add_sources(sbd CXX space
  space/basis.cpp
  space/products/links.cpp
  space/products/panel_operator.cpp
  space/products/partition.cpp
  space/products/shared_exchange.cpp
  space/resident_wavefunction.cpp
  space/strings/string_axis.cpp
  space/strings/string_list.cpp
  space/wavefunction.cpp
)
sbd_add_sources(${kernels} space_kernels
  space/lists/keys.cpp
  space/lists/list_layout.cpp
  space/lists/list_partition.cpp
  space/lists/neighbours.cpp
  space/products/panel_exchange.cpp
  space/products/tile_layout.cpp
  space/projection.cpp
  space/strings/runs.cpp
  space/strings/string_numbers.cpp
)

sbd_add_sources(sbd CXX integrals
  models/electronic/integrals/device_integrals.cpp
  models/electronic/integrals/energy_scale.cpp
  models/electronic/integrals/integral_arrays.cpp
  models/electronic/integrals/integrals.cpp
  models/electronic/integrals/sorted_excitations.cpp
  models/electronic/integrals/symmetry.cpp
)
sbd_add_sources(sbd CXX products
  models/electronic/densities/density_sums.cpp
  models/electronic/direct/excitation_list.cpp
  models/electronic/factored/column_table.cpp
  models/electronic/factored/families_cpu.cpp
  models/electronic/factored/family_terms.cpp
  models/electronic/factored/opposite_spin.cpp
  models/electronic/factored/opposite_spin_cpu.cpp
  models/electronic/factored/same_spin.cpp
  models/electronic/fringe/fringe.cpp
)
sbd_add_sources(sbd CXX electronic
  models/electronic/measure.cpp
  models/electronic/model.cpp
  models/electronic/subspaces/list_blueprint.cpp
  models/electronic/subspaces/product_blueprint.cpp
  models/electronic/subspaces/product_subspace.cpp
  models/electronic/subspaces/same_spin_estimate.cpp
)
sbd_add_sources(${kernels} electronic_kernels
  models/electronic/densities/fringe_densities.cpp
  models/electronic/densities/product_densities.cpp
  models/electronic/factored/families.cpp
  models/electronic/factored/string_hamiltonian.cpp
  models/electronic/fringe/fringe_store.cpp
  models/electronic/fringe/fringe_terms.cpp
  models/electronic/subspaces/diagonal.cpp
  models/electronic/subspaces/list_subspace.cpp
  models/electronic/subspaces/spin_exchange.cpp
)
sbd_add_sources(${kernels} direct_kernels models/electronic/direct/direct.cpp)

sbd_add_sources(sbd CXX solver
  solver/callback_supervisor.cpp
  solver/planning.cpp
  solver/session.cpp
  solver/shared_integrals.cpp
  solver/validation.cpp
  solver/workplace.cpp
)
sbd_add_sources(sbd CXX methods
  api/sbd.cpp
  api/solver.cpp
  methods/carryover.cpp
  methods/energy_terms.cpp
  methods/orbitals/orbitals.cpp
)
sbd_add_sources(sbd CXX pt2
  methods/pt2/product_pt2.cpp
  methods/pt2/pt2.cpp
  methods/pt2/reach.cpp
  methods/pt2/second_order.cpp
  methods/pt2/strata.cpp
  methods/pt2/tile_sums.cpp
)
sbd_add_sources(sbd CXX selection
  methods/selection/best_keys.cpp
  methods/selection/children.cpp
  methods/selection/extrapolation.cpp
  methods/selection/grow.cpp
  methods/selection/grower.cpp
  methods/selection/heat_bath.cpp
  methods/selection/list_rule.cpp
  methods/selection/lists.cpp
  methods/selection/low_determinants.cpp
  methods/selection/missing_energy.cpp
  methods/selection/product_rule.cpp
  methods/selection/scout.cpp
  methods/selection/selector.cpp
  methods/selection/spin_partners.cpp
)
sbd_add_sources(${kernels} method_kernels
  methods/pt2/amplitude_blocks.cpp
  methods/pt2/list_pt2.cpp
  methods/pt2/outside_block.cpp
  methods/pt2/rows.cpp
  methods/selection/configurations.cpp
  methods/selection/needs.cpp
  methods/selection/parents.cpp
  methods/selection/scored_keys.cpp
  methods/selection/sweep.cpp
)

# Strings are counted and compared by population counts, which every x86-64 processor since 2008 has.
set(host_options $<$<CXX_COMPILER_ID:GNU,Clang>:-ffp-contract=fast>)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  list(APPEND host_options $<$<CXX_COMPILER_ID:GNU,Clang>:-mpopcnt>)
endif()
set(nvcc_host_options ${host_options} ${OpenMP_CXX_FLAGS})

foreach(target sbd sbd_kernels)
  target_compile_features(${target} PUBLIC cxx_std_20)
  target_include_directories(${target}
    PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<BUILD_INTERFACE:${PROJECT_BINARY_DIR}/include>
    PRIVATE ${SBD_PRIVATE_INCLUDES}
  )
  target_link_libraries(${target} PRIVATE OpenMP::OpenMP_CXX fmt::fmt $<BUILD_INTERFACE:Eigen3::Eigen>)
  target_compile_definitions(${target} PRIVATE EIGEN_DONT_PARALLELIZE $<$<COMPILE_LANGUAGE:CUDA>:EIGEN_NO_CUDA>)
  target_compile_options(${target} PRIVATE
    "$<$<COMPILE_LANGUAGE:CXX>:${host_options}>"
    "$<$<COMPILE_LANGUAGE:CUDA>:--expt-relaxed-constexpr;-lineinfo;-Xcompiler=$<JOIN:${nvcc_host_options},$<COMMA>>>"
    "$<$<AND:$<COMPILE_LANGUAGE:CUDA>,$<BOOL:${SBD_MAX_REGISTERS}>>:-maxrregcount=${SBD_MAX_REGISTERS}>"
  )
endforeach()
target_include_directories(sbd SYSTEM PRIVATE ${OpenBLAS_INCLUDE_DIRS})
target_link_libraries(sbd PRIVATE ${OpenBLAS_LIBRARIES})

if(SBD_USE_MPI)
  target_sources(sbd PRIVATE parallel/mpi.cpp)
  target_link_libraries(sbd PUBLIC MPI::MPI_CXX)
endif()

if(SBD_USE_CUDA)
  sbd_translate_kernels_once(sbd_kernels)
  sbd_add_sources(sbd CXX gpu_backend device/gpu/context.cpp device/gpu/gpu_communicator.cpp device/gpu/gpu_device.cpp)
  target_sources(sbd PRIVATE davidson/run_ahead.cpp)
  sbd_add_sources(${kernels} gpu_kernels
    device/gpu/gpu_sparse.cu
    device/gpu/gpu_vector_kernels.cu
    davidson/resident_step.cu
  )
  # These differ by GPU generation.
  sbd_add_sources(sbd CUDA tensor_core_kernels
    device/gpu/gpu_small.cu
    models/electronic/factored/families_gpu.cu
    models/electronic/factored/opposite_spin_gpu.cu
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
  target_sources(sbd PRIVATE device/gpu/nccl.cpp)
  target_include_directories(sbd SYSTEM PRIVATE ${NCCL_INCLUDE_DIR})
  target_link_libraries(sbd PRIVATE ${NCCL_LIBRARY})
endif()
