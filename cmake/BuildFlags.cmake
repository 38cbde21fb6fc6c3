# The switches for performance studies. Each becomes a constexpr value in <sbd/core/build_flags.h>:
# SBD_USE_CUBLAS is sbd::build::use_cublas, and so on.

macro(sbd_export_flag name type value)
  string(REGEX REPLACE "^SBD_" "" constant ${name})
  string(TOLOWER ${constant} constant)
  string(APPEND SBD_FLAG_CONSTANTS "inline constexpr ${type} ${constant} = ${value};\n")
  string(APPEND SBD_FLAG_TABLE "    Flag{\"${name}\", ${constant}},\n")
endmacro()

macro(sbd_flag name default help)
  option(${name} "${help}" ${default})
  if(${name})
    sbd_export_flag(${name} bool true)
  else()
    sbd_export_flag(${name} bool false)
  endif()
endmacro()

macro(sbd_number name default help)
  set(${name} ${default} CACHE STRING "${help}")
  if(NOT ${name} MATCHES "^[0-9]+$")
    message(FATAL_ERROR "${name} must be a whole number, not '${${name}}'")
  endif()
  sbd_export_flag(${name} int ${${name}})
endmacro()

sbd_flag(SBD_USE_CUDA ${SBD_FOUND_CUDA} "Build the GPU back end")
sbd_flag(SBD_USE_MPI ${SBD_FOUND_MPI} "Run across ranks")
sbd_flag(SBD_USE_NCCL ${SBD_FOUND_NCCL} "Move GPU data with NCCL instead of MPI")
sbd_flag(SBD_USE_NVTX ${SBD_USE_CUDA} "Mark phases with NVTX ranges")
sbd_flag(SBD_USE_RANK_DISTRIBUTION ON "Share work along the task axis; off, its ranks join the alpha axis")
sbd_flag(SBD_USE_BLOCK_RANK_DISTRIBUTION OFF "Deal that work in contiguous blocks instead of cyclically")

foreach(library CUDA MPI NCCL NVTX)
  set(SBD_HAVE_${library} ${SBD_USE_${library}})
endforeach()
configure_file(${CMAKE_CURRENT_LIST_DIR}/build_flags.h.in ${PROJECT_BINARY_DIR}/include/sbd/core/build_flags.h)
