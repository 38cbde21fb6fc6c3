find_package(ZLIB REQUIRED)
find_package(LibLZMA REQUIRED)
find_package(nlohmann_json CONFIG REQUIRED)

add_library(sbd_io STATIC
  problem.cpp
)
add_library(sbd::io ALIAS sbd_io)
set_target_properties(sbd_io PROPERTIES EXPORT_NAME io)
target_link_libraries(sbd_io PUBLIC sbd::sbd)
target_link_libraries(sbd_io PRIVATE
  OpenMP::OpenMP_CXX ZLIB::ZLIB LibLZMA::LibLZMA
  $<BUILD_INTERFACE:fmt::fmt-header-only> $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>
)
