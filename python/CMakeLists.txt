find_package(Python 3.10 COMPONENTS Interpreter Development.Module OPTIONAL_COMPONENTS ${SKBUILD_SABI_COMPONENT})
if(NOT Python_FOUND)
  message(FATAL_ERROR "Python's headers are missing. On Debian or Ubuntu, run:\n  sudo apt-get install python3-dev")
endif()
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
  OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY
)
find_package(nanobind CONFIG REQUIRED)

nanobind_add_module(_core STABLE_ABI NB_SUPPRESS_WARNINGS
  src/growth.cpp src/integrals.cpp src/module.cpp src/options.cpp src/readers.cpp src/solve.cpp
)
target_link_libraries(_core PRIVATE sbd::io fmt::fmt)
set_target_properties(_core PROPERTIES LIBRARY_OUTPUT_DIRECTORY fastsbd UNITY_BUILD ON)
install(TARGETS _core LIBRARY DESTINATION fastsbd COMPONENT python EXCLUDE_FROM_ALL)

# With these copies the package runs from the build tree: PYTHONPATH=build/python.
file(GLOB modules RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} CONFIGURE_DEPENDS fastsbd/*.py)
foreach(module ${modules})
  configure_file(${module} ${module} COPYONLY)
endforeach()
