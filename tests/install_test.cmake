# Installs the build, compiles the headers and the C++ examples against the installed tree, and checks what those print.
set(prefix ${BUILD}/install-test/prefix)
set(consumer ${BUILD}/install-test/consumer)
file(REMOVE_RECURSE ${BUILD}/install-test)

function(run)
  execute_process(COMMAND ${ARGN} OUTPUT_VARIABLE output ECHO_OUTPUT_VARIABLE COMMAND_ERROR_IS_FATAL ANY)
  set(output "${output}" PARENT_SCOPE)
endfunction()

run(${CMAKE_COMMAND} --install ${BUILD} --prefix ${prefix})
run(${CMAKE_COMMAND} -S ${SOURCE}/examples/cpp -B ${consumer} -G ${GENERATOR} -DCMAKE_PREFIX_PATH=${prefix}
    -DCMAKE_CXX_COMPILER=${COMPILER} "-DCMAKE_CXX_FLAGS=${FLAGS}")
run(${CMAKE_COMMAND} --build ${consumer})
run(${consumer}/lowest_states ${SOURCE}/examples/o2.fcidump ${SOURCE}/examples/o2.txt)

file(STRINGS ${SOURCE}/examples/cases.tsv row REGEX "^o2")
string(REGEX MATCH "-[0-9]+\\.[0-9][0-9][0-9][0-9][0-9][0-9]" energy "${row}")
if(NOT output MATCHES "E = ${energy}[0-9]* +S\\^2 = 2.000")
  message(FATAL_ERROR "The example did not find the triplet of oxygen at ${energy}")
endif()

# Without repulsion, the energy of the chain is -4 (cos 20° + cos 40° + cos 60° + cos 80°). The other is PySCF's.
run(${consumer}/hubbard_chain)
foreach(energy -9.51754 -4.23580)
  if(NOT output MATCHES "E = ${energy}[0-9]* +<c.H.c> = ${energy}")
    message(FATAL_ERROR "The Hubbard chain did not have the energy ${energy}")
  endif()
endforeach()

# Each header stands alone, with nothing but the standard library. Those for CUDA and MPI need these as well.
file(GLOB_RECURSE headers ${prefix}/include/*.h)
list(FILTER headers EXCLUDE REGEX "/sbd/gpu/|/mpi.h$")
run(${COMPILER} -std=c++20 -fsyntax-only -I${prefix}/include -xc++ ${headers})
