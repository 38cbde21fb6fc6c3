# How sources become few compilations. Most of a file's time would go into the headers of the standard library, Eigen
# and CUDA, so those of a folder or two are compiled as one.

option(SBD_UNITY_BUILD "Compile the sources of a folder together" ON)

# sbd_add_sources(<target> <CXX or CUDA> <name of the unit> <sources>...)
function(sbd_add_sources target language unit)
  list(TRANSFORM ARGN PREPEND ${CMAKE_CURRENT_SOURCE_DIR}/ OUTPUT_VARIABLE sources)
  if(SBD_UNITY_BUILD AND ARGC GREATER 4)
    list(TRANSFORM sources REPLACE "(.+)" "#include \"\\1\"\n")
    list(JOIN sources "" includes)
    set(sources ${CMAKE_CURRENT_BINARY_DIR}/${unit}.cpp)
    file(CONFIGURE OUTPUT ${sources} CONTENT "${includes}" @ONLY)
    # GCC would take the included sources for headers, which must not use anonymous namespaces.
    set_source_files_properties(${sources} PROPERTIES
      COMPILE_OPTIONS $<$<COMPILE_LANG_AND_ID:CXX,GNU>:-Wno-subobject-linkage>
    )
  endif()
  set_source_files_properties(${sources} PROPERTIES LANGUAGE ${language})
  target_sources(${target} PRIVATE ${sources})
endfunction()

# For kernels that are the same on every GPU generation: they are translated once, for the oldest, and only assembled
# for each. Names such as "native" or "90a" get CMake's own treatment.
function(sbd_translate_kernels_once target)
  set(generations "")
  set(codes "")
  foreach(architecture ${CMAKE_CUDA_ARCHITECTURES})
    if(NOT architecture MATCHES "^([0-9]+)(-real)?$")
      return()
    endif()
    list(APPEND generations ${CMAKE_MATCH_1})
    list(APPEND codes sm_${CMAKE_MATCH_1})
  endforeach()
  list(SORT generations COMPARE NATURAL)
  list(GET generations 0 oldest)
  if(NOT CMAKE_CUDA_ARCHITECTURES MATCHES "^([0-9]+-real;?)+$")
    list(APPEND codes compute_${oldest})  # For generations to come.
  endif()
  list(JOIN codes "$<COMMA>" codes)
  set_target_properties(${target} PROPERTIES CUDA_ARCHITECTURES OFF)
  target_compile_options(${target} PRIVATE "--generate-code=arch=compute_${oldest}$<COMMA>code=[${codes}]")
endfunction()
